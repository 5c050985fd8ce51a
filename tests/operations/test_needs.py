"""Needs that are computed, have alternatives, ask for the same member, or keep a strict order."""

import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    delay,
    leaving,
    line,
    run,
    shares,
    side_by_side,
    task,
    waits,
)

NURSE, DOCTOR = fm.Pool("nurse", 1), fm.Pool("doctor", 1)


def walk():
    return fm.Path("walk", length=0, speed=1)


def berth(quay, **options):
    return fm.Process("berth", 10, needs={quay: lambda ship: ship["length"]}, **options)


@pytest.mark.parametrize("before", [[], [walk()]], ids=["outside", "inside"])
@pytest.mark.parametrize(("strict", "expected"), [(True, [10, 20, 20]), (False, [10, 20, 12])])
def test_nobody_passes_a_large_request_for_a_strict_pool(strict, expected, before):
    ships = arrivals([0, 1, 2], length=[7, 7, 1])
    assert leaving(run(ships, *before, berth(fm.Pool("quay", 10, strict=strict)))) == expected


def test_a_strict_pool_holds_back_the_jobs_of_another_process_but_not_a_more_urgent_one():
    quay = fm.Pool("quay", 3, strict=True)
    result = side_by_side(
        ([0, 1], task("large", 10, quay, quay)),
        ([2], task("small", 1, quay)),
        ([3], task("pilot", 1, quay, priority=-1)),
    )
    assert leaving(result) == [10, 20, 11, 4]
    assert waits(result, 3) == [("in 1", "quay", 2, 8)]


def test_a_strict_pool_stands_idle_for_a_request_that_lacks_something_else():
    nurse = fm.Pool("nurse", 1, strict=True)
    result = side_by_side(
        ([0], task("consult", 5, DOCTOR)),
        ([1], task("operate", 1, nurse, DOCTOR)),
        ([2], task("dress", 1, nurse)),
    )
    assert leaving(result) == [5, 6, 7]


def test_when_the_one_ahead_gives_up_a_strict_pool_serves_the_next():
    quay = fm.Pool("quay", 3, strict=True)
    result = side_by_side(
        ([0, 1], fm.Queue("roads", patience=4), task("large", 10, quay, quay)),
        ([2], task("small", 1, quay)),
    )
    assert leaving(result) == [10, 5, 6]


def test_a_users_request_does_not_pass_in_a_strict_pool():
    sim = line(arrivals([0, 1], length=[2, 2]), berth(fm.Pool("quay", 3, strict=True))).start()
    sim.run(2)
    turn = sim["quay"].resource.request()
    sim.run()
    assert turn.usage_since == 10


def test_in_a_queue_those_behind_a_head_that_does_not_fit_wait():
    ships = arrivals([0, 1, 2], length=[7, 7, 1])
    assert leaving(run(ships, fm.Queue("roads"), berth(fm.Pool("quay", 10)))) == [10, 20, 20]
    roads = fm.Queue("roads", overtaking=True)
    assert leaving(run(ships, roads, berth(fm.Pool("quay", 10)))) == [10, 20, 12]


def test_a_count_of_0_needs_none():
    care = fm.Process("care", 5, needs={NURSE: fm.By("kind", {"ill": 1, "well": 0})})
    result = run(arrivals([0, 1, 2], kind=["ill", "well", "ill"]), care)
    assert (leaving(result), result["nurse"].left) == ([5, 6, 10], 2)


def test_the_whole_of_needs_may_go_by_an_attribute():
    needs = fm.By(
        "kind", {"a": {NURSE: 1}, "b": {NURSE: 1, DOCTOR: 1}, "c": {}}, default={DOCTOR: 1}
    )
    result = run(arrivals([0, 0, 0, 0], kind="abcd"), fm.Process("care", 5, needs=needs))
    assert leaving(result) == [5, 10, 5, 5]


def test_a_computed_count_is_worked_out_once_for_each_visit():
    asked = []
    care = fm.Process("care", 5, needs={NURSE: lambda entity: asked.append(entity.id) or 1})
    run(arrivals([0, 1, 2]), fm.Queue("line"), care)
    assert asked == [1, 2, 3]


@pytest.mark.parametrize("count", [2, -1, 0.5, "one"])
def test_a_computed_count_that_can_never_be_met_names_the_entity(count):
    with pytest.raises(fm.ModelError, match=f'"care".*entity 1.*{count}'):
        run(arrivals([0]), fm.Process("care", 5, needs={NURSE: lambda entity: count}))


def test_any_of_takes_the_first_pool_that_is_free_and_then_whichever_comes_free():
    care = task("care", fm.InOrder([9, 4, 1]), fm.AnyOf(NURSE, DOCTOR))
    result = run(arrivals([0, 1, 2]), care)
    assert leaving(result) == [9, 5, 6]
    assert (result["nurse"].left, result["doctor"].left) == (1, 2)


def test_any_of_takes_all_of_its_count_from_one_pool():
    men, women = fm.Pool("men", 3), fm.Pool("women", 3)
    result = run(arrivals([0, 0, 0]), fm.Process("lift", 5, needs={fm.AnyOf(men, women): 2}))
    assert leaving(result) == [5, 5, 10]


def test_any_of_beside_one_of_its_own_pools_takes_two_different_members():
    care = fm.Process("care", 5, needs={fm.AnyOf(NURSE, DOCTOR): 1, NURSE: 1})
    result = run(arrivals([0]), care)
    assert (leaving(result), result["nurse"].utilization, result["doctor"].utilization) == (
        [5],
        1,
        1,
    )


