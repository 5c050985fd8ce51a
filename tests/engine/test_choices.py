"""A choice by rank is made when no more timers are due at the instant. Nobody suffers for it."""

import itertools

import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    delay,
    entered,
    exits,
    leaving,
    opens_at,
    run,
    side_by_side,
    task,
)


def work(entity):
    return entity["work"]


def urgency(entity):
    return entity["urgency"]


def nurse(size=1, **options):
    return fm.Pool("nurse", size, **options)


SHORTEST_FIRST = {
    "an order": lambda: [fm.Queue("line", order=work), fm.Process("desk", work)],
    "an order, through a Path": lambda: [
        fm.Queue("line", order=work),
        fm.Path("walk", length=0, speed=1),
        fm.Process("desk", work),
    ],
    "a priority for staff": lambda: [fm.Queue("line"), task("desk", work, nurse(), priority=work)],
    "a priority, with no Queue": lambda: [task("desk", work, nurse(), priority=work)],
    "a priority, among servers": lambda: [task("desk", work, nurse(), priority=work, servers=3)],
    "pre-emption": lambda: [fm.Process("desk", work, priority=work, preempt="restart")],
    "a Seize": lambda: [fm.Seize("take", {nurse(): 1}, priority=work), delay(work)],
}


@pytest.mark.parametrize("how", SHORTEST_FIRST)
def test_jobs_that_come_together_are_served_shortest_first(how):
    for jobs in itertools.permutations([10, 2, 1]):
        result = run(arrivals([0, 0, 0], work=jobs), *SHORTEST_FIRST[how]())
        assert dict(zip(jobs, leaving(result), strict=True)) == {10: 13, 2: 3, 1: 1}


@pytest.mark.parametrize("how", SHORTEST_FIRST)
def test_a_job_that_comes_just_as_the_machine_frees_is_in_the_choice(how):
    # The timer of the third arrival is set after that of the first service.
    result = run(arrivals([0, 1, 4], work=[4, 9, 1]), *SHORTEST_FIRST[how]())
    assert leaving(result) == [4, 14, 5]


@pytest.mark.parametrize(("size", "times"), [((1, 6), [100] * 6), ((1, 4), [100] * 4 + [200] * 2)])
def test_lots_that_come_together_share_a_load(size, times):
    oven = fm.Process("oven", 100, batch=size)
    assert leaving(run(arrivals([0] * 6), fm.Queue("line"), oven)) == times


def test_a_lot_that_comes_as_the_oven_frees_is_in_its_load():
    oven = fm.Process("oven", 10, batch=(1, 6))
    assert leaving(run(arrivals([0, 5, 10]), fm.Queue("line"), oven)) == [10, 20, 20]


def test_a_kit_takes_the_best_of_the_parts_that_come_together():
    frames, wheels = fm.Queue("frames"), fm.Queue("wheels", order=work)
    build = fm.Assemble("build", 1, parts={"wheels": 1, "frames": 1})
    model = fm.Model(
        arrivals([0], "frames in") >> frames >> build,
        arrivals([1, 1], "wheels in", work=[5, 2]) >> wheels >> build >> fm.Exit("out"),
    )
    assert exits(model.run(trace=True)) == {3: 2}


@pytest.mark.parametrize(("order", "times"), [(None, [10, 30, 20]), ("fifo", [10, 20, 30])])
def test_a_queue_with_no_order_goes_by_the_priority_of_what_it_feeds(order, times):
    care = task("care", 10, nurse(), priority=urgency)
    source = arrivals([0, 1, 2], urgency=[1, 1, 0])
    assert leaving(run(source, fm.Queue("line", order=order), care)) == times


def test_it_does_so_too_for_a_server_at_which_the_job_will_wait_for_staff():
    care = task("care", 10, nurse(), priority=urgency, servers=1)
    assert leaving(run(arrivals([0, 1, 2], urgency=[1, 1, 0]), fm.Queue("line"), care)) == [
        10,
        30,
        20,
    ]


