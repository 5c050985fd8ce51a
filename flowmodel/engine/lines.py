"""Where ready entities wait when they do not all take one link in order (rules 4 and 7)."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Sized
from functools import partial
from heapq import heapify, heappop, heappush, merge
from itertools import chain, count
from typing import Any

from flowmodel.engine.port import Link, Port
from flowmodel.entity import Entity
from flowmodel.inputs.routes import Fork, Lane, Progress, Settle
from flowmodel.inputs.streams import Stream


class Junction:
    """A fork in a run: what a route may ask about the links."""

    def __init__(
        self,
        fork: Fork,
        port: Port,
        stream: Stream,
        claims: Callable[[str], Sized],
        progress: Progress,
    ) -> None:
        self.fork, self.stream, self.claims, self.progress = fork, stream, claims, progress
        self.links = port.outputs
        self.block = 0
        self.lanes = [Lane(self, (link.index,)) for link in self.links]

    def is_open(self, index: int, entity: Entity) -> bool:
        return self.links[index].is_open(entity)


class Order(OrderedDict[Entity, Any]):
    """Entities first in, first out, each with its turn. Like a deque, but any may drop out."""

    def __init__(self, turns: Iterator[int]) -> None:
        self.turns = turns

    def append(self, entity: Entity) -> None:
        self[entity] = next(self.turns)

    def popleft(self) -> Entity:
        entity = next(iter(self))
        del self[entity]
        return entity

    remove = OrderedDict.__delitem__

    def rank(self, entity: Entity) -> Any:
        """Lowest first, among all the orders that share these turns."""
        return self[entity]

    def rank_and_entity(self, entity: Entity) -> tuple[Any, Entity]:
        return self.rank(entity), entity

    def turn(self, entity: Entity) -> int:
        turn: int = self[entity]
        return turn


class NewestFirst(Order):
    __iter__ = OrderedDict.__reversed__

    def rank(self, entity: Entity) -> Any:
        return -self[entity]


class FreshOrder(Order):
    """Entities by a key that is worked out again each time, and then by arrival."""

    def __init__(self, turns: Iterator[int], key: Callable[[Entity], Any]) -> None:
        self.turns, self._key = turns, key

    def rank(self, entity: Entity) -> Any:
        return self._key(entity), self[entity]

    def __iter__(self) -> Iterator[Entity]:
        return iter(sorted(dict.__iter__(self), key=self.rank))


class KeyedOrder(Order):
    """Entities by a key, lowest first, and then by arrival. Each is kept with its heap entry."""

    def __init__(self, turns: Iterator[int], key: Callable[[Entity], Any]) -> None:
        self.turns, self._key = turns, key
        self._heap: list[tuple[Any, int, Entity]] = []

    def append(self, entity: Entity) -> None:
        # Those that dropped out stay in the heap until they come to the top or crowd it.
        if len(self._heap) > 2 * len(self) + 16:
            self._heap = list(dict.values(self))
            heapify(self._heap)
        self[entity] = entry = self._key(entity), next(self.turns), entity
        heappush(self._heap, entry)

    def turn(self, entity: Entity) -> int:
        turn: int = self[entity][1]
        return turn

    def __iter__(self) -> Iterator[Entity]:
        """Walks down the heap only as far as it is read."""
        heap, place = self._heap, 0
        if not self:
            return
        while self.get(heap[0][2]) is not heap[0]:
            heappop(heap)
        yield heap[0][2]
        frontier: list[tuple[tuple[Any, int, Entity], int]] = []
        while True:
            for child in range(2 * place + 1, min(2 * place + 3, len(heap))):
                heappush(frontier, (heap[child], child))
            if not frontier:
                return
            entry, place = heappop(frontier)
            if self.get(entry[2]) is entry:
                yield entry[2]


Head = tuple[Any, Entity, Lane]


class Line:
    """Every ready entity is free to go.

    They wait in groups, by lane and by what they need beyond it, so only the first of each group
    is ever looked at.
    """

    #: Whether who is first may change at any time.
    volatile = False

    def __init__(
        self, junction: Junction, settle: Settle, new_order: Callable[[], Order] | None = None
    ) -> None:
        self.junction, self.links, self.settle = junction, junction.links, settle
        #: The link for an entity that has no open one, if it is not to wait.
        self.overflow: Link | None = None
        #: Called as an entity is taken out to be sent, before its visit is recorded.
        self.on_take: Callable[[Entity, Link], None] | None = None
        self._turns: Iterator[int] = count()
        self._new_order = new_order or partial(Order, self._turns)
        self._sorts = any(link.sort for link in self.links)
        self._groups: dict[Hashable, tuple[Order, Lane]] = {}
        self._group_of: dict[Entity, Hashable] = {}

    def __len__(self) -> int:
        return len(self._group_of)

    def __iter__(self) -> Iterator[Entity]:
        return iter(self._group_of)

    def append(self, entity: Entity) -> None:
        self._join(self.settle(entity), entity).append(entity)

    def divert(self, entity: Entity, link: Link) -> None:
        """Make an entity free to go, by ``link`` and no other."""
        self._join(self.junction.lanes[link.index], entity).append(entity)

    def _join(self, lane: Lane, entity: Entity) -> Order:
        key: Hashable = lane
        if self._sorts:
            sorts = (self.links[index].sort for index in sorted(lane.indices))
            key = lane, *(sort(entity) for sort in sorts if sort)
        if key not in self._groups:
            self._groups[key] = self._new_order(), lane
        self._group_of[entity] = key
        return self._groups[key][0]

    def heads(self) -> Sequence[Head]:
        """The first entity of each group, longest ready first."""
        heads = []
        for order, lane in self._groups.values():
            entity = next(iter(order))
            heads.append((order.rank(entity), entity, lane))
        heads.sort()
        return heads

    def heads_that(self, may_go: Callable[[Entity], object]) -> list[Head]:
        firsts = (
            (next(filter(may_go, order), None), order, lane)
            for order, lane in self._groups.values()
        )
        return sorted(
            (order.rank(entity), entity, lane) for entity, order, lane in firsts if entity
        )

    def rank_for(self, entity: Entity, link: Link) -> Any:
        """The entity's rank in line, if it is here and may take ``link``, or else None."""
        if entity not in self._group_of:
            return None
        order, lane = self._groups[self._group_of[entity]]
        return order.rank(entity) if link.index in lane.indices else None

    def free_of(self, entities: Iterable[Entity]) -> Iterable[Entity]:
        """Those of them that no gate keeps in."""
        return entities

    def remove(self, entity: Entity) -> Lane | None:
        """Take an entity out, and give the lane that it was settled on."""
        key = self._group_of.pop(entity)
        order, lane = self._groups[key]
        del order[entity]
        if not order:
            del self._groups[key]
        return lane

    def take(self, entity: Entity, link: Link) -> None:
        lane = self.remove(entity)
        assert lane is not None
        lane.used(link.index, entity)
        if self.on_take is not None:
            self.on_take(entity, link)

    def take_sendable(self) -> tuple[Entity, Link] | tuple[None, None]:
        """Remove the longest-ready entity that has an open link."""
        while True:
            for _, entity, lane in self.heads():
                index = lane.choose(entity)
                if index is not None:
                    link = self.links[index]
                    self.remove(entity)
                    lane.used(index, entity)
                    if self.on_take is not None:
                        self.on_take(entity, link)
                    if link.call is None or link.call(entity, link):
                        return entity, link
                    break  # It waits for its carrier, and the next one tries.
                if self.overflow is not None:
                    self.remove(entity)
                    return entity, self.overflow
            else:
                return None, None

    def offer(self, link: Link) -> Entity | None:
        for _, entity, lane in self.heads():
            if link.index in lane.indices:
                return entity
        return None

    def offers(self, link: Link) -> list[tuple[Entity, float, int]]:
        """The first of each group that may take ``link``, with since when it ranks, and its id."""
        return [(e, e.ready, e.id) for _, e, lane in self.heads() if link.index in lane.indices]


