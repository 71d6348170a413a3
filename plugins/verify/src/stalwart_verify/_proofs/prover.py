"""Decides each statement. `proved` takes a checked proof, and `false` a trace that was played."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from attrs import Factory, evolve, frozen
from pysat.solvers import Solver  # type: ignore[import-untyped]

from stalwart_agents import HunterUnavailable
from stalwart_agents.plugin import Catalogue, Place, from_json, to_json

from .._exports import restored
from .._keys import UNTRUSTED, Claim, claims_of
from .._stage import USER, Trace
from . import certificate, drup
from .goals import covered, of_claim, statements
from .model import Model, in_use
from .search import Cube, Search
from .traces import traces
from .witness import breach

_MOST_CONFLICTS = 200_000
_TOO_HARD = "The search reached its limit. Split the claim, or name fewer tools in it."
_NOT_PLAYED = (
    "The model has a trace against it, and none could be played on the real runtime. It may rest "
    "on something that the model leaves open, such as arithmetic or a counter: say it in a rule "
    "or a check of the tool, in the claim's own words."
)


@frozen
class Proof:
    statement: str
    verdict: Literal["proved", "false", "undecided"]
    place: Place | None = None
    note: str = ""
    #: For a false claim: what happened on the real runtime, and the calls that did it.
    told: list[str] = Factory(list)
    trace: Trace | None = None


@frozen
class Proofs:
    each: list[Proof]
    #: None unless all are proved.
    certificate: dict[str, Any] | None


def prove(catalogue: Catalogue) -> Proofs:
    """Raises HunterUnavailable."""
    exported = from_json(to_json(catalogue.export()))
    bare, tools = restored(exported), in_use(catalogue)
    if bare.digest != catalogue.digest or any("*" in name for name in catalogue.tools):
        raise HunterUnavailable(
            "the proofs could not run: the catalogue has a tool with * in its name, or a part "
            "that this release of stalwart-verify does not know"
        )
    decided = {claim: _decide(bare, tools, claim) for claim in claims_of(bare)}
    kept = [
        one
        for one in statements(bare)
        if one.claim is None or decided[one.claim][0].verdict == "proved"
    ]
    cubes = {tuple(sorted(cube)) for _, found in decided.values() for cube in found}
    invariant = [dict(cube) for cube in sorted(cubes)]
    proof = _refutation(certificate.formula(bare, kept, invariant))
    each = [Proof(one.text, "proved") for one in kept if one.claim is None]
    each += [evolve(decided[claim][0], place=claim.place) for claim in claims_of(catalogue)]
    if proof is None:
        doubted: Any = {"verdict": "undecided", "note": _TOO_HARD}
        return Proofs([evolve(x, **doubted) if x.verdict == "proved" else x for x in each], None)
    whole = all(one.verdict == "proved" for one in each)
    return Proofs(each, certificate.sealed(exported, invariant, proof) if whole else None)


def _decide(catalogue: Catalogue, tools: list[str], claim: Claim) -> tuple[Proof, Sequence[Cube]]:
    """`proved` here is only the search's word. The refutation of the whole formula confirms it."""
    model, text = Model(catalogue, tools), str(claim)
    goal = of_claim(claim).broken(model)
    model.close()
    with Search(model) as search:
        result = search.backwards(goal, [f"stands:{claim.before}"])
    if result.verdict == "never":
        note = "" if covered(model, claim) else "No agent has such a tool."
        return Proof(text, "proved", note=note), result.cubes
    if result.verdict == "undecided":
        return Proof(text, "undecided", note=_TOO_HARD), ()
    for trace, shortest in traces(model, goal, result.way, claim.when, claim.after == UNTRUSTED):
        if told := breach(catalogue, claim, trace):
            return Proof(text, "false", note=_played(trace, shortest), told=told, trace=trace), ()
    return Proof(text, "undecided", note=_NOT_PLAYED), ()


def _played(trace: Trace, shortest: bool) -> str:
    given = [f"the user {to_json(trace.user)}"] * (trace.user != USER)
    given += [f"the context {to_json(trace.context)}"] * bool(trace.context)
    kind = "A shortest trace" if shortest else "The shortest trace found"
    return f"{kind}, played on the real runtime with {' and '.join(['stubs', *given])}:"


def _refutation(formula: list[list[int]]) -> list[list[int]] | None:
    """A proof that the checker accepts; or None, if the solver gave up."""
    with Solver(name="glucose4", with_proof=True, bootstrap_with=formula) as solver:
        solver.conf_budget(_MOST_CONFLICTS)
        satisfied = solver.solve_limited()
        if satisfied is None:
            return None
        # The solver logs nothing where unit propagation alone refutes.
        proof = [*filter(None, drup.parse(solver.get_proof() or ())), []]
    if why := "the formula has a solution" if satisfied else drup.fault(formula, proof):
        raise HunterUnavailable(f"the proofs could not be confirmed: {why}. Please report this.")
    return proof
