"""A file as statements nested by indentation, without comments and docstrings."""

from __future__ import annotations

import re
from collections.abc import Iterator

from attrs import Factory, define

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Place, Problem

from .._quotes import STRING, as_seen, straightened

MAX_DEPTH = 40
MAX_LINE = 20_000

_PIECE = re.compile(
    rf'(?P<long>"""[\s\S]*?""")|(?P<unclosed>""")|{STRING}|(?P<comment>#.*)|(?P<join>\\[ \t]*\n)'
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<end>\n)|\w+|[ \t]+|."
)
_CARRIES_ON = re.compile(r"(and|or)\s")


@define
class Line:
    text: str
    place: Place
    indent: str
    children: list[Line] = Factory(list)

    def descendants(self) -> Iterator[Line]:
        for child in self.children:
            yield child
            yield from child.descendants()


def outline(text: str, file: str, problems: list[Problem]) -> list[Line]:
    """The outermost lines. Raises AgentFileError where the rest of the file cannot be trusted."""
    top = Line("", Place(file), "")
    stack = [top]
    for line in _joined(_lines(text, file)):
        while len(stack) > 1 and not _deeper(line.indent, stack[-1].indent):
            stack.pop()
        siblings = stack[-1].children
        if siblings and siblings[0].indent != line.indent:
            cause = "this line's indentation matches no line above it"
            problems.append(Problem(line.place, cause, "line it up, and do not mix in tabs"))
            line.indent = siblings[0].indent
        if len(stack) > MAX_DEPTH:
            cause = f"nesting is past the limit of {MAX_DEPTH} levels"
            raise AgentFileError([*problems, Problem(line.place, cause, "flatten it")])
        siblings.append(line)
        stack.append(line)
    return top.children


def _deeper(indent: str, other: str) -> bool:
    return indent != other and indent.startswith(other)


def _joined(lines: Iterator[Line]) -> list[Line]:
    """A condition may be broken before or after an `and` or an `or`."""
    found: list[Line] = []
    for line in lines:
        last = found[-1] if found and line.indent else None
        if last and (_CARRIES_ON.match(line.text) or _is_cut(last.text)):
            last.text += f" {line.text}"
            _check_length(last.text, last.place)
        else:
            found.append(line)
    return found


def _is_cut(text: str) -> bool:
    return text.startswith(("if ", "elif ", "else if ")) and text.endswith((" and", " or"))


def _check_length(text: str, place: Place) -> None:
    if len(text) > MAX_LINE:
        cause = f"the line is longer than the limit of {MAX_LINE} characters"
        raise AgentFileError(Problem(place, cause, "split it"))


def _lines(text: str, file: str) -> Iterator[Line]:
    written = as_seen(text).split("\n")
    for at, one in enumerate(written, 1):
        _check_length(one, Place(file, at))
    pieces: list[str] = []
    start, number, depth = 1, 1, 0
    for found in _PIECE.finditer("\n".join(map(straightened, written)) + "\n\n"):
        kind, piece = found.lastgroup, found[0]
        if kind == "unclosed":
            raise AgentFileError(
                Problem(Place(file, number), "this docstring never ends", 'close it with """')
            )
        number += piece.count("\n")
        depth = max(0, depth + (kind == "open") - (kind == "close"))
        if kind == "end" and not depth:
            whole = "".join(pieces)
            _check_length(whole, Place(file, start))
            if body := whole.strip():
                yield Line(body, Place(file, start), whole[: len(whole) - len(whole.lstrip())])
            pieces, start = [], number
        elif kind == "long":
            if "".join(pieces[:3]).strip():  # else it is a docstring
                pieces.append('"{}"'.format(" ".join(piece[3:-3].split()).replace('"', '\\"')))
        elif kind != "comment":
            pieces.append(" " if kind in ("end", "join") else piece)
    if depth:
        raise AgentFileError(
            Problem(Place(file, start), "a bracket on this line is never closed", "close it")
        )
