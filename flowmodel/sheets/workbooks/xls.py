"""Workbooks of Excel 97 to 2003."""

from __future__ import annotations

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from flowmodel.inputs.tables import sizes
from flowmodel.sheets.workbooks.worksheet import (
    Merge,
    Sheet,
    SheetChoice,
    date_value,
    number_value,
    shows_only_a_time,
    size_fault,
)


def sheets(path: Path, source: str, choice: SheetChoice) -> Iterator[Sheet]:
    book = xlrd.open_workbook(
        file_contents=path.read_bytes() or b"empty",
        formatting_info=True,
        ragged_rows=True,
        logfile=io.StringIO(),
    )
    clocks = {
        code for code, each in book.format_map.items() if shows_only_a_time(each.format_str or "")
    }

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            clock = book.xf_list[cell.xf_index].format_key in clocks
            return date_value(cell.value, clock, MAC_EPOCH if book.datemode else WINDOWS_EPOCH)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return number_value(cell.value) if cell.ctype == xlrd.XL_CELL_NUMBER else cell.value

    for name in choice.among(book.sheet_names()):
        sheet = book.sheet_by_name(name)
        too_large = size_fault(source, name, sheet.nrows, sheet.ncols)
        ragged = islice(sheet.get_rows(), sizes.HEADER_ROWS if too_large else None)
        rows = [[*map(value, row), *[""] * (sheet.ncols - len(row))] for row in ragged]
        merges = [Merge(range(*each[:2]), range(*each[2:])) for each in sheet.merged_cells]
        yield Sheet(name, rows, merges, too_large)
