"""How much of its capacity each limited thing uses for reasons of its own."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from flowmodel.analysis.experiments.run_summary import RunSummary
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.figures import mean, ratio
from flowmodel.components.process import Process
from flowmodel.components.queue import Queue
from flowmodel.components.seize import Seize
from flowmodel.engine.network import Network
from flowmodel.engine.node import Node
from flowmodel.inputs.by import By
from flowmodel.inputs.needs import keys, sources
from flowmodel.inputs.staff import Staffing

#: Shares of capacity, by what takes them up.
Parts = dict[str, float]
SERVING, CARRYING, AWAITED = "serving", "carrying", "held for those on their way"
FULL_LOADS, DOWN = "serving, counted in full loads", "broken down"


@dataclass(frozen=True)
class Load:
    """Time spent blocked or waiting for staff is no part of it: that is something else's doing."""

    parts: Parts
    #: The share of the window in which nobody was on duty.
    closed: float

    @property
    def total(self) -> float:
        return sum(self.parts.values())

    @property
    def pressure(self) -> float:
        """The share of the time that it is not broken down, in which it is not to be had.

        A repair takes its share of idle and blocked time too, and that share holds nobody up.
        """
        up = 1 - self.parts.get(DOWN, 0)
        spare = 1 if self.never_open else (1 - self.total) / up if up > 1e-9 else 0
        return 1 - (1 - self.closed) * spare

    @property
    def never_open(self) -> bool:
        return self.closed > 1 - 1e-9


def measure_loads(sample: Sample) -> dict[str, Load]:
    """For each component and pool that has a capacity."""
    network, loads = sample.network, {}
    runs = [run for run in sample.summaries if run.end > run.start]
    holders = places_held_in(network)
    used = [_used(network, run, holders) for run in runs]
    for name in dict.fromkeys(name for each in used for name in each):
        each = [parts[name] for parts in used if name in parts]
        parts = {part: mean(shares[part] for shares in each) for part in each[0]}
        closed = mean(_closed(network[name].shifts, run) for run in runs)
        loads[name] = Load(parts, closed)
    return loads


def places_held_in(network: Network) -> dict[str, list[str]]:
    """For each pool, where entities may hold members that they seized, or that carry them."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for name, node in network.components.items():
        for pool in node.pools if node.travels else ():
            found[pool.name].setdefault(name)
        for pool in node.kept_pools:
            pending, places = [name], found[pool.name]
            for place in pending:
                for to in [*network.outputs[place], *network.sides[place].values()]:
                    if to not in places and not network.components[to].gives_back(pool):
                        places[to] = None
                        pending.append(to)
    # Time in a Join is also that of another piece somewhere else.
    return {
        pool: [name for name in places if not network.components[name].joins_pieces]
        for pool, places in found.items()
    }


def most_in_load(node: Node) -> int:
    """How many a server can work on at once, or 1 if that depends on the recipe."""
    by_recipe = isinstance(getattr(node, "batch", None), By)
    return 1 if by_recipe else getattr(node, "load_sizes", (1, 1))[1]


def only_waits(node: Node) -> bool:
    """Whether all time there is waiting, even what is not on record since it delayed nobody."""
    return node.joins_pieces or (isinstance(node, Queue | Seize) and node.activity == "work")


def crew_waits(node: Node, run: RunSummary) -> dict[str, float]:
    """By pool, the share of a Process's time on duty in which it is down and waits for its crew."""
    found: dict[str, float] = defaultdict(float)
    if not (isinstance(node, Process) and node.name in run.servers):
        return found
    for mode, (count, time) in run.servers[node.name].downtime.items():
        crews = (each.name for key in keys(node.modes[mode].needs) for each in sources(key))
        waits = [(run.figures(name).mean_wait, name) for name in crews]
        wait, slowest = max((each for each in waits if each[0] > 0), default=(0, ""))
        if wait and time:
            found[slowest] += min(count * wait, time) / run.figures(node.name).on_duty
    return found


def _used(network: Network, run: RunSummary, holders: dict[str, list[str]]) -> dict[str, Parts]:
    window, nodes, found = run.end - run.start, network.components, {}
    # In places, of which a batch takes one.
    present = {n: run.figures(n).mean_count / run.lots.get(n, 1) for n in network.components}
    working = dict(present)
    walking: dict[str, float] = defaultdict(float)
    users: dict[str, list[Node]] = defaultdict(list)
    for name, node in network.components.items():
        for pool in node.pools:
            users[pool.name] += [node] * (not node.gives_back(pool))
        if node.role == "path":
            walking[network.way(name)[-1]] += working[name]
    for (name, _), time in run.time_waited.items():
        working[name] -= time / window / run.lots.get(name, 1)
    working |= {name: 0 for name, node in nodes.items() if only_waits(node)}

    for name, node in network.components.items():
        own = run.figures(name)
        if node.shifts:
            # A server is also reserved while it waits for staff, and that is the pool's doing.
            awaited = min(own.reserved, ratio(walking[name] * window, own.on_duty))
            found[name] = {SERVING: own.utilization}
            if (most := most_in_load(node)) > 1:
                # An oven that is always on has room to spare if its loads are small.
                fill = own.mean_load / most if own.mean_load > 0 else 1
                found[name] = {FULL_LOADS: own.utilization * fill}
            down = own.down - sum(crew_waits(node, run).values())
            found[name] |= {DOWN: down, "changing over": own.setup, AWAITED: awaited}
        elif node.motion and node.motion.spacing:
            headway = min(node.motion.spacing, node.motion.length) / node.motion.speed
            found[name] = {CARRYING: min(own.throughput * headway / run.lots.get(name, 1), 1)}
        elif node.places and working[name] + walking[name] > 1e-9:
            found[name] = {"holding": working[name] / node.places}
            found[name][AWAITED] = walking[name] / node.places
    for name, pool in network.pools.items():
        own, size = run.figures(name), pool.most_servers or 0
        # Three people who always work in pairs are flat out at two thirds.
        team = math.gcd(*(node.team_size(pool) for node in users[name])) or 1
        left_over = min(own.utilization * (size % team) / (size - size % team or 1), own.idle)
        # One who moves and is held up on a trip is recorded as blocked.
        places = [n for n in holders.get(name, ()) if not (pool.speed and nodes[n].travels)]
        waiting = sum(present[n] - working[n] for n in places)
        # The first counts too many if some there hold nothing, and the second if others use it too.
        kept = waiting > 1e-9 and min(
            ratio(waiting * team * window, own.on_duty),
            own.utilization * waiting / sum(present[n] for n in places),
        )
        found[name] = {SERVING: own.utilization - kept, "too few to start another job": left_over}
        found[name][DOWN] = own.down
        if pool.speed is not None:
            found[name]["on the way to a job"] = own.reserved
    return found | {name: {SERVING: run.figures(name).utilization} for name in network.ways}


def _closed(shifts: Staffing | None, run: RunSummary) -> float:
    if shifts is None:
        return 0
    start, end = run.start - run.origin, run.end - run.origin
    changes = [*shifts.steps(end), (end, 0)]
    spells = (to - max(since, start) for (since, level), (to, _) in pairwise(changes) if level == 0)
    return sum(max(length, 0) for length in spells) / (end - start)
