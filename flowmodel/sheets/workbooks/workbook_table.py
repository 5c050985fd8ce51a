"""The table in a workbook: on the one sheet that has the wanted columns, or on all that do."""

from __future__ import annotations

import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from xlrd import XLRDError
from xlrd.compdoc import CompDocError

from flowmodel.errors import ModelError, listed
from flowmodel.inputs.tables import sizes
from flowmodel.inputs.tables.header import Row, Wanted, key
from flowmodel.inputs.tables.table import ROWS_PER_SHEET, Table
from flowmodel.sheets.workbooks import ods, xls, xlsx
from flowmodel.sheets.workbooks.worksheet import Sheet, SheetChoice

_READERS: dict[str, Callable[[Path, str, SheetChoice], Iterable[Sheet]]] = {
    ".xlsx": xlsx.sheets,
    ".xlsm": xlsx.sheets,
    ".xls": xls.sheets,
    ".ods": ods.sheets,
}
#: What the readers, and the libraries below them, raise for a damaged or encrypted file.
_DAMAGE = (
    *(XLRDError, CompDocError, zipfile.BadZipFile, zlib.error, struct.error),
    *(EOFError, SyntaxError, LookupError, ValueError, TypeError, OverflowError, AssertionError),
)


def read_workbook(path: Path, wanted: Wanted, name: str | None) -> Table:
    source = f'"{path.name}"'
    heads: list[Row] = []
    found: list[tuple[Sheet, int]] = []
    for sheet in _sheets(path, SheetChoice(source, name, wanted)):
        sheet.fill_merges(across=False)
        head = sheet.rows[: sizes.HEADER_ROWS]
        heads += head
        if (index := wanted.position(head)) is not None:
            found.append((sheet, index))
    if not found:
        raise wanted.refusal(source, heads)
    names = [sheet.name for sheet, _ in found]
    if name == "all" and list(map(key, names)) != ["all"]:
        return _stacked(source, names, [_table(source, *each) for each in found])
    if len(found) > 1:
        raise ModelError(
            f"{source} has these columns on the sheets {listed(names)}. "
            f'Say which to read, as in sheet="{names[0]}", or sheet="all".'
        )
    return _table(source, *found[0])


def _sheets(path: Path, choice: SheetChoice) -> Iterator[Sheet]:
    suffix, source = path.suffix.lower(), choice.source
    try:
        yield from _READERS[suffix](path, source, choice)
    except ModelError:
        raise
    except _DAMAGE as error:
        kind = "OpenDocument" if suffix == ".ods" else "Excel"
        raise ModelError(
            f"{source} cannot be read as an {kind} workbook ({error}). Open it, remove any "
            "password, and save it again as .xlsx or CSV."
        ) from None


def _stacked(source: str, names: Sequence[str], tables: Sequence[Table]) -> Table:
    """One table below another, with their columns matched by name."""
    header = {key(name): name for table in tables for name in table.header if key(name)}
    count = sum(map(len, tables))
    sizes.check(source, count, sizes.SHEET.rows, "rows")
    sizes.check(source, count * len(header), sizes.SHEET.cells, "cells")
    numbers: list[int] = []
    cells: dict[str, list[Any]] = {name: [] for name in header}
    merged = set()
    for sheet, table in enumerate(tables):
        above = sheet * ROWS_PER_SHEET
        numbers += [above + number for number in table.numbers]
        own = list(map(key, table.header))
        for name, column in cells.items():
            column += table[name].cells if name in own else [""] * len(table)
        places = {n: list(header).index(name) for n, name in enumerate(own) if name}
        merged |= {(above + row, places[n]) for row, n in table.merged if n in places}
    return Table(
        source,
        list(header.values()),
        numbers,
        list(cells.values()),
        top=tables[0].top,
        row_name=lambda n: f'sheet "{names[n // ROWS_PER_SHEET]}", row {n % ROWS_PER_SHEET}',
        merged=frozenset(merged),
        sheets=names,
    )


def _table(source: str, sheet: Sheet, index: int) -> Table:
    if sheet.too_large:
        raise sheet.too_large
    # A name that is merged across several columns still names only the first.
    header = list(sheet.rows[index])
    copies = frozenset((row + 1, column) for row, column in sheet.fill_merges(across=True))
    rows = enumerate(sheet.rows[index + 1 :], index + 2)
    return Table.of(f'{source}, sheet "{sheet.name}"', header, rows, merged=copies)
