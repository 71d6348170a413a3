"""Time the selector through Agent.plan, with 20 tools and with 1,000.

    python selector_speed.py

The tools are verbs crossed with nouns, so each word of a turn is shared by many. `ratio` is to a
turn of the 20-tool catalogue in the same run.
"""

import itertools
import statistics
import time

from stalwart_agents import Agent, Tool

VERBS = ["get", "list", "update", "cancel", "refund"]
NOUNS = [
    "order",
    "invoice",
    "ticket",
    "contract",
    "shipment",
    "booking",
    "payment",
    "coupon",
    "loan",
    "lease",
]
PLACES = [
    "retail",
    "online",
    "partner",
    "legacy",
    "export",
    "marine",
    "rural",
    "urban",
    "north",
    "south",
    "east",
    "west",
    "coastal",
    "alpine",
    "island",
    "harbour",
    "airport",
    "campus",
    "factory",
    "clinic",
]


def catalogue(size):
    tools, turns = [], []
    for place, noun, verb in itertools.islice(itertools.product(PLACES, NOUNS, VERBS), size):
        properties = {f"{noun}_id": {"type": "string", "description": f"The id of the {noun}."}}
        if verb == "refund":
            properties["amount"] = {"type": "number", "description": "How much to give back."}
        if verb == "list":
            properties = {}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        description = f"{verb.title()} a {place} {noun} of a customer."
        writes = verb not in ("get", "list")
        tools.append(Tool(f"{verb}_{place}_{noun}", description, schema, dict, writes=writes))
        amount = "$40.50 on " * (verb == "refund")
        which = "s" if verb == "list" else f" {4411 + len(turns)}"
        turns.append((f"please {verb} {amount}the {place} {noun}{which}", tools[-1]))
    return Agent("timed", tools=tools), turns


def main():
    first = None
    for size in (20, 1000):
        agent, turns = catalogue(size)
        agent.catalogue_digest()
        start = time.perf_counter()
        agent.plan("hello")
        build, times, right = time.perf_counter() - start, [], 0
        for turn, tool in itertools.islice(itertools.cycle(turns), 1000):
            start = time.perf_counter()
            plan = agent.plan(turn)
            times.append(time.perf_counter() - start)
            right += [call.tool for call in plan.calls] == [tool.name]
        median = statistics.median(times)
        first = first or median
        print(
            f"{size:5} tools  build_ms {1000 * build:.0f}  median_ms {1000 * median:.2f}  "
            f"ratio {median / first:.1f}  right {right / 10:.0f}%"
        )


if __name__ == "__main__":
    main()
