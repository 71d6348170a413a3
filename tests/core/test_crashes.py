"""Real processes: killed at every boundary, and racing one another."""

import itertools
import signal
from decimal import Decimal

import pytest

from support import ledger, races
from support.ledger import Ledger, in_process, play


@pytest.mark.parametrize("story", ["works", "fails", "regrets"])
def test_a_kill_at_any_boundary_repeats_and_loses_no_write(story, new_database, tmp_path):
    for boundary in itertools.count(1):
        folder, url = tmp_path / str(boundary), new_database()
        folder.mkdir()
        code = in_process(play, folder, url, story, 0, boundary)
        assert code in (0, -signal.SIGKILL)
        play(folder, url, story, minutes=2)
        assert ledger.audit(folder, story) == (0, 0), f"killed at boundary {boundary}"
        if code == 0:
            break
    assert boundary > 24  # three writes have four boundaries each, and their commits more


def test_recover_finishes_a_dead_workers_run_or_asks_an_operator(new_database, tmp_path):
    seen = set()
    for boundary in range(3, 24):
        folder, url = tmp_path / str(boundary), new_database()
        folder.mkdir()
        in_process(play, folder, url, "works", 0, boundary)
        with ledger.agent(folder, url, "works", minutes=2) as desk:
            races.until_free(url, "ana")
            desk.recover()
            waits = [(waiting.tool, waiting.kind, waiting.by) for waiting in desk.pending_all()]
            assert waits or desk.history("ana")[-1].status == "done"
            seen.update(waits)
    assert {("charge", "confirm", "user"), ("charge", "unknown", "operator")} <= seen
    assert ("reserve", "unknown", "operator") not in seen  # it is retry-safe


def test_of_twenty_simultaneous_approvals_one_runs(new_database, tmp_path):
    url = new_database()
    with races.agent(tmp_path, url) as desk:
        desk.call("pay", {"amount": 600}, user="ana")
    outcomes = races.run(races.approve, tmp_path, url, processes=4, threads=5)
    assert sorted(outcomes) == ["conflict"] * 19 + ["done"]
    assert Ledger(tmp_path).counts() == {"pay": 1}


def test_eight_workers_never_pass_a_shared_limit(new_database, tmp_path):
    outcomes = races.run(races.pay, tmp_path, new_database(), processes=8, threads=3)
    fit = int(races.LIMIT // Decimal("70.10"))
    assert (outcomes.count("done"), outcomes.count("refused")) == (fit, 24 - fit)
    assert Ledger(tmp_path).counts() == {"pay": fit}


def test_users_refunding_one_order_at_once_make_one_refund(new_database, tmp_path):
    outcomes = races.run(races.refund, tmp_path, new_database(), processes=2, threads=2)
    assert sorted(outcomes) == ["done", "refused", "refused", "refused"]
    assert Ledger(tmp_path).counts() == {"refund": 1}


def test_a_slow_tool_in_another_process_is_not_taken_for_dead(new_database, tmp_path):
    url = new_database()
    worker = ledger.processes.Process(target=races.hang, args=(tmp_path, url))
    worker.start()
    with races.agent(tmp_path, url) as desk:
        try:
            races.until(lambda: Ledger(tmp_path).counts())
            assert (desk.recover(), desk.pending("ana")) == ([], [])
            assert desk.history("ana")[-1].calls[0].status == "running"
        finally:
            worker.kill()
            worker.join()
        (waiting,) = races.until(lambda: desk.pending("ana"))
        assert (waiting.kind, waiting.decisions) == ("unknown", ["done", "failed", "retry"])
        assert desk.history("ana")[-1].calls[0].status == "unknown"
        assert desk.confirm("ana", "done", id=waiting.id, operator="olga").status == "done"
    assert Ledger(tmp_path).counts() == {"hang": 1}
