"""What a run gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

from flowmodel.analysis.flows.simulated import Advance, SimulatedFlow
from flowmodel.errors import DeadlockError
from flowmodel.records.snapshot import Snapshot
from flowmodel.study import showing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from flowmodel.analysis.flows.kinds import Names
    from flowmodel.files import FilePath
    from flowmodel.study.model import Model
    from flowmodel.study.simulation import Settings
    from flowmodel.views.animation.animate import Animation


class Result(SimulatedFlow, showing.FlowViews):
    """The figures, tables, plots and trace of one run. It never changes.

    ``Model.run`` makes one. ``result["nurse"]`` has the ``Figures`` of a component, pool or group.

    Attributes:
        model: The model that was run.
        seed: The seed with which it runs the same way again.
        warmup: The time at the start that the figures leave out.
        start: The end of the warm-up, from which figures count.
        end: The time at which the run stopped.
    """

    report = showing.report
    plot_utilization = showing.plot_utilization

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

    def plot_gantt(
        self,
        components: Names | None = None,
        *,
        by: Names | None = None,
        start: float | str | date | None = None,
        end: float | str | date | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """A row for each server, with its jobs, setups, downtime and time off.

        Args:
            components: The name of a Process or pool, or a list of them. By default every Process
                with servers of its own or, if there is none, every pool.
            by: An attribute that gives each job its colour, or a list of them. By default a few
                entities have a colour each.
            start: A time or, with a ``start_time``, a date and time. By default, the end of the
                warm-up.
            end: A time or, with a ``start_time``, a date and time. By default, the end of the run.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.gantt import plot_gantt

        return plot_gantt(self, components, by, start, end, ax)

    def plot_traffic(self, *, ax: Axes | None = None) -> Axes:
        """The floor, with each way as wide as it was busy.

        Args:
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.traffic_map import plot_traffic

        return plot_traffic(self, ax=ax)

    def animate(
        self,
        path: FilePath | None = None,
        *,
        start: float | str | date | None = None,
        end: float | str | date | None = None,
        title: str | None = None,
        by: str | None = None,
        colors: Mapping[Any, Any] | None = None,
        attributes: str | Sequence[str] | None = None,
        entity: str | Mapping[str, str] = "entity",
        exits: Mapping[str, str] | None = None,
    ) -> Animation:
        """Replay the run, or a part of it, as a page or a film.

        It holds only the attributes that the model read, and those in ``by`` and ``attributes``.

        Args:
            path: A file name that ends in .html for a page or .gif for a film. With none, the page
                shows in a notebook.
            start: A time, clock text such as "09:00", or a date. By default, the start of the run.
            end: Likewise. By default, the end of the run.
            title: The heading. A page's is by default its file's name.
            by: The attribute that colours entities. By default, the first with 2 to 7 values.
            colors: A colour for each value of ``by``, such as {"critical": "red"}. Others are grey.
            attributes: Further attributes to show for the entity that is followed.
            entity: What one is called, such as "patient", or that for each Arrivals by its name.
            exits: What those who reach an Exit did, by its name, such as {"home": "went home"}.
        """
        from flowmodel.views.animation.animate import animate

        looks: dict[str, Any] = {"by": by, "colors": colors, "attributes": attributes}
        words: dict[str, Any] = {"title": title, "entity": entity, "exits": exits}
        return animate(self, path, start=start, end=end, **looks, **words)
