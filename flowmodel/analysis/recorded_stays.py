"""Stays, from the rows that a run recorded."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from flowmodel.analysis.stays import Stays
from flowmodel.engine.network import Network
from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import BALKED, FLAG_BITS, LOST, RENEGED

_FLAGS = LOST | RENEGED | BALKED


def _joined(chunks: list[Rows], unended: Rows) -> Rows:
    rows = np.concatenate([*chunks, unended])
    rows["left"][len(rows) - len(unended) :] = np.nan
    return rows


class RecordedStays:
    def __init__(self, network: Network, snapshot: Snapshot) -> None:
        self._network, self._snapshot = network, snapshot
        self._numbers = {name: number for number, name in enumerate(snapshot.names)}

    @cached_property
    def _stays(self) -> Rows:
        return _joined(self._snapshot.stays.chunks, self._snapshot.open_stays)

    @cached_property
    def system_rows(self) -> Rows:
        """A row for each entity, by id, under the station where it ended or now is."""
        rows: Rows = self._stays[self._stays["code"] >> FLAG_BITS < len(self._network.components)]
        return rows[np.argsort(rows["entity"], kind="stable")]

    @cached_property
    def visit_rows(self) -> Rows:
        """Every visit, each entity's in order. ``ready`` is NaN for one that is not yet."""
        snapshot = self._snapshot
        exits = [name for name, node in self._network.components.items() if node.role == "exit"]
        departures = self._stays[np.isin(self._stays["code"] >> FLAG_BITS, self._of(exits))]
        departures["entered"], departures["wait"] = departures["left"], 0
        return _joined([*snapshot.visits.chunks, departures], snapshot.open_visits)

    @cached_property
    def wait_rows(self) -> Rows:
        """Every wait, from ``ready`` to ``left``, by entity and then in order."""
        snapshot = self._snapshot
        ended = [rows[rows["left"] > rows["ready"]] for rows in snapshot.visits.chunks]
        unended = np.concatenate([snapshot.open_visits, snapshot.open_waits])
        rows = np.concatenate([*ended, snapshot.waits, unended[unended["left"] > unended["ready"]]])
        return rows[np.lexsort((rows["ready"], rows["entity"]))]

    @cached_property
    def _by_station(self) -> tuple[Any, Any]:
        """The order that sorts the visits by station, and where in it each station starts."""
        numbers = self.visit_rows["code"] >> FLAG_BITS
        counts = np.bincount(numbers, minlength=len(self._numbers))
        # NumPy sorts small integers in linear time.
        order = np.argsort(numbers.astype(np.min_scalar_type(len(counts))), kind="stable")
        return order, np.concatenate([[0], np.cumsum(counts)])

    def _of(self, names: Collection[str]) -> list[int]:
        return [self._numbers[name] for name in names]

    def system(self) -> Stays:
        stays = _as_stays(self.system_rows)
        # Giving up for another component ends no stay in the system, so ask the visits.
        visits = self.visit_rows if any(self._network.sides.values()) else self.system_rows[:0]
        for flag in (RENEGED, BALKED):
            stays.flags[np.isin(stays.entity, visits["entity"][visits["code"] & flag > 0])] |= flag
        return stays

    def pool(self, name: str) -> Stays:
        rows = self._stays[self._stays["code"] >> FLAG_BITS == self._numbers[name]]
        return _as_stays(rows)

    def component(self, name: str) -> Stays:
        (order, starts), number = self._by_station, self._numbers[name]
        rows = self.visit_rows[order[starts[number] : starts[number + 1]]]
        return _as_stays(rows)

    def group(self, names: Collection[str]) -> Stays:
        """Visits that an entity makes one after another inside the group are one stay."""
        rows = self.visit_rows[np.argsort(self.visit_rows["entity"], kind="stable")]
        inside = np.isin(rows["code"] >> FLAG_BITS, self._of(names))
        goes_on = np.zeros(len(rows), bool)
        goes_on[1:] = inside[:-1] & (rows["entity"][1:] == rows["entity"][:-1])
        rows, first = rows[inside], np.flatnonzero(~goes_on[inside])
        if not len(rows):
            return _as_stays(rows)
        return Stays(
            entity=rows["entity"][first],
            entered=rows["entered"][first],
            left=rows["left"][np.append(first[1:], len(rows)) - 1],
            wait=np.add.reduceat(rows["wait"], first),
            flags=np.bitwise_or.reduceat(rows["code"] & _FLAGS, first),
        )


def _as_stays(rows: Rows) -> Stays:
    return Stays(rows["entity"], rows["entered"], rows["left"], rows["wait"], rows["code"] & _FLAGS)
