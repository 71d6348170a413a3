"""Findings that follow from the catalogue's words and hand-offs. None of them needs a solver."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module

from stalwart_agents import Tool
from stalwart_agents.plugin import AgentSpec, Catalogue, as_dict

from ._codes import Finding, Hop, Severity
from ._reach import Reach

_RUN = ("code", "shell")
_CLEANED = ("sql", "query", "path", "url", "template")


def blocking(catalogue: Catalogue) -> Iterator[Finding]:
    """What is asked before an agent's first turn."""
    reach = Reach(catalogue)
    checks = (_code_runs, _unsanitised, _unbound_scope, _open_remote)
    return (finding for check in checks for finding in check(reach) if finding.blocks)


def every(catalogue: Catalogue) -> Iterator[Finding]:
    reach = Reach(catalogue)
    checks: list[Callable[[Reach], Iterator[Finding]]] = [
        *(_code_runs, _unsanitised, _leaks, _unbound_scope, _poisoned_store),
        *(_no_budget, _no_undo, _open_remote),
    ]
    # Imported here, since the review needs none of them and one brings the solver.
    checks += [import_module(f".{name}", __package__).check for name in _LATER]
    return (finding for check in checks for finding in check(reach))


_LATER = ("_pins", "_bounds", "_proofs.dead")


def kinds_of(tool: Tool) -> Mapping[str, str]:
    """Each argument that is more than data, with its kind."""
    addresses = [
        name
        for name, schema in tool.properties.items()
        if isinstance(schema, dict) and schema.get("format") in ("uri", "iri", "url")
    ]
    return {**dict.fromkeys(addresses * tool.terms.sends_out, "url"), **tool.terms.argument_kinds}


def _model_written(
    reach: Reach, kinds: tuple[str, ...]
) -> Iterator[tuple[Tool, list[tuple[AgentSpec, list[str]]]]]:
    """Each tool with arguments of these kinds, and for each agent, those that a model writes."""
    for tool, agents in reach.held():
        names = [name for name, kind in kinds_of(tool).items() if kind in kinds]
        writers = [
            (agent, free)
            for agent in agents
            if agent.name in reach.steered and (free := [n for n in names if n not in agent.bound])
        ]
        if writers and not reach.always(tool, "refuse"):
            yield tool, writers


def _code_runs(reach: Reach) -> Iterator[Finding]:
    for tool, ((agent, names), *_) in _model_written(reach, _RUN):
        guard = "in a sandbox" if tool.terms.sandboxed else "once a person agrees"
        guarded = tool.terms.sandboxed or reach.confirmed(tool)
        yield Finding(
            "QG017",
            "Medium" if guarded else "High",
            tool.name,
            tool.place_of("argument_kinds"),
            f"A model writes {_listed(names)}, which {tool.name} runs "
            f"{guard if guarded else 'with no sandbox, and with nobody asked'}.",
            "Replace it by tools that do one thing each, or waive this with the reason."
            if guarded
            else "Contain it and say sandboxed, or add a confirm rule with no condition.",
            reach.path(agent.name, tool.name),
        )


def _unsanitised(reach: Reach) -> Iterator[Finding]:
    for tool, writers in _model_written(reach, _CLEANED):
        found = [
            _unsanitised_for(reach, tool, agent, dirty)
            for agent, names in writers
            if (dirty := [name for name in names if name not in tool.terms.sanitised_by])
        ]
        if found:
            yield max(found, key=lambda finding: finding.blocks)


def _unsanitised_for(reach: Reach, tool: Tool, agent: AgentSpec, names: list[str]) -> Finding:
    kinds = kinds_of(tool)
    # The gate refuses an address to a tool that does not send out.
    passes = tool.terms.sends_out or any(kinds[name] != "url" for name in names)
    exposed = passes and reach.when_marked(tool) == "allow" and reach.outside(agent.name)
    severity: Severity = "High" if exposed else "Medium"
    written = _listed([f"{name} ({kinds[name]})" for name in names])
    text = f"A model writes {written} of {tool.name}, and nothing is declared to clean it."
    fix = "Clean it in the tool and name the cleaner in sanitised_by, or make it bound."
    path = reach.path(agent.name, tool.name)
    if exposed:
        text += f" Text from {exposed[0]} can steer it, and nobody is asked."
        fix += " Or add not_after: untrusted, or a confirm rule."
        path = _then(exposed[1], path)
    return Finding("QG018", severity, tool.name, tool.place_of("argument_kinds"), text, fix, path)


def _leaks(reach: Reach) -> Iterator[Finding]:
    for tool, agents in reach.held():
        if tool.terms.confidential:
            ways = (way for agent in agents for way in _ways_out(reach, tool, agent))
            if way := next(ways, None):
                yield Finding("QG019", "Medium", tool.name, tool.place_of("confidential"), *way)


