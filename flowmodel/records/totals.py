"""Running sums over rows, by station and by how each row ended."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: A row's code is its station's number, shifted left by FLAG_BITS, plus these flags.
FLAG_BITS = 4
LOST = 1
RENEGED = 2
BALKED = 4
#: A member of a batch other than the first, which takes no place of its own.
FOLLOWER = 8
#: The flags of a link that one of these arguments makes.
SIDE_FLAGS = {"renege_to": RENEGED, "balk_to": BALKED}


class Totals:
    """Sums over the rows that end at or after ``since``, in arrays indexed by code."""

    def __init__(self, stations: int, since: float) -> None:
        self.since = since
        size = stations << FLAG_BITS
        self.rows, self.residence, self.longest, self.wait = np.zeros((4, size))
        # The rows that began before ``since``, and the parts of them that fell before it.
        self.early_rows, self.early_residence, self.early_wait = np.zeros((3, size))

    def copy(self) -> Totals:
        return copy.deepcopy(self)

    def add(self, rows: NDArray[Any], waits: NDArray[np.float64]) -> None:
        """Add rows that are in order of leaving."""
        if len(rows) and rows["left"][0] < self.since:
            first = np.searchsorted(rows["left"], self.since)
            rows, waits = rows[first:], waits[first:]
        if not len(rows):
            return
        size, codes = len(self.rows), rows["code"].astype(np.intp)
        residence = rows["left"] - rows["entered"]
        self.rows += np.bincount(codes, minlength=size)
        self.residence += np.bincount(codes, residence, size)
        self.wait += np.bincount(codes, waits, size)
        np.maximum.at(self.longest, codes, residence)

        early = np.flatnonzero(rows["entered"] < self.since)
        if len(early):
            rows, waits, codes = rows[early], waits[early], codes[early]
            waited = np.maximum(waits - (rows["left"] - self.since), 0)
            self.early_rows += np.bincount(codes, minlength=size)
            self.early_residence += np.bincount(codes, self.since - rows["entered"], size)
            self.early_wait += np.bincount(codes, waited, size)
