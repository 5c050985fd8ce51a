"""The best point within a budget of runs: by trying all of them, or else by local search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from flowmodel.analysis.optimize.selection import FIRST_RUNS, Selection, Standing
from flowmodel.analysis.optimize.space import Space
from flowmodel.analysis.optimize.trials import Point

#: The shares of the budget after which the search stops starting afresh, and stops moving.
_EXPLORING, _MOVING = 0.5, 0.85
#: So many neighbours run side by side. It is fixed, since the answer must not depend on jobs.
_BATCH = 4
_FOR_RUNNER_UP = 25


def find_best(space: Space, selection: Selection, hints: Sequence[Point], seed: int) -> Standing:
    """``hints`` are allowed points at which a search may start. There is at least one."""
    trials = selection.trials
    if space.points is not None and len(space.points) * FIRST_RUNS <= 0.6 * trials.budget:
        trials.extend(dict.fromkeys(space.points, FIRST_RUNS))
    else:
        _LocalSearch(space, selection, np.random.default_rng(seed)).run(hints)
    # Others are only run until they cannot win, so the second may owe its place to three runs.
    if others := selection.run(trials.rows).ranked[1:]:
        most = min(trials.spent + _FOR_RUNNER_UP, trials.budget)
        replace(selection, risk=0.2).run(others, most)
    return selection.run(trials.rows)


class _LocalSearch:
    """Descents on the first few seeds, then a careful walk from the best point that they found."""

    def __init__(self, space: Space, selection: Selection, rng: np.random.Generator) -> None:
        self._space, self._selection, self._rng = space, selection, rng
        self._trials, self._ranked = selection.trials, selection.board.ranked

    def run(self, hints: Sequence[Point]) -> None:
        exploring, moving = (int(share * self._trials.budget) for share in (_EXPLORING, _MOVING))
        scouts = int(np.clip(self._trials.budget // 60, 2, 50))
        starts = [*hints, *self._space.draw(scouts, self._rng)]
        self._trials.extend(dict.fromkeys(starts, FIRST_RUNS), moving)
        starts = [point for point in dict.fromkeys(starts) if self._trials.count(point)]
        first, *others = self._ranked(starts)
        self._descend(first, moving)
        for start in others:
            self._descend(start, exploring)
        self._walk(moving)

    def _descend(self, point: Point, most: int) -> None:
        """Move to any better neighbour, in long strides and then in short ones."""
        stride = self._space.longest_stride
        while stride and self._trials.spent + FIRST_RUNS <= most:
            # Trades are many, so long ones are tried only where no plain step is allowed.
            near = self._shuffled(self._space.steps(point, stride))
            if stride == 1 or len(near) <= len(point):
                near += self._shuffled(self._space.trades(point, stride))
            better = self._first_better(point, near, most)
            point, stride = better, stride // 2 if better == point else stride

    def _first_better(self, point: Point, near: list[Point], most: int) -> Point:
        waiting = iter(near)
        while batch := list(islice(waiting, _BATCH)):
            self._trials.extend(dict.fromkeys(batch, FIRST_RUNS), most)
            tried = [point, *filter(self._trials.count, batch)]
            if (best := self._ranked(tried)[0]) != point:
                return self._combined(point, best, tried, most)
        return point

    def _combined(self, point: Point, best: Point, tried: list[Point], most: int) -> Point:
        """The best move, or all the moves that helped at once if that is better still."""
        ranked = self._ranked(tried)
        joint = list(point)
        for helped in reversed(ranked[: ranked.index(point)]):
            joint = [
                new if new != old else j for new, old, j in zip(helped, point, joint, strict=True)
            ]
        both = tuple(joint)
        if self._space.allowed(both) and self._trials.extend({both: FIRST_RUNS}, most):
            return self._ranked([best, both])[0]
        return best

    def _walk(self, most: int) -> None:
        """Select among all that were tried, add the leader's neighbours, and go round again."""
        trials = self._trials
        while trials.spent < most:
            leader = self._selection.run(trials.rows, (trials.spent * 3 + most) // 4).leader
            near = [*self._space.steps(leader), *self._shuffled(self._space.trades(leader))]
            new = [point for point in near if not trials.count(point)]
            if not new or not trials.extend(dict.fromkeys(new, FIRST_RUNS), most):
                return

    def _shuffled(self, points: list[Point]) -> list[Point]:
        return [points[index] for index in self._rng.permutation(len(points))]
