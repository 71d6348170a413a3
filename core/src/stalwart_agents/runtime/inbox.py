"""What a running turn does about the turns that have arrived behind it."""

from __future__ import annotations

from ..journal import Run
from ..types import say
from ..values import decode
from . import stopping
from .session import Session


def heed(session: Session, run: Run) -> bool:
    """Under `steer` and `interrupt`, act on the first turn in the inbox. Whether that changed the
    run.
    """
    policy = session.engine.keys.busy.policy
    if policy not in ("steer", "interrupt") or run.stopped or not session.heeds_inbox:
        return False
    for ticket in session.store.inbox(session.address):
        turn = decode(ticket.body)
        if (
            ticket.id in session.changes.taken
            or turn["id"] in session.thread.requests
            or "text" not in turn
        ):
            continue
        if policy == "interrupt":
            stopping.stop(session, run, "cancelled", say(run.language, "interrupted"), undo=False)
            return True
        # A run has one context, so a turn with another waits for a run of its own.
        if turn.get("context", {}) != run.context or run.frames[0].reader == "host":
            return False
        session.changes.taken.append(ticket.id)
        session.add("steered", run=run.id, text=turn["text"], id=turn["id"], digest=turn["digest"])
        return True
    return False
