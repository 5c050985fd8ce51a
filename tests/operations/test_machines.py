"""Machines that are tended, fail in several ways and are maintained."""

import pandas as pd
import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    entered,
    leaving,
    line,
    run,
    side_by_side,
    spans,
    task,
    times,
)

OPERATOR = fm.Pool("operator", 1)
NEVER = 10_000


def once(uptime, repair, **options):
    return fm.Failures(fm.InOrder([uptime] + [NEVER] * 3), repair, **options)


def flat_out(until, time=10, **options):
    return run(fm.Arrivals("in", fm.OnDemand()), fm.Process("mill", time, **options), until=until)


def downtime(result):
    return result.snapshot.servers["mill"].downtime


# Operators


def tended(**options):
    return fm.Process("mill", 10, load=2, unload=1, operator={OPERATOR: 1}, **options)


def test_the_operator_is_free_while_the_machine_runs():
    result = run(arrivals([0, 0]), tended(servers=2))
    assert leaving(result) == [13, 15]
    assert spans(result, "operator", "serving") == [(0, 4), (12, 13), (14, 15)]
    assert result["operator"].utilization == pytest.approx(6 / 15)
    assert result["mill"].oee == pytest.approx(20 / 30)


def test_there_is_one_machine_unless_more_are_given_and_it_is_taken_throughout():
    assert leaving(run(arrivals([0, 0]), tended())) == [13, 26]


def test_a_finished_machine_waits_for_its_operator():
    result = fm.Model(
        arrivals([0]) >> tended() >> fm.Exit("out"),
        arrivals([11], "calls") >> task("phone", 5, OPERATOR) >> fm.Exit("done"),
    ).run()
    assert (leaving(result), result["mill"].mean_wait) == ([17, 16], 4)


def test_a_machine_runs_on_after_its_operator_has_gone_home():
    operator = fm.Pool("operator", fm.Shifts({0: 1, 5: 0}, cycle=24))
    assert leaving(run(arrivals([0]), tended().changed(operator={operator: 1}))) == [25]


def test_loading_does_not_wear_the_machine():
    result = run(arrivals([0]), tended(failures=once(4, 5, by="busy")))
    assert (spans(result, "mill", "down"), leaving(result)) == ([(6, 11)], [18])


# Failures

DAYS = fm.Shifts({0: 1, 8: 0}, cycle=24)


def test_uptime_runs_on_duty_by_default():
    # Eight hours on the first day, and two on the second.
    result = flat_out(48, 1, servers=DAYS, failures=fm.Failures(10, 1))
    assert spans(result, "mill", "down") == [(26, 27)]
    assert result["mill"].failures == 1


STAFF_HOURS = {
    "shifts": DAYS,
    "fit": fm.Shifts({0: 1, 8: 0}, cycle=24, in_progress="fit"),
    "a roster with lunch": fm.Roster([fm.Shift(0, 9, breaks={4: 1})], cycle=24),
}


@pytest.mark.parametrize("hours", STAFF_HOURS)
@pytest.mark.parametrize("role", ["needs", "operator"])
def test_a_machine_does_not_age_while_its_staff_are_away(hours, role):
    staff = {role: {fm.Pool("staff", STAFF_HOURS[hours]): 1}}
    mill = fm.Process("mill", 1, servers=1, load=0.5, failures=fm.Failures(10, 1), **staff)
    assert spans(run(arrivals([0]), mill, until=48), "mill", "down") == [(26, 27)]


def test_it_ages_while_it_runs_on_after_its_operator_has_left():
    # Eight hours with the operator, one alone until 9, and one on the next day.
    operator = {fm.Pool("staff", DAYS): 1}
    mill = fm.Process("mill", 2, load=1, operator=operator, failures=fm.Failures(10, 1))
    assert spans(run(arrivals([6]), mill, until=48), "mill", "down") == [(25, 26)]


def test_by_the_clock_it_fails_all_night():
    result = flat_out(48, 1, servers=DAYS, failures=fm.Failures(10, 1, by="clock"))
    assert result["mill"].failures == 4


