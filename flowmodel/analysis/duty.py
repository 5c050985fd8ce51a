"""What each server of a Process, or member of a pool, did and when."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from flowmodel.analysis.periods import Floats, time_in
from flowmodel.records.log import Rows
from flowmodel.records.servers import BLOCKED, IDLE, OFF_DUTY, SERVING, SPAN, ServerTimes
from flowmodel.records.totals import FOLLOWER


class Duty(NamedTuple):
    """The spans of some servers or members, from ``origin`` to ``end``."""

    spans: Rows
    size: int
    origin: float
    end: float
    #: Whether all are always on duty. The spans then leave out idle time.
    always: bool = False

    @classmethod
    def of_visits(cls, visits: Rows, size: int, origin: float, end: float) -> Duty:
        """For servers that only serve, and then hold the entity until it leaves."""
        visits = visits[visits["code"] & FOLLOWER == 0]
        left = np.fmin(visits["left"], end)
        ready = np.fmin(visits["ready"], left)
        spans = np.zeros((2, len(visits)), SPAN)
        spans["unit"], spans["entity"] = visits["server"], visits["entity"]
        spans["state"] = [[SERVING], [BLOCKED]]
        spans["start"], spans["end"] = [np.maximum(visits["entered"], origin), ready], [ready, left]
        return cls(spans[spans["end"] > spans["start"]], size, origin, end, always=True)

    def totals(self, edges: Floats) -> tuple[Floats, Floats]:
        """The time spent serving in each period, and the time on duty."""
        states = self.spans["state"]
        serving, on_duty = self.spans[states == SERVING], self.spans[states < OFF_DUTY]
        return (
            time_in(serving["start"], serving["end"], edges),
            self.size * np.diff(edges.clip(self.origin, self.end))
            if self.always
            else time_in(on_duty["start"], on_duty["end"], edges),
        )

    def per_period(self, edges: Floats) -> dict[str, Floats]:
        """The columns that ``by_period`` has for servers."""
        return duty_columns(*self.totals(edges))

    def times_by_unit(self, start: float) -> Any:
        """For each unit, its time in each state on duty after ``start``."""
        spans = self.spans[(self.spans["state"] < OFF_DUTY) & (self.spans["unit"] > 0)]
        times = np.zeros((self.size, OFF_DUTY))
        lengths = spans["end"].clip(start) - spans["start"].clip(start)
        np.add.at(times, (spans["unit"] - 1, spans["state"]), lengths)
        if self.always:
            times[:, IDLE] = np.maximum(self.end - start - times.sum(axis=1), 0)
        return times.tolist()


def duty_columns(serving: Floats, on_duty: Floats) -> dict[str, Floats]:
    return {"utilization": serving / np.where(on_duty > 0, on_duty, np.nan), "on_duty": on_duty}


def downtimes(servers: Mapping[str, ServerTimes]) -> dict[tuple[str, str], tuple[int, float]]:
    """The count and time of stops, by name and mode."""
    return {(name, mode): s for name, own in servers.items() for mode, s in own.downtime.items()}
