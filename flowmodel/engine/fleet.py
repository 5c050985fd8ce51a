"""A pool whose members have positions, and travel to where they are needed."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel.engine.requests import Request
from flowmodel.engine.source import PoolTeam
from flowmodel.engine.team import Member
from flowmodel.engine.traffic import Traffic
from flowmodel.engine.trip import Trip
from flowmodel.inputs import values
from flowmodel.inputs.quantities import duration_sampler
from flowmodel.inputs.staff import Pool
from flowmodel.records.servers import BLOCKED, RESERVED, SERVING

if TYPE_CHECKING:
    from flowmodel.engine.run import Run

# A member stops or goes home after all the ordinary timers of an instant, which may bring a job.
_LAST = 2


class Mover(Member):
    """A vehicle, or one of the staff who walk."""

    __slots__ = ("duty", "errand", "goal", "node", "trip")
    team: Fleet

    def __init__(self, team: Fleet, number: int, since: float) -> None:
        super().__init__(team, number, since)
        #: Where it stands, or where the ``trip`` that it is making on its own began.
        self.node = team.home
        self.trip: Trip | None = None
        #: Where it is to go, and the request that waits for it there.
        self.goal: int | None = None
        self.errand: Request | None = None
        #: What it is doing on a trip, unless it is held up.
        self.duty = RESERVED


class Fleet(PoolTeam):
    """A request counts the members that are ``coming``, and starts when the last is there."""

    member_kind: ClassVar = Mover
    # A vehicle that is blocked has not finished its work.
    finished_when: ClassVar = None
    free: Any

    def __init__(self, run: Run, pool: Pool, traffic: Traffic) -> None:
        assert pool.home is not None and pool.speed is not None
        self.home = traffic.floor.numbers[pool.home]
        super().__init__(run, run.numbers[pool.name], pool.label, pool.shifts)
        self._run, self._traffic = run, traffic
        stream = run.streams.open(f"{pool.name}.speed", f"{pool.label}: speed")
        self.speed = duration_sampler(pool.speed, stream, values.positive)
        self.acceleration = float(pool.acceleration or math.inf)
        self._rests_at = self.home if pool.go_home else None
        self.never_ample()

    def take(self, holder: Any, doing: int, member: Any = None) -> Member:
        site = holder.site()
        node = None if site is None else self._traffic.stands[site]
        if member is None and node is not None and self.free:
            member = self._nearest(node)
        member = super().take(holder, doing, member)
        if member.trip is not None or node not in (None, member.node):
            self.fetch(member, node, holder)
        return member  # type: ignore[no-any-return]

    def _nearest(self, node: int) -> Mover:
        free = self.free
        if len(free) == 1:
            return next(iter(free))  # type: ignore[no-any-return]
        distances, now = self._traffic.courses.distances_to(node), self._traffic.clock.now
        nearest, least = next(iter(free)), math.inf
        for mover in free:
            if mover.trip is None:
                distance = distances[mover.node]
            else:
                ahead, distance = mover.trip.next_node(now)
                distance += distances[ahead]
            if distance <= least and (distance < least or mover.number < nearest.number):
                nearest, least = mover, distance
        return nearest  # type: ignore[no-any-return]

    def fetch(self, mover: Mover, node: int | None, request: Request) -> None:
        """Bring a member to a node, for a request that is to wait until it is there."""
        mover.duty = RESERVED
        self._direct(mover, node)
        if mover.trip is None or node is None:
            return
        mover.errand = request
        request.coming += 1
        self.set(mover, RESERVED if mover.trip.rank is None else BLOCKED)
        if request.need is not None:
            request.need.lacked = self.number
            if len(request.need.one_by_one) != 1:
                self._traffic.clock.due[partial(_reserve_the_rest, request)] = None

    def give_back(self, member: Any) -> None:
        if member.errand is not None:
            member.errand.coming, member.errand = 0, None
        super().give_back(member)
        if member.trip is not None or self._rests_at not in (None, member.node):
            dismiss = partial(self._dismiss, member)
            self._run.actor.jump(self._traffic.clock.now, dismiss, priority=_LAST)

    def _dismiss(self, mover: Mover) -> None:
        if mover.holder is None:
            self._direct(mover, self._rests_at)

    def _direct(self, mover: Mover, goal: int | None) -> None:
        """Head for a node, or with None stop, as soon as the trip under way allows."""
        mover.goal, trip, traffic = goal, mover.trip, self._traffic
        if trip is not None and goal == trip.course.arcs[-1].head:
            trip.called_off = False
        elif trip is not None:
            trip.call_off()
        if mover.trip is None and goal is not None and goal != mover.node:
            entity = mover.holder.entity if mover.holder else self._run.nobody()
            speed = self.speed(entity)
            course = traffic.course(self.label, mover.node, goal, speed)
            mover.trip = Trip(
                traffic, entity, (mover,), None, course, speed, self.acceleration, self._stopped
            )

    def _stopped(self, trip: Trip) -> None:
        mover = trip.movers[0]
        request = mover.errand
        if mover.node != mover.goal:
            self._direct(mover, mover.goal)
        elif request is not None:
            mover.errand = None
            request.coming -= 1
            if not request.coming:
                for member in request.members or ():
                    member.team.set(member, SERVING)
                if request.need is not None:
                    request.need.lacked = self.number
                request.gathered()


def _reserve_the_rest(request: Request) -> None:
    for member in request.members or () if request.coming else ():
        if member.doing == SERVING:
            member.team.set(member, RESERVED)
