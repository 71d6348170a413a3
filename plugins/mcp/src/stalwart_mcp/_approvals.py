"""The approvals that people gave in this process, as their journals recorded them."""

import threading

from stalwart_agents import Agent
from stalwart_agents.plugin import Event

_KEPT = 4096

_mutex = threading.Lock()
#: Call id -> the digest of the catalogue under which it was approved.
_approved: dict[str, str] = {}


def may_need(agent: Agent) -> bool:
    """Whether any of its tools sends receipts."""
    return any(getattr(tool.function, "receipts", False) for tool in agent.catalogue.tools.values())


def hear(event: Event, agent: Agent) -> None:
    data = event.data
    approved = event.kind == "decision" and data["decision"] == "approve"
    # An approval with edits is for the call that replaces the one that was shown.
    if approved or (event.kind == "call" and data.get("edits") in _approved):
        catalogue = agent.catalogue_digest()
        with _mutex:
            _approved[data["call"]] = catalogue
            if len(_approved) > _KEPT:
                del _approved[next(iter(_approved))]


def approved_under(call_id: str) -> str | None:
    return _approved.get(call_id)
