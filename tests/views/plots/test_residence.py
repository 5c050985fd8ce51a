import numpy as np
import pytest

import flowmodel as fm
from tests.views.plots.reading import band, delays, desk, histograms, legend, points


def test_histogram_holds_shares_of_those_that_left_and_names_the_rest():
    ax = delays([0] * 5, [1, 1, 3, 7, 99]).run(50).plot_residence(bins=[0, 2, 4, 8])
    assert list(histograms(ax)[0].values) == [0.5, 0.25, 0.25]
    # The marks count the 50 that the last has stayed so far.
    assert legend(ax) == ["4 left", "mean 12.4", "95% within 41.4", "1 unfinished is not shown"]


@pytest.mark.parametrize("bins", [None, 10])
def test_constant_residence_is_one_bar_despite_the_rounding_of_the_clock(bins):
    arrivals = [1e6 + 0.7 * number for number in range(200)]
    (bar,) = histograms(delays(arrivals, [0.3] * 200).run().plot_residence(bins=bins))
    assert list(bar.values) == [1]
    assert bar.edges[0] < 0.3 < bar.edges[1]


def test_equal_stays_on_an_edge_share_a_bin():
    arrivals = [0.7 * number for number in range(300)]
    (drawn,) = histograms(delays(arrivals, [0.1, 0.3, 0.7] * 100).run().plot_residence())
    assert list(drawn.values[drawn.values > 0]) == pytest.approx([1 / 3] * 3)


def test_one_very_long_stay_does_not_squeeze_the_others_and_is_named():
    ax = delays([0] * 1001, [*np.linspace(1, 9, 1000), 5000]).run().plot_residence()
    (drawn,) = histograms(ax)
    assert ax.get_xlim()[1] < 10
    assert drawn.values.sum() == pytest.approx(1000 / 1001)
    assert legend(ax)[-1] == "1 longer, up to 5,000"


def test_stays_outside_the_users_bins_are_named():
    ax = delays([0] * 4, [1, 3, 3, 9]).run().plot_residence(bins=range(2, 6))
    assert list(histograms(ax)[0].values) == [0, 0.5, 0]
    assert legend(ax)[-2:] == ["1 shorter, down to 1.00", "1 longer, up to 9.00"]


def test_wait_leaves_out_the_service():
    source = fm.Arrivals("in", fm.At([0, 0]))
    result = fm.Model(source >> fm.Queue("line") >> fm.Process("desk", 4) >> fm.Exit("out")).run()
    ax = result.plot_residence(of="wait", bins=[0, 3, 6, 9])
    assert list(histograms(ax)[0].values) == [0.5, 0.5, 0]
    assert points(result.plot_residence_over_time(of="wait").lines[1]) == [(4, 0), (8, 4)]


def test_over_time_has_a_dot_for_each_departure_and_a_mean_for_each_period():
    ax = delays([0, 1, 2], [2, 4, 23]).run(30).plot_residence_over_time(period=10)
    means, dots = ax.lines[:2]
    assert points(dots) == [(2, 2), (5, 4), (25, 23)]
    np.testing.assert_equal(points(means), [(5, 3), (15, np.nan), (25, 23)])


def test_over_time_has_a_band_in_place_of_many_dots():
    ax = delays([0] * 4001, np.linspace(0, 100, 4001)).run(200).plot_residence_over_time(period=200)
    assert band(ax, 100) == pytest.approx([5, 95])
    assert max(len(points(each)) for each in ax.lines) == 1


@pytest.mark.parametrize("bins", [0, 2.5, "auto", [1], [2, 1], [0, float("nan")], 10**9])
def test_bad_bins_are_refused(bins):
    with pytest.raises(fm.ModelError, match="bins"):
        desk().run(10, seed=1).plot_residence(bins=bins)
