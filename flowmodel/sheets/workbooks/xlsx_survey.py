"""A quick pass over a worksheet's XML, for its size and the cells that calamine misreads."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import IO, Any

from flowmodel.errors import ModelError
from flowmodel.inputs.tables import limits
from flowmodel.inputs.tables.table import Unsaved
from flowmodel.sheets.workbooks.sheet import MOST_DAYS, clock_value, size_fault

_PREFIX = rb"(?:\w+:)?"
_PLACE = re.compile(rb"""\br=["']([A-Z]{1,3})(\d+)["']""")
_FILLED_CELL = re.compile(rb"<%bc [^<>]*?%b[^<>]*(?<!/)>" % (_PREFIX, _PLACE.pattern))
_UNPLACED_CELL = re.compile(rb"<%bc(?:>| (?![^<>]*\br=))" % _PREFIX)
#: A cell's attributes, the start of any formula, the start of its value, and the value.
_CONTENT = (
    rb"([^<>]*)(?<!/)>\s*(<%bf\b[^<>]*?(?:/>|>[^<]*<[^<>]*>))?\s*(?:(<%bv\b)[^<>]*>([^<]*))?"
    % (_PREFIX, _PREFIX)
)
_TEXT_RESULT = re.compile(rb"""\bt=["'](?:str|inlineStr)["']""")
_ERROR = re.compile(rb"""\bt=["']e["']""")
_NOT_A_NUMBER = re.compile(rb"""\bt=["'][^n]""")
_EXCEL_COLUMNS = 16_384


class Survey:
    """``clocks`` are the styles that show only a time."""

    def __init__(self, source: str, name: str, clocks: Sequence[int], uncalculated: bool) -> None:
        self._source, self._name = source, name
        self.too_large: ModelError | None = None
        self._rows = self._columns = self._unplaced = 0
        self._found: dict[tuple[int, int], Any] = {}
        #: Formulas whose saved value is 0, until one with another value shows that they are true.
        self._zeros: list[bytes] | None = [] if uncalculated else None
        self._clock = re.compile(
            rb"""\bs=["'](?:%b)["']""" % b"|".join(b"%d" % style for style in clocks)
        )
        doubtful = rb"""[^<>]*(?:%b|%b|>\s*<%bf\b)""" % (
            _ERROR.pattern,
            self._clock.pattern,
            _PREFIX,
        )
        self._doubtful_cell = re.compile(rb"<%bc\b(?=%b)%b" % (_PREFIX, doubtful, _CONTENT))

    def read(self, xml: IO[bytes]) -> None:
        for block in _blocks(xml):
            self._measure(block)
            if self.too_large:
                return
            for cell in self._doubtful_cell.findall(block):
                self._examine(*cell)

    def corrections(self) -> dict[tuple[int, int], Any]:
        """The right values, by row and column."""
        zeros = map(self._place, self._zeros or ())
        return self._found | {place: Unsaved(*place) for place in zeros}

    def _measure(self, block: bytes) -> None:
        in_block, rows = block.count(b"<c") - block.count(b"<co"), block.count(b"<row") + 1
        limits.check(
            self._source, in_block // rows, _EXCEL_COLUMNS, "cells in a row", limits.COPY_IT
        )
        self._unplaced += len(_UNPLACED_CELL.findall(block))
        limits.check(self._source, self._unplaced, limits.SHEET.cells, "cells")
        if cells := _FILLED_CELL.findall(block):
            self._columns = max(self._columns, *map(_column, {letters for letters, _ in cells}))
            self._rows = max(self._rows, *(int(row) for _, row in cells))
        self.too_large = size_fault(self._source, self._name, self._rows, self._columns)

    def _examine(self, attributes: bytes, formula: bytes, has_value: bytes, value: bytes) -> None:
        value = value.strip()
        if formula and value not in (b"", b"0"):
            self._zeros = None
        elif formula and value and self._zeros is not None:
            self._zeros.append(attributes)
        if _ERROR.search(attributes):
            self._found[self._place(attributes)] = value.decode() or "#ERROR"
        elif formula and not value and not (has_value and _TEXT_RESULT.search(attributes)):
            place = self._place(attributes)
            self._found[place] = Unsaved(*place)
        elif value and self._clock.search(attributes) and not _NOT_A_NUMBER.search(attributes):
            days = float(value)
            if abs(days) < MOST_DAYS and not 0 <= days < 0.99999:
                self._found[self._place(attributes)] = clock_value(days)

    def _place(self, attributes: bytes) -> tuple[int, int]:
        match = _PLACE.search(attributes)
        if match is None:
            raise ModelError(
                f'{self._source}, sheet "{self._name}" has an error, an unsaved formula or a time '
                "past midnight, in a cell that does not state its place. Open the file in a "
                "spreadsheet and save it."
            )
        return int(match[2]) - 1, _column(match[1]) - 1


def _column(letters: bytes) -> int:
    """1 for A, 27 for AA."""
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _blocks(xml: IO[bytes]) -> Iterator[bytes]:
    """The XML in pieces, each cut after a row if it has one."""
    rest = b""
    while block := xml.read(1 << 20):
        block = rest + block
        cut = block.rfind(b"row>") + 4 if b"row>" in block else len(block)
        yield block[:cut]
        rest = block[cut:]
    yield rest
