"""An agent's approval, carried to the gateway so that nobody is asked twice."""

import time

import pytest

from stalwart_agents import Agent
from stalwart_mcp.relay import AUDIENCE, RECEIPT, Receipt
from support.mcp_gateway import KEY, status

SMALL = {"order": "1", "amount": 19.9}


def agent_behind(gateway, **keys):
    entry = {"mcp": gateway.url, "headers": {"Authorization": "Bearer ${DESK_TOKEN}"}}
    return Agent("shop", tools=["*", {**entry, "receipts": True}], selector="none", **keys)


def signed(gateway, arguments=SMALL, key=KEY, client="desk", tool="refund", **claims):
    audience = gateway.tools(client=client)["get_order"].meta[AUDIENCE]
    receipt = Receipt(**{"call": "c1", "catalogue": "abc", **claims})
    return {RECEIPT: receipt.signed(key.encode(), audience, tool, arguments)}


@pytest.mark.parametrize("edits", [None, {"amount": 5}])
def test_nobody_is_asked_twice(start, till, edits):
    gateway = start(receipts=True)
    with agent_behind(gateway) as agent:
        assert agent.call("refund", SMALL, user="ana").status == "waiting"
        call = agent.confirm("ana", "approve", arguments=edits).calls[-1]
        assert (call.status, call.result) == ("done", "ok")
        receipt = {"call": call.id, "catalogue": agent.catalogue_digest()}
    assert gateway.agent.events("desk")[0].data["context"] == {"receipt": receipt}
    (sent,) = till.log()
    assert RECEIPT not in sent["meta"]


def test_a_call_that_nobody_confirmed_has_no_receipt(start, till):
    gateway = start(receipts=True)
    with agent_behind(gateway, rules=[{"tool": "*", "effect": "allow"}]) as agent:
        assert agent.call("refund", SMALL, user="ana").calls[0].status == "unknown"
        assert not till.log()
        gateway.agent.confirm("desk", "approve", operator="rui")
        assert agent.confirm("ana", "retry", operator="rui").calls[0].result == "ok"
    assert len(till.log()) == 1


def test_an_unknown_outcome_reaches_the_agent_as_one(start):
    with agent_behind(start(receipts=True)) as agent:
        agent.call("refund", {**SMALL, "how": "crash"}, user="ana")
        assert agent.confirm("ana", "approve").calls[0].status == "unknown"


@pytest.mark.parametrize(("amount", "outcome"), [(500, "waiting"), (5000, "refused")])
def test_a_receipt_is_no_operator_and_lifts_no_refusal(start, till, amount, outcome):
    gateway, arguments = start(receipts=True), {"amount": amount}
    assert status(gateway.call("refund", arguments, signed(gateway, arguments))) == outcome
    assert not till.log()


def test_a_receipt_runs_one_call_across_workers(start, till):
    gateway = start(receipts=True)
    assert status(gateway.call("refund", SMALL)) == "waiting"
    meta = signed(gateway)
    for worker in (gateway, gateway, start(receipts=True)):
        assert worker.call("refund", SMALL, meta).content[0].text == "ok"
    assert len(till.log()) == 1 and not gateway.agent.pending_all()


def test_a_receipt_for_anything_else_is_not_taken(start, till):
    gateway, now = start(receipts=True), int(time.time())
    later = signed(gateway)
    later[RECEIPT]["expires"] += 1
    for meta in [
        signed(gateway, {**SMALL, "amount": 1}),
        signed(gateway, tool="get_order"),
        signed(gateway, key=KEY.upper()),
        signed(gateway, client="audit"),
        signed(gateway, expires=now - 1),
        signed(gateway, expires=now + 3600),
        signed(start(receipts=True, rules=[])),
        later,
        {RECEIPT: "yes"},
    ]:
        assert status(gateway.call("refund", SMALL, meta)) == "waiting"
    assert status(start().call("refund", SMALL, signed(gateway))) == "waiting"
    assert not till.log()


def test_a_client_can_be_held_to_one_catalogue(start):
    desk = {"token_variable": "DESK_TOKEN", "tools": "*", "catalogue": "abc"}
    gateway = start(receipts=True, clients={"desk": desk})
    assert status(gateway.call("refund", SMALL, signed(gateway, catalogue="abd"))) == "waiting"
    assert status(gateway.call("refund", SMALL, signed(gateway))) == "done"
