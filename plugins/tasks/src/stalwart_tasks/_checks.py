"""The faults of the tasks' keys that only the whole file shows."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stalwart_agents.plugin import Catalogue, Problem, place_of

from . import _hours
from ._keys import Task


def faults(catalogue: Catalogue) -> Iterator[Problem]:
    tasks: dict[str, Task] = catalogue.sections.get("tasks", {})
    for key in ("ladder", "drift"):
        if key in catalogue.sections and "tasks" not in catalogue.sections:
            place = catalogue.sections[key].place
            yield Problem(place, f"'{key}' is for tasks, and none is declared", "add 'tasks'")
    for name, spec in catalogue.tasks.items():
        if not (task := tasks.get(name)):
            continue
        if not re.fullmatch(r"\w[\w.-]{0,59}", name, re.ASCII):
            remedy = "use up to 60 letters, digits, '_', '-' and '.'; other words go in 'title'"
            yield Problem(task.place, f"'{name[:70]}' cannot be a task's name", remedy)
        terms = {tool: catalogue.tools[tool].terms for tool in spec.tools}
        acting = [tool for tool, words in terms.items() if words.writes or words.sends_out]
        if acting and task.output == "draft":
            cause = f"task '{name}' only drafts, and lists {acting[0]}, which acts"
            yield Problem(task.place, cause, "remove the tool, or write 'output: action'")
        if not acting and task.output == "action":
            cause = f"task '{name}' has no tool that acts"
            yield Problem(
                task.place, cause, "list one, or set 'output' to reply, document or draft"
            )
        job = catalogue.agents[spec.agent].job
        try:
            if job and job.hours:
                _hours.parse(job.hours)
        except ValueError:
            cause = f"tasks wait for job.hours, which cannot be read: '{job and job.hours}'"
            remedy = "write it like 'Mon-Fri 09:00-18:00'; the zone is settings.timezone"
            yield Problem(place_of(job and job.hours, task.place), cause, remedy)
