"""How entities are let into a component when that is a choice by rank.

They wait in the component before. The head of each line there is *on offer*: it has a request that
waits with all the others.
"""

from __future__ import annotations

from collections.abc import Hashable
from operator import attrgetter
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.flow.handover import Flow
from flowmodel.engine.flow.line import Key, Line, RankedLine
from flowmodel.engine.flow.port import Link, Port
from flowmodel.engine.flow.router import Router
from flowmodel.engine.resources.allocator import Allocator, Door, Need, PlaceNeed, Request, Source
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs import values


class Inlet(Door):
    """Lets entities in to the places of a component, which are all that they need."""

    station: Station
    port: Port
    allocator: Allocator
    flow: Flow
    #: The need of every entity, if they are all alike and need no more looking after.
    fixed: Need | None
    #: An entity's priority, unless that is the same for all.
    priority: Key | None
    usual_priority: float
    takes_loads: bool
    _has_ageing: bool
    __slots__ = declared()

    def __init__(self, station: Any, priority: Any) -> None:
        self.station, self.port, self.flow = station, station.port, station.flow
        self.allocator, self.takes_loads, self._has_ageing = station.run.allocator, False, False
        self.priority, self.usual_priority, self.fixed = None, 0, None
        if values.is_number(priority):
            self.usual_priority = priority
        else:
            self.priority = Key(priority, station.stream("priority"), True)
            self.priority.port = self.port

    def priority_of(self, entity: Entity) -> float:
        return self.usual_priority if self.priority is None else self.priority.of(entity)

    def set_priority(self, request: Request) -> None:
        """For a request that is in no line."""
        request.priority = self.priority_of(request.entity)
        if self.priority is not None and self.priority.looked and not self._has_ageing:
            self._has_ageing = True
            ageing = _Ageing(self)
            for awaited in ageing.awaited:
                awaited.watchers[ageing] = None

    def awaited(self) -> list[Any]:
        """What its entities may wait for: its places, or pools and stocks."""
        return [self.fixed]

    def waiting_for(self, awaited: list[Any]) -> list[Request]:
        """Its own requests among those that wait for these."""
        return [request for need in awaited for request in need.requests()]

    def new_offer(self, entity: Entity, link: Link) -> Request:
        offer = Request(self.allocator, entity, self.station, entity.ready)
        offer.need, offer.order = self.fixed, link.rank  # type: ignore[assignment]
        return offer

    def offer(self, line: Line, head: Entity | None, link: Link, is_unrivalled: bool) -> bool:
        ranked: RankedLine
        if head is None or (line.lane is not None and not line.lane.allows(link.index)):
            return False
        offer = self.new_offer(head, link)
        key = self.priority
        if key is None:
            offer.priority = self.usual_priority
        else:
            is_known = False
            if type(line) is RankedLine and line.router is None:
                ranked = line
                is_known = ranked.order.key is key
            offer.priority = ranked.head_key() if is_known else key.of(head)
            line.volatile = line.volatile or key.looked
        may_fit = True
        if is_unrivalled and self.allocator.woken is None and self.allocator.stale is None:
            may_fit = offer.need.fits(offer)
            if may_fit and offer.need.victims is None:
                self.grant(offer, link)
                return True
        offer.link, offer.line = link, line
        offer.enlist(may_fit)
        line.offers = (*line.offers, offer) if line.offers else (offer,)
        return False

    def offer_for(self, line: Line, link: Link) -> Request | None:
        """The request by which the head of a line waits to take this link."""
        return next(iter([offer for offer in line.offers if offer.link is link]), None)

    def watch(self, line: Line) -> None:
        need: PlaceNeed = self.fixed  # type: ignore[assignment]
        need.watchers[line] = None

    def admit(self, best: Any) -> None:
        """The best request of all is one of its offers."""
        offer: Request = best
        line: Line = offer.line  # type: ignore[assignment]
        if line.router is not None or not self.port.pulls_oldest:
            preferred = self._preferred(offer)
            if preferred is not offer:
                offer.need.look_again()
                link: Link = preferred.link  # type: ignore[assignment]
                link.inlet.let_in(preferred)
                return
        self.let_in(offer)

    def let_in(self, offer: Request) -> None:
        link: Link = offer.link  # type: ignore[assignment]
        line: Line = offer.line  # type: ignore[assignment]
        if offer.need.victims is not None and offer.makes_way():
            return
        offer.withdraw()
        if len(line.offers) == 1:
            line.offers = ()
        offer.link = offer.line = None
        self.grant(offer, link)

    def grant(self, offer: Request, link: Link) -> None:
        link.cause = offer.need.lacked
        link.sender.line.take(offer.entity, link.index)
        self.flow.hand_over(link.sender, offer.entity, link)

    def _preferred(self, offer: Request) -> Request:
        """The offer that goes in this one's turn: by ``pull``, a Queue's order, and the route."""
        rival: Request
        link: Link
        line: Line
        router: Router | None
        for link in () if self.port.pulls_oldest else self.port.inputs:
            if link is offer.link:
                break
            rivals = [r for r in _offers_of(link.sender.line) if r.link is link and _fits(r)]
            rivals = [each for each in rivals if each.priority == offer.priority]
            if rivals:
                offer = min(rivals, key=attrgetter("rank"))
                break
        line = offer.line  # type: ignore[assignment]
        router = line.router
        if router is not None and router.has_own_order and len(router.lines) > 1:
            for rival in () if router.is_diverted(line) else _offers_of(router):
                other: Line = rival.line  # type: ignore[assignment]
                if (
                    not router.is_diverted(other)
                    and other.rank(rival.entity) < line.rank(offer.entity)
                    and _fits(rival)
                ):
                    offer, line = rival, other
        if router is not None and len(line.offers) > 1:
            router.chosen = offer
            index = line.lane.choose(offer.entity)
            for rival in line.offers:
                if rival.link is not None and rival.link.index == index:
                    offer = rival
        offer.need.fits(offer)
        return offer

    def would_admit(self, entity: Entity, link: Link, chosen: Request | None) -> bool:
        """For a route: whether its offer by this link fits, and takes nobody else's turn."""
        offer: Request
        rival: Request
        for offer in entity.line.offers:
            if offer.link is link and offer.entity is entity and _fits(offer):
                for rank in () if offer is chosen else self.allocator.candidates:
                    rival = rank[4]
                    if rival.rank is rank and rival.entity is not entity and rank < offer.rank:  # noqa: SIM102
                        if rival.need is offer.need or _share(rival.need, offer.need):
                            return False
                return True
        return False

    def sort(self, entity: Entity, exactly: bool) -> Hashable:
        """What sets an entity apart from those that it must not wait behind."""
        return None


