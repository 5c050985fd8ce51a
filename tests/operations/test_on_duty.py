"""Time on duty, overtime, the number of failures, and cost."""

import math

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, exits, line, opens_at, run, shares, task


def duty(result, name):
    return result[name].on_duty, result[name].overtime


def test_a_server_that_is_blocked_overnight_is_not_on_duty_all_night():
    desk = fm.Process("desk", 4, servers=fm.Shifts({0: 1, 8: 0}, cycle=24))
    result = run(arrivals([0]), desk, opens_at(24), until=24)
    assert (result["desk"].utilization, duty(result, "desk")) == (0.5, (8, 0))


def test_overtime_lasts_until_the_work_is_done_and_not_until_the_entity_leaves():
    desk = fm.Process("desk", 4, servers=fm.Shifts({0: 1, 3: 0}))
    result = run(arrivals([1]), desk, opens_at(20))
    assert duty(result, "desk") == (5, 2)
    assert shares(result, "desk", 5) == {"utilization": 4, "idle": 1}


def test_a_server_that_comes_back_to_its_blocked_entity_is_blocked_again():
    # Blocked 1-2 and 5-7. Only then does 2 get in.
    desk = fm.Process("desk", 1, servers=fm.Shifts({0: 1, 2: 0, 5: 1}))
    result = run(arrivals([0, 0]), desk, opens_at(7))
    assert exits(result) == {1: 7, 2: 8}
    assert shares(result, "desk", 5) == {"utilization": 2, "blocked": 3}


def test_of_a_blocked_and_a_working_server_the_blocked_one_goes_home():
    # From 2 there is one server, which works until 6 and is then blocked until 9.
    desk = fm.Process("desk", fm.InOrder([1, 6]), servers=fm.Shifts({0: 2, 2: 1}))
    result = run(arrivals([0, 0]), desk, opens_at(9))
    assert duty(result, "desk") == (2 + 9, 0)
    assert shares(result, "desk", 11) == {"utilization": 7, "blocked": 4}


def test_a_pools_overtime_counts_each_member_and_leaves_out_the_warm_up():
    nurses = fm.Pool("nurses", fm.Shifts({0: 2, 3: 0}))
    model = line(arrivals([1]), task("lift", 6, nurses, nurses))
    assert duty(model.run(10), "nurses") == (14, 8)
    assert duty(model.run(10, warmup=5), "nurses") == (4, 4)
    assert duty(model.run(4), "nurses") == (8, 2)


def test_failures_are_counted_for_all_servers_after_the_warm_up():
    # Each fails at 4, 10 and 16.
    model = line(arrivals([0]), fm.Process("mill", 1, servers=2, failures=fm.Failures(4, 2)))
    assert [model.run(20, warmup=start)["mill"].failures for start in (0, 4, 5)] == [6, 6, 4]


@pytest.mark.parametrize("settings", [{}, {"record": False}, {"trace": True}])
def test_cost_is_for_the_time_on_duty_and_the_systems_is_the_sum(settings):
    # Two desks for 10; a nurse for 3, and 2 of overtime; a pure delay that is in use for 2.
    nurse = fm.Pool("nurse", fm.Shifts({0: 1, 3: 0}), cost=7)
    model = line(
        arrivals([0]),
        fm.Process("desk", 1, servers=2, cost=3),
        task("care", 4, nurse),
        fm.Process("taxi", 2, servers=None, cost=100),
    )
    result = model.run(10, **settings)
    costs = [result[name].cost for name in ("desk", "nurse", "taxi", "system")]
    assert costs == [60, 35, 200, 295]
    assert math.isnan(result["care"].cost)


def test_a_model_with_no_costs_has_none_instead_of_zero():
    result = run(arrivals([0]), fm.Process("desk", 1))
    assert math.isnan(result.system.cost) and math.isnan(result["desk"].cost)
    assert (duty(result, "desk"), result["desk"].failures) == ((1, 0), 0)


def test_replacing_a_pools_size_keeps_its_cost():
    model = line(arrivals([0]), task("care", 1, fm.Pool("nurses", 1, cost=2)))
    assert model.replace("nurses", size=3).run(10).system.cost == 60
    assert model.replace("nurses", cost=5).run(10).system.cost == 50


@pytest.mark.parametrize("cost", [-1, math.nan, "5", True])
def test_a_cost_must_be_a_number_of_at_least_0(cost):
    with pytest.raises(fm.ModelError, match='Pool "nurses": cost'):
        fm.Pool("nurses", 1, cost=cost)
    with pytest.raises(fm.ModelError, match='Process "desk": cost'):
        fm.Process("desk", 1, cost=cost)


@pytest.mark.parametrize(
    "opens", [fm.Shifts({50_000: 1}), fm.Shifts({50_000: 1, 50_008: 0}, cycle=60_000)]
)
def test_another_stations_breakdowns_do_not_use_up_the_wait_for_a_late_shift(opens, monkeypatch):
    monkeypatch.setattr("flowmodel.limits.TIMERS_WITHOUT_PROGRESS", 1000)
    mill = fm.Process("mill", 1, failures=fm.Failures(19, 1))
    assert exits(run(arrivals([0]), mill, fm.Process("desk", 1, servers=opens))) == {1: 50_001}
