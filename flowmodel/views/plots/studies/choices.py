"""The choices that a search tried: the goal against a limit, or the leading ones in order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from flowmodel.analysis.advice.goals import Goal
from flowmodel.analysis.interval import Interval
from flowmodel.analysis.optimize.scoreboard import ROOMS, Scoreboard
from flowmodel.views.plots import style
from flowmodel.views.plots.studies.labels import question_label

_MOST_RANKED = 12
#: Far-off choices would squeeze the close ones into a corner.
_MOST_ON_EACH_SIDE = 30


@dataclass(frozen=True)
class ChoicesPlot:
    board: Scoreboard[str]
    #: Each choice's labels by its name, the best first.
    points: Mapping[str, tuple[Any, ...]]
    goal: Goal
    unit: str | None

    def draw(self, parameters: Sequence[str], confidence: float, ax: Axes | None) -> Axes:
        if self.goal.limits:
            return self._against_limit(parameters, style.axes(ax))
        shown = list(self.points)[:_MOST_RANKED]
        ax, ticks = style.axes(ax, (style.SIZE[0], 1.8 + 0.3 * len(shown))), []
        for place, name in enumerate(shown):
            gap = Interval(self.goal.sign * self.board.gaps(name, shown[0]), confidence)
            short = self.board.shortfall(name)
            color = style.GREY if short else style.BLUE if place else style.VERMILION
            ax.errorbar(gap.mean, place, xerr=gap.half_width, fmt="o", color=color, capsize=3)
            note = f"falls {short.share:.0%} short" if short else f"{self.board.count(name):,} runs"
            ticks.append(f"{self._name(name)} ({note})")
        ax.axvline(0, color=style.GREY, linewidth=1)
        ax.set_yticks(range(len(shown)), ticks)
        ax.set_ylim(len(shown) - 0.5, -0.5)
        ax.set_ylabel(style.plain(", ".join(parameters), 8 + 3 * len(shown)), fontsize="small")
        ax.set_xlabel(f"{question_label(self.goal.question, self.unit)}, less that of the best")
        title = f"The best {len(shown)} of {len(self.points):,} choices tried"
        ax.set_title(title, fontsize="medium")
        style.grid(ax, "x")
        return ax

    def _against_limit(self, parameters: Sequence[str], ax: Axes) -> Axes:
        board, goal, (best, *others) = self.board, self.goal, self.points
        # The limit that leaves the best least room is the one that decides.
        tightest = int(board.mean(best)[ROOMS:].argmin())
        limit, most = goal.limits[tightest], _MOST_ON_EACH_SIDE if len(parameters) > 1 else 6
        meeting = [name for name in others if not board.miss(name)]
        word, shown = "closest" if board.miss(best) else "best", 0
        for group, label, marker, color, size in (
            ([best], f"{word}: {self._name(best)}", "*", style.VERMILION, 14),
            (
                [n for n in meeting if not board.shortfall(n)],
                "meets the limits",
                "o",
                style.BLUE,
                5,
            ),
            (list(filter(board.shortfall, meeting)), "falls short", "v", style.GREY, 5),
            (list(filter(board.miss, others)), "misses a limit", "x", style.GREY, 5),
        ):
            means = {name: goal.answers(board.mean(name)) for name in group[:most]}
            spots = {name: (mean[1 + tightest], mean[0]) for name, mean in means.items()}
            shown += len(spots)
            if spots:
                x, y = zip(*spots.values(), strict=True)
                ax.plot(x, y, marker, color=color, markersize=size, label=label, zorder=size)
            for name, at in spots.items() if len(parameters) == 1 else ():
                ax.annotate(self._name(name), at, (7, 3), textcoords="offset points", size="small")
        ax.axvline(limit.bound, color=style.BLACK, linestyle="--", linewidth=1, label=limit.words)
        ax.set_xlabel(question_label(limit.question, self.unit))
        ax.set_ylabel(question_label(goal.question, self.unit))
        tried = f"{shown} of {len(self.points):,} choices tried"
        ax.set_title(f"{style.plain(', '.join(parameters), 40)}: {tried}", fontsize="medium")
        style.grid(ax)
        style.legend(ax)
        return ax

    def _name(self, name: str) -> str:
        return style.plain(", ".join(map(str, self.points[name])), 36)
