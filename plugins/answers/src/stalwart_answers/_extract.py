"""Chooses the one or two sentences that answer a question."""

from __future__ import annotations

import re
from collections.abc import Sequence

from attrs import frozen

from ._passages import leads, leans
from ._search import Hit
from ._terms import folded
from ._wording import say

# What a sentence gains by holding the kind of thing asked for, and by following the best one.
_KIND, _NEXT = 0.15, 0.1
# A second sentence is quoted if it is worth this much of the first.
_SECOND = 0.75

_NUMBER = (
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}ty"
    r"|hundreds?|thousands?|millions?|half|free|dois|duas|tres|quatro|cinco|seis|sete|oito|nove"
    r"|dez|[od]o?n?ze|quinze|vinte|trinta|\w+enta|cem|mil|metade|gratis)\b"
)
_TIME = (
    r"\b\d{4}\b|\d[:/h]\d|\b(?:century|years?|months?|weeks?|\w*days?|hours?|after|before|when|until|during"
    r"|seculo|anos?|mes|meses|semanas?|dias?|horas?|apos|antes|quando|ate|durante)\b"
)
_CAUSE = r"\b(?:because|due to|since|so that|in order|reason|porque|pois|devido|a fim de|razao)\b"
_DENIAL = r"\b(?:not|cannot|never|except|nao|nunca|exceto)\b|n['’]t\b"
#: How a question asks for a kind of answer, and what a sentence of that kind holds.
_KINDS = [
    (re.compile(asks), re.compile(holds))
    for asks, holds in [
        (r"\bhow (?:many|much|old|far)\b|\bwhat percent|\bquant[oa]s?\b(?! tempo)", _NUMBER),
        (r"\bhow (?:long|soon|often)\b|\bquanto tempo\b|\bprazo\b", _TIME),
        (r"^\W*(?:when|quando)\b|\b(?:what|which|que|qual) (?:year|date|time|ano|data)\b", _TIME),
        (r"^\W*(?:why|por ?que)\b", _CAUSE),
        (_DENIAL, _DENIAL),
    ]
]
_LEAD_IN, _ITEM = re.compile(r":\n"), re.compile("^- ", re.MULTILINE)
#: A sentence, as the rank of its passage and its position there.
_Spot = tuple[int, int]


@frozen
class Quote:
    text: str
    file: str
    place: str


def extract(question: str, hits: Sequence[Hit]) -> list[Quote]:
    """`hits` is not empty. Sentences of one passage come in their own order."""
    wanted = [holds for asks, holds in _KINDS if asks.search(folded(question))]
    worth: dict[_Spot, float] = {}
    for rank, hit in enumerate(hits):
        for at, (sentence, match) in enumerate(zip(hit.sentences, hit.matches, strict=True)):
            if at and leads(hit.sentences[at - 1]):
                match = max(match, hit.matches[at - 1])
            fits = any(holds.search(folded(sentence)) for holds in wanted)
            if not leads(sentence) or at == len(hit.sentences) - 1:
                worth[rank, at] = match + hit.score - hits[0].score + _KIND * fits
    rank, at = first = max(worth, key=worth.__getitem__)
    if (needed := _needs(hits[rank].sentences, at)) is not None:
        chosen = [(rank, needed), first]
    elif second := _second(first, worth, hits):
        chosen = sorted([first, second]) if second[0] == rank else [first, second]
    else:
        chosen = [first]
    return [Quote(hits[r].sentences[a].strip(), hits[r].file, hits[r].place) for r, a in chosen]


def _needs(sentences: Sequence[str], at: int) -> int | None:
    """The earlier sentence without which this one would mislead, or mean nothing."""
    if at and (leads(sentences[at - 1]) or leans(sentences, at)):
        return at - 1
    if sentences[at].startswith("- "):
        return max((n for n in range(at) if _LEAD_IN.search(sentences[n])), default=None)
    return None


def _second(first: _Spot, worth: dict[_Spot, float], hits: Sequence[Hit]) -> _Spot | None:
    rank, at = first
    said = hits[rank].sentences[at].strip()
    others = {
        (r, a): value + _NEXT * ((r, a) == (rank, at + 1))
        for (r, a), value in worth.items()
        if hits[r].sentences[a].strip() != said
        and ((needed := _needs(hits[r].sentences, a)) is None or (r, needed) == first)
    }
    second = max(others, key=others.__getitem__, default=None)
    return second if second and others[second] >= _SECOND * worth[first] else None


def joined(quotes: Sequence[Quote]) -> str:
    """On one line, unless that would make a row or a list run into its neighbour."""
    lines = "\n".join(quote.text for quote in quotes)
    if len(_ITEM.findall(lines)) > 1 or ":\n- " in lines:
        return lines
    texts = [quote.text.removeprefix("- ") for quote in quotes]  # one item alone is no list
    prose = all(re.search(r"[.!?][\"'”’)]?$", text) for text in texts)
    return (" " if prose else "\n").join(texts)


def with_sources(quotes: Sequence[Quote], language: str) -> str:
    sources = (say(language, "source", file=quote.file, place=quote.place) for quote in quotes)
    return "\n".join([joined(quotes), "", *dict.fromkeys(sources)])
