"""The state of one run: its stations, its records, and the entities' way in and out."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence, Sized
from itertools import count
from typing import Any

import simpy

from flowmodel.engine.adapter import Actor, Behaviour, Clock, Store
from flowmodel.engine.guard import Guard
from flowmodel.engine.handle import View
from flowmodel.engine.handover import make_hand_over, pull
from flowmodel.engine.network import Network
from flowmodel.engine.port import Count, Link, Port
from flowmodel.engine.requests import Dispatcher, PoolTeam
from flowmodel.engine.station import Station
from flowmodel.engine.waits import Waits
from flowmodel.engine.watchers import watch
from flowmodel.entity import Entity
from flowmodel.inputs.staff import Pool
from flowmodel.inputs.streams import Streams
from flowmodel.records.log import Log, pack_row
from flowmodel.records.totals import FLAG_BITS, LOST, SIDE_FLAGS
from flowmodel.records.trace import Tracer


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
        self.names = (*network.components, *network.pools)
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
        self.progress: dict[Entity, dict[str, int]] = {}
        self.ids = count(1)
        #: For the timers that belong to no component. Each brings a function to call.
        self.actor = Actor(self.clock, "Simulation")
        self.actor.start(self._call_back())

        self.dispatcher = Dispatcher(self)
        self.pools = {name: self._team(pool) for name, pool in network.pools.items()}
        self.stations = {name: node.station(self) for name, node in network.components.items()}
        self._link()
        self._wire()
        stations = self.stations.values()
        for team in (*self.pools.values(), *(s.servers for s in stations if s.servers)):
            team.start()
        for station in stations:
            station.actor.start(station.behaviour())
        self.clock.awaiting.append(self.guard.awaits_background)
        self.streams.check_all_known()

    def _call_back(self) -> Behaviour:
        while True:
            action = yield self.actor.timers
            action()

    def _team(self, pool: Pool) -> PoolTeam:
        team = PoolTeam(self, self.numbers[pool.name], pool.label, pool.shifts)
        team.code = team.number << FLAG_BITS
        return team

    def _link(self) -> None:
        network, rank = self.network, {pair: n for n, pair in enumerate(self.network.links)}
        inputs: list[tuple[int, Link]] = []
        for name, station in self.stations.items():
            routed = [("", to) for to in network.outputs[name]]
            for argument, to in [*routed, *network.sides[name].items()]:
                way = [name, *network.way(to)]
                following, target = self.stations[to].port, self.stations[way[-1]].port
                code = station.code | SIDE_FLAGS.get(argument, 0)
                link = Link(station.port, following, target, code)
                if argument:
                    station.sides[argument] = link
                if station.node.role != "path":
                    # Inputs are numbered by the last link on the way, which enters the target.
                    inputs.append((rank[way[-2], way[-1]], link))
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
            station.wire()
        for admission in admissions:
            admission.follow_senders()
        for station in stations:
            inputs = station.port.inputs
            if len(inputs) == 1 and inputs[0].sender.only is inputs[0]:
                station.port.sole_input = inputs[0]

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
        self.system.add(1, now)
        port.add(1, now)
        port.places[entity] = None
        port.last = entity
        if port.on_enter is not None:
            port.on_enter(entity)

    def make_remover(self, port: Port, code: int) -> Callable[[Entity], None]:
        """A ``receive`` for a port in which an entity's stay ends."""
        places, system, clock, log = port.places, self.system, self.clock, self.log
        stays = log.stays.buffer

        def remove(entity: Entity) -> None:
            now = clock.now
            del places[entity]
            for member in (entity,) if entity.parts is None else entity.members:
                port.count -= 1
                system.add(-1, now)
                stays.extend(pack_row(member.id, code, 0, member.created, now, now, member.waited))
                if member.attributes is not None:
                    self.progress.pop(member, None)
                    if log.keep:
                        log.attributes[member.id] = member.attributes.copy()

        return remove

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
