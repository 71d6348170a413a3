"""Numbers in a cell's condition, which may have a decimal comma or separators."""

from __future__ import annotations

import re

from .._quotes import STRING

_PIECE = re.compile(
    rf"{STRING}|(?P<open>\[|(?<=\w)\((?<!not\()(?<!and\()(?<!\bor\())|(?P<group>\()"
    r"|(?P<close>[\])])|\$?[^\W\d]\w*|(?P<number>[0-9]+(?:[.,][0-9]+)*)"
)
_GROUPED = {mark: rf"[1-9][0-9]{{0,2}}(?:\{mark}[0-9]{{3}})+" for mark in ".,"}


def has_decimal_comma(text: str) -> bool:
    return bool(re.search(r"[<>=]\s*-?[0-9.]+,[0-9]{1,2}\b", re.sub(STRING, "", text)))


def with_points(text: str, commas: bool) -> str:
    """`commas` is that the sheet may write decimals with a comma. Raises ValueError in doubt."""
    lists: list[bool] = []

    def read(found: re.Match[str]) -> str:
        if found.lastgroup in ("open", "group"):
            lists.append(found.lastgroup == "open")
        elif found.lastgroup == "close" and lists:
            lists.pop()
        elif found.lastgroup == "number":
            return _number(found[0], commas, listed=bool(lists) and lists[-1])
        return found[0]

    return _PIECE.sub(read, text)


def _number(text: str, commas: bool, listed: bool) -> str:
    if listed and "," in text:
        grouped = any(re.match(r"0[0-9]|[0-9]00\b", part) for part in text.split(",")[1:])
        if grouped or (commas and text.count(",") == 1):
            raise ValueError(
                f"'{text[:40]}' could be one number or several; "
                "put a space after a comma between values, and write decimals with a point"
            )
        return ",".join(_number(part, commas, False) for part in text.split(","))
    if re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", text):
        if commas or "," in text or text.endswith("0"):
            whole, rest = re.split("[.,]", text)
            raise ValueError(
                f"'{text}' could have a thousands separator or a decimal one; "
                f"write {whole}{rest} or {whole}.{rest}0"
            )
        return text
    for mark, point in (".,", ",."):
        if re.fullmatch(rf"{_GROUPED[mark]}(?:\{point}[0-9]+)?", text):
            return text.replace(mark, "").replace(point, ".")
    return text.replace(",", ".") if re.fullmatch("[0-9]+,[0-9]+", text) else text
