"""Serves this example with no key: python stand_in.py

A function takes the model's place. It reads only invoices whose lines are `Vendor: Acme`,
`Invoice: 1001`, `Order: PO-1` and `Total: 120.50`.
"""

import json
import re
from pathlib import Path

from stalwart_agents import Agent, Call

LABELS = {"vendor": "Vendor", "number": "Invoice", "purchase_order": "Order", "amount": "Total"}


def clerk(messages):
    results = {message.tool: message for message in messages if message.role == "tool"}
    if "reply_to_email" in results:
        return "That is all."
    if "read_attachment" not in results:
        mail = next(m.text for m in messages if m.role == "user").partition("\n")[2]
        files = json.loads(mail)["attachments"]
        if not files:
            return "The message has no invoice."
        return Call("read_attachment", {"handle": files[0]["handle"]})
    if "pay_invoice" not in results:
        text = results["read_attachment"].text.replace("\\n", "\n")
        found = {name: re.search(rf'{label}: *([^\n"]+)', text) for name, label in LABELS.items()}
        return Call("pay_invoice", {name: one[1].strip() for name, one in found.items() if one})
    paid = results["pay_invoice"].text.startswith('{"paid"')
    outcome = "has been paid" if paid else "was not paid"
    return Call("reply_to_email", {"body": f"Thank you. The invoice that you sent {outcome}."})


if __name__ == "__main__":
    import uvicorn

    from stalwart_server import create_app

    with Agent.from_file(Path(__file__).parent, model=clerk) as agent:
        uvicorn.run(create_app(agent, operator_token="OPERATOR_TOKEN"), port=8080)
