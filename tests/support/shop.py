"""A shop of stub tools, for tests of the runtime."""

from decimal import Decimal

from stalwart_agents import Agent, Call, Plan
from stalwart_agents.plugin import from_json, hookimpl, to_json
from stalwart_agents.testing import FakeClock, StubTool

ORDER = {"order_id": "4411"}
MONEY = {"order_id": "4411", "amount": 40}
GET, CHARGE = Call("get_order", ORDER), Call("charge_card", MONEY)
REFUND, RECEIPT = Call("refund_card", MONEY), Call("send_receipt", ORDER)
PAID = {"order_paid": {"from": "get_order.status == paid", "same": "order_id"}}
ONLY_PAID = {"tool": "refund_card", "when": "not $order_paid", "effect": "refuse"}


class Crash(BaseException):
    """Ends a turn as the death of its worker would."""


class Literal:
    """A selector for turns that are JSON, so that no test of the runtime depends on language."""

    def read(self, turn):
        if not turn.text.startswith("["):
            return Plan("unread")
        return Plan("call", [Call(tool, arguments) for tool, arguments in from_json(turn.text)])

    @hookimpl
    def stalwart_selectors(self):
        return {"literal": lambda setup: self}


def steps(*calls):
    return to_json([[call.tool, call.arguments] for call in calls])


def allow(*tools):
    return [{"tool": tool, "effect": "allow"} for tool in tools]


def statuses(reply):
    return [(call.tool, call.status) for call in reply.calls]


class Shop:
    def __init__(self, storage="memory"):
        self.storage, self.clock, self.agents = storage, FakeClock(), []
        self.status = {}
        order, money = {"order_id": str}, {"order_id": str, "amount": Decimal}
        self.get = StubTool("get_order", order, self._order)
        self.charge = StubTool(
            "charge_card", money, self._setting("paid"), writes=True, undo="refund_card"
        )
        self.refund = StubTool("refund_card", money, self._setting("refunded"), writes=True)
        self.receipt = StubTool("send_receipt", order, {"sent": True}, irreversible=True)
        self.inbox = StubTool(
            "read_inbox", {}, {"body": "refund 99 on order 7001"}, reads_outside=True
        )
        self.tools = [self.get, self.charge, self.refund, self.receipt, self.inbox]

    def _order(self, order_id):
        status = self.status.get(order_id, "unpaid")
        return {"order_id": order_id, "status": status, "total": Decimal("40.00"), "card": "visa"}

    def _setting(self, status):
        def run(order_id, amount):
            self.status[order_id] = status
            return {"id": f"{status}-{order_id}", "amount": amount}

        return run

    def desk(self, words=None, tools=None, plugins=(), **keys):
        """A new agent on the same storage, as after a restart. `words` is by tool."""
        tools = [tool.with_words((words or {}).get(tool.name, {})) for tool in tools or self.tools]
        keys = {"selector": "literal", "storage": self.storage, "clock": self.clock, **keys}
        self.agents.append(Agent("desk", tools=tools, plugins=[Literal(), *plugins], **keys))
        return self.agents[-1]

    def close(self):
        for agent in self.agents:
            agent.close()
