import functools
import operator

import pytest

import flowmodel as fm
from tests.views.plots.reading import bars, delays, legend


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_all_six_shares_are_stacked_to_the_whole():
    # The machine is idle to 1, reserved to 3, in setup to 6, serving to 12 but for a repair of 1,
    # and blocked until the packer is free at 16.
    failures = fm.Failures(uptime=fm.InOrder([8, 99]), repair=1)
    machine = fm.Process("machine", 5, setup=fm.Setup("kind", 3, first=True), failures=failures)
    packer = fm.Process("packer", 16)
    model = fm.Model(
        fm.Arrivals("in", fm.At([1]), attributes={"kind": "a"})
        >> fm.Path("walk", length=2, speed=1)
        >> machine
        >> packer,
        fm.Arrivals("other", fm.At([0])) >> packer >> fm.Exit("out"),
    )
    ax = model.run(20).plot_utilization()
    assert rows(ax) == ["machine", "packer"]
    times = {name: 20 * shares[0] for name, shares in bars(ax).items()}
    expected = {"serving": 5, "blocked": 4, "reserved": 2, "down": 1, "setup": 3, "idle": 5}
    assert times == pytest.approx(expected)
    assert ax.containers[-1][0].get_bbox().x1 == pytest.approx(1)


def test_pool_has_a_row_and_unused_shares_are_not_in_the_legend():
    desk = fm.Process("desk", 4, needs={fm.Pool("staff", 2): 1})
    ax = fm.Model(fm.Arrivals("in", fm.At([0])) >> desk >> fm.Exit("out")).run(8).plot_utilization()
    assert rows(ax)[-1] == "staff (pool)"
    assert bars(ax)["serving"][-1] == 0.25
    assert legend(ax) == ["serving", "idle"]


def test_long_line_shows_its_busiest():
    line = [fm.Process(f"p{number}", number) for number in range(1, 51)]
    chain = functools.reduce(operator.rshift, line, fm.Arrivals("in", fm.At([0])))
    ax = fm.Model(chain >> fm.Exit("out")).run().plot_utilization()
    assert rows(ax) == [f"p{number}" for number in range(11, 51)]
    assert ax.get_title() == "Utilization: the 40 busiest of 50"


def test_model_without_servers_says_so():
    ax = delays([0], [1]).run().plot_utilization()
    assert [text.get_text() for text in ax.texts] == ["No server was measured"]
