"""`stalwart mcp-pins`."""

from pathlib import Path

import click

from stalwart_agents import load
from stalwart_agents.plugin import echo, to_json


@click.command("mcp-pins")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--environment", help="The block of `environments` to apply.")
def pins(file: Path, environment: str | None) -> None:
    """Print the version and the digests of an agent's MCP servers as they are now."""
    from ._definitions import digest_of, digest_of_all  # `stalwart --help` need not load the SDK
    from ._source import Remote

    loaded = load(file, fetch=True, environment=environment)
    loaded.close()
    functions = [tool.function for tool in loaded.tools.values()]
    sources = dict.fromkeys(one.source for one in functions if isinstance(one, Remote))
    for source in sources:
        listing = source.listing
        echo(f"# {source.options.label}; as one digest: {digest_of_all(listing.tools)}")
        echo(f"version: {to_json(listing.version)}\ndigest:")
        for name, tool in listing.tools.items():
            echo(f"  {to_json(name)}: {digest_of(tool)}")
    if not sources:
        echo("The file has no MCP tools.")
