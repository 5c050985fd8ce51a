"""Words for the plots of experiments."""

from __future__ import annotations

from flowmodel.analysis.advice.goals import LEAST_WAITING
from flowmodel.analysis.experiments.plan import Experiment
from flowmodel.analysis.experiments.questions import Question
from flowmodel.analysis.interval import percent
from flowmodel.engine.network import SYSTEM
from flowmodel.views.plots import style

_TIMES = ("mean_residence", "max_residence", "mean_wait", "mean_tardiness", "max_tardiness")


def figure_label(figure: str, unit: str | None) -> str:
    """An axis label for a built-in figure."""
    words = figure.replace("_", " ").capitalize()
    if figure == "throughput":
        return style.with_unit(words, f"per {unit or 'unit of time'}")
    if figure in ("on_duty", "overtime", "breaks"):
        return style.with_unit(f"{words}, all servers together", unit)
    if figure in ("oee", "on_time"):
        return "OEE" if figure == "oee" else "Share on time"
    if figure in style.STATES:
        return f"{words} (share of on-duty time)"
    return style.with_unit(words, unit if figure in _TIMES else None)


def question_label(question: Question, unit: str | None) -> str:
    if question.is_measure:
        return style.plain(question.figure)
    if question == LEAST_WAITING:
        return style.with_unit("Waiting for each who came", unit)
    place = "" if question.component == SYSTEM else f"{style.plain(question.component, 30)}: "
    return place + figure_label(question.figure, unit)


def title(experiment: Experiment, component: str | None, marks: str) -> str:
    """Such as "nurse: mean of 30 replications, 95% band"."""
    words = "1 replication"
    if experiment.n > 1:
        words = f"mean of {experiment.n:,} replications, {percent(experiment.confidence)} {marks}"
    if component is None:
        return words.capitalize()
    return f"{'System' if component == SYSTEM else style.plain(component, 30)}: {words}"