@pytest.mark.parametrize(("by", "fails_at"), [("duty", 6), ("clock", 6), ("busy", 11)])
def test_an_idle_machine_ages_unless_it_is_by_busy_time(by, fails_at):
    result = run(arrivals([5]), fm.Process("mill", 10, failures=once(6, 2, by=by)))
    assert spans(result, "mill", "down") == [(fails_at, fails_at + 2)]


def test_a_tool_is_changed_after_so_many_jobs():
    mill = fm.Process("mill", 1, failures=fm.Failures(4, 3, by="jobs"))
    assert leaving(run(arrivals([0] * 8), mill)) == [1, 2, 3, 4, 8, 9, 10, 11]


def test_no_mode_ages_while_the_server_is_down():
    modes = [fm.Failures(10, 5, name="jam"), fm.Failures(12, 1, name="tool")]
    result = flat_out(30, failures=modes)
    assert spans(result, "mill", "down") == [(10, 15), (17, 18), (26, 30)]
    assert downtime(result) == {"jam": (2, 9), "tool": (1, 1)}


def test_modes_that_fall_due_together_are_repaired_in_turn():
    modes = [once(4, 5, name="jam"), once(4, 1, name="tool")]
    assert leaving(run(arrivals([0]), fm.Process("mill", 10, failures=modes))) == [16]


def test_two_modes_by_busy_time_leave_the_share_that_the_formula_gives():
    modes = [
        fm.Failures(fm.Exponential(100), 10, by="busy", name="jam"),
        fm.Failures(fm.Exponential(300), 60, by="busy", name="tool"),
    ]
    model = line(fm.Arrivals("in", fm.OnDemand()), fm.Process("mill", 1000, failures=modes))
    result = model.run(500_000, seed=1, record=False)
    assert result["mill"].utilization == pytest.approx(1 / (1 + 0.1 + 0.2), abs=0.012)


@pytest.mark.parametrize(
    ("job", "left", "lost"),
    [("resume", [12, 22], 0), ("restart", [16, 26], 0), ("scrap", [4, 16], 1)],
)
@pytest.mark.parametrize("fails", ["a server", "a member of a pool"])
def test_what_becomes_of_the_job_in_hand(fails, job, left, lost):
    failures = once(4, 2, job=job)
    if fails == "a server":
        mill = fm.Process("mill", 10, failures=failures)
    else:
        mill = task("mill", 10, fm.Pool("robot", 1, failures=failures))
    result = run(arrivals([0, 0]), mill)
    assert (leaving(result), result.system.lost) == (left, lost)
    if fails == "a server":
        assert result["mill"].oee == pytest.approx((20 - 10 * lost) / left[1])


def test_work_on_parts_that_go_straight_to_scrap_is_no_part_of_oee():
    mill = fm.Process("mill", 10, route=fm.By("grade", {"good": "out", "bad": "bin"}))
    exits = [fm.Exit("out"), fm.Exit("bin", lost=True)]
    result = fm.Model(
        arrivals([0] * 4, grade=["good", "bad", "good", "good"]) >> mill >> exits
    ).run()
    assert (result["mill"].utilization, result["mill"].oee) == (1, 0.75)


def test_a_job_goes_on_with_another_member_when_its_own_fails():
    assert leaving(
        run(arrivals([0]), task("mill", 10, fm.Pool("robot", 2, failures=once(4, 50))))
    ) == [10]


def test_a_member_that_is_held_fails_when_it_is_given_back():
    seize = fm.Seize("take", {fm.Pool("robot", 1, failures=once(4, 2)): 1})
    result = run(arrivals([0, 0]), seize, fm.Process("mill", 10))
    assert (entered(result, "take"), spans(result, "robot", "down")) == ({1: 0, 2: 12}, [(10, 12)])


