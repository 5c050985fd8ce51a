"""Sizes of file past which flowmodel refuses instead of running out of memory or time."""

from __future__ import annotations

from dataclasses import dataclass

from flowmodel import limits
from flowmodel.errors import ModelError

MEGABYTE = 1_000_000

#: How far down the header may be.
HEADER_ROWS = 100
COLUMNS = 1_000
#: A workbook is a zip file. Its cells are streamed, but its other XML is parsed whole.
UNPACKED_BYTES = 400 * MEGABYTE
TEXT_PART_BYTES = 100 * MEGABYTE
OTHER_PART_BYTES = 20 * MEGABYTE


@dataclass(frozen=True)
class Size:
    """The most that one kind of file may hold. Titles and empty rows count."""

    bytes: int
    rows: int
    cells: int


#: As many rows as Excel has.
SHEET = Size(200 * MEGABYTE, 1_048_576, 8_000_000)
_TRACE_ROWS = limits.TRACE_ROWS + HEADER_ROWS
TRACE = Size(2_000 * MEGABYTE, _TRACE_ROWS, 10 * _TRACE_ROWS)

COPY_IT = "Copy the table to a new workbook, or save it as CSV."
SPLIT_IT = "Keep only the rows and columns that the study needs."


def check(source: str, found: int, most: int, what: str, fix: str = SPLIT_IT) -> None:
    if found > most:
        raise ModelError(f"{source} has more than {most:,} {what}, which is the limit. {fix}")
