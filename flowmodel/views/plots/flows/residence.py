"""The distribution of residence or wait."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import FuncFormatter

from flowmodel.analysis.flows.service import ServiceTimes
from flowmodel.analysis.flows.stays import Floats, Measure, highest
from flowmodel.analysis.text import number
from flowmodel.inputs import values
from flowmodel.views.plots import Asked, style
from flowmodel.views.plots.flows.overlay import Curve, Overlay

_MOST_BINS = 10_000
#: With more series than this, fills and marks of the mean hide the outlines.
_FEW = 4


def plot_residence(asked: Asked, of: Measure, bins: object, ax: Axes | None) -> Axes:
    asked.flow.check_measure(asked.component, of)
    if ax is not None and (shown := Overlay.shown_on(ax)) and shown.subject == shares_subject(of):
        return _draw_shares(shown.plus(asked, None), of, ax)
    overlay = Overlay.on(ax, of.capitalize(), asked.flow)
    overlay = overlay.plus(asked, _checked(bins, overlay.factor(asked.flow)))
    series = overlay.series
    # Stays that are equal on paper differ by the rounding of the clock, and must share a bin.
    digits = 12 - math.ceil(math.log10(max(abs(overlay.start), abs(overlay.end)) or 1))
    samples = [
        np.round(getattr(each.stays.measured(each.start, of), of), digits) for each in series
    ]
    remarks = unfinished_remarks(overlay)
    with overlay.drawing(ax, over_time=False) as ax:
        if any(map(len, samples)):
            edges = np.round(_edges(samples, overlay.choice), digits + 2)
            for each, sample in zip(series, samples, strict=True):
                _draw(ax, each, of, sample, edges, len(series))
            remarks += _outside_remarks(np.concatenate(samples), edges)
            if len(edges) == 2 and overlay.choice is None:
                ax.update_datalim([(0, 0), (edges.sum() if edges[0] else max(edges[1], 1), 0)])
        else:
            style.say(ax, "No entity left")
            ax.update_datalim([(0, 0), (1, 1)])
        style.number_axis(ax, style.with_unit(overlay.subject, overlay.scale.unit))
        style.remark(ax, *remarks)
        ax.set_ylabel("Share of those that left")
        ax.yaxis.set_major_formatter(FuncFormatter(_percent))
    return ax


def shares_subject(of: Measure) -> str:
    """The subject of axes on which replications show the share within each time."""
    return f"Shares within each {of}"


def _draw_shares(overlay: Overlay, of: Measure, ax: Axes) -> Axes:
    targets = np.linspace(*ax.get_xlim(), 400)
    with overlay.drawing(ax, over_time=False):
        for each in overlay.series:
            shares = ServiceTimes.of(each.stays, of, each.end).by_time(targets, each.start).share
            ax.plot(targets, shares, label=each.label, **each.line)
    return ax


def _percent(share: float, position: int) -> str:
    return f"{100 * share:g}%"


def unfinished_remarks(overlay: Overlay) -> list[str]:
    """The stays that have not ended are often the longest, so a reader must know of them."""
    count = sum(int(np.isnan(each.stays.left).sum()) for each in overlay.series)
    return [f"{count:,} unfinished {'is' if count == 1 else 'are'} not shown"] if count else []


def _outside_remarks(times: Floats, edges: Floats) -> list[str]:
    shorter, longer = int((times < edges[0]).sum()), int((times > edges[-1]).sum())
    return [
        *([f"{shorter:,} shorter, down to {number(times.min())}"] if shorter else []),
        *([f"{longer:,} longer, up to {number(times.max())}"] if longer else []),
    ]


def _checked(bins: Any, factor: float) -> int | Floats | None:
    if bins is None:
        return None
    if isinstance(bins, str) or not np.iterable(bins):
        return values.whole("bins", bins, 1, _MOST_BINS, ", or a list of edges")
    edges = np.array([values.finite("bins: each edge", edge) for edge in bins])
    if len(edges) < 2 or (np.diff(edges) <= 0).any():
        raise values.refusal("bins", "two or more edges in rising order", bins)
    return np.asarray(edges * factor)


def _edges(samples: list[Floats], bins: int | Floats | None) -> Floats:
    if isinstance(bins, np.ndarray):
        return bins
    samples = [sample for sample in samples if len(sample)]
    low, high = min(map(np.min, samples)), max(map(np.max, samples))
    if math.isclose(low, high):
        return np.array([low * 0.975, high * 1.025 or 0.025])
    if bins is not None:
        return np.linspace(low, high, bins + 1)
    # A few very long stays must not squeeze all the others into one bin.
    bulk = max(np.percentile(sample, 99.5, method="higher") for sample in samples)
    if 0 < bulk - low < (high - low) / 2:
        high = bulk
    wanted = min(max(1.5 * math.sqrt(sum(map(len, samples)) / len(samples)), 8), 40)
    width = _round_number((high - low) / wanted)
    return width * np.arange(math.floor(low / width + 1e-9), math.floor(high / width + 1e-9) + 2.0)


def _round_number(about: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    power = math.floor(math.log10(about))
    options = [float(f"{digit}e{power}") for digit in (1, 2, 5, 10)]
    return min(options, key=lambda option: abs(math.log(option / about)))


def _draw(ax: Axes, series: Curve, of: Measure, sample: Floats, edges: Floats, among: int) -> None:
    if not len(sample):
        ax.plot([], [], label=series.named("none left"), **series.line)
        return
    shares = np.histogram(sample, edges)[0] / len(sample)
    fill = to_rgba(series.color, 0.45 if among == 1 else 0.15 if among <= _FEW else 0)
    ax.stairs(
        shares,
        edges,
        fill=True,
        facecolor=fill,
        edgecolor=series.color,
        linestyle=series.line["linestyle"],
        linewidth=1.5,
        label=series.label or f"{len(sample):,} left",
    )
    # The marks are the run's figures, which the unfinished may raise.
    counted = series.stays.samples(series.start, series.end, of)
    marks = [("mean", highest(np.mean, counted), "--")] if among <= _FEW else []
    if among == 1:
        marks.append(("95% within", highest(lambda t: np.percentile(t, 95), counted), ":"))
    for name, time, dashes in marks:
        color, label = style.BLACK if among == 1 else series.color, f"{name} {number(time)}"
        # A mark beyond the bins keeps its place in the legend without stretching the axis.
        if edges[0] <= time <= edges[-1]:
            ax.axvline(time, color=color, linestyle=dashes, linewidth=1.2, label=label)
        else:
            ax.plot([], [], linestyle="", label=label)
