"""An urgent job takes a server or staff from one that is under way."""

import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    delay,
    leaving,
    line,
    opens_at,
    run,
    shares,
    side_by_side,
    task,
    waits,
)


def level(entity):
    return entity["level"]


def work(entity):
    return entity["work"]


@pytest.fixture(params=["servers", "pool"])
def desk(request):
    """Makes a Process with so many servers or staff, whose figures are those of "desk"."""

    def make(size=1, preempt="resume", time=work, **options):
        if request.param == "servers":
            return fm.Process(
                "desk", time, servers=size, preempt=preempt, priority=level, **options
            )
        return task("care", time, fm.Pool("desk", size, preempt=preempt), priority=level, **options)

    return make


def jobs(*each):
    """Each is its time of arrival, its work and its level."""
    times, works, levels = zip(*each, strict=True)
    return arrivals(times, work=works, level=levels)


@pytest.mark.parametrize(
    "before", [[], [fm.Queue("line")], [fm.Path("walk", length=0, speed=1)]], ids=repr
)
@pytest.mark.parametrize(("preempt", "expected"), [("resume", [13, 7]), ("restart", [17, 7])])
def test_an_urgent_job_interrupts_one_of_10(desk, preempt, expected, before):
    result = run(jobs((0, 10, 1), (4, 3, 0)), *before, desk(preempt=preempt))
    assert (leaving(result), result["desk"].utilization) == (expected, 1)
    assert [(row[0], *row[2:]) for row in waits(result)] == [(1, "desk", 4, 3)]


@pytest.mark.parametrize(("preempt", "first"), [("restart", 17), ("resample", 9)])
def test_a_restart_takes_as_long_again_and_a_resample_draws_afresh(desk, preempt, first):
    time = fm.By("level", {1: fm.InOrder([10, 2]), 0: 3})
    result = run(jobs((0, 0, 1), (4, 0, 0)), desk(preempt=preempt, time=time))
    assert leaving(result) == [first, 7]


def test_an_equal_priority_interrupts_nobody(desk):
    assert leaving(run(jobs((0, 10, 1), (4, 3, 1)), desk())) == [10, 13]


def test_a_free_member_is_taken_before_anyone_is_interrupted(desk):
    assert leaving(run(jobs((0, 10, 1), (4, 3, 0)), desk(2))) == [10, 7]


def test_the_least_urgent_job_is_interrupted_and_of_equals_the_latest_begun(desk):
    result = run(jobs((0, 10, 2), (1, 10, 2), (2, 10, 1), (4, 3, 0)), desk(3))
    assert leaving(result) == [10, 14, 12, 7]


def test_an_interrupted_job_keeps_its_rank(desk):
    # 1 goes on at 7 before 2, who has its level, but after 4, who is more urgent.
    result = run(jobs((0, 10, 2), (1, 1, 2), (4, 3, 0), (5, 1, 1)), fm.Queue("line"), desk())
    assert leaving(result) == [14, 15, 7, 8]


def test_interruptions_nest(desk):
    assert leaving(run(jobs((0, 10, 2), (1, 5, 1), (2, 1, 0)), desk())) == [16, 7, 3]


def test_an_interrupted_job_goes_on_with_whoever_is_free_first(desk):
    assert leaving(run(jobs((0, 5, 1), (0, 10, 2), (4, 9, 0)), desk(2))) == [5, 11, 13]


def test_an_interrupted_job_interrupts_a_less_urgent_one_in_turn():
    nurse, doctor = (fm.Pool(name, 1, preempt="resume") for name in ("nurse", "doctor"))
    result = side_by_side(
        ([0], task("dress", 10, fm.AnyOf(nurse, doctor), priority=1)),
        ([1], task("notes", 10, doctor, priority=2)),
        ([4], task("alarm", 9, nurse)),
    )
    assert leaving(result) == [10, 17, 13]


@pytest.mark.parametrize("preempt", ["resume", "restart"])
def test_a_job_that_ends_at_that_instant_is_left_alone(desk, preempt):
    urgent = arrivals([4], "urgent", work=[3], level=[0])
    assert leaving(run([urgent, jobs((0, 4, 1))], desk(preempt=preempt))) == [4, 7]


def test_a_wrap_up_is_not_cut_short(desk):
    assert leaving(run(jobs((0, 3, 1), (4, 1, 0)), desk(wrap_up=2))) == [3, 6]


def test_a_blocked_server_is_not_taken():
    desk = fm.Process("desk", work, preempt="resume", priority=level)
    result = run(jobs((0, 1, 1), (2, 1, 0)), desk, opens_at(5))
    assert leaving(result) == [5, 6]


def test_a_queue_with_no_order_goes_by_the_priority_but_one_with_an_order_keeps_it(desk):
    source = jobs((0, 10, 1), (1, 1, 1), (4, 3, 0))
    assert leaving(run(source, fm.Queue("line"), desk())) == [13, 14, 7]
    by_arrival = fm.Queue("line", order=lambda entity: entity.id)
    assert leaving(run(source, by_arrival, desk())) == [10, 14, 13]


