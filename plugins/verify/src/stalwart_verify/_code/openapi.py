"""The checks that apply to an OpenAPI document: its servers, and credentials in its text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from stalwart_agents.plugin import Place, Reader, place_of, read_yaml

from .._codes import Finding
from . import Scan, signs

_MOST_BYTES = 64 * 1024 * 1024


def scan(path: Path) -> Scan:
    """Raises AgentFileError for a file that cannot be read."""
    document = read_yaml(path, Reader(), _MOST_BYTES)
    return Scan(1, list(dict.fromkeys(_faults(document, path))))


def _faults(document: Any, path: Path) -> Iterator[Finding]:
    def found(code: str, value: Any, detail: str) -> Finding:
        return signs.finding(code, place_of(value) or Place(str(path)), detail, path.name)

    if document.get("schemes") == ["http"] and (
        host := signs.plain_host(f"http://{document.get('host', '')}")
    ):
        yield found("plain_http", document["host"], host)
    waiting: list[tuple[tuple[str, ...], Any]] = [((), document)]
    while waiting:
        keys, value = waiting.pop()
        if isinstance(value, Mapping):
            waiting += [((*keys, key), item) for key, item in reversed(list(value.items()))]
        elif isinstance(value, list):
            waiting += [(keys, item) for item in reversed(value)]
        elif isinstance(value, str):
            address = keys[-2:] == ("servers", "url") or keys[-1] == "tokenUrl"
            if address and (host := signs.plain_host(value)):
                yield found("plain_http", value, host)
            if signs.holds_secret(value):  # most are made-up examples
                secret = found("literal_credential", value, "")
                yield secret if address or "default" in keys else signs.softened(secret)
