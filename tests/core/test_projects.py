"""An agent as a folder or a class, and the layers over it."""

import os

import pytest

from stalwart_agents import Agent, AgentFileError, load, tool
from support.folders import write

TOOLS = '''
from stalwart_agents import tool

def get_order(order_id: str) -> dict:
    """Show an order."""
    return {"order_id": order_id}
'''
REFUND = '''
from stalwart_agents import tool

@tool(writes=True)
def refund(order_id: str) -> dict:
    """Refund an order."""
    return {}
'''
DESK = "agents:\n  desk: {}\n"
RULE = {"tool": "refund", "effect": "confirm", "by": "operator"}


def a_class(body, before=""):
    return (
        f"from stalwart_agents import Agent, tool\n{before}\nclass Desk(Agent):\n    name = "
        f"'desk'\n{body}\n"
    )


def test_a_file_a_folder_and_a_class_give_one_catalogue(tmp_path):
    whole = f"""
agents:
  desk: {{tools: [get_order], subagents: [billing]}}
  billing: {{tools: [refund], privilege: high, budget: {{max_steps: 5}}}}
tools: [{{python: one}}, {{python: two}}]
rules: [{RULE}]
"""
    write(tmp_path / "file", {"desk.yaml": whole, "one.py": TOOLS, "two.py": REFUND})
    folder = {
        "agent.yaml": DESK,
        "tools/orders.py": TOOLS,
        "subagents/billing/agent.yaml": (
            f"privilege: high\nbudget: {{max_steps: 5}}\nrules: [{RULE}]"
        ),
        "subagents/billing/tools/orders.py": REFUND,
    }
    billing = f"""
from one import get_order
from two import refund
class Billing(Agent):
    def __init__(self):
        super().__init__("billing", tools=[refund], privilege="high")
    def configure(self):
        return {{"rules": [{RULE}], "budget": {{"max_steps": 5}}}}
"""
    classes = {"one.py": TOOLS, "two.py": REFUND}
    classes["agent.py"] = a_class("    tools = [get_order]\n    subagents = [Billing()]", billing)
    paths = [
        tmp_path / "file/desk.yaml",
        write(tmp_path / "folder", folder),
        write(tmp_path / "class", classes),
    ]
    digests = {load(path).catalogue.digest for path in [*paths, paths[1] / "agent.yaml"]}
    with Agent.from_file(paths[2]) as made:
        assert digests == {made.catalogue_digest(), type(made)().catalogue_digest()}
    assert len(digests) == 1


def test_a_class_is_instantiated_as_written(tmp_path):
    body = '''
    selector = "none"
    def __init__(self):
        self.seen = []
        super().__init__(instructions="Its own.")
    def model(self, messages):
        return f"Hello from {self.helper()}."
    def helper(self):
        return "the class"
    @tool
    def count(self) -> int:
        """Count."""
        return len(self.seen)
    def chat(self, text, **keywords):
        self.seen.append(text)
        return super().chat(text, **keywords)
'''
    with Agent.from_file(write(tmp_path, {"agent.py": a_class(body), "tools/a.py": TOOLS})) as desk:
        assert (type(desk).__name__, desk.chat("hi", user="a").text) == (
            "Desk",
            "Hello from the class.",
        )
        assert desk.call("count", user="a").calls[0].result == 1
        assert desk.file.agents["desk"].tools == ("count", "get_order")
        assert desk.file.agents["desk"].system == "Its own."


@pytest.mark.parametrize(("text", "system"), [("From outside.\n", "From outside."), ("", None)])
def test_what_is_present_outside_wins_even_where_it_is_the_default(tmp_path, text, system):
    files = {
        "agent.py": a_class("    system = 'Its own.'\n    runs = 'stop'\n    privilege = 'high'")
    }
    files |= {"instructions.md": text, "stalwart.toml": 'runs = "atomic"'}
    file = load(write(tmp_path, files))
    desk = file.agents["desk"]
    assert (desk.system, file.catalogue.runs, desk.privilege) == (system, "atomic", "high")


