"""All that the hand-over knows of a component.

Every kind of component owns one Port instead of subclassing it. Uncompiled, the hand-over then
meets a single class, which keeps CPython's attribute caches warm.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import Actor, Choices
from flowmodel.engine.flow.line import Line
from flowmodel.entity import Entity


class Count:
    """How many are present, and the most that stayed longer than an instant after ``since``."""

    count: int
    peak: int
    #: When a count above the peak last began, or ``since`` if that is later.
    changed: float
    __slots__ = declared()

    def __init__(self, since: float) -> None:
        self.count = self.peak = 0
        self.changed = since

    def add(self, change: int, now: float) -> None:
        if now > self.changed:
            self.changed = now
            if self.count > self.peak:
                self.peak = self.count
        self.count += change

    def peak_by(self, now: float) -> int:
        return max(self.peak, self.count) if now > self.changed else self.peak


class Owner:
    """What the hand-over calls on a component. A flag on its port says if there is need."""

    __slots__ = ()

    def receive(self, entity: Entity) -> bool:
        """Take an entity in, and say whether that put any entity in line."""
        raise NotImplementedError

    def reserve(self, entity: Entity, link: Link) -> None:
        """An entity has claimed a place, and may still have a way to go."""

    def lined_up(self, entity: Entity) -> None:
        """A ready entity is about to join the line."""

    def left(self, entity: Entity, link: Link) -> None:
        """An entity has left, and nobody has yet been pulled in its place."""

    def create(self, entity: Entity) -> None:
        """An entity that stood in line before it existed is about to be sent."""

    def on_called(self, entity: Entity) -> None:
        """A ready entity has left the line, and keeps its place until its carrier is there."""

    def stocks(self) -> list[Any]:
        """Those that its entities use up."""
        return []

    def leads_to(self, stock: Any) -> bool:
        """Whether all who come here ask for a stock, here or after waiting in line."""
        return False


class Port(Count):
    """A component's places, links and ready line, and what to call as entities pass."""

    owner: Owner
    actor: Actor
    #: Its station's number, which is also the cause of a wait for a place here.
    number: int
    #: The SimPy store or resource. The entities that have claimed a place are its items or users.
    holder: Any
    places: dict[Entity, None]
    capacity: float
    limited: bool
    #: Whether there is room for this entity in particular, if that depends on it.
    accepts: Callable[[Entity], bool] | None
    #: Whether one departure can free several places.
    refills: bool
    pulling: bool
    pulls_oldest: bool
    #: The need for a place here, once places are given out by the allocator and not by pulling.
    ranked: Any
    last: Entity | None
    outputs: list[Link]
    #: The links that have this port as target, from senders that are not Paths.
    inputs: list[Link]
    #: The output, if entities take it one after another. Otherwise ``line`` is a Router.
    only: Link | None
    line: Line
    #: An entity that comes in is ready at once, or after a duration, or goes to ``receive``.
    instant: bool
    duration: Callable[[Entity], float] | None
    #: Whether its visits have a server's number. Servers that are all alike are only numbers.
    numbered: bool
    idle_servers: deque[int] | None
    # Which of its owner's methods to call.
    reserves: bool
    sees_lining_up: bool
    sees_leaving: bool
    # For the trace, hooks and the like.
    on_enter: Callable[[Entity], None] | None
    on_ready: Callable[[Entity], None] | None
    on_leave: Callable[[Entity, Link], None] | None
    #: Called when the count changes, though nobody entered or left by a link.
    on_change: Callable[[], None] | None
    __slots__ = declared()

    def __init__(self, number: int, holder: Any, choices: Choices, since: float) -> None:
        Count.__init__(self, since)
        self.number, self.holder, self.places = number, holder, holder.places
        self.capacity = holder.capacity
        self.limited, self.pulls_oldest = self.capacity < math.inf, True
        self.refills = self.pulling = self.instant = self.numbered = False
        self.reserves = self.sees_lining_up = self.sees_leaving = False
        self.outputs, self.inputs, self.line = [], [], Line(choices, [])
        self.accepts = self.ranked = self.last = self.only = None
        self.duration = self.idle_servers = None
        self.on_enter = self.on_ready = self.on_leave = self.on_change = None

    def resize(self, capacity: float) -> None:
        self.holder.resize(capacity)
        self.capacity = capacity

    def has_room(self, entity: Entity) -> bool:
        return len(self.places) < self.capacity and (self.accepts is None or self.accepts(entity))

    def make_ready(self, entity: Entity, now: float) -> None:
        """Stamp an entity and put it in line, without trying to send it yet (rule 4)."""
        entity.ready = now
        if self.on_ready is not None:
            self.on_ready(entity)
        if self.sees_lining_up:
            self.owner.lined_up(entity)
        self.line.add(entity)

    def watch(self, event: str, callback: Callable[..., object]) -> None:
        """Add a callback to ``on_enter`` or one of the others."""
        earlier = getattr(self, event)

        def both(*arguments: Any) -> None:
            earlier(*arguments)
            callback(*arguments)

        setattr(self, event, callback if earlier is None else both)


class Link:
    """A way out of ``sender``, into ``next``, for a place in ``target`` (rule 3)."""

    sender: Port
    next: Port
    target: Port
    #: Its position among its sender's outputs, and among its target's inputs.
    index: int
    rank: int
    #: How a visit that ends on this link is recorded, and what it last had to wait for.
    code: int
    cause: int
    #: Whether an entity claims its place in the target by it, as it has not already on a Path.
    claims: bool
    #: The Inlet that admits entities by it, if that is the allocator's choice.
    inlet: Any
    __slots__ = declared()

    def __init__(self, sender: Port, following: Port, target: Port, code: int) -> None:
        self.sender, self.next, self.target = sender, following, target
        self.index, self.code, self.cause = len(sender.outputs), code, target.number
        self.claims, self.inlet, self.rank = True, None, 0
        sender.outputs.append(self)
