"""Gets the trace of a run that kept none, by running it again."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel import limits
from flowmodel.engine.node import Node
from flowmodel.errors import ModelError
from flowmodel.records.log import ROW
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import FLAG_BITS
from flowmodel.views.animation.story.window import Window

if TYPE_CHECKING:
    from flowmodel.analysis.flows.simulated import SimulatedFlow

_ROWS_PER_VISIT = {"source": 1, "door": 1, "exit": 0, "path": 2, "stop": 3}


def traced(result: SimulatedFlow, window: Window) -> Snapshot:
    """A snapshot of the run whose trace and records reach at least to the window's end."""
    original = result.snapshot
    if original.trace is not None and original.recorded:
        return original
    if not result.repeatable:
        raise ModelError(
            "animate: this run kept no trace or no records, and a run driven by hand cannot be "
            "repeated from its seed. Start it with model.start(trace=True), and leave record=True."
        )
    _check_size(result, window)
    if window.end >= original.now:
        again = _whole_run(result, trace=True)
    else:
        again = result.restart(trace=True)(math.nextafter(window.end, math.inf))
        if not original.recorded:
            # Running figures say nothing about a part of the run, so only the whole can be checked.
            _whole_run(result, trace=False)
        elif _visits_by(original, window.end) != _visits_by(again, window.end):
            raise _not_the_same()
    return again


def _whole_run(result: SimulatedFlow, trace: bool) -> Snapshot:
    """A run with ``until`` stopped short of the events at its end, and one without did not."""
    advance = result.restart(trace)
    for until in (result.end, math.nextafter(result.end, math.inf)):
        again = advance(until)
        if _outcome(again) == _outcome(result.snapshot):
            return again
    raise _not_the_same()


def _outcome(snapshot: Snapshot) -> list[Any]:
    totals, inside = snapshot.visits.totals, snapshot.open_visits
    parts = totals.rows, totals.residence, totals.wait, inside[["entity", "code", "entered"]]
    return [part.tolist() for part in (*parts, np.isnan(inside["ready"]))]


def _visits_by(snapshot: Snapshot, time: float) -> bytes:
    ended = (rows[rows["left"] <= time] for rows in snapshot.visits.chunks)
    return b"".join(rows.astype(ROW).tobytes() for rows in ended)  # Chunks differ in width.


def _not_the_same() -> ModelError:
    return ModelError(
        "animate: running this run again from its seed, for its trace, gave another run. "
        "One of your functions may use random numbers of its own, or a value that has changed "
        "since. Run the model with trace=True, and leave record=True."
    )


def _check_size(result: SimulatedFlow, window: Window) -> None:
    window.check_size(_rows_between(result, window.start, window.end), "about ")
    needed = _rows_between(result, result.snapshot.origin, window.end)
    if needed > limits.TRACE_ROWS:
        raise ModelError(
            f"animate: tracing this run up to {window.end:,.10g} would take about {needed:,.0f} "
            f"rows, and the limit is {limits.TRACE_ROWS:,}. Choose an earlier start= and end=."
        )


def _rows_between(result: SimulatedFlow, start: float, end: float) -> float:
    """From the visits that ended then or, if none were kept, from the run's mean pace."""
    snapshot, nodes = result.snapshot, list(result.network.components.values())
    weights = np.array([_rows_per_visit(node) for node in nodes])
    if not snapshot.recorded:
        measured = snapshot.now - snapshot.since
        visits = snapshot.visits.totals.rows.reshape(len(snapshot.names), -1).sum(axis=1)
        whole = float(visits[: len(nodes)] @ weights)
        return whole * (end - start) / measured if measured > 0 else 0
    return sum(
        float(
            weights[
                rows["code"][(rows["left"] >= start) & (rows["left"] <= end)] >> FLAG_BITS
            ].sum()
        )
        for rows in snapshot.visits.chunks
    )


def _rows_per_visit(node: Node) -> float:
    if (motion := node.motion) and motion.stepped:
        return _ROWS_PER_VISIT["path"] + motion.length / (motion.speed * motion.step)
    return _ROWS_PER_VISIT[node.role]
