"""The file, the command's options, and who is let in."""

import re
from pathlib import Path

import httpx2
import pytest
import yaml
from click.testing import CliRunner

from stalwart_agents.cli import main

HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def post(gateway, body=HELLO, **headers):
    own = {"accept": "application/json, text/event-stream", "authorization": "Bearer desk-token"}
    return httpx2.post(gateway.url, json=body, headers=own | headers)


def run(file, *words):
    return CliRunner().invoke(main, ["gateway", str(file), *words])


def test_only_a_token_that_is_set_admits(start, monkeypatch):
    gateway = start()
    assert post(gateway).status_code == 200
    monkeypatch.setenv("DESK_TOKEN", "")
    monkeypatch.delenv("AUDIT_TOKEN")
    for given in ("", "Bearer", "Bearer desk-token", "Bearer None", "Bearer é".encode()):
        assert post(gateway, authorization=given).status_code == 401


def test_host_origin_and_size_are_checked(start):
    gateway = start()
    assert post(gateway, host="shop.example").status_code == 421
    assert post(gateway, origin="https://shop.example").status_code == 403
    assert post(gateway, {**HELLO, "id": "x" * 2**20}).status_code == 413


def test_a_session_is_its_own_clients(start):
    gateway = start()
    session = {"mcp-session-id": post(gateway).headers["mcp-session-id"]}
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    assert post(gateway, ping, **session).status_code == 200
    assert post(gateway, ping, **session, authorization="Bearer audit-token").status_code == 404


def test_every_fault_is_told_at_once_with_its_line(tmp_path, till):
    file = tmp_path / "gateway.yaml"
    file.write_text(
        f"upstreams:\n- mcp: {till.url}\n- python: shop\n"
        "clients:\n  desk:\n    tools: [refunds]\n    token_variable: hush-hush\n"
        "rules:\n- {tool: refund, effect: alow}\nreceipts: true\nupstream: 1\n"
    )
    done = run(file, "--pending")
    lines = re.findall(r"gateway.yaml:(\d+):", done.stderr)
    assert (done.exit_code, lines) == (2, ["3", "6", "7", "9", "10", "11"])
    assert "hush" not in done.stderr and "did you mean 'upstreams'?" in done.stderr


@pytest.mark.parametrize(
    ("words", "environment", "said"),
    [
        (["--stdio"], {}, "--client: audit, desk"),
        (["--stdio", "--client", "dsk"], {}, "did you mean 'desk'?"),
        (["--stdio", "--port", "1"], {}, "--port does not go with --stdio"),
        (["--decide", "approve"], {}, "needs --id and --operator"),
        ([], {"DESK_TOKEN": "", "AUDIT_TOKEN": " "}, "no client has a token"),
        ([], {"AUDIT_TOKEN": "desk-token"}, "the same token"),
        (["--stdio", "--client", "desk"], {"STALWART_RECEIPT_KEY": "a"}, "at least 32"),
    ],
)
def test_what_cannot_be_served_is_said(file, monkeypatch, words, environment, said):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    done = run(file(receipts=True), *words)
    assert done.exit_code == 2 and said in done.stderr


def test_the_file_in_the_manual_loads(tmp_path, till):
    page = (Path(__file__).parents[2] / "docs/gateway.md").read_text("utf-8")
    keys = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    keys["upstreams"] = [{"mcp": till.url}]
    (tmp_path / "gateway.yaml").write_text(yaml.safe_dump(keys))
    assert run(tmp_path / "gateway.yaml", "--pending").stdout == "Nothing waits.\n"
