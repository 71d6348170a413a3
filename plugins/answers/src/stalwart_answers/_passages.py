"""Cuts a document's blocks into passages of whole sentences."""

from __future__ import annotations

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen
from sentencex import segment  # type: ignore[import-untyped]

from ._blocks import Block
from ._wording import say

# In words. Shorter paragraphs are joined, and longer ones are cut.
_FEWEST, _MOST = 40, 220
_LONGEST_SENTENCE = 1200  # characters
_LONGEST_HEADING = 200
_LIST_ITEM, _LIST = 15, 100
_UNPRINTABLE = re.compile(
    "\x1b\\[[\\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\ud800-\udfff\ufeff]"
)
_ONLY_A_NUMBER = re.compile(r"(?:- )?(?:(?:Art\.? ?|§ ?)?[\d.]{1,8}[º°]?\.?|[a-z][.)])\s*")
_PRONOUN = re.compile(r"(?:It|They|This|That|These|He|She|El[ae]s?|Iss[oa]|Es[st][ea]s?)\b")


@frozen
class Passage:
    #: The nearest heading, or the page, or else the number of the paragraph.
    place: str
    headings: tuple[str, ...]
    #: Each with the white space that follows it.
    sentences: tuple[str, ...]


def passages(blocks: Iterable[Block], language: str) -> Iterator[Passage]:
    numbered = enumerate(blocks, 1)
    for (path, page), section in itertools.groupby(numbered, lambda n: (n[1].headings, n[1].page)):
        headings = tuple(_clean(heading)[:_LONGEST_HEADING] for heading in path)
        for number, sentences in _joined(_paragraphs(section, language)):
            place = say(language, "page" if page else "paragraph", number=page or number)
            for part in _cut(sentences):
                yield Passage(headings[-1] if headings else place, headings, tuple(part))


def _clean(text: str) -> str:
    """Plain spaces only: the segmenter panics on some wide ones."""
    return " ".join(unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text)).split())


def _size(sentences: Iterable[str]) -> int:
    return sum(len(sentence.split()) for sentence in sentences)


def _sentences(text: str, language: str) -> list[str]:
    found: list[str] = []
    for piece in segment(language, text):
        # The segmenter takes an abbreviation that it does not know, or "1.", for an end.
        if found and (piece[:1].islower() or _ONLY_A_NUMBER.fullmatch(found[-1])):
            found[-1] += piece
        else:
            found.append(piece)
    parts = [
        part.strip()
        for one in found
        for part in (
            textwrap.wrap(one, _LONGEST_SENTENCE) if len(one) > _LONGEST_SENTENCE else [one]
        )
        if part.strip()
    ]
    return [f"{part} " for part in parts[:-1]] + [f"{part}\n" for part in parts[-1:]]


def _paragraphs(
    section: Iterable[tuple[int, Block]], language: str
) -> Iterator[tuple[int, list[str]]]:
    """A list stays with the words that lead to it. Its short items make one sentence with them."""
    first, held = 0, list[str]()
    led = gathering = False
    for number, block in section:
        if not (text := _clean(block.text)):
            continue
        short = block.item and _size([text]) <= _LIST_ITEM
        if short and gathering and _size(held[-1:]) < _LIST:
            held[-1] += f"- {text}\n"
            continue
        if not (block.item and led):
            if held:
                yield first, held
            first, held, led = number, [], text.endswith(":")
        held += _sentences(f"- {text}" if block.item else text, language)
        gathering = text.endswith(":") or (short and (led or text[-1] not in ".!?"))
    if held:
        yield first, held


def _joined(paragraphs: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    first, held = 0, list[str]()
    for number, sentences in paragraphs:
        first = first if held else number
        held += sentences
        if _size(held) >= _FEWEST and not leads(held[-1]):
            yield first, held
            held = []
    if held:
        yield first, held


def leads(sentence: str) -> bool:
    """Whether it only introduces the next one: a question, a lead-in or an unmarked heading."""
    text = sentence.strip()
    title = len(text.split()) <= 6 and text[-1].isalpha() and not re.search(r"[:\n]|^- ", text)
    return text.endswith(("?", ":")) or title


def leans(sentences: Sequence[str], at: int) -> bool:
    """Whether a sentence's subject is in the one before it, in the same paragraph."""
    return at > 0 and sentences[at - 1].endswith(" ") and bool(_PRONOUN.match(sentences[at]))


def _cut(sentences: list[str]) -> Iterator[list[str]]:
    """Into parts of about the same size."""
    total = _size(sentences)
    target, held, size = total / -(-total // _MOST), list[str](), 0
    for sentence in sentences:
        held.append(sentence)
        size += _size([sentence])
        if size >= _MOST or (size >= target and not leads(sentence)):
            yield held
            held, size = [], 0
    if held:
        yield held
