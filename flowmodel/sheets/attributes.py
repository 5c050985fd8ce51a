"""A sheet's other columns, as attributes of its entities."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from flowmodel.inputs import values
from flowmodel.inputs.tables.header import tidy
from flowmodel.inputs.tables.table import Column, Table
from flowmodel.sheets.numbers import Numbers

_TRUTHS = {"true": True, "false": False}
#: Digits that are a code, since a number would lose their leading zero or their last digits.
_CODE = re.compile(r"0\d+|\d{16,}")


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
    table: Table, chosen: Sequence[str] | None, used: Sequence[str], decimal: str | None
) -> dict[str, list[Any]]:
    """The chosen columns under the names given, or else all unused ones in lower case."""
    names = map(tidy, table.others(used)) if chosen is None else chosen
    return {name: attribute_values(table[name], decimal) for name in names}


def attribute_values(column: Column, decimal: str | None) -> list[Any]:
    """Text becomes what Excel would make of it, so a workbook and its CSV give the same."""
    numbers = Numbers([column], decimal)
    known: dict[str, Any] = {}

    def from_text(cell: str) -> Any:
        text = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()
        number = None if _CODE.fullmatch(text) else numbers.value(text)
        if number is None or not math.isfinite(number):
            return _TRUTHS.get(text.lower(), text)
        return int(number) if number.is_integer() else number

    def value(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        if cell not in known:
            known[cell] = from_text(cell)
        return known[cell]

    return column.read(value, blank=math.nan)
