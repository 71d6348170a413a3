import pytest

from stalwart_agents.testing import StubTool
from stalwart_triggers.testing import TriggerContract
from support.triggers_office import opened


class TestChange(TriggerContract):
    @pytest.fixture
    def rows(self):
        return {}

    @pytest.fixture
    def agent_keys(self, rows):
        return {"tools": [StubTool("list_notes", {}, lambda: list(rows.values()))]}

    @pytest.fixture
    def entry(self):
        return {"kind": "change", "tool": "list_notes"}

    @pytest.fixture
    def deliver(self, rows):
        return lambda _, number, text: rows.update({number: {"id": number, "text": text}})


class Watch:
    def __init__(self, shop, clerk):
        self.shop, self.clerk = shop, clerk

    def open(self, rows, words=None, top=None, **keys):
        self.rows = rows
        self.tool = StubTool(
            "list_orders", {"shop": str}, lambda shop: {"rows": self.rows}, **words or {}
        )
        entry = {
            "kind": "change",
            "tool": "list_orders",
            "arguments": {"shop": "a"},
            "each": "rows",
        }
        entry |= {"instructions": "Do it.", **keys}
        self.triggers = opened(self.shop, entry, self.clerk, tools=[self.tool], **top or {})
        return self.poll(rows)

    def poll(self, rows):
        """Gives what fires."""
        self.rows, before = rows, len(self.clerk.payloads)
        self.shop.clock.advance(minutes=5)
        self.triggers.drain()
        return [(one["change"], one["record"]["id"]) for one in self.clerk.payloads[before:]]

    @property
    def fault(self):
        return self.triggers.agent.records("triggers.sources").get("tested").value.get("error")


@pytest.fixture
def watch(shop, clerk):
    return Watch(shop, clerk)


def row(id, status="open", **more):
    return {"id": id, "status": status, **more}


def test_new_and_changed_records_fire_once_even_across_a_restart(stored_shop, clerk):
    watch = Watch(stored_shop, clerk)
    assert watch.open([row(1)]) == []
    assert watch.poll([row(1), row(2)]) == [("new", 2)]
    assert watch.open([row(2), row(1, "paid")]) == [("changed", 1)]
    assert watch.poll([row(1)]) == [("changed", 1)]
    assert watch.poll([row(1, "paid"), row(2)]) == [("changed", 1)]
    assert watch.poll([row(1, "paid"), row(2)]) == []


def test_where_watch_and_existing(watch):
    keys = {"where": '$status == "late"', "watch": "status", "existing": True}
    assert watch.open([row(1, "late"), row(2)], **keys) == [("new", 1)]
    assert watch.poll([row(1, "late", note="x"), row(2, "late"), row(3)]) == [("changed", 2)]


def test_time_alone_can_make_a_record_meet_where(watch):
    rows = [row(1, due="2026-01-05T12:12:00+00:00")]
    assert [watch.open(rows, where="$due < $now"), watch.poll(rows)] == [[], []]
    assert [watch.poll(rows), watch.poll(rows)] == [[("changed", 1)], []]


@pytest.mark.parametrize(
    ("note", "words", "marked"),
    [("A-1", {}, False), ("pay me now", {}, True), ("A-1", {"reads_outside": True}, True)],
)
def test_free_text_marks_the_run(watch, note, words, marked):
    watch.open([row(1, note=note)], words, existing=True)
    assert watch.triggers.agent.marked("task:tested", thread="tested:1") == marked


def test_a_poll_passes_the_gate_and_the_journal_does_not_grow(watch):
    watch.open([row(1)])
    agent = watch.triggers.agent
    first = len(agent.events("task:tested:poll"))
    watch.poll([row(1)])
    assert (len(agent.events("task:tested:poll")), len(watch.tool.calls)) == (first, 2)
    watch.open([row(1)], top={"rules": [{"tool": "list_orders", "effect": "refuse"}]})
    assert (watch.tool.calls, "refused" in watch.fault) == ([], True)


@pytest.mark.parametrize(
    ("rows", "keys", "words", "fired"),
    [
        ([{"status": "x"}, row(2)], {}, "lacks id", [("new", 2)]),
        ([row(1), row(1, "paid")], {}, "repeats", [("new", 1)]),
        ([row(1)], {"each": "row"}, "it has rows", []),
        ([row(1)], {"where": '$state == "open"'}, "check $state", []),
    ],
)
def test_a_wrong_shape_is_a_fault_that_holds_up_no_other_record(watch, rows, keys, words, fired):
    assert watch.open(rows, existing=True, **keys) == fired
    assert words in watch.fault
