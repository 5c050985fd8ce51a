"""Move: takes entities across the floor. Its rules are "The floor" in docs/rules.md."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence, Sized
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import Behaviour
from flowmodel.engine.floor.fleet import Mover
from flowmodel.engine.floor.placement import escorts
from flowmodel.engine.floor.traffic import Traffic
from flowmodel.engine.floor.trip import Trip
from flowmodel.engine.flow.handover import Flow
from flowmodel.engine.flow.port import Link, Port
from flowmodel.engine.flow.router import Router
from flowmodel.engine.flow.wiring import rank_places
from flowmodel.engine.node import Puller
from flowmodel.engine.resources import holdings
from flowmodel.engine.resources.allocator import Allocator, Need, Request
from flowmodel.engine.resources.inlet import StaffInlet
from flowmodel.engine.resources.needs import NeedFinder
from flowmodel.engine.resources.resource import Unit
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import needs as described
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look
from flowmodel.inputs.quantities import Duration, check_quantity, duration_sampler
from flowmodel.inputs.routes import Lane, Settle
from flowmodel.records.servers import BLOCKED, SERVING

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Move(Puller):
    """Takes each entity from the node of the component before to the node of the next.

    The entity keeps its place until its carrier is there. It is unloaded only when the next
    component has a place for it, and keeps the carrier until then.

    Args:
        name: Unique in the model.
        speed: On foot, or as a limit on the carrier's. A number, a distribution, a By or a
            function of the entity, drawn for each trip.
        acceleration: If given, a trip is from rest to rest, and braking takes as long as starting.
        needs: The carrier, such as ``{forklifts: 1}``, written as for a Process.
        priority: Among those who want the same carriers, the lowest goes first.
        load: The time to pick an entity up.
        unload: The time to set it down.
        route: Which link an entity takes. That is settled when its carrier is called.
        pull: Among equal priorities, whether the "oldest" entity or the "first" input is served.
        on_enter: Called with each entity as it is picked up.
        on_leave: Called with each entity as it leaves.
        at: Its point in the diagram. It stands at no node of the floor.
    """

    _: KW_ONLY
    speed: Duration | None = None
    acceleration: float | None = None
    needs: described.Needs | None = None
    priority: described.Priority = 0
    load: Duration = 0
    unload: Duration = 0

    travels = True
    activity = "travel"

    def check(self) -> None:
        super().check()
        if isinstance(self.at, str):
            raise ModelError(
                f"{self.label} stands at no node. Give at= to the components before and after it."
            )
        if self.speed is not None:
            check_quantity(f"{self.label}: speed", self.speed, values.positive)
        if self.acceleration is not None:
            values.positive(f"{self.label}: acceleration", self.acceleration)
        for argument in ("load", "unload"):
            check_quantity(f"{self.label}: {argument}", getattr(self, argument))
        described.check_needs(f"{self.label}: needs", self.needs)
        described.check_priority(f"{self.label}: priority", self.priority)
        if self.priority != 0 and not self.needs:
            raise ModelError(
                f"{self.label}: priority decides who gets a carrier, but there is no needs=."
            )

    def check_in(self, network: Network) -> None:
        carried = any(pool.speed is not None for pool in self.pools) or escorts(network, self)
        if self.speed is None and not carried:
            raise self.standstill("")

    def standstill(self, whom: str) -> ModelError:
        return ModelError(
            f"{self.label} has neither a speed nor a carrier that moves{whom}. Give it speed=, or "
            "needs= with a Pool that has a speed."
        )

    @property
    def all_needs(self) -> Sequence[Any]:
        return (self.needs,)

    @property
    def is_always_open(self) -> bool:
        return not self.needs

    @property
    def look(self) -> Look:
        by = f"needs {described.in_words(self.needs)}" if self.needs else ""
        return Look("move", "Move", by or "on foot" * (self.speed is not None))

    def station(self, run: Run) -> Station:
        return MoveStation(self, run)


# What a Move's timer, or the arrival of its carriers, leads to.
_PICK_UP: int = 0
_LOAD: int = 1
_SET_OUT: int = 2
_ARRIVE: int = 3
_SET_DOWN: int = 4
_NO_LIMIT = math.inf


class Carry(Request):
    """One entity's Move, which is also its request for a carrier."""

    move: MoveStation
    way_in: Link
    way_out: Link
    #: Those that go along: its own units that move, and any that the entity already held.
    movers: list[Mover]
    step: int
    __slots__ = declared()

    def site(self) -> int | None:
        return (self.way_in if self.link is None else self.link).sender.number

    def enter(self, link: Link, flow: Flow) -> None:
        """Its entity has left its line, and keeps its place while the carrier comes."""
        self.move.plan(self, link)
        if self.coming:
            self.move.called[self.entity] = link
            link.cause = self.need.lacked
            link.sender.owner.on_called(self.entity)
            flow.hand_over(link.sender, None, None)
        else:
            flow.hand_over(link.sender, self.entity, link)

    def start(self) -> None:
        if not self.coming:
            self.move.actor.resume(self)

    def can_stop(self) -> bool:
        return self.entity in self.move.called and self.step == _PICK_UP

    def is_at_work(self) -> bool:
        return (
            self.rank is None
            and self.entity.line is None
            and self.entity not in self.move.waits.open
        )

    def interrupt(self, how: str, by: Request | None) -> None:
        if by is not None:
            self.move.note("interrupted", self.entity, by.entity.id)
        self.release()
        self.ask(self.need)

    def set_all(self, doing: int) -> None:
        unit: Unit
        for unit in self.units or ():
            unit.set(doing)
        for unit in self.movers:
            unit.set(doing)


