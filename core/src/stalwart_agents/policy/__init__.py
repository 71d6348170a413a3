"""The gate and its parts. Nothing here does I/O or reads a clock."""

from .arguments import validator
from .facts import Scope, looks
from .gate import admit, check, entitled, judge, marks_on
from .limits import reservations, standing

__all__ = [
    "Scope",
    "admit",
    "check",
    "entitled",
    "judge",
    "looks",
    "marks_on",
    "reservations",
    "standing",
    "validator",
]
