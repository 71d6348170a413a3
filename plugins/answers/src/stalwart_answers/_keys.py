"""The top-level key `answers`, and an `answers:` entry of `tools`."""

from __future__ import annotations

from typing import ClassVar, Literal

from attrs import frozen

from stalwart_agents.plugin import Count, Place

K, FLOOR, MOST_K = 3, 0.3, 20
ADD_IT = "add 'answers: {index: ...}', with what `stalwart sources build` wrote"


@frozen
class Answers:
    short: ClassVar[str] = "index"
    #: What `stalwart sources build --out` wrote, relative to the agent file.
    index: str
    k: Count = Count(K)
    floor: float = FLOOR
    composer: Literal["extract", "compose"] = "extract"
    outside: bool = False
    place: Place | None = None


@frozen
class Entry:
    #: The name that the tool gets.
    answers: str
    description: str = "Search the documents. Gives the passages that best match a question."
