"""Excel workbooks, through openpyxl.

Its public readers give either merged cells or a stream, and either formulas or their values. Its
worksheet parser, which is private, gives all of them in one pass.
"""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from flowmodel.errors import ModelError
from flowmodel.inputs.tables import sizes
from flowmodel.inputs.tables.table import Unsaved
from flowmodel.sheets.workbooks.worksheet import (
    Merge,
    Sheet,
    SheetChoice,
    date_value,
    iso_value,
    number_value,
    shows_only_a_time,
    size_fault,
)

#: The parts that are streamed or never opened.
_DATA_PART = re.compile(r"/(worksheets|media|pivotCache|model)/|calcChain")
_EXCEL_COLUMNS = 16_384
_STRICT = re.compile(rb'="http://purl\.oclc\.org/ooxml/(\w+)/')


def sheets(path: Path, source: str, choice: SheetChoice) -> list[Sheet]:
    # openpyxl warns of each feature that it would drop if it saved the file.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        _check_parts(source, archive := _Archive(file))
        reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        reader.archive = archive
        reader.read()
        book = reader.wb
        names = choice.among([sheet.title for sheet in book.worksheets])
        return [_sheet(source, book[name], choice) for name in names]


class _Archive(ZipFile):
    """Reads "Strict Open XML" too, which has other names for the same namespaces."""

    @cached_property
    def _is_strict(self) -> bool:
        lists = (name for name in self.namelist() if name.endswith("/workbook.xml.rels"))
        return any(_STRICT.search(ZipFile.open(self, name).read()) for name in lists)

    def open(self, *args: Any, **options: Any) -> IO[bytes]:
        part = super().open(*args, **options)
        if not self._is_strict:
            return part
        with part:
            return io.BytesIO(
                _STRICT.sub(rb'="http://schemas.openxmlformats.org/\1/2006/', part.read())
            )


def _check_parts(source: str, archive: ZipFile) -> None:
    """zipfile never gives more of a part than its stated size, so that can be trusted."""
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    sizes.check(source, unpacked, sizes.UNPACKED_BYTES, "bytes when unpacked", sizes.COPY_IT)
    for part in parts:
        if not _DATA_PART.search(part.filename):
            is_text = "sharedStrings" in part.filename
            most = sizes.TEXT_PART_BYTES if is_text else sizes.OTHER_PART_BYTES
            what = f"bytes in its {part.filename}"
            sizes.check(source, part.file_size, most, what, sizes.COPY_IT)


def _size_fault(source: str, sheet: Any) -> ModelError | None:
    """Counting tags takes a moment, where parsing a sheet that is too large would take minutes."""
    rows = filled = 0
    with sheet._get_source() as xml:
        while block := xml.read(1 << 20):
            per_row = block.count(b"<c") // (block.count(b"<row") + 1)
            sizes.check(source, per_row, _EXCEL_COLUMNS, "cells in a row", sizes.COPY_IT)
            rows += block.count(b"</row>")
            filled += block.count(b"</v>") + block.count(b"</is>")
    if filled <= sizes.SHEET.cells:
        return None
    return size_fault(source, sheet.title, rows, -(-filled // max(rows, 1)))


def _sheet(source: str, sheet: Any, choice: SheetChoice) -> Sheet:
    rows: list[list[Any]] = []
    width, too_large, head_seen = 0, _size_fault(source, sheet), False
    with sheet._get_source() as xml:
        parser = _CellParser(xml, sheet)
        for row, column, value in parser.filled_cells():
            if row > len(rows) or column > width:
                width = max(width, column)
                too_large = too_large or size_fault(source, sheet.title, row, width)
                if row > sizes.HEADER_ROWS:
                    if too_large or not (head_seen or choice.may_hold(rows)):
                        break
                    head_seen = True
                rows += [[] for _ in range(row - len(rows))]
            if column <= sizes.COLUMNS:
                cells = rows[row - 1]
                cells += [""] * (column - len(cells))
                cells[column - 1] = value
    for cells in rows:
        cells += [""] * (min(width, sizes.COLUMNS) - len(cells))
    # A program that cannot work formulas out saves 0 for them all, and asks Excel to.
    if parser.zeros and not parser.calculated and _asks_to_calculate(sheet.parent):
        for unsaved in parser.zeros:
            if unsaved.row < len(rows) and unsaved.column < sizes.COLUMNS:
                rows[unsaved.row][unsaved.column] = unsaved
    merged = parser.merged_cells.mergeCell if parser.merged_cells else ()
    merges = [
        Merge(range(each.min_row - 1, each.max_row), range(each.min_col - 1, each.max_col))
        for each in merged
    ]
    return Sheet(sheet.title, rows, merges, too_large)


def _asks_to_calculate(book: Any) -> bool:
    """openpyxl's own ``calculation.fullCalcOnLoad`` is true even if the file does not say so."""
    return bool(re.search(rb'fullCalcOnLoad="[1t]', book._archive.read("xl/workbook.xml")))


class _CellParser(WorkSheetParser):
    """Gives each cell the value that it has in the other formats."""

    def __init__(self, xml: Any, sheet: Any) -> None:
        super().__init__(xml, sheet._shared_strings, data_only=True)
        #: The formulas whose saved value is 0, and whether any has another.
        self.zeros: list[Unsaved] = []
        self.calculated = False

        @cache
        def shows(style: int) -> tuple[bool, bool]:
            shown = ReadOnlyCell(sheet, 1, 1, 0, style_id=style).number_format if style else ""
            return is_date_format(shown), shows_only_a_time(shown)

        self._shows, self._epoch = shows, sheet.parent.epoch

    def filled_cells(self) -> Iterator[tuple[int, int, Any]]:
        """The row and column of each, from 1, and its value."""
        for _, cells in self.parse():
            for cell in cells:
                if cell["value"] not in (None, ""):
                    yield cell["row"], cell["column"], cell["value"]

    def parse_cell(self, element: Any) -> dict[str, Any]:
        # openpyxl misreads the long fractions with which Excel writes a time as text.
        if is_iso := element.get("t") == "d":
            element.set("t", "str")
        cell: dict[str, Any] = super().parse_cell(element)
        if is_iso and cell["value"]:
            cell["value"] = iso_value(cell["value"].removesuffix("Z"))
        value, is_number = cell["value"], cell["data_type"] == "n"
        if element.find(FORMULA_TAG) is not None:
            unsaved = Unsaved(cell["row"] - 1, cell["column"] - 1)
            if is_number and value is None:
                return cell | {"value": unsaved}
            if is_number and value == 0:
                self.zeros.append(unsaved)
            self.calculated |= bool(value)
        if is_number and value is not None:
            is_date, only_time = self._shows(cell["style_id"] or 0)
            number = float(value)
            cell["value"] = (
                date_value(number, only_time, self._epoch) if is_date else number_value(number)
            )
        return cell
