"""A model's picture, as shapes and text that any painter can draw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from flowmodel.engine.network import Network
from flowmodel.errors import ModelError
from flowmodel.views.animation.drawing.geometry import (
    Line,
    Rect,
    along,
    dotted,
    length,
    unit,
)
from flowmodel.views.animation.drawing.shapes import (
    LEGIBLE,
    SMALL_SIZE,
    Label,
    Shape,
    text_width,
    wrapped,
)
from flowmodel.views.animation.drawing.sprites import RADIUS
from flowmodel.views.animation.layout.arrangement import Arrangement, Link
from flowmodel.views.animation.layout.automatic import automatic
from flowmodel.views.animation.layout.on_floor import floor_points, on_floor
from flowmodel.views.animation.layout.pinned import has_coordinates, pinned
from flowmodel.views.animation.layout.shelf import shelved
from flowmodel.views.animation.scenery.boxes import Box, Cells, Spot
from flowmodel.views.animation.scenery.floor_plan import FloorPlan, Underlay
from flowmodel.views.animation.scenery.lettering import Lettering
from flowmodel.views.animation.story.elements import Element, describe

MOST_COMPONENTS, MOST_LINKS = 500, 2_000

#: The room that a picture has.
SLIDE, LAPTOP, PHONE = complex(1000, 540), complex(1000, 420), complex(335, 400)
HALF_SCREEN = complex(620, 500)

_SIDE_NAMES = {"renege_to": "gives up", "balk_to": "balks"}
_MARGIN = 16


@dataclass
class Scene:
    #: By the number of the component or pool.
    spots: list[Spot] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    #: The line of each link, by the numbers of its two components.
    links: dict[tuple[int, int], Line] = field(default_factory=dict)
    #: Pixels to a unit of the floor, if it has one, and the picture under that.
    floor_scale: float = 0
    picture: Underlay | None = None

    @property
    def bounds(self) -> Rect:
        corners = (corner for spot in self.spots for corner in spot.rect.corners)
        words = (p for label in self.labels for p in label.rect.corners)
        outlines = (point for shape in self.shapes for point in shape.points)
        plan = self.picture.rect.corners if self.picture else ()
        return Rect.around([*corners, *words, *outlines, *plan]).grown(_MARGIN)


def check_size(network: Network) -> None:
    # The links between a Shop's stations are not drawn.
    stations = {station for shop in network.shops for station in shop}
    components, links = len(network.components), sum(a not in stations for a, _ in network.links)
    if components > MOST_COMPONENTS or links > MOST_LINKS:
        raise ModelError(
            f"The model has {components:,} components and {links:,} links, and a picture can show "
            f"{MOST_COMPONENTS:,} and {MOST_LINKS:,}. Use servers= in place of identical stations, "
            "or draw a smaller model."
        )


def draw_scene(network: Network, elements: Sequence[Element] = (), room: complex = SLIDE) -> Scene:
    """``elements`` are those of a replay, and with none it is a diagram.

    ``room`` is the size to fit, and only one that is taller than wide may be filled downward.
    """
    check_size(network)
    elements = elements or describe(network)
    boxes = {element.name: Box(element) for element in elements if element.kind != "path"}
    sizes = {
        name: boxes[name].size if name in boxes else _path_size(name) for name in network.components
    }
    if floor_points(network):
        plan = on_floor(network, sizes, room)
    elif has_coordinates(network):
        plan = pinned(network, sizes)
    else:
        plan = automatic(network, sizes, room)
    return _Draughtsman(network, elements, boxes, plan, room).scene


def _path_name(name: str) -> str:
    return wrapped(name, 44)[0]


def _path_size(name: str) -> complex:
    """Room for a Path, with its name above or beside it."""
    return complex(max(text_width(_path_name(name), SMALL_SIZE), 50), 50)


class _Draughtsman:
    def __init__(
        self,
        network: Network,
        elements: Sequence[Element],
        boxes: Mapping[str, Box],
        plan: Arrangement,
        room: complex,
    ) -> None:
        self._network, self._plan, self.scene = network, plan, Scene()
        self._spots: dict[str, Spot] = {}
        self._lines: set[tuple[complex, ...]] = set()
        self._is_live = elements[0].crowd is not None
        self._tracks = {p.name: self._track(p.name) for p in elements if p.kind == "path"}
        numbers = {element.name: number for number, element in enumerate(elements)}
        floor = self._add_floor()
        self.scene.shapes += [Shape(shop.outline(14), "road", "ground", 2) for shop in plan.shops]
        for name in self._tracks:
            self._add_road(name)
        drawn = {link: self._add_link(link) for link in network.links}
        self.scene.links = {(numbers[a], numbers[b]): line for (a, b), line in drawn.items()}
        for name in network.components:
            if name in boxes and name in plan.centres:
                self._add_box(name, boxes[name], plan.centres[name], self._flows_left(name))
        lines = [
            *self._tracks.values(),
            *(line for link, line in drawn.items() if self._is_drawn(link)),
            *(floor.lines if floor else ()),
        ]
        lettering = Lettering(
            lines,
            [*(spot.rect for spot in self._spots.values()), *plan.rooms.values(), *plan.shops],
        )
        for name, track in self._tracks.items():
            label = lettering.add(_path_name(name), track, 13)
            self._spots[name] = Spot(label.rect, Cells(track[:1]), track=track)
        if floor:
            floor.write(lettering)
        self._label_links(lettering)
        self.scene.labels += lettering.labels
        if floor:
            self._add_scale_bar(floor)
        self._shelve(
            {name: box for name, box in boxes.items() if name not in self._spots}, lines, room
        )
        self.scene.spots = [_sized(self._spots[e.name], e) for e in elements]

    def _add_floor(self) -> FloorPlan | None:
        if self._network.floor is None or not self._plan.floor_scale:
            return None
        floor = FloorPlan(self._network, self._network.floor, self._plan)
        self.scene.floor_scale, self.scene.picture = self._plan.floor_scale, floor.picture()
        self.scene.shapes += floor.shapes()
        return floor

    def _add_scale_bar(self, floor: FloorPlan) -> None:
        self.scene.spots = list(self._spots.values())
        low, high = self.scene.bounds.grown(-_MARGIN).corners
        shapes, labels = floor.scale_bar(complex(low.real, high.imag + 20))
        self.scene.shapes += shapes
        self.scene.labels += labels

    def _is_drawn(self, link: Link) -> bool:
        """On a floor, the ways stand for a Move's links, and a replay has none between rooms."""
        if not self._plan.rooms:
            return link not in self._plan.unseen
        stands, centres = self._network.stands, self._plan.centres
        is_far = len({stands[end] for end in link if end in stands}) > 1
        return all(end in centres for end in link) and not (is_far and self._is_live)

    def _is_loose(self, name: str) -> bool:
        """A Path with no ends of its own takes the lines of its two links as its track."""
        return self._network.components[name].role == "path" and name not in self._plan.fixed

    def _track(self, name: str) -> Line:
        if name in self._plan.fixed:
            return self._plan.fixed[name]
        before, after = self._network.inputs[name][0], self._network.outputs[name][0]
        way_in, way_out = self._plan.routes[before, name], self._plan.routes[name, after]
        if self._is_loose(before):
            way_in = along(way_in, np.linspace(0.5, 1, 12)).tolist()
        if self._is_loose(after):
            way_out = along(way_out, np.linspace(0, 0.5, 12)).tolist()
        return way_in + way_out

    def _add_road(self, name: str) -> None:
        track = self._tracks[name]
        self.scene.shapes.append(Shape(track, "road", width=12))
        self._add_arrowhead(track)

    def _add_link(self, link: Link) -> Line:
        sender, receiver = link
        if self._is_loose(sender) or self._is_loose(receiver):
            joint = (
                self._tracks[sender][-1] if self._is_loose(sender) else self._tracks[receiver][0]
            )
            return [joint, joint]
        line = self._plan.routes[link]
        # The links into or out of a Shop share one line.
        if length(line) > 1 and self._is_drawn(link) and tuple(line) not in self._lines:
            self._lines.add(tuple(line))
            is_side = receiver not in self._network.outputs[sender]
            self.scene.shapes.append(Shape(line, "link", width=1.3, dashed=is_side))
            if receiver not in self._tracks:
                self._add_arrowhead(line)
        return line

    def _add_arrowhead(self, line: Line) -> None:
        if (whole := length(line)) > 9:
            tip = line[-1]
            ahead = unit(tip - complex(along(line, 1 - 8 / whole)))
            barbs = [tip + ahead * complex(-8, side) for side in (-3.8, 3.8)]
            self.scene.shapes.append(Shape([tip, *barbs], None, "link"))

    def _flows_left(self, name: str) -> bool:
        """Whether, on the whole, links leave on the left of where they come in."""
        routes, centre = self._plan.routes, self._plan.centres[name]
        outs = [routes[name, to][0] - centre for to in self._network.outputs[name]]
        ins = [routes[sender, name][-1] - centre for sender in self._network.inputs[name][:1]]
        return bool(outs) and (sum(outs) / len(outs) - sum(ins) / 2).real < -30

    def _add_box(self, name: str, box: Box, centre: complex, leftward: bool) -> None:
        shapes, labels, self._spots[name] = box.drawn(centre, leftward)
        self.scene.shapes += shapes
        self.scene.labels += labels

    def _label_links(self, lettering: Lettering) -> None:
        """Shares and side links are named wherever there is room."""
        for sender in self._network.components:
            for receiver, text in _link_names(self._network, sender).items():
                line, gap = self._plan.routes[sender, receiver], 3
                if receiver in self._tracks:
                    line, gap = along(self._tracks[receiver], np.linspace(0, 0.6, 9)).tolist(), 11
                if self._is_drawn((sender, receiver)):
                    lettering.add_if_clear(text, line, gap)

    def _shelve(self, boxes: Mapping[str, Box], lines: list[Line], room: complex) -> None:
        """Pools, stocks and the Moves of a floor have no place of their own."""
        if not boxes:
            return
        taken = [Rect(point, 0) for line in lines for point in dotted(line, 50).tolist()]
        taken += [self.scene.picture.rect] if self.scene.picture else []
        taken += [*self._plan.rooms.values(), *self._plan.shops]
        taken += [part.rect for part in self._spots.values()] + [t.rect for t in self.scene.labels]
        if room.imag > room.real:
            room = complex(
                room.real / LEGIBLE, 1e9
            )  # A phone scrolls down more easily than across.
        centres = shelved([box.size for box in boxes.values()], taken, room)
        for (name, box), centre in zip(boxes.items(), centres, strict=True):
            self._add_box(name, box, centre, False)


def _link_names(network: Network, sender: str) -> dict[str, str]:
    outputs, route = network.outputs[sender], getattr(network.components[sender], "route", None)
    names: dict[str, str] = {}
    if route and len(outputs) > 1 and (shares := route.fixed_shares(network.fork(sender))):
        names = {to: f"{100 * share:.3g}%" for to, share in zip(outputs, shares, strict=True)}
    for argument, to in network.sides[sender].items():
        if to not in outputs:
            names[to] = "gives up or balks" if to in names else _SIDE_NAMES[argument]
    return names


def _sized(spot: Spot, element: Element) -> Spot:
    """Riders are drawn small enough not to overlap when they are ``spacing`` apart."""
    motion = element.motion
    if motion is None or not motion.spacing or not motion.length:
        return spot
    apart = length(spot.track) * motion.spacing / motion.length
    return replace(spot, line=replace(spot.line, scale=min(max(apart / (2 * RADIUS + 2), 0.1), 1)))
