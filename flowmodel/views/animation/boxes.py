"""The box of a component or pool: its size, and where its text and its cells go."""

from __future__ import annotations

import math
from dataclasses import dataclass

from flowmodel.views.animation import looks
from flowmodel.views.animation.elements import MOST_SERVER_CELLS, Element
from flowmodel.views.animation.layout.geometry import Line, Rect
from flowmodel.views.animation.looks import Label, Shape

_PADDING, _NAME_LINE, _SMALL_LINE = 7, 16, 14
_SERVER_PITCH, _ENTITY_PITCH = 31, 19

#: The fill, the border and the radius of the corners.
_STYLES: dict[str, tuple[str, str, float]] = {
    "source": ("#E9F6F0", "#3E9B7C", 18),
    "door": ("#E9F6F0", "#3E9B7C", 7),
    "queue": ("#FFF8E8", "#C79A2E", 2),
    "process": ("#F0F6FB", "#3D86B3", 7),
    "conveyor": ("#F5F6F8", "#7D8894", 7),
    "batch": ("#FAF0F6", "#B5739A", 7),
    "custom": ("#F4F1FA", "#8672B5", 7),
    "exit": ("#EEF0F3", "#55616E", 18),
    "pool": ("#FFFFFF", "#3D86B3", 7),
}


@dataclass(frozen=True)
class Spot:
    """Where a replay draws what one component or pool holds."""

    #: Its box, or the name of a Path.
    rect: Rect
    #: The places for entities or servers, the head of a line first.
    cells: Line
    #: The line along which entities ride, and their size there.
    track: Line
    radius: float = looks.ENTITY_RADIUS
    #: Its line of figures, and the line that a user's own component may fill.
    caption: Label | None = None
    sign: Label | None = None
    #: The colour of its border, which its panel shares.
    color: str = looks.FAINT


class Box:
    def __init__(self, place: Element) -> None:
        self._place = place
        self._name = looks.wrapped(place.name, 18, 3)
        self._remark = looks.wrapped(place.remark, 22, 2) if place.remark else []
        self._cells, self._columns, self._pitch = _grid(place)
        self._band = 30 if place.motion else math.ceil(self._cells / self._columns) * self._pitch
        small = [*self._remark, *looks.wrapped(place.summary, 22)]
        caption = place.caption.format(count=9, entered=999, on_duty=9)
        width = max(
            190 if place.motion else 112 if place.kind == "custom" else 84,
            self._columns * self._pitch,
            looks.text_width(caption, looks.SMALL_SIZE),
            *(looks.text_width(line, looks.NAME_SIZE, bold=True) for line in self._name),
            *(looks.text_width(line, looks.SMALL_SIZE) for line in small),
        )
        lines = len(self._remark) + 1 + (place.kind == "custom")
        height = len(self._name) * _NAME_LINE + self._band + lines * _SMALL_LINE + 2
        self.size = complex(width + 2, height) + 2 * _PADDING * (1 + 1j)

    def drawn(self, centre: complex, leftward: bool) -> tuple[list[Shape], list[Label], Spot]:
        """``leftward`` puts the head of its line on the left."""
        place, rect = self._place, Rect(centre, self.size)
        fill, border, radius = _STYLES.get(place.kind, _STYLES["custom"])
        shapes = [Shape(rect.outline(radius), border, fill, 1.3, dashed=place.kind == "pool")]
        room, top = self.size.real - 10, centre + 1j * (_PADDING - self.size.imag / 2)
        labels = [
            Label(line, top + 1j * (n + 0.5) * _NAME_LINE, room, looks.NAME_SIZE, looks.INK, True)
            for n, line in enumerate(self._name)
        ]
        top += 1j * (len(self._name) * _NAME_LINE + 1)
        forward = -1 if leftward else 1
        cells, track = self._cell_centres(top, forward), []
        if place.motion:
            track = [top + 15j + end * forward * (self.size.real / 2 - 20) for end in (-1, 1)]
            shapes += _belt(track)
        elif place.kind in ("queue", "batch", "custom") or (place.kind, place.size) == (
            "process",
            None,
        ):
            shapes += [Shape(Rect(at, 4 + 4j).outline(2), None, looks.FAINT) for at in cells]
        top += 1j * (self._band + 2)
        texts = [*looks.wrapped(place.summary, 22), *self._remark, ""]
        lines = [Label(t, top + 1j * (n + 0.5) * _SMALL_LINE, room) for n, t in enumerate(texts)]
        sign = lines[-1] if place.kind == "custom" else None
        return (
            shapes,
            labels + lines[1:-1],
            Spot(rect, cells, track, caption=lines[0], sign=sign, color=border),
        )

    def _cell_centres(self, top: complex, forward: int) -> Line:
        """A line winds back from its head; servers are in reading order."""
        centres = []
        for cell in range(self._cells):
            row, column = divmod(cell, self._columns)
            x = column - (self._columns - 1) / 2
            if self._place.kind not in ("process", "pool"):
                x *= forward if row % 2 else -forward
            centres.append(top + complex(x, row + 0.5) * self._pitch)
        return centres


def _grid(place: Element) -> tuple[int, int, float]:
    """How many cells there are, how many to a row, and how far apart."""
    if place.kind == "exit" or place.motion:
        return 0, 1, 0
    if place.kind in ("process", "pool"):
        cells = min(place.size or 8, MOST_SERVER_CELLS)
        rows = math.ceil(cells / (4 if cells <= 12 else 6))
        return cells, math.ceil(cells / rows), _SERVER_PITCH
    if place.kind in ("source", "door"):
        return 4, 4, _ENTITY_PITCH
    cells = min(place.size or 12, 12)
    return cells, min(cells, 6), _ENTITY_PITCH


def _belt(track: Line) -> list[Shape]:
    start, end = track
    ahead = 3 if end.real > start.real else -3
    belt = Rect((start + end) / 2, abs(end - start) + 22 + 22j).outline(11)
    marks = (start + (end - start) * n / 6 for n in range(7))
    chevrons = [[at - ahead - 4j, at + ahead, at - ahead + 4j] for at in marks]
    return [
        Shape(belt, looks.FAINT, looks.ROAD),
        *(Shape(c, "#FFFFFF", width=1.6) for c in chevrons),
    ]
