"""Excel workbooks."""

from __future__ import annotations

import re
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl.utils import column_index_from_string

from flowmodel.errors import ModelError, brief, listed
from flowmodel.sheets import limits
from flowmodel.sheets.header import Row, Wanted, key
from flowmodel.sheets.table import Table

#: The column and row of a cell that is not empty, in a worksheet's XML.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Z]{1,3})(\d+)["'][^<>]*(?<!/)>""")
#: What zipfile, the XML parser and openpyxl raise for a damaged or encrypted file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, LookupError, ValueError)


def read_excel(path: Path, wanted: Wanted, sheet: str | None) -> Table:
    source = f'"{path.name}"'
    with path.open("rb") as file, warnings.catch_warnings():
        # openpyxl warns of styles and extensions that it would lose in saving, which we never do.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            archive = zipfile.ZipFile(file)
            _check_unpacked_size(source, archive)
            with pd.ExcelFile(file, engine="openpyxl") as book:
                name, index = _find_sheet(source, book, wanted, sheet)
                source += f', sheet "{name}"'
                worksheet: Any = book.book[name]
                last_row = _checked_last_row(source, archive, worksheet._worksheet_path)
                rows = _rows(book, name, last_row or limits.SHEET.rows)
        except ModelError:
            raise
        except (*_DAMAGE, TypeError, OSError) as error:
            raise ModelError(
                f"{source} cannot be read as an Excel workbook ({error}). Open it, remove any "
                "password, and save it again as .xlsx or CSV."
            ) from None
    return Table.of(source, rows[index], enumerate(rows[index + 1 :], index + 2))


def _check_unpacked_size(source: str, archive: zipfile.ZipFile) -> None:
    """zipfile never gives more of a part than its stated size, so that can be trusted."""
    fix = "Copy the table to a new workbook, or save it as CSV."
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    limits.check(source, unpacked, limits.UNPACKED_BYTES, "bytes when unpacked", fix)
    for part in parts:
        if not re.search(r"/(worksheets|media|pivotCache|model)/|calcChain", part.filename):
            is_text = "sharedStrings" in part.filename
            most = limits.TEXT_PART_BYTES if is_text else limits.OTHER_PART_BYTES
            limits.check(source, part.file_size, most, f"bytes in its {part.filename}", fix)


def _find_sheet(
    source: str, book: pd.ExcelFile, wanted: Wanted, sheet: str | None
) -> tuple[str, int]:
    """The name of the one sheet that has the wanted columns, and the index of its header."""
    names = [str(name) for name in book.sheet_names]
    chosen = names if sheet is None else [name for name in names if name == sheet]
    chosen = chosen or [name for name in names if key(name) == key(sheet)]
    if not chosen:
        raise ModelError(f"{source} has no sheet {brief(sheet)}. Use one of {listed(names, 30)}.")
    heads = {name: _rows(book, name, limits.HEADER_ROWS) for name in chosen}
    found = [
        (name, at) for name, head in heads.items() if (at := wanted.position(head)) is not None
    ]
    if not found:
        raise wanted.refusal(source, (row for head in heads.values() for row in head))
    if len(found) > 1:
        raise ModelError(
            f"{source} has these columns on the sheets {listed(name for name, _ in found)}. "
            f'Say which to read, as in sheet="{found[0][0]}".'
        )
    return found[0]


def _checked_last_row(source: str, archive: zipfile.ZipFile, part: str) -> int:
    """pandas fills the whole rectangle up to the farthest cell, so measure that first."""
    last_row = last_column = 0
    rest = b""
    with archive.open(part) as xml:
        while block := xml.read(1 << 20):
            cells: Sequence[Any] = _FILLED_CELL.findall(rest + block)
            rest = block[-500:]
            if not cells:
                continue
            letters = max({cell[0] for cell in cells}, key=lambda text: (len(text), text))
            last_column = max(last_column, column_index_from_string(letters.decode()))
            last_row = max(last_row, int(cells[-1][1]))
            fix = (
                f"Its cells reach row {last_row:,} and column {last_column:,}. Delete any stray "
                "cell far from the table, and keep only what the study needs."
            )
            limits.check(source, last_row, limits.SHEET.rows, "rows", fix)
            limits.check(source, last_column, limits.COLUMNS, "columns", fix)
            limits.check(source, last_row * last_column, limits.SHEET.cells, "cells", fix)
    return last_row


def _rows(book: pd.ExcelFile, name: str, most: int) -> list[Row]:
    cells = pd.read_excel(book, name, header=None, nrows=most, dtype=object, na_filter=False)
    # With no filter, only an error such as #DIV/0! comes as NaN.
    rows: list[Row] = cells.to_numpy(dtype=object, na_value="#ERROR").tolist()
    return rows
