"""The search for a roster, on Erlang C in place of runs, so that the exact best is known."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from benchmarks.validation import exact_plans
from flowmodel.analysis.optimize.cover import Cover, RosterSearch
from flowmodel.analysis.optimize.demand import Demand, StaffPeriods
from flowmodel.analysis.optimize.trials import Trials

HOURS = 16
#: Four hours, or eight of which the fourth or fifth is a break.
SPANS = [[(h, h + 4)] for h in range(HOURS - 3)] + [
    [(h, h + b), (h + b + 1, h + 8)] for h in range(HOURS - 7) for b in (3, 4)
]
PAID = np.array([spans[-1][1] - spans[0][0] + (len(spans) == 1) for spans in SPANS], float)


def test_a_shift_covers_the_part_of_each_period_for_which_it_is_on_duty():
    spans = [np.array([(30, 90), (105, 150)]), np.array([(-60, 15)])]
    cover = Cover(spans, StaffPeriods(Fraction(60), 3, False))
    assert cover.shares.T.tolist() == [[0.5, 0.75, 0.5], [0.25, 0, 0]]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "size"), [(0, 3), (1, 15), (1, 80)])
def test_the_search_comes_within_a_hundredth_of_the_exact_best(seed, size):
    load = size * np.random.default_rng(seed).uniform(0.3, 1.5, HOURS)
    works = np.array([[any(a <= h < b for a, b in s) for s in SPANS] for h in range(HOURS)])

    def simulate(runs):
        for point, _ in runs:
            levels = zip((works @ point).tolist(), load, strict=True)
            yield [[exact_plans.service_level(*each, 0.1) for each in levels], np.ones(HOURS)]

    demand = Demand(load, np.eye(HOURS), np.ones(HOURS), 0, 1.2 / np.sqrt(load + 1) + 0.05, 200, 0)
    cover = Cover(list(map(np.array, SPANS)), StaffPeriods(Fraction(1), HOURS, False))
    point, _ = RosterSearch(Trials(simulate), cover, PAID, demand, 0.8, False).find(1, 200, 2)
    need = [exact_plans.agents(each, 0.1, 0.8) for each in load]
    exact = milp(PAID, integrality=1, constraints=LinearConstraint(works * 1, need)).fun
    assert (works @ point >= need).all()
    assert PAID @ point <= 1.01 * exact
