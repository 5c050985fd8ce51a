"""A log or a run as one table of steps, from which models are drafted and validated.

A step is one visit to one place. Each entity's steps are in order, with these columns:

- ``entity``, ``place``, and ``next``: the place of its next step, or "".
- ``first``: whether it is the entity's first, and ``ready``: when it arrived or left its last.
- ``entered``, ``started`` and ``left``, of which the last two are NaN if they did not happen.
- ``gave_up``: whether it left unserved, and ``timed``: whether its wait is known.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.flows.stays import Floats, Stays
from flowmodel.analysis.logs.observed import ObservedFlow
from flowmodel.engine.network import SYSTEM, Network
from flowmodel.records.totals import BALKED, RENEGED


def of_log(log: ObservedFlow) -> pd.DataFrame:
    """A log with no places has the one place "system"."""
    steps = _table(log.rows, SYSTEM if log.places is None else log.places, log.end)
    steps = _linked(steps.sort_values("entity", kind="stable"))
    beyond = steps["entity"].map(log.bound_for)
    going = (steps["next"] == "") & beyond.isin(log.names)
    return steps.assign(next=steps["next"].where(~going, beyond))


def of_run(run: SimulatedFlow, places: Sequence[str]) -> pd.DataFrame:
    """What a log of these places would hold. Time spent elsewhere falls between the steps."""
    whole = run.stays(SYSTEM)
    if not places:
        return _linked(_table(whole, SYSTEM, run.end))
    parts = []
    for place in places:
        parts.append(_table(run.stays(place), place, run.end))
        for queue in _queues_before(place, places, run.network):
            waits = _table(run.stays(queue), place, run.end)
            parts.append(waits[waits["gave_up"] | waits["left"].isna()].assign(started=np.nan))
    steps = pd.concat(parts, ignore_index=True)
    steps = steps.iloc[np.lexsort((steps["left"], steps["entered"], steps["entity"]))]
    arrived = pd.Series(whole.entered, whole.entity)
    steps = _linked(steps, arrived.reindex(steps["entity"]).to_numpy(float))
    # One who is still inside has not finished, though it is not known where it will go.
    going = (steps["next"] == "") & steps["entity"].isin(whole.entity[np.isnan(whole.left)])
    return steps.assign(next=steps["next"].where(~going, SYSTEM))


def _queues_before(place: str, places: Sequence[str], network: Network) -> Iterator[str]:
    """Where entities wait for a place. A line for several places counts for the first."""
    owners = {part: name for name in places for part in network.groups.get(name, [name])}
    for name, node in network.components.items():
        if name in owners or not hasattr(node, "patience"):
            continue
        ahead = list(network.outputs[name])
        for target in ahead:
            if target not in owners:
                ahead += [each for each in network.outputs[target] if each not in ahead]
        if next((owners[each] for each in ahead if each in owners), None) == place:
            yield name


def _table(stays: Stays, place: Any, end: float) -> pd.DataFrame:
    gave_up, started = stays.flags & (RENEGED | BALKED) > 0, stays.entered + stays.wait
    still_waiting = np.isnan(stays.left) & np.isclose(started, end, rtol=1e-12, atol=0)
    return pd.DataFrame(
        {
            "entity": stays.entity,
            "place": place,
            "entered": stays.entered,
            "started": np.where(gave_up | still_waiting, np.nan, started),
            "left": stays.left,
            "gave_up": gave_up,
            "timed": ~np.isnan(stays.wait),
        }
    )


def _linked(steps: pd.DataFrame, arrived: Any = None) -> pd.DataFrame:
    first = steps["entity"] != steps["entity"].shift()
    # Stages that overlap have no time between them.
    before = np.fmin(steps["left"].shift(), steps["entered"])
    return steps.assign(
        first=first,
        ready=np.where(first, steps["entered"] if arrived is None else arrived, before),
        next=steps["place"].shift(-1).where(~first.shift(-1, fill_value=True), ""),
    )


def knows_waits(log: ObservedFlow) -> bool:
    """Whether the log says when services began."""
    return bool(np.isfinite(log.rows.wait[log.rows.flags & RENEGED == 0]).any())


def tidy(times: Any, end: float) -> Floats:
    """Without the rounding errors that would put a start a hair before the end that allowed it."""
    return np.round(np.asarray(times, float), 10 - math.ceil(math.log10(max(end, 1))))


def count_at(times: Floats, begins: Floats, ends: Floats) -> Any:
    """How many spans are under way just after each time. A span with an end of NaN goes on."""
    begun = np.sort(begins).searchsorted(times, "right")
    return begun - np.sort(ends).searchsorted(times, "right")
