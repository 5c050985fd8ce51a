"""Independent runs of one model."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from flowmodel.analysis.experiments.plan import Plan, checked_count
from flowmodel.analysis.experiments.precision import Precision
from flowmodel.analysis.experiments.run_summary import RunSummary
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.study import showing
from flowmodel.study.runner import Runner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from flowmodel.study.model import Model
    from flowmodel.study.observed import Observed
    from flowmodel.study.result import Result
    from flowmodel.study.validation import Validation

DEFAULT_MAX_N = 1000


def replicate(
    model: Model, n: int, plan: Plan, runner: Runner, precision: object, max_n: int | None
) -> Replications:
    """See ``Model.replicate``."""
    if precision is None:
        if max_n is not None:
            raise ModelError("max_n caps a run to a precision. Give precision= too, or set n.")
        return runner.run(
            {None: model},
            plan,
            checked_count("n", n),
            lambda runs: Replications(model, plan, runs[None]),
        )
    n = checked_count("With a precision, n", n, least=2)
    most = max(n, DEFAULT_MAX_N) if max_n is None else checked_count("max_n", max_n, least=n)
    goals = Precision(precision, n, model.network, plan)

    def gather(runs: Mapping[None, list[RunSummary]]) -> Replications:
        count = len(runs[None])
        stop = f"Stopped at max_n={most:,}" if count == most else f"Interrupted after {count:,}"
        missed = [f"{stop} replications: {why}." for why in goals.shortfalls()]
        return Replications(model, plan, runs[None], missed)

    replications = runner.run({None: model}, plan, most, gather, goals.reached_with)
    for message in replications.missed:
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return replications


class Replications(Sample, showing.ExperimentViews):
    """Runs of one model, numbered from 0. ``Model.replicate`` makes them.

    Each interval is of the mean, over replications, of a figure of one run. Only a service
    level is pooled over all who came.

    Attributes:
        model: The model that was run.
        n: How many replications there are.
        seed: The master seed.
        confidence: The level of every interval and band.
        until: When each run stopped, or None if it ran until the last had left.
        warmup: The time at the start that the figures leave out.
        precise: False if the runs stopped before the precision that was asked for.
    """

    plot_service_heatmap = showing.plot_service_heatmap
    plot_utilization = showing.plot_utilization

    def __init__(
        self, model: Model, plan: Plan, summaries: Sequence[RunSummary], missed: Sequence[str] = ()
    ) -> None:
        super().__init__(model.network, plan, summaries, missed)
        self.model = model
        #: False if ``max_n`` came before the precision that was asked for.
        self.precise = not missed

    def rerun(self, number: int, *, trace: bool = True) -> Result:
        """Run one replication again, with all its records.

        Args:
            number: The replication's number, from 0.
            trace: Whether to keep every event, as ``result.trace``.
        """
        if not (values.is_number(number) and number in range(self.n)):
            raise values.refusal("A replication's number", f"from 0 to {self.n - 1}", number)
        seed = self.plan.seed_of(int(number))
        return self.model.run(self.until, warmup=self.warmup, seed=seed, trace=trace)

    def validate(self, log: Observed, *, jobs: int | None = None) -> Validation:
        """Whether a log could be one of these runs, place by place and figure by figure.

        Each run is made again, and measured just as the log is.

        Args:
            log: From ``read_observed``. Its places need components or groups of the same names.
            jobs: How many processes to use, or -1 for every core.
        """
        from flowmodel.study.validation import validate

        return validate(self, log, jobs)

    def plot_warmup(
        self, component: str = SYSTEM, figure: str = "mean_count", *, ax: Axes | None = None
    ) -> Axes:
        """A figure from time 0 on, with a confidence band and the cut that MSER-5 suggests.

        Args:
            component: "system", or the name of a component, pool or group.
            figure: "mean_count", "mean_residence", "mean_wait" or "throughput".
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.studies.bands import plot_warmup

        return plot_warmup(self, component, figure, ax)
