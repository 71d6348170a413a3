"""The Responses API, used without state: reasoning comes encrypted, and goes back as it came."""

from __future__ import annotations

from typing import Any

from stalwart_agents import Call, Message
from stalwart_agents.plugin import (
    Answer,
    ModelRequest,
    Provider,
    conversation,
    function_call,
    in_order,
    read_call,
)

_ENDS = ("response.completed", "response.incomplete", "response.failed")


def send(model: Provider, client: Any, request: ModelRequest, tools: list[dict[str, Any]]) -> None:
    system, history = conversation(request)
    keywords: dict[str, Any] = {"instructions": system} if system else {}
    if tools:  # left out, `strict` would be true
        keywords["tools"] = [{"type": "function", "strict": False, **t["function"]} for t in tools]
    sent = client.responses.create(
        model=model.model,
        input=[item for message in history for item in _items(message)],
        stream=bool(request.on_text),
        extra_body={"store": False, **model.parameters_for(request)},
        **keywords,
    )
    if request.on_text:
        with sent:
            for event in sent:
                if event.type in ("response.output_text.delta", "response.refusal.delta"):
                    request.on_text(event.delta)


def gather(events: list[dict[str, Any]]) -> dict[str, Any]:
    body: dict[str, Any] = {}
    finished = []
    for event in events:
        if event["type"] == "response.output_item.done":
            finished.append(event["item"])
        elif event["type"] in _ENDS:
            body = event["response"]
        elif event["type"] == "error":
            body["error"] = event.get("message")
    return {**body, "output": body.get("output") or finished}


def read(model: Provider, body: dict[str, Any]) -> Answer:
    if body.get("error"):
        raise model.unavailable(f"the host answered with an error: {body['error']}")
    items, usage = body["output"], body.get("usage") or {}
    reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    thoughts = [item for item in items if item["type"] == "reasoning"]
    # With nothing stored, reasoning goes back only with its content and the item that follows it.
    whole = all(item.get("encrypted_content") for item in thoughts) and items[-1:] != thoughts[-1:]
    kept = [
        {key: item[key] for key in ("type", "id") if key in item} if _is_call(item) else item
        for item in items
    ]
    return Answer(
        "".join(part.get("text") or part.get("refusal") or "" for part in parts),
        [read_call(item["name"], item.get("arguments")) for item in items if _is_call(item)],
        usage.get("input_tokens") or 0,
        usage.get("output_tokens") or 0,
        model.ended(reason, ("completed",), ("max_output_tokens",)),
        {"responses": kept} if thoughts and whole else None,
    )


def _is_call(item: dict[str, Any]) -> bool:
    return bool(item["type"] == "function_call")


def _call(call: Call) -> dict[str, Any]:
    return {"type": "function_call", "call_id": call.id, **function_call(call)["function"]}


def _items(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [
            {"type": "function_call_output", "call_id": message.call_id, "output": message.text}
        ]
    if kept := in_order(message, "responses", _is_call):
        return [{**item, **_call(call)} if call else item for item, call in kept]
    text = [{"role": message.role, "content": message.text}] if message.text else []
    return [*text, *map(_call, message.calls)]
