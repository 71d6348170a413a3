"""Dates and times of day, as patterns over folded text and the keys that they stand for."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date

Key = tuple[object, ...]

_MONTHS = {
    name: number
    for number, names in enumerate(
        (
            "january janeiro jan",
            "february fevereiro feb fev",
            "march marco mar",
            "april abril apr abr",
            "may maio mai",
            "june junho jun",
            "july julho jul",
            "august agosto aug ago",
            "september setembro sept sep set",
            "october outubro oct out",
            "november novembro nov",
            "december dezembro dec dez",
        ),
        1,
    )
    for name in names.split()
}
_DAYS = {
    name: day
    for day, names in enumerate(
        (
            "monday segunda-feira",
            "tuesday terca-feira",
            "wednesday quarta-feira",
            "thursday quinta-feira",
            "friday sexta-feira",
            "saturday sabado",
            "sunday domingo",
            "tomorrow amanha",
            "yesterday ontem",
        )
    )
    for name in names.split()
}
DAY_WORDS = frozenset(name.partition("-")[0] for name in _DAYS)
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|º|°)?"
_YEAR = r"(?:\.?,? (?:de |of )?(?P<year>(?:19|20)\d\d))"
_START, _END = r"(?<![\w/-])(?<!\d[.,])", r"(?![\w/]|[-.,]\d)"


def wider(key: Key) -> list[Key]:
    """What else a source says by giving this date: its day, its month, its year, its weekday."""
    if key[0] != "date":
        return []
    _, year, month, day = key
    found: list[Key] = [("date", None, month, day), ("date", year, month, None), ("day", day)]
    if isinstance(year, int) and isinstance(month, int) and isinstance(day, int):
        found += [("id", str(year)), ("weekday", date(year, month, day).weekday())]
    return found


def _date(year: str | None, month: int, day: str | None) -> set[Key]:
    whole = int(year) + 2000 * (len(year) == 2) if year else None
    try:
        date(2000 if whole is None else whole, month, int(day or 1))
    except ValueError:
        return set()
    return {("date", whole, month, int(day) if day else None)}


def _iso(found: re.Match[str], language: str | None) -> set[Key]:
    return _date(found[1], int(found[2]), found[3])


def _numeric(found: re.Match[str], language: str | None) -> set[Key]:
    first, second, year = found["first"], found["second"], found.groupdict().get("year")
    month_first = set() if language == "pt" else _date(year, int(first), second)
    keys = _date(year, int(second), first) | month_first
    return keys and keys | {("spelled", found[0])}


def _named(found: re.Match[str], language: str | None) -> set[Key]:
    return _date(found["year"], _MONTHS[found["month"]], found.groupdict().get("day"))


def _time(found: re.Match[str], language: str | None) -> set[Key]:
    hour, half = int(found["hour"]), found.groupdict().get("half")
    hour = hour % 12 + 12 * (half == "p") if half else hour
    return {("time", hour, int(found["minute"] or 0))} if hour < 24 else set()


#: All but the last need a digit.
PATTERNS: list[tuple[str, Callable[[re.Match[str], str | None], set[Key]]]] = [
    (rf"{_START}(\d{{4}})[-/](\d\d?)[-/](\d\d?)(?:t(?=\d\d:)|{_END})", _iso),
    (rf"{_START}(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2(?P<year>\d{{4}}|\d\d){_END}", _numeric),
    (rf"{_START}(?P<first>\d\d?)/(?P<second>\d\d?){_END}", _numeric),
    (rf"\b{_MONTH}\.? (?:the )?{_DAY}(?!:){_YEAR}?{_END}", _named),
    # "3 out of 5" and "2 may be late" are not dates.
    (
        rf"{_START}{_DAY}(?: of | de | |-|/)(?!(?:out|set|ago|may) (?!\d|de\b|at\b)){_MONTH}"
        rf"{_YEAR}?",
        _named,
    ),
    (rf"\b{_MONTH}{_YEAR}{_END}", _named),
    (r"\b(?P<hour>\d\d?)(?::(?P<minute>\d\d))?(?::\d\d)? ?(?P<half>[ap])\.?m\b", _time),
    (r"\b(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:\.\d+)?(?:[+-]\d\d:\d\d)?)?z?\b", _time),
    (r"\b(?P<hour>\d\d?)h(?P<minute>\d\d)?\b", _time),
    (rf"\b(?:{'|'.join(_DAYS)})\b", lambda found, _: {("weekday", _DAYS[found[0]])}),
]
