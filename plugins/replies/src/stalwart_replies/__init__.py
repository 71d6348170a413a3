"""Words and checks Stalwart's replies."""

from collections.abc import Callable

from stalwart_agents.plugin import Composer, Setup, hookimpl


@hookimpl
def stalwart_composers() -> dict[str, Callable[[Setup], Composer]]:
    return {"template": _template, "model": _model}


def _template(setup: Setup) -> Composer:
    from ._composers import TemplateComposer

    return TemplateComposer(setup)


def _model(setup: Setup) -> Composer:
    from ._composers import ModelComposer

    return ModelComposer(setup)
