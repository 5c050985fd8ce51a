"""How a sheet's times fall on the model's clock."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any, Literal

import numpy as np
import pandas as pd

from flowmodel.analysis.flows.stays import Floats
from flowmodel.errors import ModelError, brief
from flowmodel.inputs.sheet_time import SheetTime
from flowmodel.inputs.tables.table import BadCell, Column
from flowmodel.sheets.cells import times_of_day
from flowmodel.sheets.cells.dates import DOTTED, SHEET_NAMES, Dates, names_a_day
from flowmodel.sheets.cells.numerals import Numbers, plain
from flowmodel.sheets.cells.times_of_day import DAY, HOUR, MINUTE, SECOND, WallTime
from flowmodel.timescale import moment, seconds_in

StartTime = str | date | time | None
#: What a plain number in a column of times means. Any name of a unit of time will do too.
Meaning = Literal["hour of day", "hhmm", "hh.mm", "excel"] | str | None

#: A time of day that is earlier than the one before it is on the next day, if that is this near.
OVERNIGHT = 12 * HOUR
_CLOCK_NUMBERS = ("hour of day", "hhmm", "hh.mm", "excel")
_BARE_NUMBER = (
    'is a plain number. Say what it means: numbers="min" (or another unit) for the time since '
    'time 0; "hour of day" for 14.5, "hhmm" for 1430 or "hh.mm" for 14.30. If it is a date or '
    "time, format the column as one."
)
#: Excel counts days from this one, and the years from 1970 to 2099 have these numbers.
_EXCEL_ZERO, _EXCEL_DATES = date(1899, 12, 30).toordinal(), range(25_569, 73_051)
_LIKE_EXCEL = 'looks like one of Excel\'s dates. If it is, use numbers="excel"'


def checked_unit(source: str, time_unit: str | None) -> float:
    """The seconds in the model's unit."""
    if time_unit is None:
        raise ModelError(
            f"{source} needs time_unit=, the unit in which the model counts time, as in "
            'time_unit="min". If the model has a start_time, give that too.'
        )
    return seconds_in(time_unit, "time_unit")


def _zero(start_time: StartTime) -> datetime | time | None:
    if start_time is None or isinstance(start_time, time):
        return start_time
    if isinstance(start_time, str):
        with suppress(BadCell):
            stamp = times_of_day.of_cell(start_time, Dates([], None, None))
            if stamp.day is None and stamp.clock < DAY:
                return stamp.moment.time()
    return moment(start_time, "start_time")


