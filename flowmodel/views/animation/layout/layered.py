"""The automatic layout: layers in the direction of flow.

The steps are those of Gansner, Koutsofios, North and Vo, "A technique for drawing directed graphs":
choose layers, order each layer, place across the flow, and draw. It is worked out from left to
right, and mirrored in the diagonal to run downward.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from flowmodel.errors import ModelError
from flowmodel.views.animation.drawing.geometry import Line, curve, length, u_turn
from flowmodel.views.animation.layout.arrangement import Arrangement, Graph, Link
from flowmodel.views.animation.layout.crossings import ordered
from flowmodel.views.animation.layout.loops import ways_back

#: A coefficient for each of some unknowns, by their numbers.
Sum = Mapping[int, float]

#: How many layers the links may cross in all. The time that a layout takes grows with it.
_MOST_SPAN = 6_000
_LAYER_GAP, _BOX_GAP, _LINE_GAP, _TURN = 42, 18, 12, 15


def layered(graph: Graph, sizes: Mapping[str, complex], downward: bool) -> Arrangement:
    """Of the ways to turn loops back, the one that gives the shortest links."""
    face = _mirrored if downward else complex
    turned = {name: face(size) for name, size in sizes.items()}
    choices = [_Layers(graph, turned, backward) for backward in ways_back(graph)]
    plans = [layers.plan() for layers in choices if layers.span <= _MOST_SPAN]
    if not plans:
        raise ModelError(
            f"The model's {len(graph.links):,} links are too tangled to lay out. Give each "
            "component at=(x, y), or draw a smaller model."
        )
    best = min(plans, key=lambda plan: sum(map(length, plan.routes.values())))
    return Arrangement(
        {name: face(at) for name, at in best.centres.items()},
        {link: list(map(face, line)) for link, line in best.routes.items()},
    )


def _mirrored(point: complex) -> complex:
    return complex(point.imag, point.real)


class _Layers:
    """Each link is a chain of *stops*: its ends, and one in each layer that it passes.

    A link always leaves a box on the right and enters on the left. One that runs back therefore
    turns round in a gap, at a *hinge*, which is ordered with the next layer but takes no room.
    """

    def __init__(self, graph: Graph, sizes: Mapping[str, complex], backward: set[Link]) -> None:
        self._graph, self._backward = graph, backward
        self._numbers = {name: number for number, name in enumerate(graph.roles)}
        self._sizes = [sizes[name] for name in graph.roles]
        self._boxes = {self._numbers[name] for name, role in graph.roles.items() if role != "path"}
        self._hinges: set[int] = set()
        self._layers = self._shortest_layers()
        self.span = sum(
            abs(self._layers[self._numbers[a]] - self._layers[self._numbers[b]])
            for a, b in graph.links
        )

    def _weight(self, link: Link) -> int:
        """The main line is kept shortest and straightest."""
        sender, receiver = link
        outputs = self._graph.outputs[sender]
        if link in self._backward or receiver not in outputs:
            return 1
        return 16 if len(outputs) == len(self._graph.inputs[receiver]) == 1 else 4

    def _shortest_layers(self) -> list[int]:
        spans: list[tuple[Sum, float]] = []
        for link in self._graph.links:
            ends = link[::-1] if link in self._backward else link
            first, last = (self._numbers[name] for name in ends)
            if first != last:
                spans.append(({last: 1, first: -1}, self._weight(link)))
        found = _least_slack(len(self._sizes), spans, [(span, 1) for span, _ in spans])
        return [round(layer) + 1 for layer in found]

    def _stop(self, layer: int, is_hinge: bool = False) -> int:
        self._layers.append(layer)
        self._sizes.append(0)
        if is_hinge:
            self._hinges.add(len(self._layers) - 1)
        return len(self._layers) - 1

    def _chain(self, link: Link) -> list[int]:
        sender, receiver = (self._numbers[name] for name in link)
        start, end = self._layers[sender], self._layers[receiver]
        if start < end:
            return [sender, *map(self._stop, range(start + 1, end)), receiver]
        way_in = self._graph.inputs[link[0]][0], link[0]
        turns_out = sender in self._boxes or way_in not in self._backward
        turns_in = receiver in self._boxes
        return [
            sender,
            *[self._stop(start + 1, True) for _ in range(turns_out)],
            *map(self._stop, range(start - 1 + turns_out, end - turns_in, -1)),
            *[self._stop(end - 1, True) for _ in range(turns_in)],
            receiver,
        ]

    def plan(self) -> Arrangement:
        chains = {link: self._chain(link) for link in self._graph.links}
        steps = [step for chain in chains.values() for step in pairwise(chain)]
        columns = [
            [stop for stop in column if stop not in self._hinges]
            for column in ordered(self._layers, steps)
        ]
        self._ys = self._across(columns, chains)
        self._edges = self._along(columns, steps)
        self._turns: Counter[tuple[int, bool]] = Counter()
        # The tightest turns are drawn first, so that the wider ones go round them.
        by_height = sorted(chains, key=lambda link: np.ptp(self._ys[chains[link]]))
        routes = {link: self._line(chains[link]) for link in by_height}
        return Arrangement({name: self._centre(n) for name, n in self._numbers.items()}, routes)

    def _across(self, columns: list[list[int]], chains: Mapping[Link, list[int]]) -> np.ndarray:
        bends: list[tuple[Sum, float]] = []
        branches: dict[tuple[int, bool], list[int]] = defaultdict(list)
        for link, chain in chains.items():
            for a, b in pairwise(chain):
                passing = sum(
                    stop not in self._boxes and stop not in self._hinges for stop in (a, b)
                )
                bends.append(({a: 1, b: -1}, self._weight(link) + 6 * (passing == 2)))
            if self._weight(link) > 1 and chain[0] != chain[-1]:
                branches[chain[0], True].append(chain[1])
                branches[chain[-1], False].append(chain[-2])
        # Other things being equal, a fork or a junction lies midway between its branches.
        bends += [
            ({stop: 1} | dict.fromkeys(others, -1 / len(others)), 0.5)
            for (stop, _), others in branches.items()
            if len(others) > 1
        ]
        apart = [
            ({below: 1.0, above: -1.0}, self._clearance(above, below))
            for column in columns
            for above, below in pairwise(column)
        ]
        return _least_slack(len(self._layers), bends, apart)

    def _clearance(self, a: int, b: int) -> float:
        height = (self._sizes[a] + self._sizes[b]).imag / 2
        return height + (_BOX_GAP if height else _LINE_GAP)

    def _along(self, columns: list[list[int]], steps: Sequence[tuple[int, int]]) -> list[Line]:
        """The left and right of each layer. A gap is wider where links climb steeply or turn."""
        climbs, turns = np.zeros(len(columns)), np.zeros(len(columns))
        for a, b in steps:
            gap = min(self._layers[a], self._layers[b])
            if a in self._hinges:
                turns[gap] += 1
            elif b not in self._hinges:
                climbs[gap] = max(climbs[gap], abs(self._ys[a] - self._ys[b]))
        edges: list[Line] = []
        x = 0.0
        for column, climb, turn in zip(columns, climbs.tolist(), turns.tolist(), strict=True):
            width = max((self._sizes[stop].real for stop in column), default=0)
            edges.append([x, x + width])
            x += width + _LAYER_GAP + min(climb / 6, 60) + 10 * max(turn - 1, 0)
        return edges

    def _centre(self, stop: int) -> complex:
        return complex(sum(self._edges[self._layers[stop]]) / 2, self._ys[stop])

    def _way_out(self, stop: int, side: int, toward: int) -> Line:
        """From a stop to the edge of its layer. On a box, links fan out toward where they go."""
        start, size = self._centre(stop), self._sizes[stop]
        if stop in self._boxes:
            reach = max(size.imag / 2 - 14, 0)
            fan = np.tanh((self._ys[toward] - self._ys[stop]) / (4 * reach + 1))
            start += complex(side * size.real / 2, reach * fan)
        return [start, self._edges[self._layers[stop]][side > 0] + 1j * start.imag]

    def _line(self, chain: list[int]) -> Line:
        line: Line = []
        for before, after in pairwise(
            n for n, stop in enumerate(chain) if stop not in self._hinges
        ):
            a, b, layer = chain[before], chain[after], self._layers[chain[before]]
            side, is_turn = self._layers[chain[before + 1]] - layer, after > before + 1
            start, out = self._way_out(a, side, b)
            end, back = self._way_out(b, side if is_turn else -side, a)
            if is_turn:
                reach = side * (_TURN + 5 * self._turns[layer, side > 0])
                self._turns[layer, side > 0] += 1
                line += [start, *u_turn(out, back, reach), end]
            else:
                pull = (back - out).real / 2
                line += [start, *curve([out, out + pull, back - pull, back], 14), end]
        return line


def _least_slack(
    unknowns: int, costs: Sequence[tuple[Sum, float]], floors: Sequence[tuple[Sum, float]]
) -> np.ndarray:
    """Values from 0 up that keep each of ``floors`` at or above its number.

    They minimize the size of each of ``costs`` times its weight.
    """
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    rows = list(floors)
    for size, (terms, _) in enumerate(costs, unknowns):
        rows += [({size: 1} | {n: sign * c for n, c in terms.items()}, 0) for sign in (1, -1)]
    cells = [(-c, row, n) for row, (terms, _) in enumerate(rows) for n, c in terms.items()]
    if not cells:
        return np.zeros(unknowns)
    entries, *where = zip(*cells, strict=True)
    matrix: Any = coo_array((entries, tuple(where)), shape=(len(rows), unknowns + len(costs)))
    weights = [0.0] * unknowns + [weight for _, weight in costs]
    # The simplex method ends on a corner, where layers are whole and most links are straight.
    found = linprog(weights, matrix, [-floor for _, floor in rows], method="highs-ds")
    return np.asarray(found.x, float)[:unknowns]
