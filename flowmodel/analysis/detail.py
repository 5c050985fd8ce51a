"""What a run's summary keeps of the stays in one place, in a bounded size."""

from __future__ import annotations

import pickle
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flowmodel.analysis.service import ServiceTimes
from flowmodel.analysis.spread import Spread
from flowmodel.analysis.stays import Floats, Measure, Stays

PERIOD_FIGURES = (
    "entered",
    "left",
    "lost",
    "throughput",
    "mean_residence",
    "mean_wait",
    "mean_count",
)


class Detail:
    """Each part is worked out when first asked for, until ``condense`` lets the stays go."""

    def __init__(self, stays: Stays, start: float, end: float, edges: Floats, seed: int) -> None:
        self._stays, self._start, self._end, self._edges = stays, start, end, edges
        self._seed = seed
        self._spreads: dict[Measure, Spread] = {}
        self._services: dict[Measure, bytes] = {}

    def spread(self, of: Measure) -> Spread:
        """The residence or wait of those that left."""
        if of not in self._spreads:
            self._spreads[of] = Spread.of(getattr(self._stays.finished(self._start), of), self._end)
        return self._spreads[of]

    def service(self, of: Measure) -> ServiceTimes:
        """What the service level is worked out from."""
        if of not in self._services:
            times = ServiceTimes.of(self._stays, of, self._end).thinned(self._edges, self._seed)
            # Most of it repeats, and where nobody waits all of it does.
            self._services[of] = zlib.compress(pickle.dumps(times), 1)
            return times
        kept: ServiceTimes = pickle.loads(zlib.decompress(self._services[of]))
        return kept

    @cached_property
    def totals(self) -> PeriodTotals:
        """The totals in each period."""
        return PeriodTotals.of(self._stays, self._edges)

    def condense(self) -> None:
        """Work out every part, and forget the stays."""
        for of in ("residence", "wait"):
            self.spread(of)
            self.service(of)
        _ = self.totals
        del self._stays


@dataclass(frozen=True, slots=True)
class PeriodTotals:
    """For each period: those that entered, left and were lost, and three sums of time."""

    edges: Floats
    #: Six rows in single precision, compressed, since most periods of a short run are empty.
    packed: bytes
    #: Those that are stranded stay for good, however long other replications go on.
    inside: int

    @classmethod
    def of(cls, stays: Stays, edges: Floats) -> PeriodTotals:
        """Sum the stays between each edge and the next."""
        each = stays.per_period(edges)
        sums = [each["mean_residence"] * each["left"], each["mean_wait"] * each["left"]]
        rows = [each["entered"], each["left"], each["lost"], *sums]
        totals = np.array([*rows, each["mean_count"] * np.diff(edges)], np.float32)
        totals[np.isnan(totals)] = 0
        return cls(edges, zlib.compress(totals.tobytes(), 1), int(np.isnan(stays.left).sum()))

    def figures(self, edges: Floats) -> Floats:
        """A row for each of ``PERIOD_FIGURES``, between edges that are among our own."""
        size, lengths = len(edges) - 1, np.diff(edges)
        period = edges.searchsorted((self.edges[:-1] + self.edges[1:]) / 2, "right")
        totals = np.frombuffer(zlib.decompress(self.packed), np.float32).reshape(6, -1)
        entered, left, lost, residence, wait, present = (
            np.bincount(period, row, size + 1)[1 : size + 1] for row in totals
        )
        present = present + self.inside * np.clip(edges[1:] - self.edges[-1], 0, lengths)
        with np.errstate(invalid="ignore", divide="ignore"):
            means = [left / lengths, residence / left, wait / left, present / lengths]
        return np.array([entered, left, lost, *means])
