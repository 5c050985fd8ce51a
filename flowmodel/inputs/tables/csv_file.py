"""CSV files, with commas, semicolons or tabs."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.tables import sizes
from flowmodel.inputs.tables.header import Row, Wanted, begins_a_note, is_blank
from flowmodel.inputs.tables.table import Table

_SEPARATORS = ",;\t"
_HEAD_CHARACTERS = 1_000_000
_CHUNK_CELLS = 250_000


@dataclass(frozen=True)
class _Layout:
    separator: str
    #: Whether a space follows each separator, and so belongs to no cell.
    spaced: bool
    head: list[list[str]]
    header_index: int

    @property
    def header(self) -> list[str]:
        return self.head[self.header_index]


def read_csv(path: Path, wanted: Wanted, encoding: str, size: sizes.Size) -> Iterator[Table]:
    """The table in pieces, so that a long file need not be held as text. There is at least one."""
    source = f'"{path.name}"'
    try:
        # This is Python's name for UTF-8 with or without the byte-order mark that Excel writes.
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except (LookupError, TypeError):
        raise values.refusal("encoding", 'a name such as "utf-8" or "cp1252"', encoding) from None
    try:
        with path.open(encoding=codec, newline="") as file:
            layout = _find_layout(source, file.read(_HEAD_CHARACTERS), wanted)
            file.seek(0)
            _check_size(source, file, layout, size)
            file.seek(0)
            yield from _pieces(source, file, layout)
    except UnicodeError:
        raise ModelError(
            f'{source} is not {encoding} text. Save it as "CSV UTF-8", or give its encoding, such '
            'as encoding="cp1252" for Western European Windows or encoding="utf-16".'
        ) from None


def _find_layout(source: str, text: str, wanted: Wanted) -> _Layout:
    """The separator is the one that makes a header with the wanted names."""
    tried: list[Row] = []
    for separator in _SEPARATORS:
        for spaced in (False, True):
            head = _head(text, separator, spaced)
            tried += head
            index = wanted.position(head)
            if index is not None and (spaced or not _is_spaced(head[index])):
                return _Layout(separator, spaced, head, index)
    raise wanted.refusal(source, tried)


def _is_spaced(header: Row) -> bool:
    return len(header) > 1 and all(name.startswith(" ") for name in header[1:] if name)


def _head(text: str, separator: str, spaced: bool) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced)
    head: list[list[str]] = []
    try:
        for row in islice(reader, sizes.HEADER_ROWS):
            head.append(row)
    except csv.Error:
        pass  # With the wrong separator that is no fault; with the right one, _rows reports it.
    return head


def _check_size(source: str, file: io.TextIOBase, layout: _Layout, size: sizes.Size) -> None:
    width = max(map(len, layout.head))
    sizes.check(source, width, sizes.COLUMNS, "columns")
    newlines = returns = separators = 0
    while text := file.read(1 << 22):
        newlines, returns = newlines + text.count("\n"), returns + text.count("\r")
        separators += text.count(layout.separator)
        rows = max(newlines, returns)
        sizes.check(source, rows, size.rows, "rows")
        sizes.check(source, max(rows * width, separators), size.cells, "cells")


def _pieces(source: str, file: io.TextIOBase, layout: _Layout) -> Iterator[Table]:
    rows, size = _rows(source, file, layout), max(_CHUNK_CELLS // len(layout.header), 1)
    while True:
        piece = list(islice(rows, size))
        yield Table.of(source, layout.header, piece, any_locale=layout.separator != ",")
        if len(piece) < size:
            return


def _rows(source: str, file: io.TextIOBase, layout: _Layout) -> Iterator[tuple[int, Row]]:
    """The rows below the header, as wide as it is, with the numbers that a spreadsheet shows."""
    reader = csv.reader(
        file, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True
    )
    # Excel hides a first line that names the separator.
    number = -1 if "".join(layout.head[0]).lower().startswith("sep=") else 0
    header_number, width = number + layout.header_index + 1, len(layout.header)
    try:
        for row in reader:
            number += 1
            if number > header_number:
                if not all(map(is_blank, row[width:])):
                    if not begins_a_note(row[0]):
                        raise _too_long(source, number, width, row[width:])
                    row = [layout.separator.join(row)]
                yield number, row + [""] * (width - len(row))
    except csv.Error as error:
        raise ModelError(
            f"{source}, row {number + 1}: a quotation mark is out of place, or a cell is far too "
            f'long ({error}). Put quotes around the whole cell, and write a quote in it as "".'
        ) from None


def _too_long(source: str, number: int, columns: int, surplus: Row) -> ModelError:
    return ModelError(
        f"{source}, row {number}: {brief(next(filter(str.strip, surplus)))} is beyond the "
        f"header's {columns} columns. Put quotes around any cell that holds the separator, such "
        "as a number with a decimal comma, or name the extra column."
    )
