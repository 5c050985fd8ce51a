"""The rates at which a log's entities arrived, as a pattern for a model."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.periods import as_fraction, check_count
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.patterns import Rates
from flowmodel.inputs.sheet_time import SheetTime

#: A time within this share of a block from an edge is on that edge.
_ROUNDING = 1e-9
#: A silence in which so many were to be expected is no accident: its chance is under 1%.
_MISSING = 5
#: A silence of over a week in which so many were to be expected is a hole in the log. More such
#: silences than this are its pattern, and those that take less than this share of it do no harm.
_SURELY_MISSING, _MOST_SILENCES, _MOST_SILENT = 50, 3, 0.1
_DAYS_IN = {"day": 1, "open day": 1, "week": 7}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class ArrivalTimes:
    """When entities came, in a log whose figures count from ``start`` to ``end``."""

    times: Floats
    start: float
    end: float
    #: Whether the user gave ``end``, which is otherwise only the last time in the log.
    ends_exactly: bool
    clock: SheetTime

    def rates(self, block: float, repeat: str | float | None) -> Rates:
        """Each block's arrivals, over the time for which they were recorded."""
        cycle = self._cycle(repeat)
        values.positive("block", block)
        check_count(max(self.end, cycle or 0), as_fraction(block))
        if cycle is None:
            blocks = _index(self.times[self.times >= 0], block)
            size = blocks.max(initial=0) + 1
            end = self.end if self.ends_exactly else math.inf
            found = rates_of(np.bincount(blocks, minlength=size), _watched(0, end, block, size))
            return Rates(found.tolist(), block=block)
        slots = round(cycle / block)
        if not math.isclose(slots * block, cycle):
            raise ModelError(
                f"block is {block:g}, which does not divide the {cycle:g} after which the rates "
                "repeat. Use one that does."
            )
        if repeat != "open day":
            self.check_unbroken(cycle)
        counts, watched = self._by_block(block, *self._recorded(block, slots))
        days = self._day_of(np.arange(len(counts), dtype=float) * block)
        if repeat == "open day":
            watched *= np.bincount(days, counts)[days] > 0
        found = _folded(counts, watched, slots)
        if math.isclose(cycle, self._day):
            self._check_open_daily(days, counts, watched * np.resize(found, len(counts)))
        return Rates(found.tolist(), block=block, repeat=True)

    def check_unbroken(self, cycle: float = 0) -> None:
        """Refuse to average over a few long silences, which may be closures or missing rows."""
        times = np.unique(self.times[self.times >= self.start])
        gaps = np.diff(times)
        long = gaps > max(cycle, 7 * self._day)
        if long.all() or not 0 < long.sum() <= _MOST_SILENCES:
            return
        silent = gaps[long & (gaps > _SURELY_MISSING * gaps[~long].mean())]
        if silent.sum() > _MOST_SILENT * gaps.sum():
            since, to = map(self.clock.timescale.text, times[gaps.argmax() :][:2])
            raise ModelError(
                f"{self.clock.source} has no arrivals from {since} to {to}, so a mean over all of "
                "it would be too low. Check those dates, or read the part on one side, with "
                'until= or start_time=. arrival_rates(repeat="open day") leaves out empty days.'
            )

    def window(self) -> tuple[float, float]:
        """When arrivals were recorded: by the hour, unless the log is very short or very long."""
        if self.end and not 1 <= self.end / self._day <= 10_000:
            return self._recorded(self.end / 1000, 1)
        return self._recorded(self._day / 24, 24)

    def _recorded(self, block: float, slots: int) -> tuple[float, float]:
        """From when to when arrivals were recorded, if their rates repeat every ``slots`` blocks.

        A log runs on to its last departure, and time 0 may be long before its first row. So the
        window reaches past the first and last arrivals only as far as chance explains the silence.
        """
        times = self.times[self.times >= self.start]
        if not len(times):
            return self.start, self.end
        ends, step = np.array([times.min(), times.max()]), min(block, self._day)
        midnights = self._day_of(ends) * self._day - self._since_midnight
        opens, closes = (_index(ends, block) * block if step == block else midnights).tolist()
        limit = self.end if self.ends_exactly else (math.floor(self.end / step) + 1) * step
        limit = max(limit, closes + step) if not self.ends_exactly else limit
        opens, closes = max(opens, self.start), min(closes + step, limit)
        rates = _folded(*self._by_block(block, opens, closes), slots)

        def by_chance(start: float, end: float) -> bool:
            watched = _watched(start, end, block, math.ceil(end / block))
            return start <= end and bool(watched @ np.resize(rates, len(watched)) < _MISSING)

        starts = [self.start, max(float(midnights[0]), self.start)]
        stops = [limit] * self.ends_exactly + [min(float(midnights[1]) + self._day, limit)]
        return (
            next((start for start in starts if by_chance(start, opens)), opens),
            next((stop for stop in stops if by_chance(closes, stop)), closes),
        )

    def _by_block(self, block: float, start: float, end: float) -> tuple[NDArray[Any], Floats]:
        """The arrivals in each block from time 0, and the part of it that is in the window."""
        blocks = _index(self.times[self.times >= self.start], block)
        counts = np.bincount(blocks, minlength=max(math.ceil(end / block - _ROUNDING), 1))
        return counts, _watched(start, end, block, len(counts))

    def _check_open_daily(self, days: NDArray[Any], counts: NDArray[Any], means: Floats) -> None:
        """A mean over open and closed weekdays is true of neither."""
        zero = self.clock.zero
        weekdays = (days + (zero.weekday() if isinstance(zero, datetime) else 0)) % 7
        came, expected = np.bincount(weekdays, counts), np.bincount(weekdays, means)
        closed = np.flatnonzero((expected >= 2 * _MISSING) & (came <= expected / 10))
        if len(closed):
            names = " and ".join(f"{_WEEKDAYS[day]}s" for day in closed)
            raise ModelError(
                f"{self.clock.source} has next to no arrivals on "
                f"{names if isinstance(zero, datetime) else 'some days of the week'}, so a mean "
                'over all days would be too low for the others. Use repeat="week", or '
                'repeat="open day" for the mean of the days that have arrivals.'
            )

    @property
    def _day(self) -> float:
        return 86_400 / self.clock.timescale.seconds

    @property
    def _since_midnight(self) -> float:
        """Time 0's time of day, in the model's unit."""
        zero = self.clock.zero
        return ((zero.hour * 60 + zero.minute) / 1440 * self._day) if zero else 0

    def _day_of(self, times: NDArray[Any]) -> NDArray[Any]:
        return _index(times + self._since_midnight, self._day)

    def _cycle(self, repeat: str | float | None) -> float | None:
        if repeat is None or repeat is False:
            return None
        if isinstance(repeat, str) and repeat in _DAYS_IN:
            return _DAYS_IN[repeat] * self._day
        if not values.is_number(repeat):
            expected = 'None, "day", "open day", "week" or a length of time'
            raise values.refusal("repeat", expected, repeat)
        return values.positive("repeat", repeat)


def _index(times: Floats, length: float) -> NDArray[Any]:
    return np.floor(times / length + _ROUNDING).astype(int)


def _watched(start: float, end: float, block: float, size: int) -> Floats:
    starts = np.arange(size) * float(block)
    watched: Floats = np.clip(end - starts, 0, block) - np.clip(start - starts, 0, block)
    return watched


def _folded(counts: NDArray[Any], watched: Floats, slots: int) -> Floats:
    """The rate in each of a cycle's blocks."""
    slot = np.arange(len(counts)) % slots
    return rates_of(np.bincount(slot, counts, slots), np.bincount(slot, watched, slots))


def rates_of(counts: NDArray[Any], spans: NDArray[Any]) -> Floats:
    """Rates, which are 0 where no time was watched."""
    rates: Floats = np.divide(counts, spans, out=np.zeros(counts.shape), where=spans > 0)
    return rates
