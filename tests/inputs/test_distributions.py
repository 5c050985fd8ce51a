import math
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import flowmodel as fm
from tests.shorthand import through, times

SIGMA = math.sqrt(math.log(1 + (2 / 5) ** 2))


def normal_like(peer):
    return fm.Normal(peer.mean(), peer.std(), peer.support()[0]), peer


TWINS = [
    (fm.Exponential(mean=4), stats.expon(scale=4)),
    (fm.Uniform(2, 5), stats.uniform(2, 3)),
    (fm.Triangular(5, 8, 15), stats.triang(0.3, 5, 10)),
    (fm.Triangular(1, 1, 3), stats.triang(0, 1, 2)),
    (fm.LogNormal(mean=5, sd=2), stats.lognorm(SIGMA, scale=5 / math.exp(SIGMA**2 / 2))),
    (fm.Erlang(mean=6, k=3), stats.erlang(3, scale=2)),
    (fm.Gamma(mean=6, sd=3), stats.gamma(4, scale=1.5)),
    (fm.Weibull(shape=1.5, scale=7), stats.weibull_min(1.5, scale=7)),
    normal_like(stats.truncnorm(-0.5, math.inf, 1, 2)),
    normal_like(stats.truncnorm(3, math.inf, 27, 1)),
    (fm.Empirical([3, 1, 2, 4]), stats.randint(1, 5)),
    (stats.chi2(3), stats.chi2(3)),
]


def durations(duration, count, **run):
    model = through(fm.Process("delay", time=duration, servers=None), at=[0] * count)
    return model.run(**run).entities()["left"].to_numpy()


@pytest.mark.parametrize(("ours", "twin"), TWINS, ids=lambda d: type(d).__name__)
def test_supplied_draws_give_scipys_quantiles(ours, twin):
    draws = [0.001, 0.1, 0.3, 0.6, 0.9, 0.999]
    assert durations(ours, 6, draws={"delay.time": draws}) == pytest.approx(twin.ppf(draws))


@pytest.mark.parametrize("kind", [fm.LogNormal, fm.Gamma])
def test_mean_and_sd_are_those_of_the_duration(kind):
    drawn = durations(kind(mean=5, sd=2), 20_000, seed=1)
    assert drawn.mean() == pytest.approx(5, abs=4 * 2 / math.sqrt(20_000))
    assert drawn.std() == pytest.approx(2, rel=0.04)


def test_a_function_sees_id_created_and_now():
    seen = []
    desk = fm.Process("desk", time=lambda e: seen.append((e.id, e.created, e.now)) or 5)
    through(desk, at=[1, 2]).run()
    assert seen == [(1, 1, 1), (2, 2, 6)]


