"""The calls and the values that bring a thread to the point where a tool can run."""

from __future__ import annotations

import functools
import itertools

from stalwart_agents import StateConflict, UsageError
from stalwart_agents.plugin import Catalogue

from ._proofs.model import Model, in_use
from ._proofs.search import Search
from ._proofs.traces import traces
from ._samples import arguments_for
from ._stage import Stage, Step, Trace

_TRIES = 6


class Approaches:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self._tools = catalogue, in_use(catalogue)
        self.to = functools.cache(self._to)

    def _to(self, tool: str, agent: str, marked: bool = False) -> Trace:
        """Its last step is the agent's call, with values that need the least that can be found:
        nobody's yes, even after outside text; then nobody's yes; then anyone's.
        """
        for after_outside, without in [(True, "person")] * marked + [
            (False, "person"),
            (False, None),
        ]:
            model = Model(self.catalogue, self._tools)
            needs = [model.runs(tool, "call"), model.agent[agent]]
            needs += [-model.person] * bool(without)
            needs += [model.marked, model.bit("outside")] if after_outside else []
            goal = model.circuit.all(needs)
            model.close()
            with Search(model) as search:
                result = search.backwards(goal)
            found = traces(model, goal, result.way, marked=after_outside, any_length=True)
            for trace, _ in itertools.islice(found, _TRIES * (result.verdict == "reached")):
                if self._runs(trace, without):
                    return trace
        arguments = arguments_for(self.catalogue.tools[tool])
        return Trace([Step("call", tool, agent=agent, arguments=arguments)], runs=False)

    def _runs(self, trace: Trace, without: str | None) -> bool:
        with Stage(self.catalogue, trace) as stage:
            try:
                prepare(stage, trace)
                return bool(stage.play(trace.steps[-1], without).sent)
            except (StateConflict, UsageError):
                return False


def prepare(stage: Stage, trace: Trace) -> None:
    """Play all but the last step, with people who approve, and set the stubs for the last."""
    for step in trace.steps[:-1]:
        if step.kind != "read":
            stage.play(step)
    stage.results = trace.steps[-1].results