class _Place(Request):
    """A carried entity's request for a place in a target that can be full."""

    carry: Carry

    def start(self) -> None:
        self.carry.move.given_a_place(self.carry)

    def held_up(self) -> None:
        self.carry.set_all(BLOCKED)
        self.carry.move.waits.begin(self.entity, self.carry.move.number, self.need.lacked)


class _EscortedNeeds(NeedFinder):
    """Units that move, and that the entity holds already, count towards its need."""

    def demand(self, entity: Entity, request: Request, have: Sequence[Unit] = ()) -> Need:
        held = [unit for unit in holdings.units_of(entity) if isinstance(unit, Mover)]
        return NeedFinder.demand(self, entity, request, held)


class _Expected:
    def __init__(self, places: Sized, bound_for: dict[Port, int], target: Port) -> None:
        self._places, self._bound_for, self._target = places, bound_for, target

    def __len__(self) -> int:
        return len(self._places) + self._bound_for.get(self._target, 0)


class Destinations(Router):
    """The links out of a Move as its route sees them, with those that are already bound there."""

    #: By target: how many are on their way, and have not yet claimed a place.
    bound_for: dict[Port, int]
    choose: Settle
    _any_will_do: bool

    def claims(self, component: str) -> Sized:
        target = self.run.stations[component].port
        return _Expected(target.places, self.bound_for, target)

    def is_open(self, index: int, entity: Entity) -> bool:
        link: Link = self.outputs[index]
        taken = len(link.target.places) + self.bound_for.get(link.target, 0)
        return self._any_will_do or taken < link.target.capacity

    def destination(self, entity: Entity) -> Link:
        lane = self.choose(entity)
        self._any_will_do = False
        index = lane.indices[0] if len(lane.indices) == 1 else lane.choose(entity)
        if index is None:
            self._any_will_do = True
            index = lane.choose(entity) or 0
        lane.used(index, entity)
        link: Link = self.outputs[index]
        self.bound_for[link.target] = self.bound_for.get(link.target, 0) + 1
        return link

    def lane_of(self, entity: Entity) -> Lane:
        lane: Lane = self.lanes[entity.job.way_out.index]
        return lane


