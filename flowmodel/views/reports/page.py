"""Puts a report together: the advice and one picture of it first, and the evidence folded away."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from flowmodel.analysis.advice.bottleneck import Bottleneck
from flowmodel.analysis.advice.decision import Decision
from flowmodel.analysis.experiments import display
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.interval import Interval, percent
from flowmodel.analysis.results import Results
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.files import FilePath
from flowmodel.inputs.roster import Roster
from flowmodel.timescale import Timescale
from flowmodel.views.plots import style
from flowmodel.views.plots.traffic_map import plot_traffic
from flowmodel.views.reports import about, advice, inputs, markup, page_tables, pictures
from flowmodel.views.reports import notes as own
from flowmodel.views.reports.amounts import (
    PERCENT,
    duration,
    quoted,
    repetition,
    unit_of,
)
from flowmodel.views.reports.findings import find, small_loads
from flowmodel.views.reports.key_figures import has_level, is_list, key_figures, still_within
from flowmodel.views.reports.markup import PageTable, element, folded, section, table, text
from flowmodel.views.reports.page_tables import MOST_IN_FULL

_MOST_SCHEDULES, _MOST_PERIODS = 24, 108


def write_report(
    subject: Results,
    path: FilePath,
    title: str | None,
    goal: Any,
    within: float | None,
    attributes: Any = None,
    notes: Any = None,
) -> None:
    """Write a run, replications or scenarios. ``goal`` may be a search's own ``Decision``."""
    decision = goal if isinstance(goal, Decision) else Decision(subject, goal, within)
    page = Page(decision, inputs.shown_attributes(subject, attributes))
    markup.write_page(path, title, "Simulation report", page.parts(notes))


