"""The clock on the wall, which in a time zone jumps when summer time begins or ends."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from flowmodel.timescale import Timescale

_DAY = 86_400


@dataclass(frozen=True)
class WallClock:
    """For the page: at model time ``t`` it reads ``zero + t * seconds``, in seconds since 1970."""

    seconds: float
    #: Each ``zero``, after the model time from which it holds.
    zeros: list[tuple[float, float]]

    @classmethod
    def of(cls, scale: Timescale, end: float) -> WallClock | None:
        if scale.start is None:
            return None
        zone, seconds = scale.start.tzinfo, scale.seconds
        origin = scale.start.replace(tzinfo=zone or UTC).timestamp()
        if zone is None:
            return cls(seconds, [(0, origin)])
        first, last = math.floor(origin), math.ceil(origin + end * seconds)
        since = [first, *_changes(zone, first, last)]
        return cls(seconds, [((at - origin) / seconds, origin + _ahead(zone, at)) for at in since])


def _ahead(zone: tzinfo, second: int) -> float:
    """How far a zone's clocks are ahead of UTC."""
    return datetime.fromtimestamp(second, zone).replace(tzinfo=UTC).timestamp() - second


def _changes(zone: tzinfo, first: int, last: int) -> Iterator[int]:
    for start in range(first, last, _DAY):
        day, before = range(start, start + _DAY + 1), _ahead(zone, start)
        if _ahead(zone, day[-1]) != before:
            yield day[bisect_left(day, True, key=lambda second: _ahead(zone, second) != before)]
