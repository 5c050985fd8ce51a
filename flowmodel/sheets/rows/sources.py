"""The one way in for a table: a CSV file, a workbook or a pandas table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time
from itertools import chain
from typing import Any, TypeAlias

import pandas as pd

from flowmodel.errors import ModelError, brief
from flowmodel.files import FilePath
from flowmodel.inputs.tables import sizes
from flowmodel.inputs.tables.csv_file import read_csv
from flowmodel.inputs.tables.header import Wanted
from flowmodel.inputs.tables.paths import WORKBOOKS, checked_path
from flowmodel.inputs.tables.table import Table
from flowmodel.sheets.rows.data_rows import body
from flowmodel.sheets.rows.where import Where, chosen_rows, columns_tested

Source: TypeAlias = "FilePath | pd.DataFrame | pd.Series[Any]"

_DAY_ZERO = datetime(1899, 12, 31)


def read_rows(
    source: Source,
    sheet: str | None,
    encoding: str,
    names: Sequence[str],
    times: Sequence[str],
    amounts: Sequence[str],
    where: Where,
    decimal: str | None,
) -> Table:
    """The rows of data that fit ``where``. ``times`` and ``amounts`` are among the ``names``."""
    wanted = Wanted(list(dict.fromkeys([*names, *columns_tested("where", where)])))
    table = read_table(source, wanted, sheet, encoding)
    table = body(table, [table[n] for n in times], [table[n] for n in amounts], decimal)
    return chosen_rows(table, where, decimal)


def read_table(source: Source, wanted: Wanted, sheet: str | None, encoding: str) -> Table:
    """A table with the wanted columns and at least one row."""
    if isinstance(source, pd.Series):
        source = source.to_frame()
    path = None if isinstance(source, pd.DataFrame) else checked_path(source, sizes.SHEET)
    if path is not None and path.suffix.lower() in WORKBOOKS:
        from flowmodel.sheets.workbooks.workbook_table import read_workbook

        table = read_workbook(path, wanted, sheet)
    elif sheet is not None:
        raise ModelError("sheet= is for a workbook. Leave it out.")
    elif path is not None:
        table = _joined(list(read_csv(path, wanted, encoding, sizes.SHEET)))
    else:
        assert isinstance(source, pd.DataFrame)
        table = _from_pandas(source, wanted)
    if not len(table):
        raise ModelError(f"{table.source} has no rows below its header. Add at least one.")
    return table


def _joined(pieces: list[Table]) -> Table:
    columns = zip(*(piece.cells for piece in pieces), strict=True)
    return replace(
        pieces[0],
        numbers=[number for piece in pieces for number in piece.numbers],
        cells=[list(chain.from_iterable(parts)) for parts in columns],
    )


def _from_pandas(frame: pd.DataFrame, wanted: Wanted) -> Table:
    source = "The table"
    sizes.check(source, len(frame), sizes.SHEET.rows, "rows")
    sizes.check(source, frame.shape[1], sizes.COLUMNS, "columns")
    sizes.check(source, frame.size, sizes.SHEET.cells, "cells")
    labels = frame.index.tolist()
    # After a groupby, resample or set_index, the times are in the index.
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None:
        frame = frame.rename_axis("index")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    header = list(frame.columns)
    if wanted.position([header]) is None:
        raise wanted.refusal(source, [header])
    rows = frame.astype(object).to_numpy(na_value="").tolist()
    table = Table.of(
        source, header, enumerate(rows), row_name=lambda n: f"index {brief(labels[n])}"
    )
    return replace(table, cells=list(map(_with_days_counted, table.cells)))


def _with_days_counted(cells: Sequence[Any]) -> Sequence[Any]:
    """Among a workbook's times of day, pandas gives 24:30 as half past midnight on 1900-01-01."""
    if time not in set(map(type, cells)):
        return cells
    return [
        cell.replace(tzinfo=None) - _DAY_ZERO
        if isinstance(cell, datetime) and cell.year == 1900
        else cell
        for cell in cells
    ]
