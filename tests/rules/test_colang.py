import re

import pytest

from rules.desk import ask, desk, problems, tools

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


def flow(*lines, name="f"):
    return f"define flow {name}\n" + "".join(f"  {line}\n" for line in lines)


def test_a_refusal_is_the_rule_that_a_person_would_write(file):
    rule = {"when": "not $card_on_file", "message": "There is no card on file."}
    inline = desk(rules=[{"tool": "charge_card", "effect": "refuse", **rule}])
    written = desk(file, ONE.partition("define subflow refunding")[0])
    assert written.catalogue_digest() == inline.catalogue_digest()


def test_each_way_out_has_its_own_last_message(file):
    text = flow(
        'bot "One moment."',
        "if $amount > 500",
        '  bot "Too much."',
        "  stop",
        "else if $amount < 1",
        "  stop",
        "elif $amount == 13",
        "  bot not that one",
        "  return",
        "execute charge_card",
        'bot "Charged."',
    )
    agent = desk(file, text)
    reasons = [ask(agent, "charge_card", amount=amount)[2] for amount in (501, 0, 13)]
    assert reasons == ["Too much.", "One moment.", "not that one"]
    assert [rule.effect for rule in agent.catalogue.rulebook.rules] == ["refuse"]


def test_between_flows_the_strictest_wins_and_allow_needs_all(file):
    small = flow("if $amount < 100", "  execute unattended", "execute charge_card", name="small")
    large = flow("if $amount > 10", "  execute unattended", "execute charge_card", name="large")
    odd = flow("if $amount != 50", "  execute unattended", "  execute charge_card", name="odd")
    agent = desk(file, small + large + odd)
    effects = [ask(agent, "charge_card", amount=amount)[0] for amount in (5, 20, 50, 200)]
    assert effects == ["confirm", "allow", "refuse", "confirm"]
    agent = desk(file, small + flow("execute charge_card"))
    assert ask(agent, "charge_card")[0] == "confirm"
    assert "flow 'f' does not allow it" in agent.catalogue.rulebook.not_enforced[0]


def test_one_variable_is_one_value_and_a_literal_is_demanded(file):
    text = flow("execute get_order(order_id=$id)", "execute charge_card(order_id=$id, amount=10)")
    agent = desk(file, text)
    assert ask(agent, "charge_card")[0] == "confirm"
    assert ask(agent, "charge_card", amount=11)[2] == (
        "charge_card requires $amount == 10 (policy.co:3)."
    )
    other = agent.explain("charge_card", {"order_id": "2", "amount": 10}, user="reader-1")
    assert other.effect == "refuse"


def test_a_result_is_a_fact_that_is_read_again_for_the_write(file):
    made = tools()
    text = flow(
        "$order = execute get_order(order_id=$id)",
        "execute refund_card(order_id=$id, amount=$order.total)",
    )
    agent = desk(file, text, tools=made)
    assert ask(agent, "refund_card", amount=79)[0] == "refuse"
    assert agent.call("refund_card", {"order_id": "1", "amount": 80}, user="reader-1").waiting
    made[0].will({"total": 70})
    assert agent.confirm("reader-1", "approve").status == "refused"
    assert made[2].calls == []


def test_a_fact_given_as_an_argument_is_demanded(file):
    facts = {"total": {"from": "get_order.total", "same": "order_id"}}
    agent = desk(file, flow("execute refund_card(amount=$total)"), facts=facts)
    assert [ask(agent, "refund_card", amount=n)[0] for n in (80, 81)] == ["confirm", "refuse"]


def test_results_of_one_name_do_not_collide(file):
    body = "$amount = execute get_order(order_id={})", 'if $amount.status == "paid"', "  execute {}"
    first = flow(*body, name="a b").format('"1"', "charge_card")
    second = flow(*body, name="a_b").format('"2"', "refund_card")
    facts = desk(file, first + second, facts={}).catalogue.rulebook.facts
    assert {name: fact.sources[0].same["order_id"].text for name, fact in facts.items()} == {
        "amount_in_a_b": '"1"',
        "amount_in_a_b_2": '"2"',
    }


def test_a_loop_variable_does_not_capture_an_argument(file):
    text = flow("if any($amount == $n for $amount in [1, 2])", "  execute charge_card(amount=$n)")
    agent = desk(file, text)
    assert [ask(agent, "charge_card", amount=n)[0] for n in (2, 3)] == ["confirm", "refuse"]


