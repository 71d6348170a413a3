"""The synchronous runtime as coroutines and as streams. A caller that leaves abandons no run."""

from __future__ import annotations

import contextvars
import functools
import os
import queue
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from .. import workers
from ..types import Reply, StreamEvent

T = TypeVar("T")
Listener = Callable[[StreamEvent], None]


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(int(os.environ.get("STALWART_THREADS") or 256), "stalwart-turn")


def _submit(function: Callable[[], T], loop: Any = None) -> Future[T]:
    context = contextvars.copy_context()
    context.run(workers.caller_loop.set, loop)
    return _pool(os.getpid()).submit(context.run, function)


async def in_pool(function: Callable[[], T]) -> T:
    import asyncio

    return await asyncio.wrap_future(_submit(function, asyncio.get_running_loop()))


def _closing(reply: Reply, told: bool) -> Iterator[StreamEvent]:
    if reply.text and not told:  # a reply that no run of this caller's gave, as to a resent id
        yield StreamEvent("chunk", reply.text)
    yield from (StreamEvent("waiting", waiting=waiting) for waiting in reply.waiting)
    yield StreamEvent("done", reply=reply)


def stream(run: Callable[[Listener], Reply]) -> Iterator[StreamEvent]:
    events: queue.SimpleQueue[StreamEvent | None] = queue.SimpleQueue()
    future, told = _submit(lambda: run(events.put)), False
    future.add_done_callback(lambda _: events.put(None))
    while event := events.get():
        told |= event.kind == "chunk"
        yield event
    yield from _closing(future.result(), told)


async def astream(run: Callable[[Listener], Reply]) -> AsyncIterator[StreamEvent]:
    import asyncio

    loop, told = asyncio.get_running_loop(), False
    events: asyncio.Queue[StreamEvent | None] = asyncio.Queue()

    def put(event: StreamEvent | None) -> None:
        try:
            loop.call_soon_threadsafe(events.put_nowait, event)
        except RuntimeError:  # the loop has closed, and nobody listens
            return

    future = _submit(lambda: run(put), loop)
    future.add_done_callback(lambda _: put(None))
    while event := await events.get():
        told |= event.kind == "chunk"
        yield event
    for event in _closing(future.result(), told):
        yield event
