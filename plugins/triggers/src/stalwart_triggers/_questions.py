"""Questions in a channel, and the short codes that name them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from stalwart_agents import StalwartError, Waiting
from stalwart_agents.plugin import as_text, to_json

from . import _outbox
from ._items import short
from ._words import TYPED, word

if TYPE_CHECKING:
    from ._hub import Hub

# No vowels, so no code is a word; and nothing that reads as another sign.
_LETTERS, _DIGITS = "BCDFGHJKMNPQRTVWXZ", "2346789"
_ANSWER = re.compile(
    rf"\W*([a-z_]+)\W+([{_LETTERS}][{_DIGITS}][{_LETTERS}{_DIGITS}]{{4}})\W*", re.I
)
_KEPT = 30 * 86400


def read(text: str) -> tuple[str, str] | None:
    """The decision and the code in words such as `Approve k7m2qx.`"""
    bare = "".join(
        c for c in unicodedata.normalize("NFKD", text[:81]) if not unicodedata.combining(c)
    )
    found = _ANSWER.fullmatch(bare) if len(text) <= 80 else None
    if found and (decision := TYPED.get(found[1].lower())):
        return decision, found[2].upper()
    return None


def is_meant(hub: Hub, user: str, code: str) -> bool:
    """`cancel R23467` may name a booking. An unknown code is a slip only if a question is open."""
    if hub.notes.get(f"code/{code}"):
        return True
    agent = hub.agent
    if agent.catalogue.is_operator(user):
        return any(wait.by != "user" or wait.user == user for wait in agent.pending_all())
    return any(head.attention for head in agent.threads(user))


def _code(hub: Hub, question: dict[str, Any]) -> str:
    """The same for the same waits, and never that of others."""
    for attempt in range(1000):
        number, code = int(short(question["ids"], attempt), 16), ""
        for signs in (_LETTERS, _DIGITS, *[_LETTERS + _DIGITS] * 4):
            number, at = divmod(number, len(signs))
            code += signs[at]
        due = max(question["expires"], hub.items.now()) + _KEPT
        if hub.notes.add(f"code/{code}", question, question["user"], due):
            return code
        if (taken := hub.notes.get(f"code/{code}")) and taken.value["ids"] == question["ids"]:
            return code
    raise StalwartError("no short code is free")


def _shown(value: Any) -> str:
    """No value can start a line of its own, or hide a character."""
    text = as_text(value)
    if text and text.isprintable() and text == text.strip():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in to_json(value))


def _wording(hub: Hub, wait: Waiting) -> str:
    lines = [_shown(" ".join(wait.wording.split()))]
    for argument in wait.arguments:
        outside = f" ({word(hub.language, 'outside')})" * (argument["origin"] == "outside")
        lines.append(f"{argument['name']}{outside}: {_shown(argument['value'])}")
    if wait.by != "user":
        lines += [f"- {_shown(' '.join(reason.split()))}" for reason in wait.reasons]
        lines.append(word(hub.language, "asked_by", user=wait.user))
    return "\n".join(lines)


def put(
    hub: Hub, waits: Sequence[Waiting], places: Iterable[tuple[str, Any]], sender: str | None = None
) -> None:
    """One question for these waits, at each trigger's place. `sender` may never answer it."""
    first, text = waits[0], "\n\n".join(_wording(hub, wait) for wait in waits)
    question = {
        "user": first.user,
        "thread": first.thread,
        "ids": [wait.id for wait in waits],
        "sender": sender,
        "text": text,
        "expires": first.expires_at.timestamp() if first.expires_at else 0,
    }
    for trigger, place in places:
        code = _code(hub, question)
        labels = [word(hub.language, decision) for decision in first.decisions]
        choices = [[a, f"{b} {code}"] for a, b in zip(labels, first.decisions, strict=True)]
        name, asked = short(question["ids"], place), text
        if not hub.channel(trigger).buttons:
            typed = [f"{word(hub.language, f'type_{one}')} {code}" for one in first.decisions]
            hint = word(hub.language, "type", some=", ".join(typed[:-1]), last=typed[-1])
            asked, choices = f"{text}\n{hint}", []
        _outbox.post(hub, trigger, place, asked, name, first.user, choices=choices)
