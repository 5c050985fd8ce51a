"""How the entities that come to a component get what it needs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from flowmodel.engine.choices import Needs
from flowmodel.engine.port import Link, Port
from flowmodel.engine.requests import Need, Request
from flowmodel.engine.source import PoolTeam
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.quantities import checked_sampler, sampler

if TYPE_CHECKING:
    from flowmodel.engine.station import Station


def admission_for(
    station: Station[Any], needs: Needs, priority: Any, kind: Callable[..., Request]
) -> Admission:
    plain = needs.fixed is not None and needs.fixed.plain and needs.fixed.sources
    return (Admission if plain else SortingAdmission)(station, needs, priority, kind)


class Admission:
    """Makes the requests of one component, whose entities all need the same.

    If the component has no limit of its own, what it needs stands in for places. Entities on its
    direct links then wait in the component before, each link *offering* one, whose request waits
    with all the others.
    """

    def __init__(
        self, station: Station[Any], needs: Needs, priority: Any, kind: Callable[..., Request]
    ) -> None:
        self._run, self._dispatcher = station.run, station.run.dispatcher
        self.station, self.needs, self._kind = station, needs, kind
        self._need: Any = needs.fixed
        for source in needs.sources:
            source.admissions.append(self)
        self.mask = sum(source.bit for source in needs.sources)
        stream, self.priority_given = station.stream("priority"), priority
        constant = values.is_number(priority)
        self.priority = (
            sampler(priority, stream)
            if constant
            else checked_sampler(priority, stream, values.finite)
        )
        # A function may give another answer each time that it is asked.
        self._volatile = callable(priority)
        #: The links on which entities wait for it.
        self.links: list[Link] = []
        self._offer: Request | None = None
        #: Whether the offer is always the head of one line, at a priority that stays.
        self._one_line = False
        #: The line, if there is only one and only its head is ever on offer.
        self._line: Any = None
        #: The grants of the entities that are being handed over.
        self.admitted: dict[Entity, Any] = {}

    def bound(self, most_jobs: float) -> None:
        """Tell the pools that there are never more than so many jobs, each of one visit."""
        for pool, number in self._need.counts:
            pool.demands.append((most_jobs, number))

    def guard_links(self) -> None:
        port = self.station.port
        # Along a Path nobody is held back, since staff are not reserved for a walker.
        self.links = [link for link in port.inputs if not port.limited and link.next is port]
        for link in self.links:
            link.gate = self._gate(link)
            link.cause = self.needs.sources[0].number if self.needs.sources else link.cause
        for sender in self._senders():
            sender.watch("on_leave", self._departures(sender))

    def _senders(self) -> Iterable[Port]:
        return dict.fromkeys(link.sender for link in self.links)

    def follow_senders(self) -> None:
        """Once all are wired: see every change of offer that no gate is asked about."""
        for sender in self._senders():
            sender.watch("on_reorder", self._touch)
            if sender.limited or sender.only is None:
                sender.watch("on_ready", self._touch)
            self._volatile |= sender.only is None and sender.line.volatile
        direct = len(self.links) == 1 and self.links[0].sender.only is self.links[0]
        self._one_line = direct and not self._volatile
        self._line = self.links[0].sender.line if direct else None

    def _touch(self, entity: Entity | None = None) -> None:
        self._dispatcher.stale[self] = None

    def _gate(self, link: Link) -> Callable[[Entity], bool]:
        dispatcher, need, stale = self._dispatcher, self._need, self._dispatcher.stale
        kind, priority = self._kind, self.priority

        def is_open(entity: Entity) -> bool:
            if need.fits():
                if not (dispatcher.held & need.mask and self._must_yield(entity, link)):
                    return True
                stale[self] = None
            elif self._offer is None and self._one_line:
                # This is all that ``refresh`` would do.
                self._offer = offer = kind(entity, self, need, priority(entity), entity.ready)
                offer.link = link
                need.add(offer)
                stale.pop(self, None)
            elif not self._one_line or self._offer.entity is not entity:  # type: ignore[union-attr]
                stale[self] = None
            if link.cause != need.lacked:
                self.hold_up(link, need.lacked)
            return False

        return is_open

    def _must_yield(self, entity: Entity, link: Link) -> bool:
        """While members that came free are held, whether it is somebody else's turn first."""
        dispatcher = self._dispatcher
        dispatcher.held |= self.mask
        if self._offer is not None or not self._one_line:
            self.refresh()
            if self._offer is not None and self._offer.entity is not entity:
                return True
        if dispatcher.stale or dispatcher.volatile:
            dispatcher.refresh()
        rank = self.priority(entity), entity.ready, entity.id
        return dispatcher.is_outranked(self._need, rank, entity)

    def hold_up(self, link: Link, cause: int) -> None:
        run = self._run
        if run.tracer is not None and link.cause != cause:
            run.tracer.note(link.sender.number, "held up", 0, run.names[cause])
        link.cause = cause

    def _departures(self, sender: Port) -> Callable[[Entity, Link], None]:
        port, dispatcher, admitted = self.station.port, self._dispatcher, self.admitted
        kind, need, priority = self._kind, self._need, self.priority

        def left(entity: Entity, link: Link) -> None:
            # The sender pulls before the entity is received, and nobody may take its staff then.
            if link.next is port:
                request = admitted.get(entity)
                if request is None:
                    admitted[entity] = request = kind(entity, self, need, priority(entity), 0)
                    dispatcher.grant(request)
                request.asked = request.since = entity.ready
            if sender.line or self._offer is not None:
                dispatcher.stale[self] = None

        return left

    def request(self, entity: Entity) -> Any:
        """For an entity that has come in without what it needs."""
        return self._kind(entity, self, self._need, self.priority(entity), self._run.clock.now)

    def refresh(self) -> None:
        """Offer the best of those outside. Among equal priorities the inputs compete (rule 6)."""
        best, way, lowest, oldest = None, None, 0.0, self.station.port.pulls_oldest
        for link in self.links:
            if link.sender.line and (entity := link.offer()) is not None:
                priority = self.priority(entity)
                if (
                    best is None
                    or priority < lowest
                    or (priority == lowest and oldest and entity.ready < best.ready)
                ):
                    best, way, lowest = entity, link, priority
        offer, dispatcher = self._offer, self._dispatcher
        if offer is not None:
            same = offer.entity is best and offer.link is way and offer.since == best.ready
            if same and offer.priority == lowest:
                return
            dispatcher.withdraw(offer)
        if best is None:
            self._offer = None
            dispatcher.volatile.pop(self, None)
            return
        self._offer = offer = self._kind(best, self, self._need, lowest, best.ready)
        offer.link = way
        dispatcher.enlist(offer)
        if self._volatile:
            dispatcher.volatile[self] = None

    def call_in(self, request: Request) -> None:
        """It is the turn of an entity on offer, whose request no longer waits."""
        entity, link = request.entity, request.link
        assert link is not None
        self._offer = request.link = None
        if link.cause != request.need.lacked:
            self.hold_up(link, request.need.lacked)
        if not self._one_line:
            self._touch()
        self.admitted[entity] = request
        if link.call is None:
            self._dispatcher.grant(request)
        link.take(entity)
        if link.call is None or link.call(entity, link):
            self._run.hand_over(link.sender, entity, link)
        else:
            self._run.hand_over(link.sender)

    def claim(self, entity: Entity) -> Any:
        """The request, yet to be granted, of an entity that has found its link open."""
        self._touch()
        return self._kind(entity, self, self._need, self.priority(entity), entity.ready)

    def precedence(self, need: Need) -> tuple[int, int]:
        """The component whose pool came free first gets an entity, then the one written first."""
        freed = self._dispatcher.freed
        first = next((n for n, source in enumerate(freed) if source in need.sources), len(freed))
        return first, self.station.number

    def request_of(self, entity: Entity, link: Link) -> Request:
        """What an entity outside is waiting with, in the search for a deadlock."""
        return self._kind(entity, self, self._need, self.priority(entity), entity.ready)

    def missing_inputs(self, link: Link) -> list[list[list[Link]]] | None:
        """See ``Gathering``."""
        return None


