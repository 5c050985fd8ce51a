"""All that moves on the floor in one run, and how far it has gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from flowmodel.engine.adapter import Actor, Behaviour, Clock
from flowmodel.engine.flow.waits import Waits
from flowmodel.engine.resources.activity import Activity
from flowmodel.engine.resources.allocator import Allocator, Need, Share
from flowmodel.engine.resources.resource import Resource
from flowmodel.inputs.courses import Arc, Course
from flowmodel.inputs.floor import Floor
from flowmodel.records.totals import FLAG_BITS
from flowmodel.records.travel import Travel

#: How many different courses are kept at hand.
_MOST_COURSES: int = 20_000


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
    trips: dict[Any, None]
    odometer: Odometer
    #: By component: the time for which places were kept during unloading, and since when those
    #: are that still are.
    kept: Any
    keeping: dict[object, tuple[int, float]]
    _run: Any
    _between: Any
    _latest: dict[int, tuple[float, Course]]

    def __init__(self, run: Any, floor: Floor) -> None:
        self._run, self.floor, self._between, self._latest = run, floor, floor.courses.between, {}
        self.clock, self.allocator, self.since = run.clock, run.allocator, run.since
        self.waits, self.tracer = run.waits, run.tracer
        self.stands = {run.numbers[n]: floor.numbers[at] for n, at in run.network.stands.items()}
        self.needs, self.ways = {}, {}
        for number, way in enumerate(floor.ways) if run.network.ways else ():
            if way.capacity:
                lanes = Resource(run, run.numbers[way.name], way.label, way.shifts, None)
                lanes.code, lanes.spans = lanes.number << FLAG_BITS, None
                self.ways[way.name] = lanes
                self.needs[number] = Need(run.allocator, [[Share(lanes, 1)]])
        self.trips, self.odometer, self.kept, self.keeping = {}, Odometer(), defaultdict(float), {}
        self.actor = Actor(run.clock, "Floor")
        self.actor.start(self.behaviour())

    def behaviour(self) -> Behaviour:
        """A timer brings a trip that has come to the end of a leg."""
        timers = self.actor.timers
        while True:
            _finish((yield timers))

    def distances_to(self, node: int) -> Sequence[float]:
        return self.floor.courses.distances_to(node)

    def course(self, who: str, start: int, end: int, speed: float) -> Course:
        ends = start << 32 | end
        latest: tuple[float, Course] | None = self._latest.get(ends)
        if latest is not None and latest[0] == speed:
            return latest[1]
        course: Course | None = self._between(start, end, speed)
        if course is None:
            raise self.floor.no_route(who, self.floor.names[start], self.floor.names[end])
        if len(self._latest) < _MOST_COURSES:
            self._latest[ends] = speed, course
        return course

    def travel(self, now: float) -> Travel:
        """The totals so far, with the part that has been made of each trip under way."""
        run, odometer, kept = self._run, self.odometer.copy(), self.kept.copy()
        for trip in self.trips:
            trip.count(odometer)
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


def _finish(trip: Activity) -> None:
    trip.finish()


class Odometer:
    """Sums over the time after the warm-up."""

    #: By unit, and by the number of a Move.
    distances: dict[object, float]
    #: How many set out along each arc: first empty, then loaded.
    passages: list[dict[Arc, int]]
    #: Those not yet in ``passages``: at each node of a course, how many more went on than came.
    changes: dict[Course, list[int]]

    def __init__(self) -> None:
        self.distances, self.passages, self.changes = {}, [{}, {}], {}

    def copy(self) -> Odometer:
        other = Odometer()
        self.count_arcs()
        other.distances = self.distances.copy()
        other.passages = [counts.copy() for counts in self.passages]
        return other

    def add_distance(self, whose: object, distance: float) -> None:
        so_far: float = self.distances.get(whose, 0.0)
        self.distances[whose] = so_far + distance

    def add_passage(self, course: Course, here: int, there: int, loaded: bool) -> None:
        changes: list[int] | None = self.changes.get(course)
        if changes is None:
            if len(self.changes) >= _MOST_COURSES:
                self.count_arcs()
            changes = self.changes[course] = [0, 0] * len(course.marks)
        changes[2 * here + loaded] += 1
        changes[2 * there + loaded] -= 1

    def count_arcs(self) -> None:
        for course, changes in self.changes.items():
            for loaded, counts in enumerate(self.passages):
                for arc, times in zip(course.arcs, accumulate(changes[loaded::2])):  # noqa: B905
                    if times:
                        counts[arc] = counts.get(arc, 0) + times
        self.changes.clear()
