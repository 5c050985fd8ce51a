"""What replications, comparisons and sweeps have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

from flowmodel.analysis import text
from flowmodel.analysis.flow import Measure
from flowmodel.engine.network import SYSTEM
from flowmodel.inputs import values
from flowmodel.study.interval import percent
from flowmodel.study.plan import Plan
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from flowmodel.files import FilePath
    from flowmodel.study.replications import Replications

Display = tuple[str, list[list[str]], list[str]]


class Experiment(ABC):
    """``n`` replications of one model or of several. It never changes."""

    def __init__(self, plan: Plan, n: int, timescale: Timescale) -> None:
        self.n, self.seed, self.confidence = n, plan.seed, plan.confidence
        self.until, self.warmup = plan.until, plan.warmup
        self._plan, self.timescale = plan, timescale

    @property
    def seeds(self) -> tuple[int, ...]:
        """The seed with which ``model.run`` gives each replication."""
        return tuple(map(self._plan.seed_of, range(self.n)))

    @property
    def time_unit(self) -> str | None:
        return self.timescale.unit

    @property
    @abstractmethod
    def _scenarios(self) -> Mapping[str, Replications]:
        """By name, which is empty where there is only one model."""

    @abstractmethod
    def _display(self) -> Display:
        """A title, the rows of a table, and remarks."""

    def plot_throughput(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Departures in each period, with a confidence band."""
        return self._plot_over_time("throughput", component, period, by, ax)

    def plot_residence(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        by: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The share whose residence or wait was within each time, with a confidence band."""
        from flowmodel.study.plot_bands import plot_shares

        return plot_shares(self, component, of, by, ax)

    def plot_residence_over_time(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        period: float | None = None,
        by: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The mean residence or wait of those that left in each period, with a confidence band."""
        values.one_of("of", of, "residence", "wait")
        return self._plot_over_time(f"mean_{of}", component, period, by, ax)

    def plot_occupancy(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The mean count in each period, with a confidence band."""
        return self._plot_over_time("mean_count", component, period, by, ax)

    def _plot_over_time(
        self, figure: str, component: str, period: float | None, by: str | None, ax: Axes | None
    ) -> Axes:
        from flowmodel.study.plot_bands import plot_over_time

        return plot_over_time(self, figure, component, period, by, ax)

    def report(self, path: FilePath, *, title: str | None = None) -> None:
        """Write one offline page with the figures, their intervals and plots."""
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

    def _title(self, each: str = "") -> str:
        scale = self.timescale
        unit = f" {scale.unit}" if scale.unit and not scale.start else ""
        window = f"from {scale.text(self.warmup)}{unit} until the last has left"
        if self.until is not None:
            window = f"from {scale.text(self.warmup)} to {scale.text(self.until)}{unit}"
        count = "1 replication" if self.n == 1 else f"{self.n:,} replications"
        parts = [
            f"{count}{each} {window}" + (", after the warm-up" if self.warmup else ""),
            f"times in {scale.unit}" if scale.start else "",
            f"seed {self.seed}",
            f"{percent(self.confidence)} intervals" if self.n > 1 else "",
        ]
        return "; ".join(filter(None, parts))
