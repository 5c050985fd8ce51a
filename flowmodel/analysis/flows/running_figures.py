"""Figures from a run's running totals, which exist even if it recorded nothing else."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from flowmodel.analysis.figures import NAN, Figures, ratio, unflattered
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.engine.node import kind_name
from flowmodel.records.log import Rows
from flowmodel.records.servers import STATES, ServerTimes
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import (
    BALKED,
    CONSUMED,
    FLAG_BITS,
    FOLLOWER,
    LOST,
    RENEGED,
    Totals,
    past_due,
)

_FLAGS = (1 << FLAG_BITS) - 1
#: Servers with no overtime, failure or break.
_UNDISTURBED = ServerTimes([])
_CODE = itemgetter(1)


class _Sums:
    """Over some of a table's rows. Leaders are those that take a place.

    It is plain Python, since a short run has few codes and a call of NumPy costs more than they do.
    """

    def __init__(self, since: float, ended: Iterable[Any], unended: Iterable[Any]) -> None:
        counts = {LOST: 0, CONSUMED: 0, RENEGED: 0, BALKED: 0, FOLLOWER: 0}
        rows = left = early = inside = unfinished = 0
        residence = wait = longest = ages = waits = 0.0
        present = leaders_present = leaders_waiting = 0.0
        for code, count, time, most, waited, early_count, early_time, early_wait in ended:
            rows += int(count)
            early += int(early_count)
            present += time - early_time
            for flag in counts if code & _FLAGS else ():
                counts[flag] += int(count) * (code & flag > 0)
            if not code & (LOST | CONSUMED):
                left, residence, wait = left + int(count), residence + time, wait + waited
                longest = max(longest, most)
            if not code & FOLLOWER:
                leaders_present += time - early_time
                leaders_waiting += waited - early_wait
        for _, code, _, entered, _, now, waited, _ in unended:
            # Before the warm-up is over, all that are inside will count as there at its end.
            inside, early = inside + 1, early + (entered < since)
            if now <= since:
                continue
            unfinished, ages, waits = unfinished + 1, ages + now - entered, waits + waited
            longest, time = max(longest, now - entered), now - max(entered, since)
            present += time
            if code & FOLLOWER:
                counts[FOLLOWER] += 1
            else:
                leaders_present += time
                leaders_waiting += min(waited, time)
        self.present, self.leaders_present = present, leaders_present
        self.leaders_waiting, self.ended, self.unfinished = leaders_waiting, rows, unfinished
        self.lot = ratio(rows + inside, rows + inside - counts[FOLLOWER])
        self.figures: dict[str, Any] = {
            "inside_at_start": early,
            "entered": rows + inside - early,
            "left": left,
            "lost": counts[LOST],
            "consumed": counts[CONSUMED],
            "inside": inside,
            "reneged": counts[RENEGED],
            "balked": counts[BALKED],
            "mean_residence": unflattered(residence, left, ages, unfinished),
            "max_residence": longest if left or unfinished else NAN,
            "mean_wait": unflattered(wait, left, waits, unfinished),
        }


class _ByStation:
    """A table's totals for each code that occurs, and its open rows."""

    def __init__(self, totals: Totals, unended: Rows) -> None:
        self._since, codes = totals.since, totals.sums[0].nonzero()[0]
        self._ended = list(zip(codes.tolist(), *totals.sums.take(codes, 1).tolist(), strict=True))
        self._unended = sorted(unended.tolist(), key=_CODE)

    def at(self, first: int, count: int = 1) -> _Sums:
        """The sums over so many stations, from this number on."""
        low, high = first << FLAG_BITS, (first + count) << FLAG_BITS
        ended, unended = self._ended, self._unended
        return _Sums(
            self._since,
            ended[bisect_left(ended, (low,)) : bisect_left(ended, (high,))],
            unended[bisect_left(unended, low, key=_CODE) : bisect_left(unended, high, key=_CODE)],
        )


def shares_of_duty(times: Sequence[float]) -> dict[str, Any]:
    """From the time in each of ``STATES``: its share, and the time ``on_duty``."""
    on_duty = float(sum(times))
    shares = [t / on_duty for t in times] if on_duty else [state == "idle" for state in STATES]
    return dict(zip(STATES, map(float, shares), strict=True), on_duty=on_duty)


