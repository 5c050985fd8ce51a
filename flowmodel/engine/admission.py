"""How the entities that come to a component get what it needs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any

from flowmodel.engine.port import Link, Port
from flowmodel.engine.requests import Need, Request
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.quantities import checked_sampler
from flowmodel.inputs.staff import Pool

if TYPE_CHECKING:
    from flowmodel.engine.station import Station


class Admission:
    """Makes the requests of one component.

    If the component has no limit of its own, what it needs stands in for places. Entities on its
    direct links then wait in the component before, each link *offering* one, whose request waits
    with all the others.
    """

    def __init__(
        self,
        station: Station[Any],
        needs: dict[Pool, int],
        priority: Any,
        most_jobs: float,
        kind: Callable[..., Request] = Request,
    ) -> None:
        run = self._run = station.run
        self._station, self._dispatcher, self._kind = station, run.dispatcher, kind
        counts = [(run.pools[pool.name], int(number)) for pool, number in needs.items()]
        self.need = run.dispatcher.need(counts)
        for team, number in counts:
            team.admissions.append(self)
            team.demands.append((most_jobs, number))
        self.priority = checked_sampler(priority, station.stream("priority"), values.finite)
        if values.is_number(priority):
            self.priority = partial(next, repeat(priority))
        # A function may give another answer each time that it is asked.
        self._volatile = callable(priority)
        self.links: list[Link] = []
        self._offer: Request | None = None
        #: The grants of the entities that are being handed over.
        self.admitted: dict[Entity, Any] = {}

    def guard_links(self) -> None:
        port = self._station.port
        # Along a Path nobody is held back, since staff are not reserved for a walker.
        self.links = [link for link in port.inputs if not port.limited and link.next is port]
        for link in self.links:
            link.gate, link.cause = self._gate(link), self.need.lacked
        for sender in dict.fromkeys(link.sender for link in self.links):
            sender.watch("on_leave", self._departures(sender))

    def follow_senders(self) -> None:
        """Once all are wired: see every change of offer that no gate is asked about."""
        for sender in dict.fromkeys(link.sender for link in self.links):
            sender.watch("on_reorder", self._touch)
            if sender.limited or sender.only is None:
                sender.watch("on_ready", self._touch)

    def _touch(self, entity: Entity | None = None) -> None:
        self._dispatcher.stale[self] = None

    def _gate(self, link: Link) -> Callable[[Entity], bool]:
        dispatcher, need, stale = self._dispatcher, self.need, self._dispatcher.stale

        def is_open(entity: Entity) -> bool:
            if need.fits() and not (dispatcher.held & need.mask and self._must_yield(entity, link)):
                return True
            stale[self] = None
            if link.cause != need.lacked:
                self._hold_up(link, need.lacked)
            return False

        return is_open

    def _must_yield(self, entity: Entity, link: Link) -> bool:
        """While members that came free are held, whether it is somebody else's turn first."""
        dispatcher = self._dispatcher
        dispatcher.held |= self.need.mask
        dispatcher.stale.update(dispatcher.volatile)
        if link.sender.only is None or len(self.links) > 1:
            self.refresh()
            if self._offer is not None and self._offer.entity is not entity:
                return True
        elif self._offer is not None:
            self.refresh()
        dispatcher.refresh()
        return dispatcher.is_outranked(entity, self.need, self.priority(entity))

    def _hold_up(self, link: Link, cause: int) -> None:
        link.cause, run = cause, self._run
        if run.tracer is not None:
            run.tracer.note(link.sender.number, "held up", 0, run.names[cause])

    def _departures(self, sender: Port) -> Callable[[Entity, Link], None]:
        port, dispatcher, admitted = self._station.port, self._dispatcher, self.admitted

        def left(entity: Entity, link: Link) -> None:
            # The sender pulls before the entity is received, and nobody may take its staff then.
            if link.next is port and entity not in admitted:
                admitted[entity] = request = self.request(entity, entity.ready)
                request.asked = entity.ready
                dispatcher.grant(request)
            if sender.line or self._offer is not None:
                dispatcher.stale[self] = None

        return left

    def request(self, entity: Entity, since: float) -> Any:
        return self._kind(entity, self, self.need, self.priority(entity), since)

    def refresh(self) -> None:
        """Offer the best of those outside. Among equal priorities the inputs compete (rule 6)."""
        best, way, lowest, oldest = None, None, 0.0, self._station.port.pulls_oldest
        for link in self.links:
            if (entity := link.offer()) is not None:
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
            dispatcher.release(offer)
        if best is None:
            self._offer = None
            dispatcher.volatile.pop(self, None)
            return
        self._offer = offer = self._kind(best, self, self.need, lowest, best.ready)
        offer.link, offer.asked = way, best.ready
        dispatcher.enlist(offer)
        if self._volatile:
            dispatcher.volatile[self] = None

    def call_in(self, request: Request) -> None:
        """It is the turn of the entity on offer."""
        entity, link = request.entity, request.link
        assert link is not None
        self._offer = request.link = None
        if link.cause != request.need.lacked:
            self._hold_up(link, request.need.lacked)
        if len(self.links) > 1:
            self._touch()
        self._dispatcher.grant(request)
        self.admitted[entity] = request
        link.take(entity)
        self._run.hand_over(link.sender, entity, link)

    def precedence(self, need: Need) -> tuple[int, int]:
        """The component whose pool came free first gets an entity, then the one written first."""
        freed = enumerate(self._dispatcher.freed)
        first = next((n for n, team in freed if team in need.teams), len(self._dispatcher.freed))
        return first, self._station.number
