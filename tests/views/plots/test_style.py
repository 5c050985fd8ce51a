import io
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest

import flowmodel as fm
from flowmodel.views.plots import style
from tests.views.plots.reading import PLOTS, delays, desk, legend

EVERY_PLOT = [*PLOTS, "plot_utilization"]


def written(ax):
    """All the text that a reader sees."""
    picture = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    texts = ElementTree.fromstring(picture.getvalue()).findall(".//{*}text")
    return [(text.text or "").replace("\N{ZERO WIDTH SPACE}", "") for text in texts]


@pytest.mark.parametrize("name", ["$x$", "_hidden", r"$\oops{$", r"a\$b$", "<b>&'\""])
@pytest.mark.slow
def test_users_text_is_shown_as_it_is(name):
    source = fm.Arrivals("in", fm.At([0, 1]), attributes={name: name})
    result = fm.Model(source >> fm.Process(name, 1) >> fm.Exit("out"), time_unit=name).run()
    assert name in written(result.plot_utilization())
    for plot in PLOTS:
        shown = written(getattr(result, plot)(name, by=name))
        assert shown.count(name) >= 1, "the legend's title"
        assert any(text.endswith(f": {name}") for text in shown), "the title"
        assert any(text.endswith(f"({name})") for text in shown), "the unit"
    assert name in written(result.plot_occupancy(label=name))


def test_a_control_character_does_not_spoil_an_svg():
    assert "a b" in written(desk().run(10, seed=1).plot_occupancy(label="a\x07\nb"))


def test_long_names_keep_both_ends():
    assert style.plain("check-in desk, north hall, 12", 15) == "check-i…all, 12"


@pytest.mark.parametrize("plot", EVERY_PLOT)
@pytest.mark.parametrize("own_axes", [False, True])
def test_legend_covers_no_data_and_is_not_cut_off(plot, own_axes):
    options = {} if plot == "plot_utilization" else {"by": "kind", "label": "the present rota"}
    ax = getattr(desk().run(100, seed=1), plot)(
        ax=plt.subplots()[1] if own_axes else None, **options
    )
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent()
    assert ax.bbox.x1 <= box.x0 < box.x1 <= ax.figure.bbox.x1
    assert box.y0 >= 0


def test_long_legend_is_cut_short():
    ax = style.axes()
    for number in range(40):
        ax.plot([0], [0], label=f"run {number}")
    style.legend(ax)
    assert legend(ax)[-2:] == ["run 30", "and 9 more"]


def test_long_legend_still_says_how_many_are_unfinished():
    result = delays(range(21), [0.5] * 20 + [99], {"kind": list(range(21))}).run(until=30)
    ax = result.plot_residence(by="kind", ax=result.plot_residence(by="kind"))
    assert legend(ax)[-2:] == ["and 12 more", "2 unfinished are not shown"]


@pytest.mark.parametrize("clock", [{}, {"time_unit": "s", "start_time": "2026-03-02 06:00"}])
@pytest.mark.parametrize("until", [28_800, 3e6])
def test_times_do_not_run_together_on_narrow_axes(clock, until):
    _, ax = plt.subplots(figsize=(4, 3))
    delays([1], [1], **clock).run(until).plot_throughput(ax=ax).figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) >= 2
    assert all(first.x1 < second.x0 for first, second in pairwise(boxes))


def test_plots_leave_global_settings_alone():
    plt.figure()
    before = dict(mpl.rcParams)
    for plot in EVERY_PLOT:
        getattr(desk().run(10, seed=1), plot)()
    assert dict(mpl.rcParams) == before


def test_picture_for_a_file_is_unknown_to_pyplot():
    desk().run(10, seed=1).plot_occupancy(ax=style.detached_axes())
    assert plt.get_fignums() == []
