"""Gives the mentions of a clause to the slots of one tool: by type, by name, then by position."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from attrs import Factory, define, evolve

from ._clauses import Clause
from ._dictionary import NOTHING
from ._index import Profile
from ._mentions import Mention, own_mentions
from ._slots import Slot
from ._tokens import Token
from ._values import fit

#: Two ways to fill the slots that score this close are both possible.
_TIE, _TEXT_TIE = 0.25, 0.75
_BEAM = 8
_WORDS = ("proper", "phrase", "prose")
_SIDES = {"from": {"from", "above"}, "to": {"to", "below"}}
_SEPARATORS = {",", "and", "e", "&"}


@define(eq=False)
class Option:
    slot: Slot
    mention: Mention
    score: float
    readings: list[Any]
    #: How much of the score comes from the words around it, and not from its type.
    evidence: float
    #: The tokens that it takes up, as bits.
    mask: int = 0

    @property
    def guessed(self) -> bool:
        """Whether it is mere words or digits, with nothing to show that they are this slot's."""
        words = self.mention.kind == "phrase" or (
            self.mention.kind == "prose" and not self.mention.tokens[0].capital
        )
        digits = self.mention.kind == "number" and self.slot.kind == "text" and not self.slot.refers
        return self.evidence < (1.2 if digits else words)


@define
class Filling:
    values: dict[str, Any] = Factory(dict)
    #: The slots to ask about, each with its readings where it has several.
    doubts: dict[str, list[Any]] = Factory(dict)
    #: The slots that "it" or "that order" stands for.
    references: dict[str, Mention] = Factory(dict)
    options: list[Option] = Factory(list)
    #: The tokens that the values account for, with their labels and units.
    used: set[Token] = Factory(set)


def fill(
    clause: Clause,
    mentions: list[Mention],
    profile: Profile,
    slots: list[Slot],
    asked: Sequence[str] = (),
) -> Filling:
    """`asked` names the slots that the clause is an answer to, in the order of the question."""
    mentions = [*_telling(mentions, profile), *own_mentions(clause, profile, slots)]
    bits = {token: 1 << at for at, token in enumerate(clause.tokens)}
    scene = _Scene(clause, profile, slots, mentions, asked)
    beam: list[tuple[float, int, list[Option]]] = [(0.0, 0, [])]
    for slot in slots:
        options = [option for mention in mentions if (option := scene.option(slot, mention))]
        if slot.many:
            options = _lists(options, clause)
        for option in options:
            option.mask = sum(bits[token] for token in option.mention.tokens)
        if options := [option for option in options if option.score > 0]:
            beam += [
                (score + option.score, mask | option.mask, [*taken, option])
                for score, mask, taken in beam
                for option in options
                if not mask & option.mask
            ]
            beam = sorted(beam, key=lambda state: -state[0])[: _BEAM * 2]
    top, _, best = beam[0]
    tied = [
        taken
        for score, _, taken in beam[:_BEAM]
        if score > top - (_TEXT_TIE if _swaps_text(best, taken) else _TIE)
    ]
    return _settled(tied, by_position=not profile.changes or len(asked) > 1)


def _swaps_text(best: list[Option], other: list[Option]) -> bool:
    """Whether some words go to another slot. Types tell little there, so the tie is wider."""
    slots = {option.mention: option.slot for option in best if option.slot.kind == "text"}
    return any(slots.get(option.mention, option.slot) is not option.slot for option in other)


def _telling(mentions: list[Mention], profile: Profile) -> list[Mention]:
    """Without capitalised words that only name the tool."""
    return [
        mention
        for mention in mentions
        if mention.kind != "proper"
        or not all(profile.weights.get(token.word.stem, 0) >= 0.6 for token in mention.tokens)
    ]