class Page:
    def __init__(self, decision: Decision, attributes: frozenset[str]) -> None:
        self.decision, self.samples, self.attributes = decision, decision.samples, attributes
        #: The plan that the page is about, where there is room for only one.
        self.lead = advice.leading(decision)[0]
        self.is_alone = len(self.samples) == 1
        #: The plans that are shown in full.
        self.shown = list(self.samples)
        if len(self.samples) > MOST_IN_FULL:
            self.shown = self._best(3 if len(decision.verdicts) == 1 else MOST_IN_FULL)

    def _best(self, most: int) -> list[str]:
        """Today's plan and the choices, and then the next best."""
        decision = self.decision
        today = [decision.baseline] * decision.has_today
        ranked = decision.verdicts[0].plans if len(decision.verdicts) == 1 else self.samples
        names = [*today, *advice.leading(decision)]
        if len(decision.verdicts) == 1 or len(self.samples) <= most:
            names += ranked
        chosen = list(dict.fromkeys(names))[:most]
        return [name for name in dict.fromkeys([*today, *ranked, *chosen]) if name in chosen]

    @cached_property
    def _bottlenecks(self) -> dict[str, Bottleneck]:
        return {name: Bottleneck(sample) for name, sample in self.samples.items()}

    def _subject(self, name: str) -> Any:
        """What draws one plan's plots."""
        subject = self.decision.subject
        return subject if isinstance(subject, SimulatedFlow) else self.samples[name]

    def _of(self, title: str, name: str) -> str:
        return title if self.is_alone else f"{title}: {self.decision.labels[name]}"

    def _about(self, name: str, line: str) -> str:
        return line if self.is_alone else f"{self.decision.labels[name]}: {line}"

    def parts(self, notes: Any) -> Iterator[str]:
        added = own.shown(notes)
        yield from self._first_screen()
        yield added
        yield section("Key figures", *self._key_figures())
        lead = self.samples[self.lead]
        yield self._gantt(lead)
        has_downtime = any(each.down > 0 for each in lead.means.values())
        hours = section if has_downtime else folded
        yield hours(self._of("Where the hours go", self.lead), *self._hours(self.lead))
        if not self.is_alone:
            yield folded("How the plans compare", *self._comparison())
            yield folded("What the waiting is for", *self._findings())
        labelled = {self.decision.labels[name]: self.samples[name] for name in self.shown}
        yield folded("Where the time goes", table(page_tables.where_time_goes(labelled)))
        yield folded("Plots", *self._plots())
        if lead.plan.record and lead.means[SYSTEM].mean_count >= 0:
            periods = page_tables.by_period(self.decision, self.lead)
            yield folded(self._of("Period by period", self.lead), *map(table, periods))
        for name in self.shown:
            tables = [*page_tables.details(self.samples[name])]
            tables += page_tables.hours(self.samples[name]) if name != self.lead else ()
            lengths = map(markup.note, display.lengths([self.samples[name]]))
            yield folded(self._of("Details", name), *map(table, tables), *lengths)
        models = {self.decision.labels[name]: s.network for name, s in self.samples.items()}
        yield folded("The model", *_diagrams(models))
        yield folded("Inputs", *_inputs(models, self.attributes))
        yield about.how_it_was_run(self.decision.subject)

    def _first_screen(self) -> Iterator[str]:
        decision, boxes = self.decision, advice.advise(self.decision)
        if len(boxes) > 1:
            lines = [f"{box.headline}. {advice.cost(decision, n)}." for n, box in boxes.items()]
            yield markup.box("advice", "The best plan for each demand", lines)
        elif boxes:
            yield markup.box(*next(iter(boxes.values())))
        if not self.is_alone:
            if not boxes:
                why = "Each faces a different demand, so none is a better plan than another."
                yield markup.box("plain", "These scenarios are not a choice", [why])
            yield pictures.plans(decision, self._best(pictures.MOST_BARS))
            yield from self._found_shifts()
            yield self._still_waiting() if is_list(decision) else ""
            return
        found, shifts = self._bottlenecks[self.lead], list(self._found_shifts())
        yield from shifts
        tone, headline, lines = find(found)
        cost = advice.cost(decision, self.lead, "This plan")
        yield markup.box(
            tone, headline, lines + [f"{cost}."] * (found.came > 0 and not (boxes or shifts))
        )
        if shifts or not found.came or not found.system.mean_count >= 0:
            return
        if is_list(decision):
            yield self._still_waiting()
        elif (roots := sum(map(bool, found.waiting.values()))) == 1 and has_level(decision):
            yield pictures.service_level(decision, self._subject(self.lead), wide=True)
        else:
            yield pictures.causes(found) if roots else self._utilization(self.lead)

    def _found_shifts(self) -> Iterator[str]:
        """Those of the leading plan or, if it has none, of the others."""
        for name in [self.lead, *self.shown]:
            network = self.samples[name].network
            found = [s for s in inputs.schedules(network) if getattr(s.given, "coverage", None)]
            for each in found:
                cover = [
                    _cover(each, network.timescale),
                    f"{advice.cost(self.decision, name, 'This plan')}.",
                ]
                headline = self._of(f"The shifts that “{each.owner}” needs", name)
                yield markup.box("advice", headline, cover[: 1 + self.is_alone])
                yield pictures.shifts(each.given.coverage)
                if isinstance(each.given, Roster):
                    rows = [[shift, f"{n:,}"] for shift, n in inputs.people(each.given).items()]
                    yield table(PageTable(["Shift", "People"], rows))
                tables = page_tables.schedule(each, network.timescale, "", len(each.periods))
                yield element("div", map(table, tables), "grid schedules")
            if found:
                return

    def _key_figures(self) -> Iterator[str]:
        decision, first = self.decision, self.decision.first
        if self.is_alone:
            units = ((each, each.unit(decision)) for each in key_figures(decision))
            tiles = (_tile(u.heading(f.words), u.bare(f.by_scenario[self.lead])) for f, u in units)
            yield element("dl", tiles, "tiles")
        else:
            yield table(page_tables.side_by_side(decision, self.shown))
        sure = about.ONE_RUN if first.n == 1 else about.MANY_RUNS.format(n=first.n)
        yield markup.note(f"{sure} {about.SERVICE_LEVEL * has_level(decision)}")
        cautions = []
        for name in self.shown:
            lines = [*display.own_cautions(self.samples[name]), *small_loads(self.samples[name])]
            cautions += [self._about(name, line) for line in lines]
        behind = [
            decision.labels[name] for name, found in self._bottlenecks.items() if found.behind
        ]
        if behind and not self.is_alone:
            cautions.append(
                f"With {quoted(behind)}, work comes faster than it is done. The longer that goes "
                "on, the worse the figures."
            )
        yield markup.bullets(cautions)

    def _still_waiting(self) -> str:
        decision, lead = self.decision, self.samples[self.lead]
        aim = pictures.target(decision)
        lines = [self._about(n, _progress(self.samples[n], decision, aim)) for n in self.shown]
        subject = decision.subject if len(self.samples) <= len(style.COLORS) else lead
        picture = pictures.still_waiting(decision, subject)
        return section("Those still waiting", markup.bullets(lines), picture)

    def _gantt(self, lead: Sample) -> str:
        """A shop's is in view, and is of the first of several runs."""
        run, is_shop = self._subject(self.lead), bool(lead.network.shops)
        if not lead.plan.record or not (is_shop or isinstance(run, SimulatedFlow)):
            return ""
        run = run if isinstance(run, SimulatedFlow) else run.rerun(0, trace=False)
        picture = pictures.gantt(run, " of the first run" * (lead.n > 1))
        title = self._of("Who did what, and when", self.lead)
        return (section if is_shop else folded)(title, picture)

    def _utilization(self, name: str) -> str:
        rows = sum(each.utilization >= 0 for each in self.samples[name].means.values())
        draw, height = self._subject(name).plot_utilization, pictures.tall(min(rows, 40))
        return pictures.plot(draw, "How time on duty was spent.", height, True) if rows else ""

    def _hours(self, name: str) -> Iterator[str]:
        yield from map(table, page_tables.hours(self.samples[name]))
        if not self.is_alone or any(self._bottlenecks[name].waiting.values()):
            yield self._utilization(name)

    def _comparison(self) -> Iterator[str]:
        boxes, reasons = advice.advise(self.decision), advice.others(self.decision)
        yield from (markup.box(*box) for box in boxes.values() if len(boxes) > 1)
        more = f"And {len(reasons) - 20:,} more like these."
        yield markup.bullets(reasons[:20] + [more] * (len(reasons) > 20))
        if len(self.samples) <= MOST_IN_FULL:
            yield table(page_tables.differences(self.decision))
        else:
            yield from map(table, page_tables.every_scenario(self.decision))

    def _findings(self) -> Iterator[str]:
        labels = self.decision.labels
        for name in self.shown:
            yield markup.box(*find(self._bottlenecks[name]), labels[name])
        rest = [name for name in self.samples if name not in self.shown]
        rows = [[labels[name], find(self._bottlenecks[name]).headline] for name in rest]
        note = "For one plan in full, use comparison[name].report(path)."
        yield table(PageTable(["Other plans", "Finding"], rows, note=note, numeric=False))

    def _plots(self) -> Iterator[str]:
        decision, lead = self.decision, self.samples[self.lead]
        if not any(sample.means[SYSTEM].mean_count >= 0 for sample in self.samples.values()):
            return
        if not lead.plan.record:
            yield markup.note("The service level and plots over time need record=True.")
        elif len(self.samples) <= len(style.COLORS):
            yield pictures.over_time(decision, decision.subject)
        else:
            yield text("p", self._of("Over time", self.lead), "caption")
            yield pictures.over_time(decision, lead)
        if lead.network.floor:
            caption = self._of("How many trips went along each way", self.lead) + "."
            yield pictures.plot(partial(plot_traffic, lead), caption, 4.5, wide=True)


