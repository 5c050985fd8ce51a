"""Stays, from the rows that a run recorded."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from flowmodel.analysis.pieces import Families, is_rejoined
from flowmodel.analysis.stays import Stays
from flowmodel.engine.network import Network
from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import BALKED, CONSUMED, FLAG_BITS, LOST, RENEGED

_FLAGS = LOST | RENEGED | BALKED | CONSUMED


def _joined(chunks: list[Rows], unended: Rows) -> Rows:
    rows = np.concatenate([*chunks, unended])
    rows["left"][len(rows) - len(unended) :] = np.nan
    return rows


def _by_station(rows: Rows, stations: int) -> list[Any]:
    """For each station, the places of its rows."""
    numbers = rows["code"] >> FLAG_BITS
    # NumPy sorts small integers in linear time.
    order = np.argsort(numbers.astype(np.min_scalar_type(stations)), kind="stable")
    return np.split(order, np.bincount(numbers, minlength=stations).cumsum()[:-1])


class RecordedStays:
    """A run's visits and waits, and its stays in each component, pool and group."""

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
        exits = [] if self._network.has_pieces else exits  # They then record their visits.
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
    def by_entity(self) -> Any:
        """The order that sorts the visits by entity."""
        return np.argsort(self.visit_rows["entity"], kind="stable")

    @cached_property
    def _ranks(self) -> Any:
        """Each visit's place in that order."""
        ranks = np.empty_like(self.by_entity)
        ranks[self.by_entity] = np.arange(len(ranks))
        return ranks

    @cached_property
    def _visits_at(self) -> list[Any]:
        return _by_station(self.visit_rows, len(self._numbers))

    @cached_property
    def _stays_at(self) -> list[Any]:
        return _by_station(self._stays, len(self._numbers))

    @cached_property
    def _visits_ended(self) -> Any:
        return self.visit_rows["left"][: len(self._snapshot.visits)].copy()

    @cached_property
    def _families(self) -> Families:
        return Families(self.visit_rows, self._snapshot.parents)

    def _of(self, names: Collection[str]) -> list[int]:
        return [self._numbers[name] for name in names]

    def system(self) -> Stays:
        """Each entity's whole stay."""
        stays = _as_stays(self.system_rows)
        # Giving up for another component ends no stay in the system, so ask the visits.
        visits = self.visit_rows if any(self._network.sides.values()) else self.system_rows[:0]
        for flag in (RENEGED, BALKED):
            stays.flags[np.isin(stays.entity, visits["entity"][visits["code"] & flag > 0])] |= flag
        return stays

    def pool(self, name: str) -> Stays:
        """Each time that a member of this pool was held."""
        rows = self._stays[self._stays_at[self._numbers[name]]]
        return _as_stays(rows, self._visits_ended.searchsorted(rows["left"]))

    def component(self, name: str) -> Stays:
        """Each visit to this component."""
        visits = self._visits_at[self._numbers[name]]
        return _as_stays(self.visit_rows[visits], visits)

    def group(self, names: Collection[str]) -> Stays:
        """Visits that an entity makes one after another inside the group are one stay."""
        inside = np.concatenate([self._visits_at[number] for number in set(self._of(names))])
        ranks = np.sort(self._ranks[inside])
        visits = self.by_entity[ranks]
        rows, network = self.visit_rows[visits], self._network
        splits = [name for name in names if network.components[name].makes_pieces]
        if rejoined := self._of([name for name in splits if is_rejoined(name, names, network)]):
            split = np.isin(rows["code"] >> FLAG_BITS, rejoined)
            rows[split] = self._families.visits[visits[split]]
            whole = ~np.isin(self._families.made_at[rows["entity"]], rejoined)
            rows, ranks, visits = rows[whole], ranks[whole], visits[whole]
        if not len(rows):
            return _as_stays(rows)
        ends = (np.diff(ranks) > 1) | (rows["entity"][1:] != rows["entity"][:-1])
        first, last = np.flatnonzero(np.append(True, ends)), np.append(ends, True)
        # A parent is consumed by a Split, and yet goes on from its Join.
        flags = rows["code"] & np.where(last, _FLAGS, _FLAGS - CONSUMED).astype(rows["code"].dtype)
        return Stays(
            entity=rows["entity"][first],
            entered=rows["entered"][first],
            left=rows["left"][last],
            wait=np.add.reduceat(rows["wait"], first),
            flags=np.bitwise_or.reduceat(flags, first),
            visit=visits[last],
        )


def _as_stays(rows: Rows, visits: Any = None) -> Stays:
    times = rows["entered"], rows["left"], rows["wait"]
    return Stays(rows["entity"], *times, rows["code"] & _FLAGS, visits)
