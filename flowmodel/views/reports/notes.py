"""The analyst's own text, figures and tables in a page."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from flowmodel.inputs import values
from flowmodel.views.reports import markup, pictures
from flowmodel.views.reports.amounts import plain_number


def shown(notes: Any) -> str:
    """``notes`` is as in ``report``."""
    if isinstance(notes, Mapping):
        return "".join(markup.section(str(name), shown(each)) for name, each in notes.items())
    if isinstance(notes, list | tuple):
        # A plot in two parts gives two axes of one figure.
        whole = (each.figure.figure if isinstance(each, Axes) else each for each in notes)
        return "".join(map(shown, {id(each): each for each in whole}.values()))
    if isinstance(notes, str):
        return "".join(markup.text("p", part) for part in re.split(r"\n\s*\n", notes.strip()))
    if isinstance(notes, Axes | Figure):
        return pictures.own(notes.figure.figure)
    if isinstance(notes, pd.DataFrame | pd.Series):
        return markup.table(_table(notes))
    if notes is None:
        return ""
    expected = "text, a matplotlib Figure or Axes, a pandas table, or a list or dict of these"
    raise values.refusal("report: notes", expected, notes)


def _table(given: pd.DataFrame | pd.Series[Any]) -> markup.PageTable:
    head = pd.DataFrame(given).head(markup.MOST_ROWS)
    is_counter = pd.api.types.is_integer_dtype(head.index) and not head.index.name
    flat = head.reset_index(drop=is_counter, allow_duplicates=True)
    rows = [list(map(_words, row)) for row in flat.itertuples(index=False, name=None)]
    note = f"The first {len(head):,} rows of {len(given):,}." * (len(given) > len(head))
    return markup.PageTable(list(map(_words, flat.columns)), rows, note=note)


def _words(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_words, value))
    return plain_number(value) if isinstance(value, float) else str(value)
