"""The mean of a duration, what is left of it, and multiples of durations and patterns."""

import math
from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import flowmodel as fm
from flowmodel.inputs.durations import mean_of, mean_reader, remaining_sampler, scaled
from flowmodel.inputs.quantities import duration_sampler, maybe_endless
from flowmodel.inputs.routing import Workload
from flowmodel.inputs.streams import Streams
from flowmodel.timescale import Timescale


class Job(dict):
    id, parts, context = 1, None, SimpleNamespace(drew=False)


@dataclass(frozen=True)
class Squared(fm.Distribution):
    def check_parameters(self, where):
        pass

    def quantile(self, u):
        return 12 * u**2


def stream(draws=None, now=0):
    supplied = {} if draws is None else {"time": draws}
    return Streams(1, supplied, SimpleNamespace(now=now)).open("time", 'Process "stay": time')


PEERS = [
    (fm.Exponential(4), stats.expon(scale=4)),
    (fm.Uniform(0, 10), stats.uniform(0, 10)),
    (fm.Triangular(1, 3, 9), stats.triang(0.25, 1, 8)),
    (fm.LogNormal(math.exp(1.5), math.sqrt(math.e**4 - math.e**3)), stats.lognorm(1, 0, math.e)),
    (fm.Normal(10, 1), stats.norm(10, 1)),
    (fm.Gamma(6, 3), stats.gamma(4, scale=1.5)),
    (fm.Erlang(6, 3), stats.gamma(3, scale=2)),
    (fm.Weibull(0.7, 5), stats.weibull_min(0.7, scale=5)),
    (Squared(), stats.powerlaw(0.5, scale=12)),
    (stats.lomax(3, scale=8), stats.lomax(3, scale=8)),
]
SHARES = np.array([0.01, 0.3, 0.5, 0.99])


@pytest.mark.parametrize(("ours", "peer"), PEERS)
@pytest.mark.parametrize("factor", [1, 1.1])
def test_mean_draws_and_remainder_agree_with_scipy(ours, peer, factor):
    ours = ours if factor == 1 else scaled(ours, factor)
    assert mean_of(ours) == pytest.approx(peer.mean() * factor)
    draw = duration_sampler(ours, stream(SHARES))
    assert [draw(Job()) for _ in SHARES] == pytest.approx(peer.ppf(SHARES) * factor)
    left = remaining_sampler(ours, stream(SHARES))
    expected = peer.isf(peer.sf(6 / factor) * (1 - SHARES)) * factor - 6
    assert [left(Job(), 6) for _ in SHARES] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("duration", "age", "left"),
    [
        (fm.Uniform(0, 10), 6, 1),
        (fm.Exponential(1), 500, -math.log(0.75)),
        (10, 6, 4),
        (10, 10, 0),
        (lambda job: 9, 6, 3),
        (fm.Empirical([1, 6, 7, 20]), 6, 1),
        (fm.Pick({2: 0.9, 8: 0.02, 9: 0.08}), 6, 3),
        (fm.By("kind", {"a": 1, "b": fm.Uniform(0, 10)}), 6, 1),
        (fm.ByTime({0: 7, 12: 20}, 24), 6, 14),
        (fm.InOrder([8]), 6, 2),
    ],
)
def test_what_is_left_at_the_first_quartile(duration, age, left):
    assert remaining_sampler(duration, stream([0.25]))(Job(kind="b"), age) == pytest.approx(left)


def test_a_draw_of_your_own_is_repeated_until_it_is_long_enough():
    left = remaining_sampler(fm.Draw(lambda job, rng: rng.uniform(0, 10)), stream())
    assert stats.kstest([left(Job(), 6) for _ in range(300)], stats.uniform(0, 4).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    "duration",
    [5, fm.Uniform(0, 5), fm.Empirical([1, 5]), stats.uniform(0, 5), fm.Pick({5: 1, 9: 0})],
)
def test_a_stay_that_is_longer_than_its_duration_allows_is_refused(duration):
    with pytest.raises(fm.ModelError, match=r'"stay".*entity 1.*lasted 6 already.*remaining='):
        remaining_sampler(duration, stream())(Job(), 6)


