"""Where the time goes: each wait by its cause, and the work and travel in each component."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from flowmodel.analysis.figures import ratio
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.sample import Sample
from flowmodel.engine.network import SYSTEM
from flowmodel.views.reports.amounts import amount, time_unit
from flowmodel.views.reports.markup import Table

_MOST_ROWS = 12
#: What is done, where, and for a wait its cause.
Use = tuple[str, str, str]


def time_spent(sample: Sample) -> dict[Use, Interval]:
    """The time for each entity that entered the system and was no part of a kit, longest first."""
    runs, times = sample.summaries, dict[Use, Any]()
    for name, node in sample.network.components.items():
        present = [run.figures(name).mean_count * (run.end - run.start) for run in runs]
        times[node.activity, name, ""] = np.array(present)
    for place, cause in sample.wait_intervals:
        waited = np.array([run.time_waited.get((place, cause), 0) for run in runs])
        times["wait", place, cause] = waited
        times[sample.network[place].activity, place, ""] -= waited
    systems = [run.figures(SYSTEM) for run in runs]
    shares = np.array([ratio(1, each.entered - each.consumed) for each in systems])
    found = {use: Interval(time * shares, sample.confidence) for use, time in times.items()}
    least = 1e-9 * sum(each.mean for each in found.values())
    uses = sorted((use for use in found if found[use].mean > least), key=lambda u: -found[u].mean)
    return {use: found[use] for use in uses}


def table(samples: Mapping[str, Sample]) -> Table:
    """With a column of bars for each scenario, all to one scale."""
    spent = [time_spent(sample) for sample in samples.values()]
    longest = sorted((-t.mean, use) for each in spent for use, t in each.items())
    uses = list(dict.fromkeys(use for _, use in longest))
    parts = {_words(use): [use] for use in uses[:_MOST_ROWS]}
    parts["Everything else"] = uses[_MOST_ROWS:]
    note = "The mean for each one that came, the lost and the unfinished included."
    if any(s.network.has_pieces or s.means[SYSTEM].consumed for s in samples.values()):
        note += " The times of its pieces or parts count too. They overlap, so there is no total."
    else:
        parts |= {"All waiting": [use for use in uses if use[2]], "In all": uses}
    rows, bars = [], []
    for words, chosen in parts.items():
        if len(chosen) > (words == "All waiting"):
            sums = [_sum(each, chosen, s) for each, s in zip(spent, samples.values(), strict=True)]
            rows.append([words, *map(amount, sums)])
            bars.append([each.mean for each in sums])
    most = max(map(max, bars), default=0)
    unit = time_unit(next(iter(samples.values())).timescale)
    return Table(
        ["", *(f"{name or 'Time'} ({unit})" for name in samples)],
        rows,
        note=note,
        bars=[[ratio(time, most) for time in row] for row in bars],
    )


def _sum(spent: Mapping[Use, Interval], uses: list[Use], sample: Sample) -> Interval:
    times = [spent[use].values for use in uses if use in spent]
    return Interval(np.sum([np.zeros(sample.n), *times], axis=0), sample.confidence)


def _words(use: Use) -> str:
    activity, place, cause = use
    if not cause:
        return f"{activity.capitalize()} in “{place}”"
    return f"Waiting in “{place}”" + f" for “{cause}”" * (cause != place)
