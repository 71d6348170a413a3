"""Ten times the arrivals must cost no more than ten times as much.

    python triggers_scale.py [--arrivals 500] [--rounds 3] [--postgres]

A backlog of signed webhooks is stored, and then one worker of eight threads works through it. Each
run is one answer of a model with no latency. The small and the large backlog take turns, each on a
new database, and the median round counts. `cpu` is this process's, so it leaves out PostgreSQL's
own; `wall` has both, and whatever else the machine is doing. It exits with 1 if the ratio of `cpu`
passes ten by more than the tenth that is allowed for noise.
"""

import argparse
import contextlib
import itertools
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from stalwart_agents import Agent
from stalwart_triggers import Request, Triggers, sign

SECRET = os.environ["HOOK_SECRET"] = "a-secret-for-the-benchmark"
SHAPES = {"a thread each": {}, "one thread": {"thread": "customer"}}


def cost(storage, count, keys):
    """Seconds of CPU and of wall, to store and to run."""
    hook = {"kind": "webhook", "secret": "${HOOK_SECRET}", "instructions": "Note it.", **keys}
    answers = itertools.count()

    def model(messages):
        next(answers)
        return "Noted."

    keys = {"storage": storage, "triggers": {"orders": hook}, "memory": {"max_messages": 10}}
    with Agent(model=model, **keys) as agent:
        triggers, slots = Triggers(agent), agent.records("triggers.slots")
        agent.recover()
        cpu, wall = time.process_time(), time.monotonic()
        for number in range(count):
            body = b'{"order": %d, "customer": 1}' % number
            request = Request(body, sign(SECRET, str(number), body, agent.now()))
            assert triggers.receive("orders", request).status == 202
        with triggers.running():
            while slots.scan(limit=1):
                time.sleep(0.05)
            spent = time.process_time() - cpu, time.monotonic() - wall
        assert (next(answers), triggers.failures()) == (count, [])
        return spent


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--arrivals", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--postgres", action="store_true", help="Start one, in place of SQLite.")
    given, ratios = parser.parse_args(), []
    with contextlib.ExitStack() as stack:
        folder, names = stack.enter_context(tempfile.TemporaryDirectory()), itertools.count()
        server = None
        if given.postgres:
            sys.path.insert(0, str(Path(__file__).parents[1]))
            from support.servers import Postgres

            server = stack.enter_context(Postgres())

        def fresh():
            return server.new_database() if server else f"sqlite:///{folder}/{next(names)}.db"

        cost(fresh(), 20, {})  # imports are no part of it
        sizes = given.arrivals, given.arrivals * 10
        for shape, keys in SHAPES.items():
            rounds = [[cost(fresh(), size, keys) for size in sizes] for _ in range(given.rounds)]
            for at, what in enumerate(("cpu", "wall")):
                small, large = (statistics.median(one[n][at] for one in rounds) for n in (0, 1))
                each = f"{large / sizes[1] * 1000:.1f} ms an arrival"
                print(
                    f"{shape}, {what}: {small:.2f} s, {large:.2f} s: x{large / small:.1f}; {each}"
                )
                ratios += [large / small] * (what == "cpu")
    return int(max(ratios) > 11)


if __name__ == "__main__":
    sys.exit(main())
