"""`execute` and `await`: which tool a name stands for, and what it is given."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from stalwart_agents import Tool
from stalwart_agents.plugin import Condition, suggest

from .._quotes import STRING
from .grammar import source
from .lines import Line
from .statements import Ask, Execute, Unattended

_OURS = ("unattended", "ask_person")


class Fault(Exception):
    """A statement cannot be compiled. Its arguments are the cause and the remedy."""


def condition(text: str) -> Condition:
    try:
        return Condition.from_text(text)
    except ValueError as error:
        cause, _, remedy = str(error).partition("; ")
        raise Fault(f"in '{text[:60]}': {cause}", remedy or None) from None


def loosely(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


class Actions:
    def __init__(self, tools: Mapping[str, Tool], version: int) -> None:
        self.tools, self.version = tools, version
        self.loose: dict[str, list[str]] = {}
        for name in [*tools, *_OURS]:
            self.loose.setdefault(loosely(name), []).append(name)

    def like(self, name: str) -> list[str]:
        key = loosely(name)
        return self.loose.get(key) or self.loose.get(key.removesuffix("action"), [])

    def mentioned(self, text: str) -> bool:
        """Whether a statement that cannot be read may be about a tool."""
        bare = re.sub(STRING, " ", text)
        words = re.findall(r"\w+", bare) + re.findall(r"[\w.-]+", bare)
        return any(map(self.like, words)) or bool(re.search(r"\bexecute\b", bare, re.IGNORECASE))

    def named(self, name: str) -> str:
        found = [other for other in self.like(name) if self.version == 2 or other == name]
        if len(found) > 1:
            raise Fault(f"'{name}' could be {' or '.join(found)}", "rename one of the tools")
        if not found:
            plain = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name.removesuffix("Action"))
            remedy = suggest(plain, [*self.tools, *_OURS], "tools")
            raise Fault(f"the flow runs '{name[:80]}', which no tools source declares", remedy)
        return found[0]

    def read(self, line: Line, tree: Any) -> Execute | Ask | Unattended:
        variable, name, *given = tree.children
        tool, into = self.named(str(name)), variable and variable[1:]
        known = self.tools[tool].properties if tool in self.tools else ["by"] * (tool == _OURS[1])
        arguments = {}
        for key, value in (argument.children for argument in given):
            if key in arguments:
                raise Fault(f"{tool} is given '{key}' twice", "keep one")
            if key not in known:
                remedy = suggest(key, known, "arguments") or "it takes none"
                raise Fault(f"'{key[:80]}' is not an argument of {tool}", remedy)
            arguments[str(key)] = condition(source(value, line.text))
        if tool in self.tools:
            return Execute(tool, arguments, into, line.place)
        if tool == "unattended":
            if into:
                raise Fault("unattended gives no result", f"remove '${into} ='")
            return Unattended(line.place)
        by = arguments["by"].tree if arguments else None
        if by and not (by.op == "value" and isinstance(by.value, str) and by.value):
            raise Fault("'by' must be text in quotes", 'write by="user", by="operator" or a role')
        if not into:
            raise Fault("the person's answer is not kept", "assign it to $ok, and add 'if $ok'")
        return Ask(by.value if by else "user", into, line.place)
