"""Colang 1.0 and 2.x: flows are compiled to rules, and never run."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from stalwart_agents import AgentFileError, Tool
from stalwart_agents.plugin import Fact, Place, Problem, Rulebook, read_text

from .flows import read_flows
from .lines import outline
from .rules import rulebook


def read(path: Path, tools: Mapping[str, Tool], facts: Mapping[str, Fact]) -> Rulebook:
    problems: list[Problem] = []
    if not (text := read_text(path)).strip():  # as a failed copy leaves it, with no rule held
        remedy = "restore it, or take it out of 'rulebook'"
        raise AgentFileError(Problem(Place(str(path), 1), "the rulebook is empty", remedy))
    flows, idle = read_flows(outline(text, str(path), problems), tools, problems)
    book = rulebook(flows, idle, tools, facts, problems)
    if problems:
        raise AgentFileError(problems)
    return book
