"""How the members of a pool, or the servers of a Process, spent their time, and how stocks ran."""

from __future__ import annotations

from dataclasses import dataclass

#: What a member may be doing, as a traced run's notes name it.
ACTIVITIES = ("serving", "blocked", "reserved", "down", "setup", "idle", "off duty")
SERVING, BLOCKED, RESERVED, DOWN, SETUP, IDLE, OFF_DUTY = range(len(ACTIVITIES))
#: The figure for the share of each activity on duty.
STATES = ("utilization", *ACTIVITIES[1:OFF_DUTY])


@dataclass(frozen=True)
class ServerTimes:
    """All are over the time after the warm-up."""

    #: For each member by number, its time in each of STATES.
    members: list[list[float]]
    overtime: float = 0.0
    failures: int = 0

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
