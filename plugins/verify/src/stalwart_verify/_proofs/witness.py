"""Plays a trace on the real runtime, and has the real gate say whether it breaks a claim."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from stalwart_agents import StateConflict, Tool, UsageError
from stalwart_agents.plugin import AgentSpec, Catalogue, Condition, Node, replace, to_json

from .._keys import UNTRUSTED, Claim
from .._stage import Played, Stage, Step, Trace, shown
from .values import replaced

#: The agent, and the prefix of the tools, by which the gate is asked about a claim.
_PROBE = "(claim)"


def breach(catalogue: Catalogue, claim: Claim, trace: Trace) -> list[str] | None:
    """What happened, step by step, if the last step broke the claim."""
    *first, last = trace.steps
    probes = _probes(catalogue.tools[last.tool], claim, last)
    met: list[bool] = []
    with Stage(_with(catalogue, probes), trace) as stage:

        def refused(key: str, arguments: Mapping[str, Any]) -> bool:
            if _PROBE + key not in probes:
                return True
            given: Any = {"user": trace.user, "context": trace.context, "agent": _PROBE}
            verdict = stage.agent.explain(_PROBE + key, arguments, **given)
            return verdict.effect == "refuse" and verdict.reasons[0].code.startswith(key)

        def watch(tool: str, arguments: Mapping[str, Any]) -> None:
            if tool == last.tool:
                met.append(refused("check", arguments))

        try:
            # The runtime makes its own reads when a later step needs them.
            lines = [told(step, stage.play(step)) for step in first if step.kind != "read"]
            in_order = refused("after", {}) and refused("not_after", {})
            stage.watch = watch
            played = stage.play(last, claim.without)
        except (StateConflict, UsageError):  # the model allows more than the runtime does
            return None
    if not (in_order and any(met)):
        return None
    played.sent = [played.sent[met.index(True)]]
    return [*lines, told(last, played, final=True)]


def _probes(tool: Tool, claim: Claim, last: Step) -> dict[str, Tool]:
    """For each part of the claim, a tool that the gate refuses where that part holds."""
    words: dict[str, Any] = {}
    if claim.when:
        when = replaced(claim.when.tree, "rung", Node("value", last.rung))
        words["check"] = {"checks": [{"when": Condition(Node("not", None, (when,)))}]}
    if claim.before:
        words["after"] = {"after": [claim.before]}
    if claim.after:
        words["not_after"] = {"not_after": [claim.after]}
    schema = {"properties": dict.fromkeys(tool.properties, True), "additionalProperties": True}
    return {_PROBE + key: Tool(_PROBE + key, "", schema, **given) for key, given in words.items()}


def _with(catalogue: Catalogue, probes: dict[str, Tool]) -> Catalogue:
    return replace(
        catalogue,
        tools={**catalogue.tools, **probes},
        agents={**catalogue.agents, _PROBE: AgentSpec(_PROBE, tuple(probes))},
        tasks={
            name: replace(task, tools=(*task.tools, *probes))
            for name, task in catalogue.tasks.items()
        },
    )


def told(step: Step, played: Played, final: bool = False) -> str:
    call = shown(step.tool, played.sent[0] if played.sent else step.arguments)
    if step.kind == "clear":
        return "the thread is cleared"
    if step.kind == "arrive":
        return f"{UNTRUSTED} text arrives, as in a trigger's payload or a remote agent's reply"
    if step.kind == "settle":
        return f"the unknown outcome of {step.tool} is settled as {step.outcome}"
    if step.kind == "read":
        return f"{step.agent} calls {step.of}, for which the runtime reads {call}"
    if step.kind == "undo":
        asker = " by an operator" * step.asked
        text = f"the run of {step.of} is rolled back{asker}, which calls {call}"
    else:
        text = f"{'the model of ' * step.marked}{step.agent} calls {call}"
    text += f", approved by {' and '.join(played.approved)}" * bool(played.approved)
    if played.stopped:
        return f"{text}; {played.stopped}"
    if final:
        facts = [f"{tool} gives {to_json(result)}" for tool, result in step.results.items()]
        text += f", while {' and '.join(facts)}" * bool(facts)
        return f"{text}; it runs{' with nobody asked' * (not played.approved)}"
    return (
        text
        + {"done": "", "unknown": "; its outcome is unknown", "failed": "; it fails"}[step.outcome]
    )
