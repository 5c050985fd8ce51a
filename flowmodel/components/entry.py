"""Entry: a way in, for entities from Arrivals or from the user's own processes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from flowmodel.engine.adapter import Behaviour, Done
from flowmodel.engine.node import Sender
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.routes import FirstOpen, RoundRobin, Shortest
from flowmodel.records.trace import RECEIVE

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class WayIn(Sender):
    """An entity that has no open link waits here, or is lost."""

    _: KW_ONLY
    when_full: Literal["wait", "lose"] | None = None

    def check(self) -> None:
        super().check()
        if self.when_full is not None:
            values.one_of(f"{self.label}: when_full", self.when_full, "wait", "lose")

    def check_in(self, network: Network) -> None:
        targets = [network[name] for _, name in network.forks[self.name].links]
        takes_any = isinstance(network.routes[self.name], RoundRobin | FirstOpen | Shortest)
        if self.when_full or (takes_any and any(target.is_always_open for target in targets)):
            return
        for target in targets:
            if target.places and getattr(target, "patience", None) is not None:
                raise ModelError(
                    f"{self.label}: those who find {target.label} full would wait outside it, "
                    'where their patience does not run. Say when_full="lose" to turn them away, '
                    'or when_full="wait" if they do wait.'
                )

    @property
    def most_ready(self) -> float:
        return 0 if self.when_full == "lose" else math.inf


@dataclass(frozen=True, eq=False, repr=False)
class Entry(WayIn):
    """A way in, from Arrivals or from your own process with ``sim[name].put()``.

    Args:
        name: Unique in the model.
        when_full: Whether one with no open link is to "wait" here, the default, or we "lose" it.
        route: Which link an entity takes, if there are several.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    role: ClassVar = "door"

    def station(self, run: Run) -> Station:
        return EntryStation(self, run)


class _PutEntity(Entity, Done):
    """SimPy users write ``yield store.put(...)``, so what our ``put`` returns can be yielded."""

    __slots__ = ()


class EntryStation(Station):
    def __init__(self, node: Entry, run: Run) -> None:
        super().__init__(node, run)
        self.actions, self.port.instant = (RECEIVE, None, None), True

    def put(self, attributes: Mapping[str, Any]) -> Entity:
        entity = _PutEntity(self.flow.new_entity().id, self.run.view, self.clock.sync())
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
            self.flow.admit(self.port, entity)
            self.flow.hand_over(self.port, entity, None)
