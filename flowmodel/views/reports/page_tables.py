"""The tables of a report, in words that need no manual."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from flowmodel.analysis.experiment import Experiment
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.kinds import attribute_names, words
from flowmodel.analysis.sample import Sample
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.timescale import Timescale
from flowmodel.views.reports import inputs, periods
from flowmodel.views.reports.amounts import amount, percentage
from flowmodel.views.reports.findings import Finding
from flowmodel.views.reports.markup import MOST_ROWS, Table

_FLOW = {
    "entered": "Entered",
    "left": "Left",
    "lost": "Lost",
    "inside": "Inside at the end",
    "mean_residence": "Mean time there",
    "mean_wait": "Mean wait",
    "mean_count": "Mean number",
    "max_count": "Most at once",
}
_STATES = {
    "utilization": "Serving",
    "setup": "Changing over",
    "down": "Broken down",
    "reserved": "Reserved",
    "blocked": "Blocked",
    "idle": "Idle",
}
_BY_KIND = ("left", "lost", "inside", "mean_residence", "mean_wait")
_SHOWN_ONLY_IF_ANY = ("lost", "setup", "down", "reserved", "blocked")
_MOST_PERIODS = 48


def in_unit(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def key_figures(sample: Sample, with_lost: bool) -> dict[str, Interval]:
    """The figures of the whole system, and the user's own measures."""
    unit = sample.time_unit
    found = {
        in_unit("Mean wait", unit): sample.interval(SYSTEM, "mean_wait"),
        in_unit("Mean time in the system", unit): sample.interval(SYSTEM, "mean_residence"),
    }
    if sample.plan.record:
        found[in_unit("Nine in ten finish within", unit)] = sample.percentile(90)
    found["Finished"] = sample.interval(SYSTEM, "left")
    if with_lost:
        found["Lost"] = sample.interval(SYSTEM, "lost")
    found["Unfinished at the end"] = sample.interval(SYSTEM, "inside")
    for name in sample.plan.measures:
        found[f"{name} (measure)" if name in found else name] = sample.interval(name)
    return found


def flow(sample: Sample) -> Table:
    columns = _columns(sample, _FLOW)
    names = sample.names[:MOST_ROWS]
    rows = [[name, *(amount(sample.interval(name, each)) for each in columns)] for name in names]
    heading = ["", *(_heading(figure, sample.time_unit) for figure in columns)]
    note = "Times are of those that left. A wait is time spent ready to go on, but unable to."
    if any(place.kind in ("Conveyor", "Path") for place in sample.means.values()):
        note += " On a conveyor or path it counts only at the far end, not in the line behind."
    return Table(heading, rows, "Flow", note, left_out=len(sample.names) - len(names))


def _heading(figure: str, unit: str | None) -> str:
    return in_unit(_FLOW[figure], unit if figure in ("mean_residence", "mean_wait") else None)


def _columns(sample: Sample, figures: Mapping[str, str] | Sequence[str]) -> list[str]:
    return [
        figure
        for figure in figures
        if figure not in _SHOWN_ONLY_IF_ANY
        or any(getattr(place, figure) > 1e-9 for place in sample.means.values())
    ]


def staffed(sample: Sample) -> list[str]:
    return [name for name, place in sample.means.items() if place.utilization >= 0]


def server_time(sample: Sample) -> Table:
    columns, names = _columns(sample, _STATES), staffed(sample)
    rows = [
        [name, *(percentage(sample.interval(name, state)) for state in columns)]
        for name in names[:MOST_ROWS]
    ]
    notes = {
        "reserved": "Reserved: waiting for staff, or for somebody who is on the way.",
        "blocked": "Blocked: finished, but with nowhere to pass the work on to.",
    }
    note = " ".join(note for state, note in notes.items() if state in columns)
    heading = ["", *(_STATES[state] for state in columns)]
    return Table(heading, rows, "Use of time on duty", note, left_out=len(names) - len(rows))


def splits(sample: Sample) -> Iterator[Table]:
    """The system's figures for each value of the attributes that replications were split by."""
    columns = _columns(sample, _BY_KIND)
    for by in sample.plan.by:
        found = [sample.interval(SYSTEM, figure, by=by) for figure in columns]
        rows = [[words(kind, by), *(amount(each[kind]) for each in found)] for kind in found[0]]
        name = ", ".join(attribute_names(by))
        heading = [name, *(_heading(figure, sample.time_unit) for figure in columns)]
        yield Table(heading, rows, f"The whole system, by {name}")


def side_by_side(
    experiment: Experiment, samples: Mapping[str, Sample], findings: Mapping[str, Finding]
) -> Iterator[Table]:
    """The scenarios' key figures, and their paired differences from the first."""
    with_lost = any(sample.means[SYSTEM].lost for sample in samples.values())
    names = list(samples)[:MOST_ROWS]
    found = {name: key_figures(samples[name], with_lost) for name in names}
    baseline, left_out = found[names[0]], len(samples) - len(names)
    labels = {name: name + " (falls behind)" * findings[name].leaves_many_out for name in names}
    rows = [[labels[name], *map(amount, found[name].values())] for name in names]
    yield Table(["", *baseline], rows, "Each scenario", left_out=left_out)
    rows = [
        [labels[name], *(_difference(found[name][key] - baseline[key]) for key in baseline)]
        for name in names[1:]
    ]
    note = "A * marks an interval that excludes 0. Any other difference may be chance."
    caption = f"Difference from “{names[0]}”, paired run by run"
    yield Table(["", *baseline], rows, caption, note * (experiment.n > 1), left_out=left_out)


def is_clear(difference: Interval) -> bool:
    """Whether the interval excludes 0, by more than rounding."""
    return difference.low > 1e-9 or difference.high < -1e-9


def _difference(difference: Interval) -> str:
    return amount(difference, signed=True) + " *" * is_clear(difference)


def changes(models: Mapping[str, Network]) -> Table:
    (first, baseline), *others = models.items()
    rows = [[name, *change] for name, model in others for change in inputs.changes(baseline, model)]
    heading = ["Scenario", "Component", "Input", f"In “{first}”", "In the scenario"]
    return Table(heading, rows, "What differs", numeric=False)


def settings(model: Network, scenario: str) -> Table:
    rows = []
    for name, given in inputs.settings(model).items():
        lines = [f"{key}: {inputs.describe(v, model.timescale)}" for key, v in given.items()]
        rows.append([f"{name} ({inputs.kind(model, name)})", "\n".join(lines)])
    note = f"Times are in {model.timescale.unit}." if model.timescale.unit else ""
    caption = f"In “{scenario}”" if scenario else ""
    return Table(["Component", "Inputs"], rows, caption, note, numeric=False)


def schedule(of: inputs.Schedule, scale: Timescale, scenario: str) -> Table:
    rows = [
        [periods.span(scale, start, end, of.cycle), inputs.describe(level, scale)]
        for start, end, level in of.periods[:_MOST_PERIODS]
    ]
    note = f"Repeats {periods.repetition(scale, of.cycle)}." if of.cycle else ""
    caption = f"{of.owner}, in “{scenario}”" if scenario else of.owner
    heading = ["Period", of.holds[0].upper() + of.holds[1:]]
    return Table(heading, rows, caption, note, left_out=len(of.periods) - len(rows))
