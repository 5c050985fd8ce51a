"""A schedule's periods laid end to end from time 0, as patterns and shifts need them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.tables.table import Column
from flowmodel.sheets.cells.sheet_clock import SheetClock
from flowmodel.sheets.cells.times_of_day import DAY
from flowmodel.sheets.schedules.period_times import Period
from flowmodel.timescale import seconds_in

#: The row of a block that no period covers.
CLOSED = -1


@dataclass(frozen=True)
class ScheduleRows:
    """Periods and their numbers, by row."""

    sheet_clock: SheetClock
    starts: Column
    numbers: Sequence[float]
    holds: str

    def lasting(self, periods: Sequence[Period], block: float) -> list[Period]:
        """Give periods that ran up to the next start a length of their own."""
        length = block * self.sheet_clock.ticks_per_unit
        length = length if self.sheet_clock.elapsed else round(length)
        ended = []
        for period in periods:
            if math.isclose(period.end - period.start, length):
                ended.append(period)
            elif period.end > period.start + length:
                ended.append(period._replace(end=period.start + length))
            else:
                fault = f"is less than block={block:g} before the next start. Correct one of them."
                raise self.starts.refusal(period.row, fault)
        return ended

    def days_ended(self, periods: Sequence[Period], per_day: int) -> list[Period]:
        """In a grid of starts, a day's last period is like the others, and not the whole night."""
        lengths = [p.end - p.start for p in periods if (p.row + 1) % per_day]
        if lengths and math.isclose(min(lengths), max(lengths)):
            return [p._replace(end=min(p.end, p.start + lengths[0])) for p in periods]
        for period in periods if self.holds != "servers" else ():
            if not (period.row + 1) % per_day and self.numbers[period.row]:
                raise self.starts.refusal(
                    period.row,
                    "starts a day's last period, and the others do not show how long it is. "
                    "Write each period with its end, as in 09:00-12:00.",
                )
        return list(periods)

    def missing_closed(self, periods: list[Period], last_too: bool) -> list[Period]:
        """Exports leave out the hours in which nobody came, so no period lasts through those."""
        *others, last = periods
        if last.start - periods[0].start < DAY:
            return periods
        clock = self.sheet_clock.origin.clock
        by_day = [p for p in others if (p.start + clock) // DAY == (p.end + clock) // DAY]
        lengths = [p.end - p.start for p in by_day or others]
        step = min(lengths)
        if lengths.count(step) >= 0.75 * len(lengths):
            ended = [p._replace(end=min(p.end, p.start + step)) for p in periods]
            return ended if last_too else [*ended[:-1], last]
        for start, end, row in others if all(each % step == 0 for each in lengths) else ():
            if end - start > 2 * max(lengths) and self.numbers[row]:
                raise self.starts.refusal(
                    row,
                    "is long before the next start, and its number could hold until then or not. "
                    "Give every period's length with block=, or name a column of ends: "
                    'period=("from", "to").',
                )
        return periods

    def averaged(self, periods: list[Period], repeat: str) -> tuple[ScheduleRows, list[Period]]:
        """The mean day or week, of rates that go on for longer. A missing period counts as 0."""
        cycle, first, last = self._ticks_in(repeat), periods[0], periods[-1]
        if last.start < first.start + cycle or last.end == last.start:
            return self, periods
        for before, after in pairwise(p for p in periods if self.numbers[p.row]):
            if repeat == "day" and after.start - before.end >= cycle:
                raise self.starts.refusal(
                    after.row,
                    "comes after a whole day with no arrivals, so a mean over all days would be "
                    'too low for the others. Use repeat="week".',
                )
        slots: dict[tuple[float, float], list[int]] = {}
        for start, end, row in periods:
            begins = first.start + (start - first.start) % cycle
            slots.setdefault((begins, begins + end - start), []).append(row)
        folded = sorted(Period(*slot, rows[0]) for slot, rows in slots.items())
        for before, after in pairwise(folded):
            if after.start < before.end:
                fault = f"overlaps {self.starts.shown(before.row)} of another {repeat}."
                raise self.starts.refusal(after.row, f"{fault} Give each the same periods.")
        means = [0.0] * len(self.numbers)
        for (begins, _), rows in slots.items():
            times = (last.start - begins) // cycle + 1
            means[rows[0]] = sum(self.numbers[row] for row in rows) / times
        return replace(self, numbers=means), folded

    def _ticks_in(self, unit: str) -> float:
        sheet_clock = self.sheet_clock
        return seconds_in(unit, "repeat") * sheet_clock.ticks_per_unit / sheet_clock.unit_seconds

    def ended(self, periods: list[Period], until: float | None) -> list[Period]:
        """Give the last period its end, where the sheet has only starts."""
        *others, last = periods
        if last.end < math.inf:
            if until is not None:
                raise ModelError("until= is for a sheet with no ends of periods. Leave it out.")
            return periods
        scale = self.sheet_clock.ticks_per_unit
        if until is not None:
            if values.finite("until", until) * scale <= last.start:
                expected = f"after the last period starts, at {last.start / scale:g}"
                raise values.refusal("until", expected, until)
            return [*others, last._replace(end=until * scale)]
        if self.holds == "servers":
            return periods
        lengths = [period.end - period.start for period in others]
        if lengths and math.isclose(min(lengths), max(lengths)):
            return [*others, last._replace(end=last.start + lengths[0])]
        if not self.numbers[last.row]:
            return [*others, last._replace(end=last.start)]
        raise self.starts.refusal(
            last.row,
            "starts the last period, and the others do not show how long it is. Give its end as "
            "a model time with until=, every period's length with block=, or a column of ends: "
            'period=("from", "to").',
        )

    def check_lengths(self, periods: Sequence[Period]) -> None:
        for period in periods:
            if period.start == period.end and self.numbers[period.row]:
                raise self.starts.refusal(
                    period.row,
                    "starts a period of no length, whose number is not 0. Correct its end (a "
                    "whole day is 00:00-24:00), or delete the row.",
                )

    def cycle(self, periods: Sequence[Period], repeat: bool | str | float) -> float | None:
        """The ticks after which the schedule starts again."""
        if repeat is False:
            return None
        sheet_clock, last = self.sheet_clock, periods[-1]
        first = 0 if sheet_clock.elapsed else periods[0].start
        if repeat is True:
            cycle = last.end - first
            if not 0 < cycle < math.inf or (not sheet_clock.elapsed and cycle % DAY):
                raise ModelError(
                    f"{self.starts.table.source} does not show when it starts again. Say so, with "
                    'repeat="day", repeat="week" or a length of time.'
                )
        elif isinstance(repeat, str) and repeat in ("day", "week"):
            cycle = self._ticks_in(repeat)
        elif values.is_number(repeat):
            cycle = values.positive("repeat", repeat) * sheet_clock.ticks_per_unit
        else:
            raise values.refusal("repeat", 'False, True, "day", "week" or a length of time', repeat)
        again = periods[0].start + cycle
        if again < last.end < math.inf or (last.start >= again and last.end > last.start):
            raise self.starts.refusal(
                last.row,
                f"overlaps the first period when that comes again with repeat={repeat!r}. "
                "Shorten the schedule, or repeat it less often."
                + ' For the mean day or week, use holds="rates".'
                * (self.holds == "counts"),
            )
        return cycle

    def blocks(self, periods: Sequence[Period], cycle: float | None) -> list[Period]:
        """Periods from time 0 to the end or through one cycle, with CLOSED ones in any gaps."""
        periods = [period for period in periods if period.end > period.start]
        periods = self._from_zero(periods) if cycle is None else self._wrapped(periods, cycle)
        blocks: list[Period] = []
        reached = 0.0
        for period in periods:
            if period.start > reached:
                blocks.append(Period(reached, period.start, CLOSED))
            blocks.append(period)
            reached = period.end
        if cycle is not None and reached < cycle:
            blocks.append(Period(reached, cycle, CLOSED))
        return blocks

    def _from_zero(self, periods: Sequence[Period]) -> list[Period]:
        # Who was on duty before time 0 makes no difference, but arrivals would go missing.
        if self.holds != "servers" or (periods and periods[-1].end <= 0):
            for period in periods:
                if period.start < 0 and self.numbers[period.row]:
                    raise self.sheet_clock.before_zero(self.starts, period.row)
        return [p._replace(start=max(p.start, 0)) for p in periods if p.end > 0]

    def _wrapped(self, periods: Sequence[Period], cycle: float) -> list[Period]:
        wrapped = []
        for start, end, row in periods:
            shift = start // cycle * cycle
            start, end = start - shift, min(end, periods[0].start + cycle) - shift
            wrapped.append(Period(start, min(end, cycle), row))
            if end > cycle:
                if self.holds == "counts" and self.numbers[row]:
                    raise self.starts.refusal(
                        row,
                        "has time 0 inside its period, and a count cannot be split. Use a "
                        "start_time at which a period starts.",
                    )
                wrapped.append(Period(0, end - cycle, row))
        return sorted(wrapped)
