"""The layout of a model that gives no coordinates. A Shop is one box in it: a grid of stations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from flowmodel.engine.network import Network
from flowmodel.views.animation.drawing.geometry import Rect, between
from flowmodel.views.animation.drawing.shapes import LEGIBLE
from flowmodel.views.animation.layout.arrangement import Arrangement, Graph
from flowmodel.views.animation.layout.folded import fit, folded
from flowmodel.views.animation.layout.layered import layered

_QUEUE_GAP, _STATION_GAP = 18, 30 + 16j


def automatic(network: Network, sizes: Mapping[str, complex], room: complex) -> Arrangement:
    """Only a ``room`` that is taller than wide may be filled downward."""
    # No component's name is blank.
    grids = {" " * n: _grid(shop, sizes, room) for n, shop in enumerate(network.shops, 1)}
    graph = Graph(network, {name: shop for shop, (_, at) in grids.items() for name in at})
    outer = {**sizes, **{shop: size for shop, (size, _) in grids.items()}}
    plan = folded(layered(graph, outer, downward=False), outer, room)
    if room.imag > room.real:
        down = layered(graph, outer, downward=True)
        plan = max(plan, down, key=lambda option: _usable(option, outer, room))

    for shop, (size, offsets) in grids.items():
        plan.shops.append(Rect(plan.centres.pop(shop), size))
        plan.centres |= {name: plan.shops[-1].centre + at for name, at in offsets.items()}
    plan.routes = {link: plan.routes[stand_in] for link, stand_in in graph.standing_for.items()}
    for link in (link for link in network.links if link not in graph.standing_for):
        start, end = (Rect(plan.centres[name], sizes[name]) for name in link)
        plan.routes[link] = between([start.centre, end.centre], start, end)
        if link[0] != f"{link[1]} queue":
            plan.unseen.add(link)
    return plan


def _usable(plan: Arrangement, sizes: Mapping[str, complex], room: complex) -> float:
    """A picture that would be too small to read on a phone scrolls down instead."""
    return max(fit(plan, sizes, room), min(fit(plan, sizes, complex(room.real, 1e9)), LEGIBLE))


def _grid(
    stations: Sequence[str], sizes: Mapping[str, complex], room: complex
) -> tuple[complex, dict[str, complex]]:
    """A Shop's size, and each box's middle from its own. A Queue is on the left of its Process."""
    pairs = [(f"{station} queue", station) for station in stations]
    boxes = np.array([[sizes[name] for name in pair] for pair in pairs])

    def in_columns(count: int) -> tuple[complex, dict[str, complex]]:
        cells = np.pad(boxes, ((0, -len(pairs) % count), (0, 0))).reshape(-1, 2 * count)
        widths, heights = cells.real.max(axis=0), cells.imag.max(axis=1)
        rights = np.cumsum(widths + np.tile([_STATION_GAP.real, _QUEUE_GAP], count))
        bottoms = np.cumsum(heights + _STATION_GAP.imag)
        size = complex(rights[-1], bottoms[-1]) + _STATION_GAP
        middles = rights - widths / 2 + 1j * (bottoms - heights / 2)[:, None] - size / 2
        names = (name for pair in pairs for name in pair)
        return size, dict(zip(names, middles.ravel().tolist(), strict=False))

    options = list(map(in_columns, range(1, len(pairs) + 1)))
    if room.imag > room.real:
        # A phone scrolls down, so it takes as many columns as can be read.
        return [options[0], *(grid for grid in options if grid[0].real * LEGIBLE < room.real)][-1]
    # What comes before and after the Shop needs a quarter of the width.
    return min(
        options, key=lambda grid: max(grid[0].real / 0.75 / room.real, grid[0].imag / room.imag)
    )
