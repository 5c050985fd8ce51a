import math

import pytest

import flowmodel as fm
from flowmodel.analysis.interval import Interval


@pytest.mark.parametrize(("confidence", "t"), [(0.95, 2.7764), (0.9, 2.1318), (0.99, 4.6041)])
def test_half_width_is_students_t_from_the_printed_tables(confidence, t):
    found = Interval([1, 2, 3, 4, 5], confidence)
    half = t * math.sqrt(2.5 / 5)
    assert (found.mean, found.sd**2, found.n) == pytest.approx((3, 2.5, 5))
    assert (found.low, found.high) == pytest.approx((3 - half, 3 + half), abs=1e-4)
    assert 3 + 0.99 * half in found
    assert 3 + 1.01 * half not in found


def test_nan_is_left_out_and_counted():
    found = Interval([1, math.nan, 3], 0.95)
    assert repr(found) == "2 ± 13 (95%: -11 to 15, n=2 of 3)"


def test_one_value_has_a_mean_but_no_interval():
    found = Interval([4.5], 0.95)
    assert repr(found) == "4.5 (no interval, n=1)"
    assert math.isnan(found.low)
    assert 4.5 not in found


def test_no_values_say_so():
    assert repr(Interval([math.nan] * 2, 0.95)) == "no value in any replication"


def test_equal_values_have_no_width_despite_rounding():
    found = Interval([0.1] * 7, 0.95)
    assert (found.low, found.high) == (0.1, 0.1)


def test_subtraction_pairs_the_values():
    found = Interval([11, 22, 33, math.nan], 0.95) - Interval([10, 20, 30, 40], 0.95)
    assert (found.mean, found.sd, found.n) == (2, 1, 3)


def test_unequal_numbers_of_replications_cannot_be_paired():
    with pytest.raises(fm.ModelError, match="got 3 and 2"):
        Interval([1, 2, 3], 0.95) - Interval([1, 2], 0.95)
