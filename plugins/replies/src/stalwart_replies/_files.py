"""The files that `replies.rules` and `replies.phrasings` name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from stalwart_agents import AgentFileError, Tool
from stalwart_agents.plugin import (
    Place,
    Raw,
    Reader,
    Setup,
    Value,
    field,
    place_of,
    read_yaml,
    suggest,
)

from ._templates import Template, read_template
from ._text import holds, sentences, words

OUTCOMES = (
    "done",
    "waiting",
    "refused",
    "failed",
    "skipped",
    "expired",
    "unknown",
    "undone",
    "left",
)


class _RulesFile(Value):
    never_say: tuple[str, ...] = ()
    after: Mapping[str, Raw] = field(factory=dict)


class House(Value):
    """An owner's own wording."""

    never_say: tuple[str, ...] = ()
    #: Tool -> what follows each of its done calls.
    after: Mapping[str, Template] = field(factory=dict)
    #: (tool, outcome) -> how such a call is worded.
    phrasings: Mapping[tuple[str, str], Template] = field(factory=dict)

    def forbidden(self, text: str) -> str | None:
        return next((phrase for phrase in self.never_say if holds(text, phrase)), None)


def read_house(setup: Setup) -> House:
    """Raises AgentFileError, with the faults of both files."""
    reader = Reader()
    rules = _read(setup, reader, setup.replies.rules, _RulesFile, "rules") or _RulesFile()
    written = _read(setup, reader, setup.replies.phrasings, dict[str, dict[str, Raw]], "phrasings")
    after = {
        name: read_template(reader, text, f"after.{name}", _tool(setup, reader, name), "done")
        for name, text in rules.after.items()
    }
    phrasings = {}
    for name, outcomes in (written or {}).items():
        tool = _tool(setup, reader, name)
        for outcome, text in outcomes.items():
            if outcome in OUTCOMES:
                what = f"{name}.{outcome}"
                phrasings[name, outcome] = read_template(reader, text, what, tool, outcome)
            else:
                remedy = suggest(outcome, OUTCOMES, "outcomes")
                reader.report(outcome, f"'{outcome}' is no outcome of a call", remedy)
    house = House(tuple(p for p in rules.never_say if _usable(reader, p)), after, phrasings)
    for template in (*after.values(), *phrasings.values()):
        for text in template.texts.values():
            if phrase := house.forbidden(text):
                cause = f"this text has '{phrase}', which is under never_say"
                reader.report(text, cause, "reword one of them")
    reader.finish()
    return house


def _read(setup: Setup, reader: Reader, name: str | None, shape: Any, what: str) -> Any:
    if not name:
        return None
    path = setup.folder / name
    if not path.is_file():
        cause = f"replies.{what} names {path}, which is not a file"
        reader.report(place_of(name), cause, "check the path")
        return None
    try:
        written = read_yaml(path, reader)
    except AgentFileError as error:
        reader.problems += error.problems
        return None
    if written is None:  # as a failed save leaves it; taking it would lift every rule unnoticed
        reader.report(Place(str(path)), "the file is empty", f"fill it, or remove replies.{what}")
    return reader.read(shape, written, what, Place(str(path)))


def _tool(setup: Setup, reader: Reader, name: str) -> Tool | None:
    tools = setup.catalogue.tools
    if name not in tools:
        reader.report(name, f"there is no tool '{name}'", suggest(name, tools, "tools"))
    return tools.get(name)


def _usable(reader: Reader, phrase: str) -> bool:
    if not words(phrase):
        reader.report(phrase, f"the phrase '{phrase}' has no words", "give it one, or remove it")
    elif sentences(" ".join(phrase.split()))[1:]:
        reader.report(phrase, "a phrase cannot run over two sentences", "list each on its own")
    else:
        return True
    return False
