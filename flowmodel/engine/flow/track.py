"""Exact motion at constant speed, in order and spaced apart, with no time step.

Nothing here holds a position. A track only says when its head reaches the end, and when its
newest rider has left room for another.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from flowmodel.engine.adapter import GAP, NORMAL, Timer
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs.looks import Motion

#: Times that differ by less than this share differ through rounding alone.
ROUNDING = 1e-11


class _Rider(NamedTuple):
    entity: Entity
    #: When it would arrive unhindered, and its rank among timers that tie.
    due: float
    ticket: int
    #: The room that it needs, and the time that it takes to move by that or to the end.
    spacing: float
    headway: float
    #: The same as ``due``, but by the clock.
    expected: float


class Track:
    """Riders close up behind a head that waits. The head's timer brings that entity.

    It keeps a time of its own, which is the clock less the time for which it has stood still.
    """

    def __init__(self, station: Station) -> None:
        self._station, self._actor, self._clock = station, station.actor, station.clock
        motion: Motion = station.node.motion
        self._length, self._speed = motion.length, motion.speed
        self.travel = motion.length / motion.speed
        self.riders: deque[_Rider] = deque()
        #: The room that the riders need, and whether they have differed in that.
        self._taken, self._differ = 0.0, False
        # When the head and the newest would have set out, to be where they are without a stop.
        self._head_start = self._newest_start = -math.inf
        # Until when a head last waited, and for what.
        self._held_until, self._cause = -math.inf, station.number
        # How many things keep it still, since when, and for how long it stood before.
        self._brakes, self._stopped_at, self._stood = 0, 0.0, 0.0
        # The head's timer, and when that is due by the track's own time.
        self._timer: Timer | None = None
        self._due: float | None = None

    def _now(self) -> float:
        return (self._stopped_at if self._brakes else self._clock.now) - self._stood

    def has_room_for(self, spacing: float) -> bool:
        return self._taken + spacing <= self._length * (1 + ROUNDING)

    def stop(self) -> None:
        if not self._brakes:
            self._stopped_at = self._clock.now
            if self._timer is not None and self._timer.time > self._clock.now:
                self._timer.cancel()
                self._timer = None
        self._brakes += 1

    def restart(self) -> None:
        self._brakes -= 1
        if not self._brakes:
            self._stood += self._clock.now - self._stopped_at
            if self._due is not None and self._timer is None:
                self._expect_head(self._due, None)

    def _expect_head(self, due: float, ticket: int | None) -> None:
        self._due = due
        if not self._brakes:
            time = max(due + self._stood, self._clock.now)
            self._timer = self._actor.jump(time, self.riders[0].entity, NORMAL, ticket)

    def reach_end(self, entity: Entity) -> None:
        """A rider has waited since it would have been here, had it not had to stand."""
        self._timer = self._due = None
        due, now = self.riders[0].expected, self._clock.now
        if now - due > ROUNDING * now:
            station = self._station
            cause = self._cause if self._held_until > entity.entered else station.number
            station.waits.add(entity, station.number, cause, due, now)

    def standing(self) -> Iterator[tuple[Entity, int, float]]:
        station, ready = self._station, list(self._station.ready())
        cause = station.cause() if ready else self._cause
        for entity, *_, due in self.riders:
            if entity in station.run.called:
                cause = station.run.called[entity].cause
            elif entity not in ready and due < self._clock.now:
                yield entity, cause, due

    def board(self, entity: Entity, spacing: float, ahead: float = 0) -> None:
        """It gets on at the start, or so much time ``ahead`` of that."""
        if not (self.riders or self._brakes):
            self._stood, self._taken, self._differ = 0.0, 0.0, False
        start, ticket = self._now() - ahead, next(self._clock.tickets)
        headway = min(spacing, self._length) / self._speed
        if self.riders:
            self._differ |= spacing != self.riders[-1].spacing
            self._newest_start = max(start, self._newest_start + self.riders[-1].headway)
        else:
            self._head_start, self._newest_start = -math.inf, start
        expected = self._clock.now - ahead + self.travel
        self.riders.append(_Rider(entity, start + self.travel, ticket, spacing, headway, expected))
        self._taken += spacing
        if len(self.riders) == 1:
            self._expect_head(start + self.travel, ticket)

    def make_way(self) -> None:
        """If the head is due just as the start becomes clear, it leaves first, rounding aside."""
        timer, time = self._timer, self.gap_time()
        if timer is not None and math.isclose(timer.time, time, rel_tol=ROUNDING):
            timer.cancel()
            self._timer = self._actor.jump(max(time, self._clock.now), self.riders[0].entity, GAP)

    def head_left(self, cause: int) -> None:
        gone, now = self.riders.popleft(), self._now()
        self._taken -= gone.spacing
        if gone.entity.ready < self._clock.now:
            self._held_until, self._cause = self._clock.now, cause
        if self.riders:
            _, unhindered, ticket, *_ = self.riders[0]
            earliest = now + gone.headway
            held_up = earliest - unhindered > ROUNDING * earliest
            self._head_start = earliest - self.travel if held_up else -math.inf
            self._expect_head(max(earliest, unhindered), None if earliest > unhindered else ticket)

    def gap_time(self) -> float:
        """When the start is clear for another rider; infinite if something must happen first."""
        if not self.riders or not self.riders[-1].headway:
            return -math.inf
        spacing, headway = self.riders[-1].spacing, self.riders[-1].headway
        if not self.has_room_for(0):
            return math.inf
        ahead = (len(self.riders) - 1) * headway
        behind_head = self._head_start + (
            (self._taken - spacing) / self._speed if self._differ else ahead
        )
        time = max(self._newest_start, behind_head) + headway
        if not self._brakes:
            return time + self._stood
        return -math.inf if time <= self._now() + ROUNDING * self._stopped_at else math.inf
