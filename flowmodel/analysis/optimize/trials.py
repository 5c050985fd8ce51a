"""The runs that a search has made. Every search keeps them here."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from flowmodel.analysis.flows.stays import Floats

#: A plan as whole numbers: an option for each parameter, or how many work each period or shift.
Point: TypeAlias = tuple[int, ...]
#: Makes runs, each of a point on the seed of that number, and gives a row for each. Equal numbers
#: mean common random numbers.
Simulate: TypeAlias = Callable[[Sequence[tuple[Point, int]]], Iterable[ArrayLike]]


class Trials:
    """Each point has runs 0, 1, 2 and so on. ``budget`` is the most that all may add up to."""

    def __init__(self, simulate: Simulate, budget: int = sys.maxsize) -> None:
        self.simulate, self.budget, self.spent = simulate, budget, 0
        #: For each point, a row for each run.
        self.rows: dict[Point, Floats] = {}

    def count(self, point: Point) -> int:
        return len(self.rows.get(point, ()))

    def first(self, point: Point, n: int) -> Floats:
        """The rows of the first ``n`` runs, which are made if they have not been."""
        self.extend({point: n})
        return self.rows[point][:n]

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
        made: dict[Point, list[ArrayLike]] = {}
        try:
            for (point, _), row in zip(requests, requests and self.simulate(requests), strict=True):
                made.setdefault(point, []).append(row)
        finally:
            # Also after Ctrl-C, so that no finished run is lost.
            for point, new in made.items():
                old = [self.rows[point]] if point in self.rows else []
                self.rows[point] = np.concatenate([*old, np.array(new, dtype=float)])
                self.spent += len(new)
        return reached
