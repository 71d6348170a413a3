"""Quotes and signs as a word processor or a spreadsheet rewrites them."""

from __future__ import annotations

import re
import unicodedata

STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*')"""

_PIECE = re.compile(
    rf"""{STRING}|[“„”](?P<double>[^“”"\n]*)[”“"]|(?<!\w)[‘’](?P<single>[^‘\n]*?)[’'](?!\w)"""
    r"|(?P<sign>[≤≥≠−])"
)
_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-"}
_UNSEEN = str.maketrans("\u00a0\u202f", "  ", "\u200b\u200e\u200f\u2060\ufeff")


def as_seen(text: str) -> str:
    """Without the differences that nobody can see, which would keep a rule from matching."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_UNSEEN))


def straightened(text: str) -> str:
    """Curly quotes and typeset signs made plain, but not inside quotes."""

    def plain(found: re.Match[str]) -> str:
        if found["sign"]:
            return _SIGNS[found["sign"]]
        if not found.lastgroup:
            return found[0]
        return '"{}"'.format(found[found.lastgroup].replace('"', '\\"'))

    return text if text.isascii() else _PIECE.sub(plain, text)
