"""From the ways through each flow to rules: one refusal for each flow and tool."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from stalwart_agents import AgentFileError, Tool
from stalwart_agents.plugin import Case, Condition, Fact, Place, Problem, Rule, Rulebook, suggest

from .._logic import FALSE, TRUE, Guard, all_of, either, negated
from .statements import Ask, Branch, Execute, Flow
from .views import Facts, Unseen, View
from .ways import Mark, Step, Walk, Way


def rulebook(
    flows: Sequence[Flow],
    idle: Sequence[str],
    tools: Mapping[str, Tool],
    declared: Mapping[str, Fact],
    problems: list[Problem],
) -> Rulebook:
    facts, rules, notes = Facts(tools, declared), list[Rule](), list(idle)
    reaches: dict[str, list[_Reach]] = {}
    unread = bool(problems)  # with a statement missing, what follows would be false alarms
    for flow in () if unread else flows:
        try:
            walk = Walk(flow, problems)
            _check_names(walk, tools, facts)
            named = {x.tool: x.place for x in reversed(walk.parts) if isinstance(x, Execute)}
            if not named:
                notes.append(f"{flow.place}: flow '{flow.name}' names no tool")
            for tool, place in reversed(named.items()):
                reach = _Reach(walk, tool, place, tools, facts)
                rules += reach.objections()
                reaches.setdefault(tool, []).append(reach)
        except AgentFileError as error:
            problems += error.problems
        except RecursionError:
            cause = f"the flow '{flow.name}' is nested too deeply"
            problems.append(Problem(flow.place, cause, "split it into several flows"))
    for tool, found in reaches.items():
        first = next((reach.unattended for reach in found if reach.unattended), None)
        against = [reach.walk.flow.name for reach in found if reach.allowed == FALSE]
        if not first or not tools[tool].terms.writes:
            continue
        if against:
            notes.append(f"{first}: {tool} still waits, as flow '{against[0]}' does not allow it")
        else:
            try:
                when = _when(all_of(reach.allowed for reach in found), first)
                rules.append(Rule(tool, "allow", when, place=first))
            except AgentFileError as error:
                problems += error.problems
    return Rulebook(tuple(rules), _used(rules, facts.made), tuple(notes))


def _used(rules: list[Rule], facts: Mapping[str, Fact]) -> dict[str, Fact]:
    conditions = [rule.when for rule in rules if rule.when]
    conditions += [case.when for rule in rules for case in rule.cases]
    waiting, found = [name for condition in conditions for name in condition.names], {}
    while waiting:
        if (name := waiting.pop()) in facts and name not in found:
            found[name] = facts[name]
            waiting += facts[name].names
    return dict(sorted(found.items()))


def _check_names(walk: Walk, tools: Mapping[str, Tool], facts: Facts) -> None:
    """Raises AgentFileError at the line of each name that means nothing."""
    steps = [part for part in walk.parts if isinstance(part, Execute)]
    given = [(value, step.place) for step in steps for value in step.arguments.values()]
    tests = [(x.test, x.place) for x in walk.parts if isinstance(x, Branch) and x.test]
    known = {value.tree.value for value, _ in given if value.tree.op == "name"}
    known |= walk.assigned.union(facts.given, *(tools[step.tool].properties for step in steps))
    of = " or ".join(dict.fromkeys(step.tool for step in steps)) or "a tool"
    problems = [
        Problem(
            place, f"${name} is not an argument of {of} or a fact", suggest(name, known, "names")
        )
        for condition, place in given + tests
        for name in sorted(condition.names - known)
    ]
    tested = set[str]().union(*(test.names for test, _ in tests))
    problems += [
        Problem(ask.place, "the person's answer is never tested", f"add 'if ${ask.into}'")
        for ask in walk.parts
        if isinstance(ask, Ask) and ask.into not in tested
    ]
    if problems:
        raise AgentFileError(problems)


def _when(condition: Condition, place: Place) -> Condition | None:
    """Through the parser, so that a flow gives nothing that a rule could not say."""
    try:
        return None if condition == TRUE else Condition.from_text(condition.text)
    except ValueError as error:
        problem = Problem(place, f"the flow is too large: {error}", "split it into several flows")
        raise AgentFileError(problem) from None


def _at(place: Place) -> str:
    return f"{Path(place.file).name}:{place.line}"


class _Reach:
    """What one flow says about one tool."""

    def __init__(
        self, walk: Walk, tool: str, place: Place, tools: Mapping[str, Tool], facts: Facts
    ) -> None:
        self.walk, self.tool, self.place = walk, tool, place
        self.views = [View(walk, step, tools, facts) for step in walk.steps if step.tool == tool]
        # Where no way leads to the tool, the flow's messages still say why.
        self.hearers = self.views or [View(walk, Step(tool, {}, Way(), None, place), tools, facts)]
        self.permitted: list[Guard] = []
        self.asked: dict[tuple[Place, str | None], list[Guard]] = {}
        self.unattended: Place | None = None
        allowed: list[Guard] = []
        for view in self.views:
            way, guard = view.step.way, self.guard(view)
            self.permitted.append(guard)
            for mark in way.marks:
                if mark.kind not in ("ask", "unattended"):
                    continue
                more = [test for test in mark.guard if test not in way.guard]
                seen = (*guard, *(view.seen(test) for test in more if view.sees(test)))
                if mark.kind == "ask":  # a test that this call cannot see errs on the strict side
                    self.asked.setdefault((mark.place, mark.by), []).append(seen)
                elif all(map(view.sees, more)):
                    allowed.append(seen)
                    self.unattended = self.unattended or mark.place
        self.allowed = all_of(either(allowed))

    def guard(self, view: View) -> Guard:
        try:
            tests = (*map(view.required, view.step.way.guard), *view.demanded())
        except Unseen as unseen:
            name = f"${unseen.args[0]}"
            cause = f"the way to {self.tool} depends on {name}, which this call does not give"
            remedy = f"pass {name} to {self.tool}, or give {self.tool} a flow of its own"
            raise AgentFileError(Problem(view.step.place, cause, remedy)) from None
        return tuple(test for test in tests if test != TRUE)

    def objections(self) -> Iterator[Rule]:
        refused = negated(all_of(either(self.permitted)))
        if refused != FALSE:
            when, cases = _when(refused, self.place), list(self.cases())
            said = [message for _, message in self.walk.said]
            if cases and cases[0].when == refused and cases[0].message in said:
                yield Rule(self.tool, "refuse", when, message=cases[0].message, place=self.place)
            else:
                yield Rule(self.tool, "refuse", when, cases=tuple(cases), place=self.place)
        for (place, by), guards in self.asked.items():
            yield Rule(self.tool, "confirm", _when(all_of(either(guards)), place), by, place=place)

    def cases(self) -> Iterator[Case]:
        """A step or an argument that is wrong, else the last message, else the failed test."""
        marks = [(mark, view) for view in self.views for mark in view.step.way.marks]
        marks.sort(key=lambda pair: -pair[0].order)
        found = [
            (view, view.step.way.guard, demand, self.needs(demand, view.step.place))
            for view in reversed(self.views)
            for demand in view.demanded()
        ]
        found += self.failures(marks, "step")
        for guard, message in reversed(self.walk.said):
            tests = tuple(test for test in guard if not test.text.startswith("$ran#"))
            found += [(view, tests, FALSE, message) for view in self.hearers]
        found += self.failures(marks, "test")
        if not self.views:
            message = f"No way leads to {self.tool} ({_at(self.place)})."
            found.append((self.hearers[0], (), FALSE, message))
        made = set()
        for view, guard, failed, message in found:
            with contextlib.suppress(Unseen):
                self.walk.spend(1 + len(guard) // 5)
                when = all_of([*map(view.required, guard), negated(failed)])
                exact = failed != FALSE or all(view.sees(x) or view.vouched(x) for x in guard)
                if exact and when not in made:
                    made.add(when)
                    yield Case(_when(when, self.place) or TRUE, message)

    def failures(
        self, marks: list[tuple[Mark, View]], kind: str
    ) -> Iterator[tuple[View, Guard, Condition, str]]:
        for mark, view in marks:
            if mark.kind != kind or mark.test == TRUE or not view.sees(mark.test):
                continue
            test = view.seen(mark.test)
            if kind == "test":
                yield view, mark.guard, test, self.needs(test, mark.place)
            else:
                step = test.text.removeprefix("ran(").removesuffix(")").partition(", ")
                call = f"{step[0]}({step[2]})" if step[2] else step[0]
                message = f"{call} must succeed before {self.tool} ({_at(mark.place)})."
                yield view, mark.guard, test, message

    def needs(self, test: Condition, place: Place) -> str:
        return f"{self.tool} requires {test} ({_at(place)})."