@pytest.mark.parametrize("accumulating", [True, False])
def test_a_failure_stops_the_whole_belt_and_lets_nothing_on(accumulating):
    options = {"length": 10, "speed": 1, "spacing": 1, "accumulating": accumulating}
    result = run(arrivals([0, 1, 5]), fm.Conveyor("belt", failures=once(4, 3), **options))
    assert (entered(result, "belt")[3], leaving(result)) == (7, [13, 14, 17])
    assert list(result.entities()["wait"]) == [3, 3, 2]


@pytest.mark.parametrize(
    "write", [lambda **o: fm.Queue("x", **o), lambda **o: fm.Batch("x", size=2, **o)]
)
def test_failures_on_a_component_that_takes_none_is_a_clear_error(write):
    with pytest.raises(fm.ModelError, match=r'"x".*failures'):
        write(failures=fm.Failures(1, 1))


# Maintenance


def test_maintenance_waits_for_the_job_in_hand_and_keeps_to_its_multiples():
    result = flat_out(70, maintenance=fm.Maintenance(25, 5))
    assert spans(result, "mill", "down") == [(30, 35), (55, 60)]
    assert (downtime(result), result["mill"].failures) == ({"maintenance": (2, 10)}, 0)


@pytest.mark.parametrize(
    ("by", "every", "begins"), [("busy", 15, 50), ("jobs", 2, 50), ("duty", 15, 15)]
)
def test_maintenance_by_other_clocks(by, every, begins):
    mill = fm.Process("mill", 10, maintenance=fm.Maintenance(every, 1, by=by))
    assert spans(run(arrivals([0, 40]), mill, until=60), "mill", "down")[0] == (begins, begins + 1)


def test_maintenance_that_falls_due_twice_during_one_job_is_done_once():
    result = flat_out(38, 35, maintenance=fm.Maintenance(10, 1))
    assert spans(result, "mill", "down") == [(35, 36)]


def test_the_machine_is_down_while_maintenance_waits_for_its_crew():
    fitter = fm.Pool("fitter", fm.Shifts({40: 1}))
    result = flat_out(50, maintenance=fm.Maintenance(25, 5, needs={fitter: 1}))
    assert spans(result, "mill", "down") == [(30, 45)]


@pytest.mark.parametrize(("renews", "failures"), [(True, 0), (False, 2)])
def test_maintenance_that_renews_starts_the_failures_clocks_again(renews, failures):
    options = {"failures": fm.Failures(40, 1), "maintenance": fm.Maintenance(30, 1, renews=renews)}
    assert flat_out(100, 1, **options)["mill"].failures == failures


def test_maintenance_goes_before_a_job_that_would_preempt():
    mill = fm.Process("mill", 10, preempt="resume", priority=-5, maintenance=fm.Maintenance(10, 3))
    assert times(run(arrivals([0, 0]), mill), "mill", "receive") == {1: 0, 2: 13}


# Loads, belts and setups


def test_a_load_has_the_size_of_its_recipe():
    oven = fm.Process("oven", 10, batch=fm.By("recipe", {"a": 2, "b": 3}))
    result = run(arrivals([0] * 7, recipe="aabbbaa"), fm.Queue("line"), oven)
    assert leaving(result) == [10, 10, 20, 20, 20, 30, 30]
    assert result["oven"].mean_load == pytest.approx(7 / 3)


def test_an_oven_for_eight_that_always_runs_with_one_has_a_mean_load_of_one():
    oven = run(arrivals([0, 10, 20]), fm.Queue("line"), fm.Process("oven", 10, batch=(1, 8)))[
        "oven"
    ]
    assert (oven.utilization, oven.mean_load) == (1, 1)


def test_items_take_up_their_own_lengths_on_a_belt():
    belt = fm.Conveyor("belt", length=6, speed=1, spacing=fm.By("size", {"S": 1, "L": 3}))
    result = run(arrivals([0] * 4, size="LSLS"), belt)
    # 3 + 1 + 3 is more than 6, so the third waits until the first is off.
    assert entered(result, "belt") == {1: 0, 2: 3, 3: 6, 4: 9}
    assert leaving(result) == [6, 9, 12, 15]


