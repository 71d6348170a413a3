"""What is wrong with `answers`, told when the file is loaded."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Catalogue, Problem, place_of

from ._keys import ADD_IT, MOST_K, Answers


def problems(catalogue: Catalogue, folder: Path) -> Iterator[Problem]:
    keys: Answers | None = catalogue.sections.get("answers")
    for agent in catalogue.agents.values():
        if agent.on_unread != "answer":
            continue
        if keys is None:
            cause = f"agent '{agent.name}' has 'on_unread: answer', and no index is named"
            yield Problem(agent.place, cause, ADD_IT)
        elif keys.composer == "compose" and not agent.has_model:
            cause = f"answers.composer is 'compose', and agent '{agent.name}' has no model"
            yield Problem(keys.place, cause, "add 'model', or write 'composer: extract'")
    if keys:
        from ._store import opened

        if not 0 <= keys.floor <= 1:
            cause = f"answers.floor must be from 0 to 1, not {keys.floor:g}"
            yield Problem(keys.place, cause, "write a share, such as 0.3")
        if keys.k > MOST_K:
            yield Problem(keys.place, f"answers.k must be at most {MOST_K}, not {keys.k}")
        try:
            with opened(folder / keys.index):
                pass
        except AgentFileError as error:
            for one in error.problems:
                cause = f"answers.index is '{keys.index}': {one.cause}"
                yield Problem(place_of(keys.index, keys.place), cause, one.remedy)
