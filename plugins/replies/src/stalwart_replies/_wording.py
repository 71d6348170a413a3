"""What happened in a run, in words that rest on the journal alone."""

from __future__ import annotations

from stalwart_agents import CallResult, Waiting
from stalwart_agents.plugin import Draft, Setup

from ._layout import indented, lines
from ._phrases import say
from ._plans import word_plan


class Wording:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    def run(self, draft: Draft) -> str:
        """Never empty."""
        waits = {wait.id.partition(":")[0] for wait in draft.waiting}
        parts = [self.call(draft, call) for call in _worth_telling(draft) if call.id not in waits]
        if draft.rollback:
            parts += _not_rolled_back(draft)
        if draft.reason and not any(draft.reason in part for part in parts):
            parts.append(draft.reason)
        parts += [self.wait(draft, wait) for wait in draft.waiting]
        if draft.plan and draft.plan.kind != "call":
            parts.append(word_plan(self._setup, draft, draft.plan))
        return "\n\n".join(filter(None, parts)) or say(draft.language, f"status_{draft.status}")

    def call(self, draft: Draft, call: CallResult) -> str:
        language, status = draft.language, call.status

        def told(key: str, result: object = None, **fields: object) -> str:
            head = " ".join(
                filter(None, [say(language, key, tool=call.tool, **fields), call.reason])
            )
            return "\n".join([head, *(indented(lines(result, language)) if result else ())])

        if status == "done":
            return _result(call, language)
        if status == "undone":
            undo = next(
                (c for c in draft.calls if c.undoes == call.id and c.status == "done"), None
            )
            return told("undone_by", undo.result, undo=undo.tool) if undo else told("undone")
        if status == "left":
            return told("left", call.result)
        if status in ("unknown", "running"):
            return say(language, "unknown", tool=call.tool)
        if call.undoes:
            return told("undo_failed")
        if status in ("failed", "refused"):
            return call.reason or told(status)
        return told("not_run")

    def wait(self, draft: Draft, wait: Waiting) -> str:
        language, parts = draft.language, [wait.wording]
        if wait.kind == "unknown":
            parts.insert(0, say(language, "unknown", tool=wait.tool))
        if wait.by != "user":
            key = "for_operator" if wait.by == "operator" else "for_role"
            parts.append(say(language, key, role=wait.by))
        return " ".join(parts)


def _result(call: CallResult, language: str) -> str:
    if (
        call.result not in (None, [], {})
        and (text := "\n".join(lines(call.result, language))).strip()
    ):
        return text
    if call.reason and not call.writes:
        return call.reason
    nothing = not call.writes and call.result is not None
    said = say(language, "empty" if nothing else "done", tool=call.tool)
    return f"{said} {call.reason}" if call.reason else said


def _worth_telling(draft: Draft) -> list[CallResult]:
    """An undo is told with its write, and a call that was edited gives way to the new one."""
    settled = {call.id for call in draft.news if call.status in ("undone", "left")}
    edited = {
        call.id
        for call, after in zip(draft.calls, draft.calls[1:], strict=False)
        if call.status == "skipped"
        and call.tool == after.tool
        and "edited" in after.origins.values()
    }
    return [
        call
        for call in draft.news
        if call.undoes not in settled and call.id not in edited and call.status != "waiting"
    ]


def _not_rolled_back(draft: Draft) -> list[str]:
    if draft.waiting:
        return []
    stays = [
        say(draft.language, "stays", tool=call.tool)
        for call in draft.calls
        if call.writes and call.status == "done" and not call.undoes
    ]
    return stays if draft.news else [say(draft.language, "nothing_undone"), *stays]