class SortingAdmission(Admission):
    """For entities that differ in what they need, or in whom they may interrupt or pass.

    Those that are alike form a sort, and the best of each sort is on offer.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.needs.never_ample()
        self._by_priority = any(s.preempt or s.strict for s in self.needs.sources)
        self._need_of: dict[Entity, Need] = {}
        self._offers: dict[Hashable, Request] = {}

    def bound(self, most_jobs: float) -> None:
        pass

    def need_of(self, entity: Entity) -> Need:
        need = self._need_of.get(entity)
        if need is None:
            need = self._need_of[entity] = self.needs.of(entity, entity)
        return need

    def _sort(self, entity: Entity) -> Hashable:
        return self.need_of(entity), self.priority(entity) if self._by_priority else 0

    def guard_links(self) -> None:
        super().guard_links()
        alike = self._need is not None and (
            not self._by_priority or values.is_number(self.priority_given)
        )
        for link in () if alike else self.links:
            link.sort = self._sort

    def _senders(self) -> Iterable[Port]:
        port = self.station.port
        if not self.needs.stocks:
            return super()._senders()
        return dict.fromkeys(link.sender for link in port.inputs if link.next is port)

    def follow_senders(self) -> None:
        super().follow_senders()
        for sender in self._senders() if self.needs.stocks else ():
            routed = [link for link in sender.outputs if link.code == sender.outputs[0].code]
            if all(link.next is link.target and self._shares_stock(link) for link in routed):
                sender.watch("on_ready", self._count_demand)

    def _count_demand(self, entity: Entity) -> None:
        self.need_of(entity)

    def _shares_stock(self, link: Link) -> bool:
        users = (user for stock in self.needs.stocks for user in stock.admissions)
        return any(user.station.port is link.next for user in users)

    def _touch(self, entity: Entity | None = None) -> None:
        self._dispatcher.stale[self] = None
        self._dispatcher.wake()

    def _gate(self, link: Link) -> Callable[[Entity], bool]:
        return partial(self._is_open, link)

    def _is_open(self, link: Link, entity: Entity) -> bool:
        dispatcher, need = self._dispatcher, self.need_of(entity)
        if not need.sources:
            return True
        dispatcher.stale[self] = None
        dispatcher.refresh()
        offer = self._offer_of(entity)
        if offer is not None and offer.rank is not None and need.fits(offer):
            if not dispatcher.is_outranked(need, offer.rank[:3], entity):
                return True
            dispatcher.wake()
        self.hold_up(link, need.lacked)
        return False

    def _offer_of(self, entity: Entity) -> Request | None:
        for offer in self._offers.values():
            if offer.entity is entity:
                return offer
        return None

    def _departures(self, sender: Port) -> Callable[[Entity, Link], None]:
        return self._left

    def _left(self, entity: Entity, link: Link) -> None:
        if link.next is not self.station.port:
            need: Any = self._need_of.pop(entity, None)
            for stock, _ in need.stocks if need and not need.plain else ():
                if not any(user.station.port is link.next for user in stock.admissions):
                    stock.forget(entity)
        elif self.links:
            if entity not in self.admitted:
                self._dispatcher.grant(request := self.claim(entity))
                self.admitted[entity] = request
            request = self.admitted[entity]
            request.asked = request.since = request.entity.ready
            request.order = request.entity.id
            self._need_of.pop(entity, None)
        if self.links and (self._offers or link.sender.line):
            self._touch()

    def claim(self, entity: Entity) -> Any:
        request = self._offer_of(entity) or self.request(entity)
        if request.rank is not None:
            self._dispatcher.withdraw(request)
        self._take_off_offer(request)
        request.link = None
        return request

    def _take_off_offer(self, request: Request) -> None:
        self._offers = {sort: offer for sort, offer in self._offers.items() if offer is not request}
        if len(self.links) > 1:
            self._touch()

    def request(self, entity: Entity) -> Any:
        need = self.need_of(entity)
        del self._need_of[entity]
        return self._kind(entity, self, need, self.priority(entity), self._run.clock.now)

    def refresh(self) -> None:
        if self._line is not None and len(self._offers) == 1:
            (offer,) = self._offers.values()
            head = next(iter(self._line), None)
            if offer.entity is head and offer.rank and offer.priority == self.priority(head):
                return  # That is the usual case.
        best: dict[Hashable, tuple[float, float, int, Entity, Link]] = {}
        compared = 2 if self.station.port.pulls_oldest else 1
        for link in self.links:
            for entity, since, order in link.offers():
                priority, need = self.priority(entity), self.need_of(entity)
                sort = need, priority if self._by_priority else 0
                found = priority, since, order, entity, link
                if need.sources and (sort not in best or found[:compared] < best[sort][:compared]):
                    best[sort] = found
        for earlier in tuple(self._offers):
            if earlier not in best:
                self._dispatcher.withdraw(self._offers.pop(earlier))
        for each, found in best.items():
            self.put_on_offer(each, *found)
        self._mind_volatility()

    def _mind_volatility(self) -> None:
        if self._volatile and self._offers:
            self._dispatcher.volatile[self] = None
        else:
            self._dispatcher.volatile.pop(self, None)

    def put_on_offer(
        self, sort: Hashable, priority: float, since: float, order: int, entity: Entity, link: Link
    ) -> Request:
        offer = self._offers.get(sort)
        if offer is not None:
            if (offer.entity, offer.link, offer.rank) == (
                entity,
                link,
                (priority, since, order, offer),
            ):
                return offer
            self._dispatcher.withdraw(offer)
        self._offers[sort] = offer = self._kind(entity, self, self.need_of(entity), priority, since)
        offer.link, offer.order = link, order
        self._dispatcher.enlist(offer)
        return offer

    def call_in(self, request: Request) -> None:
        self._take_off_offer(request)
        super().call_in(request)

    def request_of(self, entity: Entity, link: Link) -> Request:
        return self._kind(entity, self, self.need_of(entity), self.priority(entity), entity.ready)


def preempting_priority(station: Station[Any]) -> Any:
    """The priority of the jobs that a station feeds, if they may pre-empt and all have the same."""
    run, found = station.run, []
    for link in station.port.outputs:
        admission = run.station_of(link.next).admission if link.code == station.code else None
        if admission and any(
            isinstance(s, PoolTeam) and s.preempt for s in admission.needs.sources
        ):
            found.append(admission.priority_given)
        elif link.code == station.code:
            return None
    return found[0] if all(each == found[0] for each in found) else None
