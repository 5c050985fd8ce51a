import math
import pickle

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm
from flowmodel import limits
from tests.study.models import clinic, desk, runs_alone

pytestmark = pytest.mark.filterwarnings("error")


def same(actual, expected, rel=1e-9):
    return list(actual) == pytest.approx(list(expected), rel=rel, nan_ok=True)


def test_summary_is_the_mean_and_sd_of_whole_runs_for_components_pools_and_groups():
    staff = fm.Pool("staff", 2)
    model = clinic(groups={"care": ["waiting room", "nurse"]}).replace("nurse", needs={staff: 1})
    runs = model.replicate(5, until=300, warmup=40, seed=3)
    each = pd.concat(run.summary().drop(columns="kind") for run in runs_alone(model, runs))
    summary = runs.summary()
    assert list(summary.index.unique("component")[-2:]) == ["staff", "care"]
    assert len(summary) == each.groupby("component").mean().notna().sum().sum()
    for (name, figure), row in summary.iterrows():
        values = each.loc[name, figure]
        assert (row["mean"], row["sd"]) == pytest.approx((values.mean(), values.std()))
        assert same(runs.interval(name, figure).values, values)


@pytest.mark.parametrize("of", ["residence", "wait"])
@pytest.mark.parametrize(("until", "percent"), [(480, 87.5), (9000, 90)], ids=["few", "many"])
def test_percentiles_are_those_of_whole_runs(of, until, percent):
    runs = clinic().replicate(4, until=until, warmup=60, seed=1)
    alone = runs_alone(clinic(), runs)
    assert same(
        runs.percentile(percent, of=of).values, (r.percentile(percent, of=of) for r in alone)
    )


def test_a_kind_missing_from_a_run_counts_as_zero_but_has_no_wait():
    runs = clinic().replicate(12, until=200, seed=1, by="kind")
    tables = [run.entities().query("kind == 'rare'") for run in runs_alone(clinic(), runs)]
    assert 0 < sum(table.empty for table in tables) < 12
    assert same(runs.interval("system", "entered", by="kind")["rare"].values, map(len, tables))
    waits = runs.interval("system", "mean_wait", by="kind")["rare"]
    assert same(waits.values, (table["wait"].mean() for table in tables))
    medians = runs.percentile(50, by="kind")["rare"]
    assert same(medians.values, (table["residence"].median() for table in tables))
    assert runs.summary("kind").loc["system", "rare", "mean_wait"]["n"] == waits.n
    entered = runs.by_period(200, by="kind").query("kind == 'rare' and figure == 'entered'")
    assert same(entered["mean"], [np.mean([len(table) for table in tables])])


def test_an_attribute_that_only_rare_arrivals_have_can_be_split_by():
    urgent = fm.Arrivals("ambulance", fm.Every(fm.Exponential(mean=100)), attributes={"level": 1})
    model = fm.Model([fm.Arrivals("door", fm.At([1, 2])), urgent] >> fm.Exit("out"))
    runs = model.replicate(10, until=100, seed=1, by="level")
    ambulances = [run["ambulance"].entered for run in runs_alone(model, runs)]
    assert 0 < ambulances.count(0) < 10
    entered = runs.interval("system", "entered", by="level")
    assert {kind: list(each.values) for kind, each in entered.items()} == {
        1: ambulances,
        "(not set)": [2] * 10,
    }


def test_a_replication_reruns_alone_with_a_trace():
    runs = clinic().replicate(3, until=100, warmup=10, seed=7)
    assert runs.seeds == (7_000_000, 7_000_001, 7_000_002)
    alone = clinic().run(100, warmup=10, seed=7_000_002, trace=True)
    fm.assert_same_trace(runs.rerun(2).trace, alone.trace)
    assert runs.runs("nurse").loc[2, "utilization"] == alone["nurse"].utilization


def test_neighbouring_master_seeds_share_no_run_and_more_runs_keep_the_first():
    def waits(n, seed):
        return list(clinic().replicate(n, until=200, seed=seed).runs()["mean_residence"])

    assert len({*waits(5, 0), *waits(5, 1), *waits(5, 2)}) == 15
    assert waits(5, 1)[:3] == waits(3, 1)


def test_a_chosen_seed_is_reported_and_fits_a_spreadsheet():
    runs = clinic().replicate(2, until=100)
    assert runs.runs().equals(clinic().replicate(2, until=100, seed=runs.seed).runs())
    assert max(runs.seeds) < 10**15


def test_measures_are_figures_of_the_system():
    measures = {"busy": lambda r: r.system.entered > 33, "seed": lambda r: r.percentile(90)}
    runs = clinic().replicate(6, until=200, seed=1, measures=measures)
    alone = runs_alone(clinic(), runs)
    assert same(runs.interval("busy").values, (float(r.system.entered > 33) for r in alone))
    assert same(runs.runs()["seed (measure)"], (r.percentile(90) for r in alone))
    assert runs.summary().loc["system", "busy"]["mean"] == runs.interval("busy").mean


