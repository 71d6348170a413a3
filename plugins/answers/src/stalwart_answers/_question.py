"""A question as the index sees it: its terms, what each weighs, and their other spellings."""

from __future__ import annotations

import itertools
import math

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from ._store import Snapshot
from ._terms import framing, terms

_MOST_TERMS = 48
# Rarity is reckoned as if there were 20 more passages, and has a ceiling. So the weights in a
# leaflet and in a library are alike.
_PRIOR, _HEAVIEST = 20, 8.0
_FRAMING = 0.2
# Every question counts as having this much of a term that nothing holds: one or two words match
# by chance far more often than five do.
_DOUBT = 0.3
_KIN, _TYPO = 0.6, 0.8
_MOST_SPELLINGS = 6


@frozen
class Question:
    #: Term -> its share of the question. The shares add up to at most 1.
    shares: dict[str, float]
    #: A term of the index -> the question's terms that it stands for, and how well.
    spellings: dict[str, dict[str, float]]
    #: The terms that stand side by side in it.
    pairs: set[frozenset[str]]
    #: For each passage, its BM25 score over the most that any could have.
    bm25: NDArray[np.float32]


def read(text: str, index: Snapshot, initials: dict[str, list[str]]) -> Question:
    """`initials` keeps the index's terms by their first letter, from one question to the next."""
    language, size = index.about.language, index.about.passages
    asked = terms(text, language)
    distinct = list(dict.fromkeys(asked))
    weights: dict[str, float] = {}
    spellings: dict[str, dict[str, float]] = {}
    bm25 = np.zeros(size, np.float32)
    for term in distinct[:_MOST_TERMS]:
        best, holders = np.zeros(size, np.float32), 0.0
        for spelling, worth in _spellings(term, index, initials).items():
            ids, scores = index.postings(spelling)
            idf = math.log(1 + (size - len(ids) + 0.5) / (len(ids) + 0.5))
            best[ids] = np.maximum(best[ids], scores * (worth / idf))
            holders = holders or len(ids)
            spellings.setdefault(spelling, {})[term] = worth
        weights[term] = _weight(holders, size) * (_FRAMING if term in framing(language) else 1)
        bm25 += best * weights[term]
    total = sum(weights.values()) + _weight(0, size) * (len(distinct[_MOST_TERMS:]) + _DOUBT)
    pairs = {frozenset(pair) for pair in itertools.pairwise(asked) if pair[0] != pair[1]}
    shares = {term: weight / total for term, weight in weights.items()}
    return Question(shares, spellings, pairs, bm25 / total)


def _weight(holders: float, size: int) -> float:
    """How rare a term is. One that no passage holds weighs most."""
    return min(math.log((size + _PRIOR) / (holders + 0.5)), _HEAVIEST)


def _spellings(term: str, index: Snapshot, initials: dict[str, list[str]]) -> dict[str, float]:
    """The term; its kin that the stemmer keeps apart; and, if it is unknown, a slip's source."""
    found = {term: 1.0} if len(index.postings(term)[0]) else {}
    if len(term) < 4 or not term.isalpha():
        return found
    if not found and len(term) > 4:
        if term[0] not in initials:
            initials[term[0]] = index.terms_from(term[0])
        slips = process.extract(
            term,
            initials[term[0]],
            scorer=OSA.distance,
            score_cutoff=1 + (len(term) > 8),
            limit=2,
        )
        found = {other: _TYPO for other, _, _ in slips}
    for other in sorted(index.terms_from(term[:4]), key=len):
        shared = Prefix.similarity(term, other)
        stem = shared == min(len(term), len(other)) and abs(len(term) - len(other)) <= shared - 2
        if len(found) < _MOST_SPELLINGS and (stem or shared >= max(6, len(term) - 2)):
            found.setdefault(other, _KIN)
    return found
