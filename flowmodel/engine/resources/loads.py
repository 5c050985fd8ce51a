"""Lets several waiting entities in at once, as the load or kit of one job."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from heapq import merge
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from flowmodel.engine.flow.line import Line
from flowmodel.engine.flow.port import Link
from flowmodel.engine.resources.allocator import Request
from flowmodel.engine.resources.inlet import StaffInlet
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.node import Node


class Portion(NamedTuple):
    """How many of a load come by these links, and what the rest wait for while too few have."""

    links: list[Link]
    least: int
    most: int
    cause: int


Waiting = tuple[Entity, Link]


class BatchInlet(StaffInlet):
    """Those who wait are in lines by ``kind_of``. For each kind with a load, its first is on offer.

    The station says what the ``portions`` of a load are, and is told of it by ``loaded``.
    """

    station: Any

    def __init__(
        self, station: Any, needs: Any, priority: Any, kind_of: Callable[[Entity], Hashable]
    ) -> None:
        super().__init__(station, needs, priority)
        self.takes_loads, self._kind_of = True, kind_of
        self._lines: dict[Hashable, dict[tuple[Line, Link], None]] = {}
        self._kinds: dict[Line, Hashable] = {}
        self._offers: dict[Hashable, Request] = {}
        self._portions: dict[Hashable, list[Portion]] = {}

    def sort(self, entity: Entity, exactly: bool) -> Hashable:
        return self._kind_of(entity)

    def offer(self, line: Line, head: Entity | None, link: Link, is_unrivalled: bool) -> bool:
        if line.size and line not in self._kinds:
            first = next(iter(line))
            self._kinds[line] = kind = self._kind_of(first)
            self._lines.setdefault(kind, {})[line, link] = None
            if kind not in self._portions:
                self._portions[kind] = self.station.portions(kind, first)
        if line not in self._kinds:
            return False
        kind = self._kinds[line]
        if not line.size:
            del self._kinds[line], self._lines[kind][line, link]
        for other, _ in self._lines[kind]:
            if other is not line:  # Its order is to be as fresh as this one's.
                other.rerank()
        self._reconsider(kind)
        if not self._lines[kind]:
            del self._lines[kind], self._portions[kind]
        return False

    def _first(self, kind: Hashable, portion: Portion, most: int) -> Sequence[Waiting]:
        """Up to ``most`` of those that wait for a portion, or none if they are too few."""
        lines = [pair for pair in self._lines.get(kind, ()) if pair[1] in portion.links]
        waiting: Iterator[Waiting]
        if len(lines) == 1:
            waiting = _free(*lines[0]) if lines[0][0].size >= portion.least else iter(())
        elif sum([line.size for line, _ in lines]) < portion.least:
            return ()
        else:
            lines.sort(key=lambda pair: pair[1].rank)
            by_age = self.port.pulls_oldest
            waiting = merge(*(_free(*pair) for pair in lines), key=lambda w: by_age and w[0].ready)
        found = list(islice(waiting, most))
        return found if len(found) >= portion.least else ()

    def _reconsider(self, kind: Hashable) -> None:
        portions = self._portions[kind]
        firsts = [self._first(kind, portion, portion.least) for portion in portions]
        first, link = firsts[0][0] if all(firsts) else (None, None)
        earlier = self._offers.pop(kind, None)
        if earlier is not None:
            earlier.withdraw()
            # Before the next one's demand is counted, or the two together might set off an order.
            if earlier.entity is not first:
                self._drop(earlier.entity)
        if first is None or link is None:
            short = (p.cause for p, found in zip(portions, firsts, strict=True) if not found)
            if self._lines[kind]:
                self._blame(next(short))
            return
        self._offers[kind] = offer = self.new_offer(first, link)
        offer.link, offer.line = link, first.line
        offer.since = offer.asked = min([entity.ready for each in firsts for entity, _ in each])
        offer.priority = self.priority_of(first)
        offer.enlist()
        first.line.offers = (*[o for o in first.line.offers if o.rank is not None], offer)
        if not offer.need.fits(offer):
            self._blame(offer.need.lacked)

    def _drop(self, entity: Entity) -> None:
        if self.requests and (request := self.requests.pop(entity, None)):
            request.stop_watching()
            for stock in self.needs.stocks:
                stock.forget(entity, True)

    def _blame(self, cause: int) -> None:
        for link in self.port.inputs:
            link.cause = cause

    def let_in(self, offer: Request) -> None:
        first, kind = offer.entity, self._kinds[offer.entity.line]
        # Before anybody is interrupted, since that may shut a gate.
        load = [each for p in self._portions[kind] for each in self._first(kind, p, p.most)]
        if offer.makes_way():
            return
        del self._offers[kind]
        if len(self._portions[kind]) > 1:
            self._blame_last_part(load, self._portions[kind], offer)
        if self.requests:
            del self.requests[first]
        offer.withdraw()
        offer.link = offer.line = None
        offer.since = offer.asked = min(offer.since, self.allocator.clock.now)
        offer.take()
        self.station.loaded(offer, [entity for entity, _ in load])
        # All leave their lines first, so that none is sent elsewhere as the others move.
        for entity, link in load:
            link.sender.line.take(entity, link.index)
            entity.booked = offer
        for entity, link in load:
            self.flow.hand_over(link.sender, entity, link)

    def _blame_last_part(self, kit: list[Waiting], portions: list[Portion], offer: Request) -> None:
        """Until its kit was whole, each part waited for the input that was last."""
        now = self.allocator.clock.now
        last, way = max(kit, key=lambda part: part[0].ready if part[0].ready <= now else -math.inf)
        cause, whole = next(p.cause for p in portions if way in p.links), min(last.ready, now)
        for entity, link in kit:
            if entity.ready < whole:
                self.station.waits.add(entity, link.sender.number, cause, entity.ready, whole)
                entity.ready = whole
            link.cause = offer.need.lacked

    def missing(self, line: Line) -> list[list[Link]]:
        """The links of each portion that those in a line are short of."""
        kind = self._kinds.get(line)
        return [p.links for p in self._portions.get(kind, ()) if not self._first(kind, p, p.least)]

    def offer_for(self, line: Line, link: Link) -> Request | None:
        return self._offers.get(self._kinds.get(line))


def _free(line: Line, link: Link) -> Iterator[Waiting]:
    return zip(line.router.free_to_go(line), repeat(link))


def check_inputs(
    network: Network, node: Node, inputs: Sequence[str], least: int, most: int
) -> None:
    """Refuse inputs in which a load could not wait to be taken."""
    senders = [network.components[name] for name in network.holders(inputs, network.inputs)]
    for sender in senders:
        if not sender.most_ready:
            raise ModelError(
                f"{node.label} takes entities that wait for it, and none can wait in "
                f"{sender.label}. Put a Queue between them."
            )
    # OnDemand could fill any load, but offers one entity at a time.
    wanted = most if any(sender.role == "source" for sender in senders) else least
    if (ready := sum(sender.most_ready for sender in senders)) < wanted:
        raise ModelError(
            f"{node.label} needs {wanted} at once from {listed(inputs)}, where at most {ready:g} "
            "can be ready. Put a Queue of that many places before it."
        )
