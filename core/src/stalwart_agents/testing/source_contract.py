"""The contract suite for tool sources."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Any

import pytest

from ..agent import Agent
from ..errors import AgentFileError


class SourceContract:
    """Subclass it as `TestMySource`, with a fixture `entry`: a `tools:` entry for these.

    | Tool | Kind | Arguments | Does |
    |---|---|---|---|
    | `echo` | a read | `text` (string), `amount` (number), both required | gives both back |
    | `save` | a write | `text` (string) | gives anything |
    | `decline` | a write | none | does not act, and tells the person "Declined" |
    """

    @pytest.fixture
    def make_desk(self, entry: dict[str, Any]) -> Iterator[Callable[..., Agent]]:
        with contextlib.ExitStack() as stack:
            yield lambda *more, **keys: stack.enter_context(
                Agent(tools=[entry, *more], selector="none", **keys)
            )

    def test_tools_have_descriptions_schemas_and_a_steady_digest(
        self, make_desk: Callable[..., Agent]
    ) -> None:
        desk = make_desk()
        tools = [desk.file.tools[name] for name in ("echo", "save", "decline")]
        assert [tool.writes for tool in tools] == [False, True, True]
        assert all(tool.description for tool in tools)
        assert sorted(tools[0].required) == ["amount", "text"]
        assert desk.catalogue_digest() == make_desk().catalogue_digest()

    def test_values_arrive_and_return_whole(self, make_desk: Callable[..., Agent]) -> None:
        given = {"text": 'é "a"/../b?c=d&e#f %41 $(x) ${HOME}\n\'; --', "amount": Decimal("19.99")}
        reply = make_desk().call("echo", given, user="ana")
        assert reply.calls[0].result == given
        assert json.loads(json.dumps(reply.to_dict()))["status"] == "done"

    def test_the_schema_lets_the_gate_refuse(self, make_desk: Callable[..., Agent]) -> None:
        desk = make_desk()
        for given in (
            {"text": "a"},
            {"text": "a", "amount": "lots"},
            {"text": "a", "amount": 1, "extra": 1},
        ):
            assert desk.call("echo", given, user="ana").status == "refused"

    def test_a_write_waits_and_then_runs(self, make_desk: Callable[..., Agent]) -> None:
        desk = make_desk()
        assert desk.call("save", {"text": "a"}, user="ana").status == "waiting"
        assert desk.confirm("ana", "approve").status == "done"

    def test_a_write_that_declines_has_failed_in_its_own_words(
        self, make_desk: Callable[..., Agent]
    ) -> None:
        (call,) = (
            make_desk(rules=[{"tool": "decline", "effect": "allow"}])
            .call("decline", user="ana")
            .calls
        )
        assert (call.status, "Declined" in (call.reason or "")) == ("failed", True)

    def test_words_can_be_added_and_a_result_gives_facts(
        self, make_desk: Callable[..., Agent]
    ) -> None:
        desk = make_desk(
            {"name": "save", "at_most": 1},
            facts={"amount": {"from": "echo.amount", "same": "text"}},
            rules=[{"tool": "save", "when": "$amount < 5", "effect": "allow"}],
        )
        desk.call("echo", {"text": "a", "amount": 1}, user="ana")
        assert [desk.call("save", {"text": "a"}, user="ana").status for _ in range(2)] == [
            "done",
            "refused",
        ]

    def test_simultaneous_calls_get_their_own_results(
        self, make_desk: Callable[..., Agent]
    ) -> None:
        desk = make_desk()
        with ThreadPoolExecutor(4) as pool:
            replies = pool.map(
                lambda n: desk.call("echo", {"text": "a", "amount": n}, user=f"u{n}"), range(4)
            )
        assert [reply.calls[0].result["amount"] for reply in replies] == [0, 1, 2, 3]

    def test_an_unknown_key_is_an_error(self, entry: dict[str, Any]) -> None:
        with pytest.raises(AgentFileError, match="no_such_key"):
            Agent(tools=[{**entry, "no_such_key": 1}], selector="none").catalogue_digest()
