"""The layout on a floor: the boxes of each node stand together beside it, clear of the ways."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

import numpy as np

from flowmodel.views.animation.layout.geometry import Line, Rect, dotted, joined, stacked

#: How wide or high a floor is drawn at the least, in pixels.
_SMALLEST_SPAN = 560
_GAP, _CLEARANCE, _NODE_ROOM = 26, 16, 30
#: Sides before corners.
_DIRECTIONS = np.array([1, -1, 1j, -1j, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])


def beside_nodes(
    nodes: Mapping[str, complex],
    ways: Sequence[Line],
    groups: Mapping[str, Mapping[str, complex]],
) -> tuple[float, dict[str, complex]]:
    """Pixels to a unit of the floor, and each box's middle. ``groups`` has their sizes by node."""
    size = Rect.around(nodes.values()).size
    least = _SMALLEST_SPAN / (max(size.real, 1.5 * size.imag) or 1)
    tried = []
    for scale in (least * 1.25**step for step in range(8)):
        strain, centres = _placed(nodes, ways, groups, scale)
        tried.append((strain / len(groups) / 25 + 3 * math.log2(scale), scale, centres))
        if not strain:
            break
    return min(tried, key=lambda option: option[0])[1:]


def _placed(
    nodes: Mapping[str, complex],
    ways: Sequence[Line],
    groups: Mapping[str, Mapping[str, complex]],
    scale: float,
) -> tuple[float, dict[str, complex]]:
    """How far the groups had to stand off in all, and where the boxes are."""
    points = joined(dotted([end * scale for end in way], 20) for way in ways)
    middle = Rect.around(nodes.values()).centre * scale
    taken = [Rect(at * scale, 2 * (_NODE_ROOM - _CLEARANCE) * (1 + 1j)) for at in nodes.values()]
    taken += [Rect(point, 0) for point in np.unique(np.round(points / 8) * 8).tolist()]
    fixed, boxes, strain, centres = stacked(taken), list[Rect](), 0.0, {}
    for node in sorted(groups, key=lambda node: -len(groups[node])):
        at, placed = nodes[node] * scale, stacked(boxes)
        obstacles = Rect(np.append(fixed.centre, placed.centre), np.append(fixed.size, placed.size))  # type: ignore[arg-type]
        options = []
        for rank, (size, offsets) in enumerate(_arrangements(list(groups[node].values()))):
            further, centre = _clear_spot(at, size, obstacles, at - middle)
            options.append((further + 30 * rank, further, Rect(centre, size), offsets))
        _, further, rect, offsets = min(options, key=lambda option: option[0])
        strain += further
        boxes.append(rect)
        centres.update(
            {name: rect.centre + d for name, d in zip(groups[node], offsets, strict=True)}
        )
    return strain, centres


def _arrangements(sizes: Sequence[complex]) -> Iterator[tuple[complex, Line]]:
    """In a row and in a column: the size of the whole, and each box's middle from its middle."""
    for axis in (1, 1j):
        lengths = [(size / axis).real for size in sizes]
        ends = list(accumulate(length + _GAP for length in lengths))
        whole = ends[-1] - _GAP
        offsets = [axis * (e - _GAP - (n + whole) / 2) for e, n in zip(ends, lengths, strict=True)]
        corners = (
            p for at, size in zip(offsets, sizes, strict=True) for p in Rect(at, size).corners
        )
        yield Rect.around(corners).size, offsets


def _clear_spot(
    at: complex, size: complex, obstacles: Rect, outward: complex
) -> tuple[int, complex]:
    """The nearest place beside a point, on the outer side if there is a choice."""
    covered = Rect(obstacles.centre, obstacles.size + size).grown(_CLEARANCE - 1)
    order = np.argsort(-(_DIRECTIONS * np.conj(outward + 1j)).real / abs(_DIRECTIONS) ** 3)
    directions, further = _DIRECTIONS[order], 0
    while True:
        reach = size / 2 + (_NODE_ROOM + further) * (1 + 1j)
        ring = at + directions.real * reach.real + 1j * directions.imag * reach.imag
        if len(clear := ring[~covered.holds(ring[:, None]).any(axis=1)]):
            return further, complex(clear[0])
        further += 20 + further // 4
