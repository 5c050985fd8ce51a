"""Stops a run that would never end or would fill the memory."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from flowmodel import limits
from flowmodel.errors import ModelError, listed
from flowmodel.records.log import Rows
from flowmodel.records.totals import FLAG_BITS

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

#: How often an entity may, on average, visit one component while the clock stands still.
_ROUNDS = 12


class Guard:
    """Looks for a loop in each full chunk of visits, so that a hand-over pays nothing for it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._instant = math.nan
        self._visits = 0
        self._entities: set[int] = set()
        self._stations: set[int] = set()

    def inspect(self, rows: Rows) -> None:
        run = self._run
        if rows["left"][0] != self._instant:
            self._instant, self._visits = rows["left"][-1], 0
            self._entities, self._stations = set(), set()
            return
        busy = np.unique(rows["code"] >> FLAG_BITS).tolist()
        self._visits += len(rows)
        self._entities.update(np.unique(rows["entity"]).tolist())
        self._stations.update(busy)
        honest = _ROUNDS * len(self._entities) * len(self._stations)
        looping = self._visits > limits.EVENTS_AT_ONE_INSTANT + honest
        if looping or len(self._entities) > limits.ENTITIES_PER_BLOCK:
            raise ModelError(
                f"The clock is stuck at {run.clock.now:g}: entities, such as entity "
                f"{rows['entity'][-1]}, keep going through {listed(run.names[n] for n in busy)} "
                "in no time. Give something in the loop a time above 0, or a way out."
            )


def overloaded(run: Run) -> ModelError:
    fullest = max(run.stations.values(), key=lambda station: station.port.count)
    return ModelError(
        f"At time {run.clock.now:g} more than {limits.ENTITIES_INSIDE:,} entities are in the "
        f"system, which is the limit; {fullest.node.label} holds {fullest.port.count:,}. The "
        "model is overloaded: check its rates and its time unit."
    )
