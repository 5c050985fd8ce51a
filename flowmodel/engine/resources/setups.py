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


def _before(set_up_for: Hashable) -> Hashable:
    return set_up_for.before if isinstance(set_up_for, _Changing) else set_up_for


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

    def due(self, server: Unit, job: Any) -> float:
        """What a job would need on a server, which may be the rest of one that was cut short."""
        kind, last = self.kind_of(job.entity), server.set_up_for
        if last is kind or last == kind or (last is UNUSED and not self._first):
            return 0.0
        if job.setup is not None:
            return float(job.setup.left)
        before = _before(last)
        if job.drawn is None:
            job.drawn = {}
        if before not in job.drawn:
            job.drawn[before] = self._time(before, kind, job.entity)
        return float(job.drawn[before])

    def begin(self, server: Unit, job: Any) -> float:
        due, job.drawn = self.due(server, job), None
        changing = _Changing(_before(server.set_up_for))
        server.set_up_for = changing if due else self.kind_of(job.entity)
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
