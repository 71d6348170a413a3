import json
import sys

import pytest

from stalwart_agents import load
from stalwart_agents.plugin import registry
from support.verify_files import stalwart, write

API = """
    openapi: 3.0.3
    info: {title: Till, version: "1"}
    servers: [{url: "http://till.example.com"}]
    paths:
      /orders/{id}:
        parameters: [{name: id, in: path, required: true, schema: {type: string}}]
        get: {operationId: "on", summary: "Show ${ORDER}.\\n- name: x", responses: {}}
        delete: {operationId: cancel, x-stalwart: {irreversible: true}, responses: {}}
"""
TOOLS = """
    /** Pay it. @writes */
    export async function pay(amount: number) {
      return fetch(`https://till.example/pay/${amount}`, { signal: AbortSignal.timeout(5000) });
    }
""".replace("Pay it. @writes", "Pay it.\n     * @writes\n    ")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_openapi_document_becomes_a_file_to_edit(tmp_path):
    done = stalwart("catalogue", "import", write(tmp_path, api_yaml=API), "-o", "out/till.yaml")
    assert (done.exit_code, "plain_http Medium on api.yaml (api.yaml:3)" in done.stdout) == (
        0,
        True,
    )
    file = tmp_path / "out/till.yaml"
    tools = load(file).tools
    assert (list(tools), tools["on"].writes, tools["cancel"].irreversible) == (
        ["on", "cancel"],
        False,
        True,
    )
    file.write_text(file.read_text().replace("reads_outside: false", "reads_outside: true"))
    assert load(file).tools["on"].reads_outside
    assert stalwart("verify", file).exit_code == 0
    again = ["catalogue", "import", "api.yaml", "-o", file]
    assert (stalwart(*again).exit_code, load(file).tools["on"].reads_outside) == (2, True)
    assert (stalwart(*again, "--overwrite").exit_code, load(file).tools["on"].reads_outside) == (
        0,
        False,
    )


def test_a_json_output_is_an_exported_catalogue(tmp_path):
    stalwart("catalogue", "import", write(tmp_path, api_yaml=API), "-o", "till.json")
    assert json.loads((tmp_path / "till.json").read_text())["tools"]["cancel"]["read_only"] is False
    assert stalwart("verify", "till.json").exit_code == 0


def test_a_typescript_project_gives_the_files_that_hold_tools(tmp_path):
    files = {
        "src/pay_ts": TOOLS,
        "src/types_ts": "export type Id = string;",
        "node_modules/x/a_ts": "(",
    }
    write(tmp_path / "till", **files)
    done = stalwart("catalogue", "import", "till")
    assert (done.exit_code, "Left out src/types.ts" in done.stdout) == (0, True)
    assert "Code checks: 2 files, rules" in done.stdout and "Fix:" not in done.stdout
    assert load("catalogue.yaml").tools["pay"].writes


@pytest.mark.parametrize(
    ("line", "code", "blocks"),
    [
        ('const apiKey = "h4rd' + '2guess";', "literal_credential", True),
        ("const agent = new Agent({ rejectUnauthorized: false });", "tls_off", True),
        ('process.env.NODE_TLS_REJECT_UNAUTHORIZED = "0";', "tls_off", True),
        ('const base = "http://till.example";', "plain_http", False),
        ('const ping = () => fetch("https://till.example");', "no_timeout", False),
        (
            "export function get(host: string) { const u = `https://${host}/`; fetch(u, { "
            "signal }); }",
            "undeclared_egress",
            True,
        ),
    ],
)
def test_the_code_checks_come_first(tmp_path, line, code, blocks):
    done = stalwart("catalogue", "import", write(tmp_path, tools_ts=f"{TOOLS}    {line}"))
    assert [found.split()[0] for found in done.stdout.splitlines() if "(tools.ts:7)" in found] == [
        code
    ]
    assert (done.exit_code, (tmp_path / "catalogue.yaml").exists()) == (blocks, not blocks)
    forced = stalwart("catalogue", "import", "tools.ts", "--despite-checks", "--overwrite")
    assert (forced.exit_code, (tmp_path / "catalogue.yaml").exists()) == (0, True)


@pytest.mark.parametrize(("name", "extra"), [("api_yaml", "openapi"), ("tools_ts", "typescript")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, extra):
    points = [x for x in registry._entry_points(tuple(sys.path)) if x.name != extra]
    monkeypatch.setattr(registry, "_entry_points", lambda path: points)
    done = stalwart("catalogue", "import", write(tmp_path, **{name: API}))
    assert (done.exit_code, f'pip install ".[{extra}]"' in done.stderr) == (2, True)
