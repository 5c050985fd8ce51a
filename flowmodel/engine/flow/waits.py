"""The one record of waiting: who waits where, since when, and for what.

A ready entity waits for its link's ``cause``, which the hand-over writes in the visit's row.
This is for all the waits before that.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from flowmodel import limits
from flowmodel.engine.adapter import Clock
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.records.buffer import RowBuffer
from flowmodel.records.totals import FLAG_BITS


class Waits:
    causes: list[str]
    #: For each entity that waits now: the station, the cause and the start.
    open: dict[Entity, tuple[int, int, float]]
    _clock: Clock
    _rows: RowBuffer
    _tracer: Any
    _numbers: dict[str, int]

    def __init__(self, clock: Clock, rows: RowBuffer, tracer: Any, names: Sequence[str]) -> None:
        self._clock, self._rows, self._tracer = clock, rows, tracer
        self.causes, self.open, self._numbers = list(names), {}, {}

    def number(self, cause: str) -> int:
        """The number of a cause, which may be a new one."""
        self._numbers = self._numbers or {name: n for n, name in enumerate(self.causes)}
        if cause not in self._numbers:
            if len(self.causes) >= limits.CAUSES:
                raise ModelError(
                    f'"{cause}" is one cause of waiting too many; the limit is {limits.CAUSES:,}. '
                    "Name what is waited for, not the entity or the time."
                )
            self._numbers[cause] = len(self.causes)
            self.causes.append(cause)
        return self._numbers[cause]

    def begin(self, entity: Entity, station: int, cause: int) -> None:
        """From now on the entity waits for ``cause``, instead of anything else."""
        earlier = self.open.get(entity)
        if earlier is not None:
            if earlier[1] == cause:
                return
            self.add(entity, earlier[0], earlier[1], earlier[2], self._clock.now)
        self.open[entity] = station, cause, self._clock.now
        if self._tracer is not None:
            self._tracer.note(station, "wait", entity.id, self.causes[cause])

    def end(self, entity: Entity, cause: int = -1) -> None:
        """End the entity's wait, if it has one. A ``cause`` is what it turned out to lack last."""
        wait = self.open.pop(entity, None)
        if wait is not None:
            self.add(entity, wait[0], wait[1] if cause < 0 else cause, wait[2], self._clock.now)
            if self._tracer is not None:
                self._tracer.note(wait[0], "wait", entity.id, None)

    def add(self, entity: Entity, station: int, cause: int, start: float, end: float) -> None:
        """Record a wait that is over."""
        if end > start:
            entity.paused += end - start
            if entity.parts is None:
                code = station << FLAG_BITS
                self._rows.add(entity.id, code, cause, start, start, end, end - start, 0)
            else:
                for part in entity.parts:
                    self.add(part, station, cause, start, end)
