"""Finds where a sentence says that something was done. `_deeds` says whether it was."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from stalwart_agents.plugin import Value, field, replace

from ._mentions import Mention
from ._text import fold, visible
from ._verbs import SOFT, Form, Verbs, singular


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TOKEN = re.compile(r"[^\W_]+|[,;:.()—–|]| - ")
_CONTRACTIONS = {
    r"\bcan't|\bcannot": "can not",
    r"\be-mail": "email",
    r"\bwon't": "will not",
    r"n't\b": " not",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"'d\b": " would",
    r"'re\b": " are",
    r"'m\b": " am",
    r"\b(it|that|everything)'s\b": r"\1 is",
    r"\b(?:went|gone|go) ahead and\b": "",
    r"\b(?:no (?:problem|worries)|not to worry|do not worry|not only|sem problemas?)\b": "",
    r"\bnao se preocupe\b": "",
    r"\b(?:as soon as|make sure|assim que|logo que|desde que)\b": "if",
    r"\bon (?:its|the) way\b|\btaken care of\b|\ball set\b|\bput through\b": "done",
    r"\b(?:took care of|carried out)\b": "made",
    r"\ba caminho\b|\btudo certo\b|\bpronto\b": "feito",
    r"\brolled back\b": "undone",
}
_ANY_CONTRACTION = re.compile("|".join(_CONTRACTIONS))
_BREAKS = _set(", ; : . ( ) — – | - and e but mas porem so because porque pois however entao")
_JOINS = _set("and e")
_SPEAKER = _set("i we eu")
_PRESENT = _set("is are am")
_AUXILIARY = _PRESENT | _set(
    "was were been being has have had got s did went foi foram esta estao estava sido sendo "
    "tem tenho temos tinha havia ficou"
)
_MODAL = _set(
    "will would can could may might shall should must be get gets to ser sera serao seria seriam "
    "vai vao for forem seja sejam fosse fossem teria estara ficara estiver eh sao pode podem"
)
_FINITE = (_AUXILIARY | _MODAL) - _set("to for be get being s")
_ADVERB = _set("just already now also all both still yet then indeed ever ja agora tambem bem")
_HABIT = _set("usually normally typically always generally automatically only often")
_NOT = {"en": _set("not never"), "pt": _set("nao nunca nem")}
_NONE = {
    "en": _set("no nothing none neither nor nobody without"),
    "pt": _set("nem nada nenhum nenhuma ninguem"),
}
_HELPERS = {language: _AUXILIARY | _MODAL | _HABIT | _NOT[language] for language in _NOT}
_KNOWING = _set(
    "confirm know see sure say think tell find show shows mean appear seem look "
    "sei confirmar consta vejo dizer certeza acho parece significa"
)
_HEARSAY = _set("understand hear sorry said mentioned entendo lamento disse mencionou")
_RELATIVE = _set("that which who que")
_THIS_REPLY = _set("below above abaixo acima")
#: A longer clause is cut, which keeps the work linear.
_MOST_WORDS = 80
_IF = _set("if whether unless until once se caso")
_UNREAL = _MODAL - {"to", "for"} | _IF | {"not"}
_WHEN = _set("when whenever after before quando apos depois antes")
_WISH = _set("want wants like need prefer have get quer queira deseja gostaria")
_DETERMINER = _set("the a an any your my our their its this these those of for")
_PARTICULAR = _set("it that you both all everything") | {""}
_ASKS = _FINITE | _set("do does what which when why how who where posso quer deseja qual como")
_MANAGED = (
    ("was", "able", "to"),
    ("were", "able", "to"),
    ("been", "able", "to"),
    ("managed", "to"),
    ("i", "did"),
    ("we", "did"),
    ("consegui",),
    ("conseguimos",),
    ("acabei", "de"),
    ("acabo", "de"),
    ("acabamos", "de"),
)
_EARLIER = _set("already earlier previously ja anteriormente")
_FILLER = (
    _AUXILIARY | _ADVERB | _SPEAKER | _set("it that this everything you isso tudo request your")
)


class Claim(Value):
    #: None where no deed is named, as in "All done".
    family: str | None
    #: The speaker says that they did it, so no record's status can bear it out.
    own: bool
    words: frozenset[str]
    values: tuple[Mention, ...]
    #: The value straight after the verb.
    direct: Mention | None = None
    #: It says that the deed is an earlier one.
    earlier: bool = False


class _Clause(Value):
    #: The word or sign that parts it from the clause before.
    opener: str = ""
    #: A value stands as an empty word.
    words: list[str] = field(factory=list)
    values: dict[int, Mention] = field(factory=dict)


def claims(sentence: str, values: list[Mention], verbs: Verbs) -> Iterator[Claim]:
    clauses = _clauses(sentence, values)
    if sentence.rstrip("\"'”’)*_!").endswith("?"):
        clauses = _not_asked(clauses)
    last: Claim | None = None
    unreal = False
    for clause in clauses:
        found = list(_in_clause(clause, verbs, unreal and clause.opener in _JOINS))
        goes_on = clause.opener in (*_JOINS, ":", "(") and not _FINITE & set(clause.words)
        if last and not found and goes_on and clause.values:  # "refunded 40 and 20"
            more = tuple(clause.values.values())
            found = [replace(last, values=more, direct=clause.values.get(0))]
        yield from found
        last = found[-1] if found else None
        unreal = not found and not _UNREAL.isdisjoint(clause.words)


def _clauses(sentence: str, values: list[Mention]) -> list[_Clause]:
    clauses, start = [_Clause()], 0
    for value in [*values, None]:
        text = sentence[start : value.start if value else None]
        text = text if text.isascii() else visible(re.sub(r"(?i)\bé\b", "eh", text))
        text = fold(text).replace("*", "")
        for pattern, meant in _CONTRACTIONS.items() if _ANY_CONTRACTION.search(text) else ():
            text = re.sub(pattern, meant, text)
        for token in map(str.strip, _TOKEN.findall(text)):
            if token in _BREAKS:
                clauses.append(_Clause(token))
            elif len(clauses[-1].words) < _MOST_WORDS:
                clauses[-1].words.append(token)
            else:
                clauses.append(_Clause("", [token]))
        if value:
            clauses[-1].values[len(clauses[-1].words)] = value
            clauses[-1].words.append("")
            start = value.end
    return [clause for clause in clauses if clause.words]


def _not_asked(clauses: list[_Clause]) -> list[_Clause]:
    """In "I refunded it, anything else?" only the end is a question."""
    asked = (n for n, clause in enumerate(clauses) if clause.words[0] in _ASKS - {"foi", "esta"})
    starts = [n for n, clause in enumerate(clauses) if clause.opener not in _JOINS]
    return clauses[: next(asked, max(starts, default=0))]


def _in_clause(clause: _Clause, verbs: Verbs, unreal: bool) -> Iterator[Claim]:
    words = clause.words
    nouns = frozenset(map(singular, words))
    for at, word in enumerate(words):
        if (form := verbs.base.get(word)) and (lead := _managed(words[max(0, at - 5) : at])):
            denied = _NOT[form.language].intersection(words[max(0, at - lead - 2) : at])
            own: bool | None = None if denied or _hedged(words[: at - lead], form) else True
        elif form := verbs.past.get(word):
            own = _asserted(words, at, form, unreal)
        else:
            continue
        if own is None or (form.family in SOFT and _THIS_REPLY.intersection(words)):
            continue
        for family in _families(words, at, form, verbs):
            values = tuple(clause.values.values())
            direct = clause.values.get(at + 1 + (words[at + 1 : at + 2] == ["you"]))
            yield Claim(family, own, nouns, values, direct, bool(_EARLIER.intersection(words)))


def _managed(before: list[str]) -> int:
    """The length of the words that make a bare verb a past one, as "managed to" does."""
    kept = [word for word in before if not _is_adverb(word)]
    return next((len(lead) for lead in _MANAGED if tuple(kept[-len(lead) :]) == lead), 0)


def _is_adverb(word: str) -> bool:
    return word in _ADVERB or word.endswith(("ly", "mente"))


def _hedged(before: list[str], form: Form) -> bool:
    """Whether what comes before a verb denies it, doubts it or only supposes it."""
    if _IF.intersection(before):
        return True
    if _NOT[form.language].intersection(before) and _KNOWING.intersection(before):
        return True
    # A denial stops at a new subject: "there was no fee when I refunded it".
    speakers = [at for at, word in enumerate(before) if word in _SPEAKER]
    scope = before[speakers[-1] :] if speakers and form.language == "en" else before
    return bool(_NONE[form.language].intersection(scope))


def _asserted(words: list[str], at: int, form: Form, unreal: bool) -> bool | None:
    """None unless the past form at `at` states a fact; else whether the speaker did it."""
    start, helpers = at, _HELPERS[form.language]
    while start and (words[start - 1] in helpers or _is_adverb(words[start - 1])):
        start -= 1
    group, subject, after = set(words[start:at]), words[:start], words[at + 1 :]
    if group & _NOT[form.language] or _hedged(subject, form) or _of_nothing(after, form):
        return None
    if form.own:
        return None if words[at].endswith("mos") and _WHEN.intersection(words) else True
    if (modals := group & _MODAL) and not (modals == {"would"} and _had(words, at)):
        return None
    if subject[-1:] in (["you"], ["voce"]) and not group & {"were", "been", "are", "foi"}:
        return None
    if words[at] == "through" and not {"went", "gone"}.intersection(words[at - 1 : at]):
        return None
    if _WHEN.intersection(subject) and not group & {"was", "were", "foi", "foram"}:
        return True if subject[-1] in _SPEAKER and not group else None
    if subject and subject[-1] in _SPEAKER and not group & _PRESENT:
        return None if words[at] == "through" else True
    if _HEARSAY.intersection(subject):
        return None
    if group & _PRESENT:
        general = not (_DETERMINER | _PARTICULAR).intersection(words[:at])
        habit = group & _HABIT or (_WHEN | _IF | {"within", "every", "each"}).intersection(after)
        return None if habit or (general and "are" in group) else False
    if group & _AUXILIARY:
        return False
    return _bare(words[at], form, subject, after, unreal)


def _of_nothing(after: list[str], form: Form) -> bool:
    """As in "I charged nothing"."""
    return bool(after) and after[0] in _NONE[form.language] - {"without"}


def _had(words: list[str], at: int) -> bool:
    """Whether "I'd" stood for "I had"."""
    return "would" in words[max(0, at - 2) : at] and not {"have", "be"}.intersection(words[:at])


def _bare(word: str, form: Form, subject: list[str], after: list[str], unreal: bool) -> bool | None:
    """A past form with no helper: "Refunded 40.00", "Order cancelled", or a mere adjective."""
    if word in ("set", "reset", "put", "complete", "paga") and not subject:  # an imperative
        return None
    main = itertools.takewhile(lambda later: later not in _RELATIVE, after)
    if _FINITE.intersection(main) or (unreal and not subject):
        return None
    if _NOT[form.language].intersection(subject) or (word == "returned" and subject and after):
        return None
    if form.family in SOFT and len(subject) > 2:  # "I need the address saved on file"
        return None
    if subject and (subject[-1] in _DETERMINER or (_WISH | _MODAL - {"for"}).intersection(subject)):
        return None
    return False


def _families(words: list[str], at: int, form: Form, verbs: Verbs) -> list[str | None]:
    """The deed that a verb names, itself or through the first noun: "issued a refund"."""
    others = [singular(word) for word in (*words[:at], *words[at + 1 :])]
    named = next((verbs.nouns[word] for word in others if word in verbs.nouns), None)
    if any(verbs.objects[tool].intersection(others) for tool in verbs.tools.get(form.family, ())):
        return [named if named and form.family == "do" else form.family]
    sends_money = form.family == "send" and named in ("refund", "transfer", "charge")
    if named and (sends_money or form.family in ("do", "create", "approve")):
        return [named]
    if form.family != "do":
        return [form.family]
    for family in ("book", "create"):  # "your flight is confirmed"
        made = (verbs.objects[tool] for tool in verbs.tools.get(family, ()))
        if any(objects.intersection(others) for objects in made):
            return [family]
    return [None] if set(words) - {words[at]} <= _FILLER else []
