"""An agent file that lists the tools of an OpenAPI document or a TypeScript project."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import frozen

from stalwart_agents import Agent, AgentFileError, Tool, UsageError
from stalwart_agents.plugin import Catalogue

from ._code import Scan, files_under, openapi

_TYPESCRIPT = (".ts", ".mts")
_NOT_TOOLS = re.compile(r"\.(d|test|spec|config)\.m?ts$")
_HEAD = """\
# Correct each tool's words, since its source cannot say them all. The most telling:
#   undo: <tool>, or irreversible: true    what a rollback does about a write
#   reads_outside: true                    its result holds text that strangers wrote
#   sends_out: true                        it reaches an address that its caller chooses
#   argument_kinds: {<argument>: sql}      or code, shell, query, path, url, template
# Take out of the agent's list whatever it should not have.
"""


@frozen
class Imported:
    catalogue: Catalogue
    #: The entry of `tools:`, with its paths still to be made relative.
    entry: dict[str, Any]
    scan: Scan
    left_out: list[str]


def imported(source: Path) -> Imported:
    """Raises AgentFileError, which names the extra to install if one is missing."""
    source = source.resolve()
    if source.is_dir() or source.suffix in _TYPESCRIPT:
        return _typescript(source)
    entry: dict[str, Any] = {"openapi": source}
    with Agent("desk", tools=[entry]) as agent:
        if any("base_url" in str(warning) for warning in agent.file.warnings):
            entry = {**entry, "base_url": "${API_URL}"}
        if not agent.catalogue.tools:
            raise UsageError(f"{source} has no operation that can be a tool")
        return Imported(agent.catalogue, entry, openapi.scan(source), [])


def _catalogue(entry: dict[str, Any]) -> Catalogue:
    with Agent("desk", tools=[entry]) as agent:
        return agent.catalogue


def _typescript(source: Path) -> Imported:
    found = [source] if source.is_file() else list(_tool_files(source))
    if not found:
        raise UsageError(f"{source} has no .ts file: name a TypeScript project or an OpenAPI file")
    taken, names, faults = list[Path](), set[str](), list[tuple[Path, AgentFileError]]()
    for file in found:
        try:
            own = _catalogue({"typescript": file}).tools.keys()
            if twice := names & own:
                raise AgentFileError(f"another file exports {min(twice)} too")
        except AgentFileError as error:
            faults.append((file, error))
        else:
            taken.append(file)
            names |= own
    if not taken:
        raise AgentFileError([problem for _, error in faults for problem in error.problems])
    from ._code import typescript  # its parser comes with the plugin that has just been used

    near = (one for one in source.parents if (one / "package.json").exists())
    root = source if source.is_dir() else next(near, source.parent)
    catalogue = _catalogue(entry := {"typescript": taken})
    left_out = [f"Left out {x.relative_to(root)}: {why.problems[0].cause}" for x, why in faults]
    return Imported(catalogue, entry, typescript.scan(root, catalogue.tools.values()), left_out)


def _tool_files(folder: Path) -> Iterator[Path]:
    """Those called tools, or in a folder of that name; failing that, all."""
    found = [file for file in files_under(folder, _TYPESCRIPT) if not _NOT_TOOLS.search(file.name)]
    named = [x for x in found if "tools" in (x.stem, *x.relative_to(folder).parts)]
    yield from named or found


def agent_file(found: Imported, folder: Path) -> str:
    def written(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(written, value))}]"
        if isinstance(value, Path):
            value = Path(os.path.relpath(value, folder.resolve())).as_posix()
        plain = isinstance(value, str) and re.fullmatch(r"[\w./][\w./-]*", value)
        return value if plain and value.lower() != "null" else json.dumps(value, ensure_ascii=False)

    tools = found.catalogue.tools
    lines = [_HEAD + "agents:", "  desk:", "    tools:", *(f"      - {written(x)}" for x in tools)]
    source = "\n    ".join(f"{key}: {written(value)}" for key, value in found.entry.items())
    lines += ["tools:", f"  - {source}"]
    lines += ['    # auth: {bearer: "${API_TOKEN}"}'] * ("openapi" in found.entry)
    for name, tool in tools.items():
        about = "".join(filter(str.isprintable, " ".join(tool.description.split())))
        lines += [
            "",
            f"  # {name}({', '.join(map(written, tool.properties))}) {about}"[:100].rstrip(),
        ]
        lines.append(f"  - name: {written(name)}")
        lines += [f"    {word}: {written(value)}" for word, value in _words(tool).items()]
    return "\n".join(lines)


def _words(tool: Tool) -> dict[str, bool]:
    own = ("irreversible", "retry_safe") if tool.terms.writes else ("reads_outside",)
    return {word: getattr(tool.terms, word) for word in ("writes", *own, "sends_out")}
