"""`stalwart worker`, as real processes; and the queue on PostgreSQL."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from stalwart_agents import Agent
from stalwart_agents.cli import main
from stalwart_postgres._queue import SCHEMA
from stalwart_triggers import Arrival, Triggers
from support.servers import pgbouncer, until
from support.shop import Shop
from support.triggers_office import HOOK, opened

BENCHMARK = Path(__file__).parents[1] / "benchmarks/triggers_kill.py"
SHOW = {"kind": "schedule", "every": "1s", "instructions": "show order 4411"}


def agent_file(example, storage, triggers):
    file = example("shop")
    text = file.read_text("utf-8").replace("sqlite:///runs.db", storage).replace("model:", "#")
    file.write_text(f"{text}\ntriggers: {json.dumps(triggers)}\n", "utf-8")
    return file


@pytest.mark.integration
def test_four_workers_with_one_killed_lose_and_repeat_no_write(postgres):
    options = ["--webhooks", "90", "--storage", postgres.new_database(), "--json"]
    done = subprocess.run([sys.executable, BENCHMARK, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    found = json.loads(done.stdout)
    assert (found["runs"], found["failures"]) == ({"done": 90}, 0)
    assert found["settled_by_operator"] >= 1
    assert len(found["writes_by_process"]) >= 3


def test_four_processes_start_one_run_for_each_due_time(example, new_database):
    file = agent_file(example, new_database(), {"tick": SHOW})
    command = [sys.executable, "-m", "stalwart_agents", "worker", file]
    with contextlib.ExitStack() as stack, Agent.from_file(file) as agent:
        workers = [stack.enter_context(subprocess.Popen(command, stdout=-1)) for _ in range(4)]
        for worker in workers:
            stack.callback(worker.kill)
        assert all(worker.stdout.readline() == b"Working for tick.\n" for worker in workers)
        enough = len(agent.threads()) + 3
        until(lambda: len(agent.threads()) >= enough)
        for worker in workers:
            worker.terminate()
        assert [worker.wait(60) for worker in workers] == [0] * 4
        events = [
            e for h in agent.threads() for e in agent.events("task:tick", thread=h.address.thread)
        ]
    dues = [event.data["payload"]["due"] for event in events if event.kind == "turn"]
    assert len(set(dues)) == len(dues) == sum(event.kind == "outcome" for event in events)


@pytest.mark.parametrize(
    ("storage", "triggers", "code", "words"),
    [
        ("memory", {"tick": SHOW}, 2, "needs storage"),
        ("sqlite:///runs.db", {}, 2, "declares no trigger"),
        ("sqlite:///runs.db", {"tick": SHOW}, 0, "Attempts: 0."),
    ],
)
def test_the_command_says_what_it_lacks(example, storage, triggers, code, words):
    file = agent_file(example, storage, triggers)
    result = CliRunner().invoke(main, ["worker", str(file), "--once"])
    assert (result.exit_code, words in result.output) == (code, True)


@pytest.mark.integration
def test_jobs_are_procrastinates_and_outlast_lost_connections_behind_a_pooler(postgres, clerk):
    url = postgres.new_database()
    with pgbouncer(postgres) as port, contextlib.closing(Shop()) as shop:
        pooled = url.replace(str(postgres.port), str(port))
        triggers: Triggers = opened(shop, HOOK, clerk, storage=pooled, lock_url=url, clock=None)

        def jobs():
            return postgres.sql(f"SELECT task_name FROM {SCHEMA}.procrastinate_jobs", url)

        triggers.port("tested").accept(Arrival("1", {"n": 1}))
        assert jobs() == [("advance",)]
        with triggers.running():
            until(lambda: clerk.payloads and not jobs())
            postgres.drop_connections(url)
            triggers.port("tested").accept(Arrival("2", {"n": 2}))
            until(lambda: clerk.payloads[1:] and not jobs(), 60)
    assert clerk.payloads == [{"n": 1}, {"n": 2}]
