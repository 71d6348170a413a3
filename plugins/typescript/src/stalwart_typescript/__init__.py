"""A project's exported TypeScript functions as Stalwart tools: `- typescript: ./tools.ts`."""

from collections.abc import Iterable

from stalwart_agents import Tool
from stalwart_agents.plugin import SourceEntry, ToolSource, hookimpl


def _typescript(entry: SourceEntry) -> Iterable[Tool]:
    from ._source import tools

    return tools(entry)


@hookimpl
def stalwart_tool_sources() -> dict[str, ToolSource]:
    return {"typescript": _typescript}
