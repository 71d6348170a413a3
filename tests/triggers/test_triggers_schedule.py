from collections import Counter

import pytest

from stalwart_triggers.testing import TriggerContract
from support.shop import CHARGE, allow
from support.triggers_office import opened


class TestSchedule(TriggerContract):
    carries_text = False

    @pytest.fixture
    def entry(self):
        return {"kind": "schedule", "cron": "0 * * * *"}

    @pytest.fixture
    def deliver(self, rig):
        return lambda _, number, text: rig.clock.set(f"2026-01-05T{12 + number}:00:00")


def schedule(shop, clerk, **keys):
    triggers = opened(shop, {"kind": "schedule", "instructions": "Do it.", **keys}, clerk)
    triggers.drain()
    return triggers


def run(shop, triggers, steps, **step):
    for _ in range(steps):
        shop.clock.advance(**step)
        triggers.drain()


def dues(clerk):
    return [payload["due"] for payload in clerk.payloads]


@pytest.mark.parametrize(
    "when", [{"cron": c} for c in ("0 0 * * *", "30 1 * * *", "30 2 * * *")] + [{"every": "1d"}]
)
@pytest.mark.parametrize("start", ["2026-03-07T04:00", "2026-10-31T03:00"])
def test_a_daily_job_fires_once_on_each_local_date_across_a_change(shop, clerk, when, start):
    shop.clock.set(start)
    triggers = schedule(shop, clerk, timezone="America/New_York", **when)
    for _ in range(68 * 4):
        triggers.agent.records("triggers.sources").delete("tested")  # as often as it could be asked
        run(shop, triggers, 1, minutes=15)
    assert list(Counter(due[:10] for due in dues(clerk)).values()) == [1, 1, 1]


def test_a_time_that_the_clocks_skip_fires_when_they_land(shop, clerk):
    shop.clock.set("2026-03-08T05:00")
    run(shop, schedule(shop, clerk, cron="30 2 * * *", timezone="America/New_York"), 4, hours=1)
    assert dues(clerk) == ["2026-03-08T03:00:00-04:00"]


@pytest.mark.parametrize("when", [{"cron": "0 * * * *"}, {"every": "1h"}, {"cron": "@hourly"}])
def test_an_hourly_job_fires_in_both_of_the_repeated_hours(shop, clerk, when):
    shop.clock.set("2026-11-01T04:30")
    run(shop, schedule(shop, clerk, timezone="America/New_York", **when), 3, hours=1)
    assert [due[11:] for due in dues(clerk)] == [
        "01:00:00-04:00",
        "01:00:00-05:00",
        "02:00:00-05:00",
    ]


@pytest.mark.parametrize("when", [{"cron": "* * * * *"}, {"every": "1m"}])
def test_downtime_brings_one_catch_up_and_a_first_start_none(stored_shop, clerk, when):
    schedule(stored_shop, clerk, **when)
    stored_shop.clock.advance(days=365, seconds=30)
    schedule(stored_shop, clerk, **when)
    assert dues(clerk) == ["2027-01-05T12:00:00+00:00"]
    stored_shop.clock.advance(days=3)
    schedule(stored_shop, clerk, cron="0 9 * * *")  # nor is anything owed to a changed schedule
    assert len(clerk.payloads) == 1


def test_the_zone_is_the_files_and_its_run_is_not_marked(shop):
    def model(messages):
        return "Finished." if messages[-1].role == "tool" else CHARGE

    entry = {"kind": "schedule", "cron": "30 9 * * mon", "instructions": "Charge it."}
    keys = {"settings": {"timezone": "America/Sao_Paulo"}, "rules": allow("charge_card")}
    triggers = opened(shop, entry, model, **keys)
    run(shop, triggers, 2, minutes=14)
    assert not shop.charge.calls
    run(shop, triggers, 1, minutes=2)
    assert len(shop.charge.calls) == 1


def test_around_is_late_by_a_steady_amount_of_up_to_five_minutes(shop, clerk):
    triggers, late = schedule(shop, clerk, cron="0 * * * *", timing="around"), []
    for hour in (13, 14):
        shop.clock.set(f"2026-01-05T{hour}:00:00")
        while not triggers.drain():
            shop.clock.advance(1)
        late.append(shop.clock.now().timestamp() % 3600)
    assert 0 < late[0] == late[1] <= 300
    assert [due[11:19] for due in dues(clerk)] == ["13:00:00", "14:00:00"]


@pytest.mark.parametrize(
    ("timing", "awake"),
    [("exact", [False, True]), ("around", [False, False]), ("always_on", [True, True])],
)
def test_timing_says_when_a_server_may_sleep(shop, clerk, timing, awake):
    service, found = schedule(shop, clerk, cron="0 13 * * *", timing=timing).running(), []
    for time in ("12:30", "12:50"):
        shop.clock.set(f"2026-01-05T{time}")
        found.append(service.busy())
    assert found == awake
