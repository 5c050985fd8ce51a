import numpy as np
import pytest

from flowmodel.analysis.experiments.detail import QuantileSketch
from flowmodel.analysis.flows.service import ServiceTimes
from flowmodel.analysis.flows.stays import Stays

RNG = np.random.default_rng


def kept_shares(starts, stays, targets):
    ids, end = np.arange(len(starts)), (starts + stays).max()
    times = ServiceTimes.of(Stays(ids, starts, starts + stays, stays, 0 * ids), "residence", end)
    return times.thinned(np.linspace(0, end, 501), 1).by_time(np.array(targets), 0).share


@pytest.mark.parametrize("size", [1, 2, 17, 1000])
def test_up_to_a_thousand_times_give_exact_answers(size):
    times = RNG(1).exponential(5, size).round(2)
    sketch = QuantileSketch.of(times)
    for percent in (0, 12.345, 50, 99.99, 100):
        assert sketch.percentile(percent) == pytest.approx(np.percentile(times, percent))
    targets = sorted([0, 0.005, 3.333, *times[:20], 1e6])
    assert list(kept_shares(0 * times, times, targets)) == [np.mean(times <= t) for t in targets]


def test_more_times_give_exact_usual_percentiles_and_shares_within_a_200th():
    times = RNG(2).lognormal(0, 2, 123_457)
    sketch = QuantileSketch.of(times)
    assert len(sketch.times) < 510
    for percent in (*range(101), 99.8, 99.9, 99.95, 99.99):
        assert sketch.percentile(percent) == pytest.approx(np.percentile(times, percent))
    targets = np.sort(np.quantile(times, RNG(3).random(300)))
    exact = [np.mean(times <= target) for target in targets]
    starts = RNG(4).uniform(0, 1e6, len(times))
    assert kept_shares(starts, times, targets) == pytest.approx(exact, abs=0.005)


def test_times_that_are_equal_but_for_the_clocks_rounding_give_exact_shares():
    starts, stays = RNG(4).uniform(0, 1e5, 5000), RNG(5).choice([0.1, 0.7, 5.3], 5000)
    targets = [0, 0.1, 0.69, 0.7, 3, 5.3]
    assert list(kept_shares(starts, stays, targets)) == [np.mean(stays <= t) for t in targets]
