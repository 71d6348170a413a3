"""`stalwart rules`. None of its commands calls a tool."""

import click

from .compile import compile_
from .explain import explain
from .replay import replay

rules = click.Group(
    "rules", [compile_, explain, replay], help="Read a rulebook, and try it without enforcing it."
)
