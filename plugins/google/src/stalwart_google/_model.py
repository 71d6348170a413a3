"""The Gemini API, by key. Cloud credentials are never looked for."""

from __future__ import annotations

import math
from contextlib import ExitStack
from typing import Any

import httpx2
from google import genai
from google.genai import types

from stalwart_agents import Call, Message
from stalwart_agents.plugin import (
    Answer,
    ExactBodies,
    ModelRequest,
    ModelSettings,
    Provider,
    clean_schema,
    conversation,
    in_order,
    jsonable,
    plain,
    read_call,
)

_LIMITS = ("enum", "minimum", "maximum", "minItems", "maxItems")
#: Google's stand-in for the signature of a call that this model did not make.
_UNSIGNED = "skip_thought_signature_validator"
_MALFORMED = "MALFORMED_FUNCTION_CALL"


class GeminiModel(Provider):
    default_model = "gemini-4-hydrogen"
    default_key_variable = "GEMINI_API_KEY"
    reserved = (
        *("system_instruction", "candidate_count", "automatic_function_calling"),
        *("http_options", "should_return_http_response", "cached_content"),
    )

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.only_parameters([*types.GenerateContentConfig.model_fields, "max_tokens"])
        if "max_tokens" in self.parameters:
            if "max_output_tokens" in self.parameters:
                raise self.unavailable("max_tokens and max_output_tokens are one limit: keep one")
            self.parameters["max_output_tokens"] = self.parameters.pop("max_tokens")
        self._bodies = ExactBodies(httpx2)

    def connect(self, key: str | None, closing: ExitStack) -> genai.Client:
        options = types.HttpOptions(
            base_url=self.base_url,
            timeout=math.ceil(self.timeout * 1000),
            retry_options=types.HttpRetryOptions(attempts=(self.max_retries or 0) + 1),
            httpx_client=closing.enter_context(httpx2.Client(event_hooks=self._bodies.hooks)),
        )
        return closing.enter_context(
            genai.Client(vertexai=False, api_key=key, http_options=options)
        )

    def ask(self, client: Any, request: ModelRequest) -> Answer:
        system, history = conversation(request)
        declared = [
            types.FunctionDeclaration(
                name=tool.name,
                description=tool.description or tool.name,
                parameters_json_schema=clean_schema(tool.parameters, _LIMITS),
            )
            for tool in request.tools
        ]
        config = types.GenerateContentConfig(
            system_instruction=system or None,
            tools=[types.Tool(function_declarations=declared)] if declared else None,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            **self.parameters_for(request),
        )
        contents = _contents(history)
        keywords = {"model": self.model, "contents": jsonable(contents), "config": config}
        with self._bodies.exchange({"contents": contents}):
            if not request.on_text:
                client.models.generate_content(**keywords)
            else:
                for chunk in client.models.generate_content_stream(**keywords):
                    for part in chunk.parts or ():
                        if part.text and not part.thought:
                            request.on_text(part.text)
            return self._read(self._bodies.documents(), request)

    def _read(self, chunks: list[dict[str, Any]], request: ModelRequest) -> Answer:
        parts: list[dict[str, Any]] = []
        usage: dict[str, Any] = {}
        end: dict[str, Any] = {}
        for chunk in chunks:
            usage |= chunk.get("usageMetadata", {})
            end |= chunk.get("promptFeedback", {})
            for candidate in chunk.get("candidates", ()):
                parts += candidate.get("content", {}).get("parts", ())
                end |= candidate
        asked = [part["functionCall"] for part in parts if _is_call(part)]
        calls = [read_call(call["name"], call.get("args")) for call in asked]
        reason = end.get("finishReason") or end.get("blockReason")
        if reason == _MALFORMED:  # the call comes only as text, if at all
            named = [t.name for t in request.tools if t.name in end.get("finishMessage", "")]
            name = max(named, key=len, default="unknown_tool")
            calls.append(Call(name, problem="the call was malformed"))
        kept = [
            {**part, "functionCall": {}} if _is_call(part) else part
            for part in parts
            if part != {"text": ""}
        ]
        return Answer(
            "".join(part.get("text", "") for part in parts if not part.get("thought")),
            calls,
            usage.get("promptTokenCount", 0),
            usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0),
            self.ended(reason, ("STOP", _MALFORMED), ("MAX_TOKENS",)),
            {"gemini": kept} if any("thoughtSignature" in part for part in kept) else None,
        )


def _is_call(part: dict[str, Any]) -> bool:
    return "functionCall" in part


def _call(call: Call) -> dict[str, Any]:
    return {"functionCall": {"id": call.id, "name": call.tool, "args": plain(call.arguments)}}


def _parts(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        told = {"error" if message.is_error else "output": message.text}
        return [
            {"functionResponse": {"id": message.call_id, "name": message.tool, "response": told}}
        ]
    kept = in_order(message, "gemini", _is_call)
    parts = [{**part, **_call(call)} if call else part for part, call in kept]
    if not parts:
        parts = [{"text": message.text}] * bool(message.text) + list(map(_call, message.calls))
    if message.calls:
        next(filter(_is_call, parts)).setdefault("thoughtSignature", _UNSIGNED)
    return parts


def _contents(history: list[Message]) -> list[dict[str, Any]]:
    """The results of one answer's calls must share one turn."""
    found: list[dict[str, Any]] = []
    for message in history:
        if message.role == "tool" and found[-1]["role"] == "user":
            found[-1]["parts"] += _parts(message)
        else:
            role = "model" if message.role == "assistant" else "user"
            found.append({"role": role, "parts": _parts(message)})
    return found