@pytest.mark.parametrize(
    ("unit", "until", "warmup", "period"),
    [("min", 480, 0, 60), ("min", 500, 37, 45), (None, 300, 0.3, 7), ("h", 100, 2, 0.75)],
)
def test_periods_are_those_of_whole_runs(unit, until, warmup, period):
    model = clinic(time_unit=unit)
    runs = model.replicate(3, until=until, warmup=warmup, seed=1)
    tables = pd.concat(run.by_period(period, "nurse") for run in runs_alone(model, runs))
    expected = tables.groupby(level=0).mean()
    for figure, found in runs.by_period(period, "nurse").groupby("figure"):
        assert same(found["start"], expected["start"])
        assert same(found["end"], expected["end"])
        assert same(found["mean"], expected[figure], rel=1e-6)


def test_a_period_that_was_not_kept_is_refused_with_a_fix_that_works():
    with pytest.raises(fm.ModelError, match=r"periods of 5, .* period=7"):
        clinic().replicate(2, until=1440, seed=1).by_period(7)
    runs = clinic().replicate(2, until=1440, seed=1, period=7)
    assert list(runs.by_period()["start"][:2]) == [0, 7]


def test_runs_of_very_different_lengths_line_up_and_are_empty_after_their_end():
    model = desk(fm.At([0]), fm.Pick({3: 0.5, 2500: 0.5}))
    runs = model.replicate(8, seed=1)
    long = np.mean(runs.end.values == 2500)
    assert set(runs.end.values) == {3, 2500}
    table = runs.by_period(1000).set_index("figure")["mean"]
    assert same(table["left"], [1 - long, 0, long])
    assert same(table["mean_count"], [long + (1 - long) * 0.003, long, long / 2])
    assert same(table["mean_residence"], [3, math.nan, 2500])
    assert "The runs took from 3.00 to 2,500." in repr(runs)


def test_the_stranded_stay_after_their_run_has_ended():
    model = fm.Model(
        fm.Arrivals("door", fm.Every(fm.Uniform(0, 100), count=1))
        >> fm.Batch("pairs", size=2)
        >> fm.Exit("out")
    )
    counts = model.replicate(6, seed=1, period=1).by_period().query("figure == 'mean_count'")
    assert 5 / 6 < counts["mean"].iloc[-1] <= 1


def test_the_limit_on_kinds_stops_replications_at_the_run_that_passes_it(monkeypatch):
    monkeypatch.setattr(limits, "KINDS", 50)
    seen = []
    door = fm.Arrivals("door", fm.Every(1, count=30), attributes={"ticket": fm.Uniform(0, 1)})
    with pytest.raises(fm.ModelError, match="60 different values in the replications so far"):
        fm.Model(door >> fm.Exit("out")).replicate(
            4, seed=1, by="ticket", measures={"seen": lambda run: seen.append(run.seed) or 0}
        )
    assert len(seen) == 2


@pytest.mark.slow
def test_what_is_kept_of_a_run_does_not_grow_with_its_length():
    def size(until):
        return len(pickle.dumps(clinic().replicate(1, until=until, seed=1)))

    assert size(200_000) < 1.5 * size(30_000) < 300_000


def test_without_records_the_figures_are_the_same():
    kept, bare = (clinic().replicate(3, until=200, seed=1, record=r) for r in (True, False))
    assert kept.summary().equals(bare.summary())
    for ask in (lambda: bare.percentile(90), bare.by_period, bare.suggest_warmup):
        with pytest.raises(fm.ModelError, match="record=True"):
            ask()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "n must be a whole number of at least 1; got 0"),
        ({"n": 10**6 + 1}, "n must be at most 1,000,000"),
        ({"until": None}, "endless"),
        ({"until": 0}, "until must be a finite number above 0"),
        ({"warmup": 100}, "warmup must be less than until"),
        ({"seed": -1}, "seed must be"),
        ({"jobs": 0}, "jobs must be .* or -1 for every core; got 0"),
        ({"progress": "yes"}, "progress must be"),
        ({"confidence": 95}, "such as 0.95; got 95"),
        ({"by": 3}, "by must be the name of an attribute"),
        ({"by": "knid"}, 'no entity has the attribute "knid". Use one of "kind"'),
        ({"by": "kind", "record": False}, "record=True"),
        ({"period": 1e-9}, "Use a longer period"),
        ({"max_n": 50}, "Give precision="),
        ({"measures": {"lost": len}}, '"lost" is a built-in figure'),
        ({"measures": {"cost": 3}}, '"cost" must be a function'),
        ({"measures": {"cost": lambda r: "3"}}, '"cost" must be a finite number'),
        ({"measures": {"cost": lambda r: 1 / 0}}, '"cost" raised ZeroDivisionError'),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(fm.ModelError, match=message):
        clinic().replicate(**{"n": 2, "until": 100, "seed": 1, **arguments})


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda r: r.interval("nurse"), "Name a component and a figure"),
        (lambda r: r.interval("nruse", "left"), 'no "nruse" here'),
        (lambda r: r.interval("nurse", "utilisation"), '"utilization"'),
        (lambda r: r.interval("nurse", "left", by="kind"), "Run them with by='kind'"),
        (lambda r: r.percentile(101), "from 0 to 100"),
        (lambda r: r.share_within(5, of="stay"), "of must be one of"),
        (lambda r: r.rerun(2), "from 0 to 1; got 2"),
        (lambda r: r.suggest_warmup("nurse", "idle"), "figure must be one of"),
    ],
)
def test_a_bad_question_is_named(ask, message):
    with pytest.raises(fm.ModelError, match=message):
        ask(clinic().replicate(2, until=100, seed=1))
