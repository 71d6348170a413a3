"""How costs grow: with a thread's length, the count of threads, tools, rules, plugins and workers.

Each line is a ratio within this run. `workers` needs PostgreSQL's programs, and `help` installs the
project twice.
"""

import argparse
import multiprocessing
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from stalwart_agents import Agent, Tool
from support.servers import Postgres

SCHEMA = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}},
    "required": ["order_id"],
}


def read(order_id):
    return {"order_id": order_id, "status": "paid"}


def desk(storage=None, tools=1, rules=0):
    others = [Tool(f"tool_{n}", f"Look up thing{n}.", SCHEMA, read) for n in range(tools - 1)]
    refusals = [
        {"tool": others[n % len(others)].name, "when": f'$order_id == "x{n}"', "effect": "refuse"}
        for n in range(rules)
    ]
    return Agent(
        tools=[Tool("get_order", "Show an order.", SCHEMA, read), *others],
        rules=refusals,
        storage=storage,
    )


def turn(agent, user, number=4411):
    start = time.perf_counter()
    if agent.chat(f"show order {number}", user=user).calls[0].status != "done":
        raise AssertionError("the turn was not read")
    return 1000 * (time.perf_counter() - start)


def report(what, small, large, unit, most):
    print(f"{what}: {small:.2f} and {large:.2f} {unit}, {large / small:.2f}x (at most {most}x)")
    return large <= most * small


def long_thread(folder):
    with desk(f"sqlite:///{folder}/long.db") as agent:
        for number in range(9900):
            turn(agent, "long", 1000 + number)
        early, late = [], []
        for user in range(200):
            early.append([turn(agent, f"short-{user}") for _ in range(10)][-1])
            late.append(turn(agent, "long"))
    return report("turn 10 and turn 10,000", *map(statistics.median, (early, late)), "ms", 1.5)


def threads(folder):
    peaks, times = [], []
    with desk(f"sqlite:///{folder}/threads.db") as agent:
        for part in (range(10_000), range(10_000, 100_000)):
            for user in part[:-1000]:
                turn(agent, f"u{user}")
            times.append(statistics.median(turn(agent, f"u{user}") for user in part[-1000:]))
            agent.recover(), agent.pending_all(), agent.threads(newest_first=True, limit=50)
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    report("a turn among 10,000 and 100,000 threads", *times, "ms", 10)
    return report("peak memory at 10,000 and 100,000 threads", *peaks, "MB", 1.5)


def catalogue(_):
    def costs(**size):
        start = time.process_time()
        with desk(**size) as agent:
            turn(agent, "first")
            loading = 1000 * (time.process_time() - start)
            return loading, statistics.median(turn(agent, f"u{n}") for n in range(100))

    costs()  # imports
    met = True
    for what, sizes in {
        "100 and 1,000 tools": [{"tools": 100}, {"tools": 1000}],
        "1,000 and 10,000 rules": [{"tools": 100, "rules": 1000}, {"tools": 100, "rules": 10_000}],
    }.items():
        rounds = [[costs(**size) for size in sizes] for _ in range(5)]
        for part, name in enumerate(("the first reply", "a later turn")):
            small, large = (statistics.median(one[n][part] for one in rounds) for n in (0, 1))
            met &= report(f"{name} with {what}", small, large, "ms", 10)
    return met


def help_(folder):
    commands, times, uv = [], ([], []), [sys.executable, "-m", "uv", "-q"]
    for name, extra in (("default", ""), ("all", "[all]")):
        subprocess.run([*uv, "venv", "--python", sys.executable, f"{folder}/{name}"], check=True)
        into = ["--python", f"{folder}/{name}/bin/python", "--no-sources", "--compile-bytecode"]
        fresh = ["--refresh", f"{Path(__file__).absolute().parents[2]}{extra}"]
        subprocess.run([*uv, "pip", "install", *into, *fresh], check=True)
        commands.append(f"{folder}/{name}/bin/stalwart")
    for _ in range(11):
        for command, found in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run([command, "--help"], check=True, capture_output=True)
            found.append(1000 * (time.perf_counter() - start))
    return report(
        "--help with the default plugins and with all", *map(statistics.median, times), "ms", 1.5
    )


def work(url, name, ready, counts):
    with desk(url) as agent:
        turn(agent, name)
        ready.wait()
        end, count = time.monotonic() + 10, 0
        while time.monotonic() < end:
            turn(agent, f"{name}-{(count := count + 1) % 100}")
    counts.put(count / 10)


def workers(_):
    spawn, rates = multiprocessing.get_context("spawn"), []
    with Postgres() as server:
        for count in (1, 2):
            url, ready, counts = server.new_database(), spawn.Barrier(count), spawn.Queue()
            processes = [
                spawn.Process(target=work, args=(url, f"w{n}", ready, counts)) for n in range(count)
            ]
            for process in processes:
                process.start()
            rates.append(sum(counts.get(timeout=120) for _ in processes))
            for process in processes:
                process.join()
    print(f"turns a second on PostgreSQL: {rates[0]:.0f} with one worker, {rates[1]:.0f} with two")
    return True


PARTS = {
    "threads": threads,
    "long": long_thread,
    "catalogue": catalogue,
    "help": help_,
    "workers": workers,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return int(not all([PARTS[name](folder) for name in given.only or PARTS]))  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
