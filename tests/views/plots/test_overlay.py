from datetime import datetime
from functools import partial

import matplotlib.dates as mdates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import flowmodel as fm
from tests.views.plots.reading import PLOTS, bars, delays, desk, histograms, legend, line, points

pytestmark = pytest.mark.filterwarnings("error")
each_plot = pytest.mark.parametrize("plot", PLOTS)


def moments(drawn):
    return [f"{moment:%H:%M}" for moment in mdates.num2date(drawn.get_xdata())]


@each_plot
def test_two_runs_get_their_own_colours_and_entries(plot):
    ax = getattr(desk().run(50, seed=1), plot)(label="today")
    assert getattr(desk(0.5).run(60, seed=1), plot)(label="plan", ax=ax) is ax
    handles = dict(zip(legend(ax), ax.get_legend().legend_handles, strict=True))
    colour = "get_edgecolor" if plot == "plot_residence" else "get_color"
    assert len({to_hex(getattr(handles[name], colour)()) for name in ("today", "plan")}) == 2
    assert len(handles) == len(legend(ax)), "nothing of the first drawing is left over"


def test_series_without_labels_are_named_by_what_differs():
    result = desk().run(20, seed=1)
    assert legend(result.plot_occupancy(ax=result.plot_occupancy())) == ["result 1", "result 2"]
    assert legend(result.plot_occupancy("desk", ax=result.plot_occupancy("line"))) == [
        "line",
        "desk",
    ]
    assert legend(result.plot_occupancy(by="kind", label="plan")) == ["plan, a", "plan, b"]


def test_histograms_share_bins_that_hold_both():
    ax = delays([0] * 3, [1, 2, 3]).run().plot_residence()
    first, second = histograms(delays([0] * 3, [20, 30, 40]).run().plot_residence(ax=ax))
    np.testing.assert_equal(first.edges, second.edges)
    assert [first.values.sum(), second.values.sum()] == pytest.approx([1, 1])


def test_other_unit_and_start_time_land_on_the_same_clock():
    minutes = delays([90], [30], time_unit="min", start_time="2026-03-02 06:00").run(240)
    hours = delays([0.5], [0.5], time_unit="h", start_time="2026-03-02 07:00").run(2)
    ax = hours.plot_occupancy(label="h", ax=minutes.plot_occupancy(label="min"))
    assert moments(line(ax, "min")) == ["06:00", "07:30", "08:00", "10:00"]
    assert moments(line(ax, "h")) == ["07:00", "07:30", "08:00", "09:00"]
    assert legend(hours.plot_residence(ax=minutes.plot_residence())).count("mean 30.0") == 2


def test_periods_share_their_edges_and_a_period_is_in_the_callers_unit():
    minutes = delays([70], [1], time_unit="min", start_time="2026-03-02 06:00").run(180)
    hours = delays([1], [0.1], time_unit="h", start_time="2026-03-02 06:20").run(2 + 2 / 3)
    ax = hours.plot_throughput(period=1, label="h", ax=minutes.plot_throughput(label="min"))
    assert moments(line(ax, "min")) == ["06:30", "07:30", "08:30"]
    assert moments(line(ax, "h")) == ["06:40", "07:30", "08:30"]
    assert list(line(ax, "h").get_ydata()) == [0, 1, 0]
    assert bars(ax) == {}


def test_start_times_in_two_zones_are_aligned_by_the_moment():
    berlin = delays([0], [60], time_unit="min", start_time="2026-03-02 07:00+01:00").run()
    london = delays([0], [60], time_unit="min", start_time="2026-03-02 06:00+00:00").run()
    ax = london.plot_occupancy(ax=berlin.plot_occupancy())
    assert points(ax.lines[0]) == points(ax.lines[1])
    assert ax.get_xticklabels()[0].get_text() == "07:00"


def test_flow_without_a_start_time_begins_at_time_0_of_the_axes():
    dated = delays([0], [60], time_unit="min", start_time="2026-03-02 06:00").run()
    ax = delays([30], [15]).run().plot_occupancy(ax=dated.plot_occupancy())
    assert moments(ax.lines[1]) == ["06:00", "06:30", "06:45"]


def observed():
    visits = {"in": ["2026-03-02 07:30"], "out": ["2026-03-02 08:00"]}
    clock = {"time_unit": "h", "start_time": "2026-03-02 07:00"}
    return fm.read_observed(pd.DataFrame(visits), entered="in", left="out", **clock)


def test_observed_log_lines_up_with_a_run():
    result = delays([90], [30], time_unit="min", start_time="2026-03-02 06:00").run()
    ax = observed().plot_occupancy(ax=result.plot_occupancy())
    assert moments(line(ax, "result")) == ["06:00", "07:30", "08:00"]
    assert moments(line(ax, "observed")) == ["07:00", "07:30", "08:00"]


