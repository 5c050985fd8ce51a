"""Neither the unfinished nor those who give up may make a figure look better."""

import numpy as np
import pytest

import flowmodel as fm
from tests.shorthand import through


def newest_first():
    """A job of 1 can start at 0, 1, 2...; one comes every 0.5, and the newest goes first."""
    line = fm.Queue("line", order="lifo")
    return through(line, fm.Process("desk", 1), at=fm.Every(0.5, first=0, count=1000))


def so_far(result):
    visits = result.visits().query("component == 'line'")
    return visits["left"].fillna(result.end) - visits["entered"]


@pytest.mark.parametrize("record", [True, False])
def test_an_overloaded_queue_counts_those_it_never_reaches(record):
    waits = so_far(newest_first().run(500))
    result = newest_first().run(500, record=record)
    assert result["line"].inside == 500 and waits.mean() > 120
    for name in ("line", "system"):
        assert result[name].mean_wait == pytest.approx(waits.mean())
        assert result[name].max_residence == pytest.approx(waits.max())


def test_so_do_percentiles_periods_groups_and_replications():
    result, runs = newest_first().run(500), newest_first().replicate(1, until=500)
    waits = so_far(result)
    for found in (result.percentile(90, of="wait"), runs.percentile(90, of="wait").mean):
        assert found == pytest.approx(np.percentile(waits, 90))
    assert result.by_period(500)["mean_wait"][0] == pytest.approx(waits.mean())
    [period] = runs.by_period(500).query("figure == 'mean_wait'")["mean"]
    assert period == pytest.approx(waits.mean())
    group = result.stays("line").figures("all", "Group", 0, 500)
    assert group.mean_wait == pytest.approx(waits.mean())


def test_the_unfinished_are_left_out_where_they_would_lower_a_figure():
    result = through(fm.Process("desk", 10, servers=None), at=[0, 11]).run(12)
    assert (result.system.mean_residence, result.percentile(50)) == (10, 10)
    assert result.by_period(12)["mean_residence"][0] == 10


@pytest.mark.parametrize(("leaving", "outcome"), [("balk", "balked"), ("renege", "reneged")])
def test_those_who_give_up_to_an_exit_are_lost_to_the_system(leaving, outcome):
    # The second waits for 10, and the last two go away.
    away = {f"{leaving}_to": fm.Exit("away")}
    line = fm.Queue("line", **away, **({"balk": 1} if leaving == "balk" else {"patience": 15}))
    model = through(line, fm.Process("desk", 10), at=[0, 0, 1, 1])
    result = model.run()
    for system in (result.system, model.run(record=False).system):
        assert (system.left, system.lost, getattr(system, outcome)) == (2, 2, 2)
        assert (system.throughput, system.mean_wait) == (2 / 20, 5)
    assert result.entities()["outcome"].tolist() == ["left", "left", outcome, outcome]
    assert result.by_period(99)[["left", "lost", outcome]].values.tolist() == [[2, 2, 2]]
    assert (
        result["away"].left == 2
        and (result.visits().query("component == 'away'")["outcome"] == "left").all()
    )
    table = model.replicate(2).by_period(100).set_index("figure")["mean"]
    assert table[["left", "lost", outcome]].tolist() == [2, 2, 2]


def test_the_outcome_names_giving_up_with_nowhere_to_go():
    result = through(fm.Queue("line", patience=2), fm.Process("desk", 10), at=[0, 1]).run()
    assert result.entities()["outcome"].tolist() == ["left", "reneged"]


def test_one_who_gives_up_for_a_bed_on_another_ward_is_served_but_a_miss_at_the_queue():
    other, home = fm.Process("other ward", 24), fm.Exit("home")
    trolley = fm.Queue("trolley", patience=8, renege_to=other)
    result = fm.Model(
        fm.Arrivals("in", fm.At([0, 1])) >> trolley >> fm.Process("ward", 24) >> home,
        other >> home,
        groups={"hospital": ["trolley", "ward", "other ward"], "own": ["trolley", "ward"]},
    ).run()
    assert (result.system.left, result.system.lost, result.system.reneged) == (2, 0, 0)
    assert result.entities()[["wait", "outcome"]].values.tolist() == [[0, "left"], [8, "left"]]
    levels = [result.service_level(12, name) for name in ("system", "hospital", "trolley", "own")]
    assert levels == [1, 1, 0.5, 0.5] and result["trolley"].reneged == 1


@pytest.mark.parametrize(("elsewhere", "left", "lost"), [([], 2, 2), ([fm.Process("b", 1)], 4, 0)])
def test_a_group_has_lost_those_who_balk_and_are_served_nowhere(elsewhere, left, lost):
    away = [*elsewhere, fm.Exit("gone")]
    line = fm.Queue("q", balk=1, balk_to=away[0].name)
    main = fm.Arrivals("in", fm.At([0, 1, 2, 4])) >> line >> fm.Process("p", 10) >> fm.Exit("out")
    side = line >> away[0] >> away[1] if elsewhere else line >> away[0]
    group = fm.Model(main, side, groups={"g": ["q", "p"]}).run()["g"]
    assert (group.left, group.lost, group.balked, group.mean_wait) == (left, lost, 2, 9 / left)
