import pytest
from click.testing import CliRunner

from stalwart_agents import Agent
from stalwart_agents.cli import main

TOOLS = '''
from decimal import Decimal

from stalwart_agents import tool


def get_order(order_id: str) -> dict:
    """Show an order."""
    return {"order_id": order_id, "paid": order_id == "4411"}


@tool(irreversible=True)
def refund_card(order_id: str, amount: Decimal) -> dict:
    """Refund an order."""
    if amount == 13:
        raise ValueError(f"cannot refund {order_id}")
    return {"refund_id": "rf-1"}
'''
AGENT = """\
agents:
  desk: {tools: ["*"], selector: none}
tools:
  - python: till
facts:
  paid: {from: get_order.paid, same: order_id, fetch: true}
rules:
  - {tool: refund_card, when: not $paid, effect: refuse, message: It is unpaid.}
storage: sqlite:///runs.db
"""


class Till:
    """A project on disk, and the command line on it."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "agent.yaml"
        (folder / "till.py").write_text(TOOLS)
        self.file.write_text(AGENT)

    def agent(self, **keys):
        return Agent.from_file(self.file, **keys)

    def refund(self, user="ana", order="4411", amount=40, **keys):
        with self.agent(**keys) as desk:
            reply = desk.call("refund_card", {"order_id": order, "amount": amount}, user=user)
            return desk.confirm(user, "approve") if reply.waiting else reply

    def trace(self, command, *options):
        words = ["trace", command, str(self.file), *map(str, options)]
        return CliRunner().invoke(main, words, catch_exceptions=False)


@pytest.fixture
def till(tmp_path):
    return Till(tmp_path)
