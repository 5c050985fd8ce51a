"""The figures of the whole system that a report leads with, and where the time goes."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from flowmodel.analysis.advice.bottleneck import has_demand
from flowmodel.analysis.advice.decision import Decision
from flowmodel.analysis.advice.goals import SERVICE_LEVEL
from flowmodel.analysis.advice.loads import only_waits
from flowmodel.analysis.experiments.questions import Question
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.figures import DUE_FIGURES, NAN, ratio
from flowmodel.analysis.flows.census import moments
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.interval import Interval
from flowmodel.engine.network import SYSTEM
from flowmodel.views.reports.advice import named
from flowmodel.views.reports.amounts import MOST_NAMED, ShownUnit, capital, unit_of

#: What is done, where, and for a wait its cause.
Use = tuple[str, str, str]


class KeyFigure(NamedTuple):
    words: str
    #: The built-in figure whose unit it has, if any.
    figure: str
    by_scenario: dict[str, Interval]

    def unit(self, decision: Decision) -> ShownUnit:
        shown = (each.mean for each in self.by_scenario.values())
        return unit_of(self.figure, decision.first.timescale, shown)


def has_level(decision: Decision) -> bool:
    """Unless it is asked for, a service level needs customers who mostly have an outcome."""
    first = decision.first
    return first.plan.record and (
        decision.has_within
        or (has_demand(first) and not first.network.due and decision.is_level_known)
    )


def is_list(decision: Decision) -> bool:
    """Whether it is a waiting list with a target, which is judged by those who are still on it."""
    network = decision.first.network
    counts = [
        each.count * (1 if only_waits(network[n]) else -1) for n, each in network.initial.items()
    ]
    return decision.has_within and sum(counts) > 0 and decision.first.means[SYSTEM].mean_count > 0


def still_within(sample: Sample, within: float, every: Fraction) -> tuple[Floats, Floats]:
    """Moments, and for each run the share of those in the system who are no older than a time."""
    times = moments(every, sample.longest.start, sample.longest.end)
    shares = sample.censuses(SYSTEM, None, every, len(times), within)[None]["share_within"]
    # With nobody left, nobody has waited too long.
    return times, np.nan_to_num(shares, nan=1)


def key_figures(decision: Decision) -> list[KeyFigure]:
    samples, plan, found = decision.samples, decision.first.plan, dict[object, KeyFigure]()

    def add(words: str, figure: str, read: Callable[[Sample], Interval]) -> None:
        found[words] = KeyFigure(words, figure, {name: read(s) for name, s in samples.items()})

    def ask(question: Question) -> None:
        words, figure = named(decision, question)
        each = {name: decision.interval(name, question) for name in samples}
        found[words, figure] = KeyFigure(capital(words), figure, each)

    asked = decision.goal.questions if decision.has_goal or len(samples) > 1 else []
    is_due = any(each.network.due for each in samples.values())
    usual = [
        *DUE_FIGURES * is_due,
        *[SERVICE_LEVEL] * has_level(decision),
        "mean_wait",
        "mean_residence",
    ]
    for question in [*asked, *(Question(SYSTEM, figure) for figure in usual)]:
        ask(question)
    if plan.record:
        add("Nine in ten leave within", "mean_residence", lambda each: each.percentile(90))
    for name in _wards(decision.first)[:MOST_NAMED] * plan.record:
        add(f"“{name}” is full", "utilization", partial(time_full, name=name))
    systems = [sample.means[SYSTEM] for sample in samples.values()]
    gave_up = any(each.reneged or each.balked for each in systems)
    for figure, words, is_shown in (
        ("inside_at_start", "There at the start", any(s.network.initial for s in samples.values())),
        ("left", "Finished", True),
        ("lost", "Lost or gave up" if gave_up else "Lost", any(each.lost for each in systems)),
        ("consumed", "Consumed as parts", any(each.consumed for each in systems)),
        ("inside", "Unfinished at the end", True),
    ):
        if is_shown and Question(SYSTEM, figure) not in asked:
            add(words, "", partial(Sample.interval, component=SYSTEM, figure=figure))
    if "cost" not in plan.measures and any(cost.n for cost in decision.costs.values()):
        ask(Question(SYSTEM, "cost"))
    for measure in plan.measures:
        ask(Question(SYSTEM, measure, is_measure=True))
    return list(found.values())


def _wards(sample: Sample) -> list[str]:
    """The pools that entities keep, and the places with several servers that start occupied."""
    network = sample.network
    kept = [pool.name for node in network.components.values() for pool in node.kept_pools]
    occupied = [name for name in network.initial if network[name].shifts]
    return [name for name in dict.fromkeys(kept + occupied) if (size_of(sample, name) or 0) > 1]


def size_of(sample: Sample, name: str) -> int | None:
    """How many a component or pool can hold, if that is limited and never changes."""
    if name not in sample.network:
        return None
    item = sample.network[name]
    if (staff := getattr(item, "shifts", None)) is None:
        return getattr(item, "places", None)
    is_plain = len(set(staff.levels.values())) == 1 and staff.opening == staff.highest
    return staff.highest_number if is_plain and not getattr(item, "batch", None) else None


def time_full(sample: Sample, name: str) -> Interval:
    size = size_of(sample, name)
    times = [run.detail(name).occupancy() for run in sample.summaries if size]
    shares = [ratio(t[size:].sum(), t.sum()) for t in times] or [NAN] * sample.n
    return Interval(shares, sample.confidence)


def time_spent(sample: Sample) -> dict[Use, Interval]:
    """The time for each entity that was in the system and no part of a kit, longest first."""
    runs, times = sample.summaries, dict[Use, Any]()
    for name, node in sample.network.components.items():
        present = [run.figures(name).mean_count * (run.end - run.start) for run in runs]
        times[node.activity, name, ""] = np.array(present) * (not only_waits(node))
    for place, cause in sample.wait_intervals:
        waited = np.array([run.time_waited.get((place, cause), 0) for run in runs])
        times["wait", place, cause] = waited
        times[sample.network[place].activity, place, ""] -= waited
    systems = [run.figures(SYSTEM) for run in runs]
    shares = np.array([ratio(1, f.inside_at_start + f.entered - f.consumed) for f in systems])
    found = {use: Interval(time * shares, sample.confidence) for use, time in times.items()}
    least = 1e-9 * sum(max(each.mean, 0) for each in found.values())
    uses = sorted((use for use in found if found[use].mean > least), key=lambda u: -found[u].mean)
    return {use: found[use] for use in uses}
