"""How much of its capacity each limited thing uses for reasons of its own."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from flowmodel.analysis.figures import mean, ratio
from flowmodel.analysis.run_summary import RunSummary
from flowmodel.analysis.sample import Sample
from flowmodel.engine.network import Network
from flowmodel.inputs.staff import Shifts

#: Shares of capacity, by what takes them up.
Parts = dict[str, float]
SERVING, CARRYING, AWAITED = "serving", "carrying", "held for those on their way"


@dataclass(frozen=True)
class Load:
    """Time spent blocked or waiting for staff is no part of it: that is something else's doing."""

    parts: Parts = field(default_factory=dict)
    #: The total in each run.
    totals: tuple[float, ...] = ()
    #: The share of the window in which nobody was on duty.
    closed: float = 0.0

    @property
    def total(self) -> float:
        return sum(self.parts.values())

    @property
    def never_open(self) -> bool:
        return self.closed > 1 - 1e-9


def measure_loads(sample: Sample) -> dict[str, Load]:
    """For each component and pool that has a capacity."""
    network, loads = sample.network, {}
    runs = [run for run in sample.summaries if run.end > run.start]
    used = [_used(network, run) for run in runs]
    for name in dict.fromkeys(name for each in used for name in each):
        each = [parts[name] for parts in used if name in parts]
        parts = {part: mean(shares[part] for shares in each) for part in each[0]}
        closed = mean(_closed(network[name].shifts, run) for run in runs)
        loads[name] = Load(parts, tuple(sum(shares.values()) for shares in each), closed)
    return loads


def _used(network: Network, run: RunSummary) -> dict[str, Parts]:
    window, found = run.end - run.start, {}
    # In places, of which a batch takes one.
    working = {n: run.figures(n).mean_count / run.lots.get(n, 1) for n in network.components}
    walking: dict[str, float] = defaultdict(float)
    users = defaultdict(list)
    for name, node in network.components.items():
        for pool in node.pools:
            users[pool.name].append(node)
        if node.role == "path":
            walking[network.way(name)[-1]] += working[name]
    for (name, _), time in run.time_waited.items():
        working[name] -= time / window / run.lots.get(name, 1)

    for name, node in network.components.items():
        own = run.figures(name)
        if node.shifts:
            # A server is also reserved while it waits for staff, and that is the pool's doing.
            awaited = min(own.reserved, ratio(walking[name] * window, own.on_duty))
            found[name] = {SERVING: own.utilization, "broken down": own.down}
            found[name] |= {"changing over": own.setup, AWAITED: awaited}
        elif node.motion and node.motion.spacing:
            headway = min(node.motion.spacing, node.motion.length) / node.motion.speed
            found[name] = {CARRYING: min(own.throughput * headway / run.lots.get(name, 1), 1)}
        elif node.places and working[name] + walking[name] > 1e-9:
            found[name] = {"holding": working[name] / node.places}
            found[name][AWAITED] = walking[name] / node.places
    for name, pool in network.pools.items():
        own, size = run.figures(name), pool.shifts.highest
        # Three people who always work in pairs are flat out at two thirds.
        team = math.gcd(*(node.team_size(pool) for node in users[name])) or 1
        left_over = min(own.utilization * (size % team) / (size - size % team), own.idle)
        found[name] = {SERVING: own.utilization, "too few to start another job": left_over}
    return found


def _closed(shifts: Shifts | None, run: RunSummary) -> float:
    if shifts is None:
        return 0
    start, end = run.start - run.origin, run.end - run.origin
    changes = [(0.0, shifts.opening), *takewhile(lambda c: c[0] < end, shifts.changes()), (end, 0)]
    spells = (to - max(since, start) for (since, level), (to, _) in pairwise(changes) if level == 0)
    return sum(max(length, 0) for length in spells) / (end - start)
