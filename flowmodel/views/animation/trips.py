"""Where a traveller is on the floor. ``web/travellers.js`` has the same ``whereabouts``."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from flowmodel.records.travel import Leg

#: Times in order, each with a point. Between two, motion is straight and steady.
Course = Sequence[tuple[float, float, float]]

_STEPS_IN_A_CHANGE_OF_SPEED = 6


class Whereabouts(NamedTuple):
    at: complex
    faces_left: bool = False
    is_moving: bool = False


def course(leg: Leg, points: Mapping[str, complex]) -> Course:
    times, places = list(leg.times), [points[node] for node in leg.nodes]
    samples, accelerates = [leg.knots[0][:2]] if leg.knots else [], False
    for (start, mark, entry), (end, _, leaving) in pairwise(leg.knots):
        steps = 1 if entry == leaving else _STEPS_IN_A_CHANGE_OF_SPEED
        accelerates |= steps > 1 and end > start
        for share in (step / steps for step in range(1, steps + 1) if end > start):
            spent = (end - start) * share
            samples.append((start + spent, mark + spent * (entry + (leaving - entry) * share / 2)))
    if accelerates:
        when, marks = np.array(samples).T
        times = np.union1d(when, leg.times).tolist()
        covered, nodes = (np.interp(each, when, marks) for each in (times, leg.times))
        places = np.interp(covered, nodes, np.array(places)).tolist()
    return [(time, at.real, at.imag) for time, at in zip(times, places, strict=True)]


def whereabouts(course: Course, time: float) -> Whereabouts:
    after = bisect_right(course, time, key=lambda step: step[0])
    (start, *here), (end, *there) = course[max(after - 1, 0)], course[min(after, len(course) - 1)]
    share = (time - start) / (end - start) if end > start else 0
    # On a stretch that runs straight up or down, it faces as it did before.
    xs = [x for _, x, _ in course[: after + 1]]
    faces_left = next((x > xs[-1] for x in reversed(xs) if x != xs[-1]), False)
    at = complex(*here) + (complex(*there) - complex(*here)) * share
    return Whereabouts(at, faces_left, end > start)
