"""The service level, over time and by the hour of the week."""

from __future__ import annotations

from collections.abc import Set

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.service import ServiceTimes
from flowmodel.inputs import values
from flowmodel.timescale import Timescale
from flowmodel.views.plots import Asked, style
from flowmodel.views.plots.flows.overlay import Goal
from flowmodel.views.plots.flows.period_grid import Periods, timed_overlay

SUBJECT = "Service level"
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def plot_service_level(
    asked: Asked, goal: Goal, period: float | None, target: float | None, ax: Axes | None
) -> Axes:
    check_target(target)
    goal = asked.flow.checked_service(goal[0], asked.component, goal[1]), goal[1]
    overlay = timed_overlay(SUBJECT, asked, period, ax, goal)
    periods = Periods.of(overlay)
    goals = {call.goal or goal for call in overlay.calls}
    # Drawn first, it outlasts the drawing of further flows.
    ax = style.axes(ax)
    draw_target(ax, target)
    with overlay.drawing(ax) as ax:
        counted = False
        for each in (each for each in overlay.series if each.end > each.start):
            (within, of), edges = each.goal or goal, periods.edges(each)
            level = ServiceTimes.of(each.stays, of, each.end).by_period(within, edges).level
            label = (
                each.named(_words((within, of), overlay.scale)) if len(goals) > 1 else each.label
            )
            x = np.repeat(overlay.x(edges), 2)[1:-1]
            ax.plot(x, np.repeat(level, 2), label=label, **each.line)
            counted |= not np.isnan(level).all()
        if not counted:
            style.say(ax, "Nothing was measured")
        label_axes(ax, goals, periods)
    return ax


def check_target(target: float | None) -> None:
    if target is not None and not (values.is_number(target) and 0 <= target <= 1):
        raise values.refusal("target", "a share from 0 to 1, such as 0.8", target)


def label_axes(ax: Axes, goals: Set[Goal], periods: Periods) -> None:
    what = _words(next(iter(goals)), periods.scale) if len(goals) == 1 else "in time"
    ax.set_ylabel(f"Share served, {what}\nby arrivals per {periods}")
    ax.set_xlabel(
        ax.get_xlabel().replace("Time", "Time of arrival", "arrival" not in ax.get_xlabel())
    )
    ax.set_ylim(-0.02, 1.02)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def draw_target(ax: Axes, target: float | None) -> None:
    if target is not None:
        label = f"target {100 * target:g}%"
        ax.axhline(target, color=style.GREY, linestyle="--", linewidth=1, label=label)


def _words(goal: Goal, scale: Timescale) -> str:
    return f"{goal[1]} within {style.length(goal[0], scale.unit)}"


def plot_service_heatmap(
    source: RunOrLog | Sample, goal: Goal, component: str, ax: Axes | None
) -> Axes:
    scale, goal = source.timescale, (source.length("within", goal[0]), goal[1])
    levels = source.service_by_hour(goal[0], component, goal[1]).level.reshape(7, 24)
    ax = style.axes(ax, (9.0, 3.6))
    ax.set_facecolor("white")
    cells = ax.pcolormesh(levels, cmap="cividis", vmin=0, vmax=1, edgecolor="white", linewidth=0.5)
    for day, hour in np.argwhere(~np.isnan(levels)):
        level = levels[day, hour]
        ink = "black" if level > 0.5 else "white"
        ax.text(
            hour + 0.5,
            day + 0.5,
            f"{100 * level:.0f}",
            color=ink,
            fontsize="x-small",
            ha="center",
            va="center",
        )
    if np.isnan(levels).all():
        style.say(ax, "Nothing was measured")
    days = _WEEKDAYS if scale.start else [f"Day {day}" for day in range(1, 8)]
    ax.set_yticks(np.arange(7) + 0.5, days)
    ax.set_xticks(range(0, 25, 2), [f"{hour:02}" for hour in range(0, 25, 2)])
    ax.set(ylim=(7, 0), xlabel="Hour of arrival" + ("" if scale.start else ", counted from time 0"))
    ax.tick_params(axis="y", length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(ax.get_title() or f"{SUBJECT} (%): {style.plain(component, 40)}")
    label = f"Share served, {_words(goal, scale)}"
    ax.figure.colorbar(cells, ax=ax, label=label, format=PercentFormatter(1), pad=0.02)
    return ax
