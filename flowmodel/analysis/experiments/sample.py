"""Runs of one model, and the intervals that they give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from operator import add, attrgetter
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from flowmodel.analysis import periods
from flowmodel.analysis.experiments import display
from flowmodel.analysis.experiments.detail import Detail
from flowmodel.analysis.experiments.plan import Experiment, Plan
from flowmodel.analysis.experiments.questions import Question, check_place, check_recorded
from flowmodel.analysis.experiments.run_summary import RunSummary
from flowmodel.analysis.experiments.warmup import BATCH, FEWEST_BATCHES, has_settled, mser5
from flowmodel.analysis.figures import FIGURE_NAMES, NAN, Figures, mean, ratio
from flowmodel.analysis.flows.census import moments
from flowmodel.analysis.flows.duty import downtimes
from flowmodel.analysis.flows.flow import check_percent
from flowmodel.analysis.flows.kinds import (
    NOT_SET,
    Names,
    attribute_names,
    in_order,
    no_servers,
    parts_of,
)
from flowmodel.analysis.flows.service import Tally, check_seen_by_all, hour_in
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.flows.stays import Floats, Measure, check_holds_entities, most_inside
from flowmodel.analysis.interval import COLUMNS, Interval, estimate, pooled_values, row
from flowmodel.analysis.results import Printout
from flowmodel.analysis.tables import occupancy_series, period_times, stacked_by_kind, table_index
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values

if TYPE_CHECKING:
    import pandas as pd

#: An interval for each value of an attribute.
Split = dict[Any, Interval]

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
        """A single run, as a sample of one."""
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

    @cached_property
    def attributes_read(self) -> frozenset[str]:
        """The names of the attributes that the model read in any run."""
        return frozenset(name for run in self.summaries for name in run.attributes_read)

    def __len__(self) -> int:
        return self.n

    @property
    def end(self) -> Interval:
        """When the runs ended, which is at ``until``, or else when the last entity left."""
        return Interval([run.end for run in self.summaries], self.confidence)

    @overload
    def interval(self, component: str, figure: str | None = None) -> Interval: ...
    @overload
    def interval(self, component: str, figure: str, *, by: Names) -> Split: ...
    def interval(
        self, component: str, figure: str | None = None, *, by: Names | None = None
    ) -> Any:
        """The confidence interval of a figure or a measure; with ``by``, a dict of them by kind.

        Args:
            component: "system", or the name of a component, pool or group; or a measure's name.
            figure: A field of ``Figures``, such as "mean_wait". Leave it out after a measure.
            by: An attribute to split by, or a list of them, as given to ``replicate``.
        """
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
        by: Names | None = None,
    ) -> Any:
        """The interval of the time within which ``percent`` of those that left in a run stayed.

        The unfinished count too, with their time so far, in a run where that raises it. With
        ``by``, the answer is a dict of intervals by kind.

        Args:
            percent: From 0 to 100.
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
            by: An attribute to split by, or a list of them, as given to ``replicate``.
        """
        check_percent(percent)
        values.one_of("of", of, "residence", "wait")
        found = self.details(component, by)
        return self._intervals(found, by, lambda detail: detail.percentile(percent, of))

    def share_within(
        self,
        target: float,
        component: str = SYSTEM,
        *,
        of: Measure = "residence",
        by: Names | None = None,
    ) -> Any:
        """The interval of the share who took at most ``target``, as ``service_level`` counts.

        With ``by``, the answer is a dict of intervals by kind.

        Args:
            target: The longest time that counts.
            component: "system", or the name of a component, pool or group.
            of: Which time: the whole "residence", or the "wait".
            by: An attribute to split by, or a list of them, as given to ``replicate``.
        """
        return self._level(self.length("target", target), component, of, by)

    def service_level(
        self,
        within: float,
        component: str = SYSTEM,
        *,
        of: Measure = "wait",
        period: float | None = None,
        by: Names | None = None,
    ) -> Any:
        """Of all who came in any run, after the warm-up, the share served within a time.

        A busy run weighs more than a quiet one, as it does for those who come. Each entity counts
        as in ``Result.service_level``.

        Args:
            within: The longest time that counts as in time.
            component: "system", or the name of a component or group. For the wait for a
                Process, name the Queue before it.
            of: What must be within that time: the "wait", or the whole "residence".
            period: The length of the periods of a table, by time of arrival, as in ``by_period``.
            by: An attribute to split by, or a list of them, as given to ``replicate``.

        Returns:
            An ``Interval``, or with ``by`` a dict of them by kind. Its ``values`` are each run's
            pull on the level, and not that run's own level. With ``period``, a table of ``start``,
            ``end``, the columns of an interval, ``came`` (the mean number) and ``pooled`` (the
            level, as ``mean`` is). A period in which over a quarter are undecided has none.
        """
        within = self._checked_service(within, component, of)
        if period is None:
            return self._level(within, component, of, by)
        edges, parts = self.edges(self.period(period)), []
        for kind, tallies in self.tallies(within, component, of, by, edges).items():
            found = estimate(pooled_levels(tallies), self.confidence)
            overall = {"came": reduce(add, tallies).came / self.n, "pooled": found["mean"]}
            parts.append((kind, found | overall))
        return stacked_by_kind(parts, by, period_times(edges), self.timescale)

    def _level(self, within: float, component: str, of: Measure, by: Names | None) -> Any:
        found = self.shares_within(np.array([within]), component, of, by)
        return self._intervals(found, by, lambda shares: shares[0])

    def shares_within(
        self, times: Floats, component: str, of: Measure, by: Names | None
    ) -> dict[Any, Floats]:
        """For each kind, the pooled values of the level: a row a run, and a column a time."""
        values.one_of("of", of, "residence", "wait")
        start = self.longest.start
        return {
            kind: pooled_shares([detail.service(of).by_time(times, start) for detail in details])
            for kind, details in self.details(component, by).items()
        }

    def census(
        self,
        component: str = SYSTEM,
        *,
        every: float | None = None,
        within: float | None = None,
        by: Names | None = None,
    ) -> pd.DataFrame:
        """A row for each figure of ``Result.census`` at each moment, with its interval.

        Args:
            component: "system", or the name of a component, pool or group.
            every: The time between moments, a multiple of the period that the runs were summed
                over; by default a round one.
            within: An age, to get the share of those present who have been there no longer.
            by: An attribute to split by, or a list of them, as given to ``replicate``.
        """
        length = self.period(every, "every")
        times = moments(length, self.longest.start, self.longest.end)
        found = self.censuses(component, by, length, len(times), within)
        return self._stacked(found, by, {"time": times})

    def censuses(
        self, component: str, by: Names | None, every: Fraction, size: int, within: float | None
    ) -> dict[Any, dict[str, Floats]]:
        """For each kind and figure, a row for each replication and a column for each moment."""
        age = self.age(within)
        return self._columns(component, by, lambda detail: detail.census(every, size, age))

    def occupancy(self, name: str = SYSTEM) -> pd.Series[float]:
        """The share of all the runs' time after the warm-up at each count, from 0 up to full.

        Args:
            name: "system", or the name of a component, pool or group. In a pool, the count is of
                the members that are held.
        """
        times = [detail.occupancy() for detail in self.details(name, None)[None]]
        return occupancy_series(times, most_inside(name, self.network), name)

    def downtime(self) -> pd.DataFrame:
        """``Result.downtime`` with intervals: a row for each mode's ``count`` and ``time``."""
        import pandas as pd

        rows = {
            (*key, figure): row(each)
            for key, found in self.stops().items()
            for figure, each in zip(("count", "time"), found, strict=True)
        }
        index = table_index(list(rows), ["component", "mode", "figure"])
        return pd.DataFrame(list(rows.values()), index, list(COLUMNS))

    def stops(self) -> dict[tuple[str, str], list[Interval]]:
        """By name and mode, the count and the time of stops."""
        runs = [downtimes(run.servers) for run in self.summaries]
        keys = dict.fromkeys(key for run in runs for key in run)
        found = {key: [run.get(key, (0, 0)) for run in runs] for key in keys}
        return {
            key: [Interval(each, self.confidence) for each in np.array(stops).T]
            for key, stops in found.items()
        }

    def summary(self, by: Names | None = None) -> pd.DataFrame:
        """A row for each component and figure. One that is NaN in every run has no row.

        Args:
            by: An attribute to split by, or a list of them, as given to ``replicate``.
        """
        import pandas as pd

        found = {key: row(each) for key, each in self.all_intervals(by).items() if each.n}
        names = ["component", *attribute_names(by), "figure"]
        return pd.DataFrame(list(found.values()), table_index(list(found), names), list(COLUMNS))

    def waits_by_cause(self) -> pd.DataFrame:
        """Where the waiting was done, and for what: ``Result.waits_by_cause`` over all runs.

        Returns:
            A row for each component and cause, with the interval of the time waited there for each
            entity that entered the system, and its ``share`` of all waiting.
        """
        import pandas as pd

        found = self.wait_intervals
        whole = sum(each.mean for each in found.values())
        rows = [row(each) | {"share": ratio(each.mean, whole)} for each in found.values()]
        index = table_index(list(found), ["component", "cause"])
        return pd.DataFrame(rows, index, [*COLUMNS, "share"])

    @cached_property
    def wait_intervals(self) -> dict[tuple[str, str], Interval]:
        """By component and cause, the time waited for each entity that entered the system."""
        order = {name: place for place, name in enumerate(self.names)}
        pairs = {pair for run in self.summaries for pair in run.time_waited}
        return {
            pair: self.wait_interval(pair)
            for pair in sorted(pairs, key=lambda p: (order[p[0]], p[1]))
        }

    def wait_interval(self, pair: tuple[str, str]) -> Interval:
        """For one component and cause, for which nobody need have waited."""
        waits = (
            ratio(run.time_waited.get(pair, 0), run.figures(SYSTEM).entered)
            for run in self.summaries
        )
        return Interval(list(waits), self.confidence)

    def runs(self, component: str = SYSTEM) -> pd.DataFrame:
        """A row for each replication, with its seed, its end and the figures of one component.

        Args:
            component: "system", or the name of a component, pool or group.
        """
        import pandas as pd

        table = pd.DataFrame(
            {"seed": self.seeds, "end": self.end.values}, pd.RangeIndex(self.n, name="replication")
        )
        each = self._figures(component, None)[None]
        for figure in FIGURE_NAMES:
            table[figure] = [getattr(figures, figure) for figures in each]
        for name in self.plan.measures if component == SYSTEM else ():
            table[name + " (measure)" * (name in ("seed", "end"))] = self.interval(name).values
        return table

    def by_period(
        self, period: float | None = None, component: str = SYSTEM, *, by: Names | None = None
    ) -> pd.DataFrame:
        """A row for each figure of ``Result.by_period`` in each period after the warm-up.

        Args:
            period: The length of each period, a multiple of the one that the runs were summed over;
                by default a round one.
            component: "system", or the name of a component, pool or group.
            by: An attribute to split by, or a list of them, as given to ``replicate``.
        """
        edges = self.edges(self.period(period))
        return self._stacked(self.over_time(component, by, edges), by, period_times(edges))

    def _stacked(
        self, found: Mapping[Any, Mapping[str, Floats]], by: Names | None, times: dict[str, Floats]
    ) -> pd.DataFrame:
        parts = [
            (kind, {"figure": figure, **estimate(samples, self.confidence)})
            for kind, figures in found.items()
            for figure, samples in figures.items()
        ]
        return stacked_by_kind(parts, by, times, self.timescale)

    def suggest_warmup(self, component: str = SYSTEM, figure: str = "mean_count") -> float | None:
        """The warm-up that MSER-5 suggests, or None if the figure has not settled in time.

        It has not if it, or the count, still drifts after the cut, as when work comes faster than
        it is done or the runs are too short to forget how they began.

        Args:
            component: "system", or the name of a component, pool or group.
            figure: "mean_count", "mean_residence", "mean_wait" or "throughput".
        """
        edges, samples = self.from_zero(component, figure)
        if len(edges) <= BATCH * FEWEST_BATCHES:
            raise ModelError(
                f"A warm-up is judged from at least {BATCH * FEWEST_BATCHES} periods; got "
                f"{len(edges) - 1}. Replicate with a later until= or a shorter period=."
            )
        means = estimate(samples, self.confidence)["mean"]
        known = np.flatnonzero(~np.isnan(means))
        if (cut := mser5(means[known])) is None:
            return None
        first, counts = known[cut], self.from_zero(component, "mean_count")[1]
        if not has_settled(samples[:, first:]) or not has_settled(counts[:, len(edges) // 3 :]):
            return None
        return float(edges[first]) if cut else 0.0

    def printout(self) -> Printout:
        return Printout(self._title(), display.component_rows(self), display.remarks(self))

    def _kinds(self, component: str, by: Names | None) -> tuple[Any, dict[Any, Any]]:
        """What the runs were split by, and their name for each kind in any of them."""
        check_place(component, self.network, self.plan)
        if by is None:
            return None, {None: None}
        check_holds_entities(component, self.network)
        kept, runs = self._kept(by), self.summaries
        if component not in runs[0].kinds[kept]:
            raise no_servers(component, runs[0].kinds[kept])
        kinds = {kind for run in runs for kind in run.kinds[kept][component]}
        names = [name.casefold() for name in attribute_names(kept)]
        order = [names.index(name.casefold()) for name in attribute_names(by)]
        found = {}
        for kind in kinds or [NOT_SET if isinstance(kept, str) else (NOT_SET,) * len(kept)]:
            parts = tuple(parts_of(kind, kept)[place] for place in order)
            found[parts[0] if isinstance(by, str) else parts] = kind
        return kept, {kind: found[kind] for kind in in_order(by, found)}

    def _kept(self, by: Names) -> Names:
        """The split that the runs kept, which may be in another case or order."""
        asked = [name.casefold() for name in attribute_names(by)]
        # A name that is written exactly comes first.
        for kept in sorted(self.summaries[0].kinds, key=lambda kept: kept != by):
            names = [name.casefold() for name in attribute_names(kept)]
            if sorted(names) == sorted(asked) and all(kept in run.kinds for run in self.summaries):
                return kept
        wanted = brief(by if isinstance(by, str) else [by])
        raise ModelError(
            f"These replications were not split by {brief(by)}. Run them with by={wanted}."
        )

    def _figures(self, component: str, by: Names | None) -> dict[Any, list[Figures]]:
        (kept, kinds), runs = self._kinds(component, by), self.summaries
        return {k: [run.figures(component, kept, kinds[k]) for run in runs] for k in kinds}

    def details(self, component: str, by: Names | None) -> dict[Any, list[Detail]]:
        """For each kind, what each run kept of its stays."""
        (kept, kinds), runs = self._kinds(component, by), self.summaries
        check_recorded(self.plan)
        check_holds_entities(component, self.network)
        return {k: [run.detail(component, kept, kinds[k]) for run in runs] for k in kinds}

    def tallies(
        self, within: float, component: str, of: Measure, by: Names | None, edges: Floats
    ) -> dict[Any, list[Tally]]:
        """For each kind and run, how many were served in time in each period."""
        within = self._checked_service(within, component, of)
        return {
            kind: [detail.service(of).by_period(within, edges) for detail in details]
            for kind, details in self.details(component, by).items()
        }

    def service_by_hour(self, within: float, component: str, of: Measure) -> Tally:
        """For each hour of the week, over all weeks and runs."""
        within = self._checked_service(within, component, of)
        self.period(hour_in(self.timescale))
        each = (detail.service(of) for detail in self.details(component, None)[None])
        start, scale = self.longest.start, self.timescale
        return reduce(add, (times.by_hour_of_week(within, start, scale) for times in each))

    def _checked_service(self, within: float, component: str, of: Measure) -> float:
        check_seen_by_all(component, self.network)
        values.one_of("of", of, "residence", "wait")
        return self.length("within", within)

    def _intervals(
        self, found: dict[Any, Any], by: Names | None, read: Callable[..., float]
    ) -> Any:
        each = {k: Interval(list(map(read, runs)), self.confidence) for k, runs in found.items()}
        return each[None] if by is None else each

    def all_intervals(self, by: Names | None) -> dict[tuple[Any, ...], Interval]:
        """By name, by kind if split, and by figure or measure."""
        found = {}
        for name in self.names if by is None else self.longest.kinds[self._kept(by)]:
            for kind, runs in self._figures(name, by).items():
                for figure in FIGURE_NAMES:
                    key = (name, *parts_of(kind, by), figure)
                    found[key] = Interval([getattr(run, figure) for run in runs], self.confidence)
            for measure in self.plan.measures if name == SYSTEM and by is None else ():
                found[name, measure] = self.interval(measure)
        return found

    @cached_property
    def longest(self) -> RunSummary:
        """The run that ended last."""
        return max(self.summaries, key=lambda run: run.end)

    def period(self, asked: float | None, argument: str = "period") -> Fraction:
        """A period that is a multiple of those in which the replications were summed."""
        check_recorded(self.plan)
        kept = self.longest.period
        if asked is None:
            length = max(self.longest.end - self.warmup, 0)
            fitting = periods.round_period(length, periods.SHOWN, self.time_unit)
            return self.plan.period or max(kept, fitting)
        if (period := self.period_of(asked, argument)) % kept:
            raise ModelError(
                f"These replications were summed over periods of {float(kept):g}, so {argument} "
                f"must be a multiple of that; got {float(period):g}. Or run them with "
                f"period={float(period):g}."
            )
        return period

    def edges(self, period: Fraction, from_zero: bool = False) -> Floats:
        """The edges of periods that cover the longest run, from the warm-up or from its start."""
        run = self.longest
        origin = run.origin if from_zero else None
        return periods.edges(period, run.start, run.end, whole=self.until is None, origin=origin)

    def over_time(
        self, component: str, by: Names | None, edges: Floats
    ) -> dict[Any, dict[str, Floats]]:
        """For each kind and figure, a row for each replication and a column for each period."""
        return self._columns(component, by, lambda detail: detail.per_period(edges))

    def _columns(
        self, component: str, by: Names | None, read: Callable[[Detail], dict[str, Floats]]
    ) -> dict[Any, dict[str, Floats]]:
        found = {}
        for kind, details in self.details(component, by).items():
            runs = list(map(read, details))
            found[kind] = {name: np.array([run[name] for run in runs], float) for name in runs[0]}
        return found

    def from_zero(self, component: str, figure: str) -> tuple[Floats, Floats]:
        """The edges of the finest periods from the start, and a figure in each for each run."""
        values.one_of("figure", figure, *_WARMUP_FIGURES)
        edges = self.edges(self.longest.period, from_zero=True)
        return edges, self.over_time(component, None, edges)[None][figure]


def pooled_shares(runs: Sequence[Tally]) -> Floats:
    """A row for each run, whose mean is the share of all runs together that met the time."""
    return pooled_values(np.array([r.met for r in runs]), np.array([r.decided for r in runs]))


def pooled_levels(runs: Sequence[Tally]) -> Floats:
    """As ``pooled_shares``, with NaN for a period that has no level."""
    return np.where(np.isnan(reduce(add, runs).level), NAN, pooled_shares(runs))


def _averaged(runs: list[Figures]) -> Figures:
    means = [mean(getattr(run, figure) for run in runs) for figure in FIGURE_NAMES]
    return Figures(runs[0].name, runs[0].kind, *means)  # type: ignore[arg-type]
