"""Takes several waiting entities in at once, as the load or kit of one job."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from heapq import merge
from itertools import count, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from flowmodel.engine.admission import SortingAdmission
from flowmodel.engine.lines import FreshOrder, KeyedOrder, Order
from flowmodel.engine.port import Link
from flowmodel.engine.requests import Request
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.node import Node


class Share(NamedTuple):
    """How many of a load come by these links, and what the rest wait for while too few have."""

    links: list[Link]
    least: int
    most: int
    cause: int


class Gathering(SortingAdmission):
    """Files those who wait by ``kind_of``. For each kind that has a load, its first is on offer.

    ``on_load`` gets the request and its entities before they are sent.
    """

    shares: Callable[[], list[Share]]
    kind_of: Callable[[Entity], Hashable]
    on_load: Callable[[Any, list[Entity]], None]

    def guard_links(self) -> None:
        super().guard_links()
        self._shares = self.shares()
        self._waiting: dict[Hashable, dict[Link, Order]] = {}
        self._filed: dict[Entity, tuple[Hashable, Link]] = {}
        self._unfiled: dict[Entity, None] = {}
        self._changed: dict[Hashable, None] = {}
        self._offered_at: dict[Hashable, float] = {}
        self._turns = count()
        for link in self.links:
            link.sort, link.picks, link.cause = None, True, self.station.number

    def _count_demand(self, entity: Entity) -> None:
        """Only a whole load needs stock."""

    def _is_open(self, link: Link, entity: Entity) -> bool:
        return False

    def _touch(self, entity: Entity | None = None) -> None:
        super()._touch()
        if entity is None:
            self._changed.update(dict.fromkeys(self._waiting))
        else:
            self._unfile(entity)
            self._unfiled[entity] = None

    def _left(self, entity: Entity, link: Link) -> None:
        self._unfile(entity)
        self._unfiled.pop(entity, None)
        super()._touch()
        if link.next is not self.station.port:
            self._forget(entity)

    def _forget(self, entity: Entity) -> None:
        if self._need_of.pop(entity, None):
            for stock in self.needs.stocks:
                stock.forget(entity)

    def _file(self, entity: Entity) -> None:
        for link in self.links:
            line = link.sender.line
            if line.rank_for(entity, link) is not None:
                kind = self.kind_of(entity)
                lines = self._waiting.setdefault(kind, {})
                if link not in lines:
                    order = FreshOrder if line.volatile else KeyedOrder
                    lines[link] = order(self._turns, partial(line.rank_for, link=link))
                lines[link].append(entity)
                self._filed[entity], self._changed[kind] = (kind, link), None
                return

    def _unfile(self, entity: Entity) -> None:
        if entity in self._filed:
            kind, link = self._filed.pop(entity)
            lines, self._changed[kind] = self._waiting[kind], None
            lines[link].remove(entity)
            if not lines[link]:
                del lines[link]
            if not lines:
                del self._waiting[kind]

    def _first(self, kind: Hashable, share: Share, most: int) -> Sequence[Entity]:
        """Up to ``most`` of those that wait for a share, or none if they are too few."""
        lines = self._waiting.get(kind, {})
        links = [link for link in share.links if link in lines]
        if sum(len(lines[link]) for link in links) < share.least:
            return ()
        free = (link.sender.line.free_of(lines[link]) for link in links)
        by_age = self.station.port.pulls_oldest
        found = list(islice(merge(*free, key=lambda entity: by_age and entity.ready), most))
        return found if len(found) >= share.least else ()

    def refresh(self) -> None:
        unfiled, self._unfiled = self._unfiled, {}
        for entity in unfiled:
            self._file(entity)
        changed = self._changed | dict.fromkeys(self._offers if self._volatile else ())
        self._changed = {}
        for kind in changed:
            self._reconsider(kind)
        self._mind_volatility()

    def _reconsider(self, kind: Hashable) -> None:
        firsts = [self._first(kind, share, share.least) for share in self._shares]
        earlier = self._offers.get(kind)
        first = firsts[0][0] if all(firsts) else None
        # Before the next one's demand is counted, or the two together might set off an order.
        if earlier is not None and earlier.entity is not first:
            self._forget(earlier.entity)
        if first is not None:
            since = min(entity.ready for each in firsts for entity in each)
            link = self._filed[first][1]
            offer = self.put_on_offer(kind, self.priority(first), since, first.id, first, link)
            self._offered_at.setdefault(kind, self._run.clock.now)
            cause = None if offer.need.fits(offer) else offer.need.lacked
        else:
            if earlier is not None:
                self._dispatcher.withdraw(self._offers.pop(kind))
                del self._offered_at[kind]
            short = (s.cause for s, found in zip(self._shares, firsts, strict=True) if not found)
            cause = next(short) if kind in self._waiting else None
        self._hold_all_up(cause)

    def _hold_all_up(self, cause: int | None) -> None:
        for link in self.links if cause is not None else ():
            self.hold_up(link, cause or 0)

    def call_in(self, request: Request) -> None:
        first, now = request.entity, self._run.clock.now
        kind = self._filed[first][0]
        load = [entity for s in self._shares for entity in self._first(kind, s, s.most)]
        links = [self._filed[entity][1] for entity in load]
        del self._offers[kind], self._need_of[first]
        if self._offered_at.pop(kind) < now:
            self._hold_all_up(request.need.lacked)
        request.link = None
        request.asked = request.since = min(request.since, now)
        self._dispatcher.grant(request)
        self.on_load(request, load)
        self._run.holdings.remember(request)  # The grant knew only the first of the load.
        # All leave their lines first, so that none is sent elsewhere as the others move.
        for entity, link in zip(load, links, strict=True):
            self._unfile(entity)
            link.take(entity)
            self.admitted[entity] = request
        for entity, link in zip(load, links, strict=True):
            self._run.hand_over(link.sender, entity, link)

    def missing_inputs(self, link: Link) -> list[list[list[Link]]] | None:
        """For each kind that waits at ``link``, the links of each share that it is short of."""
        return [
            [share.links for share in self._shares if not self._first(kind, share, share.least)]
            for kind, lines in self._waiting.items()
            if link in lines
        ]

    def request_of(self, entity: Entity, link: Link) -> Request:
        return next(iter(self._offers.values()))


def check_inputs(network: Network, node: Node, inputs: Sequence[str], least: int) -> None:
    """Refuse inputs in which ``least`` entities could not wait to be taken."""
    senders = [network.components[name] for name in inputs]
    while passage := next((sender for sender in senders if sender.places == 0), None):
        senders.remove(passage)
        senders += [network.components[name] for name in network.inputs[passage.name]]
    for sender in senders:
        if not sender.most_ready:
            raise ModelError(
                f"{node.label} takes entities that wait for it, and none can wait in "
                f"{sender.label}. Put a Queue between them."
            )
    if (most := sum(sender.most_ready for sender in senders)) < least:
        raise ModelError(
            f"{node.label} needs {least} at once from {listed(inputs)}, where at most {most:g} can "
            "be ready. Put a Queue of that many places before it."
        )
