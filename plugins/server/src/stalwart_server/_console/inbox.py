"""What needs an operator: approvals, unknown outcomes, and writes that a rollback left."""

from __future__ import annotations

from typing import Any

from stalwart_agents import Agent, Waiting

from .. import _shown


def inbox(agent: Agent, operator: str) -> dict[str, Any]:
    waits = sorted(agent.pending_all(), key=_urgency)
    return {
        "waiting": [
            {
                **_shown.waiting(agent.catalogue, call),
                **_asked(agent, call),
                "barred": _barred(agent, call, operator),
            }
            for call in waits
        ],
        "left": [
            {
                **address._asdict(),
                "run": run,
                "tool": call.tool,
                "texts": _shown.texts(call.arguments),
                "reason": call.reason,
            }
            for address, run, call in agent.left_all()
        ],
    }


def _urgency(call: Waiting) -> tuple[bool, float]:
    return call.kind != "unknown", call.expires_at.timestamp() if call.expires_at else 0


def _asked(agent: Agent, call: Waiting) -> dict[str, Any]:
    entries = agent.history(call.user, thread=call.thread)
    first = next((e for e in entries if e.run == call.run and e.role != "assistant"), None)
    made = {one.id: one for entry in entries if entry.run == call.run for one in entry.calls}
    own = made.get(call.id.partition("-")[0])
    undone = own and made.get(own.undoes or "")
    return {
        "asked": first and first.text,
        "at": first and first.at,
        "undoes": undone and undone.tool,
    }


def _barred(agent: Agent, call: Waiting, operator: str) -> str | None:
    """Why this operator's approval would be refused. It is a hint: the gate decides."""
    if call.by != "user" and call.user == operator:
        return "own"
    in_role = call.by in ("user", "operator") or agent.catalogue.is_operator(operator, call.by)
    return None if in_role else "role"
