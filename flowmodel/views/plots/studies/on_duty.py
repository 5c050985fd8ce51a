"""Shifts or a roster that were found, above the service level that they give."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from flowmodel.analysis.interval import percent
from flowmodel.analysis.optimize.coverage import Coverage
from flowmodel.views.plots import style


def plot_shifts(coverage: Coverage, axes: Sequence[Axes] | None) -> tuple[Axes, Axes]:
    above, below = style.two_axes(axes, (style.SIZE[0], 5), stacked=True)
    edges = style.time_positions(coverage.timescale, coverage.periods.edges)
    above.stairs(coverage.levels, edges, color=style.BLUE, linewidth=2, label="on duty", zorder=3)
    above.stairs(coverage.load, edges, fill=True, color=style.PALE, label="mean load")
    style.count_axis(above, style.plain(coverage.name, 25))
    above.set_title(
        f"{coverage.kind} for {style.plain(coverage.aim)} in every period", fontsize="medium"
    )

    (low, high), share = coverage.bounds, coverage.fresh.share
    below.errorbar(
        (edges[:-1] + edges[1:]) / 2,
        share,
        [share - low, high - share],
        fmt="o",
        markersize=4,
        color=style.BLUE,
        label=f"{coverage.n:,} fresh runs,\n{percent(coverage.plan.confidence)} intervals",
    )
    below.axhline(coverage.target.share, color=style.VERMILION, linestyle="--", label="target")
    below.set_ylim(max(min(np.nanmin(low), coverage.target.share) - 0.1, 0), 1.01)
    below.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    below.set_ylabel("Service level")
    # Closed hours at either end would only squeeze the rest.
    used = np.flatnonzero((coverage.levels > 0) | ~np.isnan(share))
    for ax in (above, below):
        style.time_axis(ax, coverage.timescale, float(coverage.periods.period))
        ax.set_xlim(edges[max(used[0] - 1, 0)], edges[min(used[-1] + 2, len(edges) - 1)])
        style.grid(ax)
        style.legend(ax)
    above.set_xlabel("")
    return above, below
