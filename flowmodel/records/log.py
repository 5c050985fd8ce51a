"""Finished visits and stays, packed into 32 bytes each and summed a chunk at a time."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel.records.totals import FLAG_BITS, Totals

Rows = NDArray[Any]

#: ``code`` is the station's number and the flags in ``totals``. In a visit to a component,
#: ``mark`` is when the entity became ready; in a stay in the system or a pool, its total wait.
ROW = np.dtype(
    [("entity", "=u4"), ("code", "=u4"), ("entered", "=f8"), ("mark", "=f8"), ("left", "=f8")]
)
pack_row = struct.Struct("IIddd").pack

_CHUNK_ROWS = 16_384


class Book:
    """Rows of one kind, in the order in which they ended."""

    def __init__(self, totals: Totals, marks_ready: bool, keep: bool) -> None:
        self.buffer = bytearray()
        self.chunks: list[Rows] = []
        self.totals = totals
        self._marks_ready = marks_ready
        self._keep = keep

    def waits(self, rows: Rows) -> Any:
        return rows["left"] - rows["mark"] if self._marks_ready else rows["mark"]

    def flush(self) -> Rows:
        rows = np.frombuffer(bytes(self.buffer), ROW)
        self.buffer.clear()
        self.totals.add(rows, self.waits(rows))
        if self._keep:
            self.chunks.append(rows)
        return rows

    def copy(self) -> Book:
        """The book as it stands, flushed, leaving this one as it is."""
        book = Book(self.totals.copy(), self._marks_ready, self._keep)
        book.buffer, book.chunks = self.buffer.copy(), self.chunks.copy()
        book.flush()
        return book


class Log:
    """The books of one run."""

    def __init__(
        self, stations: int, since: float, keep: bool, inspect: Callable[[Rows], None]
    ) -> None:
        self.keep = keep
        self.visits = Book(Totals(stations, since), True, keep)
        #: Stays in the system, under the station where each ended, and in pools.
        self.stays = Book(Totals(stations, since), False, keep)
        #: The attributes with which entities left, by id.
        self.attributes: dict[int, dict[str, Any]] = {}
        # Summing a chunk has a cost per station, which a larger chunk spreads.
        self.chunk_bytes = ROW.itemsize * max(_CHUNK_ROWS, stations << FLAG_BITS)
        self._inspect = inspect

    def flush(self) -> None:
        self.stays.flush()
        self._inspect(self.visits.flush())
