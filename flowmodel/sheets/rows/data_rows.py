"""The rows of a table that are data: not its notes, units, totals or a repeat of its header.

Totals are held against the rows, which shows one that was lost or mistyped.
"""

from __future__ import annotations

import math
import re
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, groupby
from typing import Any

from flowmodel.errors import ModelError
from flowmodel.inputs.tables.header import begins_a_note, is_blank, key
from flowmodel.inputs.tables.table import ROWS_PER_SHEET, BadCell, Column, Table, Unsaved
from flowmodel.sheets.cells.dates import begins_like_a_date
from flowmodel.sheets.cells.numerals import Numbers, is_plain_number

_DATA = re.compile(r"\s*(?:[-+−.,*]?\s?\d|noon|midnight)", re.IGNORECASE)
_ERROR = re.compile(r"\s*#(?:#*|[A-Z/0_]+[!?]?)\s*")
_TOTAL = re.compile(r"\W*(?:(?:grand |sub[ -]?)?totals?|sum)\W*", re.IGNORECASE)
_TOTAL_OF = re.compile(r"\W*(?:all\W*|(?:sub[ -]?)?totals?\b.*|.*\btotals?\W*)", re.IGNORECASE)
_AVERAGE = re.compile(r"\W*(?:average|avg|mean)\W*", re.IGNORECASE)
_UNIT = re.compile(
    r"\s*(?:[-–]|[(\[]\D*[)\]]|(?:hh?:)?mm?(?::ss)?|\D+/h|per \w+"
    r"|s|secs?|seconds|mins?|minutes|h|hours)\s*",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(r"\s*(?:[*†©]|(?:generated|exported|printed|created)\b)", re.IGNORECASE)


def looks_like_data(cell: Any) -> bool:
    """Whether a cell is meant as a time, a period or a number, even if it is mistyped."""
    if not isinstance(cell, str):
        return True
    return bool(_DATA.match(cell)) or begins_like_a_date(cell)


def names_a_total(cell: Any) -> bool:
    return _says(_TOTAL, cell) or _says(_TOTAL_OF, cell)


def names_an_average(cell: Any) -> bool:
    return _says(_AVERAGE, cell)


def _says(pattern: re.Pattern[str], cell: Any) -> bool:
    return isinstance(cell, str) and len(cell) < 100 and pattern.fullmatch(cell) is not None


def body(
    table: Table, times: Sequence[Column], amounts: Sequence[Column], decimal: str | None
) -> Table:
    """Leave out the rows that are not data, and check each total of ``amounts``.

    ``times`` are the columns that give a row its time, if it has one.
    """
    data: list[int] = []
    for _, found in groupby(range(len(table)), lambda row: table.numbers[row] // ROWS_PER_SHEET):
        rows = list(found)
        sheet = table if len(rows) == len(table) else table.take(rows)
        its = [[sheet.column(each.position) for each in part] for part in (times, amounts)]
        data += [rows[row] for row in _data_rows(sheet, its[0], its[1], decimal)]
    if not data:
        raise ModelError(f"{table.source} has only notes and totals below its header. Add data.")
    return table if len(data) == len(table) else table.take(data)


def _data_rows(
    table: Table, times: Sequence[Column], amounts: Sequence[Column], decimal: str | None
) -> list[int]:
    rows = _RowKinds(table, times, amounts)
    notes = set(filter(rows.is_note, rows.doubtful))
    summaries = set(filter(rows.is_summary, set(rows.doubtful) - notes))
    notes |= rows.footer(notes | summaries)
    data = [row for row in range(len(table)) if row not in notes and row not in summaries]
    totals = sorted(row for row in summaries if not any(map(names_an_average, rows.filled(row))))
    if data and rows.sums_the_times(data[-1]):
        totals = sorted([*totals, data.pop()])
        amounts = [*amounts, *times]
    for column in amounts if totals and data else ():
        check_total(column, data, totals, decimal)
    return data


class _RowKinds:
    def __init__(self, table: Table, times: Sequence[Column], amounts: Sequence[Column]) -> None:
        self._table, self._times = table, times
        #: The columns in which a row of data has something.
        self._leading = times or amounts
        self.doubtful: Sequence[int] = range(len(table))
        for column in times:
            self.doubtful = [n for n in self.doubtful if not looks_like_data(column.cells[n])]

    def filled(self, row: int) -> list[Any]:
        number, merged = self._table.numbers[row], self._table.merged
        return [
            cells[row]
            for position, cells in enumerate(self._table.cells)
            if not is_blank(cells[row]) and (number, position) not in merged
        ] or [""]

    def _has_data(self, row: int) -> bool:
        cells = (column.cells[row] for column in self._leading)
        return any(looks_like_data(cell) or _says(_ERROR, cell) for cell in cells)

    def is_note(self, row: int) -> bool:
        pairs = zip(self._table.cells, self._table.header, strict=True)
        if all(cells[row] == name or key(cells[row]) == key(name) for cells, name in pairs):
            return True
        cells = self.filled(row)
        # In a lone column, a dash is more likely to be a missing value than a row of units.
        if (
            row == 0
            and len(self._table.header) > 1
            and self._times
            and all(_says(_UNIT, cell) for cell in cells)
        ):
            return True
        first = cells[0]
        return begins_a_note(first) and (str(first).strip() == "#" or not self._has_data(row))

    def is_summary(self, row: int) -> bool:
        cells = self.filled(row)
        if any(_says(_TOTAL, cell) or names_an_average(cell) for cell in cells):
            return True
        # A "Total hip replacement" with no time has more words in its row, and is refused later.
        return names_a_total(cells[0]) and all(map(looks_like_data, cells[1:]))

    def sums_the_times(self, row: int) -> bool:
        """A last row of totals may have added up times that are plain numbers, too."""
        plain = any(is_plain_number(column.cells[row]) for column in self._times)
        return plain and _says(_TOTAL, self.filled(row)[0])

    def footer(self, known: set[int]) -> set[int]:
        """The words below the table: those that are set apart from it, or are plainly remarks."""
        first = len(self._table)
        while first and (first - 1 in known or self._is_words(first - 1)):
            first -= 1
        numbers = self._table.numbers
        for row in range(first, len(self._table)):
            apart = row in known or (row > 0 and numbers[row] > numbers[row - 1] + 1)
            if apart or self._is_remark(row):
                return set(range(row, len(self._table))) - known
        return set()

    def _is_words(self, row: int) -> bool:
        first, *rest = self.filled(row)
        if self._has_data(row) or looks_like_data(first):
            return False
        if _FOOTNOTE.match(first) or not rest:
            return True
        return len(first.split()) > 2 and not any(map(looks_like_data, rest))

    def _is_remark(self, row: int) -> bool:
        first = self.filled(row)[0]
        in_place_of_data = any(column.cells[row] == first for column in self._leading)
        return bool(_FOOTNOTE.match(first)) or (in_place_of_data and len(first.split()) > 2)


def check_total(
    column: Column, data: Sequence[int], totals: Sequence[int], decimal: str | None
) -> None:
    """Each total must be that of the whole column, or of the rows just above or just below it."""
    faults = []
    # A total is often the only number large enough for a separator, so try it both ways.
    for mark in [decimal] if decimal else [",", "."] if column.table.any_locale else [".", ","]:
        with suppress(BadCell):
            faults.append(_fault(column, Numbers([column], mark), data, totals))
    if faults and faults[0] and all(faults):
        row, found = faults[0]
        raise column.refusal(
            row,
            f"is given as a total, but its rows add up to {found:.12g}. Look for a row that is "
            "missing or mistyped, or delete the total.",
        )


def _fault(
    column: Column, numbers: Numbers, data: Sequence[int], totals: Sequence[int]
) -> tuple[int, float] | None:
    """The first total that is wrong, and the sum that it should be."""
    if any(isinstance(column.cells[row], Unsaved) for row in data):
        return None
    amounts = [numbers.value(column.cells[row]) or 0.0 for row in data]
    sums, step = list(accumulate(amounts, initial=0.0)), _rounding(amounts)
    cuts = [0, *(bisect(data, row) for row in totals), len(data)]
    for index, row in enumerate(totals):
        stated = numbers.value(column.cells[row])
        before, here, after = cuts[index : index + 3]
        spans = [(before, here), (0, here), (here, after), (0, len(data))]
        found = [(sums[end] - sums[start], end - start) for start, end in spans if end > start]
        if stated is not None and not any(
            math.isclose(stated, each, abs_tol=step * (count + 1) / 2) for each, count in found
        ):
            return row, found[0][0]
    return None


def _rounding(amounts: Sequence[float]) -> float:
    """The step to which these numbers may have been rounded. Whole numbers are taken as exact."""
    places = next((n for n in range(9) if all(round(each, n) == each for each in amounts)), 9)
    return 10.0**-places if places else 0
