"""The state of one run: its stations, its records, and the entities' way in and out."""

from __future__ import annotations

import math
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence, Sized
from itertools import count, takewhile
from typing import Any

import simpy

from flowmodel.engine.adapter import Actor, Behaviour, Clock, Store
from flowmodel.engine.dispatcher import Dispatcher
from flowmodel.engine.families import Families
from flowmodel.engine.fleet import Fleet
from flowmodel.engine.guard import Guard
from flowmodel.engine.handle import View
from flowmodel.engine.handover import make_hand_over, pull
from flowmodel.engine.holdings import Holdings
from flowmodel.engine.network import Network
from flowmodel.engine.port import Count, Link, Port
from flowmodel.engine.source import PoolTeam, Source
from flowmodel.engine.station import Station
from flowmodel.engine.stock import Supply
from flowmodel.engine.traffic import Traffic
from flowmodel.engine.waits import Waits
from flowmodel.engine.watchers import watch, watch_passage
from flowmodel.entity import Entity
from flowmodel.inputs.routes import Progress
from flowmodel.inputs.staff import Pool
from flowmodel.inputs.streams import Streams
from flowmodel.records.log import Log, pack_row
from flowmodel.records.totals import CONSUMED, FLAG_BITS, FOLLOWER, LOST, SIDE_FLAGS
from flowmodel.records.trace import CONSUME, Tracer


