"""One sheet of a workbook, in the same form whatever the format of its file."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import time, timedelta
from typing import Any, NamedTuple

from flowmodel.errors import ModelError
from flowmodel.inputs.tables import limits
from flowmodel.inputs.tables.header import is_blank

#: A cell that shows only a time may also hold a date. Past so many days, we take it that it does.
MOST_DAYS = 1000
_NO_PART_OF_A_TIME = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]')

#: Which of a workbook's sheets to read, given the names of all.
Choice = Callable[[Sequence[str]], Sequence[str]]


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
        limits.check(source, rows, limits.SHEET.rows, "rows", fix)
        limits.check(source, columns, limits.COLUMNS, "columns", fix)
        limits.check(source, rows * columns, limits.SHEET.cells, "cells", fix)
    except ModelError as fault:
        return fault
    return None


def shows_only_a_time(number_format: str) -> bool:
    letters = set(_NO_PART_OF_A_TIME.sub("", number_format.lower().replace("general", "")))
    return bool(letters & {"h", "s"}) and not letters & {"d", "y"}


def clock_value(days: float) -> time | timedelta:
    """What a cell holds that shows only a time. It may count on past midnight, and hide that."""
    span = timedelta(milliseconds=round(days * 86_400_000))
    if span.days:
        return span
    minutes, seconds = divmod(span.seconds, 60)
    return time(*divmod(minutes, 60), seconds, span.microseconds)


def number_value(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
