"""A ring is a deadlock only if nothing can ever free it."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, delay, exits, leaving, line, side_by_side


def ring(kind, at=(0, 0), desk_options=None, **options):
    """Each entity goes desk, back, desk, out. With one place in each, two fill the ring at 2."""
    route = fm.Itinerary("stops")
    desk = fm.Process("desk", 1, route=route, **(desk_options or {}))
    source = arrivals(at, stops=[["back", "out"]] * len(at))
    return fm.Model(source >> desk >> [kind("back", **options) >> desk, fm.Exit("out")])


def ring_of(model, until=None):
    with pytest.raises(fm.DeadlockError) as caught:
        model.run(until)
    return set(caught.value.ring), caught.value.result.end


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (fm.Queue, {"capacity": 1, "order": "lifo"}),
        (fm.Conveyor, {"length": 1, "speed": 1, "spacing": 2}),
        (fm.Conveyor, {"length": 1, "speed": 1, "spacing": 2, "accumulating": False}),
        (fm.Batch, {"size": 1, "capacity": 1}),
        (fm.Unbatch, {"capacity": 1}),
        (fm.Process, {"time": 1, "failures": fm.Failures(5, 1)}),
        (fm.Process, {"time": 1, "servers": fm.Shifts({0: 1, 5: 0}, cycle=10)}),
        (fm.Process, {"time": 1, "servers": 1, "needs": {fm.Pool("staff", 1): 1}}),
    ],
)
def test_a_full_ring_is_a_deadlock_whatever_goes_on_in_the_background(kind, options):
    assert ring_of(ring(kind, **options)) == ({"desk", "back"}, 2)


def test_a_paused_job_with_no_server_to_come_does_not_hide_a_deadlock():
    # From 3 on "back" has one server, which 1 blocks, and the paused 2 can never have another.
    shifts = fm.Shifts({0: 2, 2.5: 1}, in_progress="pause")
    model = ring(fm.Process, at=(0, 0, 0), time=fm.InOrder([2, 9]), servers=shifts)
    assert ring_of(model) == ({"desk", "back"}, 3)


def test_a_batch_that_cannot_close_does_not_hide_a_deadlock_but_one_that_can_frees_it():
    # 1 and 2 have the desk, 3 and 4 wait for it, and 5 has the tray's last place.
    desk = fm.Process("desk", 1, on_leave=lambda entity: entity.__setitem__("kind", "done"))
    route = fm.By("kind", {"again": "desk", "done": "out"})
    tray = fm.Batch("tray", size=2, capacity=3, route=route)
    source = arrivals([0] * 5, kind=["again"] * 4 + ["done"])
    model = fm.Model(source >> tray >> [desk >> tray, fm.Exit("out")])
    assert ring_of(model) == ({"tray", "desk"}, 1)
    assert model.replace("tray", timeout=9).run(until=5).system.inside == 5
    assert exits(model.replace("tray", timeout=9).run(trace=True))[5] == 9


def test_a_shift_that_adds_a_server_frees_the_ring():
    model = ring(fm.Queue, desk_options={"servers": fm.Shifts({0: 1, 50: 2})}, capacity=1)
    assert model.run(until=20).system.inside == 2
    assert exits(model.run(trace=True)) == {1: 51, 2: 51}


def test_a_repair_frees_the_ring():
    failures = fm.Failures(fm.InOrder([999, 0.5, 999]), 49.5)
    options = {"servers": 2, "failures": failures}
    model = ring(fm.Queue, at=(0.75, 0.75), desk_options=options, capacity=1)
    assert model.run(until=20).system.inside == 2
    assert exits(model.run(trace=True)) == {1: 51, 2: 51}


def test_patience_frees_the_ring():
    # 1 gives up at 51, which lets 2 round for its second service.
    model = ring(fm.Queue, capacity=1, patience=50)
    assert model.run(until=20).system.inside == 2
    assert exits(model.run(trace=True)) == {2: 52}


def test_giving_up_for_a_place_in_the_ring_only_puts_the_deadlock_off():
    assert ring_of(ring(fm.Queue, capacity=1, patience=50, renege_to="desk"))[1] == 51


def test_a_ring_with_a_way_out_that_opens_later_is_no_deadlock():
    # 2 has the desk from 1 and waits for "back". 1 may leave "back" by the late door at 50.
    desk, out = fm.Process("desk", 1), fm.Exit("out")
    late = fm.Process("late", 0, servers=fm.Shifts({50: 1}))
    back = fm.Queue("back", capacity=1, route=fm.FirstOpen())
    model = fm.Model(arrivals([0, 0]) >> desk >> back >> [late >> out, desk])
    assert model.run(until=20).system.inside == 2
    assert exits(model.run(trace=True))[1] == 50


def test_a_belt_is_full_for_an_item_that_is_longer_than_the_room_left():
    belt = fm.Conveyor("belt", length=3, speed=1, spacing=fm.By("size", {"short": 1, "long": 3}))
    desk = fm.Process("desk", 5, route=fm.Shares([1, 0]))
    source = arrivals([0, 0], size=["long", "short"])
    model = fm.Model(source >> belt >> desk >> [belt, fm.Exit("out")])
    with pytest.raises(fm.DeadlockError, match=r'"belt".*"desk".*full'):
        model.run(100)


def pausing(levels, cycle=None):
    return fm.Shifts(levels, cycle=cycle, in_progress="pause")


def two_who_each_need_the_others_helper(**options):
    """Each job has one of two people, and needs both to unload."""
    people = fm.Pool("people", 2)
    options |= {"needs": {people: 1}, "unload": 1, "operator": {people: 2}}
    return line(arrivals([0, 0]), fm.Process("press", 2, **options))


def test_the_end_of_a_shift_frees_the_staff_of_a_job_that_waits():
    model = two_who_each_need_the_others_helper(servers=pausing({0: 2, 10: 1}))
    assert model.run(until=5).system.inside == 2
    assert leaving(model.run()) == [11, 12]


def test_so_does_a_repair_that_needs_them_but_not_one_that_does_not():
    failures = fm.Failures(fm.InOrder([999, 10, 999]), 50)
    model = two_who_each_need_the_others_helper(servers=2, failures=failures)
    assert ring_of(model) == ({"press"}, 2)
    failures = fm.Failures(fm.InOrder([999, 10, 999]), 50, needs={model["people"]: 1}, priority=1)
    model = model.replace("press", failures=failures)
    assert model.run(until=5).system.inside == 2
    assert leaving(model.run())[0] == 11


@pytest.mark.parametrize("until", [None, 1002])
def test_a_ring_that_forms_again_in_every_shift_is_a_deadlock(until):
    # 1 has the helper and wants the jig. 2 has waited longer, so each shift gives it the jig.
    jig, helper, out = fm.Pool("jig", 1), fm.Pool("helper", 1), fm.Exit("out")
    days = {"needs": {jig: 1}, "servers": fm.Shifts({0: 1, 5: 0}, cycle=10)}
    fetch = arrivals([0], "early") >> fm.Seize("fetch", {helper: 1}) >> delay(2)
    press = fm.Process("press", 2, load=1, operator={helper: 1}, **days)
    model = fm.Model(fetch >> fm.Process("weld", 1, **days) >> out, arrivals([1]) >> press >> out)
    assert ring_of(model, until)[0] == {"press", "weld"}


def test_so_is_a_ring_whose_servers_are_never_the_ones_to_leave():
    model = two_who_each_need_the_others_helper(servers=pausing({0: 2, 5: 3}, 10))
    assert ring_of(model)[0] == {"press"}


def test_a_run_goes_on_to_the_breakdown_that_scraps_a_job_whose_operator_has_gone():
    operator = {fm.Pool("operators", fm.Shifts({0: 1, 2: 0})): 1}
    failures = fm.Failures(20, 1, by="clock", job="scrap")
    result = line(
        arrivals([0]), fm.Process("lathe", 5, unload=1, operator=operator, failures=failures)
    ).run()
    assert (result.system.inside, result.system.lost, result.end) == (0, 1, 20)


def test_a_gate_that_shuts_ends_the_turn_of_its_head_at_a_strict_pool():
    nurse, none_left = fm.Pool("nurse", 1, strict=True), fm.Stock("gauze", initial=0)
    door = fm.Queue("door", gate=fm.Shifts({0: 1, 10: 0}))
    result = side_by_side(
        ([0], door, fm.Process("dress", 1, needs={nurse: 1, none_left: 1})),
        ([1], fm.Process("weigh", 2, needs={nurse: 1})),
    )
    assert exits(result) == {2: 12}


@pytest.mark.parametrize("until", [None, 50])
def test_an_order_that_ages_does_not_hide_a_ring_where_all_want_the_same(until):
    options = {"capacity": 2, "order": lambda entity: entity.now, "reorder": True}
    assert ring_of(ring(fm.Queue, at=(0, 0, 0), **options), until)[0] == {"desk", "back"}
