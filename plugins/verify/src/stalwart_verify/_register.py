"""The digests that have passed, in `.stalwart/verified.json` beside the agent file."""

from __future__ import annotations

import json
import os
from datetime import UTC, datetime
from pathlib import Path

from stalwart_agents import AgentFile

_FORMAT, _KEPT = 1, 100


def _path(folder: Path) -> Path:
    return folder / ".stalwart" / "verified.json"


def _read(folder: Path) -> dict[str, datetime]:
    """A record that cannot be read vouches for nothing."""
    try:
        data = json.loads(_path(folder).read_bytes())
        times = data["verified"] if data["format"] == _FORMAT else {}
        return {digest: datetime.fromisoformat(time) for digest, time in times.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def verified(file: AgentFile) -> datetime | None:
    """When `stalwart verify` last passed this very catalogue, if it has."""
    return _read(file.home).get(file.catalogue.digest)


def register(file: AgentFile) -> Path:
    """Raises OSError."""
    folder, digest = file.home, file.catalogue.digest
    earlier = [pair for pair in _read(folder).items() if pair[0] != digest][1 - _KEPT :]
    times = {
        key: time.isoformat("T", "seconds") for key, time in (*earlier, (digest, datetime.now(UTC)))
    }
    path = _path(folder)
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.tmp")
    draft.write_text(json.dumps({"format": _FORMAT, "verified": times}, indent=2) + "\n", "utf-8")
    return draft.replace(path)