def test_a_test_on_one_step_does_not_break_the_steps_around_it(file):
    text = flow(
        "if $amount > 100",
        "  stop",
        "execute get_order(order_id=$id)",
        "execute unattended",
        "execute charge_card(order_id=$id, amount=$amount)",
        "execute send_receipt(order_id=$id)",
    )
    agent = desk(file, text)
    assert ask(agent, "charge_card", amount=101)[0] == "refuse"
    assert "charge_card(order_id=$order_id) must succeed" in ask(agent, "send_receipt")[2]
    agent.call("charge_card", {"order_id": "1", "amount": 5}, user="reader-1")
    assert ask(agent, "send_receipt")[0] == "allow"


def test_a_subflow_is_part_of_its_caller(file):
    check = flow("if $order_paid", "  return", 'bot "Unpaid."', "stop", name="check it")
    pay = flow("execute refund_card", name="pay").replace("flow", "subflow")
    agent = desk(
        file, flow("user asks", "do check it", "execute unattended", "do pay") + check + pay
    )
    assert ask(agent, "refund_card", "1")[0] == "allow"
    assert ask(agent, "refund_card", "2")[2] == "Unpaid."
    assert agent.catalogue.rulebook.not_enforced == ()


def test_a_tool_that_only_a_no_leads_to_is_refused(file):
    text = flow("$ok = execute ask_person", "if $ok == False", "  execute charge_card")
    assert ask(desk(file, text), "charge_card")[2] == "No way leads to charge_card (policy.co:4)."


def test_a_tool_after_a_stop_is_refused_with_the_message(file):
    assert ask(desk(file, flow('bot "Never."', "stop", CHARGE)), "charge_card")[2] == "Never."


def test_the_rest_of_what_2x_accepts(file):
    text = '''\
import core
flow main
  activate refunding
  match UtteranceUserActionFinished()
  await UtteranceBotAction(script="Hello")
flow bot decline
  bot say "No #1."  # a comment
@active
flow refunding($id)
  """Two
  lines."""
  user said "refund" or user said "money back"
  if ($amount > 5 and
      $amount < 9)
    or $amount == 20:
    bot decline
    abort
  else:
    pass
  await refund_CARD(
    order_id=$id,
  )
'''
    agent = desk(file, text)
    assert [ask(agent, "refund_card", amount=n)[2] for n in (6, 20)] == ["No #1."] * 2
    assert ask(agent, "refund_card", amount=9)[0] == "confirm"
    assert agent.catalogue.rulebook.not_enforced == (f"{file}:2: flow 'main' names no tool",)


@pytest.mark.parametrize(
    "saved",
    [
        ONE.replace("\n", "\r\n").encode("utf-8-sig"),
        ONE.encode("utf-16"),
        ONE.replace("  ", "\t"),
        ONE.replace("  ", "    ").replace("\n", "  \n\n"),
        ONE.replace(" ", "\u00a0"),
        re.sub('"(.*?)"', r"“\1”", ONE).encode("cp1252"),
    ],
    ids=["windows", "utf-16", "tabs", "spacious", "no-break spaces", "curly quotes"],
)
def test_a_file_as_people_save_it(file, saved):
    assert desk(file, saved).catalogue_digest() == desk(file, ONE).catalogue_digest()


