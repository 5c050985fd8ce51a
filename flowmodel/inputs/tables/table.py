"""A table's cells, each of which knows its place, so that any fault can be pointed at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from flowmodel.errors import ModelError
from flowmodel.inputs.tables.header import Row, is_blank, key

Value = TypeVar("Value")

#: In a table from several sheets, the numbers of each sheet's rows begin at a multiple of this.
ROWS_PER_SHEET = 10**8
_UNSAVED = (
    "has a formula whose value was never saved. Open the file in Excel or LibreOffice and save "
    "it, which works out the values."
)


class BadCell(Exception):
    """What is wrong with a cell and how to fix it, in words that follow the cell's value."""


@dataclass(frozen=True)
class Unsaved:
    """A formula whose value is not in the file, at this row and column from 0."""

    row: int
    column: int

    def __str__(self) -> str:
        return f"{column_letters(self.column)}{self.row + 1}"


def column_letters(index: int) -> str:
    """A for 0, AA for 26."""
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


@dataclass(frozen=True)
class Table:
    """The rows below a header, less the empty ones. A blank cell is ""."""

    source: str
    header: Row
    #: Each row's number in the spreadsheet, or its position in a pandas table.
    numbers: Sequence[int]
    cells: Sequence[Sequence[Any]]
    #: The number of the row just below the header, even if it is empty.
    top: int = 0
    #: Whether this kind of file may well come from where the point separates thousands.
    any_locale: bool = False
    #: How messages call the row of each number.
    row_name: Callable[[int], str] = "row {}".format
    #: The row number and column of each cell that only repeats the one that it is merged with.
    merged: frozenset[tuple[int, int]] = frozenset()
    #: The names of the sheets, if all of a workbook's were read.
    sheets: Sequence[str] = ()
    #: The table from which these rows were chosen.
    whole: Table | None = None

    @classmethod
    def of(cls, source: str, header: Row, rows: Iterable[tuple[int, Row]], **more: Any) -> Table:
        rows = list(rows)
        filled = [(number, row) for number, row in rows if not all(map(is_blank, row))]
        more["top"] = rows[0][0] if rows else 0
        cells = [[row[index] for _, row in filled] for index in range(len(header))]
        return cls(source, header, [number for number, _ in filled], cells, **more)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, name: str) -> Column:
        found = [index for index, each in enumerate(self.header) if key(each) == key(name)]
        if len(found) > 1 and name:
            raise ModelError(
                f'{self.source} has {len(found)} columns named "{name}". Rename all but one.'
            )
        return self.column(found[0])

    def column(self, position: int) -> Column:
        written, cells = " ".join(str(self.header[position]).split()), self.cells[position]
        return Column(self, position, written, cells, cells)

    def take(self, rows: Sequence[int]) -> Table:
        """A table of the rows with these indexes, which keep their names."""
        cells = [[column[row] for row in rows] for column in self.cells]
        return replace(self, numbers=[self.numbers[row] for row in rows], cells=cells)

    def others(self, used: Iterable[str]) -> list[str]:
        """The names of the columns that are not among ``used``."""
        keys = {"", *map(key, used)}
        return [str(name) for name in self.header if key(name) not in keys]

    def row(self, index: int) -> str:
        return self.row_name(self.numbers[index])


@dataclass(frozen=True)
class Column:
    table: Table
    position: int
    name: str
    cells: Sequence[Any]
    #: The cells as the user sees them, of which ``cells`` may be parts.
    written: Sequence[Any]

    def holding(self, cells: Sequence[Any]) -> Column:
        return replace(self, cells=cells)

    def shown(self, index: int) -> str:
        cell = self.written[index]
        if is_blank(cell):
            return "the cell"
        if isinstance(cell, Unsaved):
            return f"cell {cell}"
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(cell).strip()[:61])
        return f'"{text[:60]}..."' if len(text) > 60 else f'"{text}"'

    def refusal(self, index: int, fault: str) -> ModelError:
        column = f', column "{self.name}"' if self.name else ""
        place = f"{self.table.source}, {self.table.row(index)}{column}"
        return ModelError(f"{place}: {self.shown(index)} {fault}")

    def check_not_merged(self) -> None:
        """For amounts, which unlike names and levels cannot simply be said again."""
        for index, number in enumerate(self.table.numbers if self.table.merged else ()):
            if (number, self.position) in self.table.merged and self.cells[index] != 0:
                raise self.refusal(
                    index,
                    "is in a merged cell, so it could be the number for each part or for all "
                    "together. Unmerge it, and give each cell its own number.",
                )

    def read(self, parse: Callable[[Any], Value], *, blank: Any = ...) -> list[Value]:
        """Parse each cell. One that is blank is refused, unless ``blank`` gives its value."""
        parsed: list[Value] = []
        known: dict[str, Value] = {}
        try:
            for cell in self.cells:
                if type(cell) is str and cell in known:
                    parsed.append(known[cell])
                elif type(cell) is Unsaved:
                    raise BadCell(_UNSAVED)
                elif not is_blank(cell):
                    parsed.append(value := parse(cell))
                    if type(cell) is str:
                        known[cell] = value
                elif blank is ...:
                    raise BadCell("is blank. Fill it in, or delete the row.")
                else:
                    parsed.append(blank)
        except BadCell as fault:
            raise self.refusal(len(parsed), str(fault)) from None
        return parsed
