"""From `Agent(...)` objects to the same declaration that a file gives."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from ..catalogue import Tool
from ..errors import Place
from ..shapes import Reader, Table, fields_of
from .agent_file import AgentFile, Declaration, build
from .files import environment_block, merged
from .keys import AgentKeys, FileKeys

_ADDED_UP = ("rules", "rulebook", "withdrawn")


@frozen(eq=False)
class Spelling:
    """The keywords of one `Agent(...)`, with the line and the working folder of that call."""

    name: str
    keys: Mapping[str, Any]
    place: Place
    folder: Path

    def others(self) -> Iterator[Spelling]:
        for key in ("hands_off_to", "subagents"):
            for item in _listed(self.keys.get(key)):
                if spelling := getattr(item, "_spelling", None):
                    yield spelling


def resolve(first: Spelling) -> AgentFile:
    """Every agent that `first` reaches, with their top-level keys taken together."""
    reader, spellings = Reader(), [first]
    for spelling in spellings:
        spellings += [other for other in dict.fromkeys(spelling.others()) if other not in spellings]
    file: dict[str, Any] = {"agents": {}, "tools": []}
    plugins: list[object] = []
    grants: dict[str, list[object]] = {}
    for spelling in spellings:
        own = Table()
        own.place = spelling.place
        for key, value in spelling.keys.items():
            if key == "tools":
                own["tools"], grants[spelling.name] = _tools(_listed(value), file["tools"])
            elif key == "plugins" and not isinstance(value, Mapping):
                plugins += _listed(value)
            elif key in fields_of(AgentKeys) and not (
                spelling is first and key in fields_of(FileKeys)
            ):
                own[key] = value
            elif value is not None:
                _share(file, key, _from(spelling, key, value), spelling, reader)
        if spelling.name in file["agents"] and "agents" not in spelling.keys:
            reader.report(spelling.place, f"two agents are named '{spelling.name}'", "rename one")
        if "agents" not in spelling.keys or own.keys() - {"tools"} or own.get("tools"):
            file["agents"][spelling.name] = own
    if "environments" in file:
        file = merged(file, environment_block(file, None, reader, first.place))
    name = first.name if first.name in file["agents"] else None
    return build(
        Declaration(file, first.folder, first.place, name, plugins, grants), reader, fetch=True
    )


def _listed(value: Any) -> list[Any]:
    return (
        list(value) if isinstance(value, list | tuple | set) else [] if value is None else [value]
    )


def _tools(items: list[Any], entries: list[Any]) -> tuple[list[str], list[object]]:
    """An agent's names, and the entries it is granted. Beside names, a source only declares."""
    names = [item for item in items if isinstance(item, str)]
    granted: list[object] = []
    for item in items:
        if isinstance(item, str):
            continue
        if item not in entries:
            entries.append(item)
        if not names or callable(item) or isinstance(item, Tool):
            granted.append(entries[entries.index(item)])
    return names, granted


def _from(spelling: Spelling, key: str, value: Any) -> Any:
    if key != "rulebook":
        return value
    return [
        os.path.normpath(spelling.folder / path) if isinstance(path, str | os.PathLike) else path
        for path in _listed(value)
    ]


def _share(file: dict[str, Any], key: str, value: Any, spelling: Spelling, reader: Reader) -> None:
    if key in _ADDED_UP:
        kept = file.setdefault(key, [])
        kept += [item for item in _listed(value) if item not in kept]
    elif key not in file:
        file[key] = dict(value) if isinstance(value, Mapping) else value
    elif isinstance(value, Mapping) and isinstance(file[key], dict):
        for name, item in value.items():
            if file[key].setdefault(name, item) != item:
                reader.report(
                    spelling.place,
                    f"two agents give '{key}.{name}' different values",
                    "give it on one",
                )
    elif file[key] != value:
        reader.report(spelling.place, f"two agents give '{key}' different values", "give it on one")
