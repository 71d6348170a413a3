"""From a path to a declaration: the file, its environment's block, then the host's overrides."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import AgentFileError, Place, Problem, suggest
from ..plugin import read_yaml
from ..shapes import Reader, Table, fields_of, place_of
from .agent_file import AgentFile, Declaration, build
from .keys import AgentKeys, FileKeys

_NAMES = ("agent.yaml", "agent.yml", "agent.json")


def load(
    path: str | os.PathLike[str],
    fetch: bool = False,
    *,
    agent: str | None = None,
    environment: str | None = None,
    **overrides: Any,
) -> AgentFile:
    """Read and check an agent file, or the one in a folder. Any key may be given as an override.

    Without `fetch`, no tool source connects to anything. Raises AgentFileError with every fault.
    """
    file = Path(path)
    if file.is_dir():
        file = next((file / name for name in _NAMES if (file / name).exists()), file / _NAMES[0])
    reader, place = Reader(), Place(str(file), 1)
    keys = read_yaml(file, reader)
    if not isinstance(keys, Mapping):
        raise AgentFileError(
            Problem(place, "an agent file is keys with values", "start it with 'agents:'")
        )
    keys = merged(keys, environment_block(keys, environment, reader, place))
    plugins = (
        () if isinstance(overrides.get("plugins", {}), Mapping) else overrides.pop("plugins") or ()
    )
    keys = merged(keys, _placed(overrides, keys, agent))
    return build(Declaration(keys, file.parent, place, agent, plugins), reader, fetch)


def merged(base: Any, layer: Any) -> Any:
    """Mappings merge deeply; lists and scalars are replaced whole."""
    if not (isinstance(base, Mapping) and isinstance(layer, Mapping)):
        return layer
    found = Table(base)
    found.place = place_of(base)
    for key, value in layer.items():
        found[key] = merged(base.get(key), value)
    return found


def environment_block(
    keys: Mapping[Any, Any], named: str | None, reader: Reader, place: Place
) -> Any:
    blocks = keys.get("environments")
    blocks = blocks if isinstance(blocks, Mapping) else {}
    name = named or os.environ.get("STALWART_ENV") or "development"
    if blocks and name not in blocks and name != "development":
        remedy = suggest(name, blocks, "environments")
        reader.report(place_of(blocks, place), f"there is no environment '{name}'", remedy)
    for other, block in blocks.items():
        if not isinstance(block, Mapping) and block != "":
            reader.report(other, f"environments.{other} must be keys with values")
    return blocks[name] if isinstance(blocks.get(name), Mapping) else {}


def _placed(
    overrides: Mapping[str, Any], keys: Mapping[Any, Any], agent: str | None
) -> dict[str, Any]:
    """An override of one of an agent's keys goes to the agent that takes the turns."""
    agents = keys.get("agents")
    first = agent or (next(iter(agents), None) if isinstance(agents, Mapping) else None)

    def of_agent(key: str, value: Any) -> bool:
        if key == "tools":
            return bool(value) and all(isinstance(item, str) for item in value)
        return key in fields_of(AgentKeys) and key not in fields_of(FileKeys)

    own = {key: value for key, value in overrides.items() if of_agent(key, value)}
    rest = {key: value for key, value in overrides.items() if key not in own}
    known = isinstance(agents, Mapping) and first in agents
    return dict(merged(rest, {"agents": {first: own}})) if own and known else rest
