"""Lets a user's own SimPy process use a store or resource, in turn with the model's entities.

Nothing here runs until a user asks for one of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import Container, Listing, Resource, Store
from flowmodel.engine.choices import need_for
from flowmodel.engine.lines import Order
from flowmodel.engine.port import Link, Port
from flowmodel.engine.requests import Request
from flowmodel.engine.source import PoolTeam
from flowmodel.engine.stock import Supply
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.records.log import ROW

if TYPE_CHECKING:
    from flowmodel.engine.run import Run
    from flowmodel.engine.station import Station


class Visitor(Entity):
    """Waits in line for a user's call."""

    __slots__ = ("call",)

    def __init__(self, run: Run, call: Any) -> None:
        run.clock.sync()
        super().__init__(0, run.view)
        self.call = call


class _Loan(Request):
    """A user's request for one member."""

    __slots__ = ()
    entity: Visitor

    def start(self) -> None:
        call = self.entity.call
        call.usage_since = self.entity.now
        resource = call.resource
        (resource.get_queue if isinstance(resource, Container) else resource.put_queue).answer(call)

    def stuck_at(self, locate: Callable[[Entity], Any]) -> None:
        """What a user's process will do is not known."""


def _as_the_user_knows_them(entities: Iterable[Entity]) -> Iterator[Any]:
    """A visitor that has become an entity has an id."""
    return (e.call if isinstance(e, Visitor) and not e.id else e for e in entities)


def _waiting_for(links: Iterable[Link]) -> Iterator[Entity]:
    """Those before these links: all in a line that leads nowhere else, or else the one on offer."""
    for link in links:
        routed = [other for other in link.sender.outputs if other.code == link.code]
        yield from link.sender.line if routed == [link] else filter(None, [link.offer()])


def open_pool(run: Run, team: PoolTeam) -> Resource:
    resource, dispatcher, loans = team.holder, run.dispatcher, dict[Any, Request]()
    assert isinstance(resource, Resource)

    def request(call: Any) -> None:
        def ask() -> None:
            team.never_ample()
            dispatcher.refresh()
            if call in loans and dispatcher.ask(loan):
                loan.start()

        visitor = Visitor(run, call)
        loan = loans[call] = _Loan(
            visitor, None, need_for(run, [((team,), 1, None)]), 0, visitor.ready
        )
        resource.put_queue[call] = partial(give_back, call)
        run.clock.soon(ask)

    def give_back(call: Any) -> None:
        if call in loans:
            run.clock.soon(partial(dispatcher.release, loans.pop(call)))

    def waiting() -> Iterator[Any]:
        ranks = [rank for need in team.wanted_by for rank in need.ranks() if not rank[3].link]
        ranked = {rank[3].entity: rank[:3] for rank in ranks}
        for admission in team.admissions:
            for entity in _waiting_for(admission.links):
                ranked[entity] = admission.priority(entity), entity.ready, entity.id
        return _as_the_user_knows_them(sorted(ranked, key=ranked.__getitem__))

    def users() -> Iterator[Any]:
        return _as_the_user_knows_them(member.holder.entity for member in team.users)

    return _opened(resource, request, give_back, users, waiting)


def open_stock(run: Run, stock: Supply) -> Container:
    container, dispatcher = stock.container, run.dispatcher

    def get(call: Any) -> None:
        def ask() -> None:
            if call in container.get_queue:
                stock.want(visitor, call.amount)
                if dispatcher.ask(loan):
                    loan.start()

        def cancel() -> None:
            stock.forget(visitor)
            dispatcher.release(loan)

        visitor = Visitor(run, call)
        loan = _Loan(
            visitor, None, need_for(run, [((stock,), call.amount, None)]), 0, visitor.ready
        )
        container.get_queue[call] = partial(run.clock.soon, cancel)
        run.clock.soon(ask)

    def put(call: Any) -> None:
        def answer() -> None:
            container.put_queue.answer(call)

        container.put_queue[call] = partial(stock.stop_adding, answer)
        run.clock.soon(partial(stock.add, call.amount, answer))

    container.put_queue.on_call, container.get_queue.on_call = put, get
    return container


