"""Whether a step can be reached, in any number of steps: a search backwards from it.

It gathers the partial states from which the step can be reached. If a new thread is in none of
them, "in none of them" holds at first and after every step, and is the invariant of an induction.
"""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from pysat.solvers import Solver  # type: ignore[import-untyped]

from .model import Model

#: Limits count work and not time, so that a verdict is the same on every machine.
MOST_CUBES = 2000
MOST_CONFLICTS = 50_000

#: A partial state: the bits that it fixes, each with its value.
Cube = frozenset[tuple[str, bool]]


class Result(NamedTuple):
    verdict: Literal["never", "reached", "undecided"]
    #: With `never`: the partial states that no thread is ever in.
    cubes: Sequence[Cube] = ()
    #: With `reached`: a number of steps that suffices.
    steps: int = 0


class _TooHard(Exception):
    pass


class Search:
    def __init__(self, model: Model) -> None:
        self.model, self._top = model, model.circuit.size
        self._solver = Solver(name="glucose4", bootstrap_with=model.circuit.clauses)
        self._dropped = False
        bits = set(model.bits.values())
        self._inputs = [x for x in model.circuit.free if x not in bits]
        self._names = {literal: name for name, literal in model.bits.items()}

    def __enter__(self) -> Search:
        return self

    def __exit__(self, *_: object) -> None:
        self._solver.delete()

    def backwards(self, goal: int, absent: Collection[str] = ()) -> Result:
        """`absent` names the bits whose being false the goal is about.

        Most proofs need no other false bit, and partial states without them are far fewer. That
        search takes in more states than it must, so only its `never` counts.
        """
        try:
            coarse = self._backwards(goal, absent)
            exact = coarse.verdict == "never" or not self._dropped
            return coarse if exact else self._backwards(goal, self.model.bits)
        except _TooHard:
            return Result("undecided")

    def _backwards(self, goal: int, absent: Collection[str]) -> Result:
        model, unseen, self._dropped = self.model, self._switch(), False
        found: list[Cube] = []
        # Fewest true bits first, and then the newest: small cubes soon subsume the large.
        waiting: list[tuple[int, int, int, Cube | None]] = [(0, 0, 0, None)]
        while waiting:
            _, _, steps, cube = waiting[0]
            wanted = [model.valid, *([goal] if cube is None else literals(cube, model.next))]
            subsumed = cube is not None and any(other < cube for other in found)
            if subsumed or not self._solve([unseen, *wanted]):
                heapq.heappop(waiting)
                continue
            earlier = self._widened(wanted, absent)
            if not (weight := sum(value for _, value in earlier)):
                return Result("reached", steps=steps + 1)
            found.append(earlier)
            if len(found) > MOST_CUBES:
                raise _TooHard
            self._solver.add_clause([-unseen, *(-x for x in literals(earlier, model.bits))])
            heapq.heappush(waiting, (weight, -len(found), steps + 1, earlier))
        return Result("never", [x for x in found if not any(other < x for other in found)])

    def _widened(self, wanted: list[int], absent: Collection[str]) -> Cube:
        """The solver's state, less the bits without which its step does the same."""
        chosen, fails = self._solution(), self._switch()
        self._solver.add_clause([-fails, *(-x for x in wanted)])
        fixed = [fails, *(chosen[x] for x in self._inputs)]
        state = [chosen[x] for x in self._names]
        if not self._solve([*fixed, *state]):
            core = set(self._solver.get_core() or ())
            state = [x for x in state if x in core]
        kept = [x for x in state if x > 0 or self._names[-x] in absent]
        for literal in sorted(kept, reverse=True):
            rest = [x for x in state if x != literal]
            if not self._solve([*fixed, *rest]):
                state = rest
        self._solver.add_clause([-fails])
        self._dropped |= not set(state) <= set(kept)
        return frozenset((self._names[abs(x)], x > 0) for x in state if x in kept)

    def walk(self, goals: Iterable[int]) -> set[int]:
        """Some of the moves that can be made, found quickly by going forwards, depth first."""
        model, left, reached = self.model, set(goals), set[int]()
        states = [[-x for x in model.bits.values()]]
        while left and states:
            one = self._switch()
            self._solver.add_clause([-one, *sorted(left)])
            if self._solver.solve([one, model.valid, model.done, *states[-1]]):
                chosen = self._solution()
                reached |= {x for x in left if chosen[x] > 0}
                left -= reached
                nexts = ((x, model.next[name]) for name, x in model.bits.items())
                states.append([x if chosen[abs(then)] == then else -x for x, then in nexts])
            else:
                states.pop()
            self._solver.add_clause([-one])
        return reached

    def _solution(self) -> list[int]:
        """By variable, the literal that holds. One that is in no clause is false."""
        found = [0, *self._solver.get_model()]
        return found + [-x for x in range(len(found), self._top + 1)]

    def _switch(self) -> int:
        self._top += 1
        return self._top

    def _solve(self, assumptions: list[int]) -> bool:
        self._solver.conf_budget(MOST_CONFLICTS)
        found = self._solver.solve_limited(assumptions)
        if found is None:
            raise _TooHard
        return bool(found)


def literals(cube: Cube, of: dict[str, int]) -> list[int]:
    return [of[name] if value else -of[name] for name, value in sorted(cube)]
