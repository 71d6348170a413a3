"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import anthropic
import httpx2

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

_WHOLE = ("end_turn", "tool_use", "stop_sequence")
_CUT = ("max_tokens", "model_context_window_exceeded")
_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_HEADERS = ("workspace_id", "user_profile_id")


class AnthropicModel(Provider):
    default_model = "claude-opus-5-6"
    default_key_variable = "ANTHROPIC_API_KEY"
    reserved = ("mcp_servers", "container")

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._bodies = ExactBodies(httpx2)
        self._must_think = (self.parameters.get("thinking") or {}).get("type") == "enabled"

    def connect(self, key: str | None, closing: ExitStack) -> anthropic.Anthropic:
        retries = anthropic.DEFAULT_MAX_RETRIES if self.max_retries is None else self.max_retries
        client = anthropic.Anthropic(
            api_key=key,
            base_url=self.base_url,
            timeout=self.timeout,
            max_retries=retries,
            http_client=anthropic.DefaultHttpxClient(event_hooks=self._bodies.hooks),
        )
        return closing.enter_context(client)

    def refuses_reasoning(self, error: Exception) -> bool:
        # A signature is bound to all that came before it, which a window or a summary changes.
        return isinstance(error, anthropic.BadRequestError) and "signature" in error.message

    def ask(self, client: Any, request: ModelRequest) -> Answer:
        # The API takes past calls only beside their tools, and after thinking if that is required.
        system, history = conversation(
            request, lambda said: not request.tools or (self._must_think and not said.opaque)
        )
        messages, rest = _messages(history), self.parameters_for(request)
        keywords = {name: rest.pop(name) for name in _HEADERS if name in rest}
        if system:
            keywords["system"] = system
        if request.tools:
            keywords["tools"] = [
                {
                    "name": t.name,
                    "description": t.description,
                    "input_schema": clean_schema(t.parameters),
                }
                for t in request.tools
            ]
        with self._bodies.exchange({"messages": messages}):
            sent = client.messages.create(
                model=self.model,
                messages=jsonable(messages),
                max_tokens=rest.pop("max_tokens", 16000),
                stream=bool(request.on_text),
                extra_body=rest,  # the SDK has no keyword for some, such as temperature
                **keywords,
            )
            if request.on_text:
                with sent:
                    return self._read(_gather(sent, request.on_text))
            return self._read(self._bodies.documents()[0])

    def _read(self, message: dict[str, Any]) -> Answer:
        blocks, usage = message["content"], message.get("usage") or {}
        kept = [
            {"type": "tool_use"} if _is_call(block) else block
            for block in blocks
            if block.get("signature" if block["type"] == "thinking" else "type")
            and (block["type"] != "text" or block["text"].strip())
        ]
        thought = self._must_think or any("thinking" in block["type"] for block in kept)
        return Answer(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            [read_call(block["name"], block["input"]) for block in blocks if _is_call(block)],
            sum(usage.get(name) or 0 for name in _INPUT),
            usage.get("output_tokens") or 0,
            self.ended(message.get("stop_reason"), _WHOLE, _CUT),
            {"anthropic": kept} if thought else None,
        )


def _is_call(block: dict[str, Any]) -> bool:
    return bool(block["type"] == "tool_use")


def _use(call: Call) -> dict[str, Any]:
    return {"type": "tool_use", "id": call.id, "name": call.tool, "input": plain(call.arguments)}


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        result = {"tool_use_id": message.call_id, "is_error": message.is_error}
        return [{"type": "tool_result", "content": message.text, **result}]
    if kept := in_order(message, "anthropic", _is_call):
        return [_use(call) if call else block for block, call in kept]
    text = [{"type": "text", "text": message.text}] if message.text else []
    return [*text, *map(_use, message.calls)]


def _messages(history: list[Message]) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    for message in history:
        role = "assistant" if message.role == "assistant" else "user"
        if not found or found[-1]["role"] != role:
            found.append({"role": role, "content": []})
        found[-1]["content"] += _blocks(message)
    return found


def _gather(events: Iterable[Any], on_text: Callable[[str], None]) -> dict[str, Any]:
    """The message that a stream spells out. A call's arguments stay JSON text."""
    blocks: dict[int, dict[str, Any]] = {}
    usage: dict[str, Any] = {}
    reason = None
    for event in (item.to_dict(warnings=False) for item in events):
        if event["type"] == "content_block_start":
            block = blocks[event["index"]] = event["content_block"]
            if _is_call(block) and not block.get("input"):
                block["input"] = ""
        elif event["type"] == "content_block_delta":
            block, delta = blocks[event["index"]], event["delta"]
            for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                field = "input" if name == "partial_json" else name
                block[field] = (block.get(field) or "") + delta[name]
            if delta.get("text"):
                on_text(delta["text"])
        elif event["type"] in ("message_start", "message_delta"):
            counts = event.get("message", event).get("usage") or {}
            usage |= {name: count for name, count in counts.items() if count}
            reason = event.get("delta", {}).get("stop_reason") or reason
    return {"content": list(blocks.values()), "usage": usage, "stop_reason": reason}
