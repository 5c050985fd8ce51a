"""Residence or wait against the time of leaving."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from flowmodel.analysis.flows.stays import Floats, Measure
from flowmodel.analysis.periods import snapped
from flowmodel.views.plots import Asked, style
from flowmodel.views.plots.flows.overlay import Curve, Overlay
from flowmodel.views.plots.flows.period_grid import Periods, middles, timed_overlay
from flowmodel.views.plots.flows.residence import unfinished_remarks

#: With more entities than this in all, a band stands in for their dots.
_MOST_DOTS = 3_000


def plot_residence_over_time(
    asked: Asked, of: Measure, period: float | None, ax: Axes | None
) -> Axes:
    asked.flow.check_measure(asked.component, of)
    overlay = timed_overlay(f"{of.capitalize()} over time", asked, period, ax)
    series = overlay.series
    finished = [each.stays.measured(each.start, of) for each in series]
    count = sum(map(len, finished))
    periods = Periods.of(overlay, 160 if count > 20 * _MOST_DOTS else None)
    with overlay.drawing(ax) as ax:
        ax.set_xlabel(ax.get_xlabel().replace("Time", "Time of leaving", 1))
        ax.set_ylabel(style.with_unit(of.capitalize(), overlay.scale.unit))
        if count:
            for each, done in zip(series, finished, strict=True):
                _draw(ax, overlay, each, periods.edges(each), done.left, getattr(done, of), count)
            _draw_key(ax, overlay.key_color, periods, count)
        else:
            style.say(ax, "No entity left")
        style.remark(ax, *unfinished_remarks(overlay))
    return ax


def _draw_key(ax: Axes, color: str, periods: Periods, count: int) -> None:
    ax.plot([], [], color=color, label=f"mean per {periods}")
    if count > _MOST_DOTS:
        ax.fill_between([], [], color=color, alpha=0.18, lw=0, label="5% to 95%")
    else:
        ax.plot([], [], ".", color=color, alpha=0.5, mew=0, label="one entity")


def _draw(
    ax: Axes,
    overlay: Overlay,
    series: Curve,
    edges: Floats,
    left: Floats,
    times: Floats,
    count: int,
) -> None:
    order = np.argsort(left)
    in_periods = np.split(times[order], np.searchsorted(snapped(left[order], edges), edges[1:-1]))
    means = [part.mean() if len(part) else np.nan for part in in_periods]
    x = overlay.x(middles(edges))
    ax.plot(x, means, marker=series.marker, ms=3, label=series.label, zorder=3, **series.line)
    if count <= _MOST_DOTS:
        size = 8 if count <= 300 else 4
        ax.plot(overlay.x(left), times, ".", color=series.color, alpha=0.4, ms=size, mew=0)
        return
    spread = [np.percentile(part, [5, 95]) if len(part) else [np.nan] * 2 for part in in_periods]
    low, high = np.repeat(np.array(spread), 2, axis=0).T
    sides = overlay.x(np.repeat(edges, 2)[1:-1])
    ax.fill_between(sides, low, high, color=series.color, alpha=0.18, lw=0)
