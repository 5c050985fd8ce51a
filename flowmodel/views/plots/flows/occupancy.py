"""How many are inside: all through the run, or at the moments of a census."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from flowmodel.analysis.flows.census import Census, moments
from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.periods import as_fraction, snapped
from flowmodel.errors import ModelError
from flowmodel.timescale import Timescale
from flowmodel.views.plots import Asked, style
from flowmodel.views.plots.flows.overlay import Curve, Goal, Overlay
from flowmodel.views.plots.flows.period_grid import Periods, timed_overlay
from flowmodel.views.plots.flows.service_level import check_target, draw_target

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


#: With more moments than this, markers run together.
_MOST_MARKS = 60


def plot_census(
    asked: Asked, every: float | None, within: float | None, target: float | None, ax: Axes | None
) -> Axes:
    subject, figure = census_subject(within, target)
    every = None if every is None else float(asked.flow.period_of(every, "every"))
    within = asked.flow.age(within)
    goal: Goal | None = None if within is None else (within, "residence")
    overlay = timed_overlay(subject, asked, every, ax, goal)
    length = as_fraction(Periods.of(overlay, _MOST_MARKS).length)
    ages = {call.goal and call.goal[0] for call in overlay.calls}
    if len(ages) > 1:
        raise ModelError("ax already shows the share within another age. Give each its own axes.")
    # Drawn first, it outlasts the drawing of further flows.
    ax, age = style.axes(ax), ages.pop()
    draw_target(ax, target)
    with overlay.drawing(ax) as ax:
        for each in overlay.series:
            times = moments(length, each.start, each.end)
            heights = Census.of(each.stays, times).columns(age)[figure]
            marker = each.marker if len(times) <= _MOST_MARKS + 1 else ""
            ax.plot(overlay.x(times), heights, marker=marker, ms=3, label=each.label, **each.line)
        label_census(ax, age, overlay.scale)
    return ax


def census_subject(within: float | None, target: float | None) -> tuple[str, str]:
    """What the axes show, and the column of the census that is drawn."""
    check_target(target)
    if within is not None:
        return "Census by age", "share_within"
    if target is not None:
        raise ModelError("target is a share of those within an age, so give within= too.")
    return "Census", "count"


def label_census(ax: Axes, within: float | None, scale: Timescale) -> None:
    if within is None:
        style.count_axis(ax, "Entities there")
        return
    age = style.length(within, scale.unit)
    ax.set(ylim=(-0.02, 1.02), ylabel=f"Share of those there,\nfor at most {age} so far")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
