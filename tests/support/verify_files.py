"""Small agents for the tests of verify."""

import functools
import tempfile
import textwrap
from pathlib import Path

from click.testing import CliRunner

from stalwart_agents import Tool, load
from stalwart_agents.cli import main

TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


@functools.cache
def _blank():
    folder = tempfile.TemporaryDirectory()
    (file := Path(folder.name) / "agent.yaml").write_text("runs: atomic\n")
    return folder, file


def declared(keys):
    """The catalogue of these top-level keys."""
    return load(_blank()[1], **keys).catalogue


def stub(name, arguments=None, **words):
    properties = {
        key: {"type": TYPES.get(kind)} if isinstance(kind, type) else kind
        for key, kind in (arguments or {}).items()
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return Tool(name, "", schema, **words)


def desk(*tools, agent=None, **keys):
    """One agent with a model and a budget, which has all of the tools."""
    own = {"model": "openai", "tools": [tool.name for tool in tools], **(agent or {})}
    agents = {"desk": own, **keys.pop("agents", {})}
    return declared({"budget": {"max_steps": 40}, "agents": agents, "tools": list(tools), **keys})


def write(folder, **files):
    """Each keyword is a file, with `_` for its last dot. Gives the first."""
    paths = [folder / ".".join(name.rsplit("_", 1)) for name in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
    return paths[0]


def append(file, text):
    file.write_text(file.read_text("utf-8") + textwrap.dedent(text), "utf-8")
    return file


def stalwart(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
