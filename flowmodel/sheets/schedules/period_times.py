"""The periods of a schedule, from labels such as 6AM-7AM, in order and relative to time 0."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from flowmodel.inputs.tables.table import Column
from flowmodel.sheets.cells.numerals import plain
from flowmodel.sheets.cells.sheet_clock import OVERNIGHT, SheetClock, following
from flowmodel.sheets.cells.times_of_day import DAY, LONGEST_TEXT, MINUTE, SECOND, WallTime

_CLEAR_RANGE = re.compile(r"(.+?)(?: to | - |[–—~‒‐])(.+)", re.IGNORECASE)
#: A bare hyphen may also be part of a date, so it must come straight after a time or a number.
_HYPHEN_RANGE = re.compile(
    r"([\d.,]+|.*(?:\d[:h]\d\d|[ap]\.?m\.?|\d[ap]|noon|midnight))\s*-\s*((?:\d|noon|midn)[^-]*)",
    re.IGNORECASE,
)
_WITH_ZONE = re.compile(r".*\d(?:T\d\d:\d\d[\d:.]*| \d\d:\d\d:[\d.]+)-\d\d(?::?\d\d)?")
_HALF_LEFT_OUT = re.compile(r"([1-9]|1[0-2])(?:[:.](\d\d))?")
_WITH_HALF = re.compile(r"(\d\d?)(?:[:.](\d\d))?\s*([ap])\.?(?:m\.?)?", re.IGNORECASE)


class Period(NamedTuple):
    """In the sheet_clock's ticks. The last one's end is infinite if the sheet gives only starts."""

    start: float
    end: float
    row: int


def read_periods(
    sheet_clock: SheetClock, starts: Column, ends: Column | None, per_day: int | None
) -> list[Period]:
    """In a grid, each day has ``per_day`` rows, which run on from its date."""
    opens: Sequence[float]
    closes: Sequence[float] | None
    if sheet_clock.elapsed:
        opens = sheet_clock.elapsed_times(starts)
        closes = None if ends is None else sheet_clock.elapsed_times(ends)
    else:
        opens, closes = _clock_periods(sheet_clock, starts, ends, per_day)
    if ends is None or closes is None:
        return _up_to_the_next(starts, opens)
    periods = [Period(*times, row) for row, times in enumerate(zip(opens, closes, strict=True))]
    for period in periods:
        if period.end < period.start:
            raise ends.refusal(period.row, "ends the period before it starts. Correct it.")
    periods.sort()
    for before, after in pairwise(periods):
        if after.start < before.end:
            raise starts.refusal(after.row, _overlap(starts, before.row))
    return periods if sheet_clock.elapsed else _without_last_minute_gaps(periods, sheet_clock)


def _overlap(starts: Column, row: int) -> str:
    return (
        f"overlaps the period of {starts.table.row(row)} ({starts.shown(row)}). Give each "
        "stretch of time one row, with the total for it, or choose among the rows with where=."
    )


def _up_to_the_next(starts: Column, opens: Sequence[float]) -> list[Period]:
    rows = sorted(range(len(opens)), key=opens.__getitem__)
    for before, after in pairwise(rows):
        if opens[before] == opens[after]:
            raise starts.refusal(after, _overlap(starts, before))
    closes = [*(opens[row] for row in rows[1:]), math.inf]
    return [Period(opens[row], close, row) for row, close in zip(rows, closes, strict=True)]


def _clock_periods(
    sheet_clock: SheetClock, starts: Column, ends: Column | None, per_day: int | None
) -> tuple[list[int], list[int] | None]:
    opens = sheet_clock.leading_stamps(starts)
    dated = opens[0].day is not None
    if sheet_clock.zero is None:
        sheet_clock.start_at(min(opens[:: per_day or 1], key=_instant) if dated else opens[0])
    sheet_clock.check_placeable(starts, opens)
    closes = None if ends is None else sheet_clock.stamps(ends)
    if ends is not None and closes is not None:
        sheet_clock.check_placeable(ends, closes)
    if not dated:
        opens = _through_one_day(starts, opens, closes, sheet_clock.origin.day or 0)
    elif per_day is not None:
        undated = [stamp._replace(day=None) for stamp in opens[:per_day]]
        first = _through_one_day(starts, undated, closes, 0)
        later = [stamp.day or 0 for stamp in first] * (len(opens) // per_day)
        opens = [s.on((s.day or 0) + days) for s, days in zip(opens, later, strict=True)]
    if ends is None or closes is None:
        return list(map(sheet_clock.ticks, opens)), None
    closes = [period_end(ends, row, start, closes[row]) for row, start in enumerate(opens)]
    return list(map(sheet_clock.ticks, opens)), list(map(sheet_clock.ticks, closes))


def _instant(stamp: WallTime) -> int:
    return stamp.wall - (stamp.zone or 0)


def _through_one_day(
    starts: Column, opens: Sequence[WallTime], closes: Sequence[WallTime] | None, day: int
) -> list[WallTime]:
    """Times of day run down the sheet from ``day``, and past midnight at most once."""
    dated = [opens[0].on(day)]
    for row in range(1, len(opens)):
        before = dated[-1]
        start = following(opens[row], before)
        free_from = following(closes[row - 1], before) if closes else before
        went_back = start.day != before.day
        if start.wall - dated[0].wall >= DAY or (
            went_back and start.wall - free_from.wall > OVERNIGHT
        ):
            raise starts.refusal(
                row,
                f"overlaps an earlier period, or is out of order after {starts.shown(row - 1)}. "
                "List each period once, in order, with AM and PM or on the 24-hour clock. For "
                "more than one day, name a column of dates with date=, and for more than one "
                "place, choose its rows with where=.",
            )
        dated.append(start)
    return dated


def period_end(ends: Column, row: int, start: WallTime, end: WallTime) -> WallTime:
    if end.day is None and start.doubtful and end.doubtful and end.clock < start.clock:
        raise ends.refusal(
            row,
            "could end in the afternoon or after midnight. Write AM or PM, or count on: 13:00 "
            "is 1 PM, and 25:00 is 1 AM on the next day.",
        )
    return following(end, start)


def _without_last_minute_gaps(periods: list[Period], sheet_clock: SheetClock) -> list[Period]:
    """A period written as 06:00-06:59 includes its last minute."""

    def shortfall(period: Period) -> int:
        end = sheet_clock.origin.clock + period.end
        return next((step for step in (MINUTE, SECOND) if (end + step) % (5 * MINUTE) == 0), 0)

    closed = [period._replace(end=period.end + shortfall(period)) for period in periods]
    throughout = all(map(shortfall, periods))
    if throughout and all(before.end <= after.start for before, after in pairwise(closed)):
        return closed
    last = closed[-1]
    ends_at_midnight = (sheet_clock.origin.clock + last.end) % DAY == 0
    return [*periods[:-1], last] if ends_at_midnight else periods


def split_labels(column: Column) -> tuple[Column, Column | None]:
    """The starts and ends of a column of labels, or the column itself if it has starts only."""
    parts = column.read(_split)
    sizes = list(map(len, parts))
    usual = 2 if sizes.count(2) >= sizes.count(1) else 1
    for index, size in enumerate(sizes):
        if size != usual:
            like, example = (
                "a start and an end" if usual == 2 else "only a start",
                sizes.index(usual),
            )
            raise column.refusal(
                index,
                f"should have {like}, like {column.shown(example)} in {column.table.row(example)}. "
                "Write every period in one way, or delete the row.",
            )
    if usual == 1:
        return column, None
    starts, ends = zip(*parts, strict=True)
    return column.holding(starts), column.holding(ends)


def _split(cell: Any) -> tuple[Any, ...]:
    if not isinstance(cell, str) or len(cell) > LONGEST_TEXT:
        return (cell,)
    text = plain(cell)
    match = _CLEAR_RANGE.fullmatch(text)
    if match is None and not _WITH_ZONE.fullmatch(text):
        match = _HYPHEN_RANGE.fullmatch(text)
    if match is None:
        return (cell,)
    start, end = match[1].strip(), match[2].strip()
    return _with_half(start, end), end


def _with_half(start: str, end: str) -> str:
    """In 6-7AM and 11-1PM, the start is the last such time before the end."""
    first, last = _HALF_LEFT_OUT.fullmatch(start), _WITH_HALF.fullmatch(end)
    if not (first and last):
        return start
    same_half = (int(first[1]) % 12, first[2] or "00") < (int(last[1]) % 12, last[2] or "00")
    return start + ("AM" if (last[3] in "aA") == same_half else "PM")
