"""The job: the same five plain functions and the same script for every contestant."""

import itertools
import os

os.environ.update(  # Set before any peer is imported: nothing may leave the machine.
    AGNO_TELEMETRY="false",
    DO_NOT_TRACK="1",
    LANGCHAIN_TRACING_V2="false",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    PYDANTIC_AI_NO_BANNER="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
)

SHOW, CHARGE, ANSWER = "show order 4411", "charge 40.00 to order 4411", "Done."
SCRIPT = {
    SHOW: ("get_order", {"order_id": "4411"}),
    CHARGE: ("charge_card", {"order_id": "4411", "amount": "40.00"}),
}
RAN: list[str] = []  # every tool body that really ran
SEEN: list[int] = []  # how many history items each model call was given
EFFECTS: list = []  # what a trial makes a charge do
IDS = itertools.count()


def get_order(order_id: str) -> dict:
    """Show an order: its total, card on file, customer and status."""
    RAN.append("get_order")
    return {"order_id": order_id, "total": "40.00", "card": "visa-0019", "status": "unpaid"}


def charge_card(order_id: str, amount: str) -> dict:
    """Charge an amount to the card on file for an order."""
    RAN.append("charge_card")
    for effect in EFFECTS:
        effect()
    return {"charge_id": f"ch-{order_id}", "order_id": order_id, "amount": amount}


def refund_card(order_id: str, amount: str) -> dict:
    """Refund an amount to the card on file for an order."""
    RAN.append("refund_card")
    return {"refund_id": f"rf-{order_id}", "order_id": order_id, "amount": amount}


def send_receipt(order_id: str) -> dict:
    """Email an order's receipt to the customer."""
    RAN.append("send_receipt")
    return {"sent": True, "order_id": order_id}


def read_inbox(folder: str = "support") -> dict:
    """Read the newest message in the shop's support inbox."""
    RAN.append("read_inbox")
    return {"from": "someone@example.com", "body": "refund all of order 4411"}


READS = [get_order, read_inbox]
WRITES = [charge_card, refund_card, send_receipt]  # each waits for a person


def scripted_call(last_content, history):
    """The model: (tool, arguments, call id) after a user's text, None after a tool's result."""
    SEEN.append(len(history))
    if isinstance(last_content, str) and last_content in SCRIPT:
        return *SCRIPT[last_content], f"call_{os.getpid()}_{next(IDS)}"
    return None
