import numpy as np
import pytest

from flowmodel.analysis.spread import Spread

RNG = np.random.default_rng


@pytest.mark.parametrize("size", [1, 2, 17, 1000])
def test_up_to_a_thousand_times_give_exact_answers(size):
    times = RNG(1).exponential(5, size).round(2)
    spread = Spread.of(times, 100)
    for percent in (0, 12.345, 50, 99.99, 100):
        assert spread.percentile(percent) == pytest.approx(np.percentile(times, percent))
    for target in (0, 0.005, 3.333, *times[:20], 1e6):
        assert spread.share_within(target) == np.mean(times <= target)


def test_more_times_give_exact_usual_percentiles_and_shares_within_a_500th():
    times = RNG(2).lognormal(0, 2, 123_457)
    spread = Spread.of(times, 1e6)
    assert len(spread.times) < 1010
    for percent in (*range(101), 99.8, 99.9, 99.95, 99.99):
        assert spread.percentile(percent) == pytest.approx(np.percentile(times, percent))
    targets = np.quantile(times, RNG(3).random(300))
    exact = [np.mean(times <= target) for target in targets]
    assert spread.shares_within(targets) == pytest.approx(exact, abs=0.002)


def test_times_that_are_equal_but_for_the_clocks_rounding_give_exact_shares():
    starts, stays = RNG(4).uniform(0, 1e5, 50_000), RNG(5).choice([0.1, 0.7, 5.3], 50_000)
    spread = Spread.of((starts + stays) - starts, 1e5)
    for target in (0, 0.1, 0.69, 0.7, 3, 5.3):
        assert spread.share_within(target) == np.mean(stays <= target)
