"""Paragraphs from lines that were broken to fit a width, as in a text file or on a PDF page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ._blocks import Block

_BULLET = re.compile(r"[-*•◦▪–\uf0a7\uf0b7]\s+|[•\uf0b7]")
_NUMBERED = re.compile(r"(?:\d{1,2}|[a-z])[.)]\s")
_WIDEST_WRAP = 140


def paragraphs(lines: Sequence[str], page: int | None = None) -> Iterator[Block]:
    lines = [" ".join(line.split()) for line in lines]
    # Where lines are longer than any wrapped one, each is a paragraph.
    width = max([60, *map(len, lines)])
    wrapped = width <= _WIDEST_WRAP or page is not None
    held: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if any(map(str.isalnum, line)):
            held.append(line)
        listed = _BULLET.match(following) or (
            _NUMBERED.match(following) and (line.endswith((":", ".", ";")) or _NUMBERED.match(line))
        )
        full = wrapped and len(line) + len(following.partition(" ")[0]) >= 0.75 * width
        runs_on = following[:1].islower() or full
        if held and (listed or not runs_on or not any(map(str.isalnum, following))):
            text, held = " ".join(held), []
            bullet = _BULLET.match(text)
            item = bool(bullet or _NUMBERED.match(text))
            yield Block(text[bullet.end() :] if bullet else text, page=page, item=item)
