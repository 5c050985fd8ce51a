"""What all our pictures share. Nothing here changes matplotlib's global settings."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

import matplotlib.dates as mdates
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from flowmodel.analysis.flows.stays import Floats
from flowmodel.inputs import values
from flowmodel.timescale import Timescale

#: Okabe and Ito's palette for colour-blind readers, with the strongest contrasts first.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, BLACK = COLORS
GREY, PALE = "#666666", "#E4E4E4"

#: For each share of server time: its name in a legend, its colour and its hatch.
STATES = {
    "utilization": ("serving", BLUE, ""),
    "blocked": ("blocked", VERMILION, "///"),
    "reserved": ("reserved", SKY, ".."),
    "down": ("down", BLACK, "xx"),
    "setup": ("setup", ORANGE, "\\\\\\"),
    "idle": ("idle", PALE, ""),
}

SIZE = (8.0, 4.0)
_LEGEND_ROWS = 16
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
#: Unseen, but part of the spelling in Persian, Indic scripts and emoji.
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def axes(ax: Axes | None = None, size: tuple[float, float] = SIZE) -> Axes:
    """The user's axes, or new ones that a notebook or ``plt.show()`` will show."""
    if ax is None:
        import matplotlib.pyplot as plt

        return _framed(plt.figure(figsize=size, layout="constrained"))
    if not isinstance(ax, Axes):
        raise values.refusal("ax", "one matplotlib Axes, or None for a new figure", ax)
    return ax


def two_axes(
    given: Sequence[Axes] | None, size: tuple[float, float], stacked: bool = False
) -> tuple[Axes, Axes]:
    """The user's, or new ones: side by side, or one above the other on the same x."""
    if given is None:
        import matplotlib.pyplot as plt

        figure = plt.figure(figsize=size, layout="constrained")
        given = list(figure.subplots(2, 1, sharex=True) if stacked else figure.subplots(1, 2))
        for ax in given:
            ax.spines[["top", "right"]].set_visible(False)
    elif np.shape(np.array(given, dtype=object)) != (2,):
        raise values.refusal("axes", "two matplotlib Axes, or None for a new figure", given)
    return axes(given[0]), axes(given[1])


def detached_axes(size: tuple[float, float] = SIZE) -> Axes:
    """New axes that pyplot does not know of, for a picture that only goes to a file."""
    return _framed(Figure(figsize=size, layout="constrained"))


def _framed(figure: Figure) -> Axes:
    ax = figure.add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def grid(ax: Axes, axis: Any = "y") -> None:
    ax.grid(axis=axis, color=PALE)
    ax.set_axisbelow(True)


def say(ax: Axes, why: str) -> None:
    """Say why the axes are empty."""
    ax.text(0.5, 0.5, why, transform=ax.transAxes, ha="center", va="center", color=GREY)


class _Remark(Line2D):
    """An entry in the legend that stands for no mark."""


def remark(ax: Axes, *lines: str) -> None:
    """Add what a reader must not miss to the legend, for which there is always room."""
    for line in lines:
        ax.add_line(_Remark([], [], linestyle="", label=textwrap.fill(line, 18)))


def count_axis(ax: Axes, label: str) -> None:
    ax.set_ylabel(label)
    ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))


def one_line(text: object) -> str:
    """With a space for each run of breaks and control characters, which would spoil an SVG."""
    kept = (c if c.isprintable() or c in _JOINERS else " " for c in str(text))
    return " ".join("".join(kept).split())


def plain(text: object, most: int = 60) -> str:
    """A user's text on one line of at most ``most`` letters, which matplotlib shows as it is."""
    shown = one_line(text)
    if len(shown) > most:
        # Long names tend to differ at one end or the other.
        shown = f"{shown[: most // 2]}…{shown[len(shown) - (most - 1) // 2 :]}"
    shown = shown.replace("$", r"\$")
    # A legend leaves out a label that starts with an underscore.
    return f"\N{ZERO WIDTH SPACE}{shown}" if shown.startswith("_") else shown


def with_unit(quantity: str, unit: str | None) -> str:
    """An axis label, such as "Residence (min)"."""
    return f"{quantity} ({plain(unit)})" if unit else quantity


def length(time: float, unit: str | None) -> str:
    """A length of time, such as "5 min" or "18 weeks"."""
    plural = "s" * (time != 1 and unit in ("second", "minute", "hour", "day", "week"))
    return f"{time:,.4g} {plain(unit or '')}{plural}".strip()


