"""A sheet of those who are there at time 0, as a model's start."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.needs import Needs
from flowmodel.inputs.present import Present
from flowmodel.inputs.tables.header import column_names
from flowmodel.sheets.cells.dates import day_column
from flowmodel.sheets.cells.lengths import read_durations
from flowmodel.sheets.cells.numerals import blanked
from flowmodel.sheets.cells.other_columns import (
    chosen_attributes,
    read_attributes,
    read_names,
    unnamed_columns,
)
from flowmodel.sheets.cells.row_times import event_times
from flowmodel.sheets.cells.sheet_clock import Meaning, SheetClock, StartTime
from flowmodel.sheets.rows.sources import Source, read_rows
from flowmodel.sheets.rows.where import Where

_HOLDING = '{"stay": {beds: 1}}'


def read_census(
    source: Source,
    *,
    since: str,
    component: str | None = None,
    into: str | None = None,
    time_unit: str | None = None,
    start_time: StartTime = None,
    remaining: str | None = None,
    unit: str | None = None,
    holding: Mapping[str, Needs] | None = None,
    attributes: Sequence[str] | None = None,
    where: Where = None,
    date: str | None = None,
    numbers: Meaning = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> dict[str, Present]:
    """Read who is there at time 0, with a row for each.

    Args:
        source: The path of a CSV, .xlsx, .xlsm, .xls or .ods file, or a pandas table.
        since: The column of times at which they came in, at or before time 0. A time of day
            with no date must be in the 12 hours before it, or earlier on the same day.
        component: The column that names the component in which each is.
        into: In place of that column, the name of the component in which they all are.
        time_unit: The model's, such as "min". It is always needed.
        start_time: The model's: the moment of time 0. Clock times and dates need it.
        remaining: A column of the time that each has left in a Process. A blank is drawn.
        unit: That of ``remaining``, such as "h", or "h:mm" if it is written like 4:30.
        holding: By component, what each one in it holds, where the model leaves that open, as in
            ``{"stay": {beds: 1}}``. A ``By`` makes it depend on a column.
        attributes: The columns to keep as attributes, as in ``read_arrivals``.
        where: Read only the rows that have these values, as in ``{"Site": "North"}``. A list
            stands for any of its values.
        date: A separate column of dates.
        numbers: What a time means that is a plain number: a unit such as "min" for the time
            since time 0, "hour of day" for 14.5, "hhmm" for 1430, "hh.mm" for 14.30 and
            14.30.05, or "excel" for Excel's dates, such as 46083.25.
        day_first: Whether 02/03/2026 is in March, if no row shows it.
        decimal: The decimal mark, "." or ",", if no number shows it.
        sheet: Which sheet of a workbook to read, if several have the columns, or "all".
        encoding: That of a CSV file.

    Returns:
        A ``Present`` for each component, for a Model's ``initial``.
    """
    if (component is None) == (into is None):
        raise ModelError(
            "Say where they are: with component=, the column that names each one's component, "
            "or with into=, the name of the component in which they all are. Give one of the two."
        )
    held = {} if values.is_empty(holding) else values.mapping("holding", holding, _HOLDING)
    for name in held:
        if not isinstance(name, str):
            raise values.refusal("holding: each key", f"a component's name, as in {_HOLDING}", name)
    used = column_names({"since": since}, component=component, remaining=remaining, date=date)
    names = [*used, *chosen_attributes(attributes)]
    table = read_rows(source, sheet, encoding, names, [since], [], where, decimal)
    came, days = table[since], day_column(table, date)
    sheet_clock = SheetClock([came], days, time_unit, start_time, numbers, day_first, decimal)
    unnamed = unnamed_columns(table, attributes, used)
    [times] = event_times(sheet_clock, [came], unnamed, past=True)
    if times.max() > 0:
        fix = "Write a time before it as a negative number." * sheet_clock.elapsed or (
            "Use a later start_time or, for one who is yet to come, read_arrivals."
        )
        raise came.refusal(int((times > 0).argmax()), f"is after time 0. {fix}")
    columns = read_attributes(table, attributes, used, decimal, sheet_clock)
    left = [math.nan] * len(table)
    if remaining is not None:
        left = read_durations(blanked(table[remaining]), unit, sheet_clock.unit_seconds, decimal)
    places: dict[str, list[int]] = {}
    if component is None:
        values.text("into", into)
    for row, name in enumerate(
        read_names(table[component]) if component else [str(into)] * len(table)
    ):
        places.setdefault(name, []).append(row)

    def present(place: str, rows: list[int]) -> Present:
        known = [None if math.isnan(left[row]) else left[row] for row in rows]
        own = {name: [cells[row] for row in rows] for name, cells in columns.items()}
        return Present(
            times[rows].tolist(),
            attributes=own or None,
            remaining=None if set(known) == {None} else known,
            holding=held.get(place),
        )

    attach = sheet_clock.sheet_time.attach
    return {name: attach(present(name, rows)) for name, rows in places.items()}
