"""What each server did, and when."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from flowmodel.analysis.flows.duty import DutyTimes
from flowmodel.analysis.flows.kinds import Names, described, words
from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.errors import ModelError, brief, listed
from flowmodel.inputs import values
from flowmodel.records import servers
from flowmodel.records.log import Rows
from flowmodel.views.plots import style

_MOST_ROWS, _MOST_BARS = 200, 200_000
#: With more jobs than this, outlines and a colour for each entity are only noise.
_FEW_JOBS = 400
_JOB_COLORS = style.COLORS[:-1]
_JOB_HATCHES = ("", "--", "oo")
#: Colour is for jobs, so other states are grey: a name, a fill and a hatch for each.
_STATES = {
    servers.BLOCKED: ("blocked", "white", "/////"),
    servers.RESERVED: ("reserved", "white", "...."),
    servers.SETUP: ("setup", "#999999", ""),
    servers.DOWN: ("down", style.BLACK, ""),
    servers.BREAK: ("break", style.PALE, "xxx"),
}


def plot_gantt(
    run: SimulatedFlow,
    components: Names | None,
    by: Names | None,
    start: Any,
    end: Any,
    ax: Axes | None,
) -> Axes:
    duties, (start, end) = _duties(run, components), _window(run, start, end)
    labels = [
        style.plain(name, 30) + f" {unit}" * (duty.size > 1)
        for name, duty in duties.items()
        for unit in range(1, duty.size + 1)
    ]
    spans = _in_rows(duties, start, end)
    if len(labels) > _MOST_ROWS or len(spans) > _MOST_BARS:
        raise ModelError(
            f"plot_gantt: there are {len(labels):,} servers and {len(spans):,} bars, and it shows "
            f"at most {_MOST_ROWS} and {_MOST_BARS:,}. Name fewer components, or give start=."
        )
    jobs = spans[spans["state"] == servers.SERVING]
    groups = _grouped(run, jobs, by)
    ax = style.axes(ax, (10.0, max(1.3 + 0.3 * len(labels), 2.6)))
    style.time_axis(ax, run.timescale)

    def draw(some: Rows, height: float = 0.7, **look: Any) -> None:
        left, right = (style.time_positions(run.timescale, some[at]) for at in ("start", "end"))
        low, high = some["unit"] - height / 2, some["unit"] + height / 2
        corners: Any = np.array([[left, low], [left, high], [right, high], [right, low]])
        ax.add_collection(PolyCollection(corners.transpose(2, 0, 1), **look))

    for number, (label, some) in enumerate(groups):
        hatch, color = divmod(number, len(_JOB_COLORS))
        edge: Any = {"edgecolor": "white", "linewidth": 0.5 * (len(jobs) <= _FEW_JOBS)}
        draw(some, facecolor=_JOB_COLORS[color], hatch=_JOB_HATCHES[hatch], label=label, **edge)
    for state, (label, fill, lines) in _STATES.items():
        if len(some := spans[spans["state"] == state]):
            draw(some, facecolor=fill, hatch=lines, edgecolor=style.GREY, linewidth=0, label=label)
    if len(off := spans[spans["state"] == servers.OFF_DUTY]):
        draw(off, 1, facecolor=style.PALE, linewidth=0, label="off duty")
    if by is None and len(jobs) <= _FEW_JOBS:
        _number_jobs(ax, run, jobs, end - start)
    ax.set_yticks(range(len(labels)), labels)
    ax.set(xlim=style.time_positions(run.timescale, [start, end]), ylim=(len(labels) - 0.5, -0.5))
    ax.set_title(ax.get_title() or "What each server did")
    style.legend(ax)
    return ax


def _duties(run: SimulatedFlow, components: Any) -> dict[str, DutyTimes]:
    having = {name: duty for name in run.staffed if (duty := run.duty(name))}
    if not having:
        raise ModelError("plot_gantt needs a Process with servers or a pool, and there is none.")
    if components is None:
        return {name: having[name] for name in having if name in run.network.components} or having
    names = components if isinstance(components, list | tuple) and components else [components]
    for name in names:
        if not isinstance(name, str) or name not in having:
            raise values.refusal("plot_gantt: each component", f"one of {listed(having)}", name)
    return {name: having[name] for name in names}


def _window(run: SimulatedFlow, start: Any, end: Any) -> tuple[float, float]:
    scale, first, last = run.timescale, run.start, run.end
    if start is not None:
        first = max(values.finite("start", scale.time_of("start", start)), run.snapshot.origin)
    if end is not None:
        last = min(values.finite("end", scale.time_of("end", end, "after")), last)
    if first >= last:
        raise ModelError(
            f"plot_gantt: start={brief(start)} and end={brief(end)} leave nothing to show of a run "
            f"from {scale.text(run.start)} to {scale.text(run.end)}."
        )
    return first, last


def _in_rows(duties: dict[str, DutyTimes], start: float, end: float) -> Rows:
    """All the spans in the window, with each one's row of the chart as its unit."""
    parts, row = [], 0
    for duty in duties.values():
        spans = duty.spans[(duty.spans["end"] > start) & (duty.spans["start"] < end)]
        spans["unit"] = spans["unit"] + row - 1
        spans["start"], spans["end"] = spans["start"].clip(start), spans["end"].clip(None, end)
        parts.append(spans)
        row += duty.size
    spans = np.concatenate(parts)
    spans = spans[np.lexsort((spans["start"], spans["unit"]))]
    # A span is cut where a shift or a break falls due, though the work goes on.
    alike = [spans[field][1:] == spans[field][:-1] for field in ("unit", "state", "entity")]
    new = np.ones(len(spans), bool)
    new[1:] = ~np.all([*alike, spans["start"][1:] == spans["end"][:-1]], axis=0)
    joined: Rows = spans[new]
    joined["end"] = spans["end"][np.roll(new, -1)]
    return joined


def _grouped(run: SimulatedFlow, jobs: Rows, by: Names | None) -> list[tuple[str, Rows]]:
    """The jobs that share a colour, with their label."""
    if by is None and len(jobs) > _FEW_JOBS:
        return [("job", jobs)]
    if by is None:
        colors = (jobs["entity"].astype(int) - 1) % len(_JOB_COLORS)
        labels = ["job, by number", *[""] * (len(_JOB_COLORS) - 1)]
        return [(label, jobs[colors == color]) for color, label in enumerate(labels)]
    split = run.kinds(by, "latest").places(jobs["entity"], None)
    if len(split) > (most := len(_JOB_COLORS) * len(_JOB_HATCHES)):
        raise ModelError(
            f"by: {described(by)} has {len(split):,} different values, and this plot can tell "
            f"{most} apart. Use one with fewer, or leave by= out."
        )
    return [(style.plain(words(kind, by), 30), jobs[places]) for kind, places in split.items()]


def _number_jobs(ax: Axes, run: SimulatedFlow, jobs: Rows, length: float) -> None:
    middles = style.time_positions(run.timescale, (jobs["start"] + jobs["end"]) / 2)
    letters = ax.bbox.width / ax.figure.dpi * 11 * (jobs["end"] - jobs["start"]) / length
    for job, middle, room in zip(jobs, middles, letters, strict=True):
        if job["entity"] and room >= len(text := str(job["entity"])):
            dark = _JOB_COLORS[(job["entity"] - 1) % len(_JOB_COLORS)] in style.COLORS[:3]
            look: Any = {"fontsize": "x-small", "ha": "center", "va": "center"}
            ax.text(middle, job["unit"], text, color="white" if dark else "black", **look)