class _Scene:
    def __init__(
        self,
        clause: Clause,
        profile: Profile,
        slots: list[Slot],
        mentions: list[Mention],
        asked: Sequence[str],
    ) -> None:
        self.clause, self.profile, self.asked = clause, profile, asked
        self.sides = {slot.side for slot in slots}
        self.numbers = sum(mention.kind in ("number", "code") for mention in mentions)
        self.sets = bool(clause.acts & {":update", ":increase", ":decrease", ":rename", ":move"})
        self.own = NOTHING.union(*(word.word.keys for word in profile.objects))
        # The words of each slot's description, but for those that most slots have.
        shared = Counter(key for slot in slots for key in slot.hints)
        common = {key for key, count in shared.items() if count > max(len(slots) / 2, 1)}
        self.hints = {slot: slot.hints - common for slot in slots}

    def _two_before(self, token: Token) -> frozenset[str]:
        """The keys of "request" in "leave request" and in "solicitação de férias"."""
        at = self.clause.tokens.index(token)
        return NOTHING.union(*(t.word.keys for t in self.clause.tokens[max(at - 2, 0) : at]))

    def option(self, slot: Slot, mention: Mention) -> Option | None:
        found = fit(slot, mention, self.profile.changes)
        if found is None:
            return None
        labels = mention.label
        if self.profile.changes and labels and labels[0] is self.clause.verb:
            labels = []
        hints = self.hints[slot] if mention.kind not in ("phrase", "prose") else NOTHING
        label = _named(slot, hints, labels, mention.tight or "of" in mention.link)
        unit = _named(slot, hints, mention.unit, mention.kind in ("number", "choice", "phrase"))
        link = self._link(slot, mention)
        if link is None or (not label and self._mislabelled(slot, mention)):
            return None
        if slot.kind == "number" and mention.tokens[0].unit == "%" and not (label or unit):
            bounded = slot.schema.get("maximum") in (1, 100) or "100" in slot.about
            if not (bounded or slot.percent or slot.keys & {":rate", ":discount"}):
                return None
        evidence = label + unit + link
        if slot.kind == "text" and len(mention.text) > 2 and mention.text.lower() in slot.about:
            evidence += 1.5  # its description gives this very value as an example
        if slot.kind == "text" and mention.kind == "proper" and len(mention.tokens) > 1:
            evidence += 2.0 * any(token.word.keys & slot.owner for token in mention.tokens)
        score = found[0] + evidence + (0.5 if slot.required else -0.9)
        if not slot.required and mention.kind in _WORDS and evidence < 1 and not self.asked:
            score -= 0.4
        if slot.kind == "choice" and mention.tokens and mention.tokens[0] is self.clause.verb:
            does = self.clause.acts & self.profile.acts
            score = -1 if does and not slot.required else score - 1
        if slot.name in self.asked:
            score += 1.5 + 0.4 * (slot.name == self.asked[0])
        elif self.asked and not evidence:
            score -= 1
        return Option(slot, mention, score, found[1], evidence + (slot.name in self.asked[:1]))

    def _mislabelled(self, slot: Slot, mention: Mention) -> bool:
        """Whether the noun before it says that it is something else: "invoice 7" is no order."""
        if not (mention.tight and mention.label and mention.kind in ("number", "code")):
            return False
        word = mention.label[0].word
        if mention.label[0].roles or mention.label[0].capital or mention.tokens[0].unit:
            return False
        if self.profile.changes and mention.label[0] in self.clause.acting:
            return False
        if slot.kind == "id" or slot.refers:
            aliases = [alias.word.keys for words in self.profile.aliases for alias in words]
            if any(word.keys & keys for keys in aliases):
                return False
            if slot.owner:
                qualifies = word.keys & self.own and slot.owner & self._two_before(mention.label[0])
                return bool(word.thing or word.deeds) and not qualifies
            return word.thing and not self.profile.weight(word)
        whole = mention.tokens[0].key.isdigit() and not mention.unit
        return slot.money and whole and word.thing

    def _link(self, slot: Slot, mention: Mention) -> float | None:
        """What the preposition says for this slot. None where it rules the slot out."""
        link, side = mention.link, slot.side
        if link & {"above", "below"}:  # "over 100" is not 100
            if side and link & _SIDES[side]:
                return 2.0
            return 0.5 if ":deadline" in slot.keys and "below" in link else None
        if slot.kind == "number" and self.profile.changes and self._is_inexact(slot, mention):
            return None
        if side and link & _SIDES[side]:
            return 2.0
        if side and len(self.sides - {""}) == 2 and link & {"from", "to"}:
            return None
        if "naming" in link and slot.kind in ("text", "prose"):
            return 2.5 if slot.keys & {":name", ":title", ":subject"} else 0.5
        if slot.kind in ("text", "prose", "email"):
            return self._text_link(slot, mention)
        if slot.kind == "id":
            return 0.5 * bool(link & {"on", "from", "of", "in"} or ("to" in link and not self.sets))
        if slot.kind == "number":
            alone = mention.direct and self.numbers == 1 and mention.readings[0] < 1000
            return 1.0 * ("to" in link and self.sets) + 0.5 * (slot.money and alone)
        return 0.0

    def _is_inexact(self, slot: Slot, mention: Mention) -> bool:
        """Whether it is "about 40", a change "by 40" for a new value, or "to 40" for a change."""
        link, before = mention.link, self.clause.tokens.index(mention.tokens[0]) - 1
        word = self.clause.tokens[before].key if before >= 0 else ""
        if word in ("about", "around", "some", "like", "uns", "umas"):
            return True
        if self.profile.acts & {":increase", ":decrease", ":extend"}:
            return "to" in link and slot.side != "to"
        relative = bool(slot.keys & {"delta", "chang", "differ", "adjust"})
        return self.sets and ("to" in link if relative else word in ("by", "em") and slot.money)

    def _text_link(self, slot: Slot, mention: Mention) -> float:
        link = mention.link
        if slot.place:
            region = any(token.key == "," for token in mention.tokens)  # "Paris, France"
            return 0.8 * region + (1.5 if "in" in link else 0.4 * bool(link & {"to", "for", "of"}))
        if any(token.key == "," for token in mention.tokens) and mention.kind == "proper":
            return -9.0
        if "about" in link:
            return 1.5 * (slot.kind == "prose") + 0.5 * (":subject" in slot.keys)
        if slot.person and link & {"to", "for", "with", "from", "by", "of"}:
            return 1.0
        if "by" in link and (":by" in slot.keys or " by" in slot.about or slot.name.endswith("or")):
            return 1.5
        if "for" in link and ":reason" in slot.keys:
            return 1.0
        if "to" in link and self.sets and not slot.refers:
            return 1.0
        named = bool(mention.tight and mention.label and mention.label[0].word.keys & self.own)
        return 1.0 * (named and bool(slot.keys & {":name", ":title", ":query"})) + (
            1.0 * (mention.direct and slot.required and not slot.side)
        )


