"""Folds a long left-to-right layout into rows that wind to and fro, like a ribbon."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from flowmodel.views.animation.drawing.geometry import Line, Rect, u_turn
from flowmodel.views.animation.layout.arrangement import Arrangement

_ROW_GAP = 26


@dataclass(frozen=True)
class _Row:
    """Every other row is turned half round, so that links never cross at a bend."""

    turn: int
    shift: complex

    def place(self, point: complex) -> complex:
        return self.turn * point + self.shift


def folded(plan: Arrangement, sizes: Mapping[str, complex], room: complex) -> Arrangement:
    """The plan in the number of rows that shows it largest in ``room``."""

    def scale(candidate: Arrangement) -> float:
        return fit(candidate, sizes, room)

    whole, gaps = Rect.around(_points(plan, sizes)), _gaps(plan, sizes)
    left, width = whole.corners[0].real, whole.size.real
    best = plan
    # So long a row would give the shape of the room, if each were as tall as the whole.
    likely = math.sqrt(width * (whole.size.imag + _ROW_GAP) * room.real / room.imag)
    choices = (_cuts(list(gaps), left, width, likely * 1.15**n) for n in range(2, -5, -1))
    for cuts in filter(None, dict.fromkeys(choices)):
        candidate = _fold(plan, sizes, {cut: gaps[cut] for cut in cuts})
        # A bend makes a diagram harder to read, so it has to earn its place.
        if scale(candidate) > (1.25 if best is plan else 1.03) * scale(best):
            best = candidate
    return best


def _cuts(gaps: Sequence[float], left: float, width: float, longest: float) -> tuple[float, ...]:
    """The gaps at which to fold, so that each row is as full as it may be."""
    cuts = [left]
    for gap, beyond in pairwise([*gaps, left + width]):
        if beyond - cuts[-1] > longest:
            cuts.append(gap)
    return tuple(cuts[1:])


def fit(plan: Arrangement, sizes: Mapping[str, complex], room: complex) -> float:
    """The scale at which a plan fits, up to its full size."""
    size = Rect.around(_points(plan, sizes)).size
    return min(room.real / size.real, room.imag / size.imag, 1)


def _points(plan: Arrangement, sizes: Mapping[str, complex]) -> Line:
    corners = (p for name, at in plan.centres.items() for p in Rect(at, sizes[name]).corners)
    return [*corners, *(point for line in plan.routes.values() for point in line)]


def _gaps(plan: Arrangement, sizes: Mapping[str, complex]) -> dict[float, float]:
    """The middle of each gap between layers, and how far it reaches to either side."""
    spans = sorted(
        (at.real - sizes[name].real / 2, at.real + sizes[name].real / 2)
        for name, at in plan.centres.items()
    )
    gaps, reach = {}, spans[0][1]
    for left, right in spans:
        if left > reach:
            gaps[(left + reach) / 2] = (left - reach) / 2
        reach = max(reach, right)
    return gaps


def _fold(
    plan: Arrangement, sizes: Mapping[str, complex], gaps: Mapping[float, float]
) -> Arrangement:
    cuts = list(gaps)
    crossings = [
        sorted(p.imag for line in plan.routes.values() for p in _crossings(line, cut))
        for cut in cuts
    ]
    heights: list[list[float]] = [[] for _ in range(len(cuts) + 1)]
    for point in _points(plan, sizes):
        heights[bisect(cuts, point.real)].append(point.imag)
    rows, bottom = [_Row(1, 0)], max(heights[0])
    for cut, ys in zip(cuts, heights[1:], strict=True):
        turn = -rows[-1].turn
        top = min(turn * y for y in ys)
        shift = complex(rows[-1].place(cut).real - turn * cut, bottom + _ROW_GAP - top)
        rows.append(_Row(turn, shift))
        bottom = max(turn * y for y in ys) + shift.imag

    def bend(number: int, a: complex, b: complex) -> Line:
        """From one side of a gap to the other."""
        above, below, cut = rows[number], rows[number + 1], cuts[number]
        start, end = (_crossings([a, b], cut + side * (gaps[cut] - 0.1))[0] for side in (-1, 1))
        nearer = sum(above.turn * (y - (start + end).imag / 2) > 0.5 for y in crossings[number])
        return u_turn(above.place(start), below.place(end), above.turn * (28 + 11 * nearer))

    def route(line: Line) -> Line:
        for cut in (cut for cut in cuts if _crossings(line, cut)):
            line = [point for point in line if abs(point.real - cut) > gaps[cut] - 0.01]
        bent = [rows[bisect(cuts, line[0].real)].place(line[0])]
        for a, b in pairwise(line):
            here, there = bisect(cuts, a.real), bisect(cuts, b.real)
            step = 1 if there > here else -1
            for number in range(min(here, there), max(here, there))[::step]:
                bent += bend(number, a, b)[::step]
            bent.append(rows[there].place(b))
        return bent

    centres = {name: rows[bisect(cuts, at.real)].place(at) for name, at in plan.centres.items()}
    return Arrangement(centres, {link: route(line) for link, line in plan.routes.items()})


def _crossings(line: Line, x: float) -> Line:
    crossing = ((a, b) for a, b in pairwise(line) if (a.real < x) != (b.real < x))
    return [a + (b - a) * (x - a.real) / (b.real - a.real) for a, b in crossing]
