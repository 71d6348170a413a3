"""What the commands read and write."""

from __future__ import annotations

import contextlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from stalwart_agents import Agent, AgentFile, HunterUnavailable, UsageError
from stalwart_agents.plugin import Catalogue, to_json

from .. import _exports

PATH = click.Path(path_type=Path)
#: A string, or a number, in JSON.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|-?[0-9][0-9.]*')

environment = click.option("--environment", help="The block of `environments` to apply.")


def read(file: Path, environment: str | None) -> tuple[Catalogue, AgentFile | None]:
    """An agent's catalogue with its declaration; or an exported catalogue, which has none."""
    if _exports.is_exported(file):
        if environment:
            raise UsageError("an exported catalogue has no environments: give the agent file")
        return _exports.read(file), None
    # What a module prints must not spoil a report.
    with (
        contextlib.redirect_stdout(sys.stderr),
        Agent.from_file(file, environment=environment) as agent,
    ):
        return agent.catalogue, agent.file


@contextlib.contextmanager
def solver() -> Iterator[None]:
    """Around the imports that bring the solver."""
    try:
        yield
    except ImportError as error:
        raise HunterUnavailable(
            f"the solver cannot be loaded ({error}): install python-sat"
        ) from None


def pretty(value: Any) -> str:
    """Indented JSON with every digit of its numbers, which pass through as marked text."""
    marked = _TOKEN.sub(
        lambda x: f'"s{x[0][1:]}' if x[0][0] == '"' else f'"n{x[0]}"', to_json(value)
    )
    indented = json.dumps(json.loads(marked), indent=2)
    return _TOKEN.sub(lambda x: f'"{x[0][2:]}' if x[0][1] == "s" else x[0][2:-1], indented)


def write(path: Path, text: str | None) -> None:
    """None removes the file, so that nothing stale is left beside what is new."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.write_text(text.rstrip("\n") + "\n", "utf-8", newline="\n")
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written: {error.strerror}; name another place"
        ) from None
