"""Staff that several processes share."""

import math

import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    done,
    entered,
    exits,
    job_states,
    line,
    opens_at,
    run,
    shares,
    side_by_side,
    task,
)


def test_without_servers_the_staff_are_the_places_and_the_pool_has_figures():
    # Two nurses: 1 and 2 take 0-4, and 3 waits in the line from 1 and takes 4-8.
    nurses = fm.Pool("nurses", 2)
    result = run(arrivals([0, 0, 1]), fm.Queue("line"), task("care", 4, nurses))
    assert entered(result, "care") == {1: 0, 2: 0, 3: 4}
    pool = result["nurses"]
    assert shares(result, "nurses", 16) == {"utilization": 12, "idle": 4}
    assert (pool.left, pool.mean_wait, pool.mean_residence) == (3, 1, 4)
    assert (pool.mean_count, pool.max_count) == (1.5, 2)
    assert math.isnan(result["care"].utilization)


def test_those_that_wait_for_staff_do_so_in_the_queues_order_and_with_its_patience():
    queue = fm.Queue("line", order="lifo", patience=5)
    result = run(arrivals([0, 1, 2]), queue, task("care", 4, fm.Pool("nurses", 1)))
    assert (exits(result), result["line"].reneged) == ({1: 4, 3: 8}, 1)


def test_with_servers_a_job_waits_for_staff_on_its_server():
    # Two beds, one nurse. 2 has a bed from 1, and the nurse from 4.
    result = run(arrivals([0, 1]), task("bed", 4, fm.Pool("nurses", 1), servers=2))
    assert job_states(result, "bed", 2) == [(1, "reserved"), (4, "serving"), (8, "blocked")]
    assert shares(result, "bed", 16) == {"utilization": 8, "reserved": 3, "idle": 5}
    assert result["nurses"].mean_wait == 1.5


@pytest.mark.parametrize("servers", [None, 1])
def test_a_job_takes_all_or_nothing_and_holds_up_nobody(servers):
    # 2 needs both. The doctor is busy 0-5, so 3 has the nurse 2-7, and 2 starts only at 7.
    nurse, doctor = fm.Pool("nurse", 1), fm.Pool("doctor", 1)
    result = side_by_side(
        ([0], task("consult", 5, doctor)),
        ([1], task("operate", 1, nurse, doctor, servers=servers)),
        ([2], task("dress", 5, nurse)),
    )
    assert exits(result) == {1: 5, 3: 7, 2: 8}
    assert shares(result, "nurse", 8) == {"utilization": 6, "idle": 2}


@pytest.mark.parametrize("servers", [None, 5])
def test_the_longest_waiting_job_goes_first_whichever_process_it_is_in(servers):
    nurse = fm.Pool("nurse", 1)
    result = side_by_side(
        ([0, 2, 3], task("a", 10, nurse, servers=servers)), ([1, 4], task("b", 10, nurse))
    )
    assert exits(result) == {1: 10, 2: 20, 3: 30, 4: 40, 5: 50}


@pytest.mark.parametrize("servers", [None, 5])
def test_a_lower_priority_goes_first_but_interrupts_nobody(servers):
    nurse = fm.Pool("nurse", 1)
    result = side_by_side(
        ([0, 1], task("routine", 10, nurse, servers=servers)),
        ([2, 3], task("urgent", 10, nurse, servers=servers, priority=-1)),
    )
    assert exits(result) == {1: 10, 3: 20, 4: 30, 2: 40}


def test_the_lowest_id_wins_among_equal_waits():
    # Both come out of their delays at 3, 2 first, since its timer was set first.
    nurse = fm.Pool("nurse", fm.Shifts({5: 1}))
    result = side_by_side(
        ([0], fm.Process("x", 2), fm.Process("y", 1), task("a", 1, nurse)),
        ([1], fm.Process("z", 2), task("b", 1, nurse)),
    )
    assert exits(result) == {1: 6, 2: 7}


def test_priority_by_attribute_chooses_among_the_heads_of_all_inputs():
    care = task("care", 10, fm.Pool("nurse", 1), priority=fm.By("kind", {"ill": 0, "well": 1}))
    well, ill = arrivals([0, 1], "well", kind=["well"] * 2), arrivals([2], "ill", kind=["ill"])
    assert list(exits(run([well, ill], care))) == [1, 3, 2]


