"""What another plugin implements to give the selector a second opinion."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol


class Signal(Protocol):
    """It adds to a tool's score or takes from it. It cannot lift any restraint on a write."""

    def similarities(self, text: str, language: str, /) -> Mapping[str, float]:
        """Tool -> the cosine between its meaning and that of one clause. Threads share a signal."""
