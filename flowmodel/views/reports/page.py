"""Puts a report together: the answer first, then the figures, then how they were made."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from flowmodel.analysis import display
from flowmodel.analysis.decision import Decision
from flowmodel.analysis.results import Results
from flowmodel.analysis.sample import Sample
from flowmodel.analysis.scenarios import Scenarios
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.files import FilePath
from flowmodel.views.reports import about, inputs, markup, page_tables, pictures, time_spent
from flowmodel.views.reports.advice import advise
from flowmodel.views.reports.amounts import bare, in_unit, quoted
from flowmodel.views.reports.findings import Finding, find
from flowmodel.views.reports.key_figures import key_figures
from flowmodel.views.reports.markup import Table, element, section, text
from flowmodel.views.reports.page_tables import MOST_IN_FULL

_MOST_SCHEDULES = 24

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    subject: Results,
    path: FilePath,
    title: str | None,
    goal: Any,
    within: float | None,
    attributes: Any = None,
    notes: Any = None,
) -> None:
    """Write a run, replications, a comparison or a sweep as one page that needs no other file."""
    decision = goal if isinstance(goal, Decision) else Decision(subject, goal, within)
    markup.write_page(path, title, "Simulation report", _sections(decision))


def _sections(decision: Decision) -> Iterator[str]:
    subject, each = decision.subject, decision.samples
    if advice := advise(decision):
        yield _finding(advice)
    if isinstance(subject, Scenarios):
        yield from _comparison(decision)
    else:
        sample = decision.first
        cautions = display.cautions(sample) if subject is sample else subject.printout().remarks
        yield _finding(find(sample))
        yield section(
            "Key figures", _tiles(decision), _how_sure(decision), markup.bullets(cautions)
        )
    shown = each if len(each) <= MOST_IN_FULL else [decision.baseline, *decision.ranked[:2]]
    yield section(
        "Where the time goes", markup.table(time_spent.table({n: each[n] for n in shown}))
    )
    if any(sample.means[SYSTEM].mean_count >= 0 for sample in each.values()):
        yield section("Plots", pictures.plots(decision))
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
    body = [label, headline, markup.bullets(finding.lines)]
    return element("section", body, f"box {finding.tone}")


def _tiles(decision: Decision) -> str:
    [figures] = key_figures(decision).values()
    tiles = (_tile(in_unit(*key), bare(interval, key[1])) for key, interval in figures.items())
    return element("dl", tiles, "tiles")


def _tile(name: str, value: str) -> str:
    mean, *rest = value.partition(" ")
    shown = element("dd", [text("b", mean), markup.escaped("".join(rest))])
    return element("div", [text("dt", name), shown])


def _how_sure(decision: Decision) -> str:
    first = decision.first
    sure = about.ONE_RUN if first.n == 1 else about.MANY_RUNS
    service = about.SERVICE_LEVEL * first.plan.record
    return markup.note(f"{decision.subject.printout().title}. {sure}") + markup.note(service)


def _comparison(decision: Decision) -> Iterator[str]:
    each = decision.samples
    findings = {name: find(sample) for name, sample in each.items()}
    in_full = len(each) <= MOST_IN_FULL
    cautions = list(display.lengths(list(each.values())))
    if in_full:
        cautions += [f"{n}: {line}" for n in each for line in display.own_cautions(each[n])]
    if behind := [name for name in each if findings[name].tone == "alarm"]:
        cautions.append(
            f"Falling behind: {quoted(behind)}. The times shown miss the full wait of those that "
            "were lost, gave up or did not finish, so they are too short."
        )
    yield section(
        "How the scenarios compare",
        *map(markup.table, page_tables.side_by_side(decision, behind)),
        _how_sure(decision),
        markup.bullets(cautions),
    )
    if in_full:
        yield section("Bottlenecks", *(_finding(found, name) for name, found in findings.items()))
    else:
        rows = [
            [name, found.headline, "\n".join(found.lines[:2])] for name, found in findings.items()
        ]
        note = (
            "For all the evidence and figures of one scenario, use comparison[name].report(path)."
        )
        table = Table(["Scenario", "Finding", "Evidence"], rows, note=note, numeric=False)
        yield section("Bottlenecks", markup.table(table))


def _details(sample: Sample) -> Iterator[str]:
    tables = page_tables.details(sample)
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
