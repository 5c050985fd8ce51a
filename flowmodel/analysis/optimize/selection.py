"""Ranking and selection: more runs for whichever points might yet prove the best."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from flowmodel.analysis.optimize.scoreboard import Scoreboard
from flowmodel.analysis.optimize.trials import Point, Trials

#: The runs with which every point starts.
FIRST_RUNS = 3
#: A few runs that happen to agree do not make a winner.
_FEWEST_FOR_WINNER = 10
_GROWTH = 1.4
#: Runs that are spread more thinly than this over the open points settle none of them.
_FEWEST_LEFT_FOR_EACH = 6


@dataclass(frozen=True)
class Standing:
    ranked: list[Point]
    #: The points that may yet change the outcome, each with that chance. The leader is among them
    #: if it is not clear whether it meets the limits.
    open: dict[Point, float]

    @property
    def leader(self) -> Point:
        return self.ranked[0]


@dataclass(frozen=True)
class Selection:
    """A point is ruled out once its chance of being better by ``tolerance`` is below ``risk``."""

    trials: Trials
    board: Scoreboard[Point]
    risk: float
    tolerance: float = 0

    @classmethod
    def at(
        cls, trials: Trials, confidence: float, tolerance: float = 0, leeway: float | None = None
    ) -> Selection:
        # A point is looked at again and again, so each look takes only a part of the risk.
        return cls(
            trials,
            Scoreboard(trials.rows, leeway, lambda: trials.spent),
            (1 - confidence) / 5,
            tolerance,
        )

    def run(self, points: Iterable[Point], most: int | None = None) -> Standing:
        """Run until one of these tried points is clearly the best, or ``most`` runs are spent.

        No point is dropped for good: when the lead changes, all are judged afresh.
        """
        points = sorted(points)
        while True:
            standing = self._judged(self.board.ranked(points))
            before = self.trials.spent
            left = (self.trials.budget if most is None else most) - before
            self.trials.extend(self._wanted(standing, left), most)
            if self.trials.spent == before:
                return self._without_luck(standing)

    def _without_luck(self, standing: Standing) -> Standing:
        """When the runs are spent, a leader that had few yields to an open rival that had many."""
        for point in standing.ranked:
            if self.trials.count(point) >= _FEWEST_FOR_WINNER and (
                point == standing.leader
                or (point in standing.open and self.board.chance_allowed(point) >= 0.5)
            ):
                return self._judged(list(dict.fromkeys([point, *standing.ranked])))
        return standing

    def _judged(self, ranked: list[Point]) -> Standing:
        board, leader = self.board, ranked[0]
        safe = board.chance_allowed(leader)
        chances = {leader: min(safe, 1 - safe)}
        for point in ranked[1:]:
            # Any point within the limits beats a leader that is not.
            better = board.chance_better(point, leader, self.tolerance) if safe >= 0.5 else 1
            if better > self.risk:
                chances[point] = min(better, board.chance_allowed(point))
        return Standing(ranked, {p: chance for p, chance in chances.items() if chance > self.risk})

    def _wanted(self, standing: Standing, left: int) -> dict[Point, int]:
        count, leader = self.trials.count, standing.leader
        contenders = [point for point in standing.ranked if point in standing.open]
        del contenders[max(2, left // _FEWEST_LEFT_FOR_EACH) :]
        # A doubt that few runs have looked into is the cheapest to settle.
        worth = {point: standing.open[point] / count(point) for point in contenders}
        cut = max(worth.values(), default=0) / 4
        chosen = sorted((p for p in worth if worth[p] >= cut), key=lambda p: -worth[p])
        wanted = {point: math.ceil(count(point) * _GROWTH) for point in chosen}
        # The leader needs a rival's seeds only if it is their goals that are close.
        rivals = [
            runs
            for point, runs in wanted.items()
            if point != leader and self.board.chance_better(point, leader) < 1 - self.risk
        ]
        needed = max(_FEWEST_FOR_WINNER, wanted.get(leader, 0), *rivals)
        # A lead that a few lucky runs gave is soon lost, so the leader catches up by steps.
        reach = count(leader) + min(count(leader), left)
        if max(rivals, default=0) > reach:
            return {leader: reach}
        wanted[leader] = min(needed, reach)
        # Whether a point falls short of another shows only on the seeds that both have had.
        doubted = [n for p, n in wanted.items() if self.board.chance_allowed(p) < 1 - self.risk]
        for other in self.board.standards.values() if doubted else ():
            wanted[other] = max(wanted.get(other, 0), min(max(doubted), 2 * count(other)))
        return {leader: wanted[leader]} | wanted
