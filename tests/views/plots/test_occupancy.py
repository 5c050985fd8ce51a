import pytest

import flowmodel as fm
from tests.views.plots.reading import band, delays, desk, legend, points


def test_every_change_is_a_step():
    ax = delays([1, 2], [4, 99]).run(10).plot_occupancy()
    assert points(ax.lines[0]) == [(0, 0), (1, 1), (2, 2), (5, 1), (10, 1)]
    assert ax.lines[0].get_drawstyle() == "steps-post"


def test_periods_have_a_time_weighted_mean_between_the_fewest_and_the_most():
    ax = delays([2, 6, 6], [99, 6, 6]).run(30).plot_occupancy(period=10)
    assert list(ax.lines[0].get_ydata()[:3]) == pytest.approx([1.6, 1.4, 1])
    assert [band(ax, x) for x in (5, 15, 25)] == [[0, 3], [1, 3], [1, 1]]


def test_long_run_is_summed_up_and_keeps_its_peak():
    result = desk().run(20_000, seed=1)
    ax = result.plot_occupancy()
    assert legend(ax) == ["mean per 100 units of time", "fewest to most"]
    assert ax.dataLim.y1 == result.system.max_count


def test_group_and_pool_can_be_plotted():
    staff = fm.Pool("staff", 1)
    model = fm.Model(
        fm.Arrivals("in", fm.At([1, 1]))
        >> fm.Queue("line")
        >> fm.Process("desk", 2, needs={staff: 1})
        >> fm.Exit("out"),
        groups={"office": ["line", "desk"]},
    )
    result = model.run(6)
    assert points(result.plot_occupancy("office").lines[0])[1:4] == [(1, 2), (3, 1), (5, 0)]
    assert points(result.plot_occupancy("staff").lines[0])[1:4] == [(1, 1), (3, 1), (5, 0)]
