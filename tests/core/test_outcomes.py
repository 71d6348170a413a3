"""What becomes of a write that raises, hangs, or ends out of sight."""

import socket
import threading
import urllib.error

import pytest

from stalwart_agents import (
    Call,
    DecisionRefused,
    OutcomeUnknown,
    StateConflict,
    Tool,
    ToolSaid,
    ToolUnavailable,
)
from stalwart_agents.testing import ScriptedModel, StubTool
from support.servers import until
from support.shop import (
    CHARGE,
    GET,
    MONEY,
    ONLY_PAID,
    ORDER,
    PAID,
    RECEIPT,
    REFUND,
    Crash,
    allow,
    statuses,
    steps,
)

FREE = allow("*")


def caused(error, cause):
    error.__cause__ = cause
    return error


def foreign(module, name):
    return type("Sub", (type(name, (Exception,), {"__module__": module}),), {})()


def in_turn(*results):
    waiting = list(results)
    return lambda **_: waiting.pop(0)


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (ValueError("no"), "failed"),
        (ToolSaid("Declined."), "failed"),
        (urllib.error.HTTPError("u", 402, "no", None, None), "failed"),
        (OutcomeUnknown(), "unknown"),
        (socket.timeout(), "unknown"),  # noqa: UP041
        (ConnectionResetError(), "unknown"),
        (urllib.error.URLError("down"), "unknown"),
        (foreign("httpx", "TransportError"), "unknown"),
        (foreign("requests.exceptions", "Timeout"), "unknown"),
        (caused(ToolSaid("Sorry."), caused(RuntimeError(), TimeoutError())), "unknown"),
        (ExceptionGroup("", [ValueError(), TimeoutError()]), "unknown"),
    ],
)
def test_only_a_time_out_or_a_transport_error_is_unknown(shop, error, status):
    shop.charge.will(error)
    assert statuses(shop.desk(rules=FREE).chat(steps(CHARGE), user="ana")) == [
        ("charge_card", status)
    ]


def test_the_person_hears_only_what_the_tool_meant_for_them(shop, caplog):
    desk = shop.desk()
    shop.get.will(in_turn(ToolSaid("No such order."), KeyError("table orders_v2")))
    assert "No such order." in desk.chat(steps(GET), user="ana").text
    assert "orders_v2" not in str(desk.chat(steps(GET), user="ana").to_dict())
    assert "orders_v2" in caplog.text
    assert "orders_v2" in str(desk.events("ana"))


@pytest.mark.parametrize("result", [object(), float("nan"), "x" * 300])
def test_a_write_that_returned_is_done_whatever_it_returned(shop, result):
    desk = shop.desk(rules=FREE, settings={"limits": {"result_bytes": 200}})
    shop.charge.will(result)
    assert statuses(desk.chat(steps(CHARGE), user="ana")) == [("charge_card", "done")]
    shop.get.will(result)
    assert statuses(desk.chat(steps(GET), user="ana")) == [("get_order", "failed")]


@pytest.mark.parametrize(
    ("decision", "status", "sent", "after"),
    [("done", "done", 1, "done"), ("failed", "failed", 1, "skipped"), ("retry", "done", 2, "done")],
)
def test_an_operator_settles_an_unknown_outcome(stored_shop, decision, status, sent, after):
    stored_shop.charge.will(in_turn(OutcomeUnknown(), {}))
    desk = stored_shop.desk(rules=FREE)
    (waiting,) = desk.chat(steps(CHARGE, RECEIPT), user="ana").waiting
    assert (waiting.kind, waiting.by, waiting.expires_at) == ("unknown", "operator", None)
    assert desk.chat(steps(CHARGE), user="ana").status == "refused"
    for act in (lambda: desk.forget("ana"), lambda: desk.rollback("ana")):
        with pytest.raises(StateConflict, match="settle"):
            act()
    with pytest.raises(DecisionRefused):
        desk.confirm("ana", decision)
    reply = desk.confirm("ana", decision, operator="olga")
    assert statuses(reply) == [("charge_card", status), ("send_receipt", after)]
    assert [context.call_id for context in stored_shop.charge.contexts] == [waiting.id] * sent


def test_a_retry_safe_write_is_sent_again_under_the_same_id(shop):
    shop.charge.will(in_turn(TimeoutError(), {}))
    reply = shop.desk({"charge_card": {"retry_safe": True}}, rules=FREE).chat(
        steps(CHARGE), user="ana"
    )
    assert reply.status == "done"
    assert [context.call_id for context in shop.charge.contexts] == [reply.calls[0].id] * 2


def test_a_failed_resend_stays_unknown(shop):
    shop.charge.will(in_turn(TimeoutError(), ToolSaid("Duplicate.")))
    reply = shop.desk({"charge_card": {"retry_safe": True}}, rules=FREE).chat(
        steps(CHARGE), user="ana"
    )
    assert (statuses(reply), len(shop.charge.calls)) == ([("charge_card", "unknown")], 2)


