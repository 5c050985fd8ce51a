"""A gate that lets so many out at set times."""

import pytest

import flowmodel as fm
from tests.operations.paper import (
    arrivals,
    entered,
    exits,
    leaving,
    opens_at,
    run,
    side_by_side,
    task,
    waits,
)

BUS = fm.Slots({10: 2, 20: 2, 30: 2})


def stop(slots=BUS, **options):
    return fm.Queue("stop", gate=slots, **options)


def test_a_bus_takes_as_many_as_it_has_seats_and_unused_ones_lapse():
    result = run(arrivals([1, 2, 3, 25]), stop())
    assert leaving(result) == [10, 10, 20, 30]
    assert waits(result, 3) == [("stop", "stop", 3, 17)]


def test_one_who_comes_at_that_instant_gets_on_and_one_just_after_does_not():
    assert leaving(run(arrivals([10, 10.5]), stop())) == [10, 20]


def test_the_seats_go_by_the_queues_order():
    queue = stop(order=lambda entity: entity["rank"])
    assert leaving(run(arrivals([1, 2, 10], rank=[2, 1, 0]), queue)) == [20, 10, 10]


def test_slots_repeat_by_their_cycle():
    assert leaving(run(arrivals([0] * 4), stop(fm.Slots({1: 1, 3: 2}, cycle=7)))) == [1, 3, 3, 8]


def test_nobody_leaves_after_the_last():
    result = run(arrivals([0] * 7), stop())
    assert (result.end, result.system.left, result.system.inside) == (30, 6, 1)


def test_those_who_are_called_go_as_there_is_room_until_the_next_slot():
    # At 10 three are called. The third has not gone by 20, when the one slot is its own again.
    queue = stop(fm.Slots({10: 3, 20: 1, 40: 1}))
    result = run(arrivals([0] * 4), queue, fm.Process("clinic", 6))
    assert entered(result, "clinic") == {1: 10, 2: 16, 3: 22, 4: 40}
    assert waits(result, 2) == [("stop", "stop", 0, 10), ("stop", "clinic", 10, 6)]


def test_the_slot_of_one_who_gives_up_after_being_called_lapses():
    queue = stop(fm.Slots({10: 1, 20: 1}), patience=fm.InOrder([12, 99]))
    assert leaving(run(arrivals([0, 0]), queue, opens_at(15))) == [12, 20]


def test_slots_that_repeat_do_not_keep_a_run_going_whose_line_is_blocked_for_good():
    desk = fm.Process("desk", 1, servers=fm.Shifts({0: 1, 2: 0}))
    result = run(arrivals([0] * 4), stop(fm.Slots({1: 1}, cycle=5)), desk)
    assert (result.system.left, result.system.inside) == (1, 3)


def test_a_load_waits_for_the_slot_that_is_large_enough():
    queue = stop(fm.Slots({1: 1, 2: 1, 3: 1, 4: 2}, cycle=5))
    assert leaving(run(arrivals([0, 0]), queue, fm.Process("oven", 1, batch=2))) == [5, 5]


def test_a_run_goes_on_until_a_slot_that_is_large_enough_meets_a_shift():
    # Two are called from 0, 7, 14, ... for 1 each. The oven is lit from 8, 18, 28, ... for 1.
    gate = fm.Queue("line", gate=fm.Slots({0: 2, 1: 1}, cycle=7))
    oven = fm.Process("oven", 0.5, batch=2, servers=fm.Shifts({0: 0, 8: 1, 9: 0}, cycle=10))
    assert exits(run(arrivals([0, 0]), gate, oven)) == {1: 28.5, 2: 28.5}


def test_gates_that_open_at_one_instant_fill_one_load():
    stops = [arrivals([0], f"in {n}") >> fm.Queue(f"stop {n}", gate=BUS) for n in (1, 2)]
    assert leaving(run(stops, fm.Process("oven", 100, batch=(1, 6)))) == [110, 110]


@pytest.mark.parametrize("ranks", [(0, 1), (1, 0)])
def test_those_whom_several_gates_call_at_one_instant_get_staff_by_priority(ranks):
    staff = fm.Pool("nurse", 1)
    branches = [
        ([0], fm.Queue(f"stop {n}", gate=BUS), task(f"job {n}", 1, staff, priority=n))
        for n in ranks
    ]
    assert leaving(side_by_side(*branches)) == [11 + rank for rank in ranks]


@pytest.mark.parametrize("order", [None, "lifo"])
def test_one_whom_a_gate_lets_out_is_in_time_for_the_next_gate_at_that_instant(order):
    second = fm.Queue("second", gate=fm.Slots({10: 1, 20: 1}))
    first = arrivals([0]) >> stop(fm.Slots({5: 0, 10: 1}), order=order) >> second
    assert leaving(fm.Model(second >> fm.Exit("out"), first).run()) == [10]


@pytest.mark.parametrize("time", [2, lambda entity: 2], ids=["a number", "a function"])
def test_one_who_is_called_as_the_staff_come_on_duty_is_in_the_choice_for_them(time):
    surgeon = fm.Pool("surgeon", fm.Shifts({8: 1}))
    called = fm.Queue("list", gate=fm.Slots({8: 1})), task("urgent", 2, surgeon, priority=-1)
    result = side_by_side(([0], task("routine", time, surgeon)), ([1], *called))
    assert exits(result) == {2: 10, 1: 12}
