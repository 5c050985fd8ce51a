"""Belts that accumulate, and belts that stop."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, done, entered, exits, opens_at, run


def belt(length=10, spacing=4, speed=2, name="belt", **options):
    return fm.Conveyor(name, length=length, spacing=spacing, speed=speed, **options)


@pytest.mark.parametrize("accumulating", [True, False])
def test_items_board_a_spacing_apart_and_ride_for_length_over_speed(accumulating):
    result = run(arrivals([0, 0, 1, 9]), belt(12, accumulating=accumulating))
    assert entered(result, "belt") == {1: 0, 2: 2, 3: 4, 4: 9}
    assert exits(result) == {1: 6, 2: 8, 3: 10, 4: 15}
    assert (result["belt"].mean_residence, result["belt"].max_count) == (6, 3)


def test_an_item_that_would_not_fit_waits_until_the_head_is_off():
    # Three of 4 are too long for a belt of 10.
    assert entered(run(arrivals([0] * 4), belt()), "belt") == {1: 0, 2: 2, 3: 5, 4: 7}


def test_items_close_up_behind_a_blocked_head_and_a_full_belt_blocks_its_sender():
    # Three stand at 12, 8 and 4. From 20 they arrive 2 apart, and the fourth gets on at once.
    result = run(arrivals([0, 6, 12, 15]), belt(12), opens_at(20))
    assert done(result, "belt") == {1: 6, 2: 22, 3: 24, 4: 26}
    assert entered(result, "belt")[4] == 20
    # They are on the belt for 20, 16, 12 and 6, of which each rides for 6.
    assert (result["belt"].max_count, result["belt"].mean_wait) == (3, (14 + 10 + 6) / 4)


def test_an_item_that_has_not_yet_closed_up_is_not_delayed():
    assert exits(run(arrivals([0, 19]), belt(), opens_at(20))) == {1: 20, 2: 24}


@pytest.mark.parametrize(
    ("length", "spacing", "holds"), [(2.4, 1.2, 2), (0.3, 0.1, 3), (11, 4, 2), (3, 4, 1)]
)
@pytest.mark.parametrize("accumulating", [True, False])
def test_a_full_belt_holds_the_spacings_that_fit(length, spacing, holds, accumulating):
    conveyor = belt(length, spacing, accumulating=accumulating)
    assert run(arrivals([0] * 9), conveyor, opens_at(99), until=50)["belt"].inside == holds


def test_a_belt_that_does_not_accumulate_keeps_its_gaps():
    # It stands from 5 to 20 with 2 at position 2, so 3 can board only 1 after it restarts.
    result = run(arrivals([0, 4, 10]), belt(accumulating=False), opens_at(20))
    assert entered(result, "belt") == {1: 0, 2: 4, 3: 21}
    assert exits(result) == {1: 20, 2: 24, 3: 26}


def test_a_stopped_belt_takes_one_item_if_its_start_is_clear():
    result = run(arrivals([0, 10, 11]), belt(accumulating=False), opens_at(20))
    assert entered(result, "belt") == {1: 0, 2: 10, 3: 22}
    assert exits(result) == {1: 20, 2: 25, 3: 27}


def test_a_belt_reserves_nothing_ahead():
    # The machine is free for 2 at 1, although 1 is on its way. 1 waits at the end from 5 to 7.
    result = run([arrivals([0]) >> belt(), arrivals([1], "by hand")], fm.Process("machine", 6))
    assert entered(result, "machine") == {2: 1, 1: 7}
    assert result["machine"].reserved == 0


def test_an_item_that_walks_up_has_claimed_the_start():
    # 1 claims the start at 0 and boards at 3. It is clear again at 5.
    result = run(arrivals([0, 0]), fm.Path("walk", length=3, speed=1), belt())
    assert (entered(result, "walk"), entered(result, "belt")) == ({1: 0, 2: 5}, {1: 3, 2: 8})


def test_a_slow_belt_holds_back_the_fast_one_before_it():
    slow = belt(length=2, spacing=2, speed=0.5, name="slow")
    assert entered(run(arrivals([0, 0, 0]), belt(), slow), "slow") == {1: 5, 2: 9, 3: 13}


def test_arrivals_exactly_a_spacing_apart_all_get_on():
    source = fm.Arrivals("in", fm.Every(0.1, count=500), when_full="lose")
    assert run(source, belt(length=1, spacing=0.1, speed=1)).system.lost == 0


def test_an_item_that_comes_just_as_the_gap_opens_gets_on_although_its_timer_was_set_first():
    late = fm.Arrivals("late", fm.At([2]), when_full="lose")
    assert entered(run([arrivals([0]), late], belt()), "belt") == {1: 0, 2: 2}
