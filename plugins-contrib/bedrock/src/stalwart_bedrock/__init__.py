"""Models on Amazon Bedrock, for Stalwart: `model: bedrock:...`."""

from collections.abc import Callable

from stalwart_agents.plugin import Model, ModelSettings, hookimpl


def _bedrock(settings: ModelSettings) -> Model:
    from ._model import BedrockModel

    return BedrockModel(settings)


@hookimpl
def stalwart_model_providers() -> dict[str, Callable[[ModelSettings], Model]]:
    return {"bedrock": _bedrock}
