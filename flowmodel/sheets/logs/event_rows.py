"""The visits of a log that has a row for each event, such as "start" and "complete"."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.flows.stays import Floats
from flowmodel.errors import ModelError
from flowmodel.inputs.tables.header import column_names
from flowmodel.inputs.tables.table import Column
from flowmodel.sheets.logs.visit_rows import DURATIONS, Visits
from flowmodel.sheets.rows.where import holding

#: A visit's row for each of "entered", "started", "left" and "gave_up" that it has.
Visit = dict[str, int]

#: Events at one instant may be listed in any order. A visit that is open takes its own first.
_RANK_IF_OPEN = {"started": 0, "left": 1, "gave_up": 1, "entered": 2}


def checked_events(
    time: object, event: object, entity: object, named: Mapping[str, Any], gave_up: object
) -> dict[str, Any]:
    """The value in the column of events that stands for each thing that can happen."""
    if time is None or event is None or entity is None:
        raise ModelError(
            "A log with a row for each event needs time=, event= and entity=: the columns that "
            "say when, what and to whom. Give all three, or leave out time= and event=."
        )
    column_names({"time": time})
    if "entered" not in named or "left" not in named or named.keys() & DURATIONS:
        raise ModelError(
            "With event=, entered= and left= name values in that column, as in "
            'entered="start", left="complete". wait=, service= and residence= have no use.'
        )
    return {**named, "gave_up": gave_up} if isinstance(gave_up, str) else dict(named)


class EventLog:
    """Pairs the events of each entity at each place. Events of other kinds are passed over."""

    def __init__(
        self,
        column: Column,
        events: Mapping[str, Any],
        times: Floats,
        who: Sequence[str],
        places: NDArray[Any] | None,
        decimal: str | None,
    ) -> None:
        self._column, self._events, self._times = column, events, times
        self._who, self._places = who, places
        self._roles: dict[int, str] = {}
        for role, value in events.items():
            for row in np.flatnonzero(holding(column, role, value, decimal)).tolist():
                if (other := self._roles.setdefault(row, role)) != role:
                    raise column.refusal(row, f"is named by both {other}= and {role}=. Change one.")
        #: What the log ever records at each place. Some record only that a step was completed.
        self._logged = {(self._place(row), role) for row, role in self._roles.items()}
        self._threads: dict[tuple[str, Any], list[int]] = {}
        for row in np.argsort(times, kind="stable").tolist():
            if row in self._roles:
                self._threads.setdefault((who[row], self._place(row)), []).append(row)

    def _place(self, row: int) -> Any:
        return None if self._places is None else self._places[row]

    def _implied(self, row: int) -> list[str]:
        """The earlier events that this one stands for, at a place that never records them."""
        place, role = self._place(row), self._roles[row]
        if (place, "entered") in self._logged:
            return []
        if role == "left" and (place, "started") not in self._logged:
            return ["entered", "started"]
        return [] if role == "left" else ["entered"]

    def visits(self, marked: NDArray[np.bool_], allow_blanks: bool) -> Visits:
        """``marked`` has the rows that show in another column that someone gave up."""
        found = [visit for rows in self._threads.values() for visit in self._paired(rows)]
        found.sort(key=lambda visit: visit["entered"])
        gave_up = [
            "gave_up" in visit or any(marked[row] for row in visit.values()) for visit in found
        ]
        for visit, unserved in zip(found, gave_up, strict=True):
            if not allow_blanks:
                self._check_whole(visit, unserved)
        return Visits(
            [list(dict.fromkeys(visit.values())) for visit in found],
            self._times_of(found, "entered"),
            self._times_of(found, "started") if "started" in self._events else None,
            np.fmin(self._times_of(found, "left"), self._times_of(found, "gave_up")),
            np.array(gave_up),
        )

    def _times_of(self, visits: Sequence[Visit], role: str) -> Floats:
        return np.array([self._times[each[role]] if role in each else math.nan for each in visits])

    def _paired(self, rows: Sequence[int]) -> Iterator[Visit]:
        visit: Visit = {}
        for _, tied in groupby(rows, self._times.__getitem__):
            pending = sorted(tied, key=lambda row: _RANK_IF_OPEN[self._roles[row]])
            while pending:
                row = next((row for row in pending if self._fits(row, visit)), None)
                if row is None:
                    raise self._stray(pending[0], visit)
                pending.remove(row)
                visit = visit or dict.fromkeys(self._implied(row), row)
                visit[self._roles[row]] = row
                if self._roles[row] in ("left", "gave_up"):
                    yield visit
                    visit = {}
        if visit:
            yield visit

    def _fits(self, row: int, visit: Visit) -> bool:
        role = self._roles[row]
        return role not in visit and (role == "entered" or bool(visit or self._implied(row)))

    def _stray(self, row: int, visit: Visit) -> ModelError:
        place = "" if self._places is None else f' at "{self._places[row]}"'
        whom = f'for "{self._who[row]}"{place}'
        if not visit:
            return self._column.refusal(
                row,
                f'has no "{self._events["entered"]}" before it {whom}. Check the spelling of '
                "the names, add that row, or delete this one.",
            )
        earlier = self._column.table.row(visit[self._roles[row]])
        return self._column.refusal(
            row,
            f'comes again {whom}, with no "{self._events["left"]}" since {earlier}. Add the '
            "missing row or, if these are different places, name their column with component=.",
        )

    def _check_whole(self, visit: Visit, gave_up: bool) -> None:
        if not visit.keys() & {"left", "gave_up"}:
            missing, meaning = "left", "is still inside"
        elif "started" in self._events and "started" not in visit and not gave_up:
            missing, meaning = "started", "was never served"
        else:
            return
        raise self._column.refusal(
            visit["entered"],
            f'is never followed by "{self._events[missing]}". Add that row or, if this is someone '
            f"who {meaning}, use allow_blanks=True.",
        )