def test_the_kind_of_the_next_load_goes_by_the_queues_order():
    source = arrivals([0, 1, 2], kind="abc", urgency=[1, 1, 0])
    oven = fm.Process("oven", 10, batch=(1, 2), batch_by="kind")
    assert leaving(run(source, fm.Queue("line", order=urgency), oven)) == [10, 30, 20]


def test_a_priority_that_reads_the_time_is_worked_out_afresh():
    # At 1 and 2 the second is the more urgent, but by 10 the third is.
    care = task("care", 10, nurse(), priority=lambda entity: abs(entity.now - entity["best at"]))
    source = arrivals([0, 1, 2], **{"best at": [0, 1, 10]})
    assert leaving(run(source, fm.Queue("line"), care)) == [10, 30, 20]


# Nobody suffers for the delay


def test_nobody_is_lost_at_a_door_for_a_choice_that_is_still_to_be_made():
    source = arrivals([0, 0, 0], work=[3, 2, 1]).changed(when_full="lose")
    result = run(source, fm.Queue("line", capacity=1, order=work), fm.Process("desk", work))
    assert (result.system.left, result.system.lost) == (2, 1)


def test_one_who_comes_as_the_nurse_frees_is_not_lost():
    source = arrivals([0, 4, 5]).changed(when_full="lose")
    assert exits(run(source, task("care", 4, nurse()))) == {1: 4, 2: 8}


def test_nobody_balks_at_a_line_that_a_choice_is_about_to_shorten():
    queue = fm.Queue("line", order=work, balk=1)
    result = run(arrivals([0, 0, 0], work=[1, 2, 3]), queue, fm.Process("desk", work))
    assert (exits(result), result["line"].balked) == ({1: 1, 2: 3}, 1)


@pytest.mark.parametrize("patience", [0, 4])
def test_nobody_gives_up_at_the_instant_at_which_it_is_chosen(patience):
    source = arrivals([0, 4 - patience])
    result = run(source, fm.Queue("line", patience=patience), task("care", 4, nurse()))
    assert exits(result) == {1: 4, 2: 8}


# Heads that want something else


def two_teams(how, **options):
    sales, repairs = fm.Pool("sales", 1), fm.Pool("repairs", 1)
    if how == "pools":
        needs = fm.By("need", {"a": {sales: 1}, "b": {repairs: 1}})
        return fm.Queue("line", **options), fm.Process("talk", work, needs=needs)
    routes = {
        "By": fm.By("need", {"a": "a", "b": "b"}),
        "Choose": fm.Choose(lambda entity: entity["need"]),
        "Itinerary": fm.Itinerary("stops"),
    }
    teams = [fm.Process("a", work), fm.Process("b", work)]
    return fm.Queue("line", route=routes[how], **options), teams


@pytest.mark.parametrize("how", ["By", "Choose", "Itinerary", "pools"])
@pytest.mark.parametrize(("overtaking", "third"), [(None, 3), (False, 11)])
def test_nobody_waits_behind_a_head_that_wants_another_team(how, overtaking, third):
    source = arrivals([0, 1, 2], need="aab", stops=[["a"], ["a"], ["b"]], work=[10, 10, 1])
    assert leaving(run(source, *two_teams(how, overtaking=overtaking))) == [10, 20, third]


def test_two_teams_behind_one_queue_wait_as_two_queues_would():
    # Each is an M/M/1 queue with a load of 0.75 and a service of 1.5: 1.5 * 0.75 / 0.25.
    attributes = {"need": fm.Pick({"a": 0.5, "b": 0.5}), "work": fm.Exponential(1.5)}
    source = fm.Arrivals("in", fm.Every(fm.Exponential(1)), attributes=attributes)
    queue, teams = two_teams("By")
    result = fm.Model(source >> queue >> teams >> fm.Exit("out")).run(30_000, seed=1, record=False)
    assert result["line"].mean_wait == pytest.approx(4.5, rel=0.15)


def test_a_route_that_reads_the_run_is_asked_only_at_the_head():
    asked = []

    def choose(entity):
        asked.append((entity.id, entity.now))
        return "ab"[entity.id == 3]

    teams = [fm.Process("a", 10), fm.Process("b", 1)]
    result = run(arrivals([0, 1, 2]), fm.Queue("line", route=fm.Choose(choose)), teams)
    assert (leaving(result), asked) == ([10, 20, 11], [(1, 0), (2, 1), (3, 10)])


