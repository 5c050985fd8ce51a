"""The search and the selection, on formulas with noise in place of models."""

from functools import cache

import numpy as np
import pytest

from flowmodel.analysis.optimize.scoreboard import score
from flowmodel.analysis.optimize.search import find_best
from flowmodel.analysis.optimize.selection import Selection
from flowmodel.analysis.optimize.space import Space
from flowmodel.analysis.optimize.trials import Trials


@cache
def noise(*key):
    return np.random.default_rng(key).normal()


def search(scores, sizes, budget, seed=0, allowed=lambda point: True, ordered=True, tolerance=0):
    space = Space(sizes, [ordered] * len(sizes), allowed)
    made = []

    def simulate(runs):
        made.extend(runs)
        return [score(*scores(point, number)) for point, number in runs]

    trials = Trials(simulate, budget)
    hints = space.draw(1, np.random.default_rng(seed))
    standing = find_best(space, Selection.at(trials, 0.95, tolerance), hints, seed)
    assert len(set(made)) == len(made) == trials.spent <= budget
    assert all(allowed(point) for point, _ in made)
    return standing, trials


@pytest.mark.slow
def test_the_best_is_found_among_rivals_that_are_all_equally_close():
    def right(seed):
        def scores(point, number):
            return [
                -0.5 * (point == (3,)) + 9 * noise(seed, number) + noise(seed, number, *point, 1)
            ]

        return search(scores, [8], 1000, seed)[0].leader == (3,)

    assert sum(map(right, range(60))) >= 55


@pytest.mark.slow
def test_a_few_lucky_runs_do_not_win_when_the_budget_runs_out():
    for seed in range(30):

        def scores(point, number, seed=seed):
            return [0.02 * point[0] + noise(seed, number, *point, 2)]

        standing, trials = search(scores, [40], 250, seed)
        assert trials.count(standing.leader) >= 10


def test_runs_go_to_the_close_contenders():
    means = [0, 0.2, 5, 6, 7, 8, 9, 10]
    standing, trials = search(lambda p, n: [means[p[0]] + noise(n, *p)], [8], 2000)
    assert standing.leader == (0,)
    assert min(trials.count((0,)), trials.count((1,))) > 5 * trials.count((7,))
    assert not standing.open


def test_a_cheaper_point_that_just_misses_a_limit_does_not_win():
    def leader(seed):
        def scores(point, number):
            return [point[0], 0.1 * (point[0] - 4.3) + 0.1 * noise(seed, number)]

        return search(scores, [10], 1000, seed)[0].leader

    assert [leader(seed) for seed in range(20)].count((5,)) >= 19


def test_the_runner_up_is_not_one_that_was_lucky_in_its_first_runs():
    def scores(point, number):
        return [point[0], -1 if point == (1,) and number >= 3 else 1]

    assert search(scores, [3], 200)[0].ranked == [(0,), (2,), (1,)]


def test_a_tie_uses_the_budget_and_stays_open_unless_there_is_a_tolerance():
    def scores(point, number):
        return [noise(number // 2, *point) * (-1) ** number]

    standing, trials = search(scores, [2], 300)
    assert standing.open
    assert trials.spent > 200
    assert search(scores, [2], 300, tolerance=1)[1].spent < 100


def test_equal_goals_go_to_the_most_room_and_then_to_the_first_option():
    assert search(lambda p, n: [0.1 + 0.2 if p[0] else 0.3, p[0]], [3], 100)[0].leader == (2,)
    standing, trials = search(lambda p, n: [noise(n)], [3], 100)
    assert (standing.leader, standing.open, trials.spent) == ((0,), {}, 23)


def test_a_point_with_no_value_comes_last():
    standing, _ = search(lambda p, n: [np.nan if p[0] == 0 else p[0] + noise(n)], [3], 100)
    assert standing.ranked == [(1,), (2,), (0,)]


@pytest.mark.parametrize("seed", range(3))
def test_a_search_of_a_billion_points_ends_beside_the_best(seed):
    best = np.array([100, 650, 900])

    def scores(point, number):
        return [np.abs(point - best).sum() + 50 * noise(seed, number)]

    assert np.abs(search(scores, [1000] * 3, 600, seed)[0].leader - best).max() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_a_search_moves_along_a_fixed_sum(seed):
    best = (1, 5, 0, 3, 2, 6, 1, 2)

    def scores(point, number):
        return [np.square(np.subtract(point, best)).sum() + 0.2 * noise(seed, number, *point)]

    assert search(scores, [21] * 8, 1000, seed, lambda p: sum(p) == 20)[0].leader == best


def test_a_search_tries_every_option_of_a_parameter_that_has_no_order():
    best = (4, 0, 2, 5, 1)
    standing, _ = search(lambda p, n: [sum(np.not_equal(p, best))], [6] * 5, 600, ordered=False)
    assert standing.leader == best


@pytest.mark.parametrize("budget", [12, 13, 20, 47])
def test_a_small_budget_is_kept_and_gives_an_answer(budget):
    standing, _ = search(lambda p, n: [sum(p) + noise(n, *p)], [9] * 4, budget)
    assert len(standing.ranked) >= 2
