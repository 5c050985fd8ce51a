"""The service level: of those who came, the share served in time."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.periods import period_of
from flowmodel.analysis.stays import Floats, Measure, Stays
from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.records.totals import BALKED, LOST, RENEGED
from flowmodel.timescale import Timescale

#: Up to so many arrivals are all kept; of more, a sample of about this size.
KEPT_WHOLE = 5000
_FEWEST_PER_PERIOD = 8
_HOURS_IN_A_WEEK = 7 * 24


@dataclass(frozen=True, slots=True)
class Tally:
    """In each period or cell: how many came, were served in time, and can no longer be."""

    came: Floats
    met: Floats
    missed: Floats

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.came + other.came, self.met + other.met, self.missed + other.missed)

    @property
    def level(self) -> Floats:
        """The share that met the time, of those that met or missed it."""
        with np.errstate(invalid="ignore"):
            return self.met / (self.met + self.missed)

    def columns(self) -> dict[str, Any]:
        """As columns of a table."""
        counts = {name: getattr(self, name).astype(int) for name in ("came", "met", "missed")}
        return counts | {"service_level": self.level}


@dataclass(frozen=True, slots=True)
class ServiceTimes:
    """Arrays with an item for each arrival, or for ``weight`` arrivals."""

    came: Floats
    #: The wait or residence, so far if it is not ``final``. It is endless for one never served.
    time: NDArray[Any]
    final: NDArray[np.bool_]
    weight: NDArray[Any]
    #: Times closer than this differ only through the rounding of the clock.
    slack: float

    @classmethod
    def of(cls, stays: Stays, of: Measure, end: float) -> ServiceTimes:
        """From stays that were followed up to ``end``."""
        time = stays.wait if of == "wait" else np.fmin(stays.left, end) - stays.entered
        unserved = stays.flags & (LOST | RENEGED | BALKED) > 0
        time, final = np.where(unserved, np.inf, time), ~np.isnan(stays.left)
        return cls(stays.entered, time, final, np.ones(len(stays)), 4 * math.ulp(end))

    def by_period(self, within: float, edges: Floats) -> Tally:
        """Those who came between each edge and the next."""
        return self._tally(within, period_of(self.came, edges), len(edges) - 1)

    def by_hour_of_week(self, within: float, start: float, scale: Timescale) -> Tally:
        """From Monday at midnight or, with no start time, from time 0."""
        if scale.start is None:
            hours = np.floor(self.came / hour_in(scale) + 1e-9).astype(int) % _HOURS_IN_A_WEEK
        else:
            moments = scale.moments(self.came)
            hours = np.asarray(24 * moments.day_of_week + moments.hour)
        return self._tally(within, np.where(self.came >= start, hours, -1), _HOURS_IN_A_WEEK)

    def _tally(self, within: float, cells: NDArray[Any], size: int) -> Tally:
        late = self.time > self.time.dtype.type(within + self.slack)
        weights = self.weight, self.weight * (self.final & ~late), self.weight * late
        return Tally(
            *(np.bincount(cells + 1, each, size + 1)[1:].astype(float) for each in weights)
        )

    def thinned(self, edges: Floats, seed: int) -> ServiceTimes:
        """With each arrival at the middle of its period, and of many only evenly spaced ranks.

        The ranks begin at a random offset in each period, so that no service level is biased.
        """
        # Those that are final and those that are not are sampled apart.
        strata = 2 * period_of(self.came, edges) + self.final
        order = np.lexsort((self.time, strata))
        found, firsts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
        kept, time = sizes, self.time[order].astype(np.float32)
        if len(order) > KEPT_WHOLE:
            kept = np.minimum(sizes, max(KEPT_WHOLE // len(found), _FEWEST_PER_PERIOD))
            offsets = np.random.default_rng(seed).random(len(found)) - (kept.cumsum() - kept)
            ranks = (np.arange(kept.sum()) + offsets.repeat(kept)) * (sizes / kept).repeat(kept)
            time = time[firsts.repeat(kept) + ranks.astype(int)]
        middles = (edges[:-1] + edges[1:]) / 2
        came, final = middles[found // 2].repeat(kept), (found % 2 > 0).repeat(kept)
        return ServiceTimes(came, time, final, (sizes / kept).repeat(kept), self.slack)


def check_seen_by_all(name: object, network: Network) -> None:
    if isinstance(name, str) and name in network and name not in network.components:
        raise ModelError(
            f"{network[name].label} knows only those that it served, so it has no service level. "
            'Name the component in which they wait for it, a group, or "system".'
        )


def hour_in(scale: Timescale) -> float:
    """An hour, in the scale's unit."""
    try:
        return 3600 / scale.seconds
    except ModelError:
        raise ModelError(
            'To find the hour and the day, the model needs a time_unit such as "min", and a '
            "start_time to name the weekdays. Or use plot_service_level()."
        ) from None
