"""`stalwart build` and `stalwart package`: check a project, verify it, and say what it holds."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from attrs import frozen

from stalwart_agents import (
    Agent,
    AgentFile,
    AgentFileError,
    HunterUnavailable,
    StalwartError,
    UsageError,
    load,
)
from stalwart_agents.plugin import Place, Problem, echo

from . import _archive
from ._contents import Contents, gather


@frozen
class Built:
    folder: Path
    environment: str
    digest: str
    contents: Contents
    manifest_bytes: bytes


def build(
    project: Path, environment: str | None, exclude: Sequence[str], output: Path | None
) -> Built:
    if project.is_file() and project.stem != "agent":
        raise UsageError(f"{project} is not a project: name a folder with agent.yaml or agent.py")
    folder = project if project.is_dir() else project.parent
    file = load(project, environment=environment)
    try:
        _read_as_a_turn_would(file)
    finally:
        file.close()
    try:
        contents = gather(folder, exclude, output)
    except OSError as error:
        problem = Problem(
            Place(error.filename), f"cannot be read: {error.strerror}", "--exclude it"
        )
        raise AgentFileError(problem) from None
    verified = _stalwart("verify", str(project), "--environment", file.environment)
    echo((verified.stdout + verified.stderr).strip())
    if verified.returncode:
        fault = StalwartError if verified.returncode == 1 else HunterUnavailable
        raise fault("Nothing was written, since the project is not verified.")
    for name, why in contents.left_out.items():
        echo(f"Left out {name}: {why}.")
    manifest = {
        "format": _archive.FORMAT,
        "stalwart": metadata.version("stalwart-core"),
        "agent": file.catalogue.first,
        "environment": file.environment,
        "catalogue": file.catalogue.digest,
        "files": {
            name: hashlib.sha256(data).hexdigest() for name, data in sorted(contents.files.items())
        },
    }
    text = json.dumps(manifest, indent=2) + "\n"
    return Built(folder, file.environment, file.catalogue.digest, contents, text.encode())


def _read_as_a_turn_would(file: AgentFile) -> None:
    """The vocabulary and the files of replies, which `load` leaves unopened."""
    with Agent.rehearsal(file, lambda *_: None) as agent:
        review = next(found for subject, found in agent.checkup() if subject == "review")
        if isinstance(review, AgentFileError):
            raise review
        # Another selector may need what only the machine that serves it has.
        if file.agents[file.catalogue.first].selector == "default":
            agent.plan("hello")


def archive(built: Built) -> bytes:
    """It is opened elsewhere first, where a file that it lacks cannot be found."""
    data = _archive.pack(built.contents, built.manifest_bytes)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "trial.zip").write_bytes(data)
        trial = _stalwart(
            "inspect", "trial.zip", "--json", "--environment", built.environment, cwd=folder
        )
    if trial.returncode or json.loads(trial.stdout.splitlines()[-1])["digest"] != built.digest:
        cause = f"by itself, the package is not the same agent\n{trial.stderr.strip()}".strip()
        remedy = "move all that the agent needs into the project's folder"
        raise AgentFileError(Problem(Place(str(built.folder)), cause, remedy))
    return data


def _stalwart(*words: str, cwd: str | None = None) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", "-m", "stalwart_agents", *words]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")


def save(data: bytes, target: Path) -> Path:
    """Whole or not at all."""
    part = target.with_name(f".{target.name}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        part.write_bytes(data)
        os.replace(part, target)
    except OSError as error:
        raise UsageError(f"{target} cannot be written: {error.strerror}") from None
    return target
