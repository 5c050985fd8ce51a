"""How the members of a pool, or the servers of a Process, spent their time, and how stocks ran."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

#: What a member may be doing, as a traced run's notes name it.
ACTIVITIES = ("serving", "blocked", "reserved", "down", "setup", "idle", "off duty", "break")
SERVING, BLOCKED, RESERVED, DOWN, SETUP, IDLE, OFF_DUTY, BREAK = range(len(ACTIVITIES))
#: The figure for the share of each activity on duty.
STATES = ("utilization", *ACTIVITIES[1:OFF_DUTY])
#: A stretch of time in one of ACTIVITIES. Units count from 1, and entity 0 is nobody.
SPAN = np.dtype(
    [("unit", "=u4"), ("state", "u1"), ("entity", "=u4"), ("start", "=f8"), ("end", "=f8")]
)


@dataclass(frozen=True)
class ServerTimes:
    """All are over the time after the warm-up."""

    #: For each member by number, its time in each of STATES.
    members: list[list[float]]
    overtime: float = 0.0
    failures: int = 0
    #: By mode of failure, and "maintenance": how often, and the time down on duty.
    downtime: dict[str, tuple[int, float]] = field(default_factory=dict)
    #: The time spent running jobs that were not scrapped.
    productive: float = 0.0
    #: Paid time on breaks, which is not time on duty.
    breaks: float = 0.0
    #: How many loads were started, and the entities in them.
    loads: int = 0
    items: int = 0

    @property
    def times(self) -> list[float]:
        return [sum(member[state] for member in self.members) for state in range(OFF_DUTY)]


@dataclass
class StockTotals:
    """Over the time after the warm-up."""

    #: The level, and the waiting demand beyond it, summed over time.
    level_time: float = 0.0
    backlog_time: float = 0.0
    #: The amount asked for, and how much of that was on hand.
    demanded: float = 0.0
    filled: float = 0.0
    orders: int = 0
