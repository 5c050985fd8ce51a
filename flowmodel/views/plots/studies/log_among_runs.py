"""A log's figures among those of a model's single runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from flowmodel.analysis.logs.agreement import COUNTS, Check
from flowmodel.views.plots import style

_MOST_ROWS = 40
#: A value further out than so many times its range is drawn at the edge.
_EDGE = 2.0


def height(checks: Sequence[Check]) -> float:
    return 1.2 + 0.24 * min(len(checks), _MOST_ROWS)


def plot_validation(checks: Sequence[Check], unit: str | None, *, ax: Axes | None = None) -> Axes:
    """A row for each figure, scaled so that all the ranges that agree line up."""
    ax = style.axes(ax, (style.SIZE[0], height(checks)))
    kept = sorted(sorted(range(len(checks)), key=lambda i: checks[i].agrees)[:_MOST_ROWS])
    shown = [checks[i] for i in kept]
    ax.axvspan(-1, 1, color=style.PALE, label="range that agrees")
    rows = np.concatenate([np.full(len(each.runs), row) for row, each in enumerate(shown)])
    runs = np.concatenate([_placed(each, each.runs) for each in shown])
    ax.plot(runs, rows, "|", color=style.GREY, alpha=0.6, label="single runs")
    marks = (True, "o", style.BLUE, "log: agrees"), (False, "X", style.VERMILION, "log: differs")
    for agrees, marker, color, label in marks:
        found = [(_placed(c, c.observed), row) for row, c in enumerate(shown) if c.agrees == agrees]
        if found:
            ax.plot(*zip(*found, strict=True), marker, color=color, markersize=8, label=label)
    ax.set_yticks(range(len(shown)), [_label(each, unit) for each in shown], fontsize="small")
    ax.set_xticks([-1, 0, 1], ["low", "mean", "high"])
    ax.set(xlim=(-_EDGE - 0.15, _EDGE + 0.15), ylim=(len(shown) - 0.4, -0.6))
    ax.set_xlabel("Place in the range of single runs")
    if len(shown) < len(checks):
        style.remark(ax, f"{len(checks) - len(shown):,} more figures are in the table")
    style.legend(ax)
    return ax


def _label(check: Check, unit: str | None) -> str:
    value = check.text(check.observed) + (f" {unit}" if unit and check.figure not in COUNTS else "")
    return f"{style.plain(check.place, 24)}: {check.words} ({style.plain(value)})"


def _placed(check: Check, values: Any) -> Any:
    """With the low end of the range at -1, the mean at 0 and the high end at 1."""
    offset = np.asarray(values) - check.mean
    reach = np.where(offset < 0, check.mean - check.low, check.high - check.mean)
    placed = offset / np.maximum(reach, 1e-9 * abs(check.mean) + 1e-30)
    return np.clip(np.nan_to_num(placed, nan=_EDGE), -_EDGE, _EDGE)
