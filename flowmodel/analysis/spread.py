"""One replication's residence or waiting times, thinned to a bounded size."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.figures import NAN
from flowmodel.analysis.stays import Floats

#: Up to so many times are all kept.
KEPT_WHOLE = 1000
#: Of more, those on either side of these quantiles are.
_QUANTILES = np.union1d(np.linspace(0, 1, 501), [0.999, 0.9995, 0.9999])


@dataclass(frozen=True, slots=True)
class Spread:
    """Some of the sorted ``times``, with their ``ranks`` from 0. The longest is always there."""

    times: Floats
    ranks: NDArray[np.uint32]
    #: Times closer than this differ only through the rounding of the clock.
    slack: float

    @classmethod
    def of(cls, times: Floats, end: float) -> Spread:
        """From all the times in a run that stopped at ``end``."""
        ordered, slack = np.sort(times), 4 * math.ulp(end)
        chosen = ordered
        if len(ordered) > KEPT_WHOLE:
            places = _QUANTILES * (len(ordered) - 1)
            chosen = ordered[np.append(np.floor(places), np.ceil(places)).astype(int)]
        # The first and last of equal times stand for them all.
        kept = np.zeros(len(ordered), bool)
        kept[ordered.searchsorted(chosen - slack, "left")] = True
        kept[ordered.searchsorted(chosen + slack, "right") - 1] = True
        return cls(ordered[kept], np.flatnonzero(kept).astype(np.uint32), slack)

    def percentile(self, percent: float) -> float:
        """The time within which this percentage lie."""
        if not len(self.times):
            return NAN
        return float(np.interp(percent / 100 * int(self.ranks[-1]), self.ranks, self.times))

    def share_within(self, target: float) -> float:
        """The share of the times that are at most ``target``."""
        return float(self.shares_within(np.array([target]))[0])

    def shares_within(self, targets: Floats) -> Floats:
        """As ``share_within``, for many targets."""
        if not len(self.times):
            return np.full(len(targets), NAN)
        targets = targets + self.slack
        reached = self.times.searchsorted(targets, "right")
        below, above = np.maximum(reached - 1, 0), np.minimum(reached, len(self.times) - 1)
        # Times that were not kept are taken to lie evenly between their neighbours.
        skipped = np.maximum(self.ranks[above] - self.ranks[below], 1) - 1
        along = np.interp(targets, self.times, np.arange(len(self.times))) - below
        within = self.ranks[below] + 1 + skipped * along
        return np.where(reached > 0, within / (int(self.ranks[-1]) + 1), 0.0)
