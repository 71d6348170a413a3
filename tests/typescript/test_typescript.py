import shutil
from pathlib import Path

import pytest

from stalwart_agents import Agent, AgentFileError
from stalwart_agents.testing import SourceContract
from support.servers import needs

TOOLS = Path(__file__).parent / "project/tools.ts"


def test_tools_are_read_without_node(monkeypatch):
    monkeypatch.setenv("PATH", "")
    file = Agent(tools=[{"typescript": TOOLS}]).file
    assert ["cannot run: Node is not on PATH" in str(one) for one in file.warnings] == [True]
    tools = file.tools
    assert list(tools) == ["echo", "save", "decline", "plan", "end"]
    save, plan = tools["save"], tools["plan"]
    assert (save.description, save.writes, save.undo, save.at_most) == (
        "Save some text.",
        True,
        {"tool": "decline"},
        5,
    )
    assert save.properties == {"text": {"description": "What to save.", "type": "string"}}
    assert (list(plan.properties), plan.required) == (["lines", "speed", "note"], ["lines"])
    assert plan.properties["speed"] == {"type": "string", "enum": ["slow", "fast"]}
    assert plan.properties["lines"]["items"]["properties"]["count"] == {
        "type": "number",
        "description": "How many.",
        "minimum": 1,
    }


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("export function f(a: string {}", "not valid TypeScript"),
        ("/** @wrties */ export function f() {}", "did you mean 'writes'"),
        ("/** @undo {tool: g} */ export function f() {}", "neither JSON"),
        ("export function f(a: () => void) {}", "no JSON form"),
        ("export function f(a: Missing) {}", "Missing"),
        ("export function f(...rest: string[]) {}", "needs a name"),
    ],
)
def test_a_fault_names_its_line(tmp_path, code, said):
    (tmp_path / "tools.ts").write_text(f"// one\r\n{code}\r\n", "utf-8-sig")
    with pytest.raises(AgentFileError, match=rf"tools\.ts:2: .*{said}"):
        Agent(tools=[{"typescript": tmp_path / "tools.ts"}]).catalogue_digest()


@pytest.mark.integration
class TestUnderNode(SourceContract):
    @pytest.fixture(params=["node", "tsx"])
    def entry(self, request, tmp_path):
        needs(shutil.which("node"), "Node")
        project = shutil.copytree(TOOLS.parent, tmp_path / "a project")
        if request.param == "tsx":
            (project / "node_modules").symlink_to(
                Path(needs(shutil.which("tsx"), "tsx")).parents[1]
            )
        return {"typescript": project / "tools.ts", "env": {"KEY": "${SHOP_KEY}"}}

    @pytest.fixture(autouse=True)
    def _variables(self, monkeypatch):
        monkeypatch.setenv("SHOP_KEY", "hush-hush")
        monkeypatch.setenv("OTHER", "not for Node")

    def test_dates_defaults_context_and_variables(self, make_desk):
        desk, lines = (
            make_desk(),
            [{"count": 1, "parts": [{"count": 2, "due": "2026-03-01T10:00"}]}],
        )
        (call,) = desk.call("plan", {"lines": lines}, user="ana").calls
        assert call.result == {
            "year": 2026,
            "speed": "slow",
            "note": "a",
            "user": "ana",
            "key": "***",
            "other": None,
        }
        assert (
            desk.call("plan", {"lines": [{"count": 1, "parts": [{"count": 0}]}]}, user="ana").status
            == "refused"
        )
        assert "more exact" in desk.call("echo", {"text": "", "amount": 2**53 + 1}, user="ana").text

    def test_how_a_write_ends(self, make_desk):
        desk = make_desk(rules=[{"tool": "end", "effect": "allow"}])
        endings = {"exit": "unknown", "timeout": "unknown", "error": "failed", "nan": "done"}
        assert {
            how: desk.call("end", {"how": how}, user=how).calls[0].status for how in endings
        } == endings
