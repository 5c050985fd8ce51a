"""The plots and files that results offer. Each loads its libraries when first used."""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from flowmodel.analysis.attributes import AsOf
from flowmodel.analysis.experiment import Experiment
from flowmodel.analysis.flow import Flow
from flowmodel.analysis.kinds import Names
from flowmodel.analysis.results import Results
from flowmodel.analysis.stays import Measure
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.files import FilePath
from flowmodel.inputs import values
from flowmodel.version import __version__
from flowmodel.views.plots import Asked

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Pickled:
    """Results that can be pickled, or written as a workbook."""

    def __getstate__(self) -> tuple[str, bytes]:
        """A model's functions may be lambdas, which plain pickle refuses."""
        import cloudpickle

        return __version__, cloudpickle.dumps(vars(self))

    def __setstate__(self, state: tuple[str, bytes]) -> None:
        if state[0] != __version__:
            raise ModelError(
                f"These results were pickled by flowmodel {state[0]}, and this is {__version__}. "
                "Load them with that version, or run the model again with the same seed."
            )
        vars(self).update(pickle.loads(state[1]))


class Saving(Pickled, Results):
    def to_excel(self, path: FilePath, *, goal: Any = None, within: float | None = None) -> None:
        """Write the tables as a workbook.

        Args:
            path: A file name that ends in .xlsx. A failed write leaves an old file whole.
            goal: What decides between scenarios, as in ``report``.
            within: The longest wait that counts as in time, as in ``report``.
        """
        from flowmodel.views.reports.workbook import write_workbook

        write_workbook(self, path, goal, within)


class Reports(Saving):
    """Results of a model, which can be written as a report."""

    def report(
        self,
        path: FilePath,
        *,
        title: str | None = None,
        goal: Any = None,
        within: float | None = None,
    ) -> None:
        """Write one offline page with the best plan, the bottleneck, figures, plots and the model.

        Args:
            path: A file name that ends in .html.
            title: The heading of the page.
            goal: What decides between scenarios; by default the mean wait. It is a component and
                its figure, as ``("line", "mean_wait")``, a figure of the system, "service_level"
                or a measure's name. A measure is the better the lower. For another direction or
                for limits, give a dict of the arguments of ``optimize``, as ``{"minimize":
                "cost", "at_least": {"service_level": 0.8}}``.
            within: The longest wait that counts as in time for the service level; by default a
                round time near the mean wait.
        """
        from flowmodel.views.reports.page import write_report

        write_report(self, path, title, goal, within)


