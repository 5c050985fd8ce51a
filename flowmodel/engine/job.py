"""One entity's service on a Process that has shifts, staff, breakdowns or setups."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

from flowmodel.engine.adapter import Alarm
from flowmodel.entity import Entity

#: "paused" has no server, and "reserved" has one but waits for staff.
JobState = Literal["paused", "reserved", "setup", "serving", "down", "blocked"]

NOT_SET_UP: Any = object()


@dataclass(eq=False, slots=True)
class Server:
    job: Job | None = None
    on_duty: bool = False
    down: bool = False
    #: The value of the setup attribute that it is ready for.
    set_up_for: Any = NOT_SET_UP
    #: The busy time left until it fails.
    life: float = math.inf
    #: Its place in ``meter.STATES``, or None while it is off duty.
    state: int | None = None


@dataclass(eq=False, slots=True)
class Job:
    entity: Entity
    service_left: float
    #: Priority, since when it has waited, and the entity's id; the lowest gets staff first.
    rank: tuple[float, float, int]
    state: JobState = "paused"
    server: Server | None = None
    kind: Any = None
    setup_left: float = 0.0
    staffed: bool = False
    #: The timer that ends the present stretch of work, which began at ``began``.
    alarm: Alarm | None = None
    began: float = 0.0
    #: Whether that timer is the end of the job.
    ends: bool = False
    #: When it last began to wait for staff.
    asked: float = 0.0

    def ends_by(self, now: float) -> bool:
        """A job that is due at this very instant is finished, not interrupted."""
        return self.alarm is not None and self.ends and self.alarm.time <= now
