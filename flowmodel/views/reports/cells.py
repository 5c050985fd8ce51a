"""Turns any value into one that a spreadsheet shows as it is, and never runs."""

from __future__ import annotations

import math
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from openpyxl.cell import WriteOnlyCell

from flowmodel.views.reports.markup import printable

MOST_CHARACTERS = 32_767
# Excel keeps 15 digits, and its calendar is right only from this day on.
_MOST_EXACT = 10**15
_FIRST_DAY = (1900, 3)

# Excel would read "_x0041_" as "A".
_LOOKS_ESCAPED = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_STARTS_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def cell(sheet: Any, value: Any) -> Any:
    """What to append to a write-only sheet."""
    value = _plain(value)
    if not isinstance(value, str):
        return value
    made = WriteOnlyCell(sheet, _fitted(_LOOKS_ESCAPED.sub("_x005F_", printable(value))))
    # Left alone, openpyxl stores "=1+1" as a formula and "#N/A" as an error.
    made.data_type = "s"
    if value.startswith(_STARTS_FORMULA):
        made.quotePrefix = True  # It stays text even after somebody edits the cell.
    return made


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Series([value]).iloc[0]
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NaT or value is pd.NA:
        return None
    if isinstance(value, str | bool | timedelta):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < _MOST_EXACT else str(value)
    if isinstance(value, float | Real | Decimal):
        number = float(value)
        return number if math.isfinite(number) else None if math.isnan(number) else str(number)
    if isinstance(value, date | time):
        has_zone = isinstance(value, datetime | time) and value.tzinfo is not None
        too_early = isinstance(value, date) and (value.year, value.month) < _FIRST_DAY
        return value.isoformat() if has_zone or too_early else value
    return str(list(value) if type(value) is tuple else value)


def _fitted(text: str) -> str:
    # Excel counts UTF-16 units, of which an emoji takes two.
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MOST_CHARACTERS:
        return text
    note = f"… (cut from {len(text):,} characters)"
    return units[: 2 * (MOST_CHARACTERS - len(note))].decode("utf-16-le", "ignore") + note
