"""The tables of a report, in words that need no manual."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from flowmodel.analysis.advice.decision import Decision, is_clear
from flowmodel.analysis.experiments.sample import Sample, pooled_levels
from flowmodel.analysis.figures import Figures, ratio
from flowmodel.analysis.flows.kinds import attribute_names
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.interval import Interval
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.timescale import Timescale
from flowmodel.views.reports import inputs
from flowmodel.views.reports.advice import served
from flowmodel.views.reports.amounts import (
    capital,
    plain_number,
    repetition,
    spans,
    time_unit,
    unit_of,
)
from flowmodel.views.reports.key_figures import (
    Use,
    has_level,
    is_list,
    key_figures,
    size_of,
    still_within,
    time_full,
    time_spent,
)
from flowmodel.views.reports.markup import MOST_ROWS, PageTable

#: A heading, the built-in figure whose unit it has, and a value for each row.
Column = tuple[str, str, Sequence[Interval]]

_FLOW = {
    "inside_at_start": "At the start",
    "entered": "Entered",
    "left": "Left",
    "lost": "Lost",
    "reneged": "Gave up",
    "balked": "Balked",
    "consumed": "Consumed",
    "inside": "At the end",
}
_TIMES = {
    "mean_residence": "Mean time there",
    "mean_wait": "Mean wait",
    "mean_count": "Mean number",
    "max_count": "Most at once",
    "mean_load": "Mean load",
    "distance": "Distance",
}
_HOURS = {
    "on_duty": "On duty",
    "idle": "Idle",
    "blocked": "Blocked",
    "reserved": "Reserved",
    "setup": "Changing over",
    "down": "Down",
    "utilization": "Serving",
    "wasted": "Of that, loading or scrap",
    "oee": "OEE",
}
_PAY = {"on_duty": "On duty", "overtime": "Overtime", "breaks": "Breaks", "cost": "Cost"}
_STOCK = {
    "mean_level": "Mean level",
    "mean_backlog": "Mean backlog",
    "fill_rate": "On hand when asked for",
    "orders": "Orders",
}
_BY_KIND = {f: (_FLOW | _TIMES)[f] for f in ("left", "lost", "inside", *list(_TIMES)[:2])}
#: Other columns are shown only if some row has more than 0.
_ALWAYS = ("entered", "left", "inside", "mean_residence", "mean_wait", "utilization", *_STOCK)
_NOTES = {
    "reneged": "Those who gave up or balked are among those that left or were lost.",
    "consumed": "Consumed: split into pieces, joined again, or built into something else.",
    "mean_wait": "A wait is time neither worked on nor travelling.",
    "on_duty": "Times are of all servers or members together.",
    "overtime": "Overtime is part of time on duty.",
    "breaks": "Breaks are paid, and are no part of it.",
    "blocked": "Blocked: with nowhere to pass the work on to, or held up at a full way.",
    "reserved": "Reserved: on the way to a job, or waiting for it or for staff.",
    "down": "Down: broken, or in maintenance.",
    "oee": "OEE: what is left of serving without loading, unloading and work that was scrapped.",
    "distance": "Distance is that of all of a pool together, or of a Move with its loads.",
}
_MOST_USES = 12
#: With more scenarios, each has a row in the tables but no column or section of its own.
MOST_IN_FULL = 6


def _table(
    corner: str, names: Sequence[str], columns: Sequence[Column], scale: Timescale, caption: str
) -> PageTable:
    """Each column is in a unit that suits it. One of zeros is left out, unless that is news."""
    kept = [c for c in columns if c[1] in _ALWAYS or any(abs(each.mean) > 1e-9 for each in c[2])]
    units = [unit_of(figure, scale, (each.mean for each in found)) for _, figure, found in kept]
    cells = [list(map(unit.bare, found)) for unit, (*_, found) in zip(units, kept, strict=True)]
    heading = [unit.heading(words) for unit, (words, *_) in zip(units, kept, strict=True)]
    note = " ".join(dict.fromkeys(_NOTES[figure] for _, figure, _ in kept if figure in _NOTES))
    rows = list(zip(names, *cells, strict=False)) if kept else []
    return PageTable([corner, *heading], rows, caption, note, left_out=len(names[MOST_ROWS:]))


def _figures(
    sample: Sample, caption: str, words: Mapping[str, str], names: Sequence[str]
) -> PageTable:
    runs = [[run.figures(name) for run in sample.summaries] for name in names[:MOST_ROWS]]
    columns = [
        (
            heading,
            "idle" if f == "wasted" else f,
            [Interval([_read(x, f) for x in each], sample.confidence) for each in runs],
        )
        for f, heading in words.items()
    ]
    return _table("", names, columns, sample.timescale, caption)


def _read(figures: Figures, name: str) -> float:
    return figures.utilization - figures.oee if name == "wasted" else getattr(figures, name)


def _having(sample: Sample, figure: str) -> list[str]:
    return [name for name, place in sample.means.items() if getattr(place, figure) >= 0]


def details(sample: Sample) -> Iterator[PageTable]:
    places = sample.longest.places_to_stay
    yield _figures(sample, "Flow", _FLOW, places)
    yield _figures(sample, "Times and numbers", _TIMES, places)
    yield _fullness(sample)
    yield _figures(sample, "Stocks", _STOCK, list(sample.network.stocks))
    for by in (by for by in sample.plan.by if SYSTEM in sample.longest.kinds[by]):
        found = {figure: sample.interval(SYSTEM, figure, by=by) for figure in _BY_KIND}
        kinds = [inputs.kind_in_words(kind, by) for kind in found["left"]]
        columns = [(_BY_KIND[f], f, list(each.values())) for f, each in found.items()]
        name = ", ".join(attribute_names(by))
        yield _table(name, kinds, columns, sample.timescale, f"The whole system, by {name}")


def _fullness(sample: Sample) -> PageTable:
    places = sample.longest.places_to_stay if sample.plan.record else ()
    sizes = {name: size for name in places if (size := size_of(sample, name) or 0) > 1}
    full = [time_full(sample, name) for name in list(sizes)[:MOST_ROWS]]
    names = [f"{name} (holds {size:,})" for name, size in sizes.items()]
    column = "Share of the time", "utilization", full
    return _table("", names, [column], sample.timescale, "How often each is full")


def hours(sample: Sample) -> Iterator[PageTable]:
    """From time on duty down to useful work, then downtime by mode, and what is paid."""
    means, words, modes = sample.means, dict(_HOURS), sample.stops()
    if not modes and not any(f.utilization - f.oee > 1e-9 for f in means.values()):
        del words["wasted"], words["oee"]
    caption = "Time on duty, and the shares of it"
    yield _figures(sample, caption, words, _having(sample, "utilization"))
    count, time = ([each[i] for each in modes.values()] for i in (0, 1))
    columns = [("Stops", "left", count), ("Time lost", "on_duty", time)]
    names = [f"{name}: {mode}" for name, mode in modes]
    yield _table("", names, columns, sample.timescale, "Downtime by cause")
    paid = [name for name, f in means.items() if any(x > 0 for x in (f.overtime, f.breaks, f.cost))]
    yield _figures(sample, "Hours and costs", _PAY, paid)


def by_period(decision: Decision, name: str) -> Iterator[PageTable]:
    """The system, and then those whose number on duty changes."""
    sample = decision.samples[name]
    edges, scale = sample.edges(sample.period(None)), sample.timescale
    names = spans(scale, pairwise(edges))

    def column(words: str, figure: str, runs: Floats) -> Column:
        return words, figure, [Interval(each, sample.confidence) for each in runs.T[:MOST_ROWS]]

    flow = sample.over_time(SYSTEM, None, edges)[None]
    levels = pooled_levels(sample.tallies(decision.within, SYSTEM, "wait", None, edges)[None])
    columns = [
        column("Came", "entered", flow["entered"]),
        *[column(capital(served(decision)), "service_level", levels)] * has_level(decision),
        column("Lost or gave up", "lost", flow["lost"]),
        column("Mean wait of those who left", "mean_wait", flow["mean_wait"]),
        column("Mean number", "mean_count", flow["mean_count"]),
    ]
    if is_list(decision):
        shares = still_within(sample, decision.within, sample.period(None))[1]
        columns.append(column("Of those waiting at its start, in time", "service_level", shares))
    yield _table("Period", names, columns, scale, "The whole system")
    columns = []
    for staff in in_shifts(sample.network)[:3]:
        own = sample.over_time(staff, None, edges)[None]
        columns.append(column(f"{staff}: on duty", "", own["on_duty"] / np.diff(edges)))
        columns.append(column(f"{staff}: busy", "utilization", own["utilization"]))
    yield _table("Period", names, columns, scale, "Those who work in shifts")


def in_shifts(model: Network) -> list[str]:
    return [each.owner for each in inputs.schedules(model) if each.holds == "on duty"]


def where_time_goes(samples: Mapping[str, Sample]) -> PageTable:
    """With a column of bars for each scenario, all to one scale."""
    spent = [time_spent(sample) for sample in samples.values()]
    longest = sorted((-t.mean, use) for each in spent for use, t in each.items())
    uses = list(dict.fromkeys(use for _, use in longest))
    parts = {_use_in_words(use, samples.values()): [use] for use in uses[:_MOST_USES]}
    parts["Everything else"] = uses[_MOST_USES:]
    parts["All waiting"] = [use for use in uses if use[2]]
    note = "The mean for each one that came, the lost and the unfinished included."
    note += " Time before the start is left out." * any(s.network.initial for s in samples.values())
    if any(s.network.has_pieces or s.means[SYSTEM].consumed for s in samples.values()):
        note += " The times of its pieces or parts count too. They overlap, so there is no total."
    else:
        parts["In all"] = uses
    sums = {
        words: [_sum(each, chosen, s) for each, s in zip(spent, samples.values(), strict=True)]
        for words, chosen in parts.items()
        if len(chosen) > (words == "All waiting")
    }
    means = [[each.mean for each in row] for row in sums.values()]
    most = max(map(max, means), default=0)
    unit = time_unit(next(iter(samples.values())).timescale, map(max, means))
    return PageTable(
        ["", *(unit.heading(name or "Time") for name in samples)],
        [[words, *map(unit.bare, row)] for words, row in sums.items()],
        note=note,
        bars=[[ratio(time, most) for time in row] for row in means],
    )


def _sum(spent: Mapping[Use, Interval], uses: list[Use], sample: Sample) -> Interval:
    times = [spent[use].values for use in uses if use in spent]
    return Interval(np.sum([np.zeros(sample.n), *times], axis=0), sample.confidence)


def _use_in_words(use: Use, samples: Iterable[Sample]) -> str:
    activity, place, cause = use
    if not cause:
        return f"{activity.capitalize()} in “{place}”"
    is_paused = cause == place and any(
        getattr(s.network.components.get(place), "shifts", None) for s in samples
    )
    return f"{'Paused' if is_paused else 'Waiting'} in “{place}”" + f" for “{cause}”" * (
        cause != place
    )


def side_by_side(decision: Decision, names: Sequence[str]) -> PageTable:
    """The key figures of a few scenarios."""
    rows = []
    for each in key_figures(decision):
        unit = each.unit(decision)
        rows.append([unit.heading(each.words), *(unit.bare(each.by_scenario[n]) for n in names)])
    return PageTable(["", *map(decision.labels.__getitem__, names)], rows)


def differences(decision: Decision) -> PageTable:
    """Of a few scenarios from the first."""
    (first, *names), rows = decision.samples, []
    for each in key_figures(decision):
        unit, found = each.unit(decision).of_difference, each.by_scenario
        gaps = [found[name] - found[first] for name in names]
        cells = [unit.bare(gap, signed=True) + " *" * is_clear(gap) for gap in gaps]
        rows.append([unit.heading(each.words), *cells])
    note = "A * marks an interval that excludes 0. Any other difference may be chance."
    caption = f"Difference from “{decision.labels[first]}”, paired run by run"
    heading = ["", *map(decision.labels.__getitem__, names)]
    return PageTable(heading, rows, caption, note * (decision.first.n > 1))


def every_scenario(decision: Decision) -> Iterator[PageTable]:
    """A row for each of many, with no more key figures across than fit on paper."""
    labels = [decision.labels[name] for name in decision.samples]
    columns = [(f.words, f.figure, [*f.by_scenario.values()]) for f in key_figures(decision)]
    for first in range(0, len(columns), 5):
        yield _table("", labels, columns[first : first + 5], decision.first.timescale, "")


def changes(models: Mapping[str, Network], attributes: frozenset[str]) -> PageTable:
    (first, baseline), *others = models.items()
    rows = [
        [name, *change]
        for name, model in others
        for change in inputs.changes(baseline, model, attributes)
    ]
    heading = ["Scenario", "Component", "Input", f"In “{first}”", "In the scenario"]
    return PageTable(heading, rows, "What differs", numeric=False)


def settings(model: Network, caption: str, attributes: frozenset[str]) -> PageTable:
    rows, scale = [], model.timescale
    for name, given in inputs.settings(model).items():
        lines = [f"{key}: {inputs.describe(key, v, scale, attributes)}" for key, v in given.items()]
        rows.append([f"{name} ({inputs.kind(model, name)})", "\n".join(lines)])
    note = f"Times are in {time_unit(scale).name}."
    return PageTable(["Component", "Inputs"], rows, caption, note, numeric=False)


def schedule(
    of: inputs.ShownSchedule, scale: Timescale, caption: str, most: int
) -> list[PageTable]:
    """A long one is in parts, which stand side by side."""
    shown = of.periods[:most]
    levels = ("unlimited" if n == np.inf else plain_number(n) for *_, n in shown)
    rows = list(zip(spans(scale, (each[:2] for each in shown), of.cycle), levels, strict=True))
    size = min(-(-len(rows) // 3), 36) if len(rows) > 8 else 8
    parts = [rows[first : first + size] for first in range(0, len(rows), size)]
    note = f"Repeats {repetition(scale, of.cycle)}." if of.cycle else ""
    heading, left_out = ["When", capital(of.holds)], len(of.periods) - len(rows)
    tables = [
        PageTable(heading, part, caption and caption + ", continued" * (part is not parts[0]))
        for part in parts
    ]
    return [*tables[:-1], replace(tables[-1], note=note, left_out=left_out)]
