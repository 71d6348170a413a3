"""Whether conditions can hold together. It says no only when that is certain."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from decimal import Decimal, localcontext
from typing import Any

from stalwart_agents.plugin import Condition, Node, number, plain

from ._logic import constant, opposite

_MAX_WORK = 20_000
_ORDERS = ("<", "<=", ">", ">=")
_NEGATIVE = ("not", "!=", "not in", "is not None", ">=", "<=")


def possible(hold: Iterable[Node], fail: Iterable[Node], arguments: Mapping[str, Any]) -> bool:
    """Whether all of `hold` can be true while none of `fail` is. `arguments` gives schemas."""
    search = _Search()
    goals = [search.goal(node, False) for node in hold]
    goals += [search.goal(opposite(node), True) for node in fail]
    choices = {
        subject: _candidates(literals, _schema(arguments, subject))
        for subject, literals in search.literals.items()
    }
    return search.solve(Node("and", None, tuple(goals)), {**search.switches, **choices})


class _Search:
    """A value compared with literals takes one value of each kind that they can tell apart.

    Any other test is a switch, on or off whatever the others are.
    """

    def __init__(self) -> None:
        self.literals: dict[str, list[Any]] = {}
        self.switches: dict[str, list[Any]] = {}
        self.work = 0

    def goal(self, node: Node, unknown: bool) -> Node:
        """A tree of `and`, `or` and `test`. `unknown` is what an undecided test counts as."""
        while node.op == "not" and (flipped := opposite(node.parts[0])).op != "not":
            node = flipped
        if node.op in ("and", "or"):
            return node._replace(parts=tuple(self.goal(part, unknown) for part in node.parts))
        if node.op == "value":
            return Node("value", bool(node.value))
        if found := _comparison(node):
            at, literals = found
            subject = Condition(node.parts[at]).text
            self.literals.setdefault(subject, []).extend(literals)
            return Node("test", (subject, node, at, unknown))
        negative = node.op in _NEGATIVE
        subject = f"whether {Condition(opposite(node) if negative else node)}"
        self.switches[subject] = [True, False]
        return Node(
            "test", (subject, Node("==", None, (node, Node("value", not negative))), 0, unknown)
        )

    def solve(self, goal: Node, choices: Mapping[str, list[Any]]) -> bool:
        waiting = [goal]
        while waiting:
            goal = test = waiting.pop()
            while test.parts:
                test = test.parts[0]
            if self.work > _MAX_WORK or goal.value is True:
                return True
            if test.op == "test":
                waiting += [self.given(goal, test.value[0], x) for x in choices[test.value[0]]]
            elif goal.parts:
                waiting.append(self.given(goal, "", None))
        return False

    def given(self, goal: Node, subject: str, value: Any) -> Node:
        self.work += 1
        if goal.op == "test" and goal.value[0] == subject:
            _, node, at, unknown = goal.value
            parts = (*node.parts[:at], Node("value", value), *node.parts[at + 1 :])
            found = constant(node._replace(parts=parts))
            return Node("value", unknown if found is None else found)
        if not goal.parts:
            return goal
        deciding, left = goal.op == "or", []
        for part in goal.parts:
            part = self.given(part, subject, value)
            if part.op != "value":
                left.append(part)
            elif part.value is deciding:
                return part
        return goal._replace(parts=tuple(left)) if left else Node("value", not deciding)


def _comparison(node: Node) -> tuple[int, list[Any]] | None:
    """Which operand is compared with literals, and those."""
    if node.op in ("is None", "is not None"):
        return 0, []
    if node.op in ("in", "not in") and node.parts[1].op == "list":
        items = node.parts[1].parts
        return (0, [x.value for x in items]) if all(x.op == "value" for x in items) else None
    for at in (0, 1) if node.op in ("==", "!=", *_ORDERS) else ():
        other = node.parts[1 - at]
        if other.op == "value" and (node.op not in _ORDERS or isinstance(other.value, Decimal)):
            return at, [other.value]
    return None


def _schema(arguments: Mapping[str, Any], subject: str) -> Mapping[str, Any]:
    found = arguments.get(subject[1:]) if subject.startswith("$") else None
    return found if isinstance(found, dict) else {}


def _candidates(literals: list[Any], schema: Mapping[str, Any]) -> list[Any]:
    if isinstance(schema.get("enum"), list):
        return [*plain(schema["enum"]), None]
    low, high = number(schema.get("minimum")), number(schema.get("maximum"))
    points = sorted({n for x in (*literals, low, high) if (n := number(x)) is not None})
    with localcontext(prec=1000):
        points += [(a + b) / 2 for a, b in itertools.pairwise(points)]
        points += [min(points) - 1, max(points) + 1] if points else []
    points = [x for x in points if (low is None or x >= low) and (high is None or x <= high)]
    texts = [x for x in literals if isinstance(x, str)]
    return [*points, *texts, "".join(texts) + "?", True, False, None]
