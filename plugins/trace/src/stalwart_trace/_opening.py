"""Opens a file's journal, even where its tools are out of reach."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stalwart_agents import Agent, AgentFileError, load
from stalwart_agents.plugin import Reader, read_yaml

_KEYS = ("storage", "lock_url")


def opened(file: Path, environment: str | None) -> Agent:
    try:
        return Agent.from_file(file, environment=environment)
    except AgentFileError:
        keys, home = _storage(file, environment)
    with contextlib.chdir(home):  # where a relative database lies
        return Agent("journal", selector="none", **keys)


def _storage(file: Path, environment: str | None) -> tuple[dict[str, Any], Path]:
    """That of a gateway, or of an agent whose server is down. Any other fault is raised."""
    is_yaml = file.is_file() and file.suffix.lower() in (".yaml", ".yml", ".json")
    written = read_yaml(file, Reader()) if is_yaml else None
    if isinstance(written, Mapping) and "upstreams" in written and not environment:
        return {key: written[key] for key in _KEYS if key in written}, file.parent
    with contextlib.closing(load(file, environment=environment)) as declared:
        settings = declared.settings()
        return {one.path[0]: one.value for one in settings if one.path[0] in _KEYS}, declared.home
