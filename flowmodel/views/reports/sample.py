"""One model's figures in the same form, whether from one run or from replications."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from flowmodel.analysis.figures import FIGURE_NAMES, NAN, Figures
from flowmodel.analysis.flow import period_edges
from flowmodel.analysis.stays import Floats
from flowmodel.study.experiment import Experiment
from flowmodel.study.interval import Interval, estimate
from flowmodel.study.periods import MOST_KEPT, round_period
from flowmodel.study.replications import Replications
from flowmodel.study.result import Result


@dataclass(frozen=True)
class Measured:
    """One run's figures by place. Its window is counted from when its shifts began."""

    figures: Mapping[str, Figures]
    start: float
    end: float


class Sample:
    def __init__(self, source: Result | Replications) -> None:
        self.source, self.model, self.names = source, source.model, list(source._names)
        self.deadlock: tuple[str, ...] = ()
        self.origin, self.confidence = 0.0, NAN
        if isinstance(source, Result):
            snapshot = source.snapshot
            self.recorded, self.deadlock = snapshot.recorded, snapshot.deadlock
            self.origin = snapshot.origin
            figures = {name: source[name] for name in self.names}
            self.runs = [Measured(figures, source.start - self.origin, source.end - self.origin)]
        else:
            self.recorded, self.confidence = source._plan.record, source.confidence
            self.runs = [
                Measured({name: p.figures for name, p in run.places.items()}, run.start, run.end)
                for run in source._digests
            ]

    @cached_property
    def means(self) -> dict[str, Figures]:
        """Each place's figures, averaged over the runs that have them."""
        if len(self.runs) == 1:
            return dict(self.runs[0].figures)
        return {name: _averaged([run.figures[name] for run in self.runs]) for name in self.names}

    def interval(self, name: str, figure: str) -> Interval:
        return self.interval_of(getattr(run.figures[name], figure) for run in self.runs)

    def interval_of(self, values: Iterable[float]) -> Interval:
        return Interval(list(values), self.confidence)

    def counts_over_time(self, name: str) -> tuple[Floats, Floats]:
        """The edges of short periods, and the mean count in each. Needs records."""
        source = self.source
        if isinstance(source, Result):
            period = round_period(source.end - source.start, MOST_KEPT, source.time_unit)
            edges = period_edges(source.start, source.end, float(period))
            return edges, source.stays(name).per_period(edges)["mean_count"]
        edges = source._edges(source._longest.period)
        counts = source._over_time(name, None, edges)[None]["mean_count"]
        return edges, estimate(counts, self.confidence)["mean"]


def samples(subject: Result | Experiment) -> dict[str, Sample]:
    """By scenario, whose name is empty where there is only one model."""
    if isinstance(subject, Result):
        return {"": Sample(subject)}
    return {name: Sample(runs) for name, runs in subject._scenarios.items()}


def mean(values: Iterable[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return math.fsum(known) / len(known) if known else NAN


def _averaged(runs: list[Figures]) -> Figures:
    means = [mean(getattr(run, figure) for run in runs) for figure in FIGURE_NAMES]
    return Figures(runs[0].name, runs[0].kind, *means)  # type: ignore[arg-type]
