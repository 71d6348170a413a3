"""What each kind of plugin is given, and what it must do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ..catalogue import Catalogue, Fact, Job, Rulebook, Settings, Tool
from ..errors import Place, Problem
from ..shapes import Reader
from ..structs import Mutable, Value, field, force_setattr
from ..types import Answer, CallResult, ModelRequest, Plan, Status, Trail, Waiting
from ..workers import background_loop

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")


class Clock(Protocol):
    def now(self) -> datetime:
        """The time, with a zone."""

    def sleep(self, seconds: float) -> None: ...


Watcher = Callable[[], tuple[Iterable[Tool], Mapping[str, str]] | None]


_AS_FOLDER = Path()


class Wishes(Mutable):
    closers: list[Callable[[], None]] = field(factory=list)
    warnings: list[Problem] = field(factory=list)
    unlisted: bool = False
    watcher: Watcher | None = None


class SourceEntry(Value):
    """One entry of `tools:`, such as `{python: shop.tools}`."""

    kind: str
    #: The whole entry as it was written. `read` gives it a type.
    options: Mapping[str, Any]
    #: The folder that relative paths start from.
    folder: Path
    place: Place | None = None
    #: Whether the source may connect to anything to list its tools.
    fetch: bool = True
    #: The file's settings, and the top-level keys that plugins own.
    settings: Settings = field(factory=Settings)
    sections: Mapping[str, Any] = field(factory=dict)
    #: The folder for what must outlive the process. A package's is the one that it lies in.
    home: Path = _AS_FOLDER
    #: What the source has asked of the core, through the methods below.
    _wishes: Wishes = field(factory=Wishes, repr=False)

    def __post_init__(self) -> None:
        if self.home is _AS_FOLDER:
            force_setattr(self, "home", self.folder)

    def on_close(self, close: Callable[[], None]) -> None:
        """Have a function called when the agent closes."""
        self._wishes.closers.append(close)

    def warn(self, cause: str, remedy: str | None = None, place: Place | None = None) -> None:
        """Report something that does not stop the load. `AgentFile.warnings` lists it."""
        self._wishes.warnings.append(Problem(place or self.place, cause, remedy))

    def leave_unlisted(self) -> None:
        """Without `fetch` the tools are not known, so a name that none declares is no fault."""
        self._wishes.unlisted = True

    def watch(self, changes: Watcher) -> None:
        """Have a function asked, before each turn and decision, whether the tools have changed.

        It gives None; or all of the tools as they are now, with a reason for each name that must
        be refused. A tool that is gone is refused too.
        """
        self._wishes.watcher = changes

    def loop(self) -> asyncio.AbstractEventLoop:
        """The process's one background loop, for connections that outlive a call."""
        return background_loop()

    def read(self, shape: type[T]) -> T:
        """The entry as an attrs class, or a `Value`, with a field for each key. Raises
        AgentFileError.
        """
        reader = Reader()
        found = reader.read(shape, self.options, f"the {self.kind} source", self.place)
        reader.finish()
        assert found is not None
        return found


class ToolSource(Protocol):
    def __call__(self, entry: SourceEntry, /) -> Iterable[Tool]:
        """Raises AgentFileError. A generator may yield its good tools before it does."""


class RuleFormat(Protocol):
    def __call__(
        self, path: Path, tools: Mapping[str, Tool], facts: Mapping[str, Fact], /
    ) -> Rulebook:
        """Compile a rulebook. Raises AgentFileError; the core checks the names in its rules."""


class Model(Protocol):
    def answer(self, request: ModelRequest, /) -> Answer:
        """Raises ModelKeyMissing before it sends anything, or ModelUnavailable."""


class Replies(Value):
    """The `replies` key of the agent file."""

    composer: str | None = None
    rules: str | None = None
    phrasings: str | None = None
    language: str | None = None
    temperature: float = 0
    audience: str = "customer"


