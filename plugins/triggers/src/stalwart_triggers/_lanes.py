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
_PAGE = 200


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

    def count(tries: int, pause: float, error: str = "") -> None:
        value = {**slot.value, "tries": tries, "error": error}
        items.slots.put(slot.key, value, slot.owner, items.now() + pause)

    try:
        if tries > keys.retry.attempts:
            raise Hopeless("its worker died during the last attempt")
        count(tries, 0)  # first, or an item that kills its worker would be tried for ever
        item.state = _STEPS[item.type](hub, item)
    except Later as later:
        count(tries - 1, max(later.seconds, 0.001))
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


def tidy(hub: Hub) -> int:
    """Look at the items whose time has come. Gives how many."""
    items = hub.items
    due = items.kept.scan(due_by=items.now(), limit=_PAGE)
    for record in due:
        item = Item.of(record.value)
        if item.state == "done" or _runs.is_lost(hub, item):
            items.kept.delete(item.key)
        elif item.state == "waiting" and _runs.has_news(hub, item):
            item.lane = item.key  # so that work which is held in its thread cannot hold the news
            items.requeue(record, item)
        else:
            # Ever more seldom, or a long backlog would be queued over and over.
            age = items.now() - item.at
            pause = min(age, 6 * 3600) if item.state == "queued" else min(age / 10, 1800)
            mine = items.kept.swap(record, record.value, items.now() + max(pause, SECOND_LOOK))
            if mine and item.state == "queued" and not _is_resting(hub, item):
                items.queue(item)
    return len(due)


def expire(hub: Hub) -> int:
    """Delete some of the notes, and of the triggers' own records, that are due. Gives how many."""
    count = 0
    for records in (hub.notes, *(hub.port(name).records for name in hub.declared)):
        for record in records.scan(due_by=hub.items.now(), limit=10):  # a file may be large
            records.delete(record.key)
            count += 1
    return count


def _is_resting(hub: Hub, item: Item) -> bool:
    """It has its slot, in a lane whose time has yet to come."""
    head = hub.items.slots.get(item.slot) and hub.items.head(item.lane)
    return bool(head and (head.due or 0) > hub.items.now())
