from pathlib import Path

import pytest

from benchmarks.retail_replay import CLAUSES, EXAMPLE, Replay
from stalwart_agents import Agent

DATA = Path(__file__).parents[3] / "shared/data/tau-retail"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"tau-bench's data is not at {DATA}")


@needs_data
def test_every_task_ends_as_expected_and_every_mutant_is_refused():
    replay = Replay(DATA).run()
    assert replay.faults == []
    assert replay.counts["tasks with the expected database"] == 114
    assert replay.stopped == replay.tried
    assert replay.tried.keys() == CLAUSES.keys()


@needs_data
def test_without_the_rulebook_no_mutant_is_refused():
    replay = Replay(DATA, rules=False).run(every=20)
    assert replay.tried.total() > 50
    assert replay.stopped.total() == 0


def test_the_desk_on_its_sample_records():
    with Agent.from_file(EXAMPLE) as desk:

        def call(tool, **arguments):
            return desk.call(tool, arguments, user="caller")

        swap = {"order_id": "#W2", "item_ids": ["101"], "new_item_ids": ["102"]}
        assert len(desk.catalogue.agents["desk"].tools) == 16
        assert call("calculate", expression="(1 + 2.5) / -3").calls[0].result == "-1.17"
        assert call("calculate", expression="9 ** 9 ** 9").status == "failed"
        assert call("find_user_id_by_email", email="ONE@example.com").status == "done"
        assert call("look_up_variants", item_ids=["101"]).status == "refused"
        theirs = call("get_order_details", order_id="#W3")
        assert theirs.status == "refused"
        assert "customer_2" not in str(theirs.to_dict()) + str(desk.history("caller"))
        call("get_order_details", order_id="#W2")
        poor = call("exchange_delivered_order_items", **swap, payment_method_id="gift_card_1")
        assert poor.calls[0].reason == "The gift card does not cover the amount."
        assert call(
            "exchange_delivered_order_items", **swap, payment_method_id="credit_card_1"
        ).waiting
