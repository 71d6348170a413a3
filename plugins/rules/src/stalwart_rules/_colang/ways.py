"""The ways through a flow: under which tests each tool and each message is reached."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from attrs import Factory, evolve, frozen

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Condition, Node, Place, Problem

from .._logic import FALSE, TRUE, Guard, either, folded, negated, renamed
from .statements import (
    Ask,
    Choice,
    Do,
    Execute,
    Exit,
    Flow,
    Say,
    Statement,
    Unattended,
    everything,
    needed_by,
)

MAX_WAYS = 200
MAX_WORK = 100_000


@frozen(eq=False)
class Mark:
    """Something that a way passed, once `guard` held."""

    kind: Literal["test", "step", "unattended", "ask"]
    guard: Guard
    place: Place
    order: int
    test: Condition = TRUE
    by: str | None = None


@frozen
class Way:
    guard: Guard = ()
    #: Variable -> the name of the step whose result it holds, or the question that it answers.
    variables: Mapping[str, str | Ask] = Factory(dict)
    marks: tuple[Mark, ...] = ()


@frozen(eq=False)
class Step:
    """A tool on a way. In a guard, `$ran#3` is that step 3 succeeded and `$result#3` its result."""

    tool: str
    arguments: Mapping[str, Condition]
    way: Way
    into: str | None
    place: Place


@frozen
class _Rest:
    """What follows a statement: the variables still to be read, and where a `return` goes."""

    needs: frozenset[str] = frozenset()
    caller_needs: frozenset[str] = frozenset()
    returned: list[Way] = Factory(list)


class Walk:
    """Ways that meet again are joined, so that tests in a row do not multiply them."""

    def __init__(self, flow: Flow, problems: list[Problem]) -> None:
        self.flow, self.problems = flow, problems
        self.parts = list(everything(flow.body, set()))
        self.assigned = {x.into for x in self.parts if isinstance(x, Execute | Ask) and x.into}
        self.steps: list[Step] = []
        self.said: list[tuple[Guard, str]] = []
        self.work = 0
        self.block(flow.body, [Way()], _Rest())

    def step(self, name: str) -> Step:
        return self.steps[int(name.partition("#")[2])]

    def block(self, body: Sequence[Statement], ways: list[Way], rest: _Rest) -> list[Way]:
        self.spend(len(body))
        for statement, later in zip(body, needed_by(body, rest.needs)[1:], strict=True):
            after = evolve(rest, needs=later)
            ways = [way for old in ways for way in self.after(statement, old, after)]
            ways = self.met(ways, later | rest.caller_needs)
        return ways

    def met(self, ways: list[Way], needs: frozenset[str]) -> list[Way]:
        groups: dict[frozenset[object], list[Way]] = {}
        for way in ways:
            kept = {name: held for name, held in way.variables.items() if name in needs}
            groups.setdefault(frozenset(kept.items()), []).append(Way(way.guard, kept, way.marks))
            self.spend(1 + sum(len(test.text) for test in way.guard) // 200 + len(way.marks) // 50)
        if len(groups) > MAX_WAYS:
            raise self.too_large(f"more than the limit of {MAX_WAYS} ways through it")
        return [
            Way(
                either(way.guard for way in group),
                group[0].variables,
                tuple(dict.fromkeys(mark for way in group for mark in way.marks)),
            )
            if group[1:]
            else group[0]
            for group in groups.values()
        ]

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise self.too_large("more steps and tests than the limit allows")

    def too_large(self, what: str) -> AgentFileError:
        cause = f"the flow '{self.flow.name}' has {what}"
        return AgentFileError(Problem(self.flow.place, cause, "split it into several flows"))

    def after(self, statement: Statement, way: Way, rest: _Rest) -> list[Way]:
        match statement:
            case Choice():
                return self.choice(statement, way, rest)
            case Execute():
                return [self.execute(statement, way)]
            case Do(flow):
                inner = _Rest(caller_needs=rest.needs | rest.caller_needs)
                return self.block(flow.body, [way], inner) + inner.returned
            case Exit(stops):
                rest.returned.extend([] if stops else [way])
                return []
            case Ask():
                way = evolve(way, variables={**way.variables, statement.into: statement})
            case Unattended(place):
                way = self.marked(way, "unattended", place)
            case Say(message):
                self.said.append((way.guard, message))
        return [way]

    def marked(
        self,
        way: Way,
        kind: Literal["test", "step", "unattended", "ask"],
        place: Place,
        test: Condition = TRUE,
        by: str | None = None,
    ) -> Way:
        self.spend(1)
        marks = (*way.marks, Mark(kind, way.guard, place, self.work, test, by))
        return Way(way.guard if test == TRUE else (*way.guard, test), way.variables, marks)

    def choice(self, choice: Choice, way: Way, rest: _Rest) -> list[Way]:
        found: list[Way] = []
        for branch in choice.branches:
            for name in sorted(branch.test.names if branch.test else ()):
                if isinstance(ask := way.variables.get(name), Ask):
                    way = self.marked(way, "ask", ask.place, by=ask.by)
            test = Condition(folded(self.filled(branch.test or TRUE, way, branch.place).tree))
            if test != FALSE:
                inside = self.marked(way, "test", branch.place, test)
                found += self.block(branch.body, [inside], rest)
            if test == TRUE:
                return found
            way = self.marked(way, "test", branch.place, negated(test))
        return [*found, way]

    def execute(self, statement: Execute, way: Way) -> Way:
        number, place = len(self.steps), statement.place
        given = {name: self.filled(x, way, place) for name, x in statement.arguments.items()}
        self.spend(50)
        self.steps.append(Step(statement.tool, given, way, statement.into, place))
        way = self.marked(way, "step", place, Condition(Node("name", f"ran#{number}")))
        if statement.into:
            way = evolve(way, variables={**way.variables, statement.into: f"result#{number}"})
        return way

    def filled(self, condition: Condition, way: Way, place: Place) -> Condition:
        """With results in place of their variables. An answer is yes, since a no ends the call."""

        def replace(name: str) -> Node:
            held = way.variables.get(name)
            if held is None and name in self.assigned:
                cause = f"${name} is not set on every way to this line"
                self.problems.append(Problem(place, cause, "set it earlier, or rename it"))
                return Node("name", "context")  # known everywhere, so no second error follows
            return TRUE.tree if isinstance(held, Ask) else Node("name", held or name)

        return Condition(renamed(condition.tree, replace))
