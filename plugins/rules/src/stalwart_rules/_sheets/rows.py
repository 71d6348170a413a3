"""The rows under a header, read into rules."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from stalwart_agents import Tool
from stalwart_agents.plugin import Condition, Fact, Node, Problem, Rule, matching, suggest

from .._logic import BUILT_IN, renamed
from .._quotes import straightened
from .grid import COLUMNS, EFFECTS, HEADER, Grid, word
from .numbers import has_decimal_comma, with_points

# Any other column is an error: a misspelt `when` would make a rule hold always.
_REMARKS = re.compile(
    r"#.*|id|no?|(note|comment|remark|nota|comentario)s?|obs|observac(ao|oes)"
    r"|description|descricao|owner|responsavel|rule|regra"
)
_BY = {"user": "user", "usuario": "user", "operator": "operator", "operador": "operator"}
_DESPITE = {"outside": "outside", "externo": "outside"}
_BROKEN = re.compile(r"#[A-Z/0]+[!?]|#N/[AD]|Err:[0-9]+")


class Rows:
    def __init__(
        self,
        grid: Grid,
        header: int,
        tools: Mapping[str, Tool],
        facts: Mapping[str, Fact],
        problems: list[Problem],
    ) -> None:
        self.grid, self.header, self.tools, self.problems = grid, header, tools, problems
        self.given = BUILT_IN | facts.keys()
        self.titles = grid.rows[header]
        self.columns: dict[str, int] = {}
        self.by_case: dict[str, list[str]] = {}
        for name in tools:
            self.by_case.setdefault(name.casefold(), []).append(name)

    def report(self, number: int, column: int, cause: str, remedy: str | None) -> None:
        title = self.titles.get(column) if number != self.header else None
        where = f"row {number}, column '{title}': " if title else ""
        self.problems.append(Problem(self.grid.place(number, column), where + cause, remedy))

    def rules(self) -> Iterator[Rule]:
        if not self.read_header():
            return
        headings = {at: word(text) for at, text in self.titles.items()}
        when = self.columns.get("when", -1)
        commas = (
            self.grid.delimiter == ";"
            or headings[self.columns["tool"]] != "tool"
            or any(has_decimal_comma(row.get(when, "")) for row in self.grid.rows.values())
        )
        for number, row in self.grid.rows.items():
            again = {at: word(text) for at, text in row.items()} == headings
            if number > self.header and not again and (rule := self.rule(number, row, commas)):
                yield rule

    def read_header(self) -> bool:
        before = len(self.problems)
        for at, title in self.titles.items():
            if name := COLUMNS.get(word(title)):
                if self.columns.setdefault(name, at) != at:
                    self.report(self.header, at, f"the column '{title}' is repeated", "keep one")
            elif not _REMARKS.fullmatch(word(title)):
                remedy = f"{suggest(title, COLUMNS, 'columns')} (remarks go under a '#' heading)"
                self.report(self.header, at, f"there is no column '{title[:60]}'", remedy)
        for name in ("tool", "effect"):
            if name not in self.columns:
                self.report(self.header, min(self.titles), f"no column is '{name}'", HEADER)
        return len(self.problems) == before

    def rule(self, number: int, row: dict[int, str], commas: bool) -> Rule | None:
        cells = {name: row.get(at, "") for name, at in self.columns.items()}
        first = next((row[at] for at in sorted(self.columns.values()) if at in row), "")
        lead = cells["tool"] or ("" if cells["effect"] else first)
        if lead.startswith("#") and not _BROKEN.fullmatch(lead):
            return None
        before = len(self.problems)
        self.check_cells(number, row)
        if len(self.problems) > before or not first:
            return None
        fields: dict[str, Any] = {}
        for name, at in self.columns.items():
            try:
                fields[name] = self.field(name, cells, commas)
            except ValueError as error:
                cause, _, remedy = str(error).partition("; ")
                self.report(number, at, cause, remedy or None)
        if len(self.problems) > before:
            return None
        place = self.grid.place(number, self.columns["when" if cells.get("when") else "tool"])
        return Rule(**fields, place=place)

    def check_cells(self, number: int, row: dict[int, str]) -> None:
        quote = "put quotes around a cell that holds the delimiter"
        for at, text in row.items():
            if at not in self.titles and at > min(self.titles):
                remedy = quote if self.grid.delimiter else "head the column 'notes', or empty it"
                self.report(number, at, f"'{text[:40]}' is under no heading", remedy)
            elif at not in self.columns.values():
                continue
            elif doubt := self.grid.doubts.get((number, at)):
                self.report(number, at, *doubt)
            elif _BROKEN.fullmatch(text):
                self.report(number, at, f"the cell shows the error {text}", "type its value")
        when = self.columns.get("when", -1)
        parts = f"{row.get(when, '')[-1:]},{row.get(when + 1, '')}"
        if self.grid.delimiter == "," and re.fullmatch(r"[0-9],[0-9.]+( (and|or) .*)?", parts):
            self.report(number, when, "a comma in a number has split the cell", quote)

    def field(self, name: str, cells: Mapping[str, str], commas: bool) -> Any:
        """Raises ValueError, with the cause and the remedy."""
        text = cells[name]
        if name == "tool":
            return self.tool(text)
        if name == "effect":
            return _choice(text, EFFECTS, "an effect")
        if not text or (name in ("by", "despite") and text in ("-", "–", "—")):
            return None
        if name == "when":
            return self.recased(Condition.from_text(with_points(straightened(text), commas)), cells)
        if name == "message":
            return text
        needed, effect = "confirm" if name == "by" else "allow", EFFECTS.get(word(cells["effect"]))
        if effect and effect != needed:
            raise ValueError(f"it goes with the effect {needed}, not {effect}; empty the cell")
        if name == "by":
            return _BY.get(word(text), text)
        return _choice(text, _DESPITE, "what a rule can hold despite")

    def tool(self, text: str) -> str:
        if not text:
            raise ValueError("no tool is named; name one in each row, or start a remark with #")
        for name in (text, text.lower()):
            if matching(name, self.tools):
                return name
        if len(found := self.by_case.get(text.casefold(), [])) == 1:
            return found[0]
        remedy = "start a remark with #" if " " in text else suggest(text, self.tools, "tools")
        raise ValueError(f"no tools source declares '{text[:60]}'; {remedy or 'add one'}")

    def recased(self, condition: Condition, cells: Mapping[str, str]) -> Condition:
        """Names in any case; but not beside text in capitals, which may be as wrongly cased."""
        texts = (node.value for node in condition.nodes() if node.op == "value")
        if all(map(str.islower, condition.names)) or any(str(x).isupper() for x in texts):
            return condition
        named = matching(cells["tool"], self.tools) or matching(cells["tool"].lower(), self.tools)
        known = self.given.union(*(self.tools[name].properties for name in named))
        return Condition(renamed(condition.tree, lambda name: Node("name", _cased(name, known))))


def _cased(name: str, known: Collection[str]) -> str:
    found = [other for other in known if other.casefold() == name.casefold()]
    return found[0] if len(found) == 1 else name


def _choice(text: str, choices: Mapping[str, str], what: str) -> str:
    if word(text) not in choices:
        cause = f"'{text[:40]}' is not {what}" if text else "the cell is empty"
        raise ValueError(f"{cause}; write one of: {', '.join(choices)}")
    return choices[word(text)]