class Setup(Value):
    """What a selector, a composer or a fallback is built from."""

    catalogue: Catalogue
    #: The agent that it serves, and the tools that this agent can reach, hand-offs included.
    agent: str
    tools: Sequence[Tool]
    folder: Path = Path()
    job: Job | None = None
    replies: Replies = Replies()
    #: The top-level keys that plugins own, each read into its class.
    sections: Mapping[str, Any] = field(factory=dict)


class Turn(Value):
    """Words for a selector or a fallback to read."""

    text: str
    language: str
    #: The time, in `settings.timezone`.
    now: datetime
    #: Tool -> the arguments that `defaults` fills when the turn does not; never ask for them.
    defaulted: Mapping[str, frozenset[str]] = field(factory=dict)
    #: Tool -> the arguments that are `bound`; never read them.
    bound: Mapping[str, frozenset[str]] = field(factory=dict)
    #: The plan of kind `ask` or `choose` that the last turn got.
    asking: Plan | None = None
    #: The thread's latest calls, oldest first, for "it" and "that order".
    recent: Sequence[CallResult] = ()
    #: A model stands behind: take the turn only if every clause is accounted for.
    strict: bool = False


class Selector(Protocol):
    def read(self, turn: Turn, /) -> Plan:
        """Give each argument its true origin: `typed`, `tool`, `outside`, or what it had before."""


class Draft(Value):
    """What has happened in a run, for a composer to word."""

    status: Status
    language: str
    user: str = ""
    thread: str = "main"
    #: The count of the thread's turns so far.
    turn: int = 1
    #: Every call of the run; and those of them that no earlier reply has told of as they now are.
    calls: Sequence[CallResult] = ()
    news: Sequence[CallResult] = ()
    waiting: Sequence[Waiting] = ()
    #: Why the run failed, was cancelled or was refused, where no call says so.
    reason: str | None = None
    #: The reply is to a rollback that was asked for.
    rollback: bool = False
    #: The plan of a turn that made no call, and whether to ask for other words.
    plan: Plan | None = None
    rephrase: bool = False
    #: A model's words, unchecked. None where no model had the last word.
    said: str | None = None
    #: The ids of calls whose results were kept from the model: the reply must show them itself.
    private: frozenset[str] = frozenset()
    #: With `said`: the person's own words in this thread, and the calls of earlier runs.
    typed: Sequence[str] = ()
    earlier: Sequence[CallResult] = ()


class Composed(Value):
    text: str
    sources: Sequence[Trail] = ()


class Composer(Protocol):
    def compose(self, draft: Draft, /) -> Composed: ...

    def release(self, draft: Draft, /) -> str:
        """While a model streams: how the reply starts, whatever follows `draft.said`. May be ""."""


class Passages(Value):
    """What a fallback found in documents. The records are journalled; none leaves it unread."""

    #: Each as `{text, file, place, score}`.
    records: Sequence[Mapping[str, Any]]
    #: The reply. None lets the agent's model write one from the records, under the reply check.
    composed: Composed | None
    #: The records are outside text, and mark the thread.
    outside: bool = False


class Fallback(Protocol):
    def answer(self, turn: Turn, /) -> Composed | Passages | None:
        """Answer a turn that the selector could not read, or give None to leave it unread."""


class HandOver(Value):
    """An instruction for a remote agent; or, with `decision`, the answer to its question."""

    #: The remote agent's name here, and its address and token with `${NAME}` already read.
    agent: str
    url: str
    token: str | None = field(repr=False)
    user: str
    thread: str
    #: The same each time that one instruction is sent, and on the decisions that follow it.
    id: str
    instruction: str
    language: str
    #: `outside`, `privilege`, or both.
    marks: tuple[str, ...] = ()
    #: The id of the remote call that waits, and `approve`, `skip` or `cancel_all`.
    decision: tuple[str, str] | None = None


class RemoteReply(Value):
    """How the remote run stands now."""

    text: str
    status: Status
    waiting: Sequence[Waiting] = ()
    #: Its thread has seen outside text, so its words are outside text too.
    outside: bool = True
