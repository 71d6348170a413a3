"""A file of keys in YAML, JSON or TOML, and a `.env`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..errors import AgentFileError, Place, Problem
from ..plugin import read_text, read_yaml
from ..shapes import Items, Reader, Table, Text
from ..values import MAX_NESTING

SUFFIXES = (".yaml", ".yml", ".json", ".toml")

_KEY = r"""(?:[\w-]+|"[^"\n]*"|'[^'\n]*')"""
_LINE = re.compile(rf"\s*(\[*)\s*({_KEY}(?:\s*\.\s*{_KEY})*)\s*[=\]]")


def one_of(folder: Path, stem: str, suffixes: Iterable[str]) -> Path | None:
    """The file of that name with one of these suffixes. With two, neither could be preferred."""
    found = [path for suffix in suffixes if (path := folder / f"{stem}{suffix}").is_file()]
    if found[1:]:
        raise AgentFileError(
            Problem(Place(str(found[1])), f"{found[0].name} is here too", "keep one")
        )
    return found[0] if found else None


def read_keys(path: Path, reader: Reader) -> Table:
    """An empty file has none. Raises AgentFileError."""
    found = _toml(path) if path.suffix.lower() == ".toml" else read_yaml(path, reader)
    if found is None:
        found = Table()
        found.place = Place(str(path), 1)
    if not isinstance(found, Table):
        raise AgentFileError(Problem(Place(str(path), 1), "this file must be keys with values"))
    return found


def read_dotenv(path: Path) -> None:
    """For a run: the `.env` beside a file or a package, or in a folder. What is set stays."""
    file = (path if path.is_dir() else path.parent) / ".env"
    if file.is_file():
        import io

        from dotenv.parser import parse_stream

        for line in parse_stream(io.StringIO(read_text(file))):
            if line.error:  # its text may be a secret
                lead = line.original.string.removesuffix(line.original.string.lstrip())
                place = Place(str(file), line.original.line + lead.count("\n"))
                raise AgentFileError(Problem(place, "this line cannot be read", "write NAME=value"))
            if line.key and line.value is not None:
                # As UTF-8 bytes, which an ASCII locale would otherwise refuse.
                os.environ.setdefault(
                    os.fsdecode(line.key.encode()), os.fsdecode(line.value.encode())
                )


def _toml(path: Path) -> Any:
    import tomllib

    text, name = read_text(path), str(path)
    try:
        return _located(
            tomllib.loads(text, parse_float=Decimal), (), _lines(text, name), Place(name, 1)
        )
    except RecursionError:
        cause = f"nesting is past the limit of {MAX_NESTING} levels"
        raise AgentFileError(Problem(Place(name), cause, "flatten it")) from None
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).partition(" (at ")
        line = int(found[0]) if (found := re.search(r"\d+", where)) else text.count("\n") + 1
        remedy = "write key = value, once each, with text in straight quotes"
        raise AgentFileError(
            Problem(Place(name, line), f"this is not valid TOML: {cause}", remedy)
        ) from None


def _lines(text: str, file: str) -> dict[tuple[str, ...], Place]:
    """The first line that names each key, since the parser keeps none."""
    found: dict[tuple[str, ...], Place] = {}
    table: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        if match := _LINE.match(line[:500]):
            parts = tuple(part.strip("\"'") for part in re.findall(_KEY, match[2]))
            path = parts if match[1] else table + parts
            table = path if match[1] else table
            for length in range(1, len(path) + 1):
                found.setdefault(path[:length], Place(file, number))
    return found


def _located(
    value: Any, path: tuple[str, ...], lines: Mapping[tuple[str, ...], Place], place: Place
) -> Any:
    if len(path) > MAX_NESTING:
        raise RecursionError
    place = lines.get(path, place)
    if isinstance(value, dict):
        made: Table | Items = Table(
            (Text(key, lines.get((*path, key), place)), _located(item, (*path, key), lines, place))
            for key, item in value.items()
        )
    elif isinstance(value, list):
        made = Items(_located(item, path, lines, place) for item in value)
    else:
        value = value.isoformat() if isinstance(value, date | time) else value
        return Text(value, place) if isinstance(value, str) else value
    made.place = place
    return made
