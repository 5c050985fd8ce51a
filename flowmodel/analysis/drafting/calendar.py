"""The days and weeks of a log, in its own unit of time."""

from __future__ import annotations

from datetime import datetime, timedelta

import numpy as np

from flowmodel.analysis.logs.observed import ObservedFlow

_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
#: Past so many blocks in a log, a pattern is sought in longer ones.
_MOST_BLOCKS = 400_000


class Calendar:
    """Lengths of time in the log's unit, and words for its moments."""

    def __init__(self, log: ObservedFlow) -> None:
        self.timescale, self.end = log.timescale, log.end
        self.hour = 3600 / log.timescale.seconds
        self.day, self.week = 24 * self.hour, 168 * self.hour
        times = np.unique(np.concatenate([log.rows.entered, log.rows.left]))
        gaps = np.diff(times[np.isfinite(times)])
        gaps = gaps[gaps > 1e-9 * log.end]
        #: No two different times in the log are closer, so nothing finer can be seen.
        self.grain = float(gaps.min()) if len(gaps) else 0.0

    def can_see(self, block: float) -> bool:
        return block >= 0.999 * self.grain and self.end / block <= _MOST_BLOCKS

    def moment(self, time: float, cycle: float | None) -> str | float:
        """As ``Shifts`` takes it: clock text in a day or week that has a clock, else a number."""
        start = self.timescale.start
        if start is None or cycle is None:
            return int(time) if time.is_integer() else round(time, 9)
        when: datetime = start + timedelta(seconds=round(time * self.timescale.seconds))
        return f"{_DAYS[when.weekday()]} " * (cycle > self.day) + f"{when:%H:%M}"

    def origin(self, cycle: float) -> str:
        """Words for where a list over this cycle begins."""
        return "time 0" if self.timescale.start is None else str(self.moment(0, cycle))
