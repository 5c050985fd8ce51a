"""Entities that are there when the run starts."""

import functools
import operator

import pytest
from scipy import stats

import flowmodel as fm
from tests.operations.paper import arrivals, delay, entered, exits, leaving, task, waits

BEDS, NURSE = fm.Pool("beds", 2), fm.Pool("nurse", 1)
LINE, DESK = fm.Queue("line"), fm.Process("desk", 1)


def model(*parts, **initial):
    return fm.Model(functools.reduce(operator.rshift, parts) >> fm.Exit("out"), initial=initial)


def run(*parts, **initial):
    return model(*parts, **initial).run(trace=True, seed=1)


def test_the_time_before_the_start_is_part_of_the_wait():
    result = run(LINE, DESK, line=fm.Present([-30, -20, -10]))
    assert (result["line"].mean_wait, result.system.mean_residence) == (21, 22)
    assert result.service_level(25, "line") == pytest.approx(2 / 3)
    assert (result.system.inside_at_start, result.system.entered, result.system.left) == (3, 0, 3)


def test_time_averages_start_at_zero():
    result = run(LINE, DESK, line=fm.Present([-30, -20, -10]))
    assert (result["line"].mean_count, result.system.mean_count) == (1, 2)
    assert run(fm.Process("desk", 9), desk=fm.Present([-5]))["desk"].utilization == 1


def test_they_line_up_as_they_came_and_ahead_of_any_arrival():
    result = run(arrivals([0]), LINE, DESK, line=fm.Present([0, -5, -2]))
    assert list(exits(result)) == [2, 3, 1, 4]


def test_a_queues_order_holds_for_them():
    present = fm.Present([-3, -2, -1], attributes={"rank": [2, 0, 1]})
    queue = fm.Queue("line", order=lambda entity: entity["rank"])
    assert list(exits(run(queue, DESK, line=present))) == [2, 3, 1]


def test_one_in_service_keeps_its_server_from_one_who_has_waited_longer():
    result = run(LINE, fm.Process("desk", 5), line=fm.Present([-9]), desk=fm.Present([-2]))
    assert leaving(result) == [8, 3]


def test_a_stay_is_drawn_given_that_it_has_lasted_so_long():
    rest = leaving(run(delay(fm.Uniform(0, 10)), stay=fm.Present([-6] * 400)))
    assert max(rest) <= 4
    assert stats.kstest(rest, stats.uniform(0, 4).cdf).pvalue > 0.01


def test_unless_what_remains_is_given():
    assert leaving(run(delay(10), stay=fm.Present([-6, -6], remaining=[7, None]))) == [7, 4]


def test_one_in_service_has_its_staff():
    result = run(arrivals([0]), task("care", 5, NURSE), care=fm.Present([-2]))
    assert leaving(result) == [3, 8]


def test_one_in_service_waits_for_staff_who_are_off_duty():
    care = task("care", 5, fm.Pool("nurse", fm.Shifts({8: 1})))
    assert leaving(run(care, care=fm.Present([-2]))) == [11]


def test_those_in_an_oven_are_one_load():
    oven = fm.Process("oven", 10, batch=(1, 3))
    assert leaving(run(arrivals([0]), oven, oven=fm.Present([-4, -4]))) == [6, 6, 16]


def test_patience_and_transit_have_run_since_they_came():
    desk = fm.Process("desk", 50)
    assert leaving(run(fm.Queue("line", patience=9), desk, line=fm.Present([-5, -4]))) == [50, 5]
    assert leaving(run(fm.Queue("line", transit=3), line=fm.Present([-5, -1]))) == [0, 2]


@pytest.mark.parametrize(
    ("since", "left"),
    [([-5, -1], [5, 9]), ([-30, -20, -9], [0, 2, 4]), ([0, 0, 0], [6, 8, 10])],
)
def test_items_on_a_belt_are_as_far_along_as_their_time_and_the_others_allow(since, left):
    belt = fm.Conveyor("belt", length=10, speed=1, spacing=2)
    assert leaving(run(belt, belt=fm.Present(since))) == left


def test_items_that_start_on_a_belt_wait_from_when_they_would_have_reached_its_end():
    belt = fm.Conveyor("belt", length=10, speed=1, spacing=2)
    line = model(belt, fm.Process("desk", 7), belt=fm.Present([-10, -8, -6]))
    # The third is due at 4, stands until 9 behind the second, and gets the desk at 14.
    assert waits(line.run(), 3) == [("belt", "desk", 4, 5), ("belt", "desk", 9, 5)]
    assert waits(line.run(6), 3) == [("belt", "desk", 4, 2)]


def test_a_batchs_timeout_counts_the_time_before_the_start():
    tray = fm.Batch("tray", size=3, timeout=5)
    assert leaving(run(arrivals([1]), tray, tray=fm.Present([-2]))) == [3, 3]


def test_those_who_came_into_an_oven_together_are_one_load():
    oven = fm.Process("oven", 10, batch=(1, 3), servers=2)
    assert leaving(run(oven, oven=fm.Present([-4, -4, -1]))) == [6, 6, 9]


