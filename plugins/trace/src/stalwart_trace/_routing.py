"""Finds an agent's recorder. OpenTelemetry is imported only for an agent that has one."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from stalwart_agents import Agent, Call, Tool, UsageError

if TYPE_CHECKING:
    from ._recorder import Recorder

#: The id of a call that may be sent next -> what starts its span. The hook around a call is not
#: told its agent, but the call's verdict is committed, and so heard of, first.
expected: dict[str, Callable[[Call, Tool], AbstractContextManager[None]]] = {}

_recorders: weakref.WeakKeyDictionary[Agent, Recorder | None] = weakref.WeakKeyDictionary()


def recorder_of(agent: Agent) -> Recorder | None:
    try:
        return _recorders[agent]
    except KeyError:
        return _recorders.setdefault(agent, _made(agent))


def _made(agent: Agent) -> Recorder | None:
    try:
        file = agent.file
    except UsageError:  # a late outcome, after the agent was closed
        return None
    settings = file.sections.get("trace")
    if not settings or not settings.exports:
        return None
    from ._exporting import tracer_for
    from ._recorder import Recorder

    tracer = tracer_for(settings, file.home)
    return Recorder(tracer, file.catalogue.first, settings.arguments) if tracer else None
