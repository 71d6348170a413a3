"""What the `rules` commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from stalwart_agents import Agent, Verdict
from stalwart_agents.plugin import jsonable

from .._wording import who

PATH = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
environment = click.option("--environment", help="The block of `environments` to apply.")


def with_agent(command: Callable[..., None]) -> Callable[..., None]:
    """Adds FILE, the agent file, and its options; and passes the agent as `desk`."""

    @click.argument("file", type=PATH)
    @click.option(
        "--rulebook", type=PATH, multiple=True, help="Use this in place of the file's `rulebook`."
    )
    @environment
    @functools.wraps(command)
    def run(file: Path, rulebook: tuple[Path, ...], environment: str | None, **given: Any) -> None:
        keys: Any = {"rulebook": [str(path.absolute()) for path in rulebook]} if rulebook else {}
        with Agent.from_file(file, environment=environment, **keys) as desk:
            command(desk=desk, **given)

    return run


def near(text: object) -> str:
    """With paths inside the working folder made relative."""
    here = Path.cwd()
    return str(text).replace(str(here / "_")[:-1], "") if here.name else str(text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def outcome(effect: str, by: str | None) -> str:
    return f"confirm by {who(by)}" if effect == "confirm" else effect


def verdict_data(verdict: Verdict) -> dict[str, Any]:
    return {
        "tool": verdict.call.tool,
        "arguments": jsonable(dict(verdict.call.arguments)),
        "effect": verdict.effect,
        "by": verdict.by,
        "reasons": list(dict.fromkeys(reason.text for reason in verdict.reasons)),
        "rules": [dict(rule) for rule in verdict.rules],
    }
