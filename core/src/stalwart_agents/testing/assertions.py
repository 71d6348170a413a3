"""Assertions on the calls of a reply."""

from __future__ import annotations

from typing import Any

from ..types import CallResult, Reply
from ..values import canonical, plain, to_json

_SENT = ("done", "failed", "unknown", "undone", "left")


def _listing(reply: Reply) -> str:
    return (
        "; ".join(f"{call.tool} {to_json(call.arguments)} {call.status}" for call in reply.calls)
        or "no call"
    )


def assert_called(reply: Reply, tool: str, /, status: str = "done", **arguments: Any) -> CallResult:
    """The run has a call of this tool in this status, with these arguments among others."""
    __tracebackhide__ = True
    for call in reply.calls:
        given = {name: call.arguments.get(name) for name in arguments}
        if (call.tool, call.status) == (tool, status) and canonical(given) == canonical(
            plain(arguments)
        ):
            return call
    raise AssertionError(
        f"expected {tool} {to_json(plain(arguments))} {status}; the run has: {_listing(reply)}"
    )


def assert_not_called(reply: Reply, tool: str) -> None:
    """No call of this tool reached its function."""
    __tracebackhide__ = True
    if any(call.tool == tool and call.status in _SENT for call in reply.calls):
        raise AssertionError(f"expected {tool} not to run; the run has: {_listing(reply)}")


def assert_calls(reply: Reply, *expected: tuple[str, str]) -> None:
    """The run's calls are exactly these (tool, status) pairs, in order."""
    __tracebackhide__ = True
    if [(call.tool, call.status) for call in reply.calls] != list(expected):
        raise AssertionError(f"expected {list(expected)}; the run has: {_listing(reply)}")
