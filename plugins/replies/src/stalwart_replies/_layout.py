"""A result as `key: value` lines."""

from typing import Any

from stalwart_agents.plugin import as_text

from ._phrases import say


def lines(value: Any, language: str) -> list[str]:
    """What is nested, or runs over a line, is indented, so that it cannot pose as another key."""
    if isinstance(value, dict) and value:
        return [line for key in sorted(value) for line in _field(key, value[key], language)]
    if isinstance(value, list) and value:
        items = [lines(item, language) for item in value]
        return [line for first, *rest in items for line in (f"- {first}", *indented(rest))]
    if isinstance(value, dict | list):
        return [say(language, "none")]
    return as_text(value).splitlines() or [""]


def inline(value: Any, language: str) -> str:
    """A value within a sentence."""
    if isinstance(value, dict) and value:
        return ", ".join(f"{key}: {inline(value[key], language)}" for key in sorted(value))
    if isinstance(value, list) and value:
        joint = ", " if _short(value) else "; "
        return joint.join(inline(item, language) for item in value)
    return " ".join(lines(value, language))


def indented(found: list[str]) -> list[str]:
    return [f"  {line}".rstrip() for line in found]


def _field(key: str, value: Any, language: str) -> list[str]:
    name = " ".join(key.splitlines())
    if isinstance(value, list) and _short(value):
        return [f"{name}: {inline(value, language)}"]
    first, *rest = found = lines(value, language)
    if isinstance(value, dict | list) and value:
        return [f"{name}:", *indented(found)]
    return [f"{name}: {first}".rstrip(), *indented(rest)]


def _short(items: list[Any]) -> bool:
    """Whether commas can part these without doubt."""
    return all(
        not isinstance(item, dict | list) and "," not in (text := as_text(item)) and len(text) < 40
        for item in items
    )