@pytest.mark.parametrize(("pull", "order"), [("oldest", [1, 2, 3]), ("first", [1, 3, 2])])
def test_among_equal_priorities_the_inputs_compete_as_in_any_pull(pull, order):
    care = task("care", 10, fm.Pool("nurse", 1), pull=pull)
    assert list(exits(run([arrivals([2], "front"), arrivals([0, 1], "back")], care))) == order


@pytest.mark.parametrize("servers", [None, 1])
@pytest.mark.parametrize(("priority", "expected"), [(0, {1: 9, 2: 10}), (-1, {1: 5, 2: 10})])
def test_a_finished_entity_competes_for_the_staff_it_has_just_freed(servers, priority, expected):
    # At 4, 1 wants the nurse for 1 more, and 2 has waited since 1 for a job of 4.
    nurse = fm.Pool("nurse", 1)
    first = task("first", 4, nurse)
    second = task("second", 1, nurse, servers=servers, priority=priority)
    assert exits(run(arrivals([0, 1]), first, second)) == expected


def test_freed_staff_go_to_all_that_waited_longer_at_any_input():
    # At 4, 1 frees two nurses. 2 and 3 have waited at two inputs, so 1 goes on only at 6.
    nurses, out = fm.Pool("nurses", 2), fm.Exit("out")
    model = fm.Model(
        arrivals([0]) >> task("lift", 4, nurses, nurses) >> task("wash", 1, nurses) >> out,
        [arrivals([1], "left"), arrivals([2], "right")] >> task("feed", 2, nurses) >> out,
    )
    assert exits(model.run(trace=True)) == {2: 6, 3: 6, 1: 7}


def test_a_finished_entity_does_not_slip_past_a_job_that_its_own_staff_complete():
    # 2 waits for both from 1. At 4 the doctor is free, so 2 has the nurse before 1 does.
    nurse, doctor = fm.Pool("nurse", 1), fm.Pool("doctor", 1)
    result = side_by_side(
        ([0], task("consult", 4, doctor), task("dress", 1, nurse)),
        ([1], task("operate", 2, nurse, doctor)),
    )
    assert exits(result) == {2: 6, 1: 7}


def test_staff_are_kept_for_an_entity_while_its_sender_pulls():
    # At 3, 1 leaves the desk for the nurse. The desk pulls 2 from the hall, which lets 3 try for
    # the nurse before 1 has been received. 3 must wait in the hall until 1 is done at 8.
    hall = fm.Queue("hall", route=fm.By("kind", {"new": "desk", "known": "care"}), overtaking=False)
    desk, care = fm.Process("desk", fm.InOrder([3, 20])), task("care", 5, fm.Pool("nurse", 1))
    source = arrivals([0, 1, 2], kind=["new", "new", "known"])
    result = fm.Model(source >> hall >> [desk, care], desk >> care >> fm.Exit("out")).run(
        trace=True
    )
    assert entered(result, "care") == {1: 3, 3: 8, 2: 23}
    assert done(result, "care") == {1: 8, 3: 13, 2: 28}


def test_a_route_sees_a_link_as_closed_while_its_staff_are_busy():
    source = fm.Arrivals("in", fm.At([0, 1, 2]), route=fm.FirstOpen(), when_full="lose")
    result = run(source, [task("care", 5, fm.Pool("nurse", 1)), fm.Process("kiosk", 5)])
    assert (entered(result, "care"), entered(result, "kiosk")) == ({1: 0}, {2: 1})
    assert result.system.lost == 1


@pytest.mark.parametrize("servers", [None, 1])
def test_staff_are_not_held_while_the_entity_walks_up(servers):
    # 1 walks 0-3. 2 has the nurse 1-5, so 1 waits inside from 3, and takes 5-6.
    nurse = fm.Pool("nurse", 1)
    result = side_by_side(
        ([0], fm.Path("walk", length=3, speed=1), task("far", 1, nurse, servers=servers)),
        ([1], task("near", 4, nurse)),
    )
    assert job_states(result, "far", 1) == [(3, "reserved"), (5, "serving"), (6, "blocked")]
    assert result["nurse"].mean_wait == 1


