"""The time of one verdict among 100 and 10,000 rules, beside cedarpy on the same 100.

    python tests/benchmarks/verdict_speed.py

Both sides have their rules parsed beforehand, and must agree on every call. Ours is the whole
gate, with the validation of arguments. Rounds alternate, and the best of each is kept.
"""

import json
import random
import sys
import time
from datetime import UTC, datetime

import cedarpy

from stalwart_agents import Agent, Call, Tool
from stalwart_agents.plugin import State, check

CALLS, ROUNDS = 1000, 15
NOW = datetime(2026, 1, 5, tzinfo=UTC)
SCHEMA = {
    "type": "object",
    "properties": {"amount": {"type": "integer"}, "region": {"type": "string"}},
    "required": ["amount", "region"],
}


def policy(rules, tools):
    """(tool, most, region) for each rule, and calls of which some are allowed."""
    chance = random.Random(1)
    rows = [(f"tool_{n % tools}", 100 + n % 400, f"r{n // tools}") for n in range(rules)]
    calls = [
        (tool, {"amount": chance.randrange(2 * most), "region": region})
        for tool, most, region in chance.choices(rows, k=CALLS)
    ]
    return rows, calls


def stalwart(rows, calls):
    tools = [Tool(name, "A write", SCHEMA, writes=True) for name in {row[0] for row in rows}]
    rules = [
        {"tool": tool, "when": f'$amount <= {most} and $region == "{region}"', "effect": "allow"}
        for tool, most, region in rows
    ]
    catalogue = Agent(tools=tools, rules=rules, selector="none").catalogue
    state, made = State("u"), [Call(tool, given) for tool, given in calls]
    return lambda: [check(catalogue, state, call, NOW).effect == "allow" for call in made]


def cedar(rows, calls, batch=False):
    policies = cedarpy.PolicySet.from_str(
        "\n".join(
            f'permit(principal, action == Action::"{tool}", resource) '
            f'when {{ context.amount <= {most} && context.region == "{region}" }};'
            for tool, most, region in rows
        )
    )
    entities = cedarpy.Entities.from_json_str("[]")
    made = [
        {
            "principal": {"type": "User", "id": "u"},
            "action": {"type": "Action", "id": tool},
            "resource": {"type": "Shop", "id": "shop"},
            "context": json.dumps(given),
        }
        for tool, given in calls
    ]
    if batch:
        return lambda: [x.allowed for x in cedarpy.is_authorized_batch(made, policies, entities)]
    return lambda: [cedarpy.is_authorized(x, policies, entities).allowed for x in made]


def main():
    small, large, crowded = policy(100, 100), policy(10_000, 10_000), policy(100, 1)
    runs = {
        "stalwart, 100 rules over 100 tools": stalwart(*small),
        "stalwart, 10,000 rules over 10,000 tools": stalwart(*large),
        "cedarpy, 100 rules over 100 tools": cedar(*small),
        "cedarpy, the same in one batch": cedar(*small, batch=True),
        "stalwart, 100 rules on one tool": stalwart(*crowded),
        "cedarpy, 100 rules on one tool": cedar(*crowded),
    }
    answers = [run() for run in runs.values()]
    assert answers[0] == answers[2] == answers[3] and answers[4] == answers[5]
    assert all(0 < sum(found) < CALLS for found in answers)
    best = dict.fromkeys(runs, float("inf"))
    for _ in range(ROUNDS):
        for name, run in runs.items():
            start = time.process_time()
            run()
            best[name] = min(best[name], (time.process_time() - start) / CALLS * 1e6)
    for name, micros in best.items():
        print(f"{micros:8.1f} us  {name}")
    ours, many, theirs, _, ours_crowded, theirs_crowded = best.values()
    print(f"{many / ours:8.2f} x   10,000 rules against 100 (at most 2)")
    print(f"{ours / theirs:8.2f} x   stalwart against cedarpy (at most 1)")
    print(f"{ours_crowded / theirs_crowded:8.2f} x   the same, with all rules on one tool")
    return many > 2 * ours or ours > theirs


if __name__ == "__main__":
    sys.exit(main())