class QueueLine(Line):
    """Only the head is free to go, along with any entity that has given up."""

    #: False while the queue's gate is shut for all, or a function that says so for each.
    gate: bool | Callable[[Entity], object] = True

    def __init__(self, junction: Junction, settle: Settle, new_order: Callable[[], Order]) -> None:
        super().__init__(junction, settle)
        self._order: Any = new_order()
        self._turns = self._order.turns
        self._settled: dict[Entity, Lane] = {}

    def __len__(self) -> int:
        return len(self._group_of) + len(self._order)

    def __iter__(self) -> Iterator[Entity]:
        return chain(self._order, self._group_of)

    def append(self, entity: Entity) -> None:
        self._order.append(entity)

    def divert(self, entity: Entity, link: Link) -> None:
        turn = self._order.turn(entity) if entity in self._order else next(self._turns)
        self._order.pop(entity, None)
        self._settled.pop(entity, None)
        self._join(self.junction.lanes[link.index], entity)[entity] = turn

    def heads(self) -> Sequence[Head]:
        gate = self.gate
        entity = next(iter(self._order), None) if gate else None
        if entity is None or not (gate is True or gate(entity)):  # type: ignore[operator]
            return super().heads() if self._groups else ()
        lane = self._settled.get(entity)
        if lane is None:
            lane = self._settled[entity] = self.settle(entity)
        if not self._groups:
            return ((0, entity, lane),)
        return sorted([(self._order.turn(entity), entity, lane), *super().heads()])

    def remove(self, entity: Entity) -> Lane | None:
        if self._order.pop(entity, None) is None:
            return super().remove(entity)
        return self._settled.pop(entity, None)


