"""What a cell says about a time: a time of day, and perhaps a date and an offset from UTC."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, NamedTuple

import pandas as pd

from flowmodel.inputs.tables.table import BadCell
from flowmodel.sheets.cells.dates import NOT_A_TIME, Dates, names_a_day
from flowmodel.sheets.cells.numerals import plain

# Clock times are whole microseconds, so that times that look equal are.
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MICROSECOND = timedelta(microseconds=1)
#: Anything longer is no time or period, and would be slow to match.
LONGEST_TEXT = 200

_TIME = re.compile(
    r"""
    (?: (?P<date>.{3,40}?) (?: ,?\s+ | (?<=\d)T ) )??
    (?P<hour>\d\d?)
    (?: (?: [:h] | \.(?(date)|(?=\d\d\s*[ap])) ) (?P<minute>[0-5]\d)
        (?: (?: : | (?<=\.\d\d)\. ) (?P<second>[0-5]\d (?:[.,]\d+)?) )?
      | (?=\s*[ap]) )
    \s* (?: (?P<half>[ap]) \.? (?:\s?m\.?)? )?
    (?(date) \s* (?P<zone> Z | UTC | [+-][01]\d (?: :?[0-5]\d )? )? )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FULL_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d-[A-Za-z]{3}-\d")
_WORDS = re.compile(r"(?:12\s*)?(noon|midnight)$", re.IGNORECASE)
#: Excel and pandas put a time that has no date on one of these days.
_PLACEHOLDER_DAYS = (date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1))


class WallTime(NamedTuple):
    #: The date's ordinal.
    day: int | None
    #: The time since midnight. A timetable may count on past 24:00.
    clock: int
    zone: int | None = None
    #: Whether this may be an afternoon written with no PM.
    doubtful: bool = False

    @property
    def wall(self) -> int:
        return (self.day or 0) * DAY + self.clock

    @property
    def moment(self) -> datetime:
        zone = None if self.zone is None else timezone(self.zone * MICROSECOND)
        return datetime.fromordinal(self.day or 1).replace(tzinfo=zone) + self.clock * MICROSECOND

    def on(self, day: int) -> WallTime:
        return WallTime(day, self.clock, self.zone, self.doubtful)


def of_moment(moment: datetime | time) -> WallTime:
    seconds = (moment.hour * 60 + moment.minute) * 60 + moment.second
    offset = moment.utcoffset()
    return WallTime(
        moment.toordinal() if isinstance(moment, datetime) else None,
        seconds * SECOND + moment.microsecond,
        None if offset is None else offset // MICROSECOND,
    )


def has_a_date(cell: Any) -> bool:
    """Whether a cell is beyond doubt a date, and no code that looks like one, such as 10-11-12."""
    if not isinstance(cell, str):
        return isinstance(cell, date) and cell.year > 1900
    if len(cell) > LONGEST_TEXT:
        return False
    match = _TIME.fullmatch(text := plain(cell))
    day = match["date"] if match else text if _FULL_YEAR.search(text) else None
    return day is not None and any(map(str.isdigit, day)) and names_a_day(day)


def of_cell(cell: Any, dates: Dates) -> WallTime:
    if isinstance(cell, str):
        return _of_text(plain(cell), dates)
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    if isinstance(cell, datetime) and cell.date() in _PLACEHOLDER_DAYS:
        cell = cell.time()
    if isinstance(cell, datetime | time):
        return of_moment(cell)
    if isinstance(cell, date):
        return WallTime(cell.toordinal(), 0)
    if isinstance(cell, timedelta) and cell >= timedelta(0):
        return WallTime(None, cell // MICROSECOND)
    raise BadCell(NOT_A_TIME)


def _of_text(text: str, dates: Dates) -> WallTime:
    if len(text) > LONGEST_TEXT:
        raise BadCell(NOT_A_TIME)
    match = _TIME.fullmatch(text) or _TIME.fullmatch(_without_words(text))
    if match is None:
        return WallTime(dates.ordinal(text), 0)
    day, hour, minute, second, half, zone = match.groups()
    hours = int(hour)
    if hours > (12 if half else 24 if day else 47):
        raise BadCell(NOT_A_TIME)
    if half:
        hours = hours % 12 + (12 if half in "pP" else 0)
    clock = hours * HOUR + int(minute or 0) * MINUTE
    if second:
        clock += round(float(second.replace(",", ".")) * SECOND)
    doubtful = not half and 1 <= hours <= 12
    return WallTime(dates.ordinal(day) if day else None, clock, _zone(zone), doubtful)


def _without_words(text: str) -> str:
    return _WORDS.sub(lambda word: "12PM" if word[1].lower() == "noon" else "12AM", text)


def _zone(text: str | None) -> int | None:
    if text is None:
        return None
    if text[0] not in "+-":
        return 0
    offset = int(text[1:3]) * HOUR + int(text[3:].lstrip(":") or 0) * MINUTE
    return -offset if text[0] == "-" else offset
