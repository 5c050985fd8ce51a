"""Exit: ends an entity's stay."""

from __future__ import annotations

from collections import deque
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import simpy

from flowmodel.engine.adapter import Behaviour, succeed_now
from flowmodel.engine.node import Node
from flowmodel.engine.station import Station, WayOut
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.records.totals import LOST
from flowmodel.records.trace import RECEIVE

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Exit(Node):
    """Always open. An entity that comes in has left the system, and gives back all that it holds.

    Args:
        name: Unique in the model.
        lost: Whether those who end here count as lost, as scrap does, and not as throughput.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Leave it out: nothing leaves an Exit, so use ``on_enter``.
    """

    _: KW_ONLY
    lost: bool = False

    role: ClassVar = "exit"

    def check(self) -> None:
        values.one_of(f"{self.label}: lost", self.lost, False, True)
        if self.on_leave is not None:
            raise ModelError(f"{self.label}: nothing leaves an Exit. Use on_enter, not on_leave.")

    def station(self, run: Run) -> Station:
        return ExitStation(self, run)


class ExitStation(Station):
    def __init__(self, node: Exit, run: Run) -> None:
        super().__init__(node, run)
        self.actions = RECEIVE, None, None
        self._way_out = WayOut(self, self.port, self.code | LOST * node.lost)
        self._awaited: simpy.Event | None = None
        self._unannounced: deque[Entity] = deque()

    def wire(self) -> None:
        if self.run.network.has_pieces:
            # Pieces have no stay in the system from which to tell their visits here.
            self.port.watch("on_enter", partial(self.log_visit, self._way_out.code))

    def next_exit(self) -> simpy.Event:
        self._way_out.on_gone = self._announce
        if self._awaited is None:
            self._awaited = simpy.Event(self.clock.env)
        return self._awaited

    def _announce(self, entity: Entity) -> None:
        if self._awaited is not None or self._unannounced:
            if not self._unannounced:
                self.actor.advance(0.0, None)
            self._unannounced += entity.members

    def behaviour(self) -> Behaviour:
        # One turn for each departure lets a listener wait again in between, and so miss none.
        while True:
            yield self.actor.timers
            awaited, self._awaited = self._awaited, None
            if awaited is not None:
                succeed_now(awaited, self._unannounced[0])
            self._unannounced.popleft()
            if self._unannounced:
                self.actor.advance(0.0, None)
