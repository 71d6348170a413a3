"""The stretches of a clause that could be values, each with the words around it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import pairwise
from typing import Any

from attrs import Factory, define, evolve

from ._clauses import Clause
from ._dictionary import NOTHING
from ._index import Profile
from ._slots import Slot
from ._tokens import ORDINALS, Token

LINKS = frozenset({"from", "to", "above", "below", "in", "on", "for", "by", "with", "about", "of"})
_SKIPPED = frozenset({"the", "article", "pointer", "all"})
_GLUE = {":", "=", "#", "(", "[", "is", "are", "be", "being", "equals", "was"}
_JOINERS = {"of", "de", "da", "do", "dos", "das", "&"}
_DENIALS = {"no", "not", "without", "non", "sem", "nao", "excluding"}
_LONGEST_NAME = 5


@define(eq=False)
class Mention:
    #: A token's kind, or `proper` (capitalised), `phrase`, `prose`, `choice`, `flag`, `reference`.
    kind: str
    tokens: list[Token]
    text: str
    readings: tuple[Any, ...] = ()
    leans: bool = False
    #: The words before it that may say what it is, and those after it.
    label: list[Token] = Factory(list)
    unit: list[Token] = Factory(list)
    #: The roles of the preposition that governs it, and `naming` after "called".
    link: frozenset[str] = NOTHING
    #: Whether the label stands right before it, and whether it is the verb's own object.
    tight: bool = False
    direct: bool = False
    #: The one slot that it can fill, if it is a choice or a flag.
    slot: Slot | None = None
    #: Tokens that it uses and that another mention may use too: one date for two times.
    shared: list[Token] = Factory(list)


def _around(clause: Clause, kind: str, first: int, last: int) -> Mention:
    tokens = clause.tokens
    found = Mention(kind, tokens[first : last + 1], clause.words(tokens[first], tokens[last]))
    if kind == "quote":
        found.text = found.text[1:-1]
    at, link = first - 1, NOTHING
    while at >= 0 and tokens[at] not in clause.acting:
        token = tokens[at]
        if token.roles & LINKS and not (token.key == "a" and tokens[at - 1] in clause.acting):
            link |= token.roles & LINKS
        elif "naming" in token.roles:
            link |= {"naming"}
        elif not (token.key in _GLUE or token.roles & _SKIPPED or _is_tag(tokens, at)):
            break
        at -= 1
    found.tight = not link & LINKS
    while at >= 0 and len(found.label) < 3 and tokens[at] is not clause.verb:
        if not (tokens[at].content or (len(tokens[at].key) == 1 and tokens[at].kind == "word")):
            break
        if found.label and not tokens[at].content:
            break
        found.label.append(tokens[at])
        at -= 1
    while found.tight and found.label and at >= 0 and tokens[at].roles & (LINKS | _SKIPPED):
        if not (tokens[at].key == "a" and tokens[at - 1] in clause.acting):
            link |= tokens[at].roles & LINKS
        at -= 1
    found.link = link
    found.direct = not link and not found.label and at >= 0 and tokens[at] in clause.acting
    if found.direct and kind in ("number", "code") and tokens[at].word.thing:
        found.label.append(tokens[at])  # "order 4411" may have no verb at all
    for token in tokens[last + 1 : last + 3]:
        if not token.content:
            break
        found.unit.append(token)
    if tokens[last].key in ORDINALS and found.unit:  # "first floor" keeps its noun
        found.text = clause.words(tokens[first], found.unit[0])
    return found


def _is_tag(tokens: list[Token], at: int) -> bool:
    """The "number" of "order number 4411"."""
    return "tag" in tokens[at].roles and at > 0 and tokens[at - 1].content


def shared_mentions(clause: Clause, now: datetime) -> list[Mention]:
    """Those that are the same whatever the tool."""
    tokens, found = clause.tokens, []
    for at, token in enumerate(tokens):
        if token.is_value:
            found.append(mention := _around(clause, token.kind, at, at))
            mention.readings, mention.leans = token.readings, token.leans
        elif token.roles & {"pronoun", "pointer"}:
            named = "pointer" in token.roles and at + 1 < len(tokens) and tokens[at + 1].content
            found.append(_around(clause, "reference", at, at + named))
    names = list(_runs(tokens, lambda t: t.capital and t not in clause.acting))
    found += [_around(clause, "proper", first, last) for first, last in names]
    for (first, last), (after, end) in pairwise(names):
        if after == last + 2 and tokens[last + 1].key == ",":
            found.append(_around(clause, "proper", first, end))
    return found + list(_moments(found, now))


def _runs(tokens: list[Token], belongs: Callable[[Token], bool]) -> Iterator[tuple[int, int]]:
    at = 0
    while at < len(tokens):
        if belongs(tokens[at]) and (tokens[at].content or len(tokens[at].key) > 1):
            first = at
            while at + 1 < len(tokens):
                if belongs(tokens[at + 1]):
                    at += 1
                elif (
                    tokens[at + 1].key in _JOINERS
                    and at + 2 < len(tokens)
                    and belongs(tokens[at + 2])
                ):
                    at += 2
                else:
                    break
            if at > first or tokens[at].content:
                yield first, at
        at += 1


def _moments(mentions: list[Mention], now: datetime) -> Iterator[Mention]:
    """Each time of day with its date, and each period as its two ends."""
    dates = [mention for mention in mentions if mention.kind == "date"]
    for mention in mentions:
        if mention.kind == "time" and dates:
            start = mention.tokens[0].start
            day = min(dates, key=lambda d: max(start - d.tokens[0].end, d.tokens[0].start - start))
            lead = day if day.tokens[0].start < start and mention.link <= {"in", "the"} else mention
            yield evolve(
                mention,
                kind="moment",
                readings=tuple(
                    datetime.combine(one, time, now.tzinfo)
                    for one in day.readings
                    for time in mention.readings
                ),
                leans=day.leans and len(mention.readings) == 1,
                label=lead.label,
                link=lead.link,
                shared=day.tokens,
            )
        elif mention.kind == "period" and not mention.link & {"above", "below"}:
            for end, side in enumerate(("above", "below")):
                days = tuple(reading[end] for reading in mention.readings)
                link = frozenset({side})
                yield Mention("date", [], mention.text, days, link=link, shared=mention.tokens)


def own_mentions(clause: Clause, profile: Profile, slots: list[Slot]) -> list[Mention]:
    """Those that depend on the tool: its choices and flags, and the words that it does not have."""
    tokens, found = clause.tokens, []
    for slot in slots:
        if slot.kind == "choice":
            found += _choices(clause, slot)
        elif slot.kind == "flag":
            found += _flags(clause, slot, profile)
    kinds = {slot.kind for slot in slots}
    if not kinds & {"text", "prose"}:
        return found

    def foreign(token: Token) -> bool:
        plain = token.content and not token.roles and token not in clause.acting
        return plain and (token.capital or not profile.weight(token.word))

    for first, last in _runs(tokens, foreign):
        capitals = [token.capital for token in tokens[first : last + 1] if token.content]
        if not all(capitals):
            for start, end in _runs(tokens[first : last + 1], _may_be_a_name):
                found += _phrase(clause, first + start, first + end)
        if "prose" in kinds:
            found.append(_around(clause, "prose", first, _prose_end(clause, last, profile, kinds)))
    labels = NOTHING.union(*(slot.keys for slot in slots if slot.kind == "prose"))
    for at, token in enumerate(tokens[:-2]):  # "with the title go to sleep" starts at a small word
        if token.word.keys & labels and tokens[at + 1].roles & {"filler", "vague"}:
            found.append(
                _around(clause, "prose", at + 1, _prose_end(clause, at + 1, profile, kinds))
            )
    return found


def _may_be_a_name(token: Token) -> bool:
    verbal = token.key.endswith("ed") and len(token.key) > 5
    return token.content and not token.capital and not verbal


def _phrase(clause: Clause, first: int, last: int) -> list[Mention]:
    tokens = clause.tokens
    if last - first >= _LONGEST_NAME:
        return []
    if first and tokens[first - 1].key == "to" and tokens[first].word.form == "base":
        return []
    return [_around(clause, "phrase", first, last)]


def _prose_end(clause: Clause, last: int, profile: Profile, kinds: set[str]) -> int:
    """Free text runs on until a preposition or a comma brings in something else of the tool's."""
    tokens, parted = clause.tokens, False
    for at in range(last + 1, len(tokens)):
        token = tokens[at]
        if token.kind == "tail" or token.key in (".", "?", "!", ";", "\n"):
            break
        if token.kind in ("date", "time", "moment", "email"):
            if kinds & {token.kind, "moment"}:
                break
        elif parted and token.content and profile.weight(token.word):
            break
        if token.content or token.is_value:
            last, parted = at, False
        else:
            parted |= token.key == "," or bool(token.roles & (LINKS | {"and"}))
    return last


