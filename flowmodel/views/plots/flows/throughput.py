"""Arrivals beside departures, period by period."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.periods import totals
from flowmodel.views.plots import Asked, style
from flowmodel.views.plots.flows.overlay import Curve, Overlay
from flowmodel.views.plots.flows.period_grid import Periods, middles, timed_overlay

#: With more periods than this, bars and markers run together.
_MOST_MARKS = 48

#: For each count: its column in ``per_period``, the colour of its bars and the dashes of its line.
_COUNTS = {
    "arrivals": ("entered", style.ORANGE, "--"),
    "departures": ("left", style.BLUE, "-"),
    "lost": ("lost", style.BLACK, ":"),
    "consumed": ("consumed", style.GREEN, "-."),
}


def plot_throughput(asked: Asked, period: float | None, ax: Axes | None) -> Axes:
    overlay = timed_overlay("Throughput", asked, period, ax)
    periods = Periods.of(overlay)
    series = [each for each in map(periods.whole, overlay.series) if each.end > each.start]
    with overlay.drawing(ax) as ax:
        style.time_axis(ax, overlay.scale, periods.length)
        style.count_axis(ax, f"Entities per {periods}")
        if len(overlay.series) == len(series) == 1 and not overlay.taken:
            _draw_alone(ax, overlay, series[0], periods)
        elif series:
            _draw_together(ax, overlay, series, periods)
        else:
            style.say(ax, "Nothing was measured")
        _explain_ends(ax, overlay, periods)
    return ax


def _explain_ends(ax: Axes, overlay: Overlay, periods: Periods) -> None:
    series = [each for each in overlay.series if each.end > each.start]
    lengths = (np.diff(periods.edges(periods.whole(each))) / periods.length for each in series)
    if not all(np.allclose(length, 1) for length in lengths):
        style.remark(ax, "uneven end periods are scaled")
    # A steady flow that stops dead must not pass for one that has slowed down.
    if any(periods.whole(each).end - each.end > periods.length / 10 for each in series):
        style.remark(ax, "the flow ends in mid-period")


def _rates(series: Curve, edges: Floats, period: float) -> dict[str, Floats]:
    """Counts per whole period, so that a short one does not look like a slump."""
    stays = series.stays
    counts = stays.per_period(edges)
    counts["consumed"] = totals(stays.left[stays.consumed], edges)
    scaling = np.round(period / np.diff(edges), 9)
    return {
        name: counts[column] * scaling
        for name, (column, _, _) in _COUNTS.items()
        if name in ("arrivals", "departures") or counts[column].any()
    }


def _draw_alone(ax: Axes, overlay: Overlay, series: Curve, periods: Periods) -> None:
    edges = periods.edges(series)
    rates, x = _rates(series, edges, periods.length), overlay.x(edges)
    width = 0.84 * np.diff(x) / len(rates)
    for place, (name, rate) in enumerate(rates.items()):
        color, label = _COUNTS[name][1], series.named(name)
        if len(rate) > _MOST_MARKS:
            ax.plot(middles(x), rate, color=color, label=label, linewidth=1)
        else:
            centres = middles(x) + width * (place - (len(rates) - 1) / 2)
            ax.bar(centres, rate, width, color=color, label=label)


def _draw_together(ax: Axes, overlay: Overlay, series: list[Curve], periods: Periods) -> None:
    """Colour tells the series apart, and dashes the counts."""
    shown: dict[str, None] = {}
    for each in series:
        edges = periods.edges(each)
        for name, rate in _rates(each, edges, periods.length).items():
            main, shown[name] = name == "departures", None
            ax.plot(
                overlay.x(middles(edges)),
                rate,
                color=each.color,
                linestyle=_COUNTS[name][2],
                linewidth=1.8 if main else 1,
                marker=each.marker if len(rate) <= _MOST_MARKS else "",
                markersize=4,
                markerfacecolor=each.color if main else "none",
                label=each.label if main else None,
            )
    for name in shown:
        ax.plot([], [], color=style.GREY, linestyle=_COUNTS[name][2], label=name)
