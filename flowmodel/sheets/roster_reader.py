"""A sheet with a row for each person or shift, as a Roster."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any

from flowmodel import limits
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.roster import Roster, Shift
from flowmodel.inputs.staff import InProgress
from flowmodel.inputs.tables.header import column_names, is_blank
from flowmodel.inputs.tables.table import Column, Table
from flowmodel.sheets.cells.dates import day_column, has_several_days
from flowmodel.sheets.cells.lengths import read_durations
from flowmodel.sheets.cells.numerals import Numbers, blanked, says_nothing
from flowmodel.sheets.cells.other_columns import loosely
from flowmodel.sheets.cells.sheet_clock import Meaning, SheetClock, StartTime, checked_unit
from flowmodel.sheets.cells.times_of_day import DAY, SECOND, WallTime, has_a_date
from flowmodel.sheets.rows.sources import Source, read_rows
from flowmodel.sheets.rows.where import Where, columns_tested
from flowmodel.sheets.schedules.period_times import period_end, split_labels
from flowmodel.timescale import Timescale, clock_time, weekdays

_OFF = re.compile(
    r"\s*(?:(?:day )?off|rest(?: day)?|(?:\w+ )?(?:leave|holiday)|vacation|sick|absent"
    r"|a/?l|pto)\s*",
    re.IGNORECASE,
)
_DAY_AND_TIME = re.compile(r"(\D+)\s(\d.*|noon|midnight)", re.IGNORECASE)
_DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
#: A shift's start, its end and its weekdays, as Shift takes them.
_Span = tuple[Any, Any, str | None]


def read_roster(
    source: Source,
    *,
    start: str,
    end: str | None = None,
    day: str | None = None,
    n: str | None = None,
    breaks: Mapping[str, float | timedelta | str] | None = None,
    unit: str | None = None,
    where: Where = None,
    cycle: float | None = None,
    closed: Sequence[str | date] = (),
    in_progress: InProgress = "finish",
    time_unit: str | None = None,
    start_time: StartTime = None,
    numbers: Meaning = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Roster:
    """Read a roster, with a row for each person or shift.

    A row is passed over if its times are blank, or say "off", "leave", "holiday" or "sick".

    Args:
        source: The path of a CSV, .xlsx, .xlsm, .xls or .ods file, or a pandas table.
        start: The column of starts or, without ``end``, of labels such as 08:00-16:00.
        end: The column of ends. A time of day before the start is on the next day.
        day: A column of weekdays, such as Mon or Mon-Fri, which repeat, or of dates, which do not.
            Without one, times of day repeat daily.
        n: The column of how many work the shift. By default each row is one person.
        breaks: For each column of the times of breaks, their length or the column of their
            lengths, as in ``{"lunch": 30}``. A blank is no break.
        unit: That of a column of lengths, such as "min".
        where: Read only the rows that have these values, as in ``{"Role": "nurse"}``. A list
            stands for any of its values.
        cycle: As in Roster, for times that are plain numbers.
        closed: As in Roster: dates on which no shift starts.
        in_progress: As in Roster: "finish", "pause" or "fit".
        time_unit: The model's, such as "min". Only times that are plain numbers need it.
        start_time: The model's: the moment of time 0. It can be left to the model.
        numbers: What a time means that is a plain number: a unit such as "min" for the time
            since time 0, "hour of day" for 14.5, "hhmm" for 1430, "hh.mm" for 14.30 and
            14.30.05, or "excel" for Excel's dates, such as 46083.25.
        day_first: Whether 02/03/2026 is in March, if no row shows it.
        decimal: The decimal mark, "." or ",", if no number shows it.
        sheet: Which sheet of a workbook to read, if several have the columns. With "all", a
            sheet that is named by a day gives that day to its rows.
        encoding: That of a CSV file.
    """
    times, pauses = column_names({"start": start}, end=end), columns_tested("breaks", breaks)
    used = [*times, *column_names({}, day=day, n=n), *pauses, *columns_tested("where", where)]
    used += [length for length in (breaks or {}).values() if isinstance(length, str)]
    table = read_rows(source, sheet, encoding, used, times, [n] if n else [], where, decimal)
    table = _at_work(table, times)
    starts, ends = (table[start], table[end]) if end else split_labels(table[start])
    if ends is None:
        raise starts.refusal(0, "has no end. Name the column of ends with end=.")
    days = day_column(table, day)
    sheet_clock = SheetClock(
        [starts, ends], days, time_unit or "s", start_time, numbers, day_first, decimal
    )
    if sheet_clock.elapsed:
        checked_unit(table.source, time_unit)
        edges = zip(*map(sheet_clock.elapsed_times, (starts, ends)), strict=True)
        spans: list[_Span] = [(first, last, None) for first, last in edges]
    else:
        spans = _clock_spans(sheet_clock, starts, ends, days)
        if days is None and all(clock_time(each[0]) and not each[2] for each in spans):
            _check_no_days(table, used)
    people = [1] * len(table)
    if n is not None:
        people = table[n].read(partial(Numbers([table[n]], decimal).whole, most=limits.SERVERS))
    rests = [
        _breaks(sheet_clock, table[name], length, unit, decimal)
        for name, length in (breaks or {}).items()
    ]

    shifts: dict[Any, Shift] = {}
    counts: Counter[Any] = Counter()
    for row, (first, last, on) in enumerate(spans):
        own = dict(filter(None, (each[row] for each in rests)))
        counts[same := (first, last, on, *own.items())] += people[row]
        if same not in shifts:
            shifts[same] = shift = Shift(first, last, days=on, breaks=own or None)
            shift.check(place := f"{table.source}, {table.row(row)}")
            if time_unit or not any(map(values.is_number, own.values())):
                zero = first if isinstance(first, date) else None
                shift.offsets(place, Timescale.checked(place, time_unit or "s", zero), cycle)
    roster = Roster(
        [shift.with_fields(n=counts[same]) for same, shift in shifts.items()],
        cycle=cycle,
        closed=closed,
        in_progress=in_progress,
    )
    roster.check(table.source)
    return roster if time_unit is None else sheet_clock.sheet_time.attach(roster)


def _at_work(table: Table, times: Sequence[str]) -> Table:
    def is_off(cell: Any) -> bool:
        return isinstance(cell, str) and bool(
            is_blank(cell) or says_nothing(cell) or _OFF.fullmatch(cell)
        )

    columns = [table[name].cells for name in times]
    rows = [row for row in range(len(table)) if not all(is_off(each[row]) for each in columns)]
    if not rows:
        raise table[times[0]].refusal(0, "is no shift, and nor is any other row. Add one.")
    return table.take(rows)


def _check_no_days(table: Table, used: Sequence[str]) -> None:
    """The shifts of certain days must not be laid on every day without a word."""
    for name in table.others(used):
        if all(map(_weekdays, table[name].cells)) or has_several_days(table[name]):
            raise ModelError(
                f'{table.source}: "{name}" has days. If the shifts are on those days, use '
                f'day="{name}". If they are on every day, delete the column.'
            )


def _clock_spans(
    sheet_clock: SheetClock, starts: Column, ends: Column, days: Column | None
) -> list[_Span]:
    def day_of(cell: Any) -> tuple[int, ...] | int:
        return _weekdays(cell) or sheet_clock.day(cell)

    starts, named = _weekdays_apart(starts)
    ends, end_days = _weekdays_apart(ends)
    on: Sequence[Any] = named if days is None else days.read(day_of)
    spans: list[_Span] = []
    pairs = zip(sheet_clock.stamps(starts), sheet_clock.stamps(ends), strict=True)
    for row, (first, last) in enumerate(pairs):
        if isinstance(on[row], int):
            if first.day not in (None, on[row]):
                raise starts.refusal(row, "is not on the date of its row. Correct one of them.")
            first = first.on(on[row])
        if first.day is None and (last.day is not None or first.clock >= DAY):
            raise starts.refusal(row, "has no date, and needs one. Write the date too.")
        last = period_end(ends, row, first, last)
        if not end_days[row] and last.wall <= first.wall:
            fix = "Correct it. A whole day is 00:00-24:00, or 08:00-32:00."
            raise ends.refusal(row, f"is not after the shift's start. {fix}")
        if first.day is not None:
            spans.append((first.moment, last.moment, None))
        elif end_days[row] and end_days[row] != on[row]:
            texts = (f"{_names(on[row])} {_text(first)}", f"{_names(end_days[row])} {_text(last)}")
            spans.append((*texts, None))
        else:
            spans.append((_text(first), _text(last), _names(on[row]) or None))
    return spans


def _weekdays_apart(column: Column) -> tuple[Column, list[tuple[int, ...] | None]]:
    """In a roster, Mon 08:00 is every Monday, and not the first."""

    def parts(cell: Any) -> tuple[Any, tuple[int, ...] | None]:
        match = _DAY_AND_TIME.fullmatch(cell) if isinstance(cell, str) else None
        days = _weekdays(match[1]) if match and not has_a_date(cell) else None
        return (match[2], days) if match and days else (cell, None)

    found = column.read(parts, blank=("", None))
    return column.holding([cell for cell, _ in found]), [days for _, days in found]


def _weekdays(cell: Any) -> tuple[int, ...] | None:
    return weekdays(loosely(str(cell)).replace(".", "").replace("weds", "wed"))


def _breaks(
    sheet_clock: SheetClock, column: Column, length: Any, unit: str | None, decimal: str | None
) -> list[tuple[Any, Any] | None]:
    """The time and length of each row's break, if it has one."""
    column = blanked(column)
    times: list[Any]
    if sheet_clock.elapsed:
        times = sheet_clock.elapsed_times(column, blank=math.nan)
    else:
        found = sheet_clock.stamps(column, blank=None)
        times = [each and (each.moment if each.day else _text(each)) for each in found]
    rows = [row for row, cell in enumerate(column.cells) if not is_blank(cell)]
    lengths = [length] * len(rows)
    if isinstance(length, str):
        seconds = read_durations(column.table.take(rows)[length], unit, 1, decimal, blank=...)
        lengths = [timedelta(seconds=each) for each in seconds]
    known = dict(zip(rows, lengths, strict=True))
    return [(time, known[row]) if row in known else None for row, time in enumerate(times)]


def _text(when: WallTime) -> str:
    minutes, seconds = divmod(when.clock % DAY // SECOND, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)


def _names(days: Sequence[int] | None) -> str:
    return ", ".join(_DAY_NAMES[day] for day in days or ())
