"""All that moves on the floor in one run, and how far it has gone."""

from __future__ import annotations

import copy
from collections import defaultdict
from typing import TYPE_CHECKING

from flowmodel.engine.adapter import Actor, Behaviour
from flowmodel.engine.floor.trip import Trip
from flowmodel.engine.resources.allocator import Need, Share
from flowmodel.engine.resources.resource import Resource
from flowmodel.inputs.courses import Arc, Course
from flowmodel.inputs.floor import Floor
from flowmodel.records.totals import FLAG_BITS
from flowmodel.records.travel import Travel

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

#: How many different legs are counted whole, before they are counted arc by arc.
_MOST_LEGS = 20_000


class Traffic:
    def __init__(self, run: Run, floor: Floor) -> None:
        self._run, self.floor, self.courses = run, floor, floor.courses
        self.clock, self.allocator = run.clock, run.allocator
        self.waits, self.tracer = run.waits, run.tracer
        #: The node of each component that has one, by the component's number.
        self.stands = {run.numbers[n]: floor.numbers[at] for n, at in run.network.stands.items()}
        #: What it takes to enter each way that has a capacity, by the way's number.
        self.needs: dict[int, Need] = {}
        self.ways: dict[str, Resource] = {}
        for number, way in enumerate(floor.ways) if run.network.ways else ():
            if way.capacity:
                lanes = Resource(run, run.numbers[way.name], way.label, way.shifts, None)
                self.ways[way.name], lanes.code, lanes.spans = (
                    lanes,
                    lanes.number << FLAG_BITS,
                    None,
                )
                self.needs[number] = Need(run.allocator, [[Share(lanes, 1)]])
        self.moving: dict[Trip, None] = {}
        self.odometer = Odometer(run.since)
        #: By component: the time for which places were kept during unloading, and since when
        #: those are that still are.
        self.kept: dict[int, float] = defaultdict(float)
        self.keeping: dict[object, tuple[int, float]] = {}
        self.actor = Actor(run.clock, "Floor")
        self.actor.start(self.behaviour())

    def behaviour(self) -> Behaviour:
        """A timer brings a trip that has come to the end of a leg."""
        timers, moving, clock = self.actor.timers, self.moving, self.clock
        while True:
            trip = yield timers
            if trip in moving and trip.due <= clock.now:
                trip.reach_node()

    def course(self, who: str, start: int, end: int, speed: float) -> Course:
        course = self.courses.between(start, end, speed)
        if course is None:
            raise self.floor.no_route(who, self.floor.names[start], self.floor.names[end])
        return course

    def travel(self, now: float) -> Travel:
        """The totals so far, with the part that has been made of each leg under way."""
        run, odometer, kept = self._run, self.odometer.copy(), self.kept.copy()
        for trip in self.moving:
            odometer.add(trip, now)
        odometer.count_arcs()
        for number, start in self.keeping.values():
            kept[number] += max(now - start, 0.0)
        far = odometer.distances
        fleets = (run.pools[p.name] for p in run.network.pools.values() if p.speed is not None)
        moves = (name for name, node in run.network.components.items() if node.travels)
        distances = {run.names[fleet.number]: [far[m] for m in fleet.units] for fleet in fleets}
        distances |= {name: [far[run.numbers[name]]] for name in moves}
        empty, loaded = map(dict, odometer.passages)
        return Travel(distances, loaded, empty, {run.names[n]: time for n, time in kept.items()})


class Odometer:
    """Sums over the time after the warm-up."""

    def __init__(self, since: float) -> None:
        self._since = since
        #: By member, and by the number of a Move.
        self.distances: dict[object, float] = defaultdict(float)
        #: How many set out along each arc: first empty, then loaded.
        self.passages: list[dict[Arc, int]] = [defaultdict(int), defaultdict(int)]
        self._legs: dict[tuple[Course, int, int, bool], int] = defaultdict(int)

    def copy(self) -> Odometer:
        other = copy.copy(self)
        other.distances, other._legs = copy.copy(self.distances), copy.copy(self._legs)
        other.passages = [copy.copy(counts) for counts in self.passages]
        return other

    def add(self, trip: Trip, until: float) -> None:
        """Count a trip's leg as far as this time."""
        course, here, there, since = trip.course, trip.here, trip.there, self._since
        if trip.began >= since and until >= trip.due:
            distance = course.marks[there] - course.marks[here]
        elif until <= since:
            return
        else:
            distance = trip.mark_by(until) - trip.mark_by(since)
            here, there = trip.index_by(since), trip.index_by(until)
        for mover in trip.movers:
            self.distances[mover] += distance
        if trip.move is not None:
            self.distances[trip.move] += distance
        self._legs[course, here, there, trip.move is not None] += 1
        if len(self._legs) > _MOST_LEGS:
            self.count_arcs()

    def count_arcs(self) -> None:
        for (course, here, there, loaded), times in self._legs.items():
            counts = self.passages[loaded]
            for arc in course.arcs[here:there]:
                counts[arc] += times
        self._legs.clear()
