"""`stalwart build` and `stalwart package`."""

import hashlib
import json
import os
import shutil
import sqlite3
import zipfile
from pathlib import Path

import pytest

from stalwart_agents import Agent, AgentFileError, load
from stalwart_project._contents import gather
from support.folders import write

RELEASED = Path(__file__).parent / "format-1.zip"
KEY = "-----BEGIN " + "PRIVATE KEY-----\nabc"


def test_a_package_is_the_same_bytes_anywhere_and_holds_only_the_project(run, project, tmp_path):
    other = shutil.copytree(project, tmp_path / "elsewhere/named otherwise")
    sqlite3.connect(other / "notes").execute("CREATE TABLE t (a)").connection.close()
    clutter = [
        ".env",
        "production.env",
        "tools/.cache/a",
        "runs.db",
        "runs.db-wal",
        "env/pyvenv.cfg",
        "secrets.yaml",
    ]
    write(other, {**dict.fromkeys(clutter, "x"), "tls.pem": KEY, "big.bin": "x"})
    (other / "link").symlink_to(".env")
    os.utime(other / "agent.yaml", (1, 1))
    (other / "agent.yaml").chmod(0o600)
    run("package", project)
    out = run("package", other, "--out", other / "a.zip", "--exclude", "*.bin")
    assert "Left out notes: a database." in out
    assert (other / "a.zip").read_bytes() == (project / "dist/desk.zip").read_bytes()
    run("build", project)
    manifest = json.loads((project / "build/manifest.json").read_text())
    assert list(manifest["files"]) == [
        "README.md",
        "agent.yaml",
        "instructions.md",
        "tests/orders.yaml",
        "tools/orders.py",
    ]
    assert (
        manifest["files"]["agent.yaml"]
        == hashlib.sha256((project / "agent.yaml").read_bytes()).hexdigest()
    )
    assert manifest["catalogue"] == load(other / "a.zip").catalogue.digest


def test_a_released_package_runs_with_its_data_and_settings_beside_it(run, tmp_path):
    package = shutil.copy(RELEASED, write(tmp_path, {"server.toml": 'settings.language = "pt"'}))
    assert "Executar cancel_order?" in run("invoke", package, "cancele o order 4411")
    assert (tmp_path / "runs.db").exists()
    with Agent.from_file(package) as desk:
        assert desk.confirm("local", "approve").calls[0].result["status"] == "cancelled"


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("tools/_keys.py", "\nKEY = 'sk-" + "ant-" + "a1" * 20 + "'", "an API key"),
        ("notes.md", "\n" * 1 + " " * 80 + KEY, "a private key"),
        (
            "server-production.toml",
            "\nstorage = 'postgres://ana:hunter2@db/runs'",
            "a password in an address",
        ),
        ("mcp/till.yaml", "headers:\n  Authorization: Bearer abcdef12", "a secret"),
        ("server.json", '{"extra":\n{"api_key": "abcdef12"}}'.encode("utf-16"), "a secret"),
        ("notes.txt", "\nit is the-till-token", "the value of TILL_TOKEN"),
    ],
)
def test_a_secret_within_a_file_stops_the_package(project, monkeypatch, name, text, kind):
    monkeypatch.setenv("TILL_TOKEN", "the-till-token")
    fine = (
        "headers: {Authorization: 'Bearer ${TILL_TOKEN}'}\nurl: "
        "https://ana:${PW}@x\nmax_tokens: 100000\ntoken_env_var: LONG_NAME"
    )
    assert "mcp/fine.yaml" in gather(write(project, {"mcp/fine.yaml": fine}), (), None).files
    with pytest.raises(AgentFileError, match=f"{name}:2: this looks like {kind}"):
        gather(write(project, {name: text}), (), None)


def test_what_lies_outside_the_project_stops_the_package(run, project):
    write(project.parent, {"rules.csv": "tool,effect\ncancel_order,allow"})
    (project / "link.csv").symlink_to("../rules.csv")
    assert "does not lead to a file of the project" in run("package", project, status=2)
    write(project, {"stalwart.toml": 'rulebook = "../rules.csv"'})
    assert "not the same agent" in run("package", project, "--exclude", "link.csv", status=2)
    assert not (project / "dist").exists()


def test_what_is_not_verified_is_not_built(run, project):
    write(project, {"stalwart.toml": 'claims = [{never = "cancel_order", before = "get_order"}]'})
    assert "Gate: failed" in run("build", project, status=1)
    assert not (project / "build").exists()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"agent.yaml": "agents: {}"}, "'agent.yaml' does not match the manifest"),
        ({"tools/more.py": ""}, "'tools/more.py' does not match"),
        ({"instructions.md": None}, "'instructions.md' is missing"),
        ({"../out": ""}, "leads out of it"),
        ({"stalwart.manifest.json": '{"format": 2}'}, "upgrade Stalwart"),
        ({"stalwart.manifest.json": None}, "it has no stalwart.manifest.json"),
    ],
)
def test_an_altered_package_is_not_opened(tmp_path, change, said):
    with zipfile.ZipFile(RELEASED) as old, zipfile.ZipFile(tmp_path / "a.zip", "w") as new:
        for name, data in ({name: old.read(name) for name in old.namelist()} | change).items():
            if data is not None:
                new.writestr(name, data)
    with pytest.raises(AgentFileError, match=said):
        load(tmp_path / "a.zip")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"stalwart.toml": 'vocabulary = "words.json"'}, "no such vocabulary"),
        ({"stalwart.toml": 'replies.rules = "r.yaml"', "r.yaml": "nevr: [x]"}, "unknown key"),
    ],
)
def test_a_file_that_would_stop_the_first_turn_stops_build_and_doctor(run, project, files, said):
    assert said in run("build", write(project, files), status=2)
    assert not (project / "build").exists()
    assert said in run("doctor", project, status=1)


@pytest.mark.parametrize(("command", "option"), [("build", "--out"), ("test", "--junit")])
def test_an_output_replaces_only_an_earlier_one(run, project, tmp_path, command, option):
    before = (project / "agent.yaml").read_bytes()
    assert "would write over" in run(command, project, option, project / "agent.yaml", status=2)
    assert (project / "agent.yaml").read_bytes() == before
    for _ in range(2):
        run(command, project, option, tmp_path / "output")
