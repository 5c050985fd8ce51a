"""What is drawn over the diagram at one moment. ``web/marks.js`` draws the same for the page."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from flowmodel.views.animation.boxes import Spot
from flowmodel.views.animation.elements import Element
from flowmodel.views.animation.events import Event
from flowmodel.views.animation.frame import Frame, Occupant, View
from flowmodel.views.animation.layout.geometry import along
from flowmodel.views.animation.looks import Label, Shape, wrapped
from flowmodel.views.animation.replay import Replay
from flowmodel.views.animation.scene import Scene
from flowmodel.views.animation.sprites import ICONS
from flowmodel.views.animation.travellers import Travellers

#: Where the members that an entity holds stand, from its middle.
BESIDE = (-15 + 6j, 15 + 6j, -15 - 9j)
#: Where a server's icon is, from the middle of its tile.
ABOVE = -29j
#: Riders that are closer together than this are drawn as one pile.
PILE_WIDTH = 1.5
ICON_COLORS = {"serving": "accent", "down": "alarm", "off duty": "road"}


class Stamp(NamedTuple):
    #: The name of a sprite, or an emoji.
    sprite: str
    at: complex = 0
    scale: float = 1
    color: str = "ink"
    text: str = ""
    is_mirrored: bool = False


@dataclass
class Figure:
    """An entity or a member, which glides when it changes place."""

    #: An entity's id, or a member's place and number.
    key: int | tuple[int, int]
    at: complex
    scale: float
    #: From ``at``, at a scale of 1.
    stamps: list[Stamp]
    #: The entity that it goes along with, if it is a member.
    companion: int = 0
    #: Whether ``at`` moves on by itself, so that it must not lag.
    is_travelling: bool = False


@dataclass
class Marks:
    """From the bottom up."""

    bars: list[Shape] = field(default_factory=list)
    tiles: list[Stamp] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    badges: list[Stamp] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


class Marker:
    """Entities take their colour from the first attribute that has only a few values."""

    def __init__(self, replay: Replay, scene: Scene) -> None:
        self._elements, self._scene, entities = replay.elements, scene, replay.entities
        self._rows = {entity: row for row, entity in enumerate(entities.ids)}
        self._entities = entities
        self._attribute, self._kinds = next(iter(replay.kinds.items()), ("", []))

    def marks(self, frame: Frame) -> Marks:
        self._frame, self._marks = frame, Marks()
        each = list(zip(self._elements, self._scene.spots, frame.views, strict=True))
        self._travellers = Travellers(self._elements, frame, self._scene.floor_scale)
        for element, spot, view in each:
            (self._riders if element.motion else self._occupants)(element, spot, view)
            self._words(element, spot, view)
        self._hosts = {figure.key: (figure, list(BESIDE)) for figure in self._marks.figures}
        for element, spot, view in each:
            for member in view.members[:: spot.seats.each]:
                self._member(element, spot, member)
        return self._marks

    def _occupants(self, element: Element, spot: Spot, view: View) -> None:
        line, rank = spot.line, 0
        for occupant, *others in view.groups:
            if found := self._travellers.entities.get(occupant.event.entity):
                self._entity(occupant, found.at, 1).is_travelling = found.is_moving
                continue
            if (seat := occupant.event.seat) >= 0:
                self._entity(
                    occupant,
                    spot.seats.at(seat),
                    spot.seats.scale,
                    sum(o.event.size for o in others),
                )
                continue
            if rank % line.each == 0:
                self._entity(occupant, line.at(rank), line.scale)
            rank += 1
        for number in range(0, math.ceil(view.figures["level"]), line.each):
            self._marks.tiles.append(Stamp("box", line.at(number), line.scale, "green"))

    def _riders(self, element: Element, spot: Spot, view: View) -> None:
        """Riders on one spot are drawn as the first, with the number of the others."""
        length = element.motion.length if element.motion else 0
        points = along(spot.track, [o.position / (length or 1) for o in view.occupants]).tolist()
        piles: list[tuple[complex, list[Occupant]]] = []
        for occupant, at in zip(view.occupants, points, strict=True):
            if not piles or abs(at - piles[-1][0]) >= PILE_WIDTH:
                piles.append((at, []))
            piles[-1][1].append(occupant)
        for at, (first, *others) in reversed(piles):
            self._entity(first, at, spot.line.scale).is_travelling = True
            if others and at in (piles[0][0], piles[-1][0]):
                more = sum(other.event.size for other in others)
                self._marks.badges.append(Stamp("tag", at - 17j, text=f"+{more}"))

    def _entity(self, occupant: Occupant, at: complex, scale: float, more: int = 0) -> Figure:
        event, row = occupant.event, self._rows[occupant.event.entity]
        icon, parent = self._elements[self._entities.sources[row]].icon, self._entities.parents[row]
        kind = self._frame.attributes.get((event.entity, self._attribute))
        color = f"kind {self._kinds.index(kind)}" if kind in self._kinds else "no kind"
        color = color if self._kinds else "kind 0"
        if (size := event.size + more) > 1:
            stamps = [
                Stamp(icon or "batch", color=color),
                Stamp("tag", 7 + 10j, 0.85, text=f"×{size}"),
            ]
        elif icon:
            stamps = [Stamp(icon, color=color), *[Stamp("piece", 7 + 7j, 0.45)] * bool(parent)]
        else:
            number = parent or event.entity
            text = str(number) if number < 1000 and scale >= 0.7 else ""
            stamps = [Stamp("piece" if parent else "disc", color=color, text=text)]
        if icon and icon not in ICONS and self._kinds:
            stamps.append(Stamp("disc", -8 + 8j, 0.5, color))  # An emoji takes no colour.
        if event.tag:
            stamps.append(Stamp("tag", 7 + 10j, 0.85, text=event.tag))
        if event.state == "interrupted":
            stamps.append(Stamp("interrupted", 8 - 8j))
        if occupant.cause:
            self._marks.tiles.append(Stamp("waiting", at, scale))
        self._marks.figures.append(Figure(event.entity, at, scale, stamps))
        return self._marks.figures[-1]

    def _member(self, element: Element, spot: Spot, member: Event) -> None:
        marks, at, scale = self._marks, spot.seats.at(member.seat), spot.seats.scale
        color = ICON_COLORS.get(member.state, "staff")
        marks.tiles.insert(0, Stamp(member.state, at, scale))
        if member.state == "down":
            marks.badges.append(Stamp("broken", at + (14 - 14j) * scale, scale))
        if member.tag:
            marks.badges.append(Stamp("overtime", at - (14 + 14j) * scale, scale))
        if element.kind != "pool":
            if element.icon:
                marks.tiles.append(Stamp(element.icon, at + ABOVE * scale, 1.1 * scale, color))
            return
        icon, key = element.icon or "person", (member.place, member.seat)
        host, room = self._hosts.get(member.entity, (None, []))
        if found := self._travellers.members.get(key):
            stamp = Stamp(icon, color=color, is_mirrored=found.faces_left)
            marks.figures.append(Figure(key, found.at, 1.4, [stamp], 0, found.is_moving))
            marks.tiles.append(Stamp(icon, at, scale, "blue"))
            if member.state == "blocked":
                marks.tiles.append(Stamp("waiting", found.at, 1.5))
        elif host and room:
            stamps = [Stamp("halo"), Stamp(icon, 0, 0.85, "staff")]
            beside = host.at + room.pop(0) * host.scale
            marks.figures.append(
                Figure(key, beside, 0.75 * host.scale, stamps, member.entity, True)
            )
            marks.tiles.append(Stamp(icon, at, scale, "blue"))
        else:
            marks.figures.append(Figure(key, at, scale, [Stamp(icon, color=color)]))

    def _words(self, element: Element, spot: Spot, view: View) -> None:
        labels = self._marks.labels
        if spot.caption:
            labels.append(replace(spot.caption, text=caption(element, view)))
        if spot.status:
            text, color = status(element, view)
            labels.append(replace(spot.status, text=text, color=color, bold=True))
        if spot.percent:
            share, (start, end) = view.utilization(self._frame.time), spot.gauge
            labels.append(replace(spot.percent, text=f"{math.floor(100 * share + 0.5)}%"))
            if share:
                self._marks.bars.append(
                    Shape([start, start + (end - start) * share], "accent", width=5)
                )


def caption(element: Element, view: View) -> str:
    figures = view.figures
    if element.servers and not figures["on_duty"]:
        return "off duty"
    text = element.caption.format_map({name: f"{n:,.10g}" for name, n in figures.items()})
    return text + (f" · {view.lost:,} lost" if view.lost else "")


def status(element: Element, view: View) -> tuple[str, str]:
    """The one thing that a reader most needs to know, and its colour."""
    if down := sum(member.state == "down" for member in view.members):
        return f"{down:,} down", "alarm"
    if sign := view.notes.get("show"):
        return wrapped(str(sign), 26)[0], "ink"
    count = view.figures["count"]
    for cause, waiting in view.waiting[:1]:
        is_told = waiting == count and "{count}" in element.caption
        return f"{'' if is_told else f'{waiting:,} '}waiting for {cause}", "waiting ink"
    if late := sum(bool(member.tag) for member in view.members):
        return f"{late:,} on overtime", "late"
    if count > (units := len(view.groups)):
        return f"{count:,} in {units:,} batch{'es' * (units > 1)}", "muted"
    return "", "muted"