def test_wait_that_a_log_does_not_know_is_refused():
    log = observed()
    for ask in (log.plot_residence, log.plot_residence_over_time, partial(log.share_within, 1)):
        with pytest.raises(fm.ModelError, match="started="):
            ask(of="wait")


def test_colour_of_a_line_that_is_already_there_is_not_used_again():
    ax = desk().replicate(2, until=20, seed=1).plot_occupancy()
    desk().run(20, seed=1).plot_occupancy(ax=ax)
    assert line(ax, "result").get_color() != ax.lines[0].get_color()


def test_axes_that_share_x_share_the_unit():
    _, (top, bottom) = plt.subplots(2, sharex=True)
    delays([0], [60], time_unit="min").run(120).plot_throughput(ax=top)
    delays([1], [0.5], time_unit="h").run(2).plot_occupancy(ax=bottom)
    assert list(bottom.lines[0].get_xdata()) == [0, 60, 90, 120]
    assert top.get_position().x1 == bottom.get_position().x1


def test_users_title_and_marks_outlive_a_second_plot():
    result = desk(time_unit="min", start_time="2026-03-02 06:00").run(60, seed=1)
    ax = result.plot_occupancy()
    ax.set_title("Monday")
    mark = ax.axvline(datetime(2026, 3, 2, 6, 30), label="break")
    result.plot_occupancy("line", ax=ax)
    assert ax.get_title() == "Monday"
    assert mark in ax.lines
    assert "break" in legend(ax)
    assert mdates.num2date(ax.get_xlim()[1]).hour == 7


def test_cleared_axes_start_afresh():
    result = delays([1], [1]).run(10)
    ax = result.plot_occupancy()
    ax.clear()
    assert bars(result.plot_throughput(period=10, ax=ax)) == {"arrivals": [1], "departures": [1]}


EDGE_CASES = {
    "nobody": lambda: delays([50], [1]).run(10),
    "nobody left": lambda: delays([1], [99]).run(10),
    "one entity": lambda: delays([1], [2], time_unit="s", start_time="2026-03-02").run(),
    "no time": lambda: delays([0, 0], [0, 0]).run(),
    "not begun": lambda: desk().start(seed=1).result(),
    "in the warm-up": lambda: desk(time_unit="h", start_time="2026-03-02").start(warmup=5).result(),
}


@each_plot
@pytest.mark.parametrize("case", EDGE_CASES)
def test_run_with_little_in_it_draws_without_warnings(plot, case):
    result = EDGE_CASES[case]()
    ax = getattr(result, plot)()
    getattr(result, plot)("out", ax=ax)
    ax.figure.canvas.draw()
    assert ax.get_ylim()[0] == 0 < ax.get_ylim()[1]


@each_plot
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"component": "dsk"}, 'no "dsk" here'),
        ({"by": "knd"}, 'no entity has the attribute "knd"'),
        ({"by": 3}, "by must be the name of an attribute"),
        ({"ax": [1, 2]}, "ax must be one matplotlib Axes"),
    ],
)
def test_bad_argument_is_refused_and_leaves_no_figure(plot, arguments, message):
    with pytest.raises(fm.ModelError, match=message):
        getattr(desk().run(10, seed=1), plot)(**arguments)
    assert plt.get_fignums() == []


@pytest.mark.parametrize("period", [0, -1, float("nan"), "1h", 1e-9])
def test_bad_period_is_refused_and_leaves_the_axes_as_they_were(period):
    result = delays([1], [1]).run(10)
    ax = result.plot_throughput(period=10)
    with pytest.raises(fm.ModelError, match="period"):
        result.plot_throughput(period=period, ax=ax)
    assert bars(ax) == {"arrivals": [1], "departures": [1]}


def test_what_cannot_share_axes_is_refused():
    ax = desk(time_unit="min").run(10, seed=1).plot_occupancy()
    with pytest.raises(fm.ModelError, match="same time_unit"):
        desk(time_unit="ticks").run(10, seed=1).plot_occupancy(ax=ax)
    with pytest.raises(fm.ModelError, match="already shows occupancy"):
        desk().run(10, seed=1).plot_residence(ax=ax)


def test_split_that_cannot_be_drawn_is_refused():
    attributes = {"number": list(range(40)), "basket": [{"milk"}] * 40}
    result = delays([0] * 40, [1] * 40, attributes).run()
    with pytest.raises(fm.ModelError, match="40 different values"):
        result.plot_residence(by="number")
    with pytest.raises(fm.ModelError, match='cannot split by the attribute "basket"'):
        result.plot_residence(by="basket")


@each_plot
def test_run_that_recorded_nothing_says_what_to_pass(plot):
    with pytest.raises(fm.ModelError, match="record=True"):
        getattr(desk().run(10, record=False), plot)()
