import io
from datetime import datetime

import matplotlib.dates as mdates
import numpy as np
import pytest
from scipy import stats

import flowmodel as fm
from tests.study.models import clinic, desk, runs_alone

pytestmark = pytest.mark.filterwarnings("error")

BANDS = ["plot_throughput", "plot_residence", "plot_residence_over_time", "plot_occupancy"]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("plot", "column"),
    [
        ("plot_throughput", "left"),
        ("plot_residence_over_time", "mean_residence"),
        ("plot_occupancy", "mean_count"),
    ],
)
def test_line_and_band_are_the_mean_and_interval_of_whole_runs(plot, column):
    runs = clinic().replicate(8, until=300, warmup=60, seed=1)
    each = np.array([run.by_period(120)[column] for run in runs_alone(clinic(), runs)])
    ax = getattr(runs, plot)(period=120)
    assert list(ax.lines[0].get_xdata()) == [60, 180, 180, 300]
    assert ax.lines[0].get_ydata()[::2] == pytest.approx(each.mean(axis=0))
    ends = stats.t.interval(0.95, 7, each.mean(axis=0), stats.sem(each))
    band = np.unique(ax.collections[0].get_paths()[0].vertices[:, 1])
    assert band == pytest.approx(np.sort(np.ravel(ends)), rel=1e-5)
    assert ax.get_xlabel() == "Time (min)"


def test_residence_plot_is_the_share_within_each_time():
    runs = clinic().replicate(3, until=300, seed=1)
    alone = runs_alone(clinic(), runs)
    for time, share in runs.plot_residence(of="wait").lines[0].get_xydata()[::40]:
        met, missed = sum(r.service_level(time, period=300)[["met", "missed"]] for r in alone).iloc[
            0
        ]
        assert share == pytest.approx(met / (met + missed))


def test_clock_times_are_on_the_axis():
    runs = clinic(start_time="2026-03-02 08:00").replicate(2, until=240, warmup=60, seed=1)
    ends = [mdates.date2num(datetime(2026, 3, 2, hour)) for hour in (9, 12)]
    assert runs.plot_occupancy().get_xlim() == pytest.approx(ends, abs=1e-6)
    assert runs.by_period(60)["start_time"][0] == datetime(2026, 3, 2, 9)


def test_a_run_in_another_unit_lies_on_top_in_the_same_periods():
    runs = desk(fm.Every(6, first=0), 1, time_unit="min").replicate(2, until=240, seed=1)
    ax = runs.plot_throughput(period=60)
    desk(fm.Every(1 / 32, first=0), 0.01, time_unit="h").run(4).plot_throughput(ax=ax)
    assert set(ax.lines[0].get_ydata()) == {10}
    assert {y for line in ax.lines[1:] for y in line.get_ydata()} == {32}
    assert ax.get_ylim()[1] >= 32
    assert "replications" in legend(ax)


def test_replications_refuse_axes_that_show_something_else():
    runs = clinic().replicate(2, until=240, seed=1)
    for ax in (runs.plot_occupancy(), runs.rerun(0).plot_throughput(period=30)):
        with pytest.raises(fm.ModelError, match="ax already shows"):
            runs.plot_throughput(period=60, ax=ax)


@pytest.mark.parametrize("plot", BANDS)
def test_each_scenario_and_kind_has_a_line_under_its_own_name(plot):
    models = {"$x^$": clinic(), "_b": clinic(3)}
    ax = getattr(fm.compare(models, 3, until=400, seed=1, by="kind"), plot)(by="kind")
    ax.figure.savefig(io.BytesIO())
    assert [text.strip("\N{ZERO WIDTH SPACE}") for text in legend(ax)] == [
        f"{name}, {kind}" for name in (r"\$x^\$", "_b") for kind in ("rare", "usual")
    ]
    assert len({line.get_color() for line in ax.lines}) == 4


@pytest.mark.parametrize("plot", BANDS)
@pytest.mark.parametrize("until", [None, 5])
def test_a_run_in_which_nothing_happens_still_draws(plot, until):
    ax = getattr(desk(fm.Counts([0], block=1), 1).replicate(1, until=until, seed=1), plot)()
    ax.figure.savefig(io.BytesIO())
    assert ax.get_title() == "System: 1 replication"


def test_scenarios_stand_side_by_side_with_their_intervals():
    both = fm.compare({"today": clinic(), "plan": clinic(3)}, 5, until=200, seed=1)
    ax = both.plot()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["today", "plan"]
    bars = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert bars == pytest.approx(both.table("system", "mean_residence")[["low", "high"]].values)
    (bar,) = both.plot("nurse", "utilization", difference=True).collections[0].get_segments()
    found = both.difference("plan", "nurse", "utilization")
    assert bar[:, 0] == pytest.approx([found.low, found.high])


def test_a_sweep_is_drawn_along_its_first_parameter_in_order():
    grid = {"desk.servers": [4, 1, 2], "desk.time": [1, 2]}
    ax = desk(fm.Every(2, first=0), 1).sweep(grid, 2, until=40, seed=1).plot("desk", "utilization")
    assert legend(ax) == ["1", "2"]
    assert ax.containers[1][0].get_xydata().tolist() == [[1, 1], [2, 0.5], [4, 0.25]]


def test_warmup_plot_marks_the_cut_or_says_that_there_is_none():
    filling = desk(fm.Every(1, first=0), 50, servers=None).replicate(2, until=500, seed=1)
    assert legend(filling.plot_warmup()) == ["mean", "MSER-5 cut: 50", "mean after cut"]
    overloaded = desk(fm.Every(1), 2).replicate(2, until=500, seed=1)
    assert "not settled" in " ".join(legend(overloaded.plot_warmup())[1].split())
