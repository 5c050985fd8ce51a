import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import flowmodel as fm
from benchmarks.validation import answers
from flowmodel.analysis.fitting import curves


@pytest.fixture
def rng():
    return np.random.default_rng(12)


def test_estimates_and_aic_are_those_of_the_textbook(rng):
    x = rng.lognormal(1, 0.5, 2000)
    mu, sigma = np.log(x).mean(), np.log(x).std()
    found = fm.fit(x)
    assert isinstance(found.best, fm.LogNormal)
    assert found.best.mean == pytest.approx(np.exp(mu + sigma**2 / 2), rel=1e-3)
    aic = found.table()["aic"]
    assert aic["LogNormal"] == pytest.approx(
        4 - 2 * stats.lognorm.logpdf(x, sigma, 0, np.e**mu).sum()
    )
    assert aic["Exponential"] == pytest.approx(2 + 2 * len(x) * (np.log(x.mean()) + 1))
    assert aic.is_monotonic_increasing
    assert (found.fits, found.two_kinds, found.drifts) == (True, False, False)


@pytest.mark.parametrize(("ours", "truth"), answers.DISTRIBUTIONS, ids=lambda d: type(d).__name__)
def test_each_of_our_distributions_is_recovered(ours, truth):
    middles = (np.arange(7) + 0.5) / 7
    if hasattr(truth, "pdf"):
        assert ours.quantile(middles) == pytest.approx(truth.ppf(middles))
    assert answers.refitted(truth, seed=0)[1] < answers.UNSEEN_GAP


def test_the_distance_is_kolmogorov_and_smirnovs(rng):
    x = rng.gamma(2, 3, 200)
    expected = stats.kstest(x, stats.expon(0, x.mean()).cdf).statistic
    assert fm.fit(x).table().loc["Exponential", "distance"] == pytest.approx(expected)


def test_every_row_of_the_table_runs_in_a_model(rng):
    for distribution in fm.fit(rng.gamma(3, 1, 100)).table()["distribution"]:
        door = fm.Arrivals("door", fm.Every(10, count=200))
        result = fm.Model(door >> fm.Process("desk", distribution) >> fm.Exit("out")).run(seed=1)
        assert 2 < result["desk"].mean_residence < 7


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_of_time_does_not_change_the_fit(unit, rng):
    x = rng.triangular(2, 3, 9, 500)
    plain, scaled = fm.fit(x).best, fm.fit(x * unit).best
    assert type(plain) is type(scaled) is fm.Triangular
    assert scaled.mode / unit == pytest.approx(plain.mode, rel=0.01)


def test_whole_minutes_with_zeros_give_the_distribution_behind_them(rng):
    # As differences of clock times, which are not exact.
    start = rng.integers(0, 10_000, 3000) * 0.1
    found = fm.fit((start + (2.5 * rng.weibull(1.3, 3000)).round()) - start)
    assert isinstance(found.best, fm.Weibull)
    assert (found.best.shape, found.best.scale) == pytest.approx((1.3, 2.5), rel=0.04)
    assert "rounded to the nearest 1." in " ".join(repr(found).split())


@pytest.mark.slow
def test_censored_patience_is_not_underestimated(rng):
    patience, offered = rng.exponential(4, 4000), rng.exponential(1, 4000)
    seen, answered = np.minimum(patience, offered), offered < patience
    found = fm.fit(seen, censored=answered)
    exponential = found.table().loc["Exponential"]
    assert exponential["distribution"].mean == pytest.approx(seen.sum() / (~answered).sum(), 1e-3)
    assert exponential["fits"]
    assert not found.table().loc["Uniform", "fits"]


def test_two_kinds_are_told_and_nothing_fits(rng):
    x = rng.permutation(np.append(rng.normal(3, 0.4, 300), rng.normal(10, 1.5, 700)))
    found = fm.fit(x)
    assert (found.fits, found.two_kinds, found.drifts) == (False, True, False)
    assert found.best == fm.Empirical(x)
    words = " ".join(repr(found).split())
    assert "Nothing fits" in words
    assert "30% around 2.9" in words or "30% around 3.0" in words


def test_a_share_of_zeros_is_told_as_a_kind(rng):
    found = fm.fit(rng.permutation(np.append(np.zeros(200), rng.gamma(2, 2, 300))))
    assert "40% are 0" in repr(found)


@pytest.mark.parametrize("shape", [np.linspace(1, 1.4, 600), 1 + 0.4 * np.hanning(600)])
def test_a_trend_or_a_hump_is_told_as_drift(shape, rng):
    assert fm.fit(rng.gamma(6, 1, 600) * shape).drifts


def test_sorted_values_are_not_told_as_drift(rng):
    assert not fm.fit(np.sort(rng.gamma(6, 1, 100))).drifts


def test_a_few_different_values_stay_as_they_are():
    found = fm.fit([5, 10, 15, 10] * 10)
    assert isinstance(found.best, fm.Empirical)
    assert "only 3 different values" in repr(found)


