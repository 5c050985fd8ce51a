"""The layout on a floor: the boxes of each node share a room beside it, clear of the ways."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from flowmodel.views.animation.drawing.geometry import Line, Rect, dotted, joined, stacked

#: The height of a room's name.
HEADING = 13
#: How wide or high a floor is drawn at the least, in pixels.
_SMALLEST_SPAN = 260
_GAP, _WALL, _CLEARANCE, _NODE_ROOM = 18, 7, 12, 42
#: How many pixels a room will stand off from its node to halve the size of the picture.
_WORTH_OF_SPACE = 400
#: How far a room may slide along the side that faces its node, as a share of the most.
_SLIDES = np.array([0, 0.3, -0.3, 0.6, -0.6, 1, -1])
_DIRECTIONS = np.concatenate([side * (1 + 1j * _SLIDES) for side in (1j, -1j, 1, -1)])


@dataclass(frozen=True)
class Room:
    rect: Rect
    #: The middle of each box, from the room's.
    offsets: dict[str, complex]
    #: How badly it is placed, in pixels.
    strain: float = 0


def beside_nodes(
    nodes: Mapping[str, complex],
    ways: Sequence[Line],
    groups: Mapping[str, Mapping[str, complex]],
    extent: Rect,
    screen: complex,
) -> tuple[float, dict[str, Room]]:
    """Pixels to a unit of the floor, and the room at each node. ``groups`` has its boxes' sizes."""
    least = _SMALLEST_SPAN / (max(extent.size.real, extent.size.imag) or 1)
    tried: list[tuple[float, float, dict[str, Room]]] = []
    for scale in (least * 1.2**step for step in range(24)):
        floor = Rect(extent.centre * scale, extent.size * scale).grown(_NODE_ROOM)
        rooms = _rooms(nodes, ways, groups, scale, floor, screen)
        whole = _around([floor, *(room.rect for room in rooms.values())])
        strain = sum(room.strain for room in rooms.values()) / len(rooms)
        # A larger floor is worth somewhat smaller boxes.
        cost = 3 * strain + _bulk(whole.size, screen) - 0.3 * _WORTH_OF_SPACE * math.log2(scale)
        tried.append((cost, scale, rooms))
        if len(tried) > 3 and cost > tried[-2][0] > tried[-3][0]:
            break
    return min(tried, key=lambda option: option[0])[1:]


def _around(rects: Sequence[Rect]) -> Rect:
    return Rect.around(corner for rect in rects for corner in rect.corners)


def _bulk(size: Any, screen: complex) -> Any:
    """What a picture's size costs. Both sides count, so that a gain on either is noticed."""
    sides = (size.real / screen.real) ** 6 + (size.imag / screen.imag) ** 6
    return _WORTH_OF_SPACE * np.log2(sides + 0.2) / 6


def _rooms(
    nodes: Mapping[str, complex],
    ways: Sequence[Line],
    groups: Mapping[str, Mapping[str, complex]],
    scale: float,
    floor: Rect,
    screen: complex,
) -> dict[str, Room]:
    """The largest choose first, and then each chooses again, knowing where the others are."""
    points = joined(dotted([end * scale for end in way], 20) for way in ways)
    points = np.unique(np.round(np.append(points, [at * scale for at in nodes.values()]) / 4) * 4)
    rooms: dict[str, Room] = {}
    for node in 2 * sorted(groups, key=lambda node: -len(groups[node])):
        rooms.pop(node, None)
        others = [room.rect for room in rooms.values()]
        taken, whole = stacked(others), _around([floor, *others])
        sizes: Any = np.append(np.full(len(points), 28 + 28j), taken.size)
        obstacles = Rect(np.append(points, taken.centre), sizes)  # type: ignore[arg-type]
        options = (
            _placed(room, nodes[node] * scale, obstacles, whole, screen)
            for room in _arrangements(groups[node], node not in groups[node])
        )
        rooms[node] = min(options, key=lambda option: option[0])[1]
    return rooms


def _arrangements(sizes: Mapping[str, complex], is_named: bool) -> Iterator[Room]:
    """In a row, in a column, and if they are many in rows that wind down."""
    names, heading = list(sizes), 1j * HEADING * is_named
    across = len(names), 1, math.ceil(math.sqrt(len(names))) if len(names) > 3 else 1
    for count in dict.fromkeys(across):
        top, centres = 0.0, {}
        for number, first in enumerate(range(0, len(names), count)):
            row = names[first : first + count][:: -1 if number % 2 else 1]
            height = max(sizes[name].imag for name in row)
            left = -sum(sizes[name].real + _GAP for name in row) / 2
            for name in row:
                centres[name] = complex(left + (sizes[name].real + _GAP) / 2, top + height / 2)
                left += sizes[name].real + _GAP
            top += height + _GAP
        inside = _around([Rect(centres[name], sizes[name]) for name in names]).grown(_WALL)
        offsets = {name: at - inside.centre + heading / 2 for name, at in centres.items()}
        yield Room(Rect(0, inside.size + heading), offsets)


def _placed(
    room: Room, node: complex, obstacles: Rect, whole: Rect, screen: complex
) -> tuple[float, Room]:
    """The best of the nearest clear places, and its cost."""
    size, (low, high), further = room.rect.size, whole.corners, 0
    while True:
        reach = size / 2 + (_NODE_ROOM + further) * (1 + 1j)
        ring = node + _DIRECTIONS.real * reach.real + 1j * _DIRECTIONS.imag * reach.imag
        covered: Any = Rect(obstacles.centre, obstacles.size + size).grown(_CLEARANCE - 1)
        near = Rect(covered.centre, covered.size + 2 * reach).holds(node)
        clear = ~Rect(covered.centre[near], covered.size[near]).holds(ring[:, None]).any(axis=1)
        if clear.any():
            break
        further += 14 + further // 3
    first, last = ring - size / 2, ring + size / 2
    width = np.maximum(last.real, high.real) - np.minimum(first.real, low.real)
    height = np.maximum(last.imag, high.imag) - np.minimum(first.imag, low.imag)
    strains = further + 30 * np.tile(_SLIDES, 4) ** 2
    costs = np.where(clear, strains + _bulk(width + 1j * height, screen), np.inf)
    best = np.argmin(costs)
    return costs[best], Room(Rect(complex(ring[best]), size), room.offsets, strains[best])
