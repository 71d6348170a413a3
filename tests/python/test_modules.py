import importlib
import sys

import pytest

from stalwart_agents import Agent, AgentFileError, load
from stalwart_agents.testing import SourceContract


@pytest.fixture
def project(tmp_path):
    def make(folder, source, **files):
        root = tmp_path / folder
        for name, text in files.items():
            (path := root.joinpath(*name.split("__")).with_suffix(".py")).parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_text(text)
        (root / "agent.yaml").write_text(
            f"agents: {{desk: {{tools: ['*']}}}}\ntools:\n  - python: {source}\n"
        )
        return root

    return make


def result(desk, tool):
    return desk.call(tool, user="ana").calls[0].result


def test_only_a_modules_own_public_functions_are_tools(project):
    code = (
        "from os.path import join\nclass Order: ...\ndef _hidden(): ...\ndef show(): "
        "...\nagain = show\n"
    )
    assert list(load(project("a", "./own.py", own=code)).tools) == ["show"]


def test_two_projects_with_the_same_module_names_live_in_one_process(project):
    code = (
        "import twin.data\nfrom twin.data import NAME\nfrom . import data\n"
        "def who():\n    import twin_helper\n    return [NAME, twin.data.NAME, data.NAME, "
        "twin_helper.NAME]\n"
    )
    path, desks = list(sys.path), {}
    for name in "ab":
        value = f"NAME = '{name}'"
        desks[name] = Agent.from_file(
            project(name, "twin.tools", twin__tools=code, twin__data=value, twin_helper=value)
        )
    assert [result(desks[name], "who") for name in "ba"] == [["b"] * 4, ["a"] * 4]
    assert sys.path == path


@pytest.mark.parametrize("host_first", [True, False])
def test_the_host_and_the_agent_share_one_module(project, monkeypatch, host_first):
    name = f"shared_{host_first}"
    root = project("a", name, **{name: "CALLS = []\ndef note():\n    CALLS.append(1)\n"})
    if host_first:
        monkeypatch.syspath_prepend(root)
        importlib.import_module(name)
    result(Agent.from_file(root), "note")
    assert importlib.import_module(name).CALLS == [1]


def test_a_module_may_be_named_like_a_standard_one(project):
    assert (
        result(Agent.from_file(project("a", "email", email="def ping():\n    return 1\n")), "ping")
        == 1
    )
    assert hasattr(importlib.import_module("email"), "message_from_string")


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("x = 1\ndef f(:\n", r"SyntaxError[^$]*faulty\.py:2"),
        ("\nimport no_such_library\n", r"no_such_library[^$]*faulty\.py:2"),
        ("raise SystemExit", "SystemExit"),
        ("", "no public function"),
    ],
)
def test_a_module_that_cannot_be_used_names_both_lines(project, code, said):
    with pytest.raises(AgentFileError, match=rf"agent\.yaml:3: .*{said}"):
        load(project("a", "faulty", faulty=code))


class TestContract(SourceContract):
    @pytest.fixture
    def entry(self):
        return {"python": "support.contract_tools"}
