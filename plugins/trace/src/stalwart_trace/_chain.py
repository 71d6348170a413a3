"""Reads a thread's journal, and checks that none of it was altered or removed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from stalwart_agents import Agent, UsageError
from stalwart_agents.plugin import Address, Event, Head, suggest


def audited(desk: Agent, address: Address) -> tuple[list[Event], list[str]]:
    """The events, and each fault in their chain."""
    # A worker may append meanwhile, so the events are held between the heads before and after.
    before = _head(desk, address)
    events = desk.events(address.user, thread=address.thread)
    after = _head(desk, address)
    if not events and not before:
        known = [str(head.address) for head in desk.threads()]
        remedy = suggest(str(address), known, "threads") or "it has none: is 'storage' set?"
        raise UsageError(f"the journal has no thread {address}; {remedy}")
    return events, [*_breaks(events), *_ends(events, before, after)]


def _head(desk: Agent, address: Address) -> Head | None:
    return next((head for head in desk.threads(address.user) if head.address == address), None)


def _breaks(events: Sequence[Event]) -> Iterator[str]:
    pruned = events and events[0].kind == "snapshot"
    due = events[0].seq if pruned else 1
    for event in events:
        if event.seq > due:
            yield _missing(due, event.seq - 1)
        elif not event.intact:  # after a gap it cannot match, altered or not
            yield f"event {event.seq} does not match its hash"
        due = event.seq + 1


def _ends(events: Sequence[Event], before: Head | None, after: Head | None) -> Iterator[str]:
    last = events[-1].seq if events else 0
    if before and before.seq > last:
        yield f"{_missing(last + 1, before.seq)} from the end"
    elif after is None or after.seq < last:
        yield f"the store has no record of the events after {after.seq if after else 0}"
    elif after.seq == last and after.hash != events[-1].hash:
        yield f"event {last} is not the last event that the store recorded"


def _missing(first: int, last: int) -> str:
    return f"event {first} is missing" if first == last else f"events {first} to {last} are missing"
