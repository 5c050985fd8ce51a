"""Each kind of job's way through a shop, and the work that it takes."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.inputs.durations import mean_of, mean_reader, scaled
from flowmodel.inputs.quantities import Duration, check_quantity, kind_reader
from flowmodel.inputs.streams import Stream


@dataclass(frozen=True, repr=False)
class Routing(values.Described):
    """Each kind's stations in order, with a duration for each, for a ``Shop``.

    Args:
        attribute: The name of the attribute that is the kind.
        steps: For each kind, a list of ``(station, duration)``, such as
            ``{"gear": [("lathe", 3), ("mill", 4), ("lathe", 1)]}``.
    """

    attribute: str
    steps: Mapping[Any, Sequence[tuple[str, Duration]]]

    def check(self, where: str) -> None:
        values.text(f"{where}: Routing's attribute", self.attribute)
        values.mapping(f"{where}: Routing's steps", self.steps, '{"gear": [("lathe", 3)]}')
        for kind, steps in self.steps.items():
            of_kind = values.sequence(f"{where}: the routing of {brief(kind)}", steps)
            for number, step in enumerate(of_kind, 1):
                named = f"{where}: step {number} of {brief(kind)}"
                if not (isinstance(step, tuple) and len(step) == 2):
                    raise values.refusal(named, "a pair (station, duration)", step)
                values.text(f"{named}: the station", step[0])
                check_quantity(f"{named}: the duration", step[1])

    @cached_property
    def stations(self) -> tuple[str, ...]:
        """In the order first named."""
        return tuple(dict.fromkeys(name for steps in self.steps.values() for name, _ in steps))

    @cached_property
    def mean_times(self) -> dict[Hashable, tuple[float | None, ...]]:
        """For each kind, each step's mean, or None if that depends on the entity or the moment."""
        return {k: tuple(mean_of(time) for _, time in steps) for k, steps in self.steps.items()}

    @cached_property
    def fixed_work_left(self) -> dict[Hashable, tuple[float, ...]]:
        """For each kind, the sum of the known means from each step on, and 0 after the last."""
        return {
            kind: tuple(accumulate((mean or 0.0 for mean in means[::-1]), initial=0.0))[::-1]
            for kind, means in self.mean_times.items()
        }

    def scaled(self, factor: float, station: str | None = None) -> Routing:
        """A copy whose times, at one station or at all, are ``factor`` times as long."""
        steps = {
            kind: [(at, scaled(t, factor) if station in (None, at) else t) for at, t in steps]
            for kind, steps in self.steps.items()
        }
        return self.with_fields(steps=steps)


class Workload:
    """What a Routing says of the entities of one run. Steps count from 0."""

    def __init__(self, routing: Routing, stream: Stream) -> None:
        self._routing, self._stream = routing, stream
        self._kind_of = kind_reader(routing.attribute, stream)
        self._varying = {
            kind: {
                step: mean_reader(routing.steps[kind][step][1], stream)
                for step, mean in enumerate(means)
                if mean is None
            }
            for kind, means in routing.mean_times.items()
        }

    def kind(self, entity: Entity) -> Hashable:
        kind = self._kind_of(entity)
        if kind not in self._routing.steps:
            raise ModelError(
                f'{self._stream.context(entity)}: the attribute "{self._routing.attribute}" is '
                f"{brief(kind)}, and the Routing has steps only for "
                f"{listed(self._routing.steps)}. Add its steps."
            )
        return kind

    def step_time(self, entity: Entity, kind: Hashable, step: int) -> float:
        """The mean time of one step."""
        mean = self._routing.mean_times[kind][step]
        return self._varying[kind][step](entity) if mean is None else mean

    def work_left(self, entity: Entity, kind: Hashable, step: int) -> float:
        """The sum of the mean times of this step and all later ones."""
        fixed, varying = self._routing.fixed_work_left[kind][step], self._varying[kind]
        if not varying:
            return fixed
        return fixed + math.fsum(mean(entity) for at, mean in varying.items() if at >= step)
