"""Stops a run that would never end or would fill the memory."""

from __future__ import annotations

import math
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel import limits
from flowmodel.engine.deadlock import find_deadlock
from flowmodel.engine.source import Source
from flowmodel.errors import ModelError, listed
from flowmodel.records.log import Rows
from flowmodel.records.totals import FLAG_BITS

if TYPE_CHECKING:
    from flowmodel.engine.run import Run
    from flowmodel.engine.station import Station

#: How often an entity may, on average, visit one component while the clock stands still.
_ROUNDS = 12


class Guard:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._instant = math.nan
        self._visits = 0
        self._entities: set[int] = set()
        self._stations: set[int] = set()
        # What last awaited the background, and how things stood with each when an entity moved.
        self._all: list[Station[Any] | Source] = []
        self._awaiting = self._fruitless = 0
        self._moved = 0, 0
        self._rounds: dict[int, list[int]] = {}

    def awaits_background(self) -> bool:
        """Whether to go on when only shifts, repairs and the like are still to come."""
        run = self._run
        if not self._all:
            pools = (team for team in run.teams if isinstance(team, Source))
            self._all = [*run.stations.values(), *pools, *run.stocks.values()]
        if run.is_over():
            return False
        for number in chain(range(self._awaiting, len(self._all)), range(self._awaiting)):
            if self._all[number].awaits_background():
                self._awaiting = number
                break
        else:
            return False
        if self._moved != (moved := (len(run.log.visits), run.work_done)):
            self._moved, self._rounds, self._fruitless = moved, {}, 0
        self._fruitless += 1
        if not self._fruitless % 1000 and find_deadlock(run):
            return False
        rounds = self._all[number].rounds()
        if len(self._rounds.setdefault(number, rounds)) != len(rounds):
            self._rounds[number] = rounds
        passed = (now - then for now, then in zip(rounds, self._rounds[number], strict=True))
        if min(passed, default=0) > limits.TIMERS_WITHOUT_PROGRESS:
            raise ModelError(
                f"{self._all[number].awaited_by}: at time {run.clock.now:g}, entities still wait "
                "for something that never seems to come. Check that its shifts overlap with its "
                "staff's and that it releases what it takes, or pass until=."
            )
        return True

    def inspect(self, rows: Rows) -> None:
        """Look for a loop in each full chunk of visits, so that a hand-over pays nothing for it."""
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
