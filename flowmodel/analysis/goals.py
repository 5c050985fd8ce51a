"""What makes one plan better than another: a figure to lower or raise, and limits on others."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flowmodel.analysis.plan import Plan
from flowmodel.analysis.questions import Question
from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.inputs import values


def question_of(where: str, key: Any, network: Network, plan: Plan) -> Question:
    """From a component and its figure, as ``("system", "mean_wait")``, or a measure's name."""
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
        if (minimize is None) == (maximize is None):
            raise ModelError(
                'Give either minimize= or maximize=, such as minimize=("system", "cost"). '
                "Put any other aims in at_least= and at_most=."
            )
        where, key = ("minimize", minimize) if maximize is None else ("maximize", maximize)
        limits = (*_limits(True, at_least, network, plan), *_limits(False, at_most, network, plan))
        return cls(question_of(where, key, network, plan), 1 if maximize is None else -1, limits)

    @property
    def questions(self) -> list[Question]:
        """The goal's, and then each limit's."""
        return [self.question, *(limit.question for limit in self.limits)]

    def scores(self, answers: list[float]) -> list[float]:
        """From answers to ``questions``: the goal so that less is better, and each limit's room."""
        rooms = (limit.room(value) for limit, value in zip(self.limits, answers[1:], strict=True))
        return [self.sign * answers[0], *rooms]

    def __str__(self) -> str:
        limits = f", with {' and '.join(map(str, self.limits))}" if self.limits else ""
        return f"{'lowest' if self.sign > 0 else 'highest'} {self.question}{limits}"


def _limits(at_least: bool, given: object, network: Network, plan: Plan) -> list[Limit]:
    if given is None or (isinstance(given, Mapping) and not given):
        return []
    where, limits = "at_least" if at_least else "at_most", []
    for key, bound in values.mapping(where, given, '{("system", "mean_wait"): 5}').items():
        question = question_of(where, key, network, plan)
        limits.append(Limit(question, values.finite(f"{where} for {question}", bound), at_least))
    return limits
