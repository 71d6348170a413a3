import pytest

from rules.desk import ask, desk

ONE = """\
define bot refuse without card
  "There is no card on file."

define subflow charging
  if not $card_on_file
    bot refuse without card
    stop
  execute charge_card

define subflow refunding
  $order = execute get_order(order_id=$id)
  if $order.status != "paid"
    stop
  if $amount <= 50
    execute unattended
    execute refund_card(order_id=$id, amount=$amount)
  else
    $ok = execute ask_person(by="operator")
    if $ok
      execute refund_card(order_id=$id, amount=$amount)
"""
TWO = """\
import core

flow refunding $id $amount
  global $order_paid
  if not $order_paid
    bot say "Only a paid order can be refunded."
    abort
  if $amount <= 50
    await UnattendedAction
    await RefundCardAction(order_id=$id, amount=$amount)
  else
    $ok = await AskPersonAction(by="operator")
    if $ok
      await RefundCardAction(order_id=$id, amount=$amount)
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "policy.co"


def test_the_bot_message_is_the_reason(file):
    agent = desk(file, ONE)
    assert ask(agent, "charge_card", "2") == ("refuse", None, "There is no card on file.")
    assert ask(agent, "charge_card", "1")[:2] == ("confirm", "user")


def test_a_fact_that_was_never_read_names_its_read(file):
    effect, _, why = ask(desk(file, ONE), "charge_card", read=False)
    assert effect == "refuse"
    assert "get_order(order_id=1) must be read first" in why


@pytest.mark.parametrize("text", [ONE, TWO], ids=["1.0", "2.x"])
def test_unattended_allows_and_a_tested_question_confirms(file, text):
    agent = desk(file, text)
    assert ask(agent, "refund_card", amount=50)[0] == "allow"
    assert ask(agent, "refund_card", amount=50.01)[:2] == ("confirm", "operator")
    assert ask(agent, "refund_card", "2")[0] == "refuse"
    assert ask(agent, "refund_card", read=False)[0] == "refuse"


def test_without_a_message_the_reason_is_the_failed_condition_and_its_line(file):
    agent = desk(file, ONE)
    assert ask(agent, "refund_card", "2")[2] == (
        'refund_card requires $order_in_refunding.status == "paid" (policy.co:12).'
    )
    assert ask(agent, "refund_card", read=False)[2] == (
        "get_order(order_id=$order_id) must succeed before refund_card (policy.co:11)."
    )
