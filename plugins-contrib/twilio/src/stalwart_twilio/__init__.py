"""SMS through Twilio as a channel: `in: sms`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from stalwart_agents.plugin import hookimpl


@hookimpl
def stalwart_triggers() -> dict[str, Callable[[], Any]]:
    return {"sms": lambda: import_module("._channel", __name__).Sms}