def test_any_of_waits_for_whichever_shift_begins_first():
    days, nights = fm.Pool("days", fm.Shifts({8: 1})), fm.Pool("nights", fm.Shifts({3: 1}))
    assert leaving(run(arrivals([0]), task("care", 1, fm.AnyOf(days, nights)))) == [4]


def test_a_seize_may_take_any_of_and_a_release_name_either():
    single, double = fm.Pool("single", 1), fm.Pool("double", 1)
    steps = (
        fm.Seize("check in", {fm.AnyOf(single, double): 1}),
        delay(5),
        fm.Release("check out", double),
    )
    assert leaving(run(arrivals([0, 0, 0]), *steps, delay(9, "later"))) == [14, 14, 19]


def review(doctors, times=(0, 3), exam=(2, 9)):
    """1 sees doctor 0 from 0 to 2, and comes back at 5. Doctor 1 is then idle, after 2's exam."""
    steps = (
        task("exam", fm.InOrder(exam), doctors),
        delay(3, "lab"),
        task("review", 1, fm.Same(doctors)),
    )
    return run(arrivals(times), *steps)


def test_same_waits_for_the_member_who_served_the_entity_although_another_is_free():
    # 2 has the second doctor 0-1 and 4-5. 3 takes the first, the longest idle at 4.5, until 13.5.
    result = review(fm.Pool("doctors", 2), times=(0, 0, 4.5), exam=(2, 1, 9))
    assert leaving(result) == [14.5, 5, 17.5]
    assert waits(result, 1) == [("lab", "doctors", 5, 8.5)]


def test_same_takes_anyone_if_nobody_has_served_the_entity():
    doctors = fm.Pool("doctors", 2)
    assert leaving(run(arrivals([0, 0, 0]), task("review", 1, fm.Same(doctors)))) == [1, 1, 2]


def test_same_takes_anyone_once_that_member_has_gone_off_duty():
    # 1's doctor is idle at 3 and so goes home. The other is busy with 2 until 9.
    result = review(fm.Pool("doctors", fm.Shifts({0: 2, 3: 1})), times=(0, 0))
    assert leaving(result) == [10, 13]


def test_one_who_waits_for_the_same_member_takes_another_when_that_one_goes_home():
    # 1's doctor is with 3 from 4.5 to 13.5, and goes home then, as 4 keeps the other until 20.
    doctors = fm.Pool("doctors", fm.Shifts({0: 2, 10: 1}))
    result = review(doctors, times=(0, 0, 4.5, 6), exam=(2, 1, 9, 14))
    assert leaving(result) == [21, 5, 22, 24]


def test_one_who_waits_for_the_same_member_holds_up_nobody_who_is_free_to_go():
    doctors = fm.Pool("doctors", 2)
    result = review(doctors, times=(0, 0, 4.5, 6), exam=(2, 1, 9, 1))
    assert leaving(result) == [14.5, 5, 17.5, 11]


def test_of_a_count_above_1_only_one_is_the_same():
    doctors = fm.Pool("doctors", 3)
    steps = task("exam", 1, doctors), fm.Process("operate", 2, needs={fm.Same(doctors): 2})
    result = run(arrivals([0]), *steps)
    assert sorted(member[0] for member in result.snapshot.servers["doctors"].members) == [0, 2, 3]


def test_a_piece_goes_back_to_the_member_who_served_its_parent():
    doctors = fm.Pool("doctors", 2)
    steps = task("exam", 1, doctors), fm.Split("split", 2), task("read", 2, fm.Same(doctors))
    result = run(arrivals([0]), *steps, fm.Join("join"))
    assert (leaving(result), shares(result, "doctors", 10)) == ([5], {"utilization": 5, "idle": 5})


def test_replacing_a_pool_reaches_into_any_of_same_and_by():
    steps = (
        task("a", 1, fm.AnyOf(NURSE, fm.Pool("late", fm.Shifts({99: 1})))),
        task("b", 1, fm.Same(NURSE)),
        fm.Process("c", 1, needs=fm.By("kind", {"x": {NURSE: 1}})),
    )
    model = line(arrivals([0, 0], kind="xx"), *steps)
    assert (model.run().end, model.replace("nurse", size=2).run().end) == (6, 3)


def test_everybody_in_a_load_waits_for_the_same_member_again():
    # The second teacher is idle throughout, but neither pupil has met them.
    teachers = fm.Pool("teachers", 2)
    model = fm.Model(
        fm.Arrivals("pupils", fm.At([0, 0]))
        >> fm.Queue("hall")
        >> fm.Process("lesson", 10, batch=2, needs={teachers: 1})
        >> fm.Queue("bench", overtaking=True)
        >> fm.Process("exam", 3, needs={fm.Same(teachers): 1})
        >> fm.Exit("out")
    )
    assert list(model.run().entities()["left"]) == [13, 16]


def test_a_setups_crew_is_not_who_served():
    # The job has the first fitter and its setup the second, whom the loan then takes until 21.
    fitters, out = fm.Pool("fitters", 2), fm.Exit("out")
    setup = fm.Setup("kind", 1, first=True, needs={fitters: 2})
    job = (
        fm.Arrivals("jobs", fm.At([0]), attributes={"kind": "a"})
        >> fm.Process("mill", 4, servers=1, needs={fitters: 1}, setup=setup)
        >> fm.Queue("rack")
        >> fm.Process("check", 2, needs={fm.Same(fitters): 1})
    )
    loan = fm.Arrivals("calls", fm.At([0.5])) >> fm.Process("loan", 20, needs={fitters: 1})
    assert list(fm.Model(job >> out, loan >> out).run().entities()["left"]) == [7, 21]
