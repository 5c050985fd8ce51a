"""The last two choices of a search on fresh seeds, and what can be said of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from flowmodel.analysis.choosing.tried import Tried, heading
from flowmodel.analysis.goals import Goal, Limit
from flowmodel.analysis.interval import Interval, plus_minus
from flowmodel.analysis.questions import Question
from flowmodel.analysis.sample import Sample
from flowmodel.engine.network import SYSTEM


@dataclass(frozen=True)
class Finalist:
    name: str
    tried: Tried
    #: On seeds that the search never saw.
    runs: Sample

    def interval(self, question: Question) -> Interval:
        return self.runs.interval(question.component, question.figure)

    def rooms(self, limit: Limit) -> tuple[float, float]:
        """The least and the most room under a limit that the fresh runs allow."""
        found = self.interval(limit.question)
        low, high = sorted(map(limit.room, (found.low, found.high)))
        return low, high

    def meets(self, goal: Goal) -> bool:
        """The search found it within the limits, and the fresh runs do not show otherwise."""
        return self.tried.meets_limits and not any(self.rooms(each)[1] < 0 for each in goal.limits)


@dataclass(frozen=True)
class Final:
    goal: Goal
    best: Finalist
    runner_up: Finalist | None
    #: Whether the fresh runs showed the search's order to be wrong.
    reversed: bool = False

    @classmethod
    def of(cls, goal: Goal, first: Finalist, second: Finalist | None = None) -> Final:
        final = cls(goal, first, second)
        if second and second.meets(goal) and (not first.meets(goal) or final.margin.high < 0):
            return cls(goal, second, first, reversed=True)
        return final

    @property
    def margin(self) -> Interval:
        """By how much the best one's goal is better than the runner-up's, run by run."""
        ours = self.best.interval(self.goal.question)
        if self.runner_up is None:
            return Interval([float("nan")] * len(ours.values), ours.confidence)
        theirs = self.runner_up.interval(self.goal.question)
        return theirs - ours if self.goal.sign > 0 else ours - theirs

    @property
    def clear(self) -> bool:
        """Whether the fresh runs alone show it within the limits, and ahead of the runner-up."""
        within = all(self.best.rooms(limit)[0] >= 0 for limit in self.goal.limits)
        return within and self.best.meets(self.goal) and (not self._has_rival or self._ahead)

    @property
    def _has_rival(self) -> bool:
        return self.runner_up is not None and self.runner_up.meets(self.goal)

    @property
    def _ahead(self) -> bool:
        return self.margin.low > 1e-9 * abs(self.best.interval(self.goal.question).mean)

    @property
    def headline(self) -> str:
        if self.best.meets(self.goal):
            return f"Best: {self.best.name}. It has the {self.goal}."
        limits = " and ".join(map(str, self.goal.limits))
        if self.best.tried.meets_limits:
            return f"Nothing was shown to meet the limits, {limits}. {self.best.name} seemed to."
        return f"Nothing that was tried meets the limits, {limits}. {self.best.name} is closest."

    def rows(self) -> list[list[str]]:
        questions = list(dict.fromkeys(self.goal.questions))
        finalists = filter(None, [self.best, self.runner_up])
        rows = [[f.name, *(_shown(f.interval(q)) for q in questions)] for f in finalists]
        return [["", *map(heading, questions)], *rows]

    def remarks(self) -> Iterator[str]:
        if self.reversed:
            yield "The search had these two the other way round, and the fresh runs overturned it."
        if not self.best.meets(self.goal):
            return
        yield from self._about_runner_up()
        for limit in self.goal.limits:
            if not self.best.rooms(limit)[0] >= 0:
                yield (
                    f"It is close to a limit: {limit.question} is "
                    f"{_shown(self.best.interval(limit.question))} on the fresh runs, and "
                    f"must be {limit.words}."
                )

    def _about_runner_up(self) -> Iterator[str]:
        if self.runner_up is None:
            return
        if not self._has_rival:
            yield "The runner-up does not meet the limits."
            return
        margin = _shown(self.margin)
        if self._ahead:
            yield f"It beats the runner-up by {margin}."
        else:
            yield f"The fresh runs cannot tell it from the runner-up: its margin is {margin}."
        ours, theirs = (_unserved(each.runs) for each in (self.best, self.runner_up))
        if (more := ours - theirs).low > 0 and not self.goal.limits:
            yield (
                f"It also has {_shown(more)} more in a run who are lost or unfinished, and "
                "waits and residences leave those out. If they matter, limit them with at_most=."
            )


def _unserved(runs: Sample) -> Interval:
    counts = (runs.interval(SYSTEM, figure).values for figure in ("lost", "inside"))
    return Interval(sum(counts), runs.confidence)


def _shown(interval: Interval) -> str:
    """What never varies, such as a wage bill, needs no interval."""
    return plus_minus(interval).removesuffix(" ± 0")
