"""What a run's summary keeps of the stays in one place, in a bounded size."""

from __future__ import annotations

import pickle
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.figures import NAN
from flowmodel.analysis.flows.census import Census, moments
from flowmodel.analysis.flows.duty import DutyTimes, duty_columns
from flowmodel.analysis.flows.service import ServiceTimes
from flowmodel.analysis.flows.stays import Floats, Measure, Stays, period_columns

Part = TypeVar("Part")

#: So many stays and spans take no more room than what would be kept in their place.
_FEW = 300
#: Of more than 1,000 times, a sketch keeps these percentiles.
_PERCENTS = np.union1d(np.linspace(0, 100, 501), [99.9, 99.95, 99.99])


class KeptWindow(NamedTuple):
    """A run's window, and the periods over which its details are summed."""

    start: float
    end: float
    period: Fraction
    #: From the start of the run, and so with the warm-up.
    edges: Floats
    seed: int


class Detail:
    """Each part is worked out when first asked for, until ``condense`` lets the stays go."""

    def __init__(self, stays: Stays, duty: DutyTimes | None, window: KeptWindow) -> None:
        self._stays, self._duty, self._window = stays, duty, window
        self._parts: dict[str, Any] = {}
        #: Those that are stranded stay for good, however long other replications go on.
        self._inside = int(np.isnan(stays.left).sum())

    def condense(self) -> None:
        """Unless the stays are few, work out every part, compress it, and forget them."""
        if len(self._stays) + (len(self._duty.spans) if self._duty else 0) <= _FEW:
            return
        for of in ("residence", "wait"):
            self._sketches(of)
            self.service(of)
        self._totals(), self._census(), self.occupancy()
        # Most of it repeats, and where nobody waits all of it does.
        self._parts = {k: zlib.compress(pickle.dumps(part), 4) for k, part in self._parts.items()}
        del self._stays, self._duty

    def _part(self, name: str, make: Callable[[], Part]) -> Part:
        if name not in self._parts:
            self._parts[name] = make()
        part = self._parts[name]
        return pickle.loads(zlib.decompress(part)) if isinstance(part, bytes) else part  # type: ignore[no-any-return]

    def percentile(self, percent: float, of: Measure) -> float:
        """As that of a run."""
        return max((each.percentile(percent) for each in self._sketches(of)), default=NAN)

    def _sketches(self, of: Measure) -> list[QuantileSketch]:
        def make() -> list[QuantileSketch]:
            each = [*map(QuantileSketch.of, self._stays.samples(*self._window[:2], of))]
            if not each or each[0].whole:
                return each
            # They hold the same percentiles, and only the higher of each is ever asked for.
            return [QuantileSketch(np.max([one.times for one in each], axis=0), whole=False)]

        return self._part(f"{of} sketches", make)

    def service(self, of: Measure) -> ServiceTimes:
        """What the service level is worked out from."""
        _, end, _, edges, seed = self._window
        return self._part(of, lambda: ServiceTimes.of(self._stays, of, end).thinned(edges, seed))

    def occupancy(self) -> Floats:
        """The time spent at each count."""
        return self._part("occupancy", lambda: self._stays.time_at_each_count(*self._window[:2]))

    def census(self, every: Fraction, size: int, within: float | None) -> dict[str, Floats]:
        """The columns of a census of ``size`` moments, of which some may be after the run."""
        found = {}
        for name, column in self._census().columns(within).items():
            own = column[:: int(every / self._window.period)][:size]
            later = np.full(size - len(own), self._inside if name == "count" else NAN)
            found[name] = np.append(own, later)
        return found

    def _census(self) -> Census:
        start, end, period = self._window[:3]
        return self._part(
            "census", lambda: Census.of(self._stays, moments(period, start, end)).thinned()
        )

    def per_period(self, edges: Floats) -> dict[str, Floats]:
        """The columns of ``by_period``, between edges that are among our own."""
        own, size, lengths = self._window.edges, len(edges) - 1, np.diff(edges)
        period = edges.searchsorted((own[:-1] + own[1:]) / 2, "right")
        totals: dict[str, Any] = {
            name: np.bincount(period, row, size + 1)[1 : size + 1]
            for name, row in self._totals().items()
        }
        totals["present"] = totals["present"] + self._inside * (edges[1:] - own[-1]).clip(
            0, lengths
        )
        duty = duty_columns(totals["serving"], totals["on_duty"]) if "serving" in totals else {}
        return period_columns(totals, lengths) | duty

    def _totals(self) -> dict[str, NDArray[np.float32]]:
        def make() -> dict[str, NDArray[np.float32]]:
            totals = self._stays.totals(self._window.edges, self._window.end)
            if self._duty:
                totals["serving"], totals["on_duty"] = self._duty.totals(self._window.edges)
            return {name: row.astype(np.float32) for name, row in totals.items()}

        return self._part("totals", make)


@dataclass(frozen=True, slots=True)
class QuantileSketch:
    """All of a few times in order or, of many, some percentiles."""

    times: Floats
    whole: bool

    @classmethod
    def of(cls, times: Floats) -> QuantileSketch:
        """From at least one time."""
        every = cls(np.sort(times), whole=True)
        return every if len(times) <= 1000 else cls(every._at(_PERCENTS), whole=False)

    def percentile(self, percent: float) -> float:
        """The time within which this percentage lie."""
        return float(self._at(percent))

    def _at(self, percents: Any) -> Any:
        known = np.linspace(0, 100, len(self.times)) if self.whole else _PERCENTS
        return np.interp(percents, known, self.times)
