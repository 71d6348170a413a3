"""Models served by Ollama, for Stalwart: `model: ollama:...`."""

from collections.abc import Callable

from stalwart_agents.plugin import Model, ModelSettings, hookimpl


def _ollama(settings: ModelSettings) -> Model:
    from ._model import OllamaModel

    return OllamaModel(settings)


@hookimpl
def stalwart_model_providers() -> dict[str, Callable[[ModelSettings], Model]]:
    return {"ollama": _ollama}
