"""One trip across the floor. A timer takes it to its end, or to an end of a way with a capacity."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.floor.motion import at_mark, mark_at, plan
from flowmodel.engine.floor.traffic import Odometer, Traffic
from flowmodel.engine.resources.activity import Activity
from flowmodel.entity import Entity
from flowmodel.inputs.courses import Course
from flowmodel.records.servers import BLOCKED
from flowmodel.records.travel import Knot, Leg
from flowmodel.timescale import ROUNDING

_NEVER = math.inf


class Trip(Activity):
    """It is also the request for each way with a capacity, one after another.

    ``first``, ``here`` and ``there`` count nodes along the course: where it last was at rest, and
    the two ends of the *leg* under way.
    """

    traffic: Traffic
    movers: list[Any]
    #: The number of the Move that takes the entity along, or -1.
    move: int
    then: Callable[[Any], None]
    course: Course
    marks: list[float]
    speed: float
    acceleration: float
    first: int
    here: int
    there: int
    #: Whether it is to end at the next node.
    called_off: bool
    #: False while it waits for a way.
    is_moving: bool
    #: The node and the mark from which it counts, which is where it was when the warm-up ended.
    counts_from: int
    counts_from_mark: float
    due: float
    knots: list[Knot] | None
    __slots__ = declared()

    def begin(
        self,
        traffic: Traffic,
        entity: Entity,
        movers: list[Any],
        move: int,
        course: Course,
        speed: float,
        acceleration: float,
        then: Callable[[Trip], None],
    ) -> None:
        self.traffic = traffic
        self.init_activity(self.traffic.allocator, entity, None, 0, self.traffic.actor)
        # Ways are given out last, so that one who is called at that instant does not enter.
        self.priority = _NEVER
        self.movers, self.move, self.then = movers, move, then
        self.course, self.speed, self.acceleration = course, speed, acceleration
        self.marks = course.marks
        self.here = self.there = self.counts_from = 0
        self.called_off, self.is_moving, self.counts_from_mark = False, False, 0.0
        self.traffic.trips[self] = None
        self._start_from_rest()
        self._enter_way()

    def _start_from_rest(self) -> None:
        self.first, self.began = self.here, self.traffic.clock.now
        steady = self.acceleration > 1e300 and self.speed <= self.course.least_limit
        self.knots = None if steady else self._plan()

    def _plan(self) -> list[Knot]:
        return plan(self.course, self.first, self.speed, self.acceleration)

    def time_at(self, index: int) -> float:
        mark: float = self.marks[index]
        if self.knots is None:
            start: float = self.marks[self.first]
            return self.began + (mark - start) / self.speed
        return self.began + at_mark(self.knots, mark)[0]

    def mark_by(self, time: float) -> float:
        """How far along the course it is at a time, within this leg."""
        marks = self.course.marks
        mark = mark_at(self.knots or self._plan(), time - self.began)
        return min(max(mark, marks[self.here]), marks[self.there])

    def index_by(self, time: float) -> int:
        """The first node of this leg that it does not pass before this time."""
        return bisect_left(range(self.there), time, self.here, key=self.time_at)

    def next_node(self, now: float) -> tuple[int, float]:
        """Where it could first turn, and how far that is."""
        index = self.index_by(now)
        return self.course.nodes[index], self.course.marks[index] - self.mark_by(now)

    # Going

    def _enter_way(self) -> None:
        way = self.course.narrow_ways[self.here]
        if way is not None:
            self.allocator.turns += 1
            self.since = self.allocator.turns
            if not self.ask_at_once(self.traffic.needs[way]):
                return
        self._go()

    def held_up(self) -> None:
        self._hold_up(True)

    def _hold_up(self, held: bool) -> None:
        for mover in self.movers:
            if mover.holder is not None:
                mover.set(BLOCKED if held else mover.duty)
        if self.move >= 0 and held:
            self.traffic.waits.begin(self.entity, self.move, self.need.lacked)
        elif self.move >= 0:
            self.traffic.waits.end(self.entity)

    def start(self) -> None:
        self._hold_up(False)
        if self.allocator.clock.now > self.asked:
            self._start_from_rest()
        self._go()

    def is_at_work(self) -> bool:
        return True

    def can_stop(self) -> bool:
        return False

    def _go(self, index: int = -1) -> None:
        """Head for a node: by default the next at which it has to ask for a way or leave one."""
        traffic = self.traffic
        if index < 0:
            index = self.course.stops[self.here]
        due, now = self.time_at(index), traffic.clock.now
        self.there, self.due = index, due if due > now else now
        self.is_moving, since = True, traffic.since
        if now < since:
            self.counts_from, self.counts_from_mark = self.index_by(since), self.mark_by(since)
        if self.entity.id:
            self.timer = traffic.actor.jump(self.due, self)
        else:
            # A run does not go on for this alone. An alarm that comes at the wrong time is ignored.
            self.timer = None
            traffic.actor.alarm(self.due, self)
        if traffic.tracer is not None:
            self._note()

    def finish(self) -> None:
        """Its timer has come, which may be one that it no longer heeds."""
        now = self.traffic.clock.now
        if not self.is_moving or (self.due > now and self.due > now * (1 + 4 * ROUNDING)):
            return
        self.here, self.is_moving, self.timer = self.there, False, None
        if self.units is not None:
            self.release()
        if self.called_off or self.here == len(self.marks) - 1:
            self._stand()
            self.then(self)
        else:
            self._enter_way()

    def count(self, odometer: Odometer) -> None:
        """Add how far it has gone since the warm-up."""
        now, last = self.traffic.clock.now, self.here
        if now < self.traffic.since:
            return
        mark: float = self.marks[last]
        if self.is_moving:
            last, mark = self.index_by(now), self.mark_by(now)
        for mover in self.movers:
            odometer.add_distance(mover, mark - self.counts_from_mark)
        if self.move >= 0:
            odometer.add_distance(self.move, mark - self.counts_from_mark)
        odometer.add_passage(self.course, self.counts_from, last, self.move >= 0)

    def _stand(self) -> None:
        del self.traffic.trips[self]
        self.count(self.traffic.odometer)
        node = self.course.nodes[self.here]
        for mover in self.movers:
            mover.node, mover.trip = node, None

    def call_off(self) -> None:
        """End at the next node. If that is here and now, do so at once without ``then``."""
        traffic, now = self.traffic, self.traffic.clock.now
        self.called_off = True
        if not self.is_moving:
            self.release()
            self._stand()
            return
        index = self.index_by(now)
        is_there = self.time_at(index) <= now
        if self.timer is not None and (is_there or index < self.there):
            self.timer.cancel()
        if is_there:
            self.there, self.due = index, now
            if traffic.tracer is not None:
                self._note()
            self.here, self.is_moving = index, False
            self.release()
            self._stand()
        elif index < self.there:
            self._go(index)

    def _note(self) -> None:
        tracer, course, names = self.traffic.tracer, self.course, self.traffic.floor.names
        assert tracer is not None
        indices, knots = range(self.here, self.there + 1), self.knots or self._plan()
        start, end = course.marks[self.here], course.marks[self.there]
        between = [knot for knot in knots if start <= knot[1] <= end]
        within = dict.fromkeys([at_mark(knots, start), *between])
        if not between or between[-1][1] < end:
            within[at_mark(knots, end)] = None
        leg = Leg(
            None,
            self.move >= 0,
            tuple(names[course.nodes[index]] for index in indices),
            tuple(map(self.time_at, indices)),
            tuple((self.began + time, mark - start, speed) for time, mark, speed in within),
        )
        for mover in self.movers:
            whom = mover.holder.entity.id if mover.holder else 0
            tracer.note(mover.resource.number, "trip", whom, leg._replace(member=mover.number - 1))
        if self.move >= 0:
            tracer.note(self.move, "trip", self.entity.id, leg)