def open_servers(station: Station[Any], resource: Resource) -> Resource:
    """A request waits at one more input, and is pulled in to a place like an entity (rule 6)."""
    run, port, loans = station.run, station.port, dict[Any, Request]()
    inside = run.outside()
    link = way_in(station, inside)

    def request(call: Any) -> None:
        visitor = Visitor(run, call)
        loans[call] = _Loan(visitor, None, None, 0, visitor.ready)
        resource.put_queue[call] = partial(give_back, call)
        _queue_up(run, link, visitor)

    def receive(visitor: Any) -> None:
        station.lend(loans[visitor.call])
        loans[visitor.call].start()

    def give_back(call: Any) -> None:
        def leave() -> None:
            loan = loans.pop(call, None)
            if loan is not None and link.sender.line.pop(loan.entity, None) is None:
                del port.places[loan.entity]
                station.take_back(loan)

        run.clock.soon(leave)

    def waiting() -> Iterator[Any]:
        return _as_the_user_knows_them(sorted(_waiting_for(port.inputs), key=lambda e: e.ready))

    inside.receive = receive
    resource.overdue = lambda: station.servers.excess if station.servers else 0
    return _opened(
        resource, request, give_back, lambda: _as_the_user_knows_them(port.places), waiting
    )


def _opened(
    resource: Resource,
    request: Callable[[Any], None],
    give_back: Callable[[Any], None],
    users: Callable[[], Iterable[Any]],
    waiting: Callable[[], Iterable[Any]],
) -> Resource:
    def release(call: Any) -> None:
        resource.put_queue.pop(call.request, None)
        give_back(call.request)
        call.succeed()

    resource.put_queue.on_call, resource.get_queue.on_call = request, release
    resource.users = Listing(users, resource.places)  # type: ignore[assignment]
    resource.queue = Listing(waiting)  # type: ignore[assignment]
    return resource


def way_in(station: Station[Any], following: Port) -> Link:
    """One more input of a station, from outside the model."""
    run, outside = station.run, station.run.outside()
    link = outside.only = Link(outside, following, station.port, 0)
    outside.line = Order(run.dispatcher.turns)
    station.port.inputs.append(link)
    station.port.sole_input = None

    def forget_visit(entity: Entity, link: Link) -> None:
        del run.log.visits.buffer[-ROW.itemsize :]

    outside.on_leave = forget_visit
    return link


def _queue_up(run: Run, link: Link, visitor: Visitor) -> None:
    link.sender.places[visitor] = None
    link.sender.line.append(visitor)
    run.clock.soon(partial(run.hand_over, link.sender))


def open_store(station: Station[Any], store: Store) -> Store:
    run, port, label = station.run, station.port, station.node.label
    links: dict[str, Link] = {}

    def put(call: Any) -> None:
        if station.node.role in ("source", "path") or station.admission or station.node.travels:
            raise ModelError(f"{label} takes no put(). Put into a Queue or an Entry beside it.")
        if not (call.item is None or isinstance(call.item, Mapping)):
            expected = 'the attributes of a new entity, such as {"kind": "box"}, or None'
            raise values.refusal(f"{label}: what is put in its store", expected, call.item)
        for name in call.item or ():
            values.text(f"{label}: the name of an attribute that is put", name)
        if "in" not in links:
            links["in"] = way_in(station, port)
            links["in"].sender.watch("on_leave", create)
        visitor = Visitor(run, call)
        store.put_queue[call] = partial(links["in"].sender.line.remove, visitor)
        _queue_up(run, links["in"], visitor)

    def create(entity: Any, link: Link) -> None:
        entity.id, entity.created, entity.waited = next(run.ids), run.clock.now, 0.0
        run.system.add(1, run.clock.now)
        for name, value in (entity.call.item or {}).items():
            entity[name] = value
        store.put_queue.answer(entity.call, entity)

    def get(call: Any) -> None:
        if station.node.role in ("path", "exit") or station.node.travels:
            raise ModelError(
                f"{label} has no head to get(). Use a Queue, or an Exit's next_exit()."
            )
        if "out" not in links:
            port.open_output = None
            for link in port.outputs:
                link.gate = partial(is_open, link.gate)
            port.watch("on_ready", lambda entity: run.clock.soon(serve))
            links["out"] = run.way_out(station, 0)
        store.get_queue[call] = partial(run.clock.soon, partial(run.hand_over, port))
        run.clock.soon(serve)

    def is_open(gate: Callable[[Entity], bool] | None, entity: Entity) -> bool:
        """A get that already waits has the next entity."""
        return not store.get_queue and (gate is None or gate(entity))

    def serve() -> None:
        while store.get_queue and port.line:
            entity = next(iter(port.line))
            port.line.remove(entity)
            store.get_queue.answer(next(iter(store.get_queue)), entity)
            run.hand_over(port, entity, links["out"])

    def items() -> Iterable[Entity]:
        return chain(port.line, not_ready())

    def not_ready() -> Iterator[Entity]:
        ready = set(port.line)
        yield from (entity for entity in port.places if entity not in ready)

    store.put_queue.on_call, store.get_queue.on_call = put, get
    store.items = Listing(items, store.places)  # type: ignore[assignment]
    return store
