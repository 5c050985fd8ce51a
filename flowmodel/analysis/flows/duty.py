"""What each server of a Process, or member of a pool, did and when."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from flowmodel.analysis.periods import Floats, time_in
from flowmodel.records.log import Rows
from flowmodel.records.servers import (
    ACTIVITIES,
    BLOCKED,
    IDLE,
    OFF_DUTY,
    RESERVED,
    SERVING,
    SPAN,
    ServerTimes,
)
from flowmodel.records.totals import FOLLOWER


class DutyTimes(NamedTuple):
    """The spans of some servers or members. At other times from ``origin`` on they are idle."""

    spans: Rows
    size: int
    origin: float
    end: float

    @classmethod
    def of_visits(
        cls, visits: Rows, claimed: Floats, size: int, origin: float, end: float
    ) -> DutyTimes:
        """For servers that are ``claimed``, serve, and then hold the entity until it leaves."""
        left = np.fmin(visits["left"], end)
        times = np.array([claimed, visits["entered"], np.fmin(visits["ready"], left), left])
        starts, ends = times[:-1].clip(origin), times[1:]
        lasting = (ends > starts) & (visits["code"] & FOLLOWER == 0)
        part, visit = lasting.nonzero()
        spans = np.empty(len(visit), SPAN)
        spans["unit"], spans["entity"] = visits["server"][visit], visits["entity"][visit]
        spans["state"] = np.array([RESERVED, SERVING, BLOCKED])[part]
        spans["start"], spans["end"] = starts[lasting], ends[lasting]
        return cls(spans, size, origin, end)

    def totals(self, edges: Floats) -> tuple[Floats, Floats]:
        """The time spent serving in each period, and the time on duty."""
        states = self.spans["state"]
        serving, away = map(self.spans.compress, (states == SERVING, states >= OFF_DUTY))
        whole = self.size * np.diff(edges.clip(self.origin, self.end))
        on_duty = whole - time_in(away["start"], away["end"], edges)
        on_duty[on_duty < 1e-9 * whole] = 0
        return time_in(serving["start"], serving["end"], edges), on_duty

    def per_period(self, edges: Floats) -> dict[str, Floats]:
        """The columns that ``by_period`` has for servers."""
        return duty_columns(*self.totals(edges))

    def times_by_unit(self, start: float) -> Any:
        """For each unit, its time in each state on duty after ``start``."""
        spans, times = self.spans[self.spans["unit"] > 0], np.zeros((self.size, len(ACTIVITIES)))
        lengths = spans["end"].clip(start) - spans["start"].clip(start)
        np.add.at(times, (spans["unit"] - 1, spans["state"]), lengths)
        times[:, IDLE] += np.maximum(self.end - start - times.sum(axis=1), 0)
        return times[:, :OFF_DUTY].tolist()


def duty_columns(serving: Floats, on_duty: Floats) -> dict[str, Floats]:
    return {"utilization": serving / np.where(on_duty > 0, on_duty, np.nan), "on_duty": on_duty}


def downtimes(servers: Mapping[str, ServerTimes]) -> dict[tuple[str, str], tuple[int, float]]:
    """The count and time of stops, by name and mode."""
    return {(name, mode): s for name, own in servers.items() for mode, s in own.downtime.items()}