class RunningFigures:
    """The figures of the system, and of each component and pool."""

    def __init__(self, network: Network, snapshot: Snapshot) -> None:
        self._network, self._snapshot = network, snapshot
        self._numbers, self._window = network.numbers, snapshot.now - snapshot.since
        self._visit_sums = _ByStation(snapshot.visits.totals, snapshot.open_visits)
        self._stay_sums = _ByStation(snapshot.stays.totals, snapshot.open_stays)

    def figures(self, name: str) -> Figures:
        """The figures of "system", a component or a pool."""
        if name == SYSTEM:
            return self._system()
        item = self._network[name]
        if name in self._network.pools or name in self._network.ways:
            return self._figures(name, kind_name(item), self._stays(name), self._shares(name, None))
        if name in self._network.stocks:
            return self._stock(name)
        if item.role == "exit":
            ended = self._visits(name) if self._network.has_pieces else self._stays(name)
            return self._exit(name, kind_name(item), ended.ended, item.lost)
        visits = self._visits(name)
        more = self._shares(name, visits)
        if getattr(item, "batch", None) is not None:
            own = self._snapshot.servers.get(name)
            more["mean_load"] = ratio(own.items, own.loads) if own else visits.lot
        return self._figures(name, kind_name(item), visits, more)

    def _visits(self, name: str) -> _Sums:
        return self._visit_sums.at(self._numbers[name])

    def _stays(self, name: str) -> _Sums:
        return self._stay_sums.at(self._numbers[name])

    def _system(self) -> Figures:
        stays = self._stay_sums.at(0, len(self._network.components))
        items = self._network.components | self._network.pools
        priced = [name for name, item in items.items() if item.cost_rate is not None]
        costs = {"cost": sum(self.figures(name).cost for name in priced)} if priced else {}
        return self._figures(SYSTEM, "System", stays, costs | self._punctuality())

    def _punctuality(self) -> dict[str, Any]:
        if self._network.due is None:
            return {}
        snapshot = self._snapshot
        unended = past_due(snapshot.open_stays, snapshot.dues)
        overdue = unended[unended["code"] >> FLAG_BITS > 0]
        table = _ByStation(snapshot.tardiness or Totals(2, snapshot.since), overdue)
        punctual, everyone = table.at(0), table.at(0, 2)
        decided = everyone.figures["left"] + everyone.figures["lost"] + everyone.unfinished
        return {
            "on_time": ratio(punctual.figures["left"], decided),
            "mean_tardiness": everyone.figures["mean_residence"],
            "max_tardiness": everyone.figures["max_residence"],
        }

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
            throughput=ratio(sums.figures["left"], self._window),
            mean_count=ratio(sums.present, self._window),
            max_count=self._snapshot.peaks[name],
            distance=sum(travel.distances.get(name, [NAN])) if travel else NAN,
            **sums.figures,
            **more,
        )

    def _shares(self, name: str, visits: _Sums | None) -> dict[str, Any]:
        if self._window <= 0:
            return {}
        item, servers = self._network[name], self._snapshot.servers.get(name)
        if servers is None:
            assert visits is not None
            worked, size = visits.leaders_present - visits.leaders_waiting, item.most_servers
            if size is None:
                # Unlimited servers are on duty only while they work.
                return {} if item.cost_rate is None else {"cost": item.cost_rate * worked}
            walked = sum(self._visits(path).leaders_present for path in self._paths_to[name])
            walked += self._snapshot.travel.kept.get(name, 0) if self._snapshot.travel else 0
            idle = size * self._window - visits.leaders_present - walked
            spent = worked, visits.leaders_waiting, walked, 0, 0, idle
            times = [time if time > 0 else 0.0 for time in spent]
            servers, productive = _UNDISTURBED, times[0]
        else:
            times, productive = servers.times, servers.productive
        found, rate = shares_of_duty(times), item.cost_rate
        return found | {
            "overtime": servers.overtime,
            "failures": servers.failures,
            "breaks": servers.breaks,
            "oee": NAN if visits is None else ratio(productive, found["on_duty"]),
            "cost": NAN if rate is None else rate * (found["on_duty"] + servers.breaks),
        }

    @cached_property
    def _paths_to(self) -> dict[str, list[str]]:
        """A server is reserved while an entity walks up to it."""
        found = defaultdict(list)
        for name, node in self._network.components.items():
            if node.role == "path":
                found[self._network.way(name)[-1]].append(name)
        return found
