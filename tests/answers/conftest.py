import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from stalwart_agents.cli import main

HANDBOOK = Path(__file__).parents[2] / "docs/examples/handbook/documents"


class Sources:
    """`stalwart sources` on a folder of documents and its index."""

    def __init__(self, root):
        self.root, self.folder, self.index = root, root / "documents", root / "index"
        self.folder.mkdir()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def copy(self, name):
        shutil.copy(Path(__file__).parent / "files" / name, self.folder)

    def run(self, *words):
        return CliRunner().invoke(main, ["sources", *map(str, words)])

    def build(self, *words, code=0):
        result = self.run("build", self.folder, "--out", self.index, *words)
        assert result.exit_code == code, result.output
        return result

    def ask(self, question, *words):
        result = self.run("ask", self.index, question, "--json", *words)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def cited(self, question):
        """The answer, and where its best passage stands."""
        reply = self.ask(question)
        assert reply["answered"], reply
        return reply["text"], reply["passages"][0]["file"], reply["passages"][0]["place"]


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.setenv("STALWART_MODELS", str(tmp_path / "models"))
    return Sources(tmp_path)


@pytest.fixture
def handbook(sources):
    shutil.copytree(HANDBOOK, sources.folder, dirs_exist_ok=True)
    sources.build()
    return sources
