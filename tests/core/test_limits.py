from decimal import Decimal

import pytest

from stalwart_agents import OutcomeUnknown, ToolSaid
from stalwart_agents.testing import StubTool
from support.shop import MONEY, ORDER, allow

FREE = allow("*")


def spending(most=100, **limit):
    return {"spend": {"field": "amount", "max": most, "per": "day", **limit}, "currency": "USD"}


def charge(desk, amount=40, user="ana", **keywords):
    return desk.call("charge_card", {**MONEY, "amount": amount}, user=user, **keywords).status


def test_a_bare_count_is_per_thread_and_holds_for_reads(shop):
    desk = shop.desk({"get_order": {"at_most": 1}})

    def read(**keywords):
        return desk.call("get_order", ORDER, user="ana", **keywords).status

    assert [read(), read(), read(thread="other")] == ["done", "refused", "done"]
    desk.clear("ana")
    assert read() == "done"


def test_an_invoice_is_paid_once_whoever_asks_and_however_it_is_spelled(stored_shop):
    limit = {"count": 1, "per": "ever", "same": ["vendor", "number"]}
    pay = StubTool("pay", {"vendor": str, "number": str}, writes=True, at_most=limit)
    desk = stored_shop.desk(tools=[pay], rules=FREE)
    tries = [("ana", "Acme", "7"), ("ben", "ACME ", 7), ("ben", "Acme", "8")]
    found = [desk.call("pay", {"vendor": v, "number": n}, user=user).status for user, v, n in tries]
    assert found == ["done", "refused", "done"]
    desk.forget("ana")
    assert desk.call("pay", {"vendor": "Acme", "number": "7"}, user="ana").status == "refused"


def test_spending_is_exact_and_never_negative(stored_shop):
    desk = stored_shop.desk({"charge_card": spending(Decimal("0.3"))}, rules=FREE)
    assert [charge(desk, amount) for amount in (0.1, -1, 0.2, "0.000001")] == [
        "done",
        "refused",
        "done",
        "refused",
    ]


def test_a_pool_is_shared_and_by_user_is_not(shop):
    desk = shop.desk(
        dict.fromkeys(["charge_card", "refund_card"], spending(pool="till", by="user")), rules=FREE
    )
    assert charge(desk, 70) == "done"
    assert desk.call("refund_card", MONEY, user="ana", thread="other").status == "refused"
    assert charge(desk, 70, "ben") == "done"


def test_a_field_of_a_list_adds_up(shop):
    buy = StubTool("buy", {"lines": list}, writes=True, **spending(field="lines.price"))
    desk = shop.desk(tools=[buy], rules=FREE)
    orders = [
        [{"price": 60}, {"price": 41}],
        [{"price": 200}, {"price": -150}],
        [{}],
        [{"price": 60}, {"price": 40}],
    ]
    assert [desk.call("buy", {"lines": lines}, user="ana").status for lines in orders] == [
        "refused"
    ] * 3 + ["done"]


@pytest.mark.parametrize(
    ("per", "last", "following"),
    [
        ("minute", "2026-03-10T10:00:59", "2026-03-10T10:01:00"),
        ("hour", "2026-11-01T01:59:00-04:00", "2026-11-01T01:00:00-05:00"),
        ("day", "2026-03-10T23:59:00-04:00", "2026-03-11T00:00:00-04:00"),
        ("week", "2027-01-03T23:59:00-05:00", "2027-01-04T00:00:00-05:00"),
        ("month", "2026-03-31T23:59:00-04:00", "2026-04-01T00:00:00-04:00"),
    ],
)
def test_a_period_is_the_calendars_in_the_files_timezone(shop, per, last, following):
    desk = shop.desk(
        {"charge_card": {"at_most": {"count": 1, "per": per}}},
        rules=FREE,
        settings={"timezone": "America/New_York"},
    )
    shop.clock.set(last)
    shop.clock.advance(-30)
    assert charge(desk) == "done"
    shop.clock.set(last)
    assert charge(desk, user="ben") == "refused"
    shop.clock.set(following)
    assert charge(desk) == "done"


@pytest.mark.parametrize(
    ("error", "then"), [(ToolSaid("No."), "done"), (OutcomeUnknown(), "refused")]
)
def test_a_failed_write_gives_its_share_back_and_an_unknown_one_does_not(stored_shop, error, then):
    desk = stored_shop.desk({"charge_card": spending()}, rules=FREE)
    stored_shop.charge.will(error)
    charge(desk, 100)
    stored_shop.charge.will({})
    assert charge(desk, 100, "ben") == then


def test_an_undone_write_gives_its_share_back_to_its_own_period(stored_shop):
    desk = stored_shop.desk({"charge_card": spending()}, rules=FREE)
    charge(desk, 100)
    stored_shop.clock.advance(days=1)
    charge(desk, 100, "ben")
    desk.rollback("ana")
    assert charge(desk, 1, "cy") == "refused"
    desk.rollback("ben")
    assert charge(desk, 100, "cy") == "done"


def test_a_wait_reserves_nothing_and_is_checked_again(shop):
    desk = shop.desk({"charge_card": spending()})
    assert [charge(desk, 60), charge(desk, 60, "ben")] == ["waiting", "waiting"]
    assert [desk.confirm(user, "approve").status for user in ("ben", "ana")] == ["done", "refused"]
