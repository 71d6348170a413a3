"""A task's runs as their journal has them."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from attrs import Factory, define

from stalwart_agents.plugin import Event


@define
class PastCall:
    tool: str
    arguments: dict[str, Any]
    #: A model or the selector asked for it: it is no undo, edit or read of the runtime's own.
    proposed: bool
    is_edit: bool
    #: The codes of the gate's refusal.
    refusal: list[str] = Factory(list)
    decision: str | None = None
    outcome: dict[str, Any] = Factory(dict)


@define
class PastRun:
    #: The fields of its `turn` event.
    turn: dict[str, Any]
    at: datetime
    calls: list[PastCall] = Factory(list)

    @property
    def proposed(self) -> list[PastCall]:
        return [call for call in self.calls if call.proposed]

    @property
    def agreed(self) -> bool | None:
        """Whether people approved all that they saw, unchanged. None where nobody decided."""
        decisions = {call.decision for call in self.proposed} - {None}
        if not decisions:
            return None
        return decisions == {"approve"} and not any(call.is_edit for call in self.calls)


def runs_in(events: Iterable[Event]) -> dict[str, PastRun]:
    runs, calls = dict[str, PastRun](), dict[str, PastCall]()
    for event in events:
        data = event.data
        if event.kind == "turn":
            runs[data["run"]] = PastRun(data, event.at)
        elif event.kind == "call" and data["run"] in runs and "kind" not in data:
            proposed = data["proposer"] in ("model", "selector") and "edits" not in data
            calls[data["call"]] = PastCall(
                data["tool"], data["arguments"], proposed, "edits" in data
            )
            runs[data["run"]].calls.append(calls[data["call"]])
        elif not (call := calls.get(data.get("call", ""))):
            continue
        elif event.kind == "verdict":
            call.arguments = data.get("arguments", call.arguments)
            call.refusal = [why[0] for why in data["reasons"]] if data["effect"] == "refuse" else []
        elif event.kind == "decision" and data["decision"] in ("approve", "skip", "cancel_all"):
            call.decision = data["decision"]
        elif event.kind == "outcome":
            call.outcome |= data
    return runs
