"""Cohere's models, for Stalwart: `model: cohere:...`."""

from collections.abc import Callable

from stalwart_agents.plugin import Model, ModelSettings, hookimpl


def _cohere(settings: ModelSettings) -> Model:
    from ._model import CohereModel

    return CohereModel(settings)


@hookimpl
def stalwart_model_providers() -> dict[str, Callable[[ModelSettings], Model]]:
    return {"cohere": _cohere}
