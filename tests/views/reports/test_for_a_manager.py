"""What is in view, before anything is unfolded."""

import base64
import re

import pandas as pd
import pytest
from matplotlib.figure import Figure

import flowmodel as fm
from flowmodel.timescale import Timescale
from flowmodel.views.reports.amounts import duration
from tests.views.reports.reading import in_view, pictures, words


def model(*stops, at=(0, 0, 0), **options):
    chain = fm.Arrivals(
        "in", at if hasattr(at, "series") else fm.At(at), **options.pop("way_in", {})
    )
    for stop in stops:
        chain >>= stop
    return fm.Model(chain >> fm.Exit("out"), **{"time_unit": "min"} | options)


def shop():
    """Four pallets at once. Each is hauled for 2 and turned for 4."""
    forklifts = fm.Pool("forklifts", 1, cost=1)
    haul = fm.Queue("bay") >> fm.Process("haul", 2, needs={forklifts: 1})
    return model(haul, fm.Queue("rack"), fm.Process("lathes", 4, cost=0.5), at=[0] * 4)


def search(**options):
    # With 2 forklifts and 4 lathes the waits are 0, 0, 2 and 2, and anything cheaper has more.
    grid = {"forklifts.size": [1, 2, 3], "lathes.servers": [2, 4]}
    limit = {("system", "mean_wait"): 1.1}
    return shop().optimize(grid, minimize=("system", "cost"), at_most=limit, until=480, **options)


@pytest.mark.slow
def test_a_search_opens_with_its_choice_in_words_its_cost_and_one_picture(drawn):
    page = in_view(drawn(search(seed=1)))
    text = words(page)
    assert text.startswith("Simulation report Choose 2 forklifts and 4 lathes It is the cheapest")
    assert "It costs 1,920 over 8 h" in text
    assert "The search tried every choice" in text
    assert "forklifts.size" not in text
    [picture] = pictures(page)
    assert "2 forklifts and 4 lathes" in picture
    assert "Mean wait" in picture


def test_all_but_the_advice_and_the_key_figures_folds_away(report):
    page = report(shop().run())
    for heading in ("Where the time goes", "Plots", "Details", "Inputs", "How this was run"):
        assert heading in words(page)
        assert heading not in words(in_view(page))
    assert "This plan costs 27 over 18 min" in words(in_view(page))
    assert "Key figures" in words(in_view(page))


@pytest.mark.parametrize(
    ("time", "unit", "expected"),
    [
        (0.122, "min", "7 s"),
        (0.5, "h", "30 min"),
        (90, "min", "90 min"),
        (480, "min", "8 h"),
        (7 * 1440, "min", "7 days"),
        (600, "s", "10 min"),
        (0.25, "day", "6 h"),
        (1, "day", "1 day"),
        (400, "day", "400 days"),
        (18, "week", "18 weeks"),
        (0, "min", "0 min"),
        (0.122, "Takt", "0.122 Takt"),
        (1, None, "1 time unit"),
    ],
)
def test_a_time_has_a_fitting_unit(time, unit, expected):
    assert duration(time, Timescale(unit)) == expected


def test_short_waits_are_in_seconds_throughout_the_page(report):
    text = words(in_view(report(model(fm.Queue("line"), fm.Process("desk", 7 / 60)).run())))
    assert "That is 7 s per arrival" in text
    assert "Mean wait (s) 7 Mean time in the system (s) 14" in text
    assert "0.11" not in text


def test_the_analyst_adds_text_figures_and_tables_below_the_advice(drawn):
    figure = Figure()
    ax = figure.add_subplot(title="My own chart")
    notes = {"Our <view>": ["We tried it.\n\nIt <b>works</b>.", ax, figure]}
    notes["Quotes"] = pd.DataFrame({"supplier": ["Acme"], "price": [1234.5678]})
    page = in_view(drawn(shop().run(record=False), notes=notes))
    assert "Our <view> We tried it. It <b>works</b>. Quotes supplier price Acme 1,235 Key" in words(
        page
    )
    sources = map(base64.b64decode, re.findall(r'base64,([^"]*)', page))
    assert [b"My own chart" in each for each in sources] == [False, True]


def test_notes_of_another_kind_are_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(fm.ModelError, match="notes must be text, a matplotlib Figure"):
        shop().run().report(tmp_path / "report.html", notes=[3])
    assert not list(tmp_path.iterdir())


def test_equal_periods_are_merged_and_a_day_is_whole(report):
    levels = {15 * n: 1 + (n >= 32) + (n >= 80) for n in range(96)}
    desk = fm.Process("desk", 1, servers=fm.Shifts(levels, cycle=1440))
    text = words(report(model(desk, start_time="2026-03-02").run(record=False)))
    assert "On duty 00:00 to 08:00 1 08:00 to 20:00 2 20:00 to 00:00 3 Repeats every day" in text


@pytest.mark.slow
def test_found_shifts_are_in_view_drawn_whole_and_merged(drawn):
    # One call of 10 comes each quarter of an hour, and from 20:00 two come together.
    calls = [*range(0, 1440, 15), *range(1200, 1440, 15)]
    centre = model(fm.Queue("line"), fm.Process("agents", 10), at=calls, start_time="2026-03-02")
    found = centre.find_shifts("agents", period=15, within=0.5, share=0.9, until=1440, n=2)
    page = in_view(drawn(centre.replace("agents", servers=found).run(until=1440)))
    text = words(page).partition("Key figures")[0]
    assert "They take 28 h of paid time in all, to serve 90% within 30 s in every period" in text
    assert "2026-03-02 00:00 to 20:00 1 20:00 onwards 2" in text
    assert "Service level" in pictures(page)[0]


@pytest.mark.slow
def test_a_sensitivity_study_opens_with_what_helps_most(drawn):
    # Today the waits are 0, 4, 8 and 12. With two lathes they are 0, 2, 4 and 6.
    page = drawn(shop().sensitivity(n=2, until=480), notes="Mine.")
    assert words(page).startswith(
        "What helps most One more server at “lathes” helps most The waiting per arrival is 6 min "
        "today, and would be 3 min less. It costs 240 more over 8 h."
    )
    assert "lathes: one more" in pictures(page)[0]
    assert "Mine." in words(in_view(page))


def test_no_share_is_given_against_a_time_of_our_choosing_that_nobody_could_yet_miss(report):
    orders = model(fm.Queue("orders"), fm.Process("lathe", 1), at=[0] * 200)
    assert "served within" not in words(report(orders.run(100)))
    assert "Share served within" in words(report(orders.run(300)))
    assert "Share served within 30 min" in words(report(orders.run(100), within=30))
