"""The tables of a report, in words that need no manual."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from flowmodel.analysis.decision import Decision, is_clear
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.kinds import attribute_names
from flowmodel.analysis.sample import Sample
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.timescale import Timescale
from flowmodel.views.reports import inputs, periods
from flowmodel.views.reports.amounts import amount, bare, in_unit, time_unit, unit_of
from flowmodel.views.reports.key_figures import key_figures
from flowmodel.views.reports.markup import MOST_ROWS, Table

_FLOW = {
    "entered": "Entered",
    "left": "Left",
    "lost": "Lost",
    "reneged": "Of these, gave up",
    "balked": "Of these, balked",
    "consumed": "Consumed",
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
_DUTY = {"on_duty": "On duty", "overtime": "Overtime", "failures": "Breakdowns", "cost": "Cost"}
_STOCK = {
    "mean_level": "Mean level",
    "mean_backlog": "Mean backlog",
    "fill_rate": "On hand when asked for",
    "orders": "Orders",
}
_BY_KIND = ("left", "lost", "reneged", "balked", "inside", "mean_residence", "mean_wait")
#: Other columns are shown only if some row has more than 0.
_ALWAYS = (
    "entered",
    "left",
    "inside",
    "mean_residence",
    "mean_wait",
    "utilization",
    "idle",
    *_STOCK,
)
_NOTES = {
    "consumed": "Consumed: split into pieces, joined again, or built into something else.",
    "mean_wait": "Times are of those that left. A wait is time neither worked on nor travelling.",
    "reserved": "Reserved: on the way to a job, or kept for one that is not yet able to start.",
    "blocked": "Blocked: with nowhere to pass the work on to, or held up at a full way.",
    "distance": "In the floor's unit of length: by all of a pool together, or with a Move's loads.",
    "on_duty": "Times are of all servers or members together. Overtime is part of time on duty.",
}
_MOST_PERIODS = 48
#: With more scenarios, each has a row in the tables but no column or section of its own.
MOST_IN_FULL = 6


def details(sample: Sample) -> Iterator[Table]:
    yield _figures(sample, "Flow", _FLOW, sample.longest.places_to_stay)
    yield _figures(sample, "Use of time on duty", _STATES, _having(sample, "utilization"))
    if paid := _having(sample, "cost") or _columns(sample, ["overtime", "failures"]):
        names = [name for name in sample.names if name in paid or sample.means[name].on_duty >= 0]
        yield _figures(sample, "Hours and costs", _DUTY, names)
    yield _figures(sample, "Stocks", _STOCK, list(sample.network.stocks))
    yield _figures(sample, "Travel", {"distance": "Distance"}, _having(sample, "distance"))


def _figures(sample: Sample, caption: str, words: Mapping[str, str], names: Sequence[str]) -> Table:
    columns = _columns(sample, words)
    rows = [
        [name, *(_cell(sample, name, figure) for figure in columns)] for name in names[:MOST_ROWS]
    ]
    note = " ".join(note for figure, note in _NOTES.items() if figure in columns)
    heading = ["", *(_heading(sample, words, figure) for figure in columns)]
    return Table(heading, rows, caption, note, left_out=len(names) - len(rows))


def _cell(sample: Sample, name: str, figure: str) -> str:
    found = [getattr(run.figures(name), figure) for run in sample.summaries]
    return bare(Interval(found, sample.confidence), unit_of(figure, sample.timescale))


def _heading(sample: Sample, words: Mapping[str, str], figure: str) -> str:
    return in_unit(words[figure], unit_of(figure, sample.timescale))


def _columns(sample: Sample, figures: Iterable[str]) -> list[str]:
    places = sample.means.values()
    return [f for f in figures if f in _ALWAYS or any(getattr(p, f) > 1e-9 for p in places)]


def _having(sample: Sample, figure: str) -> list[str]:
    return [name for name, place in sample.means.items() if getattr(place, figure) >= 0]


def splits(sample: Sample) -> Iterator[Table]:
    """The system's figures for each value of the attributes that replications were split by."""
    columns = _columns(sample, _BY_KIND)
    for by in sample.plan.by:
        found = [sample.interval(SYSTEM, figure, by=by) for figure in columns]
        rows = [
            [inputs.kind_in_words(kind, by), *(amount(each[kind]) for each in found)]
            for kind in found[0]
        ]
        name = ", ".join(attribute_names(by))
        heading = [name, *(_heading(sample, _FLOW, figure) for figure in columns)]
        yield Table(heading, rows, f"The whole system, by {name}")


def side_by_side(decision: Decision, behind: Sequence[str]) -> Iterator[Table]:
    """The scenarios' key figures, and their paired differences from the first."""

    def table(heading: list[str], rows: list[list[str]], caption: str, note: str = "") -> Table:
        if len(decision.samples) <= MOST_IN_FULL:
            heading, *rows = map(list, zip(heading, *rows, strict=True))
        return Table(heading, rows, caption, note)

    found = key_figures(decision)
    baseline = found[decision.baseline]
    labels = {name: name + " (falls behind)" * (name in behind) for name in found}
    rows = [
        [labels[name], *(bare(each, unit) for (_, unit), each in figures.items())]
        for name, figures in found.items()
    ]
    yield table(["", *(in_unit(*key) for key in baseline)], rows, "Each scenario")
    rows = [
        [labels[name], *(_difference(figures[key] - baseline[key], key[1]) for key in baseline)]
        for name, figures in list(found.items())[1:]
    ]
    heading = ["", *(in_unit(name, "points" if unit == "%" else unit) for name, unit in baseline)]
    note = "A * marks an interval that excludes 0. Any other difference may be chance."
    caption = f"Difference from “{decision.baseline}”, paired run by run"
    yield table(heading, rows, caption, note * (decision.first.n > 1))


def _difference(difference: Interval, unit: str) -> str:
    return bare(difference, unit, signed=True) + " *" * is_clear(difference)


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
    note = f"Times are in {time_unit(model.timescale)}."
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
