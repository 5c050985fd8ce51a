"""Whether a server needs a setup before a job, and how long that takes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

from flowmodel.engine.resources.needs import NeedFinder
from flowmodel.engine.resources.resource import UNUSED, Unit
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs.downtime import Setup
from flowmodel.inputs.quantities import Sampler, duration_sampler, kind_reader


class _Changing:
    """What a server is set up for while a setup is under way, which suits no job."""

    def __init__(self, before: Hashable) -> None:
        self.before = before


class Setups:
    def __init__(self, setup: Setup, station: Any) -> None:
        self._first, self._stream = setup.first, station.stream("setup")
        self.kind_of = kind_reader(setup.attribute, self._stream)
        times = setup.time if isinstance(setup.time, Mapping) else {None: setup.time}
        self._times: dict[Any, Sampler] = {
            pair: duration_sampler(time, self._stream.branch(pair) if pair else self._stream)
            for pair, time in times.items()
        }
        stream = station.stream("setup.needs")
        self.crew = NeedFinder(station.run, setup.needs, stream) if setup.needs else None

    def begin(self, server: Unit, entity: Entity, kind: Hashable, left: float | None) -> float:
        """The setup time that is still due, given what is ``left`` of one that was cut short."""
        last = server.set_up_for
        before = last.before if isinstance(last, _Changing) else last
        if last is kind or last == kind or (last is UNUSED and not self._first):
            due = 0.0
        else:
            due = self._time(before, kind, entity) if left is None else left
        server.set_up_for = _Changing(before) if due else kind
        return due

    def _time(self, before: Hashable, kind: Hashable, entity: Entity) -> float:
        before = None if before is UNUSED else before
        sample = self._times.get(None) or self._times.get((before, kind))
        if sample is None and before != kind:
            raise ModelError(
                f"{self._stream.context(entity)}: there is no time from {brief(before)} to "
                f"{brief(kind)}. Add that pair to the dict, even if its time is 0."
            )
        return 0.0 if sample is None else float(sample(entity))
