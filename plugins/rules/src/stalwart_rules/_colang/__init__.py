"""Colang 1.0 and 2.x: flows are compiled to rules, and never run."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from stalwart_agents import AgentFileError, Tool
from stalwart_agents.plugin import Fact, Problem, Rulebook, read_text

from .flows import read_flows
from .lines import outline
from .rules import rulebook


def read(path: Path, tools: Mapping[str, Tool], facts: Mapping[str, Fact]) -> Rulebook:
    problems: list[Problem] = []
    flows, idle = read_flows(outline(read_text(path), str(path), problems), tools, problems)
    book = rulebook(flows, idle, tools, facts, problems)
    if problems:
        raise AgentFileError(problems)
    return book
