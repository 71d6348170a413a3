"""A task on the stub shop, fed by a chat of our own, on a fake clock."""

import itertools
import json

from stalwart_agents import Call
from stalwart_tasks import Tasks
from stalwart_triggers import Arrival, Triggers

from .shop import MONEY

OPS = "custom:ops"
_ids = itertools.count()


def climb(agent, task, rung):
    """Put a task on a rung without the evidence."""
    Tasks(agent).standing(task)
    records = agent.records("tasks.ladder")
    records.put(task, {**records.get(task).value, "rung": rung})


class Clerk:
    """A model that makes the payload's calls at once, and then speaks. `twist` changes each."""

    def __init__(self):
        self.twist, self.asked = lambda call: call, 0

    def __call__(self, messages):
        self.asked += 1
        payload = json.loads(
            next(m.text for m in reversed(messages) if "arrived" in m.text).partition("\n")[2]
        )
        calls = [self.twist(Call(*call)) for call in payload.get("calls", ())]
        return calls if calls and messages[-1].role == "user" else "That is all."


class Rig:
    def __init__(self, shop, chat, task=None, **keys):
        self.shop, self.chat, self.model = shop, chat, Clerk()
        own = {"instructions": "Take the payment.", "tools": ["get_order", "charge_card"]}
        self.keys = {
            "model": self.model,
            "tasks": {"pay": own | (task or {})},
            "triggers": {
                "tested": chat.entry,
                "hook": {"kind": "webhook", "secret": "${HOOK_SECRET}", "task": "pay"},
            },
            "operators": {"staff": [OPS]},
            "job": {"escalates_to": "staff", "manager": "custom:boss"},
            **keys,
        }
        self.restart()

    def restart(self, **keys):
        self.keys |= keys
        self.agent = self.shop.desk(**self.keys)
        self.triggers, self.tasks = Triggers(self.agent), Tasks(self.agent)

    def arrive(self, *calls, count=1):
        """With no free text, so that its calls are not marked."""
        payload = {
            "calls": [[call.tool, call.arguments] for call in calls or [Call("charge_card", MONEY)]]
        }
        for _ in range(count):
            self.triggers.port("hook").accept(Arrival(str(next(_ids)), payload, outside=False))
            self.shop.clock.advance(1)
        self.triggers.drain()

    def told(self, whom="ops"):
        for _ in range(3):
            self.shop.clock.advance(2)
            self.triggers.drain()
        return [message["text"] for message in self.chat.posted if message["user"] == whom]

    def score_all(self, agrees=True):
        for proposal in self.tasks.proposals("pay"):
            self.tasks.score("pay", proposal.run, agrees, operator=OPS)

    def decide_all(self, decision="approve"):
        for waits in self.tasks.waiting("pay"):
            self.tasks.decide("pay", [wait.id for wait in waits], decision, operator=OPS)
        self.triggers.drain()

    @property
    def standing(self):
        return self.tasks.standing("pay")
