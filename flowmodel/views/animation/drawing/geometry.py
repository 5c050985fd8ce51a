"""Points, rectangles and lines. A point is ``complex(x, y)`` in pixels, with y downward."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Line = list[complex]
Points = NDArray[np.complex128]


@dataclass(frozen=True)
class Rect:
    centre: complex
    size: complex

    @classmethod
    def around(cls, points: Iterable[complex]) -> Rect:
        each = np.array(list(points), dtype=complex)
        low = complex(each.real.min(), each.imag.min())
        high = complex(each.real.max(), each.imag.max())
        return cls((low + high) / 2, high - low)

    @property
    def corners(self) -> tuple[complex, complex]:
        """Top left and bottom right."""
        return self.centre - self.size / 2, self.centre + self.size / 2

    def grown(self, margin: float) -> Rect:
        return Rect(self.centre, self.size + 2 * margin * (1 + 1j))

    def holds(self, points: Any) -> Any:
        offset = points - self.centre
        return (abs(offset.real) < self.size.real / 2) & (abs(offset.imag) < self.size.imag / 2)

    def nearest(self, point: complex) -> complex:
        low, high = self.corners
        x, y = min(max(point.real, low.real), high.real), min(max(point.imag, low.imag), high.imag)
        return complex(x, y)

    def meets(self, other: Rect) -> bool:
        return bool(Rect(self.centre, self.size + other.size).holds(other.centre))

    def outline(self, radius: float) -> Line:
        """The border, with rounded corners."""
        inner, arc = self.grown(-radius).size / 2, np.exp(0.5j * np.pi * np.linspace(0, 1, 6))
        hubs = inner, -inner.conjugate(), -inner, inner.conjugate()
        turns = (self.centre + hub + radius * arc * 1j**n for n, hub in enumerate(hubs))
        return [complex(point) for turn in turns for point in turn]


def stacked(rects: Iterable[Rect]) -> Rect:
    """Many rectangles as one whose fields are arrays, so that ``holds`` tests them all at once."""
    fields: Any = np.array([(rect.centre, rect.size) for rect in rects], complex).reshape(-1, 2).T
    return Rect(*fields)


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1


def _distances(line: Sequence[complex]) -> NDArray[np.float64]:
    return np.append(0.0, np.cumsum(np.abs(np.diff(np.array(line, dtype=complex)))))


def length(line: Sequence[complex]) -> float:
    return float(_distances(line)[-1])


def along(line: Sequence[complex], shares: Any) -> Any:
    """The points at these shares of the way along a line."""
    distances = _distances(line)
    return np.interp(np.asarray(shares) * distances[-1], distances, np.array(line, dtype=complex))


def dotted(line: Sequence[complex], gap: float = 5) -> Points:
    """Points close enough together to stand for the line when looking for a clash."""
    points: Points = along(line, np.linspace(0, 1, int(length(line) / gap) + 2))
    return points


def joined(lines: Iterable[NDArray[Any]]) -> Points:
    return np.concatenate([np.zeros(0, complex), *lines])


def curve(controls: Sequence[complex], steps: int = 10) -> Line:
    """A chain of cubic Bézier curves, as a line."""
    t, line = np.linspace(0, 1, steps + 1)[1:], [controls[0]]
    for first in range(0, len(controls) - 1, 3):
        a, b, c, d = controls[first : first + 4]
        line += ((1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d).tolist()
    return line


def u_turn(start: complex, end: complex, reach: float) -> Line:
    """Out sideways by ``reach``, up or down, and back."""
    rise = (end - start).imag
    drop = 1j * float(np.copysign(min(abs(reach), abs(rise) / 2), rise))
    out = curve([start, start + reach / 2, start + reach + drop / 2, start + reach + drop], 6)
    back = curve([end, end + reach / 2, end + reach - drop / 2, end + reach - drop], 6)
    return out + back[::-1]


def leaving(line: Line, rect: Rect) -> Line:
    """A line without the part at its start that lies in a rectangle."""
    first = next((n for n, point in enumerate(line) if not rect.holds(point)), None)
    if first is None:
        return [line[-1], line[-1]]
    if first == 0:
        return line
    inside, step = line[first - 1] - rect.centre, line[first] - line[first - 1]
    axes = (inside.real, step.real, rect.size.real), (inside.imag, step.imag, rect.size.imag)
    share = min((np.copysign(size / 2, move) - at) / move for at, move, size in axes if move)
    return [line[first - 1] + float(share) * step, *line[first:]]


def between(line: Line, start: Rect, end: Rect) -> Line:
    """The part of a line that shows between the rectangles at its ends."""
    return leaving(leaving(line, start)[::-1], end)[::-1]
