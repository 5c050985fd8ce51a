"""The figures that a replay shows, from the rows and the formulas of the result's own.

Each is what the result would give if the run were stopped at that moment.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from flowmodel.analysis.flows.duty import DutyTimes, duty_columns
from flowmodel.analysis.flows.stays import Stays, period_columns
from flowmodel.analysis.periods import time_in
from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import FLAG_BITS, WaitTotals, add_waits
from flowmodel.views.animation.story.elements import Element
from flowmodel.views.animation.story.window import Window

#: How many places are named, and how many points the chart of each has.
_NAMED, _POINTS = 4, 240
#: A figure that drifts between events is also read at so many evenly spaced moments.
_MOMENTS = 2_001


class Reading(NamedTuple):
    """A figure's value from each of some times on. It is None where there is none yet."""

    times: list[float]
    values: list[float | None]


@dataclass(frozen=True)
class Trouble:
    """The waiting in one component or, if ``place`` is -1, in all that are not named."""

    place: int
    #: Its share of all the time waited in the window, after the warm-up.
    share: float
    #: What was waited for, longest first, each with its share of the waiting here.
    causes: list[tuple[str, float]]
    #: The most that waited at once, and a time in the longest stretch for which they did.
    most: int
    worst: float
    #: The mean number waiting in each of equal parts of the window.
    lengths: list[float]


def counted(starts: Any, ends: Any) -> tuple[Any, Any]:
    """The times at which the number of stretches under way changes, and that number from then."""
    times, which = np.unique(np.concatenate([starts, ends]), return_inverse=True)
    steps = np.bincount(which, np.repeat([1, -1], len(starts)), len(times))
    return times, np.cumsum(steps).astype(int)


def _so_far(times: Any, moments: Any, weights: Any = None) -> Any:
    """By each moment, the total weight of the times that have come. A NaN never comes."""
    order = np.argsort(times)
    totals = np.cumsum(np.ones(len(order)) if weights is None else weights[order])
    return np.append(0.0, totals)[np.searchsorted(times[order], moments, "right")]


def _time_within(starts: Any, ends: Any, moments: Any) -> Any:
    """By each moment, the total time spent in stretches."""
    first = starts.min(initial=moments[0])
    return time_in(starts, ends, np.append(first, moments)).cumsum()


