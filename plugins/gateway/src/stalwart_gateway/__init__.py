"""Stalwart's gate and journal in front of any MCP server: `stalwart gateway gateway.yaml`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from stalwart_agents.plugin import hookimpl


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"gateway": lambda: import_module("._cli", __name__).gateway}
