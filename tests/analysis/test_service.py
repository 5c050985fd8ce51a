import math

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm
from tests.shorthand import through
from tests.study.models import clinic, desk, runs_alone


def calls(**line):
    """Calls at 0, 1, 2 and 3 for one agent, with talks of 10."""
    return through(fm.Queue("line", **line), fm.Process("agent", 10), at=[0, 1, 2, 3])


def test_those_who_hang_up_are_misses():
    result = calls(patience=2).run()
    assert result.service_level(3) == result.service_level(3, "line") == 0.25
    assert result.share_within(3, of="wait") == 0.25
    assert calls(patience=2).replicate(2).share_within(3, of="wait").mean == 0.25
    assert calls(patience=2).replicate(2).service_level(3).mean == 0.25


def test_giving_up_for_another_exit_is_a_miss_too():
    result = calls(patience=2, renege_to=fm.Exit("voicemail")).run()
    assert result.service_level(3) == result.service_level(3, "line") == 0.25


def test_those_who_balk_are_misses():
    # The second waits for 9, and the last two find the line taken.
    assert calls(balk=1, balk_to=fm.Exit("busy tone")).run().service_level(100) == 0.5


def test_the_overdue_are_misses_and_those_who_may_yet_make_it_are_left_out():
    # At 8 the first has left the line, and the others have waited for 7, 6 and 5.
    result = calls().run(until=8)
    assert [result.service_level(t, "line") for t in (4, 5, 6, 7)] == [1 / 4, 1 / 3, 1 / 2, 1]
    assert [result.service_level(t) for t in (4, 5, 6, 7)] == [1 / 4, 1 / 3, 1 / 2, 1]
    assert calls().run(until=15).service_level(12, of="residence") == 1 / 3


def test_those_who_came_in_the_warmup_do_not_count():
    # The waits are 0, 9, 18 and 27.
    assert calls().run(warmup=2).service_level(18) == 0.5


def test_the_table_is_by_period_of_arrival():
    table = calls().run().service_level(18, period=2)
    assert table[["came", "met", "missed"]][:3].values.tolist() == [[2, 2, 0], [2, 1, 1], [0, 0, 0]]
    assert table["service_level"][:2].tolist() == [1, 0.5] and table["came"].sum() == 4


def test_a_log_counts_the_unserved_and_the_overdue():
    rows = {
        "in": [0, 1, 2, 3, 19],
        "seen": [0, None, 10, None, None],
        "out": [10, 3, 20, None, None],
    }
    columns = {"entered": "in", "started": "seen", "left": "out", "allow_blanks": True}
    log = fm.read_observed(pd.DataFrame(rows), time_unit="min", numbers="min", **columns)
    assert [log.service_level(within) for within in (3, 8, 17)] == [1 / 4, 2 / 4, 2 / 3]
    assert log.entities()["wait"].isna().tolist() == [False, False, False, True, True]


@pytest.mark.slow
def test_it_agrees_with_the_waiting_time_of_an_m_m_1_queue():
    model = desk(fm.Every(fm.Exponential(mean=2)), fm.Exponential(mean=1))
    runs = model.replicate(10, until=4000, warmup=50, seed=1, confidence=0.999)
    assert 1 - 0.5 * math.exp(-0.5 * 2) in runs.service_level(2)


@pytest.mark.parametrize("until", [480, 9000], ids=["with records", "condensed"])
def test_replications_pool_all_who_came(until):
    model = clinic().replace("waiting room", patience=12)
    runs = model.replicate(3, until=until, warmup=60, seed=1, by="kind")
    alone = runs_alone(model, runs)

    def pooled(tables):
        sums = pd.concat(tables).groupby("start")[["came", "met", "missed"]].sum()
        decided = sums["met"] + sums["missed"]
        return (sums["met"] / decided).where(decided >= 0.75 * sums["came"]).tolist()

    for of in ("wait", "residence"):
        [level] = pooled([run.service_level(9, of=of, period=until) for run in alone])
        assert runs.service_level(9, of=of).mean == pytest.approx(level)
        assert runs.share_within(9, of=of).mean == pytest.approx(level)
    kinds = [run.service_level(5, by="kind", period=until) for run in alone]
    [usual] = pooled([table.query("kind == 'usual'") for table in kinds])
    assert runs.service_level(5, by="kind")["usual"].mean == pytest.approx(usual)
    levels = pooled([run.service_level(5, period=120) for run in alone])
    table = runs.service_level(5, period=120)
    for column in ("mean", "pooled"):
        assert table[column].tolist() == pytest.approx(levels, nan_ok=True)


