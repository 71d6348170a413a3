"""One job of the server: JSON on standard input, and JSON on standard output."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stalwart_agents import AgentFile, AgentFileError, StalwartError, UsageError, load
from stalwart_agents.plugin import from_json, hookimpl, to_json

from .._codes import near
from . import measuring


class _Listed:
    """The core validates a file only once every source has listed its tools."""

    asked = False

    @hookimpl
    def stalwart_validate(self) -> None:
        self.asked = True


class Job:
    def __init__(self, root: str, connect: bool) -> None:
        self.root, self.connect = Path(root), connect
        #: The temporary folder of a draft, which no answer should name.
        self.shadow: Path | None = None

    def within(self, name: str) -> Path:
        path = (self.root / name).resolve()
        if not path.is_relative_to(self.root):
            raise UsageError(f"{name} is outside {self.root}; start stalwart mcp with --root")
        return path.relative_to(self.root)

    @contextlib.contextmanager
    def saved(self, name: str, text: str | None) -> Iterator[Path]:
        """A draft lies in a temporary folder of links to the project, which is left untouched."""
        path = self.within(name)
        if text is None:
            yield path
            return
        path = path / "agent.yaml" if path.is_dir() else path
        if path.suffix.lower() not in (".yaml", ".yml", ".json"):
            raise UsageError(f"a draft is YAML or JSON, so its path cannot be {name}")
        with tempfile.TemporaryDirectory() as folder:
            self.shadow = shadow = Path(folder).resolve()
            for depth, part in enumerate(path.parts):
                here = Path(*path.parts[:depth])
                (shadow / here).mkdir(exist_ok=True)
                for entry in here.glob("*"):
                    if entry.name != part:
                        (shadow / entry).symlink_to(self.root / entry, entry.is_dir())
            (shadow / path).write_text(text, "utf-8")
            yield shadow / path

    def loaded(self, path: Path, **keys: Any) -> tuple[AgentFile, bool]:
        """The file, and whether all of its tools are known."""
        probe = _Listed()
        file = load(path, self.connect, plugins=[probe], **keys)
        file.close()
        return file, probe.asked

    def whole(self, path: Path, **keys: Any) -> AgentFile:
        file, listed = self.loaded(path, **keys)
        if not listed:
            raise UsageError(
                "the tools of its MCP sources are not known, so nothing was checked. Start "
                "stalwart mcp with --connect, or run stalwart verify."
            )
        return file

    def validate(self, path: str, text: str | None) -> dict[str, Any]:
        with self.saved(path, text) as saved:
            try:
                file, listed = self.loaded(saved)
            except AgentFileError as error:
                problems = [
                    {"place": x.place and str(near(x.place)), "cause": x.cause, "remedy": x.remedy}
                    for x in error.problems
                ]
                return {"valid": False, "problems": problems}
        unlisted = ["The tools of its MCP sources were not listed, so their names are unchecked."]
        return {
            "valid": True,
            "digest": file.catalogue.digest if listed else None,
            "agents": {name: list(agent.tools) for name, agent in file.agents.items()},
            "warnings": [*map(str, file.warnings), *unlisted * (not listed)],
        }

    def verify(self, path: str, text: str | None, replay: bool) -> dict[str, Any]:
        from .._formats import data
        from .._report import examine

        with self.saved(path, text) as saved:
            file = self.whole(saved)
            folder = (
                self.root / file.folder.relative_to(self.shadow) if self.shadow else file.folder
            )
            return data(examine(file.catalogue, folder, replay=replay))

    def measure(
        self,
        calls: list[Any] | None,
        log: str | None,
        rules: list[Any] | None,
        rulebook: str | None,
        writes: list[str] | None,
        agent_file: str | None,
    ) -> dict[str, Any]:
        if (calls is None) == (log is None):
            raise UsageError("give one of calls and log")
        if (agent_file and writes) or not (rules or rulebook or agent_file):
            raise UsageError("give rules or a rulebook, with writes or with an agent_file")
        logged = measuring.calls_in(measuring.entries(self.within(log)) if log else calls or [])
        keys: dict[str, Any] = {}
        if rules or rulebook:  # in place of the file's
            book = [str(self.root / self.within(rulebook))] if rulebook else []
            keys = {"rules": rules or [], "rulebook": book}
        if agent_file:
            return measuring.measure(self.whole(self.within(agent_file), **keys).catalogue, logged)
        return measuring.measure(measuring.inferred(logged, writes or [], keys), logged)


def main() -> None:
    given = from_json(sys.stdin.buffer.read())
    answer = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # whatever the project's modules print
    job = Job(given.pop("root"), given.pop("connect"))
    try:
        text = to_json(getattr(job, given.pop("job"))(**given))
    except (StalwartError, OSError) as error:
        text = to_json({"error": str(error)})
    if job.shadow:
        text = text.replace(to_json(f"{job.shadow}{os.sep}")[1:-1], "")
    with answer:
        answer.write(text)


if __name__ == "__main__":
    main()
