import pytest

import flowmodel as fm


def orders(*, groups, at=(0, 0)):
    """Orders are split over single servers of 1 and 5, and joined."""
    join = fm.Join("join")
    return fm.Model(
        fm.Arrivals("in", fm.At(at))
        >> fm.Split("split")
        >> [fm.Queue("q1") >> fm.Process("quick", 1), fm.Queue("q5") >> fm.Process("slow", 5)]
        >> join
        >> fm.Exit("out"),
        groups=groups,
    )


WHOLE = {"whole": ["split", "q1", "quick", "q5", "slow", "join"]}


def test_a_group_from_a_split_to_its_join_counts_the_parents():
    whole = orders(groups=WHOLE).run()["whole"]
    assert (whole.entered, whole.left, whole.consumed, whole.max_count) == (2, 2, 0, 2)
    assert (whole.mean_residence, whole.mean_wait) == (7.5, 2.5)
    whole = orders(groups=WHOLE).run(until=7)["whole"]
    assert (whole.entered, whole.left, whole.inside, whole.mean_count) == (2, 1, 1, 12 / 7)


def test_a_group_on_one_branch_counts_its_pieces():
    branch = orders(groups={"branch": ["q5", "slow", "join"]}).run()["branch"]
    assert (branch.entered, branch.consumed) == (6, 4)
    assert orders(groups={"branch": ["q5", "slow"]}).run()["branch"].mean_residence == 7.5


@pytest.mark.parametrize("seed", range(3))
def test_a_group_of_everything_agrees_with_the_system_through_nested_splits_and_scrap(seed):
    def work(name, **more):
        return fm.Queue(f"{name} line") >> fm.Process(name, fm.Exponential(mean=1), **more)

    scrap, outer = fm.Exit("scrap", lost=True), fm.Join("outer join")
    inner = fm.Split("inner") >> [work("a"), work("b")] >> fm.Join("inner join")
    chain = (
        fm.Arrivals("in", fm.Every(fm.Exponential(mean=2)))
        >> fm.Split("outer")
        >> [
            inner >> work("c", route=fm.Shares([0.4, 0.6])) >> [scrap, outer],
            work("d", route=fm.Shares([0.4, 0.6])) >> [scrap, outer],
        ]
    )
    chains = chain, outer >> fm.Exit("out")
    names = [name for name in fm.Model(*chains).components if name not in ("out", "scrap")]
    result = fm.Model(*chains, groups={"all": names}).run(200, warmup=20, seed=seed)
    figures = "entered", "left", "lost", "inside", "mean_residence", "mean_count"
    table = result.summary()[list(figures)]
    assert table.loc["all"].tolist() == pytest.approx(table.loc["system"].tolist())
    waits = [sorted(result.stays(name).finished(20).wait) for name in ("all", "system")]
    assert waits[0] == pytest.approx(waits[1]) and result.system.lost


def test_visits_and_waits_name_each_pieces_parent():
    result = orders(groups=None).run()
    first, second = result.entities()["entity"]
    assert result.visits().query("component == 'slow'")["parent"].tolist() == [first, second]
    assert result.visits().query("component == 'out'")["parent"].isna().all()
    assert result.waits().query("component == 'q5'")["parent"].tolist() == [second]
