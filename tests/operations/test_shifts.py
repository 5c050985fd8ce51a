"""Servers that come and go."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, done, entered, exits, job_states, line, run, shares


def desk(time, levels, name="desk", **options):
    return fm.Process(name, time, servers=fm.Shifts(levels, **options))


def test_new_servers_pull_at_once_and_a_closed_period_is_not_on_duty_time():
    # Closed until 5, then two servers: 1 and 2 take 5-8, and 3 takes 8-11. On duty 2 * 6.
    result = run(arrivals([0, 1, 2]), fm.Queue("line"), desk(3, {5: 2}))
    assert exits(result) == {1: 8, 2: 8, 3: 11}
    assert shares(result, "desk", 12) == {"utilization": 9, "idle": 3}


def test_a_job_in_progress_is_finished_as_overtime():
    # 1 takes 1-5, which is 2 past the shift. 2 takes 10-14. On duty 5 + 4.
    result = run(arrivals([1, 2]), desk(4, {0: 1, 3: 0, 10: 1}))
    assert exits(result) == {1: 5, 2: 14}
    assert shares(result, "desk", 9) == {"utilization": 8, "idle": 1}


def test_idle_servers_leave_first_and_then_the_first_to_be_rid_of_its_entity():
    # At 2 the idle third server goes. 2's server goes at 3. 3 waits for 1's, which is free at 6.
    result = run(arrivals([0, 0, 2.5]), desk(fm.InOrder([6, 3, 1]), {0: 3, 2: 1}))
    assert exits(result) == {2: 3, 1: 6, 3: 7}
    assert shares(result, "desk", 2 + 3 + 7) == {"utilization": 10, "idle": 2}


def test_a_blocked_server_goes_off_duty_with_its_shift():
    result = run(arrivals([0]), desk(1, {0: 1, 2: 0}), desk(1, {6: 1}, "next"))
    assert shares(result, "desk", 2) == {"utilization": 1, "blocked": 1}
    assert (result["desk"].on_duty, result["desk"].overtime, exits(result)) == (2, 0, {1: 7})


@pytest.mark.parametrize("in_progress", ["finish", "pause"])
def test_a_job_that_ends_with_the_shift_is_done_and_no_other_starts(in_progress):
    result = run(arrivals([0, 1]), desk(4, {0: 1, 4: 0, 9: 1}, in_progress=in_progress))
    assert exits(result) == {1: 4, 2: 13}


def test_an_arrival_at_the_instant_of_a_change_meets_the_new_level():
    result = run(arrivals([4, 9]), desk(1, {0: 1, 4: 0, 9: 2}))
    assert entered(result, "desk") == {1: 9, 2: 9}


def test_a_server_that_opens_does_not_let_one_that_closes_start_another_job():
    # At 5 "next" opens and takes 1 off the desk, which closes at that instant: 2 waits until 8.
    result = run(arrivals([0, 0]), desk(1, {0: 1, 5: 0, 8: 1}), desk(1, {5: 1}, "next"))
    assert entered(result, "desk") == {1: 0, 2: 8}


def test_the_job_that_came_last_is_paused_and_goes_on_before_any_new_one():
    # At 3, 2 has had 2 of its 5. It takes 1's server at 5, until 8. Then 3 takes 8-13.
    result = run(arrivals([0, 1, 2]), desk(5, {0: 2, 3: 1}, in_progress="pause"))
    assert exits(result) == {1: 5, 2: 8, 3: 13}
    states = [(1, "serving"), (3, "paused"), (5, "serving"), (8, "blocked")]
    assert job_states(result, "desk", 2) == states
    assert shares(result, "desk", 13 + 3) == {"utilization": 15, "idle": 1}
    assert result["desk"].max_count == 2


def test_a_long_job_is_spread_over_several_cycles_and_the_run_waits_for_it():
    # On duty 0-2, 10-12, 20-22, ... so 5 of work ends at 21.
    result = run(arrivals([0]), desk(5, {0: 1, 2: 0}, cycle=10, in_progress="pause"))
    assert (exits(result), result.end, result["desk"].utilization) == ({1: 21}, 21, 1)


def test_before_its_first_time_a_cycle_has_the_level_of_its_last():
    # A night shift from 22 to 6.
    result = run(arrivals([1, 7, 25]), desk(1, {6: 0, 22: 1}, cycle=24))
    assert exits(result) == {1: 2, 2: 23, 3: 26}


def test_an_entity_whose_server_left_while_it_walked_up_waits_for_the_next():
    # The server is reserved 0-2, and serves 7-8.
    walk = fm.Path("walk", length=3, speed=1)
    result = run(arrivals([0, 1]), walk, desk(1, {0: 1, 2: 0, 7: 1}), until=8.5)
    assert job_states(result, "desk", 1) == [(3, "paused"), (7, "serving"), (8, "blocked")]
    assert entered(result, "walk") == {1: 0, 2: 8}
    assert shares(result, "desk", 3.5) == {"utilization": 1, "reserved": 2.5}


def test_a_process_that_was_never_on_duty_is_idle():
    assert shares(run(arrivals([0]), desk(1, {9: 1}), until=5), "desk", 1) == {"idle": 1}


def test_the_warm_up_is_left_out_of_the_shares():
    # From 4 on: overtime 4-5, then on duty 10-12 with nothing to do.
    result = run(arrivals([1]), desk(4, {0: 1, 3: 0, 10: 1}), until=12, warmup=4)
    assert shares(result, "desk", 3) == {"utilization": 1, "idle": 2}


def test_entities_behind_a_shift_that_never_reopens_end_the_run_unfinished():
    result = run(arrivals([0, 1]), desk(3, {0: 1, 2: 0}))
    assert (done(result, "desk"), result.end, result.system.inside) == ({1: 3}, 3, 1)


def test_the_resource_shows_the_servers_on_duty():
    sim = line(arrivals([0]), desk(5, {0: 3, 2: 0})).start()
    seen = []
    for until in (1, 3, 6):
        sim.run(until)
        seen.append((sim["desk"].resource.count, sim["desk"].resource.capacity))
    assert seen == [(1, 3), (1, 1), (0, 0)]


def test_a_run_goes_on_for_a_server_who_returns_while_another_is_blocked_for_good():
    # 1 is blocked from 3, and 2 is paused at 4 with 1 to go. Its server left last, so comes back.
    work = desk(3, {0: 2, 4: 0, 22: 1}, in_progress="pause")
    result = run(arrivals([0, 2]), work, desk(1, {0: 1, 1: 0}, "closed"))
    assert done(result, "desk") == {1: 3, 2: 23}


@pytest.mark.parametrize("levels", [{0: 1, 4: 0}, {0: 1, 4: None}], ids=str)
def test_a_gate_sees_a_change_of_level_at_which_nobody_comes_or_goes(levels):
    queue, out = fm.Queue("line", gate=lambda e: e.sim["desk"].level != 1), fm.Exit("out")
    model = fm.Model(
        arrivals([0]) >> desk(10, levels) >> out, arrivals([1], "also") >> queue >> out
    )
    assert model.run()["line"].mean_wait == 3