class MoveStation(Station):
    """An entity calls its carrier, and is then loaded, taken along, given a place and unloaded."""

    allocator: Allocator
    nothing: Need
    called: dict[Entity, Link]
    _traffic: Traffic
    _stands: dict[int, int]
    _destinations: Destinations
    _load: Callable[[Entity], float]
    _unload: Callable[[Entity], float]
    _speed: Callable[[Entity], float] | None
    _acceleration: float
    _escorted: bool

    def __init__(self, node: Any, run: Any) -> None:
        Station.__init__(self, node, run)
        self.allocator, self.nothing = run.allocator, Need(run.allocator, [[]])
        self._traffic, self._stands, self.called = run.traffic, run.traffic.stands, run.called
        self._load = duration_sampler(node.load, self.stream("load"))
        self._unload = duration_sampler(node.unload, self.stream("unload"))
        self._speed = None
        if node.speed is not None:
            self._speed = duration_sampler(node.speed, self.stream("speed"), values.positive)
        self._acceleration = float(node.acceleration or math.inf)
        self._escorted = bool(escorts(run.network, node))
        if node.needs:
            finder = _EscortedNeeds if self._escorted else NeedFinder
            needs = finder(run, node.needs, self.stream("needs"))
            needs.fixed = None if self._escorted else needs.fixed
            self.inlet = StaffInlet(self, needs, node.priority)
        self.port.reserves, self.port.sees_leaving = not node.needs, True

    def new_request(self, entity: Entity, since: float) -> Any:
        carry: Carry = Carry.__new__(Carry)
        carry.init_request(self.allocator, entity, self, since)
        carry.move, carry.movers, carry.step, carry.need = self, [], _PICK_UP, self.nothing
        return carry

    def leaves_a_choice(self) -> bool:
        return False

    def wire(self) -> None:
        self._destinations = router = self.make_router(Destinations)
        router.bound_for, router.settle = {}, router.lane_of
        router.choose = self.route().settler(router)
        for link in self.routed:
            link.claims = not link.target.limited  # Or else it claims before it is unloaded.

    def behaviour(self) -> Behaviour:
        """A timer, or the last of its carriers, brings an entity that is due for its next step."""
        timers = self.actor.timers
        while True:
            self._go_on((yield timers))

    def _go_on(self, carry: Carry) -> None:
        if carry.step == _SET_OUT:
            self._set_out(carry)
        elif carry.step == _SET_DOWN:
            self._set_down(carry)
        elif carry.step == _ARRIVE:
            self._arrived(carry)
        elif carry.step == _LOAD:
            self.waits.end(carry.entity)
            carry.set_all(SERVING)
            self._begin_loading(carry)
        else:
            link = self.called.pop(carry.entity)
            link.cause = carry.need.lacked
            self.flow.hand_over(link.sender, carry.entity, link)

    # Picking up

    def reserve(self, entity: Entity, link: Link) -> None:
        """On foot, it sets out at once."""
        self.plan(self.new_request(entity, self.clock.now), link)

    def plan(self, carry: Carry, link: Link) -> None:
        carry.way_in, carry.way_out = link, self._destinations.destination(carry.entity)
        carry.entity.booked = carry

    def receive(self, entity: Entity) -> bool:
        mover: Mover
        carry: Carry = entity.booked
        entity.job, entity.booked, carry.step = carry, None, _LOAD
        carry.movers = [unit for unit in carry.units or () if type(unit) is Mover]
        for unit in holdings.units_of(entity) if self._escorted else ():
            if type(unit) is Mover:
                mover = unit
                carry.movers.append(mover)
                mover.fetch(self._stands[carry.way_in.sender.number], carry)
        if carry.coming:
            self.waits.begin(entity, self.number, carry.need.lacked)
        else:
            self._begin_loading(carry)
        return False

    def _begin_loading(self, carry: Carry) -> None:
        carry.step, time = _SET_OUT, self._load(carry.entity)
        if time:
            self.actor.advance(time, carry)
        else:
            self._set_out(carry)

    # The trip

    def _set_out(self, carry: Carry) -> None:
        mover: Mover
        speed: float
        traffic, entity, movers = self._traffic, carry.entity, carry.movers
        start = self._stands[carry.way_in.sender.number]
        end = self._stands[carry.way_out.next.number]
        carry.step = _ARRIVE
        if start == end:  # This may be in the middle of a hand-over, which has to end first.
            self.clock.soon(carry.start)
            return
        speed = _NO_LIMIT if self._speed is None else self._speed(entity)
        acceleration, fleet = self._acceleration, None
        for mover in movers:
            mover.duty = SERVING
            if mover.fleet is not fleet:
                fleet = mover.fleet
                speed = min(speed, mover.fleet.speed(entity))
                acceleration = min(acceleration, mover.fleet.acceleration)
        if speed == _NO_LIMIT:
            raise self.node.standstill(f" for entity {entity.id}")
        course = traffic.course(self.actor.label, start, end, speed)
        trip: Trip = Trip.__new__(Trip)
        trip.begin(traffic, entity, movers, self.number, course, speed, acceleration, self.arrive)

    def arrive(self, trip: Trip) -> None:
        self._arrived(trip.entity.job)

    # Setting down

    def _arrived(self, carry: Carry) -> None:
        link, entity = carry.way_out, carry.entity
        if not link.target.limited:
            self._begin_unloading(carry)
        elif not self.allocator.pending and link.target.has_room(entity):
            self.given_a_place(carry)
        else:
            target = self.run.station_of(link.target)
            place = _Place(self.allocator, entity, self, self.clock.now)
            place.carry, place.order = carry, link.rank
            need = link.target.ranked or rank_places(self.run, target)
            target.place_inlet.set_priority(place)
            place.ask(need)

    def given_a_place(self, carry: Carry) -> None:
        link, entity = carry.way_out, carry.entity
        if entity in self.waits.open:
            self.waits.end(entity)
            carry.set_all(SERVING)
        link.target.places[entity] = None
        self._destinations.bound_for[link.target] -= 1
        self._traffic.keeping[carry] = link.target.number, max(self.clock.now, self.run.since)
        if link.target.reserves:
            link.target.owner.reserve(entity, link)
        if link.target.on_change is not None:
            link.target.on_change()
        self._begin_unloading(carry)

    def _begin_unloading(self, carry: Carry) -> None:
        carry.step, time = _SET_DOWN, self._unload(carry.entity)
        if time:
            self.actor.advance(time, carry)
        else:
            self._set_down(carry)

    def _set_down(self, carry: Carry) -> None:
        port, entity, link = self.port, carry.entity, carry.way_out
        if link.inlet is None or link.target.limited:
            entity.ready = self.clock.now
            if port.on_ready is not None:
                port.on_ready(entity)
            self.flow.hand_over(port, entity, link)
            return
        # Staff or a kit stand in for places there, so it waits in line like any other.
        if hasattr(link.inlet, "needs") and carry.holds_any_of(link.inlet.needs.sources):
            carry.release(True)
            carry.movers = [mover for mover in carry.movers if mover.holder is not None]
        carry.set_all(BLOCKED)
        self.flow.hand_over(port, entity, None)

    def left(self, entity: Entity, link: Link) -> None:
        carry: Carry = entity.job
        entity.job = None
        if link.target.limited:
            number, start = self._traffic.keeping.pop(carry)
            self._traffic.kept[number] += max(self.clock.now - start, 0.0)
        else:
            self._destinations.bound_for[link.target] -= 1
        if self._escorted:
            carry.set_all(SERVING)
        carry.release(True)
