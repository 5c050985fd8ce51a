"""One figure's intervals for scenarios side by side, or along a sweep's first parameter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from flowmodel.analysis.experiments.scenarios import Scenarios, Subject
from flowmodel.analysis.figures import FIGURE_NAMES
from flowmodel.analysis.interval import Interval
from flowmodel.inputs import values
from flowmodel.views.plots import style
from flowmodel.views.plots.studies.labels import figure_label, title

_MARKERS = "osD^v"


def plot_scenarios(
    comparison: Scenarios[Any],
    component: Subject,
    figure: str | None,
    difference: bool,
    ax: Axes | None,
) -> Axes:
    found = comparison.intervals(component, figure)
    label = _label(component, figure, comparison.time_unit)
    if difference:
        found = {name: each - found[comparison.baseline] for name, each in found.items()}
        label += f"\nless that of {style.plain(comparison.baseline, 40)}"
    if comparison.grid and all(map(values.is_number, next(iter(comparison.grid.values())))):
        ax = _along_parameter(comparison, found, label, difference, ax)
    else:
        if difference:
            del found[comparison.baseline]
        ax = _side_by_side(found, label, difference, ax)
    place = component if isinstance(component, str) and figure in FIGURE_NAMES else None
    ax.set_title(title(comparison, place, "intervals"), fontsize="medium")
    return ax


def _label(component: Subject, figure: str | None, unit: str | None) -> str:
    if callable(component):
        name = getattr(component, "__name__", "<lambda>")
        return "Value" if name == "<lambda>" else style.plain(name.replace("_", " ").capitalize())
    if figure is not None and figure in FIGURE_NAMES:
        return figure_label(figure, unit)
    return style.plain(figure or component)


def _side_by_side(
    found: Mapping[str, Interval], label: str, difference: bool, ax: Axes | None
) -> Axes:
    ax = style.axes(ax, (style.SIZE[0], min(1.6 + 0.4 * len(found), 16)))
    places = range(len(found))
    means, widths = [i.mean for i in found.values()], [i.half_width for i in found.values()]
    ax.errorbar(means, places, xerr=widths, fmt="o", color=style.BLUE, capsize=4)
    if difference:
        ax.axvline(0, color=style.GREY, linewidth=1)
    ax.set_yticks(places, [style.plain(name) for name in found])
    ax.set_ylim(max(len(found), 1) - 0.5, -0.5)
    ax.set_xlabel(label)
    style.grid(ax, "x")
    return ax


def _along_parameter(
    sweep: Scenarios[Any],
    found: Mapping[str, Interval],
    label: str,
    difference: bool,
    ax: Axes | None,
) -> Axes:
    (parameter, levels), *others = sweep.grid.items()
    lines: dict[tuple[Any, ...], dict[float, Interval]] = defaultdict(dict)
    for name, point in sweep.points.items():
        lines[point[1:]][point[0]] = found[name]
    ax = style.axes(ax)
    for index, (rest, line) in enumerate(lines.items()):
        x = sorted(line)
        ax.errorbar(
            x,
            [line[level].mean for level in x],
            yerr=[line[level].half_width for level in x],
            color=style.color(index),
            marker=_MARKERS[index % len(_MARKERS)],
            capsize=4,
            label=style.plain(", ".join(map(str, rest)), 40) or None,
        )
    if difference:
        ax.axhline(0, color=style.GREY, linewidth=1)
    if all(isinstance(level, int) for level in levels):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlabel(style.plain(parameter))
    ax.set_ylabel(label)
    style.grid(ax)
    if others:
        style.legend(ax, ", ".join(name for name, _ in others))
    return ax
