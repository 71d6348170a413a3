"""Values by type. Now is Wednesday 11 March 2026, 09:00 in São Paulo."""

import random
from decimal import Decimal

import pytest

from stalwart_agents import Tool


@pytest.fixture
def read(desks):
    """What one argument of a write gets: a list of its value, or of the readings to pick from."""

    def argument(name, schema, said, language="en"):
        parameters = {"type": "object", "properties": {name: schema}, "required": [name]}
        agent = desks.agent_with(Tool("record_entry", "", parameters, dict, writes=True))
        verb = {"en": "record an entry", "pt": "registre um lançamento"}[language]
        plan = agent.plan(f"{verb} {said}", language=language)
        if plan.kind == "call":
            return [plan.calls[0].arguments[name]]
        return plan.readings.get(name, [])

    return argument


@pytest.mark.parametrize(
    ("language", "said", "wanted"),
    [
        ("en", "of $1,234.56", ["1234.56"]),
        ("en", "of 1.234,56", ["1234.56"]),
        ("en", "of 1,234", ["1234"]),
        ("en", "of 1.234", ["1.234", "1234"]),
        ("en", "of .50", ["0.50"]),
        ("en", "of -$5", ["-5"]),
        ("en", "of USD 7", ["7"]),
        ("en", "of 1.5k", ["1500"]),
        ("en", "of 99 cents", ["0.99"]),
        ("en", "of two thousand five hundred and one", ["2501"]),
        ("en", "of a hundred dollars", ["100"]),
        ("en", "of forty fifty", ["40", "50"]),
        ("en", "of 0.1000000000000000055", ["0.1000000000000000055"]),
        ("en", "of 1,23,4.5", []),
        ("en", "of 1e9", []),
        ("pt", "de R$ 1.234,56", ["1234.56"]),
        ("pt", "de 1.234.567", ["1234567"]),
        ("pt", "de 40.00", ["40.00"]),
        ("pt", "de 1,5 mil", ["1500"]),
        ("pt", "de cento e vinte e três reais", ["123"]),
        ("pt", "de um real", ["1"]),
    ],
)
def test_amounts(read, language, said, wanted):
    assert read("amount", {"type": "number"}, said, language) == list(map(Decimal, wanted))


def test_any_amount_comes_back_exactly_in_either_spelling(desks):
    chance = random.Random(2)
    for _ in range(150):
        amount = Decimal(chance.randrange(1, 10 ** chance.randrange(2, 12))).scaleb(-2)
        english = f"{amount:,.2f}"
        for language, turn in (
            ("en", f"charge {english} to order 7"),
            ("pt", f"cobre {english.translate(str.maketrans(',.', '.,'))} do pedido 7"),
        ):
            plan = desks.agent_of("shop", language).plan(turn, language=language)
            assert plan.calls[0].arguments == {"order_id": "7", "amount": amount}, turn


@pytest.mark.parametrize(
    ("language", "said", "wanted"),
    [
        ("en", "for today", ["2026-03-11"]),
        ("en", "for the day after tomorrow", ["2026-03-13"]),
        ("en", "for next Wednesday", ["2026-03-18"]),
        ("en", "for Wednesday", ["2026-03-11", "2026-03-18"]),
        ("en", "for last Friday", ["2026-03-06"]),
        ("en", "for Friday next week", ["2026-03-20"]),
        ("en", "in two weeks", ["2026-03-25"]),
        ("en", "3 days ago", ["2026-03-08"]),
        ("en", "on the 15th", ["2026-03-15"]),
        ("en", "on the 5th of next month", ["2026-04-05"]),
        ("en", "for Monday this week", ["2026-03-09"]),
        ("pt", "para o dia 5 do mês que vem", ["2026-04-05"]),
        ("en", "on Sept 3rd, 2027", ["2027-09-03"]),
        ("en", "on 1 March", ["2026-03-01", "2027-03-01"]),
        ("en", "on 04/05/2026", ["2026-04-05", "2026-05-04"]),
        ("en", "on 2026-02-30", []),
        ("pt", "para depois de amanhã", ["2026-03-13"]),
        ("pt", "para sexta-feira que vem", ["2026-03-13"]),
        ("pt", "daqui a três dias", ["2026-03-14"]),
        ("pt", "em 04/05/26", ["2026-05-04"]),
        ("pt", "em 1º de maio", ["2026-05-01"]),
    ],
)
def test_dates(read, language, said, wanted):
    assert read("on", {"type": "string", "format": "date"}, said, language) == wanted


