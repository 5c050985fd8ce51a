"""The table in a workbook: on the one sheet that has the wanted columns."""

from __future__ import annotations

import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from python_calamine import CalamineError
from xlrd import XLRDError
from xlrd.compdoc import CompDocError

from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs.tables import limits
from flowmodel.inputs.tables.header import Row, Wanted, key
from flowmodel.inputs.tables.table import Table
from flowmodel.sheets.workbooks import ods, xls, xlsx
from flowmodel.sheets.workbooks.sheet import Sheet

_READERS = {".xlsx": xlsx.sheets, ".xlsm": xlsx.sheets, ".xls": xls.sheets, ".ods": ods.sheets}
#: What the readers, and the libraries below them, raise for a damaged or encrypted file.
_DAMAGE = (
    *(CalamineError, XLRDError, CompDocError, zipfile.BadZipFile, zlib.error, struct.error),
    *(EOFError, SyntaxError, LookupError, ValueError, OverflowError, AssertionError),
)


def read_workbook(path: Path, wanted: Wanted, name: str | None) -> Table:
    source = f'"{path.name}"'
    heads: list[Row] = []
    found: list[tuple[Sheet, int]] = []
    for sheet in _sheets(path, source, name):
        sheet.fill_merges(across=False)
        head = sheet.rows[: limits.HEADER_ROWS]
        heads += head
        if (index := wanted.position(head)) is not None:
            found.append((replace(sheet, rows=[]) if found else sheet, index))
    if not found:
        raise wanted.refusal(source, heads)
    if len(found) > 1:
        names = [sheet.name for sheet, _ in found]
        raise ModelError(
            f"{source} has these columns on the sheets {listed(names)}. "
            f'Say which to read, as in sheet="{names[0]}".'
        )
    return _table(source, *found[0])


def _sheets(path: Path, source: str, name: str | None) -> Iterator[Sheet]:
    suffix = path.suffix.lower()
    try:
        yield from _READERS[suffix](path, source, partial(_chosen, source, name))
    except ModelError:
        raise
    except _DAMAGE as error:
        kind = "OpenDocument" if suffix == ".ods" else "Excel"
        raise ModelError(
            f"{source} cannot be read as an {kind} workbook ({error}). Open it, remove any "
            "password, and save it again as .xlsx or CSV."
        ) from None


def _chosen(source: str, wanted: str | None, names: Sequence[str]) -> Sequence[str]:
    if wanted is None:
        return names
    chosen = [name for name in names if isinstance(wanted, str) and name == wanted]
    chosen = chosen or [name for name in names if key(name) == key(wanted)]
    if not chosen:
        raise ModelError(f"{source} has no sheet {brief(wanted)}. Use one of {listed(names, 30)}.")
    return chosen


def _table(source: str, sheet: Sheet, index: int) -> Table:
    if sheet.too_large:
        raise sheet.too_large
    # A name that is merged across several columns still names only the first.
    header = list(sheet.rows[index])
    copies = frozenset((row + 1, column) for row, column in sheet.fill_merges(across=True))
    rows = enumerate(sheet.rows[index + 1 :], index + 2)
    return Table.of(f'{source}, sheet "{sheet.name}"', header, rows, merged=copies)
