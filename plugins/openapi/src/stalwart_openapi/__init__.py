"""OpenAPI documents and plain HTTP calls as Stalwart tools: `openapi:` and `http:`."""

from collections.abc import Iterable

from stalwart_agents import Tool
from stalwart_agents.plugin import SourceEntry, ToolSource, hookimpl


def _openapi(entry: SourceEntry) -> Iterable[Tool]:
    from ._source import from_document

    return from_document(entry)


def _http(entry: SourceEntry) -> Iterable[Tool]:
    from ._by_hand import from_calls

    return from_calls(entry)


@hookimpl
def stalwart_tool_sources() -> dict[str, ToolSource]:
    return {"openapi": _openapi, "http": _http}
