"""The entities and servers of one frame of a film, as shapes and text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from flowmodel.views.animation import looks
from flowmodel.views.animation.boxes import Spot
from flowmodel.views.animation.elements import Element
from flowmodel.views.animation.entities import Entities
from flowmodel.views.animation.frame import Cell
from flowmodel.views.animation.layout.geometry import Rect, along
from flowmodel.views.animation.looks import Label, Shape

Colors = Mapping[int, tuple[str, str]]

_CIRCLE = [1j ** (n / 6) for n in range(24)]


def entity_colors(entities: Entities) -> Colors:
    """By id, from the first attribute that has only a few values."""
    for name, kinds in entities.kinds.items():
        colors: dict[str | None, tuple[str, str]] = dict(
            zip(kinds, looks.ENTITY_COLORS, strict=False)
        )
        each = zip(entities.ids, entities.attributes[name], strict=True)
        return {entity: colors.get(kind, looks.UNMARKED) for entity, kind in each}
    return dict.fromkeys(entities.ids, looks.ENTITY_COLORS[0])


@dataclass
class Marks:
    shapes: list[Shape] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def glyph(self, state: str, at: complex, scale: float = 1) -> None:
        for shape in looks.GLYPHS.get(state, ()):
            self.shapes.append(replace(shape, points=[at + scale * p for p in shape.points]))

    def disc(self, at: complex, radius: float, fill: str, stroke: str = "#FFFFFF") -> None:
        self.shapes.append(Shape([at + radius * p for p in _CIRCLE], stroke, fill, 1.2))

    def place(self, place: Element, spot: Spot, cells: list[Cell], colors: Colors) -> None:
        if place.motion:
            self._riders(spot, cells, place.motion.length, colors)
            return
        room = len(spot.cells)
        # The last cell gives way to the number of those that do not fit.
        if any(cell.entity or cell.state == "serving" for cell in cells[room:]):
            hidden = sum(c.size or c.state == "serving" for c in cells[room - 1 :])
            self._count(hidden, spot.cells[-1], cover=True)
            room -= 1
        for cell, at in zip(cells[:room], spot.cells, strict=False):
            self.glyph(cell.state, at)
            if cell.entity:
                self._entity(cell, at, spot.radius, colors)
            elif cell.state == "serving":
                self.disc(at, 5, looks.INK)

    def _riders(self, spot: Spot, cells: list[Cell], length: float, colors: Colors) -> None:
        """Riders on one spot are drawn as the first, with the number of the others."""
        piles: list[tuple[complex, list[Cell]]] = []
        points = along(spot.track, [cell.position / (length or 1) for cell in cells]).tolist()
        for cell, at in zip(cells, points, strict=True):
            if not piles or abs(at - piles[-1][0]) >= looks.PILE_WIDTH:
                piles.append((at, []))
            piles[-1][1].append(cell)
        if cells and cells[0].state == "blocked":
            self.glyph("blocked", points[0], (spot.radius + 1) / 10)
        for at, (first, *others) in reversed(piles):
            self._entity(first, at, spot.radius, colors)
            if others and at in (points[0], piles[-1][0]):
                self._count(sum(cell.size for cell in others), at - 1j * (spot.radius + 7))

    def _count(self, number: int, at: complex, cover: bool = False) -> None:
        if cover:
            self.shapes.append(Shape(Rect(at, 20 + 14j).outline(4), None, "#FFFFFF"))
        text = f"+{number}" if number < 1000 else f"+{number // 1000}k"
        self.labels.append(Label(text, at, 21, 10, looks.INK, True))

    def _entity(self, cell: Cell, at: complex, radius: float, colors: Colors) -> None:
        color, ink = colors[cell.entity]
        fill, stroke, ink = (
            ("#FFFFFF", color, looks.INK) if cell.state == "held" else (color, "#FFFFFF", ink)
        )
        if cell.size > 1:
            self.shapes.append(Shape(Rect(at, 2 * radius * (1 + 1j)).outline(2), stroke, fill, 1.2))
        else:
            self.disc(at, radius, fill, stroke)
        text = f"×{cell.size}" if cell.size > 1 else str(cell.entity)
        if len(text) <= 3 and radius >= 6:
            self.labels.append(Label(text, at, 1.75 * radius, 1.08 * radius, ink, True))
