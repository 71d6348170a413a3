"""Skills in the Agent Skills format. A model sees their descriptions, and reads one on demand."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from stalwart_agents import AgentFileError, Tool, ToolSaid
from stalwart_agents.plugin import Place, Problem, Reader, SourceEntry, read_text, read_yaml

_FILE = "SKILL.md"
_FRONT = re.compile(r"\A\s*?---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)


@frozen
class _Entry:
    skills: str
    tool: str = "read_skill"


@frozen
class _Skill:
    description: str
    body: str
    folder: Path

    def files(self) -> list[str]:
        root = self.folder.resolve()
        found = (path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
        names = (path.relative_to(root).as_posix() for path in found)
        return sorted(
            name
            for name in names
            if name != _FILE and "/." not in f"/{name}" and "__pycache__" not in name
        )


def tools(entry: SourceEntry) -> Iterator[Tool]:
    keys = entry.read(_Entry)
    folder, skills, problems = entry.folder / keys.skills, {}, []
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        try:
            if path.is_dir() and path.name[0] not in "._":
                skills[path.name] = _read(path, entry)
        except AgentFileError as error:
            problems += error.problems
    if problems or not skills:
        empty = Problem(entry.place, f"{folder} holds no skill", f"add NAME/{_FILE} there")
        raise AgentFileError(problems or empty)

    def read_skill(skill: str, file: str = _FILE) -> str:
        found = skills[skill]
        others = found.files()
        if file == _FILE:
            return found.body + f"\n\nIts other files: {', '.join(others[:100])}" * bool(others)
        if file.removeprefix("./") not in others:
            raise ToolSaid(f"The skill {skill} has no such file.")
        try:
            return read_text(found.folder / file)
        except AgentFileError as error:
            raise ToolSaid(f"That file {error.problems[0].cause}.") from None

    listed = "".join(f"\n- {name}: {skill.description}" for name, skill in skills.items())
    properties = {
        "skill": {"type": "string", "enum": list(skills)},
        "file": {"type": "string", "description": "One of the skill's other files."},
    }
    yield Tool(
        keys.tool,
        f"Read a skill's instructions before doing what it is for. The skills are:{listed}",
        {"type": "object", "properties": properties, "required": ["skill"]},
        read_skill,
        returns={"type": "string"},
        place=entry.place,
        personal_data="none",
        named_by=["skill"],  # or the selector would take a turn that a skill's description echoes
    )


def _read(folder: Path, entry: SourceEntry) -> _Skill:
    path, reader = folder / _FILE, Reader()
    text, place = read_text(path), Place(str(path), 1)
    front = _FRONT.match(text)
    keys = front and read_yaml(path, reader, text=text[: front.end(1)])
    if not front or not isinstance(keys, dict):
        remedy = "start it with 'name:' and 'description:', between two lines of ---"
        raise AgentFileError(Problem(place, "the skill has no front matter", remedy))
    name, description = keys.get("name"), keys.get("description")
    if (
        name != folder.name
        or not re.fullmatch(r"(?=.{1,64}$)[^\W_]+(-[^\W_]+)*", name)
        or name != name.lower()
    ):
        cause = "a skill's name is its folder's, in at most 64 small letters, digits and hyphens"
        reader.report(getattr(name, "place", place), cause, f"write 'name: {folder.name}'")
    if not isinstance(description, str) or not 0 < len(description.strip()) <= 1024:
        cause = "a skill needs a description of at most 1024 characters"
        reader.report(
            getattr(description, "place", place), cause, "say what it does, and when to use it"
        )
    if "allowed-tools" in keys:
        entry.warn(
            "'allowed-tools' allows nothing here",
            "write an 'allow' rule",
            keys["allowed-tools"].place,
        )
    reader.finish()
    return _Skill(
        " ".join(str(description).split()), text[front.end() :].strip(), folder.absolute()
    )
