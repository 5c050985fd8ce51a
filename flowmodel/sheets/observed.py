"""Reading a log of real visits."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel import limits
from flowmodel.analysis.attributes import Change
from flowmodel.analysis.observed import ObservedFlow
from flowmodel.analysis.stays import Floats, Stays
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.tables.header import Wanted, column_names
from flowmodel.inputs.tables.table import BadCell, Column
from flowmodel.records.totals import RENEGED
from flowmodel.sheets.attributes import chosen_attributes, read_attributes, unnamed_columns
from flowmodel.sheets.events import event_times
from flowmodel.sheets.sources import Source, read_table
from flowmodel.sheets.timeline import Meaning, StartTime, Timeline


def read_observed(
    source: Source,
    *,
    entered: str,
    left: str,
    time_unit: str | None = None,
    start_time: StartTime = None,
    started: str | None = None,
    entity: str | None = None,
    component: str | None = None,
    attributes: Sequence[str] | None = None,
    allow_blanks: bool = False,
    warmup: float = 0,
    until: float | None = None,
    date: str | None = None,
    numbers: Meaning = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> ObservedFlow:
    """Read a row for each real visit into the same figures, tables and plots as a run has.

    ``entered`` and ``left`` name columns of times, and so does ``started``, the start of service,
    which gives the wait. In a log of several stages, ``entity`` and ``component`` name the columns
    that say who was where. With ``allow_blanks``, a blank ``left`` is someone still inside, and a
    blank ``started`` is someone who was never served.

    Figures cover the time from ``warmup`` to ``until``, or to the last time in the log.
    The remaining arguments are those of ``read_arrivals``.
    """
    _check_arguments(entity, component, allow_blanks, warmup, until)
    required = {"entered": entered, "left": left}
    used = column_names(required, started=started, date=date, component=component)
    wanted = Wanted([*used, *column_names({}, entity=entity), *chosen_attributes(attributes)])
    table = read_table(source, wanted, sheet, encoding)
    columns = [table[name] for name in (entered, started, left) if name is not None]
    timeline = Timeline(
        columns,
        None if date is None else table[date],
        time_unit=time_unit,
        start_time=start_time,
        numbers=numbers,
        day_first=day_first,
        decimal=decimal,
    )
    times = np.array(event_times(timeline, columns, unnamed_columns(table, attributes, used)))
    if not allow_blanks:
        _check_filled(columns, times)
    end = float(np.nanmax(times)) if until is None else float(until)
    if end < warmup:
        raise values.refusal("warmup", f"no later than the end, which is {end:g}", warmup)

    rows = np.argsort(times[0], kind="stable")
    rows = rows if until is None else rows[times[0, rows] < until]
    ids = np.arange(1, len(rows) + 1) if entity is None else _ids(table[entity], rows)
    places = None if component is None else _places(table[component])[rows]
    latest, changes = _by_entity(read_attributes(table, attributes, used, decimal), rows, ids)
    return ObservedFlow(
        table.source.replace('"', ""),
        timeline.sheet_time.timescale,
        start=float(warmup),
        end=end,
        rows=_stays(ids, times[:, rows], math.inf if until is None else until, end),
        places=places,
        attributes_by_entity=latest,
        changes=changes,
        rows_beyond=len(table) - len(rows),
    )


def _check_arguments(
    entity: object, component: object, allow_blanks: object, warmup: object, until: object
) -> None:
    if (entity is None) != (component is None):
        raise ModelError(
            "entity= and component= go together, in a log with a row for each stage of a visit. "
            "Give both, or neither."
        )
    values.one_of("allow_blanks", allow_blanks, False, True)
    values.not_negative("warmup", warmup)
    if until is not None:
        values.positive("until", until)


def _check_filled(columns: Sequence[Column], times: Floats) -> None:
    for row, column in np.argwhere(np.isnan(times.T))[:1]:
        meaning = "is still inside" if column == len(columns) - 1 else "was never served"
        raise columns[column].refusal(
            row,
            f"is blank. Fill it in or, if this is someone who {meaning}, use allow_blanks=True.",
        )


def _stays(ids: NDArray[Any], times: Floats, until: float, end: float) -> Stays:
    """``times`` has a row for entering, perhaps one for starting, and one for leaving."""
    entered, left = times[0], np.where(times[-1] < until, times[-1], np.nan)
    wait, flags = np.full(len(ids), np.nan), np.zeros(len(ids), int)
    if len(times) == 3:
        done, unserved = ~np.isnan(left), np.isnan(times[1])
        wait = np.fmin(np.where(unserved, left, times[1]), end) - entered
        flags[done & unserved] = RENEGED
    return Stays(ids, entered, left, wait, flags, np.arange(len(ids)))


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _ids(column: Column, rows: NDArray[Any]) -> NDArray[Any]:
    """Entities are numbered in order of entering, as in a run."""
    names = column.read(_text)
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(names[row], len(numbers) + 1) for row in rows], int)


def _places(column: Column) -> NDArray[Any]:
    known: set[str] = set()

    def place(cell: Any) -> str:
        known.add(name := _text(cell))
        if name == SYSTEM:
            raise BadCell("stands for the whole log. Give the place another name.")
        if len(known) > limits.KINDS:
            raise BadCell(
                f"is past the limit of {limits.KINDS:,} different places. Check that component= "
                "names the right column."
            )
        return name

    return np.array(column.read(place), object)


def _by_entity(
    columns: Mapping[str, Sequence[Any]], rows: NDArray[Any], ids: NDArray[Any]
) -> tuple[dict[int, dict[str, Any]], list[Change]]:
    """Each entity's latest value of each attribute, and the changes. A blank replaces none."""
    attributes: dict[int, dict[str, Any]] = {}
    changes = []
    for visit, (row, entity) in enumerate(zip(rows.tolist(), ids.tolist(), strict=True)):
        known = attributes.setdefault(entity, {})
        for name, cells in columns.items():
            if known.setdefault(name, cell := cells[row]) != cell and cell is not math.nan:
                changes.append((visit, entity, name, known[name]))
                known[name] = cell
    return attributes, changes
