"""Finished visits, stays and waits, kept in 42 bytes each and summed a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from flowmodel.records.buffer import ROW, RowBuffer, Rows
from flowmodel.records.totals import FLAG_BITS, Totals, WaitTotals, add_waits, past_due, without

__all__ = ["ROW", "Log", "RowTable", "Rows"]

_CHUNK_ROWS = 4096


class RowTable:
    """Rows of one kind, in the order in which they ended."""

    def __init__(self, totals: Totals, keep: bool) -> None:
        self.chunks: list[Rows] = []
        self.totals = totals
        self._keep, self._length = keep, 0

    def __len__(self) -> int:
        return self._length

    def add(self, rows: Rows) -> None:
        self._length += len(rows)
        self.totals.add(rows)
        if self._keep:
            self.chunks.append(rows)

    def extended(self, rows: Rows) -> RowTable:
        """A copy with more rows, leaving this one as it is."""
        table = RowTable(self.totals.copy(), self._keep)
        table.chunks, table._length = self.chunks.copy(), self._length
        table.add(rows)
        return table


class Log:
    """The tables of one run. ``inspect`` is shown each chunk of visits."""

    def __init__(
        self, stations: int, since: float, keep: bool, inspect: Callable[[Rows], None]
    ) -> None:
        self.keep, self._since, self._inspect = keep, since, inspect
        # Summing a chunk has a cost per station, which a larger chunk spreads.
        size = max(_CHUNK_ROWS, stations << FLAG_BITS)
        self.visits = RowBuffer(size, self._flush_visits)
        #: Stays in the system, under the station where each ended, and in pools.
        self.stays = RowBuffer(size, self._flush_stays)
        #: Waits before an entity is ready. Those after that are in its visit's row.
        self.waits = RowBuffer(size, self._flush_waits)
        #: What each unit did from ``entered`` to ``left``: the code's flags are the activity.
        self.spans = RowBuffer(size, lambda: self._spans.append(self.spans.clear()))
        self._visits = RowTable(Totals(stations, since), keep)
        self._stays = RowTable(Totals(stations, since), keep)
        self._waits: list[Rows] = []
        self._spans: list[Rows] = []
        #: The time waited in the rows that have been let go, if they are not kept.
        self._waited: WaitTotals = {}
        #: The attributes with which entities left, by id.
        self.attributes: dict[int, dict[str, Any]] = {}
        #: The due time of each that has left, by id: unless rows are kept, until it is summed.
        self.dues: dict[int, float] = {}
        self._tardiness: Totals | None = None
        #: The id of each piece's parent.
        self.parents: dict[int, int] = {}
        #: The pieces that delayed nobody, and a way to ask which others may yet turn out so.
        self.slack: list[int] = []
        self.undecided: Callable[[], Collection[int]] = tuple
        #: How many visits had ended, the entity, the name, and the old value (``...`` if none).
        self.attribute_changes: list[tuple[int, int, str, Any]] = []

    def _flush_visits(self) -> None:
        rows = self.visits.clear()
        self._visits.add(rows)
        if not self.keep:
            waited = rows[rows["left"] > rows["ready"]]
            rest = without(np.concatenate([*self._waits, self.waits.clear(), waited]), self.slack)
            undecided = np.isin(rest["entity"], list(self.undecided()))
            add_waits(self._waited, [rest[~undecided]], self._since)
            self._waits = [rest[undecided]]
            self.slack.clear()
        self._inspect(rows)

    def _flush_stays(self) -> None:
        rows = self.stays.clear()
        self._stays.add(rows)
        self._tardiness = self._tardiness_with(rows)
        for entity in rows["entity"][rows["server"] == 0] if self.dues and not self.keep else ():
            self.dues.pop(entity, None)

    def _tardiness_with(self, stays: Rows) -> Totals | None:
        if not self.dues:
            return self._tardiness
        totals = self._tardiness.copy() if self._tardiness else Totals(2, self._since)
        totals.add(past_due(stays, self.dues))
        return totals

    def _flush_waits(self) -> None:
        self._waits.append(self.waits.clear())

    def so_far(self) -> dict[str, Any]:
        """The fields of a Snapshot that are made of finished rows."""
        visits, stays, waits = self.visits.rows(), self.stays.rows(), self.waits.rows()
        loose = [*self._waits, waits] if self.keep else [*self._waits, waits, visits]
        return {
            "visits": self._visits.extended(visits),
            "stays": self._stays.extended(stays),
            "tardiness": self._tardiness_with(stays),
            "waits": np.concatenate(loose) if len(loose) > 1 else waits,
            "other_waits": self._waited.copy(),
        }

    def spans_so_far(self) -> list[Rows]:
        return [*self._spans, self.spans.rows()]
