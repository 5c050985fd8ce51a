"""Conveyor: a belt that holds what it carries."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from flowmodel.engine.adapter import GAP, Behaviour, SimPyStore, Timer
from flowmodel.engine.flow.port import Link
from flowmodel.engine.flow.track import ROUNDING, Track
from flowmodel.engine.node import Puller
from flowmodel.engine.resources.allocator import Request
from flowmodel.engine.resources.downtime import add_downtime
from flowmodel.engine.resources.resource import Resource, Unit
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.downtime import Failures, failure_modes
from flowmodel.inputs.looks import Look, Motion
from flowmodel.inputs.quantities import sampler
from flowmodel.inputs.staff import as_shifts
from flowmodel.records.servers import BLOCKED, SERVING

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Conveyor(Puller):
    """A belt that carries items to its end, where they wait. When full, it blocks its sender.

    Args:
        name: Unique in the model.
        length: From end to end, in any unit of length.
        speed: In that unit for each unit of time.
        spacing: The length that an item takes up, or a By of such lengths. The next gets on when
            the last is this far along, if the belt is long enough for them all.
        accumulating: Whether items close up behind a blocked head. If not, the whole belt stops.
        failures: How it breaks down, which stops the whole belt: Failures, or a list of those.
        route: Which link an entity takes, if there are several.
        pull: Which input a free place takes from: the "oldest" entity, or the "first" input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    _: KW_ONLY
    length: float
    speed: float
    spacing: float | By
    accumulating: bool = True
    failures: Failures | Sequence[Failures] | None = None

    is_always_open, is_line = False, True

    def check(self) -> None:
        super().check()
        for argument in ("length", "speed"):
            values.positive(f"{self.label}: {argument}", getattr(self, argument))
        if isinstance(self.spacing, By):
            self.spacing.check(f"{self.label}: spacing", values.positive)
        for spacing in self.spacings:
            values.positive(f"{self.label}: spacing", spacing)
        values.one_of(f"{self.label}: accumulating", self.accumulating, True, False)
        if any(mode.job != "resume" for mode in self.modes.values()):
            raise ModelError(f"{self.label}: items ride on after a repair, so leave job= out.")

    @property
    def spacings(self) -> list[Any]:
        by = self.spacing
        return list(by.all_cases.values()) if isinstance(by, By) else [by]

    @cached_property
    def modes(self) -> dict[str, Failures]:
        return failure_modes(f"{self.label}: failures", self.failures)

    @property
    def all_needs(self) -> Sequence[Any]:
        return [mode.needs for mode in self.modes.values()]

    @property
    def most_at_start(self) -> float:
        """A belt holds one item, however long."""
        return max(math.floor(self.length / min(self.spacings) * (1 + ROUNDING)), 1)

    @property
    def look(self) -> Look:
        return Look("conveyor", "Conveyor", "" if self.accumulating else "stops as a whole")

    @property
    def motion(self) -> Motion:
        sizes = float(self.length), float(self.speed), float(min(self.spacings))
        return Motion(*sizes, rigid=not self.accumulating)

    def station(self, run: Run) -> Station:
        return ConveyorStation(self, run)