def test_setup_times_may_be_a_from_to_table():
    table = pd.DataFrame({"a": [0, 7], "b": [2, 0]}, index=["a", "b"])
    mill = fm.Process("mill", 1, setup=fm.Setup("kind", table))
    assert leaving(run(arrivals([0] * 3, kind="aba"), mill)) == [1, 4, 12]


def test_a_job_that_starts_again_for_ever_stops_a_run_that_has_no_end():
    model = line(arrivals([0]), fm.Process("mill", 5, failures=fm.Failures(3, 1, job="restart")))
    assert model.run(100).system.inside == 1
    with pytest.raises(fm.ModelError, match=r'"mill".*never seems to finish'):
        model.run()


def test_an_operator_who_must_be_the_same_may_be_one_whom_the_job_has():
    crew = fm.Pool("crew", 2)
    mill = task("mill", 1, crew, servers=1, unload=1, operator={fm.Same(crew): 2})
    assert leaving(run(arrivals([0]), mill)) == [2]


def test_a_job_whose_machine_fails_before_unloading_gives_its_staff_to_the_repair():
    crew = fm.Pool("crew", 1)
    mill = task("mill", 2, crew, servers=1, unload=1, failures=once(2, 5, needs={crew: 1}))
    assert leaving(run(arrivals([0]), mill)) == [8]


def test_a_run_waits_for_a_repair_that_ranks_ahead_at_a_strict_pool():
    # From 9 the repair of 3 does not fit, and the job of 9.5 may not pass it.
    crew = fm.Pool("crew", fm.Shifts({0: 1, 10: 0}, cycle=20, in_progress="fit"), strict=True)
    mill = fm.Process("mill", 1, failures=once(9, 3, needs={crew: 1}))
    assert leaving(side_by_side(([0], mill), ([9.5], task("check", 0.25, crew)))) == [1, 23.25]


def test_a_setup_asks_for_what_the_jobs_new_staff_lack():
    # The job has the nurse until 1 and then the aide, who counts towards the crew.
    nurse = fm.Pool("nurse", fm.Shifts({0: 1, 1: 0, 5: 1}, in_progress="pause"))
    aide = fm.Pool("aide", 1)
    setup = fm.Setup("kind", 2, first=True, needs={nurse: 1, aide: 1})
    mill = task("mill", 1, fm.AnyOf(nurse, aide), servers=1, setup=setup)
    assert leaving(run(arrivals([0], kind="a"), mill)) == [7]


@pytest.mark.parametrize("trace", [False, True])
def test_a_repair_after_a_job_goes_by_that_job(trace):
    cleaning = fm.Failures(1, fm.By("kind", {"a": 5, "b": 1}), by="jobs")
    model = fm.Model(
        arrivals([0, 0, 0], kind=list("aba"))
        >> fm.Queue("line")
        >> fm.Process("mixer", 2, failures=cleaning)
        >> fm.Exit("done")
    )
    assert leaving(model.run(trace=trace)) == [2, 9, 12]


@pytest.mark.filterwarnings("ignore:.*never seems to come")
def test_breakdowns_are_no_progress_for_a_job_whose_operator_never_comes(monkeypatch):
    monkeypatch.setattr(fm.limits, "TIMERS_WITHOUT_PROGRESS", 1000)
    operator = {fm.Pool("staff", fm.Shifts({0: 1, 1: 0})): 1}
    # The third job waits for the short shift, which comes round for ever and is too short.
    servers = fm.Roster([fm.Shift(0, 8, n=2), fm.Shift(6, 9)], cycle=10, in_progress="fit")
    failures = fm.Failures(7, 1, by="clock")
    mill = fm.Process("mill", 4, servers=servers, unload=1, operator=operator, failures=failures)
    with pytest.raises(fm.ModelError, match=r'"mill".*never seems to come'):
        run(arrivals([0] * 3), fm.Queue("line"), mill)
