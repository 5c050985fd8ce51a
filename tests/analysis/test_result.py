import math
import tracemalloc

import pytest

import flowmodel as fm
from tests.shorthand import through

#: Model 3-1 of Kelton, Sadowski and Zupick, "Simulation with Arena".
DRILL = through(
    fm.Queue("queue"),
    fm.Process("drill", time=fm.InOrder([2.90, 1.76, 3.39, 4.52, 4.46, 4.36, 2.07])),
    at=[0, 1.73, 3.08, 3.79, 4.41, 18.69, 19.39],
)


@pytest.mark.parametrize("record", [True, False])
def test_arenas_model_3_1(record):
    result = DRILL.run(20, record=record)
    assert (result.system.left, result.system.inside) == (5, 2)
    assert round(result["queue"].mean_wait, 3) == 2.528
    assert round(result.system.mean_residence, 2) == 6.44
    assert round(result["queue"].mean_count, 3) == 0.789
    assert round(result["drill"].utilization, 3) == 0.917


def test_work_under_way_at_either_edge_counts_only_inside_the_window():
    # Services run from 0 to 6 and from 8 to 14; the window is from 4 to 10.
    desk = through(fm.Process("desk", time=6), at=[0, 8]).run(10, warmup=4)["desk"]
    assert (desk.inside_at_start, desk.entered, desk.left, desk.inside) == (1, 1, 1, 1)
    assert (desk.utilization, desk.mean_count, desk.idle) == pytest.approx((4 / 6, 4 / 6, 2 / 6))
    assert (desk.mean_residence, desk.throughput) == (6, 1 / 6)


def test_a_pure_delay_has_no_shares_and_an_empty_run_no_means():
    result = through(fm.Process("delay", time=5, servers=None), at=[20]).run(10)
    assert math.isnan(result["delay"].utilization)
    assert math.isnan(result.system.mean_residence)
    assert (len(result.visits()), len(result.entities()), result.system.throughput) == (0, 0, 0)


def test_before_the_warm_up_is_over_nothing_is_measured():
    result = DRILL.start(warmup=10).run(4)
    assert (result.system.inside_at_start, result.system.entered, result.system.inside) == (3, 0, 3)
    assert "warm-up is not over" in str(result)


def test_an_overloaded_model_prints_its_backlog():
    printed = str(through(fm.Process("desk", time=10), at=fm.Every(1)).run(101))
    assert "91 unfinished" in printed
    assert 'Backlog: 90 still waiting in Arrivals "in"' in printed


@pytest.mark.slow
def test_the_table_fits_a_terminal_and_names_stay_text_in_a_notebook():
    name = "<script>the desk where passports are checked"
    model = through(fm.Process(name, 2), fm.Process("受付", 3), at=fm.Every(1), when_full="lose")
    result = model.run(30_000)
    assert max(map(len, str(result).splitlines())) <= 80
    assert name in str(result)
    assert "<th>&lt;script&gt;the desk" in result._repr_html_()


def test_tables_hold_the_unfinished_with_no_end_time():
    result = DRILL.run(20)
    entities = result.entities().set_index("entity")
    assert entities.loc[[6, 7], "left"].isna().all()
    assert entities.loc[[5, 6, 7], "component"].tolist() == ["out", "drill", "queue"]
    second = result.visits().query("entity == 2")
    assert second["component"].tolist() == ["in", "queue", "drill", "out"]
    assert second["left"].tolist() == pytest.approx([1.73, 2.9, 4.66, 4.66])
    assert second["wait"].tolist() == pytest.approx([0, 1.17, 0, 0])


def test_by_period_splits_counts_and_time_and_keeps_a_short_last_period():
    table = through(fm.Process("desk", time=6), at=[0, 8]).run(10).by_period(4)
    assert table["end"].tolist() == [4, 8, 10]
    assert (table["entered"].tolist(), table["left"].tolist()) == ([1, 0, 1], [0, 1, 0])
    assert table["mean_count"].tolist() == [1, 0.5, 1]


def test_a_start_time_adds_clock_times():
    chain = fm.Arrivals("in", fm.At([1.5])) >> fm.Process("desk", 20) >> fm.Exit("out")
    result = fm.Model(chain, time_unit="h", start_time="2026-03-02 06:00").run()
    assert str(result.entities()["left_time"][0]) == "2026-03-03 03:30:00"
    assert "From 2026-03-02 06:00 to 2026-03-03 03:30" in str(result)


def test_what_was_not_kept_says_what_to_pass():
    result = DRILL.run(20, record=False)
    with pytest.raises(fm.ModelError, match="record=True"):
        result.visits()
    with pytest.raises(fm.ModelError, match="trace=True"):
        result.trace.write("never.csv")
    with pytest.raises(KeyError, match="drill"):
        result["dril"]


@pytest.mark.slow
def test_memory_does_not_grow_without_recording():
    def peak(count):
        model = through(fm.Queue("line"), fm.Process("desk", 1), at=fm.Every(2, count=count))
        tracemalloc.start()
        model.run(record=False)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Recording 40,000 more entities would take 5 MB.
    assert peak(60_000) - peak(20_000) < 200_000


def test_the_table_shows_a_server_that_is_held_for_a_walker():
    model = through(fm.Path("walk", length=3, speed=1), fm.Process("desk", 1))
    assert "25.0%     75.0%" in str(model.run())


def test_in_tells_which_names_there_are():
    for named in (DRILL, DRILL.run()):
        assert ("drill" in named, "lathe" in named) == (True, False)
