"""The plots and files that results offer. Each loads its libraries when first used.

A method that several kinds of result have is a function here, which each of them names.
"""

from __future__ import annotations

import pickle
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from flowmodel.analysis.experiments.plan import Experiment
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.kinds import AsOf, Names
from flowmodel.analysis.flows.stays import Measure
from flowmodel.analysis.results import Results
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.files import FilePath
from flowmodel.inputs import values
from flowmodel.version import __version__
from flowmodel.views.plots import Asked

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Functions are pickled as bytecode, which crashes another version of Python.
_MADE_BY = f"flowmodel {__version__} on Python {sys.version_info.major}.{sys.version_info.minor}"


def _packed(self: object) -> tuple[str, bytes]:
    """A model's functions may be lambdas, which plain pickle refuses."""
    import cloudpickle

    return _MADE_BY, cloudpickle.dumps(vars(self))


def _unpack(self: object, state: tuple[str, bytes]) -> None:
    if state[0] != _MADE_BY:
        raise ModelError(
            f"These results were pickled by {state[0]}, and this is {_MADE_BY}. "
            "Load them with those versions, or run the model again with the same seed."
        )
    vars(self).update(pickle.loads(state[1]))


class Pickled:
    """The answer of a search, which is pickled as results are."""

    __getstate__ = _packed
    __setstate__ = _unpack


def to_excel(
    self: Results,
    path: FilePath,
    *,
    goal: Any = None,
    within: float | None = None,
    attributes: Names | None = None,
) -> None:
    """Write the tables as a workbook.

    Args:
        path: A file name that ends in .xlsx. A failed write leaves an old file whole.
        goal: What decides between scenarios, as in ``report``.
        within: The longest wait that counts as in time, as in ``report``.
        attributes: The attributes to show beside those that the model read or ``by`` named: a name
            or a list. No other is written.
    """
    from flowmodel.views.reports.workbook import write_workbook

    write_workbook(self, path, goal, within, attributes)


def report(
    self: Results,
    path: FilePath,
    *,
    title: str | None = None,
    goal: Any = None,
    within: float | None = None,
    attributes: Names | None = None,
    notes: Any = None,
) -> None:
    """Write one offline page with the advice, the figures, plots and the model.

    Args:
        path: A file name that ends in .html.
        title: The heading of the page.
        goal: What decides between scenarios; by default the most served, and then the least
            waiting. It is a component and its figure, as ``("line", "mean_wait")``, a figure of the
            system, "service_level" or a measure's name. A measure is the better the lower. For
            another direction or for limits, give a dict of the arguments of ``optimize``, as
            ``{"minimize": "cost", "at_least": {"service_level": 0.8}}``.
        within: The longest wait that counts as in time for the service level; by default a round
            time near the mean wait.
        attributes: The attributes to show beside those that the model read or ``by`` named: a name
            or a list. No other is written.
        notes: Your own text, matplotlib Figure or Axes, or pandas table, shown below the advice;
            or a list of these, or a dict of them by heading.
    """
    from flowmodel.views.reports.page import write_report

    write_report(self, path, title, goal, within, attributes, notes)


def plot_utilization(self: Results, *, ax: Axes | None = None) -> Axes:
    """How each Process and pool spent its on-duty time: serving, blocked, idle and so on.

    Args:
        ax: The matplotlib Axes to draw on; by default those of a new figure.
    """
    from flowmodel.views.plots.utilization import plot_utilization

    return plot_utilization(self, ax=ax)


def plot_service_heatmap(
    self: RunOrLog | Sample,
    within: float,
    component: str = SYSTEM,
    *,
    of: Measure = "wait",
    ax: Axes | None = None,
) -> Axes:
    """The service level for each weekday and hour of arrival, over all weeks and runs.

    Args:
        within: The longest time that counts as in time.
        component: "system", or the name of a component or group.
        of: What must be within that time: the "wait", or the whole "residence".
        ax: The matplotlib Axes to draw on; by default those of a new figure.
    """
    from flowmodel.views.plots.flows.service_level import plot_service_heatmap

    return plot_service_heatmap(self, (within, of), component, ax)


