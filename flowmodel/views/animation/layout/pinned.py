"""The layout of a model that gives coordinates, with ``at=`` or the ends of its Paths.

The coordinates are scaled alike in x and y until the boxes fit. A component with none stands at
the ends of its Paths, or else where the automatic layout puts it beside its neighbours.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import count

import numpy as np

from flowmodel.engine.network import Network
from flowmodel.views.animation.drawing.geometry import (
    Line,
    Rect,
    between,
    dotted,
    joined,
    length,
    stacked,
    unit,
)
from flowmodel.views.animation.layout.arrangement import Arrangement, Graph
from flowmodel.views.animation.layout.layered import layered
from flowmodel.views.animation.layout.link_lines import rects_of, routed

_SMALLEST_SPAN = 200
_SHORTEST_PATH = 30
_CLEARANCE = 22


def given_ends(network: Network) -> dict[str, Line]:
    return {
        name: list(node.motion.ends)
        for name, node in network.components.items()
        if node.motion and node.motion.ends and node.motion.length
    }


def has_coordinates(network: Network) -> bool:
    return bool(given_ends(network)) or any(node.point for node in network.components.values())


def pinned(network: Network, sizes: Mapping[str, complex]) -> Arrangement:
    site = _Site(network, sizes)
    scale = min((site.first_scale * 1.12**n for n in range(40)), key=site.cost)
    centres = site.spread(site.centres(scale), scale)
    fixed = site.paths(centres, scale)
    return Arrangement(
        centres, routed(rects_of(network, sizes, centres), network.links, fixed), fixed
    )


class _Site:
    def __init__(self, network: Network, sizes: Mapping[str, complex]) -> None:
        self._network, self._sizes = network, sizes
        self._ends = given_ends(network)
        self._names = [name for name in network.components if name not in self._ends]
        self._at = {
            name: complex(*at) for name in self._names if (at := network.components[name].point)
        }
        given = [*self._at.values(), *(end for ends in self._ends.values() for end in ends)]
        size = Rect.around(given).size
        self.first_scale = _SMALLEST_SPAN / (max(size.real, size.imag) or 1)
        self._anchored = self._anchors(self.first_scale)
        self._free = [name for name in self._names if name not in self._anchored]
        self._guide = self._best_guide() if self._free else self._anchored
        self._pull = self._pull_of_anchors()

    def _anchors(self, scale: float) -> dict[str, complex]:
        """The components whose place follows straight from the coordinates."""
        ins: dict[str, list[Line]] = {name: [] for name in self._network.components}
        outs: dict[str, list[Line]] = {name: [] for name in self._network.components}
        for sender, receiver in self._network.links:
            if sender in self._ends:
                ins[receiver].append([end * scale for end in self._ends[sender][::-1]])
            if receiver in self._ends:
                outs[sender].append([end * scale for end in self._ends[receiver]])
        anchors = {name: at * scale for name, at in self._at.items()}
        for name in self._names:
            if name not in anchors and (ins[name] or outs[name]):
                anchors[name] = _at_ends(ins[name], outs[name], self._sizes[name])
        return anchors

    def _best_guide(self) -> dict[str, complex]:
        """The automatic layout, in the direction of flow that the coordinates suggest."""
        graph = Graph(self._network, {})
        plans = [layered(graph, self._sizes, downward) for downward in (False, True)]
        guides = [{n: s * at for n, at in p.centres.items()} for s in (1, -1) for p in plans]
        given = np.array(list(self._anchored.values()))

        def likeness(guide: Mapping[str, complex]) -> float:
            guessed = np.array([guide[name] for name in self._anchored])
            guessed -= guessed.mean()
            return round(np.vdot(guessed, given).real / (float(np.linalg.norm(guessed)) or 1), 3)  # type: ignore[no-any-return]

        return max(guides, key=likeness)

    def _pull_of_anchors(self) -> np.ndarray:
        """How far each free component follows each anchor, if every link were a spring."""
        numbers = {name: n for n, name in enumerate([*self._free, *self._anchored])}
        springs, free = np.zeros((len(numbers), len(numbers))), len(self._free)
        # A faint spring to every anchor holds a part that is linked to none.
        springs[:free, free:] = 1e-6
        for a, b in self._network.links:
            if a in numbers and b in numbers:
                springs[numbers[a], numbers[b]] = springs[numbers[b], numbers[a]] = 1
        balance = np.diag(springs.sum(axis=1)) - springs
        return np.linalg.solve(balance[:free, :free], springs[:free, free:])

    def centres(self, scale: float) -> dict[str, complex]:
        anchors = self._anchors(scale)
        moves = self._pull @ np.array([at - self._guide[name] for name, at in anchors.items()])
        free = zip(self._free, moves.tolist(), strict=True)
        return anchors | {name: self._guide[name] + move for name, move in free}

    def paths(self, centres: Mapping[str, complex], scale: float) -> dict[str, Line]:
        """Each Path with ends, less what the boxes at those ends cover."""
        lines, all_ends = {}, list(self._ends.values())
        for name, ends in self._ends.items():
            line = [end * scale for end in ends]
            if ends[::-1] in all_ends:
                # The way there and the way back get a lane each.
                line = [point + 11j * unit(line[1] - line[0]) for point in line]
            neighbours = self._network.inputs[name][0], self._network.outputs[name][0]
            start, end = (
                Rect(centres[n], self._sizes[n]) if self._is_box(n) else Rect(0, 0)
                for n in neighbours
            )
            lines[name] = between(line, start, end)
        return lines

    def _is_box(self, name: str) -> bool:
        return self._network.components[name].role != "path"

    def cost(self, scale: float) -> float:
        """What is wrong with a scale: clashes above all, and then sheer size."""
        centres = self.centres(scale)
        at = np.array(list(centres.values()))
        sizes = np.array([self._sizes[name] for name in centres])
        apart, room = at[:, None] - at, (sizes[:, None] + sizes) / 2 + _CLEARANCE * (1 + 1j)
        clashes = np.triu((abs(apart.real) < room.real) & (abs(apart.imag) < room.imag), 1)
        held = np.array([name in self._anchored for name in centres])
        cost = 10 * clashes[held][:, held].sum() + 0.6 * clashes.sum()
        paths = self.paths(centres, scale)
        cost += 1.5 * sum(length(line) < _SHORTEST_PATH for line in paths.values())
        points = joined(np.linspace(a, b, 40)[1:-1] for a, b in paths.values())
        cost += sum(Rect(centres[n], self._sizes[n]).holds(points).any() for n in self._anchored)
        return float(cost + math.log2(scale))

    def spread(self, centres: Mapping[str, complex], scale: float) -> dict[str, complex]:
        """Move any box that lies on another, or on a Path, to the nearest clear spot."""
        paths = {name: dotted(line) for name, line in self.paths(centres, scale).items()}
        placed: dict[str, Rect] = {}
        for name, wanted in centres.items():
            own = [*self._network.inputs[name], *self._network.outputs[name]]
            points = joined(p for n, p in paths.items() if n not in own and name not in self._at)
            rect = Rect(wanted, self._sizes[name])
            others = stacked([*placed.values(), *(Rect(point, 0) for point in points[::3])])
            covered = Rect(others.centre, others.size + rect.size)
            if name not in self._anchored or covered.holds(wanted).any():
                rect = Rect(_nearest_outside(covered.grown(_CLEARANCE), wanted), rect.size)
            placed[name] = rect
        return {name: rect.centre for name, rect in placed.items()}


def _nearest_outside(rects: Rect, wanted: complex) -> complex:
    """Tries ever wider rings of points."""
    for radius in count(0, 12):
        ring = wanted + radius * 1j ** np.linspace(0, 4, 32, endpoint=False)
        if len(clear := ring[~rects.holds(ring[:, None]).any(axis=1)]):
            break
    return complex(clear[0])


def _at_ends(ins: list[Line], outs: list[Line], size: complex) -> complex:
    """The place of a box, given Paths that each run from their end at the box to the other."""
    sides = [complex(np.mean([line[0] for line in lines])) for lines in (ins, outs) if lines]
    middle = sum(sides) / len(sides)
    lines = ins + outs
    away = -sum(unit(far - near) for near, far in lines) / len(lines)
    if len(sides) == 2 or abs(away) < 0.1:
        return middle
    # With Paths on one side only, the box stands just beyond their ends.
    gap = 0 if all(abs(near - middle) < 1 for near, _ in lines) else _CLEARANCE
    if abs(away.real) > abs(away.imag):
        return middle + math.copysign(size.real / 2 + gap, away.real)
    return middle + 1j * math.copysign(size.imag / 2 + gap, away.imag)
