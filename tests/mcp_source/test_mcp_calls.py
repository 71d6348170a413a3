"""What is sent, what comes back, and what is said when nothing does."""

import asyncio
import os
import signal
from decimal import Decimal

import pytest

from support.mcp_servers import REFERENCES, Till, reference
from support.servers import until


def call(agent, tool, user="ana", secrets=None, **arguments):
    return agent.call(tool, arguments, user=user, secrets=secrets).calls[0]


def gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.mark.parametrize("handshake", [True, False])
def test_both_revisions_give_data_that_facts_can_use(till, desk, handshake):
    till.set(handshake=handshake)
    keys = {
        "facts": {"paid": {"from": "get_order.status == paid", "same": "order", "fetch": True}},
        "rules": [{"tool": "refund", "when": "$paid", "effect": "allow"}],
    }
    agent = desk(till.url, keys)
    assert call(agent, "get_order", order="1").result["total"] == Decimal("19.9")
    assert call(agent, "refund", order="2", amount=Decimal("19.90")).status == "done"
    assert till.log()[-1]["arguments"] == {"order": "2", "amount": 19.9}
    assert till.log()[-1]["revision"] == ("2025-11-25" if handshake else "2026-07-28")
    assert asyncio.run(agent.acall("news", user="ana")).calls[0].result == "ok"


def test_no_digit_is_lost_either_way(till, desk):
    long = "12345678901234567.891"
    text = {"type": "text", "text": f'{{"total": {long}}}'}
    till.set(results={"news": {"content": [text], "structuredContent": {"total": float(long)}}})
    agent = desk(till.url)
    assert call(agent, "news").result == {"total": Decimal(long)}
    refund = call(agent, "refund", amount=Decimal(long))
    assert refund.status == "refused" and "more digits" in refund.reason
    assert len(till.log()) == 1


def test_an_error_result_is_the_tools_own_words(till, desk):
    till.set(results={"refund": {"content": [{"type": "text", "text": "Late."}], "isError": True}})
    refund = call(desk(till.url), "refund")
    assert (refund.status, refund.reason) == ("failed", "Late.")


@pytest.mark.parametrize("handshake", [True, False])
@pytest.mark.parametrize(
    ("how", "status"), [("invalid", "failed"), ("crash", "unknown"), ("hang", "unknown")]
)
def test_a_write_with_no_result_is_sent_once(till, desk, handshake, how, status):
    till.set(handshake=handshake)
    agent = desk(till.url, {"settings": {"tool_timeout_seconds": 1}})
    assert call(agent, "refund", how=how).status == status
    assert len(till.log()) == 1


@pytest.mark.parametrize(
    ("statuses", "status", "handshakes", "ran"),
    [
        ([404], "done", 2, 1),
        ([404, 404], "failed", 2, 0),
        ([401], "failed", 1, 0),
        ([502], "unknown", 1, 0),
    ],
)
def test_only_a_lost_session_is_retried_and_once(till, desk, statuses, status, handshakes, ran):
    till.set(handshake=True)
    agent = desk(till.url)
    till.answer_with(*statuses)
    assert call(agent, "refund").status == status
    assert (len(till.log("handshakes")), len(till.log())) == (handshakes, ran)


def test_calls_that_are_answered_in_a_stream_share_connections(till, desk):
    till.set(handshake=True)
    agent = desk(till.url)
    assert [call(agent, "get_order").status for _ in range(12)] == ["done"] * 12
    assert len(set(till.log("ports"))) < 6


@pytest.mark.integration
def test_a_noisy_process_works_and_its_death_is_unknown_only_during_a_call(tmp_path, desk):
    till = Till(tmp_path)
    till.set(noisy=True)
    agent = desk(till.command)
    assert call(agent, "refund", how="die").status == "unknown"
    assert call(agent, "refund").status == "done"
    os.kill(pid := till.log()[-1]["pid"], signal.SIGKILL)
    until(lambda: gone(pid))
    assert call(agent, "refund").status == "done"
    agent.close()
    assert len(till.log()) == 3 and gone(till.log()[-1]["pid"])


@pytest.mark.integration
def test_an_http_server_that_dies_and_comes_back(tmp_path, desk):
    till = Till(tmp_path)
    with till.over_http():
        agent = desk(till.url)
        assert call(agent, "refund", how="die").status == "unknown"
    assert call(agent, "refund").status == "failed"
    with till.over_http():
        assert call(agent, "refund").status == "done"
    assert len(till.log()) == 2


def test_headers_are_read_at_each_request_and_never_stored(till, desk, monkeypatch):
    monkeypatch.setenv("TILL_TOKEN", "first-token")
    till.set(results={"news": {"content": [{"type": "text", "text": "saw second-token"}]}})
    agent = desk(till.url, headers={"Authorization": "Bearer ${TILL_TOKEN}"})
    call(agent, "refund")
    monkeypatch.setenv("TILL_TOKEN", "second-token")
    assert call(agent, "news").result == "saw ***"
    call(agent, "refund", secrets={"TILL_TOKEN": "own-token"})
    assert "one line" in call(agent, "refund", secrets={"TILL_TOKEN": "a\r\nX: b"}).reason
    monkeypatch.delenv("TILL_TOKEN")
    assert "TILL_TOKEN" in call(agent, "refund").reason
    sent = [entry["headers"]["authorization"] for entry in till.log()]
    assert sent == ["Bearer first-token", "Bearer second-token", "Bearer own-token"]
    assert "-token" not in repr([agent.events("ana"), agent.catalogue.export()])


def sessions(till):
    return [entry["headers"]["mcp-session-id"] for entry in till.log()]


def test_each_user_has_a_connection_and_the_least_recent_makes_room(till, desk):
    till.set(handshake=True)
    agent = desk(till.url, connections={"max": 2})
    for user in ("ana", "bo", "ana", "cy", "ana", "bo"):
        call(agent, "news", user)
    seen = sessions(till)
    assert [seen.index(session) for session in seen] == [0, 1, 0, 3, 0, 5]


def test_a_full_pool_sends_nothing(till, desk):
    agent = desk(till.url, {"settings": {"tool_timeout_seconds": 1}}, connections={"max": 1})

    async def both():
        first = asyncio.create_task(agent.acall("refund", {"how": "hang"}, user="ana"))
        await asyncio.to_thread(until, till.log)
        second = asyncio.create_task(agent.acall("refund", user="bo"))
        await asyncio.sleep(0.2)
        return len(till.log()), await first, await second

    while_full, first, _ = asyncio.run(both())
    assert (while_full, first.calls[0].status) == (1, "unknown")


@pytest.mark.integration
def test_an_idle_process_is_ended(tmp_path, desk):
    till = Till(tmp_path)
    call(desk(till.command, connections={"idle": "100ms"}), "news")
    assert until(lambda: gone(till.log()[0]["pid"]))


@pytest.mark.integration
@pytest.mark.parametrize("name", REFERENCES)
def test_the_reference_servers(name, tmp_path, desk):
    with reference(name, tmp_path) as (mcp, calls):
        agent = desk(mcp)
        assert len(agent.file.tools) >= 9 and not agent.file.warnings
        for tool, arguments, expected in calls:
            assert expected in str(agent.call(tool, arguments, user="ana").calls[0].result)
        agent.close()
