"""The runs made so far, and what they say about which point is best."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import stdtr

from flowmodel.analysis.choosing.space import Point
from flowmodel.analysis.stays import Floats

#: Makes runs, each of a point on the seed of that number. For each it gives the goal, of which
#: less is better, and then the room under each limit, which is negative if the limit is broken.
#: Equal numbers mean common random numbers.
Simulate: TypeAlias = Callable[[Sequence[tuple[Point, int]]], Iterable[Sequence[float]]]

#: Goals that differ by this share or less differ only by rounding.
_ROUNDING = 1e-9


class Trials:
    """Each point has runs 0, 1, 2 and so on. ``budget`` is the most that all may add up to."""

    def __init__(self, simulate: Simulate, budget: int) -> None:
        self._simulate, self.budget = simulate, budget
        self.spent = 0
        #: For each point, a row for each run.
        self.outcomes: dict[Point, Floats] = {}
        self._means: dict[Point, Floats] = {}

    def count(self, point: Point) -> int:
        return len(self.outcomes.get(point, ()))

    def extend(self, wanted: Mapping[Point, int], most: int | None = None) -> bool:
        """Bring points up to these counts, in order, for as long as ``most`` runs in all allow.

        Say whether all of them were reached.
        """
        left = (self.budget if most is None else most) - self.spent
        requests: list[tuple[Point, int]] = []
        reached = True
        for point, count in wanted.items():
            more = [(point, number) for number in range(self.count(point), count)]
            if not (reached := len(requests) + len(more) <= left):
                break
            requests += more
        rows: dict[Point, list[Sequence[float]]] = {}
        try:
            for (point, _), row in zip(requests, self._simulate(requests), strict=True):
                rows.setdefault(point, []).append(row)
        finally:
            # Also after Ctrl-C, so that no finished run is lost.
            for point, new in rows.items():
                old = [self.outcomes[point]] if point in self.outcomes else []
                self.outcomes[point] = np.concatenate([*old, np.array(new, dtype=float)])
                self._means[point] = _mean(self.outcomes[point])
                self.spent += len(new)
        return reached

    def ranked(self, reference: Point, points: Iterable[Point] | None = None) -> list[Point]:
        """The best first: those that meet the limits by their goal, then the rest by their miss.

        Points differ in their numbers of runs, and the first few seeds may be kind to all. So
        each goal is measured from ``reference``, on the seeds that both have had.
        """
        points = list(self.outcomes if points is None else points)
        means = np.array([self._means[point] for point in points])
        base = self.outcomes[reference][:, :1]
        counts = [self.count(point) for point in points]
        luck = {n: _mean(base[:n])[0] - self._means[reference][0] for n in set(counts)}
        means[:, 0] -= np.nan_to_num([luck[count] for count in counts])
        means[np.isnan(means[:, 0]), 0] = math.inf
        room = np.nan_to_num(means[:, 1:], nan=-math.inf, neginf=-math.inf)
        miss = np.where(means[:, 0] == math.inf, math.inf, np.maximum(-room, 0).sum(axis=1))
        goal = [float(f"{value:.10g}") for value in means[:, 0]]
        # Of equal goals, the one with most room is the safer; and then the earlier options.
        keys = zip(miss, goal, -room.min(axis=1, initial=math.inf), points, strict=True)
        return [key[-1] for key in sorted(keys)]

    def mean(self, point: Point) -> Floats:
        """Of the goal and of each room, leaving out the runs that have no value."""
        return self._means[point]

    def chance_within_limits(self, point: Point) -> float:
        rooms = self.outcomes[point][:, 1:].T
        return min((1 - _chance_below(room, 0) for room in rooms), default=1.0)

    def chance_better(self, point: Point, other: Point, by: float = 0) -> float:
        """That the goal at ``point`` is truly less than at ``other``, by more than ``by``."""
        shared = min(self.count(point), self.count(other))
        ours, theirs = self.outcomes[point][:shared, 0], self.outcomes[other][:shared, 0]
        rounding = _ROUNDING * abs(np.nan_to_num(self._means[other][0]))
        return _chance_below(ours - theirs, -by - rounding, unknown=0)


def _mean(rows: Floats) -> Floats:
    """Of each column, leaving out NaN."""
    known = ~np.isnan(rows)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, rows, 0).sum(axis=0) / known.sum(axis=0))


def _chance_below(values: Floats, bound: float, unknown: float = 1) -> float:
    """That the true mean of these values is below ``bound``, by Student's t."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return 0.5 if len(values) else unknown
    gap, error = bound - values.mean(), values.std(ddof=1) / math.sqrt(len(values))
    if error <= 1e-12 * np.abs(values).max(initial=1e-3):
        return float(gap > 1e-15)
    return float(stdtr(len(values) - 1, gap / error))
