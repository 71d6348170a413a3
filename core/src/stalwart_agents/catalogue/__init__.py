"""Agents, tools, words, rules and facts: what is declared, frozen and digested."""

from .agents import (
    RUNGS,
    TASK,
    AgentSpec,
    Budget,
    Job,
    Limits,
    Memory,
    Remote,
    Settings,
    StoreSpec,
    TaskSpec,
)
from .catalogue import Catalogue, matching, same_person
from .conditions import Condition, Layer, Names
from .operations import Undecided
from .rules import BUILT_IN, Case, Fact, Rule, Rulebook, Source
from .syntax import Node
from .tools import Tool, place_in_code, tool, words_on
from .words import TOOL_WORDS, Words

__all__ = [
    "BUILT_IN",
    "RUNGS",
    "TASK",
    "TOOL_WORDS",
    "AgentSpec",
    "Budget",
    "Case",
    "Catalogue",
    "Condition",
    "Fact",
    "Job",
    "Layer",
    "Limits",
    "Memory",
    "Names",
    "Node",
    "Remote",
    "Rule",
    "Rulebook",
    "Settings",
    "Source",
    "StoreSpec",
    "TaskSpec",
    "Tool",
    "Undecided",
    "Words",
    "matching",
    "place_in_code",
    "same_person",
    "tool",
    "words_on",
]
