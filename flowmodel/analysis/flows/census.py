"""Who is in a place at each of a series of moments, and for how long they have been there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis import periods
from flowmodel.analysis.flows.stays import Floats, Stays

#: A replication keeps the ages of at most so many stays.
KEPT_WHOLE = 16_000


def moments(every: Fraction, start: float, end: float) -> Floats:
    """From ``start`` on, with ``end`` if it is one of them."""
    return periods.edges(every, start, end, whole=True)[: -1 if end >= start else 0]


@dataclass(frozen=True)
class Census:
    """A moment shows the state after its events."""

    times: Floats
    count: NDArray[Any]
    mean_age: Floats
    max_age: Floats
    #: For the stays that some moment sees, in order: their start, and the first moment after them.
    entered: Floats
    gone: NDArray[Any]

    @classmethod
    def of(cls, stays: Stays, times: Floats) -> Census:
        """Of these stays, at these moments."""
        # NaN sorts last, so a stay that has not ended is never gone.
        come, gone = _next_moment(stays.entered, times), _next_moment(stays.left, times)
        seen = np.flatnonzero(come < gone)
        seen = seen[np.argsort(stays.entered[seen], kind="stable")]
        entered, come, gone, size = stays.entered[seen], come[seen], gone[seen], len(times)
        count = _present(come, gone, size)
        among = np.where(count > 0, count, np.nan)
        mean_age = times - _present(come, gone, size, entered) / among
        oldest = np.maximum.accumulate(gone).searchsorted(np.arange(size), "right")
        max_age = np.where(count > 0, times - np.append(entered, np.nan)[oldest], np.nan)
        ages = np.maximum(mean_age, 0), np.maximum(max_age, 0)
        return cls(times, count, *ages, entered, gone.astype(np.min_scalar_type(size)))

    def columns(self, within: float | None) -> dict[str, Any]:
        """The figures at each moment. Where nobody is there, all but the count are NaN."""
        found = {"count": self.count, "mean_age": self.mean_age, "max_age": self.max_age}
        if within is None:
            return found
        come, size = _next_moment(self.entered, self.times), len(self.times)
        overdue = (self.times - _slack(self.times)).searchsorted(self.entered + within, "right")
        young = _present(come, np.clip(overdue, come, self.gone), size)
        with np.errstate(invalid="ignore"):
            return found | {"share_within": young / _present(come, self.gone, size)}

    def thinned(self) -> Census:
        """With evenly spaced ones of many stays. Only the share within an age rests on those."""
        step = -(-len(self.entered) // KEPT_WHOLE) or 1
        return replace(self, entered=self.entered[::step].copy(), gone=self.gone[::step].copy())


def _next_moment(events: Floats, times: Floats) -> NDArray[np.intp]:
    """The first moment that is at or after each event, or within rounding of it."""
    return (times + _slack(times)).searchsorted(events)


def _slack(times: Floats) -> Floats:
    return np.asarray(periods.slack(times, times[1] - times[0] if len(times) > 1 else 1))


def _present(come: Any, gone: Any, size: int, weights: Floats | None = None) -> NDArray[Any]:
    changes = np.bincount(come, weights, size + 1) - np.bincount(gone, weights, size + 1)
    return changes[:size].cumsum()
