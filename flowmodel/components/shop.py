"""Shop: a Queue and a Process for each station of a Routing."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from flowmodel.components.process import Process
from flowmodel.components.queue import Queue, QueueStation
from flowmodel.engine.flow.line import Key
from flowmodel.engine.node import Chain, Node, Sender
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.inputs.durations import aged_sampler
from flowmodel.inputs.quantities import Quantity, Sampler, ValueCheck, duration_sampler
from flowmodel.inputs.routes import Junction, RotatingLane, RoundRobin, Route, Settle
from flowmodel.inputs.routing import Routing, Workload
from flowmodel.inputs.streams import Stream

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run

RULES = ("fifo", "spt", "lpt", "mwkr", "edd", "slack", "critical ratio")
_NEED_A_DUE_DATE = RULES[4:]


class Shop(Chain):
    """A piece of model with a Queue ``"<station> queue"`` and a Process for each station.

    Link it like a component. Each entity goes through the steps of its kind, and then on.

    Args:
        routing: Each kind's stations and times.
        order: Which job a station takes next: a function of the entity, lowest first, or "fifo",
            "spt" or "lpt" (shortest or longest step), "mwkr" (most work left), "edd" (earliest due
            date), "slack" or "critical ratio". Rules use mean times, and the lowest id on a tie.
            A function can read ``entity.step``, ``entity.step_time`` and ``entity.work_left``.
        stations: By station, more arguments for its Process, such as ``{"mill": {"servers": 2}}``.
    """

    def __init__(
        self,
        routing: Routing,
        *,
        order: str | Callable[[Entity], Any] = "fifo",
        stations: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        if not isinstance(routing, Routing):
            raise values.refusal("Shop: routing", "a Routing(...)", routing)
        routing.check("Shop")
        extras = _checked_stations(routing, stations)
        route = NextStep(routing.attribute, routing.stations)
        queues = {n: ShopQueue(f"{n} queue", order=order, shop=routing) for n in routing.stations}  # type: ignore[arg-type]
        processes = {
            name: Process(name, StepTime(name, routing), route=route, **extras.get(name, {}))
            for name in routing.stations
        }
        ways = [[name for name, _ in steps] for steps in routing.steps.values()]
        onward = dict.fromkeys([pair for way in ways for pair in pairwise(way)])
        parts: list[Any] = [node for name in queues for node in (queues[name], processes[name])]
        parts += [(queues[name], processes[name]) for name in queues]
        parts += [(processes[here], queues[there]) for here, there in onward]
        starts = tuple(dict.fromkeys([queues[way[0]] for way in ways]))
        ends = tuple(dict.fromkeys([processes[way[-1]] for way in ways]))
        Chain.__init__(self, tuple(parts), starts, ends)


def _checked_stations(routing: Routing, stations: Any) -> Mapping[str, Mapping[str, Any]]:
    if values.is_empty(stations):
        return {}
    allowed = [
        name for name in Process.__dataclass_fields__ if name not in ("name", "time", "route")
    ]
    given = values.mapping("Shop: stations", stations, '{"mill": {"servers": 2}}')
    for name, arguments in given.items():
        if name not in routing.stations:
            expected = f"a station of the Routing: {listed(routing.stations, 30)}"
            raise values.refusal("Shop: each key of stations", expected, name)
        where = f'Shop: the arguments of "{name}"'
        for argument in (
            () if arguments == {} else values.mapping(where, arguments, '{"servers": 2}')
        ):
            if argument not in allowed:
                raise values.refusal(where, f"among {listed(allowed, 30)}", argument)
    return given


@dataclass(frozen=True, eq=False, repr=False)
class ShopQueue(Queue):
    """A Queue whose ``order`` may be a named rule."""

    _: KW_ONLY
    shop: Any = field(default=None)  # type: ignore[misc]

    @property
    def label(self) -> str:
        return f'Queue "{self.name}"'

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in Queue.settings(self).items() if name != "shop"}

    def check_order(self) -> None:
        if not isinstance(self.order, str):
            Queue.check_order(self)
        elif self.order not in RULES:
            expected = f"a function of the entity, or one of {listed(RULES)}"
            raise values.refusal("Shop: order", expected, self.order)

    @property
    def may_reorder(self) -> bool:
        return callable(self.order)

    def check_in(self, network: Network) -> None:
        if self.order in _NEED_A_DUE_DATE and network.due is None:
            raise ModelError(
                f'Shop: order="{self.order}" needs due dates. Give the Model due="<attribute>".'
            )

    def check_kinds(self, node: Any) -> None:
        """Refuse a kind with no routing before the run, if a timetable shows it."""
        attribute = self.shop.attribute
        column = (getattr(getattr(node, "pattern", None), "attributes", None) or {}).get(attribute)
        for kind in column if isinstance(column, tuple) and not node.on_enter else ():
            if kind not in self.shop.steps and attribute not in (node.attributes or ()):
                raise ModelError(
                    f'{node.label}: the attribute "{attribute}" is {brief(kind)} for one of them, '
                    f"and the Routing has steps only for {listed(self.shop.steps)}. Add its steps."
                )

    def adopts(self, network: Network) -> dict[str, Node]:
        """What leads into the shop sends each entity to its first station."""
        adopted: dict[str, Node] = {}
        route = NextStep(self.shop.attribute, self.shop.stations, True)
        for name in network.inputs[self.name]:
            node = network.components[name]
            if name in self.shop.stations or getattr(node, "route", None) == route:
                continue
            others = [
                to
                for to in network.outputs[name]
                if to.removesuffix(" queue") not in route.stations
            ]
            if not isinstance(node, Sender) or node.route != RoundRobin() or others:
                raise ModelError(
                    f"{node.label} leads into a Shop, which has to choose its link. Put a Queue "
                    "between them."
                )
            self.check_kinds(node)
            adopted[name] = values.Described.with_fields(node, route=route)
        return adopted

    def resume(self, run: Run, entity: Entity, where: str) -> None:
        """Set the step of an entity that starts here, or in the Process that follows."""
        name = self.name.removesuffix(" queue")
        _stops(run, name).resume(entity, name, where)

    def station(self, run: Run) -> Station:
        return ShopQueueStation(self, run)


class Stop:
    """One step of one kind, in a run."""

    kind: Hashable
    index: int
    station: str
    following: Stop | None
    #: Draws its time. That is set by the station's Process.
    sampler: Any
    #: Its mean time and the work from it on, or -1 where that depends on the entity.
    _mean: float
    _left: float
    _workload: Any

    def __init__(self, routing: Any, workload: Any, kind: Hashable, index: int) -> None:
        self.kind, self.index, self.station = kind, index, routing.steps[kind][index][0]
        self._workload, self.following, self.sampler = workload, None, None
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


def _stops(run: Any, station: str) -> Stops:
    queue = run.network.components[f"{station} queue"]
    stations = queue.shop.stations
    if stations not in run.shops:
        run.shops[stations] = Stops(queue.shop, run.stream(stations[0], "Shop", "routing"))
    stops: Stops = run.shops[stations]
    return stops


@dataclass(frozen=True, repr=False)
class NextStep(Route):
    """The queue of an entity's first or next station and, after the last, any other link."""

    attribute: str
    stations: tuple[str, ...]
    first: bool = False
    sees_every_entity = True

    def __repr__(self) -> str:
        return f'the routing of "{self.attribute}"'

    def settler(self, junction: Junction) -> Settle:
        return _Dispatch(self, junction).settle


