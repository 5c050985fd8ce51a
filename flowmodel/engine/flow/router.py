"""Where ready entities wait when they do not all take one link in order (rules 4 and 7)."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sized
from heapq import merge
from itertools import chain
from operator import attrgetter
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import PULL, Choices
from flowmodel.engine.flow.line import Line, Order, RankedLine
from flowmodel.engine.flow.port import Link, Port
from flowmodel.entity import Entity
from flowmodel.inputs.routes import Fork, Lane, Settle
from flowmodel.inputs.streams import Stream

#: The key of the line of those whose route is settled only when they come to its head.
_UNSETTLED = "unsettled"
_turn = attrgetter("turn")


class Router(Line):
    """A line for each lane of the route, and for each sort of need beyond it.

    Only the head of each line is ever looked at. To the route, this is the ``Junction``.
    """

    outputs: list[Link]
    fork: Fork
    stream: Stream
    block: int
    lanes: list[Lane]
    run: Any
    settle: Settle
    #: Whether a route is settled as the entity becomes ready. None: if it reads only attributes.
    overtaking: bool | None
    #: Tells apart, among those on one lane, the entities that must not wait for each other.
    sort: Callable[[Entity, list[Link]], Hashable] | None
    #: How the line for some links ranks entities, and whether that also holds between the lines.
    order_for: Callable[[list[Link]], Order | None]
    has_own_order: bool
    #: False while a Queue's gate is shut for all, or a function that says so for each.
    gate: Any
    #: Whether an entity may pass those ahead of it for which that function is false.
    passes_gate: bool
    #: Those for whom it is true, in order, if the gate has called them.
    called: dict[Entity, None]
    #: The link for an entity that has no open one, if it is not to wait.
    overflow: Link | None
    #: Called as an entity is taken out to be sent, before its visit is recorded.
    on_take: Callable[[Entity], None] | None
    #: The request for which the allocator is about to have the route choose a link.
    chosen: Any
    lines: dict[Hashable, Line]
    _by_link: list[dict[Line, None]]
    #: The lines whose heads may have an open link.
    _untried: list[Line]
    _settled: dict[Entity, Lane]
    _turns: int
    _is_overflowing: bool
    __slots__ = declared()

    def __init__(self, choices: Choices, port: Port, fork: Fork, stream: Stream, run: Any) -> None:
        Line.__init__(self, choices, [None])
        self.outputs, self.fork, self.stream, self.run = port.outputs.copy(), fork, stream, run
        self.block = 0
        self.lanes = [Lane(self, (index,)) for index in range(len(self.outputs))]
        self.overtaking, self.gate = True, True
        self.has_own_order = self.passes_gate = self._is_overflowing = False
        self.sort = self.overflow = self.on_take = self.chosen = None
        self.lines, self._by_link = {}, [{} for _ in self.outputs]
        self._untried, self._settled, self._turns, self.called = [], {}, 0, {}

    def __iter__(self) -> Iterator[Entity]:
        routed = [line for line in self.lines.values() if not self.is_diverted(line)]
        diverted = [line for line in self.lines.values() if self.is_diverted(line)]
        return chain(merge(*routed, key=_rank if self.has_own_order else _turn), *diverted)

    def rerank(self) -> None:
        line: Line
        for line in self.lines.values():
            line.rerank()

    # What a route asks

    def is_open(self, index: int, entity: Entity) -> bool:
        link: Link = self.outputs[index]
        if link.inlet is None:
            return link.target.has_room(entity)
        return bool(link.inlet.would_admit(entity, link, self.chosen))

    def is_closed(self, index: int) -> bool:
        self.run.watching_shifts[self] = None
        return bool(self.run.station_of(self.outputs[index].target).absent_ahead())

    def claims(self, component: str) -> Sized:
        places: Sized = self.run.stations[component].port.places
        return places

    # Joining and leaving

    def add(self, entity: Entity) -> None:
        self._line_up(entity, self._lane_for(entity))

    def pass_or_add(self, entity: Entity) -> Any:
        link: Link
        lane = self._lane_for(entity)
        if lane is not None and self.gate is True and self.on_take is None:
            links = self._links(lane)
            for link in links:
                if link.inlet is not None:
                    break
            else:
                link = self._open_link(lane, links, entity)  # type: ignore[assignment]
                if link is not None:
                    if type(lane) is not Lane:
                        lane.used(link.index, entity)
                    return link
        self._line_up(entity, lane)
        return None

    def _open_link(self, lane: Lane, links: list[Link], entity: Entity) -> Link | None:
        link: Link = links[0]
        if len(links) == 1:
            return link if link.target.has_room(entity) else None
        index = lane.choose(entity)
        return None if index is None else self.outputs[index]

    def _lane_for(self, entity: Entity) -> Lane | None:
        """None if its route is to be settled only at the head of the line."""
        if self.overtaking is not None:
            return self.settle(entity) if self.overtaking else None
        entity.context.looked = entity.context.drew = False
        lane = self.settle(entity)
        if not (entity.context.looked or entity.context.drew):
            return lane
        self.overtaking = False
        if not self.size:  # It is the head, and the rest will wait behind it.
            self._settled[entity] = lane
        return None

    def _line_up(self, entity: Entity, lane: Lane | None) -> None:
        self._turns += 1
        entity.turn = self._turns
        self._join(entity, lane).add(entity)

    def divert(self, entity: Entity, link: Link, routed: bool = False) -> None:
        """Make an entity free to go, by ``link`` and no other. Its route is not asked."""
        if entity.line is None or link.inlet is not None:  # A line by rank goes by the turn.
            self._turns += 1
            entity.turn = self._turns
        if entity.line is not None:
            self.remove(entity)
        self._join(entity, self.lanes[link.index], not routed).add(entity)

    def refile(self, entity: Entity) -> None:
        """An entity's need has changed. It keeps its rank, perhaps in another line."""
        old: RankedLine = entity.line
        new: RankedLine
        old.touch()
        if old.key is not _UNSETTLED:
            key = old.rank(entity)[0]
            self.remove(entity)
            new = self._join(entity, old.lane, self.is_diverted(old))  # type: ignore[assignment]
            new.insert(entity, key)
            new.touch()

    def _join(self, entity: Entity, lane: Any, diverted: bool = False) -> Line:
        line: Line | None
        link: Link
        key = _UNSETTLED if lane is None else lane
        inlet = self.outputs[lane.indices[0]].inlet if diverted else None
        if diverted:
            key = lane, inlet and inlet.sort(entity, False)
        elif self.sort is not None and lane is not None:
            key = lane, self.sort(entity, self._links(lane)), None
        line = self.lines.get(key)
        if line is None:
            links = self.outputs if lane is None else self._links(lane)
            if diverted:  # The Queue's own order is for those who still wait for their turn.
                order = inlet and (inlet.station.priority_order or Order(None))
            else:
                order = self.order_for(links)
            line = (
                Line(self.choices, links)
                if order is None
                else RankedLine(self.choices, links, order)
            )
            self.lines[key], line.key, line.router, line.lane = line, key, self, lane
            for link in links:
                self._by_link[link.index][line] = None
                if link.inlet is not None:
                    line.deferred = True
                    line.counted = line.counted or link.inlet.takes_loads
        if not line.size or line.counted or self.passes_gate or lane is None:
            self._try(line)
        entity.line = line
        self.size += 1
        return line

    def _links(self, lane: Lane) -> list[Link]:
        links: list[Link] | None = lane.links
        if links is None:
            links = lane.links = [self.outputs[n] for n in sorted(lane.indices)]
        return links

    def is_diverted(self, line: Line) -> bool:
        return type(line.key) is tuple and len(line.key) == 2

    def remove(self, entity: Entity) -> None:
        link: Link
        line: Line = entity.line
        entity.line = None
        line.remove(entity)
        self.size -= 1
        if self._settled:
            self._settled.pop(entity, None)
        if line.size:
            self._try(line)
        elif type(line.key) is tuple:  # There may be no end of different sorts.
            del self.lines[line.key]
            for link in line.links:
                del self._by_link[link.index][line]

    def take(self, entity: Entity, link: int) -> None:
        line: Line = entity.line
        lane = line.lane
        if line.key is _UNSETTLED:
            lane = self._settled.get(entity)
        self.remove(entity)
        if lane is not None and type(lane) is not Lane:
            lane.used(link, entity)
        if self.on_take is not None:
            self.on_take(entity)
        if len(self._by_link[link]) > 1 and self.outputs[link].inlet is None:
            self.retry(link)

    # Who is next

    def head(self, line: Line) -> Entity | None:
        """The one of a line that is free to go. The line's ``lane`` and ``links`` are then its."""
        entity = line.first()
        if self.gate is not True and entity is not None and not self.is_diverted(line):
            if not self.gate:
                return None
            if self.passes_gate:
                entity = next(self.free_to_go(line), None)
            elif not self.gate(entity):
                return None
        if line.key is _UNSETTLED and entity is not None:
            lane = self._settled.get(entity)
            if lane is None:
                lane = self._settled[entity] = self.settle(entity)
            if lane is not line.lane:
                line.lane, line.links = lane, self._links(lane)
        return entity

    def free_to_go(self, line: Line) -> Iterator[Entity]:
        """Those of a line whom no gate keeps in."""
        if self.gate is True or self.is_diverted(line):
            return iter(line)
        if self.called and not line.volatile:  # Any number who came since may rank before them.
            return (entity for entity in self.called if entity.line is line)
        return filter(self.gate, line) if self.gate else iter(())

    def heads(self) -> list[tuple[Entity, Line]]:
        """Longest ready first."""
        found = [(self.head(line), line) for line in self.lines.values() if line.size]
        return sorted([(e, line) for e, line in found if e is not None], key=lambda h: h[0].turn)

    def settled_on(self, link: Link) -> list[Entity]:
        """Those whose route is settled, and allows this link."""
        lines = [line for line in self._by_link[link.index] if line.key is not _UNSETTLED]
        heads = [entity for entity, lane in self._settled.items() if link.index in lane.indices]
        return [*heads, *chain(*lines)]

    def offer(self, link: int) -> Entity | None:
        line: Line
        best: Entity | None = None
        for line in self._by_link[link]:
            entity = self.head(line) if line.size else None
            if entity is None or (best is not None and best.turn < entity.turn):
                continue
            is_its_link = line.key is not _UNSETTLED or link in line.lane.indices
            if is_its_link and (len(line.links) == 1 or line.lane.allows(link)):
                best = entity
        return best

    def _try(self, line: Line) -> None:
        if line.deferred and line.size and (self.passes_gate or line.key is _UNSETTLED):
            line.touch()
        if (not line.deferred or line.key is _UNSETTLED) and line not in self._untried:
            self._untried.append(line)

    def retry(self, link: int = -1) -> None:
        line: Line
        for line in self.lines.values() if link < 0 else self._by_link[link]:
            if line.size and not line.deferred:
                self._try(line)
            elif line.size and (link < 0 or line.key is _UNSETTLED):
                line.touch()
                self._try(line)

    def shifts_changed(self) -> None:
        """Its route may now allow other links."""
        if self.size:
            self.choices.clock.actor.jump(self.choices.clock.now, self.offer_afresh, PULL)

    def offer_afresh(self) -> None:
        for offer in [offer for line in self.lines.values() for offer in line.offers]:
            offer.withdraw()
        self.send()

    def send(self) -> None:
        """Let all who wait try again."""
        self.retry()
        self.run.flow.hand_over(self.outputs[0].sender, None, None)

    def next_out(self) -> Entity | None:
        line: Line
        best_line: Line
        untried = self._untried
        while untried:
            best: Entity | None = None
            for line in untried:
                entity = self._sendable_head(line)
                if entity is not None and (best is None or entity.turn < best.turn):
                    best, best_line = entity, line
            if best is None:
                untried.clear()
                break
            link = self._open_link(best_line.lane, best_line.links, best)
            untried.remove(best_line)
            if link is not None:
                self.take(best, link.index)
                self.links[0] = link
                return best
            if self.overflow is not None and not self.choices.pending:
                self.remove(best)
                self.links[0] = self.overflow
                return best
        if self.overflow is not None and self.size and not self._is_overflowing:
            self._is_overflowing = True
            self.choices.afterwards(self.lose_one)
        return None

    def _sendable_head(self, line: Line) -> Entity | None:
        """Its head, unless it is for the allocator to say when that goes."""
        link: Link
        if not line.size or (line.deferred and line.key is not _UNSETTLED):
            return None
        if line.deferred and isinstance(line, RankedLine) and line.order.is_by_rank():
            return None
        entity = self.head(line)
        link = line.links[0]
        return entity if link.inlet is None else None

    def lose_one(self) -> None:
        """The choices of this instant have left the first in line with no way on."""
        self._is_overflowing = False
        if self.size and self.overflow is not None:
            entity = next(iter(self))
            self.remove(entity)
            self.run.flow.hand_over(self.overflow.sender, entity, self.overflow)


def _rank(entity: Entity) -> Any:
    return entity.line.rank(entity)
