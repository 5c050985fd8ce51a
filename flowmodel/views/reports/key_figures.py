"""The figures of the whole system that a report leads with, and where the time goes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from flowmodel.analysis.advice.decision import SERVICE_LEVEL, Decision
from flowmodel.analysis.advice.loads import only_waits
from flowmodel.analysis.experiments.questions import Question
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.figures import DUE_FIGURES, NAN, ratio
from flowmodel.analysis.interval import Interval
from flowmodel.engine.network import SYSTEM
from flowmodel.views.reports.advice import named
from flowmodel.views.reports.amounts import MOST_NAMED, Unit, capital, unit_of

#: Each count, and whether it is shown even if it is 0.
_COUNTS = {
    "inside_at_start": ("There at the start", False),
    "left": ("Finished", True),
    "lost": ("Lost or gave up", False),
    "consumed": ("Consumed as parts", False),
    "inside": ("Unfinished at the end", True),
}
#: What is done, where, and for a wait its cause.
Use = tuple[str, str, str]


class KeyFigure(NamedTuple):
    words: str
    #: The built-in figure whose unit it has, if any.
    figure: str
    by_scenario: dict[str, Interval]

    def unit(self, decision: Decision) -> Unit:
        shown = (each.mean for each in self.by_scenario.values())
        return unit_of(self.figure, decision.first.timescale, shown)


def key_figures(decision: Decision) -> list[KeyFigure]:
    samples, plan, found = decision.samples, decision.first.plan, dict[object, KeyFigure]()

    def add(words: str, figure: str, read: Callable[[Sample], Interval]) -> None:
        found[words] = KeyFigure(words, figure, {name: read(s) for name, s in samples.items()})

    def ask(question: Question) -> None:
        words, figure = named(decision, question)
        each = {name: decision.interval(name, question) for name in samples}
        found[words, figure] = KeyFigure(capital(words), figure, each)

    asked = decision.goal.questions if decision.has_goal or len(samples) > 1 else []
    is_due = plan.record and any(each.network.due for each in samples.values())
    usual = [*DUE_FIGURES * is_due, *[SERVICE_LEVEL] * plan.record, "mean_wait", "mean_residence"]
    for question in [*asked, *(Question(SYSTEM, figure) for figure in usual)]:
        ask(question)
    if plan.record:
        add("Nine in ten leave within", "mean_residence", lambda each: each.percentile(90))
    for name in _wards(decision.first)[:MOST_NAMED] * plan.record:
        add(f"“{name}” is full", "utilization", lambda each, n=name: time_full(each, n))  # type: ignore[misc]
    for figure, (words, always) in _COUNTS.items():
        is_asked = Question(SYSTEM, figure) in asked
        if not is_asked and (
            always or any(getattr(s.means[SYSTEM], figure) for s in samples.values())
        ):
            add(words, "", lambda each, f=figure: each.interval(SYSTEM, f))  # type: ignore[misc]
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
