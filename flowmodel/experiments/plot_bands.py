"""Figures over time, with confidence bands."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from flowmodel.experiments.interval import estimate, percent
from flowmodel.experiments.labels import figure_label, of_replications
from flowmodel.network import SYSTEM
from flowmodel.plots import style
from flowmodel.results.stays import Floats

if TYPE_CHECKING:
    from flowmodel.experiments.experiment import Experiment
    from flowmodel.experiments.replications import Replications

_DASHES = ("-", "--", ":", "-.")


def plot_over_time(
    experiment: Experiment,
    figure: str,
    component: str,
    period: float | None,
    by: str | None,
    ax: Axes | None,
) -> Axes:
    everyone = experiment._scenarios
    scenarios = {name: r for name, r in everyone.items() if component in r._names} or everyone
    longest = max(scenarios.values(), key=lambda runs: runs._longest.end)
    length = longest._period(period)
    edges = longest._edges(length)
    series = [
        (", ".join(filter(None, [name, "" if by is None else str(kind)])), figures[figure])
        for name, runs in scenarios.items()
        for kind, figures in runs._over_time(component, by, edges).items()
    ]
    ax = style.axes(ax)
    for index, (label, samples) in enumerate(series):
        _draw(ax, experiment, edges, samples, label, index)
    unit = f" {style.plain(experiment.time_unit)}" if experiment.time_unit else ""
    _finish(ax, experiment, component, figure, edges, f", per {float(length):g}{unit}")
    if by is not None or len(everyone) > 1:
        style.legend(ax, by if len(everyone) == 1 else None)
    return ax


def plot_warmup(runs: Replications, component: str, figure: str, ax: Axes | None) -> Axes:
    edges, samples = runs._from_zero(component, figure)
    cut, scale = runs.suggest_warmup(component, figure), runs._timescale
    ax = style.axes(ax)
    _draw(ax, runs, edges, samples, "mean", 0)
    unit = f" {style.plain(scale.unit)}" if scale.unit else ""
    if cut is None:
        ax.plot([], [], " ", label="MSER-5: not settled;\nrun for longer")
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
    _finish(ax, runs, component, figure, edges, "")
    style.legend(ax)
    return ax


def _draw(
    ax: Axes, experiment: Experiment, edges: Floats, samples: Floats, label: str, index: int
) -> None:
    """Steps, since each value is of a whole period. A lone value still shows."""
    found = estimate(samples, experiment.confidence)
    x = np.repeat(style.time_positions(experiment._timescale, edges), 2)[1:-1]
    mean, low, high = (np.repeat(found[name], 2) for name in ("mean", "low", "high"))
    color = style.color(index)
    dashes: Any = _DASHES[index // len(style.COLORS) % len(_DASHES)]
    ax.fill_between(x, np.maximum(low, 0), high, color=color, alpha=0.2, linewidth=0)
    ax.plot(x, mean, color=color, linestyle=dashes, label=style.plain(label, 40) or None)


def _finish(
    ax: Axes, experiment: Experiment, component: str, figure: str, edges: Floats, per: str
) -> None:
    scale = experiment._timescale
    style.time_axis(ax, scale)
    ax.set_xlim(*style.time_positions(scale, edges[[0, -1]]))
    # The band of a period with only two or three values would flatten everything else.
    tallest = max((np.nanmax(line.get_ydata(), initial=0) for line in ax.lines), default=0)
    ax.set_ylim(0, min(ax.get_ylim()[1], 2 * tallest) or 1)
    ax.set_ylabel(figure_label(figure, scale.unit))
    place = "System" if component == SYSTEM else style.plain(component, 30)
    band = f", {percent(experiment.confidence)} band" if experiment.n > 1 else ""
    ax.set_title(f"{place}{per}: {of_replications(experiment.n)}{band}", fontsize="medium")
    style.grid(ax)
