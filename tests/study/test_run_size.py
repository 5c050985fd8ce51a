import math

import pytest
from scipy import stats

import flowmodel as fm
from tests.shorthand import through


def model(pattern, **arrivals):
    """One that fails at its first entity, should a refusal come too late."""
    return through(at=pattern, on_enter=lambda entity: pytest.fail("the run began"), **arrivals)


@pytest.mark.parametrize(
    ("pattern", "arrivals", "until"),
    [
        (fm.Every(1e-9), {}, 1000),
        (fm.Every(5e-324), {}, 1),
        (fm.Every(fm.Exponential(1e-6)), {"until": 1e6}, None),
        (fm.Every(stats.expon(scale=1e-6)), {}, 1e6),
        (fm.Every(1, count=10**12), {}, None),
        (fm.Every(1), {"group": 10**6}, 1e6),
        (fm.Rates([1e6], block=1, repeat=True), {}, 1e6),
        (fm.Counts([10**6] * 20_000, 1), {}, None),
        (fm.At(range(20_000), groups=[10**6] * 20_000), {}, None),
    ],
)
def test_a_run_with_far_too_many_entities_is_refused_before_it_starts(pattern, arrivals, until):
    with pytest.raises(fm.ModelError, match=r'Arrivals "in": about .* limit for a run.*time unit'):
        model(pattern, **arrivals).run(until, record=False)


def test_what_cannot_be_recorded_or_traced_is_refused_in_any_kind_of_run():
    busy = model(fm.Every(0.001))
    with pytest.raises(fm.ModelError, match=r"about 1e\+09 entities.*record=False"):
        busy.run(1e6)
    with pytest.raises(fm.ModelError, match="record=False"):
        busy.replicate(2, until=1e6, jobs=1)
    with pytest.raises(fm.ModelError, match=r"about 1e\+07 entities.*trace"):
        busy.start(trace=True).run(1e4)


@pytest.mark.parametrize(
    ("pattern", "arrivals"),
    [
        (fm.Every(1e-9, count=3), {}),
        (fm.Every(1), {"until": 3.5}),
        (fm.Every(1e-9, first=2e15), {}),
        (fm.Counts([3], 1), {}),
        (fm.At([1, 2e15], groups=[1, 5 * 10**6]), {}),
    ],
)
def test_a_distant_until_is_no_obstacle_to_few_arrivals(pattern, arrivals):
    assert through(at=pattern, **arrivals).run(1e15, trace=True).system.entered <= 3


@pytest.mark.parametrize(
    ("pattern", "mean"),
    [
        (fm.Every(fm.Exponential(2), first=50), 100),
        (fm.Every(fm.LogNormal(1, 100)), 250),
        (fm.Rates([60, 0], block=[10, 90], per=60, repeat=True), 30),
        (fm.Counts([10, 30, 8], 100), 44),
    ],
)
def test_the_estimate_is_never_above_the_true_mean(pattern, mean):
    assert 0 < pattern.expected(250) <= mean
    assert isinstance(pattern, fm.Every) or math.isclose(pattern.expected(250), mean)


def test_a_seed_may_be_of_any_size():
    assert through().run(seed=10**400).seed == 10**400
