"""The one chooser: which plan is best, for searches, comparisons and reports alike.

A plan must meet the limits, have a value in about as many runs as any other, and serve about as
many. Of such plans the best has the best goal. Of those that tie, it is the cheapest, and of those
that also cost about the same, the one with the least waiting.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy.special import stdtr

from flowmodel.analysis.flows.stays import Floats

Key = TypeVar("Key", bound=Hashable)
Reason: TypeAlias = Literal["goal", "cost", "waiting", "only", "tie"]

#: The columns of a run's row. The room under each limit follows from ``ROOMS`` on.
GOAL, COMPLETE, SERVED, EXPENSE, WAITING, ACCRUED, ROOMS = range(7)
#: Amounts that differ by this share or less are about the same.
ABOUT = 0.01
#: Amounts that differ by this share or less differ only by rounding.
ROUNDING = 1e-9
#: How sure it must be that a plan falls short of another, before that rules it out.
_SURE_OF_SHORTFALL = 0.9
#: A gain in a mean time is real if this share of it shows in all the time spent, finished or not.
_REAL_GAIN = 0.1


def score(
    goal: float,
    *rooms: float,
    served: float = 0,
    expense: float = 0,
    waiting: float = 0,
    accrued: float = math.nan,
) -> list[float]:
    """A run's row. Less of ``goal`` is better, and a negative room breaks its limit.

    If the goal is a mean time, ``accrued`` is all of that time in the window, for each who came.
    """
    complete = not any(map(math.isnan, (goal, *rooms)))
    return [goal, complete, served, expense, waiting, accrued, *rooms]


class Estimate(NamedTuple):
    """A mean over the runs that have a value, and its standard error."""

    mean: float
    error: float
    n: int

    @classmethod
    def of(cls, values: Floats) -> Estimate:
        known = values[~np.isnan(values)]
        if len(known) < 2:
            # A lone run has to be taken at its word, but not one value among several runs.
            error = 0 if len(values) == 1 else math.inf
            return cls(float(known[0]) if len(known) else math.nan, error, len(known))
        n = len(known)
        mean = float(known.sum()) / n
        spread = known - mean
        error = math.sqrt(spread @ spread / (n - 1) / n)
        return cls(mean, error * (error > 1e-12 * max(abs(mean), 1e-3)), n)

    def chance_above(self, bound: float) -> float:
        """That the true mean is above ``bound``, by Student's t."""
        if not (self.n and self.error):
            return float(self.mean - bound > 1e-15)
        return float(stdtr(max(self.n - 1, 1), (self.mean - bound) / self.error))


class Shortfall(NamedTuple):
    """Another plan has more in this column, by ``share`` of what it has."""

    column: int
    other: Any
    share: float


@dataclass(frozen=True)
class Choice(Generic[Key]):
    #: None if no plan meets the limits.
    best: Key | None
    reason: Reason
    #: The plans that the goal cannot tell from the best.
    ties: list[Key]
    #: All of them, the best first and those that are ruled out last.
    ranked: list[Key]


