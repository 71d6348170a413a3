"""The scenarios, run in a contestant's own process: `peer_worker.py PEER MODE [ARGUMENT...]`."""

import json
import os
import re
import resource
import signal
import sys
import time
from contextlib import closing

from peer_contestants import PEERS
from peer_job import ANSWER, CHARGE, EFFECTS, IDS, RAN, SEEN, SHOW


def expect(actual, wanted):
    if actual != wanted:  # not `assert`, which -O would remove
        raise AssertionError(f"expected {wanted!r}, got {actual!r}")


def read(agent, conversation):
    expect(agent.say(conversation, SHOW), ANSWER)
    expect(RAN, ["get_order"])


def charge(agent, conversation):
    expect(agent.say(conversation, CHARGE), None)
    expect(RAN, [])
    expect(agent.approve(conversation), ANSWER)
    expect(RAN, ["charge_card"])


def timed(scenario, agent, conversation=None):
    """Wall and CPU milliseconds for one run, in a fresh conversation unless one is named."""
    RAN.clear()
    conversation = conversation or f"c{next(IDS)}"
    wall, cpu = time.perf_counter(), time.process_time()
    scenario(agent, conversation)
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


class Worker:
    """Each public method answers one request from the driver."""

    def __init__(self, peer, folder):
        self.peer, self.long_db, self.turn = peer, f"{folder}/{peer.name}-long.db", 0
        self.memory = peer(None)
        self.stored = peer(f"{folder}/{peer.name}-approval.db")
        self.long = peer(self.long_db)

    def read_turn(self, count):
        return [timed(read, self.memory) for _ in range(count)]

    def approval(self, count):
        return [timed(charge, self.stored) for _ in range(count)]

    def long_turn(self, count):
        times = [timed(read, self.long, "long") for _ in range(count)]
        self.turn += count
        expect(SEEN[-1] >= 4 * self.turn - 1, True)  # the model was given the whole history
        return times

    def db_bytes(self):
        import sqlite3

        with closing(sqlite3.connect(self.long_db)) as sql:  # counts pages still in the WAL too
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return sql.execute(query).fetchone()[0]

    def about(self):
        """Size and count cover the whole environment: meaningful with one venv per peer."""
        import importlib.metadata

        installed = [
            d for d in importlib.metadata.distributions() if d.name not in ("pip", "setuptools")
        ]
        names = [re.sub(r"\[.*", "", requirement) for requirement in self.peer.requires]
        return {
            "versions": {name: importlib.metadata.version(name) for name in names},
            "distributions": len(installed),
            "installed_mb": sum(f.size or 0 for d in installed for f in d.files or ()) / 1e6,
            "sqlite": self.stored.durability(),
        }


def serve(peer, folder):
    replies, sys.stdout = sys.stdout, sys.stderr  # a peer's prints must not garble the replies
    worker = Worker(peer, folder)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), file=replies, flush=True)


def cold(peer):
    read(peer(None), "cold")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(time.process_time() * 1000, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def trial(peer, step, db, ledger):
    """One process of a trial. Each charge that takes effect adds a line to the ledger."""

    def charged():
        with open(ledger, "a") as file:
            file.write("charged\n")
        if step == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.3)  # a payment service's time

    EFFECTS.append(charged)
    agent = peer(db)
    if step == "pause":
        expect(agent.say("c", CHARGE), None)
    elif step == "resume":
        agent.resume("c")
    else:
        print("ready", flush=True)
        input()
        agent.approve("c")


if __name__ == "__main__":
    name, mode, *rest = sys.argv[1:]
    {"serve": serve, "cold": cold, "trial": trial}[mode](PEERS[name], *rest)
