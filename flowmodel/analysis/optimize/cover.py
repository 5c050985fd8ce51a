"""The least paid time, in whole shifts, with which every period meets a service level."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.optimize.demand import Demand, StaffPeriods
from flowmodel.analysis.optimize.served import FEWEST_RUNS, Served, Unreachable, failing, probit
from flowmodel.analysis.optimize.trials import Point, Trials

_ROUGH_ROUNDS = 3
#: The search gives up on a cheaper roster after so many failures in a row, or so many in all.
_PATIENCE, _MOST_ROSTERS = 12, 80
#: A limit on the solver's nodes, unlike one on its time, leaves the answer the same each time.
_MOST_NODES = 200
#: The periods before its own whose staff bear on a period, through the queue that it inherits.
_INHERITED = 2


class Cover:
    """Who is on duty when. ``spans`` has each shift's times on duty, as rows of start and end."""

    def __init__(self, spans: Sequence[Floats], periods: StaffPeriods) -> None:
        edges = periods.edges
        ends = np.concatenate([each.ravel() for each in spans])
        cuts = np.unique(np.round(np.clip([*edges, *ends], 0, edges[-1]), 9))
        middles = (cuts[:-1] + cuts[1:]) / 2
        #: A stretch is a part of a period in which nobody comes or goes. These are their periods.
        self.period_of = periods.place_of(middles)
        #: For each stretch and shift, 1 if that shift is on duty.
        self.works: Floats = np.array(
            [
                np.sort(each[:, 0]).searchsorted(middles)
                - np.sort(each[:, 1]).searchsorted(middles)
                for each in spans
            ],
            dtype=float,
        ).T
        #: For each period and shift, the share of the period for which that shift is on duty.
        self.shares = np.zeros((periods.count, len(spans)))
        lengths = np.diff(cuts) / float(periods.period)
        np.add.at(self.shares, self.period_of, self.works * lengths[:, None])


