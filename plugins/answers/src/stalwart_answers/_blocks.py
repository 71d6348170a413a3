"""What every reader of documents gives."""

from __future__ import annotations

from attrs import frozen


@frozen
class Block:
    """A paragraph, a list item or a table row."""

    text: str
    #: The headings above it, outermost first.
    headings: tuple[str, ...] = ()
    page: int | None = None
    item: bool = False


class Unreadable(Exception):
    """Why a file is skipped, and what to do about it."""