def test_layers_from_the_weakest_to_the_strongest(tmp_path):
    names = [
        "class Desk",
        "configure()",
        "production()",
        "stalwart.toml",
        "stalwart-production.json",
    ]
    names += ["server.json", "server-production.toml", "the host"]

    def extra(rank):  # each layer sets its own key, and those of all above it
        return {f"k{n}": rank for n in range(rank, len(names))}

    def toml(rank):
        return "[extra]\n" + "\n".join(f"{key} = {value}" for key, value in extra(rank).items())

    def json(rank):
        return str({"extra": extra(rank)}).replace("'", '"')

    body = f"    extra = {extra(0)}\n"
    body += f"    def configure(self): return {json(1)}\n    def production(self): return {json(2)}"
    files = {"agent.py": a_class(body), "stalwart-staging.toml": "nonsense"}
    files |= dict(zip(names[3:7], [toml(3), json(4), json(5), toml(6)], strict=True))
    file = load(write(tmp_path, files), environment="production", extra=extra(7))
    assert file.extra == {f"k{n}": n for n in range(8)}
    assert [one.layer for one in file.settings() if one.path[0] == "extra"] == names


@pytest.mark.parametrize("name", ["agent.YAML", "agent.bak"])
def test_the_file_that_is_named_is_the_one_that_is_read(tmp_path, name):
    write(tmp_path, {"agent.json": '{"agents": {"other": {}}}', name: DESK})
    assert load(tmp_path / name).catalogue.first == "desk"


def test_json_may_write_a_number_with_an_exponent(tmp_path):
    write(tmp_path, {"agent.yaml": DESK, "server.json": '{"replies": {"temperature": 2.5e-1}}'})
    assert load(tmp_path).replies.temperature == 0.25


def test_mappings_merge_and_lists_are_replaced(tmp_path):
    base = (
        "model_defaults: {provider: openai, max_tokens: 9, temperature: 1}\nwithdrawn: [refund]\n"
    )
    layer = 'withdrawn = ["get_order"]\n[model_defaults]\ntemperature = 0.25\n'
    write(
        tmp_path,
        {
            "agent.yaml": DESK + base,
            "tools/a.py": TOOLS + REFUND,
            "stalwart-production.toml": layer,
        },
    )
    file = load(tmp_path, environment="production")
    values = {
        one.path[1]: str(one.value) for one in file.settings() if one.path[0] == "model_defaults"
    }
    assert values == {"provider": "openai", "max_tokens": "9", "temperature": "0.25"}
    assert file.catalogue.withdrawn == {"get_order"}


@pytest.mark.parametrize(
    ("named", "detected", "variable", "wanted"),
    [
        ("a", "'b'", "c", "a"),
        (None, "'b'", "c", "b"),
        (None, "' '", "c", "c"),
        (None, "7", "c", "c"),
        (None, "None", "", "development"),
    ],
)
def test_the_environment(tmp_path, monkeypatch, named, detected, variable, wanted):
    monkeypatch.setenv("STALWART_ENV", variable)
    write(tmp_path, {"agent.py": a_class(f"    def detect_environment(self): return {detected}")})
    assert load(tmp_path, environment=named).environment == wanted


@pytest.mark.parametrize("name", ["close", "chat", "configure", "recover", "wipe", "_own", "model"])
def test_an_environment_never_calls_a_method_of_agent_or_a_tool(name):
    called = []

    class Desk(Agent):
        def detect_environment(self):
            return name

        def configure(self):
            called.append("configure")

        def close(self):
            called.append("close")

        def _own(self):
            called.append("_own")

        def model(self, messages):
            called.append("model")

        @tool(writes=True)
        def wipe(self):
            """Wipe."""
            called.append("wipe")

    assert (Desk().file.environment, called) == (name, ["configure"])


