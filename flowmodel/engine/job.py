"""One entity's service on a Process that has shifts, staff, breakdowns or setups."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from flowmodel.engine.adapter import Alarm
from flowmodel.entity import Entity

#: "paused" has no server, and "reserved" has one but waits for staff.
JobState = Literal["paused", "reserved", "setup", "serving", "down", "blocked"]

#: Priority, since when it has waited, and the entity's id. The lowest gets staff first.
Rank = tuple[float, float, int]

#: What a server is set up for before its first job, and while a setup is under way.
UNUSED, NOTHING = object(), object()


@dataclass(eq=False, slots=True)
class Server:
    job: Job | None = None
    on_duty: bool = False
    down: bool = False
    #: The value of the setup attribute that it is ready for.
    set_up_for: Hashable = UNUSED
    #: The busy time left until it fails.
    life: float = math.inf
    #: Its place in ``meter.STATES``, or None while it is off duty.
    state: int | None = None


@dataclass(eq=False, slots=True)
class Stretch:
    """Work without a break: a setup, or service until the job ends or its server wears out."""

    server: Server
    began: float
    length: float
    is_setup: bool
    ends_job: bool
    alarm: Alarm


@dataclass(eq=False, slots=True)
class Job:
    entity: Entity
    service_left: float
    rank: Rank
    #: The value of the setup attribute.
    kind: Hashable = None
    #: None until a setup time is drawn, and again once that setup is over.
    setup_left: float | None = None
    state: JobState = "paused"
    server: Server | None = None
    stretch: Stretch | None = None
    begun: bool = False
    staffed: bool = False
    #: When it last began to wait for staff.
    asked: float = 0.0

    def is_done_by(self, now: float) -> bool:
        """A job that is due at this very instant is finished, not interrupted."""
        if self.stretch is None:
            return self.state == "blocked"
        return self.stretch.ends_job and self.stretch.alarm.time <= now

    def halt(self, now: float) -> None:
        """End the present stretch, if any, and take what was done off what is left."""
        stretch, self.stretch = self.stretch, None
        if stretch is None:
            return
        stretch.alarm.cancel()
        # Subtracting the times of a whole stretch could leave a sliver of it through rounding.
        whole = stretch.alarm.time <= now
        worked = stretch.length if whole else min(now - stretch.began, stretch.length)
        if not stretch.is_setup:
            self.service_left -= worked
            stretch.server.life -= worked
        elif whole:
            self.setup_left, stretch.server.set_up_for = None, self.kind
        else:
            self.setup_left = stretch.length - worked
