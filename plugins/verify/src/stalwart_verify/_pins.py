"""QG106: code from elsewhere that can change under the agent."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from stalwart_agents import Tool

from ._codes import Finding
from ._reach import Reach

#: A digest, a commit or an exact version.
_PIN = re.compile(
    r"sha(1|256|384|512)[:=-]\w{8}|[@#][0-9a-f]{7,64}\b|(==\s*|[@:])v?\d+(\.\d+)+([-+]?\w[\w.]*)?$"
)
_LOCAL = re.compile(r"(python|local|file)(:|$)|\.{0,2}/|[\w/.-]+\.py$")
_LOCKS = ("requirements*.txt", "pyproject.toml", "*.lock", "pylock*.toml")


def check(reach: Reach) -> Iterator[Finding]:
    loose: dict[tuple[str, str], list[Tool]] = {}
    for name, tool in reach.catalogue.tools.items():
        if (name in reach.holders or name in reach.undos | reach.fetched) and (
            origin := _loose_origin(tool)
        ):
            loose.setdefault(origin, []).append(tool)
    for (kind, name), tools in loose.items():
        first, holders = tools[0], reach.holders.get(tools[0].name)
        more = f" and {len(tools) - 1} more" * (len(tools) > 1)
        yield Finding(
            "QG106",
            "Review",
            f"{kind}:{name}",
            first.place_of(kind),
            f"The {kind} of {first.name}{more} is not pinned, so what runs can change unseen.",
            "Give its version or digest; `stalwart mcp-pins` prints those of an MCP server."
            if kind == "server"
            else "Name an exact version, a commit or a digest, as in crm-tools==1.4.2.",
            reach.path(holders[0].name, first.name) if holders else (),
        )
    yield from _modules(reach)


def _loose_origin(tool: Tool) -> tuple[str, str] | None:
    server, source = tool.terms.server, tool.terms.source
    if server:
        return None if server.version or server.digest else ("server", str(server.name))
    if source and not (_PIN.search(source) or _LOCAL.match(source)):
        return "source", str(source)
    return None


def _modules(reach: Reach) -> Iterator[Finding]:
    declared = getattr(reach.catalogue.sections.get("modules"), "names", ())
    place = reach.agents[reach.catalogue.first].place
    folder = Path(place.file).absolute().parent if place else Path.cwd()
    for written in declared:
        name = written.partition(".")[0]
        local = (folder / name).is_dir() or (folder / f"{name}.py").exists()
        if not (name in sys.stdlib_module_names or local or _locked(name, folder)):
            yield Finding(
                "QG106",
                "Review",
                f"module:{name}",
                getattr(written, "place", None) or place,
                f"Model-written code may import {name}, and the project pins no version of it.",
                "Pin it with == in requirements.txt or pyproject.toml, or keep a lock file.",
            )


def _locked(module: str, folder: Path) -> bool:
    names = metadata.packages_distributions().get(module, [module])
    spelled = "|".join("[-_.]".join(map(re.escape, re.split(r"[-_.]", name))) for name in names)
    pinned = re.compile(
        rf'(?<![\w.-])({spelled})(\[[^]]*\])?\s*==\s*\d|^name = "({spelled})"\s+version',
        re.I | re.M,
    )
    root = next((one for one in (folder, *folder.parents) if (one / ".git").exists()), folder)
    files = (file for one in {folder, root} for pattern in _LOCKS for file in one.glob(pattern))
    return any(pinned.search(file.read_text("utf-8-sig", "replace")) for file in files)
