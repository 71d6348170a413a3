"""A way through a flow as one call sees it: variables become its arguments, and results facts."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping

from stalwart_agents import Tool
from stalwart_agents.plugin import Condition, Fact, Node, Source

from .._logic import BUILT_IN, TRUE, Guard, joined, opposite, renamed
from .ways import Step, Walk


class Unseen(Exception):
    """A variable, which is the first argument, has no value when this tool is called."""


class Facts:
    """The facts that steps give, each under a name that nothing else has."""

    def __init__(self, tools: Mapping[str, Tool], declared: Mapping[str, Fact]) -> None:
        self.given = BUILT_IN | declared.keys()
        self.taken = self.given.union(*(tool.properties for tool in tools.values()))
        self.made: dict[str, Fact] = {}

    def name(self, step: Step, flow: str, source: Source) -> str:
        stem = re.sub(r"\W", "_", f"{step.into}_in_{flow}")
        for count in itertools.count(1):
            name = stem if count == 1 else f"{stem}_{count}"
            fact = Fact(name, (source,), place=step.place)
            if name not in self.taken and self.made.setdefault(name, fact) == fact:
                break
        return name


class View:
    def __init__(self, walk: Walk, step: Step, tools: Mapping[str, Tool], facts: Facts) -> None:
        self.walk, self.step, self.tools, self.facts = walk, step, tools, facts
        self.tool = tools[step.tool]
        self.earlier = [
            walk.step(mark.test.tree.value) for mark in step.way.marks if mark.kind == "step"
        ]
        self.known: dict[str, Node] = {}
        self.cache: dict[Condition, Condition] = {}
        self.demands = {}
        for name, value in step.arguments.items():
            variable = value.tree.value if value.tree.op == "name" else "#"
            if "#" in variable or variable in facts.given or variable in self.known:
                self.demands[name] = value
            else:
                self.known[variable] = Node("name", name)

    def seen(self, condition: Condition) -> Condition:
        """Raises Unseen."""
        if condition not in self.cache:
            self.walk.spend(1 + len(condition.text) // 20)
            self.cache[condition] = Condition(renamed(condition.tree, self.meaning))
        return self.cache[condition]

    def sees(self, condition: Condition) -> bool:
        try:
            self.seen(condition)
        except Unseen:
            return False
        return True

    def meaning(self, name: str) -> Node:
        if name not in self.known:
            self.known[name] = self._meaning(name)
            self.walk.spend(1)
        return self.known[name]

    def _meaning(self, name: str) -> Node:
        if "#" not in name:
            if name in self.facts.given or name in self.tool.properties:
                return Node("name", name)
            raise Unseen(name)
        step = self.walk.step(name)
        same = self.same(step)
        if name.startswith("ran#"):
            return Node("ran", (step.tool, tuple(same)), tuple(x.tree for x in same.values()))
        if loose := [value for key, value in step.arguments.items() if key not in same]:
            # The result of just any call could be about another record.
            raise Unseen(loose[0].tree.value)
        return Node(
            "name", self.facts.name(step, self.walk.flow.name, Source(step.tool, same=same))
        )

    def same(self, step: Step) -> dict[str, Condition]:
        """What an earlier step must have been given. A variable of its own may be anything."""
        return {
            name: self.seen(value)
            for name, value in sorted(step.arguments.items())
            if value.tree.op != "name" or "#" in value.tree.value or self.sees(value)
        }

    def demanded(self) -> Guard:
        """What the step's own arguments must be. Raises Unseen."""
        return tuple(
            Condition(Node("==", None, (Node("name", name), self.seen(value).tree)))
            for name, value in self.demands.items()
        )

    def required(self, test: Condition) -> Condition:
        """A test on the way, less what is checked when another tool is called. Raises Unseen."""
        if self.sees(test):
            return self.seen(test)
        return TRUE if self.vouched(test) else Condition(self.for_a_read(test.tree))

    def vouched(self, test: Condition) -> bool:
        """Whether a step that must have succeeded cannot have been reached without this test."""
        for earlier in self.earlier:
            sites = [step for step in self.walk.steps if step.tool == earlier.tool]
            passed = Condition(Node("name", f"ran#{self.walk.steps.index(earlier)}"))
            if passed in self.step.way.guard and all(
                test in step.way.guard and View(self.walk, step, self.tools, self.facts).sees(test)
                for step in sites
            ):
                return True
        return False

    def for_a_read(self, node: Node) -> Node:
        """A read is not held to a variable that only a later step gives a value."""
        if node.op in ("and", "or"):
            return joined(node.op, map(self.for_a_read, node.parts))
        if node.op == "not" and node.parts[0].op in ("and", "or", "not"):
            return self.for_a_read(opposite(node.parts[0]))
        try:
            return self.seen(Condition(node)).tree
        except Unseen as unseen:
            name = unseen.args[0]
            if self.tool.terms.writes or self.tool.terms.sends_out or not self.comes_later(name):
                raise
            return TRUE.tree

    def comes_later(self, name: str) -> bool:
        def gives(step: Step) -> bool:
            named = any(name in value.names for value in step.arguments.values())
            return named or name in self.tools[step.tool].properties

        return any(map(gives, self.walk.steps)) and not any(map(gives, self.earlier))
