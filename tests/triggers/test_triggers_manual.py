"""The agent files in the manual load, and pass the review."""

import re
from pathlib import Path

import pytest

from stalwart_agents import Agent, load
from stalwart_triggers import Triggers, triggers_of

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(r"^```yaml\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", ["triggers.md", "email.md", "slack.md"])
def test_a_pages_agent_file_is_ready_to_run(page, example):
    file = example("shop")
    file.write_text(blocks(page)[0], "utf-8")
    with Agent.from_file(file) as agent:
        assert (agent.recover(), bool(Triggers(agent).names)) == ([], True)


def test_the_parts_of_files_load(tmp_path):
    for part in blocks("triggers.md")[1:]:
        (tmp_path / "agent.yaml").write_text(f"agents: {{desk: {{}}}}\n{part}", "utf-8")
        assert triggers_of(load(tmp_path / "agent.yaml"))
