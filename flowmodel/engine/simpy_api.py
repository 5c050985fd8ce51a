"""Lets a user's own SimPy process use a store or resource, in turn with the model's entities.

Nothing here runs until a user asks for one of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import Listing, SimPyContainer, SimPyResource, SimPyStore
from flowmodel.engine.flow.port import Link, Port
from flowmodel.engine.flow.router import Router
from flowmodel.engine.flow.wiring import defer, rank_places
from flowmodel.engine.resources.allocator import Need, Request
from flowmodel.engine.resources.needs import need_for
from flowmodel.engine.resources.resource import Resource
from flowmodel.engine.resources.stock import StockLevel
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.records.servers import SERVING

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


class _UserCall(Request):
    """A user's request, put or get. It ranks with priority 0, after entities that tie with it."""

    def __init__(self, run: Run, call: Any, on_grant: Callable[[_UserCall], object]) -> None:
        now = run.clock.sync()
        super().__init__(run.allocator, run.nobody(), None, now)
        self.call, self._on_grant, self.is_cancelled = call, on_grant, False
        self.entity.job = self

    def submit(self, need: Need) -> None:
        if not self.is_cancelled and self.ask_at_once(need):
            self.start()

    def submit_for_place(self, run: Run, station: Station) -> None:
        port = station.port
        if self.is_cancelled:
            return
        if not run.allocator.pending and port.has_room(self.entity):
            self.start()
        else:
            self.ask(rank_places(run, station))

    def start(self) -> None:
        self._on_grant(self)

    def cancel(self) -> None:
        self.is_cancelled = True
        self.allocator.clock.soon(self.release)

    def stuck_at(self, locate: Callable[[Entity], Any]) -> None:
        """What a user's process will do is not known."""


def _as_the_user_knows_them(entities: Iterable[Entity]) -> Iterator[Any]:
    return (e.job.call if isinstance(e.job, _UserCall) else e for e in entities)


def _waiting_for(run: Run, links: Iterable[Link]) -> Iterator[Entity]:
    """Those who are bound for these links. To ask a route or a gate would change the run."""
    for link in links:
        line = link.sender.line
        if run.station_of(link.sender).routed == [link]:
            yield from line
        elif isinstance(line, Router):
            yield from line.settled_on(link)


def _answer(request: _UserCall) -> None:
    request.call.usage_since = request.allocator.clock.now
    request.call.resource.put_queue.answer(request.call)


def open_pool(run: Run, pool: Resource) -> SimPyResource:
    calls: dict[Any, _UserCall] = {}

    def request(call: Any) -> None:
        calls[call] = loan = _UserCall(run, call, _answer)
        run.clock.soon(partial(loan.submit, need_for(run, [(((pool, 0),), 1, None)])))

    def give_back(call: Any) -> None:
        if call in calls:
            calls.pop(call).cancel()

    def waiting() -> Iterator[Any]:
        inside = (each for need in pool.wanted_by for each in need.requests() if not each.link)
        ranks = {each.entity: (each.priority, each.since, each.order) for each in inside}
        for station in run.stations.values():
            inlet = station.inlet
            if inlet is not None and pool in inlet.needs.sources:
                links = (link for link in station.port.inputs if link.inlet is inlet)
                for entity in _waiting_for(run, links):
                    ranks[entity] = inlet.priority_of(entity), entity.ready, entity.id
        return _as_the_user_knows_them(sorted(ranks, key=ranks.__getitem__))

    def users() -> Iterator[Any]:
        return _as_the_user_knows_them(unit.holder.entity for unit in pool.users if unit.holder)

    return _opened(pool.holder, request, give_back, users, waiting)


def open_servers(station: Station, resource: SimPyResource) -> SimPyResource:
    """A request takes a place like an entity, and with it a server."""
    run, port, servers, calls = station.run, station.port, station.servers, dict[Any, _UserCall]()

    def request(call: Any) -> None:
        calls[call] = loan = _UserCall(run, call, take)
        run.clock.soon(partial(loan.submit_for_place, run, station))

    def take(loan: _UserCall) -> None:
        port.places[loan.entity] = None
        if servers is not None:
            station.has_lent = True  # type: ignore[attr-defined]
            loan.units = [servers.pick(loan)]
            loan.units[0].assign(loan, SERVING)
        _answer(loan)

    def give_back(call: Any) -> None:
        def leave() -> None:
            loan.release()
            if port.places.pop(loan.entity, ...) is None and port.limited:
                run.flow.fill(port)

        if call in calls:
            loan = calls.pop(call)
            loan.is_cancelled = True
            run.clock.soon(leave)

    def waiting() -> Iterator[Any]:
        asking = [each.entity for each in calls.values() if each.entity not in port.places]
        everyone = chain(_waiting_for(run, port.inputs), asking)
        return _as_the_user_knows_them(sorted(everyone, key=lambda entity: entity.ready))

    return _opened(
        resource, request, give_back, lambda: _as_the_user_knows_them(port.places), waiting
    )


