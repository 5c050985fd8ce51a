import pytest

import flowmodel as fm
from tests.shorthand import through

TENTHS = {"listed": fm.At([i / 10 for i in range(80)]), "added up": fm.Every(0.1, first=0)}


@pytest.mark.parametrize("pattern", TENTHS.values(), ids=TENTHS)
@pytest.mark.parametrize("warmup", [0, 0.8])
def test_an_event_within_rounding_of_an_edge_is_in_the_period_that_begins_there(pattern, warmup):
    model, window = through(at=pattern), {"until": 7.95, "warmup": warmup}
    ones = [1] * (80 - round(10 * warmup))
    result, runs = model.run(**window), model.replicate(2, period=0.1, **window)
    assert result.by_period(0.1)["entered"].tolist() == ones
    assert result.by_period(0.1)["left"].tolist() == ones
    assert result.service_level(1, period=0.1)["came"].tolist() == ones
    assert runs.by_period(0.1).query("figure == 'left'")["mean"].tolist() == ones
    assert runs.service_level(1, period=0.1)["came"].tolist() == ones


def test_the_last_to_leave_on_an_edge_begins_a_period():
    model = through(at=TENTHS["listed"])
    result, runs = model.run(), model.replicate(2, period=0.1)
    assert result.by_period(0.1)["left"].tolist() == [1] * 80
    assert runs.by_period(0.1).query("figure == 'left'")["mean"].tolist() == [1] * 80
    assert result.plot_throughput(period=0.1).lines[1].get_ydata().tolist() == [1] * 80


def test_plots_put_such_events_in_the_same_period():
    # Entity i stays for i + 1 tenths, so it leaves on an edge, in period 2i + 1.
    result = through(fm.Process("p", lambda e: e.id / 10, servers=None), at=TENTHS["listed"]).run(8)
    means = result.plot_residence_over_time(period=0.1).lines[0].get_ydata()
    assert means[1::2] == pytest.approx([(i + 1) / 10 for i in range(40)])
