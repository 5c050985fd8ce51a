"""Which tables go in a workbook."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from flowmodel.analysis.advice.bottleneck import Bottleneck
from flowmodel.analysis.advice.decision import Decision
from flowmodel.analysis.experiments.plan import Experiment
from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.flows.kinds import names_in
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.interval import COLUMNS, Interval, row
from flowmodel.analysis.periods import round_period
from flowmodel.analysis.results import Results
from flowmodel.analysis.tables import with_clock_times
from flowmodel.engine.network import Network
from flowmodel.inputs import values
from flowmodel.views.reports import about, inputs
from flowmodel.views.reports.advice import advise, others
from flowmodel.views.reports.amounts import unit_of
from flowmodel.views.reports.findings import find, small_loads
from flowmodel.views.reports.key_figures import key_figures, size_of, time_spent
from flowmodel.views.reports.page_tables import in_shifts

_MOST_PERIODS = 200


def tables(
    subject: Results, decision: Decision | None, attributes: frozenset[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each sheet's name and table, with only these attributes. A named index is part of a table."""
    yield "About", pd.DataFrame(list(_about(subject, decision)), columns=["item", "value"])
    if isinstance(subject, Experiment):
        yield from _of_experiment(subject)
    else:
        yield from _of_flow(subject, attributes)
    if decision is None:
        return
    models = {name: runs.network for name, runs in decision.samples.items()}
    yield "Inputs", _stacked({name: _inputs(model, attributes) for name, model in models.items()})
    yield "Key figures", _stacked(_key_figures(decision))
    yield "Time spent", _stacked({name: _time_spent(s) for name, s in decision.samples.items()})
    sources: Mapping[str, Any] = (
        decision.samples if isinstance(subject, Experiment) else {"": subject}
    )
    for title, found in {
        "Schedules": {name: _schedules(model) for name, model in models.items()},
        "Downtime": {name: each.downtime().reset_index() for name, each in sources.items()},
        **_from_records(decision, sources),
    }.items():
        if any(map(len, found.values())):
            yield title, _stacked(found)


def _from_records(
    decision: Decision, sources: Mapping[str, Any]
) -> dict[str, dict[str, pd.DataFrame]]:
    sheets: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for name, source in sources.items() if decision.first.plan.record else ():
        sample = decision.samples[name]
        period = _period(decision.subject)
        if staff := {
            each: _duty(source.by_period(period, each)) for each in in_shifts(sample.network)
        }:
            sheets["Staff by period"][name] = _stacked(staff, "component")
        limited = [n for n in sample.longest.places_to_stay if (size_of(sample, n) or 0) > 1]
        if counts := {n: source.occupancy(n).rename("share").reset_index() for n in limited}:
            sheets["Occupancy"][name] = _stacked(counts, "component")
        if sample.network.initial:
            within = decision.within if decision.has_within else None
            sheets["Census"][name] = source.census(every=period, within=within)
    return sheets


def _duty(by_period: pd.DataFrame) -> pd.DataFrame:
    """Only the figures of servers, which are rows for replications and columns for a run."""
    if "figure" in by_period:
        return by_period[by_period["figure"].isin(["on_duty", "utilization"])]
    return by_period.filter(regex="^(start|end|on_duty|utilization)")


def _period(subject: Any) -> float:
    if isinstance(subject, Experiment):
        longest = max(subject.scenarios.values(), key=lambda runs: runs.longest.end)
        return float(longest.period(None))
    return float(
        round_period(max(subject.end - subject.start, 0), _MOST_PERIODS, subject.time_unit)
    )


def _key_figures(decision: Decision) -> dict[str, pd.DataFrame]:
    """Times are in the model's unit, as on every other sheet."""
    found = [
        (each, unit_of(each.figure, decision.first.timescale)) for each in key_figures(decision)
    ]
    return {
        name: _intervals(
            [((f.words, u.name), u.scaled(f.by_scenario[name])) for f, u in found], "figure", "unit"
        )
        for name in decision.samples
    }


