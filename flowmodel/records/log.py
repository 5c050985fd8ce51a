"""Finished visits, stays and waits, packed into 42 bytes each and summed a chunk at a time."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.records.totals import FLAG_BITS, Totals, WaitTotals, add_waits

Rows = NDArray[Any]

#: ``code`` is the station's number and the flags in ``totals``. From ``ready`` until it ``left``
#: the entity waited for ``cause``, and ``wait`` is all its waiting since it ``entered``.
ROW = np.dtype(
    [("entity", "=u4"), ("code", "=u4"), ("cause", "=u2")]
    + [(time, "=f8") for time in ("entered", "ready", "left", "wait")]
    + [("server", "u1")]
)
pack_row = struct.Struct("=IIHddddx").pack

_CHUNK_ROWS = 16_384


def unpacked(packed: bytearray) -> Rows:
    return np.frombuffer(bytes(packed), ROW)


class Table:
    """Rows of one kind, in the order in which they ended."""

    def __init__(self, totals: Totals, keep: bool) -> None:
        self.buffer = bytearray()
        self.chunks: list[Rows] = []
        self.totals = totals
        self._keep = keep
        self._flushed = 0

    def __len__(self) -> int:
        return self._flushed + len(self.buffer) // ROW.itemsize

    def flush(self) -> Rows:
        rows = unpacked(self.buffer)
        self.buffer.clear()
        self._flushed += len(rows)
        self.totals.add(rows)
        if self._keep:
            self.chunks.append(rows)
        return rows

    def copy(self) -> Table:
        """The table as it stands, flushed, leaving this one as it is."""
        table = Table(self.totals.copy(), self._keep)
        table.buffer, table.chunks = self.buffer.copy(), self.chunks.copy()
        table._flushed = self._flushed
        table.flush()
        return table


class Log:
    """The tables of one run."""

    def __init__(
        self, stations: int, since: float, keep: bool, inspect: Callable[[Rows], None]
    ) -> None:
        self.keep, self._since, self._inspect = keep, since, inspect
        self.visits = Table(Totals(stations, since), keep)
        #: Stays in the system, under the station where each ended, and in pools.
        self.stays = Table(Totals(stations, since), keep)
        #: Waits before an entity is ready. Those after that are in its visit's row.
        self.waits = bytearray()
        #: The time waited in the rows that have been let go, if they are not kept.
        self._waited: WaitTotals = {}
        #: The attributes with which entities left, by id.
        self.attributes: dict[int, dict[str, Any]] = {}
        #: The id of each piece's parent.
        self.parents: dict[int, int] = {}
        #: How many visits had ended, the entity, the name, and the old value (``...`` if none).
        self.attribute_changes: list[tuple[int, int, str, Any]] = []
        # Summing a chunk has a cost per station, which a larger chunk spreads.
        self.chunk_bytes = ROW.itemsize * max(_CHUNK_ROWS, stations << FLAG_BITS)

    def flush(self) -> None:
        self.stays.flush()
        visits = self.visits.flush()
        if not self.keep:
            add_waits(self._waited, (visits, unpacked(self.waits)), self._since)
            self.waits.clear()
        self._inspect(visits)

    def waited_so_far(self) -> WaitTotals:
        """The time waited in the visits that are not kept, and in the waits that are gone."""
        waited = self._waited.copy()
        if not self.keep:
            add_waits(waited, [unpacked(self.visits.buffer)], self._since)
        return waited
