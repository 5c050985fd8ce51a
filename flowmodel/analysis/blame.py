"""Follows each recorded wait along its chain of blocking, to the root."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from flowmodel.analysis.loads import HEAVY, Load, places_held_in
from flowmodel.analysis.sample import Sample
from flowmodel.engine.network import Network

#: Loads closer than this are a tie.
TIE = 0.03
#: A wait that takes less than this share of the time spent in a place passes no blame on.
BLOCKED = 0.02
#: Nor does one that takes less than this share of the time for which a pool is in use.
_TIED_UP = 0.2
# Without a bound, a long and even line would take quadratic time.
_MOST_ROOTS = 50


@dataclass(frozen=True, eq=False)
class Holdup:
    """The entities that wait in one place for one cause, or are lost to it."""

    place: str
    cause: str
    #: How many wait on average, how many more at the end than at the start, and how many are lost.
    waiting: float
    growth: float
    lost: float


def holdups_by_root(sample: Sample, loads: Mapping[str, Load]) -> dict[str, list[Holdup]]:
    network, means = sample.network, sample.means
    runs = [run for run in sample.summaries if run.end > run.start]
    waiting: dict[str, dict[str, float]] = {n: defaultdict(float) for n in network.components}
    for run in runs:
        for (place, cause), time in run.time_waited.items():
            # A piece in a Join waits for another, whose own waits are counted where it is.
            if not network.components[place].joins_pieces:
                waiting[place][cause] += time / (run.end - run.start) / len(runs)
    roots, found = _roots(sample, waiting, loads), defaultdict(list)
    for place, causes in waiting.items():
        own = means[place]
        lost = max(own.lost, own.reneged + own.balked)
        for cause, count in causes.items():
            growth = (own.inside - own.inside_at_start) * count / own.mean_count
            holdup = Holdup(place, cause, count, growth, lost * count / sum(causes.values()))
            for root in roots[cause]:
                found[root].append(holdup)
        # Those that are turned away have not waited, so no cause is on record.
        for to in network.outputs[place] if lost and not causes else ():
            target = network.components[network.way(to)[-1]]
            holdup = Holdup(place, target.name, 0, 0, lost / len(network.outputs[place]))
            for root in roots[target.name] or [pool.name for pool in target.pools]:
                found[root].append(holdup)
    return dict(found)


def _roots(
    sample: Sample, waiting: Mapping[str, Mapping[str, float]], loads: Mapping[str, Load]
) -> dict[str, list[str]]:
    """For each cause, the least available of itself and all that holds it up in turn."""
    network = sample.network
    held_up: dict[str, list[str]] = defaultdict(list)
    pressure: dict[str, float] = defaultdict(float)
    for place, causes in waiting.items():
        for cause, count in causes.items():
            if count >= BLOCKED * sample.means[place].mean_count:
                held_up[cause].append(place)
            # What has no load to measure is as scarce as it is awaited, unless it waits itself.
            is_gate = cause == place and getattr(network[place], "gate", None)
            if is_gate or not waiting.get(cause, {}).keys() - {cause}:
                pressure[cause] = min(pressure[cause] + count, 1)
    for cause, pool in _pools_held_up(sample, waiting):
        held_up[cause].append(pool)
    # A kit's missing part is held up by what comes before it, not by what follows.
    for part in filter(held_up.__contains__, kit_inputs(network)):
        for node in network.before(part):
            if node.name in loads and loads[node.name].total >= HEAVY:
                held_up[node.name].append(part)
                pressure[part] = 0
    pressure |= {name: 1 - (1 - load.closed) * (1 - load.total) for name, load in loads.items()}
    roots: dict[str, list[str]] = defaultdict(list)
    for root in sorted(pressure, key=lambda name: -pressure[name]):
        chain = [root]
        for name in chain:
            known = roots[name]
            tied = not known or pressure[root] >= pressure[known[0]] - TIE
            if tied and root not in known and len(known) < _MOST_ROOTS:
                known.append(root)
                chain += held_up[name]
    return roots


def kit_inputs(network: Network) -> list[str]:
    return [name for node in network.components.values() for name in getattr(node, "parts", ())]


def _pools_held_up(
    sample: Sample, waiting: Mapping[str, Mapping[str, float]]
) -> Iterator[tuple[str, str]]:
    """Each cause and pool where members are kept by one who waits for it, or stand at a way."""
    network, means = sample.network, sample.means
    held_in = places_held_in(network)
    moves = [node for node in network.components.values() if node.travels]
    for name, pool in network.pools.items():
        for place in [*held_in.get(name, ()), *(move.name for move in moves if pool in move.pools)]:
            least = _TIED_UP * means[name].mean_count
            yield from ((cause, name) for cause, n in waiting[place].items() if n >= least)
        # No entity's wait names the way at which an empty vehicle stands.
        if pool.speed is not None and means[name].blocked >= _TIED_UP * (1 - means[name].idle) > 0:
            yield from ((way, name) for way in network.ways if means[way].mean_wait > 0)
