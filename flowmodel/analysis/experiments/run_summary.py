"""What is kept of one replication. Its size does not grow with the length of the run."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from flowmodel.analysis import periods
from flowmodel.analysis.experiments.detail import Detail, KeptWindow
from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.figures import Figures
from flowmodel.analysis.flows.kinds import SERVER, Names, check_kind_count
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.flows.stays import Stays
from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.records.snapshot import Snapshot

#: A name, and perhaps an attribute and one of its values.
Key = tuple[str, Names | None, Any]

#: A run's records are kept as they are if they have no more rows than this, or than this for each
#: place, whose details would take as much room.
_MOST_ROWS_KEPT, _ROWS_PER_PLACE = 4000, 700
#: A component's running totals take the memory of so many rows.
_ROWS_PER_NAME = 85
#: Several attributes are also kept in combination, unless that could give more kinds than this.
_MOST_COMBINED = 64


class RunSummary:
    """The figures and details of the system, and of each component, pool and group.

    Each is asked of the run when first wanted, and remembered. ``condense`` asks for them all if
    the run is too large to keep.
    """

    def __init__(self, run: SimulatedFlow, plan: Plan) -> None:
        snapshot, self._run = run.snapshot, run
        self.origin, self.start, self.end = snapshot.origin, run.start, run.end
        self.names, self.places_to_stay = run.names, run.places_to_stay
        self.deadlock, self.travel = snapshot.deadlock, snapshot.travel
        self.random = snapshot.random
        self.servers, self.attributes_read = snapshot.servers, snapshot.attributes_read
        self.measures = {name: _measure(name, each, run) for name, each in plan.measures.items()}
        #: For each attribute that the run is split by, its values in each place.
        self.kinds: dict[Names, dict[str, list[Any]]] = {}
        self._seed, self._warmup = run.seed, run.warmup
        self._records: Snapshot | None = None
        self._plan_period, self._unit, self._whole = plan.period, run.time_unit, plan.until is None
        self._figures: dict[Key, Figures] = {}
        self._details: dict[Key, Detail] = {}
        for by in plan.by:
            self._split(by, plan)
        single = tuple(by for by in plan.by if isinstance(by, str) and by != SERVER)
        if len(single) > 1 and single not in self.kinds:
            counts = (max(map(len, self.kinds[by].values())) for by in single)
            if math.prod(counts) <= _MOST_COMBINED:
                self._split(single, plan)

    def condense(self) -> None:
        """Keep no more than a bounded size, and nothing of the user's, until ``attach``."""
        snapshot = self._run.snapshot
        tables = *snapshot.visits.chunks, *snapshot.span_rows, snapshot.waits
        rows = sum(map(len, tables)) + len(snapshot.open_visits)
        rows += _ROWS_PER_NAME * len(self.names)
        if rows <= max(_MOST_ROWS_KEPT, _ROWS_PER_PLACE * len(self.names) * snapshot.recorded):
            self._records = snapshot
            if snapshot.attributes or snapshot.state:  # They may be of any size.
                self._records = replace(snapshot, attributes={}, attribute_changes=[], state={})
        else:
            _ = self.time_waited, self.lots, *map(self.figures, self.names)
            _ = [self.detail(name) for name in self.places_to_stay if snapshot.recorded]
            for detail in self._details.values():
                detail.condense()
        del self._run

    def attach(self, network: Network) -> None:
        """Give a condensed summary its model, which need not come back from a worker each time."""
        if self._records is not None:
            self._run = SimulatedFlow(network, self._records, self._seed, self._warmup)

    @cached_property
    def period(self) -> Fraction:
        """The period over which the details are summed."""
        length = self.end - self.origin
        return self._plan_period or periods.round_period(length, periods.MOST_KEPT, self._unit)

    @cached_property
    def time_waited(self) -> dict[tuple[str, str], float]:
        """All the waiting after the warm-up, by component and cause."""
        return self._run.snapshot.time_waited

    @cached_property
    def lots(self) -> dict[str, float]:
        """As in ``SimulatedFlow``."""
        return self._run.lots

    def figures(self, name: str, by: Names | None = None, kind: Any = None) -> Figures:
        """Of all entities, or of one kind. A kind that never came has counts of 0."""
        key = name, by, kind
        if key not in self._figures:
            self._figures[key] = (
                self._run[name]
                if by is None
                else Stays.none().figures(name, self.figures(name).kind, self.start, self.end)
            )
        return self._figures[key]

    def detail(self, name: str, by: Names | None = None, kind: Any = None) -> Detail:
        """As ``figures``, for what needs each stay."""
        key = name, by, kind
        if key not in self._details:
            self._details[key] = (
                Detail(self._run.stays(name), self._run.duty(name), self._window)
                if by is None
                else Detail(Stays.none(), None, self._window)
            )
        return self._details[key]

    @cached_property
    def _window(self) -> KeptWindow:
        start, end, period = self.start, self.end, self.period
        edges = periods.edges(period, start, end, whole=self._whole, origin=self.origin)
        return KeptWindow(start, end, period, edges, self._seed)

    def _split(self, by: Names, plan: Plan) -> None:
        run, self.kinds[by] = self._run, {}
        # By chance, a run may have nobody from the source that gives an attribute.
        nodes = run.network.components.values()
        optional = [name for node in nodes for name in getattr(node, "attributes", None) or ()]
        for name in run.places_split_by(by):
            split = run.split(name, by, plan.as_of, optional)
            self.kinds[by][name] = list(split)
            for kind, figures in run.figures_of(name, by, split).items():
                self._figures[name, by, kind] = figures
                self._details[name, by, kind] = Detail(split[kind], None, self._window)


class KindsSeen:
    """Holds the replications of a study, taken together, to the limit on kinds."""

    def __init__(self) -> None:
        self._seen: dict[Names, set[Any]] = defaultdict(set)

    def add(self, run: RunSummary) -> None:
        """Refuse the run with which the limit is passed."""
        for by, places in run.kinds.items():
            self._seen[by].update(*places.values())
            check_kind_count(by, self._seen[by], " in the replications so far")


def _measure(name: str, function: Callable[[Any], Any], result: SimulatedFlow) -> float:
    try:
        value = function(result)
    except Exception as error:
        raise ModelError(f'measures: "{name}" raised {type(error).__name__}: {error}') from error
    if not (values.is_number(value) or isinstance(value, bool | np.bool_)) or math.isinf(value):
        raise values.refusal(f'measures: "{name}"', "a finite number, True, False or NaN", value)
    return float(value)