@pytest.mark.parametrize(
    ("language", "said", "wanted"),
    [
        ("en", "tomorrow at 12am", ["12T00:00"]),
        ("en", "at 3:30 p.m. tomorrow", ["12T15:30"]),
        ("en", "tomorrow at noon", ["12T12:00"]),
        ("en", "tomorrow at 7", ["12T07:00", "12T19:00"]),
        ("en", "in 90 minutes", ["11T10:30"]),
        ("en", "at 2026-03-20 08:15", ["20T08:15"]),
        ("pt", "amanhã às 15h", ["12T15:00"]),
        ("pt", "amanha as 9h30", ["12T09:30"]),
        ("pt", "hoje às 8 da noite", ["11T20:00"]),
        ("pt", "na próxima sexta ao meio-dia", ["13T12:00"]),
    ],
)
def test_moments_carry_the_agents_zone(read, language, said, wanted):
    found = read("moment", {"type": "string", "format": "date-time"}, said, language)
    assert found == [f"2026-03-{one}:00-03:00" for one in wanted]


def test_today_is_the_day_in_the_agents_zone(desks):
    agent = desks.agent_with("list_sales(day:date)", settings={"timezone": "Pacific/Kiritimati"})
    assert agent.plan("list today's sales").calls[0].arguments == {"day": "2026-03-12"}


@pytest.mark.parametrize(
    ("name", "schema", "said", "wanted"),
    [
        ("date", {"description": "As DD/MM/YYYY."}, "for tomorrow", ["12/03/2026"]),
        ("amount_cents", {"type": "integer"}, "of $12.50", [1250]),
        ("amount_cents", {"type": "integer"}, "of 12", [1200, 12]),
        ("rate", {"type": "number", "maximum": 1}, "at 5%", [Decimal("0.05")]),
        ("rate", {"type": "number"}, "at 5%", [5, Decimal("0.05")]),
        ("minutes", {"type": "integer"}, "of 1.5 hours", [90]),
        ("count", {"type": "integer"}, "of 2.5", []),
        ("code", {"pattern": "^[A-Z]{2}[0-9]+$"}, "ab12", ["AB12"]),
        ("id", {"type": "integer"}, "#007", [7]),
        ("size", {"anyOf": [{"enum": ["extra_large"]}, {"type": "null"}]}, "extra large", None),
        ("ids", {"type": "array", "items": {"type": "integer"}}, "1, 2 and 3", [[1, 2, 3]]),
        ("data", {"type": "object"}, '{"a": 0.1}', [{"a": Decimal("0.1")}]),
        ("text", {}, "“Olá, 'mundo' — 40%”", ["Olá, 'mundo' — 40%"]),
    ],
)
def test_the_schema_shapes_the_value(read, name, schema, said, wanted):
    assert read(name, schema, said) == (["extra_large"] if wanted is None else wanted)


def test_bare_numbers_go_by_position_to_a_read_and_are_asked_about_for_a_write(desks):
    agent = desks.agent_with("get_area(a:number, b:number)", "set_size!(a:number, b:number)")
    assert agent.plan("get the area 3 4").calls[0].arguments == {"a": 3, "b": 4}
    assert agent.plan("set the size 3 4").missing == ["a", "b"]


def test_the_numbers_of_a_list_of_steps_are_no_values(desks):
    shop = desks.agent_of("shop")
    plan = shop.plan("1. show order 4411\n2. charge 40 to it\n3. send the receipt")
    steps = [["get_order", "4411"], ["charge_card", "4411", "40"], ["send_receipt", "4411"]]
    assert desks.outline(shop, plan) == steps
