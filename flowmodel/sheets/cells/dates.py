"""Calendar dates as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from functools import cached_property

from flowmodel import timescale
from flowmodel.inputs import values
from flowmodel.inputs.tables.header import is_blank
from flowmodel.inputs.tables.table import ROWS_PER_SHEET, BadCell, Column, Table
from flowmodel.sheets.cells.numerals import plain

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)")
_IN_DIGITS = re.compile(
    r"(?:\d{4}-\d\d-\d\d|\d\d?(?P<mark>[-/.])\d\d?(?P=mark)\d{4})"
    r"(?P<gap>[ T])\d\d?:\d\d(?P<s>:\d\d(?P<f>\.\d+)?)?"
)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})"
_GAP, _YEAR = r"[\s,./-]", r"(?P<year>\d{4}|\d\d)"
#: strptime would want the names of the machine's own language.
_WITH_MONTH_NAME = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        rf"{_DAY}{_GAP}*(?:of )?{_MONTH}{_GAP}*{_YEAR}",
        rf"{_MONTH}{_GAP}*{_DAY}{_GAP}+{_YEAR}",
        rf"(?P<year>\d{{4}}){_GAP}*{_MONTH}{_GAP}*{_DAY}",
    )
]
_OPENING = re.compile(rf"\s*([a-z]*){_GAP}*(\d?)", re.IGNORECASE)
#: A time of day with dots, which a date with a short year may look like.
DOTTED = re.compile(r"([01]?\d|2[0-3])\.([0-5]\d)\.([0-5]\d)$")
#: The position of the column that holds the name of each row's sheet.
SHEET_NAMES = -1

NOT_A_TIME = (
    "is not a time or date that can be read. Write it like 14:30, 2:30 PM or 2026-03-02 14:30, "
    "or delete the row."
)


def _named(word: str, names: Sequence[str]) -> int | None:
    """Which of these names a word is, or the first three or more letters of."""
    word = word.lower().rstrip(".,")
    return next((n for n, name in enumerate(names) if word[2:] and name.startswith(word)), None)


def _weekday(word: str) -> int | None:
    return _named("wed" if word.lower() == "weds" else word, _WEEKDAYS)


def weekdays(cell: object) -> Sequence[str]:
    """The days of a heading that stands for several, such as Mon-Fri or Weekend, from its first."""
    days = timescale.weekdays(plain(cell)) or () if isinstance(cell, str) else ()
    first = next((day for day in days if (day - 1) % 7 not in days), 0)
    return [_WEEKDAYS[day] for day in sorted(days, key=lambda day: (day - first) % 7) if days[1:]]


def begins_like_a_date(text: str) -> bool:
    word, number = _OPENING.match(text).groups()  # type: ignore[union-attr]
    return _weekday(word) is not None or (bool(number) and _named(word, _MONTHS) is not None)


class Dates:
    """Reads the dates of columns that share one order of day and month.

    A weekday alone is the first such day from ``first_day`` on.
    """

    def __init__(
        self, columns: Sequence[Column], day_first: bool | None, first_day: date | None
    ) -> None:
        values.one_of("day_first", day_first, None, False, True)
        self._columns, self._given, self._first_day = columns, day_first, first_day
        self._known: dict[str, int] = {}

    def also(self, column: Column) -> Dates:
        """For another column, whose own dates show their order if they can."""
        return Dates([column, *self._columns], self._given, self._first_day)

    def strptime_format(self, text: str) -> str | None:
        """The format of a date in digits with a 24-hour time, if its order is beyond doubt."""
        match = _IN_DIGITS.fullmatch(text)
        if match is None or (match["mark"] and self._order is None):
            return None
        day = "%Y-%m-%d"
        if match["mark"] and self._order:
            day = match["mark"].join(("%d", "%m", "%Y") if self._order[0] else ("%m", "%d", "%Y"))
        return f"{day}{match['gap']}%H:%M" + ":%S" * bool(match["s"]) + ".%f" * bool(match["f"])

    def ordinal(self, text: str) -> int:
        if text not in self._known:
            self._known[text] = self._parse(text)
        return self._known[text]

    def _parse(self, text: str) -> int:
        word, _, rest = text.partition(" ")
        weekday = _weekday(word)
        if weekday is None:
            return self._date(text).toordinal()
        if rest:
            return self._date(rest.strip()).toordinal()
        if self._first_day is None:
            raise BadCell(
                "names a weekday, but time 0 has no date. Give the model's start_time, as in "
                'start_time="2026-03-02 06:00".'
            )
        return self._first_day.toordinal() + (weekday - self._first_day.weekday()) % 7

    def _date(self, text: str) -> date:
        if match := _YEAR_FIRST.fullmatch(text):
            return _existing(*map(int, match.groups()))
        if match := _YEAR_LAST.fullmatch(text):
            return self._year_last(match)
        for spelling in _WITH_MONTH_NAME:
            match = spelling.fullmatch(text)
            if match and (month := _named(match["month"], _MONTHS)) is not None:
                return _existing(_year(match["year"]), month + 1, int(match["day"]))
        raise BadCell(NOT_A_TIME)

    def _year_last(self, match: re.Match[str]) -> date:
        first, second, short = int(match[1]), int(match[2]), len(match[3]) == 2
        if self._order is None and (first != second or short):
            doubt = "the day or the month first" + ", and the year first or last" * short
            if short and self._starts_above_12:
                doubt = "the year first or last"
            clock = ' If it is a time of day, use numbers="hh.mm".' * bool(DOTTED.match(match[0]))
            raise BadCell(
                f"could have {doubt}. Write dates like 2026-03-02 or, with the year last, say "
                f"day_first=True or day_first=False.{clock}"
            )
        day_first, evidence = self._order or (True, "")
        day, month = (first, second) if day_first else (second, first)
        if month > 12 >= day:
            raise BadCell(
                f"does not have the {'day' if day_first else 'month'} first, as {evidence} calls "
                "for. Write all dates in one order."
            )
        return _existing(_year(match[3]), month, day)

    @cached_property
    def _order(self) -> tuple[bool, str] | None:
        """Whether the day is first and how we know, unless every date could be either."""
        if self._given is not None:
            return self._given, f"day_first={self._given}"
        for column, index, match in self._numeric():
            first, second = int(match[1]), int(match[2])
            # 26/03/02 proves nothing, since its year may be first, and 09.15.30 may be a time.
            if max(first, second) > 12 and (
                len(match[3]) == 4 or (first <= 12 and not DOTTED.match(match[0]))
            ):
                return first > 12, f"{column.shown(index)} in {column.table.row(index)}"
        return None

    @property
    def _starts_above_12(self) -> bool:
        return any(int(match[1]) > 12 for *_, match in self._numeric())

    def _numeric(self) -> Iterator[tuple[Column, int, re.Match[str]]]:
        for column in self._columns:
            for index, cell in enumerate(column.cells):
                if isinstance(cell, str) and (match := _YEAR_LAST.search(plain(cell))):
                    yield column, index, match


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 69 else 1900)


def day_column(table: Table, date: str | None) -> Column | None:
    """The named column of dates, or else the names of the sheets, if any may stand for a day."""
    if date is not None:
        return table[date]
    if not any(names_a_day(name) or re.search(r"\d", name) for name in table.sheets):
        return None
    names = [table.sheets[number // ROWS_PER_SHEET] for number in table.numbers]
    return Column(table, SHEET_NAMES, "", names, names)


def names_a_day(cell: object) -> bool:
    """Whether a cell is a weekday, or a date alone with the day and month in either order."""
    if isinstance(cell, datetime):
        return cell.time() == time()
    if not isinstance(cell, str):
        return isinstance(cell, date)
    for day_first in (True, False):
        with suppress(BadCell):
            return Dates([], day_first, date.min).ordinal(plain(cell)) > 0
    return False


def has_several_days(column: Column) -> bool:
    filled = {str(cell).strip(): cell for cell in column.cells if not is_blank(cell)}
    return len(filled) > 1 and all(map(names_a_day, filled.values()))


def _existing(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise BadCell("is not a date in the calendar. Correct it.") from None