def test_by_time_follows_the_clock_and_wraps_round():
    by_hour = fm.ByTime({8: fm.Uniform(4, 4), 17: fm.By("kind", {"a": 6})}, 24)
    for read in (duration_sampler, mean_reader):
        found = [read(by_hour, stream(now=now))(Job(kind="a")) for now in (0, 8, 16.9, 17, 32)]
        assert found == [6, 4, 4, 6, 4]
    with pytest.raises(fm.ModelError, match=r'"desk".*no duration before time 8'):
        fm.Process("desk", fm.ByTime({8: 1}))


def test_by_time_serves_in_a_model():
    desk = fm.Process("desk", fm.ByTime({0: 1, 10: 5}) * 2)
    result = fm.Model(fm.Arrivals("in", fm.At([0, 10])) >> desk >> fm.Exit("out")).run()
    assert result["desk"].mean_residence == 6


def test_a_routing_knows_each_step_and_the_work_left():
    steps = [("lathe", fm.Uniform(2, 4)), ("mill", lambda job: job["size"]), ("lathe", 1)]
    routing = fm.Routing("part", {"gear": steps, "plate": [("saw", fm.Draw(max))]})
    assert routing.stations == ("lathe", "mill", "saw")
    work, job = Workload(routing, stream()), Job(part="gear", size=4)
    assert [work.step_time(job, "gear", step) for step in range(3)] == [3, 4, 1]
    assert [work.work_left(job, "gear", step) for step in range(4)] == [8, 5, 1, 0]
    with pytest.raises(fm.ModelError, match=r"'bolt'.*only for \"gear\", \"plate\""):
        work.kind(Job(part="bolt"))
    with pytest.raises(fm.ModelError, match=r"the mean of Draw.* is not known"):
        work.step_time(job, "plate", 0)
    with pytest.raises(fm.ModelError, match="Shop: step 2 of 'gear': the duration must be"):
        fm.Routing("part", {"gear": [("lathe", 1), ("mill", -1)]}).check("Shop")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (fm.LogNormal(6, 4), fm.LogNormal(9, 6)),
        (fm.Weibull(2, 10), fm.Weibull(2, 15)),
        (fm.By("kind", {"a": 2}, fm.Erlang(4, 2)), fm.By("kind", {"a": 3}, fm.Erlang(6, 2))),
        (fm.Pick({2: 0.5, 4: 0.5}), fm.Pick({3: 0.5, 6: 0.5})),
        (fm.Rates([2, 4], block=60), fm.Rates([3, 6], block=60)),
        (fm.Counts([1, 1, 0, 1, 1], 60), fm.Counts([2, 1, 0, 2, 1], 60)),
        (fm.Every(fm.Exponential(3), count=10), fm.Every(fm.Exponential(2), count=15)),
        (
            fm.At([1, 2], attributes={"k": ["a", "b"]}),
            fm.At([1, 1, 2], attributes={"k": ["a", "a", "b"]}),
        ),
        (fm.At([1, 2], groups=[2, 4]), fm.At([1, 2], groups=[3, 6])),
        (fm.OnDemand(10), fm.OnDemand(15)),
    ],
)
def test_a_multiple_has_longer_times_or_more_arrivals(given, expected):
    assert given * 1.5 == 1.5 * given == np.float64(1.5) * given == scaled(given, 1.5) == expected


@pytest.mark.parametrize("factor", [0, -1, math.nan, "2", fm.Exponential(1)])
def test_a_factor_must_be_a_number_above_0(factor):
    with pytest.raises(fm.ModelError, match=r"multiplies Exponential\(mean=2\) must be"):
        fm.Exponential(2) * factor


def test_a_function_may_return_a_timedelta_if_there_is_a_unit():
    def patience(job):
        return timedelta(seconds=90)

    in_minutes = Streams(1, {}, SimpleNamespace(now=0), Timescale("min")).open("time", "")
    assert duration_sampler(patience, in_minutes, maybe_endless)(Job()) == 1.5
    with pytest.raises(fm.ModelError, match=r'"stay".*entity 1.*time_unit'):
        duration_sampler(patience, stream(), maybe_endless)(Job())


def test_only_durations_can_be_multiplied():
    with pytest.raises(fm.ModelError, match=r"Pick \* 2: each key .* got 'a'"):
        fm.Pick({"a": 1}) * 2