def test_a_function_that_draws_is_asked_until_it_gives_a_time_that_is_long_enough():
    stay = fm.Process("stay", lambda entity: entity.rng.uniform(0, 10), servers=None)
    left = leaving(run(stay, stay=fm.Present([-6] * 400)))
    assert stats.kstest(left, stats.uniform(0, 4).cdf).pvalue > 0.01


def test_those_in_a_batch_count_towards_it():
    assert leaving(run(arrivals([4]), fm.Batch("tray", size=3), tray=2)) == [4, 4, 4]


def test_they_hold_what_a_seize_on_the_way_would_have_given():
    parts = arrivals([0]), LINE, fm.Seize("admit", {BEDS: 1}), delay(10)
    assert entered(run(*parts, stay=fm.Present([-7, -1])), "admit") == {3: 3}
    assert entered(run(*parts, stay=fm.Present([-7, -1], holding={})), "admit") == {3: 0}


def test_and_nothing_that_a_release_would_have_taken():
    parts = arrivals([0]), fm.Seize("admit", {BEDS: 1}), fm.Release("free"), delay(10)
    assert entered(run(*parts, stay=5), "admit") == {6: 0}


def test_what_two_seizes_would_have_given_adds_up():
    parts = arrivals([0]), fm.Seize("admit", {BEDS: 1}), fm.Seize("more", {BEDS: 1}), delay(10)
    assert entered(run(*parts, stay=fm.Present([-7])), "admit") == {2: 3}


def test_ways_that_differ_only_in_what_is_released_agree():
    ways = [fm.Seize("attend", {NURSE: 1}), LINE]
    parts = arrivals([0]), fm.Seize("admit", {BEDS: 1}), ways, fm.Release("free", NURSE), delay(10)
    assert entered(run(*parts, stay=fm.Present([-7, -1])), "admit") == {3: 3}


def closed_loop():
    return fm.Model(LINE >> DESK >> delay(3) >> LINE, initial={"line": 2})


def test_a_closed_loop_needs_no_arrivals_and_no_exit():
    result = closed_loop().run(40)
    assert (result["desk"].utilization, result.system.mean_count) == (0.5, 2)


def test_each_run_of_a_model_starts_with_them():
    waiting = model(LINE, DESK, line=fm.Present([-30, -20, -10]))
    assert [waiting.run(seed=seed)["line"].mean_wait for seed in (1, 2)] == [21, 21]


ADMIT = arrivals([0]), fm.Seize("admit", {BEDS: 1}), delay(10)
REFUSALS = {
    "an unknown component": (lambda: model(LINE, DESK, dsk=1), "dsk"),
    "more than the servers": (lambda: model(DESK, desk=2), '"desk" has 2.*hold 1'),
    "more than the places": (lambda: model(fm.Queue("line", capacity=2), line=3), '"line" has 3'),
    "more than the belt": (
        lambda: model(fm.Conveyor("belt", length=4, speed=1, spacing=2), belt=3),
        '"belt" has 3',
    ),
    "more than the staff": (lambda: model(task("care", 1, NURSE), care=2), '"care".*"nurse"'),
    "more than the beds": (lambda: run(*ADMIT, stay=3), '"stay".*"beds"'),
    "an Exit": (lambda: model(arrivals([0]), out=1), '"out"'),
    "a time to come": (lambda: model(LINE, line=fm.Present([3])), "since"),
    "a negative count": (lambda: model(LINE, line=-1), "line"),
    "too few attributes": (
        lambda: model(LINE, line=fm.Present([0, 0], attributes={"kind": ["a"]})),
        "kind",
    ),
    "remaining in a Queue": (lambda: model(LINE, line=fm.Present(1, remaining=2)), "remaining"),
    "a stay that is too long": (
        lambda: run(delay(fm.Uniform(0, 10)), stay=fm.Present([-11])),
        '"stay".*11',
    ),
    "a fixed time that is past": (lambda: run(DESK, desk=fm.Present([-11])), '"desk".*11'),
    "unclear holdings": (
        lambda: model(arrivals([0]), [fm.Seize("admit", {BEDS: 1}), LINE], delay(1), stay=1),
        '"beds".*holding=',
    ),
    "a third way that differs": (
        lambda: model(
            arrivals([0]),
            [fm.Seize("admit", {BEDS: 1}), fm.Seize("attend", {NURSE: 1}), LINE],
            DESK,
            fm.Release("free", NURSE),
            delay(1),
            stay=1,
        ),
        '"beds".*holding=',
    ),
    "a By that is released in part": (
        lambda: model(
            arrivals([0], kind="a"),
            fm.Seize("admit", fm.By("kind", {"a": {BEDS: 1, NURSE: 1}})),
            fm.Release("free", NURSE),
            delay(1),
            stay=1,
        ),
        '"beds".*holding=',
    ),
    "a closed loop with no end": (lambda: closed_loop().run(), "until="),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_start_is_refused(case):
    write, message = REFUSALS[case]
    with pytest.raises(fm.ModelError, match=message):
        write()