class ConveyorStation(Station):
    """If it can fail, the belt is one unit, which is busy while it carries anything."""

    def __init__(self, node: Conveyor, run: Run) -> None:
        super().__init__(node, run, SimPyStore(run.clock.env, node.most_at_start))
        self._track, self._spacing = Track(self), sampler(node.spacing, self.stream("spacing"))
        self._start_is_clear, self._head_waits, self._is_down = True, False, False
        self._gap: Timer | None = None
        self._gap_time, self._ahead = math.inf, self._track.travel
        self.port.capacity, self.port.sees_leaving = 1, True
        if isinstance(node.spacing, By):
            self.port.accepts = self._accepts
        if node.modes:
            self.servers = Resource(run, self.number, node.label, as_shifts(1), None)
            self.servers.rests_if_blocked = False
            add_downtime(self.servers, node.modes, node.name, self)
            self.servers.downtime.on_down, self.servers.downtime.on_up = self._halt, self._go_on

    def _accepts(self, entity: Entity) -> bool:
        return not self._track.riders or self._track.has_room_for(self._spacing(entity))

    def receive(self, entity: Entity) -> bool:
        self._board(entity, 0)
        return False

    def start_with(self, entity: Entity, remaining: float | None) -> None:
        """Each is as far along as its time on the belt says, if those ahead and behind allow."""
        if not self._accepts(entity):
            raise ModelError(f"Model: initial for {self.node.label} has more than fit on it.")
        behind = self.run.network.initial[self.node.name].count - len(self._track.riders) - 1
        least = behind * max(self.node.spacings) / self.node.speed
        ahead = min(max(self.clock.now - entity.ready, least), self._ahead)
        self.note("along", entity, ahead * self.node.speed)
        self._board(entity, ahead)
        self._ahead = ahead - self._track.riders[-1].headway

    def _board(self, entity: Entity, ahead: float) -> None:
        spacing = float(self._spacing(entity))
        if self.port.accepts is not None:
            self.note("length", entity, spacing)
        self._track.board(entity, spacing, ahead)
        if not self._track.has_room_for(spacing):
            self._track.make_way()
        self._start_is_clear = False
        self._review()

    def left(self, entity: Entity, link: Link) -> None:
        if self._head_waits and not self.node.accumulating:
            self._track.restart()
        self._head_waits = False
        self._track.head_left(link.cause)
        if self.servers is not None:
            self.servers.units[0].count_job()
            self._show_state(self.servers.units[0])
        self._review()

    def _review(self) -> None:
        """Of the store's free places, offer one at a time, and only while the start is clear."""
        time = -math.inf if self._start_is_clear else self._track.gap_time()
        self._start_is_clear = time <= self.clock.now
        if self._gap is not None and self._gap_time != time:
            self._gap.cancel()
            self._gap = None
        # A gap opens before ordinary timers, so an item that comes at that instant finds it.
        if self._gap is None and self.clock.now < time < math.inf:
            self._gap, self._gap_time = self.actor.jump(time, None, GAP), time
        riders = len(self._track.riders)
        is_open = self._start_is_clear and not self._is_down
        self.port.capacity = min(riders + is_open, self.port.holder.capacity)
        if self.servers is not None:
            self._show_state(self.servers.units[0])

    def _show_state(self, belt: Unit) -> None:
        if belt.holder is not None and (not self._track.riders or belt.pending):
            belt.release(False)
        if belt.holder is None and self._track.riders:
            belt.assign(Request(self.run.allocator, self.run.nobody(), self, 0), SERVING)
        if belt.holder is not None:
            belt.set(BLOCKED if self._head_waits else SERVING)

    def _halt(self, belt: Unit, repair: object) -> None:
        if not self._is_down:
            self._is_down = True
            self._track.stop()
        self.note("halt", None, belt.repair.name)
        self.clock.soon(self._review)
        self.port.capacity = len(self._track.riders)

    def _go_on(self, belt: Unit) -> None:
        self._is_down = False
        self._track.restart()
        self.note("halt", None, None)
        self._review()
        self.flow.fill(self.port)

    def behaviour(self) -> Behaviour:
        """A timer brings the head at the end, or None when the start has become clear."""
        while True:
            head = yield self.actor.timers
            if head is None:
                self._gap = None
            else:
                self._track.reach_end(head)
                self.flow.hand_over(self.port, head, None)
                self._head_waits = bool(self._track.riders) and self._track.riders[0][0] is head
                self._head_waits &= bool(self.port.line.size) or head in self.run.called
                if self._head_waits and not self.node.accumulating:
                    self._track.stop()
            self._review()
            self.flow.fill(self.port)

    def standing(self) -> Iterable[tuple[Entity, int, float]]:
        return self._track.standing()

    def awaits(self, for_event: bool) -> list[Any] | None:
        repair = self.servers and self.servers.units[0].repair
        is_wanted = self.port.places or any(link.sender.line.size for link in self.port.inputs)
        is_wanted = is_wanted or (self.port.ranked is not None and self.port.ranked.size > 0)
        is_blocked = self._head_waits and len(self.port.places) >= self.port.holder.capacity
        return [] if repair and is_wanted and not is_blocked and repair.will_end() else None

    def may_free_itself(self) -> bool:
        return (
            self._is_down
            or self._gap is not None
            or len(self.port.places) > len(self._track.riders)
        )

    def lets_only_the_head_go(self) -> bool:
        return True
