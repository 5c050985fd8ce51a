"""Conveyor: a belt that holds what it carries."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import Behaviour, Store, Timer
from flowmodel.engine.node import Puller
from flowmodel.engine.port import Link
from flowmodel.engine.station import Station
from flowmodel.engine.team import GIVE_OUT
from flowmodel.engine.track import RigidTrack, Track
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.looks import Look, Motion

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

# A gap opens after a change of shift but before ordinary timers (priority 1), so that an item
# which comes at that very instant finds the start clear.
_GAP = (GIVE_OUT + 1) / 2


@dataclass(frozen=True, eq=False, repr=False)
class Conveyor(Puller):
    """A belt that carries items to its end, where they wait. When full, it blocks its sender.

    Args:
        name: Unique in the model.
        length: From end to end, in any unit of length.
        speed: In that unit for each unit of time.
        spacing: The length that an item takes up. The next gets on when the last is this far along.
        accumulating: Whether items close up behind a blocked head. If not, the whole belt stops.
        route: Which link an entity takes, if there are several.
        pull: Which input a free place takes from: the "oldest" entity, or the "first" input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    _: KW_ONLY
    length: float
    speed: float
    spacing: float
    accumulating: bool = True

    def check(self) -> None:
        super().check()
        for argument in ("length", "speed", "spacing"):
            values.positive(f"{self.label}: {argument}", getattr(self, argument))
        values.one_of(f"{self.label}: accumulating", self.accumulating, True, False)

    @property
    def look(self) -> Look:
        return Look("conveyor", "Conveyor", "" if self.accumulating else "stops as a whole")

    @property
    def motion(self) -> Motion:
        sizes = float(self.length), float(self.speed), float(self.spacing)
        return Motion(*sizes, rigid=not self.accumulating)

    @property
    def is_always_open(self) -> bool:
        return False

    def station(self, run: Run) -> Station[Any]:
        return ConveyorStation(self, run)


class ConveyorStation(Station[Conveyor]):
    lets_only_the_head_go = True

    def __init__(self, node: Conveyor, run: Run) -> None:
        super().__init__(node, run, Store(run.clock.env, 1))
        self._track = (Track if node.accumulating else RigidTrack)(self)
        self.port.holder.resize(self._track.fits + 1)
        self._start_is_clear = True
        self._gap: Timer | None = None
        self._gap_time = math.inf

    def wire(self) -> None:
        super().wire()
        self.port.receive = self._receive
        self.port.watch("on_leave", self._left)

    def _receive(self, entity: Entity) -> None:
        self._track.board(entity)
        self._start_is_clear = False
        self._check_start()

    def _left(self, entity: Entity, link: Link) -> None:
        self._track.head_left(link.cause)
        self._check_start()

    def _check_start(self) -> None:
        """Of the store's free places, offer one at a time, and only while the start is clear."""
        time = -math.inf if self._start_is_clear else self._track.gap_time()
        self._start_is_clear = time <= self.clock.now
        if self._gap is not None and self._gap_time != time:
            self._gap.cancel()
            self._gap = None
        if self._gap is None and self.clock.now < time < math.inf:
            self._gap, self._gap_time = self.actor.jump(time, None, priority=_GAP), time
        self.port.capacity = len(self._track.riders) + self._start_is_clear

    def behaviour(self) -> Behaviour:
        """A timer brings the head at the end, or None when the start has become clear."""
        while True:
            head = yield self.actor.timers
            if head is None:
                self._gap = None
            else:
                self._track.reach_end(head)
                self.run.hand_over(self.port, head)
                if self.port.line or head in self.run.called:
                    self._track.head_waits()
            self._check_start()
            self.run.fill(self.port)

    def standing(self) -> Iterable[tuple[Entity, int, float]]:
        return self._track.standing()

    def may_free_itself(self) -> bool:
        return self._gap is not None or len(self.port.places) > len(self._track.riders)
