"""One sheet of a workbook, in the same form whatever the format of its file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from openpyxl.utils.datetime import WINDOWS_EPOCH, from_excel

from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs.tables import sizes
from flowmodel.inputs.tables.header import Row, Wanted, is_blank, key

#: A cell that shows only a time may also hold a date. Past so many days, we take it that it does.
_MOST_DAYS = 1000
#: An impossible date reads like a spreadsheet's error, and so matters only where a time is needed.
NO_DATE = "#IMPOSSIBLE_DATE!"
_SPAN = re.compile(
    r"(-?)(?:P(?:(\d+)D)?|(?=T?\d\d:))T?(?:(\d+)[H:])?(?:(\d+)(?:[M:]|$))?([\d.]*)S?"
)
_NO_PART_OF_A_TIME = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]')


@dataclass(frozen=True)
class SheetChoice:
    """Which sheets are asked for: one by its name, "all", or any that has the wanted columns."""

    source: str
    name: str | None
    wanted: Wanted

    def among(self, names: Sequence[str]) -> Sequence[str]:
        if self.name is None:
            return names
        chosen = [name for name in names if isinstance(self.name, str) and name == self.name]
        chosen = chosen or [name for name in names if key(name) == key(self.name)]
        if not chosen and self.name != "all":
            raise ModelError(
                f"{self.source} has no sheet {brief(self.name)}. Use one of {listed(names, 30)}, "
                'or "all".'
            )
        return chosen or names

    def may_hold(self, head: Sequence[Row]) -> bool:
        """Whether a sheet with these first rows is worth reading to its end."""
        return not self.wanted.missing([cell for row in head for cell in row])


class Merge(NamedTuple):
    rows: range
    columns: range


@dataclass(frozen=True)
class Sheet:
    """Rows of equal length from A1 on, in which a blank cell is "" and an error is its text."""

    name: str
    rows: list[list[Any]]
    merges: Sequence[Merge] = ()
    #: If there is one, ``rows`` has only those among which the header may be.
    too_large: ModelError | None = None

    def fill_merges(self, *, across: bool) -> set[tuple[int, int]]:
        """Copy each merged cell's value to the cells that it covers, and say which those are."""
        copies = set()
        for rows, columns in self.merges:
            if rows.start >= len(self.rows) or columns.start >= len(self.rows[0]):
                continue
            value = self.rows[rows.start][columns.start]
            for row in range(rows.start, min(rows.stop, len(self.rows))):
                # A row with nothing of its own is only the lower half of a tall one.
                if not (is_blank(value) or all(map(is_blank, self.rows[row]))):
                    for column in columns[: len(self.rows[0]) - columns.start if across else 1]:
                        self.rows[row][column] = value
                        copies.add((row, column))
            copies.discard((rows.start, columns.start))
        return copies


def size_fault(source: str, name: str, rows: int, columns: int) -> ModelError | None:
    """A sheet is held as a whole rectangle, out to its farthest cell."""
    source = f'{source}, sheet "{name}"'
    fix = (
        f"Its cells reach row {rows:,} and column {columns:,}. Delete any stray cell far from "
        "the table, and keep only what the study needs."
    )
    try:
        sizes.check(source, rows, sizes.SHEET.rows, "rows", fix)
        sizes.check(source, columns, sizes.COLUMNS, "columns", fix)
        sizes.check(source, rows * columns, sizes.SHEET.cells, "cells", fix)
    except ModelError as fault:
        return fault
    return None


def shows_only_a_time(number_format: str) -> bool:
    letters = set(_NO_PART_OF_A_TIME.sub("", number_format.lower().replace("general", "")))
    return bool(letters & {"h", "s"}) and not letters & {"d", "y"}


def date_value(days: float, only_time: bool, epoch: datetime) -> Any:
    """What a cell holds that shows a date or time. A time may count on past midnight, unseen."""
    try:
        if days >= (_MOST_DAYS if only_time else 1):
            return from_excel(days, epoch)
        span = timedelta(milliseconds=round(days * 86_400_000))
    except (OverflowError, ValueError):
        return NO_DATE
    if span.days:
        return span
    minutes, seconds = divmod(span.seconds, 60)
    return time(*divmod(minutes, 60), seconds, span.microseconds)


def iso_value(text: str) -> Any:
    """What a cell holds that is saved in ISO 8601, to the millisecond as any other."""
    try:
        if span := _SPAN.fullmatch(text):
            days, hours, minutes, seconds = (float(part or 0) for part in span.groups()[1:])
            days += ((hours * 60 + minutes) * 60 + seconds) / 86_400
            return date_value(-days if span[1] else days, True, WINDOWS_EPOCH)
        when = datetime.fromisoformat(text)
        return when + timedelta(microseconds=round(when.microsecond, -3) - when.microsecond)
    except (OverflowError, ValueError):
        return NO_DATE


def number_value(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
