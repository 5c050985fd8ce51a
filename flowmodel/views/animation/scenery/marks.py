"""Puts the costumes and signs that hold at one moment in their places, as ``web/marks.js`` does."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter

from flowmodel.views.animation.drawing.geometry import along
from flowmodel.views.animation.drawing.shapes import SMALL_LINE, Imprint, Label, Shape
from flowmodel.views.animation.scenery.costumes import OWN_COLOR, OWN_NUMBER, Costume
from flowmodel.views.animation.scenery.scene import Scene
from flowmodel.views.animation.story.options import Colorings
from flowmodel.views.animation.story.readings import Reading
from flowmodel.views.animation.story.replay import Replay
from flowmodel.views.animation.story.replay_script import Event
from flowmodel.views.animation.story.waypoints import Waypoints

#: Where the members that an entity holds stand, from its middle.
BESIDE = (-15 + 6j, 15 + 6j, -15 - 9j)
_RINGS = (0, 1), (28, 6), (52, 11)
#: Where those who stand at one node are put, in turn, from the node.
PARKING = [radius * 1j ** (1 + 4 * n / count) for radius, count in _RINGS for n in range(count)]


@dataclass
class Figure:
    """An entity or a member, which glides when it changes place."""

    #: An entity's id, or a member's place and number.
    key: int | tuple[int, int]
    at: complex
    scale: float
    #: From ``at``, at a scale of 1.
    imprints: list[Imprint]
    #: Whether ``at`` moves on by itself, so that it must not lag.
    is_travelling: bool = False
    faces_left: bool = False
    #: The entity that it goes along with, if it is a member.
    companion: int = 0


@dataclass
class Marks:
    """From the bottom up."""

    bars: list[Shape] = field(default_factory=list)
    tiles: list[Imprint] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    badges: list[Imprint] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


def moments(replay: Replay, times: Iterable[float]) -> Iterator[tuple[float, int, list[Event]]]:
    """Each time, with the cursor after it and the events that then hold. They must be in order."""
    events, cursor = replay.script.events, 0
    holding: list[Event] = []
    for time in times:
        before, cursor = cursor, bisect_right(events, time, cursor, key=lambda event: event.time)
        holding = [event for event in holding + events[before:cursor] if event.until >= cursor]
        yield time, cursor, holding


def read(reading: Reading, time: float) -> float | None:
    return reading.values[max(bisect_right(reading.times, time) - 1, 0)] if reading.times else None


def whereabouts(way: Waypoints, time: float) -> tuple[complex, bool, bool]:
    """The point, whether it moves, and whether it last went left."""
    after = bisect_right(way, time, key=itemgetter(0))
    (start, *here), (end, *there) = way[max(after - 1, 0)], way[min(after, len(way) - 1)]
    share = (time - start) / (end - start) if end > start else 0
    faces_left = next((x > there[0] for _, x, _ in way[after::-1] if x != there[0]), False)
    return complex(*here) + (complex(*there) - complex(*here)) * share, end > start, faces_left


def placed(imprints: Iterable[Imprint], at: complex, scale: float) -> list[Imprint]:
    return [each._replace(at=at + each.at * scale, scale=each.scale * scale) for each in imprints]


class Marker:
    def __init__(
        self, replay: Replay, scene: Scene, costumes: Sequence[Costume | None], colorings: Colorings
    ) -> None:
        self._replay, self._scene, self._costumes = replay, scene, costumes
        self._attribute, self._colors = next(iter(colorings.items()), ("", {}))

    def marks(self, time: float, cursor: int, holding: list[Event]) -> Marks:
        self._time, self._marks = time, (marks := Marks())
        #: Who has which of the slots at a line, a node or an entity's side.
        self._slots: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
        self._hosts: dict[int, tuple[Figure, Costume]] = {}
        #: How far along each belt the next rider may be.
        self._limits: dict[int, float] = {}
        kinds = {
            e.entity: e.value
            for e in holding
            if e.action == "attribute" and e.state == self._attribute
        }
        piles: dict[Hashable, tuple[Figure, int]] = {}
        for event in sorted(holding, key=lambda event: (event.action == "member", event.turn)):
            if (costume := self._costumes[event.costume]) is None:
                continue
            seats = self._scene.spots[event.place].seats
            if costume.tiles:
                marks.tiles[:0] = placed(costume.tiles, seats.at(event.seat), seats.scale)
                marks.badges += placed(costume.badges, seats.at(event.seat), seats.scale)
            if not costume.stands:
                continue
            figure = self._figure(event, costume)
            if event.action != "member":
                # Those on one spot are drawn as the first of them, with their number.
                spot = round(figure.at.real / 1.5), round(figure.at.imag / 1.5)
                pile = event.entity if costume.stands == "floor" else spot
                first, size = piles.get(pile, (figure, 0))
                piles[pile] = first, size + event.size
                self._hosts[event.entity] = first, costume
                if first is not figure:
                    continue
                figure.imprints = self._own(costume.figure, event.entity, kinds.get(event.entity))
            marks.tiles += placed(costume.ground, figure.at, figure.scale)
            marks.figures.append(figure)
        for figure, size in piles.values():
            if size > 1 and figure.scale >= 0.5:
                figure.imprints.append(Imprint("tag", 8 + 11j, text=f"×{size}"))
        for place in range(len(self._scene.spots)):
            self._sign(place, cursor)
        return marks

    def _own(self, imprints: list[Imprint], entity: int, kind: str | None) -> list[Imprint]:
        color = self._colors.get(kind or "", "no kind") if self._colors else "kind 0"
        number = self._replay.entities[entity][2] or entity
        own = {OWN_COLOR: color, OWN_NUMBER: str(number) if number < 1000 else ""}
        return [
            i._replace(color=own.get(i.color, i.color), text=own.get(i.text, i.text))
            for i in imprints
        ]

    def _slot(self, shared: Hashable, taker: Hashable) -> int:
        slots = self._slots[shared]
        return slots.setdefault(taker, len(slots))

    def _figure(self, event: Event, costume: Costume) -> Figure:
        spot, stands = self._scene.spots[event.place], costume.stands
        key = (event.place, event.seat) if event.action == "member" else event.entity
        point, moves, left = (
            whereabouts(event.way, self._time) if stands == "floor" else (0j, False, False)
        )
        host, its = self._hosts.get(event.entity, (None, costume))
        is_escort = host is not None and its.stands == stands == "floor"
        if host and costume.beside and not moves and not is_escort:
            slot = self._slot(("beside", event.entity), key)
            if slot < len(BESIDE):
                at = host.at + BESIDE[slot] * host.scale
                return Figure(key, at, 0.75 * host.scale, costume.beside, True, False, event.entity)
        if stands == "floor":
            at = point * self._scene.floor_scale
            at += -costume.offset.conjugate() if left else costume.offset
            slot = 0 if moves else self._slot(("node", point), event.entity if is_escort else key)
            at, left = at + PARKING[slot % len(PARKING)], left and key != event.entity
            return Figure(key, at, costume.scale, costume.figure, moves, left)
        if stands == "track":
            return Figure(key, self._ride(event), spot.line.scale, costume.figure, True)
        cells = spot.seats if stands == "seat" else spot.line
        number = event.seat if stands == "seat" else self._slot(event.place, key)
        return Figure(key, cells.at(number), cells.scale, costume.figure)

    def _ride(self, event: Event) -> complex:
        motion, spot = self._replay.elements[event.place].motion, self._scene.spots[event.place]
        assert motion is not None
        whole = motion.length or 1
        if motion.stepped:
            return complex(along(spot.track, event.way / whole))
        ride, limit = event.way, self._limits.get(event.place)
        run = whereabouts(self._replay.odometers[event.place], self._time)[0].real
        far = min(run - ride.unhindered, whole) if limit is None else min(run - ride.boarded, limit)
        self._limits[event.place] = far - ride.room
        front, back = along(spot.track, [far / whole, (far - ride.room) / whole]).tolist()
        if not ride.has_own_length:
            return complex(front)
        self._marks.bars.append(
            Shape([back - 10j, front - 10j, front + 10j, back + 10j], "link", "paper")
        )
        return complex(front + back) / 2

    def _sign(self, place: int, cursor: int) -> None:
        replay, marks, spot = self._replay, self._marks, self._scene.spots[place]
        sign = replay.sign(place, cursor)
        wording = replay.wordings[sign.wording]
        for n, (text, color, counter) in enumerate(wording.lines):
            if spot.caption:
                text = f"{getattr(sign, counter):,} {text}" if counter else text
                at = spot.caption.at + 1j * n * SMALL_LINE
                marks.labels.append(
                    replace(spot.caption, text=text, at=at, color=color, bold=color != "muted")
                )
        for number in range(0, math.ceil(wording.level), spot.line.each):
            marks.tiles.append(Imprint("box", spot.line.at(number), spot.line.scale, "green"))
        if spot.percent and (utilization := replay.utilizations[place]):
            percent, (start, end) = read(utilization, self._time) or 0, spot.gauge
            marks.labels.append(replace(spot.percent, text=f"{percent:.0f}%"))
            marks.bars += [
                Shape([start, start + (end - start) * percent / 100], "accent", width=5)
            ] * (percent > 0)
