"""A table's cells, each of which knows its place, so that any fault can be pointed at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from flowmodel.errors import ModelError, brief
from flowmodel.inputs.tables.header import Row, is_blank, key

Value = TypeVar("Value")


class BadCell(Exception):
    """What is wrong with a cell and how to fix it, in words that follow the cell's value."""


@dataclass(frozen=True)
class Table:
    """The rows below a header, less the empty ones. A blank cell is ""."""

    source: str
    header: Row
    #: Each row's number in the spreadsheet, or its index in a pandas table.
    labels: Sequence[Any]
    cells: Sequence[Sequence[Any]]
    #: The decimal mark that is usual in this kind of file.
    usual_decimal: str = "."
    row_word: str = "row"

    @classmethod
    def of(
        cls, source: str, header: Row, rows: Iterable[tuple[Any, Row]], **conventions: str
    ) -> Table:
        filled = [(label, row) for label, row in rows if not all(map(is_blank, row))]
        cells = [[row[index] for _, row in filled] for index in range(len(header))]
        return cls(source, header, [label for label, _ in filled], cells, **conventions)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, name: str) -> Column:
        found = [index for index, each in enumerate(self.header) if key(each) == key(name)]
        if len(found) > 1:
            raise ModelError(
                f'{self.source} has {len(found)} columns named "{name}". Rename all but one.'
            )
        written = " ".join(str(self.header[found[0]]).split())
        return Column(self, written, self.cells[found[0]], self.cells[found[0]])

    def others(self, used: Iterable[str]) -> list[str]:
        """The names of the columns that are not among ``used``."""
        keys = {"", *map(key, used)}
        return [str(name) for name in self.header if key(name) not in keys]

    def row(self, index: int) -> str:
        return f"{self.row_word} {brief(self.labels[index])}"


@dataclass(frozen=True)
class Column:
    table: Table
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
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(cell).strip()[:61])
        return f'"{text[:60]}..."' if len(text) > 60 else f'"{text}"'

    def refusal(self, index: int, fault: str) -> ModelError:
        place = f'{self.table.source}, {self.table.row(index)}, column "{self.name}"'
        return ModelError(f"{place}: {self.shown(index)} {fault}")

    def read(self, parse: Callable[[Any], Value], *, blank: Any = ...) -> list[Value]:
        """Parse each cell. One that is blank is refused, unless ``blank`` gives its value."""
        parsed: list[Value] = []
        try:
            for cell in self.cells:
                if not is_blank(cell):
                    parsed.append(parse(cell))
                elif blank is ...:
                    raise BadCell("is blank. Fill it in, or delete the row.")
                else:
                    parsed.append(blank)
        except BadCell as fault:
            raise self.refusal(len(parsed), str(fault)) from None
        return parsed
