"""Batch and Unbatch: entities that travel as one, and part again."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel.engine.adapter import Behaviour, Timer
from flowmodel.engine.flow.port import Link
from flowmodel.engine.node import Puller
from flowmodel.engine.resources import holdings
from flowmodel.engine.station import Station
from flowmodel.entity import Entity, batch_of
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look
from flowmodel.inputs.needs import Amount
from flowmodel.inputs.quantities import (
    Duration,
    check_quantity,
    checked_sampler,
    duration_sampler,
    kind_reader,
    maybe_endless,
)

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Batch(Puller):
    """Gathers entities into one, which travels as a whole until an Unbatch.

    Args:
        name: Unique in the model.
        size: How many close a batch: a number, or a By, function or distribution for its first.
        timeout: How long after its first came in a batch closes anyway.
        by: An attribute whose value all of a batch must share.
        capacity: How many it holds, in finished batches and in those that are forming.
        route: Which link a batch takes, if there are several.
        pull: Which input a free place takes from: the "oldest" entity, or the "first" input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    _: KW_ONLY
    size: Amount | None = None
    timeout: Duration | None = None
    by: str | None = None
    capacity: int | None = None

    makes_batches: ClassVar = True

    def check(self) -> None:
        super().check()
        values.places(f"{self.label}: capacity", self.capacity)
        if self.size is not None:
            check_quantity(f"{self.label}: size", self.size, self.check_size)
        if self.timeout is not None:
            check_quantity(f"{self.label}: timeout", self.timeout, maybe_endless)
        if self.size is None and self.timeout in (None, math.inf):
            raise ModelError(f"{self.label}: no batch would ever close. Give size= or timeout=.")
        if self.by is not None:
            values.text(f"{self.label}: by", self.by)

    def check_size(self, where: str, size: Any) -> int:
        if values.whole(where, size, 1) > (self.places or math.inf):
            raise values.refusal(where, f"at most the capacity, {self.capacity}", size)
        return int(size)

    @property
    def look(self) -> Look:
        size = f" of {int(self.size):,}" if isinstance(self.size, int | float) else ""
        return Look(
            "batch", "Batch", f"makes batches{size}" + (f" by {self.by}" if self.by else "")
        )

    def station(self, run: Run) -> Station:
        return BatchStation(self, run)


@dataclass(eq=False)
class _Forming:
    kind: Hashable
    size: float
    parts: list[Entity]
    timer: Timer | None = None


class BatchStation(Station):
    def wire(self) -> None:
        super().wire()
        node = self.node
        timeout = math.inf if node.timeout is None else node.timeout
        self._timeout = duration_sampler(timeout, self.stream("timeout"), maybe_endless)
        self._size = node.size and checked_sampler(node.size, self.stream("size"), node.check_size)
        self._kind_of = node.by and kind_reader(node.by, self.stream("by"))
        self._forming: dict[Hashable, _Forming] = {}
        self.port.refills = self.port.sees_leaving = True

    def behaviour(self) -> Behaviour:
        """A timer brings a batch whose time is up."""
        while True:
            forming = yield self.actor.timers
            self._close(forming)
            self.flow.hand_over(self.port, None, None)

    def receive(self, entity: Entity) -> bool:
        age = self.clock.now - entity.entered if entity.entered < self.run.origin else 0.0
        kind = self._kind_of(entity) if self._kind_of else None
        if kind not in self._forming:
            self._forming[kind] = _Forming(kind, self._size(entity) if self._size else math.inf, [])
        forming = self._forming[kind]
        forming.parts.append(entity)
        if len(forming.parts) == forming.size:
            if forming.timer is not None:
                forming.timer.cancel()
            self._close(forming)
            return True
        self.waits.begin(entity, self.number, self.number)
        if len(forming.parts) == 1 and (timeout := self._timeout(entity)) < math.inf:
            forming.timer = self.actor.advance(max(timeout - age, 0.0), forming)
        return False

    def _close(self, forming: _Forming) -> None:
        port, parts = self.port, self._forming.pop(forming.kind).parts
        for part in parts:
            del port.places[part]
            self.waits.end(part)
        batch = batch_of(parts)
        port.places[batch] = None
        # The batch is one item in the store, but its members still take their room.
        port.resize(port.capacity - (len(parts) - 1))
        self.note("batch", batch, tuple(member.id for member in batch.members))
        port.make_ready(batch, self.clock.now)

    def left(self, entity: Entity, link: Link) -> None:
        self.port.resize(self.port.capacity + len(entity.parts or ()) - 1)

    def may_free_itself(self) -> bool:
        # A batch that can still close might take another link than the blocked ones.
        port, forming = self.port, self._forming.values()
        walking_up = len(port.places) - port.line.size - sum(len(each.parts) for each in forming)
        return port.only is None and (any(each.timer for each in forming) or walking_up > 0)


@dataclass(frozen=True, eq=False, repr=False)
class Unbatch(Puller):
    """Splits a batch into what it was made of, in order. Any other entity passes through.

    Args:
        name: Unique in the model.
        capacity: It takes the next batch only while it holds fewer entities than this.
        route: Which link each part takes, if there are several.
        pull: Which input a free place takes from: the "oldest" entity, or the "first" input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    _: KW_ONLY
    capacity: int | None = None

    look = Look("batch", "Unbatch")
    most_ready = math.inf

    def check(self) -> None:
        super().check()
        values.places(f"{self.label}: capacity", self.capacity)

    def station(self, run: Run) -> Station:
        return UnbatchStation(self, run)


class UnbatchStation(Station):
    def receive(self, entity: Entity) -> bool:
        port, now = self.port, self.clock.now
        del port.places[entity]
        if entity.parts is not None:
            holdings.pass_on(entity, entity.parts[0])
            self.note("unbatch", entity, tuple(part.id for part in entity.parts))
        for part in entity.parts or [entity]:
            port.places[part] = None
            part.entered, part.paused = min(now, entity.entered), 0.0
            part.gave_up = entity.gave_up
            port.make_ready(part, now)
        return True
