"""Hand-offs to an agent that is served elsewhere, with the network left out."""

import pytest

from stalwart_agents import Agent, AgentFileError, Call
from stalwart_agents.plugin import RemoteReply, TaskSpec, hookimpl
from stalwart_agents.testing import ScriptedModel
from support.shop import CHARGE, MONEY, REFUND, Crash, Shop, allow, statuses

HAND_OFF = Call("hand_off_to_billing", {"instruction": "Refund 40 on order 4411."})
AWAY = {"url": "https://billing.example", "auth": "${BILLING_TOKEN}"}


class Wire:
    def __init__(self, **keys):
        self.shop, self.heard, self.fault = Shop(), [], None
        self.far = self.shop.desk(model=ScriptedModel(REFUND, "That is all."), **keys)

    @hookimpl(tryfirst=True)
    def stalwart_remote(self, hand_over):
        self.heard.append(sent := hand_over)
        if sent.decision:
            reply = self.far.confirm(sent.user, sent.decision[1], id=sent.decision[0])
        else:
            reply = self.far.start(sent.instruction, user=sent.user, marks=sent.marks, id=sent.id)
        fault, self.fault = self.fault, None
        if fault:
            raise fault
        return RemoteReply(reply.text, reply.status, reply.waiting, self.far.marked(sent.user))


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("BILLING_TOKEN", "s3cret-token")


def near(shop, wire, *script, **keys):
    billing = Agent("billing", remote=AWAY)
    keys = {"hands_off_to": [billing], "selector": "none", **keys}
    return shop.desk(model=ScriptedModel(*script), plugins=[wire], **keys)


@pytest.mark.parametrize(("decision", "refunds"), [("approve", 1), ("skip", 0), ("cancel_all", 0)])
def test_its_question_is_put_to_the_person_here_even_after_a_restart(
    stored_shop, decision, refunds
):
    wire = Wire()
    (waiting,) = near(stored_shop, wire, HAND_OFF).chat("refund me", user="ana").waiting
    assert (waiting.wording, waiting.arguments[0]["value"]) == ("Run refund_card?", 40)
    desk = near(stored_shop, wire)
    reply = desk.confirm("ana", decision)
    assert reply.status == ("cancelled" if decision == "cancel_all" else "done")
    assert (len(wire.shop.refund.calls), wire.far.pending("ana"), desk.pending("ana")) == (
        refunds,
        [],
        [],
    )
    assert wire.heard[0].token == "s3cret-token"
    assert "s3cret-token" not in repr([desk.events("ana"), wire.heard])


@pytest.mark.parametrize("marked", [False, True])
def test_marks_cross_both_ways(shop, marked):
    wire = Wire(rules=allow("refund_card"))
    desk = near(shop, wire, *[Call("read_inbox")] * marked, HAND_OFF)
    assert desk.chat("see to it", user="ana").status == ("waiting" if marked else "done")
    assert desk.marked("ana") == wire.far.marked("ana") == marked


def test_a_worker_that_takes_over_repeats_nothing_there(stored_shop):
    wire = Wire(rules=allow("refund_card"))
    wire.fault = Crash()
    with pytest.raises(Crash):
        near(stored_shop, wire, HAND_OFF).chat("refund me", user="ana")
    (reply,) = near(stored_shop, wire).recover()
    assert (reply.text, wire.shop.refund.calls) == ("That is all.", [MONEY])


def test_no_answer_fails_the_run_and_says_that_it_may_have_acted(shop, caplog):
    wire = Wire()
    wire.fault = OSError("s3cret-token was refused")
    reply = near(shop, wire, CHARGE, HAND_OFF, rules=allow("charge_card")).chat("go", user="ana")
    assert (reply.status, statuses(reply)[0]) == ("failed", ("charge_card", "undone"))
    assert "may have acted" in reply.text
    assert "*** was refused" in caplog.text


def test_a_task_hands_nothing_over(shop):
    class Tasks(Wire):
        @hookimpl
        def stalwart_tasks(self):
            return {"pay": TaskSpec("", ("get_order",))}

    wire = Tasks()
    reply = near(shop, wire, HAND_OFF).start("Go.", user="task:pay", rung="act")
    assert (reply.status, wire.heard) == ("failed", [])


def test_what_is_confidential_is_not_handed_over(shop):
    wire = Wire()
    keys = {"words": {"get_order": {"confidential": "operator"}}, "operators": {"staff": ["ana"]}}
    desk = near(shop, wire, Call("get_order", {"order_id": "1"}), HAND_OFF, **keys)
    assert (desk.chat("go", user="ana").status, wire.heard) == ("failed", [])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"remote": {**AWAY, "auth": "abc123"}}, "keep the token in the environment"),
        ({"remote": "https://me:pw@billing.example"}, "hold no password"),
        ({"remote": AWAY, "model": "openai"}, "is remote, so"),
    ],
)
def test_a_remote_agent_is_only_an_address(keys, words):
    with pytest.raises(AgentFileError, match=words):
        Agent("billing", plugins=[Wire()], **keys).catalogue_digest()
