"""The state of one run: its stations, resources and records."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakValueDictionary

import simpy

from flowmodel.engine.adapter import clock_of
from flowmodel.engine.floor.fleet import Fleet
from flowmodel.engine.floor.traffic import Traffic
from flowmodel.engine.flow.handover import Flow
from flowmodel.engine.flow.port import Link, Port
from flowmodel.engine.flow.waits import Waits
from flowmodel.engine.flow.wiring import wire
from flowmodel.engine.guard import Guard
from flowmodel.engine.handle import View
from flowmodel.engine.network import Network
from flowmodel.engine.resources.allocator import Allocator, Need, Source
from flowmodel.engine.resources.downtime import add_downtime
from flowmodel.engine.resources.resource import Resource
from flowmodel.engine.resources.shifts import start_schedule
from flowmodel.engine.resources.stock import StockLevel
from flowmodel.engine.start import bring_in_those_present
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.staff import Pool
from flowmodel.inputs.streams import Stream, Streams
from flowmodel.records.log import Log
from flowmodel.records.totals import FLAG_BITS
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
        self.clock = clock = clock_of(env)
        clock.is_private = alone
        self.origin = clock.sync()
        self.since = self.origin + warmup
        self.names, self.numbers = network.names, network.numbers
        self.streams = Streams(seed, draws, clock, network.timescale, self.origin)
        self.guard = Guard(self)
        self.log = log = Log(len(self.names), self.since, record, self.guard.inspect)
        self.tracer = Tracer(clock, self.names) if trace else None
        self.allocator = Allocator(clock)
        self.waits = Waits(clock, log.waits, self.tracer, self.names)
        self.view = View(self)
        self.flow = Flow(clock, self.view, log.visits, log.stays, self.since)
        self.flow.overloaded = self.guard.overloaded
        #: How many series of arrivals have yet to end.
        self.open_series = 0
        #: A need is kept for as long as it is in use, or is among the latest.
        self.latest_needs: deque[Need] = deque(maxlen=256)
        self.needs: WeakValueDictionary[Any, Need] = WeakValueDictionary()
        #: The entities that have been split and are not yet whole again, with their families.
        self.families: dict[Entity, Any] = {}
        #: The steps of each Shop, by its stations.
        self.shops: dict[tuple[str, ...], Any] = {}
        #: The gates whose slot is at this instant, by their Queue, each with its count.
        self.slots_due: dict[str, tuple[Any, int]] = {}
        #: The ready entities whose carriers are coming, each with the link that it is to take.
        self.called: dict[Entity, Link] = {}
        #: The Routers that have asked who is on duty since that last changed.
        self.watching_shifts: dict[Any, None] = {}

        self.traffic = Traffic(self, network.floor) if network.floor else None
        #: The pools, and then the ways that have a capacity.
        self.pools = {name: self._pool(pool) for name, pool in network.pools.items()}
        if self.traffic is not None:
            self.pools |= self.traffic.ways
        self.stocks = {name: StockLevel(self, stock) for name, stock in network.stocks.items()}
        self.sources: dict[str, Source] = {**self.pools, **self.stocks}
        for name, pool in network.pools.items():
            add_downtime(self.pools[name], pool.failure_modes, name)
        self.stations: dict[str, Station] = {
            name: node.station(self) for name, node in network.components.items()
        }
        wire(self)
        stations = self.stations.values()
        self.resources = [*self.pools.values(), *(s.servers for s in stations if s.servers)]
        for resource in self.resources:
            start_schedule(resource)
        for stock in self.stocks.values():
            stock.start()
        for station in stations:
            station.actor.start(station.behaviour())
        if network.initial:
            clock.do(bring_in_those_present, self, None, False)
        clock.awaiting.append(self.guard.awaits_background)
        self.streams.check_all_known()

    def _pool(self, pool: Pool) -> Resource:
        if pool.speed is None or self.traffic is None:
            resource = Resource(self, self.numbers[pool.name], pool.label, pool.shifts, None)
        else:
            resource = Fleet(self, pool, self.traffic)
        resource.code, resource.preempt = resource.number << FLAG_BITS, pool.preempt
        resource.strict = resource.guarded = pool.strict
        resource.remembers = pool.name in self.network.remembered
        return resource

    def stream(self, name: str, label: str, argument: str) -> Stream:
        return self.streams.open(f"{name}.{argument}", f"{label}: {argument}")

    def station_of(self, port: Port) -> Station:
        return self.stations[self.names[port.number]]

    def nobody(self) -> Entity:
        """Stands in where a function of the entity has none, as for a first gap or a breakdown."""
        return Entity(0, self.view, self.clock.now)

    def shifts_changed(self) -> None:
        for router in self.watching_shifts:
            router.shifts_changed()
        self.watching_shifts.clear()

    def is_over(self) -> bool:
        return self.alone and not self.open_series and not self.flow.system.count

    def check_due(self, entity: Entity, where: str) -> float:
        due = self.network.due
        time = self.network.timescale.time_of(f'{where}: "{due}"', entity.get(due or ""))
        if time is not entity.get(due or "") and entity.attributes:
            entity.attributes[due or ""] = time
        if not (values.is_number(time) and time == time):
            has = "no due date" if time is None else f"the due date {brief(time)}"
            raise ModelError(
                f'{where}: entity {entity.id} has {has}. The Model has due="{due}", so give every '
                f'entity the attribute "{due}", as a time or a date.'
            )
        return float(time)
