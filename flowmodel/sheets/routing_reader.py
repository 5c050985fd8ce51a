"""A sheet with a row for each step of each kind of job, as a Routing."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

from flowmodel.inputs.routing import Routing
from flowmodel.inputs.sheet_time import SheetTime
from flowmodel.inputs.tables.header import column_names, is_blank, tidy
from flowmodel.inputs.tables.table import BadCell, Column
from flowmodel.sheets.cells.lengths import read_durations
from flowmodel.sheets.cells.numerals import Numbers
from flowmodel.sheets.cells.other_columns import attribute_values, holds_codes, loosely, read_names
from flowmodel.sheets.cells.sheet_clock import StartTime, checked_unit
from flowmodel.sheets.rows.sources import Source, read_rows
from flowmodel.sheets.rows.where import Where


def read_routing(
    source: Source,
    *,
    attribute: str,
    station: str,
    time: str,
    step: str | None = None,
    unit: str | None = None,
    time_unit: str | None = None,
    start_time: StartTime = None,
    where: Where = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Routing:
    """Read the routings of a Shop, with a row for each step of each kind of job.

    Args:
        source: The path of a CSV, .xlsx, .xlsm, .xls or .ods file, or a pandas table.
        attribute: The column of kinds. In lower case it names the jobs' attribute, as it does in
            ``read_arrivals``.
        station: The column of stations.
        time: The column of the time that each step takes.
        step: The column of numbers that put each kind's steps in order, such as 10 or OP10. By
            default they are in the order of the rows.
        unit: That of the times, such as "min", or "h:mm" or "m:ss" if they are written like 4:30.
        time_unit: The model's, such as "min". It is always needed.
        start_time: Taken so that all readers can be given the same clock. It changes nothing.
        where: Read only the rows that have these values, as in ``{"Plant": "North"}``. A list
            stands for any of its values.
        decimal: The decimal mark, "." or ",", if no number shows it.
        sheet: Which sheet of a workbook to read, if several have the columns, or "all".
        encoding: That of a CSV file.
    """
    used = column_names({"attribute": attribute, "station": station, "time": time}, step=step)
    table = read_rows(source, sheet, encoding, used, [step] if step else [], [time], where, decimal)
    seconds = checked_unit(table.source, time_unit)
    column = table[attribute]
    for row in (row for row, cell in enumerate(column.cells) if is_blank(cell)):
        raise column.refusal(row, "is blank. Write the kind in every row of its routing.")
    kinds: dict[Any, list[int]] = {}
    for row, kind in enumerate(attribute_values(column, decimal, as_text=holds_codes(column))):
        kinds.setdefault(kind, []).append(row)
    spellings: dict[str, int] = {}
    for kind, (row, *_) in kinds.items():
        if isinstance(kind, str) and (first := spellings.setdefault(loosely(kind), row)) != row:
            fault = f"is spelled {column.shown(first)} in {table.row(first)}."
            raise column.refusal(row, f"{fault} Write each kind in one way.")
    if step is not None:
        _sort(kinds, table[step], decimal)
    stations = read_names(table[station])
    times = read_durations(table[time], unit, seconds, decimal, blank=...)
    steps = {kind: [(stations[row], times[row]) for row in rows] for kind, rows in kinds.items()}
    return SheetTime(table.source, str(time_unit), None).attach(Routing(tidy(attribute), steps))


def _sort(kinds: dict[Any, list[int]], column: Column, decimal: str | None) -> None:
    numbers = Numbers([column], decimal)

    def number(cell: Any) -> float:
        if numbers.value(cell) is not None:
            return numbers.finite(cell)
        if match := re.fullmatch(r"\D*(\d{1,9})\s*", str(cell)):
            return int(match[1])
        raise BadCell("is not the number of a step. Write it like 10 or OP10.")

    steps = column.read(number)
    for rows in kinds.values():
        rows.sort(key=steps.__getitem__)
        for before, after in pairwise(rows):
            if steps[before] == steps[after]:
                raise column.refusal(
                    after,
                    f"is also the step of {column.table.row(before)}, for the same kind. Give "
                    "each step its own number, or choose among the rows with where=.",
                )
