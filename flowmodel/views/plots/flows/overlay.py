"""Several flows on one pair of axes.

The axes remember what they show. Each call adds its series and draws them all again, so that
they share one clock, one unit and one set of bins or periods, in whatever order they came.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from flowmodel.analysis.flows.flow import RunOrLog
from flowmodel.analysis.flows.kinds import Names, attribute_names, described, words
from flowmodel.analysis.flows.stays import Floats, Measure, Stays
from flowmodel.errors import ModelError
from flowmodel.timescale import Timescale
from flowmodel.views.plots import Asked, style

DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>Pp"
#: As many series as differ in colour or dashes.
MOST_KINDS = len(style.COLORS) * len(DASHES)


#: For a service level: within what time, and of what.
Goal = tuple[float, Measure]


@dataclass(frozen=True)
class _Call:
    """What one call of a plot method added, in the time of the axes."""

    source: str
    component: str
    by: Names | None
    label: str | None
    split: dict[Any, Stays]
    start: float
    end: float
    ran_out: bool
    ends_unseen: bool
    goal: Goal | None


@dataclass(frozen=True)
class Curve:
    """Stays that get a colour of their own. The only series on its axes may have no label."""

    stays: Stays
    start: float
    end: float
    #: Whether the window ends because the last entity left, so that nothing could follow.
    ran_out: bool
    ends_unseen: bool
    label: str
    number: int
    goal: Goal | None

    @property
    def line(self) -> dict[str, Any]:
        dashes = DASHES[self.number // len(style.COLORS) % len(DASHES)]
        return {"color": self.color, "linestyle": dashes}

    @property
    def color(self) -> str:
        return style.color(self.number)

    @property
    def marker(self) -> str:
        return _MARKERS[self.number % len(_MARKERS)]

    def named(self, what: str) -> str:
        return f"{self.label}: {what}" if self.label else what


class _Memory(Artist):
    """Keeps an overlay among the children of its axes, so that clearing them forgets it."""

    def __init__(self, overlay: Overlay, drawn: list[Artist], title: str) -> None:
        super().__init__()
        self.overlay, self.drawn, self.title = overlay, drawn, title
        self.set_visible(False)
        self.sticky_edges.y.append(0)


def _memory(ax: Axes) -> _Memory | None:
    return next((child for child in ax.artists if isinstance(child, _Memory)), None)


@dataclass(frozen=True)
class Overlay:
    """All that one pair of axes shows. The first flow gives them their unit and their clock."""

    subject: str
    scale: Timescale
    #: The moment of time 0 on the axes, once a flow with a start time has come.
    origin: datetime | None = None
    calls: tuple[_Call, ...] = ()
    #: The period or bins that the user asked for last.
    choice: Any = None
    #: How many of the palette's colours other lines on the axes had taken.
    taken: int = 0
    #: An edge of the periods, if it is not the start of the first flow.
    anchor: float | None = None

    @classmethod
    def on(cls, ax: Axes | None, subject: str, flow: RunOrLog) -> Overlay:
        """What the axes show so far."""
        if ax is None:
            return cls(subject, flow.timescale)
        if memory := _memory(style.axes(ax)):
            if memory.overlay.subject != subject:
                raise ModelError(
                    f"ax already shows {memory.overlay.subject.lower()}, so it cannot show "
                    f"{subject.lower()} too. Give each its own axes, as from plt.subplots(2)."
                )
            return memory.overlay
        taken = len({str(line.get_color()) for line in ax.lines} & set(style.COLORS))
        for sibling in ax.get_shared_x_axes().get_siblings(ax):
            if memory := _memory(sibling):
                return cls(subject, memory.overlay.scale, memory.overlay.origin, taken=taken)
        return cls(subject, flow.timescale, taken=taken)

    @staticmethod
    def shown_on(ax: Axes) -> Overlay | None:
        memory = _memory(style.axes(ax))
        return memory.overlay if memory else None

    def mark(self, ax: Axes) -> None:
        """Have flows that are drawn on axes which others have filled follow this overlay."""
        ax.add_artist(_Memory(self, [], ""))

    def plus(self, asked: Asked, choice: Any, goal: Goal | None = None) -> Overlay:
        """This overlay with one more flow. ``choice`` is in the unit of the axes."""
        flow, component, by, as_of, label = asked
        split = flow.split(component, by, as_of)
        if by is not None and len(split) > MOST_KINDS:
            raise ModelError(
                f"by: {described(by)} has {len(split):,} different values, and a plot can "
                f"tell {MOST_KINDS} apart. Split by one with fewer, or use summary(by=...)."
            )
        origin = self.origin or flow.timescale.start
        factor, offset = self.factor(flow), _offset(flow.timescale, origin)
        if (factor, offset) != (1, 0):
            split = {kind: _moved(stays, factor, offset) for kind, stays in split.items()}
        start, end = ((time + offset) * factor for time in (flow.start, max(flow.start, flow.end)))
        source = type(flow).__name__.lower()
        call = _Call(
            source, component, by, label, split, start, end, flow.ran_out, flow.ends_unseen, goal
        )
        choice = self.choice if choice is None else choice
        return replace(self, origin=origin, calls=(*self.calls, call), choice=choice)

    def factor(self, flow: RunOrLog) -> float:
        """How many of the axes' units of time make one of the flow's."""
        ours, theirs = self.scale, flow.timescale
        if ours.unit is None or theirs.unit in (None, ours.unit):
            return 1
        try:
            return theirs.seconds / ours.seconds
        except ModelError:
            raise ModelError(
                f'ax shows times in "{ours.unit}", which cannot be converted from '
                f'"{theirs.unit}". Give both the same time_unit.'
            ) from None

    @property
    def start(self) -> float:
        return min(call.start for call in self.calls)

    @property
    def end(self) -> float:
        return max(call.end for call in self.calls)

    @property
    def series(self) -> list[Curve]:
        found: list[Curve] = []
        for call in self.calls:
            for kind, stays in call.split.items():
                parts = [*self._names(call), *([] if call.by is None else [words(kind, call.by)])]
                label = style.plain(", ".join(map(str, parts)), 36)
                window = call.start, call.end, call.ran_out, call.ends_unseen
                found.append(Curve(stays, *window, label, self.taken + len(found), call.goal))
        return found

    def _names(self, call: _Call) -> list[str]:
        """The user's label, or else whatever tells this call from the others."""
        if call.label is not None:
            return [call.label]
        names = []
        alike = [other for other in self.calls if other.component == call.component]
        twins = [other for other in alike if other.source == call.source]
        if len(twins) > 1:
            names.append(f"{call.source} {[other is call for other in twins].index(True) + 1}")
        elif self.taken or any(other.source != call.source for other in self.calls):
            names.append(call.source)
        return names if len(alike) == len(self.calls) else [*names, call.component]

    @property
    def key_color(self) -> str:
        """For an entry in the legend that explains a mark which all the series have."""
        return self.series[0].color if len(self.series) == 1 else style.GREY

    def x(self, times: Any) -> Floats:
        return style.time_positions(self.scale, times)

    @contextmanager
    def drawing(self, ax: Axes | None, over_time: bool = True) -> Iterator[Axes]:
        """Axes without the earlier drawing. They get their title and legend afterwards."""
        ax = style.axes(ax)
        earlier_title = _erase(ax)
        theirs = set(ax.get_children())
        if over_time:
            style.time_axis(ax, self.scale)
        yield ax
        drawn = [child for child in ax.get_children() if child not in theirs]
        memory = _Memory(self, drawn, self._title())
        ax.add_artist(memory)
        if ax.get_title() in ("", earlier_title):
            ax.set_title(memory.title)
        if over_time:
            window = self.x([self.start, self.end if self.end > self.start else self.start + 1])
            ax.update_datalim([(x, 0) for x in window])
            memory.sticky_edges.x.extend(ax.dataLim.intervalx)
        ax.update_datalim([(0, 0), (0, 0 if ax.dataLim.y1 > 0 else 1)], updatex=False)
        if not ax.xaxis.majorTicks[0].label1.get_visible():
            ax.set_xlabel("")  # Axes further down show the scale that these share.
        ax.autoscale_view()
        style.grid(ax)
        attributes = {", ".join(attribute_names(call.by)) or None for call in self.calls}
        style.legend(ax, attributes.pop() if len(attributes) == 1 else None)

    def _title(self) -> str:
        components = {call.component for call in self.calls}
        if len(components) > 1:
            return self.subject
        return f"{self.subject}: {style.plain(components.pop(), 40)}"


def _erase(ax: Axes) -> str | None:
    """Take away what we drew, leave what the user did, and return the title that we gave."""
    memory = _memory(ax)
    if memory is None:
        return None
    for artist in [*memory.drawn, memory]:
        if artist.axes is not None:
            artist.remove()
    drawn = set(memory.drawn)
    ax.containers[:] = [bars for bars in ax.containers if drawn.isdisjoint(bars.get_children())]
    if drawn:
        ax.relim()
    return memory.title


def _offset(scale: Timescale, origin: datetime | None) -> float:
    """How long after ``origin`` the scale's time 0 falls, in its own unit."""
    if scale.start is None or origin is None:
        return 0
    return scale.between(origin, scale.start)


def _moved(stays: Stays, factor: float, offset: float) -> Stays:
    entered, left = ((times + offset) * factor for times in (stays.entered, stays.left))
    origin = (stays.origin + offset) * factor
    return replace(stays, entered=entered, left=left, wait=stays.wait * factor, origin=origin)
