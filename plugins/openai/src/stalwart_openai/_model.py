"""A host's address and key, and which of the two APIs it is asked in."""

from __future__ import annotations

import os
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from stalwart_agents.plugin import (
    Answer,
    ExactBodies,
    ModelRequest,
    ModelSettings,
    Provider,
    function_tools,
    replace,
)

from . import _chat, _responses
from ._hosts import HOSTS
from ._strict import qualifies


class OpenAIModel(Provider):
    reserved = (
        *("input", "instructions", "prompt", "conversation", "previous_response_id"),
        *("background", "functions", "function_call", "stream_options"),
    )

    def __init__(self, settings: ModelSettings) -> None:
        host, own = HOSTS[settings.provider], settings.provider == "openai"
        self.default_model, self.default_key_variable = host.model, host.key_variable
        address = settings.base_url
        if address is None:
            address = (os.environ.get("OPENAI_BASE_URL") if own else None) or host.address
        super().__init__(replace(settings, base_url=address))
        if not self.base_url:
            raise self.unavailable("it needs base_url: name the model under 'models:' and give one")
        official = (urlsplit(self.base_url).hostname or "").endswith(host.responses_at or ())
        self._api = self.parameters.pop("api", "responses" if official else "chat")
        if self._api not in ("responses", "chat"):
            raise self.unavailable("the parameter 'api' takes 'responses' or 'chat'")
        if "max_tokens" in self.parameters and (official or self._api == "responses"):
            limit = "max_output_tokens" if self._api == "responses" else "max_completion_tokens"
            if limit in self.parameters:
                raise self.unavailable(f"max_tokens and {limit} are one limit: keep one of them")
            self.parameters[limit] = self.parameters.pop("max_tokens")
        if self.name == "minimax":  # or its thinking comes as part of the text
            self.parameters.setdefault("reasoning_split", True)
        self._bodies = ExactBodies(httpx2)

    def connect(self, key: str | None, closing: ExitStack) -> openai.OpenAI:
        # The SDK reads these from OPENAI_* variables, whoever the host is.
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        ambient = ["OpenAI-Organization", "OpenAI-Project", *(h.split(":")[0] for h in custom)]

        def own_headers(request: httpx2.Request) -> None:
            for name in ["Authorization", *(ambient if self.name != "openai" else ())]:
                request.headers.pop(name.strip(), None)
            if header := self.authorization(key):
                request.headers["Authorization"] = header

        client = openai.OpenAI(
            api_key=key or "none",
            base_url=self.base_url,
            timeout=self.timeout,
            max_retries=openai.DEFAULT_MAX_RETRIES
            if self.max_retries is None
            else self.max_retries,
            http_client=openai.DefaultHttpxClient(
                event_hooks={**self._bodies.hooks, "request": [own_headers]}, follow_redirects=False
            ),
        )
        return closing.enter_context(client)

    def ask(self, client: Any, request: ModelRequest) -> Answer:
        tools = function_tools(request)
        for function in (tool["function"] for tool in tools):
            if self.name == "openai" and qualifies(function["parameters"]):
                function["strict"] = True
        api = _responses if self._api == "responses" else _chat
        with self._bodies.exchange({}):  # some hosts give arguments as an object, not as text
            api.send(self, client, request, tools)
            documents = self._bodies.documents()
        answer: Answer = api.read(self, api.gather(documents) if request.on_text else documents[0])
        return answer
