"""Deciding when intervals are as tight as was asked."""

from __future__ import annotations

from array import array
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.experiments.questions import Question
from flowmodel.analysis.experiments.run_summary import RunSummary
from flowmodel.analysis.interval import Interval, percent
from flowmodel.engine.network import Network
from flowmodel.inputs import values

_EXAMPLE = '{("system", "mean_wait"): 0.5, ("nurse", "utilization"): "2%"}'
#: The first interval that is tight enough tends to lack the rare long waits, and so to be too low.
#: The runs go on to twice as many and this number more, which are not picked for being alike.
_MORE_RUNS = 30
#: If the values are then more skewed than this, Student's t needs so many more again to hold.
_SKEWED, _MORE_IF_SKEWED = 0.5, 120
#: No more are needed if the interval is this many times tighter than was asked.
_AMPLE = 10
#: A rare event must have come up in so many runs before their spread says much.
_FEWEST_UNUSUAL = 5


@dataclass
class _Goal:
    question: Question
    half_width: float
    #: Whether ``half_width`` is a share of the mean.
    relative: bool
    seen: array[float] = field(default_factory=lambda: array("d"))
    #: How many values it must have, once it has first been met, and whether that allows for skew.
    needed: int | None = None
    is_final: bool = False

    def allowed(self, found: Interval) -> float:
        return self.half_width * (abs(found.mean) if self.relative else 1)


class Precision:
    """Sees replications in order. Each goal needs at least ``least`` values that are not NaN."""

    def __init__(self, asked: object, least: int, network: Network, plan: Plan) -> None:
        self._least, self._confidence, self._random = least, plan.confidence, False
        self._goals = [
            _checked_goal(key, width, network, plan)
            for key, width in values.mapping("precision", asked, _EXAMPLE).items()
        ]

    def reached_with(self, run: RunSummary) -> bool:
        """Take in the next run, and say whether there are now enough."""
        self._random |= run.random
        for goal in self._goals:
            goal.seen.append(goal.question.answer(run))
        sure = [self._is_sure(goal) for goal in self._goals]
        return all(sure)

    def shortfalls(self) -> list[str]:
        """In words, each goal that is not met."""
        found = (self._shortfall(g, Interval(g.seen, self._confidence)) for g in self._goals)
        return [shortfall for shortfall in found if shortfall]

    def _is_sure(self, goal: _Goal) -> bool:
        found = Interval(goal.seen, self._confidence)
        if self._shortfall(goal, found):
            return False
        if _AMPLE * found.half_width <= goal.allowed(found):
            return True
        known = found.values[~np.isnan(found.values)]
        unusual = found.n - np.unique(known, return_counts=True)[1].max()
        if goal.needed is None:
            goal.needed = 2 * found.n + _MORE_RUNS if unusual >= _FEWEST_UNUSUAL else None
            return False
        # Only once: to stop when the skew looks small would again pick runs that lack the tail.
        if found.n >= goal.needed and not goal.is_final:
            skew = np.mean((known - found.mean) ** 3) / known.std() ** 3
            goal.needed, goal.is_final = found.n + _MORE_IF_SKEWED * int(abs(skew) > _SKEWED), True
        return found.n >= goal.needed

    def _shortfall(self, goal: _Goal, found: Interval) -> str | None:
        if found.n < self._least:
            return f"{goal.question} has a value in only {found.n:,} of them"
        if self._random and found.sd <= 1e-9 * abs(found.mean):
            return f"{goal.question} was {found.mean:g} in all, and a rarer value may be unseen"
        if found.half_width <= goal.allowed(found):
            return None
        asked = percent(goal.half_width) if goal.relative else f"{goal.half_width:g}"
        return f"{goal.question} is {found!r}, not within ± {asked}"


def _checked_goal(key: Any, width: Any, network: Network, plan: Plan) -> _Goal:
    component, figure = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
    question = Question.checked(component, figure, network, plan)
    relative = isinstance(width, str) and width.endswith("%")
    with suppress(ValueError):
        number = float(width[:-1]) / 100 if relative else width
        return _Goal(question, values.positive("precision", number), relative)
    expected = 'a half-width above 0, or a share of the mean such as "5%"'
    raise values.refusal(f"precision for {question}", expected, width)
