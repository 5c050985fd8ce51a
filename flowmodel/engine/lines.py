"""Where ready entities wait when they do not all take one link in order (rules 4 and 7)."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence, Sized
from heapq import heapify, heappop, heappush
from itertools import count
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


class Line:
    """Every ready entity is free to go. They wait by lane, so only the heads are ever looked at."""

    def __init__(self, junction: Junction, route: Route) -> None:
        self.junction = junction
        self.links = junction.links
        self.settle = route.settler(junction)
        #: The link for an entity that has no open one, if it is not to wait.
        self.overflow: Link | None = None
        self._lanes: dict[Lane, deque[tuple[int, Entity]]] = {}
        self._turns = count()
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Entity]:
        return (entity for waiting in self._lanes.values() for _, entity in waiting)

    def append(self, entity: Entity) -> None:
        self._join(self.settle(entity), next(self._turns), entity)

    def divert(self, entity: Entity, link: Link) -> None:
        """Make an entity free to go, by ``link`` and no other."""
        self._join(self.junction.lanes[link.index], next(self._turns), entity)

    def _join(self, lane: Lane, turn: int, entity: Entity) -> None:
        if lane not in self._lanes:
            self._lanes[lane] = deque()
        self._lanes[lane].append((turn, entity))
        self._size += 1

    def heads(self) -> Sequence[tuple[int, Entity, Lane]]:
        """The first entity of each lane, longest ready first."""
        heads = [(*waiting[0], lane) for lane, waiting in self._lanes.items()]
        heads.sort()
        return heads

    def _remove(self, entity: Entity, lane: Lane) -> None:
        self._lanes[lane].popleft()
        self._size -= 1
        if not self._lanes[lane]:
            del self._lanes[lane]

    def take_sendable(self) -> tuple[Entity, Link] | tuple[None, None]:
        """Remove the longest-ready entity that has an open link."""
        for _, entity, lane in self.heads():
            index = lane.choose(entity)
            if index is not None:
                lane.used(index, entity)
                self._remove(entity, lane)
                return entity, self.links[index]
            if self.overflow is not None:
                self._remove(entity, lane)
                return entity, self.overflow
        return None, None

    def offer(self, link: Link) -> tuple[Entity, Lane] | None:
        """The longest-ready entity that is free to go and may take ``link``."""
        for _, entity, lane in self.heads():
            if link.index in lane.indices:
                return entity, lane
        return None

    def take(self, link: Link) -> None:
        """Remove the entity that ``offer`` gives."""
        offered = self.offer(link)
        assert offered is not None
        entity, lane = offered
        lane.used(link.index, entity)
        self._remove(entity, lane)


class Order:
    """Entities first in, first out or last in, first out; any of them may drop out."""

    def __init__(self, newest_first: bool = False) -> None:
        self.turns: OrderedDict[Entity, int] = OrderedDict()
        self._from_head: Callable[[Any], Iterator[Entity]] = reversed if newest_first else iter

    def add(self, entity: Entity, turn: int) -> None:
        self.turns[entity] = turn

    def head(self) -> Entity:
        return next(self._from_head(self.turns))


class KeyedOrder(Order):
    """Entities by a key, lowest first, and then by arrival."""

    def __init__(self, key: Callable[[Entity], Any]) -> None:
        super().__init__()
        self._key = key
        self._heap: list[tuple[Any, int, Entity]] = []

    def _is_waiting(self, item: tuple[Any, int, Entity]) -> bool:
        return self.turns.get(item[2]) == item[1]

    def add(self, entity: Entity, turn: int) -> None:
        # Those that dropped out stay in the heap until they come to the top or crowd it.
        if len(self._heap) > 2 * len(self.turns) + 16:
            self._heap = list(filter(self._is_waiting, self._heap))
            heapify(self._heap)
        super().add(entity, turn)
        heappush(self._heap, (self._key(entity), turn, entity))

    def head(self) -> Entity:
        while not self._is_waiting(self._heap[0]):
            heappop(self._heap)
        return self._heap[0][2]


class QueueLine(Line):
    """Only the head is free to go, along with any entity that has given up."""

    def __init__(self, junction: Junction, route: Route, order: Order) -> None:
        super().__init__(junction, route)
        self._order = order
        self._settled: dict[Entity, Lane] = {}

    def __len__(self) -> int:
        return self._size + len(self._order.turns)

    def __iter__(self) -> Iterator[Entity]:
        yield from super().__iter__()
        yield from self._order.turns

    def append(self, entity: Entity) -> None:
        self._order.add(entity, next(self._turns))

    def divert(self, entity: Entity, link: Link) -> None:
        turn = self._order.turns.pop(entity, None)
        self._settled.pop(entity, None)
        turn = next(self._turns) if turn is None else turn
        self._join(self.junction.lanes[link.index], turn, entity)

    def heads(self) -> Sequence[tuple[int, Entity, Lane]]:
        if not self._order.turns:
            return super().heads()
        entity = self._order.head()
        lane = self._settled.get(entity)
        if lane is None:
            lane = self._settled[entity] = self.settle(entity)
        head = (self._order.turns[entity], entity, lane)
        return sorted([head, *super().heads()]) if self._size else (head,)

    def _remove(self, entity: Entity, lane: Lane) -> None:
        if self._settled.pop(entity, None) is None:
            super()._remove(entity, lane)
        else:
            del self._order.turns[entity]