class Scoreboard(Generic[Key]):
    """Judges plans by ``rows``, with a ``score`` for each run. If those grow, so must ``made()``.

    A plan may serve fewer than another by the share ``leeway`` or, if that is None, by any.
    """

    def __init__(
        self, rows: Mapping[Key, Floats], leeway: float | None, made: Callable[[], int] = int
    ) -> None:
        self.rows, self._made = rows, made
        #: Further runs of some plans, on seeds of their own.
        self.fresh: dict[Key, Floats] = {}
        self._leeways = {COMPLETE: ABOUT} | ({} if leeway is None else {SERVED: leeway})
        self._means: dict[Key, tuple[int, Floats]] = {}
        self._standards: tuple[int, dict[int, Key]] = (-1, {})

    def count(self, plan: Key) -> int:
        return len(self.rows[plan]) + len(self.fresh.get(plan, ()))

    def mean(self, plan: Key) -> Floats:
        """Of each column, leaving out the runs that have no value."""
        if self._means.get(plan, (0,))[0] != self.count(plan):
            self._means[plan] = self.count(plan), _mean(self._all(plan))
        return self._means[plan][1]

    def gaps(self, plan: Key, other: Key, column: int = GOAL) -> Floats:
        """One plan's column less the other's, on the seeds that both have had."""
        parts = []
        for rows in (self.rows, self.fresh):
            if plan in rows and other in rows:
                ours, theirs = rows[plan][:, column], rows[other][:, column]
                parts.append(ours[: len(theirs)] - theirs[: len(ours)])
        return np.concatenate(parts)

    def miss(self, plan: Key) -> float:
        """By how much a plan breaks the limits. It is endless for one that has no value."""
        mean: list[float] = self.mean(plan).tolist()
        if any(map(math.isnan, (mean[GOAL], *mean[ROOMS:]))):
            return math.inf
        return sum(-room for room in mean[ROOMS:] if room < -ROUNDING)

    def shortfall(self, plan: Key) -> Shortfall | None:
        """What rules out a plan whose goal would flatter it, if anything does."""
        found = (self._short_of(plan, other, column) for column, other in self.standards.items())
        return next(filter(None, found), None)

    @property
    def standards(self) -> dict[int, Key]:
        """The plan that is most often complete and the one that serves most, where any differ."""
        if self._standards[0] != (runs := self._made() + len(self.fresh)):
            plans, found = [plan for plan in self.rows if not self.miss(plan)], {}
            for column in self._leeways:
                if plans and len({self.mean(plan)[column] for plan in self.rows}) > 1:
                    levels = self._levelled(plans, column)
                    top = max(plans, key=lambda plan: (levels[plan], self.count(plan)))
                    plans = [plan for plan in plans if not self._short_of(plan, top, column)]
                    found[column] = top
            self._standards = runs, found
        return self._standards[1]

    def ranked(self, plans: Iterable[Key] | None = None) -> list[Key]:
        """The best first: by their goal, then those that fall short, then those that miss."""
        plans = list(self.rows if plans is None else plans)
        goals = self._levelled(plans, GOAL)

        def order(plan: Key) -> tuple[Any, ...]:
            mean, miss = self.mean(plan), self.miss(plan)
            short = None if miss else self.shortfall(plan)
            amounts = goals[plan], mean[EXPENSE], mean[WAITING]
            rounded = (math.inf if math.isnan(x) else float(f"{x:.10g}") for x in amounts)
            # Of plans that are otherwise equal, the one with most room is the safer.
            room = 0 if miss else mean[ROOMS:].min(initial=math.inf)
            return miss, (-short.column, short.share) if short else (), *rounded, -room

        return sorted(plans, key=order)

    def choose(
        self,
        plans: Sequence[Key],
        confidence: float,
        slack: float,
        today: Key | None = None,
        priced: bool = True,
    ) -> Choice[Key]:
        """Goals within the share ``slack`` are equal. With no winner, ``today`` stays.

        Unless ``priced``, the goal may count the cost already, so that only decides among equals.
        """

        def more(plan: Key, other: Key, column: int, share: float = ROUNDING) -> bool:
            gap = Estimate.of(self.gaps(plan, other, column))
            sure = gap.chance_above(0) >= (1 + confidence) / 2
            return sure and gap.mean > share * abs(self.mean(other)[column]) + 1e-12

        def equal_to_first(among: list[Key]) -> list[Key]:
            margin = slack * abs(self.mean(among[0])[GOAL])
            return [p for p in among if not Estimate.of(self.gaps(p, among[0])).mean > margin]

        ranked = self.ranked(plans)
        meeting = [plan for plan in ranked if not self.miss(plan)]
        # All may fall short of a plan that is on the board and not on offer.
        allowed = [plan for plan in meeting if not self.shortfall(plan)] or meeting[:1]
        if not allowed:
            return Choice(None, "only", [], ranked)
        top = allowed[0]
        ties = [p for p in allowed if not more(p, top, GOAL, slack) or self.only_reorders(top, p)]
        weighed = ties if priced else equal_to_first(ties)
        cheapest = min(weighed, key=lambda plan: self.mean(plan)[EXPENSE])
        cheap = [plan for plan in weighed if not more(plan, cheapest, EXPENSE, ABOUT)]
        equal = equal_to_first(cheap)
        best = min(equal, key=lambda plan: round(self.mean(plan)[WAITING], 9))
        alike = [
            plan
            for plan in ties
            if plan not in weighed
            or not (
                more(plan, best, EXPENSE)
                or more(best, plan, EXPENSE)
                or (plan in equal and more(plan, best, WAITING, ABOUT))
            )
        ]
        # A plan that only looks better yields to the one that it reorders.
        fair = (p for p in alike if more(p, best, GOAL, slack) and self.only_reorders(best, p))
        best = next(fair, best)
        best = today if today is not None and today in alike else best
        ties.remove(best)
        reason: Reason = "goal" if allowed[1:] else "only"
        if ties:
            cheaper = all(more(plan, best, EXPENSE) for plan in ties)
            reason = "tie" if alike[1:] else "cost" if cheaper else "waiting"
        return Choice(best, reason, ties, list(dict.fromkeys([best, *ties, *ranked])))

    def only_reorders(self, plan: Key, other: Key) -> bool:
        """Whether a plan's lower mean time comes from who has finished, and saves next to none."""
        gain, saved = (Estimate.of(self.gaps(other, plan, c)).mean for c in (GOAL, ACCRUED))
        return abs(saved) < _REAL_GAIN * gain

    def chance_allowed(self, plan: Key) -> float:
        """That a plan truly meets the limits, and does not fall short of another."""
        if self.miss(plan) == math.inf:
            return 0.0
        rooms = (Estimate.of(room) for room in self._all(plan)[:, ROOMS:].T)
        chances = [room.chance_above(-ROUNDING) for room in rooms]
        for column, other in self.standards.items():
            # The leeway is only about right, so a plan near it is not worth more runs.
            share = self._leeways[column] * (0.5 if self._short_of(plan, other, column) else 1.5)
            gap = Estimate.of(self.gaps(other, plan, column))
            chances.append(1 - gap.chance_above(share * self.mean(other)[column]))
        return min(chances, default=1.0)

    def chance_better(self, plan: Key, other: Key, by: float = 0) -> float:
        """That the goal of ``plan`` is truly less than the other's, by more than ``by``."""
        rounding = ROUNDING * abs(np.nan_to_num(self.mean(other)[GOAL]))
        return Estimate.of(self.gaps(other, plan)).chance_above(by + rounding)

    def _all(self, plan: Key) -> Floats:
        rows = self.rows[plan]
        return np.concatenate([rows, self.fresh[plan]]) if plan in self.fresh else rows

    def _short_of(self, plan: Key, other: Key, column: int) -> Shortfall | None:
        gaps, whole = self.gaps(other, plan, column), self.mean(other)[column]
        if not gaps.mean() > self._leeways[column] * whole:
            return None
        sure = Estimate.of(gaps).chance_above(0) >= _SURE_OF_SHORTFALL
        return Shortfall(column, other, float(gaps.mean() / whole)) if sure else None

    def _levelled(self, plans: list[Key], column: int) -> dict[Key, float]:
        """Each plan's mean, less the luck of its seeds.

        Plans differ in their numbers of runs, and the first few seeds may be kind to all. The plan
        with most runs shows how kind.
        """
        longest = max(plans, key=self.count)
        luck: dict[tuple[int, bool], float] = {}
        found = {}
        for plan in plans:
            seeds = len(self.rows[plan]), plan in self.fresh and longest in self.fresh
            if seeds not in luck:
                parts = [
                    self.rows[longest][: seeds[0]],
                    *([self.fresh[longest]] if seeds[1] else []),
                ]
                kind = _mean(np.concatenate(parts))[column] - self.mean(longest)[column]
                luck[seeds] = 0 if math.isnan(kind) else kind
            found[plan] = float(self.mean(plan)[column] - luck[seeds])
        return found


def _mean(rows: Floats) -> Floats:
    known = ~np.isnan(rows)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, rows, 0).sum(axis=0) / known.sum(axis=0))
