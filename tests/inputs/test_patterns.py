import math

import numpy as np
import pytest

import flowmodel as fm
from tests.shorthand import through, times


def arrivals(pattern, end=None, draws=None, **settings):
    result = through(at=pattern, **settings).run(end, seed=1, trace=True, draws=draws)
    return times(result, "in", "generate")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (fm.Every(3), [3, 6, 9]),
        (fm.Every(4, first=0), [0, 4, 8]),
        (fm.Every(3, first=1, count=2), [1, 4]),
        (fm.Every(3, count=0), []),
        (fm.Every(5), [5]),
        (fm.Every(fm.InOrder([1, 0, 2])), [1, 1, 3]),
        (fm.Every(fm.InOrder([1, 2]), first=0), [0, 1, 3]),
        (fm.Every(lambda last: last.id + 1), [1, 3, 6]),
        (fm.At([0.9, 0.2, 0.2]), [0.2, 0.2, 0.9]),
        (fm.At([]), []),
        (fm.Counts([0, 0], block=1, repeat=True), []),
        (fm.Rates([0], block=1, repeat=True), []),
    ],
    ids=repr,
)
def test_arrival_times_before_10_whoever_says_until(pattern, expected):
    assert arrivals(pattern, 10) == arrivals(pattern, until=10) == expected


def test_counts_with_unequal_blocks_repeat():
    pattern = fm.Counts([2, 0, 1], block=[4, 2, 8], repeat=True)
    draws = {"in.time": [0.75, 0.25, 0.5, 0.5, 0.0]}
    assert arrivals(pattern, 20, draws) == [1, 3, 10, 14, 16]


@pytest.mark.parametrize("settings", [{}, {"until": 21}])
def test_a_run_ends_with_its_last_departure_not_its_last_block(settings):
    model = through(at=fm.Counts([1, 0, len(settings), 0], block=10), **settings)
    assert model.run(draws={"in.time": [0.5, 0.5]}).end == 5


def test_rates_carry_an_unused_gap_over_a_quiet_block():
    # Exp(1) amounts of 1.5 and 2: one unit accrues in the first block, then 4 an hour.
    draws = {"in.time": [1 - math.exp(-amount) for amount in (1.5, 2, 9)]}
    pattern = fm.Rates([1, 0, 4], per=60, block=60)
    assert arrivals(pattern, draws=draws) == pytest.approx([127.5, 157.5])


def test_shares_by_block_follow_rates_too():
    source = fm.Arrivals(
        "in", fm.Rates([5, 5], block=10, repeat=True), route=fm.Shares([[1, 0], [0, 1]])
    )
    result = fm.Model(source >> [fm.Exit("a"), fm.Exit("b")]).run(40, seed=1, trace=True)
    assert set(np.array(times(result, "a")) // 10) == {0, 2}
    assert set(np.array(times(result, "b")) // 10) == {1, 3}


def test_a_timetable_keeps_each_rows_group_and_attributes():
    pattern = fm.At([5, 1, 5], groups=[1, 2, 1], attributes={"who": ["b", "a", "c"]})
    table = through(at=pattern).run().entities()
    assert list(zip(table["created"], table["who"], strict=True)) == [
        (1, "a"),
        (1, "a"),
        (5, "b"),
        (5, "c"),
    ]


def test_a_block_with_no_arrival_before_until_adds_no_time_on_duty():
    desk = fm.Process("desk", 1, servers=fm.Shifts({0: 1, 5: 5, 8: 1}))
    model = through(desk, at=fm.Counts([1, 1], block=10), until=17)
    result = model.run(draws={"in.time": [0.1, 0.9]})
    assert (result.end, result["desk"].utilization) == (2, 0.5)


@pytest.mark.parametrize("kind", [fm.Counts, fm.Rates])
def test_until_on_the_arrivals_only_cuts_a_schedule_short(kind):
    pattern = kind([0, 3, 0, 0, 2], block=2, repeat=True)
    assert arrivals(pattern, until=33) == arrivals(pattern, 33) != []
