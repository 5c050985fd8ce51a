"""Rows as a run writes them, one at a time."""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel._extensions import compiled, declared

Rows = NDArray[Any]

_FIELDS = ("entity", "code", "cause", "entered", "ready", "left", "wait", "server")
_AS_WRITTEN = np.dtype(list(zip(_FIELDS, "qqqddddq", strict=True)))
#: ``code`` is the station's number and the flags in ``totals``. From ``ready`` until it ``left``
#: the entity waited for ``cause``, and ``wait`` is all its waiting since it ``entered``. Most
#: chunks need only a byte for ``cause`` and for ``server``.
ROW, _NARROW_ROW = (
    np.dtype(list(zip(_FIELDS, ("=u4", "=u4", cause, *["=f8"] * 4, server), strict=True)))
    for cause, server in (("=u2", "=u4"), ("u1", "u1"))
)
_NO_ROWS = np.empty(0, _NARROW_ROW)
_pack_into = struct.Struct("qqqddddq").pack_into
_COMPILED: bool = compiled


class RowBuffer:
    """It grows to hold ``most`` rows, and then calls ``on_full``, which is to ``clear`` it."""

    _cells: array[float]
    #: In bytes, of which a row takes 64 until it is read.
    _used: int
    _room: int
    _most: int
    _on_full: Callable[[], None] | None
    #: How many rows have been cleared.
    _cleared: int
    __slots__ = declared()

    def __init__(self, most: int = 0, on_full: Callable[[], None] | None = None) -> None:
        self._cells, self._most, self._on_full = array("d"), 64 * most, on_full
        self._used = self._room = self._cleared = 0

    def __len__(self) -> int:
        """How many rows have ever been added."""
        return self._cleared + self._used // 64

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
        self._used = at + 64
        if _COMPILED:  # Each build has a quickest way to store eight numbers.
            at >>= 3
            whole = self._cells.data.as_longlongs  # type: ignore[attr-defined]
            real = self._cells.data.as_doubles  # type: ignore[attr-defined]
            whole[at], whole[at + 1], whole[at + 2], whole[at + 7] = entity, code, cause, server
            real[at + 3], real[at + 4], real[at + 5], real[at + 6] = entered, ready, left, wait
        else:
            _pack_into(self._cells, at, entity, code, cause, entered, ready, left, wait, server)

    def _make_room(self) -> None:
        if self._on_full is not None and self._used >= self._most:
            self._on_full()
        else:
            self._cells.frombytes(bytes(max(self._room, 8192)))
            self._room = 8 * len(self._cells)

    def rows(self) -> Rows:
        """A copy of those that it holds."""
        if not self._used:
            return _NO_ROWS
        written = np.frombuffer(self._cells, _AS_WRITTEN, self._used // 64)
        is_wide = (written["server"] | written["cause"]).max() > 255
        return written.astype(ROW if is_wide else _NARROW_ROW)

    def clear(self) -> Rows:
        """Give up the rows that it holds."""
        rows = self.rows()
        self._cleared, self._used = len(self), 0
        return rows
