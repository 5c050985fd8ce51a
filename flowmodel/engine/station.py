"""A component in a run."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Hashable, Iterable
from operator import methodcaller
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import Actor, Behaviour, Clock, SimPyStore
from flowmodel.engine.flow.handover import Flow
from flowmodel.engine.flow.line import Line, Order, RankedLine
from flowmodel.engine.flow.port import Link, Owner, Port
from flowmodel.engine.flow.router import Router
from flowmodel.engine.flow.waits import Waits
from flowmodel.engine.resources import holdings
from flowmodel.engine.resources.allocator import Request
from flowmodel.entity import Entity
from flowmodel.inputs.durations import remaining_sampler
from flowmodel.inputs.streams import Stream
from flowmodel.records import totals, trace

_FOLLOWER: int = totals.FOLLOWER
_CONSUMED: int = totals.CONSUMED
_GAVE_UP: int = totals.RENEGED | totals.BALKED


class Station(Owner):
    """A port for the hand-over, and a SimPy process for whatever takes time.

    A run makes every station, links their ports, calls ``wire`` on each, and then starts each
    one's ``behaviour``.
    """

    node: Any
    run: Any
    clock: Clock
    flow: Flow
    waits: Waits
    tracer: Any
    number: int
    code: int
    #: How far downstream it is if entities may pass it in no time, or else 0.
    depth: int
    actor: Actor
    port: Port
    #: The trace's actions for entering, becoming ready and leaving. None writes no row.
    actions: tuple[int | None, int | None, int | None]
    #: The links that its route chooses among, and those that ``Node.side_links`` asks for.
    routed: list[Link]
    sides: dict[str, Link]
    #: Its Resource of numbered servers, and the Inlet for what its entities need, if it has either.
    servers: Any
    inlet: Any
    #: The Inlet for its places, once some link into it is a choice by rank.
    place_inlet: Any
    #: The order of the entities that wait for it, if they differ in priority.
    priority_order: Order | None
    #: The name of the component from which each input comes in, and the user's hooks.
    input_names: dict[Link, str]
    hooks: list[Callable[[Entity], object]]
    #: Where to keep the attributes with which entities leave, and their due times.
    _attributes: dict[int, Any] | None
    _dues: dict[int, float] | None
    _aged: dict[str, Callable[[Entity, float], float]]
    __slots__ = declared()

    def __init__(self, node: Any, run: Any, holder: Any = None) -> None:
        self.node, self.run, self.clock, self.flow = node, run, run.clock, run.flow
        self.waits, self.tracer, self.number = run.waits, run.tracer, run.numbers[node.name]
        self.code, self.actor = self.number << totals.FLAG_BITS, Actor(run.clock, node.label)
        self.depth = run.network.depths.get(node.name, 0)
        if holder is None:
            holder = SimPyStore(run.clock.env, node.places or math.inf)
        self.port = port = Port(self.number, holder, run.allocator, run.since)
        port.owner, port.actor = self, self.actor
        port.pulls_oldest = getattr(node, "pull", "oldest") == "oldest"
        self.actions = trace.RECEIVE, trace.READY, trace.FORWARD
        self.routed, self.sides, self.input_names, self.hooks, self._aged = [], {}, {}, [], {}
        self.servers = self.inlet = self.place_inlet = self.priority_order = None
        self._attributes = run.log.attributes if run.log.keep else None
        self._dues = None if run.network.due is None else run.log.dues

    def stream(self, argument: str) -> Stream:
        stream: Stream = self.run.stream(self.node.name, self.actor.label, argument)
        return stream

    def behaviour(self) -> Behaviour:
        """By default, each timer brings an entity whose time here is over."""
        timers = self.actor.timers
        while True:
            entity = yield timers
            self.flow.hand_over(self.port, entity, None)

    def new_request(self, entity: Entity, since: float) -> Request:
        """An entity's request for what it needs here."""
        raise NotImplementedError

    def note(self, kind: str, entity: Entity | None = None, value: object = None) -> None:
        if self.tracer is not None:
            self.tracer.note(self.number, kind, 0 if entity is None else entity.id, value)

    def note_attributes(self, entity: Entity) -> None:
        if self.tracer is not None and entity.attributes is not None:
            for attribute in entity.attributes.items():
                self.note("attribute", entity, attribute)

    # The line of ready entities

    def route(self) -> Any:
        return self.run.network.routes[self.node.name]

    def leaves_a_choice(self) -> bool:
        """Whether an entity may have several links to take."""
        return len(self.routed) > 1 and self.route().leaves_a_choice

    def order_for(self, links: list[Link]) -> Order | None:
        """The order of those who wait for these links: by default, the priority that they meet."""
        link: Link
        for link in links:
            target = self.run.station_of(link.target)
            if target.priority_order is not None and link in self.routed:
                return target.priority_order  # type: ignore[no-any-return]
        return Order(None) if self._widens() else None

    def _widens(self) -> bool:
        return True in [needs.widens for needs in self.needs_ahead()]

    def needs_ahead(self) -> list[Any]:
        """What the entities need for which they wait here."""
        inlets = [link.inlet for link in self.routed if link.inlet is not None]
        return [inlet.needs for inlet in inlets if hasattr(inlet, "needs")]

    def feeds_loads(self) -> bool:
        return True in [link.inlet is not None and link.inlet.takes_loads for link in self.routed]

    def wire(self) -> None:
        """Get ready to run, now that all links exist."""
        port, route = self.port, self.route()
        if self.needs_router() or route.sees_every_entity:
            router = self.make_router()
            router.settle = route.settler(router)
            return
        self.stream("route")
        port.only = self.routed[0]
        order = self.order_for(self.routed)
        if order is not None:
            port.line = RankedLine(self.run.allocator, self.routed, order)
        port.line.links, port.line.deferred = self.routed, port.only.inlet is not None

    def needs_router(self) -> bool:
        """False if all that wait here wait for one link, and leave by it one after another."""
        link: Link = self.routed[0]
        if len(self.routed) > 1 or link.target.accepts is not None or self._turns_away():
            return True
        return link.inlet is not None and (self.feeds_loads() or self.sorts() or self._widens())

    def _turns_away(self) -> bool:
        return getattr(self.node, "when_full", None) == "lose"

    def sorts(self) -> bool:
        """Whether entities may differ in what they need, and pass each other for that."""
        return True in [needs.fixed is None or needs.widens for needs in self.needs_ahead()]

    def sort(self, entity: Entity, links: list[Link]) -> Hashable:
        return tuple([link.inlet.sort(entity, True) for link in links if link.inlet is not None])

    def make_router(self, kind: Any = Router) -> Any:
        fork = self.run.network.forks[self.node.name]
        overflow = self.way_out() if self._turns_away() else None
        router = kind(self.run.allocator, self.port, fork, self.stream("route"), self.run)
        router.order_for, router.overflow = self.order_for, overflow
        if self.feeds_loads() or self.sorts():
            router.sort = self.sort
        self.port.line = router
        return router

    def way_out(self, flags: int = totals.LOST) -> Link:
        """A link, always open, by which entities leave the system without an Exit."""
        nowhere = Port(0, SimPyStore(self.clock.env, math.inf), self.run.allocator, 0)
        WayOut(self, nowhere, self.code | flags)
        link = Link(self.port, nowhere, nowhere, self.code | flags)
        link.cause = self.port.outputs[0].cause
        return link

    def beyond_lines(self, ends_here: Callable[[Any], object]) -> list[Any]:
        """Where its links lead, past each Queue or belt for which ``ends_here`` is false."""
        ends: list[Any] = []
        lines, seen = [self], {self}
        for line in lines:
            for link in line.routed:
                onward = self.run.station_of(link.target)
                if onward not in seen:
                    seen.add(onward)
                    goes_on = onward.node.is_line and not ends_here(onward)
                    (lines if goes_on else ends).append(onward)
        return ends

    def absent_ahead(self) -> list[Any]:
        """If nobody is on duty for those who come here: the resources or gates that are off."""
        here = self.absent()
        if here or not self.node.is_line:
            return here
        off = [each.absent() for each in self.beyond_lines(methodcaller("absent"))]
        return [schedule for each in off for schedule in each] if all(off) else []

    def absent(self) -> list[Any]:
        """The same, for this station alone."""
        if self.servers is not None and not self.servers.schedule.anyone_there():
            return [self.servers]
        return [] if self.inlet is None else self.inlet.needs.absent()

    def sources(self) -> tuple[Any, ...]:
        """The pools and stocks that it uses in any way."""
        return tuple([self.run.sources[thing.name] for thing in self.node.shared_things])

    def stocks(self) -> list[Any]:
        return [] if self.inlet is None else self.inlet.needs.stocks

    def leads_to(self, stock: Any) -> bool:
        users = self.beyond_lines(lambda line: False) if self.node.is_line else [self]
        return {stock in user.stocks() for user in users} == {True}

    # Entities that come and go other than by a link

    def start_with(self, entity: Entity, remaining: float | None) -> None:
        """Take in an entity that is here from the start, and has its place already."""
        if self.port.instant:
            self.port.make_ready(entity, entity.ready)
        else:
            self.receive(entity)

    def remaining(self, argument: str, entity: Entity, age: float) -> float:
        """Draw what is left of one of its durations, which has lasted so long by the start."""
        if argument not in self._aged:
            stream = self.stream(f"initial.{argument}")
            self._aged[argument] = remaining_sampler(getattr(self.node, argument), stream)
        return self._aged[argument](entity, age)

    def log_visit(self, code: int, entity: Entity, in_no_time: bool = False) -> None:
        """Record a visit that ends now."""
        member: Entity
        now = self.clock.now
        for member in [entity] if entity.parts is None else entity.members:
            wait, member.paused = member.paused, 0.0
            member.waited += wait
            entered = now if in_no_time else member.entered
            self.flow.visits.add(member.id, code, 0, entered, now, now, wait, entity.unit)
            code |= _FOLLOWER
        entity.paused = 0.0

    def end_visit(self, entity: Entity, action: int = trace.CONSUME) -> None:
        """An entity ends where it is, by being split or becoming part of another."""
        del self.port.places[entity]
        self.log_visit(self.code | _CONSUMED, entity)
        self._count(entity, -1, action)

    def begin_visit(self, entity: Entity, action: int) -> None:
        """A piece, or a parent that is whole again, appears. It is not yet ready."""
        member: Entity
        self.port.places[entity] = None
        entity.entered = self.clock.now
        if entity.parts is not None:
            for member in entity.members:
                member.entered = entity.entered
        self._count(entity, 1, action)

    def _count(self, entity: Entity, sign: int, action: int) -> None:
        port = self.port
        port.add(sign if entity.parts is None else sign * len(entity.members), self.clock.now)
        if self.tracer is not None:
            for member in entity.members:
                self.tracer.write(port.number, action, member.id)
        if port.on_change is not None:
            port.on_change()

    def retire(self, entity: Entity, code: int) -> None:
        """An entity that is in no component leaves the system, at and as ``code`` says."""
        part: Entity
        if entity.grants is not None:
            for unit in holdings.give_up(entity):
                unit.release(True)
        if entity.parts is not None:
            for part in entity.parts:
                part.gave_up = entity.gave_up or part.gave_up
                self.retire(part, code)
            return
        if self._dues is not None and entity.parent is None:
            self._dues[entity.id] = self.run.check_due(entity, self.node.label)
        if self._attributes is not None and (entity.attributes or entity.parent is not None):
            attributes = entity.all_attributes()
            if attributes:
                self._attributes[entity.id] = attributes
        if entity.gave_up and not code & _GAVE_UP:
            code |= entity.gave_up
        if entity.parent is not None:
            self.flow.pieces -= 1
            if entity.parent.job is not None:
                entity.parent.job.lose(entity, code)
            return
        now = self.clock.now
        system = self.flow.system
        if system.count > system.peak:
            system.add(-1, now)
        else:
            system.count -= 1
        self.flow.stays.add(entity.id, code, 0, entity.created, now, now, entity.waited, 0)

    # What a snapshot asks

    def ready(self) -> Iterable[Entity]:
        """Those that are ready but have not left."""
        return self.port.line

    def heads(self) -> list[tuple[Entity, Line]]:
        """Those that are free to go and first in line."""
        router: Router
        line = self.port.line
        if isinstance(line, Router):
            router = line
            return router.heads()
        head = line.first()
        return [] if head is None else [(head, line)]

    def cause(self, entity: Entity | None = None) -> int:
        """What a ready entity waits for. One behind a head waits for what that does."""
        line: Line
        link: Link
        lines = [line for _, line in self.heads()]
        if not lines:
            return self.port.outputs[0].cause
        line = entity.line if entity is not None and entity.line in lines else lines[0]
        link = line.links[0]
        for offer in line.offers:
            if offer.link is link and offer.rank is not None and offer.need.sources:
                return int(offer.need.lacked)
        return int(link.cause)

    def standing(self) -> Iterable[tuple[Entity, int, float]]:
        """Those whose wait is recorded only as it ends, each with its cause and start."""
        return ()

    def has_server_times(self) -> bool:
        """False if the visits alone tell how its servers spent their time."""
        return self.servers is not None

    # Whether anything more can happen

    def awaits(self, for_event: bool) -> list[Any] | None:
        """The schedules that are still going to move one of its entities, or None if none will.

        A request that waits for a resource or a stock is that one's concern.
        """
        return None

    def may_free_itself(self) -> bool:
        """Whether a place may come free although none of those now waiting can leave."""
        return len(self.port.places) > self.port.line.size

    def may_change_its_mind(self) -> bool:
        """Whether one that is ready may yet go another way than those that it waits for now."""
        return False

    def may_shut(self) -> bool:
        return False

    def lets_only_the_head_go(self) -> bool:
        return False


class WayOut(Owner):
    """Owns a port in which an entity's stay ends, at a station and as ``code`` says."""

    station: Station
    port: Port
    code: int
    #: Called with each entity once it has left.
    on_gone: Callable[[Entity], None] | None

    def __init__(self, station: Station, port: Port, code: int) -> None:
        self.station, self.port, self.code, self.on_gone = station, port, code, None
        port.owner, port.peak = self, sys.maxsize  # Nobody stays, so there is no peak to mind.

    def receive(self, entity: Entity) -> bool:
        del self.port.places[entity]
        self.port.count -= 1 if entity.parts is None else len(entity.members)
        self.station.retire(entity, self.code)
        if self.on_gone is not None:
            self.on_gone(entity)
        return False