# A job that needs several


def urgent_among_routine(priority, size=2):
    """Routine jobs of 4 come every 2, so that the staff are never both free of themselves."""
    staff = nurse(size)
    routine = range(0, 40, 2), fm.Queue("line"), task("routine", 4, staff, priority=1)
    urgent = [3], fm.Queue("call"), task("urgent", 1, staff, staff, priority=priority)
    return side_by_side(routine, urgent)


def test_an_urgent_job_that_needs_both_staff_is_not_passed_by_routine_ones():
    # The jobs of 0 and 2 end at 4 and 6, and the job of 4 is held back until 7.
    result = urgent_among_routine(priority=0)
    assert entered(result, "urgent") == {3: 6}
    assert sorted(entered(result, "routine").values())[:4] == [0, 2, 7, 7]


def seized(staff, *steps):
    return fm.Seize("take", {staff: 1}, priority=1), *steps, fm.Release("give")


@pytest.mark.parametrize("servers", [None, 5, fm.Shifts({0: 5, 99: 4})])
def test_nor_by_routine_ones_that_seize_their_staff(servers):
    staff = nurse(2)
    steps = seized(staff, fm.Process("routine", 4, servers=servers))
    urgent = [3], fm.Queue("call"), task("urgent", 1, staff, staff)
    result = side_by_side((range(0, 40, 2), fm.Queue("line"), *steps), urgent)
    assert entered(result, "urgent") == {3: 6}


@pytest.mark.parametrize(
    "stops",
    [
        [delay(5), opens_at(50)],
        [fm.Process("mill", 9, failures=fm.Failures(fm.InOrder([5, 99]), 45))],
    ],
)
def test_a_member_is_kept_idle_only_until_the_work_of_the_other_stops(stops):
    staff = nurse(2)
    urgent, routine = task("urgent", 1, staff, staff), task("routine", 4, staff, priority=1)
    result = side_by_side(([0], *seized(staff, *stops)), ([1], urgent), ([2], routine))
    assert entered(result, "routine") == {3: 5}


@pytest.mark.parametrize("by_seize", [False, True])
def test_among_endless_routine_jobs_an_urgent_one_waits_for_the_later_of_two(by_seize):
    # The longer of two exponential times lasts 1.5 times their mean.
    staff, time = nurse(2), fm.Exponential(1)
    steps = seized(staff, delay(time)) if by_seize else [task("job", time, staff, priority=1)]
    routine = fm.Arrivals("routine", fm.OnDemand())
    for step in steps:
        routine >>= step
    calls = (
        fm.Arrivals("calls", fm.Every(12)) >> fm.Queue("call") >> task("urgent", 0.1, staff, staff)
    )
    result = fm.Model([routine, calls] >> fm.Exit("out")).run(6000, seed=1)
    assert result["call"].mean_wait == pytest.approx(1.5, abs=0.15)  # Three standard errors.


def test_a_run_goes_on_for_a_job_that_may_not_pass_a_repair():
    # One repair has a member from 1 to 11. The next needs both, from 11 to 21.
    staff = nurse(2)
    mills = [
        (
            [0],
            fm.Process(
                f"mill {n}", 0.5, failures=fm.Failures(fm.InOrder([n, 99]), 10, needs={staff: n})
            ),
        )
        for n in (1, 2)
    ]
    assert leaving(side_by_side(*mills, ([3], task("job", 1, staff, priority=1)))) == [0.5, 0.5, 22]


def test_and_for_one_whose_repair_may_not_pass_another():
    # The press's repair has the strict pool's turn from 1, and its fitter from 20 to 22.
    staff, fitter = nurse(strict=True), fm.Pool("fitter", fm.Shifts({20: 1}))
    press = fm.Failures(fm.InOrder([1, 99]), 2, needs={staff: 1, fitter: 1})
    mill = fm.Failures(fm.InOrder([2, 99]), 3, needs={staff: 1})
    branches = [([0], fm.Process("press", 0.5, failures=press))]
    branches += [([0], fm.Process("mill", 4, failures=mill))]
    assert leaving(side_by_side(*branches)) == [0.5, 27]


