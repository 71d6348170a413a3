from decimal import Decimal

import pytest

from stalwart_agents import Call
from stalwart_agents.testing import ScriptedModel, StubTool

ORDER = {
    "order_id": "4411",
    "status": "open",
    "total": Decimal("1240.50"),
    "card": "visa-4242",
    "due": "2026-01-05T14:30:00+00:00",
    "email": "Ana@shop.example",
    "track": "https://ship.example/t/AB12",
    "address": "221 Baker Street",
    "billing": {"street": "Rua das Flores", "number": 77},
    "phone": "+5511912345678",
    "fee_cents": 350,
    "items": [{"sku": "KT-900", "price": 40}, {"sku": "KT-901", "price": Decimal("12.5")}],
}


@pytest.fixture
def shop():
    money = {"order_id": str, "amount": Decimal}
    tools = [
        StubTool("get_order", {"order_id": str}, ORDER, "Show an order."),
        StubTool(
            "charge_card",
            money,
            lambda **given: {**given, "charge_id": "ch-4411"},
            undo="refund_card",
        ),
        StubTool("refund_card", money, {"refund_id": "rf-1"}, writes=True),
        StubTool("send_receipt", {"order_id": str}, irreversible=True),
        StubTool("send_invoice", {"order_id": str}, irreversible=True),
        StubTool("archive_ticket", {}, None, "Arquiva um chamado.", writes=True),
    ]
    return {tool.name: tool for tool in tools}


@pytest.fixture
def desk(make_agent, shop):
    """An agent whose model takes these steps, and whose writes need no approval."""

    def make(*steps, rules=({"tool": "*", "effect": "allow"},), **keys):
        tools, model = list(shop.values()), ScriptedModel(*steps)
        return make_agent(tools=tools, model=model, selector="none", rules=list(rules), **keys)

    return make


@pytest.fixture
def after_read(desk):
    """The reply when a model reads the order, makes these calls, and then says something."""

    def reply(said, *calls, typed="about my order", language="en", **keys):
        agent = desk(Call("get_order", {"order_id": "4411"}), *calls, said, **keys)
        return agent.chat(f"{typed} 4411", user="ana", language=language)

    return reply
