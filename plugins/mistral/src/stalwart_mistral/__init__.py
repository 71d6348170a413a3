"""Mistral's models, for Stalwart: `model: mistral:...`."""

from collections.abc import Callable

from stalwart_agents.plugin import Model, ModelSettings, hookimpl


def _mistral(settings: ModelSettings) -> Model:
    from ._model import MistralModel

    return MistralModel(settings)


@hookimpl
def stalwart_model_providers() -> dict[str, Callable[[ModelSettings], Model]]:
    return {"mistral": _mistral}
