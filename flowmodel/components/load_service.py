"""A Process in a run, if it serves several entities at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import partial
from itertools import groupby
from typing import Any

from flowmodel.components.service import Job, ProcessStation
from flowmodel.engine.resources.inlet import StaffInlet
from flowmodel.engine.resources.loads import BatchInlet, Portion
from flowmodel.entity import Entity, batch_of
from flowmodel.inputs.by import By
from flowmodel.inputs.quantities import kind_reader


class LoadStation(ProcessStation):
    """A job is for a load of entities, which come in together and leave singly."""

    #: Those who are there at the start and have yet to be put in a load, by kind.
    _starting: dict[Hashable, list[tuple[Entity, Any]]]
    _kind_of: Callable[[Entity], Hashable]

    def __init__(self, node: Any, run: Any) -> None:
        super().__init__(node, run, takes_loads=True)

    def gathers_by(self) -> tuple[str, str | None]:
        """The argument that names the attribute which a load shares, and that attribute."""
        batch = self.node.batch
        return "batch_by", batch.attribute if isinstance(batch, By) else self.node.batch_by

    def make_inlet(self, needs: Any) -> StaffInlet:
        argument, attribute = self.gathers_by()
        stream, self._starting = self.stream(argument), {}
        self._kind_of = _one_kind if attribute is None else kind_reader(attribute, stream)
        if hasattr(self.node.time, "recipe"):
            self._kind_of = partial(self.node.time.recipe, self._kind_of)
        return BatchInlet(self, needs, self.node.priority, self._kind_of)

    def portions(self, kind: Hashable, first: Entity) -> list[Portion]:
        size = self.node.batch
        if isinstance(size, By):
            cases = {key: partial(_given, case) for key, case in size.all_cases.items()}
            size = size.chooser(self.stream("batch"), cases)(first)
        least, most = load_range(size)
        return [Portion(self.port.inputs, least, most, self.number)]

    def loaded(self, job: Job, load: list[Entity]) -> None:
        job.count, job.entity = len(load), self.combine(load)
        for task in (job.loading, job.unloading):
            if task is not None:
                task.entity = job.entity
        for unit in job.units or ():
            if unit.resource.remembers:
                job.entity.remember(unit.resource, unit)
        if self.servers is not None and self.clock.now >= self.since:
            self.servers.loads += 1
            self.servers.items += len(job.entity.members)

    def combine(self, load: list[Entity]) -> Entity:
        """The entity that the job is for."""
        self.note("load", load[0], tuple([member.id for part in load for member in part.members]))
        batch = batch_of(load)
        self.inlet.needs.check_alike(batch)
        return batch

    def start_with(self, entity: Entity, remaining: float | None) -> None:
        if self.node.batch is None:
            super().start_with(entity, remaining)
            return
        self._starting.setdefault(self._kind_of(entity), []).append((entity, remaining))
        self.clock.soon(self.load_those_present)

    def load_those_present(self) -> None:
        """Those who came in together are a load, unless that takes more servers than there are."""
        loads = self._loads_at_start(lambda present: (present[0].ready, present[1]))
        if len(loads) > (self.node.most_servers or math.inf):
            loads = self._loads_at_start(_one_kind)
        for present in loads:
            load = [entity for entity, _ in present]
            job = self.new_request(load[0], load[0].ready)
            self.loaded(job, load)
            for entity in load:
                entity.job = job
            self.resume_at_start(job, present[0][1])

    def _loads_at_start(self, key: Any) -> list[list[tuple[Entity, Any]]]:
        loads = []
        for kind, present in self._starting.items():
            most = self.portions(kind, present[0][0])[0].most
            for _, group in groupby(present, key):
                alike = list(group)
                loads += [alike[start : start + most] for start in range(0, len(alike), most)]
        return loads


def load_range(size: Any) -> tuple[int, int]:
    least, most = size if isinstance(size, tuple) else (size, size)
    return int(least), int(most)


def _one_kind(entity: Any) -> Hashable:
    return 0


def _given(value: Any, entity: Entity) -> Any:
    return value
