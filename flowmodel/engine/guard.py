"""Stops a run that would never end or would fill the memory."""

from __future__ import annotations

import math
import warnings
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel import limits
from flowmodel.engine.deadlock import find_deadlock
from flowmodel.engine.resources.allocator import Loss, Need, Source
from flowmodel.engine.station import Station
from flowmodel.errors import ModelError, listed
from flowmodel.records.log import Rows
from flowmodel.records.totals import FLAG_BITS

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

#: How often an entity may, on average, visit one component while the clock stands still.
_ROUNDS = 12
#: The share of a limit from which we warn, if the run is heading for it.
_EARLY = 0.1
#: A change of shift costs about as much as ten plain timers.
TIMERS_IN_A_CHANGE = 10
#: After so many timers for each part of the model, what jobs may lose is not going to move anybody.
_CHANCES = 100


class Guard:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._instant = math.nan
        self._visits = 0
        self._entities: set[int] = set()
        self._stations: set[int] = set()
        # What last awaited the background, and each schedule's cycles when an entity last moved.
        self._all: list[Station | Source] = []
        self._awaiting = self._fruitless = 0
        self._moved = -1, -1
        self._cycles: dict[Any, float] = {}
        #: Whether a job that waits may yet lose what it holds, so that others can go on.
        self.expects_losses = True
        #: When the run is to stop, and the arrivals by then as far as its patterns show them.
        self.until, self.expected = math.inf, 0.0
        self._warned: set[str] = set()

    def awaits_background(self, for_event: bool) -> bool:
        """Whether to go on when only shifts, repairs and the like are still to come."""
        run = self._run
        self._all = self._all or [*run.stations.values(), *run.resources, *run.stocks.values()]
        found = None if run.is_over() else self._first_awaited(for_event)
        if found is None:
            return False
        if self._moved != (moved := (len(run.log.visits), run.flow.stretches)):
            self._moved, self._cycles, self._fruitless = moved, {None: len(run.log.stays)}, 0
        self._fruitless += 1
        self.expects_losses = self._fruitless < _CHANCES * len(self._all)
        in_vain = not (self.expects_losses or self._first_awaited(for_event))
        if (in_vain or not self._fruitless % 1000) and find_deadlock(run):
            return False
        self.expects_losses = True
        label, schedules = found
        cycles = ((each, each.cycles_completed()) for each in schedules)
        passed = (n - self._cycles.setdefault(each, n) for each, n in cycles if n is not None)
        # Where no schedule is awaited, repairs may keep taking the staff.
        repairs = len(run.log.stays) - self._cycles[None]
        used = TIMERS_IN_A_CHANGE * min(passed, default=repairs) / limits.TIMERS_WITHOUT_PROGRESS
        if used > _EARLY or in_vain:
            message = (
                f"{label}: at time {run.clock.now:g}, entities still wait for something that never "
                "seems to come. Check that its shifts overlap with its staff's, that repairs "
                "leave those free, and that it releases what it takes, or pass until=."
            )
            if used > 1 or in_vain:
                raise ModelError(message)
            self._warn("idle", message)
        return True

    def _first_awaited(self, for_event: bool) -> tuple[str, list[Any]] | None:
        for number in chain(range(self._awaiting, len(self._all)), range(self._awaiting)):
            if found := _awaited(self._all[number], for_event):
                self._awaiting = number
                return found
        return None

    def _warn(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warnings.warn(message, stacklevel=1)

    def _look_ahead(self) -> None:
        """Warn if the rest of the run, at its pace so far, would pass a limit."""
        run, now = self._run, self._run.clock.now
        if self.expected:
            growth = self.expected / max(run.flow.created, 1)
        elif run.origin < now and self.until < math.inf:
            growth = (self.until - run.origin) / (now - run.origin)
        else:
            return
        inside = run.flow.system.count / limits.ENTITIES_INSIDE
        if inside > _EARLY and inside * growth > 1:
            self._warn("inside", _overload(run, f"{run.flow.system.count:,}", "on the way to"))
        if run.tracer and run.tracer.used > _EARLY and run.tracer.used * growth > 1:
            self._warn(
                "trace",
                f"At time {now:g} the trace is heading for its limit of {limits.TRACE_ROWS:,} "
                "rows. Use an earlier until=, or run without trace=True.",
            )

    def overloaded(self) -> ModelError:
        return ModelError(_overload(self._run, "too many", "past"))

    def inspect(self, rows: Rows) -> None:
        """Look for a loop in each full chunk of visits, so that a hand-over pays nothing for it."""
        run = self._run
        self._look_ahead()
        if rows["left"][-1] != self._instant:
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


def _awaited(waiter: Station | Source, for_event: bool) -> tuple[str, list[Any]] | None:
    """Who waits there for something that is going to come, and the schedules that bring it."""
    if isinstance(waiter, Station):
        schedules = waiter.awaits(for_event)
        if schedules is None and waiter.port.line in waiter.run.watching_shifts:
            schedules = _lanes_to_open(waiter) or None
        return None if schedules is None else (waiter.node.label, schedules)
    for need in waiter.wanted_by:
        request = next((each for each in need.requests() if each.is_for_entity()), None)
        if request is not None and (need.may_fit_later() or _will_be_scrapped(need)):
            label = request.station.node.label if request.station else waiter.label
            return label, list(need.sources)
    return None


def _will_be_scrapped(need: Need) -> bool:
    return any(request.may_lose() == Loss.ENTITY for request in need.requests())


def _lanes_to_open(station: Station) -> list[Any]:
    """The schedules that are going to staff a link which its route now passes over."""
    found = []
    for entity, line in station.heads():
        for link in line.links:
            target = station.run.station_of(link.target)
            may_have_room = link.target.has_room(entity) or target.may_free_itself()
            if may_have_room and not line.lane.allows(link.index):
                found += [s for s in target.absent_ahead() if s.cycles_completed() is not None]
    return found


def _overload(run: Run, how_many: str, relation: str) -> str:
    fullest = max(run.stations.values(), key=lambda station: station.port.count)
    return (
        f"At time {run.clock.now:g}, {how_many} entities are in the system, {relation} the limit "
        f"of {limits.ENTITIES_INSIDE:,}; {fullest.node.label} holds {fullest.port.count:,}. The "
        "model is overloaded: check its rates and its time unit."
    )
