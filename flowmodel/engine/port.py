"""All that the hand-over knows of a component.

Every kind of component owns one Port instead of subclassing it. The hand-over then meets a
single slotted class, which keeps CPython's attribute caches warm.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any

from flowmodel.engine.adapter import Resource, Store
from flowmodel.entity import Entity


class Count:
    """How many are present, and the most that stayed longer than an instant after ``since``."""

    __slots__ = ("changed", "count", "peak")

    def __init__(self, since: float) -> None:
        self.count = self.peak = 0
        #: When a count above the peak last began, or ``since`` if that is later.
        self.changed = since

    def add(self, change: int, now: float) -> None:
        self.mind_peak(now)
        self.count += change

    def mind_peak(self, now: float) -> None:
        """Call this before a change, unless the count is within the peak before and after."""
        if now > self.changed:
            self.changed = now
            if self.count > self.peak:
                self.peak = self.count

    def peak_by(self, now: float) -> int:
        return max(self.peak, self.count) if now > self.changed else self.peak


class Port(Count):
    """A component's places, links and ready line, and what to call as entities pass."""

    __slots__ = (
        "advance",
        "capacity",
        "duration",
        "holder",
        "inputs",
        "instant",
        "last",
        "limited",
        "line",
        "number",
        "on_change",
        "on_enter",
        "on_leave",
        "on_ready",
        "on_reorder",
        "only",
        "open_output",
        "outputs",
        "places",
        "pulling",
        "pulls_oldest",
        "receive",
        "refills",
        "sole_input",
    )
    advance: Callable[[float, Entity], object]
    #: Takes an entity in, and says whether that made any entity ready.
    receive: Callable[[Entity], bool | None]

    def __init__(self, number: int, holder: Store | Resource, since: float) -> None:
        super().__init__(since)
        #: Its station's number, which is also the cause of a wait for a place here.
        self.number = number
        self.holder = holder
        #: The entities that have claimed a place: the store's items or the resource's users.
        self.places: dict[Entity, None] = holder.places
        self.capacity: float = holder.capacity
        self.limited = self.capacity < math.inf
        #: Whether one departure can free several places.
        self.refills = False
        self.pulling = False
        self.pulls_oldest = True
        self.last: Entity | None = None
        self.outputs: list[Link] = []
        #: The links that have this port as target, from senders that are not Paths.
        self.inputs: list[Link] = []
        #: The output, if entities take it one after another. ``line`` is then a deque or an
        #: Order, and otherwise a Line.
        self.only: Link | None = None
        self.line: Any = deque()
        #: ``only``, if it is always open and joining the line would do nothing else.
        self.open_output: Link | None = None
        #: The input, if there is just one and it is its sender's ``only``.
        self.sole_input: Link | None = None
        # An entity that comes in is ready at once, or after a duration, or goes to ``receive``.
        self.instant = False
        self.duration: Callable[[Entity], float] | None = None
        self.on_enter: Callable[[Entity], None] | None = None
        self.on_ready: Callable[[Entity], None] | None = None
        self.on_leave: Callable[[Entity, Link], None] | None = None
        #: Called when an entity that is in line is diverted, or with None when a gate may change.
        self.on_reorder: Callable[[Entity | None], None] | None = None
        #: Called when the count changes, though nobody entered or left by a link.
        self.on_change: Callable[[], None] | None = None

    def resize(self, capacity: float) -> None:
        self.holder.resize(capacity)
        self.capacity = capacity

    def make_ready(self, entity: Entity, now: float) -> None:
        """Stamp an entity and put it in line, without trying to send it yet (rule 4)."""
        entity.ready = now
        if self.on_ready is not None:
            self.on_ready(entity)
        self.line.append(entity)

    def watch(self, event: str, callback: Callable[..., object]) -> None:
        """Add a callback to ``on_enter`` or one of the others."""
        earlier = getattr(self, event)

        def both(*arguments: Any) -> None:
            earlier(*arguments)
            callback(*arguments)

        def both_leave(entity: Entity, link: Link) -> None:  # Quicker than through a tuple.
            earlier(entity, link)
            callback(entity, link)

        joined = both_leave if event == "on_leave" else both
        setattr(self, event, callback if earlier is None else joined)

    def awaited(self) -> list[tuple[Entity, Link]]:
        """The entities that are first in line, each with every link that it could take."""
        if not self.line:
            return []
        if self.only is not None:
            return [(next(iter(self.line)), self.only)]
        heads = self.line.heads()
        return [(entity, self.outputs[n]) for _, entity, lane in heads for n in lane.indices]


class Link:
    """A way out of ``sender``, into ``next``, for a place in ``target`` (rule 3)."""

    __slots__ = (
        "call",
        "cause",
        "claims",
        "code",
        "gate",
        "index",
        "next",
        "picks",
        "sender",
        "sort",
        "target",
    )

    def __init__(self, sender: Port, following: Port, target: Port, code: int) -> None:
        self.sender, self.next, self.target = sender, following, target
        self.claims = target.places
        #: How a visit that ends on this link is recorded, and what it last had to wait for.
        self.code, self.cause = code, target.number
        self.index = len(sender.outputs)
        #: A further condition for being open, where staff stand in for places.
        self.gate: Callable[[Entity], bool] | None = None
        #: Tells apart the entities for which the gate may differ.
        self.sort: Callable[[Entity], Hashable] | None = None
        #: Whether the target picks entities out of the sender's line, wherever they stand.
        self.picks = False
        #: Calls a carrier for an entity that has left the line, and says whether it can go at once.
        self.call: Callable[[Entity, Link], bool] | None = None
        sender.outputs.append(self)

    def is_open(self, entity: Entity) -> bool:
        return len(self.claims) < self.target.capacity and (self.gate is None or self.gate(entity))

    def offer(self) -> Entity | None:
        """The longest-ready entity that is free to go and may take this link."""
        line, only = self.sender.line, self.sender.only
        if not line:
            return None
        entity: Entity | None = line.offer(self) if only is None else next(iter(line))
        return entity if only is None or only is self else None

    def offers(self) -> list[tuple[Entity, float, int]]:
        """As ``Line.offers``."""
        line = self.sender.line
        if self.sender.only is None:
            return line.offers(self) if line else []
        entity = self.offer()
        return [] if entity is None else [(entity, entity.ready, entity.id)]

    def take(self, entity: Entity) -> None:
        """Take an entity out of the sender's line, to send it by this link."""
        if self.sender.only is None:
            self.sender.line.take(entity, self)
        else:
            self.sender.line.remove(entity)
