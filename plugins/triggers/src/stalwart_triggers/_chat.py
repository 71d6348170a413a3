"""A chat message, as its sender's own turn."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stalwart_agents import Reply

from . import _decisions, _outbox, _runs
from ._items import Item, short

if TYPE_CHECKING:
    from ._hub import Hub


def take_turn(hub: Hub, item: Item) -> str:
    place = item.body["place"]

    def start() -> Reply:
        _end_idle_thread(hub, item)
        return hub.agent.chat(item.body["text"], user=item.user, thread=item.thread, id=item.key)

    def tell(reply: Reply) -> None:
        own = [wait for wait in reply.waiting if wait.by == "user"]
        # Each question is a message of its own, with the arguments.
        asked = {wait.wording for wait in own}
        text = "\n".join(line for line in reply.text.splitlines() if line not in asked)
        name = short(item.key, reply.status, reply.text, [wait.id for wait in reply.waiting])
        _outbox.post(hub, item.trigger, place, text, name, item.user)
        for wait in own:
            _decisions.put(hub, [wait], [(item.trigger, place)])
        hub.face.ask([wait for wait in reply.waiting if wait.by != "user"])

    return _runs.state_of(_runs.follow(hub, item, start, tell))


def _end_idle_thread(hub: Hub, item: Item) -> None:
    key = f"spoke/{short(item.user, item.thread)}"
    last = float(found.value) if (found := hub.notes.get(key)) else item.at
    if item.at - last >= hub.keys_of(item.trigger).idle:
        hub.agent.clear(item.user, thread=item.thread)
    hub.notes.put(key, max(item.at, last), item.user)


def announce_waits(hub: Hub, item: Item) -> str:
    """For a run that began anywhere, such as the chat page or the API."""
    waits = hub.agent.pending(item.user, thread=item.thread)
    hub.face.ask([wait for wait in waits if wait.by != "user"])
    return "done"