@pytest.mark.filterwarnings("ignore:.*never seems to come")
def test_a_run_is_refused_in_which_repairs_keep_the_staff_for_ever(monkeypatch):
    monkeypatch.setattr(fm.limits, "TIMERS_WITHOUT_PROGRESS", 1000)
    staff = nurse()
    mill = fm.Process("mill", 0.5, servers=3, failures=fm.Failures(1, 2, needs={staff: 1}))
    with pytest.raises(fm.ModelError, match=r'"job".*never seems to come.*repairs'):
        side_by_side(([0], mill), ([5], task("job", 1, staff, priority=1)))


def test_it_is_passed_by_jobs_that_are_as_urgent():
    assert entered(urgent_among_routine(priority=1), "urgent") == {3: 42}


def test_no_staff_are_kept_idle_for_a_job_that_lacks_something_else_too():
    staff, room = nurse(2), fm.Pool("room", fm.Shifts({50: 1}))
    routine = [0, 2], task("routine", 4, staff, priority=1)
    result = side_by_side(routine, ([1], task("urgent", 1, staff, staff, room)))
    assert leaving(result) == [4, 51, 6]


def test_nor_for_one_that_lacks_members_who_are_off_duty_or_with_an_entity_that_waits():
    def third_leaves(staff, *first):
        urgent, routine = task("urgent", 1, staff, staff), task("routine", 4, staff, priority=1)
        return leaving(side_by_side(([0], *first), ([1], urgent), ([2], routine)))[2]

    two = nurse(2)
    assert third_leaves(two, fm.Seize("take", {two: 1}), opens_at(50)) == 6
    assert third_leaves(nurse(fm.Shifts({0: 1, 50: 2})), delay(1)) == 6


def test_a_job_is_finished_whose_server_is_down_while_its_strict_pool_is_free():
    staff = nurse(strict=True)
    failures = fm.Failures(fm.InOrder([1, 99]), 10)
    mill = task("mill", 2, staff, servers=1, failures=failures)
    result = side_by_side(([0], task("care", 3, staff)), ([0.5], mill))
    assert leaving(result) == [3, 13]


def test_one_who_comes_back_in_no_time_may_take_the_same_link_again():
    def count(entity):
        entity["rounds"] = entity.get("rounds", 0) + 1

    hall, busy = fm.Queue("hall"), task("care", 1, fm.Pool("nurse", fm.Shifts({9: 1})))
    again = fm.Choose(lambda entity: "hall" if entity["rounds"] < 3 else "out")
    door, out = fm.Queue("door", on_enter=count, route=again), fm.Exit("out")
    model = fm.Model(arrivals([0]) >> hall >> [busy, door] >> out, door >> hall)
    assert leaving(model.run()) == [0]


# Shortest


def lanes(first, second):
    return [
        fm.Queue("lane 1") >> fm.Process("till 1", 10, **first),
        fm.Queue("lane 2") >> fm.Process("till 2", 10, **second),
    ]


FITTING = fm.Shifts({100: 1}, in_progress="fit")
CLOSED = {
    "Shifts": {"servers": fm.Shifts({100: 1})},
    "a Roster": {"servers": fm.Roster([fm.Shift(100, 200)])},
    "a pool": {"needs": {fm.Pool("cashier", fm.Shifts({100: 1})): 1}},
    "a pool that fits its jobs": {"needs": {fm.Pool("cashier", FITTING): 1}},
    "the same member": {"needs": {fm.Same(fm.Pool("cashier", fm.Shifts({100: 1}))): 1}},
}


@pytest.mark.parametrize("closed", CLOSED)
def test_shortest_passes_over_a_lane_whose_server_is_off_duty(closed):
    source = arrivals([0, 1, 2]).changed(route=fm.Shortest())
    assert leaving(run(source, lanes(CLOSED[closed], {}))) == [10, 20, 30]