class Readings:
    def __init__(self, snapshot: Snapshot, waits: Rows, window: Window) -> None:
        self._snapshot, self._window, self._waits = snapshot, window, waits
        #: The waits that delay somebody. A piece delays nobody if its sibling takes longer.
        self._delays = waits[~np.isin(waits["entity"], list(snapshot.slack_pieces))]

    def _moments(self, *changes: Any) -> Any:
        start = self._window.start
        end = np.clip(self._snapshot.now, start, self._window.end)
        evenly = np.linspace(start, end, _MOMENTS)
        times = np.concatenate([evenly, [self._snapshot.since], *changes])
        return np.unique(times[(times >= start) & (times <= end)])

    def of_system(self, stays: Stays) -> dict[str, Reading]:
        """The counts and means since the end of the warm-up."""
        since, delays = self._snapshot.since, self._delays
        moments, done = self._moments(stays.entered, stays.left), stays.finished(since)
        left, lost = _so_far(done.left, moments), stays.left[stays.lost & (stays.left >= since)]
        inside = _so_far(stays.entered, moments) - _so_far(stays.left, moments)
        # All the time so far, less that of the stays that are over, is that of those inside.
        ages = _time_within(stays.entered, stays.left, moments)
        ages -= _so_far(stays.left, moments, stays.residence)
        waited = _time_within(delays["ready"], delays["left"], moments)
        waited -= _so_far(stays.left, moments, stays.wait)

        totals: dict[str, Any] = defaultdict(float)
        for of, unfinished in (("residence", ages), ("wait", waited)):
            totals[of] = _so_far(done.left, moments, getattr(done, of))
            totals[f"{of} count"] = left
            totals[f"{of} unfinished"] = np.where(inside > 0, unfinished, 0)
            totals[f"{of} unfinished count"] = inside
        means = period_columns(totals, np.ones(len(moments)))
        ends = self._ends(delays)
        turns = self._moments(delays["ready"], ends)
        return {
            "left": _reading(moments, left),
            "lost": _reading(moments, _so_far(lost, moments)),
            "residence": _reading(moments, _rounded(means["mean_residence"], moments >= since)),
            "wait": _reading(moments, _rounded(means["mean_wait"], moments >= since)),
            "waiting": _reading(turns, _so_far(delays["ready"], turns) - _so_far(ends, turns)),
        }

    def _ends(self, waits: Rows) -> Any:
        """A wait that the end of the run cut off goes on."""
        still = np.concatenate([self._snapshot.open_visits, self._snapshot.open_waits])
        is_open = (waits["left"] == self._snapshot.now) & np.isin(waits["entity"], still["entity"])
        return np.where(is_open, np.inf, waits["left"])

    def utilization(self, duty: DutyTimes) -> Reading:
        """In per cent. It starts again when the warm-up ends."""
        since, moments = self._snapshot.since, self._moments(duty.spans["start"], duty.spans["end"])
        edges = np.unique([duty.origin, since, *moments.tolist()])
        spent = np.pad(np.cumsum(duty.totals(edges), axis=1), ((0, 0), (1, 0)))
        spent -= spent[:, edges == since] * (edges >= since)
        shares = duty_columns(*spent[:, edges.searchsorted(moments)])["utilization"]
        return _reading(moments, np.floor(100 * np.nan_to_num(shares).clip(0, 1) + 0.5 + 1e-9))

    def troubles(self, elements: Sequence[Element]) -> list[Trouble]:
        """The worst first."""
        window, since = self._window, self._snapshot.since
        since = since if window.start < since < window.end else window.start
        delays = self._delays.copy()
        delays["left"] = np.minimum(delays["left"], window.end)
        waited: WaitTotals = {}
        add_waits(waited, [delays], since)
        totals: dict[int, float] = defaultdict(float)
        for (place, _), time in waited.items():
            totals[place] += time
        worst = sorted(totals, key=lambda place: -totals[place])
        groups = {place: [place] for place in worst[: _NAMED + (len(worst) == _NAMED + 1)]}
        found = []
        for place, places in (
            groups | ({-1: worst[_NAMED:]} if worst[len(groups) :] else {})
        ).items():
            total = sum(totals[each] for each in places)
            causes = [
                (elements[at].lack(self._snapshot.causes[cause]), time / total)
                for (at, cause), time in sorted(waited.items(), key=lambda item: -item[1])
                if at == place
            ]
            share = total / sum(totals.values())
            found.append(Trouble(place, share, causes, *self._over_time(places, since)))
        return found

    def _over_time(self, places: list[int], since: float) -> tuple[int, float, list[float]]:
        rows = self._waits[np.isin(self._waits["code"] >> FLAG_BITS, places)]
        start, end = self._window.start, self._window.end
        times, counts = counted(*np.clip([rows["ready"], rows["left"]], since, end))
        peak = np.argmax(np.diff(times) * (counts[:-1] == counts.max()))
        edges = np.linspace(start, end, _POINTS + 1)
        lengths = time_in(rows["ready"], rows["left"], edges) / np.diff(edges)
        return (
            int(counts.max()),
            float(times[peak : peak + 2].mean()),
            np.round(lengths, 2).tolist(),
        )


def _rounded(means: Any, is_measured: Any) -> Any:
    """To three digits, so that they change less often."""
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.where(is_measured, np.maximum(means, 0), np.nan)
        grain = 10 ** np.clip(np.floor(np.log10(means)) - 2, -9, 0)
    return np.round(np.round(means / grain) * grain, 9)


def _reading(moments: Any, values: Any) -> Reading:
    values = np.nan_to_num(values, nan=-1)
    changes = np.diff(values, prepend=-2) != 0
    return Reading(
        moments[changes].tolist(), [v if v >= 0 else None for v in values[changes].tolist()]
    )
