import numpy as np
import pytest
from scipy import stats

import flowmodel as fm
from tests.shorthand import through
from tests.study.models import clinic

WAIT = ("system", "mean_wait")


def half_width(values):
    return stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)


@pytest.mark.parametrize(
    ("figure", "asked", "allowed", "skewed"),
    [
        (("system", "entered"), 3, lambda values: 3, False),
        (WAIT, "50%", lambda values: np.mean(values) / 2, True),
    ],
)
def test_runs_go_on_to_twice_the_first_tight_count_and_30_more_and_further_if_skewed(
    figure, asked, allowed, skewed
):
    runs = clinic().replicate(8, until=200, seed=1, precision={figure: asked}, record=False)
    values = runs.interval(*figure).values
    first = next(n for n in range(8, runs.n) if half_width(values[:n]) <= allowed(values[:n]))
    assert (abs(stats.skew(values[: 2 * first + 30])) > 0.5) == skewed
    assert (runs.n, runs.precise) == (2 * first + 30 + 120 * skewed, True)
    assert half_width(values) <= allowed(values)


def test_every_goal_must_be_met_and_n_is_the_least():
    def count(precision):
        measures = {"p90": lambda result: result.percentile(90)}
        return clinic().replicate(5, until=200, seed=1, precision=precision, measures=measures).n

    assert count({WAIT: 100}) == 5
    assert count({WAIT: 100, "p90": 10}) == count({"p90": 10}) > 5


def test_reaching_the_cap_warns_and_shows():
    with pytest.warns(RuntimeWarning, match="Stopped at max_n=8") as caught:
        runs = clinic().replicate(5, until=200, seed=1, precision={WAIT: 0.001}, max_n=8)
    assert (runs.n, runs.precise, caught[0].filename) == (8, False, __file__)
    assert "not within ± 0.001" in " ".join(repr(runs).split())


def rare_loss(chance):
    queue = fm.Queue("line", balk=lambda entity, count: chance)
    return through(queue, fm.Process("desk", 0.5), at=fm.Every(1, count=5))


def test_an_interval_of_no_width_from_a_random_model_is_not_precise():
    with pytest.warns(RuntimeWarning, match="was 0 in all"):
        runs = rare_loss(1e-9).replicate(10, seed=1, precision={("system", "lost"): 1}, max_n=25)
    assert (runs.n, runs.precise) == (25, False)


def test_runs_go_on_until_a_rare_loss_has_been_seen_several_times():
    runs = rare_loss(0.01).replicate(10, seed=1, precision={("system", "lost"): 0.1})
    lost = runs.interval("system", "lost")
    assert runs.precise and lost.values.sum() >= 5 and 0.05 in lost


def test_a_model_without_chance_is_precise_at_once():
    runs = rare_loss(0.0).replicate(3, precision={("system", "lost"): 0.1})
    assert (runs.n, runs.precise) == (3, True)


def test_a_figure_that_is_always_nan_is_never_tight():
    with pytest.warns(RuntimeWarning, match="has a value in only 0"):
        clinic().replicate(2, until=50, seed=1, precision={("home", "idle"): 1}, max_n=3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"precision": 0.05}, "precision must be a dict such as"),
        ({"precision": {WAIT: 0}}, "half-width above 0"),
        ({"precision": {WAIT: "x%"}}, 'such as "5%"'),
        ({"precision": {"mean_wait": 1}}, "Name a component and a figure"),
        ({"precision": {WAIT: 1}, "n": 1}, "at least 2"),
        ({"precision": {WAIT: 1}, "max_n": 4}, "max_n must be a whole number of at least 5"),
    ],
)
def test_a_bad_goal_is_named(arguments, message):
    with pytest.raises(fm.ModelError, match=message):
        clinic().replicate(**{"n": 5, "until": 100, **arguments})
