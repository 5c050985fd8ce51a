"""What each small change does to the goal, the greatest help at the top."""

from __future__ import annotations

from matplotlib.axes import Axes

from flowmodel.analysis.advice.sensitivity import ONE_MORE, Effect, Effects
from flowmodel.analysis.interval import percent
from flowmodel.views.plots import style
from flowmodel.views.plots.studies.labels import question_label

_MOST_LINES = 15


def plot_tornado(effects: Effects, ax: Axes | None) -> Axes:
    """The lower and the higher value of one time or demand share a line."""
    lines: dict[tuple[str, str], list[Effect]] = {}
    for row in effects.rows:
        lines.setdefault(row.variation[:2], []).append(row)
    shown = list(lines)[:_MOST_LINES]
    ax = style.axes(ax, (style.SIZE[0], 1.7 + 0.3 * len(shown)))
    change = percent(max((row.variation.by for row in effects.rows), default=0))
    for side, label, color in (
        (0, ONE_MORE, style.color(2)),
        (-1, f"{change} lower", style.BLUE),
        (1, f"{change} higher", style.color(4)),
    ):
        bars = [
            (place, row)
            for place, line in enumerate(shown)
            for row in lines[line]
            if (row.variation.by > 0) - (row.variation.by < 0) == side and row.difference.n
        ]
        if bars:
            # Side by side, since both may point the same way.
            ax.barh(
                [place + 0.18 * side for place, _ in bars],
                [row.difference.mean for _, row in bars],
                height=0.36 if side else 0.6,
                xerr=[row.difference.half_width if row.difference.n > 1 else 0 for _, row in bars],
                color=color,
                error_kw={"elinewidth": 0.8},
                label=label,
            )
    ax.axvline(0, color=style.BLACK, linewidth=0.8)
    names = [
        f"{style.plain(name, 28)}: {what}" + " (serves fewer)" * lines[name, what][0].sheds
        for name, what in shown
    ]
    ax.set_yticks(range(len(shown)), names)
    ax.set_ylim(max(len(shown), 1) - 0.5, -0.5)
    goal, first = effects.decision.goal, effects.decision.first
    better = "left" if goal.sign > 0 else "right"
    ax.set_xlabel(
        f"{question_label(goal.question, first.time_unit)}:\nchange, better to the {better}"
    )
    runs = f"{first.n:,} paired runs, {percent(first.confidence)} intervals"
    some = f", {len(shown)} of {len(lines):,}" * (len(lines) > len(shown))
    ax.set_title(f"What helps most{some} ({runs if first.n > 1 else '1 run'})", fontsize="medium")
    style.grid(ax, "x")
    style.legend(ax)
    return ax
