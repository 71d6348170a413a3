"""Colang, spreadsheet and compiled rulebooks for Stalwart, and `stalwart rules`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from stalwart_agents.plugin import RuleFormat, hookimpl

_SHEETS = dict.fromkeys((".csv", ".tsv", ".xlsx"), "_sheets")
_FORMATS = {".co": "_colang", **_SHEETS, "folder": "_folder"}


def _lazily(module: str) -> RuleFormat:
    return lambda *given: import_module(f"{__name__}.{module}").read(*given)


@hookimpl
def stalwart_rule_formats() -> dict[str, RuleFormat]:
    return {key: _lazily(module) for key, module in _FORMATS.items()}


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"rules": lambda: import_module(f"{__name__}._commands").rules}
