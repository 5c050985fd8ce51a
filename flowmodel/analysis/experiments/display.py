"""The tables and remarks with which an experiment prints."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from flowmodel.analysis import text
from flowmodel.analysis.figures import DUE_FIGURES
from flowmodel.analysis.interval import Interval, plus_minus
from flowmodel.analysis.text import (
    IF_ANY,
    PERCENTAGES,
    STOCK_FIGURES,
    UNFINISHED,
    figures_remark,
    number,
)
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import listed

if TYPE_CHECKING:
    from flowmodel.analysis.experiments.sample import Sample

#: A run's columns, less those for which intervals leave no room, with shares as bare numbers.
_HEADINGS = {
    figure: f"{figure}\n(%)" if figure in PERCENTAGES else heading
    for figure, heading in text.HEADINGS.items()
    if figure not in ("entered", "inside", "max_count", "distance")
}
_OF_EACH_PLACE = {
    "utilization": "utilization (%)",
    "mean_level": "mean level",
    "fill_rate": "fill rate (%)",
}
_FEW_COLUMNS = 4

NO_INTERVALS = "One replication gives no intervals."


def _shown(runs: Sample, component: str, figure: str) -> Interval:
    factor = 100 if figure in PERCENTAGES else 1
    found = [factor * getattr(run.figures(component), figure) for run in runs.summaries]
    return Interval(found, runs.confidence)


def _figures_remark(runs: Sample, name: str, label: str, figures: Sequence[str]) -> str:
    shown = {figure: _shown(runs, name, figure) for figure in figures}
    cells = {f: plus_minus(i) + "%" * (f in PERCENTAGES and i.n > 0) for f, i in shown.items()}
    return figures_remark(label, cells)


def _table(corner: str, columns: Mapping[str, Mapping[str, str]]) -> list[list[str]]:
    names = dict.fromkeys(name for cells in columns.values() for name in cells)
    rows = [[name, *(cells.get(name, "") for cells in columns.values())] for name in names]
    return [[corner, *columns], *rows]


def component_rows(runs: Sample) -> list[list[str]]:
    columns = {}
    for figure, heading in _HEADINGS.items():
        if text.is_worth_a_column(figure, runs.means.values()):
            found = {name: _shown(runs, name, figure) for name in runs.longest.places_to_stay}
            columns[heading] = {
                name: plus_minus(each)
                for name, each in found.items()
                if each.n or figure not in IF_ANY
            }
    return _table("", columns)


def scenario_rows(scenarios: Mapping[str, Sample], baseline: str | None) -> list[list[str]]:
    """A row for each scenario and, if there is a baseline, one for each difference from it."""
    columns = {}
    for heading, found in _headlines(scenarios):
        cells = {name: plus_minus(each) for name, each in found.items()}
        if baseline in found:
            for name in (name for name in found if name != baseline):
                difference = found[name] - found[baseline]
                cells[f"{name} - {baseline}"] = plus_minus(difference, signed=True)
        columns[heading] = cells
    return _table("", columns)


def _headlines(scenarios: Mapping[str, Sample]) -> Iterator[tuple[str, dict[str, Interval]]]:
    """The system's main figures, the measures, and those of each Process, pool and stock."""
    for figure in ("left", "lost", "consumed", "inside", "mean_residence", "mean_wait", "cost"):
        found = {name: _shown(runs, SYSTEM, figure) for name, runs in scenarios.items()}
        if figure not in (*IF_ANY, "inside") or any(each.mean > 0 for each in found.values()):
            yield _HEADINGS.get(figure, "unfinished"), found
    for figure, heading in (("on_time", "on time\n(%)"), ("mean_tardiness", "mean\ntardiness")):
        found = {name: _shown(runs, SYSTEM, figure) for name, runs in scenarios.items()}
        if any(each.n for each in found.values()):
            yield heading, found
    for measure in next(iter(scenarios.values())).plan.measures:
        # The space keeps a measure apart from a heading of ours with the same words.
        heading = f" {' '.join(measure.split())}"
        yield heading, {name: runs.interval(measure) for name, runs in scenarios.items()}
    columns = {}
    for place in dict.fromkeys(place for runs in scenarios.values() for place in runs.names):
        having = {name: runs for name, runs in scenarios.items() if place in runs.names}
        for figure, heading in _OF_EACH_PLACE.items():
            found = {name: _shown(runs, place, figure) for name, runs in having.items()}
            if any(each.n for each in found.values()):
                columns[f"{' '.join(place.split())}\n{heading}"] = found
    for heading, found in columns.items():
        means = [each.mean for each in found.values()]
        # Of many, those that are within 2% of each other in all scenarios tell nothing.
        alike = len(found) == len(scenarios) and min(means) >= 0.98 * max(means)
        if len(columns) <= _FEW_COLUMNS or not alike:
            yield heading, found


def remarks(runs: Sample) -> list[str]:
    """What a reader must not miss in the table of one model's replications."""
    per = runs.time_unit or "unit of time"
    throughput = runs.interval(SYSTEM, "throughput")
    found = [f"Throughput {plus_minus(throughput)} per {per}."] if throughput.n else []
    found += [f"{name}: {runs.interval(name)!r}" for name in runs.plan.measures]
    for name, stock in runs.network.stocks.items():
        found.append(_figures_remark(runs, name, stock.label, STOCK_FIGURES))
    if _shown(runs, SYSTEM, "on_time").n:
        found.append(_figures_remark(runs, SYSTEM, "Due dates", DUE_FIGURES))
    if (inside := runs.interval(SYSTEM, "inside")).mean:
        found += [f"{plus_minus(inside)} {UNFINISHED}."]
    return [*found, *cautions(runs), *([NO_INTERVALS] if runs.n == 1 else [])]


def lengths(scenarios: Sequence[Sample]) -> Iterator[str]:
    """A remark if the runs, having no ``until``, differ in length."""
    ends = [end for runs in scenarios for end in runs.end.values]
    if min(ends) < max(ends):
        unit = f" {scenarios[0].time_unit}" if scenarios[0].time_unit else ""
        yield (
            f"The runs took from {number(min(ends))} to {number(max(ends))}{unit}. Throughput, "
            "mean count and utilization are each over a run's own length."
        )


def cautions(runs: Sample) -> list[str]:
    """Whatever could make the figures mislead."""
    return [*lengths([runs]), *own_cautions(runs, runs.names)]


def own_cautions(runs: Sample, shown: Sequence[str] = (SYSTEM,)) -> Iterator[str]:
    """Those that a comparison gives for each scenario, and not once for all."""
    for name, node in runs.network.components.items():
        if node.role in ("source", "door") and (backlog := runs.interval(name, "inside")).mean:
            yield f"Backlog: {plus_minus(backlog)} still waiting in {node.label}."
    reneged, balked = runs.interval(SYSTEM, "reneged"), runs.interval(SYSTEM, "balked")
    if reneged.mean or balked.mean:
        yield text.gave_up_remark(*(plus_minus(n) if n.mean else None for n in (reneged, balked)))
    if early := int((runs.end.values <= runs.warmup).sum()) if runs.warmup else 0:
        yield f"{early:,} of the runs ended within the warm-up, and measured nothing."
    if partly := [name for name in shown if 0 < runs.interval(name, "mean_wait").n < runs.n]:
        yield f"In some runs nobody stayed in {listed(partly)}; times there are over the others."
    yield from runs.missed
