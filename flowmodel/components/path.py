"""Path: carries entities one way, in order (rules 9 to 11)."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel.engine.adapter import Behaviour, Timer
from flowmodel.engine.flow.track import Track
from flowmodel.engine.node import Node
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.looks import Motion
from flowmodel.records.trace import FORWARD, MOVE, RECEIVE

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

#: How far past the end the original's last step goes.
_OVERSHOOT = 0.001


@dataclass(frozen=True, eq=False, repr=False)
class Path(Node):
    """Carries entities one way, in order, from its one input to its one output.

    An entity claims its place beyond the path before it sets out.

    Args:
        name: Unique in the model.
        speed: In units of length for each unit of time.
        length: From end to end. Give this, or ``start`` and ``end``.
        start: The point ``(x, y)`` at which it begins.
        end: The point at which it ends.
        spacing: The least distance between entities.
        step: If given, entities move once in each such step of time. By default they move smoothly.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    _: KW_ONLY
    speed: float
    length: float | None = None
    start: tuple[float, float] | None = None
    end: tuple[float, float] | None = None
    spacing: float = 0
    step: Any = None

    role: ClassVar = "path"

    def check(self) -> None:
        values.positive(f"{self.label}: speed", self.speed)
        values.not_negative(f"{self.label}: spacing", self.spacing)
        if self.step is not None:
            values.positive_duration(f"{self.label}: step", self.step)
        given = [name for name in ("length", "start", "end") if getattr(self, name) is not None]
        if given == ["length"]:
            values.not_negative(f"{self.label}: length", self.length)
        elif given == ["start", "end"]:
            values.point(f"{self.label}: start", self.start)
            values.point(f"{self.label}: end", self.end)
        else:
            raise ModelError(
                f"{self.label}: give either length, or both start and end; "
                f"got {' and '.join(given) or 'none of them'}."
            )

    @property
    def distance(self) -> float:
        """The length, however it was given."""
        if self.start is None or self.end is None:
            return float(self.length or 0)
        dx, dy = self.end[0] - self.start[0], self.end[1] - self.start[1]
        return math.sqrt(dx * dx + dy * dy)

    @property
    def motion(self) -> Motion:
        sizes = self.distance, float(self.speed), float(self.spacing), float(self.step or 0)
        ends = (complex(*self.start), complex(*self.end)) if self.start and self.end else None
        return Motion(*sizes, ends=ends)

    def station(self, run: Run) -> Station:
        return (_Smooth if self.step is None else _Stepped)(self, run)


class _PathStation(Station):
    """What both kinds of motion share: getting on, and getting off or waiting to (rule 10)."""

    #: The Path before this one, while its leader waits to come in.
    _feeder: _PathStation | None = None
    _at_end: Entity | None = None

    def __init__(self, node: Path, run: Run) -> None:
        super().__init__(node, run)
        self.actions = RECEIVE, None, FORWARD

    def wire(self) -> None:
        self._link = self.port.outputs[0]
        self._link.cause = self._link.next.number
        following = self.run.station_of(self._link.next)
        may_wait = not self._link.target.limited
        self._following = following if may_wait and isinstance(following, _PathStation) else None

    def _board(self, entity: Entity) -> None:
        raise NotImplementedError

    def _drop_leader(self) -> None:
        raise NotImplementedError

    def _has_room(self) -> bool:
        raise NotImplementedError

    def _await_room(self) -> None:
        """See to it that the feeder's leader is taken in when there is room."""

    def receive(self, entity: Entity) -> bool:
        self.port.places[entity] = None
        self._board(entity)
        return False

    def _reach_end(self, entity: Entity) -> None:
        entity.ready = self.clock.now
        self._at_end = entity
        if self._following is None or self._following._has_room():
            self._let_go()
        else:
            self._following._feeder = self
            self._following._await_room()

    def _take_in(self) -> None:
        feeder, self._feeder = self._feeder, None
        if feeder is not None:
            feeder._let_go()

    def _let_go(self) -> None:
        """Pass the leader on, and so on back through each Path that this leaves empty."""
        path: _PathStation | None = self
        while path is not None:
            entity, path._at_end = path._at_end, None
            path._drop_leader()
            self.flow.hand_over(path.port, entity, path._link)
            feeder = path._feeder
            if feeder is not None and path.port.places:
                path._await_room()
                return
            path._feeder, path = None, feeder

    def ready(self) -> Iterable[Entity]:
        return [] if self._at_end is None else [self._at_end]


@dataclass(eq=False, slots=True)
class _Walker:
    entity: Entity
    ahead: _Walker | None
    position: float = 0.0
    on_last_step: bool = False


class _Stepped(_PathStation):
    def wire(self) -> None:
        super().wire()
        self._walkers: deque[_Walker] = deque()
        self._step = float(self.node.step or 0)

    def _board(self, entity: Entity) -> None:
        self._walkers.append(_Walker(entity, self._walkers[-1] if self._walkers else None))
        self.actor.advance(self._step, self._walkers[-1])

    def _drop_leader(self) -> None:
        self._walkers.popleft()
        if self._walkers:
            self._walkers[0].ahead = None

    def _has_room(self) -> bool:
        return not self._walkers or self._walkers[-1].position >= self.node.spacing

    def behaviour(self) -> Behaviour:
        step, stride, waits = self._step, self.node.speed * self._step, self.waits
        length, spacing, tracer = self.node.distance, self.node.spacing, self.run.tracer
        while True:
            walker = yield self.actor.timers
            if walker.on_last_step:
                self._reach_end(walker.entity)
                continue
            distance, stays = stride, False
            if walker.ahead is not None:
                limit = walker.ahead.position - spacing
                if walker.position + stride > limit:
                    distance = max(limit - walker.position, 0.0)
                    stays = distance == 0
            elif walker.position + stride > length:
                distance = max(length - walker.position + _OVERSHOOT, 0.0)
                walker.on_last_step = True
            walker.position += distance
            if stays:
                waits.begin(
                    walker.entity, self.number, self.cause() if self._at_end else self.number
                )
            elif waits.open:
                waits.end(walker.entity)
            if self._feeder is not None and self._has_room():
                self._take_in()
            self.actor.advance(step if stays else step * (distance / stride), walker)
            if tracer is not None:
                for member in walker.entity.members:
                    tracer.write(self.number, MOVE, member.id, walker.position)


class _Smooth(_PathStation):
    def wire(self) -> None:
        super().wire()
        self._track = Track(self)
        self._gap: Timer | None = None

    def _board(self, entity: Entity) -> None:
        self._track.board(entity, float(self.node.spacing))
        if self._gap is not None:
            self._gap.cancel()
            self._gap = None

    def _drop_leader(self) -> None:
        self._track.head_left(self._link.cause)

    def _has_room(self) -> bool:
        return self._track.gap_time() <= self.clock.now

    def _await_room(self) -> None:
        time = self._track.gap_time()
        if self._gap is None and time < math.inf:
            self._gap = self.actor.jump(max(time, self.clock.now), None)

    def behaviour(self) -> Behaviour:
        """A timer brings the leader at the end, or None when a gap has opened at the start."""
        while True:
            leader = yield self.actor.timers
            if leader is None:
                self._gap = None
                self._take_in()
            else:
                self._track.reach_end(leader)
                self._reach_end(leader)

    def standing(self) -> Iterable[tuple[Entity, int, float]]:
        return self._track.standing()