class StaffInlet(Inlet):
    """Makes the requests of a component that has ``needs``.

    If the component has no limit of its own, what it needs stands in for places.
    """

    needs: Any
    #: The requests of entities that have yet to come in, if those have to be kept.
    requests: dict[Entity, Request] | None
    __slots__ = declared()

    def __init__(self, station: Any, needs: Any, priority: Any) -> None:
        Inlet.__init__(self, station, priority)
        self.needs, self.requests = needs, {}
        if needs.fixed is not None and not (needs.stocks or needs.widens):
            self.fixed, self.requests = needs.fixed, None

    def request(self, entity: Entity, since: float) -> Request:
        """An entity's request for this visit, whose need is worked out once."""
        request: Request | None = None if self.requests is None else self.requests.get(entity)
        if request is None:
            request = self.station.new_request(entity, since)
            if self.requests is None:
                request.need = self.fixed  # type: ignore[assignment]
            else:
                request.need = self.needs.demand(entity, request)
                self.requests[entity] = request
                if request.need.later is not None and not self.port.limited:
                    request.watch_wait()
        return request

    def claim(self, entity: Entity) -> Request:
        """The request of an entity that comes in without what it needs."""
        now = self.allocator.clock.now
        request = self.request(entity, now)
        if self.requests is not None:
            del self.requests[entity]
            request.withdraw()  # It may have been on offer by another link.
            request.link = request.line = None
        request.since, request.waited = now, max(now - entity.ready, 0.0)
        self.set_priority(request)
        return request

    def awaited(self) -> list[Any]:
        return list(self.station.sources())

    def waiting_for(self, awaited: list[Any]) -> list[Request]:
        needs = {need: None for source in awaited for need in source.wanted_by}
        return [each for need in needs for each in need.requests() if each.station is self.station]

    def forget(self, entity: Entity, link: Link) -> None:
        """An entity has left the component before."""
        if self.requests and link.target is not self.port and entity in self.requests:
            request = self.requests.pop(entity)
            request.withdraw()
            request.stop_watching()
            there = getattr(link.target.owner, "inlet", None)
            waiting = there and there.requests and there.requests.get(entity)
            for stock in self.needs.stocks:
                if not (waiting and stock in waiting.need.sources):
                    stock.forget(entity, link.target.owner.leads_to(stock))

    def new_offer(self, entity: Entity, link: Link) -> Request:
        offer: Request
        if self.requests is None:
            offer = self.station.new_request(entity, entity.ready)
            offer.need = self.fixed  # type: ignore[assignment]
        else:
            offer = self.request(entity, entity.ready)
            offer.withdraw()
            offer.since = offer.asked = entity.ready
        return offer

    def watch(self, line: Line) -> None:
        source: Source
        for source in self.needs.sources:
            source.watchers[line] = None

    def grant(self, offer: Request, link: Link) -> None:
        if self.requests is not None:
            del self.requests[offer.entity]
        link.cause = offer.need.lacked
        link.sender.line.take(offer.entity, link.index)
        if offer.since > self.allocator.clock.now:  # It is created on demand.
            offer.since = self.allocator.clock.now
        offer.link = link  # Units that move are told where to come.
        offer.take()
        offer.link = None
        offer.enter(link, self.flow)

    def sort(self, entity: Entity, exactly: bool) -> Hashable:
        if self.requests is None:
            return None
        need = self.request(entity, entity.ready).need
        return need if exactly else (*need.sources, *[s.unit for s in need.options[0] if s.unit])


class _Ageing(Line):
    """Has a priority that reads the time or the run worked out afresh for those in no line."""

    def __init__(self, inlet: Any) -> None:
        Line.__init__(self, inlet.allocator, [])
        self.size, self._inlet, self.awaited = 1, inlet, inlet.awaited()

    def first(self) -> None:
        return None

    def rerank(self) -> None:
        for request in self._inlet.waiting_for(self.awaited):
            if request.link is None and request.entity.id:
                request.withdraw()
                request.priority = self._inlet.priority_of(request.entity)
                request.enlist()


def _offers_of(line: Line) -> list[Request]:
    router: Router
    if not isinstance(line, Router):
        return [offer for offer in line.offers if offer.rank is not None]
    router = line
    return [o for each in router.lines.values() for o in each.offers if o.rank is not None]


def _fits(offer: Request) -> bool:
    return offer.rank is not None and offer.need.fits(offer)


def _share(one: Need, other: Need) -> bool:
    return not set(one.sources).isdisjoint(other.sources)
