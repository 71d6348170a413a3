"""MCP servers for tests: the project's own till, and the reference servers."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.servers import free_port, listening, needs, until

HERE = Path(__file__).parent


def definition(name, hints=None, **properties):
    schema = {"type": "object", "properties": {"how": {"type": "string"}, **properties}}
    return {"name": name, "description": name, "inputSchema": schema, "annotations": hints}


@contextlib.contextmanager
def serving(command, port, **keywords):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **keywords)
    try:
        until(lambda: process.poll() is not None or listening(port))
        assert process.poll() is None, f"{command} did not start"
        yield process
    finally:
        process.kill()
        process.wait()


class Till:
    """Steers mcp_till.py, and reads what it was sent."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        self.command = {"command": sys.executable, "args": [str(HERE / "mcp_till.py"), str(folder)]}
        self.reset()

    def reset(self):
        for name in ("calls", "lists", "handshakes", "statuses", "ports"):
            (self.folder / name).write_text("")
        order = {"status": "paid", "total": 19.9, "card": "4242"}
        self.settings = {}
        self.set(
            version="1.0",
            notifies=False,
            tools=[
                definition("get_order", {"readOnlyHint": True}, order={"type": "string"}),
                definition("news", {"readOnlyHint": True, "openWorldHint": True}),
                definition("refund", order={"type": "string"}, amount={"type": "number"}),
            ],
            results={"get_order": {"content": [], "structuredContent": order}},
        )

    def set(self, **settings):
        self.settings |= settings
        (self.folder / "next.json").write_text(json.dumps(self.settings))
        (self.folder / "next.json").replace(self.folder / "till.json")

    def replace(self, tool):
        others = [one for one in self.settings["tools"] if one["name"] != tool["name"]]
        self.set(tools=[*others, tool])

    def answer_with(self, *statuses):
        (self.folder / "statuses").write_text(" ".join(map(str, statuses)))

    def log(self, name="calls"):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def over_http(self):
        return serving([sys.executable, *self.command["args"], str(self.port)], self.port)


@pytest.fixture(scope="session")
def running_till(tmp_path_factory):
    till = Till(tmp_path_factory.mktemp("till"))
    with till.over_http():
        yield till


@pytest.fixture
def till(running_till):
    running_till.reset()
    return running_till


def program(name):
    needs(shutil.which("node"), "Node")
    return needs(shutil.which(name), name)


@contextlib.contextmanager
def everything_over_http():
    port, script = free_port(), os.path.realpath(program("mcp-server-everything"))
    command = ["node", "--require", HERE / "mcp_loopback.cjs", script, "streamableHttp"]
    with serving(command, port, env={**os.environ, "PORT": str(port)}, stderr=subprocess.DEVNULL):
        yield f"http://127.0.0.1:{port}/mcp"


@contextlib.contextmanager
def reference(name, folder):
    """A reference server's `mcp:` value, with calls to make and what each result holds."""
    if name.startswith("everything"):
        calls = [("echo", {"message": "olá"}, "olá"), ("get-sum", {"a": 2, "b": 0.5}, "2.5")]
        calls.append(("get-structured-content", {"location": "Chicago"}, "humidity"))
        calls.append(("get-tiny-image", {}, "image/png"))
        if name == "everything-http":
            with everything_over_http() as url:
                yield url, calls
        else:
            yield {"command": program("mcp-server-everything"), "args": ["stdio"]}, calls
    elif name == "filesystem":
        path = str(folder / "note.txt")
        calls = [("write_file", {"path": path, "content": "paid"}, "note.txt")]
        calls.append(("read_text_file", {"path": path}, "paid"))
        yield {"command": program("mcp-server-filesystem"), "args": [str(folder)]}, calls
    else:
        entity = {"name": "Acme", "entityType": "vendor", "observations": ["pays late"]}
        calls = [("create_entities", {"entities": [entity]}, "Acme"), ("read_graph", {}, "late")]
        env = {"MEMORY_FILE_PATH": str(folder / "memory.jsonl")}
        yield {"command": program("mcp-server-memory"), "env": env}, calls


REFERENCES = ["everything", "everything-http", "filesystem", "memory"]
