"""A timetable, as an arrival pattern."""

from __future__ import annotations

from collections.abc import Sequence

from flowmodel import limits
from flowmodel.inputs.patterns import At
from flowmodel.inputs.tables.header import Wanted, column_names
from flowmodel.sheets.attributes import chosen_attributes, read_attributes, unnamed_columns
from flowmodel.sheets.events import event_times
from flowmodel.sheets.numbers import whole_numbers
from flowmodel.sheets.sources import Source, read_table
from flowmodel.sheets.timeline import Meaning, StartTime, Timeline


def read_arrivals(
    source: Source,
    *,
    time: str,
    time_unit: str | None = None,
    start_time: StartTime = None,
    group: str | None = None,
    attributes: Sequence[str] | None = None,
    date: str | None = None,
    numbers: Meaning = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> At:
    """Read a row for each arrival, from CSV, Excel or a pandas table.

    ``time`` names the column of times. Rows may be in any order, and equal times keep theirs.
    ``group`` names a column of how many arrive together. The other columns become attributes,
    named in lower case, unless ``attributes`` lists those to keep.

    ``time_unit`` and ``start_time`` are the model's. The first is always needed, and clock times
    need both. The remaining arguments are those of ``read_schedule``.
    """
    used = column_names({"time": time}, group=group, date=date)
    table = read_table(source, Wanted([*used, *chosen_attributes(attributes)]), sheet, encoding)
    timeline = Timeline(
        [table[time]],
        None if date is None else table[date],
        time_unit=time_unit,
        start_time=start_time,
        numbers=numbers,
        day_first=day_first,
        decimal=decimal,
    )
    [times] = event_times(timeline, [table[time]], unnamed_columns(table, attributes, used))
    most = limits.ENTITIES_PER_BLOCK
    groups = None if group is None else whole_numbers(table[group], decimal, most)
    columns = read_attributes(table, attributes, used, decimal)
    return timeline.sheet_time.attach(At(times, groups=groups, attributes=columns or None))