def test_a_tool_that_another_agent_lists_or_a_source_declares_is_not_granted(tmp_path):
    text = DESK + "  billing: {tools: [refund]}\ntools: [{python: tools.named}]"
    files = {
        "tools/a.py": TOOLS + REFUND,
        "tools/named.py": "def drop(): 'Drop.'",
        "tools/_own.py": "1/0",
    }
    agents = load(write(tmp_path, {"agent.yaml": text, **files})).agents
    assert (agents["desk"].tools, agents["billing"].tools) == (("get_order",), ("refund",))


def test_models_servers_and_surfaces_come_from_their_folders(tmp_path):
    files = {
        "agent.yaml": (
            "agents: {desk: {model: fast}}\nmodels: {fast: {provider: openai, model: old}}"
        ),
        "models/fast.toml": 'model = "new"',
        "models/README.md": "Notes.",
        "mcp/till.json": '{"command": "no-such-program", "args": ["x"], "prefix": "till_"}',
        "gateways/help.yaml": "expose: page\npath: /help",
        "gateways/rest.yaml": "expose: api\npath: /v1",
    }
    file = load(write(tmp_path, files))
    values = {".".join(one.path): one.value for one in file.settings()}
    assert (values["models.fast.provider"], values["models.fast.model"]) == ("openai", "new")
    assert values["agents.desk.tools"] == [
        {"mcp": {"command": "no-such-program", "args": ["x"]}, "prefix": "till_"}
    ]
    assert (file.sections["site"].path, file.sections["agent_api"].path) == ("/help", "/v1")


def test_dotenv_is_read_for_a_run_and_not_for_a_check(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "KEPT": "outer"})
    text = '\ufeffexport PLACE="runs.db"  # a note\r\nKEPT=inner\r\n'
    write(tmp_path, {"agent.yaml": DESK + "storage: sqlite:///${PLACE}", ".env": text})
    load(tmp_path)
    assert "PLACE" not in os.environ
    with Agent.from_file(tmp_path) as desk:
        desk.threads()
    assert ((tmp_path / "runs.db").exists(), os.environ["KEPT"]) == (True, "outer")
    with pytest.raises(AgentFileError, match=r"\.env:3: this line cannot be read") as caught:
        Agent.from_file(write(tmp_path, {".env": 'A=1\n\nKEY="hunter2\n'}))
    assert "hunter2" not in str(caught.value)


