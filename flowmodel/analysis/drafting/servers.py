"""How many servers a place has, from how many were at work at once.

A service that begins shows that there are at least as many as are then at work. Someone who waits
shows that there are no more. The roster is the one that least contradicts both, at a price for
each change of level, so that a few wrong times in a log make no shift.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flowmodel.analysis.drafting import code
from flowmodel.analysis.drafting.calendar import Calendar
from flowmodel.analysis.drafting.code import Part
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.logs.steps import count_at, tidy

#: A change of level must save so many contradictions, and more in a log that has many.
_PRICE = 3
_MOST_LEVELS = 300
#: A server that is free for less than this share of a service is only turning round.
_TURNING = 0.2
#: Servers explain the waiting if one was free for no more than this share of it.
_EXPLAINED = 0.05


@dataclass(frozen=True)
class _Plan:
    """A level for each block of time, over a cycle or once."""

    levels: Any
    block: float
    cycle: float | None
    cost: float

    def at(self, times: Floats) -> Any:
        return self.levels[_slots(times, self.block, len(self.levels))]


class Servers:
    """The servers of one place, whose steps began to wait at ``joined``."""

    def __init__(self, steps: pd.DataFrame, joined: Any, calendar: Calendar) -> None:
        self._calendar, end = calendar, calendar.end
        joined, started, left = (tidy(t, end) for t in (joined, steps["started"], steps["left"]))
        served = ~np.isnan(started)
        waited_until = np.where(served, started, left)
        started, left = started[served], left[served]
        self._starts = started[started >= 0]
        self._at_work = np.maximum(count_at(self._starts, started, left), 1)

        blocks = [
            b for b in (calendar.hour / 4, calendar.hour, calendar.day) if calendar.can_see(b)
        ]
        edges = tidy(np.arange(0, end, blocks[0]) if blocks else [0], end)
        moments = np.unique(np.concatenate([joined, waited_until, left, edges, [end]]))
        moments = moments[(moments >= 0) & (moments <= end)]
        queued = count_at(moments[:-1], joined, waited_until) > 0
        self._waits, self._lengths = moments[:-1][queued], np.diff(moments)[queued]
        self._busy = count_at(self._waits, started, left)
        self._service = service = np.mean(np.fmin(left, end) - started) if len(started) else 0
        self._called = np.sum(started > joined[served])
        self._weights = np.minimum(self._lengths / max(_TURNING * service, 1e-9 * end), 1)

        seen = np.concatenate([self._at_work, self._busy, [0, 1]])
        self._levels = np.unique(seen)
        if len(self._levels) > _MOST_LEVELS:
            some = np.quantile(seen, np.linspace(0, 1, _MOST_LEVELS), method="lower")
            self._levels = np.unique(some)
        self._plan = min(self._plans(blocks), key=lambda plan: plan.cost)

    def _costs(self, block: float, slots: int) -> Floats:
        """The contradictions in each block, at each level."""

        def tally(times: Floats, counts: Any, weights: Any, side: Any) -> Floats:
            table = np.zeros((slots, len(self._levels) + 1))
            cells = _slots(times, block, slots), self._levels.searchsorted(counts, side)
            np.add.at(table, cells, weights)
            return np.asarray(table.cumsum(axis=1))

        starts = tally(self._starts, self._at_work, 1, "left")
        idle = tally(self._waits, self._busy, self._weights, "right")
        # On a tie, the fewest servers.
        return np.asarray((starts[:, -1:] - starts + idle)[:, :-1] + 1e-7 * self._levels / slots)

    def _plans(self, blocks: list[float]) -> Iterator[_Plan]:
        calendar = self._calendar
        steady = self._costs(math.inf, 1)[0, 1:]
        yield _Plan(self._levels[1:][[steady.argmin()]], math.inf, None, float(steady.min()))
        if not blocks or not len(self._starts):
            return
        days = calendar.day * math.ceil(calendar.end / calendar.day / 200)
        frames: list[tuple[float, int, float | None]] = [
            (blocks[0], round(cycle / blocks[0]), cycle) for cycle in (calendar.day, calendar.week)
        ]
        frames.append((days, int(calendar.end // days) + 1, None))
        tables = [self._costs(block, slots) for block, slots, _ in frames]
        price = _PRICE + math.sqrt(min(table.min(axis=1).sum() for table in tables))
        for (block, slots, cycle), costs in zip(frames, tables, strict=True):
            # Where the log leaves it open, a shift changes on the hour.
            hours = np.arange(slots) * block / calendar.hour
            prices = price + 0.01 * (np.abs(hours - hours.round()) > 1e-6)
            # The middle one of three cycles joins up with itself.
            rounds = 3 if cycle else 1
            path = _cheapest(np.tile(costs, (rounds, 1)), np.tile(prices, rounds))
            path = path[rounds // 2 * slots :][:slots]
            changes = path != np.append(path[-1] if cycle else path[0], path[:-1])
            if changes.any():
                cost = costs[np.arange(slots), path].sum() + prices[changes].sum()
                yield _Plan(self._levels[path], block, cycle, float(cost))

    @property
    def at_start(self) -> int:
        return int(self._plan.levels[0])

    @property
    def unexplained(self) -> float:
        """The share of the time with somebody waiting in which a server was free."""
        free = self._busy < self._plan.at(self._waits)
        return float(self._lengths[free].sum() / self._lengths.sum()) if len(free) else 0.0

    def wrap_up(self) -> Part | None:
        """The time that a server stayed free before each service for which somebody waited."""
        free = np.maximum(self._plan.at(self._waits) - self._busy, 0)
        time = self._lengths @ free / max(self._called, 1)
        if self.unexplained <= _EXPLAINED or time > self._service / 2:
            return None
        return Part(code.number(time, 2), ["Guess: that time is a wrap-up after each service."])

    def part(self) -> Part:
        plan, notes = self._plan, []
        if self._weights.sum() < _PRICE:
            notes.append("Guess: hardly anyone waited, so there may be more servers than this.")
        elif self.unexplained > _EXPLAINED:
            notes.append(
                f"A server seems free for {self.unexplained:.0%} of the time in which "
                "somebody waited. Breaks, wrap-up or other work would explain that."
            )
        over = np.sum(self._at_work > plan.at(self._starts)) / max(len(self._starts), 1)
        if over > 0.01:
            notes.append(f"More than these servers were at work as {over:.0%} of services began.")
        if len(plan.levels) == 1:
            return Part(str(self.at_start), notes)
        changes = np.flatnonzero(
            np.diff(plan.levels, prepend=plan.levels[-1] if plan.cycle else -1)
        )
        moment = self._calendar.moment
        levels = {moment(float(i * plan.block), plan.cycle): str(plan.levels[i]) for i in changes}
        by_clock = isinstance(next(iter(levels)), str)
        cycle = None if by_clock or plan.cycle is None else code.number(plan.cycle, 12)
        notes.append("Shifts show only when people wait, so check their times, and closed hours.")
        return Part(code.call("Shifts", code.mapping(levels), cycle=cycle), notes)


def _slots(times: Floats, block: float, slots: int) -> Any:
    return np.floor(times / block + 1e-4).astype(int) % slots


def _cheapest(costs: Floats, prices: Floats) -> Any:
    """The level in each block with the least cost in all, changes included: Viterbi's method."""
    totals = costs.copy()
    for slot in range(1, len(costs)):
        totals[slot] += np.minimum(totals[slot - 1], totals[slot - 1].min() + prices[slot])
    path = totals.argmin(axis=1)
    for slot in range(len(costs) - 1, 0, -1):
        if totals[slot - 1, path[slot]] <= totals[slot - 1].min() + prices[slot]:
            path[slot - 1] = path[slot]
    return path
