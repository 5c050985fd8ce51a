"""Observed durations against fitted distributions: a histogram and a Q-Q plot."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from flowmodel.analysis.fitting.observations import Observations
from flowmodel.analysis.fitting.ranking import FitRanking
from flowmodel.analysis.flows.stays import Floats
from flowmodel.views.plots import style

_LINES = ("-", "--", ":")
_MOST_DOTS = 500


def plot_fit(
    ranking: FitRanking, unit: str | None, axes: Sequence[Axes] | None
) -> tuple[Axes, Axes]:
    left, right = style.two_axes(axes, (9, 3.8))
    _histogram(left, ranking, unit)
    _quantiles(right, ranking, unit)
    return left, right


def _histogram(ax: Axes, ranking: FitRanking, unit: str | None) -> None:
    sample = ranking.sample
    edges = _edges(sample)
    shares = -np.diff(sample.shares_above(), prepend=1)
    heights = np.histogram(sample.distinct, edges, weights=shares)[0] / np.diff(edges)
    label = "observed"
    if sample.censored.any():
        label += ", allowing for censoring"
    elif beyond := int((sample.observed > edges[-1]).sum()):
        label += f" ({beyond:,} more to the right)"
    ax.stairs(heights, edges, fill=True, facecolor=style.PALE, edgecolor=style.GREY, label=label)
    x = np.linspace(edges[0], edges[-1], 400)[1:]
    others = (each for each in ranking.ranked if each is not ranking.closest)
    for index, (each, line) in enumerate(zip([ranking.closest, *others], _LINES, strict=False)):
        density = np.exp(each.curve.log_density(x))
        ax.plot(x, density, line, color=style.color(index), label=each.name, zorder=5 - index)
    # The room above the bars is for the legend.
    ax.set_ylim(0, 1.55 * heights.max())
    for drawn in ax.get_lines()[-len(_LINES) :]:
        curve = np.asarray(drawn.get_ydata())
        drawn.set_ydata(np.where(curve > 1.2 * heights.max(), np.nan, curve))
    ax.legend(loc="upper right", frameon=False, fontsize="small", ncols=2)
    style.number_axis(ax, style.with_unit("Duration", unit))
    ax.set_ylabel(style.with_unit("Density", unit and f"per {unit}"))
    outcome = f"Best fit: {ranking.closest.name}" if ranking.chosen else "Nothing fits"
    ax.set_title(outcome, fontsize="medium")


def _edges(sample: Observations) -> Floats:
    """Bars that each cover equally many rounded values, and leave out a far tail."""
    x = sample.unrounded()
    low, high = sample.distinct[0], min(sample.distinct[-1], 1.5 * np.quantile(x, 0.99))
    bars = int(np.clip(2.5 * len(x) ** (1 / 3), 5, 60))
    if not sample.step or high <= low:
        return np.linspace(low, high if high > low else sample.distinct[-1], bars + 1)
    width = math.ceil((high - low) / bars / sample.step) * sample.step
    return np.maximum(np.arange(low - sample.step / 2, high + width, width), 0)


def _quantiles(ax: Axes, ranking: FitRanking, unit: str | None) -> None:
    sample, fitted = ranking.sample, ranking.closest
    after = sample.shares_above()
    expected = fitted.distribution.quantile(1 - (after + np.append(1, after[:-1])) / 2)
    # Thinner in the middle, where the dots would lie on each other.
    ranks = (1 - np.cos(np.linspace(0, np.pi, _MOST_DOTS))) / 2 * (len(after) - 1)
    shown = np.unique(ranks.round().astype(int))
    ends = [min(expected[0], sample.distinct[0]), max(expected[-1], sample.distinct[-1])]
    ax.plot(ends, ends, color=style.GREY, linewidth=1)
    ax.plot(expected[shown], sample.distinct[shown], "o", color=style.BLUE, markersize=3)
    style.number_axis(ax, style.with_unit(f"Quantile of the fitted {fitted.name}", unit))
    ax.set_ylabel(style.with_unit("Observed quantile", unit))
    ax.set_title("Q-Q plot: a good fit follows the line", fontsize="medium")