class FlowViews(RunOrLog):
    """The plots of a run or a log. Each returns its Axes.

    Plots of one kind on the same ``ax`` share their clock, unit and periods or bins, and each has
    its own colour and its ``label`` in the legend.
    """

    __getstate__ = _packed
    __setstate__ = _unpack
    to_excel = to_excel
    plot_service_heatmap = plot_service_heatmap

    def plot_service_level(
        self,
        within: float,
        component: str = SYSTEM,
        *,
        of: Measure = "wait",
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "visit",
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
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".
            target: A share, such as 0.8, at which to draw a line.
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.flows.service_level import plot_service_level

        return plot_service_level(
            Asked(self, component, by, as_of, label), (within, of), period, target, ax
        )

    def plot_throughput(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "visit",
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Arrivals beside departures, and any losses, per ``period``.

        Args:
            component: "system", or the name of a component, pool or group.
            period: The length of each period; by default a round one.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.flows.throughput import plot_throughput

        return plot_throughput(Asked(self, component, by, as_of, label), period, ax)

    def plot_residence(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        bins: int | Iterable[float] | None = None,
        by: Names | None = None,
        as_of: AsOf = "visit",
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """A histogram of the residence or wait of those that left.

        Args:
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
            bins: How many bins, or their edges; by default round ones.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.flows.residence import plot_residence

        return plot_residence(Asked(self, component, by, as_of, label), of, bins, ax)

    def plot_residence_over_time(
        self,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "visit",
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Residence or wait against the time of leaving, with its mean per ``period``.

        Args:
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
            period: The length of each period; by default a round one.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.flows.residence_over_time import plot_residence_over_time

        return plot_residence_over_time(Asked(self, component, by, as_of, label), of, period, ax)

    def plot_occupancy(
        self,
        component: str = SYSTEM,
        *,
        period: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "visit",
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """How many are inside: every change or, if they are many, the mean per ``period``.

        Args:
            component: "system", or the name of a component, pool or group.
            period: The length of each period; by default a round one.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.flows.occupancy import plot_occupancy

        return plot_occupancy(Asked(self, component, by, as_of, label), period, ax)

    def plot_census(
        self,
        component: str = SYSTEM,
        *,
        every: float | None = None,
        within: float | None = None,
        by: Names | None = None,
        as_of: AsOf = "visit",
        target: float | None = None,
        label: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """How many are there at each moment of a ``census``, or the share ``within`` an age.

        Args:
            component: "system", or the name of a component, pool or group.
            every: The time between moments; by default a round one.
            within: An age, to draw the share of those present who have been there no longer.
            by: An attribute to split by, in any case, or a list of them.
            as_of: Whether a split takes the value at each "visit", or the entity's "latest".
            target: With ``within``, a share such as 0.92 at which to draw a line.
            label: The name of this series in the legend.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.flows.occupancy import plot_census

        return plot_census(Asked(self, component, by, as_of, label), every, within, target, ax)


class ExperimentViews(Experiment):
    """The plots of replications, with a band for each scenario. Each returns its Axes."""

    __getstate__ = _packed
    __setstate__ = _unpack
    to_excel = to_excel
    report = report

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
        from flowmodel.views.plots.studies.bands import plot_service_level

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
        from flowmodel.views.plots.studies.bands import plot_over_time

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
        from flowmodel.views.plots.studies.bands import plot_shares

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
        from flowmodel.views.plots.studies.bands import plot_over_time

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
        from flowmodel.views.plots.studies.bands import plot_over_time

        return plot_over_time(self, "mean_count", component, period, by, ax)

    def plot_census(
        self,
        component: str = SYSTEM,
        *,
        every: float | None = None,
        within: float | None = None,
        by: Names | None = None,
        target: float | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """The count at each moment, or the share ``within`` an age, with a confidence band.

        Args:
            component: "system", or the name of a component, pool or group.
            every: The time between moments, a multiple of the period that the runs were summed
                over; by default a round one.
            within: An age, to draw the share of those present who have been there no longer.
            by: An attribute to split by, or a list of them, as given to ``replicate``.
            target: With ``within``, a share such as 0.92 at which to draw a line.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.studies.bands import plot_census

        return plot_census(self, component, every, within, by, target, ax)
