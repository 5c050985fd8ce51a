"""Scenarios run on common random numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from flowmodel.analysis.experiments.plan import Measures, Plan, checked_count
from flowmodel.analysis.experiments.run_summary import RunSummary
from flowmodel.analysis.experiments.scenarios import Scenarios, Subject
from flowmodel.analysis.flows.kinds import AsOf
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.values import Length, Moment
from flowmodel.study.model import Model
from flowmodel.study.replications import Replications
from flowmodel.study.runner import Gathered, Runner
from flowmodel.study.showing import ExperimentViews

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from flowmodel.files import FilePath
    from flowmodel.views.animation.animate import Animation


def compare(
    models: Mapping[str, Model],
    n: int,
    *,
    until: Moment | None = None,
    warmup: Moment = 0,
    seed: int | None = None,
    jobs: int | None = None,
    confidence: float = 0.95,
    measures: Measures | None = None,
    by: str | Sequence[str | Sequence[str]] | None = None,
    as_of: AsOf = "visit",
    period: Length | None = None,
    record: bool = True,
    progress: bool | None = None,
) -> Comparison:
    """Replicate each model with the same seeds, so that their differences are paired.

    On Ctrl-C, the finished runs are in the exception's ``result``.

    Args:
        models: The models by name. The first is the baseline.
        n: How many replications of each.
        until: When each run stops. By default, when its last entity has left.
        warmup: The time at the start that the figures leave out.
        seed: The master seed, which fixes every run. By default one is chosen, and reported.
        jobs: How many processes to use, or -1 for every core. The numbers never depend on it.
        confidence: The level of every interval and band.
        measures: Further figures by name, each a function of one run's ``Result``.
        by: The attributes that you will split by: a name, or a list of names and of lists.
        as_of: Whether a split takes the value that each entity had at each "visit", or its
            "latest" one.
        period: The finest period that tables and plots over time will need.
        record: False keeps running figures only, in constant memory.
        progress: Whether to show a bar. By default, long work does in a terminal or notebook.
    """
    example = '{"today": model, "plan": model.replace("nurse", servers=3)}'
    if len(values.mapping("compare: models", models, example)) < 2:
        raise ModelError("compare needs at least two models. For one, use model.replicate().")
    for name, model in models.items():
        values.text("compare: each scenario's name", name)
        if not isinstance(model, Model):
            raise values.refusal(f'compare: "{name}"', "a Model", model)
    _check_same_timescale(models)
    scale = next(iter(models.values())).network.timescale
    plan = Plan.checked(scale, until, warmup, seed, confidence, record, by, period, measures, as_of)
    return replicate_each(models, n, plan, Runner(jobs, progress), Comparison)


def _check_same_timescale(models: Mapping[str, Model]) -> None:
    (first, baseline), *others = models.items()
    for name, model in others:
        for argument in ("time_unit", "start_time"):
            if getattr(model, argument) != getattr(baseline, argument):
                expected = f'that of "{first}", {brief(getattr(baseline, argument))}'
                where = f'compare: the {argument} of "{name}"'
                raise values.refusal(where, expected, getattr(model, argument))


def replicate_each(
    models: Mapping[str, Model],
    n: int,
    plan: Plan,
    runner: Runner,
    make: Callable[[dict[str, Replications]], Gathered],
) -> Gathered:
    def gather(runs: Mapping[str, list[RunSummary]]) -> Gathered:
        return make({name: Replications(models[name], plan, each) for name, each in runs.items()})

    return runner.run(models, plan, checked_count("n", n), gather)


class Comparison(Scenarios[Replications], ExperimentViews):
    """Scenarios that were run on the same seeds. ``fm.compare`` makes one.

    ``comparison["plan"]`` is that scenario's ``Replications``.

    Attributes:
        baseline: The name of the scenario from which differences are taken.
        n: How many replications each scenario has.
        seed: The master seed.
        confidence: The level of every interval and band.
        until: When each run stopped, or None if it ran until the last had left.
        warmup: The time at the start that the figures leave out.
    """

    @property
    def models(self) -> Mapping[str, Model]:
        """Each scenario's model, by name."""
        return MappingProxyType({name: runs.model for name, runs in self.scenarios.items()})

    def best(self, goal: Any = None, *, within: Length | None = None) -> Any:
        """The name of the scenario that ``report`` chooses, or None if none meets the limits.

        If the scenarios face different demands, the answer is a dict with the best for each.

        Args:
            goal: What decides between scenarios, as in ``report``.
            within: The longest wait that counts as in time, as in ``report``.
        """
        from flowmodel.analysis.advice.decision import Decision

        found = {each.demand: each.choice for each in Decision(self, goal, within).verdicts}
        return found.get("", found)

    def plot(
        self,
        component: Subject = SYSTEM,
        figure: str | None = None,
        *,
        difference: bool = False,
        ax: Axes | None = None,
    ) -> Axes:
        """One figure's intervals side by side, or its differences from the baseline.

        With no arguments, the figure is the mean residence in the system.

        Args:
            component: "system" or the name of a component, pool or group; or a measure's name; or a
                function of a scenario's ``Replications`` that gives an interval.
            figure: A field of ``Figures``, such as "mean_wait". Leave it out after a measure or a
                function.
            difference: Whether to show each scenario's difference from the baseline.
            ax: The matplotlib Axes to draw on; by default those of a new figure.
        """
        from flowmodel.views.plots.studies.side_by_side import plot_scenarios

        values.one_of("difference", difference, True, False)
        if figure is None and component == SYSTEM:
            figure = "mean_residence"
        return plot_scenarios(self, component, figure, difference, ax)

    def animate(
        self,
        path: FilePath | None = None,
        *,
        plans: Sequence[str] | None = None,
        number: int = 0,
        **options: Any,
    ) -> Animation:
        """Replay two plans side by side, on the same seed and one clock, with their waits so far.

        Args:
            path: A file name that ends in .html for a page or .gif for a film. With none, the page
                shows in a notebook.
            plans: The names of the two scenarios. It is needed only if there are more than two.
            number: The replication to show, from 0.
            **options: ``start``, ``end``, ``title`` and the others of ``Result.animate``.
        """
        from flowmodel.views.animation.animate import animate, two_plans

        names = two_plans(plans, list(self.scenarios))
        runs = {name: self[name].rerun(number, trace=False) for name in names}
        return animate(runs, path, **options)
