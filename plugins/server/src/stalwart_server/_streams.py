"""A turn as server-sent events."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Any

from starlette.responses import Response, StreamingResponse

from stalwart_agents import Reply, StreamEvent, Waiting

from . import _shown
from ._errors import dumped, refusal_for
from ._work import Work

#: Proxies close a connection that stays silent.
_PULSE_SECONDS = 15


def _event(name: str, data: Any) -> str:
    return f"event: {name}\ndata: {dumped(data)}\n\n"


def streamed(
    work: Work,
    thread: str,
    events: AsyncIterator[StreamEvent],
    waiting: Callable[[Waiting], Any],
    done: Callable[[Reply], Any],
    frank: bool,
) -> Response:
    queue: asyncio.Queue[str | None] = asyncio.Queue()

    def data(event: StreamEvent) -> Any:
        if event.reply:
            return done(event.reply)
        if event.waiting:
            return waiting(event.waiting)
        if event.call:
            return _shown.call(event.call)
        return {"choices": [{"index": 0, "delta": {"content": event.text}}]}

    async def listen() -> None:
        try:
            async for event in events:
                queue.put_nowait(_event(event.kind, data(event)))
        except Exception as error:
            failure = {"threadId": thread, **refusal_for(error, frank).body()}
            queue.put_nowait(_event("error", failure) + _event("done", failure))
        finally:
            queue.put_nowait(None)

    async def tell() -> AsyncIterator[str]:
        text: str | None = _event("thread", {"threadId": thread})
        while text is not None:
            yield text
            try:
                async with asyncio.timeout(_PULSE_SECONDS):
                    text = await queue.get()
            except TimeoutError:
                text = ":\n\n"

    work.begin(listen())
    return StreamingResponse(tell(), 200, {"X-Accel-Buffering": "no"}, "text/event-stream")
