"""Looking at threads without advancing them; and recovering, forgetting and pruning them."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import TypeVar

from ..errors import StalwartError, StateConflict, StorageError
from ..journal import (
    Address,
    CallRecord,
    Changes,
    Commit,
    Damaged,
    Head,
    Thread,
    fold,
    rechain,
    seal,
    snapshot,
    unseal,
    views,
)
from ..types import CallResult, Reply, Waiting
from . import turns
from .engine import Engine
from .session import lock_name, lock_thread, opened

T = TypeVar("T")

_log = logging.getLogger("stalwart")


@contextlib.contextmanager
def peek(engine: Engine, address: Address) -> Iterator[tuple[Thread, bool]]:
    """A thread's state, and whether its worker is dead. It waits for no lock."""
    thread, dead = engine.borrow(address), False
    if any(not call.wait for call in thread.in_doubt()) and not engine.store.is_locked(
        lock_name(address)
    ):
        seen = thread.hash
        engine.give_back(thread)
        thread = engine.borrow(address)
        dead = thread.hash == seen  # else it finished between the two looks
    yield thread, dead
    engine.give_back(thread)


def awaiting(thread: Thread, dead: bool) -> list[CallRecord]:
    return [*thread.waits(), *(call for call in thread.in_doubt() if dead and not call.wait)]


def pending(engine: Engine, address: Address) -> list[Waiting]:
    with peek(engine, address) as (thread, dead):
        return [
            views.waiting(thread, call)
            for call in awaiting(thread, dead)
            if not call.overdue(engine.time())
        ]


def left(engine: Engine, address: Address) -> list[tuple[Address, str, CallResult]]:
    with peek(engine, address) as (thread, _):
        return [(address, call.run.id, views.result(call)) for call in thread.left.values()]


def survey(
    engine: Engine, look: Callable[[Engine, Address], list[T]]
) -> tuple[list[T], dict[Address, str]]:
    """What is in the threads that need attention; and why any of them cannot be read."""
    found, damaged = list[T](), {}
    for head in engine.store.heads(attention=True):
        try:
            found += look(engine, head.address)
        except Damaged as error:
            damaged[head.address] = str(error)
    return found, damaged


def recover_all(engine: Engine) -> list[Reply]:
    """A thread that a live worker holds is passed over; one that fails stops no other."""
    store, replies = engine.store, []
    due = [head.address for head in store.heads(due_by=engine.time())]
    for address in dict.fromkeys([*due, *store.inboxes()]):
        if lock := lock_thread(engine, address, wait=0):
            try:
                with opened(engine, address, lock) as session:
                    replies += turns.recover(session)
                    turns.run_orphans(session, replies)
            except StalwartError as error:
                _log.error("the thread %s could not be recovered: %s", address, error)
    return replies


def forget(engine: Engine, user: str, thread: str | None) -> int:
    store = engine.store
    found = {
        *(head.address for head in store.heads(user=user)),
        *(a for a in store.inboxes() if a.user == user),
    }
    addresses = sorted(address for address in found if thread in (None, address.thread))

    def refuse_if_in_doubt(state: Thread) -> None:
        for call in state.in_doubt():
            raise StateConflict(
                f"{call.tool} is running or unknown in the thread {state.address}: settle it first"
            )

    # Before any lock, so that a running write is refused and not waited for.
    for address in addresses:
        refuse_if_in_doubt(engine.borrow(address))
    with contextlib.ExitStack() as stack:
        for address in addresses:
            if lock := lock_thread(engine, address):
                stack.callback(lock.release)
            refuse_if_in_doubt(engine.borrow(address))
        for address in addresses:
            store.delete(address)
        if thread is None:
            store.drop_owned(user)
    return len(addresses)


def prune(engine: Engine, older_than: float) -> int:
    """The number of events that snapshots replaced. A busy thread is left for the next time."""
    removed, cutoff, faults = 0, engine.time() - older_than, []
    for head in engine.store.heads():
        if lock := lock_thread(engine, head.address, wait=0):
            try:
                removed += _prune_thread(engine, head.address, cutoff)
            except Damaged as error:
                faults.append(error)
            finally:
                lock.release()
    if faults:
        raise StorageError(
            f"{len(faults)} thread(s) were left whole, and the rest pruned: {faults[0]}"
        )
    return removed


def _prune_thread(engine: Engine, address: Address, cutoff: float) -> int:
    rows, whole, settled = engine.store.read(address), Thread(address), 0
    for count, event in enumerate(unseal(address, rows), 1):
        fold(whole, [event])
        if event.time <= cutoff and not whole.open and event.kind != "snapshot":
            settled = count
    if not settled:
        return 0
    prefix = fold(Thread(address), unseal(address, rows[:settled]))
    givers = {
        source.tool for fact in engine.catalogue.rulebook.facts.values() for source in fact.sources
    }
    first, _ = seal(
        address, "", prefix.seq, "snapshot", prefix.updated, snapshot.take(prefix, givers)
    )
    kept = [first, *rechain(address, first.hash, rows[settled:])]
    fold(Thread(address), unseal(address, kept))  # what cannot be read back must not be stored
    head = Head(
        address, whole.seq, kept[-1].hash, whole.updated, whole.due, bool(whole.open or whole.left)
    )
    engine.store.commit(Commit(head, whole.hash, kept, Changes(durable=True), rewrite=True))
    return settled
