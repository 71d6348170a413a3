"""Printing for commands."""

from __future__ import annotations

import re

# Text from a tool or a user must not move the cursor or reorder what a person is approving.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def echo(text: str = "", *, err: bool = False) -> None:
    """Print a line, with control characters shown as escapes."""
    import click

    lines = text.replace("\r\n", "\n")
    click.echo(
        _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), lines), err=err
    )
