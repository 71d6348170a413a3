"""A certificate: a catalogue, an invariant, and a proof that rests on nothing else.

Checking one needs no solver. It holds no formula: that is built again from its catalogue.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import frozen

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Catalogue, digest

from .._exports import restored
from . import drup
from .circuit import FALSE
from .goals import Statement, statements
from .model import Model, in_use

KIND, FORMAT = "stalwart-certificate", 1

#: Partial states that no thread is ever in, each as bit -> value.
Invariant = Sequence[Mapping[str, bool]]


class Rejected(Exception):
    """Why a certificate proves nothing."""


@frozen
class Checked:
    digest: str
    proved: list[str]
    formula: list[list[int]]
    proof: list[list[int]]


def formula(catalogue: Catalogue, stated: Iterable[Statement], never: Invariant) -> list[list[int]]:
    """It has no solution if the invariant holds in a new thread, and every step from a state in
    which it holds keeps it and breaks no statement. Raises Rejected.
    """
    model = Model(catalogue, in_use(catalogue))
    failures = [statement.broken(model) for statement in stated]
    model.close()
    circuit, kept = model.circuit, []
    for cube in never:
        if unknown := cube.keys() - model.bits.keys():
            raise Rejected(f"its invariant names '{min(unknown)[:60]}', which the model lacks")
        now, then, at_first = (
            [of[name] if cube[name] else -of[name] for name in sorted(cube)]
            for of in (model.bits, model.next, dict.fromkeys(cube, FALSE))
        )
        if circuit.all(at_first) != FALSE:
            raise Rejected("its invariant does not hold in a new thread")
        kept.append([-literal for literal in now])
        failures.append(circuit.all(then))
    return [*circuit.clauses, [model.valid], *kept, list(dict.fromkeys(failures))]


def sealed(exported: Mapping[str, Any], never: Invariant, proof: list[list[int]]) -> dict[str, Any]:
    body = {
        "kind": KIND,
        "format": FORMAT,
        "digest": digest(exported),
        "catalogue": exported,
        "invariant": list(never),
        "proof": lines(proof),
    }
    return {**body, "seal": digest(body)}


def checked(data: Any) -> Checked:
    """Raises Rejected. The seal only tells damage from forgery: the proof is what counts."""
    if not isinstance(data, dict) or data.get("kind") != KIND:
        raise Rejected("it is not a Stalwart certificate")
    if data.get("format") != FORMAT:
        raise Rejected(f"its format is not {FORMAT}; if a newer release wrote it, upgrade Stalwart")
    if data.get("seal") != digest({key: value for key, value in data.items() if key != "seal"}):
        raise Rejected("it was altered after it was written")
    try:
        catalogue = restored(data["catalogue"])
        if catalogue.digest != data["digest"] or digest(data["catalogue"]) != data["digest"]:
            raise Rejected("its catalogue does not have its digest")
        stated = statements(catalogue)
        clauses = formula(catalogue, stated, data["invariant"])
        proof = list(drup.parse(data["proof"]))
    except (AgentFileError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise Rejected(f"it cannot be read: {error!r}") from None
    if why := drup.fault(clauses, proof):
        raise Rejected(why)
    return Checked(catalogue.digest, [statement.text for statement in stated], clauses, proof)


def lines(clauses: Iterable[Iterable[int]]) -> list[str]:
    return [" ".join(map(str, [*clause, 0])) for clause in clauses]


def dimacs(clauses: Sequence[Sequence[int]]) -> str:
    most = max(abs(literal) for clause in clauses for literal in clause)
    return "\n".join([f"p cnf {most} {len(clauses)}", *lines(clauses), ""])
