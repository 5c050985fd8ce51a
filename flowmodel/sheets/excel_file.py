"""Excel workbooks."""

from __future__ import annotations

import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pandas as pd

from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs.tables import limits
from flowmodel.inputs.tables.header import Row, Wanted, key
from flowmodel.inputs.tables.table import Table
from flowmodel.sheets.excel_size import check_workbook, rows_to_read

#: What zipfile, the XML parser and openpyxl raise for a damaged or encrypted file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, LookupError, ValueError)


def read_excel(path: Path, wanted: Wanted, sheet: str | None) -> Table:
    source = f'"{path.name}"'
    with path.open("rb") as file, warnings.catch_warnings():
        # openpyxl warns of styles and extensions that it would lose in saving, which we never do.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            archive = zipfile.ZipFile(file)
            check_workbook(source, archive)
            with pd.ExcelFile(file, engine="openpyxl") as book:
                name, index = _find_sheet(source, book, wanted, sheet)
                source += f', sheet "{name}"'
                worksheet: Any = book.book[name]
                most = rows_to_read(source, archive, worksheet._worksheet_path)
                rows = _rows(book, name, most)
        except ModelError:
            raise
        except (*_DAMAGE, TypeError, OSError) as error:
            raise ModelError(
                f"{source} cannot be read as an Excel workbook ({error}). Open it, remove any "
                "password, and save it again as .xlsx or CSV."
            ) from None
    limits.check(source, len(rows), limits.SHEET.rows, "rows")
    return Table.of(source, rows[index], enumerate(rows[index + 1 :], index + 2))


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


def _rows(book: pd.ExcelFile, name: str, most: int) -> list[Row]:
    cells = pd.read_excel(book, name, header=None, nrows=most, dtype=object, na_filter=False)
    # With no filter, only an error such as #DIV/0! comes as NaN.
    rows: list[Row] = cells.to_numpy(dtype=object, na_value="#ERROR").tolist()
    return rows