def _tile(name: str, value: str) -> str:
    mean, *rest = value.partition(" ")
    shown = element("dd", [text("b", mean), markup.escaped("".join(rest))])
    return element("div", [text("dt", name), shown])


def _cover(found: inputs.ShownSchedule, scale: Timescale) -> str:
    """What found shifts take, and what they give."""
    coverage, cycle = found.given.coverage, found.cycle
    paid = found.given.paid_time(0, cycle or coverage.periods.edges[-1])
    unit = unit_of("on_duty", scale, [paid])
    aim = f"{percent(coverage.target.share)} within {duration(coverage.target.within, scale)}"
    short = int((coverage.bounds[1] < coverage.target.share).sum())
    return (
        f"They take {unit.text(paid)} of paid time "
        f"{repetition(scale, cycle) if cycle else 'in all'}, to serve {aim} in every period. In "
        f"{coverage.n:,} fresh runs, {short or 'none'} of the periods clearly fell short of that."
    )


def _progress(sample: Sample, decision: Decision, aim: float | None) -> str:
    """Where the share of a list that is within the time starts and ends, and meets its aim."""
    run, scale = sample.longest, sample.timescale
    times, runs = still_within(sample, decision.within, run.period)
    shares = [Interval(each, sample.confidence) for each in runs.T]
    words = (
        f"{PERCENT.amount(shares[0])} have waited at most {duration(decision.within, scale)} at "
        f"the start, and {PERCENT.amount(shares[-1])} at the end."
    )
    if aim is None:
        return words
    met = max((n + 1 for n, each in enumerate(shares) if each.mean < aim), default=0)
    if met == len(shares):
        return f"{words} That is short of {percent(aim)}."
    after = duration(times[met] - run.start, scale)
    when = f"{scale.text(times[met])}, after {after}" if scale.start else f"{after} on"
    return f"{words} It is at least {percent(aim)} {f'from {when}' if met else 'throughout'}."


def _diagrams(models: Mapping[str, Network]) -> Iterator[str]:
    """One for each different network."""
    shapes: dict[object, str] = {}
    for name, model in models.items():
        shapes.setdefault(frozenset(model.links), name)
    for name in list(shapes.values())[:MOST_IN_FULL]:
        label = text("p", f"In “{name}”", "caption") * (len(shapes) > 1)
        yield element("div", [label, pictures.diagram(models[name])], "table")
    if left_out := len(list(shapes)[MOST_IN_FULL:]):
        yield markup.note(f"Diagrams left out here: {left_out:,}. model.plot() draws any of them.")


def _inputs(models: Mapping[str, Network], attributes: frozenset[str]) -> Iterator[str]:
    (first, baseline), several = next(iter(models.items())), len(models) > 1
    if several:
        yield table(page_tables.changes(models, attributes)) or markup.note("No input differs.")
    yield table(page_tables.settings(baseline, f"In “{first}”" * several, attributes))
    # Each different schedule, under the first scenario that has it.
    captions: dict[inputs.ShownSchedule, str] = {}
    for name, model in models.items():
        for each in inputs.schedules(model):
            captions.setdefault(each, each.owner + f", in “{name}”" * several)
    tables = [
        part
        for each, caption in list(captions.items())[:_MOST_SCHEDULES]
        for part in page_tables.schedule(each, baseline.timescale, caption, _MOST_PERIODS)
    ]
    yield element("div", map(table, tables), "grid schedules")
    if (left_out := len(captions) - _MOST_SCHEDULES) > 0:
        yield markup.note(f"Schedules left out here: {left_out:,}. to_excel() has them all.")
