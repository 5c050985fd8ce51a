"""How servers and staff spent their time on duty."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from flowmodel.analysis.figures import Figures
from flowmodel.analysis.results import Results
from flowmodel.analysis.text import number
from flowmodel.views.plots import style

_MOST_ROWS = 40


def plot_utilization(results: Results, *, ax: Axes | None = None) -> Axes:
    [sample] = results.scenarios.values()
    staffed = [figures for figures in sample.means.values() if not math.isnan(figures.utilization)]
    rows = _busiest(staffed)
    ax = style.axes(ax, (style.SIZE[0], max(1.3 + 0.32 * len(rows), 2.2)))
    _draw_shares(ax, rows)
    ax.set_yticks(range(len(rows)), list(map(_label, rows)))
    ax.set(xlim=(0, 1), ylim=(max(len(rows), 1) - 0.4, -0.6), xlabel="Share of time on duty")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    cut = f": the {len(rows)} busiest of {len(staffed):,}" if len(rows) < len(staffed) else ""
    runs = f", mean of {sample.n:,} replications" if sample.n > 1 else ""
    ax.set_title(ax.get_title() or f"Utilization{runs}{cut}")
    if not rows:
        style.say(ax, "No server was measured")
    style.legend(ax)
    return ax


def _label(row: Figures) -> str:
    notes = [row.kind.lower()] * (row.kind in ("Pool", "Way")) + [f"cost {number(row.cost)}"] * (
        row.cost >= 0
    )
    return style.plain(row.name, 30) + (f" ({', '.join(notes)})" if notes else "")


def _busiest(rows: list[Figures]) -> list[Figures]:
    """As many as fit, in the model's order. Time spent blocked is the fault of what follows."""
    ranked = sorted(rows, key=lambda row: -(row.utilization + row.down + row.setup))
    kept = {row.name for row in ranked[:_MOST_ROWS]}
    return [row for row in rows if row.name in kept]


def _draw_shares(ax: Axes, rows: list[Figures]) -> None:
    filled = np.zeros(len(rows))
    parts = [
        (np.array([getattr(row, state) for row in rows]), *marks)
        for state, marks in style.STATES.items()
    ]
    # A machine's time at work is split, so that its first part is its oee.
    spent = np.nan_to_num(parts[0][0] - [row.oee for row in rows]).clip(0)
    if (spent > 1e-9).any():
        running = parts[0][0] - spent, "serving (OEE)", style.BLUE, ""
        parts[:1] = [running, (spent, "loading or scrap", style.GREEN, "--")]
    for shares, name, color, hatch in parts:
        if not (shares > 1e-9).any():
            continue
        look = {"color": color, "hatch": hatch, "edgecolor": "white", "linewidth": 0}
        ax.barh(range(len(rows)), shares, 0.7, filled, label=name, **look)  # type: ignore[arg-type]
        ink = "black" if color in (style.SKY, style.ORANGE, style.PALE) else "white"
        for row in np.flatnonzero(shares >= 0.08):
            ax.text(
                filled[row] + shares[row] / 2,
                float(row),
                f"{shares[row]:.0%}",
                color=ink,
                fontsize="small",
                ha="center",
                va="center",
                bbox={"facecolor": color, "linewidth": 0, "pad": 1},
            )
        filled = filled + shares
