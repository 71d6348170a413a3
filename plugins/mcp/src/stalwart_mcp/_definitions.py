"""A server's definition of a tool: its digest, and how it differs from a pin or an earlier one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from mcp import types

from stalwart_agents.plugin import canonical, digest, plain

Definition = dict[str, Any]

_PARTS = ("description", "inputSchema", "outputSchema", "annotations")


def definition(tool: types.Tool) -> Definition:
    """Raises ValueError."""
    found = tool.model_dump(by_alias=True, mode="json", exclude_none=True)
    return {part: plain(found.get(part)) for part in _PARTS}


def digest_of(tool: Definition) -> str:
    """32 digits for the whole, then 4 for each part, so that a pin can say what changed."""
    return digest(tool)[:32] + "".join(digest(tool[part])[:4] for part in _PARTS)


def digest_of_all(tools: Mapping[str, Definition]) -> str:
    return digest({name: digest_of(tool) for name, tool in tools.items()})


def against_pin(pin: str, tool: Definition) -> str:
    now = digest_of(tool)
    spans = {part: slice(32 + 4 * n, 36 + 4 * n) for n, part in enumerate(_PARTS)}
    parts = [part for part, at in spans.items() if len(pin) == len(now) and pin[at] != now[at]]
    return f"{' and '.join(parts) + ' changed; ' if parts else ''}its digest is {now}, not {pin}"


def difference(old: Definition, new: Definition) -> str:
    found = list(_changes("", old, new))
    return "; ".join(found[:5]) + (f"; and {len(found) - 5} more" if found[5:] else "")


def _changes(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _changes(f"{path}.{key[:40]}".lstrip("."), old.get(key), new.get(key))
    elif canonical(old) != canonical(new):
        yield f"{path} was {_shown(old)} and is {_shown(new)}"


def _shown(value: Any) -> str:
    text = "absent" if value is None else canonical(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
