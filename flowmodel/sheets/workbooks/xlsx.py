"""Excel workbooks, in transitional or strict Open XML.

Calamine reads the values. We first go through each sheet's XML for its size, since a small file
can stand for a huge table, and for the cells that calamine would give wrongly or as blanks.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from flowmodel.inputs.tables import limits
from flowmodel.sheets.workbooks.sheet import Choice, Merge, Sheet, number_value, shows_only_a_time
from flowmodel.sheets.workbooks.xlsx_survey import Survey

#: The parts that are streamed or never opened.
_DATA_PART = re.compile(r"/(worksheets|media|pivotCache|model)/|calcChain")
#: The numbers of Excel's built-in formats that show a time and no date.
_CLOCK_FORMATS = ("18", "19", "20", "21", "45", "46", "47")


def sheets(path: Path, source: str, choose: Choice) -> Iterator[Sheet]:
    with ZipFile(path) as archive, path.open("rb") as file:
        _check_parts(source, archive)
        contents = fromstring(archive.read("xl/workbook.xml"))
        parts, clocks = _sheet_parts(archive, contents), _clock_styles(archive)
        # A program that writes formulas, and cannot work them out, asks Excel to do so.
        uncalculated = any(
            each.get("fullCalcOnLoad") in ("1", "true") for each in contents.findall("{*}calcPr")
        )
        book = CalamineWorkbook.from_filelike(file)
        for name in choose(list(parts)):
            survey = Survey(source, name, clocks, uncalculated)
            with archive.open(parts[name]) as xml:
                survey.read(xml)
            if survey.too_large:
                yield Sheet(name, _head(path, name), too_large=survey.too_large)
            else:
                yield _sheet(book.get_sheet_by_name(name), survey.corrections())


def _check_parts(source: str, archive: ZipFile) -> None:
    """zipfile never gives more of a part than its stated size, so that can be trusted."""
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    limits.check(source, unpacked, limits.UNPACKED_BYTES, "bytes when unpacked", limits.COPY_IT)
    for part in parts:
        if not _DATA_PART.search(part.filename):
            is_text = "sharedStrings" in part.filename
            most = limits.TEXT_PART_BYTES if is_text else limits.OTHER_PART_BYTES
            what = f"bytes in its {part.filename}"
            limits.check(source, part.file_size, most, what, limits.COPY_IT)


def _sheet_parts(archive: ZipFile, contents: Element) -> dict[str, str]:
    """The part that holds each sheet of cells."""
    targets = {
        link.get("Id"): link.attrib["Target"]
        for link in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        if link.attrib["Type"].endswith("/worksheet")
    }
    return {
        sheet.attrib["name"]: target[1:] if target.startswith("/") else f"xl/{target}"
        for sheet in contents.iterfind("{*}sheets/{*}sheet")
        for attribute, link in sheet.attrib.items()
        if attribute.endswith("}id") and (target := targets.get(link))
    }


def _clock_styles(archive: ZipFile) -> list[int]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = fromstring(archive.read("xl/styles.xml"))
    clocks = dict.fromkeys(_CLOCK_FORMATS, True) | {
        each.attrib["numFmtId"]: shows_only_a_time(each.attrib["formatCode"])
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return [number for number, style in used if clocks.get(style.get("numFmtId", "0"))]


def _sheet(read: Any, corrections: dict[tuple[int, int], Any]) -> Sheet:
    rows = [list(map(_value, row)) for row in read.to_python(skip_empty_area=False)]
    width = max([len(rows[0]) if rows else 0, *(column + 1 for _, column in corrections)])
    rows += [[] for _ in range(len(rows), max((row + 1 for row, _ in corrections), default=0))]
    for cells in rows:
        cells += [""] * (width - len(cells))
    for (row, column), value in corrections.items():
        rows[row][column] = value
    merges = [
        Merge(range(top, bottom + 1), range(left, right + 1))
        for (top, left), (bottom, right) in read.merged_cell_ranges or ()
    ]
    return Sheet(read.name, rows, merges)


def _value(cell: Any) -> Any:
    if type(cell) is float:
        return number_value(cell)
    return datetime.combine(cell, time()) if type(cell) is date else cell


def _head(path: Path, name: str) -> list[list[Any]]:
    """Enough of a sheet to tell whether it is the wanted one. Calamine reads all or nothing."""
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        sheet = load_workbook(file, read_only=True, data_only=True)[name]
        rows = sheet.iter_rows(1, limits.HEADER_ROWS, 1, limits.COLUMNS, values_only=True)
        return [["" if cell is None else cell for cell in row] for row in rows]
