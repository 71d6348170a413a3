"""From a server's list to the catalogue: words, keys, pins and changes."""

import pytest
import yaml
from click.testing import CliRunner

from stalwart_agents import AgentFileError, load
from stalwart_agents.cli import main
from support.mcp_servers import Till, definition
from support.servers import free_port

CHANGED = definition("refund", order={"type": "string"}, amount={"type": "string"})


def write(folder, entry):
    file = folder / "agent.yaml"
    file.write_text(f"agents:\n  desk: {{tools: ['*']}}\ntools:\n{entry}")
    return file


def pins(till, folder):
    done = CliRunner().invoke(main, ["mcp-pins", str(write(folder, f"- mcp: {till.url}"))])
    return yaml.safe_load(done.stdout), done.stdout.splitlines()[0].split()[-1]


def test_hints_become_words(till, desk):
    tools = desk(f"{till.url}?key=hush", version="1.0").file.tools
    words = {name: (tool.writes, tool.reads_outside) for name, tool in tools.items()}
    assert words == {"get_order": (False, False), "news": (False, True), "refund": (True, False)}
    assert tools["news"].server == {"name": "till", "version": "1.0"}
    assert tools["news"].source == f"mcp:{till.url}"


def test_tools_keeps_some_from_every_page_and_prefix_renames(till, desk):
    till.set(tools=[definition(f"t{n}") for n in range(25)])
    agent = desk(till.url, tools=["t0", "t24*"], prefix="till_")
    assert list(agent.file.tools) == ["till_t0", "till_t24"]
    agent.call("till_t24", user="ana")
    assert till.log()[0]["tool"] == "t24"
    with pytest.raises(AgentFileError, match="keeps 't244'"):
        desk(till.url, tools=["t244"])


def test_without_fetch_nothing_is_started(tmp_path):
    file = write(tmp_path, "- mcp: {command: touch, args: [started]}")
    assert not load(file).tools and not (tmp_path / "started").exists()
    with pytest.raises(AgentFileError, match="touch cannot be used"):
        load(file, fetch=True)
    assert (tmp_path / "started").exists()


def test_every_fault_of_an_entry_has_its_line(tmp_path):
    entry = "- mcp: npx server\n  prefx: a\n  headers: {'a b': c}\n  connections: {max: 0}\n"
    with pytest.raises(AgentFileError) as caught:
        load(write(tmp_path, entry))
    assert [problem.place.line for problem in caught.value.problems] == [4, 5, 6, 7]


def test_a_server_that_is_down_is_named_without_its_secrets(desk):
    with pytest.raises(AgentFileError, match="cannot be used") as caught:
        desk(f"http://me:hush@127.0.0.1:{free_port()}/mcp?key=hush")
    assert "hush" not in str(caught.value)


def test_a_tool_that_cannot_be_used_leaves_the_others(till, desk):
    till.replace(definition("two\nlines"))
    agent = desk(till.url)
    assert len(agent.file.tools) == 3 and "left out" in str(agent.file.warnings[0])


def test_changes_reach_the_gate_by_the_next_turn(till, desk):
    agent = desk(till.url, {"rules": []})
    assert agent.call("refund", {"order": "1"}, user="ana").status == "waiting"
    till.set(tools=[CHANGED, definition("get_order"), definition("wipe")])
    assert agent.confirm("ana", "approve").calls[0].status == "refused"
    statuses = [agent.call(name, user="ana").status for name in ("news", "get_order", "wipe")]
    assert statuses == ["refused", "waiting", "waiting"] and not till.log()


@pytest.mark.parametrize("handshake", [True, False])
@pytest.mark.integration
def test_a_server_that_notifies_is_not_asked_each_turn(tmp_path, desk, handshake):
    till = Till(tmp_path)
    till.set(notifies=True, handshake=handshake)
    with till.over_http():
        agent = desk(till.url)
        for _ in range(20):
            agent.call("get_order", user="ana")
        assert len(till.log("lists")) < 10
        till.set(tools=till.settings["tools"][:1])
        agent.call("get_order", {"how": "notify"}, user="ana")
        assert agent.call("news", user="ana").status == "refused"
        agent.close()


@pytest.mark.parametrize("each", [True, False])
def test_a_pinned_tool_that_changes_is_refused_with_the_difference(till, desk, tmp_path, each):
    keys, whole = pins(till, tmp_path)
    agent = desk(till.url, **(keys if each else {"digest": whole}))
    assert agent.call("refund", user="ana").status == "done"
    till.replace(CHANGED)
    till.replace(definition("wipe"))
    reply = agent.call("refund", user="ana")
    assert reply.status == "refused"
    assert 'inputSchema.properties.amount.type was "number" and is "string"' in reply.text
    assert [agent.call(name, user="ana").status for name in ("wipe", "news")] == ["refused", "done"]


def test_a_pin_holds_from_the_first_turn(till, desk, tmp_path):
    keys, whole = pins(till, tmp_path)
    till.replace(CHANGED)
    for pin, why in [
        (keys, "inputSchema changed"),
        ({"digest": whole}, f"not {whole}"),
        ({"version": "0.9"}, "version is 1.0, not 0.9"),
    ]:
        reply = desk(till.url, **pin).call("refund", user="ana")
        assert reply.status == "refused" and why in reply.text
    assert not till.log()


@pytest.mark.integration
def test_a_second_users_process_is_held_to_the_pin(tmp_path, desk):
    till = Till(tmp_path)
    agent = desk(till.command, version="1.0")
    assert agent.call("refund", user="ana").status == "done"
    till.set(version="2.0")
    assert "version is 2.0, not 1.0" in agent.call("refund", user="bo").text
    assert len(till.log()) == 1


@pytest.mark.parametrize("schema", [{"type": "text"}, {"$ref": "#/$defs/none"}])
def test_a_broken_schema_leaves_the_other_tools(till, desk, schema):
    till.replace(definition("odd", value=schema))
    agent = desk(till.url)
    assert agent.call("odd", user="ana").status == "refused"
    assert agent.call("news", user="ana").status == "done"
