import numpy as np
import pytest

import flowmodel as fm
from tests.study.models import desk

# The waits are 0, 9, 18 and 27.
CALLS = desk(fm.At([0, 1, 2, 3]), 10, time_unit="min")


@pytest.mark.parametrize(
    "source", [CALLS.run(4 * 10), CALLS.replicate(2, until=40)], ids=["run", "runs"]
)
def test_the_line_is_the_level_of_each_periods_arrivals(source):
    ax = source.plot_service_level(18, "line", period=2, target=0.8)
    [target, line] = sorted((line.get_ydata() for line in ax.lines), key=len)
    assert (target[0], line[:4].tolist()) == (0.8, [1, 1, 0.5, 0.5])
    assert ax.get_xlabel() == "Time of arrival (min)"
    assert "wait within 18 min" in ax.get_ylabel()


def test_two_times_on_one_axes_are_told_apart():
    result = CALLS.run()
    ax = result.plot_service_level(5, period=4, ax=result.plot_service_level(18))
    assert [line.get_ydata()[0] for line in ax.lines] == [0.75, 0.25]
    assert ax.lines[1].get_label().endswith("wait within 5 min")


def test_the_heat_map_pools_the_weeks_by_weekday_and_hour():
    # From a Wednesday at 08:00: two calls at 09:00, one a week later, and one on Thursday at 08:59.
    times = [60, 60, 24 * 60 + 59, 7 * 24 * 60 + 60]
    model = desk(fm.At(times), 10, time_unit="min", start_time="2026-03-04 08:00")
    for source in (model.run(), model.replicate(2)):
        cells = source.plot_service_heatmap(5).collections[0].get_array().filled(np.nan)
        assert np.argwhere(~np.isnan(cells)).tolist() == [[2, 9], [3, 8]]
        assert (cells[2, 9], cells[3, 8]) == (2 / 3, 1)


def test_the_heat_map_needs_a_unit_and_a_target_is_a_share():
    with pytest.raises(fm.ModelError, match="needs a time_unit"):
        desk(fm.At([0]), 1).run().plot_service_heatmap(5)
    with pytest.raises(fm.ModelError, match="target must be a share"):
        CALLS.run().plot_service_level(5, target=80)
