"""How a task rises, and how it falls."""

import pytest

from stalwart_agents import Call, DecisionRefused, ModelUnavailable, StateConflict
from support.shop import CHARGE, GET, MONEY, allow
from support.tasks_rig import OPS, Rig, climb


def more(call):
    return (
        Call(call.tool, {**call.arguments, "amount": 400}) if "amount" in call.arguments else call
    )


def test_a_task_climbs_every_rung_and_steps_down_on_drift(rig, shop):
    rig = rig({"sample": 1}, rules=allow("charge_card"))

    def rise(to):
        with pytest.raises(StateConflict, match="14 more day"):
            rig.tasks.promote("pay", operator=OPS)
        shop.clock.advance(days=14)
        charges = len(shop.charge.calls)
        assert rig.tasks.promote("pay", operator=OPS).rung == to
        assert (rig.standing.scored, len(shop.charge.calls)) == (0, charges)

    rig.arrive(count=50)
    assert (shop.charge.calls, rig.agent.pending_all()) == ([], [])
    assert rig.tasks.proposals("pay")[0].calls == [
        {"tool": "charge_card", "arguments": MONEY, "status": "skipped"}
    ]
    rig.score_all()
    rise("suggest")

    rig.arrive(count=50)
    assert shop.charge.calls == []
    rig.decide_all()
    assert (len(shop.charge.calls), rig.standing.agreed, rig.tasks.proposals("pay")) == (50, 50, [])
    rise("act_and_tell")

    rig.arrive(count=50)
    assert (len(shop.charge.calls), "did this by itself" in rig.told("boss")[0]) == (100, True)
    rig.score_all()
    rise("act")

    rig.arrive()
    assert (len(shop.charge.calls), rig.tasks.proposals("pay"), rig.tasks.replay_due()) == (
        101,
        [],
        {},
    )
    rig.model.twist = more
    shop.clock.advance(days=7)
    assert rig.tasks.replay_due()["pay"].drifted == ["arguments"]
    assert (rig.standing.rung, len(shop.charge.calls)) == ("act_and_tell", 101)
    assert "20 in arguments" in rig.told()[-1]
    assert [move["by"] for move in rig.standing.moves] == [OPS, OPS, OPS, ""]


@pytest.mark.parametrize(
    ("right", "wrong", "lacks"), [(49, 0, "1 more scored"), (47, 3, "95.0%, not 94.0%")]
)
def test_it_does_not_rise_short_of_a_bar(rig, shop, right, wrong, lacks):
    rig = rig()
    for count, agrees in ((wrong, False), (right, True)):
        rig.arrive(count=count)
        rig.score_all(agrees)
    shop.clock.advance(days=14)
    with pytest.raises(StateConflict, match=lacks):
        rig.tasks.promote("pay", operator=OPS)
    rig.arrive()  # only the latest fifty count
    rig.score_all()
    rig.restart(ladder={"drift_free_days": 15})
    assert rig.standing.lacks == ["1 more day(s) without drift"]
    rig.restart(ladder={})
    assert (rig.standing.rung, rig.standing.lacks) == ("watch", [])
    for stranger in ("custom:ana", "task:pay"):
        with pytest.raises(DecisionRefused):
            rig.tasks.promote("pay", operator=stranger)


def test_a_skip_or_an_edit_is_disagreement_and_a_score_counts_once(stored_shop, chat):
    rig = Rig(stored_shop, chat, {"starts": "suggest"})
    rig.arrive(count=3)
    for wait, (decision, edits) in zip(
        rig.agent.pending_all(),
        [("approve", None), ("skip", None), ("approve", {"amount": 1})],
        strict=True,
    ):
        rig.agent.confirm(wait.user, decision, thread=wait.thread, arguments=edits, operator=OPS)
    rig.restart()
    rig.arrive(GET)
    (idle,) = rig.tasks.proposals("pay")
    rig.score_all()
    with pytest.raises(StateConflict):
        rig.tasks.score("pay", idle.run, True, operator=OPS)
    assert (rig.standing.scored, rig.standing.agreed) == (4, 2)


def test_only_a_sample_is_reviewed_on_act_and_tell(rig):
    rig = rig(ladder={"sample": "0.5"})
    climb(rig.agent, "pay", "act_and_tell")
    rig.arrive(count=60)
    assert 5 < len(rig.tasks.proposals("pay")) < 55  # by a hash of each run's id


def test_a_new_tool_that_acts_ends_what_was_earned(rig):
    rig = rig()
    climb(rig.agent, "pay", "act")
    rig.restart(tasks={"pay": {"instructions": "Pay.", "tools": ["charge_card", "refund_card"]}})
    assert (rig.standing.rung, rig.standing.moves[-1]["why"]) == ("watch", "it gained refund_card")


@pytest.mark.parametrize(
    ("change", "drifted"),
    [
        ({}, []),
        ({"twist": more}, ["arguments"]),
        ({"twist": lambda call: GET}, ["tools"]),
        ({"rules": [{"tool": "charge_card", "effect": "refuse"}]}, ["refusals"]),
        ({"twist": more, "drift": {"thresholds": {"arguments": 1}}}, []),
    ],
)
def test_a_replay_compares_and_calls_no_tool(rig, shop, change, drifted):
    facts = {"total": {"from": "get_order.total", "same": "order_id", "fetch": True}}
    rules = [{"tool": "charge_card", "when": "$total < 1", "effect": "refuse"}]
    rig = rig({"starts": "suggest"}, facts=facts, rules=rules)
    rig.arrive(GET, CHARGE, count=2)
    rig.decide_all()
    before, change = (len(shop.get.calls), len(shop.charge.calls)), dict(change)
    rig.model.twist = change.pop("twist", rig.model.twist)
    rig.restart(**change)
    found = rig.tasks.replay("pay")
    assert (found.runs, found.drifted) == (2, drifted)
    assert (len(shop.get.calls), len(shop.charge.calls)) == before
    assert rig.standing.rung == ("watch" if drifted else "suggest")


def test_a_refusal_by_a_limit_is_no_drift(rig):
    rig = rig(words={"charge_card": {"at_most": {"count": 1, "per": "ever"}}})
    climb(rig.agent, "pay", "act")
    rig.arrive(count=2)
    assert (rig.tasks.replay("pay").runs, rig.standing.rung) == (1, "act")


def test_a_new_model_is_tried_before_it_acts(rig, shop):
    rig = rig(drift="on_model_change")
    climb(rig.agent, "pay", "act")
    rig.arrive()
    shop.clock.advance(days=30)
    assert rig.tasks.replay_due() == {}

    def silent(messages):
        raise ModelUnavailable("down")

    rig.restart(model=silent)
    rig.arrive()
    assert (rig.standing.rung, len(rig.agent.threads())) == ("act", 1)
    rig.model.twist = more
    rig.restart(model=lambda messages: rig.model(messages))
    shop.clock.advance(60)
    rig.triggers.drain()
    assert (
        rig.agent.events("task:pay", thread=rig.agent.threads(newest_first=True)[0].address.thread)[
            0
        ].data["rung"]
        == "act_and_tell"
    )
