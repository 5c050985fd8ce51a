"""Reading a log of real visits."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flowmodel import limits
from flowmodel.analysis.flows.kinds import Change
from flowmodel.analysis.flows.stays import WAIT_OVER, Stays
from flowmodel.analysis.logs.observed import ObservedFlow
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.sheet_time import SheetTime
from flowmodel.inputs.tables.header import column_names
from flowmodel.inputs.tables.table import BadCell, Column
from flowmodel.records.totals import LOST, RENEGED
from flowmodel.sheets.cells.dates import day_column
from flowmodel.sheets.cells.lengths import read_durations
from flowmodel.sheets.cells.numerals import blanked, plain
from flowmodel.sheets.cells.other_columns import (
    chosen_attributes,
    name_in,
    read_attributes,
    read_names,
    unnamed_columns,
)
from flowmodel.sheets.cells.row_times import event_times
from flowmodel.sheets.cells.sheet_clock import Meaning, SheetClock, StartTime
from flowmodel.sheets.logs.event_rows import EventLog, checked_events
from flowmodel.sheets.logs.visit_rows import (
    DURATIONS,
    TIMES,
    Visits,
    check_columns,
    stay_numbers,
    visits_by_row,
    who_gave_up,
)
from flowmodel.sheets.rows.sources import Source, read_rows
from flowmodel.sheets.rows.where import Where, columns_tested


def read_observed(
    source: Source,
    *,
    entered: str,
    left: str | None = None,
    time_unit: str | None = None,
    start_time: StartTime = None,
    started: str | None = None,
    wait: str | None = None,
    service: str | None = None,
    residence: str | None = None,
    unit: str | None = None,
    gave_up: str | Mapping[str, Any] | None = None,
    time: str | None = None,
    event: str | None = None,
    entity: str | None = None,
    component: str | None = None,
    new_stay_after: float | timedelta | None = None,
    attributes: Sequence[str] | None = None,
    where: Where = None,
    allow_blanks: bool = False,
    warmup: values.Moment = 0,
    until: values.Moment | None = None,
    date: str | None = None,
    numbers: Meaning = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> ObservedFlow:
    """Read a log of real visits into the same figures, tables and plots as a run has.

    Args:
        source: The path of a CSV, .xlsx, .xlsm, .xls or .ods file, or a pandas table.
        entered: The column of times at which visits began.
        left: The column of times at which they ended.
        time_unit: The model's, such as "min". It is always needed.
        start_time: The model's: the moment of time 0. Clock times and dates need it. Those who
            came earlier count in ``inside_at_start``.
        started: The column of times at which service began, which gives the wait.
        wait: A column of lengths of waits, in place of ``started``.
        service: A column of lengths of service, in place of ``left`` or of ``started``.
        residence: A column of lengths of whole visits, in place of ``left``.
        unit: That of the lengths, such as "s", or "h:mm" or "m:ss" if they are written like 4:30.
        gave_up: Who left unserved: a column of yes and no, or the value that marks them, as in
            ``{"outcome": "abandoned"}``. They count as lost, like those whose patience runs out
            in a model.
        time: In a log with a row for each event, the column of times.
        event: In such a log, the column that says what happened. ``entered``, ``started``,
            ``left`` and ``gave_up`` then name values in it, and ``entity`` is needed.
        entity: The column that says whose row it is, if a visit has several.
        component: The column that says where, if a visit has several stages.
        new_stay_after: The longest time between two stages of one stay. An entity that is away
            for longer counts as a new one. It is needed if a gap is out of all proportion to the
            visits, and ``math.inf`` says that each entity has one stay.
        attributes: The columns to keep as attributes, under the names as given here. By default
            all the others are kept, named in lower case.
        where: Read only the rows that have these values, as in ``{"Line": "Sales"}``. A list
            stands for any of its values.
        allow_blanks: Whether a visit with no end is someone still inside, and one with no
            service someone who was never served. Otherwise they are refused.
        warmup: The model time or date from which the figures count.
        until: The model time or date up to which they count. By default, the log's last time.
        date: A separate column of dates or weekdays.
        numbers: What a time means that is a plain number: a unit such as "min" for the time
            since time 0, "hour of day" for 14.5, "hhmm" for 1430, "hh.mm" for 14.30 and
            14.30.05, or "excel" for Excel's dates, such as 46083.25.
        day_first: Whether 02/03/2026 is in March, if no row shows it.
        decimal: The decimal mark, "." or ",", if no number shows it.
        sheet: Which sheet of a workbook to read, if several have the columns. With "all", a
            sheet that is named by a date gives that date to its times of day.
        encoding: That of a CSV file.
    """
    _check_arguments(entity, component, event, allow_blanks)
    if new_stay_after is not None and component is None:
        raise ModelError("new_stay_after= goes with entity= and component=. Leave it out.")
    given = zip(
        (*TIMES, *DURATIONS), (entered, started, left, wait, service, residence), strict=True
    )
    named = {role: name for role, name in given if name is not None}
    if unit is not None and not named.keys() & DURATIONS:
        raise ModelError("unit= goes with wait=, service= or residence=. Leave it out.")
    marks = [gave_up] if isinstance(gave_up, str) else columns_tested("gave_up", gave_up)
    if event is None and time is None:
        column_names({"entered": entered}, **named)
        check_columns(named)
        events, columns = {}, named
    else:
        events, columns = (
            checked_events(time, event, entity, named, gave_up),
            {"entered": str(time)},
        )
        marks = [] if isinstance(gave_up, str) else marks
    used = [*columns.values(), *column_names({}, event=event, date=date, component=component)]
    needed = [*used, *column_names({}, entity=entity), *marks, *chosen_attributes(attributes)]
    timed, lengths = ([columns[r] for r in roles if r in columns] for roles in (TIMES, DURATIONS))
    table = read_rows(source, sheet, encoding, needed, timed, lengths, where, decimal)
    marked = who_gave_up(table, gave_up if marks else None, decimal)

    # Logs write 0 for the service of those who never had any.
    unserved = set(np.flatnonzero(marked).tolist())
    cells = {
        role: blanked(table[name], unserved if role in ("started", "service") else ())
        for role, name in columns.items()
    }
    clocks = {role: cells[role] for role in TIMES if role in cells}
    stamps, days = list(clocks.values()), day_column(table, date)
    sheet_clock = SheetClock(stamps, days, time_unit, start_time, numbers, day_first, decimal)
    scale = sheet_clock.sheet_time.timescale
    start = values.not_negative("warmup", scale.time_of("warmup", warmup))
    end = (
        None if until is None else values.positive("until", scale.time_of("until", until, "after"))
    )
    times = event_times(sheet_clock, stamps, unnamed_columns(table, attributes, used))
    found = dict(zip(clocks, times, strict=True))
    for role in (role for role in DURATIONS if role in cells):
        found[role] = np.array(read_durations(cells[role], unit, sheet_clock.unit_seconds, decimal))

    who = None if entity is None else table[entity].read(lambda cell: plain(name_in(cell)))
    places = None if component is None else _places(table[component])
    if event is None:
        visits = visits_by_row(cells, found, marked, allow_blanks)
    else:
        assert who is not None
        log = EventLog(table[event], events, found["entered"], who, places, decimal)
        visits = log.visits(marked, allow_blanks)
    kept = read_attributes(table, attributes, used, decimal)
    visits = visits.where(np.argsort(visits.entered, kind="stable"))
    if until is None and visits.end < 0:
        fix = "Use a start_time at which the log begins: rates that repeat fit a model of any date."
        raise cells["entered"].refusal(0, f"is before time 0, like the whole log. {fix}")
    firsts = [rows[0] for rows in visits.rows]
    if who is None or places is None:
        # Without places there are no stages, so someone who comes again is a new entity.
        ids = np.arange(1, len(firsts) + 1)
    else:
        places, column = places[firsts], table.take(firsts)[str(entity)]
        names = [who[row] for row in firsts]
        ids = stay_numbers(visits, names, places, new_stay_after, sheet_clock.unit_seconds, column)
    return _flow(sheet_clock.sheet_time, visits, ids, places, kept, start, end)


def _check_arguments(
    entity: object, component: object, event: object, allow_blanks: object
) -> None:
    if event is None and (entity is None) != (component is None):
        raise ModelError(
            "entity= and component= go together, in a log with a row for each stage of a visit. "
            "Give both, or neither."
        )
    values.one_of("allow_blanks", allow_blanks, False, True)


def _flow(
    sheet_time: SheetTime,
    visits: Visits,
    ids: NDArray[Any],
    places: NDArray[Any] | None,
    attributes: Mapping[str, Sequence[Any]],
    warmup: float,
    until: float | None,
) -> ObservedFlow:
    """``visits`` are in order of entering, and each has an id and a place."""
    end = visits.end if until is None else float(until)
    if end < warmup:
        raise values.refusal("warmup", f"no later than the end, which is {end:g}", warmup)
    stays = _stays(ids, visits, places, math.inf if until is None else until, end)
    count = len(ids) if until is None else int(visits.entered.searchsorted(until))
    latest, changes = _by_entity(attributes, visits.rows[:count], ids[:count])
    later = () if places is None else zip(ids[count:].tolist(), places[count:], strict=True)
    return ObservedFlow(
        sheet_time.source.replace('"', ""),
        sheet_time.timescale,
        start=float(warmup),
        end=end,
        rows=stays.where(slice(count)),
        places=None if places is None else places[:count],
        attributes_by_entity=latest,
        changes=changes,
        rows_beyond=sum(map(len, visits.rows[count:])),
        bound_for={entity: place for entity, place in reversed([*later]) if entity in latest},
        sheet_time=sheet_time,
        until=until,
    )


def _stays(
    ids: NDArray[Any], visits: Visits, places: NDArray[Any] | None, until: float, end: float
) -> Stays:
    entered, gave_up = visits.entered, visits.gave_up
    untimed = gave_up & np.isnan(visits.left)
    left = np.where(untimed, entered, visits.left)
    left[left >= until] = np.nan
    done = ~np.isnan(left)
    gave_up = unserved = done & gave_up
    wait, in_service = np.full(len(ids), np.nan), np.zeros(len(ids), bool)
    if visits.started is not None:
        served = ~np.isnan(visits.started)
        unserved = gave_up | (done & ~served)
        # Nobody gives up at a place that has no service at all, such as a door.
        gave_up = unserved if places is None else gave_up | unserved & _any_at(places, served)
        wait, in_service = np.fmin(visits.started, end) - entered, ~done & (visits.started <= end)
    wait[unserved] = (left - entered)[unserved]
    wait[untimed] = np.nan
    # Someone who gave up at one stage and went on to another was not lost.
    last = ~pd.Index(ids).duplicated("last")
    flags = unserved * RENEGED | (gave_up & last) * LOST | in_service * WAIT_OVER
    return Stays(ids, entered, left, wait, flags, np.arange(len(ids)))


def _any_at(places: NDArray[Any], chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return pd.Series(chosen).groupby(places).transform("any").to_numpy()


def _places(column: Column) -> NDArray[Any]:
    known: set[str] = set()

    def place(name: str) -> str:
        known.add(name)
        if name == SYSTEM:
            raise BadCell("stands for the whole log. Give the place another name.")
        if len(known) > limits.KINDS:
            raise BadCell(
                f"is past the limit of {limits.KINDS:,} different places. Check that component= "
                "names the right column."
            )
        return name

    return np.array(column.holding(read_names(column)).read(place), object)


def _by_entity(
    columns: Mapping[str, Sequence[Any]], rows: Sequence[Sequence[int]], ids: NDArray[Any]
) -> tuple[dict[int, dict[str, Any]], list[Change]]:
    """Each entity's latest value of each attribute, and the changes. A blank replaces none."""
    attributes: dict[int, dict[str, Any]] = {}
    changes = []
    for visit, (its_rows, entity) in enumerate(zip(rows, ids.tolist(), strict=True)):
        known = attributes.setdefault(entity, {})
        for row in its_rows:
            for name, cells in columns.items():
                if known.setdefault(name, cell := cells[row]) != cell and cell is not math.nan:
                    changes.append((visit, entity, name, known[name]))
                    known[name] = cell
    return attributes, changes
