"""All that moves on the floor in one run, and how far it has gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from flowmodel.engine.adapter import Actor, Behaviour, Clock
from flowmodel.engine.flow.waits import Waits
from flowmodel.engine.resources.allocator import Allocator, Need, Share
from flowmodel.engine.resources.resource import Resource
from flowmodel.inputs.courses import Arc, Course
from flowmodel.inputs.floor import Floor
from flowmodel.records.totals import FLAG_BITS
from flowmodel.records.travel import Travel

#: How many different legs are counted whole, before they are counted arc by arc.
_MOST_LEGS: int = 20_000


class Traffic:
    floor: Floor
    clock: Clock
    allocator: Allocator
    waits: Waits
    tracer: Any
    actor: Actor
    since: float
    #: The node of each component that has one, by the component's number.
    stands: dict[int, int]
    #: What it takes to enter each way that has a capacity, by the way's number.
    needs: dict[int, Need]
    ways: dict[str, Resource]
    moving: dict[Any, None]
    odometer: Odometer
    #: By component: the time for which places were kept during unloading, and since when those
    #: are that still are.
    kept: Any
    keeping: dict[object, tuple[int, float]]
    _run: Any
    _between: Any
    _latest: dict[tuple[int, int], tuple[float, Course]]

    def __init__(self, run: Any, floor: Floor) -> None:
        self._run, self.floor, self._between, self._latest = run, floor, floor.courses.between, {}
        self.clock, self.allocator, self.since = run.clock, run.allocator, run.since
        self.waits, self.tracer = run.waits, run.tracer
        self.stands = {run.numbers[n]: floor.numbers[at] for n, at in run.network.stands.items()}
        self.needs, self.ways = {}, {}
        for number, way in enumerate(floor.ways) if run.network.ways else ():
            if way.capacity:
                lanes = Resource(run, run.numbers[way.name], way.label, way.shifts, None)
                self.ways[way.name], lanes.code, lanes.spans = (
                    lanes,
                    lanes.number << FLAG_BITS,
                    None,
                )
                self.needs[number] = Need(run.allocator, [[Share(lanes, 1)]])
        self.moving, self.odometer, self.kept, self.keeping = {}, Odometer(), defaultdict(float), {}
        self.actor = Actor(run.clock, "Floor")
        self.actor.start(self.behaviour())

    def behaviour(self) -> Behaviour:
        """A timer brings a trip that has come to the end of a leg."""
        timers = self.actor.timers
        while True:
            trip = yield timers
            trip.arrive()

    def distances_to(self, node: int) -> Sequence[float]:
        return self.floor.courses.distances_to(node)

    def course(self, who: str, start: int, end: int, speed: float) -> Course:
        latest: tuple[float, Course] | None = self._latest.get((start, end))
        if latest is not None and latest[0] == speed:
            return latest[1]
        course: Course | None = self._between(start, end, speed)
        if course is None:
            raise self.floor.no_route(who, self.floor.names[start], self.floor.names[end])
        if len(self._latest) < _MOST_LEGS:
            self._latest[start, end] = speed, course
        return course

    def travel(self, now: float) -> Travel:
        """The totals so far, with the part that has been made of each leg under way."""
        run, odometer, kept = self._run, self.odometer.copy(), self.kept.copy()
        for trip in self.moving:
            trip.count_leg(odometer, now)
        odometer.count_arcs()
        for number, start in self.keeping.values():
            kept[number] += max(now - start, 0.0)
        far = odometer.distances
        fleets = (run.pools[p.name] for p in run.network.pools.values() if p.speed is not None)
        moves = (name for name, node in run.network.components.items() if node.travels)
        distances = {
            run.names[fleet.number]: [far.get(m, 0.0) for m in fleet.units] for fleet in fleets
        }
        distances |= {name: [far.get(run.numbers[name], 0.0)] for name in moves}
        empty, loaded = map(dict, odometer.passages)
        return Travel(distances, loaded, empty, {run.names[n]: time for n, time in kept.items()})


class Odometer:
    """Sums over the time after the warm-up."""

    #: By unit, and by the number of a Move.
    distances: dict[object, float]
    #: How many set out along each arc: first empty, then loaded.
    passages: list[dict[Arc, int]]
    legs: dict[tuple[Course, int, int, bool], int]

    def __init__(self) -> None:
        self.distances, self.passages, self.legs = {}, [{}, {}], {}

    def copy(self) -> Odometer:
        other = Odometer()
        other.distances, other.legs = self.distances.copy(), self.legs.copy()
        other.passages = [counts.copy() for counts in self.passages]
        return other

    def add_distance(self, whose: object, distance: float) -> None:
        so_far: float = self.distances.get(whose, 0.0)
        self.distances[whose] = so_far + distance

    def add_leg(self, leg: tuple[Course, int, int, bool]) -> None:
        self.legs[leg] = self.legs.get(leg, 0) + 1
        if len(self.legs) > _MOST_LEGS:
            self.count_arcs()

    def count_arcs(self) -> None:
        for (course, here, there, loaded), times in self.legs.items():
            counts = self.passages[loaded]
            for arc in course.arcs[here:there]:
                counts[arc] = counts.get(arc, 0) + times
        self.legs.clear()
