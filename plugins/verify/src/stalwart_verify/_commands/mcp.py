"""`stalwart mcp`."""

from __future__ import annotations

from importlib import util
from pathlib import Path

import click

from stalwart_agents import UsageError


@click.command("mcp")
@click.option(
    "--root",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    default=".",
    help="The project's folder. No file outside it may be named. Default: the working folder.",
)
@click.option("--connect", is_flag=True, help="Let a file's MCP sources be started and listed.")
def command(root: Path, connect: bool) -> None:
    """Serve verify to a coding assistant, as an MCP server on standard input and output."""
    if util.find_spec("mcp") is None:
        raise UsageError(
            'stalwart mcp needs the MCP SDK: in a clone of Stalwart, run pip install ".[mcp]"'
        )
    from .._assistant.server import server

    server(root.resolve(), connect).run("stdio")
