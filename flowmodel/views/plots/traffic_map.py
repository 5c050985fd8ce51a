"""How much each way of the floor was used."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from flowmodel.analysis.experiments.sample import Sample
from flowmodel.analysis.flows.traffic import Passages, floor_of, passages
from flowmodel.analysis.results import Results
from flowmodel.inputs.floor import Floor
from flowmodel.views.plots import style

_SHADES = LinearSegmentedColormap.from_list("traffic", ["#BFDDF0", style.BLUE, "#002B45"])
#: With more nodes or ways than this, their labels would hide the floor.
_MOST_LABELS = 40


def plot_traffic(results: Results, *, ax: Axes | None = None) -> Axes:
    [sample] = results.scenarios.values()
    floor = floor_of(sample.network, "plot_traffic")
    ax = style.axes(ax, (style.SIZE[0], 5.0))
    if backdrop := floor.backdrop():
        ax.imshow(backdrop[0], extent=backdrop[1], alpha=0.5, zorder=0)
    rows = [row for run in sample.summaries for row in passages(floor, run.travel)]
    trips = Counter[tuple[str, ...]]()
    for row in rows:
        trips[_ends(row)] += row.trips
    # A way that was used at all is drawn as used.
    trips = Counter({pair: n and max(round(n / sample.n), 1) for pair, n in trips.items()})
    _draw_ways(ax, floor, trips)
    if len(trips) <= _MOST_LABELS:
        _label_ways(ax, sample, floor, rows, trips)
    _draw_nodes(ax, floor)
    ax.margins(0.1)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xlabel="x", ylabel="y")
    if not floor.to_scale:
        ax.set_axis_off()
    runs = f", mean of {sample.n:,} replications" * (sample.n > 1)
    ax.set_title(ax.get_title() or f"Traffic{runs}" + ", not to scale" * (not floor.to_scale))
    return ax


def _ends(row: Passages) -> tuple[str, ...]:
    return tuple(sorted((row.start, row.end)))


def _draw_ways(ax: Axes, floor: Floor, trips: Counter[tuple[str, ...]]) -> None:
    def lines(pairs: list[tuple[str, ...]]) -> list[list[tuple[float, float]]]:
        return [[floor.points[node] for node in pair] for pair in pairs]

    unused = lines([pair for pair, count in trips.items() if not count])
    ax.add_collection(LineCollection(unused, colors="#AAAAAA", linewidths=0.7, linestyles=":"))
    used = sorted(+trips, key=trips.__getitem__)
    if not used:
        style.say(ax, "Nothing travelled")
        return
    counts = np.array([trips[pair] for pair in used])
    widest = np.clip(60 / math.sqrt(len(trips)), 2.5, 12)
    drawn = LineCollection(
        lines(used),
        array=counts,
        cmap=_SHADES,
        norm=Normalize(0, counts.max()),
        linewidths=0.8 + widest * counts / counts.max(),
        capstyle="round",
    )
    ax.add_collection(drawn)
    ticks, written = MaxNLocator(6, integer=True), StrMethodFormatter("{x:,.0f}")
    label = "Trips, in both directions"
    ax.figure.colorbar(drawn, ax=ax, label=label, ticks=ticks, format=written, shrink=0.8)


def _label_ways(
    ax: Axes,
    sample: Sample,
    floor: Floor,
    rows: list[Passages],
    trips: Counter[tuple[str, ...]],
) -> None:
    """Each way's count and, if it has a capacity, how full it was."""
    labels = {pair: f"{count:,}" for pair, count in trips.items() if count}
    narrow = {row.way: _ends(row) for row in rows if row.way in sample.network.ways and row.trips}
    for name, pair in narrow.items():
        labels[pair] += f"\n{style.plain(name, 24)}: {sample.means[name].utilization:.0%} full"
    for pair, label in labels.items():
        edge = style.VERMILION if pair in narrow.values() else "none"
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": edge}
        # Off the middle, where the diagonals of a rectangle would put two labels on each other.
        share = 0.5 if floor.ways else 0.4
        x, y = np.average([floor.points[node] for node in pair], 0, [1 - share, share])
        ax.text(x, y, label, bbox=box, fontsize="x-small", ha="center", va="center")


def _draw_nodes(ax: Axes, floor: Floor) -> None:
    named = len(floor.points) <= _MOST_LABELS
    xs, ys = zip(*floor.points.values(), strict=True)
    ax.scatter(xs, ys, 36 if named else 0, "white", edgecolors=style.BLACK, zorder=3)
    halo = [withStroke(linewidth=3, foreground="white")]
    for name, point in floor.points.items() if named else ():
        ax.annotate(
            style.plain(name, 24),
            point,
            (6, 7),
            textcoords="offset points",
            fontsize="small",
            path_effects=halo,
        )
