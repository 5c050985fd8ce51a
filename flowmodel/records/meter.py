"""How long servers or staff have spent in each state."""

from __future__ import annotations

from collections.abc import Sequence

#: The states of a server that is on duty. Each is a figure, and "utilization" is serving.
STATES = ("utilization", "blocked", "reserved", "down", "setup", "idle")


class Meter:
    """Integrates the number in each of STATES over the time after ``since``."""

    def __init__(self, since: float) -> None:
        self.levels: Sequence[int] = (0,) * len(STATES)
        self._times = [0.0] * len(STATES)
        self._counted_to = since

    def times(self, now: float) -> list[float]:
        elapsed = max(now - self._counted_to, 0.0)
        return [time + n * elapsed for time, n in zip(self._times, self.levels, strict=True)]

    def set(self, levels: Sequence[int], now: float) -> None:
        if now > self._counted_to:
            self._times, self._counted_to = self.times(now), now
        self.levels = levels