class _Dispatch:
    _lanes: dict[str, Any]
    _way_out: Any
    _stops: Any
    _is_first: bool

    def __init__(self, route: Any, junction: Any) -> None:
        queues = {f"{name} queue": name for name in route.stations}
        links = [name for name, _ in junction.fork.links]
        self._lanes = {queues[n]: junction.lanes[i] for i, n in enumerate(links) if n in queues}
        self._way_out = RotatingLane(junction, [i for i, n in enumerate(links) if n not in queues])
        self._stops, self._is_first = _stops(junction.run, route.stations[0]), route.first

    def settle(self, entity: Entity) -> Any:
        stop: Stop | None
        if self._is_first:
            stop = self._stops.of(entity)[0]
        else:
            stop = entity.stop
            stop = stop.following
        entity.stop = stop
        return self._way_out if stop is None else self._lanes[stop.station]


@dataclass(frozen=True, repr=False)
class StepTime(Quantity):
    """The time of whichever step an entity is at, at one station."""

    station: str
    routing: Routing
    always_a_duration = True

    def __repr__(self) -> str:
        return f'the routing of "{self.routing.attribute}"'

    def __mul__(self, factor: float) -> StepTime:
        return StepTime(self.station, self.routing.scaled(factor, self.station))

    def check(self, where: str, each: ValueCheck) -> None:
        """The Shop has checked the routing."""

    def sampler(self, stream: Stream) -> Sampler:
        return _StepTimes(self.routing, stream).draw

    def aged_sampler(self, stream: Stream) -> Any:
        return _StepTimes(self.routing, stream).draw_beyond


class _StepTimes:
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


class _Rule:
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


class ShopQueueStation(QueueStation):
    def key(self) -> Key:
        order = self.node.order
        function = _Rule(order, self.run).key if isinstance(order, str) else order
        return Key(function, self.stream("order"), False)
