"""A task's hours, steps, outputs and failures."""

import contextlib
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from stalwart_agents import AgentFileError, Call, StateConflict
from stalwart_tasks._hours import next_opening, parse
from stalwart_triggers import Triggers
from support.shop import CHARGE, GET, MONEY
from support.tasks_rig import OPS, climb

OTHER = Call("charge_card", {**MONEY, "order_id": "2"})
ZONE = ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    ("hours", "now", "opens"),
    [
        ("Mon-Fri 09:00-18:00", "2026-01-09T17:59", "2026-01-09T17:59"),
        ("Mon–Fri, 9:00 – 18:00", "2026-01-09T18:00", "2026-01-12T09:00"),
        ("weekdays 9am to 5pm; Sat 10am-1pm", "2026-01-09T17:00", "2026-01-10T10:00"),
        (
            "de segunda a sexta-feira, das 9h às 12h e 13h30-18h",
            "2026-01-09T12:30",
            "2026-01-09T13:30",
        ),
        ("Sáb, Dom 22:00-06:00", "2026-01-12T05:00", "2026-01-12T05:00"),
        ("Sunday 9-17", "2026-03-07T12:00", "2026-03-08T09:00"),  # the clocks change that night
        ("24/7", "2026-01-09T23:59", "2026-01-09T23:59"),
    ],
)
def test_hours_as_people_write_them(hours, now, opens):
    now, opens = (datetime.fromisoformat(text).replace(tzinfo=ZONE) for text in (now, opens))
    assert next_opening(parse(hours), now, ZONE).timestamp() == opens.timestamp()


@pytest.mark.parametrize(
    "hours", ["office hours", "Mon-Fri", "9-5", "9-5pm", "9:00-25:00", "9:00-18:00 EST", " "]
)
def test_hours_that_are_not_sure_are_an_error(hours):
    with pytest.raises(ValueError):
        parse(hours)


def test_work_outside_the_hours_waits(rig, shop):
    rig = rig(job={"hours": "Tue 09:00-10:00"}, settings={"timezone": "America/New_York"})
    rig.arrive()
    for at, count in (("2026-01-06T13:59:00Z", 0), ("2026-01-06T14:00:01Z", 1)):
        shop.clock.set(at)
        rig.triggers.drain()
        assert len(rig.tasks.proposals("pay")) == count


@pytest.mark.parametrize(("steps", "after_one_yes"), [("in_order", 1), ("all_at_once", 2)])
def test_changes_are_confirmed_one_by_one_or_together(rig, shop, chat, steps, after_one_yes):
    rig = rig({"starts": "suggest", "steps": steps})
    rig.arrive(CHARGE, OTHER)
    assert len(rig.told()) == 1
    chat.press(rig.triggers, 1, "ops", chat.sent[0].choices[0])
    rig.triggers.drain()
    assert len(shop.charge.calls) == after_one_yes


def test_a_decision_names_all_that_it_is_about(rig):
    rig = rig({"starts": "suggest", "steps": "all_at_once"})
    rig.arrive(CHARGE, OTHER)
    with pytest.raises(StateConflict):
        rig.tasks.decide("pay", [rig.agent.pending_all()[0].id], "approve", operator=OPS)


@pytest.mark.parametrize(
    ("output", "to"), [("reply", "ana"), ("document", "boss"), ("draft", None)]
)
@pytest.mark.parametrize(
    ("rung", "sent"), [("watch", (0, 0)), ("suggest", (0, 1)), ("act", (1, 1))]
)
def test_words_go_out_as_the_rung_allows(rig, chat, output, to, rung, sent):
    rig = rig(
        {"output": output, "tools": ["get_order"]},
        triggers={"tested": {**chat.entry, "task": "pay"}},
    )
    climb(rig.agent, "pay", rung)
    chat.say(rig.triggers, 1, "ana", "Where is my order?")
    before = len(rig.told(to))
    rig.score_all()
    assert (before, len(rig.told(to))) == (sent if to else (0, 0))
    assert len(chat.posted) == (sent[1] if to else 0)
    assert rig.tasks.proposals("pay", only_open=False)[0].text == "That is all."


