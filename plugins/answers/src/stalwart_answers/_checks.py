"""What is wrong with `answers`, told when the file is loaded."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Catalogue, Problem, place_of

from ._keys import ADD_IT, Answers


def problems(catalogue: Catalogue, folder: Path) -> Iterator[Problem]:
    keys: Answers | None = catalogue.sections.get("answers")
    for agent in catalogue.agents.values():
        if agent.on_unread != "answer":
            continue
        if "answers" not in catalogue.sections:
            cause = f"agent '{agent.name}' has 'on_unread: answer', and no index is named"
            yield Problem(agent.place, cause, ADD_IT)
        elif keys and keys.composer == "compose" and not agent.has_model:
            cause = f"answers.composer is 'compose', and agent '{agent.name}' has no model"
            yield Problem(keys.place, cause, "add 'model', or write 'composer: extract'")
    if keys:
        from ._store import opened

        try:
            with opened(folder / keys.index):
                pass
        except AgentFileError as error:
            for one in error.problems:
                cause = f"answers.index is '{keys.index}': {one.cause}"
                yield Problem(place_of(keys.index, keys.place), cause, one.remedy)
