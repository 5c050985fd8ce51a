"""The box of a component, pool or stock: its size, and where its text and its cells go."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from flowmodel.views.animation.drawing.geometry import Line, Rect
from flowmodel.views.animation.drawing.shapes import (
    NAME_SIZE,
    SMALL_LINE,
    SMALL_SIZE,
    Label,
    Shape,
    text_width,
    wrapped,
)
from flowmodel.views.animation.story.elements import Element

_PADDING, _NAME_LINE, _BELT = 7, 16, 30
_SEAT_PITCH, _ICON_ROOM, _LINE_PITCH, _ATTENDED_PITCH = 40, 25, 22, 40
_MOST_CELLS = 1_000

_TONES = {
    **dict.fromkeys(["source", "door", "stock"], "green"),
    **dict.fromkeys(["process", "pool"], "blue"),
    **dict.fromkeys(["queue", "conveyor", "exit"], "grey"),
    **dict.fromkeys(["batch", "split", "join"], "pink"),
}
_CORNERS = {"source": 20, "exit": 20}


@dataclass(frozen=True)
class Cells:
    """Where a row of things stands: servers by number, or a line from its head."""

    points: Line = field(default_factory=list)
    scale: float = 1
    #: How many things share a cell, where there are too many to draw each.
    each: int = 1

    def at(self, number: int) -> complex:
        return self.points[min(number // self.each, len(self.points) - 1)]


@dataclass(frozen=True)
class Spot:
    """Where a replay draws what one component, pool or stock holds."""

    #: Its box, or the name of a Path.
    rect: Rect
    line: Cells
    seats: Cells = Cells()
    #: The line along which entities ride, at the scale of ``line``.
    track: Line = field(default_factory=list)
    #: The first line of its sign, if it has a box.
    caption: Label | None = None
    #: The bar and the number for its utilization.
    gauge: Line = field(default_factory=list)
    percent: Label | None = None
    color: str = "grey"


class _Grid:
    """Room for so many things. Past ``plenty`` they shrink, more slowly than their number grows."""

    def __init__(self, count: int, pitch: complex, plenty: int, in_a_row: int) -> None:
        self.each = max(math.ceil(count / _MOST_CELLS), 1)
        self.count = math.ceil(count / self.each)
        self.scale = min((plenty / (self.count or 1)) ** 0.33, 1)
        self.pitch = pitch * self.scale
        widest = max(in_a_row, math.sqrt(1.5 * self.count * pitch.imag / pitch.real))
        rows = math.ceil(self.count / widest)
        self._columns = math.ceil(self.count / rows) if rows else 0
        self.size = complex(self._columns * self.pitch.real, rows * self.pitch.imag)

    def cells(self, top: complex, winding: int = 0) -> Cells:
        """In reading order, or winding back from a head on the right (1) or the left (-1)."""
        points = []
        for cell in range(self.count):
            row, column = divmod(cell, self._columns)
            x = (column - (self._columns - 1) / 2) * ((winding if row % 2 else -winding) or 1)
            points.append(top + complex(x * self.pitch.real, (row + 0.5) * self.pitch.imag))
        return Cells(points, self.scale, self.each)


class Box:
    def __init__(self, element: Element) -> None:
        crowd = element.crowd
        self._element, self._is_live = element, crowd is not None
        self._name = wrapped(element.name, 18, 4)
        self._has_icons = bool(element.icon) and element.kind == "process"
        pitch = complex(_SEAT_PITCH + 12 * element.attended, _SEAT_PITCH)
        self._seats = _Grid(element.servers, pitch + 1j * _ICON_ROOM * self._has_icons, 12, 4)
        pitch = complex(_ATTENDED_PITCH, 28) if element.attended else _LINE_PITCH * (1 + 1j)
        self._line = _Grid(_line_length(element, crowd), pitch, 48, 4 if element.attended else 6)
        about = [wrapped(text, 26)[0] for text in (element.summary, element.remark) if text]
        self._texts = element.longest or about
        self._has_gauge = self._is_live and bool(element.servers)
        self._belt = 0.0
        if motion := element.motion:
            self._belt = min(max(20 * motion.length / (motion.spacing or 1) + 30, 150), 400)
        width = max(
            88 if self._has_gauge else 64,
            self._belt,
            self._seats.size.real,
            self._line.size.real,
            *(text_width(line, NAME_SIZE, bold=True) for line in self._name),
            *(text_width(t, SMALL_SIZE, self._is_live) for t in self._texts),
        )
        lines = len(self._texts) + self._has_gauge + (self._line.each > 1)
        height = len(self._name) * _NAME_LINE + lines * SMALL_LINE + 4
        height += round((self._seats.size + self._line.size).imag) + _BELT * bool(self._belt)
        self.size = complex(width + 2, height - 2) + 2 * _PADDING * (1 + 1j)

    def drawn(self, centre: complex, leftward: bool) -> tuple[list[Shape], list[Label], Spot]:
        """``leftward`` puts the head of its line on the left."""
        element, rect, forward = self._element, Rect(centre, self.size), -1 if leftward else 1
        tone, room = _TONES.get(element.kind, "violet"), self.size.real - 8
        outline = rect.outline(_CORNERS.get(element.kind, 10))
        shapes = [Shape(outline, tone, f"{tone} fill", 1.2, dashed=element.kind == "pool")]
        top = centre + 1j * (_PADDING - 1 - self.size.imag / 2)
        labels = [
            Label(line, top + 1j * (n + 0.5) * _NAME_LINE, room, NAME_SIZE, "ink", True)
            for n, line in enumerate(self._name)
        ]
        top += 1j * (len(self._name) * _NAME_LINE + 2)
        seats = self._seats.cells(top + 0.5j * _ICON_ROOM * self._seats.scale * self._has_icons)
        top += 1j * self._seats.size.imag
        line, track = self._line.cells(top, forward), []
        if self._belt:
            track = [top + 0.5j * _BELT + end * forward * (self._belt / 2 - 14) for end in (-1, 1)]
            shapes += _belt(track)
        elif element.kind == "stock":
            shapes += [Shape(Rect(at, 4 + 4j).outline(2), None, "road") for at in line.points]
        elif line.points and not element.servers:
            lane = [line.points[0] + 0.1 * forward, *line.points]
            shapes.append(Shape(lane, "road", width=18 * line.scale))
        top += 1j * (self._line.size.imag + _BELT * bool(self._belt) + 2 + SMALL_LINE / 2)
        if line.each > 1:
            labels.append(Label(f"each mark is {line.each:,}", top, room))
            top += 1j * SMALL_LINE
        texts = [Label(t, top + 1j * n * SMALL_LINE, room) for n, t in enumerate(self._texts)]
        gauge, percent = [], None
        if self._has_gauge:
            top += 1j * len(texts) * SMALL_LINE
            gauge = [top - room / 2 + 9, top + room / 2 - 38]
            percent = Label("", top + room / 2 - 18, 30, bold=True, color="ink")
            shapes.append(Shape(gauge, "road", width=5))
        line = line if line.points else Cells([centre - forward * (self.size.real / 2 - 4)])
        labels += texts * (not self._is_live)
        return shapes, labels, Spot(rect, line, seats, track, texts[0], gauge, percent, tone)


def _line_length(element: Element, crowd: int | None) -> int:
    """Room for the longest that it gets, so that a long queue looks long."""
    if element.motion or element.kind in ("exit", "move"):
        return 0
    if element.kind == "queue":
        small = element.places is not None and element.places <= 24
        return max(crowd or 0, (element.places or 0) if small else 5)
    if element.servers or element.kind not in ("process", "batch", "custom", "join"):
        return crowd or 0
    return max(crowd or 0, min(element.places or 3, 12))


def _belt(track: Line) -> list[Shape]:
    start, end = track
    ahead, count = math.copysign(2.5, (end - start).real), round(abs(end - start) / 22)
    belt = Rect((start + end) / 2, abs(end - start) + 26 + 24j).outline(12)
    marks = (start + (end - start) * n / count for n in range(count + 1))
    chevrons = [[at - ahead - 4j, at + ahead, at - ahead + 4j] for at in marks]
    return [Shape(belt, "faint", "road"), *(Shape(c, "faint", width=1.3) for c in chevrons)]
