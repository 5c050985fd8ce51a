"""A sheet of periods, as an arrival pattern or as shifts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, overload

from flowmodel import limits
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import values as checks
from flowmodel.inputs.patterns import Counts, Rates
from flowmodel.inputs.staff import Shifts
from flowmodel.inputs.tables.header import Wanted, column_names
from flowmodel.inputs.tables.table import Column, Table
from flowmodel.sheets.blocks import CLOSED, Schedule
from flowmodel.sheets.labels import split_labels
from flowmodel.sheets.numbers import Numbers, whole_numbers
from flowmodel.sheets.periods import Period, read_periods
from flowmodel.sheets.sources import Source, read_table
from flowmodel.sheets.timeline import Meaning, StartTime, Timeline
from flowmodel.timescale import seconds_in


@overload
def read_schedule(source: Source, *, holds: Literal["counts"], **options: Any) -> Counts: ...
@overload
def read_schedule(source: Source, *, holds: Literal["rates", "gaps"], **options: Any) -> Rates: ...
@overload
def read_schedule(source: Source, *, holds: Literal["servers"], **options: Any) -> Shifts: ...
def read_schedule(  # type: ignore[misc]
    source: Source,
    *,
    values: str,
    holds: Literal["counts", "rates", "gaps", "servers"],
    time_unit: str | None = None,
    start_time: StartTime = None,
    period: str | tuple[str, str] | None = None,
    per: str | float | None = None,
    unit: str | None = None,
    repeat: bool | str | float = False,
    until: float | None = None,
    in_progress: Literal["finish", "pause"] = "finish",
    date: str | None = None,
    numbers: Meaning = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Counts | Rates | Shifts:
    """Read a number for each period, from CSV, Excel or a pandas table.

    ``values`` names the column of numbers, and ``holds`` says what they are:

    - "counts": exactly so many arrivals in the period;
    - "rates": mean arrivals ``per`` a unit such as "h", a length of time, or "period";
    - "gaps": the mean time between Poisson arrivals, in ``unit``;
    - "servers": how many are on duty, with ``in_progress`` as in Shifts.

    ``period`` names a column of starts or of labels such as 6AM-7AM, or a pair of columns of starts
    and ends. ``until`` is the model time at which the last period ends, if the sheet does not show
    it. ``repeat`` is "day", "week" or a length of time.

    ``time_unit``, which is always needed, and ``start_time`` are the model's. Without
    ``start_time``, time 0 is the start of the first period.

    ``date`` names a separate column of dates. ``numbers`` says what times written as plain
    numbers mean: a unit since time 0, "hour of day", "hhmm" or "hh.mm".
    ``day_first`` and ``decimal`` settle dates and numbers that could be read in two ways.
    """
    _check_meaning(holds, per, unit, in_progress)
    period_names = _period_names(period)
    names = [*column_names({"values": values}, date=date), *period_names]
    table = read_table(source, Wanted(names, fewest=2), sheet, encoding)
    starts, ends = _period_columns(table, period_names or table.others(names), period is None)
    timeline = Timeline(
        [starts] if ends is None else [starts, ends],
        None if date is None else table[date],
        time_unit=time_unit,
        start_time=start_time,
        numbers=numbers,
        day_first=day_first,
        decimal=decimal,
    )
    periods = read_periods(timeline, starts, ends)
    schedule = Schedule(timeline, starts, _read_numbers(table[values], holds, decimal), holds)
    periods = schedule.ended(periods, until)
    schedule.check_lengths(periods)
    cycle = schedule.cycle(periods, repeat)
    blocks = schedule.blocks(periods, cycle)
    if not blocks:
        raise ModelError(f"{table.source} has no period after time 0. Check start_time.")

    made: Counts | Rates | Shifts
    if holds == "servers":
        made = _shifts(schedule, blocks, cycle, in_progress)
    elif holds == "counts":
        counts = [int(count) for count in _by_block(schedule.numbers, blocks)]
        made = Counts(counts, _lengths(blocks, timeline), cycle is not None)
    else:
        rates, length = _rates(schedule, periods, per, unit)
        block, repeats = _lengths(blocks, timeline), cycle is not None
        made = Rates(_by_block(rates, blocks), block=block, per=length, repeat=repeats)
    made.check(table.source)
    return timeline.sheet_time.attach(made)


def _check_meaning(holds: str, per: object, unit: object, in_progress: str) -> None:
    checks.one_of("holds", holds, "counts", "rates", "gaps", "servers")
    if holds == "rates" and per is None:
        raise ModelError(
            'holds="rates" needs per=: a unit, as in per="h" for arrivals per hour, or '
            'per="period" for the mean number in each period.'
        )
    if holds == "gaps" and unit is None:
        raise ModelError('holds="gaps" needs the unit of the gaps, as in unit="min".')
    for argument, given, owner in (
        ("per", per is not None, "rates"),
        ("unit", unit is not None, "gaps"),
        ("in_progress", in_progress != "finish", "servers"),
    ):
        if given and holds != owner:
            raise ModelError(f'{argument}= goes with holds="{owner}", not "{holds}". Leave it out.')


def _period_names(period: object) -> list[str]:
    if not isinstance(period, tuple | list):
        return column_names({}, period=period)
    if len(period) != 2 or not all(isinstance(name, str) and name.strip() for name in period):
        raise checks.refusal("period", 'a column, or two such as ("from", "to")', period)
    return list(period)


def _period_columns(table: Table, names: list[str], unnamed: bool) -> tuple[Column, Column | None]:
    if unnamed and len(names) != 1:
        raise ModelError(
            f"{table.source} has the other columns {listed(names) or '(none)'}. Say which hold "
            'the periods, as in period="hour" or period=("from", "to"), and name any column of '
            "dates with date=."
        )
    return split_labels(table[names[0]]) if len(names) == 1 else (table[names[0]], table[names[1]])


def _read_numbers(column: Column, holds: str, decimal: str | None) -> Sequence[float]:
    if holds == "servers":
        return whole_numbers(column, decimal, limits.SERVERS)
    if holds == "counts":
        hint = ' or, if these are means, use holds="rates" with per="period"'
        return whole_numbers(column, decimal, limits.ENTITIES_PER_BLOCK, hint)
    amounts = column.read(Numbers([column], decimal).amount)
    if holds == "gaps" and 0 in amounts:
        raise column.refusal(
            amounts.index(0),
            "would mean endless arrivals at once. For a period with none, give the periods ends "
            'and leave this one out, or use holds="rates".',
        )
    return amounts


def _by_block(numbers: Sequence[float], blocks: Sequence[Period]) -> list[float]:
    return [0 if block.row == CLOSED else numbers[block.row] for block in blocks]


def _lengths(blocks: Sequence[Period], timeline: Timeline) -> float | list[float]:
    lengths = [_neat((block.end - block.start) / timeline.ticks_per_unit) for block in blocks]
    return lengths[0] if len(set(lengths)) == 1 else lengths


def _neat(number: float) -> float:
    """60 rather than 60.0, for a model's printed description."""
    return int(number) if float(number).is_integer() else number


