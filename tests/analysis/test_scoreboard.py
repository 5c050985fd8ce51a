import numpy as np

from flowmodel.analysis.optimize.scoreboard import Scoreboard, score


def board(leeway=0.01, **plans):
    return Scoreboard({name: np.array(rows) for name, rows in plans.items()}, leeway)


def test_a_plan_is_not_ahead_for_having_had_only_the_kind_seeds():
    luck = [0, 0, 0, 9, 9, 9]
    found = board(long=[score(x) for x in luck], short=[score(x + 1) for x in luck[:3]])
    assert found.ranked() == ["long", "short"]


def test_fresh_runs_count_beside_the_others_and_pair_with_their_own_kind():
    found = board(a=[score(1)] * 3, b=[score(2)] * 4)
    found.fresh |= {"a": np.array([score(9)] * 2), "b": np.array([score(5)] * 2)}
    assert list(found.gaps("a", "b")) == [-1, -1, -1, 4, 4]
    assert found.ranked() == ["b", "a"]


def test_a_plan_that_breaks_a_limit_sets_no_standard_for_how_many_to_serve():
    found = board(dear=[score(1, -1, served=100)], cheap=[score(2, 1, served=80)])
    assert found.shortfall("cheap") is None


def test_there_is_a_choice_even_if_all_on_offer_fall_short_of_another():
    found = board(
        **{name: [score(0, served=n)] for name, n in zip("abc", (80, 90, 99), strict=True)}
    )
    assert found.choose(["a", "b"], 0.95, 0).best == "b"
