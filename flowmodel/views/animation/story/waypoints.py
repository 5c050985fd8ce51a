"""Where a traveller is on the floor, and a rider on a belt or smooth Path."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from flowmodel.inputs.looks import Motion
from flowmodel.records.log import Rows
from flowmodel.records.trace import FORWARD, READY, RECEIVE, Note
from flowmodel.records.travel import Leg

#: Times in order, each with a point. Between two, motion is straight and steady.
Waypoints = Sequence[tuple[float, float, float]]


class Ride(NamedTuple):
    """A rider moves with the belt, but keeps out of the room of the one ahead."""

    #: How far the belt had run when it got on.
    boarded: float
    #: The same, had it got on just late enough not to be held up by the one ahead.
    unhindered: float
    #: How much of the belt it takes, behind its front, and whether that is drawn.
    room: float
    has_own_length: bool


_STEPS_IN_A_CHANGE_OF_SPEED = 6


def waypoints(leg: Leg, points: Mapping[str, complex]) -> Waypoints:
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


def odometer(motion: Motion, rows: Rows, notes: Sequence[Note], span: Sequence[float]) -> Any:
    """Times, and how far a belt has run by each, from its own rows and notes.

    It stands while it is down and, if it stops as a whole, while its head waits.
    """
    halts = [note for note in notes if note.kind == "halt"]
    heads = rows[np.isin(rows["action"], (READY, FORWARD)) & motion.rigid]
    times = np.concatenate([span, heads["time"], [note.time for note in halts]])
    is_down = [0, *(note.value is not None for note in halts)]
    stops = np.concatenate([[0, 0], np.where(heads["action"] == READY, 1, -1), np.diff(is_down)])
    times, which = np.unique(times, return_inverse=True)
    runs = np.cumsum(np.bincount(which, stops))[:-1] == 0
    return times, motion.speed * np.append(0.0, np.cumsum(np.diff(times) * runs))


def rides(motion: Motion, rows: Rows, notes: Sequence[Note], run: Any) -> list[Ride]:
    """One for each of a belt's rows in which a rider gets on. ``run`` is its odometer."""
    boards = rows[rows["action"] == RECEIVE]
    own = {(note.time, note.entity): note.value for note in notes if note.kind == "length"}
    given = [own.get(key, motion.spacing) for key in boards[["time", "entity"]].tolist()]
    rooms, boarded = np.minimum(given, motion.length), np.interp(boards["time"], *run)
    along = [note.value for note in notes if note.kind == "along"]
    boarded[: len(along)] -= along
    # The one ahead goes on with the belt once it has left the end.
    left = np.interp(rows["time"][rows["action"] == FORWARD], *run)
    clear = np.full(len(boards) + 1, -np.inf)
    clear[1 : len(left) + 1] = left + rooms[: len(left)] - motion.length
    each = boarded.tolist(), np.maximum(boarded, clear[:-1]).tolist(), rooms.tolist()
    return [Ride(*numbers, bool(own)) for numbers in zip(*each, strict=True)]