@pytest.mark.parametrize(
    "before", [fm.Queue("aisle"), fm.Conveyor("belt", length=1, speed=1, spacing=1)], ids=repr
)
def test_however_far_along_the_lane_that_server_is(before):
    closed, staffed = lanes(CLOSED["Shifts"], {})
    source = arrivals([0, 1, 2]).changed(route=fm.Shortest())
    assert leaving(run(source, [before >> closed, staffed])) == [10, 20, 30]


def test_shortest_takes_a_closed_lane_if_all_are():
    source = arrivals([0, 1]).changed(route=fm.Shortest())
    assert leaving(run(source, lanes(CLOSED["Shifts"], CLOSED["a Roster"]))) == [110, 110]


def short_lanes(first, second, order, **more):
    """Five come at 0 to a hall before two tills, each with a lane of one place."""
    tills = [
        fm.Queue(f"lane {n}", capacity=1, **more) >> fm.Process(f"till {n}", 10, **options)
        for n, options in enumerate((first, second), 1)
    ]
    return arrivals([0] * 5), fm.Queue("hall", order=order, route=fm.Shortest()), tills


@pytest.mark.parametrize("order", [None, lambda entity: entity.id])
class TestShortestWhenTheStaffedLaneIsFull:
    @pytest.mark.parametrize("closed", ["Shifts", "a Roster", "a pool"])
    def test_waits_for_it(self, order, closed):
        assert leaving(run(*short_lanes(CLOSED[closed], {}, order))) == [10, 20, 30, 40, 50]

    def test_takes_the_other_as_that_opens(self, order):
        result = run(*short_lanes({}, {"servers": fm.Shifts({5: 1})}, order))
        assert leaving(result) == [10, 20, 15, 25, 30]

    def test_is_not_pulled_into_one_that_has_closed_meanwhile(self, order):
        # The fourth gives up in the second lane at 7, and leaves a place there.
        patience = fm.By("id", {4: 7}, default=99)
        _, *rest = short_lanes({}, {"servers": fm.Shifts({0: 1, 5: 0})}, order, patience=patience)
        assert leaving(run(arrivals([0] * 5, id=range(1, 6)), *rest)) == [10, 20, 10, 7, 30]

    def test_the_run_goes_on_until_the_other_opens(self, order):
        starved = {"needs": {fm.Stock("bags", initial=0): 1}}
        result = run(*short_lanes(starved, CLOSED["Shifts"], order))
        assert exits(result) == {3: 110, 4: 120, 5: 130}

    def test_also_if_the_tills_have_no_lanes(self, order):
        starved = fm.Process("till 1", 10, needs={fm.Stock("bags", initial=0): 1})
        tills = [starved, fm.Process("till 2", 10, **CLOSED["Shifts"])]
        hall = fm.Queue("hall", order=order, route=fm.Shortest())
        assert exits(run(arrivals([0] * 3), hall, tills)) == {2: 110, 3: 120}


# The server that chooses


def test_an_order_sees_the_server_that_is_choosing():
    def same_colour_first(entity):
        last = entity.sim["booth"].last
        return last is None or last["colour"] != entity["colour"]

    # Booth 1 paints red until 10, and booth 2 blue until 6. Red waits longer, yet blue goes first.
    source = arrivals([0, 1, 2, 3, 7], colour="rbrbb", work=[10, 5, 9, 9, 9])
    queue = fm.Queue("line", order=same_colour_first, reorder=True)
    result = run(source, queue, fm.Process("booth", work, servers=2))
    assert entered(result, "booth") == {1: 0, 2: 1, 4: 6, 3: 10, 5: 15}
    visits = result.visits().query("component == 'booth'")
    assert dict(zip(visits["entity"], visits["server"], strict=True)) == {
        1: 1,
        2: 2,
        3: 1,
        4: 2,
        5: 2,
    }


def test_an_order_can_read_the_number_of_the_choosing_server():
    queue = fm.Queue("line", order=lambda entity: entity["likes"] != entity.server, reorder=True)
    source = arrivals([0, 1, 2, 3], likes=[1, 2, 1, 2], work=[10, 5, 9, 9])
    result = run(source, queue, fm.Process("booth", work, servers=2))
    assert entered(result, "booth") == {1: 0, 2: 1, 4: 6, 3: 10}


