"""A sheet of periods, as an arrival pattern or as shifts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, overload

from flowmodel.errors import ModelError
from flowmodel.inputs import values as checks
from flowmodel.inputs.patterns import Counts, Rates
from flowmodel.inputs.staff import Shifts
from flowmodel.inputs.tables.header import column_names, key
from flowmodel.sheets.cells.sheet_clock import Meaning, SheetClock, StartTime
from flowmodel.sheets.rows.sources import Source, read_table
from flowmodel.sheets.rows.where import Where
from flowmodel.sheets.schedules.blocks import CLOSED, ScheduleRows
from flowmodel.sheets.schedules.layouts import Layout, PeriodRows
from flowmodel.sheets.schedules.period_times import Period, read_periods
from flowmodel.timescale import Timescale, seconds_in


@overload
def read_schedule(source: Source, *, holds: Literal["counts"], **options: Any) -> Counts: ...
@overload
def read_schedule(source: Source, *, holds: Literal["rates", "gaps"], **options: Any) -> Rates: ...
@overload
def read_schedule(source: Source, *, holds: Literal["servers"], **options: Any) -> Shifts: ...
def read_schedule(  # type: ignore[misc]
    source: Source,
    *,
    values: str | Sequence[str] | None = None,
    holds: Literal["counts", "rates", "gaps", "servers"],
    time_unit: str | None = None,
    start_time: StartTime = None,
    period: str | tuple[str, str] | None = None,
    block: checks.Length | None = None,
    across: Literal["periods", "days"] | None = None,
    where: Where = None,
    per: str | float | None = None,
    unit: str | None = None,
    repeat: bool | str | float = False,
    until: checks.Moment | None = None,
    in_progress: Literal["finish", "pause"] = "finish",
    date: str | None = None,
    numbers: Meaning = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Counts | Rates | Shifts:
    """Read a number for each period: of arrivals, or of servers on duty.

    Args:
        source: The path of a CSV, .xlsx, .xlsm, .xls or .ods file, or a pandas table.
        values: The column of numbers, or a list of columns to add up, in which a blank is 0. A
            grid, which is read with ``across``, has none.
        holds: What the numbers are. "counts": exactly so many arrivals in the period. "rates":
            mean arrivals ``per`` some time. "gaps": the mean time between Poisson arrivals, in
            ``unit``. "servers": how many are on duty.
        time_unit: The model's, such as "min". It is always needed.
        start_time: The model's: the moment of time 0. By default, the first period starts then.
        period: A column of starts, or of labels such as 6AM-7AM, or a pair of columns of starts
            and ends. It can be left out if there is only one other column. Among evenly spaced
            starts on several days, one that is missing has no arrivals; a level of servers stays.
        block: The length of every period, in model time. Without ``period``, the rows follow
            each other from time 0.
        across: What stands across the top of a grid. "periods": the rows are added up, for each
            ``date`` if that is given. "days": each column is a weekday or a date. A blank is 0.
        where: Read only the rows that have these values, as in ``{"Hall": "North"}``. A list
            stands for any of its values.
        per: For "rates": a unit such as "h", a length of model time, or "period".
        unit: For "gaps": their unit, such as "s".
        repeat: After how long the schedule starts again: "day", "week", a length of model time,
            or True for as soon as it ends. Rates for several days or weeks give their mean.
        until: The model time at which the last period ends, if the sheet does not show it.
        in_progress: For "servers": whether a job is finished or paused when its server goes off
            duty, as in Shifts.
        date: A separate column of dates or weekdays.
        numbers: What a time means that is a plain number: a unit such as "min" for the time
            since time 0, "hour of day" for 14.5, "hhmm" for 1430, "hh.mm" for 14.30 and
            14.30.05, or "excel" for Excel's dates, such as 46083.25.
        day_first: Whether 02/03/2026 is in March, if no row shows it.
        decimal: The decimal mark, "." or ",", if no number shows it.
        sheet: Which sheet of a workbook to read, if several have the columns. With "all", a
            sheet that is named by a date gives that date to its times of day.
        encoding: That of a CSV file.

    Returns:
        Counts for "counts", Rates for "rates" and "gaps", and Shifts for "servers".
    """
    _check_meaning(holds, per, unit, in_progress)
    length = Timescale(time_unit).duration("block", block)
    _check_layout(across, values, period, length, date)
    names = [] if across else _value_names(values)
    layout = Layout(holds, across, names, _period_names(period), length, date, where, decimal)
    table = read_table(source, layout.wanted, sheet, encoding)
    listing = layout.listing(table)
    starts, ends = listing.starts, listing.ends
    meaning = time_unit if listing.untimed else _meaning(listing) if numbers is None else numbers
    times, days = [starts] if ends is None else [starts, ends], listing.dates
    sheet_clock = SheetClock(times, days, time_unit, start_time, meaning, day_first, decimal)
    periods = read_periods(sheet_clock, starts, ends, listing.per_day)
    scale = sheet_clock.sheet_time.timescale
    schedule = ScheduleRows(sheet_clock, starts, listing.numbers, holds)
    if block is not None and ends is None:
        periods = schedule.lasting(periods, length)
    elif block is not None and not listing.untimed:
        raise ModelError("block= is for a sheet with no ends of periods. Leave it out.")
    elif listing.per_day and ends is None:
        periods = schedule.days_ended(periods, listing.per_day)
    elif ends is None and holds != "servers" and not sheet_clock.elapsed:
        periods = schedule.missing_closed(periods, last_too=until is None)
    periods = schedule.ended(periods, scale.time_of("until", until, "after"))
    schedule.check_lengths(periods)
    if holds in ("rates", "gaps") and isinstance(repeat, str) and repeat in ("day", "week"):
        schedule, periods = schedule.averaged(periods, repeat)
    cycle = schedule.cycle(periods, repeat)
    blocks = schedule.blocks(periods, cycle)
    if not blocks:
        raise ModelError(f"{table.source} has no period after time 0. Check start_time.")

    lengths = _lengths(blocks, sheet_clock, length)
    made: Counts | Rates | Shifts
    if holds == "servers":
        made = _shifts(schedule, blocks, cycle, in_progress)
    elif holds == "counts":
        counts = [int(count) for count in _by_block(schedule.numbers, blocks)]
        made = Counts(counts, lengths, cycle is not None)
    else:
        rates, span = _rates(schedule, periods, per, unit)
        made = Rates(_by_block(rates, blocks), block=lengths, per=span, repeat=cycle is not None)
    made.check(table.source)
    return sheet_clock.sheet_time.attach(made)


def _check_meaning(holds: str, per: object, unit: object, in_progress: str) -> None:
    checks.one_of("holds", holds, "counts", "rates", "gaps", "servers")
    checks.one_of("in_progress", in_progress, "finish", "pause")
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


def _check_layout(across: Any, values: Any, period: Any, block: Any, date: Any) -> None:
    checks.one_of("across", across, None, "periods", "days")
    column_names({}, date=date)
    if block is not None:
        checks.positive("block", block)
    for argument, given, clashes, reason in (
        ("values", values, across, "a grid has its numbers in many columns"),
        ("period", period, across == "periods", "the periods are in the header"),
        ("date", date, across == "days", "the days are in the header"),
        ("date", date, block and not across and period is None, "the rows have no times"),
    ):
        if given is not None and clashes:
            raise ModelError(f"{argument}= has no use here, since {reason}. Leave it out.")


def _meaning(listing: PeriodRows) -> Meaning:
    """On a named day, a period such as 9-10 can only be in hours."""
    if listing.dates is None or listing.ends is None:
        return None
    cells = [str(cell).strip() for cell in (*listing.starts.cells, *listing.ends.cells)]
    hours = all(len(cell) < 3 and cell.isdecimal() and int(cell) <= 24 for cell in cells)
    return "hour of day" if hours else None


def _value_names(values: object) -> list[str]:
    given = values if isinstance(values, list | tuple) and values else [values]
    names = [column_names({"values": name})[0] for name in given]
    if len(set(map(key, names))) < len(names):
        raise checks.refusal("values", "columns that differ", values)
    return names


def _period_names(period: object) -> list[str]:
    if not isinstance(period, tuple | list):
        return column_names({}, period=period)
    if len(period) != 2 or not all(isinstance(name, str) and name.strip() for name in period):
        raise checks.refusal("period", 'a column, or two such as ("from", "to")', period)
    return list(period)


def _by_block(numbers: Sequence[float], blocks: Sequence[Period]) -> list[float]:
    return [0 if block.row == CLOSED else numbers[block.row] for block in blocks]


def _lengths(
    blocks: Sequence[Period], sheet_clock: SheetClock, usual: float | None
) -> float | list[float]:
    lengths = [_neat((block.end - block.start) / sheet_clock.ticks_per_unit) for block in blocks]
    lengths = [usual if usual and math.isclose(each, usual) else each for each in lengths]
    return lengths[0] if len(set(lengths)) == 1 else lengths


def _neat(number: float) -> float:
    """60 rather than 60.0, for a model's printed description."""
    return int(number) if float(number).is_integer() else number