def _time_spent(sample: Sample) -> pd.DataFrame:
    return _intervals(time_spent(sample).items(), "activity", "component", "cause")


def _intervals(found: Iterable[tuple[Any, Interval]], *names: str) -> pd.DataFrame:
    rows = [(*(part or None for part in key), *row(each).values()) for key, each in found]
    return pd.DataFrame(rows, columns=[*names, *COLUMNS])


def _about(subject: Results, decision: Decision | None) -> Iterator[tuple[str, str]]:
    for advice in advise(decision).values() if decision else ():
        yield "Decision", advice.headline
        yield from (("Reason", line) for line in advice.lines)
    yield from (("Ruled out", line) for line in (others(decision) if decision else ()))
    yield from about.facts(subject).items()
    for scenario, sample in subject.scenarios.items():
        finding = find(Bottleneck(sample))
        yield f"Finding: {scenario}" if scenario else "Finding", finding.headline
        yield from (("Evidence", line) for line in [*finding.lines, *small_loads(sample)])
    yield from (("Note", remark) for remark in subject.printout().remarks)
    if isinstance(subject, SimulatedFlow):
        yield "Note", about.ONE_RUN
        if not subject.snapshot.recorded:
            yield "Note", "With record=False there are no sheets of periods, entities or visits."


def _of_flow(flow: Any, attributes: frozenset[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "Summary", flow.summary()
    if isinstance(flow, SimulatedFlow) and flow.network.floor:
        yield "Traffic", flow.traffic()
    if isinstance(flow, SimulatedFlow) and not flow.snapshot.recorded:
        return
    yield "By period", flow.by_period(_period(flow))
    # The last columns are the attributes, in this order, under names that may have been changed.
    kept = [name in attributes for name in names_in(flow.attributes)]
    for title, table in (("Entities", flow.entities()), ("Visits", flow.visits())):
        yield title, table.loc[:, [True] * (table.shape[1] - len(kept)) + kept]


def _of_experiment(experiment: Any) -> Iterator[tuple[str, pd.DataFrame]]:
    def stacked(table: Callable[[Sample], pd.DataFrame]) -> pd.DataFrame:
        return _stacked({name: table(runs) for name, runs in experiment.scenarios.items()})

    yield "Summary", experiment.summary()
    splits = {by: experiment.summary(by) for by in experiment.plan.by if isinstance(by, str)}
    for split in splits.values():
        split.index.names = [*split.index.names[:-2], "value", "figure"]
    if splits:
        yield "By attribute", pd.concat(splits, names=["attribute"])
    yield "Runs", stacked(lambda runs: runs.runs().reset_index())
    if experiment.plan.record:
        period = _period(experiment)
        yield "By period", stacked(lambda runs: runs.by_period(period))


def _inputs(model: Network, attributes: frozenset[str]) -> pd.DataFrame:
    def shown(key: str, value: Any) -> Any:
        is_plain = value is None or values.is_number(value)
        return value if is_plain else inputs.describe(key, value, model.timescale, attributes)

    rows = [
        (name, inputs.kind(model, name), key or None, shown(key, value))
        for name, settings in inputs.settings(model).items()
        for key, value in settings.items() or [("", None)]
    ]
    return pd.DataFrame(rows, columns=["component", "kind", "input", "value"], dtype=object)


def _schedules(model: Network) -> pd.DataFrame:
    rows = [
        (schedule.owner, schedule.holds, *period, schedule.cycle)
        for schedule in inputs.schedules(model)
        for period in schedule.periods
    ]
    columns = ["component", "holds", "start", "end", "value", "repeats_every"]
    return with_clock_times(pd.DataFrame(rows, columns=columns), model.timescale, "start", "end")


def _stacked(by_name: Mapping[str, pd.DataFrame], level: str = "scenario") -> pd.DataFrame:
    if "" in by_name:
        return by_name[""]
    filled = {name: table for name, table in by_name.items() if len(table)} or by_name
    return pd.concat(filled, names=[level, None]).droplevel(1).reset_index(allow_duplicates=True)
