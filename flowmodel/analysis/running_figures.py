"""Figures from a run's running totals, which exist even if it recorded nothing else."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from flowmodel.analysis.figures import NAN, Figures, ratio
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.records.log import Rows, Table
from flowmodel.records.servers import STATES, ServerTimes
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import BALKED, FLAG_BITS, FOLLOWER, LOST, RENEGED, Totals

_FLAGS = np.arange(1 << FLAG_BITS)
_LEFT, _LEADERS = (_FLAGS & LOST) == 0, (_FLAGS & FOLLOWER) == 0


class _Sums:
    """One table's ended and open rows, by station and flags."""

    def __init__(self, rows: Table, unended: Rows, stations: int) -> None:
        still_open = Totals(stations, rows.totals.since)
        still_open.add(unended)
        ended = rows.totals

        def table(sums: Any) -> Any:
            return sums.reshape(stations, -1)

        def both(name: str) -> Any:
            return table(getattr(ended, name) + getattr(still_open, name))

        self.ended, self.longest = table(ended.rows), table(ended.longest)
        self.residence, self.wait = table(ended.residence), table(ended.wait)
        self.inside = np.bincount(unended["code"] >> FLAG_BITS, minlength=stations)
        # Before the warm-up is over, all that are inside will count as there at its end.
        self.early = both("early_rows").sum(1) + self.inside - table(still_open.rows).sum(1)
        self.present = both("residence") - both("early_residence")
        self.waiting = both("wait") - both("early_wait")


class RunningFigures:
    def __init__(self, network: Network, snapshot: Snapshot) -> None:
        self._network, self._snapshot = network, snapshot
        self._numbers = {name: number for number, name in enumerate(snapshot.names)}
        self._window = snapshot.now - snapshot.since
        self._visits = _Sums(snapshot.visits, snapshot.open_visits, len(snapshot.names))
        self._stays = _Sums(snapshot.stays, snapshot.open_stays, len(snapshot.names))
        #: For each target, the time that entities spent walking up to it.
        self._walked: dict[str, float] = defaultdict(float)
        for name, node in network.components.items():
            if node.role == "path":
                walked = self._visits.present[self._numbers[name], _LEADERS].sum()
                self._walked[network.way(name)[-1]] += walked

    def figures(self, name: str) -> Figures:
        if name == SYSTEM:
            figures = self._sum(name, "System", self._stays, slice(len(self._network.components)))
            items = map(self._network.__getitem__, self._numbers)
            costs = [self._shares(i.name).get("cost", 0) for i in items if i.rate is not None]
            return replace(figures, cost=sum(costs)) if costs else figures
        rows = slice(self._numbers[name], self._numbers[name] + 1)
        if name in self._network.pools:
            return self._sum(name, "Pool", self._stays, rows)
        node = self._network.components[name]
        if node.role == "exit":
            return self._exit(name, type(node).__name__, int(self._stays.ended[rows].sum()))
        return self._sum(name, type(node).__name__, self._visits, rows)

    def _exit(self, name: str, kind: str, left: int) -> Figures:
        """An Exit's visits take no time, so the stays that ended there tell all."""
        time, rate = 0.0 if left else NAN, ratio(left, self._window)
        count = ratio(0, self._window)
        return Figures(name, kind, 0, left, left, 0, 0, 0, 0, rate, time, time, time, count, 0)

    def _sum(self, name: str, kind: str, sums: _Sums, rows: slice) -> Figures:
        ended = sums.ended[rows].sum(0)
        left, inside = int(ended[_LEFT].sum()), int(sums.inside[rows].sum())
        early = int(sums.early[rows].sum())
        given_up = self._visits.ended[rows].sum(0)
        return Figures(
            name,
            kind,
            inside_at_start=early,
            entered=int(ended.sum()) + inside - early,
            left=left,
            lost=int(ended[~_LEFT].sum()),
            inside=inside,
            reneged=int(given_up[(_FLAGS & RENEGED) > 0].sum()),
            balked=int(given_up[(_FLAGS & BALKED) > 0].sum()),
            throughput=ratio(left, self._window),
            mean_residence=ratio(sums.residence[rows, _LEFT].sum(), left),
            max_residence=float(sums.longest[rows, _LEFT].max()) if left else NAN,
            mean_wait=ratio(sums.wait[rows, _LEFT].sum(), left),
            mean_count=ratio(sums.present[rows].sum(), self._window),
            max_count=self._snapshot.peaks[name],
            **self._shares(name),
        )

    def _shares(self, name: str) -> dict[str, Any]:
        if name == SYSTEM or self._window <= 0:
            return {}
        item, row = self._network[name], self._numbers[name]
        servers = self._snapshot.servers.get(name) or self._times_from_visits(name)
        if servers is None:
            # Unlimited servers are on duty only while they work.
            worked = self._visits.present[row, _LEADERS] - self._visits.waiting[row, _LEADERS]
            return {} if item.rate is None else {"cost": item.rate * float(worked.sum())}
        times = servers.times
        on_duty = float(sum(times))
        shares = [t / on_duty for t in times] if on_duty else [state == "idle" for state in STATES]
        return dict(zip(STATES, map(float, shares), strict=True)) | {
            "on_duty": on_duty,
            "overtime": servers.overtime,
            "failures": servers.failures,
            "cost": NAN if item.rate is None else item.rate * on_duty,
        }

    def _times_from_visits(self, name: str) -> ServerTimes | None:
        servers = self._network.components[name].most_servers
        if servers is None:
            return None
        row = self._numbers[name], _LEADERS
        present, blocked = self._visits.present[row].sum(), self._visits.waiting[row].sum()
        idle = servers * self._window - present - self._walked[name]
        times = present - blocked, blocked, self._walked[name], 0, 0, idle
        return ServerTimes([[max(time, 0.0) for time in times]])
