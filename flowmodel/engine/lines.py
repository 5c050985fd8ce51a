"""Where ready entities wait when they do not all take one link in order (rules 4 and 7)."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence, Sized
from heapq import heapify, heappop, heappush
from itertools import chain, count
from typing import Any

from flowmodel.engine.port import Link, Port
from flowmodel.entity import Entity
from flowmodel.inputs.routes import Fork, Lane, Route
from flowmodel.inputs.streams import Stream


class Junction:
    """A fork in a run: what a route may ask about the links."""

    def __init__(
        self,
        fork: Fork,
        port: Port,
        stream: Stream,
        claims: Callable[[str], Sized],
        progress: dict[Entity, dict[str, int]],
    ) -> None:
        self.fork, self.stream, self.claims, self.progress = fork, stream, claims, progress
        self.links = port.outputs
        self.block = 0
        self.lanes = [Lane(self, (link.index,)) for link in self.links]

    def is_open(self, index: int, entity: Entity) -> bool:
        return self.links[index].is_open(entity)


class Order(OrderedDict[Entity, int]):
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


class NewestFirst(Order):
    __iter__ = OrderedDict.__reversed__


class KeyedOrder(Order):
    """Entities by a key, lowest first, and then by arrival."""

    def __init__(self, turns: Iterator[int], key: Callable[[Entity], Any]) -> None:
        self.turns, self._key = turns, key
        self._heap: list[tuple[Any, int, Entity]] = []

    def _is_waiting(self, item: tuple[Any, int, Entity]) -> bool:
        return self.get(item[2]) == item[1]

    def append(self, entity: Entity) -> None:
        # Those that dropped out stay in the heap until they come to the top or crowd it.
        if len(self._heap) > 2 * len(self) + 16:
            self._heap = list(filter(self._is_waiting, self._heap))
            heapify(self._heap)
        self[entity] = turn = next(self.turns)
        heappush(self._heap, (self._key(entity), turn, entity))

    def __iter__(self) -> Iterator[Entity]:
        heap = self._heap
        while heap and self.get(heap[0][2]) != heap[0][1]:
            heappop(heap)
        return chain((heap[0][2],), self._behind_head()) if heap else iter(())

    def _behind_head(self) -> Iterator[Entity]:
        yield from (item[2] for item in sorted(filter(self._is_waiting, self._heap))[1:])


class Line:
    """Every ready entity is free to go. They wait by lane, so only the heads are ever looked at."""

    def __init__(self, junction: Junction, route: Route) -> None:
        self.junction = junction
        self.links = junction.links
        self.settle = route.settler(junction)
        #: The link for an entity that has no open one, if it is not to wait.
        self.overflow: Link | None = None
        self._lanes: dict[Lane, OrderedDict[Entity, int]] = {}
        self._lane_of: dict[Entity, Lane] = {}
        self._turns: Iterator[int] = count()

    def __len__(self) -> int:
        return len(self._lane_of)

    def __iter__(self) -> Iterator[Entity]:
        return iter(self._lane_of)

    def append(self, entity: Entity) -> None:
        self._join(self.settle(entity), next(self._turns), entity)

    def divert(self, entity: Entity, link: Link) -> None:
        """Make an entity free to go, by ``link`` and no other."""
        self._join(self.junction.lanes[link.index], next(self._turns), entity)

    def _join(self, lane: Lane, turn: int, entity: Entity) -> None:
        if lane not in self._lanes:
            self._lanes[lane] = OrderedDict()
        self._lanes[lane][entity] = turn
        self._lane_of[entity] = lane

    def heads(self) -> Sequence[tuple[Any, Entity, Lane]]:
        """The first entity of each lane, longest ready first."""
        heads = []
        for lane, waiting in self._lanes.items():
            entity = next(iter(waiting))
            heads.append((waiting[entity], entity, lane))
        heads.sort()
        return heads

    def remove(self, entity: Entity) -> Lane | None:
        """Take an entity out, and give the lane that it was settled on."""
        lane = self._lane_of.pop(entity)
        del self._lanes[lane][entity]
        if not self._lanes[lane]:
            del self._lanes[lane]
        return lane

    def take(self, entity: Entity, link: Link) -> None:
        lane = self.remove(entity)
        assert lane is not None
        lane.used(link.index, entity)

    def take_sendable(self) -> tuple[Entity, Link] | tuple[None, None]:
        """Remove the longest-ready entity that has an open link."""
        for _, entity, lane in self.heads():
            index = lane.choose(entity)
            if index is not None:
                self.remove(entity)
                lane.used(index, entity)
                return entity, self.links[index]
            if self.overflow is not None:
                self.remove(entity)
                return entity, self.overflow
        return None, None

    def offer(self, link: Link) -> Entity | None:
        for _, entity, lane in self.heads():
            if link.index in lane.indices:
                return entity
        return None


class QueueLine(Line):
    """Only the head is free to go, along with any entity that has given up."""

    def __init__(self, junction: Junction, route: Route, order: Order) -> None:
        super().__init__(junction, route)
        self._order, self._turns = order, order.turns
        self._settled: dict[Entity, Lane] = {}

    def __len__(self) -> int:
        return len(self._lane_of) + len(self._order)

    def __iter__(self) -> Iterator[Entity]:
        return chain(self._order, self._lane_of)

    def append(self, entity: Entity) -> None:
        self._order.append(entity)

    def divert(self, entity: Entity, link: Link) -> None:
        turn = self._order.pop(entity, None)
        self._settled.pop(entity, None)
        turn = next(self._turns) if turn is None else turn
        self._join(self.junction.lanes[link.index], turn, entity)

    def heads(self) -> Sequence[tuple[Any, Entity, Lane]]:
        if not self._order:
            return super().heads() if self._lanes else ()
        entity = next(iter(self._order))
        lane = self._settled.get(entity)
        if lane is None:
            lane = self._settled[entity] = self.settle(entity)
        head = (self._order[entity], entity, lane)
        return sorted([head, *super().heads()]) if self._lanes else (head,)

    def remove(self, entity: Entity) -> Lane | None:
        if self._order.pop(entity, None) is None:
            return super().remove(entity)
        return self._settled.pop(entity, None)
