"""Puts a report together: the answer first, then the figures, then how they were made."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any

from flowmodel.analysis import display
from flowmodel.analysis.experiment import Experiment
from flowmodel.analysis.interval import Interval, percent
from flowmodel.analysis.results import Results
from flowmodel.analysis.sample import Sample
from flowmodel.analysis.scenarios import Scenarios
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.files import FilePath, replacing
from flowmodel.inputs import values
from flowmodel.views.reports import about, inputs, markup, page_tables, pictures
from flowmodel.views.reports.amounts import amount
from flowmodel.views.reports.destination import check_path
from flowmodel.views.reports.findings import Finding, find
from flowmodel.views.reports.markup import Table, element, section, text

#: With more scenarios, each has a row in the tables but no section of its own.
MOST_IN_FULL = 6
_MOST_SCHEDULES = 24

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_TONES = {"none": "calm", "empty": "plain", "overloaded": "alarm", "deadlock": "alarm"}

Samples = Mapping[str, Sample]


def write_report(subject: Results, path: FilePath, *, title: str | None = None) -> None:
    """Write a run, replications, a comparison or a sweep as one page that needs no other file."""
    check_path("report", path, ".html", ".htm")
    if title is not None:
        values.text("report: title", title)
    page = _document(title or "Simulation report", "".join(_sections(subject)))
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _document(title: str, body: str) -> str:
    css = files("flowmodel.views.reports").joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<link rel="icon" href="data:,">\n'
        f"{text('title', title)}\n<style>\n{css}</style></head>\n"
        f"<body><main>{text('h1', title)}\n{body}</main></body></html>\n"
    )


def _sections(subject: Results) -> Iterator[str]:
    each = subject.scenarios
    yield text("p", subject.printout().title, "lead")
    if isinstance(subject, Scenarios):
        yield from _comparison(subject, each)
    else:
        [sample] = each.values()
        cautions = display.cautions(sample) if subject is sample else subject.printout().remarks
        yield _finding(find(sample))
        yield section("Key figures", _tiles(sample), _how_sure(subject), markup.bullets(cautions))
    if any(sample.means[SYSTEM].mean_count >= 0 for sample in each.values()):
        yield section("Plots", pictures.plots(subject, each))
    if len(each) <= MOST_IN_FULL:
        for name, sample in each.items():
            yield section(f"Details of “{name}”" if name else "Details", *_details(sample))
    models = {name: sample.network for name, sample in each.items()}
    yield section("The model", *_diagrams(models))
    yield section("Inputs", *_inputs(models))
    facts = Table((), list(about.facts(subject).items()), numeric=False)
    yield section("How this was run", markup.table(facts))


def _finding(finding: Finding, scenario: str = "") -> str:
    label = text("p", scenario, "caption") if scenario else ""
    headline = text("h3" if scenario else "h2", finding.headline)
    css = f"finding {_TONES.get(finding.verdict, 'warning')}"
    return element("section", [label, headline, markup.bullets(finding.evidence)], css)


def _tiles(sample: Sample) -> str:
    figures = page_tables.key_figures(sample, with_lost=sample.means[SYSTEM].lost > 0)
    return element("dl", (_tile(name, interval) for name, interval in figures.items()), "tiles")


def _tile(name: str, interval: Interval) -> str:
    mean, sign, half_width = amount(interval).partition(" ±")
    value = element("dd", [text("b", mean), markup.escaped(sign + half_width)])
    return element("div", [text("dt", name), value])


def _how_sure(subject: Results) -> str:
    if not isinstance(subject, Experiment) or subject.n == 1:
        return markup.note(about.ONE_RUN)
    return markup.note(
        f"Each figure is the mean of {subject.n:,} runs, ± the half-width of its "
        f"{percent(subject.confidence)} confidence interval. That allows for chance in the runs, "
        "not for error in the inputs."
    )


def _comparison(comparison: Scenarios[Any], each: Samples) -> Iterator[str]:
    findings = {name: find(sample) for name, sample in each.items()}
    in_full = len(each) <= MOST_IN_FULL
    cautions = [f"{name}: {line}" for name in each for line in display.cautions(each[name])]
    yield section(
        "How the scenarios compare",
        markup.bullets(list(_verdicts(comparison, findings)) if in_full else []),
        *map(markup.table, page_tables.side_by_side(comparison, each, findings)),
        _how_sure(comparison),
        markup.bullets(cautions if in_full else []),
    )
    if in_full:
        yield section("Bottlenecks", *(_finding(found, name) for name, found in findings.items()))
    else:
        rows = [
            [name, found.headline, "\n".join(found.evidence[:2])]
            for name, found in findings.items()
        ]
        note = (
            "For all the evidence and figures of one scenario, use comparison[name].report(path)."
        )
        table = Table(["Scenario", "Finding", "Evidence"], rows, note=note, numeric=False)
        yield section("Bottlenecks", markup.table(table))


def _verdicts(comparison: Scenarios[Any], findings: Mapping[str, Finding]) -> Iterator[str]:
    """What each scenario does to the wait, and whatever makes that no fair test."""
    baseline, *others = comparison
    unit = f" {comparison.time_unit}" if comparison.time_unit else ""
    for name in others if comparison.n > 1 else ():
        change = comparison.difference(name, SYSTEM, "mean_wait")
        if page_tables.is_clear(change):
            size = amount(
                Interval(change.values * (1 if change.mean > 0 else -1), change.confidence)
            )
            way = "longer" if change.mean > 0 else "shorter"
            line = f"In “{name}” the mean wait is {size}{unit} {way} than in “{baseline}”."
        else:
            line = f"No clear difference in the mean wait between “{name}” and “{baseline}”."
        lost = comparison.difference(name, SYSTEM, "lost")
        if page_tables.is_clear(lost):
            line += f" The number lost changes by {amount(lost, signed=True)}."
        yield line
    for name, finding in findings.items():
        if finding.leaves_many_out:
            yield (
                f"“{name}” does not keep up. Its times miss the full wait of those that were lost, "
                "gave up or did not finish, so they flatter it."
            )


def _details(sample: Sample) -> Iterator[str]:
    tables = [page_tables.flow(sample), page_tables.server_time(sample)]
    return map(markup.table, [*tables, *page_tables.splits(sample)])


def _diagrams(models: Mapping[str, Network]) -> Iterator[str]:
    """One for each different network."""
    shapes: dict[object, str] = {}
    for name, model in models.items():
        shapes.setdefault(frozenset(model.links), name)
    for name in list(shapes.values())[:MOST_IN_FULL]:
        label = text("p", f"In “{name}”", "caption") if name else ""
        yield element("div", [label, pictures.diagram(models[name])], "table")
    if left_out := len(list(shapes)[MOST_IN_FULL:]):
        yield markup.note(f"Diagrams left out here: {left_out:,}. model.plot() draws any of them.")


def _inputs(models: Mapping[str, Network]) -> Iterator[str]:
    first, baseline = next(iter(models.items()))
    if len(models) > 1:
        yield markup.table(page_tables.changes(models)) or markup.note("The inputs do not differ.")
    yield markup.table(page_tables.settings(baseline, first))
    yield from _schedules(models)


def _schedules(models: Mapping[str, Network]) -> Iterator[str]:
    """Each different one, under the first scenario that has it."""
    scenarios: dict[inputs.Schedule, str] = {}
    for name, model in models.items():
        for schedule in inputs.schedules(model):
            scenarios.setdefault(schedule, name)
    tables = [
        page_tables.schedule(schedule, models[name].timescale, name)
        for schedule, name in list(scenarios.items())[:_MOST_SCHEDULES]
    ]
    yield element("div", map(markup.table, tables), "grid schedules")
    if left_out := len(scenarios) - len(tables):
        yield markup.note(f"Schedules left out here: {left_out:,}. to_excel() has them all.")
