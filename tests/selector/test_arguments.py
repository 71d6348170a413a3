"""How values are bounded, and when one is asked about. Now is Wednesday 11 March 2026."""

import pytest

from stalwart_agents import Tool


@pytest.fixture
def plan(desks):
    def planned(turn, name, about="", writes=False, **properties):
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        return desks.agent_with(Tool(name, about, schema, dict, writes=writes)).plan(turn)

    return planned


def text(description="", **keys):
    return {"type": "string", "description": description, **keys}


@pytest.mark.parametrize(
    ("name", "schema", "said", "wanted"),
    [
        ("date", text(), "next Friday", "next Friday"),
        ("date", text("The day to list."), "the 20th of March", "20th of March"),
        ("date", text(), "04/05/2026", "04/05/2026"),
        ("date", text(format="date"), "next Friday", "2026-03-13"),
        ("date", text(pattern=r"^\d{4}-\d\d-\d\d$"), "tomorrow", "2026-03-12"),
        ("date", text("In ISO 8601."), "tomorrow", "2026-03-12"),
        ("date", text(default="2020-01-31"), "tomorrow", "2026-03-12"),
        ("date", text(examples=["31/01/2020"]), "tomorrow", "12/03/2026"),
        ("time", text(), "3pm", "3pm"),
        ("time", text("As HH:MM."), "3pm", "15:00"),
        ("time", text("Such as 9:30 AM."), "15:30", "03:30 PM"),
        ("starts_at", text(), "tomorrow at 3pm", "tomorrow at 3pm"),
    ],
)
def test_a_date_is_put_in_a_form_only_where_the_schema_shows_one(plan, name, schema, said, wanted):
    found = plan(f"list the shifts for {said}", "list_shifts", **{name: schema})
    assert found.calls[0].arguments == {name: wanted}


def test_the_ends_of_a_period_have_no_words_of_their_own(plan):
    found = plan("list the shifts for last month", "list_shifts", start_date={}, end_date={})
    assert list(found.missing) == ["start_date", "end_date"]


@pytest.mark.parametrize(
    ("said", "wanted"),
    [
        ("from May 3 to June 8, 2024", ["2024-05-03", "2024-06-08"]),
        ("from December 28 to January 4, 2025", ["2024-12-28", "2025-01-04"]),
        ("from 2024 December 28 to January 4", ["2024-12-28", "2025-01-04"]),
    ],
)
def test_two_ends_share_a_year(plan, said, wanted):
    day = text(format="date")
    found = plan(f"list the shifts {said}", "list_shifts", start_date=day, end_date=day)
    assert list(found.calls[0].arguments.values()) == wanted


@pytest.mark.parametrize(
    ("name", "description", "said", "wanted"),
    [
        ("supplier", "", "for Globex Inc.", "Globex Inc."),
        ("supplier", "", "for Print-o-mat", "Print-o-mat"),
        ("city", "The city and state.", "in Salem, Oregon", "Salem, Oregon"),
        ("plan", "Can be 'Gold 20' or 'Silver 10'.", "for gold 20", "Gold 20"),
        ("state", "Its two-letter abbreviation.", "in TX", "TX"),
        ("state", "Its two-letter abbreviation.", "in Oregon", None),
        ("city", "The city and state.", "in Salem", None),
        ("plan", "Can be 'Gold 20' or 'Silver 10'.", "for the plan Bronze", None),
        ("region", "", "in Hudson valley", None),
        ("category", "", "for Mary Smith", None),
    ],
)
def test_text_is_taken_whole_or_asked_about(plan, name, description, said, wanted):
    found = plan(f"list the prices {said}", "list_prices", **{name: text(description)})
    assert found.kind == ("call" if wanted else "ask")
    assert found.calls[0].arguments.get(name) == wanted


def test_a_setting_is_asked_about_outside_its_described_range(plan):
    days = {"type": "integer", "description": "From 1 to 90."}
    for count, kind in ((30, "call"), (300, "ask")):
        assert (
            plan(f"set the grace to {count} days", "set_grace", writes=True, days=days).kind == kind
        )


