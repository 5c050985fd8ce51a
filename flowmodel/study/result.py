"""What a run gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel.analysis import text
from flowmodel.analysis.figures import Figures
from flowmodel.analysis.flow import Flow
from flowmodel.analysis.recorded_stays import RecordedStays
from flowmodel.analysis.running_figures import RunningFigures
from flowmodel.analysis.stays import Stays
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, UnknownName
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import BALKED, FLAG_BITS, LOST, RENEGED
from flowmodel.records.trace import Trace

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from flowmodel.files import FilePath
    from flowmodel.study.model import Model
    from flowmodel.study.simulation import Settings
    from flowmodel.views.animation.animate import Animation


class Result(Flow):
    """The figures, tables, plots and trace of one run. It never changes.

    Figures cover the window from ``start``, the end of the warm-up, to ``end``.
    """

    def __init__(
        self, model: Model, snapshot: Snapshot, settings: Settings, repeatable: bool
    ) -> None:
        self.model = model
        self.seed, self.warmup = settings.seed, settings.warmup
        self.start, self.end = snapshot.since, snapshot.now
        self.snapshot, self._settings, self.timescale = snapshot, settings, model.network.timescale
        #: Whether the model and the settings alone would give this run again.
        self.repeatable = repeatable
        self._figures: dict[str, Figures] = {}

    @property
    def trace(self) -> Trace:
        """Every event of a run with ``trace=True``."""
        if self.snapshot.trace is None:
            raise ModelError("This run kept no trace. Run it with trace=True.")
        return self.snapshot.trace

    @property
    def _names(self) -> Sequence[str]:
        groups = self.model.groups if self.snapshot.recorded else ()
        return (SYSTEM, *self.snapshot.names, *groups)

    def __getitem__(self, name: str) -> Figures:
        """The figures of a component, pool or group, or of "system"."""
        if name not in self._figures:
            if self._known(name) in self.model.groups:
                self._figures[name] = self.stays(name).figures(name, "Group", self.start, self.end)
            else:
                self._figures[name] = self._ledger.figures(name)
        return self._figures[name]

    def _known(self, name: str) -> str:
        model = self.model
        if not any(
            name in names for names in ([SYSTEM], model.components, model.pools, model.groups)
        ):
            raise UnknownName(name, self._names)
        return name

    @cached_property
    def _ledger(self) -> RunningFigures:
        return RunningFigures(self.model.network, self.snapshot)

    @cached_property
    def _history(self) -> RecordedStays:
        if not self.snapshot.recorded:
            raise ModelError(
                "This needs each entity's visits, and the run kept running figures only. "
                "Run it with record=True."
            )
        return RecordedStays(self.model.network, self.snapshot)

    @property
    def _attributes(self) -> Mapping[int, Mapping[str, Any]]:
        return self.snapshot.attributes

    def stays(self, component: str) -> Stays:
        if self._known(component) == SYSTEM:
            return self._history.system()
        if component in self.model.pools:
            return self._history.pool(component)
        if component in self.model.groups:
            return self._history.group(self.model.groups[component])
        return self._history.component(component)

    def visits(self) -> pd.DataFrame:
        """A row for each visit of an entity to a component, the warm-up included."""
        rows = self._history.visit_rows
        rows = rows[np.argsort(rows["entity"], kind="stable")]
        times = {"entered": rows["entered"], "ready": rows["mark"], "left": rows["left"]}
        return self._table(rows, times, rows["left"] - rows["mark"])

    def entities(self) -> pd.DataFrame:
        """A row for each entity, with the component where it ended or now is."""
        rows = self._history.system_rows
        times = {"created": rows["entered"], "left": rows["left"]}
        return self._table(rows, times, np.where(np.isnan(rows["left"]), np.nan, rows["mark"]))

    def _table(self, rows: Any, times: dict[str, Any], wait: Any) -> pd.DataFrame:
        import pandas as pd

        codes = rows["code"]
        cases = [np.isnan(rows["left"]), codes & LOST > 0, codes & RENEGED > 0, codes & BALKED > 0]
        outcomes = np.array(["inside", "lost", "reneged", "balked", "left"], dtype=object)
        table = pd.DataFrame(
            {
                "entity": rows["entity"].astype(int),
                "component": np.array(self.snapshot.names, dtype=object)[codes >> FLAG_BITS],
                **times,
                "residence": rows["left"] - rows["entered"],
                "wait": wait,
                "outcome": outcomes[np.select(cases, range(len(cases)), len(cases))],
            }
        )
        return self._with_attributes(self._with_clock_times(table, *times))

    def plot_utilization(self, *, ax: Axes | None = None) -> Axes:
        """How each Process and pool spent its on-duty time: serving, blocked, idle and so on."""
        from flowmodel.views.plots.utilization import plot_utilization

        return plot_utilization(self, ax=ax)

    def animate(
        self,
        path: FilePath | None = None,
        *,
        start: float | str | date | None = None,
        end: float | str | date | None = None,
    ) -> Animation:
        """Replay the run, or the part from ``start`` to ``end``, as an .html page or a .gif film.

        With no path, the page shows in a notebook.
        """
        from flowmodel.views.animation.animate import animate

        return animate(self, path, start=start, end=end)

    def report(self, path: FilePath, *, title: str | None = None) -> None:
        """Write one offline page with the model, its figures, plots and bottleneck."""
        from flowmodel.views.reports.page import write_report

        write_report(self, path, title=title)

    def to_excel(self, path: FilePath) -> None:
        """Write the tables as a workbook."""
        from flowmodel.views.reports.workbook import write_workbook

        write_workbook(self, path)

    def __repr__(self) -> str:
        return text.as_text(*self._display())

    def _repr_html_(self) -> str:
        return text.as_html(*self._display())

    def _display(self) -> tuple[str, list[list[str]], list[str]]:
        figures = [self[name] for name in self._names]
        return self._title(), text.figure_rows(figures), self._remarks()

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
        left_out = ", and not counted in residence or wait" if system.inside else ""
        remarks.append(f"{system.inside:,} unfinished at the end{left_out}.")
        if system.reneged or system.balked:
            remarks.append(f"{system.reneged:,} gave up waiting and {system.balked:,} balked.")
        for name, node in self.model.components.items():
            if node.role in ("source", "door") and self[name].inside:
                remarks.append(f"Backlog: {self[name].inside:,} still waiting in {node.label}.")
        if self.snapshot.deadlock:
            remarks.append(f"Deadlock: {' >> '.join(self.snapshot.deadlock)} block each other.")
        return remarks