def _opened(
    resource: SimPyResource,
    request: Callable[[Any], None],
    give_back: Callable[[Any], None],
    users: Callable[[], Iterable[Any]],
    waiting: Callable[[], Iterable[Any]],
) -> SimPyResource:
    def ask(call: Any) -> None:
        resource.put_queue[call] = partial(give_back, call)
        request(call)

    def release(call: Any) -> None:
        resource.put_queue.pop(call.request, None)
        give_back(call.request)
        call.succeed()

    resource.put_queue.on_call, resource.get_queue.on_call = ask, release
    resource.users = Listing(users, resource.places)  # type: ignore[assignment]
    resource.queue = Listing(waiting)  # type: ignore[assignment]
    return resource


def open_stock(run: Run, stock: StockLevel) -> SimPyContainer:
    container = stock.container

    def get(call: Any) -> None:
        def ask() -> None:
            if not loan.is_cancelled:
                stock.want(loan.entity, call.amount)
                loan.submit(need_for(run, [(((stock, 0),), call.amount, None)]))

        def cancel() -> None:
            loan.cancel()
            run.clock.soon(partial(stock.forget, loan.entity))

        loan = _UserCall(run, call, lambda _: container.get_queue.answer(call))
        container.get_queue[call] = cancel
        run.clock.soon(ask)

    def put(call: Any) -> None:
        def answer() -> None:
            container.put_queue.answer(call)

        container.put_queue[call] = partial(stock.stop_adding, answer)
        run.clock.soon(partial(stock.add, call.amount, answer))

    container.put_queue.on_call, container.get_queue.on_call = put, get
    return container


def open_store(station: Station, store: SimPyStore) -> SimPyStore:
    run, port, label = station.run, station.port, station.node.label
    way_out: list[Link] = []
    is_only_passed = station.node.role == "path" or station.node.travels or station.node.places == 0

    def put(call: Any) -> None:
        if is_only_passed or station.node.role == "source" or station.inlet:
            raise ModelError(f"{label} takes no put(). Put into a Queue or an Entry beside it.")
        if not (call.item is None or isinstance(call.item, Mapping)):
            expected = 'the attributes of a new entity, such as {"kind": "box"}, or None'
            raise values.refusal(f"{label}: what is put in its store", expected, call.item)
        for name in call.item or ():
            values.text(f"{label}: the name of an attribute that is put", name)
        request = _UserCall(run, call, create)
        store.put_queue[call] = request.cancel
        run.clock.soon(partial(request.submit_for_place, run, station), False)

    def create(request: _UserCall) -> None:
        entity = run.flow.new_entity()
        entity.attributes = dict(request.call.item or {}) or None
        station.note_attributes(entity)
        store.put_queue.answer(request.call, entity)
        _enter(run, port, entity)

    def get(call: Any) -> None:
        if is_only_passed or station.node.role == "exit":
            raise ModelError(
                f"{label} has no head to get(). Use a Queue, or an Exit's next_exit()."
            )
        if not way_out:
            # Links then wait for the end of the instant, so a get that waits goes before them.
            defer(run, station.routed)
            port.watch("on_ready", lambda entity: run.clock.soon(serve))
            way_out.append(station.way_out(0))
        store.get_queue[call] = bool
        run.clock.soon(serve)

    def serve() -> None:
        while store.get_queue and port.line.size:
            entity = next(iter(ready()))
            port.line.remove(entity)
            store.get_queue.answer(next(iter(store.get_queue)), entity)
            run.flow.hand_over(port, entity, way_out[0])

    def ready() -> Iterable[Entity]:
        port.line.rerank()
        return port.line

    def items() -> Iterator[Entity]:
        yield from ready()
        in_line = set(port.line)
        yield from (entity for entity in port.places if entity not in in_line)

    store.put_queue.on_call, store.get_queue.on_call = put, get
    store.items = Listing(items, store.places)  # type: ignore[assignment]
    return store


def _enter(run: Run, port: Port, entity: Entity) -> None:
    """Create an entity in any component, as if it had come in by a link."""
    run.flow.admit(port, entity)
    if port.instant:
        run.flow.hand_over(port, entity, None)
    elif port.duration is not None:
        port.actor.advance(port.duration(entity), entity)
    elif port.owner.receive(entity):
        run.flow.hand_over(port, None, None)