@pytest.mark.slow
def test_small_samples_of_a_long_tail_seldom_pass_for_uniform(rng):
    found = [fm.fit(rng.lognormal(0, 0.6, 12)).best for _ in range(10)]
    assert sum(isinstance(best, fm.Uniform) for best in found) <= 2


def test_a_distribution_whose_mean_overflows_is_left_out(rng):
    assert "LogNormal" not in fm.fit(rng.gamma(0.02, 1, 500)).table().index


TEN = [1.0, 2, 3, 4, 5, 6, 7, 8, 9, 10]


@pytest.mark.parametrize(
    ("observations", "message"),
    [
        ([*TEN, -2], "1 of the 11 observations is negative; the first, at position 10, is -2"),
        ([None, *TEN, np.nan], "2 of the 12 observations are missing; the first, at position 0"),
        (pd.Series([*TEN, None], range(5, 16), "Float64", "talk"), '"talk" is missing.*row 15'),
        ([*TEN, "7"], "not a number; the first, at position 10, is '7'"),
        ([*TEN, True], "not a number"),
        ([*TEN, np.inf], "infinite"),
        (pd.to_timedelta(TEN, unit="s"), "time span.*time_unit"),
        (np.arange(10).astype("timedelta64[s]"), "time span"),
        (TEN[:9], "at least 10 observations; got 9"),
        ([], "at least 10 observations; got 0"),
        ([4] * 20, "every observation is 4"),
        ([1e9 + value for value in TEN], "every observation is 1e.09"),
        ([0] * 20, "every observation is 0"),
        (pd.DataFrame({"a": TEN}), "one column of a table; got a DataFrame"),
        ("calls.csv", "a list of numbers"),
    ],
)
def test_bad_observations_are_refused_by_name(observations, message):
    with pytest.raises(fm.ModelError, match=message):
        fm.fit(observations)


def test_bad_censoring_is_refused():
    with pytest.raises(fm.ModelError, match="True or False for each of the 10"):
        fm.fit(TEN, censored=[False])
    with pytest.raises(fm.ModelError, match="10 observations that are not censored; got 9"):
        fm.fit(TEN, censored=[True] + [False] * 9)


def test_the_plot_has_a_histogram_of_area_one_and_dots_near_the_line(rng):
    histogram, quantiles = fm.fit(rng.uniform(2, 6, 1000), time_unit="min").plot()
    heights, edges, _ = histogram.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(1)
    assert histogram.get_xlabel() == "Duration (min)"
    expected, observed = quantiles.get_lines()[1].get_data()
    assert np.abs(expected - observed).max() < 0.2
    plt.close(histogram.figure)


def test_a_fit_can_be_pickled(rng):
    found = fm.fit(rng.exponential(1, 50))
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


@pytest.mark.parametrize(("rounded", "record"), [("down", np.floor), ("up", np.ceil)])
def test_minutes_that_were_cut_off_or_rounded_up_give_the_true_mean(rounded, record):
    true = np.random.default_rng(1).gamma(2.5, 1.2, 2000)
    found = fm.fit(record(true), rounded=rounded)
    assert found.fits and found.best.average() == pytest.approx(true.mean(), abs=0.03)
    assert f"rounded {rounded} to a multiple of 1" in " ".join(repr(found).split())


def test_the_printout_says_that_it_assumed_the_nearest_minute():
    minutes = np.floor(np.random.default_rng(1).gamma(2.5, 1.2, 200))
    assert 'nearest 1. If they were cut off, give rounded="down"' in " ".join(
        repr(fm.fit(minutes)).split()
    )
    with pytest.raises(fm.ModelError, match="not multiples of any step"):
        fm.fit(np.sqrt(np.arange(2, 30)), rounded="down")


def test_a_fitted_normal_states_the_mean_and_sd_of_the_data():
    data = np.random.default_rng(1).gamma(2, 3, 500)
    normal = fm.fit(pd.to_timedelta(data, "min"), time_unit="min").table().distribution["Normal"]
    assert normal.mean == pytest.approx(data.mean(), rel=0.02)
    assert normal.sd == pytest.approx(data.std(), rel=0.1)


@pytest.mark.parametrize(
    ("curve", "peer"),
    [
        (curves.gamma(0.6, 2), stats.gamma(0.6, 0, 2)),
        (curves.log_normal(0.5, 3), stats.lognorm(0.5, 0, 3)),
        (curves.weibull(1.7, 4), stats.weibull_min(1.7, 0, 4)),
        (curves.cut_normal(3, 2, 1), stats.truncnorm(-1, np.inf, 3, 2)),
        (curves.uniform(1, 6), stats.uniform(1, 5)),
        (curves.triangular(1, 2, 6), stats.triang(0.2, 1, 5)),
        (curves.triangular(1, 1, 6), stats.triang(0, 1, 5)),
        (curves.triangular(1, 6, 6), stats.triang(1, 1, 5)),
    ],
)
def test_the_fitted_curves_are_scipys(curve, peer):
    x = np.array([0.5, 1, 1.5, 2, 4, 6, 9])
    assert curve.above(x) == pytest.approx(peer.sf(x))
    assert curve.log_density(x) == pytest.approx(peer.logpdf(x))
