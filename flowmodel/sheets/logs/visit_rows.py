"""The visits of a log that has a row for each."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flowmodel.analysis.flows.stays import Floats
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.tables.header import key
from flowmodel.inputs.tables.table import BadCell, Column, Table
from flowmodel.sheets.rows.where import fitting

TIMES = ("entered", "started", "left")
DURATIONS = ("wait", "service", "residence")
_YES, _NO = ("true", "yes", "y", "1", "1.0", "x"), ("false", "no", "n", "0", "0.0")
#: A gap between stages may be a new stay if it is above so many seconds and so many usual times.
_LONG_GAP, _PROPORTION = 12 * 3600, 10


@dataclass(frozen=True)
class Visits:
    """Arrays with an item for each visit. A time that has not come is NaN."""

    #: The table's rows that tell of each, in order of time.
    rows: Sequence[Sequence[int]]
    entered: Floats
    #: None if the log does not tell waiting from service.
    started: Floats | None
    left: Floats
    gave_up: NDArray[np.bool_]

    @property
    def end(self) -> float:
        """The last time that is known."""
        known = [each for each in (self.entered, self.started, self.left) if each is not None]
        return float(np.nanmax(known))

    def where(self, order: NDArray[Any]) -> Visits:
        rows = [self.rows[visit] for visit in order.tolist()]
        started = None if self.started is None else self.started[order]
        return Visits(rows, self.entered[order], started, self.left[order], self.gave_up[order])


def stay_numbers(
    visits: Visits,
    names: Sequence[str],
    places: NDArray[Any],
    new_stay_after: float | timedelta | None,
    unit_seconds: float,
    column: Column,
) -> NDArray[Any]:
    """The stay to which each visit belongs, numbered in order of entering, as a run's entities.

    ``visits`` are in that order, and ``column`` has the entity of each.
    """
    who = pd.factorize(np.array(names, object))[0]
    entered = pd.Series(visits.entered)
    reached = pd.Series(np.fmax(visits.left, visits.entered)).groupby(who).cummax()
    gaps = entered - reached.groupby(who).shift()
    if new_stay_after is None:
        so_far = entered - gaps - entered.groupby(who).transform("first")
        usual = np.fmax(so_far, pd.Series(visits.left - visits.entered).mean())
        # Long waits for a place at which hardly any stay begins are the way of that place.
        first = gaps.isna().groupby(places)
        onward = (first.transform("mean") < 0.05) & (first.transform("size") >= 5)
        usual = np.fmax(usual, gaps.groupby(places).transform("quantile", 0.9).where(onward))
        odd = gaps[gaps > np.fmax(_PROPORTION * usual, _LONG_GAP / unit_seconds)]
        if len(odd):
            raise column.refusal(
                int(odd.idxmax()),
                f"comes back {odd.max() * unit_seconds / 86_400:,.1f} days after it last left, "
                "which may be a new stay. Give the longest time between two stages of one stay, "
                "as in new_stay_after=timedelta(days=1), or new_stay_after=math.inf if nobody "
                "has more than one.",
            )
        new_stay_after = math.inf
    elif isinstance(new_stay_after, timedelta):
        new_stay_after = new_stay_after.total_seconds() / unit_seconds
    if new_stay_after != math.inf:
        values.not_negative("new_stay_after", new_stay_after)
    begins = ~(gaps <= new_stay_after)
    return begins.cumsum().where(begins).groupby(who).ffill().to_numpy(int)


def check_columns(named: Mapping[str, str]) -> None:
    """Refuse columns that do not settle a visit, or that settle something twice."""
    ends = [name for name in ("left", "service", "residence") if name in named]
    starts = [name for name in ("started", "wait") if name in named]
    if not ends:
        raise ModelError(
            "left must be the name of a column; got None. If the log has lengths of time instead, "
            "name them with residence=, or with wait= and service=."
        )
    if ends == ["service"] and not starts:
        raise ModelError(
            "service= does not say when a visit ended, unless wait= or started= says when the "
            "service began. Add one or, if nobody waited, use residence=."
        )
    if "service" in ends and len(ends) > 1:
        starts, ends = [*starts, "service"], [name for name in ends if name != "service"]
    for twice, what in ((starts, "service began"), (ends, "a visit ended")):
        if len(twice) > 1:
            raise ModelError(f"{twice[0]}= and {twice[1]}= both say when {what}. Leave one out.")
    if "left" in named and key(named["left"]) == key(named["entered"]):
        raise ModelError(
            f'entered= and left= both name "{named["left"]}", so every stay would be 0. If the '
            "log has a row for each event, name that column with time=, and the one that says "
            "what happened with event=."
        )


def who_gave_up(table: Table, gave_up: Any, decimal: str | None) -> NDArray[np.bool_]:
    if isinstance(gave_up, str):
        return np.array(table[gave_up].read(_truth, blank=False))
    if gave_up:
        return np.array(fitting(table, "gave_up", gave_up, decimal))
    return np.zeros(len(table), bool)


def _truth(cell: Any) -> bool:
    word = str(cell).strip().lower()
    if word not in (*_YES, *_NO):
        raise BadCell(
            "is neither yes nor no. Name the value that marks those who gave up, as in "
            'gave_up={"outcome": "abandoned"}.'
        )
    return word in _YES


def visits_by_row(
    columns: Mapping[str, Column],
    found: Mapping[str, Floats],
    gave_up: NDArray[np.bool_],
    allow_blanks: bool,
) -> Visits:
    """``found`` has the model time or length in each of ``columns``."""
    entered = found["entered"]
    started = entered + found["wait"] if "wait" in found else found.get("started")
    left = entered + found["residence"] if "residence" in found else found.get("left")
    if left is not None and "wait" in found:
        assert started is not None
        left = np.where(gave_up & np.isnan(left), started, left)
    if left is None:
        assert started is not None
        # With a wait and no service, the stay ended with the wait.
        unserved = np.isnan(found["service"]) & ("wait" in found)
        left = np.where(unserved, started, started + found["service"])
        started = np.where(unserved, np.nan, started)
    elif "service" in found:
        started = left - found["service"]
    if not allow_blanks:
        _check_filled(columns, found, gave_up)
    if started is not None:
        rounding = 1e-9 * np.maximum(np.abs(left), 1)
        for row in np.flatnonzero((started > left + rounding) | (started < entered - rounding))[:1]:
            column = next(columns[name] for name in ("wait", "service", "started") if name in found)
            raise column.refusal(row, "does not fit within the visit. Correct it, or check unit=.")
        started = np.clip(started, entered, np.where(np.isnan(left), np.inf, left))
    return Visits([(row,) for row in range(len(entered))], entered, started, left, gave_up)


def _check_filled(
    columns: Mapping[str, Column], found: Mapping[str, Floats], gave_up: NDArray[np.bool_]
) -> None:
    names = list(found)
    blanks = np.isnan(np.array([found[name] for name in names])) & ~gave_up
    for row, index in np.argwhere(blanks.T)[:1]:
        unserved = names[index] in ("started", "wait", "service")
        meaning = "was never served" if unserved else "is still inside"
        raise columns[names[index]].refusal(
            row,
            f"is blank. Fill it in or, if this is someone who {meaning}, use allow_blanks=True."
            + " Those who gave up can be marked with gave_up=." * unserved,
        )