class SheetClock:
    """Reads the columns of times in one table, and places them relative to time 0.

    Clock times are read as WallTimes and placed in ticks, which are microseconds. Times that are
    ``elapsed`` since time 0 are read as numbers, and their tick is the model's unit.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        date_column: Column | None,
        time_unit: str | None,
        start_time: StartTime,
        numbers: Meaning,
        day_first: bool | None,
        decimal: str | None,
    ) -> None:
        self.unit_seconds = checked_unit(columns[0].table.source, time_unit)
        self.unit = str(time_unit)
        self.zero = _zero(start_time)
        self.elapsed = numbers is not None and str(numbers) not in _CLOCK_NUMBERS
        self.ticks_per_unit = 1.0 if self.elapsed else self.unit_seconds * SECOND
        self._source, self._meaning = columns[0].table.source, numbers
        self._numbers, self._date_column = Numbers(columns, decimal), date_column
        self._positions = {column.position for column in columns}
        first_day = self.zero.date() if isinstance(self.zero, datetime) else None
        self._dates = Dates([*columns, *filter(None, [date_column])], day_first, first_day)
        if self.elapsed:
            where = 'numbers, if not "hour of day", "hhmm", "hh.mm" or "excel",'
            self._scale = seconds_in(numbers, where), self.unit_seconds
            if date_column is not None and (
                date_column.position != SHEET_NAMES or names_a_day(date_column.cells[0])
            ):
                raise ModelError(
                    f"numbers={brief(numbers)} counts from time 0, so it takes no date=. For "
                    'hours on each date, use numbers="hour of day".'
                )
        self._origin = None if self.zero is None else times_of_day.of_moment(self.zero)

    @property
    def sheet_time(self) -> SheetTime:
        return SheetTime(self._source, self.unit, self.zero)

    @property
    def origin(self) -> WallTime:
        assert self._origin is not None
        return self._origin

    def start_at(self, stamp: WallTime) -> None:
        """Put time 0 at this time."""
        self.zero = stamp.moment.time() if stamp.day is None else stamp.moment
        self._origin = times_of_day.of_moment(self.zero)

    def elapsed_times(self, column: Column, blank: Any = ..., signed: bool = False) -> list[float]:
        theirs, ours = self._scale
        parse = self._numbers.finite if signed else self._numbers.amount
        amounts: list[float] = column.read(parse, blank=blank)
        if theirs == 86_400 and blank is ... and all(int(n) in _EXCEL_DATES for n in amounts):
            raise column.refusal(0, f"{_LIKE_EXCEL}. As days from time 0, it is over 70 years on.")
        return amounts if theirs == ours else [amount * theirs / ours for amount in amounts]

    def regular_times(self, column: Column) -> Floats | None:
        """The model times in a column of dated times that are all written alike, or else None.

        Long logs are written so, and pandas reads them many times faster than we do cell by cell.
        """
        zero, first = self.zero, next((cell for cell in column.cells if cell != ""), None)
        if not isinstance(zero, datetime) or zero.tzinfo or self._date_column is not None:
            return None
        cells = pd.Series(column.cells, dtype=object)
        filled = cells[cells != ""]
        dates = self._dates if column.position in self._positions else self._dates.also(column)
        shape = dates.strptime_format(first) if isinstance(first, str) else None
        if not (shape or isinstance(first, datetime)) or len(set(map(type, filled))) > 1:
            return None
        if not shape and any(cell.tzinfo for cell in filled):
            return None
        # pandas would take these two for the present moment.
        known = filled[~filled.isin(["now", "today"])] if shape else filled
        found = pd.to_datetime(known, format=shape, errors="coerce").dt.as_unit("us")
        if found.count() < len(filled) or found.min().year <= 1900:
            return None
        ticks = (found.reindex(cells.index) - zero) / pd.Timedelta(microseconds=1)
        return np.asarray(ticks / self.ticks_per_unit, np.float64)

    def stamps(self, column: Column, blank: Any = ...) -> list[WallTime]:
        return column.read(self._stamp, blank=blank)

    def _stamp(self, cell: Any) -> WallTime:
        if self._meaning == "hh.mm" and isinstance(cell, str):
            cell = DOTTED.sub(r"\1:\2:\3", plain(cell)) if DOTTED.match(plain(cell)) else cell
        try:
            return times_of_day.of_cell(cell, self._dates)
        except BadCell:
            if self._numbers.value(cell) is None:
                raise
        if self._meaning is None:
            if int(self._numbers.finite(cell)) in _EXCEL_DATES:
                raise BadCell(f"{_LIKE_EXCEL}. If not, it {_BARE_NUMBER}")
            raise BadCell(_BARE_NUMBER)
        number = self._numbers.amount(cell)
        if self._meaning == "excel":
            if number < 2:
                return WallTime(None, round(number * 86_400) * SECOND)
            if not 366 < number < _EXCEL_DATES.stop * 10:
                raise BadCell('is not a date, as numbers="excel" says. Correct it.')
            days, seconds = divmod(round(number * 86_400), 86_400)
            return WallTime(_EXCEL_ZERO + days, seconds * SECOND)
        digits = round(number * 100, 6) if self._meaning == "hh.mm" else number
        hours, minutes = (number, 0.0) if self._meaning == "hour of day" else divmod(digits, 100)
        if hours >= 48 or minutes >= 60 or minutes % 1:
            raise BadCell(f'is not a time of day, as numbers="{self._meaning}" says. Correct it.')
        clock = round(hours * 3600) * SECOND + int(minutes) * MINUTE
        return WallTime(None, clock, doubtful=1 <= hours < 13)

    def leading_stamps(self, column: Column) -> list[WallTime]:
        """The times at which rows begin, with the date column's dates. All have one, or none."""
        found = self.stamps(column)
        by_sheet = self._date_column is not None and self._date_column.position == SHEET_NAMES
        if self._date_column is not None and not (by_sheet and found[0].day is not None):
            named = {name: n for n, name in enumerate(self._date_column.cells if by_sheet else ())}
            for index in (n for name, n in named.items() if not names_a_day(name)):
                fix = "Name each sheet like 2026-03-02, or name a column of dates with date=."
                raise column.refusal(index, f"has no date, and nor has its sheet. {fix}")
            days = self._date_column.read(self.day)
            for index, day in enumerate(days):
                if found[index].day not in (None, day):
                    fault = f'is not on the date in "{self._date_column.name}". Leave out date=.'
                    raise column.refusal(index, fault)
                found[index] = found[index].on(day)
        for index, stamp in enumerate(found):
            if (stamp.day is None) != (found[0].day is None):
                has = "no date" if stamp.day is None else "a date"
                fault = f"has {has}, unlike {column.table.row(0)}. Give every row a date, or none."
                raise column.refusal(index, fault)
        return found

    def day(self, cell: Any) -> int:
        number = self._numbers.value(cell) if self._meaning != "excel" else None
        if number is not None and _EXCEL_DATES.start <= number < _EXCEL_DATES.stop:
            raise BadCell(f"{_LIKE_EXCEL}, or format the column as dates.")
        day = None if number is not None else self._stamp(cell).day
        if day is None:
            raise BadCell("is not a date. Write it like 2026-03-02, or format the column as dates.")
        return day

    def check_placeable(self, column: Column, found: Sequence[WallTime | None]) -> None:
        """Refuse times that say more than start_time does, since they cannot be related to it."""
        for index, stamp in enumerate(found):
            if stamp is None:
                continue
            if self._origin is None or (stamp.day is not None and self._origin.day is None):
                earliest = min(filter(None, found), key=lambda each: each.wall).moment
                example = f"{earliest:%H}:00" if stamp.day is None else f"{earliest:%Y-%m-%d %H}:00"
                raise column.refusal(
                    index,
                    f"is a {'clock time' if stamp.day is None else 'date'}, so say when the "
                    f'model\'s time 0 is, as in start_time="{example}".',
                )
            if stamp.zone is not None and self._origin.zone is None:
                raise column.refusal(
                    index,
                    "has a time zone, and start_time has none. Add its offset from UTC, as in "
                    'start_time="2026-03-02 06:00+01:00".',
                )

    def ticks(self, stamp: WallTime) -> int:
        """How long after time 0 a stamp is that has been given its day."""
        origin = self.origin
        if origin.zone is None:
            return stamp.wall - origin.wall
        zone = stamp.zone
        if zone is None:
            assert self.zero is not None
            local = stamp.moment.replace(tzinfo=self.zero.tzinfo)
            zone = times_of_day.of_moment(local).zone or 0
        return stamp.wall - zone - (origin.wall - origin.zone)

    def model_times(self, column: Column) -> list[float | None]:
        """The model time of each cell that has a date, in some other column of the table."""
        dates = self._dates.also(column)

        def stamp(cell: Any) -> WallTime | None:
            return times_of_day.of_cell(cell, dates) if times_of_day.has_a_date(cell) else None

        found = column.read(stamp, blank=None)
        self.check_placeable(column, found)
        scale = self.unit_seconds * SECOND
        return [None if each is None else self.ticks(each) / scale for each in found]

    def before_zero(self, column: Column, index: int) -> ModelError:
        when = "negative" if self.elapsed else f"before time 0, which is {self.zero}"
        fix = "Use an earlier start_time, or delete the row."
        return column.refusal(index, f"is {when}. {fix}")


def following(stamp: WallTime, earlier: WallTime) -> WallTime:
    """A time with no date, on the day of ``earlier`` or, if the clock has gone back, the next."""
    if stamp.day is not None:
        return stamp
    day = earlier.day or 0
    return stamp.on(day + max(-((stamp.clock - earlier.clock) // DAY), 0))
