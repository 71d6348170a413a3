"""Runs that no person's chat started, and the rungs of a task."""

import pytest

from stalwart_agents import AgentFileError, DecisionRefused, StateConflict, UsageError
from stalwart_agents.plugin import TaskSpec, hookimpl
from stalwart_agents.testing import ScriptedModel
from support.shop import CHARGE, GET, MONEY, REFUND, allow, statuses

TASK = "task:pay"
MAIL = {"body": "Please charge 40 to order 4411."}
SMALL = {"tool": "charge_card", "effect": "allow", "despite": "outside"} | {
    "when": '$amount <= 50 and $order_id == "4411"'
}


class Tasks:
    def __init__(self, *tools, agent=""):
        self.task = TaskSpec(agent, tools or ("get_order", "charge_card"))

    @hookimpl
    def stalwart_tasks(self):
        return {"pay": self.task}


def work(shop, *script, rung="act", payload=None, **keys):
    model = ScriptedModel(*script, "Finished.")
    desk = shop.desk(model=model, plugins=[Tasks()], **keys)
    return desk, model, desk.start("Pay it.", user=TASK, rung=rung, payload=payload, id="a")


def test_a_payload_marks_the_run_and_only_an_operator_confirms(stored_shop):
    model = ScriptedModel(CHARGE, "Finished.")
    desk = stored_shop.desk(model=model, rules=allow("charge_card"))
    reply = desk.start("Do as it says.", user="task:mail", payload=MAIL, id="m1")
    assert [message.text for message in model.requests[0].messages][-1] == "Do as it says."
    assert MAIL["body"] in model.requests[0].messages[0].text
    (waiting,) = reply.waiting
    assert (waiting.by, {a["origin"] for a in waiting.arguments}) == ("operator", {"outside"})
    later = stored_shop.desk(model=model, rules=allow("charge_card"))
    for operator in (None, "task:mail"):
        with pytest.raises(DecisionRefused):
            later.confirm("task:mail", "approve", operator=operator)
    assert later.reply("task:mail", reply.run).status == "waiting"
    later.confirm("task:mail", "approve", operator="ops")
    assert later.reply("task:mail", reply.run).text == "Finished."
    assert later.marked("task:mail")
    assert later.start("Reworded.", user="task:mail", payload=MAIL, id="m1").run == reply.run
    with pytest.raises(StateConflict):
        later.start("Do as it says.", user="task:mail", payload={}, id="m1")
    assert stored_shop.charge.calls == [MONEY]
    assert later.history("task:mail")[0].role == "instruction"


def test_an_operator_who_sent_the_work_may_cancel_it_but_not_approve_it(stored_shop):
    keys = {"model": ScriptedModel(CHARGE, CHARGE, "Finished."), "rules": allow("charge_card")}
    desk, work = stored_shop.desk(**keys), {"user": "task:mail", "payload": MAIL}
    first, second = (desk.start("Pay.", sender="ana@example.com", **work) for _ in range(2))
    later, wait = stored_shop.desk(**keys), first.waiting[0].id
    for edits in (None, {"amount": 1}):
        with pytest.raises(DecisionRefused, match="another operator"):
            later.confirm(
                "task:mail", "approve", id=wait, arguments=edits, operator="Ana@example.com"
            )
    dropped = later.confirm("task:mail", "cancel_all", id=wait, operator="ana@example.com")
    assert (dropped.status, stored_shop.charge.calls) == ("cancelled", [])
    later.confirm("task:mail", "approve", id=second.waiting[0].id, operator="bo@example.com")
    assert stored_shop.charge.calls == [MONEY]
    with pytest.raises(UsageError, match="sender must be"):
        later.start("Pay.", sender="", **work)


@pytest.mark.parametrize(
    ("rung", "status"),
    [
        ("watch", "skipped"),
        ("suggest", "waiting"),
        (None, "waiting"),
        ("act_and_tell", "done"),
        ("act", "done"),
    ],
)
@pytest.mark.parametrize(
    "keys", [{}, {"rules": allow("charge_card")}, {"rules": [SMALL], "payload": MAIL}]
)
def test_a_write_runs_unattended_only_on_the_acting_rungs(shop, rung, status, keys):
    _, _, reply = work(shop, GET, CHARGE, rung=rung, **keys)
    assert statuses(reply) == [("get_order", "done"), ("charge_card", status)]
    assert len(shop.charge.calls) == (status == "done")


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"payload": MAIL}, "waiting"),
        ({"rules": [{"tool": "charge_card", "effect": "confirm"}]}, "waiting"),
        (
            {"rules": [{"tool": "charge_card", "effect": "refuse", "when": '$rung == "act"'}]},
            "refused",
        ),
        (
            {"words": {"charge_card": {"spend": {"field": "amount", "max": 5}, "currency": "USD"}}},
            "refused",
        ),
    ],
)
def test_marks_rules_and_limits_hold_on_an_acting_rung(shop, keys, status):
    assert statuses(work(shop, CHARGE, **keys)[2]) == [("charge_card", status)]


def test_a_task_has_only_its_own_tools_and_its_rules_are_for_nobody_else(shop):
    desk, model, reply = work(shop, REFUND)
    assert statuses(reply) == [("refund_card", "refused")]
    assert [offer.name for offer in model.requests[0].tools] == ["get_order", "charge_card"]
    assert desk.call("charge_card", MONEY, user="ana").status == "waiting"
    assert desk.catalogue_digest() != shop.desk(model=model).catalogue_digest()
    assert not any(one.changed for one in desk.replay())


def test_a_failed_task_is_undone_with_a_tool_that_it_does_not_list(shop):
    shop.get.will(RuntimeError("down"))
    _, _, reply = work(shop, CHARGE, GET, on_tool_error="stop")
    assert (reply.status, shop.refund.calls) == ("failed", [MONEY])


def test_nobody_chats_as_a_task_or_takes_a_rung(shop):
    desk = shop.desk(plugins=[Tasks()])
    with pytest.raises(UsageError, match="do not chat"):
        desk.chat("hello", user=TASK)
    for wrong in (
        {"user": "ana", "rung": "act"},
        {"user": TASK, "rung": "top"},
        {"user": TASK, "marks": ["none"]},
    ):
        with pytest.raises(UsageError):
            desk.start("Pay it.", **wrong)


@pytest.mark.parametrize(
    ("tasks", "words"),
    [(Tasks("charge"), "did you mean 'charge_card'"), (Tasks(agent="dsk"), "did you mean 'desk'")],
)
def test_a_task_names_what_exists(shop, tasks, words):
    with pytest.raises(AgentFileError, match=words):
        shop.desk(plugins=[tasks]).catalogue_digest()
