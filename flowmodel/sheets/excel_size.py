"""Measuring a workbook before it is read, since a small file can stand for a huge table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from zipfile import ZipFile

from openpyxl.utils import column_index_from_string

from flowmodel.inputs.tables import limits

#: In a worksheet's XML: a cell that is not empty, with its column and row; one that omits them.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Z]{1,3})(\d+)["'][^<>]*(?<!/)>""")
_UNPLACED_CELL = re.compile(rb"<(?:\w+:)?c(?:>| (?![^<>]*\br=))")
#: The parts that are streamed or never opened.
_DATA_PART = re.compile(r"/(worksheets|media|pivotCache|model)/|calcChain")
_EXCEL_COLUMNS = 16_384
_COPY_IT = "Copy the table to a new workbook, or save it as CSV."


def check_workbook(source: str, archive: ZipFile) -> None:
    """zipfile never gives more of a part than its stated size, so that can be trusted."""
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    limits.check(source, unpacked, limits.UNPACKED_BYTES, "bytes when unpacked", _COPY_IT)
    for part in parts:
        if "/worksheets/" in part.filename:
            _check_row_lengths(source, archive, part.filename)
        elif not _DATA_PART.search(part.filename):
            is_text = "sharedStrings" in part.filename
            most = limits.TEXT_PART_BYTES if is_text else limits.OTHER_PART_BYTES
            limits.check(source, part.file_size, most, f"bytes in its {part.filename}", _COPY_IT)


def _check_row_lengths(source: str, archive: ZipFile, part: str) -> None:
    """A row is held whole while it is read."""
    for block in _blocks(archive, part):
        cells, rows = block.count(b"<c") - block.count(b"<co"), block.count(b"<row") + 1
        limits.check(source, cells // rows, _EXCEL_COLUMNS, "cells in a row", _COPY_IT)


def rows_to_read(source: str, archive: ZipFile, part: str) -> int:
    """pandas fills the whole rectangle up to the farthest cell, so that must be in bounds."""
    last_row = last_column = unplaced = 0
    for block in _blocks(archive, part):
        unplaced += len(_UNPLACED_CELL.findall(block))
        if cells := _FILLED_CELL.findall(block):
            letters = max({column for column, _ in cells}, key=lambda text: (len(text), text))
            last_column = max(last_column, column_index_from_string(letters.decode()))
            last_row = max(last_row, int(cells[-1][1]))
        fix = (
            f"Its cells reach row {last_row:,} and column {last_column:,}. Delete any stray "
            "cell far from the table, and keep only what the study needs."
        )
        limits.check(source, last_row, limits.SHEET.rows, "rows", fix)
        limits.check(source, last_column, limits.COLUMNS, "columns", fix)
        limits.check(source, last_row * last_column, limits.SHEET.cells, "cells", fix)
        limits.check(source, unplaced, limits.SHEET.cells, "cells")
    return limits.SHEET.rows + 1 if unplaced or not last_row else last_row


def _blocks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """A part's XML, cut between tags."""
    rest = b""
    with archive.open(part) as xml:
        while block := xml.read(1 << 20):
            cut = block.rfind(b">") + 1 or len(block)
            yield rest + block[:cut]
            rest = block[cut:]
