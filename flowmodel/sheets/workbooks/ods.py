"""OpenDocument workbooks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from flowmodel.errors import ModelError
from flowmodel.inputs.tables import sizes
from flowmodel.inputs.tables.table import Unsaved
from flowmodel.sheets.workbooks.worksheet import (
    Merge,
    Sheet,
    SheetChoice,
    iso_value,
    number_value,
    size_fault,
)

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)


def sheets(path: Path, source: str, choice: SheetChoice) -> Iterator[Sheet]:
    found: dict[str, _Runs] = {}
    with ZipFile(path) as archive:
        size = archive.getinfo("content.xml").file_size
        sizes.check(source, size, sizes.UNPACKED_BYTES, "bytes when unpacked")
        with archive.open("content.xml") as xml:
            for event, element in iterparse(xml, ("start", "end")):
                if event == "start":
                    if element.tag == f"{_TABLE}table":
                        name = element.get(f"{_TABLE}name", "")
                        rows = found[name] = _Runs(source, name)
                elif element.tag == f"{_TABLE}table-row":
                    rows.add(element)
                    element.clear()
    for name in choice.among(list(found)):
        yield found[name].sheet()


@dataclass
class _Runs:
    """A sheet's cells, in runs of equal ones as the file has them: a run may be a million long."""

    source: str
    name: str
    count: int = 0
    width: int = 0
    runs: list[tuple[range, list[tuple[range, Any]]]] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    too_large: ModelError | None = None

    def add(self, row: Element) -> None:
        rows, columns, cells = _span(row, self.count, "rows-repeated"), range(0), []
        self.count = rows.stop
        if self.too_large and rows.start >= sizes.HEADER_ROWS:
            return
        for cell in row:
            columns = _span(cell, columns.stop, "columns-repeated")
            if (value := _value(cell, rows.start, columns.start)) != "":
                cells.append((columns, value))
                down = _span(cell, rows.start, "rows-spanned")
                across = _span(cell, columns.start, "columns-spanned")
                if len(down) * len(across) > 1:
                    self.merges.append(Merge(down, across))
        if cells:
            self.runs.append((rows, cells))
            self.width = max(self.width, cells[-1][0].stop)
            self.too_large = size_fault(self.source, self.name, rows.stop, self.width)

    def sheet(self) -> Sheet:
        height = self.runs[-1][0].stop if self.runs else 0
        height = sizes.HEADER_ROWS if self.too_large else height
        width = min(self.width, sizes.COLUMNS)
        table: list[list[Any]] = [[""] * width for _ in range(height)]
        for rows, cells in self.runs:
            for row in table[rows.start : rows.stop]:
                for columns, value in cells:
                    for column in range(columns.start, min(columns.stop, width)):
                        row[column] = value
        return Sheet(self.name, table, self.merges, self.too_large)


def _span(element: Element, start: int, what: str) -> range:
    return range(start, start + int(element.get(f"{_TABLE}number-{what}", 1)))


def _value(cell: Element, row: int, column: int) -> Any:
    kind = cell.get(f"{_OFFICE}value-type")
    if kind in ("float", "percentage", "currency"):
        return number_value(float(cell.attrib[f"{_OFFICE}value"]))
    if kind == "boolean":
        return cell.get(f"{_OFFICE}boolean-value") == "true"
    if kind in ("date", "time"):
        return iso_value(cell.attrib[f"{_OFFICE}{kind}-value"])
    paragraphs = cell.findall(f"{_TEXT}p")
    if kind is None and not paragraphs and f"{_TABLE}formula" in cell.attrib:
        return Unsaved(row, column)
    return "\n".join(map(_text, paragraphs)) or cell.get(f"{_OFFICE}string-value", "")


def _text(element: Element) -> str:
    if element.tag in (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        return " "
    return (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)
