"""Follows each recorded wait along its chain of blocking, to the root."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from flowmodel.analysis.loads import Load
from flowmodel.analysis.sample import Sample

#: Loads closer than this are a tie.
TIE = 0.03
#: A wait that takes less than this share of the time spent in a place passes no blame on.
BLOCKED = 0.02
# Without a bound, a long and even line would take quadratic time.
_MOST_ROOTS = 50


@dataclass(frozen=True, eq=False)
class Holdup:
    """The entities that wait in one place for one cause, or are lost to it."""

    place: str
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
            waiting[place][cause] += time / (run.end - run.start) / len(runs)
    roots, found = _roots(sample, waiting, loads), defaultdict(list)
    for place, causes in waiting.items():
        own = means[place]
        lost = max(own.lost, own.reneged + own.balked)
        for cause, count in causes.items():
            growth = (own.inside - own.inside_at_start) * count / own.mean_count
            holdup = Holdup(place, count, growth, lost * count / sum(causes.values()))
            for root in roots[cause]:
                found[root].append(holdup)
        # Those that are turned away have not waited, so no cause is on record.
        for to in network.outputs[place] if lost and not causes else ():
            target = network.components[network.way(to)[-1]]
            holdup = Holdup(place, 0, 0, lost / len(network.outputs[place]))
            for root in roots[target.name] or [pool.name for pool in target.pools]:
                found[root].append(holdup)
    return dict(found)


def _roots(
    sample: Sample, waiting: Mapping[str, Mapping[str, float]], loads: Mapping[str, Load]
) -> dict[str, list[str]]:
    """For each cause, the least available of itself and all that holds it up in turn."""
    held_up: dict[str, list[str]] = defaultdict(list)
    pressure: dict[str, float] = defaultdict(float)
    for place, causes in waiting.items():
        for cause, count in causes.items():
            if count >= BLOCKED * sample.means[place].mean_count:
                held_up[cause].append(place)
            # What has no load to measure is as scarce as it is awaited, unless it waits itself.
            if not waiting.get(cause, {}).keys() - {cause}:
                pressure[cause] = min(pressure[cause] + count, 1)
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
