"""Where riders are on a smooth Path or a Conveyor, from when they got on and others got off.

A rider goes at full speed, but stays its *gap* behind the one ahead. That one goes on at full
speed once it has left the end. ``web/frame.js`` has the same rule as ``positions``.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from flowmodel.inputs.looks import Motion
from flowmodel.records.log import Rows
from flowmodel.records.trace import FORWARD, READY, RECEIVE
from flowmodel.views.animation.elements import Element


def positions(
    motion: Motion, riders: Iterable[tuple[float, float]], last_left: float, now: float
) -> Iterator[tuple[float, bool]]:
    """Each rider, head first, is when it got on and its gap. Gives where it is and if it stands."""
    ahead, stands = motion.length + motion.speed * (now - last_left), False
    for boarded, gap in riders:
        unhindered, limit = motion.speed * (now - boarded), min(ahead - gap, motion.length)
        stands = (unhindered >= limit and (stands or limit == motion.length)) or limit < 0
        ahead = max(min(unhindered, limit), 0)
        yield ahead, stands


def gaps(rows: Rows, elements: Sequence[Element]) -> NDArray[np.float64]:
    """For each row of a trace in which a rider gets on, its gap."""
    spacings = [min(p.motion.spacing, p.motion.length) if p.motion else 0.0 for p in elements]
    found: NDArray[np.float64] = np.array(spacings)[rows["component"]]
    for number, element in enumerate(elements):
        if element.motion and element.motion.rigid:
            here = np.flatnonzero(rows["component"] == number)
            boards = rows["action"][here] == RECEIVE
            run = element.motion.speed * _running_time(rows[here])[boards]
            found[here[boards]] = np.diff(run, prepend=0)
    return found


def _running_time(rows: Rows) -> NDArray[np.float64]:
    """How long a belt that stops as a whole has moved, by each of its rows."""
    waiting = np.cumsum(rows["action"] == READY) - np.cumsum(rows["action"] == FORWARD)
    moved = np.diff(rows["time"]) * (waiting[:-1] == 0)
    return np.append(0.0, np.cumsum(moved))[: len(rows)]
