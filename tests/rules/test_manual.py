"""The examples of docs/rulebooks.md, run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from rules.desk import ask, desk
from stalwart_agents.cli import main

DOCS = Path(__file__).parents[2] / "docs"


def blocks(language):
    found = re.findall(
        rf"```{language}\n(.*?)```", (DOCS / "rulebooks.md").read_text("utf-8"), re.S
    )
    assert found
    return found


@pytest.mark.parametrize(("language", "name"), [("colang", "p.co"), ("csv", "p.csv")])
def test_each_rulebook_lets_only_a_small_paid_refund_run(tmp_path, language, name):
    for block in blocks(language):
        agent = desk(tmp_path / name, block)
        assert ask(agent, "refund_card", "1", 50)[0] == "allow"
        assert ask(agent, "refund_card", "1", 51)[0] == "confirm"
        assert ask(agent, "refund_card", "2", 50)[0] != "allow"


def test_each_command_prints_what_the_page_shows(tmp_path, monkeypatch):
    stored = shutil.ignore_patterns("*.db*")
    shutil.copytree(DOCS / "examples/shop", tmp_path / "shop", ignore=stored)
    monkeypatch.chdir(tmp_path)
    for block in blocks("console"):
        command, _, output = block.partition("\n")
        assert CliRunner().invoke(main, shlex.split(command)[2:]).stdout == output
