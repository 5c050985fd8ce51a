"""The least staff in each period with which every period's arrivals meet a service level."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from flowmodel.analysis.optimize.demand import Demand
from flowmodel.analysis.stays import Floats

Levels: TypeAlias = NDArray[np.int64]

#: The share of the full number of runs that each rough round has, on seeds of its own.
_ROUGH_ROUNDS = (1 / 16, 1 / 8, 1 / 8, 1 / 4, 1 / 4, 1 / 2)
_FEWEST_RUNS, _MOST_RUNS = 10, 400
#: Periods this far apart are cut at the same time, since they hardly affect each other.
_APART = 3


@dataclass(frozen=True)
class Served:
    """How many ``came`` and how many of them ``met`` the target: a row a run, a column a period."""

    met: Floats
    came: Floats

    @classmethod
    def of(cls, runs: Sequence[tuple[Floats, Floats]]) -> Served:
        return cls(np.array([met for met, _ in runs]), np.array([came for _, came in runs]))

    @property
    def share(self) -> Floats:
        """Over all who came in any run; NaN where nobody did."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.met.sum(axis=0) / self.came.sum(axis=0))

    @property
    def sd(self) -> Floats:
        """Of one run's part in ``share``: that of a ratio estimator."""
        with np.errstate(invalid="ignore"):
            errors = (self.met - self.share * self.came) / self.came.mean(axis=0)
        return np.asarray(errors.std(axis=0, ddof=1))


class Unreachable(Exception):
    """Even the most staff allowed gives only these ``shares``."""

    def __init__(self, shares: Floats) -> None:
        self.shares = shares


class LevelSearch:
    """``simulate(levels, numbers)`` gives each of those runs' rows of a ``Served``."""

    def __init__(
        self,
        simulate: Callable[[Levels, range], list[tuple[Floats, Floats]]],
        demand: Demand,
        share: float,
        bounds: tuple[Levels, Levels],
        cyclic: bool,
    ) -> None:
        self._simulate, self._demand, self._share = simulate, demand, share
        self._least, self._most = bounds
        self._cyclic = cyclic
        self._runs: dict[bytes, list[tuple[Floats, Floats]]] = {}
        # What one more on duty adds to the probit of the share, by the square-root staffing rule.
        self._slope = 1.2 / np.sqrt(demand.load + 1) + min(demand.slack, 2) / 2

    def find(self, n: int | None, precision: float) -> tuple[Levels, int]:
        """The levels, and the number of runs on which they all pass.

        Without ``n``, that is enough for a standard error of ``precision`` in most periods.
        """
        levels, n = self._roughly(n, precision)
        return self._trimmed(self._raised(levels, n), n), n

    def _roughly(self, given: int | None, precision: float) -> tuple[Levels, int]:
        """Newton's method on all periods at once, with more runs as it closes in."""
        load, reach = self._demand.load, self._demand.reach
        weights = reach / np.maximum(reach.sum(axis=0), 1e-12)
        # A period that only catches the last few seconds of another starts with nobody.
        weights[:, (reach <= reach.max(axis=1, keepdims=True) / 10).all(axis=0)] = 0
        goal = _probit(self._share)
        exact = np.where(weights.any(axis=0), load + np.maximum(goal, 0.5) / self._slope + 0.5, 0)
        n, first = given or 8 * _FEWEST_RUNS, given or _MOST_RUNS
        for part in _ROUGH_ROUNDS:
            levels = self._bounded(exact.round())
            numbers = range(first, first + max(round(n * part), min(n, 5)))
            served, first = Served.of(self._simulate(levels, numbers)), numbers.stop
            missing = np.nan_to_num(goal - _probit(served.share))
            # With few runs the miss is partly luck, so only part of it is made up.
            exact += 0.7 * (levels + missing @ weights / self._slope - exact)
            if given is None:
                n = _enough(served, precision)
        return self._bounded(np.ceil(exact - 0.2)), n

    def _raised(self, levels: Levels, n: int) -> Levels:
        """Add staff where a period misses, faster the longer it goes on missing."""
        misses = np.zeros(len(levels), int)
        while (failing := self._failing(share := self._served(levels, n).share)).size:
            misses[failing] += 1
            if misses.max() > 3 and self._failing(best := self._served(self._most, n).share).size:
                raise Unreachable(best)
            raised = levels.copy()
            for period in failing:
                for helper in self._helpers(period, levels, misses[period]):
                    needed = (_probit(self._share) - _probit(share[period])) / self._slope[helper]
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
                failing = self._failing_after(levels, trial, n)
                if not failing.size:
                    cuts |= self._next_cuts(sizes, trial, n)
                    levels = trial
                    break
                for period in {self._blamed(k, list(sizes)) for k in failing}:
                    if (size := sizes.pop(period)) > 1:
                        cuts[period] = size // 2
        return levels

    def _next_cuts(self, sizes: dict[int, int], levels: Levels, n: int) -> dict[int, int]:
        """A period with plenty to spare loses more at a time."""
        spare = _probit(self._served(levels, n).share) - _probit(self._share)
        found = {}
        for period, size in sizes.items():
            served = self._demand.reach[:, period] > 0.1
            plenty = not (spare[served] < 1).any()
            if levels[period] > self._least[period]:
                found[period] = min(2 * size if plenty else 1, levels[period] - self._least[period])
        return found

    def _failing_after(self, levels: Levels, trial: Levels, n: int) -> NDArray[np.intp]:
        # On common random numbers, a quarter of the runs show what most cuts cost.
        few = min(max(n // 4, _FEWEST_RUNS), n)
        change = self._served(trial, few).share - self._served(levels, few).share
        failing = self._failing(self._served(levels, n).share + np.nan_to_num(change))
        return failing if failing.size else self._failing(self._served(trial, n).share)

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
        runs = self._runs.setdefault(levels.tobytes(), [])
        if len(runs) < n:
            runs += self._simulate(levels, range(len(runs), n))
        return Served.of(runs[:n])

    def _failing(self, shares: Floats) -> NDArray[np.intp]:
        return np.flatnonzero(shares < self._share - 1e-12)

    def _bounded(self, levels: Floats | Levels) -> Levels:
        return np.clip(levels, self._least, self._most).astype(np.int64)


def _probit(share: Floats | float) -> Floats:
    return np.asarray(ndtri(np.clip(share, ndtr(-2), ndtr(3))))


def _enough(served: Served, precision: float) -> int:
    sd = served.sd[~np.isnan(served.sd)]
    typical = np.quantile(sd, 0.75) if sd.size else 0
    return int(np.clip((typical / precision) ** 2, _FEWEST_RUNS, _MOST_RUNS))
