"""A `python:` entry: a module's own public functions, or one function."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from attrs import frozen

from stalwart_agents import AgentFileError, Tool
from stalwart_agents.plugin import Place, Problem, Raw, SourceEntry, suggest

from ._functions import as_tool
from ._imports import import_from


@frozen
class _Entry:
    python: Raw


def tools(entry: SourceEntry) -> Iterator[Tool]:
    target: Any = entry.read(_Entry).python
    if callable(target):
        yield as_tool(target)
        return
    module = target if isinstance(target, ModuleType) else module_named(target, entry)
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


def module_named(target: Any, entry: SourceEntry) -> ModuleType:
    folder, name = entry.folder.absolute(), str(target)
    if name.endswith(".py"):
        folder, name = (folder / name).parent, Path(name).stem
    elif not isinstance(target, str) or not all(part.isidentifier() for part in name.split(".")):
        remedy = "write a module, such as shop.tools, or a file, such as ./tools.py"
        raise AgentFileError(Problem(entry.place, f"'{name}' is not the name of a module", remedy))
    try:
        return import_from(folder, name)
    except (Exception, SystemExit) as error:
        raise AgentFileError(_import_problem(error, name, folder, entry.place)) from error


def _import_problem(error: BaseException, name: str, folder: Path, place: Place | None) -> Problem:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [f for f in frames if f.name == "<module>" and Path(f.filename).is_relative_to(folder)]
    if isinstance(error, AgentFileError):
        return Problem(place, f"the module '{name}' cannot be imported:", str(error))
    if isinstance(error, ModuleNotFoundError) and not ours:
        package, _, last = name.rpartition(".")
        nearby = [path.stem for path in folder.joinpath(*package.split(".")).glob("*.py")]
        remedy = (
            suggest(last, nearby, "modules there")
            or "it is looked for there, then among installed packages"
        )
        return Problem(place, f"there is no module '{name}' in {folder}", remedy)
    if isinstance(error, SyntaxError):
        where = f"at {Place(error.filename or name, error.lineno)}"
    else:
        where = f"at {Place(ours[-1].filename, ours[-1].lineno)}" if ours else ""
    cause = f"the module '{name}' cannot be imported: {type(error).__name__}: {error}"
    return Problem(place, cause, where or None)
