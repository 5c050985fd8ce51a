"""The state of one run: its stations, its records, and the entities' way in and out."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence, Sized
from itertools import count
from typing import Any

import simpy

from flowmodel.engine.adapter import Clock, Store
from flowmodel.engine.guard import Guard
from flowmodel.engine.handover import make_hand_over, pull
from flowmodel.engine.network import Network
from flowmodel.engine.port import Count, Link, Port
from flowmodel.engine.staffing import Staffing
from flowmodel.engine.station import Station
from flowmodel.engine.watchers import watch
from flowmodel.entity import Entity
from flowmodel.inputs.streams import Streams
from flowmodel.records.log import Log, pack_row
from flowmodel.records.totals import LOST, SIDE_FLAGS
from flowmodel.records.trace import Tracer


class Run:
    def __init__(
        self,
        network: Network,
        env: simpy.Environment,
        *,
        warmup: float,
        seed: int,
        record: bool,
        trace: bool,
        draws: Mapping[str, Sequence[float]],
    ) -> None:
        self.network = network
        self.clock = Clock(env)
        self.origin = self.clock.now
        self.since = self.origin + warmup
        self.names = (*network.components, *network.pools)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.streams = Streams(seed, draws, self.clock)
        self.log = Log(len(self.names), self.since, record, Guard(self).inspect)
        self.tracer = Tracer(self.clock, self.names) if trace else None
        self.hand_over = make_hand_over(self.clock, self.log)
        self.system = Count(self.since)
        #: How many series of arrivals have yet to end.
        self.open_series = 0
        self.progress: dict[Entity, dict[str, int]] = {}
        self.ids = count(1)
        self.processes: set[simpy.Process | None] = set()
        self._has_batches = any(node.makes_batches for node in network.components.values())

        self.staffing = Staffing(self)
        self.stations = {name: node.station(self) for name, node in network.components.items()}
        self._link()
        self.staffing.gate_links()
        for station in self.stations.values():
            watch(station, self._has_batches)
            station.wire()
        for station in self.stations.values():
            inputs = station.port.inputs
            if len(inputs) == 1 and inputs[0].sender.only is not None:
                station.port.sole_input = inputs[0]
        self.staffing.start()
        for station in self.stations.values():
            station.actor.start(station.behaviour())
        owners: list[Any] = [*self.stations.values(), *self.staffing.pools.values()]
        actors = (owner.actor for owner in owners)
        self.processes.update(actor.process for actor in actors)
        self.streams.check_all_known()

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

    def claims_of(self, name: str) -> Sized:
        return self.stations[name].port.places

    def fill(self, port: Port) -> None:
        """Pull for every open place, as when a server comes on duty."""
        while True:
            entity, link = pull(port)
            if link is None:
                return
            self.hand_over(link.sender, entity, link)

    def in_event(self) -> bool:
        """Whether one of this run's own processes is at work."""
        return self.clock.env.active_process in self.processes

    def admit(self, port: Port, entity: Entity) -> None:
        """Bring a new entity into the system, at ``port``. It is not yet ready."""
        now = self.clock.now
        self.system.add(1, now)
        port.add(1, now)
        port.places[entity] = None
        if port.on_enter is not None:
            port.on_enter(entity)

    def make_remover(self, port: Port, code: int) -> Callable[[Entity], None]:
        """A ``receive`` for a port in which an entity's stay ends."""
        places, system, clock, log = port.places, self.system, self.clock, self.log
        stays = log.stays.buffer

        def remove(entity: Entity) -> None:
            now = clock.now
            del places[entity]
            port.count = 0
            for member in (entity,) if entity.parts is None else entity.members:
                system.add(-1, now)
                stays.extend(pack_row(member.id, code, member.created, member.waited, now))
                if member.attributes is not None:
                    self.progress.pop(member, None)
                    if log.keep:
                        log.attributes[member.id] = member.attributes.copy()

        return remove

    def losing_link(self, station: Station[Any], flags: int = 0) -> Link:
        """A link, always open, by which entities are lost."""
        nowhere = Port("", Store(self.clock.env, math.inf), self.since)
        nowhere.receive = self.make_remover(nowhere, station.code | flags | LOST)
        return Link(station.port, nowhere, nowhere, station.code | flags | LOST)
