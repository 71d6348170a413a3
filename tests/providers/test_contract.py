"""Each provider, through its real SDK, against a stand-in for its API."""

import pytest

from stalwart_agents.testing import ProviderContract
from support.model_apis import blocks, chat, responses


class Loopback(ProviderContract):
    @pytest.fixture
    def server(self):
        with self.api() as server:
            yield server


class TestAnthropic(Loopback):
    api = blocks.Anthropic


class TestOpenAIResponses(Loopback):
    api = responses.Responses


class TestChatCompletions(Loopback):
    api = chat.Chat


class TestGoogle(Loopback):
    api, follows_retry_after = blocks.Gemini, False


class TestMistral(Loopback):
    api = chat.Mistral


class TestOllama(Loopback):
    api = chat.Ollama


class TestBedrock(Loopback):
    api, follows_retry_after = blocks.Bedrock, False


class TestCohere(Loopback):
    api = chat.Cohere
