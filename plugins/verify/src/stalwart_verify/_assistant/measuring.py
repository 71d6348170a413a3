"""What a rulebook would have said about a log of calls, by the real gate, with stubs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import define

from stalwart_agents import Agent, Tool, UsageError
from stalwart_agents.plugin import Catalogue, from_json, matching, read_text, suggest

from .._reach import Reach
from .._stage import Stage, Step, Trace, shown

_MOST_CALLS, _MOST_BYTES, _MOST_LISTED = 10_000, 64 * 1024 * 1024, 50


@define
class Logged:
    tool: str
    arguments: dict[str, Any]
    result: Any = None


def entries(log: Path) -> list[Any]:
    """A JSON list, or one JSON value a line."""
    text = read_text(log, _MOST_BYTES)
    whole, found = text.lstrip().startswith("["), []
    for number, line in enumerate([text] if whole else text.split("\n"), 1):
        try:
            found += [from_json(line)] if line.strip() else []
        except ValueError as error:
            at = getattr(error, "lineno", 1) if whole else number
            why = getattr(error, "msg", error)
            raise UsageError(f"{log}:{at}: {why}; write one JSON object a line") from None
    return found


def calls_in(value: Any) -> list[Logged]:
    found = list(_calls(value))
    if not found or len(found) > _MOST_CALLS:
        raise UsageError(
            f"the log has {len(found)} calls; give 1 to {_MOST_CALLS}, each as {{tool, arguments}}"
        )
    return found


def _calls(value: Any) -> Iterator[Logged]:
    """Entries of our own shape, and the tool_use blocks and function calls of a transcript."""
    if isinstance(value, dict):
        name = value.get("tool") or value.get("name")
        given = value.get("arguments", value.get("input", {} if "tool" in value else None))
        if isinstance(name, str) and given is not None:
            try:
                given = from_json(given) if isinstance(given, str) else given
            except ValueError:
                given = None
            if not isinstance(given, dict):
                raise UsageError(f"the arguments of a call of {name} are not a JSON object")
            yield Logged(name, given, value.get("result"))
            return
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _calls(item)


def inferred(calls: Iterable[Logged], writes: list[str], keys: Mapping[str, Any]) -> Catalogue:
    """Each tool takes whatever arguments it was ever given."""
    properties: dict[str, dict[str, Any]] = {}
    for call in calls:
        properties.setdefault(call.tool, {}).update({name: {} for name in call.arguments})
    for pattern in writes:
        if not matching(pattern, properties):
            hint = suggest(pattern, properties, "tools")
            raise UsageError(f"writes names '{pattern}', which is not in the log; {hint}")
    changing = {name for pattern in writes for name in matching(pattern, properties)}
    tools = [
        Tool(name, "", {"type": "object", "properties": taken}, writes=name in changing)
        for name, taken in properties.items()
    ]
    with Agent("assistant", tools=tools, **keys) as agent:
        return agent.catalogue


def measure(catalogue: Catalogue, calls: list[Logged]) -> dict[str, Any]:
    """The calls are one thread, in which a person approves whatever waits."""
    holders, effects, stopped = Reach(catalogue).holders, dict[str, Counter[str]](), []
    results: dict[str, Any] = {}
    with Stage(catalogue, Trace([])) as stage:
        for number, call in enumerate(calls, 1):
            results |= {} if call.result is None else {call.tool: call.result}
            agent = holders[call.tool][0].name if call.tool in holders else None
            played = stage.play(
                Step("call", call.tool, "", agent, arguments=call.arguments, results=results)
            )
            effect = "refuse" if not played.sent else "confirm" if played.approved else "allow"
            effects.setdefault(call.tool, Counter())[effect] += 1
            if effect != "allow":
                why = played.stopped or f"it waits for {' and '.join(played.approved)}"
                text = shown(call.tool, call.arguments)[:200]
                stopped.append({"number": number, "call": text, "effect": effect, "why": why})
        verdicts = [
            event.data for event in stage.agent.events(stage.user) if event.kind == "verdict"
        ]
    # A call that waits is judged twice.
    pairs = {(one["call"], rule["id"]) for one in verdicts for rule in one.get("rules", ())}
    decided, totals = Counter(rule for _, rule in pairs), sum(effects.values(), Counter())
    return {
        "calls": len(calls),
        **{effect: totals[effect] for effect in ("allow", "confirm", "refuse")},
        "by_tool": {name: dict(counts) for name, counts in effects.items()},
        "by_rule": [
            {
                "tool": rule.tool,
                "when": rule.when and rule.when.text,
                "effect": rule.effect,
                "decided": decided[rule.id],
            }
            for rule in catalogue.rulebook.rules
        ],
        "first_stopped": stopped[:_MOST_LISTED],
    }