class RosterSearch:
    """A point is the number of people on each shift.

    An integer program covers what each period is thought to need, at the least paid time.
    Simulation then judges that roster, and corrects what is thought. A roster that fails also rules
    out all that have no more staff around the period in which it failed.
    """

    def __init__(
        self,
        trials: Trials,
        cover: Cover,
        paid: Floats,
        demand: Demand,
        share: float,
        cyclic: bool,
    ) -> None:
        self._trials, self._cover, self._paid = trials, cover, paid
        self._share, self._cyclic, self._slope = share, cyclic, demand.slope
        seen = demand.reach.sum(axis=1) > 0
        self._reach = np.where(seen[:, None], demand.reach, np.eye(len(seen)))
        helps = self._reach @ cover.shares
        #: For each period's arrivals, what one more person on each shift is worth, up to 1.
        self._helps = helps / np.maximum(helps.max(axis=1, keepdims=True), 1e-12)
        self._need = np.where(seen, self._reach @ demand.first_guess(share), 0)
        #: For each period, a little more than the most staff with which it has failed.
        self._floor = np.zeros(len(seen))
        #: For each failed roster: stretches, of which one must have at least so many on duty.
        self._cuts: list[tuple[Floats, Floats]] = []
        if demand.opening and cover.works[0].any():
            self._cuts.append((cover.works[:1], np.array([float(demand.opening)])))

    def find(self, fewest: int, plenty: int, n: int | None) -> tuple[Point, int]:
        """The best point, and the number of runs on which it passes in every period.

        At some time there must be the ``fewest`` on duty that the largest job takes.
        """
        rows = np.unique(self._cover.works, axis=0)
        self._cuts.append((rows, np.full(len(rows), float(fewest))))
        best = (plenty,) * len(self._paid)
        if failing(shares := self._shares(best, n or 4 * FEWEST_RUNS), self._share).size:
            raise Unreachable(shares)
        rough = min(n or math.inf, 2 * FEWEST_RUNS)
        for _ in range(_ROUGH_ROUNDS):
            point = self._cheaper_than(best, plenty) or best
            served = Served(self._trials.first(point, int(rough)))
            self._learn(point, served.share)
        n, failures = n or served.enough, 0
        for _ in range(_MOST_ROSTERS):
            if failures >= _PATIENCE and min(best) < plenty:
                break
            if (tried := self._cheaper_than(best, plenty)) is None:
                break
            best, failures = (tried, 0) if self._passes(tried, n) else (best, failures + 1)
        return self._trimmed(best, n), n

    def _trimmed(self, point: Point, n: int) -> Point:
        """Take people off, the dearest first, until no shift can spare one."""
        for shift in np.argsort(-self._paid, kind="stable").tolist():
            step = 1
            while point[shift]:
                fewer = (*point[:shift], max(point[shift] - step, 0), *point[shift + 1 :])
                allowed = all((rows @ fewer >= least).any() for rows, least in self._cuts)
                if allowed and self._passes(fewer, n):
                    point, step = fewer, 2 * step
                elif not (step := step // 2):
                    break
        return point

    def _shares(self, point: Point, n: int) -> Floats:
        """From all ``n`` runs, unless a few of them already show that a period fails."""
        few = Served(self._trials.first(point, min(max(n // 4, FEWEST_RUNS), n)))
        if failing(few.share + 3 * few.error, self._share).size:
            return few.share
        return Served(self._trials.first(point, n)).share

    def _passes(self, point: Point, n: int) -> bool:
        shares = self._shares(point, n)
        short = failing(shares, self._share)
        self._floor[short] = np.maximum(self._floor, self._helps @ point + 0.25)[short]
        self._learn(point, shares)
        if short.size:
            self._cuts.append(self._cut(point, int(np.nanargmin(shares)), short))
        return not short.size

    def _learn(self, point: Point, shares: Floats) -> None:
        """A step of Newton's method for each period. Part of a miss is luck, or inherited."""
        missing = (probit(self._share) - probit(shares)) / (self._reach @ self._slope)
        need = self._helps @ point + 0.8 * missing
        # A period that all but never waits does not show how many it could spare.
        need = np.where(shares > 0.995, np.minimum(need, self._need), need)
        self._need = np.maximum(np.where(np.isnan(shares), self._need, need), self._floor)

    def _cut(self, point: Point, worst: int, short: NDArray[np.intp]) -> tuple[Floats, Floats]:
        count, first = len(self._reach), worst
        while first > worst - count and (first - 1) % count in short and (first or self._cyclic):
            first -= 1
        own = np.arange(first - _INHERITED, worst + 1)
        own = own % count if self._cyclic else own[own >= 0]
        periods = np.flatnonzero(self._reach[own].any(axis=0))
        stretches = np.isin(self._cover.period_of, [*own, *periods])
        rows = np.unique(self._cover.works[stretches], axis=0)
        return rows, rows @ point + 1

    def _cheaper_than(self, best: Point, plenty: int) -> Point | None:
        """The cheapest that covers the need or, failing that, the one that lacks least of it.

        The unknowns are each shift's people, each period's lack, and a switch for each cut's row.
        """
        shifts, periods = len(self._paid), len(self._need)
        rows, least = map(np.concatenate, zip(*self._cuts, strict=True))
        owner = np.repeat(np.arange(len(self._cuts)), [len(least) for _, least in self._cuts])
        paid = self._paid / self._paid.max()
        need = np.minimum(self._need, self._helps @ best + 1)
        need = np.where(self._helps.any(axis=1), need, 0)
        blocks = [
            [self._helps, sparse.eye(periods), None],
            [rows, None, -sparse.diags(least)],
            [None, None, owner == np.arange(len(self._cuts))[:, None]],
            [-paid[None], None, None],
        ]
        lower = [*need, *0 * least, *[1] * len(self._cuts), 1e-4 - paid @ best]
        matrix = sparse.bmat(
            [[b if b is None else sparse.coo_matrix(b) for b in r] for r in blocks]
        )
        slope = self._reach @ self._slope
        sizes = shifts, periods, len(least)
        found = milp(
            np.concatenate([paid, 50 * slope, 0 * least]),
            integrality=np.repeat([1, 0, 1], sizes),
            # A period that lacks more than this would surely fail.
            bounds=Bounds(0, np.concatenate([[plenty] * shifts, 0.5 + 0.6 / slope, least > 0])),
            constraints=LinearConstraint(matrix, lower, np.inf),
            options={"node_limit": _MOST_NODES},
        )
        return None if found.x is None else tuple(np.rint(found.x[:shifts]).astype(int).tolist())
