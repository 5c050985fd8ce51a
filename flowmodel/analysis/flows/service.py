"""The service level: of those who came, the share served in time."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.flows.stays import WAIT_OVER, Floats, Measure, Stays, check_holds_entities
from flowmodel.analysis.periods import period_of
from flowmodel.engine.network import Network
from flowmodel.engine.node import Node, kind_name
from flowmodel.errors import ModelError
from flowmodel.records.totals import BALKED, LOST, RENEGED
from flowmodel.timescale import Timescale

#: Up to so many arrivals are all kept; of more, a sample of about this size.
KEPT_WHOLE = 5000
_FEWEST_PER_PERIOD = 8
_HOURS_IN_A_WEEK = 7 * 24
#: A period has no level if more than this share of its arrivals may yet make it or not.
_MOST_UNDECIDED = 0.25


@dataclass(frozen=True, slots=True)
class Tally:
    """In each period or cell: how many came, were served in time, and can no longer be."""

    came: Floats
    met: Floats
    missed: Floats

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.came + other.came, self.met + other.met, self.missed + other.missed)

    @property
    def decided(self) -> Floats:
        """How many met the time or missed it."""
        return self.met + self.missed

    @property
    def share(self) -> Floats:
        """Of those, the share that met it."""
        with np.errstate(invalid="ignore"):
            return self.met / self.decided

    @property
    def level(self) -> Floats:
        """That share, or NaN where many are undecided: the quick ones are the first to be known."""
        return np.where(self.decided >= (1 - _MOST_UNDECIDED) * self.came, self.share, np.nan)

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
        unserved = stays.flags & (LOST | RENEGED | BALKED) > 0
        time, final = np.where(unserved, np.inf, stays.times(of, end)), ~np.isnan(stays.left)
        if of == "wait":
            final |= stays.flags & WAIT_OVER > 0
        # Those who were there at the start count as having come then.
        came = np.maximum(stays.entered, stays.origin)
        return cls(came, time, final & ~np.isnan(time), np.ones(len(stays)), 4 * math.ulp(end))

    def by_time(self, times: Floats, start: float) -> Tally:
        """Those who came from ``start`` on, against each of these times, in rising order."""
        weight, size = self.weight * (self.came >= start) * ~np.isnan(self.time), len(times)
        first = (times + self.slack).astype(self.time.dtype).searchsorted(self.time)
        met = np.bincount(first, weight * self.final, size + 1).cumsum()[:size]
        late = np.bincount(first, weight, size + 1)[::-1].cumsum()[::-1][1:]
        return Tally(np.full(size, weight.sum()), met.astype(float), late.astype(float))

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
        # Times of at least 0 sort as their bits do, so one sort of integers does for both keys.
        bits = np.abs(self.time).astype(np.float32).view(np.uint32)
        keys = np.sort((strata.astype(np.int64) << 32 | bits)[strata >= 0])
        sizes = np.bincount(keys >> 32)
        found = np.flatnonzero(sizes)
        sizes = kept = sizes[found]
        firsts, time = sizes.cumsum() - sizes, keys.astype(np.uint32).view(np.float32)
        if len(keys) > KEPT_WHOLE:
            kept = np.minimum(sizes, max(KEPT_WHOLE // len(found), _FEWEST_PER_PERIOD))
            offsets = np.random.default_rng(seed).random(len(found)) - (kept.cumsum() - kept)
            ranks = (np.arange(kept.sum()) + offsets.repeat(kept)) * (sizes / kept).repeat(kept)
            time = time[firsts.repeat(kept) + ranks.astype(int)]
        middles = (edges[:-1] + edges[1:]) / 2
        came, final = middles[found // 2].repeat(kept), (found % 2 > 0).repeat(kept)
        return ServiceTimes(came, time, final, (sizes / kept).repeat(kept), self.slack)


def last_stops(network: Network, inside: Collection[str]) -> set[str]:
    """Of the components ``inside``, those where one who is being served can wait no more in any."""
    nodes = network.components

    def delays(name: str) -> bool:
        """Whether one who is sent there could wait, before it or in it."""
        node = nodes[name]
        gathers = name in inside and getattr(node, "batch", None) is not None
        return node.role != "exit" and (gathers or not node.is_always_open)

    pending = [
        name
        for name in inside
        if _may_hold_up(nodes[name], network) or any(map(delays, network.outputs[name]))
    ]
    found = set(inside).difference(pending)
    for name in pending:
        before = found.intersection(network.inputs[name])
        found -= before
        pending += before
    return found


def _may_hold_up(node: Node, network: Network) -> bool:
    """Whether one who is under way here could come to wait for a reason of this component's."""
    if kind_name(node) == "Move":
        return bool(network.ways or node.pools)
    if kind_name(node) == "Release" or node.role == "exit":
        return False
    if kind_name(node) not in ("Process", "Queue", "Path", "Conveyor"):
        return True
    return any(
        any(getattr(each, name, None) for name in ("gate", "failures", "preempt", "operator"))
        or getattr(getattr(each, "shifts", None), "in_progress", None) == "pause"
        for each in (node, *node.pools)
    )


def check_seen_by_all(name: object, network: Network) -> None:
    check_holds_entities(name, network)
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
