"""Running sums over rows, by station and by how each row ended."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: A row's code is its station's number, shifted left by FLAG_BITS, plus these flags.
FLAG_BITS = 5
LOST = 1
RENEGED = 2
BALKED = 4
#: A member of a batch other than the first, which takes no place of its own.
FOLLOWER = 8
#: Ended by becoming part of another entity, or by being split.
CONSUMED = 16
#: The flags of a link that one of these arguments makes.
SIDE_FLAGS = {"renege_to": RENEGED, "balk_to": BALKED}


#: Time spent waiting, by the numbers of the station and the cause.
WaitTotals = dict[tuple[int, int], float]


class Totals:
    """Sums over the rows that end at or after ``since``, in arrays indexed by code."""

    def __init__(self, stations: int, since: float, sums: NDArray[Any] | None = None) -> None:
        self.since = since
        #: The seven arrays below, as rows.
        self.sums = np.zeros((7, stations << FLAG_BITS)) if sums is None else sums
        self.rows, self.residence, self.longest, self.wait = self.sums[:4]
        # The rows that began before ``since``, and the parts of them that fell before it.
        self.early_rows, self.early_residence, self.early_wait = self.sums[4:]

    def copy(self) -> Totals:
        return Totals(0, self.since, self.sums.copy())

    def add(self, rows: NDArray[Any]) -> None:
        """Add rows that are in order of leaving."""
        if len(rows) and rows["left"][0] < self.since:
            rows = rows[np.searchsorted(rows["left"], self.since) :]
        if not len(rows):
            return
        size, codes, entered = len(self.rows), rows["code"].astype(np.intp), rows["entered"]
        residence = rows["left"] - entered
        self.rows += np.bincount(codes, minlength=size)
        self.residence += np.bincount(codes, residence, size)
        self.wait += np.bincount(codes, rows["wait"], size)
        np.maximum.at(self.longest, codes, residence)

        early = (entered < self.since).nonzero()[0]
        if len(early):
            rows, codes = rows[early], codes[early]
            waited = np.maximum(rows["wait"] - (rows["left"] - self.since), 0)
            self.early_rows += np.bincount(codes, minlength=size)
            self.early_residence += np.bincount(codes, self.since - rows["entered"], size)
            self.early_wait += np.bincount(codes, waited, size)


def add_waits(totals: WaitTotals, tables: Iterable[NDArray[Any]], since: float) -> None:
    """Add what lies after ``since`` of each row's time from ``ready`` to ``left``."""
    for rows in filter(len, tables):
        times = rows["left"] - np.maximum(rows["ready"], since)
        waited = times > 0
        pairs = (rows["code"][waited] >> FLAG_BITS << 16) | rows["cause"][waited]
        found, which = np.unique(pairs, return_inverse=True)
        for pair, time in zip(found.tolist(), np.bincount(which, times[waited]), strict=True):
            key = divmod(pair, 1 << 16)
            totals[key] = totals.get(key, 0.0) + float(time)


def past_due(stays: NDArray[Any], dues: Mapping[int, float]) -> NDArray[Any]:
    """The part of each stay in the system after its due time. Its station is 1 if late, else 0."""
    rows: NDArray[Any] = stays[stays["server"] == 0]
    due = np.array([dues.get(entity, np.nan) for entity in rows["entity"].tolist()], float)
    late = rows["left"] - due > 4 * np.spacing(rows["left"])
    rows["entered"] = np.where(late, due, rows["left"])
    rows["code"] = rows["code"] % (1 << FLAG_BITS) + late * (1 << FLAG_BITS)
    return rows


def without(rows: NDArray[Any], entities: Collection[int]) -> NDArray[Any]:
    return rows[~np.isin(rows["entity"], list(entities))] if entities else rows