def test_those_who_wait_behind_a_closed_desk_are_taken_in_order_as_it_opens():
    queue = fm.Queue("line", order=work)
    assert list(exits(run(arrivals([0, 1, 2], work=[3, 1, 2]), queue, opens_at(5)))) == [2, 3, 1]


ON_THE_WAY = {
    "a Seize": lambda: [fm.Seize("admit", {fm.Pool("cards", 9): 1})],
    "a step with staff": lambda: [task("sign", 0, fm.Pool("clerk", 1))],
    "a step with stock": lambda: [fm.Process("kit", 0, needs={fm.Stock("kits", 9): 1})],
    "a step whose time is a function": lambda: [task("sign", lambda e: 0, fm.Pool("clerk", 9))],
    "two Seizes": lambda: [fm.Seize(name, {fm.Pool(f"{name}s", 9): 1}) for name in "ab"],
}


@pytest.mark.parametrize("way", ON_THE_WAY.values(), ids=ON_THE_WAY)
def test_those_who_get_through_an_earlier_choice_in_no_time_are_in_the_next(way):
    jobs, lots = arrivals([0, 0, 0], work=[10, 2, 1]), arrivals([0] * 6)
    line, rack = fm.Queue("line", order=work), fm.Queue("rack")
    assert leaving(run(jobs, *way(), line, fm.Process("desk", work))) == [13, 3, 1]
    assert leaving(run(lots, *way(), rack, fm.Process("oven", 100, batch=(1, 6)))) == [100] * 6


def test_a_seize_does_not_go_early_past_a_better_request_for_its_pool():
    staff = nurse()
    walk_in = arrivals([0]) >> fm.Seize("escort", {staff: 1}) >> delay(5)
    urgent = fm.Arrivals("urgent", fm.At([0])) >> task("treat", 10, staff, priority=-1)
    assert leaving(fm.Model([walk_in, urgent] >> fm.Exit("out")).run()) == [15, 10]


def test_nobody_waits_behind_one_who_wants_the_same_member_as_before():
    doctors = fm.Pool("doctors", 2)
    review = fm.Process("review", 1, needs={fm.Same(doctors): 1})
    patients, first = arrivals([0, 0, 0], work=[1, 2, 30]), task("first", work, doctors)
    assert leaving(run(patients, fm.Queue("a"), first, fm.Queue("b"), review)) == [32, 3, 33]


@pytest.mark.parametrize("servers", [None, 5])
def test_a_priority_that_reads_the_time_ages_wherever_entities_wait(servers):
    def overdue(entity):
        return (entity.created - entity.now) * urgency(entity)

    treat = task("treat", 10, nurse(), servers=servers, priority=overdue)
    result = run(arrivals([0, 1, 2], urgency=[1, 1, 9]), fm.Queue("line"), treat)
    assert leaving(result) == [10, 30, 20]


def test_after_counts_the_wait_for_a_server():
    usual, spare = fm.Pool("usual", fm.Shifts({0: 1, 10: 0, 100: 1})), fm.Pool("spare", 1)
    desk = fm.Process("desk", 20, servers=1, needs={fm.AnyOf(usual, fm.After(8, spare)): 1})
    assert leaving(run(arrivals([0, 1]), fm.Queue("line"), desk)) == [20, 40]


def test_shortest_passes_over_a_machine_whose_operator_is_off_duty():
    absent = fm.Pool("operator", fm.Shifts({100: 1}))
    tended = fm.Queue("a") >> fm.Process("tended", 10, load=1, operator={absent: 1})
    lanes = [tended, fm.Queue("b") >> fm.Process("plain", 10)]
    door = fm.Queue("door", route=fm.Shortest())
    assert leaving(run(arrivals([0, 1, 2]), door, lanes)) == [10, 20, 30]


def test_a_priority_may_read_the_time_where_those_who_walk_up_need_only_a_server():
    desk = fm.Process("desk", 10, preempt="resume", priority=lambda entity: entity.now)
    assert leaving(run(arrivals([0, 1]), fm.Path("walk", speed=1, length=1), desk)) == [11, 21]
