"""The tools of MCP servers as Stalwart tools: `- mcp: https://example.com/mcp`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from stalwart_agents import Agent
from stalwart_agents.plugin import Event, ToolSource, hookimpl

from . import _approvals


@hookimpl
def stalwart_tool_sources() -> dict[str, ToolSource]:
    return {"mcp": lambda entry: import_module("._source", __name__).tools(entry)}


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"mcp-pins": lambda: import_module("._cli", __name__).pins}


@hookimpl
def stalwart_event(event: Event, agent: Agent) -> None:
    _approvals.hear(event, agent)


vars(stalwart_event)["wanted"] = _approvals.may_need
