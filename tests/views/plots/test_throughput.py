import pytest

import flowmodel as fm
from tests.views.plots.reading import bars, delays, legend, line


def steady(**options):
    return fm.Model(fm.Arrivals("in", fm.Every(1, first=0.5, **options)) >> fm.Exit("out"))


def test_bars_count_arrivals_and_departures_in_each_period():
    ax = delays([1, 2, 3, 12], [1, 9, 22, 3], time_unit="min").run(30).plot_throughput(period=10)
    assert bars(ax) == {"arrivals": [3, 1, 0], "departures": [1, 2, 1]}
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Time (min)", "Entities per 10 min")


def test_losses_get_bars_of_their_own():
    source = fm.Arrivals("in", fm.At([0, 1, 2, 11]), when_full="lose")
    result = fm.Model(source >> fm.Process("desk", 5) >> fm.Exit("out")).run(20)
    expected = {"arrivals": [3, 1], "departures": [1, 1], "lost": [2, 0]}
    assert bars(result.plot_throughput(period=10)) == expected


def test_parts_that_are_built_in_do_not_look_as_if_they_piled_up():
    frames = fm.Arrivals("welder", fm.At([0, 1])) >> fm.Queue("frames")
    motors = fm.Arrivals("supplier", fm.At([5, 12])) >> fm.Queue("motors")
    build = fm.Assemble("build", 1, parts={"frames": 1, "motors": 1})
    result = fm.Model([frames, motors] >> build >> fm.Exit("out")).run(20)
    expected = {"arrivals": [3, 1], "departures": [1, 1], "consumed": [1, 1]}
    assert bars(result.plot_throughput(period=10)) == expected


def test_warm_up_is_left_out():
    ax = delays([1, 2, 12], [1, 9, 3]).run(20, warmup=10).plot_throughput(period=10)
    assert bars(ax) == {"arrivals": [1], "departures": [2]}
    assert ax.get_xlim() == (10, 20)


@pytest.mark.parametrize(("until", "periods"), [(61, 3), (75, 4)])
def test_short_last_period_is_no_slump(until, periods):
    ax = steady().run(until).plot_throughput(period=20)
    assert bars(ax)["departures"] == pytest.approx([20] * periods)
    assert legend(ax)[-1] == "uneven end periods are scaled"


def test_steady_flow_that_stops_dead_is_counted_and_explained():
    ax = steady(count=302).run().plot_throughput(period=100)
    assert bars(ax)["departures"] == [100, 100, 100, 2]
    assert legend(ax)[-1] == "the flow ends in mid-period"


def test_last_stragglers_are_counted_whole():
    ax = delays([1, 2], [1, 19]).run().plot_throughput(period=10)
    assert bars(ax) == {"arrivals": [2, 0, 0], "departures": [1, 0, 1]}


def test_kinds_get_a_line_each():
    model = delays([1, 2, 11], [1, 10, 1], {"kind": ["a", "b", "b"]})
    ax = model.run(20).plot_throughput(period=10, by="kind")
    assert [list(line(ax, kind).get_ydata()) for kind in "ab"] == [[1, 0], [0, 2]]
    assert [list(each.get_ydata()) for each in ax.lines if each.get_ls() == "--"][:2] == [
        [1, 0],
        [1, 1],
    ]


@pytest.mark.parametrize(
    ("until", "clock", "per"),
    [
        (480, {"time_unit": "min"}, "30 min"),
        (480, {}, "50 units of time"),
        (480, {"time_unit": "ticks"}, "50 ticks"),
        (1440, {"time_unit": "min", "start_time": "2026-03-02"}, "hour"),
        (12, {"time_unit": "h", "start_time": "2026-03-02"}, "30 min"),
        (30 * 1440, {"time_unit": "min", "start_time": "2026-03-02"}, "day"),
    ],
)
def test_default_period_is_one_that_a_person_would_choose(until, clock, per):
    model = fm.Model(fm.Arrivals("in", fm.Every(until / 120)) >> fm.Exit("out"), **clock)
    assert model.run(until).plot_throughput().get_ylabel() == f"Entities per {per}"
