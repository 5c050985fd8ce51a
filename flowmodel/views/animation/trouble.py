"""Where the waiting is, when it is worst and for what, from the run's record of waits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import FLAG_BITS
from flowmodel.views.animation.elements import Element
from flowmodel.views.animation.window import Window

#: How many places are named, and how many points the chart of each has.
_NAMED, _POINTS = 4, 240


@dataclass(frozen=True)
class Trouble:
    """The waiting in one component or, if ``place`` is -1, in all that are not named."""

    place: int
    #: Its share of all the time waited in the window.
    share: float
    #: What was waited for, longest first, each with its share of the waiting here.
    causes: list[tuple[str, float]]
    #: The most that waited at once, and a time in the longest stretch for which they did.
    most: int
    worst: float
    #: The mean number waiting in each of equal parts of the window.
    lengths: list[float]


def waits(snapshot: Snapshot, window: Window, inside: Any) -> Rows:
    """The rows that tell of a wait, from ``ready`` to ``left``.

    They are those that reach into the window, and the earlier ones of the entities ``inside``.
    """
    closed = (t[t["left"] > t["ready"]] for t in (*snapshot.visits.chunks, snapshot.waits))
    return np.concatenate(
        [
            t[
                (t["ready"] <= window.end)
                & ((t["left"] >= window.start) | np.isin(t["entity"], inside))
            ]
            for t in (*closed, snapshot.open_visits, snapshot.open_waits)
        ]
    )


def counted(starts: Any, ends: Any) -> tuple[Any, Any]:
    """The times at which the number of stretches under way changes, and that number from then."""
    times, which = np.unique(np.concatenate([starts, ends]), return_inverse=True)
    steps = np.bincount(which, np.repeat([1, -1], len(starts)), len(times))
    return times, np.cumsum(steps).astype(int)


def troubles(
    rows: Rows, causes: Sequence[str], elements: Sequence[Element], window: Window
) -> list[Trouble]:
    """The worst first."""
    starts, ends = (np.clip(rows[name], window.start, window.end) for name in ("ready", "left"))
    rows, starts, ends = (each[ends > starts] for each in (rows, starts, ends))
    places, lengths = (rows["code"] >> FLAG_BITS).astype(int), ends - starts
    totals = np.bincount(places, lengths)
    worst = [place for place in np.argsort(-totals, kind="stable").tolist() if totals[place]]
    groups = {place: places == place for place in worst[: _NAMED + (len(worst) == _NAMED + 1)]}
    if len(groups) < len(worst):
        groups[-1] = np.isin(places, worst[_NAMED:])
    found = []
    for place, here in groups.items():
        by_cause = np.bincount(rows["cause"][here], lengths[here]) / lengths[here].sum()
        named = [
            (elements[place].lack(causes[cause]), float(by_cause[cause]))
            for cause in np.argsort(-by_cause, kind="stable")[:3]
            if place >= 0 and by_cause[cause]
        ]
        share = float(lengths[here].sum() / totals.sum())
        found.append(Trouble(place, share, named, *_over_time(starts[here], ends[here], window)))
    return found


def _over_time(starts: Any, ends: Any, window: Window) -> tuple[int, float, list[float]]:
    times, counts = counted(starts, ends)
    peak = np.argmax(np.diff(times) * (counts[:-1] == counts.max()))
    edges = np.linspace(window.start, window.end, _POINTS + 1)
    so_far = np.interp(edges, times, np.append(0, np.cumsum(np.diff(times) * counts[:-1])))
    lengths = np.round(np.diff(so_far) / np.diff(edges), 2)
    return int(counts.max()), float(times[peak : peak + 2].mean()), lengths.tolist()
