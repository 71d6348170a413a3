"""Code checks: what a project's source does that its words do not say. Nothing is run."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import Factory, frozen

from .._codes import Finding

_SKIPPED = {"node_modules", "__pycache__", "site-packages", "build", "dist"}


@frozen
class Scan:
    files: int = 0
    findings: list[Finding] = Factory(list)
    #: With `--dependencies`: the packages that were read too.
    packages: list[str] = Factory(list)

    @property
    def heading(self) -> str:
        packages = f" (with {', '.join(self.packages)})" * bool(self.packages)
        count = f"{self.files} file{'s' * (self.files != 1)}"
        return f"Code checks: {count}{packages}, rules {rules_digest()}"


def rules_digest() -> str:
    """Names the checks themselves, so that two reports can be told to have used the same."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256("".join(x.read_text("utf-8") for x in sources).encode()).hexdigest()[:12]


def files_under(folder: Path, suffixes: Iterable[str]) -> Iterator[Path]:
    """Less hidden folders, virtual environments and what is built or installed."""
    for root, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name not in _SKIPPED and not name.startswith(".")
            if not any(Path(root, name, mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
        )
        yield from (Path(root, name) for name in sorted(names) if name.endswith(tuple(suffixes)))
