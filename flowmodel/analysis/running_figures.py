"""Figures from a run's running totals, which exist even if it recorded nothing else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from flowmodel.analysis.figures import NAN, Figures, ratio, unflattered
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.engine.node import kind_name
from flowmodel.records.log import Rows
from flowmodel.records.servers import STATES, ServerTimes
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import BALKED, CONSUMED, FLAG_BITS, FOLLOWER, LOST, RENEGED, Totals

_FLAGS = np.arange(1 << FLAG_BITS)
_LEFT = (_FLAGS & (LOST | CONSUMED)) == 0
#: A column for each way to pick rows by their flags, in the order in which ``_Sums`` reads them.
_PICKS = np.array(
    [
        _FLAGS >= 0,
        _LEFT,
        *(_FLAGS & flag > 0 for flag in (FOLLOWER, LOST, CONSUMED, RENEGED, BALKED)),
    ],
    float,
).T


class _Sums:
    """Over one table's ended and open rows at some stations. Leaders are those that take a place.

    A short replication is read in less time than a few dozen calls of NumPy take, so there are few.
    """

    def __init__(self, totals: Totals, stations: slice, unended: Iterable[Any]) -> None:
        sums = totals.sums.reshape(len(totals.sums), -1, len(_FLAGS))[:, stations]
        rows, residence, _, wait, early, early_residence, early_wait = (
            sums.sum(1) @ _PICKS
        ).tolist()
        ended, self.left, followers, self.lost, self.consumed, *gave_up = map(int, rows)
        self.reneged, self.balked = gave_up
        self.longest = float((sums[2] * _LEFT).max()) if self.left else NAN
        self.present, self.inside, self.early = residence[0] - early_residence[0], 0, int(early[0])
        self.leaders_present = self.present - (residence[2] - early_residence[2])
        self.leaders_waiting = wait[0] - early_wait[0] - (wait[2] - early_wait[2])
        ages, waits = [], []
        for code, entered, now, waited in unended:
            followers += code & FOLLOWER > 0
            if now > totals.since:
                ages.append(now - entered)
                waits.append(waited)
            # Before the warm-up is over, all that are inside will count as there at its end.
            self.inside, self.early = self.inside + 1, self.early + (entered < totals.since)
            present = max(now - max(entered, totals.since), 0)
            self.present += present
            if not code & FOLLOWER:
                self.leaders_present += present
                self.leaders_waiting += min(waited, present)
        self.entered = ended + self.inside - self.early
        self.lot = ratio(ended + self.inside, ended + self.inside - followers)
        self.residence = unflattered(residence[1], self.left, sum(ages), len(ages))
        self.wait = unflattered(wait[1], self.left, sum(waits), len(waits))
        if ages:
            self.longest = max(*ages, self.longest if self.left else 0)


def _by_station(rows: Rows) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for row in zip(
        *(rows[field].tolist() for field in ("code", "entered", "left", "wait")), strict=True
    ):
        found[row[0] >> FLAG_BITS].append(row)
    return found


def shares_of_duty(times: Sequence[float]) -> dict[str, Any]:
    """From the time in each of ``STATES``: its share, and the time ``on_duty``."""
    on_duty = float(sum(times))
    shares = [t / on_duty for t in times] if on_duty else [state == "idle" for state in STATES]
    return dict(zip(STATES, map(float, shares), strict=True), on_duty=on_duty)


class RunningFigures:
    """The figures of the system, and of each component and pool."""

    def __init__(self, network: Network, snapshot: Snapshot) -> None:
        self._network, self._snapshot = network, snapshot
        self._numbers = {name: number for number, name in enumerate(snapshot.names)}
        self._window = snapshot.now - snapshot.since
        self._open_visits = _by_station(snapshot.open_visits)
        self._open_stays = _by_station(snapshot.open_stays)

    def figures(self, name: str) -> Figures:
        """The figures of "system", a component or a pool."""
        if name == SYSTEM:
            return self._system()
        item = self._network[name]
        if name in self._network.pools:
            return self._figures(name, "Pool", self._stays(name), self._shares(name, None))
        if name in self._network.ways:
            return self._figures(name, "Way", self._stays(name), self._shares(name, None))
        if name in self._network.stocks:
            return self._stock(name)
        if item.role == "exit":
            ended = self._visits(name) if self._network.has_pieces else self._stays(name)
            return self._exit(name, kind_name(item), ended.left + ended.lost, item.lost)
        visits = self._visits(name)
        more = self._shares(name, visits)
        if getattr(item, "batch", None) is not None:
            own = self._snapshot.servers.get(name)
            more["mean_load"] = ratio(own.items, own.loads) if own else visits.lot
        return self._figures(name, kind_name(item), visits, more)

    def _visits(self, name: str) -> _Sums:
        at = self._numbers[name]
        return _Sums(self._snapshot.visits.totals, slice(at, at + 1), self._open_visits.get(at, ()))

    def _stays(self, name: str) -> _Sums:
        at = self._numbers[name]
        return _Sums(self._snapshot.stays.totals, slice(at, at + 1), self._open_stays.get(at, ()))

    def _system(self) -> Figures:
        snapshot, count = self._snapshot, len(self._network.components)
        unended = (row for at, rows in self._open_stays.items() if at < count for row in rows)
        stays = _Sums(snapshot.stays.totals, slice(count), unended)
        items = self._network.components | self._network.pools
        priced = [name for name, item in items.items() if item.cost_rate is not None]
        costs = {"cost": sum(self.figures(name).cost for name in priced)} if priced else {}
        return self._figures(SYSTEM, "System", stays, costs)

    def _exit(self, name: str, kind: str, count: int, loses: bool) -> Figures:
        """An Exit's visits take no time, so their number tells all."""
        left, lost = (0, count) if loses else (count, 0)
        time, rate, mean = 0.0 if left else NAN, ratio(left, self._window), ratio(0, self._window)
        return Figures(
            name, kind, 0, left + lost, left, lost, 0, 0, 0, rate, time, time, time, mean, 0
        )

    def _stock(self, name: str) -> Figures:
        totals, window = self._snapshot.stocks[name], self._window
        return Figures(
            *(name, "Stock", 0, 0, 0, 0, 0, 0, 0, NAN, NAN, NAN, NAN, NAN, 0),
            mean_level=ratio(totals.level_time, window),
            mean_backlog=ratio(totals.backlog_time, window),
            fill_rate=ratio(totals.filled, totals.demanded),
            orders=totals.orders,
        )

    def _figures(self, name: str, kind: str, sums: _Sums, more: dict[str, Any]) -> Figures:
        travel = self._snapshot.travel
        return Figures(
            name,
            kind,
            inside_at_start=sums.early,
            entered=sums.entered,
            left=sums.left,
            lost=sums.lost,
            consumed=sums.consumed,
            inside=sums.inside,
            reneged=sums.reneged,
            balked=sums.balked,
            throughput=ratio(sums.left, self._window),
            mean_residence=sums.residence,
            max_residence=sums.longest,
            mean_wait=sums.wait,
            mean_count=ratio(sums.present, self._window),
            max_count=self._snapshot.peaks[name],
            distance=sum(travel.distances.get(name, [NAN])) if travel else NAN,
            **more,
        )

    def _shares(self, name: str, visits: _Sums | None) -> dict[str, Any]:
        if self._window <= 0:
            return {}
        item, servers = self._network[name], self._snapshot.servers.get(name)
        if servers is None:
            assert visits is not None
            worked = visits.leaders_present - visits.leaders_waiting
            if item.most_servers is None:
                # Unlimited servers are on duty only while they work.
                return {} if item.cost_rate is None else {"cost": item.cost_rate * worked}
            walked = sum(self._visits(path).leaders_present for path in self._paths_to[name])
            walked += self._snapshot.travel.kept.get(name, 0) if self._snapshot.travel else 0
            idle = item.most_servers * self._window - visits.leaders_present - walked
            spent = worked, visits.leaders_waiting, walked, 0, 0, idle
            servers = ServerTimes([[max(time, 0.0) for time in spent]], productive=max(worked, 0))
        found = shares_of_duty(servers.times)
        paid = found["on_duty"] + servers.breaks
        return found | {
            "overtime": servers.overtime,
            "failures": servers.failures,
            "breaks": servers.breaks,
            "oee": NAN if visits is None else ratio(servers.productive, found["on_duty"]),
            "cost": NAN if item.cost_rate is None else item.cost_rate * paid,
        }

    @cached_property
    def _paths_to(self) -> dict[str, list[str]]:
        """A server is reserved while an entity walks up to it."""
        found = defaultdict(list)
        for name, node in self._network.components.items():
            if node.role == "path":
                found[self._network.way(name)[-1]].append(name)
        return found