CHARGE = "execute charge_card"
AWAIT = "  await ChargeCardAction\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (" \n", 1, "empty"),
        (flow("if $amount = 5", f"  {CHARGE}"), 2, "write == to compare"),
        (flow("if $amount >", f"  {CHARGE}"), 2, "ends where"),
        (flow("if $amont > 5", f"  {CHARGE}"), 2, "did you mean 'amount'"),
        (flow("if $amount > 5", CHARGE), 2, "nothing is indented"),
        (flow("else", f"  {CHARGE}"), 2, "follows no 'if'"),
        (flow("while $amount > 5", f"  {CHARGE}"), 2, "cannot be compiled"),
        (flow("$limit = 5", CHARGE), 2, "cannot be compiled"),
        (flow("exectue charge_card"), 2, "cannot be compiled"),
        (flow("execute charge_crd"), 2, "did you mean 'charge_card'"),
        (flow(f"{CHARGE}(amout=1)"), 2, "did you mean 'amount'"),
        (flow(f"{CHARGE}(amount=1, amount=2)"), 2, "twice"),
        (flow(f"{CHARGE}(amount=1"), 2, "never closed"),
        (flow('"""open', CHARGE), 2, "never ends"),
        (flow("bot ask", "user agrees", CHARGE), 3, "only open a flow"),
        (flow("execute ask_person", CHARGE), 2, "not kept"),
        (flow("$ok = execute ask_person", CHARGE), 2, "never tested"),
        (flow('$ok = execute ask_person(by="fin")', "if $ok", f"  {CHARGE}"), 2, "'finance'"),
        (flow("do f", CHARGE), 2, "comes back to itself"),
        (flow("do g", CHARGE), 2, "no flow 'g'"),
        (flow("stop", f"  {CHARGE}"), 3, "takes no lines"),
        (flow("if $amount > 5", "    stop", f"  {CHARGE}"), 4, "indentation"),
        (flow("if $amount > 5", "  $o = execute get_order", "if $o", f"  {CHARGE}"), 4, "not set"),
        (flow(CHARGE, "if $amount > 5", "  execute send_receipt"), 4, "depends on $amount"),
        (flow("$o = execute get_order(order_id=$id)", "if $o", f"  {CHARGE}"), 4, "pass $id"),
        (flow(CHARGE) + flow(CHARGE), 3, "already on line 1"),
        (flow("pass") + f"{CHARGE}\n", 3, "outside any flow"),
        (f"flow f\n  check the order first\n{AWAIT}", 2, "cannot be compiled"),
        (f"flow f\n  if $order_paid\n    pay up\nflow pay up\n{AWAIT}", 3, "cannot be compiled"),
        ("flow f\n  start ChargeCardAction()\n", 2, "cannot be compiled"),
        ("flow f\n  await ChargeCrdAction\n", 2, "did you mean 'charge_card'"),
        (f"flow f $amount=5\n{AWAIT}", 1, "no defaults"),
        (f"import llm\nflow f\n{AWAIT}", 1, "import core"),
    ],
)
def test_a_fault_has_its_line(file, text, line, words):
    (problem,) = problems(file, text)
    assert (problem.place.file, problem.place.line) == (str(file), line)
    assert words in str(problem)


def test_every_fault_is_reported_at_once(file):
    text = flow("if $amount >", "  goto x", "execute nothing") + flow(f"{CHARGE}(x=1)", name="g")
    assert [problem.place.line for problem in problems(file, text)] == [2, 3, 4, 6]


def test_many_tests_in_a_row_do_not_multiply(file):
    notes = [line for n in range(60) for line in (f"if $amount > {n}", f'  bot "Over {n}."')]
    agent = desk(file, flow(*notes, "if $amount < 30", f"  {CHARGE}"))
    assert ask(agent, "charge_card", amount=40)[2] == "Over 39."


def test_many_questions_in_a_row_do_not_multiply(file):
    asks = (
        "if $amount == {}",
        '  $ok = execute ask_person(by="finance")',
        "  if not $ok",
        "    stop",
    )
    agent = desk(file, flow(*(line.format(n) for n in range(40) for line in asks), CHARGE))
    assert [ask(agent, "charge_card", amount=n)[1] for n in (39, 40)] == ["finance", "user"]


def test_a_result_outlives_the_subflow_that_read_it(file):
    read = "$o = execute get_order(order_id=$id)"
    inner = flow(read, "if $amount > 5", "  return", read, name="look").replace("flow", "subflow")
    outer = flow("do look", 'if $o.status == "paid"', f"  {CHARGE}(order_id=$id)")
    agent = desk(file, inner + outer)
    assert [ask(agent, "charge_card", order)[0] for order in "12"] == ["confirm", "refuse"]


def results(count):
    """Each result comes from one of two steps, and all are needed at the end."""
    step = "$o{0} = execute get_order"
    lines = [x.format(n) for n in range(count) for x in (step, "if $amount > {0}", f"  {step}")]
    return [*lines, f"if {' and '.join(f'$o{n}' for n in range(count))}", "  stop"]


@pytest.mark.parametrize(
    "text",
    [
        flow(*results(30), CHARGE),
        flow(*(" " * n + "if $amount" for n in range(500)), CHARGE),
        flow("if " + "$amount > 1 and " * 5000 + "true", f"  {CHARGE}"),
        "".join(flow(f"do f{n + 1}", name=f"f{n}") for n in range(900)) + flow(CHARGE, name="f900"),
        "".join(flow(*[f"do f{n + 1}"] * 9, name=f"f{n}") for n in range(8))
        + flow(CHARGE, name="f8"),
    ],
    ids=["ways", "nesting", "length", "calls", "expansion"],
)
def test_a_flow_past_a_limit_is_refused(file, text):
    assert "limit" in problems(file, text)[0].cause
