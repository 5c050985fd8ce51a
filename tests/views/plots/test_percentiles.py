"""The numbers that go with a histogram: `percentile` and `share_within`."""

import math

import pytest

import flowmodel as fm
from tests.views.plots.reading import delays


def test_percentile_is_of_those_that_left_in_the_window():
    result = delays([0, 6, 6, 6, 6, 99], [1, 10, 20, 30, 50, 999]).run(100, warmup=5)
    assert [result.percentile(percent) for percent in (0, 50, 100)] == [10, 25, 50]
    assert result.share_within(20, "hall") == 0.5


def test_wait_leaves_out_the_service():
    source = fm.Arrivals("in", fm.At([0, 0]))
    result = fm.Model(source >> fm.Queue("line") >> fm.Process("desk", 4) >> fm.Exit("out")).run()
    assert (result.percentile(100, of="wait"), result.share_within(0, of="wait")) == (4, 0.5)


def test_stay_of_exactly_the_target_is_within_it_late_in_a_run():
    result = delays([1e6 + 0.7 * number for number in range(50)], [0.3] * 50).run()
    assert result.share_within(0.3) == 1


def test_both_are_nan_if_nobody_came():
    result = delays([20], [99]).run(10)
    assert math.isnan(result.percentile(50))
    assert math.isnan(result.share_within(5))


def test_bad_arguments_are_refused():
    result = delays([0], [1]).run()
    with pytest.raises(fm.ModelError, match="from 0 to 100"):
        result.percentile(101)
    with pytest.raises(fm.ModelError, match="of must be"):
        result.share_within(1, of="delay")