class OvertakingLine(Line):
    """All are free to go, in the queue's order, after any that have given up."""

    gate: bool | Callable[[Entity], object] = True
    #: Whether it has an order that the ranks of requests would not keep by themselves.
    has_own_order = True

    def __init__(self, junction: Junction, settle: Settle, new_order: Callable[[], Order]) -> None:
        super().__init__(junction, settle, new_order)
        self._gave_up = Line(junction, settle)

    def __len__(self) -> int:
        return len(self._group_of) + len(self._gave_up)

    def __iter__(self) -> Iterator[Entity]:
        ranked = (map(order.rank_and_entity, order) for order, _ in self._groups.values())
        return chain((entity for _, entity in merge(*ranked)), self._gave_up)

    def divert(self, entity: Entity, link: Link) -> None:
        if entity in self._group_of:
            self.remove(entity)
        self._gave_up.divert(entity, link)

    def heads(self) -> Sequence[Head]:
        gate = self.gate
        waiting = self.heads_that(gate) if callable(gate) else super().heads() if gate else ()
        return [*self._gave_up.heads(), *waiting] if self._gave_up else waiting

    def rank_for(self, entity: Entity, link: Link) -> Any:
        if entity in self._group_of:
            return super().rank_for(entity, link)
        return self._gave_up.rank_for(entity, link)

    def free_of(self, entities: Iterable[Entity]) -> Iterable[Entity]:
        gate = self.gate
        if gate is True or not (gate or self._gave_up):
            return entities if gate else ()
        return (e for e in entities if e not in self._group_of or (callable(gate) and gate(e)))

    def remove(self, entity: Entity) -> Lane | None:
        return super().remove(entity) if entity in self._group_of else self._gave_up.remove(entity)

    def offers(self, link: Link) -> list[tuple[Entity, float, int]]:
        """The first in order ranks as the one that has waited longest, and so on."""
        if not self.has_own_order:
            return super().offers(link)
        heads = self.heads()
        stamps = zip(heads, sorted((e.ready, e.id) for _, e, _ in heads), strict=True)
        return [(e, *stamp) for (_, e, lane), stamp in stamps if link.index in lane.indices]
