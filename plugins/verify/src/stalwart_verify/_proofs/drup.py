"""Checks a DRUP proof that a formula has no solution. It needs only the standard library.

    python drup.py FORMULA.cnf PROOF.drup

Each clause of the proof must follow from those before it by unit propagation: assuming that it is
false leads to a conflict. The proof holds once the empty clause follows. Deletions are ignored,
which is safe, since a clause that was implied stays implied.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator


class Clauses:
    """Each clause is watched by its first two literals."""

    def __init__(self) -> None:
        self.true: set[int] = set()
        self.trail: list[int] = []
        self.watching: defaultdict[int, list[list[int]]] = defaultdict(list)
        self.refuted = False

    def add(self, literals: Iterable[int]) -> None:
        clause = [x for x in dict.fromkeys(literals) if -x not in self.true]
        if self.true.isdisjoint(clause):
            if len(clause) > 1:
                self.watching[clause[0]].append(clause)
                self.watching[clause[1]].append(clause)
            elif not clause or self.conflicts(clause):
                self.refuted = True

    def implies(self, clause: Iterable[int]) -> bool:
        start = len(self.trail)
        found = self.refuted or self.conflicts(-x for x in clause)
        self.true.difference_update(self.trail[start:])
        del self.trail[start:]
        return found

    def conflicts(self, assumed: Iterable[int]) -> bool:
        """Make these literals true, and all that they force. Whether a clause becomes false."""
        true, trail, at = self.true, self.trail, len(self.trail)
        for literal in assumed:
            if -literal in true:
                return True
            if literal not in true:
                true.add(literal)
                trail.append(literal)
        while at < len(trail):
            false, at = -trail[at], at + 1
            watchers, self.watching[false] = self.watching[false], []
            kept = self.watching[false]
            for position, clause in enumerate(watchers):
                if clause[0] == false:
                    clause[0], clause[1] = clause[1], false
                if clause[0] in true:
                    kept.append(clause)
                    continue
                for other in range(2, len(clause)):
                    if -clause[other] not in true:
                        clause[1], clause[other] = clause[other], false
                        self.watching[clause[1]].append(clause)
                        break
                else:
                    if -clause[0] in true:
                        kept += watchers[position:]
                        return True
                    kept.append(clause)
                    true.add(clause[0])
                    trail.append(clause[0])
        return False


def fault(formula: Iterable[Iterable[int]], proof: Iterable[list[int]]) -> str | None:
    """Why the proof does not refute the formula; or None, if it does."""
    clauses = Clauses()
    for given in formula:
        clauses.add(given)
    for step, clause in enumerate(proof, 1):
        if not clauses.implies(clause):
            return f"step {step} of the proof does not follow"
        clauses.add(clause)
    return None if clauses.refuted else "the proof does not end in a contradiction"


def parse(lines: Iterable[str]) -> Iterator[list[int]]:
    """The clauses of a DIMACS or a DRUP file, one a line. Raises ValueError."""
    for line in lines:
        if line.strip() and line.lstrip()[0] not in "cpd":
            *clause, end = map(int, line.split())
            if end or 0 in clause:
                raise ValueError(f"not one clause that ends in 0: {line[:60]}")
            yield clause


if __name__ == "__main__":
    with open(sys.argv[1]) as cnf, open(sys.argv[2]) as drup:
        why = fault(parse(cnf), parse(drup))
    print(why or "VERIFIED")
    sys.exit(bool(why))
