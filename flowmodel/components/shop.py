"""Shop: a Queue and a Process for each station of a Routing."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from flowmodel.components.process import Process
from flowmodel.components.queue import Queue, QueueStation
from flowmodel.engine.flow.line import Key
from flowmodel.engine.flow.steps import RULES, Dispatch, Rule, StepTimes, stops_of
from flowmodel.engine.node import Chain, Node, Sender
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.inputs.quantities import Quantity, Sampler, ValueCheck
from flowmodel.inputs.routes import Junction, RoundRobin, Route, Settle
from flowmodel.inputs.routing import Routing
from flowmodel.inputs.streams import Stream

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run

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
    allowed = [each.name for each in fields(Process) if each.name not in ("name", "time", "route")]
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
        if self.places == 0:
            raise values.refusal(f"{self.label}: in a Shop, capacity", "at least 1, or None", 0)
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
        stops_of(run, name).resume(entity, name, where)

    def station(self, run: Run) -> Station:
        return ShopQueueStation(self, run)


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
        return Dispatch(self, junction).settle


@dataclass(frozen=True, repr=False)
class StepTime(Quantity):
    """The time of whichever step an entity is at, at one station."""

    station: str
    routing: Routing

    def __repr__(self) -> str:
        return f'the routing of "{self.routing.attribute}"'

    def __mul__(self, factor: float) -> StepTime:
        return StepTime(self.station, self.routing.scaled(factor, self.station))

    def check(self, where: str, each: ValueCheck) -> None:
        """The Shop has checked the routing."""

    def recipe(self, kind_of: Callable[[Entity], Hashable], entity: Entity) -> Hashable:
        """Only those whose steps take the same time can share a load."""
        stop = entity.stop
        return kind_of(entity), repr(self.routing.steps[stop.kind][stop.index][1])

    def sampler(self, stream: Stream) -> Sampler:
        return StepTimes(self.routing, stream).draw

    def duration_sampler(self, stream: Stream, check: ValueCheck) -> Sampler:
        return self.sampler(stream)

    def aged_sampler(self, stream: Stream) -> Any:
        return StepTimes(self.routing, stream).draw_beyond


class ShopQueueStation(QueueStation):
    def key(self) -> Key:
        order = self.node.order
        function = Rule(order, self.run).key if isinstance(order, str) else order
        return Key(function, self.stream("order"), False)
