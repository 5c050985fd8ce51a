"""Breakdowns and setups."""

import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    entered,
    exits,
    job_states,
    opens_at,
    run,
    shares,
)


def once(at, repair, others=0, **options):
    """The first server fails once, and no other does."""
    return fm.Failures(fm.InOrder([at] + [999] * (others + 1)), repair, **options)


def test_a_job_resumes_where_the_failure_stopped_it():
    # Up 0-4, 6-10, 12-16. The job of 8 has 3 from 1, 4 from 6, and 1 from 12.
    result = run(arrivals([1]), fm.Process("mill", 8, failures=fm.Failures(4, 2)))
    assert job_states(result, "mill", 1) == [
        *[(1, "serving"), (4, "down"), (6, "serving"), (10, "down"), (12, "serving")],
        (13, "blocked"),
    ]
    assert (result.end, result["mill"].mean_residence) == (13, 12)
    assert shares(result, "mill", 13) == {"utilization": 8, "down": 4, "idle": 1}


def test_an_idle_server_fails_by_the_clock_and_pulls_when_repaired():
    result = run(arrivals([5]), fm.Process("mill", 1, failures=fm.Failures(4, 2)))
    assert (entered(result, "mill"), result.end) == ({1: 6}, 7)


def test_by_busy_time_only_service_wears_the_server():
    # 1 uses 3 of the 4. 2 starts at 10, fails at 11, and has its other 2 from 13.
    result = run(arrivals([0, 10]), fm.Process("mill", 3, failures=fm.Failures(4, 2, by="busy")))
    assert exits(result) == {1: 3, 2: 15}
    assert shares(result, "mill", 15) == {"utilization": 6, "down": 2, "idle": 7}


def test_neither_a_setup_nor_being_blocked_wears_the_server():
    setup, failures = fm.Setup("kind", 5, first=True), fm.Failures(2, 9, by="busy")
    mill = fm.Process("mill", 1, setup=setup, failures=failures)
    result = run(arrivals([0], kind="a"), mill, opens_at(20))
    assert shares(result, "mill", 20) == {"setup": 5, "utilization": 1, "blocked": 14}


@pytest.mark.parametrize("by", ["clock", "busy"])
def test_a_job_that_ends_as_its_server_fails_is_finished_and_the_next_waits(by):
    result = run(arrivals([0, 0]), fm.Process("mill", 4, failures=fm.Failures(4, 2, by=by)))
    assert (exits(result), entered(result, "mill")) == ({1: 4, 2: 10}, {1: 0, 2: 6})


def test_a_finished_entity_leaves_a_server_that_is_down_and_down_outranks_blocked():
    mill = fm.Process("mill", 1, failures=once(3, 5))
    result = run(arrivals([0]), mill, opens_at(6), until=10)
    assert exits(result) == {1: 6}
    assert shares(result, "mill", 10) == {"utilization": 1, "blocked": 2, "down": 5, "idle": 2}


def test_each_server_fails_on_its_own_and_keeps_its_job():
    # 1's server is down 1-6. The other serves 2 and then 3, and 1 does not move over to it.
    mill = fm.Process("mill", 2, servers=2, failures=once(1, 5, others=1))
    result = run(arrivals([0, 0, 0]), mill)
    assert exits(result) == {2: 2, 3: 4, 1: 7}
    assert shares(result, "mill", 14) == {"utilization": 6, "down": 5, "idle": 3}


def test_by_the_clock_uptime_and_repair_run_on_off_duty_but_only_on_duty_time_counts():
    # Down 3-7, of which 5-7 is on duty.
    mill = fm.Process("mill", 1, servers=fm.Shifts({5: 1}), failures=once(3, 4, by="clock"))
    assert shares(run(arrivals([0]), mill), "mill", 3) == {"down": 2, "utilization": 1}


def test_a_server_that_is_down_is_the_first_to_go_off_duty():
    mill = fm.Process("mill", 1, servers=fm.Shifts({0: 2, 2: 1}), failures=once(1, 9, others=1))
    assert exits(run(arrivals([3]), mill)) == {1: 4}


def test_an_entity_whose_server_failed_while_it_walked_up_waits_for_the_repair():
    walk = fm.Path("walk", length=3, speed=1)
    result = run(arrivals([0]), walk, fm.Process("mill", 1, failures=once(2, 4)))
    assert shares(result, "mill", 7) == {"reserved": 2, "down": 4, "utilization": 1}


def test_a_setup_comes_before_each_change_of_kind_but_not_before_the_first_job():
    mill = fm.Process("mill", 1, setup=fm.Setup("kind", fm.By("kind", {"a": 2, "b": 3})))
    result = run(arrivals([0] * 4, kind="aaba"), mill)
    assert exits(result) == {1: 1, 2: 2, 3: 6, 4: 9}
    assert job_states(result, "mill", 3) == [(2, "setup"), (5, "serving"), (6, "blocked")]
    assert shares(result, "mill", 9) == {"utilization": 4, "setup": 5}


def test_first_asks_for_a_setup_before_the_first_job_too():
    mill = fm.Process("mill", 1, setup=fm.Setup("kind", 2, first=True))
    assert exits(run(arrivals([0, 0], kind="aa"), mill)) == {1: 3, 2: 4}


def test_an_entity_takes_the_server_that_is_set_up_for_it_or_else_the_longest_idle():
    # The servers take a and b. 3 takes b's, which has been idle less long. So c displaces a,
    # b is still set up for 5, and 6 needs a setup.
    mill = fm.Process("mill", 1, servers=2, setup=fm.Setup("kind", 5))
    result = run(arrivals([0, 2, 10, 20, 30, 40], kind="abbcba"), mill)
    assert exits(result) == {1: 1, 2: 3, 3: 11, 4: 26, 5: 31, 6: 46}


def test_a_setup_resumes_after_a_failure():
    mill = fm.Process("mill", 1, setup=fm.Setup("kind", 4, first=True), failures=once(1, 2))
    result = run(arrivals([0], kind="a"), mill)
    assert shares(result, "mill", 7) == {"setup": 4, "down": 2, "utilization": 1}


@pytest.mark.parametrize(("closes", "leaves"), [(3, 13), (4, 12), (5, 11)])
def test_a_pause_during_or_after_the_setup_repeats_none_of_it(closes, leaves):
    shifts = fm.Shifts({0: 1, closes: 0, 10: 1}, in_progress="pause")
    mill = fm.Process("mill", 2, servers=shifts, setup=fm.Setup("kind", 4, first=True))
    assert exits(run(arrivals([0], kind="a"), mill)) == {1: leaves}


def test_a_paused_job_that_moves_to_another_server_needs_that_one_set_up():
    # 2 is paused at 1. At 3 it takes the server that made a: setup 3-7, and its other 2.
    shifts = fm.Shifts({0: 2, 1: 1}, in_progress="pause")
    mill = fm.Process("mill", 3, servers=shifts, setup=fm.Setup("kind", 4))
    assert exits(run(arrivals([0, 0], kind="ab"), mill)) == {1: 3, 2: 9}


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({}, "is not set"), ({"kind": [{"a": 1}]}, "must be a plain value")],
)
def test_a_setup_needs_an_attribute_that_can_be_compared(attributes, message):
    with pytest.raises(fm.ModelError, match=f'"mill": setup for entity 1 .*"kind" {message}'):
        run(arrivals([0], **attributes), fm.Process("mill", 1, setup=fm.Setup("kind", 1)))
