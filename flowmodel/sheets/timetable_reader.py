"""A timetable, as an arrival pattern."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from flowmodel import limits
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.patterns import At
from flowmodel.inputs.tables.header import column_names, key
from flowmodel.inputs.tables.table import Column
from flowmodel.sheets.cells.dates import day_column
from flowmodel.sheets.cells.numerals import Numbers, read_or_zero
from flowmodel.sheets.cells.other_columns import chosen_attributes, read_attributes, unnamed_columns
from flowmodel.sheets.cells.row_times import event_times
from flowmodel.sheets.cells.sheet_clock import Meaning, SheetClock, StartTime
from flowmodel.sheets.rows.sources import Source, read_rows
from flowmodel.sheets.rows.where import Where


def read_arrivals(
    source: Source,
    *,
    time: str,
    time_unit: str | None = None,
    start_time: StartTime = None,
    group: str | Mapping[str, Sequence[str]] | None = None,
    attributes: Sequence[str] | None = None,
    where: Where = None,
    date: str | None = None,
    numbers: Meaning = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> At:
    """Read a timetable, with a row for each arrival.

    Args:
        source: The path of a CSV, .xlsx, .xlsm, .xls or .ods file, or a pandas table.
        time: The column of times. Rows may be in any order, and equal times keep theirs.
        time_unit: The model's, such as "min". It is always needed.
        start_time: The model's: the moment of time 0. Clock times and dates need it.
        group: The column of how many arrive together. Where each kind has a column, name an
            attribute and those columns: with ``{"kind": ["Residents", "Visitors"]}``, each
            entity's ``kind`` is the name of the column that counted it.
        attributes: The columns to keep as attributes, under the names as given here. By default
            all the others are kept, named in lower case. Dates become model times, as a due date
            must be, and lengths of time such as 0:30:00 become numbers in the model's unit.
        where: Read only the rows that have these values, as in ``{"Berth": "East"}``. A list
            stands for any of its values.
        date: A separate column of dates or weekdays.
        numbers: What a time means that is a plain number: a unit such as "min" for the time
            since time 0, "hour of day" for 14.5, "hhmm" for 1430, "hh.mm" for 14.30 and
            14.30.05, or "excel" for Excel's dates, such as 46083.25.
        day_first: Whether 02/03/2026 is in March, if no row shows it.
        decimal: The decimal mark, "." or ",", if no number shows it.
        sheet: Which sheet of a workbook to read, if several have the columns. With "all", a
            sheet that is named by a date gives that date to its times of day.
        encoding: That of a CSV file.

    Returns:
        The pattern for an Arrivals.
    """
    kind, counted = _group_columns(group)
    used = [*column_names({"time": time}, date=date), *counted]
    names = [*used, *chosen_attributes(attributes)]
    table = read_rows(source, sheet, encoding, names, [time], counted, where, decimal)
    came, days = table[time], day_column(table, date)
    sheet_clock = SheetClock([came], days, time_unit, start_time, numbers, day_first, decimal)
    [found] = event_times(sheet_clock, [came], unnamed_columns(table, attributes, used))
    if found.min() < 0:
        raise sheet_clock.before_zero(came, int((found < 0).argmax()))
    times = found.tolist()
    sizes = _sizes([table[name] for name in counted], decimal, blanks=kind is not None)
    columns = read_attributes(table, attributes, used, decimal, sheet_clock)
    if kind is None:
        pattern = At(times, groups=sizes[0] if sizes else None, attributes=columns or None)
    else:
        pattern = _by_kind(times, kind, dict(zip(counted, sizes, strict=True)), columns)
    return sheet_clock.sheet_time.attach(pattern)


def _group_columns(group: object) -> tuple[str | None, list[str]]:
    """The attribute that tells the columns of group sizes apart, if any, and those columns."""
    if group is None or isinstance(group, str):
        return None, column_names({}, group=group)
    if isinstance(group, Mapping) and len(group) == 1:
        [(kind, names)] = group.items()
        if isinstance(names, list | tuple) and len(set(map(key, names))) == len(names) > 0:
            values.text("The attribute that group names", kind)
            return kind, [column_names({"Each of group's columns": name})[0] for name in names]
    expected = 'a column, or an attribute and its columns, as in {"kind": ["Adults", "Children"]}'
    raise values.refusal("group", expected, group)


def _sizes(columns: Sequence[Column], decimal: str | None, blanks: bool) -> list[list[Any]]:
    size = partial(Numbers(columns, decimal).whole, most=limits.ENTITIES_PER_BLOCK)
    for column in columns:
        column.check_not_merged()
    return [read_or_zero(column, size) if blanks else column.read(size) for column in columns]


def _by_kind(
    times: Sequence[float],
    attribute: str,
    sizes: Mapping[str, Sequence[int]],
    columns: Mapping[str, Sequence[Any]],
) -> At:
    if attribute in columns:
        raise ModelError(
            f'group= sets the attribute "{attribute}", and so does a column. Use another name in '
            "group=, or list the columns to keep with attributes=."
        )
    groups = [(row, kind) for row in range(len(times)) for kind in sizes if sizes[kind][row]]
    attributes = {name: [cells[row] for row, _ in groups] for name, cells in columns.items()}
    return At(
        [times[row] for row, _ in groups],
        groups=[sizes[kind][row] for row, kind in groups],
        attributes={**attributes, attribute: [kind for _, kind in groups]},
    )