YAML = {"agent.yaml": DESK}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({**YAML, "agent.py": ""}, "agent.yaml is here too"),
        ({"agent.py": "x = 1"}, "defines no subclass of Agent"),
        ({"agent.py": "import nothing_here"}, r"(?s)cannot be imported.*agent.py:1"),
        ({"agent.py": a_class("    def __init__(self): pass")}, "add super"),
        (
            {"agent.py": a_class("    def __init__(self, x): pass")},
            r"Desk.__init__ raised TypeError",
        ),
        (
            {"agent.py": a_class("", "class Other(Agent): pass")},
            "agent.py:2: .* never reaches Other",
        ),
        (
            {"agent.py": a_class("    def detect_environment(self): 1/0")},
            "agent.py:5: .*ZeroDivisionError",
        ),
        (
            {"agent.py": a_class("    def configure(self): return [1]")},
            r"configure\(\) gave a list",
        ),
        (
            {"agent.py": a_class("    def configure(self): return {'rums': 1}")},
            "did you mean 'runs'",
        ),
        (
            {**YAML, "stalwart.toml": "\n[settings]\n\ntimezon = 'UTC'"},
            "stalwart.toml:4: unknown key 'timezon'",
        ),
        ({**YAML, "server.toml": "\nruns = stop"}, "server.toml:2: this is not valid TOML"),
        ({**YAML, "server.toml": "a = " + "[" * 5000}, "nesting"),
        ({**YAML, "server.toml": "", "server.json": "{}"}, "server.toml is here too"),
        (
            {**YAML, "subagents/desk/instructions.md": ""},
            "the name 'desk' is taken by .*agent.yaml:2",
        ),
        ({**YAML, "subagents/a/subagents/b/x": "", "subagents/b/x": ""}, "the name 'b' is taken"),
        (
            {**YAML, "models/a.yaml": "model: x", "mcp/A.yaml": "url: http://127.0.0.1:1"},
            "is taken",
        ),
        ({**YAML, "tools/a.py": TOOLS, "subagents/b/tools/a.py": TOOLS}, "declared twice"),
        (
            {**YAML, "subagents/b/agent.yaml": "storage: memory"},
            "agent.yaml:1: .* cannot set 'storage'",
        ),
        ({**YAML, "subagents/b/agent.yaml": "agents: {c: {}}"}, "its folder's name"),
        ({**YAML, "models/a.ini": ""}, "write it as .yaml"),
        ({**YAML, "gateways/a.yaml": "expose: api\npath: /__stalwart/x"}, "a.yaml:1: .*reserved"),
        ({**YAML, "gateways/a.yaml": "expose: pages"}, "did you mean 'page'"),
        (
            {
                **YAML,
                "gateways/a.yaml": "expose: page\ntitle: A",
                "gateways/b.yaml": "expose: page",
            },
            "exposes the page too",
        ),
    ],
)
def test_a_fault_in_a_project_names_its_place(tmp_path, files, words):
    with pytest.raises(AgentFileError, match=words):
        load(write(tmp_path, files))


def test_an_environment_is_a_name_and_no_path(tmp_path):
    with pytest.raises(AgentFileError, match="no name for an environment"):
        load(write(tmp_path, YAML), environment="../other")


PRODUCTION = "    def production(self): return {'runs': 'stop'}"


@pytest.mark.parametrize(
    ("files", "environment", "said"),
    [
        ({"agent.py": a_class("    rulebok = 'x.co'")}, None, "did you mean 'rulebook'"),
        ({"agent.py": a_class("    checkpointer = 'x'")}, None, "write 'storage'"),
        ({"agent.py": a_class(PRODUCTION)}, "prodution", "did you mean 'production'"),
        ({"agent.yaml": DESK, "server-live.json": "{}"}, "liv", "did you mean 'live'"),
        ({"agent.yaml": DESK, "stalwart-live.yaml": "runs: stop"}, "live", "as .toml or .json"),
        ({"agent.yaml": DESK, "tools/orders/read.py": TOOLS}, None, "add an __init__.py"),
        ({"agent.yaml": DESK, "tools/orders.js": ""}, None, "write it as .ts"),
    ],
)
def test_what_was_meant_to_count_and_is_not_read_is_named(
    tmp_path, caplog, files, environment, said
):
    load(write(tmp_path, files), environment=environment)
    assert [said in message for message in caplog.messages] == [True]


def test_a_projects_own_members_and_files_draw_no_warning(tmp_path, caplog):
    body = f"    greeting = 'Hi'\n    MODEL = 'x'\n    def helper(self): ...\n{PRODUCTION}"
    files = {"agent.py": a_class(body), "tools/rates.json": "{}", "tools/_lib/a.py": ""}
    load(write(tmp_path, files), environment="staging")
    assert caplog.messages == []


def test_a_key_in_camel_case_is_an_error_on_a_class_too(tmp_path):
    with pytest.raises(AgentFileError, match="write 'on_unread'"):
        load(write(tmp_path, {"agent.py": a_class("    onUnread = 'refuse'")}))


def test_an_environment_with_a_hyphen_has_a_method(tmp_path):
    write(tmp_path, {"agent.py": a_class(PRODUCTION.replace("production", "eu_west"))})
    assert load(tmp_path, environment="eu-west").catalogue.runs == "stop"
