"""Orders each layer of a layout so that few links cross."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Sequence
from random import Random

Columns = list[list[int]]

_SWEEPS = 6
#: Small layouts are tried from several starts, of about this many stops in all.
_EFFORT, _MOST_STARTS = 1_500, 12


def ordered(layers: Sequence[int], steps: Sequence[tuple[int, int]]) -> Columns:
    """The stops in each layer. Each step joins two in neighbouring layers.

    Where it costs no crossing, branches stay in the order in which they were written.
    """
    order = _Order(layers, steps)
    best, fewest = order.copy(), order.crossings()
    shuffler = Random(0)
    for _ in range(min(_EFFORT // len(layers) + 1, _MOST_STARTS)):
        for sweep in range(_SWEEPS):
            if not fewest:
                return best
            order.sweep(sweep % 2)
            if (crossings := order.crossings()) < fewest:
                best, fewest = order.copy(), crossings
        order.shuffle(shuffler)
    return best


class _Order:
    def __init__(self, layers: Sequence[int], steps: Sequence[tuple[int, int]]) -> None:
        #: Each stop's neighbours in the layer before, and in the layer after.
        self._sides: list[Columns] = [[[] for _ in layers], [[] for _ in layers]]
        for step in steps:
            left, right = sorted(step, key=layers.__getitem__)
            self._sides[0][right].append(left)
            self._sides[1][left].append(right)
        self._columns: Columns = [[] for _ in range(max(layers) + 1)]
        self._rows: dict[int, int] = {}
        pending = list(reversed(range(len(layers))))
        while pending:
            if (stop := pending.pop()) not in self._rows:
                self._rows[stop] = len(self._columns[layers[stop]])
                self._columns[layers[stop]].append(stop)
                pending += reversed(self._sides[1][stop] + self._sides[0][stop])

    def copy(self) -> Columns:
        return [list(column) for column in self._columns]

    def _number(self, column: list[int]) -> None:
        self._rows.update((stop, row) for row, stop in enumerate(column))

    def shuffle(self, shuffler: Random) -> None:
        for column in self._columns:
            shuffler.shuffle(column)
            self._number(column)

    def sweep(self, side: int) -> None:
        """Sort each layer by its neighbours on one side, and then swap pairs where that helps."""

        def middle(stop: int) -> float:
            others = self._sides[side][stop] or [stop]
            return sum(self._rows[other] for other in others) / len(others)

        for column in self._columns[:: -1 if side else 1]:
            column.sort(key=middle)
            self._number(column)
        for column in self._columns * 2:
            for row in range(len(column) - 1):
                a, b = column[row : row + 2]
                if self._between(b, a) < self._between(a, b):
                    column[row : row + 2] = b, a
                    self._rows[b], self._rows[a] = row, row + 1

    def _between(self, above: int, below: int) -> int:
        rows = self._rows
        return sum(rows[a] > rows[b] for s in self._sides for a in s[above] for b in s[below])

    def crossings(self) -> int:
        count = 0
        for column in self._columns:
            ends: list[int] = []
            for stop in column:
                for row in sorted(self._rows[other] for other in self._sides[1][stop]):
                    count += len(ends) - bisect_right(ends, row)
                    insort(ends, row)
        return count
