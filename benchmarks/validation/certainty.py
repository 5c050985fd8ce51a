"""How often a sweep and a selection are right, by drawing again and again from measured noise.

``scores`` has an axis for choices, one for seeds, and one for the goal, of which less is better,
followed by the room under each limit.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from flowmodel.analysis.optimize.scoreboard import score
from flowmodel.analysis.optimize.search import find_best
from flowmodel.analysis.optimize.selection import Selection
from flowmodel.analysis.optimize.space import Space
from flowmodel.analysis.optimize.trials import Trials


def centred(outcomes: Sequence[np.ndarray], exact: Sequence[float]) -> np.ndarray:
    """Each choice's noise, around its exact value."""
    return np.array([each - each.mean() + true for each, true in zip(outcomes, exact, strict=True)])


def _best(means: np.ndarray) -> np.ndarray:
    return np.where((means[..., 1:] >= 0).all(axis=-1), means[..., 0], np.inf).argmin(axis=0)


def of_selection(scores: np.ndarray, trials: int = 400) -> float:
    """The share of trials in which the selection of ``optimize``, as by default, is right."""
    space, right = Space([len(scores)], [True], lambda _: True), 0
    for trial in range(trials):
        drawn = scores[:, np.random.default_rng(trial).integers(scores.shape[1], size=1000)]
        made = Trials(lambda runs, drawn=drawn: [score(*drawn[p[0], n]) for p, n in runs], 960)
        leader = find_best(space, Selection.at(made, 0.95), [(0,)], trial).leader
        right += leader[0] == _best(scores.mean(axis=1))
    return right / trials


def sweep_runs(scores: np.ndarray, certainty: float) -> int:
    """The fewest runs, equally many of every choice, with which a sweep is right that often."""
    rng, (choices, seeds, _) = np.random.default_rng(0), scores.shape
    for n in range(1, 1000):
        weights = rng.multinomial(n, np.full(seeds, 1 / seeds), 4000) / n
        if np.mean(_best(weights @ scores) == _best(scores.mean(axis=1))) >= certainty:
            return n * choices
    raise AssertionError("No sweep is sure enough.")
