"""Who can call what, and by which hand-offs. It reads the catalogue alone, with no solver."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from stalwart_agents import Tool
from stalwart_agents.plugin import AgentSpec, Catalogue

from ._codes import Hop


class Reach:
    """Any agent may take a turn, since the host can name it. A path starts at the first."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.agents = catalogue, catalogue.agents
        self._routes: dict[str, dict[str, tuple[str, ...]]] = {}

    def routes(self, start: str) -> dict[str, tuple[str, ...]]:
        """Each agent that a run can pass to from this one, with a shortest way there."""
        if start not in self._routes:
            found: dict[str, tuple[str, ...]] = {start: (start,)}
            waiting = [start]
            for name in waiting:
                for other in self.next_to(name):
                    if other not in found:
                        found[other] = (*found[name], other)
                        waiting.append(other)
            self._routes[start] = found
        return self._routes[start]

    def next_to(self, name: str) -> tuple[str, ...]:
        return (*self.agents[name].hands_off_to, *self.agents[name].subagents)

    def path(self, agent: str, tool: str | None = None) -> tuple[Hop, ...]:
        way = self.routes(self.catalogue.first).get(agent, (agent,))
        return (*map(Hop, way[:-1]), Hop(agent, tool))

    def usable(self, agent: str) -> list[Tool]:
        spec = self.agents[agent]
        return [tool for tool in self.catalogue.offered(agent) if spec.is_trusted_with(tool)]

    @functools.cached_property
    def holders(self) -> dict[str, list[AgentSpec]]:
        """Each tool that some agent may call, with those agents, the nearest first."""
        found: dict[str, list[AgentSpec]] = {}
        for name in dict.fromkeys([*self.routes(self.catalogue.first), *self.agents]):
            for tool in self.usable(name):
                found.setdefault(tool.name, []).append(self.agents[name])
        return found

    def held(self) -> Iterator[tuple[Tool, list[AgentSpec]]]:
        return ((self.catalogue.tools[name], agents) for name, agents in self.holders.items())

    @functools.cached_property
    def steered(self) -> set[str]:
        """The agents whose calls a model can write: by itself, or through an instruction."""
        modelled = [name for name, agent in self.agents.items() if agent.has_model]
        return {other for name in modelled for other in self.routes(name)}

    def company(self, agent: str) -> list[str]:
        """The agents that can work in one run with this one, itself first."""
        starts = [name for name in self.agents if agent in self.routes(name)]
        return list(dict.fromkeys([agent, *(x for name in starts for x in self.routes(name))]))

    def outside(self, agent: str) -> tuple[str, tuple[Hop, ...]] | None:
        """What can bring outside text into this agent's threads, and the path to it."""
        company = self.company(agent)
        for name in company:
            for tool in self.usable(name):
                if tool.terms.reads_outside:
                    return tool.name, self.path(name, tool.name)
        for name in company:
            if self.agents[name].remote:
                return f"the remote agent {name}", self.path(name)
        if self.catalogue.tasks or self.catalogue.sections.get("triggers"):
            return "a trigger's payload", ()
        for name in company:
            for tool in self.usable(name):
                if (use := tool.terms.retrieves) and use.store in self._tainted_stores:
                    return tool.name, self.path(name, tool.name)
        return None

    @functools.cached_property
    def _tainted_stores(self) -> set[str]:
        """Those to which some agent can persist what it read outside."""
        return {
            tool.terms.persists.store
            for tool, agents in self.held()
            if tool.terms.persists and self.when_marked(tool) != "refuse"
            for agent in agents
            for name in self.company(agent.name)
            if any(other.terms.reads_outside for other in self.usable(name))
        }

    @functools.cached_property
    def undos(self) -> set[str]:
        words = (self.catalogue.tools[name].terms for name in self.holders)
        return {terms.undo.tool for terms in words if terms.undo}

    @functools.cached_property
    def fetched(self) -> set[str]:
        """The reads that the runtime makes by itself, and so never puts to a person."""
        facts, tools = self.catalogue.rulebook.facts.values(), self.catalogue.tools
        found = {source.tool for fact in facts if fact.fetch for source in fact.sources}
        found |= {tool.terms.outcome.read.tool for tool in tools.values() if tool.terms.outcome}
        return {name for name in found if not tools[name].terms.writes}

    def always(self, tool: Tool, effect: str) -> bool:
        rules = self.catalogue.rules_for(tool.name)
        return any(rule.effect == effect and not rule.when for rule in rules)

    def allowed(self, tool: Tool, despite: bool = False) -> bool:
        rules = self.catalogue.rules_for(tool.name)
        return any(rule.effect == "allow" and (rule.despite or not despite) for rule in rules)

    def confirmed(self, tool: Tool) -> bool:
        """Whether a person sees every call before it runs."""
        if tool.name in self.fetched:
            return False
        unasked = tool.terms.working or self.allowed(tool) or tool.name in self.undos
        return self.always(tool, "confirm") or (tool.terms.writes and not unasked)

    def when_marked(self, tool: Tool) -> str:
        """The loosest verdict on a call that follows outside text: refuse, confirm or allow."""
        terms = tool.terms
        if "untrusted" in terms.not_after or self.always(tool, "refuse"):
            return "refuse"
        held = (terms.writes or terms.sends_out) and not self.allowed(tool, despite=True)
        if held and tool.name not in self.fetched:
            return self.catalogue.settings.taint_policy
        return "confirm" if self.confirmed(tool) else "allow"
