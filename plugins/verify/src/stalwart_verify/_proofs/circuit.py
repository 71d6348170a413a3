"""Boolean gates as clauses. A literal is a variable's number, negative for its negation."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

TRUE, FALSE = 1, -1


class Circuit:
    """Its own clauses only define gates and choices, so they can always be satisfied."""

    def __init__(self) -> None:
        self.size = 1
        self.clauses: list[list[int]] = [[TRUE]]
        #: The variables that no gate defines.
        self.free: list[int] = []
        self._gates: dict[tuple[int, ...], int] = {}

    def fresh(self) -> int:
        self.size += 1
        self.free.append(self.size)
        return self.size

    def all(self, parts: Iterable[int]) -> int:
        found = set(parts) - {TRUE}
        if FALSE in found or any(-part in found for part in found):
            return FALSE
        if len(found) < 2:
            return found.pop() if found else TRUE
        key = tuple(sorted(found))
        if key not in self._gates:
            self.size += 1
            gate = self._gates[key] = self.size
            self.clauses += [[-gate, part] for part in key]
            self.clauses.append([gate, *(-part for part in key)])
        return self._gates[key]

    def any(self, parts: Iterable[int]) -> int:
        return -self.all(-part for part in parts)

    def both(self, *parts: int) -> int:
        return self.all(parts)

    def either(self, *parts: int) -> int:
        return self.any(parts)

    def choice(self, count: int) -> list[int]:
        """So many literals, of which exactly one holds."""
        steps = [self.fresh() for _ in range(count - 1)]
        self.clauses += [[-later, earlier] for earlier, later in itertools.pairwise(steps)]
        edges = [TRUE, *steps, FALSE]
        return [self.both(edges[at], -edges[at + 1]) for at in range(count)]

    def at_most_one(self, literals: Sequence[int]) -> None:
        earlier = FALSE
        for literal in literals:
            if earlier != FALSE:
                self.clauses.append([-earlier, -literal])
            earlier = self.either(earlier, literal)