def _rates(
    schedule: ScheduleRows, periods: Sequence[Period], per: str | float | None, unit: str | None
) -> tuple[list[float], float]:
    """Each row's rate, and the length of model time that rates are per."""
    sheet_clock, numbers = schedule.sheet_clock, list(schedule.numbers)
    if unit is not None:
        return numbers, _neat(seconds_in(unit, "unit") / sheet_clock.unit_seconds)
    if isinstance(per, str) and per == "period":
        lengths = {p.row: (p.end - p.start) / sheet_clock.ticks_per_unit for p in periods}
        length = max(lengths.values())
        numbers = [mean and mean * (length / lengths[row]) for row, mean in enumerate(numbers)]
    elif isinstance(per, str):
        length = seconds_in(per, 'per, if not "period" or a number,') / sheet_clock.unit_seconds
    else:
        length = checks.positive("per", per)
    return list(map(_neat, numbers)), _neat(length)


def _shifts(
    schedule: ScheduleRows,
    blocks: Sequence[Period],
    cycle: float | None,
    in_progress: Literal["finish", "pause"],
) -> Shifts:
    scale = schedule.sheet_clock.ticks_per_unit
    if cycle is None and blocks[-1].end < math.inf:
        blocks = [*blocks, Period(blocks[-1].end, math.inf, CLOSED)]
    on_duty = zip(blocks, _by_block(schedule.numbers, blocks), strict=True)
    levels = {_neat(block.start / scale): int(level) for block, level in on_duty}
    return Shifts(levels, cycle=cycle and _neat(cycle / scale), in_progress=in_progress)
