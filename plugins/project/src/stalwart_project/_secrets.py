"""What looks like a secret, for keeping it out of a package and off the screen."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

_SECRET_WORD = r"(?:secret|token|passw(?:or)?d|api[_-]?key|authorization|private[_-]?key|senha)"
_SECRET_KEY = re.compile(rf"(?i){_SECRET_WORD}$")
_URL_PASSWORD = re.compile(r"(?<=://)([^\s/:@\"']{0,200}):(?![$<{%])([^\s/@\"']{1,200})@")
_ASSIGNED = re.compile(
    rf"""(?i){_SECRET_WORD}["']?[ \t]*[:=][ \t]*["']?(?:(?:Bearer|Basic) )?(?!Bearer|Basic)"""
    r"""[^\s"'$<{\[,}]{6,}(?![^\n]*\$\{)"""
)
_KNOWN_FORMS = {
    "a private key": re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY"),
    "an API key": re.compile(
        r"\b(?:sk-(?:ant-|proj-)?(?=[\w-]*\d)[\w-]{32,}|[sr]k_live_\w{16,}|xox[abps]-\d[\w-]{16,}"
        r"|xapp-\d[\w-]{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|AKIA[0-9A-Z]{16}\b|AIza[\w-]{35})"
    ),
}
_VARIABLE = re.compile(r"\$\{(\w+)\}|(?:_variable|_env_var)[\"']?\s*[:=]\s*[\"']?(\w+)")


def masked(key: str, text: str) -> str:
    if "${" not in text and _SECRET_KEY.search(key):
        return "***"
    for form in _KNOWN_FORMS.values():
        text = form.sub("***", text)
    return _URL_PASSWORD.sub(r"\1:***@", text)


def variables(text: str) -> set[str]:
    """The environment variables that a declaration names."""
    return {braced or named for braced, named in _VARIABLE.findall(text)}


def values_of(names: Iterable[str]) -> dict[str, str]:
    """Of those that are set, and named like a secret."""
    secret = (name for name in names if re.search(rf"(?i){_SECRET_WORD}|key", name))
    return {name: os.environ[name] for name in secret if len(os.environ.get(name, "")) >= 8}


def found_in(text: str, declares: bool, known: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Each line with a secret, and its kind. `declares`: the text is keys of the agent file."""
    forms = {
        **_KNOWN_FORMS,
        **{f"the value of {n}": re.compile(re.escape(v)) for n, v in known.items()},
    }
    if declares:
        forms |= {"a password in an address": _URL_PASSWORD, "a secret": _ASSIGNED}
    for kind, form in forms.items():
        if found := form.search(text):
            yield text.count("\n", 0, found.start()) + 1, kind
