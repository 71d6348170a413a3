"""The seam through which a task takes over its triggers' arrivals."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol

from attrs import Factory, frozen

from stalwart_agents import Agent, Reply
from stalwart_agents.plugin import hookspec

if TYPE_CHECKING:
    from ._triggers import Triggers


@frozen
class Work:
    """A stored arrival."""

    #: Its name in the queue, for `Triggers.retry`.
    key: str
    trigger: str
    #: The id that its trigger gave it, up to 200 characters.
    id: str
    user: str
    thread: str
    payload: Any
    at: datetime
    #: Empty until its run has replied.
    run: str = ""
    #: How many runs it had before this one.
    round: int = 0


@frozen
class Start:
    instruction: str
    rung: str | None = None
    agent: str | None = None
    context: Mapping[str, Any] = Factory(dict)


@frozen
class Hold:
    """Ask again at this time. Later arrivals in the thread wait behind it."""

    until: datetime


class Handler:
    """Each method is called at least once, in some worker, and is retried if it raises."""

    def __init__(self, triggers: Triggers) -> None:
        self.triggers = triggers

    def begin(self, work: Work) -> Start | Hold:
        """Asked before each attempt, until the run has replied."""
        raise NotImplementedError

    def heard(self, work: Work, reply: Reply) -> None:
        """The run waits or has ended, wherever it was decided."""
        if reply.status == "waiting":
            self.triggers.ask(reply.waiting, work=work)
        else:
            self.triggers.answer(work, reply.text)

    def failed(self, work: Work, why: str) -> None:
        """It is among the console's failures: its run failed, or its attempts are spent."""


class Hooks(Protocol):
    @hookspec(firstresult=True)
    def stalwart_task_handler(self, agent: Agent, triggers: Triggers, task: str) -> Handler | None:
        """The handler of a task's arrivals."""
