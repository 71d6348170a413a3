"""A small shop of stub tools, for the tests of each format."""

import pytest

from stalwart_agents import Agent, AgentFileError
from stalwart_agents.testing import StubTool

ORDERS = {
    "1": {"status": "paid", "card": "4242", "total": 80},
    "2": {"status": "open", "card": None, "total": 30},
}
FACTS = {
    "card_on_file": {"from": "get_order.card", "same": "order_id"},
    "order_paid": {"from": "get_order.status == paid", "same": "order_id"},
}


def tools():
    money = {"order_id": str, "amount": {"type": "number"}}
    return [
        StubTool("get_order", {"order_id": str}, lambda order_id: dict(ORDERS[order_id])),
        StubTool("charge_card", money, "charged", writes=True),
        StubTool("refund_card", money, "refunded", writes=True),
        StubTool("send_receipt", {"order_id": str}, "sent", writes=True),
    ]


def desk(path=None, content=None, **keys):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    keys = {"tools": tools(), "facts": FACTS, "operators": {"finance": ["ana"]}, **keys}
    agent = Agent(selector="none", **keys, **({"rulebook": str(path)} if path else {}))
    assert agent.catalogue
    return agent


def problems(path, content, **keys):
    with pytest.raises(AgentFileError) as caught:
        desk(path, content, **keys)
    return caught.value.problems


def ask(agent, tool, order_id="1", amount=10, read=True, **more):
    """The verdict on a call, as (effect, who confirms, first reason)."""
    user = f"reader-{order_id}" if read else "stranger"
    if read:
        assert agent.call("get_order", {"order_id": order_id}, user=user).status == "done"
    arguments = {"order_id": order_id, **({"amount": amount} if "card" in tool else {})}
    verdict = agent.explain(tool, arguments, user=user, **more)
    return verdict.effect, verdict.by, verdict.reasons[0].text if verdict.reasons else None
