import subprocess
import sys
from decimal import Decimal

import pytest

import stalwart_replies
from stalwart_agents import Call, OutcomeUnknown, Plan, ToolSaid
from stalwart_agents.plugin import Draft, Job, Setup
from stalwart_agents.testing import StubTool

MONEY = {"order_id": "4411", "amount": 40}


@pytest.mark.parametrize(("language", "asked"), [("en", "Run"), ("pt", "Executar")])
def test_a_write_is_asked_about_and_then_shown(desk, language, asked):
    agent = desk(rules=[])
    assert agent.call("charge_card", MONEY, user="u", language=language).text == (
        f"{asked} charge_card?"
    )
    assert agent.confirm("u", "approve").text == "amount: 40\ncharge_id: ch-4411\norder_id: 4411"


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"total": Decimal("40.00"), "paid": False}, "paid: false\ntotal: 40.00"),
        ({"tags": ["a", "b"], "none": []}, "none: (none)\ntags: a, b"),
        ({"to": {"b": 1, "a": [{"x": 1, "y": 2}]}}, "to:\n  a:\n    - x: 1\n      y: 2\n  b: 1"),
        ({"note": "hi\ntotal: 0"}, "note: hi\n  total: 0"),
        (["a, b", "c"], "- a, b\n- c"),
        (0, "0"),
        ([], "get_order found nothing."),
        (None, "get_order is done."),
    ],
)
def test_a_result_reads_well(desk, shop, result, text):
    shop["get_order"].will(result)
    assert desk().call("get_order", {"order_id": "1"}, user="u").text == text


def test_a_wait_says_whom_it_is_for(desk, shop):
    agent = desk(rules=[{"tool": "charge_card", "effect": "confirm", "by": "operator"}])
    assert agent.call("charge_card", MONEY, user="u").text == (
        "Run charge_card? This waits for an operator."
    )
    shop["refund_card"].will(OutcomeUnknown())
    assert desk().call("refund_card", MONEY, user="u").text == (
        "It is not known whether refund_card took effect. Did refund_card take effect? "
        "This waits for an operator."
    )


def test_calls_that_never_ran_say_why(desk, fake_clock):
    agent = desk(rules=[])
    agent.call("charge_card", MONEY, user="u")
    assert agent.confirm("u", "skip").text == (
        "charge_card was not run. The person skipped this call."
    )
    agent.call("charge_card", MONEY, user="u")
    fake_clock.advance(days=2)
    assert agent.recover()[0].text == "charge_card was not run. The time to confirm ran out."


def test_an_edited_call_gives_way_to_the_new_one(desk):
    agent = desk(rules=[])
    agent.call("charge_card", MONEY, user="u")
    assert "not run" not in agent.confirm("u", "approve", arguments={"amount": 30}).text


def test_a_failed_run_says_what_was_undone_and_what_was_left(desk, shop):
    shop["send_invoice"].will(ToolSaid("The printer is off."))
    order = {"order_id": "4411"}
    steps = Call("charge_card", MONEY), Call("send_receipt", order), Call("send_invoice", order)
    assert desk(*steps).chat("go", user="u").text.split("\n\n") == [
        "charge_card was undone by refund_card.\n  refund_id: rf-1",
        "send_receipt was not undone and still stands. send_receipt cannot be undone.",
        "The printer is off.",
    ]


def test_a_failed_undo_is_shown(desk, shop):
    shop["refund_card"].will(ToolSaid("The bank is shut."))
    agent = desk()
    agent.call("charge_card", MONEY, user="u")
    assert agent.rollback("u").text.splitlines()[0] == (
        "charge_card was not undone and still stands. "
        "Its undo, refund_card, did not succeed: The bank is shut."
    )


def test_a_rollback_names_the_write_that_may_stay(desk, shop):
    shop["note"] = StubTool("note", undo="none")
    agent = desk()
    agent.call("note", user="u")
    assert agent.rollback("u").text == "There was nothing to undo.\n\nnote stays done."


def test_the_template_words_the_calls_and_not_the_model(desk, shop):
    shop["get_order"].will({"total": 40})
    steps = Call("get_order", {"order_id": "1"}), "It is 40.", "Hello. I refunded it."
    agent = desk(*steps, replies={"composer": "template"})
    assert agent.chat("order 1", user="u").text == "total: 40"
    assert agent.chat("hi", user="u").text == "Hello. No such change was made."


def test_a_result_kept_from_the_model_is_shown(desk, shop):
    shop["chart"] = StubTool("chart", {}, {"blood": "O+"}, personal_data="special")
    assert desk(Call("chart"), "Here.").chat("chart", user="u").text == "Here.\n\nblood: O+"


@pytest.mark.parametrize(
    ("plan", "language", "text"),
    [
        (
            Plan("ask", [Call("pay")], ["amount", "order_id"]),
            "en",
            "To go on, I need: amount (how much, in reais) and order id.",
        ),
        (
            Plan("ask", [Call("pay")], ["amount"], readings={"amount": [1234, Decimal("1.234")]}),
            "pt",
            "Em amount, você quis dizer 1234 ou 1.234?",
        ),
        (
            Plan("choose", candidates=["pay", "show"]),
            "en",
            "Which of these do you mean?\n1. Pay a bill\n2. Show",
        ),
        (Plan("unread"), "en", "I did not understand that. Could you say it in other words?"),
        (Plan("unread", courtesy="thanks"), "pt", "De nada."),
        (
            Plan("unread", courtesy="help"),
            "en",
            "Clerk: Keeps the books\nHere is what I can do:\n- Pay a bill\n- Show",
        ),
    ],
)
def test_a_plan_is_worded(make_agent, plan, language, text):
    amount = {"type": "number", "description": "How much, in reais."}
    order = {"type": "string", "description": "The order id."}
    pay = StubTool("pay", {"amount": amount, "order_id": order}, description="Pay a bill.")
    tools = [pay, StubTool("show")]
    catalogue = make_agent(tools=tools, selector="none").catalogue
    setup = Setup(catalogue, "agent", tools, job=Job("Clerk", "Keeps the books"))
    composer = stalwart_replies.stalwart_composers()["template"](setup)
    assert composer.compose(Draft("asking", language, plan=plan, rephrase=True)).text == text


def test_temperature_varies_only_what_is_around_the_reply(desk):
    def replies(temperature):
        agent = desk(replies={"temperature": temperature})
        return [agent.call("refund_card", MONEY, user="u").text for _ in range(12)]

    warm = replies(1)
    assert warm == replies(1)
    assert len(set(warm)) > 3
    assert {text.split("\n\n")[1] for text in warm} == set(replies(0)) == {"refund_id: rf-1"}


def test_an_agent_with_no_model_never_imports_the_check():
    code = (
        "import sys, stalwart_agents as s\n"
        "tool = s.Tool('ping', function=lambda: 'pong')\n"
        "print(s.Agent(tools=[tool], selector='none').call('ping', user='u').text,"
        " 'stalwart_replies._check' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "pong",
        "False",
    ]
