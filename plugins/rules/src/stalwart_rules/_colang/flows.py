"""The lines of a file read into flows. A flow that names a tool must be understood whole."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from stalwart_agents import Tool
from stalwart_agents.plugin import Problem, suggest

from .._logic import TRUE
from .._quotes import STRING
from .actions import Actions, Fault, condition
from .grammar import parse
from .lines import Line
from .statements import Branch, Choice, Do, Exit, Flow, Say, Statement

MAX_CALLS = 8

_ACCEPTED = {
    1: "use execute tool(name=value), if, else if, else, bot, stop, return, pass or do",
    2: "use await ToolAction(name=value), if, elif, else, bot say, abort, return, pass or global",
}
_OUTERMOST = {
    1: "start with 'define flow', 'define subflow', 'define bot' or 'define user'",
    2: "start with 'flow NAME' or 'import core', and indent a flow's lines",
}


@frozen
class _Written:
    name: str
    line: Line
    #: A subflow that is called is only a part of its callers.
    sub: bool = False


def read_flows(
    lines: list[Line], tools: Mapping[str, Tool], problems: list[Problem]
) -> tuple[list[Flow], list[str]]:
    """The flows that give rules, and a line about each of the others."""
    version = 1 if any(re.match(r"define\b", line.text) for line in lines) else 2
    reader = _Reader(version, Actions(tools, version), problems)
    for line in lines:
        try:
            reader.outermost(line)
        except Fault as fault:
            problems.append(Problem(line.place, *fault.args))
    enforced = reader.enforced()
    flows = [reader.flow(name) for name in reader.written if name in enforced]
    parts = {name for name in reader.called if reader.written[name].sub}
    idle = [
        f"{written.line.place}: flow '{name}' names no tool"
        for name, written in reader.written.items()
        if name not in enforced and name not in reader.called
    ]
    return [flow for flow in flows if flow.name not in parts], idle


def _name(text: str | None) -> str:
    return " ".join((text or "").removesuffix(":").split())


class _Reader:
    def __init__(self, version: int, actions: Actions, problems: list[Problem]) -> None:
        self.version, self.actions, self.problems = version, actions, problems
        self.written: dict[str, _Written] = {}
        self.messages: dict[str, str] = {}
        self.flows: dict[str, Flow] = {}
        self.heights: dict[str, int] = {}
        self.called: set[str] = set()
        self.reading: list[str] = []
        self.trees: dict[str, Any] = {}

    def parsed(self, line: Line) -> tuple[str, Any]:
        if line.text not in self.trees:
            self.trees[line.text] = parse(line.text, self.version)
        tree = self.trees[line.text]
        return (tree.data.rstrip("_"), tree) if tree else ("other", None)

    def outermost(self, line: Line) -> None:
        kind, tree = self.parsed(line)
        if kind == "define":
            what, name = tree.children[0], _name("".join(tree.children[1:]))
            if what.endswith("flow"):
                self.add(_Written(name or f"line {line.place.line}", line, what == "subflow"))
            elif (texts := self.texts(line)) and what == "bot":
                self.messages.setdefault(name, texts[0])
        elif kind == "flow":
            self.add(_Written(" ".join(x for x in tree.children if x.type == "NAME"), line))
        elif self.version == 2 and (header := re.match(r"flow\s+(\w[\w ]*)", line.text)):
            self.add(_Written(_name(header[1]), line))  # its parameters matter if it is enforced
        elif kind == "import" and tree.children[0] != "core":
            cause = f"'{line.text[:60]}' would bring in flows that are not compiled"
            raise Fault(cause, "remove it: only 'import core' is accepted")
        elif kind not in ("import", "decorator"):
            raise Fault(f"'{line.text[:60]}' is outside any flow", _OUTERMOST[self.version])
        else:
            self.childless(line)

    def add(self, flow: _Written) -> None:
        first = self.written.setdefault(flow.name, flow)
        if first is not flow:
            cause = f"the flow '{flow.name}' is already on line {first.line.place.line}"
            raise Fault(cause, "rename one")

    def texts(self, line: Line) -> list[str]:
        found = []
        for child in line.descendants():
            if self.parsed(child)[0] == "text":
                found.append(condition(child.text).tree.value)
            else:
                cause = f"'{child.text[:60]}' is not a message"
                self.problems.append(Problem(child.place, cause, "put it in double quotes"))
        return found

    def childless(self, line: Line) -> None:
        if line.children:
            cause = f"this line is indented under '{line.text[:60]}', which takes no lines"
            self.problems.append(Problem(line.children[0].place, cause, "line the two up"))

    def enforced(self) -> set[str]:
        """The flows that name a tool, or that lead to a flow which does."""
        found, callers = set(), dict[str, set[str]]()
        for name, written in self.written.items():
            for line in written.line.descendants():
                kind, tree = self.parsed(line)
                words = re.sub(STRING, " ", line.text)
                if kind == "call":
                    action = tree.children[1]
                    # In 2.x a name with no capital is a flow, and Bot actions only speak.
                    other = self.version == 2 and re.fullmatch(r"[^A-Z]*|\w+BotAction", action)
                    if not other or self.actions.like(action):
                        found.add(name)
                misplaced = kind in ("define", "flow")
                if misplaced or (kind == "other" and self.actions.mentioned(line.text)):
                    found.add(name)
                if kind in ("call", "other", "do") or (kind, self.version) == ("bot", 2):
                    for phrase in _phrases(words) & self.written.keys():
                        callers.setdefault(phrase, set()).add(name)
        waiting = list(found)
        while waiting:
            new = callers.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found

    def flow(self, name: str) -> Flow:
        if name not in self.flows:
            line = self.written[name].line
            if self.parsed(line)[0] == "other":
                cause = f"the parameters of flow '{name}' cannot be read"
                self.problems.append(Problem(line.place, cause, "list $names, with no defaults"))
            body, leading = [], True
            for child in line.children:
                kind = self.parsed(child)[0]
                if kind == "user" and leading:
                    self.texts(child)
                else:
                    body.append(child)
                leading = leading and kind in ("global", "activate")
            self.reading.append(name)
            self.flows[name] = Flow(name, self.block(body), line.place)
            self.reading.pop()
        return self.flows[name]

    def block(self, lines: list[Line]) -> list[Statement]:
        found: list[Statement] = []
        choice = None
        for line in lines:
            kind, tree = self.parsed(line)
            try:
                if kind == "if":
                    found.append(choice := Choice([]))
                if kind not in ("if", "elif", "else"):
                    choice = None
                    found += self.simple(line, kind, tree)
                elif choice:
                    choice.branches.append(self.branch(line, tree))
                    choice = None if kind == "else" else choice
                else:
                    raise Fault(f"this '{kind}' follows no 'if'", "line it up with its 'if'")
            except Fault as fault:
                self.problems.append(Problem(line.place, *fault.args))
        return found

    def branch(self, line: Line, tree: Any) -> Branch:
        try:
            test = condition(tree.children[0].removesuffix(":")) if tree.children else None
            if not line.children:
                raise Fault(f"nothing is indented under '{line.text[:60]}'", "indent its lines")
        except Fault as fault:
            self.problems.append(Problem(line.place, *fault.args))
            test = TRUE
        return Branch(test, self.block(line.children), line.place)

    def simple(self, line: Line, kind: str, tree: Any) -> list[Statement]:
        if kind == "bot":
            return self.bot(line, _name(tree.children[0]), str(tree.children[0]))
        if kind == "user":
            raise Fault(
                "a 'user' line can only open a flow, since no rule can hold a person to it",
                "to wait for a yes, test the result of ask_person",
            )
        if kind not in ("call", "do", "stop", "return", "pass", "global", "activate"):
            cause = f"'{line.text[:60]}' cannot be compiled, and this flow leads to a tool"
            raise Fault(cause, _ACCEPTED[self.version])
        self.childless(line)
        if kind == "call":
            return [self.actions.read(line, tree)]
        if kind == "do":
            return [self.do(_name(tree.children[0]))]
        if kind == "return" and tree.children:
            condition(tree.children[0])
        return [Exit(kind == "stop")] if kind in ("stop", "return") else []

    def do(self, name: str) -> Do:
        if name not in self.written:
            raise Fault(f"there is no flow '{name[:80]}'", suggest(name, self.written, "flows"))
        self.called.add(name)
        if name in self.reading:
            raise Fault(f"the flow '{name}' comes back to itself", "a rule cannot loop: remove it")
        if len(self.reading) <= MAX_CALLS:
            flow, caller = self.flow(name), self.reading[-1]
            self.heights[caller] = max(self.heights.get(caller, 0), self.heights.get(name, 0) + 1)
            if self.heights[caller] <= MAX_CALLS:
                return Do(flow)
        raise Fault(f"flows call each other past the limit of {MAX_CALLS} deep", "flatten them")

    def bot(self, line: Line, name: str, written: str) -> list[Statement]:
        if name == "stop":
            self.childless(line)
            return [Exit(True)]
        own = self.texts(line)
        if quoted := re.fullmatch(rf"(?:\w+\s+)*({STRING})", written):
            return [Say(condition(quoted[1]).tree.value)]
        if not re.fullmatch(r"[\w '.-]+", name):
            raise Fault(f"'{line.text[:60]}' is not one message", "give one text, in quotes")
        if self.version == 2 and f"bot {name}" in self.written:
            return [self.do(f"bot {name}")]
        return [Say(own[0] if own else self.messages.get(name, name))]


def _phrases(text: str) -> set[str]:
    """Each run of words, since a flow's name may have spaces."""
    words = re.findall(r"\$?[\w.-]+", text)[:40]
    ends = range(len(words) + 1)
    return {" ".join(words[a:b]) for a in ends for b in ends[a + 1 :]} | {_name(text[3:])}
