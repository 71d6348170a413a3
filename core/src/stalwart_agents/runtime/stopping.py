"""Ending a run early, and the budget that can end it."""

from __future__ import annotations

from ..errors import BudgetSpent, RunTooLong, StalwartError
from ..journal import OPEN, SENT, Run
from ..types import say
from .session import Session

_MAX_STEPS = 60


def drop_open_calls(session: Session, run: Run, why: str = "stopped") -> None:
    """A write that was sent stays open: only its outcome can settle it."""
    for call in reversed(run.calls):
        if call.status in OPEN and not (call.writes and call.status in SENT):
            session.close_call(call, "skipped", why)


def stop(
    session: Session,
    run: Run,
    status: str,
    reason: str | None,
    *,
    undo: bool = True,
    why: str = "stopped",
) -> None:
    drop_open_calls(session, run, why)
    session.add(
        "stopped",
        run=run.id,
        status=status,
        reason=reason,
        undo=undo and session.catalogue.runs == "atomic",
    )


def fail(session: Session, run: Run, error: StalwartError, reason: str) -> None:
    """Fail a run with an error that its caller gets after the rollback."""
    session.errors[run.id] = error
    stop(session, run, "failed", reason)


def cancel(session: Session, run: Run) -> None:
    """`cancel_all`. Said of a rollback, it leaves whatever is not undone yet."""
    text = say(run.language, "cancelled")
    if not run.undoing:
        stop(session, run, "cancelled", text, why="cancelled")
        return
    drop_open_calls(session, run, "cancelled")
    for call in run.calls:
        if call.stands and call.undo and "none" not in call.undo and call.undone_by is not call:
            session.add("left", call=call.id, reason=text)


def spent(session: Session, run: Run, agent: str, kind: str) -> tuple[str, int] | None:
    """The limit that one more `tool` or `model` call, or `hand_off`, would pass."""
    used, agents = run.usage, session.catalogue.agents
    made = used.tool_calls if kind == "tool" else used.model_calls
    # A subagent works within the budgets of those that called it.
    for name in (agent, *[frame.agent for frame in run.frames[:-1]]):
        if name not in agents:
            continue
        budget = agents[name].budget
        most = getattr(budget, f"max_{kind}_calls", None)
        if most is not None and made >= most:
            return f"max_{kind}_calls", most
        steps = budget.max_steps or _MAX_STEPS
        if used.tool_calls + used.model_calls + run.hand_offs >= steps:
            return "max_steps", steps
    return None


def within_budget(session: Session, run: Run, agent: str, kind: str) -> bool:
    """Whether the run may make one more call of this kind. If not, it fails."""
    if not (limit := spent(session, run, agent, kind)):
        return True
    name, most = limit
    error = (RunTooLong if name == "max_steps" else BudgetSpent)(
        f"the run of agent '{agent}' reached budget.{name} ({most}); raise it, or ask for "
        f"less in one turn"
    )
    fail(session, run, error, say(run.language, "budget", limit=name, most=most))
    return False
