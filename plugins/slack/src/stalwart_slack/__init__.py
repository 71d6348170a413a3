"""Slack as a channel: `triggers: {team: {kind: message, in: slack, account: {...}}}`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from stalwart_agents.plugin import hookimpl


@hookimpl
def stalwart_triggers() -> dict[str, Callable[[], Any]]:
    return {"slack": lambda: import_module("._channel", __name__).Slack}


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"slack-manifest": lambda: import_module("._manifest", __name__).manifest}