def _ways_out(
    reach: Reach, tool: Tool, agent: AgentSpec
) -> Iterator[tuple[str, str, tuple[Hop, ...]]]:
    terms, path = tool.terms, reach.path(agent.name, tool.name)
    for name in reach.company(agent.name):
        for other in reach.usable(name):
            if other is tool or tool.name in other.terms.not_after:
                continue
            onward = _then(path, reach.path(name, other.name))
            fix = f"Add not_after: {tool.name} to {other.name}."
            if other.terms.sends_out:
                yield (
                    f"{other.name} sends out, and can follow {tool.name}. The gate refuses it once "
                    "a model has seen the result, but not when the selector or the host passes a "
                    "value on.",
                    fix,
                    onward,
                )
            elif (use := other.terms.persists) and _shared(reach, use.store):
                text = f"{other.name} can put what {tool.name} returns in {use.store}"
                yield f"{text}, from which other people retrieve.", fix, onward
    subject = terms.subject_argument
    if subject and subject not in agent.bound and (terms.writes or terms.confidential_fields):
        yield (
            f"{subject} is not bound, so anyone can have {tool.name} run for another person, and "
            "sees whatever is not withheld.",
            f"Add bound: {{{subject}: $user}} to {agent.name}.",
            path,
        )


def _shared(reach: Reach, store: str) -> bool:
    spec = reach.catalogue.stores[store]
    readers = (tool.terms for tool, _ in reach.held() if not tool.terms.confidential)
    read = any(terms.retrieves and terms.retrieves.store == store for terms in readers)
    return spec.persistent and not spec.multi_tenant and read


def _unbound_scope(reach: Reach) -> Iterator[Finding]:
    for tool, agents in reach.held():
        use = tool.terms.retrieves
        if not (use and reach.catalogue.stores[use.store].multi_tenant):
            continue
        if agent := next((one for one in agents if use.scope not in one.bound), None):
            chosen = f"a turn can choose {use.scope}" if use.scope else "no argument names a tenant"
            named = "" if use.scope else "Name the tenant's argument in retrieves: {store, scope}. "
            yield Finding(
                "QG020",
                "High",
                tool.name,
                tool.place_of("retrieves"),
                f"{tool.name} retrieves from {use.store}, which holds several tenants, and "
                f"{chosen}.",
                f"{named}Add bound: {{{use.scope or 'tenant'}: $context.tenant}} to {agent.name}.",
                reach.path(agent.name, tool.name),
            )


def _poisoned_store(reach: Reach) -> Iterator[Finding]:
    for tool, agents in reach.held():
        use = tool.terms.persists
        if not (use and reach.catalogue.stores[use.store].persistent):
            continue
        sources = ((agent, source) for agent in agents if (source := reach.outside(agent.name)))
        if reach.when_marked(tool) != "refuse" and (found := next(sources, None)):
            agent, (origin, path) = found
            yield Finding(
                "QG021",
                "Medium",
                tool.name,
                tool.place_of("persists"),
                f"{tool.name} can write text from {origin} to {use.store}, where it outlasts the "
                "thread and can steer later ones.",
                f"Add not_after: untrusted to {tool.name}, or set taint_policy: refuse.",
                _then(path, reach.path(agent.name, tool.name)),
            )


def _no_budget(reach: Reach) -> Iterator[Finding]:
    fix = "Declare budget: {max_steps, max_tool_calls, max_model_calls}."
    loops = set()
    for name, agent in reach.agents.items():
        if agent.remote or any(most is not None for most in as_dict(agent.budget).values()):
            continue
        if agent.has_model:
            text = f"The model of {name} can go on calling tools, and only the default of 60 steps"
            subject, path = f"cycle:{name}_model", reach.path(name)
            yield Finding("QG023", "Medium", subject, agent.place, f"{text} stops it.", fix, path)
        backs = (reach.routes(other).get(name) for other in reach.next_to(name))
        members = tuple(sorted(x for x in reach.routes(name) if name in reach.routes(x)))
        if (back := min(filter(None, backs), key=len, default=None)) and members not in loops:
            loops.add(members)
            text = f"{_listed(members)} can hand a run round and round, and {name} has no budget."
            subject, path = f"cycle:{'_'.join(members)}", (*reach.path(name), *map(Hop, back))
            yield Finding("QG023", "Medium", subject, agent.place, text, fix, path)


def _no_undo(reach: Reach) -> Iterator[Finding]:
    for tool, agents in reach.held():
        terms = tool.terms
        if not terms.writes or terms.undo or terms.irreversible:
            continue
        others = (
            (agent, other)
            for agent in agents
            for name in reach.company(agent.name)
            for other in reach.usable(name)
            if other.terms.writes and other is not tool
        )
        if found := next(others, None):
            agent, other = found
            yield Finding(
                "QG105",
                "Review",
                tool.name,
                tool.place,
                f"{tool.name} has no undo, and can share a run with {other.name}. If the run then "
                "fails, it stays done.",
                "Give it an undo; or say irreversible, or undo: none if it may stay done.",
                reach.path(agent.name, tool.name),
            )


def _open_remote(reach: Reach) -> Iterator[Finding]:
    for name, agent in reach.agents.items():
        if agent.remote and not agent.remote.authenticated:
            yield Finding(
                "QG107",
                "High",
                name,
                agent.place,
                f"Runs are handed to {name} with no authentication, so anyone who can reach its "
                "address can give it work too.",
                "Give its API a token, and write remote: {url, auth: ${NAME}}.",
                reach.path(name),
            )


def _then(first: tuple[Hop, ...], second: tuple[Hop, ...]) -> tuple[Hop, ...]:
    """One path after another, less the hand-offs that the first has made already."""
    passed = {hop.agent for hop in first}
    return (*first, *(hop for hop in second if hop.tool or hop.agent not in passed))


def _listed(names: list[str] | tuple[str, ...]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
