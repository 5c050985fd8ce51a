"""The figures and tables of one run."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel.analysis import text
from flowmodel.analysis.figures import DUE_FIGURES, Figures, ratio
from flowmodel.analysis.flows.duty import DutyTimes, downtimes
from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.kinds import (
    SERVER,
    AsOf,
    Change,
    Names,
    attribute_names,
    check_kind_count,
    in_order,
    names_in,
    no_servers,
)
from flowmodel.analysis.flows.recorded_stays import RecordedStays
from flowmodel.analysis.flows.running_figures import RunningFigures, shares_of_duty
from flowmodel.analysis.flows.service import check_seen_by_all
from flowmodel.analysis.flows.stays import (
    Measure,
    Stays,
    check_holds_entities,
    most_inside,
    outcomes,
    places_by_number,
)
from flowmodel.analysis.flows.traffic import Passages, floor_of, passages
from flowmodel.analysis.results import Printout
from flowmodel.analysis.tables import table_index
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError, UnknownName
from flowmodel.records.log import Rows
from flowmodel.records.servers import SPAN, STATES
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import FLAG_BITS, FOLLOWER
from flowmodel.records.trace import Trace

if TYPE_CHECKING:
    import pandas as pd

    from flowmodel.analysis.experiments.sample import Sample

#: Runs on to a time, and gives the records so far.
Advance = Callable[[float], Snapshot]


@dataclass(eq=False, repr=False)
class SimulatedFlow(RunOrLog):
    """The figures and tables of one run."""

    network: Network
    snapshot: Snapshot
    seed: int
    warmup: float

    def __post_init__(self) -> None:
        self.start, self.end = self.snapshot.since, self.snapshot.now
        self.timescale = self.network.timescale
        self._figures: dict[str, Figures] = {}

    @property
    def repeatable(self) -> bool:
        """Whether the model and the settings alone would give this run again."""
        return False

    def restart(self, trace: bool) -> Advance:
        """Begin a repeatable run again, with a trace and records or with neither."""
        raise NotImplementedError

    @property
    def scenarios(self) -> Mapping[str, Sample]:
        from flowmodel.analysis.experiments.sample import Sample

        return {"": Sample.of_run(self)}

    @property
    def state(self) -> dict[Any, Any]:
        """The model's ``state`` as this run left it."""
        return self.snapshot.state

    @property
    def trace(self) -> Trace:
        """Every event of a run with ``trace=True``."""
        if self.snapshot.trace is None:
            raise ModelError("This run kept no trace. Run it with trace=True.")
        return self.snapshot.trace

    @property
    def names(self) -> Sequence[str]:
        groups = self.network.groups if self.snapshot.recorded else ()
        return (SYSTEM, *self.snapshot.names, *groups)

    @property
    def places_to_stay(self) -> Sequence[str]:
        return [name for name in self.names if name not in self.network.stocks]

    def __getitem__(self, name: str) -> Figures:
        """The figures of a component, pool, stock or group, or of "system"."""
        if name not in self._figures:
            if self._known(name) in self.network.groups:
                self._figures[name] = self.stays(name).figures(name, "Group", self.start, self.end)
            else:
                self._figures[name] = self._running.figures(name)
        return self._figures[name]

    def _known(self, name: str) -> str:
        network = self.network
        if not (
            isinstance(name, str) and (name == SYSTEM or name in network or name in network.groups)
        ):
            raise UnknownName(name, self.names)
        network.check_measured(name)
        return name

    @cached_property
    def _running(self) -> RunningFigures:
        return RunningFigures(self.network, self.snapshot)

    @cached_property
    def recorded(self) -> RecordedStays:
        """The run's rows, which need ``record=True``."""
        if not self.snapshot.recorded:
            raise ModelError(
                "This needs each entity's visits, and the run kept running figures only. "
                "Run it with record=True."
            )
        return RecordedStays(self.network, self.snapshot)

    @property
    def attributes(self) -> Mapping[int, Mapping[str, Any]]:
        return self.snapshot.attributes

    @property
    def attribute_changes(self) -> Sequence[Change]:
        return self.snapshot.attribute_changes

    def stays(self, component: str) -> Stays:
        check_holds_entities(component, self.network)
        if self._known(component) == SYSTEM:
            return self.recorded.system()
        if component in self.network.pools or component in self.network.ways:
            return self.recorded.pool(component)
        if component in self.network.groups:
            return self.recorded.group(self.network.groups[component])
        return self.recorded.component(component)

    def checked_service(self, within: float, component: str, of: Measure) -> float:
        check_seen_by_all(component, self.network)
        return super().checked_service(within, component, of)

    def most_inside(self, name: str) -> int:
        return most_inside(name, self.network)

    @cached_property
    def staffed(self) -> list[str]:
        """Each Process with servers of its own, and each pool."""
        items = self.network.components | self.network.pools
        return [name for name, item in items.items() if item.shifts]

    def duty(self, name: str) -> DutyTimes | None:
        if name not in self.network or not getattr(self.network[name], "shifts", None):
            return None
        origin = self.snapshot.origin
        recorded, servers = self.recorded, self.snapshot.servers.get(name)
        if servers is not None:
            return DutyTimes(self.snapshot.spans[name], len(servers.members), origin, self.end)
        size = self.network[name].most_servers
        if not size:
            return None
        visits, claimed = recorded.visits_to(name), recorded.claims(name)
        return DutyTimes.of_visits(visits, claimed, size, origin, self.end)

    def spans(self, name: str) -> Rows:
        """What each unit of one of ``staffed`` did, as rows of ``records.servers.SPAN``."""
        duty = self.duty(name)
        return duty.spans if duty else np.empty(0, SPAN)

    def _is_by_server(self, by: Names | None) -> bool:
        return SERVER in attribute_names(by) and SERVER not in self._attribute_names

    @cached_property
    def _attribute_names(self) -> set[str]:
        return {str(name).casefold() for name in names_in(self.attributes)}

    def places_split_by(self, by: Names) -> Sequence[str]:
        if self._is_by_server(by):
            return [name for name in self.staffed if name in self.network.components]
        return self.places_to_stay

    def split(
        self, component: str, by: Names | None, as_of: AsOf = "visit", optional: Sequence[str] = ()
    ) -> dict[Any, Stays]:
        if by is None or not self._is_by_server(by):
            return super().split(component, by, as_of, optional)
        names, found = attribute_names(by), {}
        others, place = tuple(name for name in names if name != SERVER), names.index(SERVER)
        duty = self.duty(self._known(component))
        if duty is None or component not in self.network.components:
            raise no_servers(component, self.places_split_by(by))
        check_kind_count(by, range(duty.size))
        for kind, stays in super().split(component, others or None, as_of, optional).items():
            assert stays.server is not None
            for number, own in enumerate(places_by_number(stays.server, duty.size + 1)[1:], 1):
                key = (*kind[:place], number, *kind[place:]) if others else (number,)
                found[number if by == SERVER else key] = stays.where(own)
        return {key: found[key] for key in in_order(by, found)}

    def figures_of(self, name: str, by: Names, split: Mapping[Any, Stays]) -> dict[Any, Figures]:
        found = super().figures_of(name, by, split)
        duty = self.duty(name) if len(attribute_names(by)) == 1 and self._is_by_server(by) else None
        if duty is None or self.end <= self.start:
            return found
        each = zip(found.items(), duty.times_by_unit(self.start), strict=True)
        return {key: replace(figures, **shares_of_duty(times)) for (key, figures), times in each}

    @cached_property
    def lots(self) -> dict[str, float]:
        """The mean size of what has passed through each component that batches have."""
        rows = self.snapshot.visits.totals.rows.reshape(len(self.snapshot.names), -1)
        leaders = rows[:, np.arange(rows.shape[1]) & FOLLOWER == 0].sum(1)
        each = zip(self.snapshot.names, rows.sum(1).tolist(), leaders.tolist(), strict=True)
        return {name: all_ / first for name, all_, first in each if all_ > first > 0}

    def visits(self, *, as_of: AsOf = "visit") -> pd.DataFrame:
        """A row for each visit of an entity to a component, the warm-up included.

        ``server`` is the number, from 1, of the server in a Process that has its own.

        Args:
            as_of: Whether each row has the attributes that the entity had at the end of that
                "visit", before any ``on_leave`` hook, or its "latest".
        """
        import pandas as pd

        order = self.recorded.by_entity
        rows = self.recorded.visit_rows[order]
        times = {"entered": rows["entered"], "ready": rows["ready"], "left": rows["left"]}
        server = pd.arrays.IntegerArray(rows["server"].astype(int), rows["server"] == 0)
        table = self._table(rows, times, {SERVER: server}, visit=order, as_of=as_of)
        return self._with_parents(table)

    def entities(self) -> pd.DataFrame:
        """A row for each entity, with the component where it ended or now is."""
        rows = self.recorded.system_rows
        times = {"created": rows["entered"], "left": rows["left"]}
        return self._table(rows, times, {})

    def waits(self) -> pd.DataFrame:
        """A row for each wait, the warm-up included: who waited where, for what, and how long.

        A wait that is not over has its ``time`` so far.
        """
        import pandas as pd

        rows, causes = self.recorded.wait_rows, np.array(self.snapshot.causes, dtype=object)
        table = {
            "entity": rows["entity"].astype(int),
            "component": causes[rows["code"] >> FLAG_BITS],
            "cause": causes[rows["cause"]],
            "start": rows["ready"],
            "time": rows["left"] - rows["ready"],
        }
        return self._with_parents(self._completed(pd.DataFrame(table), "start"))

    def waits_by_cause(self) -> pd.DataFrame:
        """Where the waiting after the warm-up was done, and for what, with or without records.

        Returns:
            A row for each component and cause, with the total ``time``, that time for each entity
            that entered the system (``mean_wait``), and its ``share`` of all waiting. Waits that
            are not over count as far as they have gone.
        """
        import pandas as pd

        waited = self.snapshot.time_waited
        whole, entered = sum(waited.values()), self.system.entered
        rows = [(time, ratio(time, entered), time / whole) for time in waited.values()]
        index = table_index(list(waited), ["component", "cause"])
        return pd.DataFrame(rows, index, ["time", "mean_wait", "share"], dtype=float)

    def _with_parents(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.network.has_pieces:
            table = table.rename(columns={"parent": "parent (attribute)"})
            table.insert(1, "parent", table["entity"].map(self.snapshot.parents).astype("Int64"))
        return table

    def members(self, name: str) -> pd.DataFrame:
        """A row for each member of a pool: its shares of time on duty, and how far it went.

        Args:
            name: The name of the pool.
        """
        import pandas as pd

        if not isinstance(name, str) or name not in self.network.pools:
            raise UnknownName(name, self.network.pools)
        table = pd.DataFrame(self.snapshot.servers[name].members, columns=STATES)
        on_duty, travel = table.sum(axis=1), self.snapshot.travel
        table = table.div(on_duty, axis=0).assign(on_duty=on_duty).rename_axis("member")
        if travel is not None and name in travel.distances:
            table["distance"] = travel.distances[name]
        return table

    def downtime(self) -> pd.DataFrame:
        """A row for each component or pool and each mode of failure or maintenance.

        Returns:
            The ``count`` of stops after the warm-up, and their ``time`` on duty.
        """
        import pandas as pd

        rows = downtimes(self.snapshot.servers)
        index = table_index(list(rows), ["component", "mode"])
        return pd.DataFrame(list(rows.values()), index, ["count", "time"])

    def traffic(self) -> pd.DataFrame:
        """A row for each way in each direction, with the trips that set out along it.

        They are counted after the warm-up: ``loaded`` with an entity, and ``empty`` without. On a
        floor with no ways, there is a row for each pair of nodes between which anyone went.
        """
        import pandas as pd

        rows = passages(floor_of(self.network, "traffic"), self.snapshot.travel)
        return pd.DataFrame(rows, columns=Passages._fields)

    def _table(
        self, rows: Any, times: dict[str, Any], more: dict[str, Any], **attributes: Any
    ) -> pd.DataFrame:
        import pandas as pd

        codes, origin = rows["code"], self.snapshot.origin
        # One who is there at the start is recorded as a hair earlier.
        hair = math.nextafter(origin, -math.inf)
        times = {name: np.where(each == hair, origin, each) for name, each in times.items()}
        table = pd.DataFrame(
            {
                "entity": rows["entity"].astype(int),
                "component": np.array(self.snapshot.names, dtype=object)[codes >> FLAG_BITS],
                **times,
                "residence": rows["left"] - rows["entered"],
                "wait": np.where(np.isnan(rows["left"]), np.nan, rows["wait"]),
                "outcome": outcomes(codes, rows["left"]),
                **more,
            }
        )
        return self._completed(table, *times, **attributes)

    def printout(self) -> Printout:
        figures = [self[name] for name in self.places_to_stay]
        return Printout(self._title(), text.figure_rows(figures), self._remarks())

    def _title(self) -> str:
        scale = self.timescale
        unit = f" {scale.unit}" if scale.unit and not scale.start else ""
        title = f"From {scale.text(self.start)} to {scale.text(self.end)}{unit}"
        if self.end < self.start:
            title = f"At {scale.text(self.end)}{unit}"
        title += ", after the warm-up" if self.warmup and self.end >= self.start else ""
        return title + (f"; times in {scale.unit}" if scale.start else "") + f"; seed {self.seed}"

    def _remarks(self) -> list[str]:
        """What a reader must not miss in the table."""
        system, per = self.system, self.time_unit or "unit of time"
        remarks = [f"Throughput {text.number(system.throughput)} per {per}."]
        if self.end <= self.start and self.warmup:
            remarks = ["The warm-up is not over, so nothing has been measured."]
        remarks.append(
            f"{system.inside:,} {text.UNFINISHED if system.inside else 'unfinished at the end'}."
        )
        if system.reneged or system.balked:
            counts = (f"{n:,}" if n else None for n in (system.reneged, system.balked))
            remarks.append(text.gave_up_remark(*counts))
        if not math.isnan(system.on_time):
            cells = {figure: text.cell(system, figure) for figure in DUE_FIGURES}
            remarks.append(text.figures_remark("Due dates", cells))
        for name, stock in self.network.stocks.items():
            cells = {figure: text.cell(self[name], figure) for figure in text.STOCK_FIGURES}
            remarks.append(text.figures_remark(stock.label, cells))
        for name, node in self.network.components.items():
            if node.role in ("source", "door") and self[name].inside:
                remarks.append(f"Backlog: {self[name].inside:,} still waiting in {node.label}.")
        if self.snapshot.deadlock:
            remarks.append(f"Deadlock: {' >> '.join(self.snapshot.deadlock)} block each other.")
        return remarks
