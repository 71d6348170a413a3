"""Signal, through signal-cli, as a channel: `in: signal`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from stalwart_agents.plugin import hookimpl


@hookimpl
def stalwart_triggers() -> dict[str, Callable[[], Any]]:
    return {"signal": lambda: import_module("._channel", __name__).Signal}
