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

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.floor <= 1:
            raise ValueError(f"floor must be from 0 to 1, not {self.floor:g}")
        if self.k > MOST_K:
            raise ValueError(f"k must be at most {MOST_K}, not {self.k}")


@frozen
class Entry:
    #: The name that the tool gets.
    answers: str
    description: str = "Search the documents. Gives the passages that best match a question."
