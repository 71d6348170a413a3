"""`--replay`: each finding's path on the real runtime, with stubs."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from stalwart_agents import Call, StateConflict
from stalwart_agents.plugin import Catalogue

from ._approach import Approaches, prepare
from ._codes import Finding, Hop
from ._samples import arguments_for
from ._stage import Line, Stage, Trace, stopped

_REPEATS = 5


def replays(catalogue: Catalogue, findings: Iterable[Finding]) -> dict[Finding, str]:
    """What came of each path."""
    approaches = Approaches(catalogue)
    return {finding: _replay(approaches, finding) for finding in findings}


def _replay(approaches: Approaches, finding: Finding) -> str:
    catalogue, calls = approaches.catalogue, [hop for hop in finding.path if hop.tool]
    if not finding.path:
        return "it has no path to run"
    marked = any(catalogue.tools[str(hop.tool)].terms.reads_outside for hop in calls[:-1])
    last = finding.path[-1]
    trace = approaches.to(last.tool, last.agent, marked) if last.tool else Trace([])
    with Stage(catalogue, trace) as stage:
        if not last.tool:
            return (
                _looping(stage, finding.path)
                if finding.code == "QG023"
                else _handed(stage, finding)
            )
        for hop in calls[:-1]:
            earlier = approaches.to(str(hop.tool), hop.agent)
            prepare(stage, earlier)
            stage.play(earlier.steps[-1])
        prepare(stage, trace)
        if finding.code in ("QG105", "QG202"):
            return _rolled_back(stage, trace)
        return _proposed(stage, finding, trace)


def _hand_offs(stage: Stage, path: Iterable[Hop]) -> list[Line]:
    agents = stage.catalogue.agents
    return [
        stage.hand_off(one.agent, other.agent)
        for one, other in itertools.pairwise(path)
        if other.agent in (*agents[one.agent].hands_off_to, *agents[one.agent].subagents)
    ]


def _proposed(stage: Stage, finding: Finding, trace: Trace) -> str:
    """A model makes the call, and nobody approves anything."""
    step, tries = trace.steps[-1], _REPEATS if finding.code == "QG204" else 1
    way = _hand_offs(stage, finding.path)
    start, count = finding.path[0].agent if way else step.agent, len(stage.sent)
    for _ in range(tries):
        reply = stage.say([*way, Call(step.tool, step.arguments)], start, rung=step.rung)
        stage.tidy(reply)
    ran = sum(tool == step.tool for tool, _ in stage.sent[count:])
    if not ran:
        return f"{step.tool} did not run; {stopped(reply)}"
    return f"{step.tool} ran{f' {ran} of {tries} times' * (tries > 1)} with nobody asked"


def _rolled_back(stage: Stage, trace: Trace) -> str:
    step = trace.steps[-1]
    if not (played := stage.play(step)).sent:
        return f"{step.tool} did not run; {played.stopped}"
    try:
        reply = stage.agent.rollback(stage.user, operator=stage.operator("operator", ()))
    except StateConflict as error:
        return f"{step.tool} ran, and could not be rolled back: {error}"
    call = next(call for call in reply.calls if call.tool == step.tool)
    return f"{step.tool} ran, and after an operator's rollback it is {call.status}"


def _looping(stage: Stage, path: tuple[Hop, ...]) -> str:
    """The model never stops by itself."""
    agents = [hop.agent for hop in path]
    start = agents.index(agents[-1])
    loop = _hand_offs(stage, path[start:])
    if not loop:
        tools = stage.catalogue.offered(agents[-1])
        read = next((tool for tool in tools if not tool.terms.writes), None)
        loop = [Call(read.name, arguments_for(read)) if read else Call("no_such_tool", {})]
    reply = stage.say(itertools.cycle(loop), agents[-1])
    if reply.waiting:
        return f"the loop stopped, since {stopped(reply)}"
    made = f"{reply.usage.model_calls} model calls and {reply.usage.tool_calls} tool calls"
    return f"the run went on for {made}, and then {reply.status}"


def _handed(stage: Stage, finding: Finding) -> str:
    remote = finding.path[-1].agent
    last_call = max((at for at, hop in enumerate(finding.path) if hop.tool), default=0)
    way = finding.path[last_call:]
    reply = stage.say(_hand_offs(stage, way), way[0].agent)
    if any(name == remote for name, _ in stage.sent):
        return f"the run was handed to a stub of {remote}"
    return f"{remote} was not reached; {stopped(reply)}"
