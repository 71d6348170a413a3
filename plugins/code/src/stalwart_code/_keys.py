"""The keys of a `code:` entry, and the top-level `modules`."""

from __future__ import annotations

from typing import ClassVar

from attrs import frozen

from stalwart_agents.plugin import Count, Seconds


@frozen
class Modules:
    """The modules that model-written code may import, each with its submodules. Default: none."""

    short: ClassVar[str] = "names"
    names: tuple[str, ...] = ()

    def __attrs_post_init__(self) -> None:
        for name in self.names:
            if not all(part.isidentifier() for part in name.split(".")):
                raise ValueError(f"'{name}' is not the name of a module")


@frozen
class Limits:
    seconds: Seconds = Seconds(20)
    memory_mb: Count = Count(1024)
    output_bytes: Count = Count(256 * 1024)
    folder_mb: Count = Count(64)


@frozen
class Entry:
    #: Modules or files of the project. With none, there are only the built-in tools.
    code: tuple[str, ...]
    files: bool = True
    run_python: bool = True
    folder: str | None = None
    limits: Limits = Limits()
