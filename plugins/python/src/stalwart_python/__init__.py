"""Python functions as Stalwart tools: `- python: shop.tools`."""

from collections.abc import Iterable

from stalwart_agents import Tool
from stalwart_agents.plugin import SourceEntry, ToolSource, hookimpl


def _python(entry: SourceEntry) -> Iterable[Tool]:
    from ._source import tools

    return tools(entry)


@hookimpl
def stalwart_tool_sources() -> dict[str, ToolSource]:
    return {"python": _python}
