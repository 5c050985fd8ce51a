"""Opens and shuts a Queue's line: by shifts, by slots or by a function."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from flowmodel.engine.adapter import ALARM, PULL
from flowmodel.engine.flow.router import Router
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs.schedules import Slots
from flowmodel.inputs.staff import Staffing


def gate_for(station: Station) -> Gate:
    gate = station.node.gate
    kind = _Hours if isinstance(gate, Staffing) else _Calls if isinstance(gate, Slots) else _Test
    return kind(station)


class Gate:
    def __init__(self, station: Station) -> None:
        self.station, self.clock, self.given = station, station.clock, station.node.gate
        self.router: Router = station.port.line  # type: ignore[assignment]
        self.router.on_take = self._take_blame
        #: When it last opened: for an entity, or under None for all.
        self.opened: dict[Entity | None, float] = {}
        self.changes, self.will_open, self.will_shut, self._is_due = 0, False, False, False

    def send_soon(self) -> None:
        """Let the line try again once this event is over, and every level has changed."""
        if self.router.size and not self._is_due:
            self._is_due = True
            self.clock.actor.alarm(self.clock.sync(), self._send, ALARM, PULL)

    def _send(self) -> None:
        self._is_due = False
        self.router.send()

    def _take_blame(self, entity: Entity) -> None:
        """Until the gate opened, the entity waited for this Queue and not for what follows."""
        station, opened = self.station, self.opened.pop(entity, self.opened.get(None))
        if opened is not None and opened > entity.ready:
            station.waits.add(entity, station.number, station.number, entity.ready, opened)
            entity.ready = opened

    def awaits(self) -> list[Any] | None:
        """The schedules that are going to open it, if any are."""
        return [self] if self.will_open else None

    def cycles_completed(self) -> int | None:
        return self.changes * bool(self.given.cycle) if self.will_open else None


class _Hours(Gate):
    def __init__(self, station: Station) -> None:
        super().__init__(station)
        self._changes: Iterator[tuple[float, float]] = self.given.changes()
        self._set(0, self.given.opening)

    def _set(self, time: float, level: float) -> None:
        if level and not self.router.gate:
            self.opened[None] = self.clock.now
        self.router.gate, self.changes = level > 0, self.changes + 1
        self.will_open = not level and self.given.highest_after(time) > 0
        self.station.note("gate", None, level > 0)
        self.station.run.shifts_changed()
        self.send_soon()
        self.will_shut = False
        for when, following in islice(self._changes, 1):
            origin, self.will_shut = self.station.run.origin, level > 0
            self.clock.actor.change_at(origin + when, partial(self._set, when, following))


class _Calls(Gate):
    """At each slot's time the first in line are called. They may leave until the next."""

    def __init__(self, station: Station) -> None:
        super().__init__(station)
        self._slots: Iterator[tuple[float, int]] = self.given.times()
        #: How many calls in a row have found that nobody had come or gone, or was going to.
        self._fruitless = self._size = 0
        self.router.gate, self.router.passes_gate = False, True
        station.port.watch("on_leave", self._left)
        self._before = {node.name for node in station.run.network.before(station.node.name)}
        self._expect_next()

    def _expect_next(self) -> None:
        self.will_open = False
        for when, count in islice(self._slots, 1):
            self.clock.actor.change_at(self.station.run.origin + when, partial(self._come, count))
            self.will_open = True

    def _come(self, count: int) -> None:
        """Who is called is a choice by rank, so one who comes at that instant is in it."""
        run, name = self.station.run, self.station.node.name
        if not run.slots_due:
            run.allocator.before_slots.clear()
        run.slots_due[name], run.allocator.call_slots = (self, count), self._call_all
        run.allocator.before_slots |= {name, *self._before}
        run.allocator.schedule()

    def _call_all(self) -> None:
        """The gates of one instant open together, except that each waits for those before it."""
        due = self.station.run.slots_due
        first = [name for name, (gate, _) in due.items() if due.keys().isdisjoint(gate._before)]
        for gate, count in [due.pop(name) for name in first or list(due)]:
            gate._call(count)
        if due:
            self.station.run.allocator.call_slots = self._call_all

    def _call(self, count: int) -> None:
        router = self.router
        router.rerank()
        in_vain = router.size == self._size and not self._lacked_only_time()
        self._fruitless = (self._fruitless + 1) * in_vain
        self._size = router.size
        waiting = (entity for entity in router if not router.is_diverted(entity.line))
        router.called = called = dict.fromkeys(islice(waiting, count))
        for entity in called:
            self.opened.setdefault(entity, self.clock.now)
        router.gate = bool(called) and called.__contains__
        self.changes += 1
        self.station.note("slots", None, count)
        self._expect_next()
        self._send()

    def _lacked_only_time(self) -> bool:
        """Whether a shift or the like would have let some of the called go, had they kept on."""
        lines = {entity.line for entity in self.router.called} - {None}
        offers = [link.inlet.offer_for(n, link) for n in lines for link in n.links if link.inlet]
        return any(o.need.fits(o) or o.need.may_fit_later() for o in offers if o and o.rank)

    def _left(self, entity: Entity, link: object) -> None:
        self.router.called.pop(entity, None)
        self._size = -1
        self.opened.pop(entity, None)
        if not self.router.called:
            self.router.gate = False

    def awaits(self) -> list[Any] | None:
        router = self.router
        is_stuck = router.size == self._size and self._fruitless >= len(self.given.counts)
        return super().awaits() if len(router.called) < router.size and not is_stuck else None


class _Test(Gate):
    given: Callable[[Entity], object]

    def __init__(self, station: Station) -> None:
        super().__init__(station)
        self._stream, self._view = station.stream("gate"), station.run.view
        #: Those for whom the function was last false.
        self._refused: dict[Entity, None] = {}
        self._will_ask = False
        self._view.track_state()
        self._view.gates.append(self._attribute_changed)
        self.router.gate = self._is_open
        station.port.watch("on_leave", lambda entity, link: self._refused.pop(entity, None))

    def _attribute_changed(self) -> None:
        if self._refused and not self._will_ask:
            self._will_ask = True
            self.clock.actor.jump(self.clock.sync(), self._ask_again, PULL)

    def _ask_again(self) -> None:
        """The line tries only if an answer has changed, since its order may set attributes too."""
        self._will_ask = False
        if any(map(self._is_open, list(self._refused))):
            self._send()

    def _is_open(self, entity: Entity) -> object:
        view = self._view
        outer, view.reader = view.reader, self.send_soon
        view.looked_at_time = view.drew = False
        try:
            is_open = self._stream.call(self.given, entity)
        finally:
            view.reader = outer
        if view.looked_at_time:
            raise ModelError(
                f"{self._stream.where} reads the time, and time alone would never open it. For "
                "set hours use gate=Shifts(...) or Slots(...), and for a least wait, transit=."
            )
        if view.drew:
            raise ModelError(
                f"{self._stream.where} draws from entity.rng, and is asked again and again. Draw "
                "an attribute, and read that."
            )
        if not is_open:
            self._refused[entity] = None
        elif entity in self._refused:
            del self._refused[entity]
            self.opened[entity if self.router.passes_gate else None] = self.clock.now
        return is_open

    def awaits(self) -> list[Any] | None:
        """What its function has read, and a shift, repair or delivery will bring more of."""
        return (self._view.growing(self.send_soon) or None) if self._refused else None