def _named(slot: Slot, hints: frozenset[str], words: list[Token], close: bool) -> float:
    """How surely some words next to a value name this slot."""
    if not words:
        return 0.0
    keys = NOTHING.union(*[word.word.keys for word in words])
    if keys.isdisjoint(slot.keys):
        return (1.2 if close else 0.4) * bool(keys & hints)
    matched = sum(weight for term, weight in slot.terms if term & keys)
    share = matched / sum(weight for _, weight in slot.terms)
    nearest = 0.5 * bool(words[0].word.keys & slot.keys)
    return (1.2 + 1.5 * share + nearest) * (1 if close else 0.6)


def _lists(options: list[Option], clause: Clause) -> list[Option]:
    """Joins the values that stand in a row, with commas and "and" between them."""
    found: list[Option] = []
    tokens = clause.tokens
    single = [o for o in options if len(o.readings) == 1 and o.mention.tokens]
    for option in sorted(single, key=lambda o: o.mention.tokens[0].start):
        last, own = found[-1] if found else None, option.mention.tokens
        between = (
            tokens[tokens.index(last.mention.tokens[-1]) + 1 : tokens.index(own[0])] if last else []
        )
        if last and between and all(token.key in _SEPARATORS for token in between):
            last.mention = evolve(last.mention, tokens=[*last.mention.tokens, *between, *own])
            last.readings = [[*last.readings[0], *option.readings]]
            last.score += max(option.score, 0.5) + 1
        else:
            found.append(evolve(option, readings=[option.readings]))
    return found


def _settled(tied: list[list[Option]], by_position: bool) -> Filling:
    best = tied[0]
    if by_position and len(tied) > 1:  # bare numbers go to the slots in their order
        ordered = [
            taken for taken in tied if _in_order([o for o in taken if o not in _common(tied)])
        ]
        tied = ordered if len(ordered) == 1 else tied
        best = tied[0]
    found = Filling(options=best)
    for slot in dict.fromkeys(option.slot for taken in tied for option in taken):
        choices = [next((o for o in taken if o.slot is slot), None) for taken in tied]
        options = [option for option in choices if option]
        for option in options:
            found.used.update(_accounted(option))
        readings: list[Any] = []
        for reading in (reading for option in options for reading in option.readings):
            readings += [reading] if reading not in readings else []
        if all(option and option.mention.kind == "reference" for option in choices):
            found.references[slot.name] = options[0].mention
        elif len(readings) == 1 and all(o and o.readings and not o.guessed for o in choices):
            found.values[slot.name] = readings[0]
        else:
            found.doubts[slot.name] = readings if len(readings) > 1 else []
    return found


def _common(tied: list[list[Option]]) -> list[Option]:
    return [option for option in tied[0] if all(option in taken for taken in tied)]


def _in_order(options: list[Option]) -> bool:
    if len(options) < 2 or any(option.mention.kind != "number" for option in options):
        return False
    starts = [option.mention.tokens[0].start for option in options]
    return starts == sorted(starts)


def _accounted(option: Option) -> list[Token]:
    mention, slot = option.mention, option.slot
    units = {":second", ":minute", ":hour", ":day", ":week", ":month", ":year"}
    known = slot.keys | slot.hints
    known |= units if known & units and slot.kind == "number" else NOTHING
    around = [token for token in (*mention.label, *mention.unit) if token.word.keys & known]
    return [*mention.tokens, *mention.shared, *around]
