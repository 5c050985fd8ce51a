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
from flowmodel.views.animation.window import MOST_ROWS, Window


class Block(NamedTuple):
    start: float
    #: None for a pattern that is not in blocks.
    end: float | None
    #: How many arrivals are due in it, and whether just so many entities will come.
    due: float | None
    exact: bool
    created_before: int = 0


def blocks(
    timetable: Timetable, origin: float, window: Window, created: NDArray[np.float64]
) -> list[Block]:
    """Those that reach into the window. ``created`` has the times of its entities, in order."""
    found = list(islice(_blocks(timetable, origin, window), MOST_ROWS))
    before = np.searchsorted(created, [block.start for block in found]).tolist()
    return [block._replace(created_before=n) for block, n in zip(found, before, strict=True)]


def _blocks(timetable: Timetable, start: float, window: Window) -> Iterator[Block]:
    pattern, singly = timetable.pattern, timetable.singly
    until = math.inf if timetable.until is None else timetable.until
    if isinstance(pattern, At):
        due = sum(time < until for time in pattern.times)
        yield Block(start, None, due, singly and pattern.groups is None)
    elif isinstance(pattern, Every):
        yield Block(start, None, pattern.count, singly and until == math.inf)
    elif isinstance(pattern, Counts | Rates):
        each = list(zip(pattern.block_lengths, pattern.levels, strict=True))
        for length, level in cycle(each) if pattern.repeat else each:
            end = start + length
            if start > window.end or start >= until:
                return
            if end > window.start and isinstance(pattern, Counts):
                yield Block(start, end, level, singly and end <= until)
            elif end > window.start and isinstance(pattern, Rates):
                yield Block(start, end, level * (min(end, until) - start) / pattern.per, False)
            start = end
