"""Rows as a run writes them, one at a time."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel._extensions import compiled

Rows = NDArray[Any]

_FIELDS = ("entity", "code", "cause", "entered", "ready", "left", "wait", "server")
_AS_WRITTEN = np.dtype([(name, "=f8") for name in _FIELDS])
#: ``code`` is the station's number and the flags in ``totals``. From ``ready`` until it ``left``
#: the entity waited for ``cause``, and ``wait`` is all its waiting since it ``entered``. Most
#: chunks need only a byte for ``cause`` and for ``server``.
ROW, _NARROW_ROW = (
    np.dtype(list(zip(_FIELDS, ("=u4", "=u4", cause, *["=f8"] * 4, server), strict=True)))
    for cause, server in (("=u2", "=u4"), ("u1", "u1"))
)
_NO_ROWS = np.empty(0, _NARROW_ROW)
_pack_into = struct.Struct("8d").pack_into
_COMPILED: bool = compiled


class RowBuffer:
    """It grows to hold ``most`` rows, and then calls ``on_full``, which is to ``clear`` it."""

    _cells: array[float]
    _used: int
    _room: int
    _most: int
    _on_full: Callable[[], None] | None
    #: How many rows have been cleared.
    _cleared: int

    def __init__(self, most: int = 0, on_full: Callable[[], None] | None = None) -> None:
        self._cells, self._most, self._on_full = array("d"), 8 * most, on_full
        self._used = self._room = self._cleared = 0

    def __len__(self) -> int:
        """How many rows have ever been added."""
        return self._cleared + self._used // 8

    def add(
        self,
        entity: int,
        code: int,
        cause: int,
        entered: float,
        ready: float,
        left: float,
        wait: float,
        server: int,
    ) -> None:
        at: int = self._used
        if at == self._room:
            self._make_room()
            at = self._used
        self._used = at + 8
        if _COMPILED:  # Each build has a quickest way to store eight floats.
            cells = self._cells.data.as_doubles  # type: ignore[attr-defined]
            cells[at], cells[at + 1], cells[at + 2], cells[at + 3] = entity, code, cause, entered
            cells[at + 4], cells[at + 5], cells[at + 6], cells[at + 7] = ready, left, wait, server
        else:
            _pack_into(self._cells, 8 * at, entity, code, cause, entered, ready, left, wait, server)

    def _make_room(self) -> None:
        if self._on_full is not None and self._used >= self._most:
            self._on_full()
        else:
            self._cells.frombytes(bytes(8 * max(self._room, 1024)))
            self._room = len(self._cells)

    def rows(self) -> Rows:
        """A copy of those that it holds."""
        if not self._used:
            return _NO_ROWS
        written = np.frombuffer(self._cells, _AS_WRITTEN, self._used // 8)
        is_wide = written["server"].max() > 255 or written["cause"].max() > 255
        return written.astype(ROW if is_wide else _NARROW_ROW)

    def clear(self) -> Rows:
        """Give up the rows that it holds."""
        rows = self.rows()
        self._cleared, self._used = len(self), 0
        return rows
