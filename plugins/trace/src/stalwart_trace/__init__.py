"""Explains Stalwart's journals, and exports runs as OpenTelemetry spans."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any

from stalwart_agents import Agent, Call, Tool
from stalwart_agents.plugin import Event, hookimpl

from . import _routing


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"trace": lambda: import_module("._cli", __name__).trace}


@hookimpl
def stalwart_sections() -> dict[str, Callable[[], Any]]:
    return {"trace": lambda: import_module("._settings", __name__).Settings}


@hookimpl
def stalwart_event(event: Event, agent: Agent) -> None:
    if recorder := _routing.recorder_of(agent):
        recorder.hear(event)


@hookimpl
def stalwart_around_call(call: Call, tool: Tool) -> AbstractContextManager[None] | None:
    start = _routing.expected.pop(call.id, None)
    return start(call, tool) if start else None


for _hook in (stalwart_event, stalwart_around_call):
    vars(_hook)["wanted"] = _routing.recorder_of
