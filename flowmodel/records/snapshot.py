"""A run's records at one moment, as plain data that the run can no longer change."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from flowmodel.records.log import Rows, RowTable
from flowmodel.records.servers import SPAN, ServerTimes, StockTotals
from flowmodel.records.totals import FLAG_BITS, Totals, WaitTotals, add_waits, without
from flowmodel.records.trace import Note, Trace
from flowmodel.records.travel import Travel

_SPAN_COLUMNS = "entity", "entered", "left"


@dataclass(frozen=True)
class Snapshot:
    #: Components, pools and then stocks, by the number in a row's code.
    names: tuple[str, ...]
    #: By the number in a row's cause: those names, and then any that a user's component gave.
    causes: tuple[str, ...]
    origin: float
    since: float
    now: float
    recorded: bool
    visits: RowTable
    stays: RowTable
    #: The waits that came before an entity was ready, each from ``ready`` to ``left``.
    waits: Rows
    #: Those not yet ended, with ``left`` as ``now``. ``ready`` is NaN in a visit that is not.
    open_visits: Rows
    open_stays: Rows
    open_waits: Rows
    #: The time waited in the rows that are in none of these tables.
    other_waits: WaitTotals
    attributes: dict[int, dict[str, Any]]
    #: As in ``Log``.
    attribute_changes: list[tuple[int, int, str, Any]]
    #: By name, with "system": the most present for longer than an instant.
    peaks: dict[str, int]
    #: By name, unless a Process's visits alone tell how its servers spent their time.
    servers: dict[str, ServerTimes]
    stocks: dict[str, StockTotals]
    #: The id of each piece's parent.
    parents: dict[int, int]
    state: dict[Any, Any]
    #: How far things went, if the model has a floor.
    travel: Travel | None
    #: The ring of components that block each other for good, if there is one, and why.
    deadlock: tuple[str, ...]
    deadlock_cause: str
    trace: Trace | None
    notes: tuple[Note, ...]
    #: The names of the attributes that the model read.
    attributes_read: frozenset[str]
    #: As in ``Log``, with those of the unfinished; and the sums over ``past_due`` of the others.
    dues: dict[int, float]
    tardiness: Totals | None
    #: How many were there at the start. They have the first ids.
    present: int
    #: Whether any random number was drawn.
    random: bool
    #: The pieces that were not the last of their family, and so delayed nobody.
    slack_pieces: frozenset[int]
    #: As ``Log.spans``, with those that have not ended.
    span_rows: list[Rows]

    @cached_property
    def spans(self) -> dict[str, Rows]:
        """For the names in ``servers``, rows of ``SPAN`` for all but idle time, if recorded."""
        rows = np.concatenate(self.span_rows)
        rows = rows[np.argsort(rows["code"] >> FLAG_BITS, kind="stable")]
        spans = np.empty(len(rows), SPAN)
        spans["unit"], spans["state"] = rows["server"], rows["code"] % (1 << FLAG_BITS)
        spans["entity"], spans["start"], spans["end"] = (rows[c] for c in _SPAN_COLUMNS)
        edges = np.searchsorted(rows["code"] >> FLAG_BITS, range(len(self.names) + 1))
        each = zip(self.names, edges, edges[1:], strict=False)
        return {name: spans[a:b] for name, a, b in each if name in self.servers and self.recorded}

    @cached_property
    def time_waited(self) -> dict[tuple[str, str], float]:
        """The waiting after the warm-up that delayed somebody, by component and cause."""
        totals = self.other_waits.copy()
        tables = *self.visits.chunks, self.waits, self.open_visits, self.open_waits
        add_waits(totals, (without(rows, self.slack_pieces) for rows in tables), self.since)
        return {
            (self.names[at], self.causes[cause]): t for (at, cause), t in sorted(totals.items())
        }
