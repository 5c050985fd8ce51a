"""The periods of a schedule, in order and relative to time 0."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from flowmodel.inputs.tables.table import Column
from flowmodel.sheets.stamps import DAY, MINUTE, SECOND, Stamp
from flowmodel.sheets.timeline import OVERNIGHT, Timeline, following


class Period(NamedTuple):
    """In the timeline's ticks. The last one's end is infinite if the sheet gives only starts."""

    start: float
    end: float
    row: int


def read_periods(
    timeline: Timeline, starts: Column, ends: Column | None, per_day: int | None
) -> list[Period]:
    """In a grid, each day has ``per_day`` rows, which run on from its date."""
    opens: Sequence[float]
    closes: Sequence[float] | None
    if timeline.elapsed:
        opens = timeline.elapsed_times(starts)
        closes = None if ends is None else timeline.elapsed_times(ends)
    else:
        opens, closes = _clock_periods(timeline, starts, ends, per_day)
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
    return periods if timeline.elapsed else _without_last_minute_gaps(periods, timeline)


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
    timeline: Timeline, starts: Column, ends: Column | None, per_day: int | None
) -> tuple[list[int], list[int] | None]:
    opens = timeline.leading_stamps(starts)
    dated = opens[0].day is not None
    if timeline.zero is None:
        timeline.start_at(min(opens[:: per_day or 1], key=_instant) if dated else opens[0])
    timeline.check_placeable(starts, opens)
    closes = None if ends is None else timeline.stamps(ends)
    if ends is not None and closes is not None:
        timeline.check_placeable(ends, closes)
    if not dated:
        opens = _through_one_day(starts, opens, closes, timeline.origin.day or 0)
    elif per_day is not None:
        undated = [stamp._replace(day=None) for stamp in opens[:per_day]]
        first = _through_one_day(starts, undated, closes, 0)
        later = [stamp.day or 0 for stamp in first] * (len(opens) // per_day)
        opens = [s.on((s.day or 0) + days) for s, days in zip(opens, later, strict=True)]
    if ends is None or closes is None:
        return list(map(timeline.ticks, opens)), None
    closes = [_end(ends, row, start, closes[row]) for row, start in enumerate(opens)]
    return list(map(timeline.ticks, opens)), list(map(timeline.ticks, closes))


def _instant(stamp: Stamp) -> int:
    return stamp.wall - (stamp.zone or 0)


def _through_one_day(
    starts: Column, opens: Sequence[Stamp], closes: Sequence[Stamp] | None, day: int
) -> list[Stamp]:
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


def _end(ends: Column, row: int, start: Stamp, end: Stamp) -> Stamp:
    if end.day is None and start.doubtful and end.doubtful and end.clock < start.clock:
        raise ends.refusal(
            row,
            "could end in the afternoon or after midnight. Write AM or PM, or count on: 13:00 "
            "is 1 PM, and 25:00 is 1 AM on the next day.",
        )
    return following(end, start)


def _without_last_minute_gaps(periods: list[Period], timeline: Timeline) -> list[Period]:
    """A period written as 06:00-06:59 includes its last minute."""

    def shortfall(period: Period) -> int:
        end = timeline.origin.clock + period.end
        return next((step for step in (MINUTE, SECOND) if (end + step) % (5 * MINUTE) == 0), 0)

    closed = [period._replace(end=period.end + shortfall(period)) for period in periods]
    throughout = all(map(shortfall, periods))
    if throughout and all(before.end <= after.start for before, after in pairwise(closed)):
        return closed
    last = closed[-1]
    ends_at_midnight = (timeline.origin.clock + last.end) % DAY == 0
    return [*periods[:-1], last] if ends_at_midnight else periods
