"""What most of the waiting is for, and whether work comes faster than it is done."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from flowmodel.analysis.advice.loads import crew_waits, measure_loads, places_held_in
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.figures import mean, ratio
from flowmodel.analysis.interval import Interval
from flowmodel.components.process import Process
from flowmodel.engine.network import SYSTEM
from flowmodel.inputs.on_demand import OnDemand

#: A thing passes the blame on to what holds it up for this share of the time that it is in use.
_HELD_UP = 0.02
#: Chance, or the moment at which a run ends, may explain a smaller excess of work.
_LEAST_SHARE, _LEAST_COUNT = 0.02, 5


@dataclass(frozen=True)
class Holdup:
    """The entities that wait in one place for one cause, or are lost to it."""

    place: str
    cause: str
    #: How many wait on average, how many are lost, and by how many the line grows in a run.
    waiting: float
    lost: float
    growth: float


class Bottleneck:
    """Each wait and loss is put down to its *root*: the most loaded thing on its chain of causes.

    ``name`` is the root that does the most harm, or None if nobody waits or is lost.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, self.system = sample, sample.means[SYSTEM]
        self.came = self.system.inside_at_start + self.system.entered
        self.loads = measure_loads(sample)
        self._runs = [run for run in sample.summaries if run.end > run.start]
        waiting = self._waiting()
        #: For each thing that is held up: by what most, and for what share of its time in use.
        self.held_up = self._held_up(waiting)
        self._roots: dict[str, tuple[float, str]] = {}
        #: By root, the longest line first.
        self.holdups: dict[str, list[Holdup]] = defaultdict(list)
        for each in sorted(self._holdups(waiting), key=lambda holdup: -holdup.waiting):
            self.holdups[self._root(each.cause)].append(each)
        self.waiting = {root: sum(h.waiting for h in own) for root, own in self.holdups.items()}
        self.lost = {root: sum(h.lost for h in own) for root, own in self.holdups.items()}
        #: The roots that cannot keep up.
        self.behind = set(filter(self._is_behind, self.holdups if has_demand(sample) else ()))
        #: The worst first.
        self.ranked = sorted(self.holdups, key=self._harm, reverse=True)
        self.name = next(iter(self.ranked), None)
        #: What has the heaviest load. If that is another, relief may only move the waiting there.
        self.busiest = max(self.loads, key=lambda name: self.loads[name].total, default=None)

    def wait_for(self, root: str) -> Interval:
        """The time waited for it, for each entity that was in the system."""
        waits = []
        for run in self.sample.summaries:
            time = sum(run.time_waited.get((h.place, h.cause), 0) for h in self.holdups[root])
            system = run.figures(SYSTEM)
            waits.append(ratio(time, system.inside_at_start + system.entered))
        return Interval(waits, self.sample.confidence)

    def _harm(self, root: str) -> tuple[bool, float]:
        """Its share of all time in the system, and of all who came."""
        present = max(self.system.mean_count, sum(self.waiting.values())) or 1
        return root in self.behind, self.waiting[root] / present + self.lost[root] / self.came

    def _waiting(self) -> dict[str, dict[str, float]]:
        """The mean number that wait, by place and cause."""
        found: dict[str, dict[str, float]] = {n: {} for n in self.sample.network.components}
        for run in self._runs:
            for (place, cause), time in run.time_waited.items():
                if (count := time / (run.end - run.start) / len(self._runs)) > 1e-9:
                    found[place][cause] = found[place].get(cause, 0) + count
        return found

    def _holdups(self, waiting: Mapping[str, Mapping[str, float]]) -> list[Holdup]:
        network, found = self.sample.network, []
        for place, causes in waiting.items():
            own = self.sample.means[place]
            # What a Process loses is scrap, which no wait explains.
            is_process = isinstance(network.components[place], Process)
            lost = 0 if is_process else max(own.lost, own.reneged + own.balked)
            for cause, count in causes.items():
                share = count / sum(causes.values())
                growth = self._growth(place) * count / own.mean_count
                found.append(Holdup(place, cause, count, lost * share, growth))
            # Those that are turned away have not waited, so no cause is on record.
            for to in network.outputs[place] if lost and not causes else ():
                target = network.components[network.way(to)[-1]]
                has_pool = target.pools and target.name not in self.loads
                cause = target.pools[0].name if has_pool else target.name
                found.append(Holdup(place, cause, 0, lost / len(network.outputs[place]), 0))
        return found

    def _growth(self, place: str) -> float:
        """A line that grows evenly ends above its mean by half its growth, wherever it began.

        Work that only moves from one line to the next is no growth.
        """
        both = self.sample.means[place], self.system
        return min(min(f.inside - f.inside_at_start, 2 * (f.inside - f.mean_count)) for f in both)

    def _held_up(self, waiting: Mapping[str, Mapping[str, float]]) -> dict[str, tuple[str, float]]:
        network, means = self.sample.network, self.sample.means
        shares = {
            place: {cause: count / means[place].mean_count for cause, count in causes.items()}
            for place, causes in waiting.items()
        }
        for name, node in network.components.items():
            for run in self._runs:
                for crew, share in crew_waits(node, run).items():
                    shares[name][crew] = shares[name].get(crew, 0) + share / len(self._runs)
        holders = places_held_in(network)
        for name, pool in network.pools.items():
            places = holders.get(name, [])
            own = shares[name] = defaultdict(float)
            held = max(sum(means[place].mean_count for place in places), means[name].mean_count)
            for cause, count in (each for place in places for each in waiting[place].items()):
                own[cause] += count / held
            # No entity's wait names the way at which an empty vehicle stands.
            if pool.speed and network.ways and means[name].blocked > 0:
                way = max(network.ways, key=lambda way: means[way].utilization)
                blocked = means[name].blocked / (1 - means[name].idle)
                own[way] += max(blocked - sum(own.values()), 0)
        found = {}
        for name, causes in shares.items():
            if name in self.loads:
                causes.pop(name, None)  # Its own breakdowns and time off are part of its load.
            cause = max(causes, key=causes.__getitem__, default=name)
            if cause != name and sum(causes.values()) >= _HELD_UP:
                found[name] = cause, causes[cause]
        # A kit's missing part is held up by what makes it, if that is nearly flat out.
        for part in kit_inputs(self.sample):
            found.pop(part, None)
            makers = (node.name for node in network.before(part) if node.name in self.loads)
            if maker := next((n for n in makers if self.loads[n].pressure >= 0.8), None):
                found[part] = maker, 1
        return found

    def _root(self, cause: str) -> str:
        chain, name = dict[str, None](), cause
        while name not in self._roots and name not in chain:
            chain[name] = None
            name = self.held_up.get(name, (name,))[0]
        for name in reversed(chain):
            by, share = self.held_up.get(name, (name, 1))
            # With no load to measure, the end of a chain is as scarce as it holds others up.
            own = self.loads[name].pressure if name in self.loads else float(by == name)
            pressure, root = self._roots.get(by, (-1, name))
            pressure *= 1 if root in self.loads else share
            self._roots[name] = (own, name) if own > pressure else (pressure, root)
        return self._roots[cause][1]

    def _is_behind(self, root: str) -> bool:
        """Whether more came than it could have dealt with, had it used all its spare time."""
        means, holdups, load = self.sample.means, self.holdups[root], self.loads.get(root)
        node = self.sample.network.components.get(root)
        growth = sum(each.growth for each in holdups)
        done = means[root if load else holdups[0].place].left

        def is_short(more: float, busy: float) -> bool:
            too_much = not done or busy * (done + more) > (1 + _LEAST_SHARE) * done
            return too_much and more >= _LEAST_COUNT

        if load:
            names = {root, *(each.cause for each in holdups)} & self.loads.keys()
            busy = max(max(self.loads[name].total, 1 - means[name].idle) for name in names)
            if is_short(growth + self.lost[root], busy):
                return True
        if (load and not load.closed) or (node and node.makes_batches):
            return False
        # Spare time is of no use behind a closed door, but the last cycle's line will yet go on.
        hours = self.sample.network[root].shifts if load else getattr(node, "gate", None)
        cycles = (getattr(hours, "cycle", None) or 0) / mean(r.end - r.start for r in self._runs)
        return is_short(growth - (done + growth) * cycles, 1)


def has_demand(sample: Sample) -> bool:
    """Whether any work comes by itself, and not only when there is room for it."""
    ways_in = (n for n in sample.network.components.values() if n.role in ("source", "door"))
    return any(not isinstance(getattr(node, "pattern", None), OnDemand) for node in ways_in)


def kit_inputs(sample: Sample) -> list[str]:
    nodes = sample.network.components.values()
    return [name for node in nodes for name in getattr(node, "parts", ())]
