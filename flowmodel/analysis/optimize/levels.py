"""The least staff in each period with which every period's arrivals meet a service level."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.optimize.demand import Demand
from flowmodel.analysis.optimize.served import (
    FEWEST_RUNS,
    MOST_RUNS,
    Served,
    Unreachable,
    failing,
    probit,
)
from flowmodel.analysis.optimize.trials import Trials

Levels: TypeAlias = NDArray[np.int64]

#: The share of the full number of runs that each rough round has, on seeds of its own.
_ROUGH_ROUNDS = (1 / 16, 1 / 8, 1 / 8, 1 / 4, 1 / 4, 1 / 2)
#: Periods this far apart are cut at the same time, since they hardly affect each other.
_APART = 3


class LevelSearch:
    """A point is the number on duty in each period, and a run gives its rows of a ``Served``."""

    def __init__(
        self,
        trials: Trials,
        demand: Demand,
        share: float,
        bounds: tuple[Levels, Levels],
        cyclic: bool,
    ) -> None:
        self._trials, self._demand, self._share = trials, demand, share
        self._least, self._most = bounds
        self._cyclic = cyclic
        self._slope = demand.slope

    def find(self, n: int | None) -> tuple[Levels, int]:
        """The levels, and the number of runs on which they all pass."""
        levels, n = self._roughly(n)
        return self._trimmed(self._raised(levels, n), n), n

    def _roughly(self, given: int | None) -> tuple[Levels, int]:
        """Newton's method on all periods at once, with more runs as it closes in."""
        reach = self._demand.reach
        weights = reach / np.maximum(reach.sum(axis=0), 1e-12)
        # A period that only catches the last few seconds of another starts with nobody.
        weights[:, (reach <= reach.max(axis=1, keepdims=True) / 10).all(axis=0)] = 0
        goal = probit(self._share)
        exact = np.where(weights.any(axis=0), self._demand.first_guess(self._share), 0)
        n, first = given or 8 * FEWEST_RUNS, given or MOST_RUNS
        for part in _ROUGH_ROUNDS:
            levels = self._bounded(exact.round())
            numbers = range(first, first + max(round(n * part), min(n, 5)))
            runs = self._trials.simulate([(tuple(levels.tolist()), i) for i in numbers])
            served, first = Served(np.array(list(runs))), numbers.stop
            missing = np.nan_to_num(goal - probit(served.share))
            # With few runs the miss is partly luck, so only part of it is made up.
            exact += 0.7 * (levels + missing @ weights / self._slope - exact)
            n = given or served.enough
        return self._bounded(np.ceil(exact - 0.2)), n

    def _raised(self, levels: Levels, n: int) -> Levels:
        """Add staff where a period misses, faster the longer it goes on missing."""
        misses = np.zeros(len(levels), int)
        while (short := self._failing(share := self._served(levels, n).share)).size:
            misses[short] += 1
            if misses.max() > 3 and self._failing(best := self._served(self._most, n).share).size:
                raise Unreachable(best)
            raised = levels.copy()
            for period in short:
                for helper in self._helpers(period, levels, misses[period]):
                    needed = (probit(self._share) - probit(share[period])) / self._slope[helper]
                    more = max(round(needed * 0.7), 2 ** int(np.clip(misses[period] - 3, 0, 16)))
                    raised[helper] = max(raised[helper], levels[helper] + more)
            levels = self._bounded(raised)
        return levels

    def _helpers(self, period: int, levels: Levels, misses: int) -> list[int]:
        """The periods to raise for one that misses: where its arrivals need staff, and then, as
        that fails to help, those before, whose queue they inherit."""
        reach, room = self._demand.reach[period], levels < self._most
        usable = np.where(room, reach, 0)
        if usable.any() and misses <= 4:
            return list(np.flatnonzero(usable >= usable.max() * (0.9 if misses == 1 else 0.3)))
        nearest = sorted(np.flatnonzero(room).tolist(), key=lambda j: self._remoteness(period, j))
        return nearest[: max(misses - 2, 1)]

    def _trimmed(self, levels: Levels, n: int) -> Levels:
        """Try each period with fewer, until none can spare one."""
        cuts = dict.fromkeys(np.flatnonzero(levels > self._least).tolist(), 1)
        while cuts:
            group = self._spaced(list(cuts))
            sizes = {period: cuts.pop(period) for period in group}
            while sizes:
                trial = levels.copy()
                trial[list(sizes)] -= list(sizes.values())
                trial = self._bounded(trial)
                short = self._failing_after(levels, trial, n)
                if not short.size:
                    cuts |= self._next_cuts(sizes, trial, n)
                    levels = trial
                    break
                for period in {self._blamed(k, list(sizes)) for k in short}:
                    if (size := sizes.pop(period)) > 1:
                        cuts[period] = size // 2
        return levels

    def _next_cuts(self, sizes: dict[int, int], levels: Levels, n: int) -> dict[int, int]:
        """A period with plenty to spare loses more at a time."""
        spare = probit(self._served(levels, n).share) - probit(self._share)
        found = {}
        for period, size in sizes.items():
            served = self._demand.reach[:, period] > 0.1
            plenty = not (spare[served] < 1).any()
            if levels[period] > self._least[period]:
                found[period] = min(2 * size if plenty else 1, levels[period] - self._least[period])
        return found

    def _failing_after(self, levels: Levels, trial: Levels, n: int) -> NDArray[np.intp]:
        # On common random numbers, a quarter of the runs show what most cuts cost.
        few = min(max(n // 4, FEWEST_RUNS), n)
        change = self._served(trial, few).share - self._served(levels, few).share
        short = self._failing(self._served(levels, n).share + np.nan_to_num(change))
        return short if short.size else self._failing(self._served(trial, n).share)

    def _blamed(self, period: int, cut: list[int]) -> int:
        return min(cut, key=lambda other: self._remoteness(period, other))

    def _remoteness(self, period: int, other: int) -> tuple[float, float]:
        """How little the staff in ``other`` matter to the arrivals of ``period``."""
        reach, count = self._demand.reach[period], len(self._least)
        earlier = (int(reach.argmax()) if reach.any() else period) - other
        before = earlier % count if self._cyclic or earlier >= 0 else math.inf
        after = -earlier % count if self._cyclic or earlier < 0 else math.inf
        return -reach[other] * (reach[other] > 0.05), min(before, 3 * after)

    def _spaced(self, periods: list[int]) -> list[int]:
        count, group = len(self._least), list[int]()
        for period in periods:
            gaps = (abs(period - other) for other in group)
            if all(min(gap, count - gap if self._cyclic else gap) >= _APART for gap in gaps):
                group.append(period)
        return group

    def _served(self, levels: Levels, n: int) -> Served:
        return Served(self._trials.first(tuple(levels.tolist()), n))

    def _failing(self, shares: Floats) -> NDArray[np.intp]:
        return failing(shares, self._share)

    def _bounded(self, levels: Floats | Levels) -> Levels:
        return np.clip(levels, self._least, self._most).astype(np.int64)
