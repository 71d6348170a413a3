"""Ollama's chat API."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

import httpx
import ollama

from stalwart_agents import Call, Message
from stalwart_agents.plugin import (
    Answer,
    ExactBodies,
    ModelRequest,
    ModelSettings,
    Provider,
    conversation,
    function_tools,
    jsonable,
    plain,
    read_call,
)

#: Parameters of the request itself. All others are the model's `options`.
_KEYWORDS = ("think", "format", "keep_alive")


class OllamaModel(Provider):
    def __init__(self, settings: ModelSettings) -> None:
        address = settings.base_url or os.environ.get("OLLAMA_HOST", "")
        if urlsplit(address).hostname == "ollama.com":
            self.default_key_variable = "OLLAMA_API_KEY"
        super().__init__(settings)
        self.only_parameters([*_KEYWORDS, *ollama.Options.model_fields, "min_p", "max_tokens"])
        if {"max_tokens", "num_predict"} <= self.parameters.keys():
            raise self.unavailable("max_tokens and num_predict are one limit: keep one of them")
        self._keywords = {k: v for k, v in self.parameters.items() if k in _KEYWORDS}
        self._keywords["options"] = {
            "num_predict" if name == "max_tokens" else name: value
            for name, value in self.parameters.items()
            if name not in _KEYWORDS
        }
        self._bodies = ExactBodies(httpx)

    def connect(self, key: str | None, closing: ExitStack) -> ollama.Client:
        def own_key(request: httpx.Request) -> None:
            request.headers.pop("Authorization", None)  # the SDK gives any host OLLAMA_API_KEY
            if header := self.authorization(key):
                request.headers["Authorization"] = header

        hooks = {**self._bodies.hooks, "request": [own_key, *self._bodies.hooks["request"]]}
        client = ollama.Client(
            self.base_url, timeout=self.timeout, follow_redirects=False, event_hooks=hooks
        )
        closing.enter_context(client)
        return client

    def ask(self, client: Any, request: ModelRequest) -> Answer:
        system, history = conversation(request)
        messages = [_message(m) for m in [Message("system", system)] * bool(system) + history]
        # The SDK's own tool type would drop the properties of a nested object.
        exact = {"messages": messages, "tools": function_tools(request, ("enum",))}

        def send() -> Iterator[Any]:
            try:
                stream = bool(request.on_text)
                sent = client.chat(self.model, jsonable(messages), stream=stream, **self._keywords)
                return itertools.chain([next(sent)], sent) if stream else iter(())
            except ollama.ResponseError as error:
                vars(error)["headers"] = self._bodies.headers()  # for Retry-After
                raise
            except ConnectionError as error:
                raise httpx.ConnectError(str(error)) from None

        with self._bodies.exchange(exact):
            try:
                for chunk in self.retrying(send, httpx.TransportError):
                    if request.on_text and chunk.message.content:
                        request.on_text(chunk.message.content)
            except ollama.ResponseError as error:
                if "error parsing tool call" not in error.error:
                    raise
                return Answer(calls=[Call("unknown_tool", problem="the call was malformed")])
            return self._read(self._bodies.documents())

    def _read(self, chunks: list[dict[str, Any]]) -> Answer:
        said, last = [chunk["message"] for chunk in chunks], chunks[-1]
        asked = [call["function"] for part in said for call in part.get("tool_calls") or ()]
        thinking = "".join(part.get("thinking") or "" for part in said)
        reason = last.get("done") and (last.get("done_reason") or "stop")
        return Answer(
            "".join(part.get("content") or "" for part in said),
            [read_call(call["name"], call.get("arguments")) for call in asked],
            last.get("prompt_eval_count", 0),
            last.get("eval_count", 0),
            self.ended(reason, ("stop",), ("length",)),
            {"ollama": thinking} if thinking else None,
        )


def _message(message: Message) -> dict[str, Any]:
    optional = {
        "thinking": (message.opaque or {}).get("ollama"),
        "tool_name": message.tool,
        "tool_call_id": message.call_id,
        "tool_calls": [
            {"id": call.id, "function": {"name": call.tool, "arguments": plain(call.arguments)}}
            for call in message.calls
        ],
    }
    given = {name: value for name, value in optional.items() if value}
    return {"role": message.role, "content": message.text, **given}
