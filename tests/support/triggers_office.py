"""The shop with triggers, and a model that does what a payload or a message lists."""

from stalwart_agents import Call
from stalwart_agents.plugin import from_json
from stalwart_triggers import Triggers

HOOK = {"kind": "webhook", "secret": "${HOOK_SECRET}", "instructions": "Do it."}
CHARGING = {"calls": [["charge_card", {"order_id": "4411", "amount": 40}]]}
READING = {"calls": [["get_order", {"order_id": "4411"}]]}
CONFIDENTIAL = {"get_order": {"confidential": "operator", "confidential_fields": ["card"]}}


class Clerk:
    """A model. `payloads` has that of each run. `faults` are raised first, one at a time."""

    def __init__(self):
        self.payloads, self.faults = [], []

    def __call__(self, messages):
        if self.faults:
            raise self.faults.pop(0)
        if messages[-1].role == "tool":
            return "Finished."
        arrived = len(messages) > 1 and messages[-2].text.startswith("(This arrived")
        text = messages[-2].text.partition("\n")[2] if arrived else messages[-1].text
        payload = from_json(text) if text.startswith("{") else {"text": text}
        self.payloads.append(payload)
        wanted = from_json(said) if (said := str(payload.get("text"))).startswith("{") else payload
        return [Call(*call) for call in wanted.get("calls", ())] or "Noted."


def opened(shop, entry, clerk=None, **keys):
    """The triggers of a new agent, whose one trigger is `tested`."""
    model = clerk or Clerk()
    return Triggers(shop.desk(model=model, selector="none", triggers={"tested": entry}, **keys))
