"""Discord as a channel: `in: discord`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from stalwart_agents.plugin import hookimpl


@hookimpl
def stalwart_triggers() -> dict[str, Callable[[], Any]]:
    return {"discord": lambda: import_module("._channel", __name__).Discord}
