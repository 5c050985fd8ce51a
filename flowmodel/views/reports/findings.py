"""Puts a verdict and its evidence into words for somebody who did not build the model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from flowmodel.analysis import loads
from flowmodel.analysis.blame import BLOCKED, Holdup, kit_inputs
from flowmodel.analysis.bottleneck import Bottleneck
from flowmodel.analysis.interval import Interval, estimate
from flowmodel.analysis.loads import HEAVY, SATURATED
from flowmodel.analysis.sample import Sample
from flowmodel.analysis.stays import Floats
from flowmodel.engine.node import kind_name
from flowmodel.inputs.staff import Shifts
from flowmodel.views.reports import periods
from flowmodel.views.reports.amounts import MOST_NAMED, plain_number, quoted

_TONES = {"none": "calm", "empty": "plain", "overloaded": "alarm", "deadlock": "alarm"}


@dataclass(frozen=True)
class Finding:
    #: The class of its box in the page.
    tone: str
    headline: str
    evidence: list[str]
    #: Whether so many were lost or unfinished that mean times mislead.
    falls_behind: bool = False


def find(sample: Sample) -> Finding:
    found = Bottleneck(sample)
    behind = found.verdict in ("overloaded", "filling", "deadlock")
    tone = _TONES.get(found.verdict, "warning")
    return Finding(tone, _headline(found), list(_evidence(found)), behind)


def _headline(found: Bottleneck) -> str:
    names = quoted(found.names)
    which = f"a tie between {names}" if len(found.names) > 1 else names
    return {
        "empty": "Nothing was measured",
        "deadlock": f"Deadlock: nothing can get past {names}",
        "overloaded": f"Overloaded: the bottleneck is {which}",
        "filling": f"Still filling up: work gathers in {names}",
        "heavy": f"The bottleneck is {which}",
        "at times": f"At times, the bottleneck is {which}",
        "none": "No bottleneck",
    }[found.verdict]


def _evidence(found: Bottleneck) -> Iterator[str]:
    if found.verdict == "empty":
        measured = any(run.end > run.start for run in found.sample.summaries)
        yield "Nothing arrived." if measured else "No time passed, or none after the warm-up."
    elif found.verdict == "deadlock":
        yield "Each is full, and waits for a place in the next. The figures stop there."
        yield _unfinished(found)
    elif found.verdict == "filling":
        yield _unfinished(found)
        yield "Either that place cannot keep up, or the run is too short to see the work through."
        yield from _runner_up(found)
    elif found.verdict == "none":
        yield from _all_clear(found)
    else:
        yield from _case_against(found)


def _unfinished(found: Bottleneck) -> str:
    inside, came = plain_number(found.system.inside), plain_number(found.came)
    return f"{inside} of the {came} that came had not left by the end."


def _all_clear(found: Bottleneck) -> Iterator[str]:
    if found.system.inside >= 0.1 * found.came:
        yield _unfinished(found)
    if not (found.ranked and found.loads[found.ranked[0]].parts):
        yield "Nothing in this model has a capacity that can be measured."
        return
    yield f"Nothing is loaded to {HEAVY:.0%} of its capacity over the whole time."
    yield "The heaviest load: " + _load(found, found.ranked[0])
    awaited = max(found.ranked, key=lambda name: found.waiting_share([name]))
    if found.waiting_share([awaited]) >= 0.05:
        yield from _waiting(found, [awaited])
    yield from _losses(found, found.ranked)


def _case_against(found: Bottleneck) -> Iterator[str]:
    names = found.names
    yield from (_load(found, name) for name in names[:MOST_NAMED])
    if found.verdict == "overloaded":
        yield from _backlog(found)
    yield from _losses(found, names)
    yield from _waiting(found, names)
    yield from _victims(found)
    if len(names) > 1:
        yield "The evidence does not single one out. Relieving just one of them may gain little."
    first = found.loads[names[0]]
    if found.verdict == "at times" and first.parts and not first.never_open:
        yield "There is capacity to spare over the whole time, but not whenever it is needed."
    elif found.verdict == "heavy" and first.total >= SATURATED:
        yield "There is next to no capacity to spare."
    yield from _runner_up(found)


def _load(found: Bottleneck, name: str) -> str:
    load = found.loads[name]
    if not load.parts:
        return _without_load(found.sample, name)
    network, own = found.sample.network, found.sample.means[name]
    item = network[name]
    total = f"{load.total:.0%}"
    half_width = Interval(load.totals, found.sample.confidence).half_width
    if half_width >= 0.0005:
        total = f"{100 * load.total:.1f} ± {100 * half_width:.1f}%"
    who = f"{kind_name(item)} “{name}”"
    if load.never_open:
        return f"{who} has nobody on duty in all the time that was measured."
    if loads.CARRYING in load.parts:
        return f"{who} carries {total} of the most that its speed and spacing allow."
    if name in network.ways:
        return f"{who} has {total} of its capacity in use."
    whole = "its time on duty" if item.shifts else "its places"
    kept = own.utilization - load.parts[loads.SERVING] if name in network.pools else 0
    also = f" For another {kept:.0%} it is held by those who wait." * (kept >= 0.005)
    parts = {part: share for part, share in load.parts.items() if share >= 0.005}
    if set(parts) <= {loads.SERVING}:
        return f"{who} is busy for {total} of {whole}.{also}"
    detail = ", ".join(f"{share:.0%} {part}" for part, share in parts.items())
    return f"{who} has {total} of {whole} taken up: {detail}.{also}"


def _without_load(sample: Sample, name: str) -> str:
    network = sample.network
    if name in network.stocks:
        if (filled := sample.means[name].fill_rate) < 1:
            return f"Stock “{name}” has {filled:.0%} of what is asked for on hand."
        return f"Stock “{name}” has no room for all that is made."
    if name in kit_inputs(network):
        return f"Kits are short of the parts that come from “{name}”."
    if getattr(network.components.get(name), "gate", None):
        return f"Work waits for the gate of “{name}” to open."
    return f"“{name}” has no capacity to measure, but much waits for it."


def _backlog(found: Bottleneck) -> Iterator[str]:
    growth = sum(holdup.growth for holdup in found.holdups(found.names))
    if growth >= 5:
        yield (
            f"Work comes faster than it is done: the backlog grew by {growth:,.0f}. "
            f"{_unfinished(found)} Mean times leave those out, so they understate the delay."
        )


def _losses(found: Bottleneck, names: Sequence[str]) -> Iterator[str]:
    losing = [holdup for holdup in found.holdups(names) if holdup.lost]
    if lost := sum(holdup.lost for holdup in losing):
        yield (
            f"{plain_number(lost)} gave up or {'was' if lost == 1 else 'were'} turned away at "
            f"{_places(losing)}, "
            f"against {plain_number(found.came)} that came."
        )


def _waiting(found: Bottleneck, names: Sequence[str]) -> Iterator[str]:
    holdups, share = found.holdups(names), found.waiting_share(names)
    if share < 0.01:
        if not any(holdup.lost for holdup in holdups):
            yield "Little waits so far, but more work would meet this limit first."
        return
    waiting = sum(holdup.waiting for holdup in holdups)
    main = [h for h in holdups if h.waiting >= min(0.05 * waiting, holdups[0].waiting)]
    yield (
        f"On average {plain_number(waiting)} are waiting for {quoted(names)}, in {_places(main)}. "
        f"That is {share:.0%} of all the time spent in the system."
    )
    yield from _timing(found, holdups[0], max(names, key=lambda n: found.loads[n].closed))


def _places(holdups: Sequence[Holdup]) -> str:
    return quoted(list(dict.fromkeys(holdup.place for holdup in holdups)))


def _timing(found: Bottleneck, holdup: Holdup, cause: str) -> Iterator[str]:
    """When the main line is longest, and what the shifts have to do with it."""
    sample = found.sample
    closed = found.loads[cause].closed
    shifts = sample.network[cause].shifts if found.loads[cause].parts else None
    if found.loads[cause].never_open:
        return
    off_duty = f"“{cause}” has nobody on duty for {closed:.0%} of the time"
    if not sample.plan.record:
        if closed >= 0.01:
            yield f"{off_duty}, and whatever comes then must wait."
        return
    edges = sample.edges(sample.longest.period)
    counts = estimate(sample.over_time(holdup.place, None, edges)[None]["mean_count"], 0)["mean"]
    middles, areas = (edges[:-1] + edges[1:]) / 2, counts * np.diff(edges)
    peak, staffing = int(counts.argmax()), ""
    if shifts and len({shifts.opening, *shifts.levels.values()}) > 1:
        levels = _levels_at(shifts, middles - sample.longest.origin)
        if (share := areas[levels == 0].sum() / areas.sum()) >= 0.2:
            yield f"{off_duty}, and about {share:.0%} of that waiting falls in those hours."
        staffing = f" and {levels[peak]:,.0f} on duty at “{cause}”" * (levels[peak] < np.inf).item()
    if counts[peak] >= max(1.5 * sample.means[holdup.place].mean_count, 1):
        when = periods.span(sample.network.timescale, edges[peak], edges[peak + 1])
        there = f"{plain_number(counts[peak])} there on average{staffing}"
        yield f"“{holdup.place}” is fullest from {when}, with {there}."


def _levels_at(shifts: Shifts, times: Floats) -> Floats:
    starts = sorted(shifts.levels)
    levels = np.array([shifts.opening, *(shifts.levels[start] for start in starts)], dtype=float)
    levels[np.isnan(levels)] = np.inf
    return levels[np.searchsorted(starts, times % (shifts.cycle or np.inf), "right")]


def _victims(found: Bottleneck) -> Iterator[str]:
    means = found.sample.means
    pools, holdups = found.sample.network.pools, found.holdups(found.names)
    places = dict.fromkeys(
        [*(h.place for h in holdups), *(h.cause for h in holdups if h.cause in pools)]
    )
    blocked = [p for p in places if p not in found.names and means[p].blocked >= BLOCKED]
    if blocked:
        most = f"{max(means[name].blocked for name in blocked):.0%}"
        how = f"is blocked for {most} of its" if len(blocked) == 1 else ""
        how = how or f"are blocked for up to {most} of their"
        yield f"{quoted(blocked)} {how} time. That is an effect of the bottleneck, not its cause."


def _runner_up(found: Bottleneck) -> Iterator[str]:
    others = (name for name in found.ranked if name not in found.names and found.loads[name].parts)
    if name := next(others, None):
        yield f"The heaviest load elsewhere is on “{name}”, at {found.loads[name].total:.0%}."
