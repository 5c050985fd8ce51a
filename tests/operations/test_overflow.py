"""Pools that will do only after a wait, and jobs that are lost when they are pre-empted."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, entered, leaving, run, side_by_side, task, times

WARD, OTHER = fm.Pool("ward", 1), fm.Pool("other", 1)
BED = fm.AnyOf(WARD, fm.After(8, OTHER))


def test_the_other_pool_will_do_once_the_entity_has_waited_that_long():
    result = run(arrivals([0, 1, 2]), fm.Queue("line"), task("stay", 100, BED))
    assert entered(result, "stay") == {1: 0, 2: 9, 3: 100}


def test_the_first_pool_is_still_preferred_then():
    result = run(arrivals([0, 2]), fm.Queue("line"), task("stay", 10, BED))
    assert (leaving(result), result["other"].utilization) == ([10, 20], 0)


def test_the_wait_counts_from_joining_the_line_and_not_from_reaching_its_head():
    stay = task("stay", 100, fm.AnyOf(WARD, fm.After(8, fm.Pool("other", 5))))
    assert entered(run(arrivals([0, 1, 2, 3]), fm.Queue("line"), stay), "stay") == {
        1: 0,
        2: 9,
        3: 10,
        4: 11,
    }


def test_it_keeps_its_place_in_line():
    # From 9 the second may have the other pool too, for which the fourth has waited since 5.
    patients = [0, 1], fm.Queue("line"), task("stay", 100, BED)
    result = side_by_side(patients, ([2, 5], task("own", 20, OTHER)))
    assert (entered(result, "stay"), entered(result, "own")) == ({1: 0, 2: 22}, {3: 2, 4: 122})


def test_one_who_has_waited_long_enough_passes_an_urgent_one_who_has_not():
    stay = task("stay", 100, BED, priority=lambda entity: entity["rank"])
    result = run(arrivals([0, 1, 5], rank=[1, 1, 0]), fm.Queue("line"), stay)
    assert entered(result, "stay") == {1: 0, 2: 9, 3: 100}


def test_a_job_that_waits_at_its_server_overflows_too():
    assert leaving(run(arrivals([0, 1]), task("stay", 100, BED, servers=2))) == [100, 109]


def test_a_seize_overflows():
    parts = fm.Queue("line"), fm.Seize("admit", {BED: 1}), fm.Process("stay", 100, servers=None)
    assert leaving(run(arrivals([0, 1]), *parts)) == [100, 109]


def test_a_wait_from_before_the_start_counts():
    chain = fm.Queue("line") >> task("stay", 100, BED) >> fm.Exit("out")
    assert leaving(fm.Model(chain, initial={"line": fm.Present([-9, -5])}).run()) == [100, 103]


def test_an_entity_whose_server_is_taken_is_lost():
    desk = fm.Process("desk", 5, preempt="lose", priority=lambda entity: entity["rank"])
    result = run(arrivals([0, 1], rank=[1, 0]), desk)
    assert (times(result, "desk", "lost"), leaving(result)) == ({1: 1}, [1, 6])
    assert list(result.entities()["outcome"]) == ["lost", "left"]


def test_one_whose_staff_are_taken_is_lost_and_gives_back_all_it_had():
    nurse, room = fm.Pool("nurse", 1, preempt="lose"), fm.Pool("room", 1)
    routine = [0, 0], fm.Seize("admit", {room: 1}), task("routine", 5, nurse, priority=1)
    result = side_by_side(routine, ([2], task("urgent", 1, nurse)))
    assert (leaving(result), result.system.lost) == ([2, 8, 3], 1)


def test_a_wait_may_pass_before_a_path_to_a_job_that_also_needs_stock():
    gate, walk = fm.Queue("line", gate=fm.Slots({10: 1})), fm.Path("walk", length=1, speed=1)
    stay = task("stay", 1, BED, fm.Stock("linen", initial=1))
    assert leaving(run(arrivals([0]), gate, walk, stay)) == [12]


@pytest.mark.parametrize(
    "stay", [task("stay", 4, BED), task("stay", 4, WARD, priority=lambda e: 1)]
)
def test_one_whom_chance_sends_elsewhere_does_not_wait_for_the_pools(stay):
    queue, out = fm.Queue("line", order="fifo", route=fm.Shares([0.5, 0.5])), fm.Exit("out")
    model = fm.Model(arrivals([2, 3]) >> queue >> [out, stay >> out])
    assert leaving(model.run(draws={"line.route": [0.1, 0.9]})) == [2, 7]
