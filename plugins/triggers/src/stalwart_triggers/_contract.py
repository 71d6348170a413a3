"""What a kind of trigger is given, and what it must do."""

from __future__ import annotations

import hmac
import re
import threading
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import parse_qsl, urlsplit

import attrs
from attrs import Factory, field, frozen

from stalwart_agents import StalwartError
from stalwart_agents.plugin import Catalogue, from_json, to_json

if TYPE_CHECKING:
    from ._port import Port


class Rejected(StalwartError):
    """A request or an arrival is not taken. Its sender gets the status and the words."""

    def __init__(self, words: str, status: int = 400) -> None:
        super().__init__(words)
        self.status = status


class Later(StalwartError):
    """Try again after so many seconds, as a rate limit asks. It is no failure."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"asked to wait {seconds:g} s")
        self.seconds = seconds


class Hopeless(StalwartError):
    """Trying again cannot help, so it goes to the console at once."""


@frozen
class Arrival:
    """One piece of work."""

    #: The same on each delivery of it. Any text, of any length.
    id: str
    payload: Any
    #: Arrivals with the same thread run in order and share a history. Default: one of its own.
    thread: str | None = None
    #: False only where the payload holds no free text.
    outside: bool = True
    #: Arrivals of one series run in order too, each in its own thread.
    series: str | None = None
    #: Any JSON that the kind's own tools need, and no model should see.
    origin: Any = None
    #: Who sent it, as `operators` would name them. They can approve none of its calls.
    sender: str | None = None


def _lowered(headers: Mapping[str, str]) -> Mapping[str, str]:
    return {name.lower(): value for name, value in headers.items()}


@frozen
class Request:
    """An HTTP request, as it was sent."""

    body: bytes = b""
    #: By lower-case name.
    headers: Mapping[str, str] = field(factory=dict, converter=_lowered, repr=False)
    method: str = "POST"
    #: The address that the sender used, with its query: under `--public-url`, if that is given.
    url: str = "http://localhost/"

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))

    def form(self) -> dict[str, str]:
        try:
            return dict(parse_qsl(self.body.decode(), True, errors="strict", max_num_fields=1000))
        except ValueError:
            raise Rejected("the body must be a form in UTF-8, of at most 1000 fields") from None

    def json(self) -> dict[str, Any]:
        """The body's JSON object. Fractions are Decimals."""
        try:
            found = from_json(self.body.decode("utf-8-sig"))
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise Rejected("the body must be a JSON object in UTF-8")
        return found


@frozen
class Response:
    status: int = 200
    body: str = ""
    type: str = "text/plain"
    headers: Mapping[str, str] = Factory(dict)

    @classmethod
    def json(cls, value: Any, status: int = 200) -> Response:
        return cls(status, to_json(value), "application/json")


class Trigger:
    """A kind of trigger. A subclass is an attrs class with a field for each of its keys.

    It has any of `receive`, `poll` and `listen`, and each hands what comes to `port.accept`.
    """

    #: For `receive`: its methods; and the most requests a minute from one address.
    methods: ClassVar[tuple[str, ...]] = ("POST",)
    per_minute: ClassVar[int | None] = None

    def receive(self, port: Port, request: Request) -> Response:
        """Check who sent a request to the trigger's `path`, and accept it. Raises Rejected."""
        raise NotImplementedError

    def poll(self, port: Port) -> float:
        """Look for work, and give the seconds until the next look. One worker looks at a time."""
        raise NotImplementedError

    def listen(self, port: Port, stop: threading.Event) -> None:
        """Hold a connection until `stop` is set, in one worker. If it ends, it is started again."""
        raise NotImplementedError

    def uses(self, way: str) -> bool:
        """Whether `receive`, `poll` or `listen` is in use. Override it where keys choose."""
        return getattr(type(self), way) is not getattr(Trigger, way)

    def problems(self, catalogue: Catalogue) -> Iterable[str]:
        """Asked at load, for the faults that only the whole file shows."""
        return ()

    def awake(self, port: Port) -> bool:
        """Whether `stalwart serve --sleeps` must stay up for it."""
        return self.uses("listen")


def credential(default: Any = attrs.NOTHING) -> Any:
    """A field of type `Env` for a credential. It must be `${NAME}`, and no error shows it."""

    def check(_: object, attribute: attrs.Attribute[Any], value: str | None) -> None:
        if value is not None and not re.fullmatch(r"\$\{\w+\}", value):
            name = attribute.name
            raise ValueError(f"keep the {name} in the environment, and write '{name}: ${{NAME}}'")

    return field(default=default, validator=check, repr=False, metadata={"secret": True})


def interval(default: float) -> Any:
    """A field of type `Seconds` for the time between polls."""

    def check(_: object, attribute: attrs.Attribute[Any], value: float) -> None:
        if value < 0.1:
            raise ValueError(f"'{attribute.name}' must be 100ms or more")

    return field(default=default, validator=check)


def same(given: str | None, expected: str) -> bool:
    """Compares a signature or a token in constant time, whatever characters it has."""
    return hmac.compare_digest((given or "").encode(errors="replace"), expected.encode())
