"""Working through a lane: attempts, back-off, and giving up."""

from __future__ import annotations

import logging
import threading
from typing import TYPE_CHECKING

from stalwart_agents.plugin import Record

from . import _chat, _decisions, _outbox, _runs
from ._contract import Hopeless, Later
from ._items import SECOND_LOOK, Item

if TYPE_CHECKING:
    from ._hub import Hub

_log = logging.getLogger("stalwart")
_STEPS = {
    "work": _runs.work,
    "failure": _runs.report_failure,
    "chat": _chat.take_turn,
    "waits": _chat.announce_waits,
    "decision": _decisions.take,
    "send": _outbox.deliver,
}


def advance(hub: Hub, lane: str, stop: threading.Event | None = None) -> int:
    """Attempt what is due in a lane, unless another worker has it. Gives how many attempts."""
    items, count = hub.items, 0
    # The head is read again once the lock is free: whoever added a slot meanwhile has left.
    while head := items.head(lane):
        left = (head.due or 0) - items.now()
        if left > 0 or (stop and stop.is_set()):
            items.push(lane, max(left, 0))
            break
        if not (lock := items.slots.lock(lane)):
            break
        try:
            if (head := items.head(lane)) and (head.due or 0) <= items.now():
                _attempt(hub, head)
                count += 1
        finally:
            lock.release()
    return count


def _attempt(hub: Hub, slot: Record) -> None:
    items = hub.items
    item = items.get(slot.value["item"])
    if item and item.slot == slot.key:
        if item.state == "queued" and not _settle(hub, item, slot):
            return
        if item.state == "failed":
            _runs.note_failure(hub, item)
        elif item.state == "waiting":
            _runs.look_again(hub, item)
    items.slots.delete(slot.key)


def _settle(hub: Hub, item: Item, slot: Record) -> bool:
    """False where it stays in its slot for another attempt."""
    items, keys, tries = hub.items, hub.keys_of(item.trigger), slot.value["tries"] + 1

    def count(tries: int, pause: float, error: str = "", held: bool = False) -> None:
        value = {**slot.value, "tries": tries, "error": error, "held": held}
        items.slots.put(slot.key, value, slot.owner, items.now() + pause)

    try:
        if tries > keys.retry.attempts:
            raise Hopeless("its worker died during the last attempt")
        count(tries, 0)  # first, or an item that kills its worker would be tried for ever
        item.state = _STEPS[item.type](hub, item)
    except Later as later:
        count(tries - 1, max(later.seconds, 0.001), held=isinstance(later, _runs.Held))
        return False
    except Exception as error:
        words = hub.explain(error)
        _log.warning("trigger %s, attempt %d: %s", item.trigger, tries, words)
        if tries < keys.retry.attempts and not isinstance(error, Hopeless):
            count(tries, keys.retry.pause(tries), words)
            return False
        item.state, item.error = "failed", words
    if item.state == "done":
        item.body = {}  # only the id need outlive it
    items.save(item, {"done": keys.keep, "waiting": SECOND_LOOK, "failed": None}[item.state])
    return True
