"""Sentence embeddings as a second signal for the selector, without torch."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from stalwart_agents.plugin import Selector, Setup, hookimpl


def _selector(setup: Setup) -> Selector:
    from stalwart_selector import make_selector

    from ._meanings import Meanings

    return make_selector(setup, Meanings(setup.tools))


@hookimpl
def stalwart_selectors() -> dict[str, Callable[[Setup], Selector]]:
    return {"embeddings": _selector}


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"models": lambda: import_module("._commands", __name__).models}
