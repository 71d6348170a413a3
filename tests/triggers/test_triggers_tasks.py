"""The seam through which a task takes over its arrivals."""

from datetime import timedelta

import pytest
from attrs import frozen

from stalwart_agents import DecisionRefused, StateConflict
from stalwart_agents.plugin import Raw, TaskSpec, hookimpl, registry
from stalwart_triggers import Arrival, Handler, Hold, Start, Triggers, Work
from support.triggers_chat import OwnChat
from support.triggers_office import CHARGING, opened

TWO = {"calls": [["charge_card", {"order_id": order, "amount": 1}] for order in "12"]}


@frozen
class TaskKeys:
    triggers: Raw | None = None


class Tasks:
    def __init__(self):
        self.plan, self.log = Start("Pay it.", "suggest"), []

    @hookimpl
    def stalwart_sections(self):
        return {"tasks": lambda: dict[str, TaskKeys]}

    @hookimpl
    def stalwart_tasks(self):
        return {"pay": TaskSpec("", ("charge_card",))}

    @hookimpl(optionalhook=True)
    def stalwart_task_handler(self, triggers):
        tasks = self

        class Own(Handler):
            def begin(self, work):
                return tasks.plan

            def heard(self, work, reply):
                tasks.log.append((work.id, reply.status))
                triggers.ask(reply.waiting, together=True, to="finance")

            def failed(self, work, why):
                triggers.tell("custom:boss", why, id=work.key)

        return Own(triggers)


@pytest.fixture
def tasks():
    return Tasks()


@pytest.fixture
def chat():
    with OwnChat() as made:
        yield made


@pytest.fixture
def start(stored_shop, tasks, chat, clerk, monkeypatch):
    """Also a restart. stalwart-tasks, if it is installed, would claim the key."""
    points = registry._entry_points
    monkeypatch.setattr(
        registry, "_entry_points", lambda path: [p for p in points(path) if p.name != "tasks"]
    )
    return lambda: Triggers(
        stored_shop.desk(
            model=clerk,
            plugins=[tasks],
            operators={"finance": ["custom:fin"]},
            tasks={"pay": {"triggers": {"kind": "webhook", "secret": "${HOOK_SECRET}"}}},
            triggers={"tested": chat.entry},
        )
    )


def arrive(triggers, id, payload):
    triggers.port("pay-webhook").accept(Arrival(id, payload, "t", outside=False))
    triggers.drain()


def test_held_work_waits_in_order_and_takes_the_rung_of_its_start(start, tasks, stored_shop):
    triggers = start()
    tasks.plan = Hold(stored_shop.clock.now() + timedelta(hours=8))
    for id in "ab":
        arrive(triggers, id, CHARGING)
    tasks.plan = Start("Pay it.", "act")
    for log in ([], [("a", "done"), ("b", "done")]):
        stored_shop.clock.advance(hours=4)
        triggers.drain()
        assert tasks.log == log
    assert len(stored_shop.charge.calls) == 2


def test_a_task_hears_of_a_decision_made_elsewhere_and_of_an_expiry(start, tasks, stored_shop):
    for id in "ab":
        arrive(start(), id, CHARGING)
    unaware = stored_shop.desk(model=lambda _: "Finished.")  # it has no triggers, so wakes nobody
    wait = unaware.pending_all()[0]
    unaware.confirm(wait.user, "approve", id=wait.id, thread=wait.thread, operator="ops")
    for length in ({"minutes": 3}, {"days": 1}):
        stored_shop.clock.advance(**length)
        start().drain()
    assert tasks.log == [("a", "waiting"), ("b", "waiting"), ("a", "done"), ("b", "cancelled")]


def test_one_press_decides_waits_that_were_asked_together(start, chat, stored_shop):
    arrive(triggers := start(), "a", TWO)
    (question,) = chat.sent
    assert question.text.count("order_id") == 2
    chat.press(triggers, 1, "fin", question.choices[0])
    triggers.drain()
    assert [call["order_id"] for call in stored_shop.charge.calls] == ["1", "2"]
    assert [sent.text for sent in chat.sent[1:]] == ["Approved by custom:fin."]


def test_decide_is_for_an_operator_and_only_once(start, stored_shop):
    arrive(triggers := start(), "a", TWO)
    waits = triggers.agent.pending_all()
    with pytest.raises(DecisionRefused):
        triggers.decide(waits, "approve", operator="custom:eve")
    assert triggers.decide(waits, "cancel_all", operator="custom:fin").status == "cancelled"
    with pytest.raises(StateConflict):
        triggers.decide(waits, "approve", operator="custom:fin")
    assert not stored_shop.charge.calls


def test_an_answer_can_be_sent_long_after_its_run(shop, chat):
    triggers = opened(shop, {**chat.entry, "instructions": "Do it."})
    chat.say(triggers, 1, "ana", "hello")
    (item,) = triggers.agent.records("triggers.items").scan()
    work = Work(item.key, "tested", "1", "task:tested", "", None, shop.clock.now())
    way = triggers.way_back(work)
    triggers.drain()
    assert not triggers.answer(work, "Too late.")
    for _ in range(2):
        triggers.send(way, "Agreed.", id="reply")
        triggers.drain()
    assert [sent.text for sent in chat.sent] == ["Noted.", "Agreed."]


def test_a_task_is_told_of_a_failure(start, tasks, chat, stored_shop):
    tasks.plan = Start("Pay it.", "act")
    stored_shop.charge.will(RuntimeError("down"))
    arrive(start(), "a", CHARGING)
    assert tasks.log == [("a", "failed")]
    assert [(one["user"], "ended as failed" in one["text"]) for one in chat.posted] == [
        ("boss", True)
    ]
