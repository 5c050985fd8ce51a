"""The choices that a search tried: the goal against a limit, or the leading ones in order."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes

from flowmodel.analysis.choosing.tried import Tried
from flowmodel.analysis.goals import Goal
from flowmodel.analysis.questions import Question
from flowmodel.engine.network import SYSTEM
from flowmodel.views.plots import style
from flowmodel.views.plots.labels import figure_label

_MOST_RANKED = 12
#: Far-off choices would squeeze the close ones into a corner.
_MOST_ON_EACH_SIDE = 30


def plot_choices(
    tried: Sequence[Tried], goal: Goal, parameters: Sequence[str], unit: str | None, ax: Axes | None
) -> Axes:
    """The first of ``tried`` is the best."""
    if goal.limits:
        return _against_limit(tried, goal, parameters, unit, style.axes(ax))
    shown = tried[:_MOST_RANKED]
    ax = style.axes(ax, (style.SIZE[0], 1.8 + 0.3 * len(shown)))
    for place, each in enumerate(shown):
        gap, color = each.difference, style.BLUE if place else style.VERMILION
        ax.errorbar(gap.mean, place, xerr=gap.half_width, fmt="o", color=color, capsize=3)
    ax.axvline(0, color=style.GREY, linewidth=1)
    ax.set_yticks(range(len(shown)), [f"{_name(each)} ({each.runs:,} runs)" for each in shown])
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.set_ylabel(style.plain(", ".join(parameters), 8 + 3 * len(shown)), fontsize="small")
    ax.set_xlabel(f"{_label(goal.question, unit)}, less that of the best")
    ax.set_title(f"The best {len(shown)} of {len(tried):,} choices tried", fontsize="medium")
    style.grid(ax, "x")
    return ax


def _against_limit(
    tried: Sequence[Tried], goal: Goal, parameters: Sequence[str], unit: str | None, ax: Axes
) -> Axes:
    best, *others = tried
    # The limit that leaves the best least room is the one that decides.
    column, limit = min(enumerate(goal.limits, 1), key=lambda at: at[1].room(best.means[at[0]]))
    most = _MOST_ON_EACH_SIDE if len(parameters) > 1 else 6
    meeting = [each for each in others if each.meets_limits][:most]
    missing = [each for each in others if not each.meets_limits][:most]
    word = "best" if best.meets_limits else "closest"
    for group, label, marker, color, size in (
        ([best], f"{word}: {_name(best)}", "*", style.VERMILION, 14),
        (meeting, "meets the limits", "o", style.BLUE, 5),
        (missing, "misses a limit", "x", style.GREY, 5),
    ):
        x, y = [each.means[column] for each in group], [each.means[0] for each in group]
        if group:
            ax.plot(x, y, marker, color=color, markersize=size, label=label, zorder=size)
    for each in [best, *meeting, *missing] if len(parameters) == 1 else []:
        at = each.means[column], each.means[0]
        ax.annotate(_name(each), at, (7, 3), textcoords="offset points", fontsize="small")
    ax.axvline(limit.bound, color=style.BLACK, linestyle="--", linewidth=1, label=limit.words)
    ax.set_xlabel(_label(limit.question, unit))
    ax.set_ylabel(_label(goal.question, unit))
    shown = 1 + len(meeting) + len(missing)
    title = f"{style.plain(', '.join(parameters), 40)}: {shown} of {len(tried):,} choices tried"
    ax.set_title(title, fontsize="medium")
    style.grid(ax)
    style.legend(ax)
    return ax


def _name(tried: Tried) -> str:
    return style.plain(", ".join(map(str, tried.labels)), 36)


def _label(question: Question, unit: str | None) -> str:
    if question.is_measure:
        return style.plain(question.figure)
    place = "" if question.component == SYSTEM else f"{style.plain(question.component, 30)}: "
    return place + figure_label(question.figure, unit)
