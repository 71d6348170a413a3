"""Four `stalwart worker` processes on PostgreSQL, one of them killed: what became of each write.

    python triggers_kill.py [--webhooks 1000] [--storage postgres://...] [--json]

Without --storage it starts a PostgreSQL of its own. This process signs each webhook and delivers it
twice, while the workers run. Each makes two writes to a ledger: `reserve`, which is retry-safe and
keyed by its call id, and `ship`, which is neither. A third of the way in, a worker gets SIGKILL
between a `ship` and its record, with its other runs wherever they happen to be. This process then
settles each unknown outcome as an operator would, by looking at the ledger. It exits with 1 if a
write is lost or repeated, or a thread ran out of order.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from stalwart_agents import Agent, StateConflict
from stalwart_triggers import Request, Triggers, sign

WORKERS, CUSTOMERS, SECRET = 4, 50, "a-secret-for-the-benchmark"
AGENT = '''
import os, signal
from pathlib import Path

from stalwart_agents import Agent, Call, Context, tool
from stalwart_agents.plugin import from_json

HERE = Path(__file__).parent


def note(*words):
    with open(HERE / "ledger", "a") as ledger:
        ledger.write(" ".join(map(str, (*words, os.getpid()))) + "\\n")


@tool(writes=True, retry_safe=True, undo="none")
def reserve(order: int, context: Context):
    """Reserve an order."""
    note("reserve", order, context.call_id)


@tool(writes=True, undo="none")
def ship(order: int, context: Context):
    """Ship an order."""
    note("ship", order, context.call_id)
    if order == int(os.environ["KILL_AT"]):
        os.kill(os.getpid(), signal.SIGKILL)


def model(messages):
    at = max(n for n, one in enumerate(messages) if one.text.startswith("(This arrived"))
    order = {"order": from_json(messages[at].text.partition("\\n")[2])["order"]}
    steps = [Call("reserve", order), Call("ship", order), "Done."]
    return steps[sum(one.role == "tool" for one in messages[at:])]


class Desk(Agent):
    def configure(self):
        allowed = {"effect": "allow", "despite": "outside", "when": "$order >= 0"}
        hook = {"kind": "webhook", "secret": "${HOOK_SECRET}", "thread": "customer"}
        return {
            "model": model,
            "tools": [reserve, ship],
            "rules": [{"tool": name, **allowed} for name in ("reserve", "ship")],
            "storage": "${DATABASE_URL}",
            "settings": {"tool_timeout_seconds": 8},
            "triggers": {"orders": {**hook, "instructions": "Reserve it and ship it."}},
        }
'''


def ledger(folder):
    """Each line as tool, order, call id and process."""
    return [line.split() for line in (folder / "ledger").read_text().splitlines()]


def deliver(triggers, order):
    body = json.dumps({"order": order, "customer": order % CUSTOMERS}).encode()
    request = Request(body, sign(SECRET, str(order), body, triggers.agent.now()))
    assert [triggers.receive("orders", request).status for _ in range(2)] == [202, 200]


def settle(agent, folder):
    """Gives how many it settled."""
    count = 0
    for wait in agent.pending_all():
        if wait.tool == "ship":
            order = str(wait.arguments[0]["value"])
            shipped = any(line[:2] == ["ship", order] for line in ledger(folder))
            with contextlib.suppress(StateConflict):  # not before the dead worker's deadline
                decision = "done" if shipped else "retry"
                agent.confirm(wait.user, decision, id=wait.id, thread=wait.thread, operator="ops")
                count += 1
    return count


def findings(agent, folder, webhooks):
    lines = ledger(folder)
    # The ledger takes one `reserve` for each key, and every `ship` that it is sent.
    effects = [*{tuple(line[:3]) for line in lines if line[0] == "reserve"}]
    made = Counter(
        (line[0], int(line[1])) for line in effects + [s for s in lines if s[0] == "ship"]
    )
    runs, disordered = Counter(), 0
    for head in agent.threads():
        events = agent.events(head.address.user, thread=head.address.thread)
        orders = [event.data["payload"]["order"] for event in events if event.kind == "turn"]
        disordered += orders != sorted(orders)
        runs.update({e.data["run"]: e.data["status"] for e in events if e.kind == "reply"}.values())
    return {
        "runs": dict(runs),
        "lost": sum(not made[tool, n] for tool in ("reserve", "ship") for n in range(webhooks)),
        "repeated": sum(count - 1 for count in made.values()),
        "threads_out_of_order": disordered,
        "resent_with_the_same_key": sum(line[0] == "reserve" for line in lines) - len(effects),
        "writes_by_process": sorted(Counter(line[3] for line in lines).values()),
    }


def measure(storage, webhooks, folder):
    os.environ.update(DATABASE_URL=storage, HOOK_SECRET=SECRET, KILL_AT=str(webhooks // 3))
    (folder / "agent.py").write_text(AGENT)
    (folder / "ledger").touch()
    command = [sys.executable, "-m", "stalwart_agents", "worker", folder]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(WORKERS)]
    try:
        assert all(worker.stdout.readline().startswith(b"Working") for worker in workers)
        with Agent.from_file(folder) as agent:
            triggers, began, settled = Triggers(agent), time.monotonic(), 0
            for order in range(webhooks):
                deliver(triggers, order)
            slots = agent.records("triggers.slots")
            while slots.scan(limit=1) or agent.store.heads(attention=True):
                assert time.monotonic() - began < 120 + webhooks / 2, "the work never ended"
                time.sleep(0.5)
                settled += settle(agent, folder)
            found = {"seconds": round(time.monotonic() - began, 1), "settled_by_operator": settled}
            found |= findings(agent, folder, webhooks) | {"failures": len(triggers.failures())}
        for worker in workers:
            worker.terminate()
        return found | {"exit_codes": sorted(worker.wait(60) for worker in workers)}
    finally:
        for worker in workers:
            worker.kill()
            worker.communicate()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--webhooks", type=int, default=1000)
    parser.add_argument("--storage", help="An empty database.")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    with contextlib.ExitStack() as stack:
        if not given.storage:
            sys.path.insert(0, str(Path(__file__).parents[1]))
            from support.servers import Postgres

            given.storage = stack.enter_context(Postgres()).new_database()
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        found = measure(given.storage, given.webhooks, folder)
    print(json.dumps(found) if given.json else "\n".join(f"{k}: {v}" for k, v in found.items()))
    sound = not (found["lost"] or found["repeated"] or found["threads_out_of_order"])
    killed_one = found["exit_codes"] == [-signal.SIGKILL, 0, 0, 0]
    return 0 if sound and killed_one and found["runs"] == {"done": given.webhooks} else 1


if __name__ == "__main__":
    sys.exit(main())
