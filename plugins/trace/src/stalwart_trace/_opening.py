"""Opens the journal of an agent or of a gateway, and connects to no tool's server."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from pathlib import Path

from stalwart_agents import Agent
from stalwart_agents.plugin import Reader, read_yaml


def opened(file: Path, environment: str | None) -> Agent:
    is_yaml = file.is_file() and file.suffix.lower() in (".yaml", ".yml", ".json")
    written = read_yaml(file, Reader()) if is_yaml else None
    if environment or not isinstance(written, Mapping) or "upstreams" not in written:
        return Agent.from_file(file, environment=environment, fetch=False)
    keys = {key: written[key] for key in ("storage", "lock_url") if key in written}
    with contextlib.chdir(file.parent):  # where a relative database lies
        return Agent("journal", selector="none", **keys)