def test_nobody_is_interrupted_unless_that_lets_the_urgent_job_start():
    doctor, theatre = fm.Pool("doctor", 1, preempt="resume"), fm.Pool("theatre", 1)
    result = side_by_side(
        ([0], task("consult", 10, doctor, priority=1)),
        ([0], task("clean", 6, theatre, priority=1)),
        ([1], task("operate", 2, doctor, theatre)),
    )
    assert (leaving(result), waits(result, 1)) == ([12, 6, 8], [("consult", "doctor", 6, 2)])


def test_an_urgent_job_takes_what_it_lacks_from_several():
    doctors = fm.Pool("doctors", 3, preempt="resume")
    result = side_by_side(
        ([0, 1], task("consult", 10, doctors, priority=1)),
        ([4], task("operate", 2, doctors, doctors, doctors)),
    )
    assert leaving(result) == [12, 13, 6]


def test_an_interrupted_job_gives_back_all_its_staff():
    doctor, nurse = fm.Pool("doctor", 1, preempt="resume"), fm.Pool("nurse", 1)
    result = side_by_side(
        ([0], task("consult", 10, doctor, nurse, priority=1)),
        ([1], task("dress", 1, nurse, priority=2)),
        ([4], task("alarm", 3, doctor)),
    )
    assert leaving(result) == [13, 5, 7]


def test_any_of_interrupts_only_if_none_of_its_pools_is_free():
    nurse, doctor = (fm.Pool(name, 1, preempt="resume") for name in ("nurse", "doctor"))
    result = side_by_side(
        ([0], task("dress", 10, nurse, priority=1)),
        ([1, 2], task("alarm", 3, fm.AnyOf(nurse, doctor))),
    )
    assert leaving(result) == [13, 4, 5]


def test_same_interrupts_that_member_although_another_is_free():
    doctors = fm.Pool("doctors", 2, preempt="resume")
    result = side_by_side(
        ([0], task("exam", 1, doctors), delay(4), task("review", 2, fm.Same(doctors))),
        ([2, 2.5], task("notes", fm.InOrder([1, 10]), doctors, priority=1)),
    )
    # 3 loses the first doctor at 5, and goes on at once with the second.
    assert leaving(result) == [7, 3, 12.5]
    assert [member[0] for member in result.snapshot.servers["doctors"].members] == [5.5, 8.5]


def test_a_job_whose_server_is_down_is_left_alone():
    mill = fm.Process(
        "mill", work, preempt="resume", priority=level, failures=fm.Failures(fm.InOrder([2, 99]), 4)
    )
    # The urgent job interrupts at the repair.
    assert leaving(run(jobs((0, 5, 1), (3, 1, 0)), mill)) == [10, 7]


def test_a_setup_resumes_although_its_job_would_restart():
    fitter = fm.Pool("fitter", 1, preempt="restart")
    mill = task("mill", 2, fitter, servers=1, priority=1, setup=fm.Setup("kind", 4, first=True))
    out = fm.Exit("out")
    model = fm.Model(
        arrivals([0], kind="a") >> mill >> out,
        arrivals([3], "calls") >> task("call", 1, fitter) >> out,
    )
    assert leaving(model.run()) == [7, 4]


def test_an_interrupted_job_needs_its_setup_again_after_another_kind():
    mill = fm.Process("mill", work, preempt="resume", priority=level, setup=fm.Setup("level", 2))
    result = run(jobs((0, 10, 1), (4, 3, 0)), mill)
    assert (leaving(result), shares(result, "mill", 17)) == (
        [17, 9],
        {"utilization": 13, "setup": 4},
    )


def test_a_users_request_is_never_interrupted(desk):
    sim = line(jobs((1, 1, -5)), desk()).start()
    turn = sim["desk"].resource.request()
    sim.jump(5, lambda: sim["desk"].resource.release(turn))
    assert leaving(sim.run()) == [6]


def test_an_urgent_job_waits_for_the_shift_and_then_goes_first(desk):
    lunch = fm.Shifts({0: 1, 2: 0, 6: 1}, in_progress="pause")
    assert leaving(run(jobs((0, 5, 1), (3, 1, 0)), desk(lunch))) == [10, 7]


def test_replace_turns_pre_emption_on_and_off():
    model = line(
        jobs((0, 10, 1), (4, 3, 0)), task("care", work, fm.Pool("doctor", 1), priority=level)
    )
    assert leaving(model.run()) == [10, 13]
    assert leaving(model.replace("doctor", preempt="restart").run()) == [17, 7]


def test_a_job_preempts_as_soon_as_it_lacks_what_can_be_taken():
    # Until 2 it lacks only the room, which is never taken from anybody.
    room, nurses, out = fm.Pool("room", 1), fm.Pool("nurses", 2, preempt="resume"), fm.Exit("out")
    both = {room: 1, nurses: 1}
    lanes = [
        fm.Arrivals(f"door {at}", fm.At([at]))
        >> fm.Queue(f"line {at}")
        >> fm.Process(f"care {at}", time, needs=needs, priority=priority)
        >> out
        for at, time, needs, priority in [
            (0, 10, both, 2),
            (1, 1, both, 0),
            (2, 20, {nurses: 1}, 0),
        ]
    ]
    assert list(fm.Model(*lanes).run().entities()["left"]) == [11, 3, 22]


