"""The model times of the rows of a timetable or a log."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from flowmodel.analysis.stays import Floats
from flowmodel.errors import ModelError
from flowmodel.inputs.tables.table import Column
from flowmodel.sheets.dates import has_several_days
from flowmodel.sheets.stamps import Stamp
from flowmodel.sheets.timeline import OVERNIGHT, Timeline, following


def event_times(
    timeline: Timeline, columns: Sequence[Column], unnamed: Iterable[Column]
) -> list[Floats]:
    """The times in each column, which in any row must be in order. Only the first has no blanks.

    A blank is NaN. ``unnamed`` are the columns for which the user has given no purpose.
    """
    first, *later = columns
    if timeline.elapsed:
        times = [timeline.elapsed_times(first, signed=True)]
        times += [timeline.elapsed_times(column, math.nan, signed=True) for column in later]
    else:
        times = _clock_times(timeline, first, later, unnamed)
    found = [np.array(each, float) for each in times]
    _check_order(columns, found)
    return found


def _clock_times(
    timeline: Timeline, first: Column, later: Sequence[Column], unnamed: Iterable[Column]
) -> list[list[float]]:
    def placed(found: Sequence[Stamp | None]) -> list[float]:
        scale = timeline.ticks_per_unit
        return [math.nan if stamp is None else timeline.ticks(stamp) / scale for stamp in found]

    leading = timeline.leading_stamps(first)
    if leading[0].day is None:
        _check_no_dates(first, unnamed)
    timeline.check_placeable(first, leading)
    leading = [_near(stamp, timeline.origin) for stamp in leading]
    times = [placed(leading)]
    for column in later:
        found = timeline.stamps(column, blank=None)
        timeline.check_placeable(column, found)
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


def _near(stamp: Stamp, earlier: Stamp) -> Stamp:
    """Give a time of day its day. One that is a little before ``earlier`` stays before it."""
    if stamp.day is not None:
        return stamp
    dated, same_day = following(stamp, earlier), stamp.on(earlier.day or 0)
    return dated if dated.wall - earlier.wall <= OVERNIGHT else same_day


def _check_order(columns: Sequence[Column], times: Sequence[Floats]) -> None:
    for after in range(1, len(columns)):
        for before in range(after):
            for index in np.flatnonzero(times[after] < times[before])[:1]:
                raise columns[after].refusal(
                    index,
                    f'is before {columns[before].shown(index)} in "{columns[before].name}". '
                    "Correct one of them or, if it is on a later day, write the dates too.",
                )
