"""Calendar dates as people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from functools import cached_property

from flowmodel.inputs import values
from flowmodel.inputs.tables.table import BadCell, Column
from flowmodel.sheets.numbers import plain

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)")
_WITH_MONTH_NAME = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %d %y")

NOT_A_TIME = (
    "is not a time or date that can be read. Write it like 14:30, 2:30 PM or 2026-03-02 14:30, "
    "or delete the row."
)


def _weekday(word: str) -> int | None:
    word = word.lower().rstrip(".,")
    return next((n for n, name in enumerate(_WEEKDAYS) if word[2:] and name.startswith(word)), None)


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
            return self._year_last(*map(int, match.groups()))
        words = " ".join(re.split(r"[\s,./-]+", text))
        for spelling in _WITH_MONTH_NAME:
            with suppress(ValueError):
                return datetime.strptime(words, spelling).date()
        raise BadCell(NOT_A_TIME)

    def _year_last(self, first: int, second: int, year: int) -> date:
        if self._order is None and (first != second or year < 100):
            raise BadCell(
                "could have the day or the month first. Say which, with day_first=True or "
                "day_first=False, or write dates like 2026-03-02."
            )
        day_first, evidence = self._order or (True, "")
        day, month = (first, second) if day_first else (second, first)
        if month > 12 >= day:
            raise BadCell(
                f"does not have the {'day' if day_first else 'month'} first, as {evidence} calls "
                "for. Write all dates in one order."
            )
        return _existing(year + 2000 if year < 100 else year, month, day)

    @cached_property
    def _order(self) -> tuple[bool, str] | None:
        """Whether the day is first and how we know, unless every date could be either."""
        if self._given is not None:
            return self._given, f"day_first={self._given}"
        for column in self._columns:
            for index, cell in enumerate(column.cells):
                match = isinstance(cell, str) and _YEAR_LAST.search(plain(cell))
                # 26/03/02 proves nothing, since its year may be first.
                if match and len(match[3]) == 4 and max(int(match[1]), int(match[2])) > 12:
                    return int(match[1]) > 12, f"{column.shown(index)} in {column.table.row(index)}"
        return None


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


def _existing(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise BadCell("is not a date in the calendar. Correct it.") from None