def test_a_job_preempts_when_the_server_that_was_free_breaks_down():
    failures = fm.Failures(fm.InOrder([1000, 2, 1000, 1000]), 100)
    needs = {fm.Pool("nurse", 1): 1}
    desk = fm.Process(
        "desk", work, servers=2, preempt="resume", priority=level, needs=needs, failures=failures
    )
    model = fm.Model(jobs((0, 10, 2), (1, 1, 0)) >> fm.Queue("line") >> desk >> fm.Exit("out"))
    assert list(model.run().entities()["left"]) == [11, 3]


def test_a_job_that_waits_for_its_setup_crew_can_be_preempted():
    setup = fm.Setup(
        "level", 1, first=True, needs={fm.Pool("fitters", fm.Shifts({0: 0, 10: 1})): 1}
    )
    desk = fm.Process("desk", work, preempt="resume", priority=level, setup=setup)
    model = fm.Model(jobs((0, 5, 2), (1, 2, 0)) >> fm.Queue("line") >> desk >> fm.Exit("out"))
    assert list(model.run().entities()["left"]) == [19, 13]


def test_nobody_is_interrupted_for_a_pool_if_the_other_choice_is_free():
    # The urgent job lacks only the oven, which is never taken from anybody.
    needs = {fm.AnyOf(fm.Pool("bakers", 1, preempt="resume"), fm.Pool("helpers", 1)): 1}
    oven = fm.Process("oven", work, servers=1, batch=1, priority=level, needs=needs)
    model = fm.Model(jobs((0, 5, 2), (1, 2, 0)) >> fm.Queue("line") >> oven >> fm.Exit("out"))
    assert list(model.run().entities()["left"]) == [5, 7]


def test_a_job_on_overtime_is_preempted_as_soon_as_its_member_is_on_duty_again():
    nurse = fm.Pool("nurse", fm.Shifts({0: 1, 2: 0, 5: 1}), preempt="resume")
    routine, urgent = task("routine", 10, nurse, priority=1), task("urgent", 1, nurse)
    assert leaving(side_by_side(([0], routine), ([3], urgent))) == [11, 6]


# Nobody is interrupted in vain


def test_no_job_is_interrupted_for_one_that_would_not_fit_before_unlimited_staff_leave():
    staff = fm.Pool(
        "staff", fm.Shifts({0: None, 8: 0}, cycle=10, in_progress="fit"), preempt="lose"
    )
    routine, urgent = task("routine", 2, staff, priority=1), task("urgent", 3, staff)
    assert leaving(side_by_side(([5], routine), ([6], urgent))) == [7, 13]


def test_nor_for_one_whose_own_member_is_free_but_leaves_too_soon():
    roster = fm.Roster([fm.Shift(0, 4), fm.Shift(1, 20)], in_progress="fit")
    staff = fm.Pool("staff", roster, preempt="lose")
    urgent = task("first", 2, staff), delay(0.5), task("urgent", 3, fm.Same(staff))
    routine = task("routine", 2, staff, priority=1)
    # At 4 its own member goes home, and any will do.
    assert leaving(side_by_side(([0], *urgent), ([1], routine))) == [7, 3]


def test_nor_for_one_whose_setup_would_not_fit():
    staff = fm.Pool("staff", fm.Shifts({0: 1, 8: 0}, cycle=10, in_progress="fit"), preempt="lose")
    servers = fm.Shifts({0: 1, 100: 0}, in_progress="fit")
    desk = task("desk", 2, staff, servers=servers, priority=level, setup=fm.Setup("level", 3))
    assert leaving(run(arrivals([3, 4], level=[1, 0]), desk)) == [5, 15]


@pytest.mark.parametrize("batch", [None, (1, 2)], ids=str)
def test_a_gate_that_is_open_while_all_are_busy_lets_the_urgent_one_take_a_member(batch):
    doctor = fm.Pool("doctor", 1, preempt="resume")
    queue = fm.Queue("line", gate=lambda entity: entity.sim["doctor"].free == 0)
    result = side_by_side(
        ([0], task("routine", 10, doctor)),
        ([2], queue, task("urgent", 1, doctor, priority=-1, batch=batch)),
    )
    assert leaving(result) == [11, 3]


def test_what_an_urgent_job_frees_does_not_go_to_one_that_it_would_interrupt_again():
    # The Queue puts 2 first, but only 3 is urgent enough to take the server.
    options = {"batch": 1, "batch_by": "kind", "preempt": "lose"}
    desk = fm.Process("desk", 5, priority=lambda e: -(e.id == 3), **options)
    queue = fm.Queue("line", order=lambda e: e.id)
    result = run(arrivals([0, 1, 2], kind="aab"), queue, desk)
    assert (result.system.lost, result.system.left) == (1, 2)
