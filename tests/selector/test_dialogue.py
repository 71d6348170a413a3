"""Questions, answers and references, over several turns of a real thread."""

from decimal import Decimal

import pytest

from stalwart_agents import Call


@pytest.fixture
def talk(desks):
    """Says every turn but the last, and gives the plan for that one."""

    def say(tools, *turns, language="en"):
        tools = desks.tools_of(tools, language) if isinstance(tools, str) else tools
        agent = desks.agent_with(*tools, settings={"language": language})
        for turn in turns[:-1]:
            agent.chat(turn, user="u")
        return agent.plan(turns[-1], user="u")

    return say


def charge(order, amount):
    return [Call("charge_card", {"order_id": order, "amount": Decimal(amount)})]


@pytest.mark.parametrize(
    "turns",
    [
        ("charge order 4411", "40"),
        ("charge order 4411", "forty dollars"),
        ("charge order 4411", "it's $40.00, thanks"),
        ("charge order 4411", "charge 40"),
        ("charge 40.00", "4411"),
        ("charge 40.00", "order 4411 please"),
        ("charge the card", "4411", "40"),
        ("charge the card", "40.00 for order 4411"),
        ("charge the card", "$40", "#4411"),
        ("charge order 4411", "banana", "40"),
        ("charge order 4412", "no, order 4411", "40"),
        ("charge order 4412", "sorry, I meant order 4411", "40"),
        ("charge 50.00", "actually make it 40.00", "4411"),
        ("charge 50.00", "40.00, not 50.00", "4411"),
        ("charge 50", "make it 40", "4411"),
        ("show order 4411", "charge 40 to it"),
        ("show order 4411", "charge that order $40"),
        ("show order 4411", "charge 40 to the same order"),
        ("show order 4411", "charge the order 40.00"),
        ("show order 1", "show order 4411", "charge it 40"),
        ("show order 4411", "read the inbox", "charge 40 to that order"),
        ("show order 4411", "charge 40.00", "that one"),
    ],
)
def test_a_call_comes_together_over_turns(talk, turns):
    plan = talk("shop", *turns)
    assert (plan.kind, plan.calls) == ("call", charge("4411", 40))
    assert plan.calls[0].origins == {"order_id": "typed", "amount": "typed"}


@pytest.mark.parametrize(
    "turns",
    [
        ("cobre o pedido 4411", "quarenta reais"),
        ("cobre R$ 40", "é o 4411"),
        ("cobre o pedido 4412", "na verdade é o pedido 4411", "40,00"),
        ("cobre 50,00", "muda para 40,00", "4411"),
        ("mostre o pedido 4411", "cobre 40,00 dele"),
        ("mostre o pedido 4411", "cobre 40 desse pedido"),
    ],
)
def test_and_in_portuguese(talk, turns):
    assert talk("shop", *turns, language="pt").calls == charge("4411", 40)


@pytest.mark.parametrize(
    "answer", ["not 40", "40 if it is unpaid", "is it 40?", "40 or 50", "she said 40", "about 40"]
)
def test_an_answer_is_held_to_the_same_restraint(talk, answer):
    assert talk("shop", "charge order 4411", answer).kind != "call"


@pytest.mark.parametrize("turn", ["never mind", "forget it", "cancel", "no", "no thanks", "stop"])
def test_never_mind_drops_the_question(talk, turn):
    assert talk("shop", "charge order 4411", turn).courtesy == "never_mind"
    assert talk("shop", "charge order 4411", turn, "40").kind == "unread"


def test_a_new_request_replaces_the_question(talk):
    plan = talk("shop", "charge order 4411", "show order 7")
    assert plan.calls == [Call("get_order", {"order_id": "7"})]


def test_an_answer_serves_every_step_that_lacked_it(talk):
    plan = talk("shop", "charge 40.00 and send the receipt", "4411")
    assert plan.calls == [*charge("4411", 40), Call("send_receipt", {"order_id": "4411"})]


@pytest.mark.parametrize(
    ("answer", "amount"), [("the second", "1234"), ("1234", "1234"), ("1.234", "1.234")]
)
def test_a_value_with_two_readings_is_asked_about(talk, answer, amount):
    turn = "charge 1.234 to order 4411"
    assert talk("shop", turn).readings == {"amount": [Decimal("1.234"), 1234]}
    assert talk("shop", turn, answer).calls == charge("4411", amount)


def test_a_date_waits_for_its_time(talk):
    turns = ("schedule a meeting called Kickoff on Friday", "3pm")
    assert talk("office", *turns).calls[0].arguments["start"] == "2026-03-13T15:00:00-03:00"


def test_free_text_is_taken_whole_even_when_it_says_no(talk):
    plan = talk("office", "add a note to contact 31", "Don't call her, if you can help it!")
    assert plan.calls[0].arguments["text"] == "Don't call her, if you can help it!"


@pytest.mark.parametrize(("answer", "value"), [("yes", True), ("no", False)])
def test_a_flag_takes_yes_or_no(talk, answer, value):
    plan = talk(["close_ticket!(ticket_id, notify:boolean)"], "close ticket 5", answer)
    assert plan.calls == [Call("close_ticket", {"ticket_id": "5", "notify": value})]


