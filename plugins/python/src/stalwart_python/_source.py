"""A `python:` entry: a module's own public functions, or one function."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from stalwart_agents import AgentFileError, Tool
from stalwart_agents.plugin import Problem, Raw, SourceEntry, Value, import_module

from ._functions import as_tool


class _Entry(Value):
    python: Raw


def tools(entry: SourceEntry) -> Iterator[Tool]:
    target: Any = entry.read(_Entry).python
    if callable(target):
        yield as_tool(target)
        return
    module = (
        target
        if isinstance(target, ModuleType)
        else import_module(target, entry.folder, entry.place)
    )
    problems, found = [], list(_public(module))
    for name, value in found:
        try:
            yield value if isinstance(value, Tool) else as_tool(value, name)
        except AgentFileError as error:
            problems += error.problems
    if not found:
        cause = f"the module '{module.__name__}' has no public function of its own"
        problems.append(Problem(entry.place, cause, "name the module that defines the tools"))
    if problems:
        raise AgentFileError(problems)


def _public(module: ModuleType) -> Iterator[tuple[str, Any]]:
    members = vars(module)
    for name, value in members.items():
        if name.startswith("_") or name not in members.get("__all__", [name]):
            continue
        if isinstance(value, Tool):
            yield name, value
        elif inspect.isroutine(value) and inspect.isfunction(inspect.unwrap(value)):
            # A second name for a function would be a way round the rules for its first.
            alias = value.__name__ != name and members.get(value.__name__) is value
            if value.__module__ == module.__name__ and not alias:
                yield name, value
