"""Colang and spreadsheet rulebooks for Stalwart."""

from collections.abc import Mapping
from importlib import import_module

from stalwart_agents.plugin import RuleFormat, hookimpl

_FORMATS = {".co": "_colang"}


def _lazily(module: str) -> RuleFormat:
    return lambda *given: import_module(f"{__name__}.{module}").read(*given)


@hookimpl
def stalwart_rule_formats() -> Mapping[str, RuleFormat]:
    return {key: _lazily(module) for key, module in _FORMATS.items()}
