"""The contract suite for storage backends."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Any

import pytest

from ..errors import StateConflict
from ..journal import (
    Address,
    Changes,
    Commit,
    Contended,
    Head,
    KeyState,
    Records,
    Row,
    Share,
    Store,
    Ticket,
)

ANA, BEN = Address("ana"), Address("bén/'; --", "%_:x")


def _commit(
    address: Address,
    seq: int,
    *,
    count: int = 1,
    tag: str = "",
    due: float | None = None,
    **changes: Any,
) -> Commit:
    """Rows from `seq` on. A row's hash is its number, with the tag of whoever wrote it."""
    rows = [Row(n, f'{{"n":{n},"text":"é:%s"}}', f"{n}{tag}") for n in range(seq, seq + count)]
    head = Head(address, rows[-1].seq, rows[-1].hash, 1_800_000_000.125, due, due is not None)
    return Commit(head, str(seq - 1) if seq > 1 else "", rows, Changes(**changes))


def _wins(store: Store, commit: Commit) -> bool:
    try:
        store.commit(commit)
    except StateConflict:
        return False
    return True


class StorageContract:
    """Subclass it as `TestMyStore`, with a fixture `store` that gives an empty store."""

    def test_rows_come_back_whole_and_in_order(self, store: Store) -> None:
        first, second = _commit(BEN, 1, count=2), _commit(BEN, 3, durable=True)
        store.commit(first)
        store.commit(second)
        assert store.read(BEN) == [*first.rows, *second.rows]
        assert store.read(BEN, 3) == second.rows
        assert store.read(ANA) == []

    def test_an_append_to_a_thread_that_moved_on_is_refused(self, store: Store) -> None:
        store.commit(_commit(ANA, 1, count=2))
        for stale in (_commit(ANA, 1, tag="x"), _commit(ANA, 2, tag="x"), _commit(BEN, 2)):
            with pytest.raises(StateConflict):
                store.commit(stale)
        assert [row.hash for row in store.read(ANA)] == ["1", "2"]

    def test_of_simultaneous_appends_one_wins(self, store: Store) -> None:
        with ThreadPoolExecutor(8) as pool:
            won = list(pool.map(lambda n: _wins(store, _commit(ANA, 1, tag=f"-{n}")), range(8)))
        assert sum(won) == len(store.read(ANA)) == 1

    def test_counters_are_exact(self, store: Store) -> None:
        for seq, amount in enumerate(["0.1", "0.2", "1E+30", "-1E+30"], 1):
            store.commit(_commit(ANA, seq, shares=[Share("c", Decimal(amount))]))
        assert store.counters(["c", "unused"]) == {"c": Decimal("0.3")}
        assert store.counters([]) == {}

    def test_a_full_counter_stores_nothing(self, store: Store) -> None:
        store.enqueue(ANA, Ticket("t", "{}"), 1)
        shares = [
            Share("a", Decimal(1)),
            Share("b", Decimal(6), Decimal(10)),
            Share("b", Decimal(6), Decimal(10)),
        ]
        keys = {"k": (KeyState(), KeyState("c", True))}
        with pytest.raises(Contended):
            store.commit(_commit(ANA, 1, shares=shares, keys=keys, taken=["t"]))
        assert (store.read(ANA), store.counters(["a", "b"]), store.keys(["k"])) == ([], {}, {})
        assert store.inbox(ANA) == [Ticket("t", "{}")]

    def test_simultaneous_reservations_never_pass_a_limit(self, store: Store) -> None:
        shares = [Share("pool", Decimal(30), Decimal(100))]
        with ThreadPoolExecutor(8) as pool:
            won = list(
                pool.map(
                    lambda n: _wins(store, _commit(Address(f"u{n}"), 1, shares=shares)), range(8)
                )
            )
        assert (sum(won), store.counters(["pool"])) == (3, {"pool": Decimal(90)})

    def test_a_key_changes_only_from_the_state_that_was_read(self, store: Store) -> None:
        claimed, settled = KeyState("c1", True), KeyState("c1", False, "r1")
        store.commit(_commit(ANA, 1, keys={"k": (KeyState(), claimed)}))
        for stale in (KeyState(), KeyState("c0", True), settled):
            with pytest.raises(Contended):
                store.commit(_commit(BEN, 1, keys={"k": (stale, KeyState("c2", True))}))
        store.commit(_commit(ANA, 2, keys={"k": (claimed, settled)}))
        assert store.keys(["k", "other"]) == {"k": settled}

    def test_heads_are_filtered(self, store: Store) -> None:
        calm, needy = _commit(ANA, 1), _commit(BEN, 1, due=1_800_000_000.5)
        store.commit(needy)
        store.commit(calm)
        assert store.heads() == [calm.head, needy.head]
        assert store.heads(user="ana") == [calm.head]
        assert store.heads(attention=True) == store.heads(due_by=1_800_000_000.5) == [needy.head]
        assert store.heads(due_by=1_800_000_000.25) == []

    def test_a_rewrite_replaces_the_rows(self, store: Store) -> None:
        store.commit(_commit(ANA, 1, count=3))
        new = _commit(ANA, 3, tag="x")
        store.commit(Commit(new.head, "3", new.rows, rewrite=True))
        assert store.read(ANA) == new.rows

    def test_delete_keeps_counters_and_other_threads(self, store: Store) -> None:
        store.commit(_commit(ANA, 1, shares=[Share("c", Decimal(5))]))
        store.commit(_commit(BEN, 1))
        store.enqueue(ANA, Ticket("t", "{}"), 1)
        store.delete(ANA)
        assert (store.read(ANA), store.inbox(ANA), store.counters(["c"])) == (
            [],
            [],
            {"c": Decimal(5)},
        )
        assert [head.address for head in store.heads()] == [BEN]
        store.commit(_commit(ANA, 1))

    def test_the_inbox_is_ordered_and_bounded(self, store: Store) -> None:
        assert [store.enqueue(ANA, Ticket(name, "{}"), 3) for name in "zyxw"] == [
            True,
            True,
            True,
            False,
        ]
        assert store.inboxes() == [ANA]
        store.commit(_commit(ANA, 1, taken=["y"]))
        assert [ticket.id for ticket in store.inbox(ANA)] == ["z", "x"]
        store.withdraw("z")
        store.withdraw("x")
        assert store.inboxes() == []

    def test_simultaneous_arrivals_never_overfill_the_inbox(self, store: Store) -> None:
        with ThreadPoolExecutor(8) as pool:
            taken = list(pool.map(lambda n: store.enqueue(ANA, Ticket(str(n), "{}"), 3), range(16)))
        assert sum(taken) == len(store.inbox(ANA)) == 3

    def test_a_lock_has_one_holder(self, store: Store) -> None:
        lock = store.lock("a")
        assert lock is not None
        assert (lock.held(), store.is_locked("a"), store.is_locked("b")) == (True, True, False)
        assert store.lock("a", 0.01) is None
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(store.lock, "a", math.inf)
            lock.release()
            second = waiting.result()
        lock.release()  # a second release must not free the next holder's
        assert second is not None
        assert (lock.held(), second.held(), store.is_locked("a")) == (False, True, True)
        second.release()
        assert not store.is_locked("a")

    def test_a_record_changes_only_over_the_version_that_was_read(self, store: Store) -> None:
        records = Records(store, "a")
        assert (records.add("k", {"n": Decimal("1.50")}), records.add("k", 2)) == (True, False)
        first = records.get("k")
        assert first is not None
        assert first.value == {"n": Decimal("1.50")}
        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(lambda n: records.swap(first, n), range(16))) == 1
        records.delete("k")
        assert (records.swap(first, 3), records.get("k")) == (False, None)
        records.put("k", 4)
        records.put("k", 5)
        assert [record.value for record in records.scan()] == [5]
        assert Records(store, "b").get("k") is None

    def test_records_are_found_by_prefix_owner_and_time(self, store: Store) -> None:
        records = Records(store, "a")
        for key, owner, due in (
            ("x/b", "ana", 2),
            ("x/B", "", 1),
            ("x/é", "ana", None),
            ("x%", "", 3),
        ):
            records.put(key, None, owner, due)

        def keys(**filters: Any) -> list[str]:
            return [record.key for record in records.scan(**filters)]

        assert keys(prefix="x/") == ["x/B", "x/b", "x/é"]
        assert (keys(prefix="x%"), keys(due_by=2)) == (["x%"], ["x/B", "x/b"])
        assert keys(after="x/B", limit=1) == keys(after="x/é", limit=1, reverse=True) == ["x/b"]
        assert keys(owner="ana") == ["x/b", "x/é"]
        store.drop_owned("ana")
        assert keys() == ["x%", "x/B"]