def test_staff_are_not_held_while_the_entity_is_blocked():
    result = run(arrivals([0, 0]), task("care", 2, fm.Pool("nurse", 1)), opens_at(10))
    assert done(result, "care") == {1: 2, 2: 4}
    assert shares(result, "nurse", 10) == {"utilization": 4, "idle": 6}


def test_staff_are_held_through_the_setup_and_a_breakdown():
    # Setup 0-1, service 1-3, down 3-6, service 6-7. Only then does 2 get the fitter.
    fitter = fm.Pool("fitter", 1)
    trouble = {"setup": fm.Setup("kind", 1, first=True), "failures": fm.Failures(2, 3, by="busy")}
    out = fm.Exit("out")
    model = fm.Model(
        arrivals([0], kind="a") >> task("mill", 3, fitter, servers=1, **trouble) >> out,
        arrivals([1], "other") >> task("bench", 1, fitter) >> out,
    )
    assert exits(model.run(trace=True)) == {1: 7, 2: 8}


def test_a_job_whose_server_is_down_is_passed_over():
    # 2 waits from 1, but its server is down 3-8, so 3 gets the nurse at 4, until 9.
    nurse, failures = fm.Pool("nurse", 1), fm.Failures(fm.InOrder([3, 99]), 5)
    result = side_by_side(
        ([0, 2], task("a", fm.InOrder([4, 5]), nurse)),
        ([1], task("b", 1, nurse, servers=1, failures=failures)),
    )
    assert exits(result) == {1: 4, 3: 9, 2: 10}


def test_a_pools_shift_lets_jobs_finish_as_overtime_and_starts_others_at_once():
    # On duty 0-3 with overtime to 4, and two from 10: 4 + 2 * 4.
    nurses = fm.Pool("nurses", fm.Shifts({0: 1, 3: 0, 10: 2}))
    result = run(arrivals([0, 1, 2]), task("care", 4, nurses))
    assert exits(result) == {1: 4, 2: 14, 3: 14}
    assert shares(result, "nurses", 12) == {"utilization": 12}


def test_a_pool_that_pauses_takes_all_their_staff_from_the_jobs_that_got_them_last():
    # At 3 two must go. 2 gives back both nurses and the room, having had 2 of its 4.
    nurses = fm.Pool("nurses", fm.Shifts({0: 3, 3: 1, 9: 3}, in_progress="pause"))
    room = fm.Pool("room", 1)
    result = side_by_side(
        ([0], task("a", 5, nurses)),
        ([1], task("b", 4, nurses, nurses, room)),
        ([2], task("c", 1, room)),
    )
    assert exits(result) == {3: 4, 1: 5, 2: 11}
    states = [(1, "serving"), (3, "reserved"), (9, "serving"), (11, "blocked")]
    assert job_states(result, "b", 2) == states


def test_a_paused_job_frees_its_staff():
    nurse, shifts = fm.Pool("nurse", 1), fm.Shifts({0: 1, 2: 0, 9: 1}, in_progress="pause")
    result = side_by_side(([0], task("a", 5, nurse, servers=shifts)), ([1], task("b", 1, nurse)))
    assert exits(result) == {2: 3, 1: 12}


@pytest.mark.parametrize("staff_come", [5, 7])
def test_a_job_that_has_not_begun_does_not_start_once_its_server_is_off_duty(staff_come):
    nurse, shifts = fm.Pool("nurse", fm.Shifts({staff_come: 1})), fm.Shifts({0: 1, 5: 0, 20: 1})
    result = run(arrivals([0]), task("desk", 1, nurse, servers=shifts))
    assert exits(result) == {1: 21}
    assert shares(result, "desk", 6) == {"utilization": 1, "reserved": 5}


def test_a_server_that_opens_competes_for_staff_who_come_at_the_same_instant():
    nurse = fm.Pool("nurse", fm.Shifts({5: 1}))
    result = side_by_side(
        ([0], task("routine", 1, nurse)),
        ([1], task("urgent", 1, nurse, servers=fm.Shifts({5: 1}), priority=-1)),
    )
    assert exits(result) == {2: 6, 1: 7}