class Run:
    """``alone`` says that nothing outside the model will reach into it."""

    def __init__(
        self,
        network: Network,
        env: simpy.Environment,
        alone: bool,
        *,
        warmup: float,
        seed: int,
        record: bool,
        trace: bool,
        draws: Mapping[str, Sequence[float]],
    ) -> None:
        self.network, self.alone = network, alone
        self.clock = Clock.of(env)
        self.origin = self.clock.sync()
        self.since = self.origin + warmup
        self.names = (*network.components, *network.pools, *network.stocks, *network.ways)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.streams = Streams(seed, draws, self.clock)
        self.guard = Guard(self)
        self.log = Log(len(self.names), self.since, record, self.guard.inspect)
        self.tracer = Tracer(self.clock, self.names) if trace else None
        self.waits = Waits(self.clock, self.log, self.tracer, self.names)
        self.hand_over = make_hand_over(self.clock, self.log)
        self.view = View(self)
        self.system = Count(self.since)
        #: How many series of arrivals have yet to end.
        self.open_series = 0
        #: How often work has stopped short of its end, which is progress all the same.
        self.work_done = 0
        #: Whether the event under way is a change of level, of which more may be due.
        self.changing_level = False
        self.progress: Progress = {}
        self.holdings, self.families = Holdings(), Families(self)
        self.ids = count(1)
        #: For the timers that belong to no component. Each brings a function to call.
        self.actor = Actor(self.clock, "Simulation")
        self.actor.start(self._call_back())

        self.dispatcher = Dispatcher(self)
        self.traffic = Traffic(self, network.floor) if network.floor else None
        #: The ready entities whose carriers are coming, each with the link that it is to take.
        self.called: dict[Entity, Link] = {}
        #: The pools, and then the ways that have a capacity.
        self.pools = {name: self._team(pool) for name, pool in network.pools.items()}
        if self.traffic is not None:
            self.pools |= self.traffic.ways
        self.stocks = {name: Supply(self, stock) for name, stock in network.stocks.items()}
        self.sources: dict[str, Source] = {**self.pools, **self.stocks}
        self.stations = {name: node.station(self) for name, node in network.components.items()}
        self._link()
        self._wire()
        stations = self.stations.values()
        self.teams = [*self.pools.values(), *(s.servers for s in stations if s.servers)]
        for team in self.teams:
            team.start()
        for stock in self.stocks.values():
            stock.start()
        for station in stations:
            station.actor.start(station.behaviour())
        self.clock.awaiting.append(self.guard.awaits_background)
        self.streams.check_all_known()

    def _call_back(self) -> Behaviour:
        while True:
            action = yield self.actor.timers
            action()

    def _team(self, pool: Pool) -> PoolTeam:
        if pool.speed is None or self.traffic is None:
            team = PoolTeam(self, self.numbers[pool.name], pool.label, pool.shifts)
        else:
            team = Fleet(self, pool, self.traffic)
        team.code, team.strict, team.preempt = team.number << FLAG_BITS, pool.strict, pool.preempt
        team.remembers = pool.name in self.network.remembered
        if self.network.has_pieces:
            team.never_ample()
        return team

    def _link(self) -> None:
        network, rank = self.network, {pair: n for n, pair in enumerate(self.network.links)}
        inputs: list[tuple[int, Link]] = []
        self._passages: list[tuple[Link, Station[Any]]] = []
        for name, station in self.stations.items():
            if station.node.places == 0:
                continue
            lead_in = network.lead_in(name)
            ways = [("", [*lead_in, *network.way(to)]) for to in network.outputs[lead_in[-1]]]
            ways += [(side, [name, *network.way(to)]) for side, to in network.sides[name].items()]
            for argument, way in ways:
                onward = [self.stations[each] for each in way[1:]]
                passed = list(takewhile(lambda each: each.node.places == 0, onward))
                code = station.code | SIDE_FLAGS.get(argument, 0)
                link = Link(station.port, onward[len(passed)].port, onward[-1].port, code)
                self._passages += [(link, passage) for passage in passed]
                if argument:
                    station.sides[argument] = link
                if station.node.role != "path":
                    # Inputs are numbered by the last link on the way, which enters the target.
                    inputs.append((rank[way[-2], way[-1]], link))
                    onward[-1].input_names[link] = way[-2]
        for _, link in sorted(inputs, key=lambda ranked: ranked[0]):
            link.target.inputs.append(link)

    def _wire(self) -> None:
        stations = self.stations.values()
        admissions = [station.admission for station in stations if station.admission]
        batches = any(station.node.makes_batches for station in stations)
        for admission in admissions:
            admission.guard_links()
        for station in stations:
            watch(station, batches)
        for station in stations if any(s.node.side_links for s in stations) else ():
            if station.node.shifts or station.node.pools:
                station.port.watch("on_leave", lambda e, link: setattr(e, "gave_up", 0))
        for link, passage in self._passages:
            watch_passage(link, passage)
        for station in stations:
            station.wire()
        for admission in admissions:
            admission.follow_senders()
        for station in stations:
            port, inputs, only = station.port, station.port.inputs, station.port.only
            if len(inputs) == 1 and inputs[0].sender.only is inputs[0]:
                port.sole_input = inputs[0]
            if only and not (only.target.limited or only.gate) and type(port.line) is deque:
                port.open_output = only

    def station_of(self, port: Port) -> Station[Any]:
        return self.stations[self.names[port.number]]

    def claims_of(self, name: str) -> Sized:
        return self.stations[name].port.places

    def nobody(self) -> Entity:
        """Stands in where a function of the entity has none, as for a first gap or a breakdown."""
        return Entity(0, self.view)

    def fill(self, port: Port) -> None:
        """Pull for every open place, as when a server comes on duty."""
        while True:
            entity, link = pull(port)
            if link is None:
                return
            self.hand_over(link.sender, entity, link)

    def is_over(self) -> bool:
        return self.alone and not self.open_series and not self.system.count

    def admit(self, port: Port, entity: Entity) -> None:
        """Bring a new entity into the system, at ``port``. It is not yet ready."""
        now = self.clock.now
        system = self.system
        if system.count >= system.peak:
            system.mind_peak(now)
        system.count += 1
        if port.count >= port.peak:
            port.mind_peak(now)
        port.count += 1
        port.places[entity] = None
        port.last = entity
        if port.on_enter is not None:
            port.on_enter(entity)

    def retire(self, entity: Entity, code: int) -> None:
        """An entity that is in no component leaves the system, at and as ``code`` says."""
        now, log, holdings = self.clock.now, self.log, self.holdings
        if holdings.grants:
            for grant in holdings.give_up(entity):
                self.dispatcher.release(grant)
        for member in (entity,) if entity.parts is None else entity.members:
            if member.attributes is not None:
                self.progress.pop(member, None)
                if log.keep:
                    log.attributes[member.id] = member.attributes.copy()
            if holdings.served_by:
                holdings.served_by.pop(member, None)
            if member.parent is None:
                self.system.add(-1, now)
                log.stays.buffer += pack_row(
                    member.id, code | member.gave_up, 0, member.created, now, now, member.waited
                )
            else:
                self.families.piece_left(member, code)

    def make_remover(self, port: Port, code: int) -> Callable[[Entity], None]:
        """A ``receive`` for a port in which an entity's stay ends."""
        places, clock, system, holdings = port.places, self.clock, self.system, self.holdings
        record, plain = self.log.stays.buffer.extend, not self.network.remembered
        port.peak = sys.maxsize  # Nobody stays, so there is no peak to mind.

        def remove(entity: Entity) -> None:
            del places[entity]
            if entity.parts is None and entity.attributes is None and not holdings.grants and plain:
                # All that ``retire`` would do.
                now = clock.now
                port.count -= 1
                if system.count > system.peak:
                    system.mind_peak(now)
                system.count -= 1
                flagged = code | entity.gave_up
                record(pack_row(entity.id, flagged, 0, entity.created, now, now, entity.waited))
            else:
                port.count -= len(entity.members)
                self.retire(entity, code)

        return remove

    def log_visit(self, code: int, entity: Entity, in_no_time: bool = False) -> None:
        """Record a visit that ends now, other than by a link."""
        now = self.clock.now
        for member in (entity,) if entity.parts is None else entity.members:
            wait, member.paused = member.paused, 0.0
            member.waited += wait
            entered = now if in_no_time else member.entered
            self.log.visits.buffer += pack_row(member.id, code, 0, entered, now, now, wait)
            code |= FOLLOWER
        entity.paused = 0.0

    def end_visit(self, station: Station[Any], entity: Entity, action: int = CONSUME) -> None:
        """An entity ends where it is, by being split or becoming part of another."""
        del station.port.places[entity]
        self.log_visit(station.code | CONSUMED, entity)
        self._count(station.port, entity, -1, action)

    def begin_visit(self, station: Station[Any], entity: Entity, action: int) -> None:
        """A piece, or a parent that is whole again, appears. It is not yet ready."""
        station.port.places[entity] = None
        entity.entered = self.clock.now
        if entity.parts is not None:
            for member in entity.members:
                member.entered = entity.entered
        self._count(station.port, entity, 1, action)

    def _count(self, port: Port, entity: Entity, sign: int, action: int) -> None:
        if self.clock.now > port.changed:
            port.mind_peak(self.clock.now)
        port.count += sign if entity.parts is None else sign * len(entity.members)
        if self.tracer is not None:
            for member in entity.members:
                self.tracer.write(port.number, action, member.id)
        if port.on_change is not None:
            port.on_change()

    def outside(self) -> Port:
        """A port that is no part of the model."""
        return Port(0, Store(self.clock.env, math.inf), self.since)

    def way_out(self, station: Station[Any], flags: int = LOST) -> Link:
        """A link, always open, by which entities leave the system without an Exit."""
        nowhere = self.outside()
        nowhere.receive = self.make_remover(nowhere, station.code | flags)
        link = Link(station.port, nowhere, nowhere, station.code | flags)
        link.cause = station.port.outputs[0].cause
        return link