class _SpacedLocator(MaxNLocator):
    """Round numbers, and fewer of them the longer they are to write."""

    def __init__(self, stride: float) -> None:
        super().__init__()
        self._stride = stride

    def __call__(self) -> Any:
        axis: Any = self.axis
        letters = len(f"{max(map(abs, axis.get_view_interval())):,.0f}")
        # Matplotlib leaves room for labels of about five letters.
        room = axis.get_tick_space() * 5 // max(letters + 1, 5)
        self.set_params(nbins=min(max(room, 2), 9), steps=[1, 2, 5, 10])
        return np.multiply(self.tick_values(*axis.get_view_interval() / self._stride), self._stride)


class _ClockLocator(mdates.AutoDateLocator):
    """Round clock times, thinned out on narrow axes."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        ticks = super().__call__()  # type: ignore[no-untyped-call]
        return ticks[:: len(ticks) // (max(axis.get_tick_space() * 4 // 5, 1) + 1) + 1]


class _ClockFormatter(mdates.ConciseDateFormatter):
    """Months are in English, as the rest of the picture is. ``%b`` would follow the locale."""

    def __init__(self, locator: _ClockLocator, zone: tzinfo) -> None:
        super().__init__(  # type: ignore[no-untyped-call]
            locator,
            zone,
            ["%Y", "<%m>", "%d <%m>", "%H:%M", "%H:%M", "%S.%f"],
            ["", "%Y", "%Y", "%d <%m> %Y", "%d <%m> %Y", "%d <%m> %Y %H:%M"],
            ["", "%Y", "%d <%m>", "%d <%m>", "%H:%M", "%H:%M"],
        )

    def format_ticks(self, values: Any) -> list[str]:
        labels = super().format_ticks(values)  # type: ignore[no-untyped-call]
        return list(map(_with_month_names, labels))

    def get_offset(self) -> str:
        return _with_month_names(super().get_offset())  # type: ignore[no-untyped-call]


def _with_month_names(text: str) -> str:
    return re.sub(r"<(\d\d)>", lambda month: _MONTHS[int(month[1]) - 1], text)


def number_axis(ax: Axes, label: str, stride: float = 1) -> None:
    """Mark the x axis with round multiples of ``stride``, written in full."""
    ax.set_xlabel(label)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    ax.xaxis.set_major_locator(_SpacedLocator(stride))


def time_axis(ax: Axes, scale: Timescale, period: float = 1) -> None:
    """Mark the x axis with clock times if the scale has a start, or else with its unit."""
    if scale.start is None:
        number_axis(ax, with_unit("Time", scale.unit), period)
        return
    zone = scale.start.tzinfo or mdates.UTC
    locator = _ClockLocator(zone, minticks=3, maxticks=9)  # type: ignore[no-untyped-call]
    ax.xaxis_date(zone)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(_ClockFormatter(locator, zone))
    ax.set_xlabel("Time")


def time_positions(scale: Timescale, times: Any) -> Floats:
    """Where model times fall on a ``time_axis``."""
    positions = np.asarray(times, dtype=float)
    if scale.start is None:
        return positions
    origin = float(mdates.date2num(scale.start))  # type: ignore[no-untyped-call]
    return np.asarray(origin + positions * (scale.seconds / 86400))


def legend(ax: Axes, title: str | None = None) -> None:
    """List the labelled artists to the right of the axes, where they cover no data."""
    entries = list(zip(*ax.get_legend_handles_labels(), strict=True))
    marks = [entry for entry in entries if not isinstance(entry[0], _Remark)]
    remarks = [entry for entry in entries if isinstance(entry[0], _Remark)]
    if not entries:
        return
    if len(entries) > 2 * _LEGEND_ROWS:
        kept = 2 * _LEGEND_ROWS - len(remarks) - 1
        marks[kept:] = [(Line2D([], [], linestyle=""), f"and {len(marks) - kept} more")]
    handles, labels = zip(*marks, *remarks, strict=True)
    shown = ax.legend(
        handles,
        labels,
        title=title and plain(title, 30),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=-(-len(handles) // _LEGEND_ROWS),
        frameon=False,
        fontsize="small",
        alignment="left",
    )
    figure = ax.figure.figure
    if figure.get_layout_engine() is None:
        _make_room(ax, shown.get_window_extent().width / ax.figure.bbox.width)


def _make_room(ax: Axes, width: float) -> None:
    """With no layout engine, a legend outside would be cut off or lie on the next axes."""
    cell = ax.get_subplotspec()
    if cell is None:
        return
    whole = cell.get_position(ax.figure)  # type: ignore[arg-type]
    # Axes that share x in one column must stay lined up.
    sharing = ax.get_shared_x_axes().get_siblings(ax)
    column = [other for other in sharing if other.get_position().x0 == ax.get_position().x0]
    width = min(max(whole.width - width, whole.width / 3), ax.get_position().width)
    for other in column:
        box = other.get_position()
        other.set_position((box.x0, box.y0, width, box.height))
        other.set_in_layout(True)
