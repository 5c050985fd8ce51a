"""Deciding when intervals are as tight as was asked."""

from __future__ import annotations

from array import array
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from flowmodel.analysis.interval import Interval, percent
from flowmodel.analysis.plan import Plan
from flowmodel.analysis.questions import Question
from flowmodel.analysis.run_summary import RunSummary
from flowmodel.engine.network import Network
from flowmodel.inputs import values

_EXAMPLE = '{("system", "mean_wait"): 0.5, ("nurse", "utilization"): "2%"}'


@dataclass(frozen=True)
class _Goal:
    question: Question
    half_width: float
    #: Whether ``half_width`` is a share of the mean.
    relative: bool
    seen: array[float] = field(default_factory=lambda: array("d"))

    def shortfall(self, least: int, confidence: float) -> str | None:
        found = Interval(self.seen, confidence)
        if found.n < least:
            return f"{self.question} has a value in only {found.n:,} of them"
        if found.half_width <= self.half_width * (abs(found.mean) if self.relative else 1):
            return None
        asked = percent(self.half_width) if self.relative else f"{self.half_width:g}"
        return f"{self.question} is {found!r}, not within ± {asked}"


class Precision:
    """Sees replications in order. Each goal needs at least ``least`` values that are not NaN."""

    def __init__(self, asked: object, least: int, network: Network, plan: Plan) -> None:
        self._least, self._confidence = least, plan.confidence
        self._goals = [
            _checked_goal(key, width, network, plan)
            for key, width in values.mapping("precision", asked, _EXAMPLE).items()
        ]

    def reached_with(self, run: RunSummary) -> bool:
        """Take in the next run, and say whether every goal is now met."""
        for goal in self._goals:
            goal.seen.append(goal.question.answer(run))
        return not self.shortfalls()

    def shortfalls(self) -> list[str]:
        """In words, each goal that is not met."""
        found = (goal.shortfall(self._least, self._confidence) for goal in self._goals)
        return [shortfall for shortfall in found if shortfall]


def _checked_goal(key: Any, width: Any, network: Network, plan: Plan) -> _Goal:
    component, figure = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
    question = Question.checked(component, figure, network, plan)
    relative = isinstance(width, str) and width.endswith("%")
    with suppress(ValueError):
        number = float(width[:-1]) / 100 if relative else width
        return _Goal(question, values.positive("precision", number), relative)
    expected = 'a half-width above 0, or a share of the mean such as "5%"'
    raise values.refusal(f"precision for {question}", expected, width)
