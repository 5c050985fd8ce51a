"""Scenarios run on common random numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from flowmodel.analysis.attributes import AsOf
from flowmodel.analysis.plan import Measures, Plan, checked_count
from flowmodel.analysis.run_summary import RunSummary
from flowmodel.analysis.scenarios import Scenarios, Subject
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.study.model import Model
from flowmodel.study.replications import Replications
from flowmodel.study.runner import Gathered, Runner
from flowmodel.study.showing import ExperimentViews

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def compare(
    models: Mapping[str, Model],
    n: int,
    *,
    until: float | None = None,
    warmup: float = 0,
    seed: int | None = None,
    jobs: int | None = None,
    confidence: float = 0.95,
    measures: Measures | None = None,
    by: str | Sequence[str | Sequence[str]] | None = None,
    as_of: AsOf = "latest",
    period: float | None = None,
    record: bool = True,
    progress: bool | None = None,
) -> Comparison:
    """Replicate each model with the same seeds. The first is the baseline.

    The arguments are those of ``Model.replicate``.
    """
    example = '{"today": model, "plan": model.replace("nurse", servers=3)}'
    if len(values.mapping("compare: models", models, example)) < 2:
        raise ModelError("compare needs at least two models. For one, use model.replicate().")
    for name, model in models.items():
        values.text("compare: each scenario's name", name)
        if not isinstance(model, Model):
            raise values.refusal(f'compare: "{name}"', "a Model", model)
    _check_same_timescale(models)
    plan = Plan.checked(until, warmup, seed, confidence, record, by, period, measures, as_of)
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
    """Each scenario's ``Replications``, by name. ``fm.compare`` makes one.

    Where a method takes a ``component`` and a ``figure``, it also takes a measure's name alone, or
    a function such as ``lambda runs: runs.share_within(30)``.
    """

    @property
    def models(self) -> Mapping[str, Model]:
        return MappingProxyType({name: runs.model for name, runs in self.scenarios.items()})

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
        """
        from flowmodel.views.plots.scenarios import plot_scenarios

        values.one_of("difference", difference, True, False)
        if figure is None and component == SYSTEM:
            figure = "mean_residence"
        return plot_scenarios(self, component, figure, difference, ax)
