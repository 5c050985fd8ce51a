"""Entry: a way in, for entities from Arrivals or from the user's own processes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

from flowmodel.engine.adapter import Behaviour, Done
from flowmodel.engine.lines import Junction, Line
from flowmodel.engine.node import Sender
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.routes import Settle
from flowmodel.records.trace import RECEIVE

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class WayIn(Sender):
    """An entity that has no open link waits here, or is lost."""

    _: KW_ONLY
    when_full: Literal["wait", "lose"] = "wait"

    def check(self) -> None:
        super().check()
        values.one_of(f"{self.label}: when_full", self.when_full, "wait", "lose")

    @property
    def most_ready(self) -> float:
        return math.inf if self.when_full == "wait" else 0


W = TypeVar("W", bound=WayIn)


class WayInStation(Station[W]):
    def wire(self) -> None:
        self._lost = self.run.way_out(self) if self.node.when_full == "lose" else None
        super().wire()

    def make_line(self, junction: Junction, settle: Settle) -> Line:
        line = super().make_line(junction, settle)
        line.overflow = self._lost
        return line

    def note_attributes(self, entity: Entity) -> None:
        for attribute in (entity.attributes or {}).items() if self.run.tracer else ():
            self.note("attribute", entity, attribute)


@dataclass(frozen=True, eq=False, repr=False)
class Entry(WayIn):
    """A way in, from Arrivals or from your own process with ``sim[name].put()``.

    Args:
        name: Unique in the model.
        when_full: Whether one that has no open link is to "wait" here, or we "lose" it.
        route: Which link an entity takes, if there are several.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    role: ClassVar = "door"

    def station(self, run: Run) -> Station[Any]:
        return EntryStation(self, run)


class _PutEntity(Entity, Done):
    """SimPy users write ``yield store.put(...)``, so what our ``put`` returns can be yielded."""

    __slots__ = ()


class EntryStation(WayInStation[Entry]):
    actions = (RECEIVE, None, None)

    def wire(self) -> None:
        super().wire()
        self.port.instant = True

    def put(self, attributes: Mapping[str, Any]) -> Entity:
        self.clock.sync()
        entity = _PutEntity(next(self.run.ids), self.run.view)
        entity.attributes = dict(attributes) or None
        if self.clock.busy:
            # A hand-over is under way, and must end before another begins (rule 2).
            self.actor.advance(0.0, entity)
        else:
            self.actor.resume(entity)
        return entity

    def behaviour(self) -> Behaviour:
        while True:
            entity = yield self.actor.timers
            self.note_attributes(entity)
            self.run.admit(self.port, entity)
            self.run.hand_over(self.port, entity)
