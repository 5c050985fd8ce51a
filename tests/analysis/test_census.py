import math
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm
from tests.shorthand import through
from tests.study.models import clinic, runs_alone
from tests.views.plots.reading import delays, legend, points

NAN = math.nan
#: Stays from 0 to 10, from 2 to 5, from 5 on, and from 7 to 7.
COUNTED = [[0, 1, 0, 0, 1], [5, 2, 2.5, 5, 0.5], [10, 1, 5, 5, 0], [15, 1, 10, 10, 0]]


def hall(**clock):
    return delays([0, 2, 5, 7], [10, 3, 99, 0], {"kind": list("abab")}, **clock)


def test_a_moment_shows_the_state_after_its_events():
    table = hall().run(15).census("hall", every=5, within=4)
    assert list(table) == ["time", "count", "mean_age", "max_age", "share_within"]
    assert table.values.tolist() == COUNTED
    assert hall().run(15).census(every=5, within=5)["share_within"].tolist() == [1, 1, 1, 0]


def test_it_starts_after_the_warmup_and_an_empty_place_has_no_ages():
    table = hall().run(9, warmup=3).census(every=4, by="kind").set_index("kind")
    assert table.loc["a"].values.tolist() == [[3, 1, 3, 3], [7, 2, 4.5, 7]]
    assert np.array_equal(table.loc["b"], [[3, 1, 1, 1], [7, 0, NAN, NAN]], equal_nan=True)


def test_an_event_within_rounding_of_a_moment_comes_before_it():
    model = through(fm.Process("hall", 0.1, servers=None), at=fm.Every(0.1, first=0))
    table = model.run(9.95).census(every=0.1, within=0)
    assert set(table["count"]) == set(table["share_within"]) == {1} and len(table) == 100


def test_a_log_has_the_same_census_and_occupancy():
    rows = pd.DataFrame({"in": [0, 2, 5, 7], "out": [10, 5, 104, 7]})
    log = fm.read_observed(rows, entered="in", left="out", time_unit="min", numbers="min", until=15)
    assert log.census(every=5, within=4).values.tolist() == COUNTED
    assert log.occupancy().tolist() == hall().run(15).occupancy().tolist() == [0, 7 / 15, 8 / 15]


def test_lengths_may_be_timedeltas_and_moments_have_clock_times():
    model = hall(time_unit="h", start_time="2026-03-02")
    asked = {"every": timedelta(hours=5), "within": timedelta(minutes=240)}
    table = model.run(15).census(**asked)
    assert table.iloc[:, :5].values.tolist() == COUNTED
    assert table["clock_time"][1] == pd.Timestamp("2026-03-02 05:00")
    shares = model.replicate(2, until=15).census(**asked).query("figure == 'share_within'")
    assert shares["mean"].tolist() == [1, 0.5, 0, 0]


@pytest.mark.parametrize("until", [240, 7200], ids=["with records", "condensed"])
def test_replications_give_the_mean_of_their_runs_with_its_interval(until):
    runs = clinic().replicate(3, until=until, warmup=60, seed=1)
    alone = runs_alone(clinic(), runs)
    each = pd.concat([run.census(every=60, within=6) for run in alone]).groupby("time")
    for figure, found in runs.census(every=60, within=6).groupby("figure"):
        assert found["time"].tolist() == list(range(60, until + 1, 60))
        assert np.allclose(found["mean"], each[figure].mean(), equal_nan=True)
        assert np.allclose(found["sd"], each[figure].std(), equal_nan=True, atol=1e-5)
    assert np.allclose(runs.occupancy("nurse"), sum(run.occupancy("nurse") for run in alone) / 3)


def test_a_replication_is_empty_after_its_own_end():
    runs = through(fm.Process("hall", fm.Pick({3: 0.5, 2500: 0.5}))).replicate(8, seed=1)
    long = np.mean(runs.end.values == 2500)
    counts = runs.census(every=1000).query("figure == 'count'")["mean"]
    assert counts.tolist() == [1, long, long] and 0 < long < 1


@pytest.mark.slow
def test_of_very_many_stays_only_the_share_is_sampled():
    model = through(fm.Process("list", fm.Exponential(20), servers=None), at=fm.Every(0.005))
    runs = model.replicate(1, until=200, seed=1)
    whole = runs.rerun(0, trace=False).census(every=20, within=18)
    kept = runs.census(every=20, within=18).pivot(index="time", columns="figure", values="mean")
    for figure in ("count", "mean_age", "max_age"):
        assert np.allclose(kept[figure], whole[figure], equal_nan=True)
    assert np.allclose(kept["share_within"], whole["share_within"], atol=0.03, equal_nan=True)


def test_occupancy_goes_up_to_full_even_if_that_never_happens():
    beds = fm.Pool("beds", 4)
    model = through(fm.Queue("line", capacity=3), fm.Process("stay", 4, needs={beds: 1}), at=[1, 3])
    for source in (model.run(10), model.replicate(2, until=10)):
        assert source.occupancy("beds").to_dict() == {0: 0.4, 1: 0.4, 2: 0.2, 3: 0, 4: 0}
        assert source.occupancy("line").to_dict() == {0: 1, 1: 0, 2: 0, 3: 0}


def test_the_plot_of_a_run_is_its_census():
    result = hall().run(15)
    assert points(result.plot_census(every=5).lines[0]) == [(0, 1), (5, 2), (10, 1), (15, 1)]
    ax = result.plot_census(every=5, within=4, target=0.92, label="today")
    assert list(ax.lines[1].get_ydata()) == [1, 0.5, 0, 0] and legend(ax) == ["target 92%", "today"]


def test_the_plot_of_replications_has_the_intervals_as_its_band():
    runs = clinic(1).replicate(4, until=300, seed=1)
    table = runs.census(every=60).query("figure == 'count'")
    ax = runs.plot_census(every=60)
    assert list(ax.lines[0].get_ydata()) == table["mean"].tolist()
    corners = ax.collections[0].get_paths()[0].vertices
    assert {*corners[corners[:, 0] == 300, 1]} == {*table.iloc[-1][["low", "high"]]}
    assert len(runs.rerun(0).plot_census(ax=ax).lines) == 2


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda source: source.census(every=0), "every must be"),
        (lambda source: source.census(every=5, within=-1), "within must be"),
        (lambda source: source.census("hal"), 'no "hal"'),
        (lambda source: source.census(every=1e-9), "limit is|every must be a multiple"),
        (lambda source: source.occupancy("hal"), 'no "hal"'),
        (lambda source: source.plot_census(target=0.9), "give within="),
    ],
)
def test_bad_arguments_are_named(ask, message):
    for source in (hall().run(15), hall().replicate(2, until=15)):
        with pytest.raises(fm.ModelError, match=message):
            ask(source)
