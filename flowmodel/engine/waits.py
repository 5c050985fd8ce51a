"""The one record of waiting: who waits where, since when, and for what.

A ready entity waits for its link's ``cause``, which the hand-over writes in the visit's row.
This is for all the waits before that.
"""

from __future__ import annotations

from collections.abc import Sequence

from flowmodel import limits
from flowmodel.entity import Entity, HasNow
from flowmodel.errors import ModelError
from flowmodel.records.log import Log, pack_row
from flowmodel.records.totals import FLAG_BITS
from flowmodel.records.trace import Tracer


class Waits:
    def __init__(
        self, clock: HasNow, log: Log, tracer: Tracer | None, names: Sequence[str]
    ) -> None:
        self._clock, self._rows, self._tracer = clock, log.waits, tracer
        self.causes = list(names)
        self._numbers: dict[str, int] = {}
        #: For each entity that waits now: the station, the cause and the start.
        self.open: dict[Entity, tuple[int, int, float]] = {}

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
        if entity in self.open:
            if self.open[entity][1] == cause:
                return
            self.add(entity, *self.open[entity])
        self.open[entity] = station, cause, self._clock.now
        if self._tracer is not None:
            self._tracer.note(station, "wait", entity.id, self.causes[cause])

    def end(self, entity: Entity, cause: int | None = None) -> None:
        """End the entity's wait, if it has one. A ``cause`` is what it turned out to lack last."""
        if entity in self.open:
            station, first_cause, start = self.open.pop(entity)
            self.add(entity, station, first_cause if cause is None else cause, start)
            if self._tracer is not None:
                self._tracer.note(station, "wait", entity.id, None)

    def add(
        self, entity: Entity, station: int, cause: int, start: float, end: float | None = None
    ) -> None:
        """Record a wait that is over. By default it ends now."""
        end = self._clock.now if end is None else end
        if end > start:
            self._rows += wait_rows(entity, station, cause, start, end)
            _add_pause(entity, end - start)


def wait_rows(entity: Entity, station: int, cause: int, start: float, end: float) -> bytes:
    code, time = station << FLAG_BITS, end - start
    if entity.parts is None:
        return pack_row(entity.id, code, cause, start, start, end, time)
    return b"".join(wait_rows(part, station, cause, start, end) for part in entity.parts)


def _add_pause(entity: Entity, time: float) -> None:
    entity.paused += time
    for part in entity.parts or ():
        _add_pause(part, time)
