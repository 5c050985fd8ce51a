"""A sheet's other columns, as attributes of its entities."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from flowmodel.inputs import values
from flowmodel.inputs.tables.header import is_blank, tidy
from flowmodel.inputs.tables.table import Column, Table
from flowmodel.sheets.cells.lengths import evident_seconds
from flowmodel.sheets.cells.numerals import Numbers, is_plain_number, plain, says_nothing
from flowmodel.sheets.cells.sheet_clock import SheetClock

_TRUTHS = {"true": True, "false": False}
#: Digits that are a code, since a number would lose their leading zero or their last digits.
_CODE = re.compile(r"0\d+|\d{16,}")
_DECIMAL = re.compile(r"\s*\d+[.,]\d+\s*")
#: If all of a column's times are between these, in seconds, they are more likely times of day.
_DAWN, _MIDNIGHT = 5 * 3600, 24 * 3600


def chosen_attributes(attributes: Sequence[str] | None) -> list[str]:
    if attributes is None:
        return []
    names = values.sequence("attributes", attributes, may_be_empty=True)
    for name in names:
        values.text("Each of attributes", name)
    return list(names)


def unnamed_columns(
    table: Table, chosen: Sequence[str] | None, used: Sequence[str]
) -> list[Column]:
    """Those that become attributes only because none were chosen."""
    return [table[name] for name in table.others(used)] if chosen is None else []


def read_attributes(
    table: Table,
    chosen: Sequence[str] | None,
    used: Sequence[str],
    decimal: str | None,
    sheet_clock: SheetClock | None = None,
) -> dict[str, list[Any]]:
    """The chosen columns under the names given, or else all unused ones in lower case.

    With a ``sheet_clock`` they are for a model, which needs dates and lengths of time as numbers.
    """
    found = {}
    for name in map(tidy, table.others(used)) if chosen is None else chosen:
        column = table[name]
        if sheet_clock and (dated := sheet_clock.regular_times(column)) is not None:
            found[name] = dated.tolist()
            continue
        found[name] = attribute_values(column, decimal, as_text=holds_codes(column))
        for times in _times(column, sheet_clock) if sheet_clock else ():
            found[name] = [a if t is None else t for a, t in zip(found[name], times, strict=True)]
    return found


def _times(column: Column, sheet_clock: SheetClock) -> Iterator[list[float | None]]:
    """The column's dates, and then its lengths of time, with None for any other cell."""
    if isinstance(sheet_clock.zero, datetime):
        yield sheet_clock.model_times(column)
    lengths = column.read(evident_seconds, blank=None)
    pairs = zip(lengths, column.cells, strict=True)
    if any(
        isinstance(cell, timedelta) or not _DAWN <= length < _MIDNIGHT
        for length, cell in pairs
        if length is not None
    ):
        yield [length and length / sheet_clock.unit_seconds for length in lengths]


def name_in(cell: Any) -> str:
    """A cell as the name of a place or a person, in which 12.0 is "12"."""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def read_names(column: Column) -> list[str]:
    """Names that differ only in case or a full stop are one, spelled as most rows have it."""
    names = column.read(name_in)
    counts = Counter(names)
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], len(name), name.isupper(), name)):
        usual.setdefault(loosely(name), name)
    spelled = {name: usual[loosely(name)] for name in counts}
    return [spelled[name] for name in names]


def loosely(text: str) -> str:
    """Text in a form in which spellings that people take as the same are equal."""
    return tidy(plain(text)).rstrip(".\0")


def holds_codes(column: Column) -> bool:
    """Whether numbers would confuse two of the column's cells, such as 4711.1 and 4711.10."""
    cells = (column.table.whole or column.table).cells[column.position]
    texts = {cell for cell in cells if isinstance(cell, str)}
    decimals = {text for text in map(plain, texts) if _DECIMAL.fullmatch(text)}
    return len({text.rstrip("0") for text in decimals}) < len(decimals)


def attribute_values(column: Column, decimal: str | None, *, as_text: bool) -> list[Any]:
    """Text becomes what Excel would make of it, so a workbook and its CSV give the same."""
    numbers = Numbers([column], decimal)
    # NA is missing among numbers, but among words it may be North America.
    texts = {cell for cell in column.cells if isinstance(cell, str) and not is_blank(cell)}
    marks = set(filter(says_nothing, texts))
    numeric = marks and all(map(is_plain_number, texts - marks))
    numeric = numeric and any(map(is_plain_number, column.cells))

    def value(cell: Any) -> Any:
        if not isinstance(cell, str):
            return str(cell) if as_text and isinstance(cell, float) else cell
        if numeric and cell in marks:
            return math.nan
        text = name_in(cell)
        is_code = _CODE.fullmatch(text) or (as_text and _DECIMAL.fullmatch(plain(text)))
        number = None if is_code else numbers.value(text)
        if number is None or not math.isfinite(number):
            return _TRUTHS.get(text.lower(), text)
        return int(number) if number.is_integer() else number

    return column.read(value, blank=math.nan)
