"""What is kept of one replication. Its size does not grow with the length of the run."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from flowmodel.analysis import periods
from flowmodel.analysis.attributes import AsOf
from flowmodel.analysis.detail import Detail
from flowmodel.analysis.figures import Figures
from flowmodel.analysis.kinds import Names
from flowmodel.analysis.plan import Plan
from flowmodel.analysis.simulated import SimulatedFlow
from flowmodel.analysis.stays import Floats, Stays
from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.records.snapshot import Snapshot

#: A name, and perhaps an attribute and one of its values.
Key = tuple[str, Names | None, Any]

_MOST_ROWS_KEPT = 4000
#: A component's running totals take the memory of so many rows.
_ROWS_PER_NAME = 85
#: Several attributes are also kept in combination, unless that could give more kinds than this.
_MOST_COMBINED = 64


class RunSummary:
    """The figures and details of the system, and of each component, pool and group.

    Each is worked out when first asked for, until ``condense`` lets the records go.
    """

    def __init__(self, run: SimulatedFlow, plan: Plan) -> None:
        self.origin, self.start, self.end = run.snapshot.origin, run.start, run.end
        self.names, self.deadlock = run.names, run.snapshot.deadlock
        self.places_to_stay, self.travel = run.places_to_stay, run.snapshot.travel
        self.measures = {name: _measure(name, each, run) for name, each in plan.measures.items()}
        #: The values of each attribute that the run is split by.
        self.kinds: dict[Names, list[Any]] = {}
        self._seed, self._warmup = run.seed, run.warmup
        self._records: Snapshot | None = None
        self._run: SimulatedFlow | None = run
        self._plan_period, self._unit, self._whole = plan.period, run.time_unit, plan.until is None
        self._figures: dict[Key, Figures] = {}
        self._details: dict[Key, Detail] = {}
        for by in plan.by:
            self._split(run, by, plan.as_of)
        single = tuple(by for by in plan.by if isinstance(by, str))
        combined = math.prod(len(self.kinds[by]) for by in single)
        if len(single) > 1 and single not in self.kinds and combined <= _MOST_COMBINED:
            self._split(run, single, plan.as_of)

    def condense(self) -> None:
        """Keep no more than a bounded size. A short run's records are that, and cost no work."""
        run, self._run = self._run, None
        assert run is not None
        snapshot = run.snapshot
        rows = sum(map(len, (*snapshot.visits.chunks, snapshot.waits, snapshot.open_visits)))
        if rows + _ROWS_PER_NAME * len(self.names) <= _MOST_ROWS_KEPT:
            self._records = replace(snapshot, attributes={}, attribute_changes=[], state={})
            return
        self._time_waited, self._gave_up, self._lots = snapshot.time_waited, run.gave_up, run.lots
        for name in self.names:
            self._figures[name, None, None] = run[name]
        for name in self.places_to_stay if snapshot.recorded else ():
            self._details[name, None, None] = self._detail_of(run.stays(name))
        for detail in self._details.values():
            detail.condense()

    def attach(self, network: Network) -> None:
        """Give a condensed summary its model, which need not come back from a worker each time."""
        if self._records is not None:
            self._run = SimulatedFlow(network, self._records, self._seed, self._warmup)

    @cached_property
    def period(self) -> Fraction:
        """The period over which the details are summed."""
        length = self.end - self.origin
        return self._plan_period or periods.round_period(length, periods.MOST_KEPT, self._unit)

    def figures(self, name: str, by: Names | None = None, kind: Any = None) -> Figures:
        """Of all entities, or of one kind. A kind that never came has counts of 0."""
        if by is None and self._run is not None:
            return self._run[name]
        found = self._figures.get((name, by, kind))
        return found or Stays.none().figures(name, self.figures(name).kind, self.start, self.end)

    @property
    def time_waited(self) -> dict[tuple[str, str], float]:
        """All the waiting after the warm-up, by component and cause."""
        return self._time_waited if self._run is None else self._run.snapshot.time_waited

    @property
    def gave_up(self) -> int:
        """As in ``SimulatedFlow``."""
        return self._gave_up if self._run is None else self._run.gave_up

    @property
    def lots(self) -> dict[str, float]:
        """As in ``SimulatedFlow``."""
        return self._lots if self._run is None else self._run.lots

    def detail(self, name: str, by: Names | None = None, kind: Any = None) -> Detail:
        """As ``figures``, for what needs each stay."""
        if (name, by, kind) not in self._details:
            stays = self._run.stays(name) if by is None and self._run is not None else Stays.none()
            self._details[name, by, kind] = self._detail_of(stays)
        return self._details[name, by, kind]

    @cached_property
    def _edges(self) -> Floats:
        return periods.edges(
            self.period, self.start, self.end, whole=self._whole, origin=self.origin
        )

    def _detail_of(self, stays: Stays) -> Detail:
        return Detail(stays, self.start, self.end, self._edges, self._seed)

    def _split(self, run: SimulatedFlow, by: Names, as_of: AsOf) -> None:
        # By chance, a run may have nobody from the source that gives an attribute.
        nodes = run.network.components.values()
        optional = [name for node in nodes for name in getattr(node, "attributes", None) or ()]
        for name in self.places_to_stay:
            split = run.split(name, by, as_of, optional)
            self.kinds.setdefault(by, list(split))
            for kind, stays in split.items():
                self._figures[name, by, kind] = stays.figures(
                    name, run[name].kind, run.start, run.end
                )
                self._details[name, by, kind] = self._detail_of(stays)


def _measure(name: str, function: Callable[[Any], Any], result: SimulatedFlow) -> float:
    try:
        value = function(result)
    except Exception as error:
        raise ModelError(f'measures: "{name}" raised {type(error).__name__}: {error}') from error
    if not (values.is_number(value) or isinstance(value, bool | np.bool_)) or math.isinf(value):
        raise values.refusal(f'measures: "{name}"', "a finite number, True, False or NaN", value)
    return float(value)
