"""One run's events as steps. The page words each step in the operator's language."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from stalwart_agents import Agent
from stalwart_agents.plugin import Event, as_text, to_json

from .. import _shown
from .._errors import Refusal
from .._runs import runs_of
from .activity import summary

_LONGEST = 4000
#: The fields that a step's title is made of, and those that are listed under it.
_TITLED = ("by", "proposer", "effect", "status", "decision", "operator", "to", "model")
_LISTED = ("text", "instruction", "payload", "wording", "result", "reason")


def of_run(agent: Agent, operator: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    events = agent.events(fields["user"], thread=fields["threadId"])
    run = runs_of(events).get(fields["run"])
    if run is None:
        raise Refusal(404, "unknown_run", "there is no such run: it may have been pruned")
    writes = [
        {
            "tool": call.tool,
            "texts": _shown.texts(call.arguments),
            "undo": _shown.undo_of(agent.catalogue, call.tool),
        }
        for call in reversed(run.calls)
        if call.stands
    ]
    steps = list(_steps(agent, events, run.id, operator == fields["user"]))
    intact = all(event.intact for event in events)
    return {**summary(run), "writes": writes, "steps": steps, "intact": intact}


def _steps(agent: Agent, events: list[Event], run: str, own: bool) -> Iterator[dict[str, Any]]:
    calls: dict[str, Mapping[str, Any]] = {}
    secret = False
    for event in events:
        if not event.intact:
            return
        data = event.data
        if event.kind == "call":
            calls[data["call"]] = data
        call = calls.get(data.get("call", ""), {})
        tool = agent.catalogue.tools.get(call.get("tool", ""))
        # A result that is for its subject alone is not for an operator, nor is what repeats it.
        theirs = bool(tool and tool.terms.confidential == "subject" and "result" in data)
        secret |= theirs and not own
        hidden = secret and (theirs or event.kind in ("reply", "model", "summary", "hand_off"))
        if (data.get("run") or call.get("run")) == run:
            yield {
                "at": event.at,
                "kind": event.kind,
                "tool": call.get("tool", ""),
                **{name: data[name] for name in _TITLED if name in data},
                "details": [["withheld", ""]] if hidden else list(_details(data, secret)),
            }


def _details(data: Mapping[str, Any], secret: bool) -> Iterator[list[str]]:
    for name in _LISTED:
        if data.get(name) not in (None, ""):
            yield [name, as_text(data[name])[:_LONGEST]]
    for name, text in _shown.texts(data.get("arguments", {})):
        yield ["argument", f"{name} = {text[:_LONGEST]}", data.get("origins", {}).get(name, "")]
    for rule in data.get("rules", ()):
        when = f" when {rule['when']}" if rule.get("when") else ""
        yield ["rule", f"{rule['effect']}{when} ({rule.get('place') or rule['id']})"]
    for name, value in () if secret else data.get("facts", {}).items():
        yield ["fact", f"{name} = {to_json(value)[:_LONGEST]}"]
    for text in dict.fromkeys(why[1] for why in data.get("reasons", ()) if "effect" in data):
        yield ["reason", text]
    if why := data.get("plan", {}).get("reason"):
        yield ["reason", why]
    if lines := data.get("error", "").strip().splitlines():
        yield ["error", lines[-1][:_LONGEST]]
