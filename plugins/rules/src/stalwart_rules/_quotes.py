"""Quotes and signs as a word processor or a spreadsheet rewrites them."""

from __future__ import annotations

import re

STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*')"""

_PIECE = re.compile(
    rf"""{STRING}|[“„”](?P<double>[^“”"\n]*)[”“"]|(?<!\w)[‘’](?P<single>[^‘\n]*?)[’'](?!\w)"""
    r"|(?P<sign>[≤≥≠−\u00a0\u202f\u200b\ufeff])"
)
_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "\u200b": "", "\ufeff": ""}


def straightened(text: str) -> str:
    """Curly quotes and typeset signs made plain, but not inside quotes."""

    def plain(found: re.Match[str]) -> str:
        if found["sign"]:
            return _SIGNS.get(found["sign"], " ")
        if not found.lastgroup:
            return found[0]
        return '"{}"'.format(found[found.lastgroup].replace('"', '\\"'))

    return text if text.isascii() else _PIECE.sub(plain, text)
