"""Batch and Unbatch: entities that travel as one, and part again."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel.engine.adapter import Behaviour, Timer
from flowmodel.engine.node import Puller
from flowmodel.engine.port import Link
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look
from flowmodel.inputs.quantities import Duration, check_quantity, duration_sampler

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Batch(Puller):
    """Gathers ``size`` entities into one, or fewer once the first has waited for ``timeout``.

    ``capacity`` limits how many it holds, in finished batches and in the one that is forming.
    """

    _: KW_ONLY
    size: int
    timeout: Duration | None = None
    capacity: int | None = None

    makes_batches: ClassVar = True

    def check(self) -> None:
        super().check()
        values.whole(f"{self.label}: size", self.size, 1)
        if self.timeout is not None:
            check_quantity(f"{self.label}: timeout", self.timeout)
        if values.places(f"{self.label}: capacity", self.capacity) < self.size:
            expected = f"at least the size, {self.size}"
            raise values.refusal(f"{self.label}: capacity", expected, self.capacity)

    @property
    def look(self) -> Look:
        return Look("batch", "Batch", f"makes batches of {int(self.size):,}")

    def station(self, run: Run) -> Station[Any]:
        return BatchStation(self, run)


class BatchStation(Station[Batch]):
    def wire(self) -> None:
        super().wire()
        timeout = self.node.timeout
        self._timeout = (
            None if timeout is None else duration_sampler(timeout, self.stream("timeout"))
        )
        self._gathered: list[Entity] = []
        self._timer: Timer | None = None
        self.port.receive = self._receive
        self.port.refills = True
        self.port.watch("on_leave", self._left)

    def _receive(self, entity: Entity) -> bool:
        self._gathered.append(entity)
        if len(self._gathered) == self.node.size:
            self._close()
            return True
        self.run.waits.begin(entity, self.number, self.number)
        if self._timeout is not None and self._timer is None:
            self._timer = self.actor.advance(self._timeout(entity), None)
        return False

    def _close(self) -> None:
        port, parts = self.port, self._gathered
        if self._timer is not None:
            self._timer.cancel()
        self._gathered, self._timer = [], None
        batch = Entity(parts[0].id, self.run.view)
        batch.parts, batch.created, batch.entered = parts, parts[0].created, parts[0].entered
        for part in parts:
            del port.places[part]
            self.run.waits.end(part)
        batch.paused = parts[0].paused
        port.places[batch] = None
        # The batch is one item in the store, but its members still take their room.
        port.resize(port.capacity - (len(parts) - 1))
        self.note("batch", batch, tuple(member.id for member in batch.members))
        port.make_ready(batch, self.clock.now)

    def _left(self, batch: Entity, link: Link) -> None:
        self.port.resize(self.port.capacity + len(batch.parts or ()) - 1)

    def behaviour(self) -> Behaviour:
        while True:
            yield self.actor.timers
            self._timer = None
            self._close()
            self.run.hand_over(self.port)

    def may_free_itself(self) -> bool:
        # A batch that can still close might take another link than the blocked ones.
        port = self.port
        walking_up = len(port.places) - len(port.line) - len(self._gathered)
        return port.only is None and (self._timer is not None or walking_up > 0)


@dataclass(frozen=True, eq=False, repr=False)
class Unbatch(Puller):
    """Splits a batch into what it was made of, in order. Any other entity passes through.

    With ``capacity``, it takes the next batch only while it holds fewer entities than that.
    """

    _: KW_ONLY
    capacity: int | None = None

    def check(self) -> None:
        super().check()
        values.places(f"{self.label}: capacity", self.capacity)

    @property
    def look(self) -> Look:
        return Look("batch", "Unbatch")

    def station(self, run: Run) -> Station[Any]:
        return UnbatchStation(self, run)


class UnbatchStation(Station[Unbatch]):
    def wire(self) -> None:
        super().wire()
        self.port.receive = self._receive

    def _receive(self, entity: Entity) -> bool:
        port, now = self.port, self.clock.now
        del port.places[entity]
        if entity.parts is not None:
            self.note("unbatch", entity, tuple(part.id for part in entity.parts))
        for part in entity.parts or [entity]:
            port.places[part] = None
            part.entered, part.paused = now, 0.0
            port.make_ready(part, now)
        return True