def test_a_busy_day_weighs_more_than_a_quiet_one_and_the_interval_is_the_jackknifes():
    # A day has one caller, who is served at once, or nine together, of whom one is.
    model = through(fm.Queue("line"), fm.Process("desk", 1), group=fm.Pick({1: 0.5, 9: 0.5}))
    runs = model.replicate(12, seed=1)
    came = runs.runs()["entered"].to_numpy()
    without_each = 11 / (came.sum() - came)
    level = runs.service_level(0)
    assert level.mean == pytest.approx(12 / came.sum()) and level.mean < np.mean(1 / came) - 0.2
    assert level.half_width == pytest.approx(2.200985 * math.sqrt(11 * without_each.var()))


@pytest.mark.parametrize(
    ("after", "level"),
    [
        ([], 1 / 2),
        ([fm.Path("corridor", length=5, speed=1), fm.Process("rest", 1, servers=None)], 1 / 2),
        ([fm.Queue("next line"), fm.Process("till", 1)], 0),
        ([fm.Batch("pairs", size=2)], 0),
    ],
    ids=["exit", "delays", "queue", "batch"],
)
def test_one_in_service_is_decided_only_if_it_can_wait_no_more(after, level):
    model = through(fm.Queue("line"), fm.Process("agent", 10), *after, at=[0, 1])
    assert (
        model.run(8).service_level(5) == model.replicate(2, until=8).service_level(5).mean == level
    )


def test_one_whose_server_may_break_down_is_not_decided():
    agent = fm.Process("agent", 10, failures=fm.Failures(100, 1))
    assert through(fm.Queue("line"), agent, at=[0, 1]).run(8).service_level(5) == 0


def test_a_period_with_many_undecided_has_no_level_in_tables_and_plots():
    # Of the three who come at 11, one is done at once, and the others are still in line.
    model = through(
        fm.Queue("line"), fm.Process("desk", fm.InOrder([1, 1, 50, 1])), at=[0, 11, 11, 11]
    )
    run, runs = model.run(20), model.replicate(2, until=20)
    expected = pytest.approx([1, math.nan], nan_ok=True)
    assert run.service_level(30, period=10)["service_level"].tolist() == expected
    assert runs.service_level(30, period=10)["mean"].tolist() == expected
    for source in (run, runs):
        assert list(source.plot_service_level(30, period=10).lines[0].get_ydata()[::2]) == expected


@pytest.mark.slow
def test_a_long_replication_is_sampled_without_bias():
    model = desk(fm.Every(fm.Exponential(mean=1.25)), fm.Exponential(mean=1))
    runs = model.replicate(1, until=40_000, seed=1)
    [alone] = runs_alone(model, runs)
    for within in (0, 1, 4, 15):
        assert runs.service_level(within).mean == pytest.approx(
            alone.service_level(within), abs=0.005
        )


@pytest.mark.parametrize("source", [calls().run(), calls().replicate(2)], ids=["run", "runs"])
def test_bad_arguments_are_refused(source):
    with pytest.raises(fm.ModelError, match="within must be"):
        source.service_level(-1)
    with pytest.raises(fm.ModelError, match="of must be"):
        source.service_level(1, of="time")
    with pytest.raises(fm.ModelError, match='no "lobby"'):
        source.service_level(1, "lobby")


def test_a_pool_has_no_service_level_since_it_never_sees_those_who_give_up():
    model = through(fm.Queue("line"), fm.Process("talk", 1, needs={fm.Pool("agents", 1): 1}))
    for source in (model.run(), model.replicate(2)):
        with pytest.raises(fm.ModelError, match='Pool "agents" knows only those that it served'):
            source.service_level(1, "agents")
