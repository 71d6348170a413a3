"""Reads turns in English and Brazilian Portuguese with no model."""

from collections.abc import Callable

from stalwart_agents.plugin import Selector, Setup, hookimpl


def _selector(setup: Setup) -> Selector:
    from ._selector import WordSelector

    return WordSelector(setup)


@hookimpl
def stalwart_selectors() -> dict[str, Callable[[Setup], Selector]]:
    return {"default": _selector}