def test_the_verb_gives_the_choice_that_the_description_pairs_it_with(desks):
    agent = desks.agent_with("end_item!(id, kind?:card/loan) | Blocks a card or closes a loan.")
    assert agent.plan("close item 7").calls[0].arguments == {"id": "7", "kind": "loan"}


@pytest.mark.parametrize(
    ("turn", "wanted"),
    [
        ("I paid invoice 55", None),
        ("I paid the invoice", None),
        ("show paid invoice 55", None),
        ("show paid invoices", ["list_invoices", "paid"]),
        ("turn off autopay for account 12", ["set_autopay", "12", "False"]),
        ("turn autopay on for account 12", ["set_autopay", "12", "True"]),
        ("disable automatic payment for account 12", ["set_autopay", "12", "False"]),
        ("turn off account 12", None),
        ("don't turn off autopay for account 12", None),
        ("block card 5521, it was stolen", ["freeze_card", "5521", "stolen"]),
        ("block card 5521 because it was lost", ["freeze_card", "5521", "lost"]),
        ("block card 5521 because it was not stolen", ["freeze_card", "5521", "?"]),
        ("block card 5521, it was not stolen", None),
        ("block card 5521 if it was stolen", None),
        ("block card 5521, was it stolen?", None),
    ],
)
def test_reports_switches_and_reasons(desks, turn, wanted):
    agent = desks.agent_with(
        "list_invoices(status?:paid/unpaid) | List invoices.",
        "set_autopay!(account_id, enabled:boolean) | Turn automatic payment on or off.",
        "freeze_card!(card_id, reason:lost/stolen) | Block a card.",
    )
    assert desks.outline(agent, agent.plan(turn)) == ([wanted] if wanted else [])


@pytest.mark.parametrize(
    ("said", "wanted"),
    [
        ("quarter to 5 in the evening", "16:45:00"),
        ("half past four pm", "16:30:00"),
        ("ten past 9 in the morning", "09:10:00"),
        ("evening 6:30", "18:30:00"),
    ],
)
def test_spoken_times(plan, said, wanted):
    found = plan(f"set an alarm for {said}", "set_alarm", writes=True, time=text(format="time"))
    assert found.calls[0].arguments == {"time": wanted}


def test_a_flag_that_is_half_said_is_asked_about(desks):
    agent = desks.agent_with("find_couriers(city, free_pickup?:boolean) | Find couriers.")
    assert list(agent.plan("find free couriers in Porto").missing) == ["free_pickup"]
    assert agent.plan("find couriers in Porto").kind == "call"


def test_a_search_for_another_thing_is_unread(desks):
    agent = desks.agent_with("get_weather(city) | Get the weather.", "find_hotels(city)")
    assert agent.plan("find a flight to Oslo with good weather").kind == "unread"
    assert agent.plan("find a hotel in Oslo").kind == "call"


def test_a_number_is_asked_about_where_nothing_says_what_it_sets(desks):
    agent = desks.agent_with(
        "set_discount!(group:staff/students, percent:integer) | Set a discount."
    )
    assert agent.plan("set the students discount to 10%").kind == "call"
    assert agent.plan("set students to 10%").kind != "call"


def test_a_value_of_two_unlike_filters_goes_to_the_first(desks):
    agent = desks.agent_with("list_costs(group?:travel/rent/wages, label?:travel/gift/legal)")
    assert agent.plan("list travel costs").calls[0].arguments == {"group": "travel"}
    agent = desks.agent_with("list_costs(group?:travel/rent/wages, label?:travel/rent/legal)")
    assert agent.plan("list travel costs").kind == "ask"


def test_turning_off_is_asked_about_where_it_could_be_either_of_two_flags(desks):
    agent = desks.agent_with("set_autopay!(account_id, enabled:boolean, alerts?:boolean)")
    plan = agent.plan("turn off autopay alerts for account 12")
    assert list(plan.missing) == ["enabled", "alerts"]


@pytest.mark.parametrize("turn", ["shred the paid invoices", "I like Jazz. Search one for me"])
def test_a_read_is_not_picked_by_its_values_or_its_verb_alone(desks, turn):
    agent = desks.agent_with(
        "get_status(group?:invoices/orders, state?:paid/open) | Get the status of records.",
        "search_hotels(city) | Search for a hotel.",
    )
    assert agent.plan(turn).kind == "unread"
