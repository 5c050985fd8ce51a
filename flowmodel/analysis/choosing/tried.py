"""Every choice that a search tried, in the units of the goal, the best first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from flowmodel.analysis.choosing.selection import Standing
from flowmodel.analysis.choosing.space import Point
from flowmodel.analysis.choosing.trials import Trials
from flowmodel.analysis.goals import Goal
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.questions import Question
from flowmodel.analysis.tables import table_index
from flowmodel.engine.network import SYSTEM

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Tried:
    #: The label of its option for each parameter.
    labels: tuple[Any, ...]
    runs: int
    #: The goal's mean and then each limit's.
    means: tuple[float, ...]
    #: Its goal less that of the best, on the seeds that both had.
    difference: Interval
    meets_limits: bool
    #: Whether more runs might still have changed the outcome.
    open: bool


def all_tried(
    trials: Trials,
    standing: Standing,
    goal: Goal,
    labels: Callable[[Point], tuple[Any, ...]],
    confidence: float,
) -> list[Tried]:
    best, found = trials.outcomes[standing.leader][:, 0], []
    for point in standing.ranked:
        score, *rooms = trials.mean(point).tolist()
        own = trials.outcomes[point][: len(best), 0]
        limited = (limit.value(room) for limit, room in zip(goal.limits, rooms, strict=True))
        found.append(
            Tried(
                labels(point),
                trials.count(point),
                means=(goal.sign * score, *limited),
                difference=Interval(goal.sign * (own - best[: len(own)]) + 0.0, confidence),
                meets_limits=all(room >= 0 for room in rooms),
                open=point in standing.open,
            )
        )
    return found


def heading(question: Question) -> str:
    """Such as "mean_wait" for the system, or "nurse.utilization"."""
    place = "" if question.component == SYSTEM else f"{question.component}."
    return place + question.figure


def tried_table(tried: Sequence[Tried], goal: Goal, parameters: list[str]) -> pd.DataFrame:
    import pandas as pd

    figures = {heading(q): [each.means[i] for each in tried] for i, q in enumerate(goal.questions)}
    ours: dict[str, list[Any]] = {
        "meets_limits": [each.meets_limits for each in tried],
        "difference": [each.difference.mean for each in tried],
        "difference_low": [each.difference.low for each in tried],
        "difference_high": [each.difference.high for each in tried],
        "runs": [each.runs for each in tried],
    }
    if not goal.limits:
        del ours["meets_limits"]
    named = {f"{name} (measure)" if name in ours else name: each for name, each in figures.items()}
    return pd.DataFrame(named | ours, table_index([each.labels for each in tried], parameters))
