"""All that the hand-over knows of a component.

Every kind of component owns one Port instead of subclassing it. The hand-over then meets a
single slotted class, which keeps CPython's attribute caches warm.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from flowmodel.engine.adapter import Resource, Store
from flowmodel.entity import Entity


class Count:
    """How many are present, and the most that stayed longer than an instant after ``since``."""

    __slots__ = ("changed", "count", "peak", "since")

    def __init__(self, since: float) -> None:
        self.count = self.peak = 0
        self.changed = -math.inf
        self.since = since

    def add(self, change: int, now: float) -> None:
        if self.count > self.peak and now > self.changed and now > self.since:
            self.peak = self.count
        self.count += change
        self.changed = now

    def peak_by(self, now: float) -> int:
        lasted = now > self.changed and now > self.since
        return max(self.peak, self.count) if lasted else self.peak


class Port(Count):
    """A component's places, links and ready line, and what to call as entities pass."""

    __slots__ = (
        "advance",
        "capacity",
        "duration",
        "holder",
        "inputs",
        "instant",
        "limited",
        "line",
        "name",
        "on_enter",
        "on_leave",
        "on_ready",
        "only",
        "outputs",
        "places",
        "pulling",
        "pulls_oldest",
        "receive",
        "refills",
        "sole_input",
    )
    advance: Callable[[float, Entity], None]
    #: Takes an entity in, and says whether that made any entity ready.
    receive: Callable[[Entity], bool | None]

    def __init__(self, name: str, holder: Store | Resource, since: float) -> None:
        super().__init__(since)
        self.name = name
        self.holder = holder
        #: The entities that have claimed a place: the store's items or the resource's users.
        self.places: dict[Entity, None] = holder.places
        self.capacity: float = holder.capacity
        self.limited = self.capacity < math.inf
        #: Whether one departure can free several places.
        self.refills = False
        self.pulling = False
        self.pulls_oldest = True
        self.outputs: list[Link] = []
        #: The links that have this port as target, from senders that are not Paths.
        self.inputs: list[Link] = []
        #: The output, if every entity takes it in order of readiness. ``line`` is then a deque,
        #: and otherwise a Line.
        self.only: Link | None = None
        self.line: Any = deque()
        #: The input, if there is just one and it is its sender's ``only``.
        self.sole_input: Link | None = None
        # An entity that comes in is ready at once, or after a duration, or goes to ``receive``.
        self.instant = False
        self.duration: Callable[[Entity], float] | None = None
        self.on_enter: Callable[[Entity], None] | None = None
        self.on_ready: Callable[[Entity], None] | None = None
        self.on_leave: Callable[[Entity, Link], None] | None = None

    def resize(self, capacity: float) -> None:
        self.holder.resize(capacity)
        self.capacity = capacity

    def make_ready(self, entity: Entity, now: float) -> None:
        """Stamp an entity and put it in line, without trying to send it yet (rule 4)."""
        entity.ready = now
        if self.on_ready is not None:
            self.on_ready(entity)
        self.line.append(entity)

    def watch(self, event: str, callback: Callable[..., None]) -> None:
        """Add a callback to ``on_enter``, ``on_ready`` or ``on_leave``."""
        earlier = getattr(self, event)

        def both(*arguments: Any) -> None:
            earlier(*arguments)
            callback(*arguments)

        setattr(self, event, callback if earlier is None else both)


class Link:
    """A way out of ``sender``, into ``next``, for a place in ``target`` (rule 3)."""

    __slots__ = ("claims", "code", "gate", "index", "next", "sender", "target")

    def __init__(self, sender: Port, following: Port, target: Port, code: int) -> None:
        self.sender, self.next, self.target = sender, following, target
        self.claims = target.places
        #: How a visit that ends on this link is recorded.
        self.code = code
        self.index = len(sender.outputs)
        #: A further condition for being open, where staff stand in for places.
        self.gate: Callable[[Entity], bool] | None = None
        sender.outputs.append(self)

    def is_open(self, entity: Entity) -> bool:
        return len(self.claims) < self.target.capacity and (self.gate is None or self.gate(entity))
