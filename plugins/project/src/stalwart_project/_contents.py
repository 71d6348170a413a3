"""Which of a project's files go into a package."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import Factory, define

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Place, Problem

from . import _secrets

MOST_BYTES = 2**30

_DATABASES = ("*.db", "*.sqlite", "*.sqlite3", "*.duckdb", "*.mdb", "*.rdb", "*.dump", "*.pgdump")
_BESIDE_A_DATABASE = ("*-wal", "*-shm", "*-journal", "*-locks")
_SECRETS = (
    "*.env",
    "*.key",
    "*.p12",
    "*.pfx",
    "*.jks",
    "*.kdbx",
    "id_rsa*",
    "id_ed25519*",
    "id_ecdsa*",
    "secrets",
    "secrets.*",
    "secret.*",
    "credentials",
    "credentials.*",
    "token.json",
)
_BY_PRODUCTS = ("__pycache__", "*.pyc", "*.log", "*~", "*.egg-info", "Thumbs.db")
_DECLARES = re.compile(
    r"(?:subagents/[^/]+/)*(?:agent|(?:stalwart|server)(?:-[^/]+)?|(?:mcp|models|schedules|gateways)/[^/]+)"
    r"\.(?:ya?ml|json|toml)"
)


@define
class Contents:
    #: By path within the project, with `/`.
    files: dict[str, bytes] = Factory(dict)
    executable: set[str] = Factory(set)
    #: Path -> why it is left out, for what its author might expect to find in the package.
    left_out: dict[str, str] = Factory(dict)


def gather(folder: Path, exclude: Sequence[str], output: Path | None) -> Contents:
    """Raises AgentFileError for a secret within a file, and for a link that leads outside."""
    found, problems, size = Contents(), list[Problem](), 0
    for path in _walk(folder, folder, exclude, found, problems):
        name = path.relative_to(folder).as_posix()
        if output and path.resolve() == output.resolve():
            continue
        if (size := size + path.stat().st_size) > MOST_BYTES:
            cause = f"the project is past the limit of {MOST_BYTES} bytes"
            raise AgentFileError(Problem(Place(str(path)), cause, "leave files out with --exclude"))
        found.files[name] = path.read_bytes()
        if path.stat().st_mode & 0o100:
            found.executable.add(name)
    texts = {name: _text(data) for name, data in found.files.items()}
    named = {
        v
        for name, text in texts.items()
        if _DECLARES.fullmatch(name)
        for v in _secrets.variables(text)
    }
    known = _secrets.values_of(named)
    for name, text in texts.items():
        for line, kind in _secrets.found_in(text, bool(_DECLARES.fullmatch(name)), known):
            remedy = (
                "keep it in the environment and write ${NAME}, or leave the file out with --exclude"
            )
            problems.append(
                Problem(Place(str(folder / name), line), f"this looks like {kind}", remedy)
            )
    if problems:
        raise AgentFileError(problems)
    return found


def _text(data: bytes) -> str:
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")


def _walk(
    root: Path, folder: Path, exclude: Sequence[str], found: Contents, problems: list[Problem]
) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        name = path.relative_to(root).as_posix()
        if _is_clutter(path, name) or any(_matches(name, pattern) for pattern in exclude):
            continue
        real = path.resolve()
        if path.is_symlink() and not (real.is_file() and real.is_relative_to(root.resolve())):
            cause = "this link does not lead to a file of the project"
            problems.append(Problem(Place(str(path)), cause, "copy it in, or --exclude it"))
        elif why := _why_not(path) or (path.is_symlink() and _why_not_linked(real, root)):
            found.left_out[name] = why
        elif path.is_dir():
            yield from _walk(root, path, exclude, found, problems)
        elif path.is_file():
            yield path


def _matches(name: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").rstrip("/")
    return fnmatch.fnmatchcase(name, pattern) or fnmatch.fnmatchcase(
        os.path.basename(name), pattern
    )


def _named(path: Path, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(path.name.lower(), pattern.lower()) for pattern in patterns)


def _is_clutter(path: Path, name: str) -> bool:
    beside = (
        _named(path, _BESIDE_A_DATABASE)
        and path.with_name(path.name.rpartition("-")[0] or "-").is_file()
    )
    generated = name in ("build", "dist") or _named(path, _BY_PRODUCTS) or beside
    return path.name.startswith(".") or generated or (path / "pyvenv.cfg").is_file()


def _why_not_linked(real: Path, root: Path) -> str | None:
    hidden = any(part.startswith(".") for part in real.relative_to(root.resolve()).parts)
    return "a link to a dotfile" if hidden else _why_not(real)


def _why_not(path: Path) -> str | None:
    if path.name == "node_modules":
        return "installed packages"
    if _named(path, _SECRETS) and path.suffix not in (".py", ".ts", ".md"):
        return "named like a secret"
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(72)
    if start.startswith(b"SQLite format 3\0") and start[68:] == b"Stlw":
        return None  # an index of documents, which is built and never written to
    if start.startswith((b"SQLite format 3\0", b"PGDMP")) or _named(path, _DATABASES):
        return "a database"
    return "a private key" if b"PRIVATE KEY-----" in start else None
