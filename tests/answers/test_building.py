import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import filelock
import pytest

from stalwart_answers import _build, _documents


def stored(sources):
    return (sources.index / "index.sqlite").read_bytes()


def test_a_rebuild_reads_only_what_changed_and_equals_a_fresh_build(handbook, monkeypatch):
    read, names = _documents.read, []
    monkeypatch.setattr(_documents, "read", lambda p, *a: names.append(p.name) or read(p, *a))
    (handbook.folder / "returns.md").touch()
    assert "0 read, 3 unchanged" in handbook.build().stdout
    handbook.write("a/pets.md", "Dogs are welcome.")
    handbook.write("support.txt", "The desk opens at noon.")
    (handbook.folder / "returns.md").unlink()
    assert "2 read, 1 unchanged, 1 removed" in handbook.build().stdout
    assert names == ["pets.md", "support.txt"]
    assert handbook.cited("dogs")[1] == "a/pets.md"
    assert handbook.ask("warranty")["passages"] == []
    rebuilt = stored(handbook)
    shutil.rmtree(handbook.index)
    handbook.build()
    assert stored(handbook) == rebuilt


def test_the_language_is_kept_and_another_redoes_everything(handbook):
    assert "in pt, without embeddings. Files: 3 read" in handbook.build("--language", "pt").stdout
    assert "in pt, without embeddings. Files: 0 read" in handbook.build().stdout


@pytest.mark.parametrize("fault", [KeyboardInterrupt, sqlite3.OperationalError("disk is full")])
def test_an_interrupted_build_leaves_the_old_index(handbook, monkeypatch, fault):
    def fail(self):
        raise fault

    before = stored(handbook)
    handbook.write("pets.md", "Dogs are welcome.")
    monkeypatch.setattr(_build._Build, "_score", fail)
    said = handbook.build(code=1).stderr
    assert "Aborted" in said or "cannot be written: disk is full" in said
    assert stored(handbook) == before
    assert not (handbook.index / ".draft").exists()


def test_a_killed_build_leaves_the_old_index_and_the_next_one_works(handbook):
    before = stored(handbook)
    handbook.write("pets.md", "Dogs are welcome.")
    script = (
        "import os; from stalwart_answers import _build; from stalwart_agents.cli import main;"
        "_build._Build._score = lambda self: os.kill(os.getpid(), 9); main()"
    )
    words = ["sources", "build", handbook.folder, "--out", handbook.index]
    assert subprocess.run([sys.executable, "-c", script, *words]).returncode == -signal.SIGKILL
    assert stored(handbook) == before
    assert "1 read, 3 unchanged" in handbook.build().stdout


def test_one_build_at_a_time(handbook):
    with filelock.FileLock(handbook.index / ".lock"):
        assert "being built already" in handbook.build(code=1).stderr
        assert handbook.ask("warranty")["answered"]


def test_a_folder_with_nothing_readable_replaces_no_index(handbook):
    before = stored(handbook)
    shutil.rmtree(handbook.folder)
    handbook.write("bad.pdf", "no")
    said = handbook.build(code=2).stderr
    assert "bad.pdf: skipped" in said
    assert "no document that can be read" in said
    assert stored(handbook) == before


def test_the_index_may_be_inside_the_folder_and_may_not_be_a_file(handbook):
    handbook.index = handbook.folder / "odd ?#% name"
    handbook.build()
    assert "3 unchanged, 0 removed, 0 skipped" in handbook.build().stdout
    handbook.index = handbook.folder / "returns.md"
    assert "is a file" in handbook.build(code=2).stderr
    assert handbook.index.read_text().startswith("# Returns")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:5000], lambda data: b"", lambda d: b"x" * 99]
)
def test_a_damaged_index_is_named_and_a_build_mends_it(handbook, damage):
    (handbook.index / "index.sqlite").write_bytes(damage(stored(handbook)))
    result = handbook.run("ask", handbook.index, "warranty")
    assert (result.exit_code, "the index cannot be read" in result.stderr) == (2, True)
    assert "3 read" in handbook.build().stdout
    assert handbook.ask("warranty")["answered"]


def test_a_newer_format_is_neither_read_nor_replaced(handbook):
    database = sqlite3.connect(handbook.index / "index.sqlite")
    database.execute("PRAGMA user_version = 2")
    database.close()
    before = stored(handbook)
    assert "has format 2" in handbook.run("ask", handbook.index, "warranty").stderr
    assert "has format 2" in handbook.build(code=2).stderr
    assert stored(handbook) == before


def test_an_index_of_format_1_opens(sources):
    sources.index = Path(__file__).parent / "files/format-1"
    assert sources.cited("Is water damage covered?") == (
        "The warranty does not cover water damage or a cracked screen.",
        "returns.md",
        "Warranty",
    )
