"""Patterns that are compiled when a text first needs them: most replies need few."""

import functools
import re
from collections.abc import Callable

Lazy = Callable[[], re.Pattern[str]]


def lazy(pattern: str) -> Lazy:
    return functools.cache(lambda: re.compile(pattern))
