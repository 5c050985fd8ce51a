"""Lengths of time, as logs write them."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from datetime import time, timedelta
from typing import Any

from flowmodel.errors import ModelError
from flowmodel.inputs.tables.table import BadCell, Column
from flowmodel.sheets.cells.numerals import Numbers, plain
from flowmodel.timescale import seconds_in

#: The seconds that each half of 4:30 counts.
_HALVES = {"h:mm": (3600, 60), "hh:mm": (3600, 60), "m:ss": (60, 1), "mm:ss": (60, 1)}
_CLOCK = re.compile(r"(?:(\d{1,6}) days?,? )?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_WITH_UNIT = re.compile(r"([\d.,]+) ?([a-z]+)\.?", re.IGNORECASE)


def read_durations(
    column: Column,
    unit: str | None,
    model_seconds: float,
    decimal: str | None,
    blank: Any = math.nan,
) -> list[float]:
    """In the model's unit, which is ``model_seconds`` long."""
    halves = _HALVES.get(str(unit))
    named = unit is not None and halves is None
    scale = seconds_in(unit, 'unit, if not "h:mm" or "m:ss",') if named else None
    numbers = Numbers([column], decimal)

    def duration(cell: Any) -> float:
        if (seconds := _clock_seconds(cell, halves)) is not None:
            return seconds / model_seconds
        if isinstance(cell, str) and (match := _WITH_UNIT.fullmatch(plain(cell))):
            with suppress(ModelError):
                return numbers.amount(match[1]) * seconds_in(match[2], "") / model_seconds
        if numbers.value(cell) is None:
            raise BadCell("is not a length of time. Write it like 4.5 or 0:04:30.")
        if scale is None:
            raise BadCell('is a plain number. Give its unit, as in unit="min".')
        amount = numbers.amount(cell)
        return amount if scale == model_seconds else amount * scale / model_seconds

    return column.read(duration, blank=blank)


def evident_seconds(cell: Any) -> float | None:
    """The length of time in a cell that needs no unit to be one, such as 0:30:00."""
    with suppress(BadCell):
        return _clock_seconds(cell, None)
    return None


def _clock_seconds(cell: Any, halves: tuple[int, int] | None) -> float | None:
    if isinstance(cell, time):
        return (cell.hour * 60 + cell.minute) * 60 + cell.second + cell.microsecond / 1e6
    if isinstance(cell, timedelta):
        if cell < timedelta(0):
            raise BadCell("is negative. Write a length of time of at least 0.")
        return cell.total_seconds()
    match = _CLOCK.fullmatch(plain(cell)) if isinstance(cell, str) else None
    if match is None:
        return None
    days, first, second, third = (float((part or "0").replace(",", ".")) for part in match.groups())
    if match[4] or match[1]:
        return days * 86_400 + first * 3600 + second * 60 + third
    if halves is None:
        raise BadCell(
            "could be hours and minutes, or minutes and seconds. Say which, with "
            'unit="h:mm" or unit="m:ss".'
        )
    return first * halves[0] + second * halves[1]
