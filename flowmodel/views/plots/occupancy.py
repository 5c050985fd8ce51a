"""How many are inside, over time."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.periods import snapped
from flowmodel.views.plots import Asked, style
from flowmodel.views.plots.overlay import Curve, Overlay
from flowmodel.views.plots.periods import Periods, timed_overlay

#: Steps that climb and fall more than this many times the plot's height run together.
_MOST_SWEEPS = 120
_MOST_STEPS = 20_000


def plot_occupancy(asked: Asked, period: float | None, ax: Axes | None) -> Axes:
    overlay = timed_overlay("Occupancy", asked, period, ax)
    periods = Periods.of(overlay, 240)
    series = [each for each in overlay.series if each.end > each.start]
    changes = [each.stays.occupancy(each.start, each.end) for each in series]
    exact = overlay.choice is None and _readable([counts for _, counts in changes])
    with overlay.drawing(ax) as ax:
        style.count_axis(ax, "Entities inside")
        for each, (times, counts) in zip(series, changes, strict=True):
            if exact:
                _steps(ax, overlay.x([*times, each.end]), counts, each, each.label)
            else:
                _draw_by_period(ax, overlay, each, periods, times, counts)
        if not series:
            style.say(ax, "Nothing was measured")
        elif not exact:
            key = overlay.key_color
            ax.plot([], [], color=key, label=f"mean per {periods}")
            ax.fill_between([], [], color=key, alpha=0.18, lw=0, label="fewest to most")
    return ax


def _readable(counts: list[Any]) -> bool:
    height = max((each.max() for each in counts), default=0)
    travel = sum(np.abs(np.diff(each)).sum() for each in counts)
    return bool(travel <= _MOST_SWEEPS * height and sum(map(len, counts)) <= _MOST_STEPS)


def _steps(ax: Axes, edges: Floats, heights: Any, series: Curve, label: str) -> None:
    ax.step(edges, [*heights, heights[-1]], where="post", label=label, lw=1.3, **series.line)


def _draw_by_period(
    ax: Axes, overlay: Overlay, series: Curve, periods: Periods, times: Floats, counts: Any
) -> None:
    edges = periods.edges(series)
    times = snapped(times, edges)
    # With a knot at each edge, no level lasts from one period into the next.
    knots = np.union1d(times, edges[:-1])
    levels = counts[np.searchsorted(times, knots, "right") - 1]
    firsts = np.searchsorted(knots, edges[:-1])
    means = series.stays.per_period(edges)["mean_count"]
    low, high = (extreme.reduceat(levels, firsts) for extreme in (np.minimum, np.maximum))
    x = overlay.x(edges)
    _steps(ax, x, means, series, series.label)
    ax.fill_between(
        x, [*low, low[-1]], [*high, high[-1]], step="post", color=series.color, alpha=0.18, lw=0
    )
