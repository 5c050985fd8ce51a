"""Runs of one model, and the intervals that they give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from flowmodel.analysis import display, periods
from flowmodel.analysis.experiment import Experiment
from flowmodel.analysis.figures import FIGURE_NAMES, NAN, Figures, mean
from flowmodel.analysis.flow import NOT_SET, check_percent, in_order
from flowmodel.analysis.interval import COLUMNS, Interval, estimate, row
from flowmodel.analysis.plan import Plan
from flowmodel.analysis.questions import Question, check_place, check_recorded
from flowmodel.analysis.results import Printout
from flowmodel.analysis.run_summary import Detail, RunSummary
from flowmodel.analysis.simulated import SimulatedFlow
from flowmodel.analysis.spread import Spread
from flowmodel.analysis.stays import Floats, Measure
from flowmodel.analysis.tables import stacked_by_kind, table_index
from flowmodel.analysis.warmup import mser5
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values

if TYPE_CHECKING:
    import pandas as pd

#: An interval for each value of an attribute.
Split = dict[Any, Interval]

_MOST_PERIODS_SHOWN = 60
_WARMUP_FIGURES = ("mean_count", "mean_residence", "mean_wait", "throughput")


class Sample(Experiment):
    """The runs of one model, however many: all that a report or a band is made from."""

    def __init__(
        self, network: Network, plan: Plan, runs: Sequence[RunSummary], missed: Sequence[str] = ()
    ) -> None:
        super().__init__(plan, len(runs), network.timescale)
        self.network, self.summaries, self.names = network, runs, runs[0].names
        #: Why each precision that was asked for was not reached.
        self.missed = missed

    @staticmethod
    def of_run(run: SimulatedFlow) -> Sample:
        plan = Plan(run.end, run.warmup, run.seed, NAN, run.snapshot.recorded)
        return Sample(run.network, plan, [RunSummary(run, plan)])

    @property
    def scenarios(self) -> Mapping[str, Sample]:
        return {"": self}

    @cached_property
    def means(self) -> dict[str, Figures]:
        """The figures under each name, averaged over the runs that have them."""
        return {
            name: _averaged([run.figures(name) for run in self.summaries]) for name in self.names
        }

    def __len__(self) -> int:
        return self.n

    @property
    def end(self) -> Interval:
        """When the runs ended: at ``until``, or else when the last entity left."""
        return Interval([run.end for run in self.summaries], self.confidence)

    @overload
    def interval(self, component: str, figure: str | None = None) -> Interval: ...
    @overload
    def interval(self, component: str, figure: str, *, by: str) -> Split: ...
    def interval(self, component: str, figure: str | None = None, *, by: str | None = None) -> Any:
        """A figure, as in ``interval("nurse", "utilization")``, or a measure by its name alone."""
        question = Question.checked(component, figure, self.network, self.plan)
        if by is None:
            return Interval([question.answer(each) for each in self.summaries], self.confidence)
        if question.is_measure:
            raise ModelError(f'The measure "{question}" is one number a run; by= cannot split it.')
        return self._intervals(self._figures(component, by), by, attrgetter(question.figure))

    def percentile(
        self,
        percent: float,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        by: str | None = None,
    ) -> Any:
        """The residence or wait within which ``percent`` of those that left in a run stayed."""
        check_percent(percent)
        return self._intervals(self.spreads(component, of, by), by, lambda s: s.percentile(percent))

    def share_within(
        self,
        target: float,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        by: str | None = None,
    ) -> Any:
        """The share of those that left in a run whose residence or wait was at most ``target``."""
        target = values.not_negative("target", target)
        found = self.spreads(component, of, by)
        return self._intervals(found, by, lambda spread: spread.share_within(target))

    def summary(self, by: str | None = None) -> pd.DataFrame:
        """A row for each component and figure. One that is NaN in every run has no row."""
        import pandas as pd

        found = {key: row(each) for key, each in self.all_intervals(by).items() if each.n}
        names = ["component", "figure"] if by is None else ["component", by, "figure"]
        return pd.DataFrame(list(found.values()), table_index(list(found), names), list(COLUMNS))

    def runs(self, component: str = SYSTEM) -> pd.DataFrame:
        """A row for each replication, with its seed, its end and the figures of one component."""
        import pandas as pd

        table = pd.DataFrame(
            {"seed": self.seeds, "end": self.end.values}, pd.RangeIndex(self.n, name="replication")
        )
        each = self._figures(component, None)[None]
        for figure in FIGURE_NAMES:
            table[figure] = [getattr(figures, figure) for figures in each]
        for name in self.plan.measures if component == SYSTEM else ():
            table[f"{name} (measure)" if name in table else name] = self.interval(name).values
        return table

    def by_period(
        self, period: float | None = None, component: str = SYSTEM, *, by: str | None = None
    ) -> pd.DataFrame:
        """A row for each figure of ``Result.by_period`` in each period after the warm-up."""
        edges = self.edges(self.period(period))
        parts = [
            (kind, {"figure": figure, **estimate(samples, self.confidence)})
            for kind, figures in self.over_time(component, by, edges).items()
            for figure, samples in figures.items()
        ]
        return stacked_by_kind(parts, by, edges, self.timescale)

    def suggest_warmup(self, component: str = SYSTEM, figure: str = "mean_count") -> float | None:
        """The warm-up that MSER-5 suggests, or None if the figure has not settled in time."""
        edges, samples = self.from_zero(component, figure)
        means = estimate(samples, self.confidence)["mean"]
        known = np.flatnonzero(~np.isnan(means))
        cut = mser5(means[known])
        return None if cut is None else float(edges[known[cut]]) if cut else 0.0

    def printout(self) -> Printout:
        return Printout(self._title(), display.component_rows(self), display.remarks(self))

    def _kinds(self, component: str, by: str | None) -> list[Any]:
        """The values of an attribute in any run; without one, None."""
        check_place(component, self.network, self.plan)
        if by is None:
            return [None]
        if by not in self.plan.by:
            raise ModelError(
                f"These replications were not split by {brief(by)}. Run them with by={brief(by)}."
            )
        return in_order(by, (kind for run in self.summaries for kind in run.kinds[by])) or [NOT_SET]

    def _figures(self, component: str, by: str | None) -> dict[Any, list[Figures]]:
        kinds = self._kinds(component, by)
        return {k: [run.figures(component, by, k) for run in self.summaries] for k in kinds}

    def _details(self, component: str, by: str | None) -> dict[Any, list[Detail]]:
        kinds = self._kinds(component, by)
        check_recorded(self.plan)
        return {k: [run.detail(component, by, k) for run in self.summaries] for k in kinds}

    def spreads(self, component: str, of: Measure, by: str | None) -> dict[Any, list[Spread]]:
        """For each kind, the residence or wait of those that left in each run."""
        values.one_of("of", of, "residence", "wait")
        found = self._details(component, by)
        return {kind: [getattr(detail, of) for detail in each] for kind, each in found.items()}

    def _intervals(self, found: dict[Any, Any], by: str | None, read: Callable[..., float]) -> Any:
        each = {k: Interval(list(map(read, runs)), self.confidence) for k, runs in found.items()}
        return each[None] if by is None else each

    def all_intervals(self, by: str | None) -> dict[tuple[Any, ...], Interval]:
        """By name, by kind if split, and by figure or measure."""
        found = {}
        for name in self.names:
            for kind, runs in self._figures(name, by).items():
                for figure in FIGURE_NAMES:
                    key = (name, figure) if by is None else (name, kind, figure)
                    found[key] = Interval([getattr(run, figure) for run in runs], self.confidence)
            for measure in self.plan.measures if name == SYSTEM and by is None else ():
                found[name, measure] = self.interval(measure)
        return found

    @cached_property
    def longest(self) -> RunSummary:
        return max(self.summaries, key=lambda run: run.end)

    def period(self, asked: float | None) -> Fraction:
        """A period that is a multiple of those in which the replications were summed."""
        check_recorded(self.plan)
        kept = self.longest.period
        if asked is None:
            length = max(self.longest.end - self.warmup, 0)
            fitting = periods.round_period(length, _MOST_PERIODS_SHOWN, self.time_unit)
            return self.plan.period or max(kept, fitting)
        if periods.as_fraction(asked) % kept:
            raise ModelError(
                f"These replications were summed over periods of {float(kept):g}, so period must "
                f"be a multiple of that; got {asked:g}. Or run them with period={asked:g}."
            )
        return periods.as_fraction(asked)

    def edges(self, period: Fraction, from_zero: bool = False) -> Floats:
        run = self.longest
        origin = run.origin if from_zero else None
        return periods.edges(period, run.start, run.end, whole=self.until is None, origin=origin)

    def over_time(
        self, component: str, by: str | None, edges: Floats
    ) -> dict[Any, dict[str, Floats]]:
        """For each kind and figure, a row for each replication and a column for each period."""
        found = {}
        for kind, details in self._details(component, by).items():
            figures = np.stack([detail.totals.figures(edges) for detail in details], axis=1)
            found[kind] = dict(zip(periods.PERIOD_FIGURES, figures, strict=True))
        return found

    def from_zero(self, component: str, figure: str) -> tuple[Floats, Floats]:
        values.one_of("figure", figure, *_WARMUP_FIGURES)
        edges = self.edges(self.longest.period, from_zero=True)
        return edges, self.over_time(component, None, edges)[None][figure]


def _averaged(runs: list[Figures]) -> Figures:
    means = [mean(getattr(run, figure) for run in runs) for figure in FIGURE_NAMES]
    return Figures(runs[0].name, runs[0].kind, *means)  # type: ignore[arg-type]
