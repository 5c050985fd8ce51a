"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps in thousands."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from flowmodel.inputs import values
from flowmodel.inputs.tables.table import BadCell, Column

_MARK_NAMES = {".": "point", ",": "comma"}
_WITH_MARK = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
#: How R, pandas, databases and people write that a cell is empty.
_NOTHING = frozenset(
    ("na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "\\n", "-", "–", "—")
)


def plain(text: str) -> str:
    """Text with ordinary digits, spaces and minus signs."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return text.strip()


def _possible_marks(text: str) -> str:
    """The decimal marks with which this text is a number."""
    return "".join(mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(text))


def is_plain_number(cell: Any) -> bool:
    return bool(_possible_marks(plain(cell))) if isinstance(cell, str) else values.is_number(cell)


class Numbers:
    """Reads the numbers of columns that share one decimal mark."""

    def __init__(self, columns: Sequence[Column], decimal: str | None) -> None:
        values.one_of("decimal", decimal, None, ".", ",")
        self._columns, self._given = columns, decimal

    @cached_property
    def _mark(self) -> tuple[str, str] | None:
        """The decimal mark and how we know it, unless every number could have either."""
        if self._given:
            return self._given, f'decimal="{self._given}"'
        for column in self._columns:
            for index, cell in enumerate(column.cells):
                if isinstance(cell, str) and len(marks := _possible_marks(plain(cell))) == 1:
                    return marks, f"{column.shown(index)} in {column.table.row(index)}"
        return None

    @cached_property
    def _may_have_thousands(self) -> bool:
        """Whether 1.200 may be 1200: beside 950, it looks it in any kind of file."""
        cells = (cell for column in self._columns for cell in column.cells)
        hundreds = (isinstance(cell, str) and re.fullmatch(r"\s*\d{3}\s*", cell) for cell in cells)
        return self._columns[0].table.any_locale or any(hundreds)

    def value(self, cell: Any) -> float | None:
        """The number in a cell, or None if it holds something else."""
        if not isinstance(cell, str):
            return float(cell) if values.is_number(cell) or isinstance(cell, Decimal) else None
        text = plain(cell)
        if text.isdecimal():
            return float(text)
        possible = _possible_marks(text)
        if not possible:
            return None
        mark = self._mark_of(text, possible)
        return float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))

    def _mark_of(self, text: str, possible: str) -> str:
        if "." not in text and "," not in text:
            return "."
        if self._mark is None:
            if "," in text or self._may_have_thousands:
                raise BadCell(
                    "could have a decimal mark or a thousands separator. Say which mark is the "
                    'decimal one, with decimal="." or decimal=",".'
                )
            return "."
        mark, evidence = self._mark
        if mark not in possible:
            raise BadCell(
                f"is not a number with a decimal {_MARK_NAMES[mark]}, as {evidence} calls for. "
                "Use one decimal mark throughout."
            )
        return mark

    def finite(self, cell: Any) -> float:
        number = self.value(cell)
        if number is None or not math.isfinite(number):
            raise BadCell("is not a number. Write the number alone, or delete the row.")
        return number

    def amount(self, cell: Any) -> float:
        """A finite number of at least 0."""
        if (number := self.finite(cell)) < 0:
            raise BadCell("is negative. Write a number of at least 0.")
        return number

    def whole(self, cell: Any, most: int, hint: str = "") -> int:
        number = self.amount(cell)
        # A formula may leave a whole number a hair out, which the spreadsheet does not show.
        if abs(number - round(number)) > 1e-9:
            raise BadCell(f"is not a whole number. Round it{hint}.")
        if number > most:
            raise BadCell(f"is above the limit of {most:,}. Write a smaller number.")
        return round(number)


def says_nothing(cell: Any) -> bool:
    return isinstance(cell, str) and len(cell) < 9 and cell.strip().lower() in _NOTHING


def blanked(column: Column, rows: Container[int] = ()) -> Column:
    """With a blank in these rows, and wherever it says NA or the like."""
    cells = enumerate(column.cells)
    return column.holding(["" if n in rows or says_nothing(cell) else cell for n, cell in cells])


def read_or_zero(column: Column, parse: Callable[[Any], float]) -> list[float]:
    """One of several columns side by side, in which people leave 0 blank or write a dash."""
    return column.read(
        lambda cell: 0 if str(cell).strip() in ("-", "–", "—") else parse(cell), blank=0
    )
