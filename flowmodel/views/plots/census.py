"""How many are there at each moment, or the share of them within an age."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from flowmodel.analysis.flows.census import Census, moments
from flowmodel.analysis.periods import as_fraction
from flowmodel.errors import ModelError
from flowmodel.timescale import Timescale
from flowmodel.views.plots import Asked, service, style
from flowmodel.views.plots.overlay import Goal
from flowmodel.views.plots.periods import Periods, timed_overlay

#: With more moments than this, markers run together.
_MOST_MARKS = 60


def plot_census(
    asked: Asked, every: float | None, within: float | None, target: float | None, ax: Axes | None
) -> Axes:
    subject, figure = checked_subject(within, target)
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
    service.draw_target(ax, target)
    with overlay.drawing(ax) as ax:
        for each in overlay.series:
            times = moments(length, each.start, each.end)
            heights = Census.of(each.stays, times).columns(age)[figure]
            marker = each.marker if len(times) <= _MOST_MARKS + 1 else ""
            ax.plot(overlay.x(times), heights, marker=marker, ms=3, label=each.label, **each.line)
        label_axes(ax, age, overlay.scale)
    return ax


def checked_subject(within: float | None, target: float | None) -> tuple[str, str]:
    """What the axes show, and the column of the census that is drawn."""
    service.check_target(target)
    if within is not None:
        return "Census by age", "share_within"
    if target is not None:
        raise ModelError("target is a share of those within an age, so give within= too.")
    return "Census", "count"


def label_axes(ax: Axes, within: float | None, scale: Timescale) -> None:
    if within is None:
        style.count_axis(ax, "Entities there")
        return
    age = style.length(within, scale.unit)
    ax.set(ylim=(-0.02, 1.02), ylabel=f"Share of those there,\nfor at most {age} so far")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
