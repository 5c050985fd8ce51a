"""Says what the waiting is for, to somebody who did not build the model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from flowmodel.analysis.advice.bottleneck import Bottleneck, kit_inputs
from flowmodel.analysis.advice.loads import CARRYING, FULL_LOADS, SERVING, most_in_load
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.engine.node import kind_name
from flowmodel.inputs.schedules import Slots
from flowmodel.views.reports.amounts import duration, plain_number, quoted


class Finding(NamedTuple):
    """The arguments of ``markup.box``."""

    tone: str
    headline: str
    lines: list[str]


def find(found: Bottleneck) -> Finding:
    sample = found.sample
    if ring := list(dict.fromkeys(sample.summaries[0].deadlock)):
        why = "Each is full, and waits for a place in the next. The figures stop there."
        return Finding("alarm", f"Deadlock: nothing can get past {quoted(ring)}", [why])
    if not any(run.end > run.start for run in sample.summaries):
        why = "No time passed, or none after the warm-up."
        return Finding("plain", "Nothing was measured", [why])
    if not found.came:
        return Finding("plain", "Nothing was measured", ["Nothing arrived."])
    if found.name is None:
        return Finding("calm", "Nothing waits", [*_busiest(found), *_unfinished(found)])
    lines = [*_harm(found, found.name), *_load(found, found.name), *_victims(found, found.name)]
    lines += _unfinished(found)
    lines += [f"Next: {line}" for name in found.ranked[1:2] for line in _harm(found, name, 0.05)]
    lines += _busiest(found)
    return Finding("alarm" if found.behind else "plain", _headline(found, found.name), lines)


def _headline(found: Bottleneck, name: str) -> str:
    if behind := [root for root in found.ranked if root in found.behind]:
        loads = [found.loads.get(root) for root in behind]
        if all(load and load.closed > load.total for load in loads):
            return f"Work comes faster than it can be done in the hours of {quoted(behind)}"
        return f"Work comes faster than {quoted(behind)} can deal with it"
    if not found.waiting[name] or found.waiting[name] < max(found.waiting.values()):
        return f"{plain_number(found.lost[name])} are turned away or give up for lack of “{name}”"
    if found.waiting[name] > sum(found.waiting.values()) / 2:
        return f"Most of the waiting is for {_awaited(found, name)}"
    return f"More of the waiting is for {_awaited(found, name)} than for anything else"


def _awaited(found: Bottleneck, name: str) -> str:
    node = found.sample.network.components.get(name)
    if name in kit_inputs(found.sample):
        return f"parts from “{name}”"
    if node and name not in found.loads:
        if node.makes_batches:
            return f"a batch to fill in “{name}”"
        if gate := getattr(node, "gate", None):
            return f"a slot in “{name}”" if isinstance(gate, Slots) else f"a turn to leave “{name}”"
    return f"“{name}”"


def _harm(found: Bottleneck, name: str, least: float = 0) -> Iterator[str]:
    """Its waiting and its losses, if they are more than this share."""
    holdups, waiting, lost = found.holdups[name], found.waiting[name], found.lost[name]
    if waiting > least * (whole := sum(found.waiting.values())):
        places = dict.fromkeys(h.place for h in holdups if h.waiting >= 0.1 * holdups[0].waiting)
        each = duration(found.wait_for(name).mean, found.sample.timescale)
        since = " since the start" * bool(found.sample.network.initial)
        where = f", in {quoted(list(places))}" * (list(places) != [name])
        yield (
            f"{waiting / whole:.0%} of all waiting is for {_awaited(found, name)}{where}. "
            f"That is {each} per arrival{since}, served or not."
        )
    if lost > least * found.came:
        places = dict.fromkeys(h.place for h in holdups if h.lost)
        yield (
            f"{plain_number(lost)} gave up or {'was' if lost == 1 else 'were'} turned away at "
            f"{quoted(list(places))}, of {plain_number(found.came)} in all."
        )


def _load(found: Bottleneck, name: str) -> Iterator[str]:
    network, means = found.sample.network, found.sample.means
    if name in network.stocks and means[name].fill_rate < 1:
        yield f"Stock “{name}” has {means[name].fill_rate:.0%} of what is asked for on hand."
    if (load := found.loads.get(name)) is None:
        return
    who = f"{kind_name(network[name])} “{name}”"
    if load.never_open:
        yield f"{who} has nobody on duty in all the time that was measured."
    elif CARRYING in load.parts:
        yield f"{who} carries {load.total:.0%} of the most that its speed and spacing allow."
    else:
        parts = {SERVING if part == FULL_LOADS else part: s for part, s in load.parts.items()}
        if name in network.pools or FULL_LOADS in load.parts:
            rest = "held by those who wait" if name in network.pools else "running part empty"
            parts[rest] = means[name].utilization - parts[SERVING]
        shown = [f"{share:.0%} {part}" for part, share in parts.items() if share >= 0.005]
        whole = "capacity" if name in network.ways or not network[name].shifts else "time on duty"
        detail = f": {', '.join(shown)}" * (len(shown) > 1)
        yield f"{who} has {sum(parts.values()):.0%} of its {whole} taken up{detail}."
        if load.closed >= 0.05:
            yield f"“{name}” is open for {1 - load.closed:.0%} of the time."


def _victims(found: Bottleneck, name: str) -> Iterator[str]:
    """What is waited for only because it is held up in turn."""
    causes = dict.fromkeys(h.cause for h in found.holdups[name] if h.cause != name)
    victims = [cause for cause in causes if cause in found.loads]
    for pool in (cause for cause in victims if cause in found.sample.network.pools):
        yield from _load(found, pool)
    if victims:
        yield f"Waiting for {quoted(victims)} counts here, since “{name}” holds up what is there."


def _busiest(found: Bottleneck) -> Iterator[str]:
    if found.busiest not in (None, found.name):
        yield from [f"The heaviest load: {line}" for line in _load(found, str(found.busiest))][:1]


def _unfinished(found: Bottleneck) -> Iterator[str]:
    system = found.system
    is_many = max(system.inside, system.inside_at_start) >= 0.1 * found.came
    is_closed_loop = not (system.entered or system.left)
    if system.inside and (found.behind or is_many) and not is_closed_loop:
        inside, came, peak = map(plain_number, (system.inside, found.came, system.max_count))
        trend = f" On average there were {plain_number(system.mean_count)}."
        if system.inside < system.mean_count and not found.behind:
            trend = f" That is down from a peak of {peak}."
        yield f"{inside} of {came} in all were still there at the end.{trend}"


def small_loads(sample: Sample) -> Iterator[str]:
    """A machine that is always on may still be nearly empty."""
    for name, node in sample.network.components.items():
        if (held := sample.means[name].mean_load) < (most := most_in_load(node)):
            yield f"“{name}” has room for {most:,}, and its mean load is {plain_number(held)}."
