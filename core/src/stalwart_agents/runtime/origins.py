"""Where each argument of a model's call came from."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from ..journal import Thread, views
from ..values import key_of, number

_NUMBER = re.compile(r"(?<![\w.,])-?[0-9](?:[0-9.,]{0,40}[0-9])?(?!\w)")
_RANKS = ("typed", "tool", "model", "outside")


def typed_words(thread: Thread, runs: int = 30) -> list[str]:
    """What the person has said lately, oldest first."""
    return [said.text for run in thread.shown[-runs:] for said in run.spoken if said.role == "user"]


def trace(thread: Thread, arguments: Mapping[str, Any]) -> dict[str, str]:
    """An argument with several parts is as doubtful as the most doubtful of them."""
    typed = "\n".join(typed_words(thread)).casefold()
    return {
        name: max(
            (_origin(thread, typed, leaf) for leaf in _leaves(value)),
            key=_RANKS.index,
            default="model",
        )
        for name, value in arguments.items()
    }


def _origin(thread: Thread, typed: str, value: Any) -> str:
    if value is None or isinstance(value, bool) or value == "":
        return "model"
    if _within(value, typed):
        return "typed"
    key, found = key_of(value), "model"
    for call in reversed(thread.recent):
        shown = None if call.private else views.visible(call)
        if call.outside and _within(
            value, "\n".join(map(key_of, _leaves(shown or call.reason))).casefold()
        ):
            found = "outside"
        # A result that only echoes its own argument vouches for nothing.
        elif (
            not call.outside
            and _holds(shown, key, value)
            and not _holds(call.arguments, key, value)
        ):
            return "tool"
    return found


def _holds(data: Any, key: str, value: Any) -> bool:
    exact = None if isinstance(value, str) else number(value)
    return any(
        key_of(leaf) == key or (exact is not None and number(leaf) == exact)
        for leaf in _leaves(data)
    )


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _within(value: Any, text: str) -> bool:
    if isinstance(value, int | Decimal) or ("." in str(value) and number(value) is not None):
        return any(number(value) in _readings(spelled) for spelled in set(_NUMBER.findall(text)))
    words, start = key_of(value).casefold(), -1
    while (start := text.find(words, start + 1)) >= 0:
        if not text[start - 1 : start].isalnum() and not text[start + len(words) :][:1].isalnum():
            return True
    return False


def _readings(spelled: str) -> Iterator[Decimal | None]:
    for group, point in (",.", ".,"):
        if re.fullmatch(rf"-?([0-9]+|[0-9]{{1,3}}(\{group}[0-9]{{3}})+)(\{point}[0-9]+)?", spelled):
            yield number(spelled.replace(group, "").replace(point, "."))
