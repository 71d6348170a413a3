"""The `triggers` key, as people write it."""

import subprocess
import sys

import pytest

from stalwart_agents import AgentFileError, load
from stalwart_triggers import triggers_of

TOP = """agents:
  desk: {tools: "*"}
tools:
  - python: declaring_tools
triggers:
  first: {kind: form, instructions: a, fields: {a: text}}
"""
TOOLS = '''from stalwart_agents import tool
@tool
def list_orders(shop: str = "a"):
    """List."""
@tool(writes=True)
def pay():
    """Pay."""
@tool(personal_data="special")
def list_patients():
    """List."""
'''
HOOK = 'kind: webhook, secret: "${S}"'
MAIL = 'kind: email, instructions: a, address: a@b.example, password: "${P}"'
CHAT = 'kind: message, in: custom, account: {secret: "${S}", reply_to: "http://localhost:1"}'


@pytest.fixture
def write(tmp_path):
    (tmp_path / "declaring_tools.py").write_text(TOOLS)

    def written(text):
        (tmp_path / "agent.yaml").write_text(text)
        return tmp_path / "agent.yaml"

    return written


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("kind: shedule", "did you mean 'schedule'"),
        ("cron: a", "needs 'kind'"),
        (HOOK, "does not say what to do"),
        (f"{HOOK}, instruction: a", "did you mean 'instructions'"),
        (f"{HOOK}, instructions: a, windw: 1", "did you mean 'window'"),
        (f"{HOOK}, instructions: a, agent: dsk", "did you mean 'desk'"),
        (f"{HOOK}, instructions: a, idle: 1d", "only for 'kind: message'"),
        (f"{HOOK}, instructions: a, path: /console/a", "reserved"),
        (f"{HOOK}, instructions: a, path: /forms/first/", "the same path"),
        (f"{HOOK}, task: pay", "the task 'pay', which is not declared"),
        ("kind: webhook, instructions: a, secret: hunter2", "keep the secret in the environment"),
        ("kind: schedule, instructions: a", "one of 'cron'"),
        ("kind: schedule, instructions: a, every: 0", "whole seconds"),
        ("kind: schedule, instructions: a, every: 1h, path: /a", "takes no requests"),
        ("kind: schedule, instructions: a, cron: 0 0 9 * * *", "five fields"),
        ("kind: schedule, instructions: a, cron: 0 25 * * *", "bad hour"),
        ("kind: schedule, instructions: a, cron: 0 0 30 2 *", "cannot be used"),
        ("kind: schedule, instructions: a, every: 1h, timezone: Brasilia", "no timezone"),
        ("kind: form, instructions: a, fields: {a: choice}", "go together"),
        ("kind: form, instructions: a, fields: {Your name: text}", "'label'"),
        ("kind: change, instructions: a, tool: list_order", "did you mean 'list_orders'"),
        ("kind: change, instructions: a, tool: pay", "which writes"),
        ("kind: change, instructions: a, tool: list_patients", "model_reads"),
        ("kind: change, instructions: a, tool: list_orders, arguments: {shp: a}", "mean 'shop'"),
        ("kind: change, instructions: a, tool: list_orders, every: 0", "100ms or more"),
        (f"{MAIL}, imap: imap.example.com", "imaps://HOST"),
        (f"{MAIL}, imap: 'imaps://a:hunter2@h'", "imaps://HOST"),
        (f"{MAIL}, imap: 'imaps://h', where: $form == 1", "did you mean 'from'"),
        (f"{MAIL}, imap: 'imaps://h', where: $dkim == 1", "verdicts_from"),
        ("kind: message", "needs 'in'"),
        ("kind: message, in: email", "write 'kind: email'"),
        ("kind: message, in: own_apps", "nobody to hear"),
        (f"{CHAT}, window: 1", "put it under 'account'"),
        (f"{CHAT}, agent: desk", "first agent takes"),
    ],
)
def test_a_fault_is_reported_with_its_line_and_remedy(write, entry, words):
    with pytest.raises(AgentFileError, match=words) as caught:
        load(write(f"{TOP}  second: {{{entry}}}\n"))
    assert {problem.place.line for problem in caught.value.problems} == {7}
    assert "hunter2" not in str(caught.value)


def test_scalars_keep_their_authors_meaning_and_a_repeated_name_fails(write):
    form = (
        "  no: {kind: form, instructions: 17:30, fields: {on: {type: choice, choices: [no, "
        "0755]}}}\n"
    )
    trigger, path = triggers_of(load(write(TOP + form)))["no"]
    assert (trigger.fields["on"].choices, path) == (("no", "0755"), "/forms/no")
    with pytest.raises(AgentFileError, match=r"agent\.yaml:8"):
        load(write(TOP + form * 2))


def test_a_projects_schedules_and_gateways_are_triggers(write, tmp_path):
    files = {
        "schedules/nightly.yaml": "cron: 0 2 * * *\ninstructions: Close the day.\n",
        "gateways/team.yaml": "in: custom\naccount:\n  secret: ${S}\n  reply_to: ${URL}\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    paths = {name: path for name, (_, path) in triggers_of(load(write(TOP))).items()}
    assert paths == {"first": "/forms/first", "nightly": None, "team": "/hooks/team"}


def test_an_agent_with_no_trigger_imports_nothing_more():
    code = (
        "import sys, stalwart_agents; stalwart_agents.Agent('a').catalogue_digest();"
        "print([m for m in sys.modules if m.startswith(('stalwart_triggers', 'stalwart_slack'))])"
    )
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert found.stdout.strip() == "['stalwart_slack', 'stalwart_triggers']"
