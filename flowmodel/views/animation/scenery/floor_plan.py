"""The floor under a picture: its plan, ways and nodes, and a bar for its scale."""

from __future__ import annotations

import math
from dataclasses import dataclass

from PIL import Image

from flowmodel.engine.network import Network
from flowmodel.inputs.floor import Floor
from flowmodel.views.animation.drawing.geometry import Line, Rect, unit
from flowmodel.views.animation.drawing.shapes import Label, Shape, wrapped
from flowmodel.views.animation.layout.arrangement import Arrangement
from flowmodel.views.animation.layout.beside_nodes import HEADING
from flowmodel.views.animation.layout.on_floor import floor_lines, floor_points
from flowmodel.views.animation.scenery.lettering import Lettering

#: Past this many nodes, none is named, and ways are drawn thin.
_MANY_NODES = 40
_LARGEST_PICTURE = 2000, 2000


@dataclass(frozen=True)
class Underlay:
    rect: Rect
    image: Image.Image


class FloorPlan:
    def __init__(self, network: Network, floor: Floor, plan: Arrangement) -> None:
        scale, self.rooms = plan.floor_scale, plan.rooms
        self._network, self._floor, self._scale = network, floor, scale
        self.nodes = {name: at * scale for name, at in floor_points(network).items()}
        self.lines = [[end * scale for end in line] for line in floor_lines(network)]
        self._is_dense = len(self.nodes) > _MANY_NODES

    def picture(self) -> Underlay | None:
        if (backdrop := self._floor.backdrop()) is None:
            return None
        pixels, (left, right, bottom, top) = backdrop
        image = Image.fromarray(pixels[:: 1 if top > bottom else -1, :: 1 if right > left else -1])
        image.thumbnail(_LARGEST_PICTURE)
        corners = complex(left, -top) * self._scale, complex(right, -bottom) * self._scale
        return Underlay(Rect.around(corners), image)

    def shapes(self) -> list[Shape]:
        width, ways = 8 if self._is_dense else 26, self._floor.ways
        shapes = []
        for node, room in self.rooms.items():
            doorway = [self.nodes[node], room.nearest(self.nodes[node])]
            shapes.append(Shape(doorway, "road", width=width / 2))
        if not ways:
            shapes += [Shape(line, "road", width=width / 2) for line in self.lines]
        else:
            each = list(zip(ways, self.lines, strict=True))
            narrow = [line for way, line in each if way.capacity]
            shapes += [Shape(line, "link", width=0.7 * width + 3) for line in narrow]
            shapes += [
                Shape(line, "road", width=width * (0.7 if w.capacity else 1)) for w, line in each
            ]
            shapes += [mark for way, line in each if way.one_way for mark in _chevrons(line, width)]
        for node, room in self.rooms.items():
            shapes.append(Shape(room.outline(14), "road", "ground", 2))
            shapes.append(Shape(Rect(self.nodes[node], 9 + 9j).outline(4.5), "link", "paper", 1.4))
        return shapes

    def write(self, lettering: Lettering) -> None:
        for way, line in zip(self._floor.ways, self.lines, strict=False):
            if way.capacity and not self._is_dense:
                lettering.add(f"{wrapped(way.name, 20)[0]}: {way.capacity:,} at a time", line, 16)
        for name, at in self.nodes.items():
            text, room = wrapped(name, 20)[0], self.rooms.get(name)
            if room is None and not self._is_dense:
                lettering.add_if_clear(text, [at - 30, at + 30], 16)
            elif room and self._network.stands.get(name) != name:
                top = room.centre + 1j * (HEADING - 2 - room.size.imag / 2)
                lettering.labels.append(Label(text, top, room.size.real - 20, bold=True))

    def scale_bar(self, start: complex) -> tuple[list[Shape], list[Label]]:
        if not self._floor.to_scale:
            return [], [Label("not to scale", start + 36, 72)]
        power = 10 ** math.floor(math.log10(100 / self._scale))
        length = max(n * power for n in (1, 2, 5) if n == 1 or n * power * self._scale <= 100)
        end = start + length * self._scale
        bar = Shape([start - 4j, start, end, end - 4j], "muted", width=1.2)
        return [bar], [Label(f"{length:,.10g}", (start + end) / 2 - 8j, abs(end - start))]


def _chevrons(line: Line, width: float) -> list[Shape]:
    start, end = line
    ahead, count = unit(end - start) * width / 8, max(round(abs(end - start) / 70), 1)
    marks = (start + (end - start) * (n + 0.5) / count for n in range(count))
    barbs = -1 + 1.6j, 1, -1 - 1.6j
    return [Shape([at + ahead * barb for barb in barbs], "link", width=1.6) for at in marks]
