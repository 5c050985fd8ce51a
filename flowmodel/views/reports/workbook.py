"""Writes tables as an Excel workbook."""

from __future__ import annotations

from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from flowmodel.analysis.advice.decision import Decision
from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.results import Results
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.files import FilePath, replacing
from flowmodel.views.reports.cells import cell
from flowmodel.views.reports.inputs import shown_attributes
from flowmodel.views.reports.markup import check_path
from flowmodel.views.reports.workbook_tables import tables

#: Excel's limits for a sheet. The heading takes one more row.
MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
_WIDEST, _ROWS_MEASURED = 90, 200

_FIXES = {
    "Entities": "Write this one with entities().to_csv(path), or use a shorter time.",
    "Visits": "Write this one with visits().to_csv(path), or use a shorter time.",
    "By period": "Write this one with by_period().to_csv(path), or use a longer period=.",
}


def write_workbook(
    subject: Results, path: FilePath, goal: Any, within: float | None, attributes: Any = None
) -> None:
    """Write a run, an observed log, replications, a comparison or a sweep."""
    check_path("to_excel", path, ".xlsx")
    _check_records(subject)
    if not subject.scenarios and (goal, within) != (None, None):
        raise ModelError("to_excel: goal= and within= are for a model's results. Leave them out.")
    decision = Decision(subject, goal, within) if subject.scenarios else None
    sheets = {}
    for name, table in tables(subject, decision, shown_attributes(subject, attributes)):
        sheets[name] = _flat(table)
        _check_size(name, *sheets[name].shape)
    with replacing(path) as scratch, scratch.open("wb") as file:
        book = Workbook(write_only=True)
        book.properties.creator = "flowmodel"
        try:
            for name, table in sheets.items():
                _write_sheet(book.create_sheet(name), table)
        finally:
            # Only saving makes openpyxl close and remove its own temporary files.
            book.save(file)


def _check_records(subject: Results) -> None:
    """Refuse the longest table before any is built."""
    if isinstance(subject, SimulatedFlow):
        if subject.snapshot.recorded:
            also = " For the summary alone, run again with the same seed and record=False."
            _check_size("Visits", len(subject.recorded.visit_rows), 1, also)
    elif isinstance(subject, RunOrLog):
        _check_size("Entities", len(subject.stays(SYSTEM)), 1)


def _check_size(name: str, rows: int, columns: int, also: str = "") -> None:
    if rows > MOST_ROWS:
        fix = _FIXES.get(name, "Use fewer scenarios, replications or periods.")
        raise ModelError(
            f'to_excel: the sheet "{name}" would have {rows:,} rows, and Excel holds '
            f"{MOST_ROWS:,}. {fix}{also}"
        )
    if columns > MOST_COLUMNS:
        raise ModelError(
            f'to_excel: the sheet "{name}" would have {columns:,} columns, and Excel holds '
            f"{MOST_COLUMNS:,}. Use fewer attributes or measures."
        )


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """With a named index as columns, and with local times, since Excel knows no time zones."""
    flat = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    names = list(map(str, flat.columns))
    for place, dtype in enumerate(flat.dtypes):
        if isinstance(dtype, pd.DatetimeTZDtype):
            flat.isetitem(place, flat.iloc[:, place].dt.tz_localize(None).array)
            names[place] += f" ({dtype.tz})"
    return flat.set_axis(names, axis="columns")


def _write_sheet(sheet: Any, table: pd.DataFrame) -> None:
    for place, name in enumerate(table.columns):
        width = _width(name, table.iloc[:_ROWS_MEASURED, place])
        sheet.column_dimensions[get_column_letter(place + 1)].width = width
    sheet.freeze_panes = "A2"
    heading = [cell(sheet, name) for name in table.columns]
    for each in heading:
        each.font = Font(name="Calibri", size=11, bold=True)
    sheet.append(heading)
    is_prose = sheet.title == "About"
    if not is_prose:
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(heading))}{len(table) + 1}"
    for row in table.itertuples(index=False, name=None):
        cells = [cell(sheet, value) for value in row]
        for each in cells if is_prose else ():
            each.alignment = Alignment(wrap_text=True, vertical="top")
        sheet.append(cells)


def _width(name: str, column: pd.Series[Any]) -> float:
    letters = (10 if isinstance(value, float) else len(str(value)) for value in column)
    return min(max(len(name) + 2, *letters, 6) + 2, _WIDEST)
