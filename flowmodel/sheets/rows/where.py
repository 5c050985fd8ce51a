"""Choosing rows by what they hold, as ``where=`` does."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any

from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.inputs.tables.table import Column, Table
from flowmodel.sheets.cells.other_columns import attribute_values, holds_codes, loosely

Where = Mapping[str, Any] | None


def columns_tested(argument: str, where: Where) -> list[str]:
    if values.is_empty(where):
        return []
    names = list(values.mapping(argument, where, '{"Hall": "North"}'))
    for name in names:
        values.text(f"Each key of {argument}", name)
    return names


def chosen_rows(table: Table, where: Where, decimal: str | None) -> Table:
    if not where:
        return table
    rows = [row for row, fits in enumerate(fitting(table, "where", where, decimal)) if fits]
    if not rows:
        raise ModelError(f"{table.source} has no row that fits all of where={brief(dict(where))}.")
    return replace(table.take(rows), whole=table)


def fitting(
    table: Table, argument: str, where: Mapping[str, Any], decimal: str | None
) -> list[bool]:
    tests = [holding(table[name], argument, wanted, decimal) for name, wanted in where.items()]
    return list(map(all, zip(*tests, strict=True)))


def holding(column: Column, argument: str, wanted: Any, decimal: str | None) -> list[bool]:
    """Whether each cell is the wanted value, or one of a list. Each must be there somewhere."""
    several = hasattr(wanted, "__iter__") and not isinstance(wanted, str)
    given = values.items(argument, wanted) if several else (wanted,)
    as_text = holds_codes(column)
    cells = _comparable(column, decimal, as_text)
    typed = ["" if value is None else value for value in given]
    sought = _comparable(replace(column, cells=typed, written=typed), decimal or ".", as_text)
    present = dict(zip(cells, column.cells, strict=True))
    for value, form in zip(given, sought, strict=True):
        if form not in present:
            raise ModelError(
                f'{column.table.source}: {argument}= asks for {brief(value)} in "{column.name}", '
                f"which no row has. Use one of {listed(map(str, present.values()), 30)}."
            )
    return list(map(set(sought).__contains__, cells))


def _comparable(column: Column, decimal: str | None, as_text: bool) -> list[Any]:
    """Cells in a form in which those that people take as the same are equal."""
    return list(map(_form, attribute_values(column, decimal, as_text=as_text)))


def _form(value: Any) -> Any:
    if isinstance(value, bool) or values.is_number(value):
        return "" if math.isnan(value) else value
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        text = str(value)
        return text.removesuffix(":00") if text.count(":") == 2 else text
    return loosely(str(value))