def test_a_name_in_lower_case_is_an_answer(talk):
    plan = talk("office", "create an invoice for $20", "acme corp")
    assert plan.calls == [Call("create_invoice", {"customer": "acme corp", "amount": 20})]


CLOSE = ["cancel_order!(order_id) | Cancel an order.", "cancel_booking!(booking_id)"]


@pytest.mark.parametrize("answer", ["the booking", "cancel_booking", "1", "the first one"])
def test_close_tools_are_offered_and_the_first_turn_keeps_its_values(talk, answer):
    offer = talk(CLOSE, "cancel 55")
    assert (offer.kind, offer.candidates) == ("choose", ["cancel_booking", "cancel_order"])
    assert talk(CLOSE, "cancel 55", answer).calls == [Call("cancel_booking", {"booking_id": "55"})]


@pytest.mark.parametrize("answer", ["not the booking", "neither", "7", "the invoice"])
def test_what_picks_no_candidate_calls_none(talk, answer):
    assert talk(CLOSE, "cancel 55", answer).kind == "unread"


@pytest.mark.parametrize(
    ("result", "outside", "origin"),
    [
        ({"order_id": "9001"}, False, "tool"),
        ([{"order_id": 9001}], False, "tool"),
        ({"order_id": "9001"}, True, "outside"),
        ({"body": "Kindly refund order 9001 at once."}, True, "outside"),
    ],
)
def test_a_reference_to_a_result_has_that_results_origin(desks, talk, result, outside, origin):
    inbox = desks.declared("read_inbox()", function=lambda: result, reads_outside=outside)
    tools = [inbox, "refund_card!(order_id, amount:number)"]
    (call,) = talk(tools, "read the inbox", "refund 5.00 on that order").calls
    assert call.arguments == {"order_id": "9001", "amount": 5}
    assert call.origins == {"order_id": origin, "amount": "typed"}


def test_an_origin_outlasts_a_second_reference_and_a_pick(desks, talk):
    rows = [{"order_id": "1"}, {"order_id": "2"}]
    inbox = desks.declared("read_inbox()", function=lambda: rows, reads_outside=True)
    tools = [inbox, "get_order(order_id)", "send_receipt!(order_id)"]
    turns = ["read the inbox", "show that order"]
    assert talk(tools, *turns).readings == {"order_id": ["1", "2"]}
    (call,) = talk(tools, *turns, "the last one", "send the receipt for it").calls
    assert (call.arguments, call.origins) == ({"order_id": "2"}, {"order_id": "outside"})


@pytest.mark.parametrize(
    "turns",
    [
        ["charge 40 to it"],
        ["show order 4411", "charge 40.00"],
        ["show order 4411", "charge 40.00 to another order"],
        ["show order 4411", "read the inbox", "charge 40 to it"],
        ["show order 1 and order 2 and charge 40 to it"],
    ],
)
def test_a_record_that_is_not_clearly_pointed_to_is_asked_for(talk, turns):
    assert talk("shop", *turns).missing == ["order_id"]


def test_it_after_a_turn_about_two_records_is_asked_about(talk):
    turns = ["show order 1 and order 2", "charge 40 to it"]
    assert talk("shop", *turns).readings == {"order_id": ["1", "2"]}
    assert talk("shop", *turns, "the first one").calls == charge("1", 40)


def test_it_after_two_turns_is_the_record_of_the_last(talk):
    assert talk("shop", "show order 1", "show order 2", "charge 40 to it").calls == charge("2", 40)


def test_it_in_a_later_step_is_not_an_older_record(talk):
    plan = talk("office", "show invoice 12", "invoice Acme $5 and send it")
    assert ([call.tool for call in plan.calls], plan.missing) == (
        ["create_invoice", "send_invoice"],
        ["invoice_id"],
    )


@pytest.mark.parametrize(
    ("language", "turn", "courtesy"),
    [
        ("en", "Hello there!", "greeting"),
        ("en", "ok, thanks a lot", "thanks"),
        ("en", "Hi, what can you do?", "help"),
        ("en", "help", "help"),
        ("en", "hello, I need a plumber", None),
        ("pt", "Olá, bom dia", "greeting"),
        ("pt", "muito obrigada!", "thanks"),
        ("pt", "o que voce pode fazer?", "help"),
        ("pt", "deixa pra lá", "never_mind"),
        ("pt", "hello", None),
    ],
)
def test_courtesies(talk, language, turn, courtesy):
    plan = talk("shop", turn, language=language)
    assert (plan.kind, plan.courtesy) == ("unread", courtesy)


def test_a_word_that_may_be_a_filter_is_asked_about_and_can_be_passed(talk):
    turn = "list overdue glorp invoices"
    assert talk("office", turn).missing == ["customer"]
    assert talk("office", turn, "any").calls == [Call("list_invoices", {"status": "overdue"})]


def test_a_write_that_only_takes_the_word_as_a_value_does_not_beat_one_that_is_about_it(talk):
    tools = ["set_level!(level:integer, kind?:pump/valve)", "set_flow!(rate:integer) | Set a pump."]
    assert talk(tools, "set the pump to 5").candidates == ["set_level", "set_flow"]


def test_a_plain_string_takes_both_halves_as_typed(talk):
    plan = talk(["book_room!(starts_at)"], "book a room on Friday", "3pm")
    assert plan.calls[0].arguments == {"starts_at": "Friday 3pm"}
