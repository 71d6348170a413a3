"""One thread's past runs, taken again by today's model against their recorded results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from stalwart_agents import Agent, Reply, RunTooLong, ToolSaid, Waiting
from stalwart_agents.plugin import canonical

from ._declared import Declared
from ._past import PastRun, runs_in

#: These refusals rest on other threads, which a replay does not have.
_OF_THE_STORE = {"at_most", "spend", "key_held"}
_PROSE_WORDS = 6


class _Recording:
    """The clock and the tools of a replay."""

    run: PastRun

    def play(self, run: PastRun) -> None:
        self.run, self.at = run, run.at
        self.unused = [
            call for call in run.calls if call.outcome.get("status") in ("done", "failed")
        ]
        self.made = list(self.unused)

    def now(self) -> datetime:
        return self.at

    def sleep(self, seconds: float) -> None:
        self.at += timedelta(seconds=seconds)

    def result(self, tool: str, arguments: Mapping[str, Any], _: object) -> Any:
        wanted = tool, _comparable(arguments)
        alike = (
            c
            for c in (*self.unused, *reversed(self.made))
            if (c.tool, _comparable(c.arguments)) == wanted
        )
        if not (call := next(alike, None)):
            raise ToolSaid("There is no such record.")
        self.unused = [other for other in self.unused if other is not call]
        if call.outcome["status"] == "failed":
            raise ToolSaid(call.outcome.get("reason", ""))
        return call.outcome.get("result")


def differences(task: Declared, thread: str, most: int) -> Iterator[tuple[str, set[str]]]:
    """For each run, which of `tools`, `arguments` and `refusals` differ. A model may raise."""
    runs, recording = (
        list(runs_in(task.agent.events(task.user, thread=thread)).values()),
        _Recording(),
    )
    with Agent.rehearsal(task.agent.file, recording.result, clock=recording) as again:
        for then in runs[:most]:
            refusals = {code for call in then.calls for code in call.refusal}
            if "instruction" not in then.turn or refusals & _OF_THE_STORE:
                return
            recording.play(then)
            run = _take(again, task, thread, then).run
            yield (
                then.turn["run"],
                _compared(then, runs_in(again.events(task.user, thread=thread))[run]),
            )


def _take(again: Agent, task: Declared, thread: str, then: PastRun) -> Reply:
    keys = {key: then.turn.get(key) for key in ("payload", "rung", "context")}
    try:
        marks = then.turn.get("marks", ())
        reply = again.start(task.instruction, user=task.user, thread=thread, marks=marks, **keys)
        while reply.waiting:
            wait = reply.waiting[0]
            decided: dict[str, Any] = {
                "decision": _decision(then, wait),
                "operator": _operator(again, wait),
            }
            reply = again.confirm(task.user, id=wait.id, thread=thread, **decided)
    except RunTooLong as error:
        reply = error.reply
    return reply


def _decision(then: PastRun, wait: Waiting) -> str:
    """What the people decided then."""
    if wait.kind == "unknown":
        return "done"
    same = [call for call in then.proposed if call.tool == wait.tool]
    asked = _comparable({one["name"]: one["value"] for one in wait.arguments})
    call = next((one for one in same if _comparable(one.arguments) == asked), None)
    if call and not call.decision and call.outcome.get("status") in ("expired", "skipped"):
        return "cancel_all"
    return (call.decision or "approve") if call else "skip"


def _operator(again: Agent, wait: Waiting) -> str:
    roles = again.catalogue.operators
    return roles.get(wait.by, next(iter(roles.values()), ["replay"]))[0]


def _compared(then: PastRun, now: PastRun) -> set[str]:
    def aspects(run: PastRun) -> dict[str, list[Any]]:
        return {
            "tools": sorted(call.tool for call in run.proposed),
            "arguments": sorted((call.tool, _comparable(call.arguments)) for call in run.proposed),
            "refusals": sorted(call.tool for call in run.proposed if call.refusal),
        }

    old, new = aspects(then), aspects(now)
    found = {name for name in old if old[name] != new[name]}
    return found - {"arguments"} if "tools" in found else found


def _comparable(arguments: Mapping[str, Any]) -> str:
    """No model words a message the same way twice, so prose is not compared."""
    prose = [
        name
        for name, v in arguments.items()
        if isinstance(v, str) and len(v.split()) >= _PROSE_WORDS
    ]
    return canonical({**arguments, **dict.fromkeys(prose, "")})
