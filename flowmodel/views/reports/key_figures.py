"""The figures of the whole system that a report leads with."""

from __future__ import annotations

from flowmodel.analysis.decision import Decision
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.questions import Question
from flowmodel.engine.network import SYSTEM
from flowmodel.views.reports.advice import named
from flowmodel.views.reports.amounts import capital, scaled, time_unit

#: By name and unit.
KeyFigures = dict[tuple[str, str], Interval]

_UNSERVED, _CONSUMED = ("Lost or gave up", ""), ("Consumed as parts", "")
_UNFINISHED = "Unfinished at the end", ""
_COUNTS = ("Finished", _UNFINISHED[0], _UNSERVED[0], _CONSUMED[0])


def key_figures(decision: Decision) -> dict[str, KeyFigures]:
    """The same for each scenario. One that is 0 in all of them may be left out."""
    found = {name: _of_scenario(decision, name) for name in decision.samples}
    for key in (_UNSERVED, _CONSUMED, *[_UNFINISHED] * (len(found) > 1)):
        if not any(figures[key].mean for figures in found.values()):
            for figures in found.values():
                del figures[key]
    return found


def _of_scenario(decision: Decision, name: str) -> KeyFigures:
    sample, found = decision.samples[name], KeyFigures()

    def add(question: Question) -> None:
        words, unit = named(decision, question)
        # A measure may have the name of a count.
        words = capital(words) + " (measure)" * (capital(words) in _COUNTS)
        found[words, unit] = decision.interval(name, question)

    if sample.plan.record:
        add(Question(SYSTEM, "service_level"))
    for question in [*decision.goal.questions, Question(SYSTEM, "mean_wait")]:
        add(question)
    add(Question(SYSTEM, "mean_residence"))
    if sample.plan.record:
        found["Nine in ten leave within", time_unit(sample.timescale)] = sample.percentile(90)
    gave_up = Interval([run.gave_up for run in sample.summaries], sample.confidence)
    found["Finished", ""] = sample.interval(SYSTEM, "left") - gave_up
    found[_UNSERVED] = sample.interval(SYSTEM, "lost") - scaled(gave_up, -1)
    found[_CONSUMED] = sample.interval(SYSTEM, "consumed")
    found[_UNFINISHED] = sample.interval(SYSTEM, "inside")
    if any(cost.n for cost in decision.costs.values()):
        found["Cost", ""] = decision.costs[name]
    for measure in sample.plan.measures:
        add(Question(SYSTEM, measure, is_measure=True))
    return found
