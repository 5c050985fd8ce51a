"""Exact motion along a course, from rest to rest, as knots with constant acceleration between."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter

from flowmodel.inputs.courses import Course
from flowmodel.records.travel import Knot

_TIME, _MARK = itemgetter(0), itemgetter(1)


def plan(course: Course, first: int, speed: float, acceleration: float) -> list[Knot]:
    """The quickest motion from the course's ``first`` node to its last, starting at time 0.

    With an infinite ``acceleration``, the speed jumps between two knots at the same time.
    """
    edges, caps = _zones(course, first, speed)
    if edges[0] == edges[-1]:
        return [(0.0, edges[0], 0.0)]
    # The speed at each edge is the most that both zones allow, and that leaves room to brake.
    speeds = [0.0, *map(min, caps, caps[1:]), 0.0]
    gains = [2 * acceleration * (edges[n + 1] - edges[n]) for n in range(len(caps))]
    for n, gain in enumerate(gains):
        speeds[n + 1] = min(speeds[n + 1], math.sqrt(speeds[n] ** 2 + gain))
    for n in reversed(range(len(gains))):
        speeds[n] = min(speeds[n], math.sqrt(speeds[n + 1] ** 2 + gains[n]))

    knots, time = [(0.0, edges[0], 0.0)], 0.0
    for n, cap in enumerate(caps):
        entry, leaving = speeds[n], speeds[n + 1]
        top = max(min(cap, math.sqrt((gains[n] + entry**2 + leaving**2) / 2)), entry, leaving)
        reached = min(edges[n] + (top**2 - entry**2) / (2 * acceleration), edges[n + 1])
        braking = max(edges[n + 1] - (top**2 - leaving**2) / (2 * acceleration), reached)
        knots.append((time := time + (top - entry) / acceleration, reached, top))
        knots.append((time := time + (braking - reached) / top, braking, top))
        knots.append((time := time + (top - leaving) / acceleration, edges[n + 1], leaving))
    return knots


def _zones(course: Course, first: int, speed: float) -> tuple[list[float], list[float]]:
    """Where the highest allowed speed changes, and what it is between."""
    marks = course.marks
    if speed <= course.least_limit:
        return [marks[first], marks[-1]], [speed]
    edges, caps = list[float](), list[float]()
    for n in range(first, len(course.arcs)):
        cap = min(speed, course.arcs[n].limit)
        if not caps or cap != caps[-1]:
            edges.append(marks[n])
            caps.append(cap)
    return [*edges, marks[-1]], caps


def at_mark(knots: Sequence[Knot], mark: float) -> Knot:
    """When, and how fast, the motion gets this far."""
    if mark >= knots[-1][1]:
        return knots[-1]
    after = bisect_left(knots, mark, key=_MARK)
    if knots[after][1] == mark:
        return knots[after]
    (time, start, entry), (_, end, leaving) = knots[after - 1], knots[after]
    speed = math.sqrt(entry**2 + (leaving**2 - entry**2) * (mark - start) / (end - start))
    return time + 2 * (mark - start) / (entry + speed), mark, speed


def mark_at(knots: Sequence[Knot], time: float) -> float:
    """How far the motion has got by this time."""
    after = bisect_right(knots, time, key=_TIME)
    if not 0 < after < len(knots):
        return knots[min(after, len(knots) - 1)][1]
    (began, start, entry), (ends, _, leaving) = knots[after - 1], knots[after]
    elapsed = time - began
    return start + elapsed * (entry + (leaving - entry) * elapsed / (ends - began) / 2)