@pytest.mark.parametrize(
    ("mode", "tries", "paused"), [("escalate", 1, False), ("retry", 2, False), ("pause", 1, True)]
)
def test_on_failure(rig, shop, mode, tries, paused):
    rig = rig({"on_failure": mode})
    climb(rig.agent, "pay", "act")
    shop.charge.will(RuntimeError("declined"))
    rig.arrive()
    assert (len(rig.told()), len(shop.charge.calls), rig.standing.paused) == (1, tries, paused)
    rig.arrive(GET)
    assert len(shop.get.calls) == (not paused)
    rig.tasks.resume("pay", operator=OPS)
    shop.clock.advance(61)
    rig.triggers.drain()
    assert len(shop.get.calls) == 1


def test_a_paused_task_keeps_no_server_awake(rig, shop):
    rig = rig({"on_failure": "pause"}, job={})
    climb(rig.agent, "pay", "act")
    shop.charge.will(RuntimeError("declined"))
    rig.arrive()
    rig.arrive(GET)
    assert (shop.get.calls, rig.triggers.running().busy()) == ([], False)


@pytest.mark.parametrize("again", [True, False])
def test_a_death_while_scoring_loses_no_held_reply(rig, chat, monkeypatch, again):
    rig = rig(
        {"output": "reply", "tools": ["get_order"], "starts": "suggest"},
        triggers={"tested": {**chat.entry, "task": "pay"}},
    )
    chat.say(rig.triggers, 1, "ana", "Where is my order?")
    assert rig.told("ana") == []
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Triggers, "send", lambda *_, **__: 1 / 0)
        rig.score_all()
    with contextlib.nullcontext() if again else pytest.raises(StateConflict):
        rig.score_all(again)  # the first score stands
    assert (rig.told("ana"), rig.tasks.proposals("pay")) == (["That is all."], [])
    assert (rig.standing.scored, rig.standing.agreed) == (1, 1)


def test_a_notice_spells_out_what_hides_and_is_forgotten_with_its_task(rig, chat):
    rig = rig()
    climb(rig.agent, "pay", "act_and_tell")
    chat.refuse_next(403)
    rig.arrive(Call("charge_card", {**MONEY, "order_id": "1\u202e2"}))
    kept = rig.agent.records("triggers.items")
    assert '"1\\u202e2"' in kept.get(rig.triggers.failures()[0].key).value["body"]["text"]
    rig.agent.forget("task:pay")
    assert kept.scan() == []


def test_a_run_that_left_a_write_is_not_tried_again(rig, shop):
    rig = rig({"on_failure": "retry", "tools": ["send_receipt", "charge_card"]})
    climb(rig.agent, "pay", "act")
    shop.charge.will(RuntimeError("declined"))
    rig.arrive(Call("send_receipt", {"order_id": "1"}), CHARGE)
    assert (len(rig.told()), len(shop.receipt.calls)) == (1, 1)


def test_a_question_that_expires_is_escalated(rig, shop):
    rig = rig({"starts": "suggest"})
    rig.arrive()
    shop.clock.advance(days=2)
    assert "Nobody decided" in rig.told()[-1]
    assert rig.standing.scored == 0


@pytest.mark.parametrize(
    ("task", "keys", "said"),
    [
        ({"starts": "act"}, {}, "must be one of watch, suggest"),
        ({"rung": "act"}, {}, "only by an operator"),
        ({"output": "draft"}, {}, "only drafts"),
        ({"tools": ["get_order"]}, {}, "no tool that acts"),
        ({"sample": 0}, {}, "above 0"),
        ({}, {"ladder": {"proposals": 49}}, "never lowered below 50"),
        ({}, {"ladder": {"agreement": "0.9"}}, "never lowered below 0.95"),
        ({}, {"ladder": {"drift_free_days": 1}}, "never lowered below 14"),
        ({}, {"drift": {"thresholds": {"tools": 10}}}, "a share from 0 to 1"),
        ({}, {"job": {"hours": "whenever"}}, "job.hours, which cannot be read"),
    ],
)
def test_a_fault_in_the_keys(rig, task, keys, said):
    with pytest.raises(AgentFileError, match=said):
        rig(task, **keys)