def test_a_run_waits_for_a_server_that_unblocks_the_line_although_its_staff_never_come():
    nurse = fm.Pool("nurse", fm.Shifts({0: 1, 1: 0}))
    hall = fm.Queue("hall", route=fm.By("kind", {"ill": "bed", "well": "out"}), overtaking=False)
    bed, out = task("bed", 1, nurse, servers=fm.Shifts({9: 1})), fm.Exit("out")
    model = fm.Model(arrivals([2, 3], kind=["ill", "well"]) >> hall >> [bed, out], bed >> out)
    result = model.run(trace=True)
    assert (exits(result), result.end, result.system.inside) == ({2: 9}, 9, 1)


@pytest.mark.filterwarnings("ignore:.*never seems to come")
def test_shifts_that_never_meet_are_an_error_instead_of_an_endless_run(monkeypatch):
    monkeypatch.setattr("flowmodel.limits.TIMERS_WITHOUT_PROGRESS", 100)
    nights = fm.Pool("nurse", fm.Shifts({0: 0, 12: 1}, cycle=24))
    days = fm.Shifts({0: 1, 12: 0}, cycle=24)
    with pytest.raises(fm.ModelError, match=r'"desk".*shifts overlap'):
        run(arrivals([0]), task("desk", 1, nights, servers=days))


def test_replacing_a_pool_changes_every_process_that_needs_it():
    nurses = fm.Pool("nurses", 1)
    model = line(arrivals([0, 0]), task("a", 1, nurses), task("b", 1, nurses))
    assert (model.run().end, model.replace("nurses", size=2).run().end) == (4, 2)


def test_a_member_is_no_longer_kept_for_an_urgent_job_once_the_other_is_on_overtime():
    # One who works past 5 will go home, so from then the urgent job has nobody to wait for.
    staff = fm.Pool("staff", fm.Roster([fm.Shift(0, 5), fm.Shift(1, 100)]))
    result = side_by_side(
        ([0], task("long", 10, staff)),
        ([2], task("urgent", 1, staff, staff, priority=-1)),
        ([3], task("routine", 1, staff)),
    )
    assert exits(result) == {3: 6, 1: 10}


def test_an_urgent_job_whose_server_comes_free_with_the_staff_goes_first_from_a_shared_line():
    # At 10, 2 has waited longer, but 3 is for the desk with the better priority.
    nurse = fm.Pool("nurse", 1)
    desks = [task("urgent", 10, nurse, servers=1, priority=-1), task("routine", 10, nurse)]
    queue = fm.Queue("line", route=fm.By("kind", {"u": "urgent", "r": "routine"}))
    result = run(arrivals([0, 1, 2], kind="uru"), queue, desks)
    assert exits(result) == {1: 10, 3: 20, 2: 30}


@pytest.mark.parametrize(
    "routine",
    [
        lambda nurse: [fm.Seize("take", {nurse: 1}), fm.Process("routine", 10)],
        lambda nurse: [task("routine", lambda entity: 10, nurse)],
    ],
    ids=["a Seize", "a job that might take no time"],
)
def test_an_urgent_job_that_first_has_to_get_its_server_is_not_passed_at_that_instant(routine):
    nurse = fm.Pool("nurse", 1)
    urgent = task("urgent", 10, nurse, servers=1, priority=lambda entity: -1)
    result = side_by_side(([0, 2], fm.Queue("line"), urgent), ([1], *routine(nurse)))
    assert exits(result) == {1: 10, 3: 20, 2: 30}


@pytest.mark.parametrize("options", [{}, {"preempt": "resume"}, {"batch": 1}], ids=str)
def test_nor_is_one_that_needs_an_operator_once_it_has_its_machine(options):
    hand = fm.Pool("hand", 1)
    tending = {"load": 4, "unload": 4, "operator": {hand: 1}, "priority": lambda entity: -1}
    machine = fm.Process("machine", 2, **tending, **options)
    result = side_by_side(
        ([0, 8], fm.Queue("line"), machine), ([7], task("routine", lambda entity: 2, hand))
    )
    assert exits(result) == {1: 10, 2: 16, 3: 20}
