"""Lines for the links between components whose places are already settled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from flowmodel.engine.network import Network
from flowmodel.views.animation.drawing.geometry import (
    Line,
    Points,
    Rect,
    between,
    curve,
    dotted,
    length,
    stacked,
    unit,
)
from flowmodel.views.animation.layout.arrangement import Link

_BOWS = (40, 80, 130, 190, 260)


def rects_of(
    network: Network, sizes: Mapping[str, complex], centres: Mapping[str, complex]
) -> dict[str, Rect]:
    """Links end at the border of a box, and at the middle of a Path."""
    return {
        name: Rect(at, 0 if network.components[name].role == "path" else sizes[name])
        for name, at in centres.items()
    }


def routed(
    rects: Mapping[str, Rect], links: Iterable[Link], fixed: Mapping[str, Line]
) -> dict[Link, Line]:
    """Each link is straight if it can be, and else bows round boxes and other lines."""
    taken = {cell for line in fixed.values() for cell in _cells(dotted(line))}
    routes = {}
    for link in links:
        sender, receiver = link
        start = Rect(fixed[sender][-1], 0) if sender in fixed else rects[sender]
        end = Rect(fixed[receiver][0], 0) if receiver in fixed else rects[receiver]
        others = stacked(rect for name, rect in rects.items() if name not in link).grown(7)
        lines = _loops(start) if sender == receiver else _bows(start.centre, end.centre)
        tried: list[tuple[float, int, Line]] = []
        for line in lines:
            shown = between(line, start, end)
            trouble = _trouble(shown, others, taken)
            tried.append((trouble + length(shown) / 40, len(tried), shown))
            if not trouble:
                break
        routes[link] = min(tried)[2]
        taken.update(_cells(dotted(routes[link])))
    return routes


def _bows(start: complex, end: complex) -> Iterator[Line]:
    yield [start, end]
    across, inward = 1j * unit(end - start), (end - start) / 6
    for bow in _BOWS:
        for side in (across * bow, -across * bow):
            yield curve([start, start + inward + side, end - inward + side, end], 24)


def _loops(rect: Rect) -> Iterator[Line]:
    for side in (-1j, 1j):
        out, middle = side * (rect.size.imag * 0.7 + 36), rect.centre
        yield curve([middle, middle + out + 60, middle + out - 60, middle], 24)


def _cells(points: Points) -> list[complex]:
    return list(np.round(points / 10).tolist())


def _trouble(line: Line, boxes: Rect, taken: set[complex]) -> float:
    """Crossing a line is no trouble, but running along one is, and crossing a box is worse."""
    points = dotted(line)[2:-2]
    covered = int(boxes.holds(points[:: len(points) // 200 + 1, None]).sum())
    return 3 * covered + max(sum(cell in taken for cell in _cells(points)) - 4, 0)
