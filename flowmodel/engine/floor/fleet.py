"""A pool whose units have positions, and travel to where they are needed."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import LAST
from flowmodel.engine.floor.traffic import Traffic
from flowmodel.engine.floor.trip import Trip
from flowmodel.engine.resources.allocator import Request
from flowmodel.engine.resources.resource import Resource, Unit
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.quantities import duration_sampler
from flowmodel.records.servers import BLOCKED, RESERVED, SERVING


class Mover(Unit):
    """A vehicle, or one of the staff who walk."""

    fleet: Fleet
    #: Where it stands, or where the ``trip`` that it is making on its own began.
    node: int
    trip: Trip | None
    #: Where it is to go, and the request that waits for it there.
    goal: int | None
    errand: Request | None
    #: What it is doing on a trip, unless it is held up.
    duty: int
    __slots__ = declared()

    def __init__(self, fleet: Fleet, number: int) -> None:
        Unit.__init__(self, fleet, number)
        self.fleet, self.node, self.duty = fleet, fleet.home, RESERVED
        self.trip = self.goal = self.errand = None

    def assign(self, request: Request, doing: int) -> None:
        Unit.assign(self, request, doing)
        node = self.fleet.node_for(request)
        if self.trip is not None or (node is not None and node != self.node):
            self.fetch(node, request)

    def fetch(self, node: int | None, request: Request) -> None:
        """Come to a node, for a request that is to wait until then."""
        self.duty = RESERVED
        self._head_for(node)
        if self.trip is not None and node is not None:
            self.errand = request
            request.coming += 1
            request.need.lacked = self.fleet.number
            self.set(RESERVED if self.trip.rank is None else BLOCKED)

    def release(self, finished: bool) -> None:
        fleet = self.fleet
        self.errand = None
        Unit.release(self, finished)
        if self.trip is not None or (fleet.goes_home and self.node != fleet.home):
            # After all else at this instant, which may bring a job.
            fleet.clock.actor.jump(fleet.clock.now, self.dismiss, LAST)

    def dismiss(self) -> None:
        if self.holder is None:
            self._head_for(self.fleet.home if self.fleet.goes_home else None)

    def _head_for(self, goal: int | None) -> None:
        """Head for a node, or with None stop, as soon as the trip under way allows."""
        self.goal, trip, fleet = goal, self.trip, self.fleet
        if trip is not None and goal == trip.course.nodes[-1]:
            trip.called_off = False
        elif trip is not None:
            trip.call_off()
        if self.trip is None and goal is not None and goal != self.node:
            entity = fleet.run.nobody() if self.holder is None else self.holder.entity
            speed, traffic = fleet.speed(entity), fleet.traffic
            course = traffic.course(fleet.label, self.node, goal, speed)
            self.trip = trip = Trip.__new__(Trip)
            trip.begin(traffic, entity, [self], -1, course, speed, fleet.acceleration, self.stopped)

    def stopped(self, trip: Trip) -> None:
        unit: Unit
        request = self.errand
        if self.node != self.goal:
            self._head_for(self.goal)
        elif request is not None:
            self.errand = None
            request.coming -= 1
            if not request.coming:
                for unit in request.units or ():
                    unit.set(SERVING)
                request.need.lacked = self.fleet.number
                request.start()


class Fleet(Resource):
    """A request counts the units that are ``coming``, and starts when the last is there."""

    traffic: Traffic
    home: int
    goes_home: bool
    speed: Callable[[Entity], float]
    acceleration: float
    __slots__ = declared()

    def __init__(self, run: Any, pool: Any, traffic: Any) -> None:
        Resource.__init__(self, run, run.numbers[pool.name], pool.label, pool.shifts, None)
        self.traffic, self.goes_home = traffic, pool.go_home
        self.home = traffic.floor.numbers[pool.home]
        stream = run.stream(pool.name, pool.label, "speed")
        self.speed = duration_sampler(pool.speed, stream, values.positive)
        self.acceleration = float(pool.acceleration or math.inf)
        self.rests_if_blocked = False  # A vehicle that is blocked has not finished its work.

    def new_unit(self) -> Unit:
        return Mover(self, len(self.units) + 1)

    def node_for(self, request: Request) -> int | None:
        site = request.site()
        return None if site is None else self.traffic.stands[site]

    def pick(self, request: Request) -> Unit:
        """The nearest, and the lowest number on a tie."""
        mover: Mover
        nearest: Mover
        distance: float
        least: float
        node = self.node_for(request)
        if node is None or self.first_free is self.last_free:
            return Resource.pick(self, request)
        distances = self.traffic.distances_to(node)
        nearest, least = self.first_free, math.inf  # type: ignore[assignment]
        for mover in self.free():  # type: ignore[assignment]
            if mover.trip is None:
                distance = distances[mover.node]
            else:
                ahead, distance = mover.trip.next_node(self.clock.now)
                distance += distances[ahead]
            if distance < least or (distance == least and mover.number < nearest.number):
                nearest, least = mover, distance
        return nearest
