"""Stalwart's gate and journal in front of any MCP server: `stalwart gateway gateway.yaml`."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from stalwart_agents import Agent
from stalwart_agents.plugin import hookimpl

__all__ = ["load"]


def load(path: Path) -> Agent:
    """The agent behind a gateway file, with one agent for each client. It connects upstream."""
    from . import _file

    return _file.load(path).agent


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"gateway": lambda: import_module("._cli", __name__).gateway}
