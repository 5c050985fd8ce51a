"""CSV files, with commas, semicolons or tabs."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.sheets import limits
from flowmodel.sheets.header import Row, Wanted, is_blank
from flowmodel.sheets.table import Table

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


def read_csv(path: Path, wanted: Wanted, encoding: str, size: limits.Size) -> Iterator[Table]:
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
    # pandas needs to be told the width of a ragged file, so the first rows are split without it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced)
    head: list[list[str]] = []
    try:
        for row in islice(reader, limits.HEADER_ROWS):
            head.append(row)
    except csv.Error:
        pass  # With the wrong separator that is no fault; with the right one, pandas reports it.
    return head


def _check_size(source: str, file: io.TextIOBase, layout: _Layout, size: limits.Size) -> None:
    width = max(map(len, layout.head))
    limits.check(source, width, limits.COLUMNS, "columns")
    newlines = returns = separators = 0
    while text := file.read(1 << 22):
        newlines, returns = newlines + text.count("\n"), returns + text.count("\r")
        separators += text.count(layout.separator)
        rows = max(newlines, returns)
        limits.check(source, rows, size.rows, "rows")
        limits.check(source, max(rows * width, separators), size.cells, "cells")


def _pieces(source: str, file: io.TextIOBase, layout: _Layout) -> Iterator[Table]:
    # A spare column takes a trailing separator, or shows that a row has slipped.
    width = max(map(len, layout.head)) + 1
    # Excel hides a first line that names the separator.
    number = -1 if "".join(layout.head[0]).lower().startswith("sep=") else 0
    header_number = number + layout.header_index + 1
    decimal = "," if layout.separator == ";" else "."
    for rows in _chunks(source, file, layout, width):
        numbered = [pair for pair in enumerate(rows, number + 1) if pair[0] > header_number]
        number += len(rows)
        _check_no_surplus(source, numbered, len(layout.header))
        yield Table.of(source, layout.header, numbered, usual_decimal=decimal)


def _chunks(source: str, file: io.TextIOBase, layout: _Layout, width: int) -> Iterator[list[Row]]:
    try:
        # The C engine cuts a cell at a NUL, and can miss a long row at the start of a chunk.
        for chunk in pd.read_csv(
            file,
            engine="python",
            sep=layout.separator,
            skipinitialspace=layout.spaced,
            header=None,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            chunksize=max(_CHUNK_CELLS // width, 2),
        ):
            yield chunk.to_numpy(dtype=object, na_value="").tolist()
    except (pd.errors.ParserError, csv.Error) as error:
        raise _malformed(source, file, layout, width, error) from None


def _malformed(
    source: str, file: io.TextIOBase, layout: _Layout, width: int, error: Exception
) -> ModelError:
    """pandas does not say in which row it gave up, so go through the file again to find it."""
    file.seek(0)
    reader = csv.reader(
        file, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True
    )
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            if len(row) > width:
                return _too_long(source, number, len(layout.header), row[width:])
    except csv.Error:
        return ModelError(
            f"{source}, row {number + 1}: a quotation mark is out of place, or a cell is far too "
            f'long ({error}). Put quotes around the whole cell, and write a quote in it as "".'
        )
    return ModelError(f"{source} cannot be read as CSV ({error}). Save it again as CSV.")


def _check_no_surplus(source: str, rows: list[tuple[int, Row]], columns: int) -> None:
    for number, row in rows:
        if not all(map(is_blank, row[columns:])):
            raise _too_long(source, number, columns, row[columns:])


def _too_long(source: str, number: int, columns: int, surplus: Row) -> ModelError:
    return ModelError(
        f"{source}, row {number}: {brief(next(filter(str.strip, surplus), ''))} is beyond the "
        f"header's {columns} columns. Put quotes around any cell that holds the separator, such "
        "as a number with a decimal comma, or name the extra column."
    )
