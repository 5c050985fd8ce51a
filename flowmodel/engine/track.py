"""Exact motion at constant speed, in order and ``spacing`` apart, with no time step.

Nothing here holds a position. A track only says when its head reaches the end, and when its
newest rider is ``spacing`` along.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs.looks import Motion

#: Times that differ by less than this share differ through rounding alone.
ROUNDING = 1e-11


class Track:
    """Riders close up behind a head that waits. The head's timer brings that entity."""

    def __init__(self, station: Station[Any]) -> None:
        self._station, self._actor, self._clock = station, station.actor, station.clock
        motion: Motion = station.node.motion
        length, speed, spacing = motion.length, motion.speed, motion.spacing
        self._travel = length / speed
        self._headway = min(spacing, length) / speed
        #: The most riders that can all be at least ``spacing`` along.
        self.fits = math.floor(length / spacing * (1 + ROUNDING)) if spacing else math.inf
        #: Each rider, with when it would arrive unhindered and its rank among timers that tie.
        self.riders: deque[tuple[Entity, float, int]] = deque()
        # When the head and the newest would have set out, to be where they are without a stop.
        self._head_start = self._newest_start = -math.inf
        # Until when a head last waited, and for what.
        self._held_until, self._cause = -math.inf, station.number

    def reach_end(self, entity: Entity) -> None:
        """A rider has waited since it would have been here, had it not had to stand."""
        due, now = entity.entered + self._travel, self._clock.now
        if now - due > ROUNDING * now:
            station = self._station
            cause = self._cause if self._held_until > entity.entered else station.number
            station.run.waits.add(entity, station.number, cause, due)

    def standing(self) -> Iterator[tuple[Entity, int, float]]:
        ready = list(self._station.ready())
        cause = self._station.cause() if ready else self._cause
        for entity, *_ in self.riders:
            if entity not in ready and entity.entered + self._travel < self._clock.now:
                yield entity, cause, entity.entered + self._travel

    def _pop_head(self, cause: int) -> None:
        if self.riders.popleft()[0].ready < self._clock.now:
            self._held_until, self._cause = self._clock.now, cause

    def board(self, entity: Entity) -> None:
        now, ticket = self._clock.now, next(self._clock.tickets)
        self.riders.append((entity, now + self._travel, ticket))
        if len(self.riders) > 1:
            self._newest_start = max(now, self._newest_start + self._headway)
        else:
            self._head_start, self._newest_start = -math.inf, now
            self._actor.jump(now + self._travel, entity, ticket)

    def head_waits(self) -> None:
        """The head is at the end and cannot leave."""

    def head_left(self, cause: int) -> None:
        self._pop_head(cause)
        if self.riders:
            entity, unhindered, ticket = self.riders[0]
            earliest = self._clock.now + self._headway
            held_up = earliest - unhindered > ROUNDING * earliest
            self._head_start = earliest - self._travel if held_up else -math.inf
            self._actor.jump(
                max(earliest, unhindered), entity, None if earliest > unhindered else ticket
            )

    def gap_time(self) -> float:
        """When the start is clear for another rider; infinite if the head must leave first."""
        if not self.riders or not self._headway:
            return -math.inf
        if len(self.riders) > self.fits:
            return math.inf
        behind_head = self._head_start + (len(self.riders) - 1) * self._headway
        return max(self._newest_start, behind_head) + self._headway


class RigidTrack(Track):
    """Every rider stops while the head waits."""

    def __init__(self, station: Station[Any]) -> None:
        super().__init__(station)
        # Riders keep the belt's own time, which is the clock less the time it has stood still.
        self._stood = 0.0
        self._stopped_at: float | None = None

    def board(self, entity: Entity) -> None:
        now = self._clock.now if self._stopped_at is None else self._stopped_at
        self._newest_start = now - self._stood
        self.riders.append((entity, self._newest_start + self._travel, 0))
        if len(self.riders) == 1:
            self._actor.jump(now + self._travel, entity)

    def head_waits(self) -> None:
        self._stopped_at = self._clock.now

    def head_left(self, cause: int) -> None:
        now = self._clock.now
        if self._stopped_at is not None:
            self._stood += now - self._stopped_at
            self._stopped_at = None
        self._pop_head(cause)
        if self.riders:
            entity, due, _ = self.riders[0]
            self._actor.jump(max(due + self._stood, now), entity)
        else:
            self._stood = 0.0

    def gap_time(self) -> float:
        if not self.riders:
            return -math.inf
        if len(self.riders) > self.fits:
            return math.inf
        time = self._newest_start + self._headway + self._stood
        if self._stopped_at is None:
            return time
        return -math.inf if time <= self._stopped_at * (1 + ROUNDING) else math.inf
