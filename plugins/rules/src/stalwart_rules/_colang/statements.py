"""What both dialects are read into."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from stalwart_agents.plugin import Condition, Place


@frozen
class Branch:
    #: None for `else`.
    test: Condition | None
    body: Sequence[Statement]
    place: Place


@frozen
class Choice:
    branches: list[Branch]


@frozen
class Execute:
    tool: str
    arguments: Mapping[str, Condition]
    into: str | None
    place: Place


@frozen
class Ask:
    by: str
    into: str
    place: Place


@frozen
class Unattended:
    place: Place


@frozen
class Say:
    message: str


@frozen
class Exit:
    #: `stop` also ends the flows that called this one, and `return` does not.
    stops: bool


@frozen
class Do:
    flow: Flow


Statement = Choice | Execute | Ask | Unattended | Say | Exit | Do


@frozen(eq=False, slots=False)
class Flow:
    name: str
    body: Sequence[Statement]
    place: Place

    @functools.cached_property
    def needs(self) -> frozenset[str]:
        return needed_by(self.body, frozenset())[0]


def everything(body: Sequence[Statement], seen: set[Flow]) -> Iterator[Statement | Branch]:
    """Each statement and branch, with those of each flow that is called, once."""
    for statement in body:
        yield statement
        if isinstance(statement, Choice):
            for branch in statement.branches:
                yield branch
                yield from everything(branch.body, seen)
        elif isinstance(statement, Do) and statement.flow not in seen:
            seen.add(statement.flow)
            yield from everything(statement.flow.body, seen)


def needed(statement: Statement, later: frozenset[str]) -> frozenset[str]:
    """The variables whose values matter before a statement, given those that matter after it."""
    if isinstance(statement, Ask):
        return later - {statement.into}
    if isinstance(statement, Execute):
        return (later - {statement.into}).union(*(x.names for x in statement.arguments.values()))
    if isinstance(statement, Do):
        return later | statement.flow.needs
    found = later
    for branch in statement.branches if isinstance(statement, Choice) else ():
        found |= needed_by(branch.body, later)[0] | (branch.test.names if branch.test else set())
    return found


def needed_by(body: Sequence[Statement], later: frozenset[str]) -> list[frozenset[str]]:
    """Those that matter before each statement, and last those after them all."""
    found = [later]
    for statement in reversed(body):
        found.append(needed(statement, found[-1]))
    return found[::-1]