class FlowViews(Flow, Saving):
    """The plots of a run or a log. Each returns its Axes.

    Plots of one kind on the same ``ax`` share their clock, unit and periods or bins, and each has
    its own colour and its ``label`` in the legend.
    """

    def plot_service_level(
        self,
        within: float,
        component: str = SYSTEM,
        *,
        of: Measure = "wait",
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "latest",
        target: float | None = None,
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The service level of those who came in each period.

        Args:
            within: The longest time that counts as in time.
            component: "system", or the name of a component or group.
            of: What must be within that time: the "wait", or the whole "residence".
            period: The length of each period; by default a round one.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes each entity's "latest" value, or the one that it had at
                each "visit".
            target: A share, such as 0.8, at which to draw a line.
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.service import plot_service_level

        return plot_service_level(
            Asked(self, component, by, as_of, label), (within, of), period, target, ax
        )

    def plot_service_heatmap(
        self,
        within: float,
        component: str = SYSTEM,
        *,
        of: Measure = "wait",
        ax: Axes | None = None,
    ) -> Axes:
        """The service level for each weekday and hour of arrival, over all weeks.

        Args:
            within: The longest time that counts as in time.
            component: "system", or the name of a component or group.
            of: What must be within that time: the "wait", or the whole "residence".
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.service import plot_service_heatmap

        return plot_service_heatmap(self, (within, of), component, ax)

    def plot_throughput(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "latest",
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Arrivals beside departures, and any losses, per ``period``.

        Args:
            component: "system", or the name of a component, pool or group.
            period: The length of each period; by default a round one.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes each entity's "latest" value, or the one that it had at
                each "visit".
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.throughput import plot_throughput

        return plot_throughput(Asked(self, component, by, as_of, label), period, ax)

    def plot_residence(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        bins: int | Iterable[float] | None = None,
        by: Names | None = None,
        as_of: AsOf = "latest",
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """A histogram of the residence or wait of those that left.

        Args:
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
            bins: How many bins, or their edges; by default round ones.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes each entity's "latest" value, or the one that it had at
                each "visit".
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.residence import plot_residence

        return plot_residence(Asked(self, component, by, as_of, label), of, bins, ax)

    def plot_residence_over_time(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "latest",
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Residence or wait against the time of leaving, with its mean per ``period``.

        Args:
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
            period: The length of each period; by default a round one.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes each entity's "latest" value, or the one that it had at
                each "visit".
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.residence_over_time import plot_residence_over_time

        return plot_residence_over_time(Asked(self, component, by, as_of, label), of, period, ax)

    def plot_occupancy(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "latest",
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """How many are inside: every change or, if they are many, the mean per ``period``.

        Args:
            component: "system", or the name of a component, pool or group.
            period: The length of each period; by default a round one.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes each entity's "latest" value, or the one that it had at
                each "visit".
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.occupancy import plot_occupancy

        return plot_occupancy(Asked(self, component, by, as_of, label), period, ax)


class ExperimentViews(Experiment, Reports):
    """The plots of replications, with a band for each scenario. Each returns its Axes."""

    def plot_service_level(
        self,
        within: float,
        component: str = SYSTEM,
        *,
        of: Measure = "wait",
        period: float | None = None,
        by: Names | None = None,
        target: float | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The service level of those who came in each period, with a confidence band.

        Args:
            within: The longest time that counts as in time.
            component: "system", or the name of a component or group.
            of: What must be within that time: the "wait", or the whole "residence".
            period: The length of each period, a multiple of the one that the runs were summed over;
                by default a round one.
            by: An attribute to split by, or a list of them, as given to ``replicate``.
            target: A share, such as 0.8, at which to draw a line.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.bands import plot_service_level

        return plot_service_level(self, (within, of), component, period, by, target, ax)

    def plot_throughput(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: Names | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Departures in each period, with a confidence band.

        Args:
            component: "system", or the name of a component, pool or group.
            period: The length of each period, a multiple of the one that the runs were summed over;
                by default a round one.
            by: An attribute to split by, or a list of them, as given to ``replicate``.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.bands import plot_over_time

        return plot_over_time(self, "throughput", component, period, by, ax)

    def plot_residence(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        by: Names | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The share whose residence or wait was within each time, with a confidence band.

        Args:
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
            by: An attribute to split by, or a list of them, as given to ``replicate``.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.bands import plot_shares

        return plot_shares(self, component, of, by, ax)

    def plot_residence_over_time(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        period: float | None = None,
        by: Names | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The mean residence or wait of those that left in each period, with a confidence band.

        Args:
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
            period: The length of each period, a multiple of the one that the runs were summed over;
                by default a round one.
            by: An attribute to split by, or a list of them, as given to ``replicate``.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        values.one_of("of", of, "residence", "wait")
        from flowmodel.views.plots.bands import plot_over_time

        return plot_over_time(self, f"mean_{of}", component, period, by, ax)

    def plot_occupancy(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: Names | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The mean count in each period, with a confidence band.

        Args:
            component: "system", or the name of a component, pool or group.
            period: The length of each period, a multiple of the one that the runs were summed over;
                by default a round one.
            by: An attribute to split by, or a list of them, as given to ``replicate``.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.bands import plot_over_time

        return plot_over_time(self, "mean_count", component, period, by, ax)
