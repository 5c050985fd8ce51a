"""How much of its capacity each limited thing uses for reasons of its own."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from flowmodel.analysis.figures import Figures, mean
from flowmodel.analysis.run_summary import RunSummary
from flowmodel.analysis.sample import Sample
from flowmodel.components.batch import Batch, Unbatch
from flowmodel.components.conveyor import Conveyor
from flowmodel.components.custom import Component
from flowmodel.components.path import Path
from flowmodel.components.process import Process
from flowmodel.components.queue import Queue
from flowmodel.engine.network import Network
from flowmodel.engine.node import Node
from flowmodel.inputs.staff import Pool, Shifts, as_shifts

#: Shares of capacity, by what takes them up.
Parts = dict[str, float]

SERVING, DOWN, SETUP = "serving", "broken down", "changing over"
WALKING, LEFT_OVER = "held for those on their way", "too few to start another job"
CARRYING, HOLDING = "carrying", "holding"


@dataclass(frozen=True)
class Load:
    """Time spent blocked or waiting for staff is no part of it: that is something else's doing."""

    parts: Parts
    #: The total in each run.
    totals: list[float]
    #: The share of the window in which nobody was on duty.
    closed: float

    @property
    def total(self) -> float:
        return sum(self.parts.values())

    @property
    def never_open(self) -> bool:
        return self.closed > 1 - 1e-9


def measure_loads(sample: Sample) -> dict[str, Load]:
    """For each component and pool that has a capacity."""
    network = sample.network
    capacities = _Capacities(network)
    runs = [run for run in sample.summaries if run.end > run.start]
    loads = {}
    items: list[Node | Pool] = [*network.components.values(), *network.pools.values()]
    for item in items:
        each = [capacities.used(item, run) for run in runs]
        if any(each):
            parts = {part: mean(used[part] for used in each) for part in each[0]}
            closed = mean(_closed(item, run) for run in runs)
            loads[item.name] = Load(parts, [sum(used.values()) for used in each], closed)
    return loads


class _Capacities:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._paths_to: dict[str, list[str]] = defaultdict(list)
        self._needs: dict[str, list[int]] = defaultdict(list)
        for name, node in network.components.items():
            if isinstance(node, Path):
                self._paths_to[network.way(name)[-1]].append(name)
            if isinstance(node, Process):
                fixed: Any = node.needs if isinstance(node.needs, dict) else {}
                for pool, number in fixed.items():
                    self._needs[pool.name].append(number if isinstance(number, int) else 1)
        self._lots = _lot_sizes(network)

    def used(self, item: Node | Pool, run: RunSummary) -> Parts:
        figures, lot = run.figures(item.name), self._lots.get(item.name, 1)
        if isinstance(item, Pool):
            return self._pool(item, figures, run)
        walkers = sum(run.figures(path).mean_count for path in self._paths_to[item.name]) / lot
        if isinstance(item, Process):
            return _process(item, figures, walkers, run)
        if isinstance(item, Conveyor | Path) and item.spacing:
            headway = min(item.spacing, _length(item)) / item.speed
            return {CARRYING: min(figures.throughput * headway / lot, 1)}
        if isinstance(item, Queue | Component) and item.capacity:
            held = figures.mean_count * (1 - waiting_share(item, figures)) / lot
            if isinstance(item, Component) or item.transit or self._paths_to[item.name]:
                return {HOLDING: held / item.capacity, WALKING: walkers / item.capacity}
        return {}

    def _pool(self, pool: Pool, figures: Figures, run: RunSummary) -> Parts:
        """Three people who work in pairs are flat out at two thirds."""
        team = math.gcd(*self._needs[pool.name])
        spells = list(_spells(as_shifts(pool.size), run))
        on_duty = sum(level * length for level, length in spells)
        usable = sum(level // team * team * length for level, length in spells)
        busy = figures.utilization
        total = min(busy * on_duty / usable, 1) if usable else busy
        return {SERVING: busy, LEFT_OVER: max(total - busy, 0)}


def _process(node: Process, figures: Figures, walkers: float, run: RunSummary) -> Parts:
    shifts = shifts_of(node)
    if shifts is None:
        return {}
    walking = figures.reserved
    if node.needs:
        # A server is also reserved while it waits for staff, and that is the pool's doing.
        servers = sum(n * length for n, length in _spells(shifts, run)) / (run.end - run.start)
        walking = min(walking, walkers / servers) if servers else 0
    return {
        SERVING: figures.utilization,
        DOWN: figures.down,
        SETUP: figures.setup,
        WALKING: walking,
    }


def waiting_share(node: Node, figures: Figures) -> float:
    """The share of the time spent in a component that is waiting to get on."""
    holds_only = node.role in ("source", "door") or isinstance(node, Queue | Unbatch)
    if holds_only and not getattr(node, "transit", 0):
        return 1.0
    if not figures.mean_residence > 0:
        return float(holds_only)
    if isinstance(node, Conveyor | Path):
        # Riders that stand behind the head are not yet ready, but they do wait.
        trip = _length(node) / node.speed + (getattr(node, "step", None) or 0)
        return max(1 - trip / figures.mean_residence, 0)
    return figures.mean_wait / figures.mean_residence


def _length(node: Conveyor | Path) -> float:
    return node.distance if isinstance(node, Path) else node.length


def _lot_sizes(network: Network) -> dict[str, int]:
    """The largest batch that can reach each component. Counts are of members, places are not."""
    lots: dict[str, int] = {}
    batches: list[Any] = [
        n for n in network.components.values() if isinstance(n, Batch) and isinstance(n.size, int)
    ]
    for batch in sorted(batches, key=lambda batch: -batch.size):
        pending = list(network.outputs[batch.name])
        while pending:
            name = pending.pop()
            if name not in lots and not isinstance(network.components[name], Unbatch):
                lots[name] = batch.size
                pending += network.outputs[name]
    return lots


def shifts_of(item: Node | Pool) -> Shifts | None:
    level = item.size if isinstance(item, Pool) else getattr(item, "servers", None)
    return as_shifts(level) if isinstance(item, Pool | Process) and level is not None else None


def _closed(item: Node | Pool, run: RunSummary) -> float:
    shifts = shifts_of(item)
    spells = _spells(shifts, run) if shifts else ()
    return sum(length for level, length in spells if not level) / (run.end - run.start)


def _spells(shifts: Shifts, run: RunSummary) -> Iterator[tuple[float, float]]:
    """Each level inside the window, and how long it lasted."""
    level, since, end = shifts.opening, run.start - run.origin, run.end - run.origin
    for time, following in shifts.changes():
        if time >= end:
            break
        if time > since:
            yield level, time - since
            since = time
        level = following
    yield level, end - since
