"""QG201 to QG203: tools, undos and facts that no sequence of calls can get to."""

from __future__ import annotations

from collections.abc import Iterator

from .._codes import Finding
from .._reach import Reach
from .model import Model, Move, in_use
from .search import Search


def check(reach: Reach) -> Iterator[Finding]:
    """The model allows all that the runtime does, so what it cannot reach is surely dead."""
    catalogue = reach.catalogue
    model = Model(catalogue, in_use(catalogue))
    for name in model.tools:
        model.include(name)
    model.close()
    goals = {x for move, x in model.moves.items() if move.kind in ("call", "undo", "read")}
    with Search(model) as search:
        unsure = sorted(goals - search.walk(goals))
        dead = {x for x in unsure if search.backwards(x).verdict == "never"}
    alive = {move for move, x in model.moves.items() if x in goals and x not in dead}
    running = {move.tool for move in alive}
    yield from _tools(reach, alive, running)
    for name, tool in model.tools.items():
        undo = tool.terms.undo.tool if tool.terms.undo else "none"
        refused = undo in model.tools and Move("undo", undo, name) not in alive
        if refused and Move("call", name) in alive:
            yield Finding(
                "QG202",
                "Medium",
                name,
                tool.place_of("undo"),
                f"Once {name} has run, its undo {undo} is refused in every state, even when an "
                "operator asks for the rollback.",
                f"Loosen the rules, checks or order of {undo}; or say that {name} is irreversible.",
                reach.path(reach.holders[name][0].name, name),
            )
    used = {fact.name for name in model.tools for fact in catalogue.facts_for(name)}
    for name, fact in catalogue.rulebook.facts.items():
        if name in used and running.isdisjoint(givers := [x.tool for x in fact.sources]):
            yield Finding(
                "QG203",
                "Review",
                name,
                fact.place,
                f"No sequence of calls runs {' or '.join(givers)}, so ${name} is never known, and "
                "a rule that needs it refuses every call.",
                f"Give {givers[0]} to an agent that can call it, or add fetch: true to the fact.",
            )


def _tools(reach: Reach, alive: set[Move], running: set[str]) -> Iterator[Finding]:
    catalogue = reach.catalogue
    starts = [catalogue.first, *(task.agent for task in catalogue.tasks.values())]
    met = {name for start in starts for name in reach.routes(start)}
    listed = {tool.name: agent for agent in catalogue.agents for tool in catalogue.offered(agent)}
    for name, agent in listed.items():
        holders = [one.name for one in reach.holders.get(name, ())]
        if name in running and (met.intersection(holders) or name in reach.undos | reach.fetched):
            continue
        if not holders:
            needed = catalogue.tools[name].terms.requires_privilege
            why, fix = f"no agent that lists it has the privilege {needed}", "Raise the privilege"
        elif Move("call", name) in alive:
            why = f"nothing hands off to {holders[0]}, so only a host that names that agent can"
            fix = f"Add {holders[0]} to an agent's hands_off_to"
        else:
            why, fix = "its order, checks or rules refuse it in every state", "Loosen them"
        yield Finding(
            "QG201",
            "Review",
            name,
            catalogue.tools[name].place,
            f"No sequence of calls reaches {name}: {why}.",
            f"{fix}, or list {name} under withdrawn.",
            reach.path(holders[0] if holders else agent, name),
        )
