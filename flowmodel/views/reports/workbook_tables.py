"""Which tables go in a workbook."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from flowmodel.analysis.decision import Decision
from flowmodel.analysis.experiment import Experiment
from flowmodel.analysis.interval import COLUMNS, Interval, row
from flowmodel.analysis.periods import round_period
from flowmodel.analysis.results import Results
from flowmodel.analysis.sample import Sample
from flowmodel.analysis.simulated import SimulatedFlow
from flowmodel.analysis.tables import with_clock_times
from flowmodel.engine.network import Network
from flowmodel.inputs import values
from flowmodel.views.reports import about, inputs
from flowmodel.views.reports.advice import advise
from flowmodel.views.reports.amounts import scaled
from flowmodel.views.reports.findings import find
from flowmodel.views.reports.key_figures import key_figures
from flowmodel.views.reports.time_spent import time_spent

_MOST_PERIODS = 200


def tables(subject: Results, decision: Decision | None) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each sheet's name and table. A named index is part of the table."""
    yield "About", pd.DataFrame(list(_about(subject, decision)), columns=["item", "value"])
    if isinstance(subject, Experiment):
        yield from _of_experiment(subject)
    else:
        yield from _of_flow(subject)
    if decision:
        yield from _of_models({name: runs.network for name, runs in subject.scenarios.items()})
        yield (
            "Key figures",
            _stacked({n: _key_figures(f) for n, f in key_figures(decision).items()}),
        )
        yield "Time spent", _stacked({n: _time_spent(s) for n, s in decision.samples.items()})


def _key_figures(figures: Mapping[tuple[str, str], Interval]) -> pd.DataFrame:
    shown = {key: scaled(each, 100 if key[1] == "%" else 1) for key, each in figures.items()}
    return _intervals(shown, "figure", "unit")


def _time_spent(sample: Sample) -> pd.DataFrame:
    return _intervals(time_spent(sample), "activity", "component", "cause")


def _intervals(found: Mapping[Any, Interval], *names: str) -> pd.DataFrame:
    rows = [(*(part or None for part in key), *row(each).values()) for key, each in found.items()]
    return pd.DataFrame(rows, columns=[*names, *COLUMNS])


def _about(subject: Results, decision: Decision | None) -> Iterator[tuple[str, str]]:
    if advice := decision and advise(decision):
        yield "Decision", advice.headline
        yield from (("Reason", line) for line in advice.lines)
    yield from about.facts(subject).items()
    for scenario, sample in subject.scenarios.items():
        finding = find(sample)
        yield f"Finding: {scenario}" if scenario else "Finding", finding.headline
        yield from (("Evidence", line) for line in finding.lines)
    yield from (("Note", remark) for remark in subject.printout().remarks)
    if isinstance(subject, SimulatedFlow):
        yield "Note", about.ONE_RUN
        if not subject.snapshot.recorded:
            yield "Note", "With record=False there are no sheets of periods, entities or visits."


def _of_flow(flow: Any) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "Summary", flow.summary()
    if isinstance(flow, SimulatedFlow) and flow.network.floor:
        yield "Traffic", flow.traffic()
    if isinstance(flow, SimulatedFlow) and not flow.snapshot.recorded:
        return
    period = round_period(max(flow.end - flow.start, 0), _MOST_PERIODS, flow.time_unit)
    yield "By period", flow.by_period(float(period))
    yield "Entities", flow.entities()
    yield "Visits", flow.visits()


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
        longest = max(experiment.scenarios.values(), key=lambda runs: runs.longest.end)
        period = float(longest.period(None))
        yield "By period", stacked(lambda runs: runs.by_period(period))


def _of_models(models: Mapping[str, Network]) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "Inputs", _stacked({name: _inputs(model) for name, model in models.items()})
    schedules = _stacked({name: _schedules(model) for name, model in models.items()})
    if len(schedules):
        yield "Schedules", schedules


def _inputs(model: Network) -> pd.DataFrame:
    rows = [
        (name, inputs.kind(model, name), key, _number_or_words(value, model))
        for name, settings in inputs.settings(model).items()
        for key, value in settings.items() or [(None, None)]
    ]
    return pd.DataFrame(rows, columns=["component", "kind", "input", "value"], dtype=object)


def _number_or_words(value: Any, model: Network) -> Any:
    if value is None or values.is_number(value):
        return value
    return inputs.describe(value, model.timescale)


def _schedules(model: Network) -> pd.DataFrame:
    rows = [
        (schedule.owner, schedule.holds, *period, schedule.cycle)
        for schedule in inputs.schedules(model)
        for period in schedule.periods
    ]
    columns = ["component", "holds", "start", "end", "value", "repeats_every"]
    return with_clock_times(pd.DataFrame(rows, columns=columns), model.timescale, "start", "end")


def _stacked(by_scenario: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    if "" in by_scenario:
        return by_scenario[""]
    filled = {name: table for name, table in by_scenario.items() if len(table)} or by_scenario
    return pd.concat(filled, names=["scenario", None]).droplevel(1)