def test_a_tool_that_kills_every_worker_is_not_sent_for_ever(shop):
    shop.charge.will(Crash())
    desk = shop.desk({"charge_card": {"retry_safe": True}}, rules=FREE)
    for act in [lambda: desk.chat(steps(CHARGE), user="ana")] + [desk.recover] * 3:
        with pytest.raises(Crash):
            act()
    assert desk.recover()[0].waiting[0].kind == "unknown"


def test_an_unknown_outcome_blocks_its_key_for_everyone(stored_shop):
    stored_shop.status["4411"] = "paid"
    stored_shop.refund.will(in_turn(TimeoutError(), {}))
    desk = stored_shop.desk(facts=PAID, rules=[ONLY_PAID, *FREE])
    desk.chat(steps(GET, REFUND), user="ana")
    assert "not settled" in desk.chat(steps(GET, REFUND), user="ben").text
    desk.confirm("ana", "failed", operator="olga")
    assert desk.chat(steps(REFUND), user="ben").status == "done"


@pytest.mark.parametrize("first", [{"id": "p1"}, TimeoutError()])
@pytest.mark.parametrize(
    ("end", "status"), [("settled", "done"), ("rejected", "failed"), ("slow", "unknown")]
)
def test_an_outcome_is_followed_to_its_end(shop, first, end, status):
    states = iter(["slow", "slow"])
    payment = StubTool("get_payment", {"key": str}, lambda key: {"state": next(states, end)})
    read = {"tool": "get_payment", "arguments": {"key": "$call_id"}}
    outcome = {
        "read": read,
        "done": '$state == "settled"',
        "failed": '$result.state == "rejected"',
        "within": "1m",
    }
    shop.charge.will(first)
    words = {"charge_card": {"outcome": outcome, "retry_safe": True}}
    reply = shop.desk(words, [*shop.tools, payment], rules=FREE).chat(steps(CHARGE), user="ana")
    assert (statuses(reply), len(shop.charge.calls)) == ([("charge_card", status)], 1)
    assert payment.calls[0] == {"key": reply.calls[0].id}


@pytest.mark.parametrize(
    ("late", "status"), [({"ok": True}, "done"), (ToolSaid("Declined."), "failed")]
)
def test_a_function_past_its_time_out_is_still_running(stored_shop, late, status):
    release = threading.Event()
    stored_shop.charge.will(lambda **_: release.wait(30) and late)
    keys = {"rules": FREE, "settings": {"tool_timeout_seconds": 0.2}}
    desk, other = (
        stored_shop.desk({"charge_card": {"retry_safe": True}}, **keys) for _ in range(2)
    )
    assert statuses(desk.chat(steps(CHARGE, RECEIPT), user="ana"))[0] == ("charge_card", "unknown")
    stored_shop.clock.advance(hours=1)
    assert other.recover() == []
    for decision in ("retry", "failed"):
        with pytest.raises(StateConflict, match="still running"):
            other.confirm("ana", decision, operator="olga")
    release.set()
    last = until(lambda: [entry for entry in other.history("ana") if entry.status == status])[-1]
    assert last.calls[0].status == status
    assert (len(stored_shop.charge.calls), len(stored_shop.receipt.calls)) == (1, status == "done")


def test_a_read_past_its_time_out_fails(shop):
    release = threading.Event()
    shop.get.will(lambda **_: release.wait(30))
    reply = shop.desk(settings={"tool_timeout_seconds": "20ms"}).chat(steps(GET), user="ana")
    release.set()
    assert (reply.status, "tool_timeout_seconds" in reply.text) == ("failed", True)


def test_a_tool_that_enters_its_own_thread_gets_an_error(shop):
    desk, seen = shop.desk(rules=FREE), []

    def nested(**_):
        seen.append(desk.call("get_order", ORDER, user="ana", thread="side").status)
        seen.append(desk.history("ana")[-1].calls[0].status)
        with pytest.raises(StateConflict, match="its own tool"):
            desk.call("get_order", ORDER, user="ana")

    shop.charge.will(nested)
    assert desk.call("charge_card", MONEY, user="ana").status == "done"
    assert seen == ["done", "running"]


def test_a_tool_with_no_function_says_so(shop):
    with pytest.raises(ToolUnavailable, match="'empty' has no function") as raised:
        shop.desk(tools=[Tool("empty", writes=True)]).call("empty", user="ana")
    assert raised.value.reply.status == "failed"


def test_a_source_that_cannot_run_its_tool_says_so_after_the_undo(shop):
    def absent():
        raise ToolUnavailable("install Node")

    model = ScriptedModel(Call("charge_card", MONEY), Call("absent"), "Finished.")
    desk = shop.desk(tools=[*shop.tools, Tool("absent", function=absent)], rules=FREE, model=model)
    with pytest.raises(ToolUnavailable, match="'absent' cannot be run: install Node") as raised:
        desk.chat("go", user="ana")
    assert [call.status for call in raised.value.reply.calls] == ["undone", "failed", "done"]
