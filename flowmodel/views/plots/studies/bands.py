"""Figures over time, and the spread of residence, with confidence bands."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from flowmodel.analysis.experiments.plan import Experiment
from flowmodel.analysis.experiments.sample import Sample, pooled_levels
from flowmodel.analysis.flows.census import moments
from flowmodel.analysis.flows.kinds import Names, attribute_names, words
from flowmodel.analysis.flows.stays import Floats, Measure
from flowmodel.analysis.interval import estimate
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.views.plots import style
from flowmodel.views.plots.flows import service_level
from flowmodel.views.plots.flows.occupancy import census_subject, label_census
from flowmodel.views.plots.flows.overlay import DASHES, Goal, Overlay
from flowmodel.views.plots.flows.period_grid import Periods
from flowmodel.views.plots.flows.residence import shares_subject
from flowmodel.views.plots.studies.labels import figure_label, title

#: What the plots of a single run call each figure.
_SUBJECTS = {
    "throughput": "Throughput",
    "mean_residence": "Residence over time",
    "mean_wait": "Wait over time",
    "mean_count": "Occupancy",
}


def plot_over_time(
    experiment: Experiment,
    figure: str,
    component: str,
    period: float | None,
    by: Names | None,
    ax: Axes | None,
) -> Axes:
    edges, periods = _periods(experiment, component, period)
    series = _series(experiment, component, by, lambda runs: runs.over_time(component, by, edges))
    ax = _claimed(ax, _SUBJECTS[figure], periods, len(series))
    # As in the plot of one run, throughput is a count per period.
    factor = periods.length if figure == "throughput" else 1
    for label, figures in series:
        _draw_steps(ax, experiment, edges, factor * figures[figure], label)
    _frame(ax, experiment, component, edges)
    label = figure_label(figure, experiment.time_unit)
    ax.set_ylabel(f"Departures per {periods}" if figure == "throughput" else label)
    _legend(ax, experiment, len(series), by)
    return ax


def plot_service_level(
    experiment: Experiment,
    goal: Goal,
    component: str,
    period: float | None,
    by: Names | None,
    target: float | None,
    ax: Axes | None,
) -> Axes:
    within, of = goal = experiment.length("within", goal[0]), goal[1]
    service_level.check_target(target)
    edges, periods = _periods(experiment, component, period)
    series = _series(
        experiment, component, by, lambda r: r.tallies(within, component, of, by, edges)
    )
    ax = _claimed(ax, service_level.SUBJECT, periods, len(series))
    for label, tallies in series:
        _draw_steps(ax, experiment, edges, pooled_levels(tallies), label, 1)
    _frame(ax, experiment, component, edges)
    service_level.label_axes(ax, {goal}, periods)
    service_level.draw_target(ax, target)
    _legend(ax, experiment, len(series) + (target is not None), by)
    return ax


def plot_census(
    experiment: Experiment,
    component: str,
    every: float | None,
    within: float | None,
    by: Names | None,
    target: float | None,
    ax: Axes | None,
) -> Axes:
    subject, figure = census_subject(within, target)
    longest = _longest(experiment, component)
    length, scale = longest.period(every, "every"), experiment.timescale
    times = moments(length, longest.longest.start, longest.longest.end)
    series = _series(
        experiment, component, by, lambda r: r.censuses(component, by, length, len(times), within)
    )
    ax = _claimed(ax, subject, Periods(float(length), experiment.warmup, scale), len(series))
    for label, figures in series:
        found = estimate(figures[figure], experiment.confidence)
        _draw(ax, style.time_positions(scale, times), found, label, np.inf if within is None else 1)
    _frame(ax, experiment, component, np.array([experiment.warmup, longest.longest.end]))
    label_census(ax, experiment.age(within), scale)
    service_level.draw_target(ax, target)
    _legend(ax, experiment, len(series) + (target is not None), by)
    return ax


def _longest(experiment: Experiment, component: str) -> Sample:
    return max(_having(experiment, component).values(), key=lambda runs: runs.longest.end)


def _periods(experiment: Experiment, component: str, asked: float | None) -> tuple[Floats, Periods]:
    longest = _longest(experiment, component)
    length = longest.period(asked)
    return longest.edges(length), Periods(float(length), experiment.warmup, experiment.timescale)


def _claimed(ax: Axes | None, subject: str, periods: Periods, taken: int) -> Axes:
    ax, scale = style.axes(ax), periods.scale
    _claim(ax, Overlay(subject, scale, scale.start, (), periods.length, taken, periods.anchor))
    return ax


def _claim(ax: Axes, wanted: Overlay) -> None:
    """Mark the axes, so that a run or a log drawn on top takes our clock, unit and period."""
    if (shown := Overlay.shown_on(ax)) is None:
        wanted.mark(ax)
        return
    same_period = shown.choice == wanted.choice or wanted.subject != _SUBJECTS["throughput"]
    if (shown.subject, shown.scale) != (wanted.subject, wanted.scale) or not same_period:
        raise ModelError(
            f"ax already shows {shown.subject.lower()}, and replications can join only the same "
            "plot with the same time_unit, start_time and period=. Draw the replications first."
        )


def plot_shares(
    experiment: Experiment, component: str, of: Measure, by: Names | None, ax: Axes | None
) -> Axes:
    values.one_of("of", of, "residence", "wait")
    details = _series(experiment, component, by, lambda runs: runs.details(component, by))
    longest = [detail.percentile(99, of) for _, each in details for detail in each]
    targets = np.linspace(0, 1.05 * np.nanmax([0, *longest]) or 1, 400)
    series = _series(
        experiment, component, by, lambda runs: runs.shares_within(targets, component, of, by)
    )
    ax = style.axes(ax)
    _claim(ax, Overlay(shares_subject(of), experiment.timescale, taken=len(series)))
    for label, shares in series:
        _draw(ax, targets, estimate(shares, experiment.confidence), label, ceiling=1)
    ax.set(xlim=(0, targets[-1]), ylim=(0, 1.02), ylabel="Share within that time")
    ax.set_xlabel(style.with_unit(of.capitalize(), experiment.time_unit))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_title(title(experiment, component, "band"), fontsize="medium")
    style.grid(ax, "both")
    _legend(ax, experiment, len(series), by)
    return ax


def plot_warmup(runs: Sample, component: str, figure: str, ax: Axes | None) -> Axes:
    edges, samples = runs.from_zero(component, figure)
    cut, scale = runs.suggest_warmup(component, figure), runs.timescale
    ax = style.axes(ax)
    _draw_steps(ax, runs, edges, samples, "mean")
    _frame(ax, runs, component, edges)
    unit = f" {style.plain(scale.unit)}" if scale.unit else ""
    if cut is None:
        style.remark(ax, "MSER-5: not settled; run for longer")
    else:
        at, end = style.time_positions(scale, [cut, edges[-1]])
        label = f"MSER-5 cut: {cut:,.7g}{unit}"
        ax.axvline(at, color=style.VERMILION, linestyle="--", label=label)
        level = np.nanmean(samples[:, edges[:-1] >= cut])
        ax.plot([at, end], [level, level], color=style.BLACK, linewidth=1, label="mean after cut")
    if runs.warmup:
        at = style.time_positions(scale, [runs.warmup])[0]
        label = f"warm-up used: {runs.warmup:,.7g}{unit}"
        ax.axvline(at, color=style.GREY, linestyle=":", label=label)
    ax.set_ylabel(figure_label(figure, scale.unit))
    style.legend(ax)
    return ax


def _having(experiment: Experiment, component: str) -> Mapping[str, Sample]:
    """The scenarios with this component. If there are none, asking any gives the error."""
    everyone = experiment.scenarios
    return {name: runs for name, runs in everyone.items() if component in runs.names} or everyone


def _series(
    experiment: Experiment,
    component: str,
    by: Names | None,
    by_kind: Callable[[Sample], Mapping[Any, Any]],
) -> list[tuple[str, Any]]:
    """A label and the data for each scenario and kind."""
    return [
        (", ".join(filter(None, [name, words(kind, by)])) or "replications", data)
        for name, runs in _having(experiment, component).items()
        for kind, data in by_kind(runs).items()
    ]


def _draw_steps(
    ax: Axes, of: Experiment, edges: Floats, samples: Floats, label: str, most: float = np.inf
) -> None:
    """Steps, since each value is of a whole period. A lone value still shows."""
    found = {name: np.repeat(row, 2) for name, row in estimate(samples, of.confidence).items()}
    x = np.repeat(style.time_positions(of.timescale, edges), 2)[1:-1]
    # The band of a period with only two or three values would flatten everything else.
    few = found["n"] < min(of.n, 5)
    tallest = np.nanmax(np.where(few, 2 * found["mean"], found["high"]), initial=0)
    _draw(ax, x, found, label, ceiling=min(tallest, most))


def _draw(ax: Axes, x: Floats, found: Mapping[str, Floats], label: str, ceiling: float) -> None:
    index = sum(line.get_color() in style.COLORS for line in ax.lines)
    color = style.color(index)
    dashes: Any = DASHES[index // len(style.COLORS) % len(DASHES)]
    low, high = (np.clip(found[end], 0, ceiling) for end in ("low", "high"))
    ax.fill_between(x, low, high, color=color, alpha=0.2, linewidth=0)
    ax.plot(x, found["mean"], color=color, linestyle=dashes, label=style.plain(label, 40))


def _frame(ax: Axes, experiment: Experiment, component: str, edges: Floats) -> None:
    """The limits stay free, so that whatever is drawn on top is not cut off."""
    ends = style.time_positions(experiment.timescale, edges[[0, -1]])
    style.time_axis(ax, experiment.timescale)
    ax.update_datalim([(x, 0) for x in ends])
    ax.lines[-1].sticky_edges.x.extend(ends)
    ax.lines[-1].sticky_edges.y.append(0)
    if not ax.dataLim.y1 > 0:
        ax.update_datalim([(ends[0], 1)])
    ax.autoscale_view()
    ax.set_title(title(experiment, component, "band"), fontsize="medium")
    style.grid(ax)


def _legend(ax: Axes, experiment: Experiment, lines: int, by: Names | None) -> None:
    if lines > 1 or by is not None:
        style.legend(
            ax, ", ".join(attribute_names(by)) or None if len(experiment.scenarios) == 1 else None
        )
