"""The model times of the rows of a timetable or a log."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from flowmodel.analysis.flows.stays import Floats
from flowmodel.errors import ModelError
from flowmodel.inputs.tables.table import Column
from flowmodel.sheets.cells.dates import has_several_days
from flowmodel.sheets.cells.sheet_clock import OVERNIGHT, SheetClock, following
from flowmodel.sheets.cells.times_of_day import DAY, WallTime


def event_times(
    sheet_clock: SheetClock,
    columns: Sequence[Column],
    unnamed: Iterable[Column],
    past: bool = False,
) -> list[Floats]:
    """The times in each column, which in any row must be in order. Only the first has no blanks.

    A blank is NaN. ``unnamed`` are the columns for which the user has given no purpose. A time
    of day that is ``past`` may be on the day before time 0, and any other on the day after.
    """
    first, *later = columns
    times: list[Any]
    if sheet_clock.elapsed:
        times = [sheet_clock.elapsed_times(first, signed=True)]
        times += [sheet_clock.elapsed_times(column, math.nan, signed=True) for column in later]
    else:
        times = list(map(sheet_clock.regular_times, columns))
        if any(each is None for each in times) or np.isnan(times[0]).any():
            times = _clock_times(sheet_clock, first, later, unnamed, past)
    found = [np.array(each, float) for each in times]
    _check_order(columns, found)
    return found


def _clock_times(
    sheet_clock: SheetClock,
    first: Column,
    later: Sequence[Column],
    unnamed: Iterable[Column],
    past: bool,
) -> list[list[float]]:
    def placed(found: Sequence[WallTime | None]) -> list[float]:
        scale = sheet_clock.ticks_per_unit
        return [math.nan if stamp is None else sheet_clock.ticks(stamp) / scale for stamp in found]

    leading = sheet_clock.leading_stamps(first)
    if leading[0].day is None:
        _check_no_dates(first, unnamed)
    sheet_clock.check_placeable(first, leading)
    leading = [(_before if past else _near)(stamp, sheet_clock.origin) for stamp in leading]
    times = [placed(leading)]
    for column in later:
        found = sheet_clock.stamps(column, blank=None)
        sheet_clock.check_placeable(column, found)
        pairs = zip(found, leading, strict=True)
        times.append(placed([stamp and _near(stamp, earlier) for stamp, earlier in pairs]))
    return times


def _check_no_dates(times: Column, unnamed: Iterable[Column]) -> None:
    """The rows of several days must not be laid on one without a word."""
    for column in unnamed:
        if has_several_days(column):
            raise ModelError(
                f'{times.table.source}: "{times.name}" has no dates, and "{column.name}" has '
                f'several days. If they belong together, use date="{column.name}". If not, '
                "list the columns to keep with attributes=."
            )


def _near(stamp: WallTime, earlier: WallTime) -> WallTime:
    """Give a time of day its day. One that is a little before ``earlier`` stays before it."""
    if stamp.day is not None:
        return stamp
    dated, same_day = following(stamp, earlier), stamp.on(earlier.day or 0)
    return dated if dated.wall - earlier.wall <= OVERNIGHT else same_day


def _before(stamp: WallTime, later: WallTime) -> WallTime:
    """Give a time of day its day. One that is a little after ``later`` stays after it."""
    if stamp.day is not None:
        return stamp
    overnight = stamp.clock > later.clock and later.clock + DAY - stamp.clock <= OVERNIGHT
    return stamp.on((later.day or 0) - overnight)


def _check_order(columns: Sequence[Column], times: Sequence[Floats]) -> None:
    for after in range(1, len(columns)):
        for before in range(after):
            for index in np.flatnonzero(times[after] < times[before])[:1]:
                raise columns[after].refusal(
                    index,
                    f'is before {columns[before].shown(index)} in "{columns[before].name}". '
                    "Correct one of them or, if it is on a later day, write the dates too.",
                )
