"""What a run gives back."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from flowmodel.analysis.simulated import Advance, SimulatedFlow
from flowmodel.errors import DeadlockError
from flowmodel.records.snapshot import Snapshot
from flowmodel.study.showing import FlowViews, Reports

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from flowmodel.files import FilePath
    from flowmodel.study.model import Model
    from flowmodel.study.simulation import Settings
    from flowmodel.views.animation.animate import Animation


class Result(SimulatedFlow, FlowViews, Reports):
    """The figures, tables, plots and trace of one run. It never changes.

    Figures cover the window from ``start``, the end of the warm-up, to ``end``.
    """

    def __init__(
        self, model: Model, snapshot: Snapshot, settings: Settings, repeatable: bool
    ) -> None:
        super().__init__(model.network, snapshot, settings.seed, settings.warmup)
        self.model, self._settings, self._repeatable = model, settings, repeatable

    @property
    def repeatable(self) -> bool:
        return self._repeatable

    def restart(self, trace: bool) -> Advance:
        from flowmodel.study.simulation import Simulation

        settings = replace(self._settings, trace=trace, record=trace)
        simulation = Simulation(self.model, settings, None, alone=True)

        def advance(until: float) -> Snapshot:
            with suppress(DeadlockError):
                return simulation.run(until).snapshot
            return simulation.result().snapshot

        return advance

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