def test_draw_follows_the_seed():
    draw = fm.Draw(lambda entity, generator: generator.integers(100))
    first, again, other = (durations(draw, 9, seed=seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_in_order_starts_afresh_in_each_run_and_keeps_its_own_copy():
    given = [3, 1]
    model = through(fm.Process("desk", time=fm.InOrder(given)), at=np.array([0, 0]))
    given[0] = 99
    assert [times(model.run(trace=True), "out") for _ in range(2)] == [[3, 4], [3, 4]]


def test_adding_a_component_changes_no_others_numbers():
    gap, desk = fm.Every(fm.Exponential(5), count=20), fm.Process("desk", fm.Exponential(1))
    alone = through(desk, at=gap).run(seed=3, trace=True)
    extra = fm.Process("extra", fm.Exponential(1), servers=None)
    longer = through(desk, extra, at=gap).run(seed=3, trace=True)
    assert times(alone, "desk", "ready") == times(longer, "desk", "ready")
    assert longer["extra"].mean_residence != pytest.approx(longer["desk"].mean_residence)


def test_a_run_without_a_seed_reports_one_that_repeats_it():
    model = through(at=fm.Every(fm.Exponential(1), count=5))
    first = model.run(trace=True)
    assert model.run(seed=first.seed, trace=True).trace == first.trace
    assert model.run(seed=first.seed + 1, trace=True).trace != first.trace


@pytest.mark.parametrize(
    ("time", "draws", "message"),
    [
        (lambda e: 1 / (e.id - 2) ** 2, None, "for entity 2 at time 7: .* ZeroDivisionError"),
        (lambda e: 2 - e.id * 1.5, None, "for entity 2 at time 7 .*got -1.0"),
        (lambda e: math.nan, None, "for entity 1 at time 3 .*got nan"),
        (lambda e: math.inf, None, "for entity 1 at time 3 .*got inf"),
        (lambda e: None, None, "for entity 1 at time 3 .*got None"),
        (lambda e: "5", None, "for entity 1 at time 3 .*got '5'"),
        (stats.norm(-50, 1), None, "for entity 1 at time 3 .*got -"),
        (fm.InOrder([1]), None, "for entity 2 at time 7: InOrder ran out"),
        (fm.Exponential(1), {"desk.time": [0.5]}, '"desk.time" ran out at time 7'),
        (fm.Draw(lambda e, g: 1), {"desk.time": [0.5]}, "cannot supply"),
    ],
)
def test_a_bad_duration_in_a_run_is_reported_with_its_place(time, draws, message):
    with pytest.raises(fm.ModelError, match=f'Process "desk": time.*{message}'):
        through(fm.Process("desk", time=time), at=[3, 7]).run(draws=draws)


def test_a_scipy_histogram_gives_durations_spread_over_its_bins():
    histogram = stats.rv_histogram(([1, 3], [0, 10, 20]))
    draws = {"delay.time": [0.125, 0.25, 0.625]}
    assert durations(histogram, 3, draws=draws) == pytest.approx([5, 10, 15])


def test_a_scipy_table_of_values_gives_only_those_values():
    table = stats.rv_discrete(values=([2, 7.5], [0.25, 0.75]))
    draws = {"delay.time": [0, 0.2, 0.3, 1]}
    assert durations(table, 4, draws=draws).tolist() == [2, 2, 7.5, 7.5]
    assert through(at=fm.Every(table, count=3)).run(seed=1).system.left == 3


@pytest.mark.parametrize(
    "given",
    [stats.expon, stats.gamma, stats.gamma(-1), stats.expon(scale=[1, 2]), stats.expon(10**400)],
    ids=["family", "family with a shape", "bad shape", "several", "vast"],
)
def test_a_scipy_distribution_without_valid_parameters_is_refused(given):
    with pytest.raises(fm.ModelError, match="SciPy distribution with valid parameters"):
        fm.Process("desk", given)


def test_a_distribution_of_ones_own_needs_only_two_methods():
    @dataclass(frozen=True)
    class Pareto(fm.Distribution):
        least: float

        def check_parameters(self, where):
            if self.least <= 0:
                raise fm.ModelError(f"{where} least must be above 0.")

        def quantile(self, u):
            return self.least / (1 - u)

    assert durations(Pareto(2), 2, draws={"delay.time": [0.5, 0.75]}).tolist() == [4, 8]
    with pytest.raises(fm.ModelError, match='Process "desk": time: Pareto\'s least'):
        fm.Process("desk", Pareto(0))


@pytest.mark.slow
def test_a_seed_gives_the_same_trace_in_another_interpreter():
    script = (
        "import flowmodel as fm\n"
        "door = fm.Arrivals('in', fm.Every(fm.Exponential(5), count=20))\n"
        "model = fm.Model(door >> fm.Process('desk', fm.Weibull(2, 4)) >> fm.Exit('out'))\n"
        "trace = repr(list(model.run(seed=7, trace=True).trace))\n"
    )
    here = {}
    exec(script, here)
    there = subprocess.check_output(
        [sys.executable, "-c", script + "print(trace)"],
        cwd=Path(fm.__file__).parents[1],
        env=os.environ | {"PYTHONHASHSEED": "123"},
        text=True,
    )
    assert there.strip() == here["trace"]


@pytest.mark.parametrize(
    ("mean", "sd", "least"), [(5, 4, 0), (10, 2, 0), (10, 1.99, 8), (90, 1, 0)]
)
def test_a_normals_draws_have_its_mean_and_sd(mean, sd, least):
    draws = fm.Normal(mean, sd, least).quantile((np.arange(200_000) + 0.5) / 200_000)
    assert (draws.mean(), draws.std()) == pytest.approx((mean, sd), rel=2e-4)
    assert draws.min() >= least


def test_a_normal_that_no_durations_can_have_is_refused():
    with pytest.raises(fm.ModelError, match=r"sd must be below .* 2, .* got 5.*LogNormal or Gamma"):
        fm.Process("p", fm.Normal(10, 5, minimum=8))