def _rates(
    schedule: Schedule, periods: Sequence[Period], per: str | float | None, unit: str | None
) -> tuple[list[float], float]:
    """Each row's rate, and the length of model time that rates are per."""
    timeline, numbers = schedule.timeline, list(schedule.numbers)
    if unit is not None:
        return [1 / gap for gap in numbers], _neat(seconds_in(unit, "unit") / timeline.unit_seconds)
    if per == "period":
        lengths = {p.row: (p.end - p.start) / timeline.ticks_per_unit for p in periods}
        length = max(lengths.values())
        numbers = [mean and mean * (length / lengths[row]) for row, mean in enumerate(numbers)]
    elif isinstance(per, str):
        length = seconds_in(per, 'per, if not "period" or a number,') / timeline.unit_seconds
    else:
        length = checks.positive("per", per)
    return list(map(_neat, numbers)), _neat(length)


def _shifts(
    schedule: Schedule,
    blocks: Sequence[Period],
    cycle: float | None,
    in_progress: Literal["finish", "pause"],
) -> Shifts:
    scale = schedule.timeline.ticks_per_unit
    if cycle is None and blocks[-1].end < math.inf:
        blocks = [*blocks, Period(blocks[-1].end, math.inf, CLOSED)]
    on_duty = zip(blocks, _by_block(schedule.numbers, blocks), strict=True)
    levels = {_neat(block.start / scale): int(level) for block, level in on_duty}
    return Shifts(levels, cycle=cycle and _neat(cycle / scale), in_progress=in_progress)
