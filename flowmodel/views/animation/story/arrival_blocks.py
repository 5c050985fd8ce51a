"""The blocks of an Arrivals, for its panel."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowmodel.inputs.looks import Timetable
from flowmodel.inputs.patterns import At, Counts, Every, Rates
from flowmodel.views.animation.story.window import MOST_ROWS, Window


class ArrivalBlock(NamedTuple):
    start: float
    #: None for a pattern that is not in blocks.
    end: float | None
    #: How many arrivals are due in it, and whether just so many entities will come.
    due: float | None
    exact: bool
    #: How many of them came before the window.
    early: int = 0


def blocks(
    timetable: Timetable, origin: float, window: Window, created: NDArray[np.float64]
) -> list[ArrivalBlock]:
    """Those that reach into the window. ``created`` has the times of its entities, in order."""
    found = list(islice(_blocks(timetable, origin, window), MOST_ROWS))
    if found and found[0].start < window.start:
        before, since = np.searchsorted(created, [window.start, found[0].start]).tolist()
        found[0] = found[0]._replace(early=before - since)
    return found


def _blocks(timetable: Timetable, start: float, window: Window) -> Iterator[ArrivalBlock]:
    pattern, singly = timetable.pattern, timetable.singly
    until = math.inf if timetable.until is None else timetable.until
    if isinstance(pattern, At):
        due = sum(time < until for time in pattern.times)
        yield ArrivalBlock(start, None, due, singly and pattern.groups is None)
    elif isinstance(pattern, Every):
        yield ArrivalBlock(start, None, pattern.count, singly and until == math.inf)
    elif isinstance(pattern, Counts | Rates):
        each = list(zip(pattern.block_lengths, pattern.levels, strict=True))
        start -= pattern.phase
        for length, level in cycle(each) if pattern.repeat else each:
            end = start + length
            if start > window.end or start >= until:
                return
            if end > window.start and isinstance(pattern, Counts):
                yield ArrivalBlock(start, end, level, singly and end <= until)
            elif end > window.start and isinstance(pattern, Rates):
                yield ArrivalBlock(
                    start, end, level * (min(end, until) - start) / pattern.per, False
                )
            start = end
