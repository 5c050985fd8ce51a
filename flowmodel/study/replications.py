"""Independent runs of one model, and the intervals that they give."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from flowmodel.analysis.figures import FIGURE_NAMES
from flowmodel.analysis.flow import NOT_SET, Measure, unused_name
from flowmodel.analysis.stays import Floats
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.study import display, periods
from flowmodel.study.digest import Detail, Digest, Place
from flowmodel.study.experiment import Display, Experiment
from flowmodel.study.interval import COLUMNS, Interval, estimate, row
from flowmodel.study.plan import Plan, checked_count
from flowmodel.study.precision import Precision
from flowmodel.study.questions import Question, check_place, check_recorded
from flowmodel.study.runner import Runner
from flowmodel.study.spread import Spread
from flowmodel.study.tables import table_index
from flowmodel.study.warmup import mser5

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from flowmodel.study.model import Model
    from flowmodel.study.result import Result

#: An interval for each value of an attribute.
Split = dict[Any, Interval]

DEFAULT_MAX_N = 1000
_MOST_PERIODS_SHOWN = 60
_WARMUP_FIGURES = ("mean_count", "mean_residence", "mean_wait", "throughput")


def replicate(
    model: Model, n: int, plan: Plan, runner: Runner, precision: object, max_n: int | None
) -> Replications:
    """See ``Model.replicate``."""
    plan.check_fits(model)
    if precision is None:
        if max_n is not None:
            raise ModelError("max_n caps a run to a precision. Give precision= too, or set n.")
        return Replications(
            model, plan, runner.run({None: model}, plan, checked_count("n", n))[None]
        )
    n = checked_count("With a precision, n", n, least=2)
    most = max(n, DEFAULT_MAX_N) if max_n is None else checked_count("max_n", max_n, least=n)
    goals = Precision(precision, n, model, plan)
    digests = runner.run({None: model}, plan, most, goals.reached_with)[None]
    missed = [f"Stopped at max_n={most:,} replications: {why}." for why in goals.shortfalls()]
    for message in missed:
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return Replications(model, plan, digests, missed)


class Replications(Experiment):
    """Runs of ``model``, numbered from 0. ``Model.replicate`` makes them.

    Each interval is of the mean, over replications, of a figure of one run. ``component`` is
    "system" or the name of a component, pool or group. With ``by``, which must have been given to
    ``replicate`` too, the answer is a dict with an interval for each value of that attribute.
    """

    def __init__(
        self, model: Model, plan: Plan, digests: Sequence[Digest], missed: Sequence[str] = ()
    ) -> None:
        super().__init__(plan, len(digests), model.network.timescale)
        self.model = model
        #: False if ``max_n`` came before the precision that was asked for.
        self.precise = not missed
        self._digests, self._missed = digests, missed

    def __len__(self) -> int:
        return self.n

    @property
    def end(self) -> Interval:
        """When the runs ended: at ``until``, or else when the last entity left."""
        return Interval([digest.end for digest in self._digests], self.confidence)

    def rerun(self, number: int, *, trace: bool = True) -> Result:
        """Run one replication again, with all its records."""
        if not (values.is_number(number) and number in range(self.n)):
            raise values.refusal("A replication's number", f"from 0 to {self.n - 1}", number)
        seed = self._plan.seed_of(int(number))
        return self.model.run(self.until, warmup=self.warmup, seed=seed, trace=trace)

    @overload
    def interval(self, component: str, figure: str | None = None) -> Interval: ...
    @overload
    def interval(self, component: str, figure: str, *, by: str) -> Split: ...
    def interval(
        self, component: str, figure: str | None = None, *, by: str | None = None
    ) -> Interval | Split:
        """A figure, as in ``interval("nurse", "utilization")``, or a measure by its name alone."""
        question = Question.checked(component, figure, self.model, self._plan)
        if by is None:
            return Interval([question.answer(each) for each in self._digests], self.confidence)
        if question.is_measure:
            raise ModelError(f'The measure "{question}" is one number a run; by= cannot split it.')
        return self._intervals(component, by, lambda place: getattr(place.figures, question.figure))

    @overload
    def percentile(
        self, percent: float, component: str = SYSTEM, *, of: Measure = "residence"
    ) -> Interval: ...
    @overload
    def percentile(
        self, percent: float, component: str = SYSTEM, *, of: Measure = "residence", by: str
    ) -> Split: ...
    def percentile(
        self,
        percent: float,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        by: str | None = None,
    ) -> Interval | Split:
        """The residence or wait within which ``percent`` of those that left in a run stayed."""
        if not (values.is_number(percent) and 0 <= percent <= 100):
            raise values.refusal("percent", "a number from 0 to 100", percent)
        return self._intervals(component, by, lambda p: self._spread(p, of).percentile(percent))

    @overload
    def share_within(
        self, target: float, component: str = SYSTEM, *, of: Measure = "residence"
    ) -> Interval: ...
    @overload
    def share_within(
        self, target: float, component: str = SYSTEM, *, of: Measure = "residence", by: str
    ) -> Split: ...
    def share_within(
        self,
        target: float,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        by: str | None = None,
    ) -> Interval | Split:
        """The share of those that left in a run whose residence or wait was at most ``target``."""
        target = values.not_negative("target", target)
        return self._intervals(component, by, lambda p: self._spread(p, of).share_within(target))

    def summary(self, by: str | None = None) -> pd.DataFrame:
        """A row for each component and figure. One that is NaN in every run has no row."""
        import pandas as pd

        found = {key: row(each) for key, each in self._all_intervals(by).items() if each.n}
        names = ["component", "figure"] if by is None else ["component", by, "figure"]
        return pd.DataFrame(list(found.values()), table_index(list(found), names), list(COLUMNS))

    def runs(self, component: str = SYSTEM) -> pd.DataFrame:
        """A row for each replication, with its seed, its end and the figures of one component."""
        import pandas as pd

        table = pd.DataFrame(
            {"seed": self.seeds, "end": self.end.values}, pd.RangeIndex(self.n, name="replication")
        )
        places = self._places(component, None)[None]
        for figure in FIGURE_NAMES:
            table[figure] = [getattr(place.figures, figure) for place in places]
        for name in self._plan.measures if component == SYSTEM else ():
            table[f"{name} (measure)" if name in table else name] = self.interval(name).values
        return table

    def by_period(
        self, period: float | None = None, component: str = SYSTEM, *, by: str | None = None
    ) -> pd.DataFrame:
        """A row for each figure of ``Result.by_period`` in each period after the warm-up."""
        import pandas as pd

        edges, tables = self._edges(self._period(period)), []
        for kind, figures in self._over_time(component, by, edges).items():
            for figure, samples in figures.items():
                known = {"figure": figure, "start": edges[:-1], "end": edges[1:]}
                table = pd.DataFrame(known | estimate(samples, self.confidence))
                if by is not None:
                    table.insert(0, unused_name(by, table), [kind] * len(table))
                tables.append(table)
        whole = pd.concat(tables, ignore_index=True)
        for column in ("start", "end") if self.timescale.start else ():
            whole[f"{column}_time"] = self.timescale.moments(whole[column])
        return whole

    def suggest_warmup(self, component: str = SYSTEM, figure: str = "mean_count") -> float | None:
        """The warm-up that MSER-5 suggests, or None if the figure has not settled in time."""
        edges, samples = self._from_zero(component, figure)
        means = estimate(samples, self.confidence)["mean"]
        known = np.flatnonzero(~np.isnan(means))
        cut = mser5(means[known])
        if cut is None:
            return None
        return float(edges[known[cut]]) if cut else 0.0

    def plot_warmup(
        self, component: str = SYSTEM, figure: str = "mean_count", *, ax: Axes | None = None
    ) -> Axes:
        """A figure from time 0 on, with a confidence band and the cut that MSER-5 suggests."""
        from flowmodel.study.plot_bands import plot_warmup

        return plot_warmup(self, component, figure, ax)

    @property
    def _names(self) -> list[str]:
        return list(self._digests[0].places)

    @property
    def _scenarios(self) -> Mapping[str, Replications]:
        return {"": self}

    def _display(self) -> Display:
        return self._title(), display.component_rows(self), display.remarks(self)

    def _places(self, component: str, by: str | None) -> dict[Any, list[Place]]:
        """A place in each replication, for each value of an attribute; without one, under None."""
        check_place(component, self.model, self._plan)
        if by is None:
            return {None: [digest.places[component] for digest in self._digests]}
        if by not in self._plan.by:
            raise ModelError(
                f"These replications were not split by {brief(by)}. Run them with by={brief(by)}."
            )
        kinds = {kind for digest in self._digests for kind in digest.splits[SYSTEM, by]}
        return {
            kind: [digest.kind(component, by, kind) for digest in self._digests]
            for kind in sorted(kinds or [NOT_SET], key=_kind_order)
        }

    def _intervals(
        self, component: str, by: str | None, read: Callable[[Place], float]
    ) -> Interval | Split:
        found = {
            kind: Interval([read(place) for place in places], self.confidence)
            for kind, places in self._places(component, by).items()
        }
        return found[None] if by is None else found

    def _all_intervals(self, by: str | None) -> dict[tuple[Any, ...], Interval]:
        return {
            (name, figure) if by is None else (name, kind, figure): Interval(each, self.confidence)
            for name in self._names
            for kind, figure, each in self._all_values(name, by)
        }

    def _all_values(self, name: str, by: str | None) -> Iterator[tuple[Any, str, list[float]]]:
        for kind, places in self._places(name, by).items():
            for figure in FIGURE_NAMES:
                yield kind, figure, [getattr(place.figures, figure) for place in places]
        for measure in self._plan.measures if name == SYSTEM and by is None else ():
            yield None, measure, [digest.measures[measure] for digest in self._digests]

    def _detail(self, place: Place) -> Detail:
        check_recorded(self._plan)
        assert place.detail is not None
        return place.detail

    def _spread(self, place: Place, of: Measure) -> Spread:
        values.one_of("of", of, "residence", "wait")
        return self._detail(place).residence if of == "residence" else self._detail(place).wait

    @property
    def _longest(self) -> Digest:
        return max(self._digests, key=lambda digest: digest.end)

    def _period(self, asked: float | None) -> Fraction:
        """A period that is a multiple of those in which the replications were summed."""
        check_recorded(self._plan)
        kept = self._longest.period
        if asked is None:
            length = max(self._longest.end - self.warmup, 0)
            fitting = periods.round_period(length, _MOST_PERIODS_SHOWN, self.time_unit)
            return self._plan.period or max(kept, fitting)
        if periods.as_fraction(asked) % kept:
            raise ModelError(
                f"These replications were summed over periods of {float(kept):g}, so period must "
                f"be a multiple of that; got {asked:g}. Or run them with period={asked:g}."
            )
        return periods.as_fraction(asked)

    def _edges(self, period: Fraction, from_zero: bool = False) -> Floats:
        edges = periods.edges(period, self.warmup, self._longest.end, self.until is not None)
        return edges if from_zero else edges[np.abs(edges - self.warmup).argmin() :]

    def _over_time(
        self, component: str, by: str | None, edges: Floats
    ) -> dict[Any, dict[str, Floats]]:
        """For each kind and figure, a row for each replication and a column for each period."""
        found = {}
        for kind, places in self._places(component, by).items():
            figures = np.stack([self._detail(p).totals.figures(edges) for p in places], axis=1)
            found[kind] = dict(zip(periods.PERIOD_FIGURES, figures, strict=True))
        return found

    def _from_zero(self, component: str, figure: str) -> tuple[Floats, Floats]:
        values.one_of("figure", figure, *_WARMUP_FIGURES)
        edges = self._edges(self._longest.period, from_zero=True)
        return edges, self._over_time(component, None, edges)[None][figure]


def _kind_order(kind: Any) -> tuple[int, Any]:
    return (0, kind) if values.is_number(kind) else (1 + (kind == NOT_SET), str(kind))
