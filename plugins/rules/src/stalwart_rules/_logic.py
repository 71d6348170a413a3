"""Conditions combined. A rewrite settles an unknown only where either value gives one answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import UTC
from types import SimpleNamespace
from typing import Any

from stalwart_agents.plugin import Condition, Node

#: Conditions that must all hold. The empty one always does.
Guard = tuple[Condition, ...]

BUILT_IN = frozenset({"now", "user", "context", "rung"})
TRUE, FALSE = Condition(Node("value", True)), Condition(Node("value", False))

_PAIRS = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "is None": "is not None", "and": "or"}
_OPPOSITE = {**_PAIRS, **{right: left for left, right in _PAIRS.items()}}


def opposite(node: Node) -> Node:
    if node.op == "not":
        return node.parts[0]
    if node.op == "value":
        return Node("value", not node.value)
    if node.op not in _OPPOSITE:
        return Node("not", None, (node,))
    parts = tuple(map(opposite, node.parts)) if node.op in ("and", "or") else node.parts
    return Node(_OPPOSITE[node.op], None, parts)


def negated(condition: Condition) -> Condition:
    return Condition(opposite(condition.tree))


def joined(op: str, nodes: Iterable[Node]) -> Node:
    """An `and` or an `or`, flattened, and without constants or repeats."""
    deciding, parts = op == "or", {}
    for node in nodes:
        for part in node.parts if node.op == op else (node,):
            if part.op != "value":
                parts[Condition(part).text] = part  # by text, since in a tuple 1 equals True
            elif bool(part.value) is deciding:
                return Node("value", deciding)
    if len(parts) > 1:
        return Node(op, None, tuple(parts.values()))
    return next(iter(parts.values()), Node("value", not deciding))


def all_of(guard: Iterable[Condition]) -> Condition:
    return Condition(joined("and", (condition.tree for condition in guard)))


def either(guards: Iterable[Guard]) -> Guard:
    """One guard for "any of these", with what they start with said once."""
    found = list(guards)
    if not found:
        return (FALSE,)
    shared = 0
    while all(len(g) > shared and g[shared] == found[0][shared] for g in found):
        shared += 1
    start = found[0][:shared]
    if any(len(guard) == shared for guard in found):
        return start
    groups: dict[Condition, list[Guard]] = {}
    for guard in found:
        groups.setdefault(guard[shared], []).append(guard[shared + 1 :])
    rests = {head: either(tails) for head, tails in groups.items()}
    for head, rest in rests.items():
        other = negated(head)
        if len(rests) == 2 and rests.get(other) == rest:  # the test decides nothing
            return start + rest
        if len(rests) == 2 and other in rests and not rest:  # a or (not a and b)
            return (*start, Condition(joined("or", [head.tree, all_of(rests[other]).tree])))
    choices = (all_of((head, *rest)).tree for head, rest in rests.items())
    return (*start, Condition(joined("or", choices)))


def renamed(node: Node, replace: Callable[[str], Node], own: frozenset[str] = frozenset()) -> Node:
    """The tree with each free name replaced.

    A `for` variable that would capture a name which is brought in gets another name.
    """
    if node.op == "name":
        return node if node.value in own else replace(node.value)
    if node.op != "for":
        return node._replace(parts=tuple(renamed(part, replace, own) for part in node.parts))
    free = Condition(node).names - own
    taken = own.union(*(Condition(replace(name)).names for name in free))
    names = {}
    for name in node.value:
        names[name] = name
        while names[name] in taken - own or (names[name] != name and names[name] in node.value):
            names[name] += "_"

    def inside(name: str) -> Node:
        return Node("name", names[name]) if name in names else replace(name)

    parts = (
        renamed(part, replace, own) if at == 1 else renamed(part, inside, own - names.keys())
        for at, part in enumerate(node.parts)
    )
    return Node("for", tuple(names[name] for name in node.value), tuple(parts))


def folded(node: Node) -> Node:
    """The tree as a test, with the parts that need no name worked out."""
    if node.op in ("and", "or"):
        return joined(node.op, map(folded, node.parts))
    if node.op == "not":
        return opposite(folded(node.parts[0]))
    condition = Condition(node)
    if condition.names or any(part.op in ("ran", "call") for part in condition.nodes()):
        return node
    found = constant(node)
    return node if found is None else Node("value", found)


def constant(node: Node) -> bool | None:
    """The truth of a tree that has no names, or None where it is undecided."""
    nothing: Any = SimpleNamespace(zone=UTC, ran=None)
    found = Condition(node).test(nothing)
    return found if isinstance(found, bool) else None
