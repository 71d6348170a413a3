"""A Stalwart agent as a LangGraph graph, and LangChain tools as a tool source."""

from collections.abc import Iterable, Mapping
from typing import Any

from stalwart_agents import Agent, Tool
from stalwart_agents.plugin import SourceEntry, ToolSource, hookimpl


def _langchain(entry: SourceEntry) -> Iterable[Tool]:
    from ._source import tools

    return tools(entry)


@hookimpl
def stalwart_tool_sources() -> dict[str, ToolSource]:
    return {"langchain": _langchain}


@hookimpl
def stalwart_graph(agent: Agent, options: Mapping[str, Any]) -> Any:
    from ._graph import build

    return build(agent, options)
