import pytest

import flowmodel as fm
from tests.shorthand import through

# Jobs at 0, 10, 20 and 30 each use one of the three, and the last finds none. The level is 2, 1 and
# 0 for 10 each, and the last job's demand waits from 30 to the end at 40.
SCREWS = fm.Stock("screws", 3)
SHOP = through(
    fm.Queue("line"),
    fm.Process("fit", 1, needs={SCREWS: 1}),
    at=[0, 10, 20, 30],
    attributes={"kind": "a"},
)


def test_a_stock_prints_its_own_figures_and_no_row_of_zeros():
    printed = " ".join(str(SHOP.run(40)).split())
    assert printed.count("screws") == 1
    assert (
        'Stock "screws": mean level 0.750, mean backlog 0.250, fill rate 75.0%, orders 0.'
        in printed
    )
    printed = " ".join(str(SHOP.replicate(2, until=40)).split())
    assert printed.count("screws") == 1 and "fill rate 75 ± 0%" in printed
    assert repr(SHOP).endswith("Stock(name='screws', initial=3)")


def test_a_sweep_reaches_a_stocks_arguments_and_figures():
    sweep = SHOP.sweep({"screws.initial": [3, 4]}, 2, until=40)
    assert sweep.table("screws", "fill_rate")["mean"].tolist() == [0.75, 1]
    assert sweep.summary().loc[(4, "screws", "mean_level"), "difference"] == 0.75
    assert sweep.waits_by_cause().loc[(3, "fit", "screws"), "mean"] == 10 / 4
    assert "fill rate (%)" in str(sweep)


def test_a_stock_has_no_stays_to_split_or_plot():
    for results in (SHOP.run(40), SHOP.replicate(2, until=40, by="kind")):
        assert "screws" not in results.summary("kind").index.get_level_values(0)
        with pytest.raises(fm.ModelError, match='Stock "screws" holds an amount'):
            results.plot_occupancy("screws")


def test_parts_count_as_consumed_in_replications_and_splits():
    build = fm.Assemble("build", 1, parts={"frames": 1, "wheels": 2})
    model = fm.Model(
        fm.Arrivals("f", fm.At([0, 1]), attributes={"part": "frame"})
        >> fm.Queue("frames")
        >> build,
        fm.Arrivals("w", fm.At([5] * 4), attributes={"part": "wheel"})
        >> fm.Queue("wheels")
        >> build,
        build >> fm.Exit("out"),
    )
    runs = model.replicate(2, by="part")
    assert runs.interval("system", "consumed").mean == 4
    assert runs.interval("system", "consumed", by="part")["wheel"].mean == 4
    assert runs.interval("system", "left", by="part")["wheel"].mean == 0
    assert "consumed" in str(runs)
