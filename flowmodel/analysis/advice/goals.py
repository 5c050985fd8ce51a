"""What makes one plan better than another: a figure to lower or raise, and limits on others."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flowmodel.analysis.experiments.plan import Plan
from flowmodel.analysis.experiments.questions import Question
from flowmodel.analysis.experiments.run_summary import RunSummary
from flowmodel.analysis.figures import FIGURE_NAMES, ratio
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.optimize.scoreboard import ABOUT, GOAL, ROOMS, ROUNDING, score
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.errors import ModelError
from flowmodel.inputs import values

SERVICE_LEVEL, WAITING = "service_level", "waiting"
#: The default goal: all the time waited, ended or not, for each entity that came.
LEAST_WAITING = Question(SYSTEM, WAITING)
#: Figures that themselves say how many must be served.
_COUNT_THE_SERVED = (SERVICE_LEVEL, "left", "throughput", "lost", "reneged", "balked")
_MEAN_TIMES = ("mean_wait", "mean_residence")
_TIMES = (WAITING, *_MEAN_TIMES, "max_residence")
#: The share fewer that a plan may serve to save money, unless a limit says otherwise.
_LEEWAY_FOR_COST = 0.05
_SAME_COST = 0.002


def answer(question: Question, run: RunSummary) -> float:
    """A figure in one run, or NaN if its model has no such component."""
    if question != LEAST_WAITING:
        return question.answer(run) if question.component in run.names else math.nan
    system = run.figures(SYSTEM)
    # A backlog from the warm-up is the plan's own doing, and must not water its waiting down.
    came = system.entered + system.inside_at_start * (run.start <= 0 or not system.entered)
    return sum(run.time_waited.values()) / came if came else 0.0


def _accrued(question: Question, run: RunSummary) -> float:
    """For a mean time in the system or a Queue: all such time in the window, for each who came."""
    if question.figure not in _MEAN_TIMES or question.component not in run.names:
        return math.nan
    place = run.figures(question.component)
    time = place.mean_count * (run.end - run.start)
    if question.figure == "mean_wait":
        time = sum(t for (at, _), t in run.time_waited.items() if place.name in (at, SYSTEM))
    came = place.entered + place.inside_at_start
    return ratio(time, came) if place.kind in ("System", "Queue") else math.nan


def cost_question(plan: Plan) -> Question:
    return Question(SYSTEM, "cost", "cost" in plan.measures)


def heading(question: Question) -> str:
    """Such as "mean_wait" for the system, or "nurse.utilization"."""
    return f"{question.component}." * (question.component != SYSTEM) + question.figure


def in_words(question: Question) -> str:
    """Such as "mean wait at “line”"."""
    words = question.figure if question.is_measure else question.figure.replace("_", " ")
    return words + f" at “{question.component}”" * (question.component != SYSTEM)


def is_time(question: Question) -> bool:
    return question.figure in _TIMES and not question.is_measure


def question_of(where: str, key: Any, network: Network, plan: Plan) -> Question:
    """From a component and its figure, as ``("system", "mean_wait")``, or a name alone."""
    if isinstance(key, str) and key in FIGURE_NAMES:
        key = SYSTEM, key
    component, figure = key if isinstance(key, tuple | list) and len(key) == 2 else (key, None)
    if callable(key):
        raise ModelError(f'{where} takes a name. Name the function with measures={{"name": ...}}.')
    try:
        return Question.checked(component, figure, network, plan)
    except ModelError as error:
        raise ModelError(f"{where}: {error}") from None


@dataclass(frozen=True)
class Limit:
    """A bound on the mean of a figure."""

    question: Question
    bound: float
    at_least: bool

    def room(self, value: float) -> float:
        """How far ``value`` is within the limit, as a share of it; negative if it is outside."""
        room = (value - self.bound) / (abs(self.bound) or 1) * (1 if self.at_least else -1)
        return 0.0 if abs(room) < 1e-9 else room

    def value(self, room: Any) -> Any:
        """The figure that leaves this much room."""
        return self.bound + room * (abs(self.bound) or 1) * (1 if self.at_least else -1)

    @property
    def words(self) -> str:
        return f"at {'least' if self.at_least else 'most'} {self.bound:,.10g}"

    def __str__(self) -> str:
        return f"{self.question} {self.words}"


@dataclass(frozen=True)
class Goal:
    question: Question
    #: 1 if less is better, and -1 if more is.
    sign: int
    limits: tuple[Limit, ...] = ()

    @classmethod
    def checked(
        cls, minimize: Any, maximize: Any, at_least: Any, at_most: Any, network: Network, plan: Plan
    ) -> Goal:
        if minimize is not None and maximize is not None:
            raise ModelError(
                'Give either minimize= or maximize=, such as minimize=("system", "cost"). '
                "Put any other aims in at_least= and at_most=."
            )
        where, key = ("minimize", minimize) if maximize is None else ("maximize", maximize)
        limits = (*_limits(True, at_least, network, plan), *_limits(False, at_most, network, plan))
        question = LEAST_WAITING if key is None else question_of(where, key, network, plan)
        return cls(question, 1 if maximize is None else -1, limits)

    @property
    def questions(self) -> list[Question]:
        """The goal's, and then each limit's."""
        return [self.question, *(limit.question for limit in self.limits)]

    @property
    def leeway(self) -> float | None:
        """The share by which a plan may serve fewer than another, and still win.

        There is no such bound if the goal or a limit counts them, as a measure may.
        """
        if self.question.is_measure or any(q.figure in _COUNT_THE_SERVED for q in self.questions):
            return None
        if self.question.figure != "cost":
            return ABOUT
        return None if any(q.is_measure for q in self.questions) else _LEEWAY_FOR_COST

    @property
    def slack(self) -> float:
        """The share by which two plans' goals may differ, and be equal."""
        if self.question == LEAST_WAITING:
            return ABOUT
        return _SAME_COST if self.question.figure == "cost" else ROUNDING

    def score(self, answers: Sequence[float], run: RunSummary, cost: float) -> list[float]:
        """A run's row on a scoreboard, from its answers to ``questions``."""
        system, window = run.figures(SYSTEM), run.end - run.start
        served = system.left + system.consumed
        if self.question.figure == "cost" and self.limits:
            # The limits say how long a queue the saving is worth, so only the lost count.
            served += system.inside
        if math.isnan(cost):
            on_duty = (run.figures(name).on_duty for name in run.names)
            cost = sum(time / window for time in on_duty if time > 0)
        rooms = (limit.room(value) for limit, value in zip(self.limits, answers[1:], strict=True))
        times = {"waiting": answer(LEAST_WAITING, run), "accrued": _accrued(self.question, run)}
        return score(self.sign * answers[0], *rooms, served=served, expense=cost, **times)

    def answers(self, row: Floats) -> list[float]:
        """The answers to ``questions`` that give this row."""
        limited = (limit.value(room) for limit, room in zip(self.limits, row[ROOMS:], strict=True))
        return [float(value) for value in (self.sign * row[GOAL], *limited)]

    def __str__(self) -> str:
        limits = f", with {' and '.join(map(str, self.limits))}" if self.limits else ""
        if self.question == LEAST_WAITING:
            return f"least waiting of those that serve the most{limits}"
        return f"{'lowest' if self.sign > 0 else 'highest'} {self.question}{limits}"


def _limits(at_least: bool, given: object, network: Network, plan: Plan) -> list[Limit]:
    if given is None or (isinstance(given, Mapping) and not given):
        return []
    where, limits = "at_least" if at_least else "at_most", []
    for key, bound in values.mapping(where, given, '{("system", "mean_wait"): 5}').items():
        question = question_of(where, key, network, plan)
        bound = network.timescale.duration(f"{where} for {question}", bound)
        limits.append(Limit(question, values.finite(f"{where} for {question}", bound), at_least))
    return limits
