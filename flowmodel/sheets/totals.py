"""Holding a sheet's totals against its rows, which shows a row that was lost or mistyped."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from flowmodel.inputs.tables.table import BadCell, Column, Unsaved
from flowmodel.sheets.numbers import Numbers


def check_total(
    column: Column, data: Sequence[int], totals: Sequence[int], decimal: str | None
) -> None:
    """Each total must be that of the whole column, or of the rows just above or just below it."""
    faults = []
    # A total is often the only number large enough for a separator, so try it both ways.
    for mark in [decimal] if decimal else [",", "."] if column.table.any_locale else [".", ","]:
        with suppress(BadCell):
            faults.append(_fault(column, Numbers([column], mark), data, totals))
    if faults and faults[0] and all(faults):
        row, found = faults[0]
        raise column.refusal(
            row,
            f"is given as a total, but its rows add up to {found:.12g}. Look for a row that is "
            "missing or mistyped, or delete the total.",
        )


def _fault(
    column: Column, numbers: Numbers, data: Sequence[int], totals: Sequence[int]
) -> tuple[int, float] | None:
    """The first total that is wrong, and the sum that it should be."""
    if any(isinstance(column.cells[row], Unsaved) for row in data):
        return None
    amounts = [numbers.value(column.cells[row]) or 0.0 for row in data]
    sums, step = list(accumulate(amounts, initial=0.0)), _rounding(amounts)
    cuts = [0, *(bisect(data, row) for row in totals), len(data)]
    for index, row in enumerate(totals):
        stated = numbers.value(column.cells[row])
        before, here, after = cuts[index : index + 3]
        spans = [(before, here), (0, here), (here, after), (0, len(data))]
        found = [(sums[end] - sums[start], end - start) for start, end in spans if end > start]
        if stated is not None and not any(
            math.isclose(stated, each, abs_tol=step * (count + 1) / 2) for each, count in found
        ):
            return row, found[0][0]
    return None


def _rounding(amounts: Sequence[float]) -> float:
    """The step to which these numbers may have been rounded. Whole numbers are taken as exact."""
    places = next((n for n in range(9) if all(round(each, n) == each for each in amounts)), 9)
    return 10.0**-places if places else 0
