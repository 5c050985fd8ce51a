"""The course that a trip takes between two nodes. Nodes and ways go by number here."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from array import array
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

#: Routes whose times differ by less than this share are equally quick.
_ROUNDING = 1e-12
#: How many courses and trees are remembered. Each tree has an entry for each node.
_MOST_COURSES, _MOST_TREE_ENTRIES = 100_000, 20_000_000
#: Routes are looked up at this many speeds for each doubling of the speed.
_RUNGS = 8


class Arc(NamedTuple):
    """A way in one direction, or with ``way`` -1, a line across a floor that has none."""

    tail: int
    head: int
    way: int
    length: float
    limit: float = math.inf
    #: Whether it has a capacity.
    narrow: bool = False


class Course:
    """Arcs end to end. Its n-th node is ``marks[n]`` along, at the tail of its n-th arc."""

    __slots__ = ("arcs", "least_limit", "marks", "narrow_ways", "nodes", "stops")

    def __init__(self, arcs: Sequence[Arc], plain: bool = True) -> None:
        tails, heads, ways, lengths, limits, narrow = zip(*arcs, strict=True)
        self.arcs, self.nodes = arcs, (tails[0], *heads)
        self.marks, self.least_limit = [0.0, *accumulate(lengths)], min(limits)
        #: For each arc: its way if that has a capacity, and the next node at which such a way
        #: begins or ends, or else the last node.
        self.narrow_ways: list[int | None] = [None] * len(arcs)
        self.stops = [len(arcs)] * len(arcs)
        for n in () if plain else reversed(range(len(arcs))):
            self.narrow_ways[n] = ways[n] if narrow[n] else None
            if n + 1 < len(arcs):
                self.stops[n] = n + 1 if narrow[n] or narrow[n + 1] else self.stops[n + 1]


class Courses(ABC):
    """Finds each course once."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._courses: dict[tuple[int, int, float], Course] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_courses": {}}

    @abstractmethod
    def distances_to(self, node: int) -> Sequence[float]:
        """From each node, by the shortest route; infinite where there is none."""

    @abstractmethod
    def _find(self, start: int, end: int, speed: float) -> Course: ...

    def between(self, start: int, end: int, speed: float) -> Course | None:
        """The quickest course at this speed between two different nodes, if there is one."""
        return self._known(start, end, 0.0)

    def _known(self, start: int, end: int, speed: float) -> Course | None:
        course = self._courses.get((start, end, speed))
        if course is None and self.distances_to(end)[start] < math.inf:
            if len(self._courses) >= _MOST_COURSES:
                self._courses.clear()
            course = self._courses[start, end, speed] = self._find(start, end, speed)
        return course


class Direct(Courses):
    """By a from-to table, or else in straight lines between points."""

    def __init__(
        self,
        size: int,
        table: Mapping[tuple[int, int], float],
        points: Sequence[tuple[float, float]],
    ) -> None:
        super().__init__(size)
        self._table, self._points = table, points
        self._columns: dict[int, Sequence[float]] = {}

    def distances_to(self, node: int) -> Sequence[float]:
        if node not in self._columns:
            if self._table:
                column = [self._table.get((start, node), math.inf) for start in range(self.size)]
            else:
                column = [math.dist(point, self._points[node]) for point in self._points]
            column[node] = 0.0
            self._columns[node] = array("d", column)
        return self._columns[node]

    def _find(self, start: int, end: int, speed: float) -> Course:
        return Course([Arc(start, end, -1, self.distances_to(end)[start])])


class _Tree(NamedTuple):
    """For each node: how far it is from the root, and the arc to take."""

    costs: Sequence[float]
    arcs: Sequence[int]


class OverWays(Courses):
    """By Dijkstra's algorithm, run backwards once from each destination."""

    def __init__(self, size: int, arcs: Sequence[Arc]) -> None:
        super().__init__(size)
        self._arcs = arcs
        columns = list(map(np.array, zip(*arcs, strict=True)))
        self._tails, self._heads, _, self._lengths, self._limits, narrow = columns
        self._distinct_limits: list[float] = np.unique(self._limits).tolist()
        self._least_limit = self._distinct_limits[0]
        self._plain = self._least_limit == math.inf and not narrow.any()
        self._trees: dict[tuple[int, float], _Tree] = {}

    def distances_to(self, node: int) -> Sequence[float]:
        return (self._trees.get((node, 0.0)) or self._tree(node, 0.0)).costs

    def between(self, start: int, end: int, speed: float) -> Course | None:
        if speed <= self._least_limit:
            return self._known(start, end, 0.0)
        # A speed may be drawn for each trip. Between two limits every route's time is linear in
        # 1 / speed, so one that is quickest at a lower and a higher speed is quickest between.
        rung = math.floor(math.log2(speed) * _RUNGS)
        slower, faster = 2 ** (rung / _RUNGS), 2 ** ((rung + 1) / _RUNGS)
        for limit in self._distinct_limits:
            slower = limit if slower < limit <= speed else slower
            faster = limit if speed <= limit < faster else faster
        course, other = self._known(start, end, slower), self._known(start, end, faster)
        if course is None or other is None or course.arcs == other.arcs:
            return course
        return self._known(start, end, speed)

    def _find(self, start: int, end: int, speed: float) -> Course:
        onward, every, arcs = self._tree(end, speed).arcs, self._arcs, []
        while start != end:
            arcs.append(arc := every[onward[start]])
            start = arc[1]
        return Course(arcs, self._plain)

    def _tree(self, root: int, speed: float) -> _Tree:
        """Of the quickest routes at a speed or, if that is 0, of the shortest."""
        if (root, speed) in self._trees:
            return self._trees[root, speed]
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        tails, heads = self._tails, self._heads
        weights = self._lengths / np.minimum(self._limits, speed) if speed else self._lengths
        # A matrix would add up the ways that join the same two nodes, so keep only the best.
        order = np.argsort(weights, kind="stable")
        best = order[np.unique((heads * self.size + tails)[order], return_index=True)[1]]
        graph = csr_matrix((weights[best], (heads[best], tails[best])), (self.size, self.size))
        (costs,), (nearer,) = dijkstra(graph, indices=[root], return_predecessors=True)
        # Of the arcs that begin an equally quick route, each node takes the one written first.
        as_quick = weights + costs[heads] <= costs[tails] * (1 + _ROUNDING)
        gains = (costs[heads] < costs[tails]) | (nearer[tails] == heads)
        usable = np.flatnonzero(as_quick & gains)
        nodes, first = np.unique(tails[usable], return_index=True)
        onward = np.zeros(self.size, np.intc)
        onward[nodes] = usable[first]
        if len(self._trees) * self.size > _MOST_TREE_ENTRIES:
            self._trees.clear()
        tree = _Tree(array("d", costs.tobytes()), array("i", onward.tobytes()))
        self._trees[root, speed] = tree
        return tree
