"""Ready entities in single file: first in, first out, or by rank."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import Choices
from flowmodel.entity import Context, Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.quantities import Quantity, sampler
from flowmodel.inputs.streams import Stream


class Line:
    """First in, first out. Any entity may drop out, at no cost."""

    size: int
    choices: Choices
    #: The links that its head may take, and the lane of the route that chooses among them.
    links: list[Any]
    lane: Any
    #: The Router that it is one line of, if any, and its key there.
    router: Any
    key: Any
    #: Whether its head leaves by the allocator's choice, and the head's requests for that.
    deferred: bool
    offers: tuple[Any, ...]
    #: Whether those requests are out of date, and the next line of which that is so.
    stale: bool
    next_stale: Line | None
    #: Whether they depend on more than its head, and whether on more than who is in it.
    counted: bool
    volatile: bool
    #: Its head is at ``_start``. Compiled, a list is quicker than a deque.
    _entities: list[Any]
    _start: int
    #: Those that dropped out from behind the head, with how often they did.
    _gone: dict[Entity, int]
    __slots__ = declared()

    def __init__(self, choices: Choices, links: list[Any]) -> None:
        self.size, self.choices, self.links, self.offers = 0, choices, links, ()
        self.lane = self.router = self.key = self.next_stale = None
        self.deferred = self.stale = self.counted = self.volatile = False
        self._entities, self._start, self._gone = [], 0, {}

    def __iter__(self) -> Iterator[Entity]:
        gone = self._gone
        skipped: dict[Entity, int] = {}
        for place in range(self._start, len(self._entities)):
            entity = self._entities[place]
            if entity in gone and skipped.get(entity, 0) < gone[entity]:
                skipped[entity] = skipped.get(entity, 0) + 1
            else:
                yield entity

    def __len__(self) -> int:
        return self.size

    def add(self, entity: Entity) -> None:
        self._entities.append(entity)
        self.size += 1
        if self.deferred and (self.size == 1 or self.counted):
            self.touch()

    def first(self) -> Entity | None:
        return self._entities[self._start] if self.size else None

    def remove(self, entity: Entity) -> None:
        entities, gone = self._entities, self._gone
        self.size -= 1
        if entities[self._start] is entity:
            self._start += 1
            while gone and entities[self._start] in gone:
                skipped = entities[self._start]
                self._start += 1
                gone[skipped] -= 1
                if not gone[skipped]:
                    del gone[skipped]
        else:
            gone[entity] = gone.get(entity, 0) + 1
        if len(entities) > 2 * self.size + 32:
            self._entities = list(iter(self)) if gone else entities[self._start :]
            self._start, self._gone = 0, {}
        if self.deferred and (self.size or self.offers or self.counted):
            self.touch()

    def pop(self) -> Entity:
        """Take the head out."""
        entities, start = self._entities, self._start
        entity: Entity = entities[start]
        if self._gone or self.deferred or start > self.size + 30:
            self.remove(entity)
        else:
            self._start += 1
            self.size -= 1
        return entity

    def rank(self, entity: Entity) -> Any:
        """Lowest first, among the lines of one component."""
        return entity.turn

    def rerank(self) -> None:
        """Work its order out afresh, if that may have changed."""

    def touch(self) -> None:
        """Have the allocator look at its head again."""
        if not self.stale:
            self.stale = True
            choices = self.choices
            if choices.stale is None:
                choices.stale = self
            else:
                last: Line = choices.last_stale
                last.next_stale = self
            choices.last_stale = self
            if not choices.pending:
                choices.schedule()

    # What the hand-over asks. A Router has several lines, and so other answers.

    def offer(self, link: int) -> Entity | None:
        """The longest-ready entity that is free to go and may take the link of this index."""
        return self.first()

    def take(self, entity: Entity, link: int) -> None:
        """Take an entity out, to send it by a link."""
        self.remove(entity)

    def pass_or_add(self, entity: Entity) -> Any:
        """Give the link that one who finds nobody waiting takes at once, or else add it."""
        self.add(entity)

    def next_out(self) -> Entity | None:
        """Take out an entity that has an open link, which is then ``links[0]``."""
        raise NotImplementedError

    def retry(self, link: int = -1) -> None:
        """Let those who wait for a link, or for any, try again."""
        if self.deferred:
            self.touch()


class Key:
    """Works out an ``order`` or a ``priority`` for an entity, and checks it."""

    stream: Stream
    #: Whether the latest value depended on the time or the run.
    looked: bool
    #: The port whose priority it is, if any. A value that is drawn holds until the entity has left.
    port: Any
    _has_drawn: bool
    _function: Callable[[Entity], Any]
    _is_users: bool
    _numbers_only: bool
    _previous: Any
    __slots__ = declared()

    def __init__(self, spec: Any, stream: Stream, numbers_only: bool) -> None:
        self._is_users = callable(spec) and not isinstance(spec, Quantity)
        self._function = spec if self._is_users else sampler(spec, stream)
        self.stream, self._numbers_only = stream, numbers_only
        self.looked = self._has_drawn = False
        self.port = self._previous = None

    def of(self, entity: Entity) -> Any:
        context: Context = entity.context
        if self._has_drawn and (kept := entity.recall(self)) is not None:
            return kept
        outer, context.looked, context.drew = context.looked, False, False
        try:
            value = self._function(entity)
        except Exception as error:
            if not self._is_users:
                raise
            raised = f"{brief(self._function)} raised {type(error).__name__}"
            raise ModelError(f"{self.stream.context(entity)}: {raised}: {error}") from error
        self.looked, context.looked = context.looked, outer
        if context.drew and self.port is not None and not self.looked:
            self._keep(entity, value)
        if self._numbers_only:
            if (type(value) is int or type(value) is float) and -1e300 < value < 1e300:
                return value
            return values.finite(self.stream.context(entity), value)
        other, self._previous = value if self._previous is None else self._previous, value
        try:
            if other <= value or value <= other:
                return value
        except (TypeError, ValueError):
            pass
        raise ModelError(
            f"{self.stream.context(entity)} must be a value that can be ranked with the others, "
            f"such as a number; got {brief(value)}."
        )

    def _keep(self, entity: Entity, value: Any) -> None:
        entity.remember(self, value)
        if not self._has_drawn:
            self._has_drawn = True
            self.port.watch("on_leave", self.forget)

    def forget(self, entity: Entity, link: Any) -> None:
        entity.remember(self, None)


class Order:
    """How the lines of one component rank entities. With no key, that is by turn."""

    key: Key | None
    #: Whether keys are worked out afresh at each choice. None leaves that to what the key reads.
    reorder: bool | None
    #: Whether a key that reads the time or the run is refused.
    must_say: bool
    newest_first: bool
    #: Called with an entity and its key, and with whether the keys are about to be worked out.
    on_key: Callable[[Entity, Any], None] | None
    on_rerank: Callable[[bool], None] | None
    turns: int
    __slots__ = declared()

    def __init__(self, key: Key | None, reorder: bool | None = False) -> None:
        self.key, self.reorder, self.turns = key, reorder, 0
        self.must_say = self.newest_first = False
        self.on_key = self.on_rerank = None

    def is_by_rank(self) -> bool:
        return self.key is not None or self.newest_first

    def of(self, entity: Entity) -> Any:
        key = self.key
        if key is None:
            return -entity.turn if self.newest_first else 0
        value = key.of(entity)
        if key.looked and self.reorder is None:
            if self.must_say:
                raise ModelError(
                    f"{key.stream.where} reads the time or the state of the run, which change as "
                    "entities wait. Say reorder=True to work it out afresh at each choice, or "
                    "reorder=False to keep each entity's value on arrival."
                )
            self.reorder = True
        if self.on_key is not None:
            self.on_key(entity, value)
        return value


class RankedLine(Line):
    """Lowest key first, and then the earlier turn."""

    order: Order
    #: Those that dropped out stay in the heap until they come to the top or crowd it.
    _heap: list[tuple[Any, int, Entity]]
    _entries: dict[Entity, tuple[Any, int, Entity]]
    __slots__ = declared()

    def __init__(self, choices: Choices, links: list[Any], order: Order) -> None:
        Line.__init__(self, choices, links)
        self.order, self._heap, self._entries = order, [], {}

    def __iter__(self) -> Iterator[Entity]:
        """Walks down the heap only as far as it is read."""
        heap = self._heap
        frontier = [(heap[0], 0)] if heap else []
        while frontier:
            entry, place = heappop(frontier)
            if self._entries.get(entry[2]) is entry:
                yield entry[2]
            for child in range(2 * place + 1, min(2 * place + 3, len(heap))):
                heappush(frontier, (heap[child], child))

    def add(self, entity: Entity) -> None:
        order = self.order
        if self.router is None:
            order.turns += 1
            entity.turn = order.turns
        if order.reorder:
            self._entries[entity] = 0, entity.turn, entity  # It is ranked before it is needed.
            self.size += 1
            self.volatile = True
            self.touch()
        else:
            self.insert(entity, order.of(entity))

    def insert(self, entity: Entity, key: Any) -> None:
        self._entries[entity] = entry = key, entity.turn, entity
        heappush(self._heap, entry)
        self.size += 1
        if self.deferred and (self._heap[0] is entry or self.counted or self.order.reorder):
            self.touch()

    def first(self) -> Entity | None:
        return self._heap[0][2] if self._heap else None

    def pop(self) -> Entity:
        entity: Entity = self._heap[0][2]
        self.remove(entity)
        return entity

    def remove(self, entity: Entity) -> None:
        heap, entries = self._heap, self._entries
        del entries[entity]
        self.size -= 1
        if len(heap) > 2 * self.size + 16:
            heap[:] = [entry for entry in heap if entries.get(entry[2]) is entry]
            heapify(heap)
        while heap:
            top: tuple[Any, int, Entity] = heap[0]
            if entries.get(top[2]) is top:
                break
            heappop(heap)
        if self.deferred and (self.size or self.offers or self.counted):
            self.touch()

    def rank(self, entity: Entity) -> Any:
        return self._entries[entity][:2]

    def head_key(self) -> Any:
        return self._heap[0][0]

    def rerank(self) -> None:
        order = self.order
        if not order.reorder:
            return
        if order.on_rerank is not None:
            order.on_rerank(True)
        self._entries = {
            entity: (order.of(entity), entity.turn, entity) for entity in self._entries
        }
        if order.on_rerank is not None:
            order.on_rerank(False)
        self._heap = list(self._entries.values())
        heapify(self._heap)
        self.volatile = True
