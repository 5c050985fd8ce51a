"""Scenarios run on common random numbers, and their paired differences."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

from flowmodel.analysis.figures import NAN
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, UnknownName, brief
from flowmodel.inputs import values
from flowmodel.study import display
from flowmodel.study.experiment import Display, Experiment
from flowmodel.study.interval import Interval, row
from flowmodel.study.model import Model
from flowmodel.study.plan import Measures, Plan, checked_count
from flowmodel.study.replications import Replications
from flowmodel.study.runner import Runner
from flowmodel.study.tables import table_index

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

#: A component whose figure is named next, a measure, or a function that gives an interval.
Subject: TypeAlias = str | Callable[[Replications], Interval]

_DIFFERENCE_COLUMNS = {"difference": "mean", "difference_low": "low", "difference_high": "high"}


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
    by: str | Sequence[str] | None = None,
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
    plan = Plan.checked(until, warmup, seed, confidence, record, by, period, measures)
    return Comparison(replicate_each(models, n, plan, Runner(jobs, progress)))


def _check_same_timescale(models: Mapping[str, Model]) -> None:
    (first, baseline), *others = models.items()
    for name, model in others:
        for argument in ("time_unit", "start_time"):
            if getattr(model, argument) != getattr(baseline, argument):
                expected = f'that of "{first}", {brief(getattr(baseline, argument))}'
                where = f'compare: the {argument} of "{name}"'
                raise values.refusal(where, expected, getattr(model, argument))


def replicate_each(
    models: Mapping[str, Model], n: int, plan: Plan, runner: Runner
) -> dict[str, Replications]:
    for name, model in models.items():
        try:
            plan.check_fits(model)
        except ModelError as error:
            raise ModelError(f'Scenario "{name}": {error}') from None
    digests = runner.run(models, plan, checked_count("n", n))
    return {name: Replications(model, plan, digests[name]) for name, model in models.items()}


class Comparison(Experiment):
    """Each scenario's ``Replications``, by name. ``fm.compare`` makes one.

    Where a method takes a ``component`` and a ``figure``, it also takes a measure's name alone, or
    a function such as ``lambda runs: runs.share_within(30)``.
    """

    def __init__(self, scenarios: Mapping[str, Replications]) -> None:
        self.scenarios: Mapping[str, Replications] = dict(scenarios)
        #: The scenario from which differences are taken.
        self.baseline, first = next(iter(scenarios.items()))
        super().__init__(first._plan, first.n, first.timescale)

    @property
    def models(self) -> Mapping[str, Model]:
        return MappingProxyType({name: runs.model for name, runs in self.scenarios.items()})

    def __getitem__(self, scenario: Any) -> Replications:
        if not (isinstance(scenario, str) and scenario in self.scenarios):
            raise UnknownName(scenario, self.scenarios)
        return self.scenarios[scenario]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scenarios)

    def __len__(self) -> int:
        return len(self.scenarios)

    def difference(
        self, scenario: Any, component: Subject, figure: str | None = None, *, baseline: Any = None
    ) -> Interval:
        """A figure in ``scenario`` less that in the baseline, paired replication by replication."""
        other = self[self.baseline if baseline is None else baseline]
        return _ask(self[scenario], component, figure) - _ask(other, component, figure)

    def table(self, component: Subject, figure: str | None = None) -> pd.DataFrame:
        """A row for each scenario, with one figure and its difference from the baseline."""
        import pandas as pd

        found = self._intervals(component, figure)
        rows = [self._row(name, found[name], found[self.baseline]) for name in found]
        return pd.DataFrame(rows, self._index([(name,) for name in found], []))

    def summary(self, by: str | None = None) -> pd.DataFrame:
        """A row for each scenario, component and figure, with its difference from the baseline."""
        import pandas as pd

        found = {name: runs._all_intervals(by) for name, runs in self.scenarios.items()}
        rows = {
            (name, *key): self._row(name, interval, found[self.baseline].get(key))
            for name, intervals in found.items()
            for key, interval in intervals.items()
            if interval.n
        }
        names = ["component", "figure"] if by is None else ["component", by, "figure"]
        return pd.DataFrame(list(rows.values()), self._index(list(rows), names))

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
        from flowmodel.study.plot_scenarios import plot_scenarios

        values.one_of("difference", difference, True, False)
        if figure is None and component == SYSTEM:
            figure = "mean_residence"
        return plot_scenarios(self, component, figure, difference, ax)

    @property
    def _scenarios(self) -> Mapping[str, Replications]:
        return self.scenarios

    def _intervals(self, component: Subject, figure: str | None) -> dict[str, Interval]:
        """A scenario that lacks the component has no values, so long as another has it."""
        places = {name: runs._names for name, runs in self.scenarios.items()}
        lacking = [name for name in places if figure and component not in places[name]]
        nothing = Interval([NAN] * self.n, self.confidence)
        return {
            name: nothing
            if name in lacking and len(lacking) < len(self)
            else _ask(runs, component, figure)
            for name, runs in self.scenarios.items()
        }

    def _row(self, name: str, interval: Interval, baseline: Interval | None) -> dict[str, float]:
        difference = None if name == self.baseline or baseline is None else interval - baseline
        return row(interval) | {
            column: getattr(difference, field, NAN) for column, field in _DIFFERENCE_COLUMNS.items()
        }

    def _index(self, keys: Sequence[tuple[Any, ...]], names: list[str]) -> pd.Index[Any]:
        """For keys that start with a scenario's name."""
        return table_index(keys, ["scenario", *names])

    def _display(self) -> Display:
        rows = display.scenario_rows(self.scenarios, self.baseline)
        paired = "Differences are paired; one whose interval includes 0 may be chance."
        return self._title(" of each scenario"), rows, self._remarks(paired)

    def _remarks(self, *about_intervals: str) -> list[str]:
        remarks = [display.NO_INTERVALS] if self.n == 1 else list(about_intervals)
        if any(runs.interval(SYSTEM, "inside").mean for runs in self.scenarios.values()):
            remarks.append("Residence and wait leave out the unfinished.")
        remarks += display.lengths(list(self.scenarios.values()))
        for name, runs in self.scenarios.items():
            remarks += [f"{name}: {caution}" for caution in display.own_cautions(runs)]
        return remarks


def _ask(runs: Replications, component: Subject, figure: str | None) -> Interval:
    if not callable(component):
        return runs.interval(component, figure)
    found = component(runs)
    if not isinstance(found, Interval):
        expected = "one interval, as from lambda runs: runs.share_within(30)"
        raise values.refusal("What the function gives", expected, found)
    return found