def _choices(clause: Clause, slot: Slot) -> list[Mention]:
    tokens, found = clause.tokens, []
    said = {
        key for token in tokens for key in (token.key.strip("\"'"), token.unit, *token.word.keys)
    }
    for value, words in slot.choices:
        if str(value).lower() not in said and all(said.isdisjoint(w.word.keys) for w in words):
            continue
        for at, token in enumerate(tokens):
            if token.kind == "quote":
                size = int(token.key[1:-1] == str(value).lower())
            else:
                size = _spells(tokens, at, words, str(value).lower())
            if size:
                mention = _around(clause, "choice", at, at + size - 1)
                mention.readings, mention.slot = (value,), slot
                mention.leans = any(token.word.stem != word.word.stem for word in words[:1])
                mention.leans &= token.kind == "word" and size == 1
                if token.kind == "number" and token.unit:  # the currency of an amount
                    mention.tokens, mention.shared = [], [token]
                found.append(mention)
    return found


def _spells(tokens: list[Token], at: int, words: list[Token], value: str) -> int:
    """How many tokens from here on say a choice, in its own words or in others."""
    token = tokens[at]
    if token.kind != "word":
        said = token.key == value or (len(words) == 1 and token.unit in words[0].word.senses)
        return int(said and token.kind != "mark")
    if len(words) == 1 and not token.content:  # "on" is a choice only where it brings nothing in
        ends = at + 1 == len(tokens) or not tokens[at + 1].roles & _SKIPPED
        return int(token.key == value and (token.capital or not token.roles & _SKIPPED) and ends)
    if len(words) == 1:
        if (
            words[0].word.thing
            and token.word.thing != words[0].word.thing
            and token.word.form == "base"
        ):
            return 0  # "check" is not "checking"
        return int(not token.word.keys.isdisjoint(words[0].word.keys))
    wanted = [word for word in words if word.content or word.kind != "word" or word.key in _DENIALS]
    window = [t for t in tokens[at : at + 2 * len(words)] if t.content or t.is_value or t is token]
    window = window[: len(wanted)]
    if not wanted or len(window) < len(wanted):
        return 0
    same = all(any(t.word.keys & w.word.keys or t.key == w.key for t in window) for w in wanted)
    return tokens.index(window[-1]) - at + 1 if same else 0


def _flags(clause: Clause, slot: Slot, profile: Profile) -> list[Mention]:
    tokens = clause.tokens
    own = NOTHING.union(*(word.word.keys for word in profile.objects))
    terms = [keys for keys, _ in slot.terms if not keys & own]
    hits = [
        at
        for at, token in enumerate(tokens)
        if token is not clause.verb and any(token.word.keys & keys for keys in terms)
    ]
    if not hits or not all(any(tokens[at].word.keys & keys for at in hits) for keys in terms):
        return []
    first, last, value = hits[0], min(hits[-1], hits[0] + len(terms)), True
    used = tokens[first : last + 1]
    for token in reversed(tokens[max(first - 4, 0) : first]):
        if token.key in _DENIALS:
            used, value = [token, *used], False
        if token.key in _DENIALS or token.kind != "word" or "and" in token.roles:
            break
    for token in tokens[last + 1 : last + 4]:
        if token.roles & {"yes", "no"} and (token.key != "on" or token is tokens[-1]):
            used, value = [*used, token], value == ("yes" in token.roles)
        if token.key not in _GLUE and token.key not in ("to", "set", "para", "como"):
            break
    return [Mention("flag", used, clause.words(used[0], used[-1]), (value,), slot=slot)]
