"""Move: takes entities across the floor. Its rules are "The floor" in docs/rules.md."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from flowmodel.engine.adapter import Behaviour
from flowmodel.engine.admission import admission_for
from flowmodel.engine.carrying import Calls, CarrierNeeds, Carry, Destinations, Door
from flowmodel.engine.fleet import Mover
from flowmodel.engine.lines import Junction, Line
from flowmodel.engine.node import Puller
from flowmodel.engine.placement import escorts
from flowmodel.engine.port import Link
from flowmodel.engine.station import Station
from flowmodel.engine.trip import Trip
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import needs as described
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look
from flowmodel.inputs.quantities import Duration, check_quantity, duration_sampler
from flowmodel.inputs.routes import Settle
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
    def activity(self) -> Literal["travel"]:
        return "travel"

    @property
    def look(self) -> Look:
        by = f"needs {described.in_words(self.needs)}" if self.needs else ""
        return Look("move", "Move", by or "on foot" * (self.speed is not None))

    def station(self, run: Run) -> Station[Any]:
        return MoveStation(self, run)


class MoveStation(Station[Move]):
    """An entity calls its carrier, and is then loaded, taken along, given a place and unloaded."""

    def __init__(self, node: Move, run: Run) -> None:
        super().__init__(node, run)
        assert run.traffic is not None
        self._traffic, self._dispatcher = run.traffic, run.dispatcher
        self._load = duration_sampler(node.load, self.stream("load"))
        self._unload = duration_sampler(node.unload, self.stream("unload"))
        self._speed: Callable[[Entity], float] | None = None
        if node.speed is not None:
            self._speed = duration_sampler(node.speed, self.stream("speed"), values.positive)
        self._acceleration = float(node.acceleration or math.inf)
        self._escorted = bool(escorts(run.network, node))
        if node.needs:
            needs = CarrierNeeds(run, node.needs, self.stream("needs"), self._escorted)
            self.admission = admission_for(self, needs, node.priority, Carry)
        #: Those that are in the Move, or are on their way into it.
        self._carries: dict[Entity, Carry] = {}

    has_one_way_out = False

    def junction(self) -> Junction:
        self._destinations = Destinations(super().junction(), self.port)
        return self._destinations

    def make_line(self, junction: Junction, settle: Settle) -> Line:
        self._destinations.settle, links = settle, self._destinations.links_as_they_are
        return Line(links, lambda entity: links.lanes[self._carries[entity].way_out.index])

    def wire(self) -> None:
        super().wire()
        port = self.port
        port.receive = self._receive
        port.watch("on_leave", self._left)
        limited = (link for link in port.outputs if link.target.limited)
        self._doors = {o: Door(self, o, self._destinations, self._given_a_place) for o in limited}
        if self.admission is not None:
            Calls(self.admission, self._plan)
            return
        for sender in dict.fromkeys(link.sender for link in port.inputs):
            sender.watch("on_leave", self._on_foot)

    def behaviour(self) -> Behaviour:
        """A timer brings an entity that has been loaded or unloaded, and what comes next."""
        timers = self.actor.timers
        while True:
            step, carry = yield timers
            step(carry)

    # Picking up

    def _on_foot(self, entity: Entity, link: Link) -> None:
        if link.next is self.port:
            carry = Carry(entity, None, None, 0, self.clock.now)
            carry.way_in = link
            self._plan(carry)

    def _plan(self, carry: Carry) -> None:
        carry.way_out = self._destinations.choose(carry.entity)
        self._carries[carry.entity] = carry

    def _receive(self, entity: Entity) -> None:
        carry = self._carries[entity]
        if self.admission is not None:
            del self.admission.admitted[entity]
        carry.movers = [member for member in carry.members or () if isinstance(member, Mover)]
        if self._escorted:
            origin = self._traffic.stands[carry.site()]
            for mover in self.run.holdings.members_of(entity):
                if isinstance(mover, Mover):
                    carry.movers.append(mover)
                    mover.team.fetch(mover, origin, carry)
            if carry.coming:
                self.run.waits.begin(entity, self.number, carry.movers[-1].team.number)
                carry.on_gathered = self._gathered
                return
        self._begin_loading(carry)

    def _gathered(self, carry: Carry) -> None:
        self.run.waits.end(carry.entity)
        carry.set_all(SERVING)
        self._begin_loading(carry)

    def _begin_loading(self, carry: Carry) -> None:
        if time := self._load(carry.entity):
            self.actor.advance(time, (self._set_out, carry))
        else:
            self._set_out(carry)

    # The trip

    def _set_out(self, carry: Carry) -> None:
        traffic, entity, movers = self._traffic, carry.entity, carry.movers
        start, end = traffic.stands[carry.site()], traffic.stands[carry.way_out.next.number]
        if start == end:
            self._dispatcher.before_giving_out(partial(self._arrived, carry))
            return
        speed, acceleration = self._speed(entity) if self._speed else math.inf, self._acceleration
        fleet = None
        for mover in movers:
            mover.duty = SERVING
            if mover.team is not fleet:
                fleet = mover.team
                speed = min(speed, fleet.speed(entity))
                acceleration = min(acceleration, fleet.acceleration)
        if speed == math.inf:
            raise self.node.standstill(f" for entity {entity.id}")
        course = traffic.course(self.actor.label, start, end, speed)
        Trip(traffic, entity, movers, self.number, course, speed, acceleration, self._trip_ended)

    def _trip_ended(self, trip: Trip) -> None:
        self._arrived(self._carries[trip.entity])

    # Setting down

    def _arrived(self, carry: Carry) -> None:
        door = self._doors.get(carry.way_out)
        if door is not None and not door.claim(carry):
            carry.set_all(BLOCKED)
        elif time := self._unload(carry.entity):
            self.actor.advance(time, (self._set_down, carry))
        else:
            self._set_down(carry)

    def _given_a_place(self, carry: Carry) -> None:
        carry.set_all(SERVING)
        if time := self._unload(carry.entity):
            self.actor.advance(time, (self._set_down, carry))
        else:  # This is in the middle of a hand-over, which has to end first.
            self._dispatcher.before_giving_out(partial(self._set_down, carry))

    def _set_down(self, carry: Carry) -> None:
        port, entity, link = self.port, carry.entity, carry.way_out
        if link.gate is None or link in self._doors:
            entity.ready = self.clock.now
            if port.on_ready is not None:
                port.on_ready(entity)
            self.run.hand_over(port, entity, link)
            return
        # Staff or a kit stand in for places there, so it waits in line like any other.
        admission = self.run.station_of(link.target).admission
        if admission and carry.members and admission.mask & carry.need.mask:
            self._dispatcher.release(carry)
            carry.movers = [mover for mover in carry.movers if mover.holder is not None]
        carry.set_all(BLOCKED)
        self.run.hand_over(port, entity)

    def _left(self, entity: Entity, link: Link) -> None:
        carry = self._carries.pop(entity)
        if link in self._doors:
            self._doors[link].entered(carry)
        else:
            self._destinations.bound_for[link.target] -= 1
        if self._escorted:
            carry.set_all(SERVING)
        if carry.members:
            self._dispatcher.release(carry)

    # What a snapshot asks

    def ready(self) -> Iterable[Entity]:
        return (entity for entity in self.port.line if entity not in self.run.waits.open)
