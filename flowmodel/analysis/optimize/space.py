"""The points of a grid that are allowed, and which of them are neighbours."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import permutations, product

import numpy as np

from flowmodel.analysis.optimize.trials import Point

_MOST_LISTED = 200_000
_MOST_DRAWS = 200_000


class Space:
    """``sizes`` counts each parameter's options, which may be ``ordered`` by size or not."""

    def __init__(
        self, sizes: Sequence[int], ordered: Sequence[bool], allowed: Callable[[Point], bool]
    ) -> None:
        self.sizes, self._ordered, self.allowed = sizes, ordered, cache(allowed)
        self.size = math.prod(sizes)
        #: Every allowed point, or None if the grid is too large to go through.
        self.points: list[Point] | None = None
        if self.size <= _MOST_LISTED:
            self.points = list(filter(allowed, product(*map(range, sizes))))

    def draw(self, count: int, rng: np.random.Generator) -> list[Point]:
        """Up to ``count`` different allowed points, at random."""
        if self.points is not None:
            return [self.points[index] for index in rng.permutation(len(self.points))[:count]]
        found: dict[Point, None] = {}
        for _ in range(_MOST_DRAWS // 100):
            # Points that lean low or high as a whole can meet a tight limit on their sum.
            shares = rng.random((100, len(self.sizes))) ** np.exp(rng.normal(0, 1.5, (100, 1)))
            drawn = np.minimum(shares * self.sizes, np.subtract(self.sizes, 1)).astype(int)
            found |= dict.fromkeys(filter(self.allowed, map(tuple, drawn.tolist())))
            if len(found) >= count:
                break
        return list(found)[:count]

    @property
    def longest_stride(self) -> int:
        """A power of two that is at most half of the longest ordered parameter."""
        longest = max((s for s, o in zip(self.sizes, self._ordered, strict=True) if o), default=1)
        return int(2 ** max(longest.bit_length() - 2, 0))

    def steps(self, point: Point, stride: int = 1) -> list[Point]:
        """The allowed points that differ in one parameter."""
        moved = (
            _with(point, axis, option)
            for axis in range(len(point))
            for option in self._options(point, axis, stride)
        )
        return list(filter(self.allowed, moved))

    def trades(self, point: Point, stride: int = 1) -> list[Point]:
        """Those with more of one parameter and less of another, as under a limit on the sum."""
        moved = (
            _with(_with(point, up, more), down, less)
            for up, down in permutations(range(len(point)), 2)
            for more in self._options(point, up, stride)
            for less in self._options(point, down, stride)
            if (more > point[up] or not self._ordered[up])
            and (less < point[down] or not self._ordered[down])
        )
        return list(filter(self.allowed, dict.fromkeys(moved)))

    def _options(self, point: Point, axis: int, stride: int) -> Iterator[int]:
        now, size = point[axis], self.sizes[axis]
        near = (now - stride, now + stride) if self._ordered[axis] else range(size)
        return (option for option in near if option != now and 0 <= option < size)


def _with(point: Point, axis: int, option: int) -> Point:
    return (*point[:axis], option, *point[axis + 1 :])
