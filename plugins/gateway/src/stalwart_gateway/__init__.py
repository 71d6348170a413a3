"""Stalwart's gate and journal in front of any MCP server: `stalwart gateway gateway.yaml`."""

from collections.abc import Callable, Iterator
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


@hookimpl
def stalwart_sections() -> dict[str, Callable[[], Any]]:
    return {"agent_mcp": lambda: import_module("._section", __name__).AgentMcp}


@hookimpl(optionalhook=True)
def stalwart_routes(agent: Agent) -> Iterator[Any]:
    if keys := agent.file.sections.get("agent_mcp"):
        from stalwart_server import Route

        from ._agent import manager_of

        yield Route(keys.path, app=manager_of(agent).handle_request)


@hookimpl(optionalhook=True)
def stalwart_services(agent: Agent) -> Iterator[Any]:
    if "agent_mcp" in agent.file.sections:
        from ._agent import manager_of

        yield manager_of(agent).run()
