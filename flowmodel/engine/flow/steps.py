"""The steps of a Shop in a run: where each entity goes next, for how long, and who goes first."""

from __future__ import annotations

import math
from collections.abc import Hashable
from itertools import pairwise
from typing import Any

from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs.durations import aged_sampler
from flowmodel.inputs.quantities import duration_sampler
from flowmodel.inputs.routes import in_turn
from flowmodel.inputs.routing import Routing, Workload
from flowmodel.inputs.streams import Stream

RULES = ("fifo", "spt", "lpt", "mwkr", "edd", "slack", "critical ratio")


class Stop:
    """One step of one kind, in a run."""

    kind: Hashable
    index: int
    station: str
    following: Stop | None
    #: Draws its time. That is set by the station's Process.
    sampler: Any
    #: The lane from its station to the next step's, or out of the shop, once that is known.
    onward: Any
    #: Its mean time and the work from it on, or -1 where that depends on the entity.
    _mean: float
    _left: float
    _workload: Any

    def __init__(self, routing: Any, workload: Any, kind: Hashable, index: int) -> None:
        self.kind, self.index, self.station = kind, index, routing.steps[kind][index][0]
        self._workload, self.following, self.sampler, self.onward = workload, None, None, None
        self._mean = self._left = -1.0

    def fix(self, mean: float, left: float) -> None:
        self._mean, self._left = mean, left

    def mean_time(self, entity: Entity) -> float:
        if self._mean >= 0:
            return self._mean
        return self._workload.step_time(entity, self.kind, self.index)  # type: ignore[no-any-return]

    def work_left(self, entity: Entity) -> float:
        if self._left >= 0:
            return self._left
        return self._workload.work_left(entity, self.kind, self.index)  # type: ignore[no-any-return]


class Stops:
    """The steps of a Shop's routing in one run, made as each kind first comes."""

    def __init__(self, routing: Routing, stream: Stream) -> None:
        self._routing, self._workload = routing, Workload(routing, stream)
        self._of_kind: dict[Hashable, list[Stop]] = {}

    def of(self, entity: Entity) -> list[Stop]:
        kind, routing = self._workload.kind(entity), self._routing
        if kind not in self._of_kind:
            means, work = routing.mean_times[kind], routing.fixed_work_left[kind]
            stops = [Stop(routing, self._workload, kind, n) for n in range(len(means))]
            for stop, following in pairwise(stops):
                stop.following = following
            for stop, mean, left in zip(stops, means, work) if None not in means else ():  # noqa: B905
                stop.fix(mean or 0.0, left)
            self._of_kind[kind] = stops
        return self._of_kind[kind]

    def resume(self, entity: Entity, station: str, where: str) -> None:
        """Set the step of one that is at a station from the start."""
        here = [stop for stop in self.of(entity) if stop.station == station]
        said = entity.get("step")
        found = [stop for stop in here if said is None or stop.index + 1 == said]
        if len(found) != 1:
            steps = listed([stop.index + 1 for stop in here]) or "none"
            raise ModelError(
                f"Model: initial for {where}: which step is entity {entity.id} at? Those of "
                f'{brief(entity.get(self._routing.attribute))} at "{station}" are: {steps}. Give '
                f'it the attribute "step", counted from 1; got {brief(said)}.'
            )
        entity.stop = found[0]


def stops_of(run: Any, station: str) -> Stops:
    queue = run.network.components[f"{station} queue"]
    stations = queue.shop.stations
    if stations not in run.shops:
        run.shops[stations] = Stops(queue.shop, run.stream(stations[0], "Shop", "routing"))
    stops: Stops = run.shops[stations]
    return stops


class Dispatch:
    _lanes: dict[str, Any]
    _way_out: Any
    _stops: Any
    _is_first: bool

    def __init__(self, route: Any, junction: Any) -> None:
        queues = {f"{name} queue": name for name in route.stations}
        links = [name for name, _ in junction.fork.links]
        self._lanes = {queues[n]: junction.lanes[i] for i, n in enumerate(links) if n in queues}
        self._way_out = in_turn(junction, [i for i, n in enumerate(links) if n not in queues])
        self._stops, self._is_first = stops_of(junction.run, route.stations[0]), route.first

    def settle(self, entity: Entity) -> Any:
        stop: Stop
        if self._is_first:
            entity.stop = stop = self._stops.of(entity)[0]
            return self._lanes[stop.station]
        stop = entity.stop
        entity.stop = following = stop.following
        if stop.onward is None:
            stop.onward = self._way_out if following is None else self._lanes[following.station]
        return stop.onward


class StepTimes:
    _routing: Any
    _stream: Any
    _by_duration: dict[Any, Any]

    def __init__(self, routing: Any, stream: Any) -> None:
        self._routing, self._stream, self._by_duration = routing, stream, {}

    def draw(self, entity: Entity) -> float:
        first: Entity = entity if entity.parts is None or entity.stop else entity.parts[0]
        stop: Stop = first.stop
        if stop.sampler is None:
            # Steps that are alike share a stream, since making one costs as much as 20 steps.
            time = self._routing.steps[stop.kind][stop.index][1]
            key = stop.kind, id(time)
            if key not in self._by_duration:
                stream = self._stream.branch(f"{stop.kind} {stop.index + 1}")
                self._by_duration[key] = duration_sampler(time, stream)
            stop.sampler = self._by_duration[key]
        return stop.sampler(entity)  # type: ignore[no-any-return]

    def draw_beyond(self, entity: Entity, age: float) -> float:
        stop: Stop = entity.members[0].stop
        time = self._routing.steps[stop.kind][stop.index][1]
        return aged_sampler(time, self._stream.branch(entity.id))(entity, age)


class Rule:
    """A named rule as a key: its value, and then the id."""

    _number: int
    _run: Any

    def __init__(self, name: str, run: Any) -> None:
        self._number, self._run = RULES.index(name), run

    def key(self, entity: Entity) -> Any:
        value: float
        stop: Stop = entity.stop
        if self._number <= 2:
            value = stop.mean_time(entity) if self._number == 1 else -stop.mean_time(entity)
        elif self._number == 3:
            value = -stop.work_left(entity)
        else:
            value = self._run.check_due(entity, "Shop")
            if self._number == 5:  # The time itself is the same for all.
                value -= stop.work_left(entity)
            elif self._number == 6:
                time, work = value - entity.context.now, stop.work_left(entity)
                value = time / work if work else math.copysign(math.inf, time)
        return value, entity.id
