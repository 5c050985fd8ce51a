"""Stays, from the rows that a run recorded."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from flowmodel.analysis.flows.pieces import Families, is_rejoined
from flowmodel.analysis.flows.service import last_stops
from flowmodel.analysis.flows.stays import WAIT_OVER, Stays, places_by_number
from flowmodel.engine.network import Network
from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import BALKED, CONSUMED, FLAG_BITS, LOST, RENEGED

_GAVE_UP = RENEGED | BALKED
_FLAGS = LOST | CONSUMED | _GAVE_UP


def _joined(chunks: list[Rows], unended: Rows) -> Rows:
    parts = [*chunks, unended]
    widest = max((part.dtype for part in parts), key=lambda dtype: dtype.itemsize)
    # As raw bytes, rows are copied whole and not field by field.
    raw = [part.astype(widest, copy=False).view(f"V{widest.itemsize}") for part in parts]
    rows = np.concatenate(raw).view(widest)
    rows["left"][len(rows) - len(unended) :] = np.nan
    return rows


class RecordedStays:
    """A run's visits and waits, and its stays in each component, pool and group."""

    def __init__(self, network: Network, snapshot: Snapshot) -> None:
        self._network, self._snapshot, self._numbers = network, snapshot, network.numbers

    @cached_property
    def _stays(self) -> Rows:
        return _joined(self._snapshot.stays.chunks, self._snapshot.open_stays)

    @cached_property
    def system_rows(self) -> Rows:
        """A row for each entity, by id, under the station where it ended or now is."""
        places = np.flatnonzero(self._stays["code"] >> FLAG_BITS < len(self._network.components))
        return self._stays.take(places[np.argsort(self._stays["entity"][places], kind="stable")])

    @cached_property
    def visit_rows(self) -> Rows:
        """Every visit, each entity's in order. ``ready`` is NaN for one that is not yet."""
        snapshot = self._snapshot
        exits = [name for name, node in self._network.components.items() if node.role == "exit"]
        exits = [] if self._network.has_pieces else exits  # They then record their visits.
        departures = self._stays.compress(
            np.isin(self._stays["code"] >> FLAG_BITS, self._of(exits))
        )
        departures["entered"], departures["wait"] = departures["left"], 0
        # One who gave up is lost to the system, but goes through an Exit like any other.
        losing = self._of([name for name in exits if self._network[name].lost])
        numbers = departures["code"] >> FLAG_BITS
        departures["code"] = numbers << FLAG_BITS | np.isin(numbers, losing) * LOST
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
        return places_by_number(self.visit_rows["code"] >> FLAG_BITS, len(self._numbers))

    @cached_property
    def _stays_at(self) -> list[Any]:
        return places_by_number(self._stays["code"] >> FLAG_BITS, len(self._numbers))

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
        stays = self._decided(self._as_stays(self.system_rows), self._network.components)
        if self._network.due is None:
            return stays
        dues = [self._snapshot.dues.get(entity, np.nan) for entity in stays.entity.tolist()]
        return replace(stays, due=np.array(dues, dtype=float))

    def pool(self, name: str) -> Stays:
        """Each time that a member of this pool was held."""
        rows = self._stays.take(self._stays_at[self._numbers[name]])
        stays = self._as_stays(rows, self._visits_ended.searchsorted(rows["left"]))
        return replace(stays, flags=stays.flags | WAIT_OVER)

    def visits_to(self, name: str) -> Rows:
        """The rows of the visits to this component."""
        rows: Rows = self.visit_rows.take(self._visits_at[self._numbers[name]])
        return rows

    def claims(self, name: str) -> Any:
        """When each visit to this component took its place, which is before any walk up to it."""
        visits, rows = self._visits_at[self._numbers[name]], self.visit_rows
        if self._placeless.intersection(self._network.inputs[name]):
            ranks, passing = self._ranks[visits], self._of(self._placeless)
            moving = ranks > 0
            while moving.any():
                before = self.by_entity[ranks - 1]
                moving = np.isin(rows["code"][before] >> FLAG_BITS, passing) & (ranks > 0)
                moving &= rows["entity"][before] == rows["entity"][visits]
                ranks = ranks - moving
            visits = self.by_entity[ranks]
        return rows["entered"][visits]

    @cached_property
    def _placeless(self) -> set[str]:
        """The components in which an entity has a place further on, and none there."""
        nodes = self._network.components.values()
        return {node.name for node in nodes if node.role == "path" or node.places == 0}

    def component(self, name: str) -> Stays:
        """Each visit to this component."""
        stays = self._as_stays(self.visits_to(name), self._visits_at[self._numbers[name]])
        return self._decided(stays, [name])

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
            return self._as_stays(rows)
        ends = (np.diff(ranks) > 1) | (rows["entity"][1:] != rows["entity"][:-1])
        first, last = np.flatnonzero(np.append(True, ends)), np.append(ends, True)
        # A parent is consumed by a Split, and yet goes on from its Join.
        flags = rows["code"] & np.where(last, _FLAGS, _FLAGS - CONSUMED).astype(rows["code"].dtype)
        # As in the system, giving up is a loss, unless it is made good by being served afterwards.
        nodes = network.components
        serving = self._of([name for name in names if nodes[name].shifts or nodes[name].pools])
        served = np.isin(rows["code"] >> FLAG_BITS, serving).cumsum()
        flags[served < served[last].repeat(np.diff(first, append=len(rows)))] &= _FLAGS - _GAVE_UP
        if (flags & _GAVE_UP).any():
            unserved = self.system_rows["entity"][self.system_rows["code"] & _GAVE_UP > 0]
            flags[(flags & _GAVE_UP > 0) & np.isin(rows["entity"], unserved)] |= LOST
        stays = Stays(
            entity=rows["entity"][first],
            entered=rows["entered"][first],
            left=rows["left"][last],
            wait=np.add.reduceat(rows["wait"], first),
            flags=np.bitwise_or.reduceat(flags, first),
            visit=visits[last],
            origin=self._snapshot.origin,
        )
        return self._decided(stays, names)

    def _as_stays(self, rows: Rows, visits: Any = None) -> Stays:
        # NumPy is several times quicker on columns of their own than on those of packed rows.
        entity, entered, left, wait, server = (
            rows[field].copy() for field in ("entity", "entered", "left", "wait", "server")
        )
        flags, origin = rows["code"] & _FLAGS, self._snapshot.origin
        return Stays(entity, entered, left, wait, flags, visits, server, origin=origin)

    def _decided(self, stays: Stays, inside: Collection[str]) -> Stays:
        """With a mark on the unfinished who can wait no more in these components."""
        if len(unfinished := np.flatnonzero(np.isnan(stays.left))):
            stops, at = set(self._of(last_stops(self._network, inside))), self._under_way
            over = [at.get(entity) in stops for entity in stays.entity[unfinished].tolist()]
            stays.flags[unfinished[over]] |= WAIT_OVER
        return stays

    @cached_property
    def _under_way(self) -> dict[int, int]:
        """The station of each entity that is being served or carried at the end."""
        rows, waiting = self._snapshot.open_visits, self._snapshot.open_waits["entity"]
        rows = rows[np.isnan(rows["ready"]) & ~np.isin(rows["entity"], waiting)]
        return dict(zip(rows["entity"].tolist(), (rows["code"] >> FLAG_BITS).tolist(), strict=True))
