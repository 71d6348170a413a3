"""The numbers that a spelling can stand for, in digits or in words."""

from __future__ import annotations

import re
from decimal import Decimal

from ._patterns import lazy


def _counted(names: str, start: int, step: int = 1) -> dict[str, int]:
    return {
        name: start + position * step
        for position, spellings in enumerate(names.split())
        for name in spellings.split("/")
    }


_UNITS = {
    **_counted(
        "zero one/um/uma two/dois/duas three/tres four/quatro five/cinco six/seis seven/sete "
        "eight/oito nine/nove ten/dez eleven/onze twelve/doze thirteen/treze "
        "fourteen/catorze/quatorze fifteen/quinze sixteen/dezesseis seventeen/dezessete "
        "eighteen/dezoito nineteen/dezenove",
        0,
    ),
    **_counted(
        "twenty/vinte thirty/trinta forty/quarenta fifty/cinquenta sixty/sessenta "
        "seventy/setenta eighty/oitenta ninety/noventa",
        20,
        10,
    ),
    **_counted(
        "cem/cento duzentos/duzentas trezentos/trezentas quatrocentos/quatrocentas "
        "quinhentos/quinhentas seiscentos/seiscentas setecentos/setecentas "
        "oitocentos/oitocentas novecentos/novecentas",
        100,
        100,
    ),
}
SCALES = {
    "hundred": 100,
    **dict.fromkeys(("thousand", "mil"), 10**3),
    **dict.fromkeys(("million", "milhao", "milhoes"), 10**6),
    **dict.fromkeys(("billion", "bilhao", "bilhoes"), 10**9),
}
NUMBER_WORDS = frozenset({*_UNITS, *SCALES})
_WORD = rf"(?:{'|'.join([*_UNITS, *SCALES])})\b"
IN_WORDS = rf"{_WORD}(?:(?:-| and | e | ){_WORD}){{0,12}}"
IN_DIGITS = r"\d{1,3}(?: \d{3}){1,5},\d\d(?!\d)|\d{1,40}(?:[.,]\d{1,40}){0,8}|\.\d{1,40}"

_FORMS = {
    language: lazy(rf"(\d*|[1-9]\d{{0,2}}(?:[{group} ]\d{{3}})+)(?:[{point}](\d+))?")
    for language, group, point in (("en", ",", "."), ("pt", ".", ","))
}


def readings(spelled: str, language: str | None) -> set[Decimal]:
    """`1.234` is read as the language has it; with no language, both ways."""
    if spelled[0].isalpha():
        return {_from_words(spelled)}
    found = {
        name: Decimal(f"{re.sub('[., ]', '', match[1]) or 0}.{match[2] or 0}")
        for name, form in _FORMS.items()
        if (match := form().fullmatch(spelled))
    }
    return {found[language]} if language in found else set(found.values())


def _from_words(spelled: str) -> Decimal:
    total = part = 0
    for word in re.split("[- ]", spelled):
        if word == "hundred":
            part = (part or 1) * 100
        elif word in SCALES:
            total, part = total + (part or 1) * SCALES[word], 0
        else:
            part += _UNITS.get(word, 0)
    return Decimal(total + part)
