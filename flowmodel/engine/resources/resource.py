"""A resource and its numbered units: who is there, who is free, and what each is doing."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import PULL, Actor, Clock, SimPyResource
from flowmodel.engine.flow.port import Count, Port
from flowmodel.engine.resources.allocator import Loss, Request, Share, Source, Taken
from flowmodel.entity import Entity
from flowmodel.records import servers as activities
from flowmodel.records.buffer import RowBuffer
from flowmodel.records.totals import FLAG_BITS
from flowmodel.timescale import ROUNDING

SERVING: int = activities.SERVING
BLOCKED: int = activities.BLOCKED
RESERVED: int = activities.RESERVED
DOWN: int = activities.DOWN
IDLE: int = activities.IDLE
OFF_DUTY: int = activities.OFF_DUTY
BREAK: int = activities.BREAK
#: Loading, unloading and wrapping up. That counts as serving, but neither wears nor produces.
HANDLING: int = len(activities.ACTIVITIES)

#: What a server is set up for before its first job.
UNUSED = object()


class Unit(Taken):
    """A server, a nurse, a room or a vehicle."""

    resource: Resource
    number: int
    holder: Request | None
    #: When its holder took it, and how long that had waited.
    taken: float
    waited: float
    #: What it is doing, which is also its ``state`` unless it is ``away``.
    doing: int
    state: int
    #: OFF_DUTY, BREAK or DOWN, or 0 if it is there. That follows from the next three.
    away: int
    on_duty: bool
    on_break: bool
    repair: Any
    #: When its time on duty ends, if that is known, and whether it is working past that.
    ends: float
    late: bool
    shown_late: bool
    #: What is to happen to it when the job in hand ends.
    pending: list[Callable[[], object]] | None
    #: Its clocks of failure and maintenance.
    wears: list[Any] | None
    set_up_for: Hashable
    last: Entity | None
    #: The time in each state, up to ``since``, and the id of the entity that it is with.
    times: list[float]
    since: float
    whom: int
    detail: str
    #: Whether it is free, and the free units that have been so for longer and less long.
    is_free: bool
    before: Unit | None
    after: Unit | None
    #: Its entry among its resource's ``running``.
    entry: tuple[float, int, int] | None
    _has_place: bool
    __slots__ = declared()

    def __init__(self, resource: Resource, number: int) -> None:
        self.resource, self.number, self.taken, self.waited = resource, number, 0, 0
        self.doing, self.state, self.away, self.whom = IDLE, OFF_DUTY, OFF_DUTY, 0
        self.on_duty = self.on_break = self.late = self.shown_late = False
        self.is_free = self._has_place = False
        self.holder = self.repair = self.pending = self.wears = self.last = None
        self.before = self.after = self.entry = None
        self.ends, self.set_up_for, self.detail = math.inf, UNUSED, ""
        self.times = [0.0 for _ in range(HANDLING + 1)]
        self.since = resource.run.origin

    def assign(self, request: Request, doing: int) -> None:
        resource = self.resource
        now = resource.clock.now
        self.holder = request
        self.taken = now
        self.waited = now - request.asked if now > request.asked else 0.0
        resource.users[self] = None
        if resource.code >= 0:
            busy = resource.busy
            if busy.count >= busy.peak:
                busy.add(1, now)
            else:
                busy.count += 1
        self.set(doing)

    def release(self, finished: bool) -> None:
        resource, holder = self.resource, self.holder
        del resource.users[self]
        if self.entry is not None:
            del resource.running[bisect_left(resource.running, self.entry)]
            self.entry = None
        if resource.code >= 0 and holder is not None:
            now = resource.clock.now
            busy = resource.busy
            if busy.count > busy.peak:
                busy.add(-1, now)
            else:
                busy.count -= 1
            resource.stays.add(
                holder.entity.id, resource.code, 0, self.taken, now, now, self.waited, self.number
            )
        if finished and resource.wears_by_use:
            self.count_job()
        self.holder = None
        self.set(IDLE)

    def wait_for_the_rest(self) -> None:
        if self.doing == SERVING:
            self.set(RESERVED)

    def count_job(self) -> None:
        for wear in self.wears or ():
            wear.count_job()

    def is_between_jobs(self) -> bool:
        return self.holder is None or (self.doing == BLOCKED and self.resource.rests_if_blocked)

    def after_job(self, action: Callable[[], object]) -> None:
        """Act when the job in hand ends, which may be now."""
        self.pending = [*(self.pending or ()), action]
        self.set(self.doing)

    def will_come_free(self) -> bool:
        """Whether it will do so, or leave for good, if no entity moves."""
        is_given_back = self.holder is None or self.holder.is_at_work() or self.may_be_lost()
        return is_given_back and (self.repair is None or self.repair.will_end())

    def may_be_lost(self) -> bool:
        """Whether a shift or a breakdown may yet take it from a holder that waits."""
        holder = self.holder
        if holder is None:
            return False
        return holder.may_lose() >= (Loss.STAFF if self in (holder.units or ()) else Loss.ENTITY)

    def failures_to_come(self) -> list[Any]:
        return [wear.mode for wear in self.wears or () if wear.will_fail()]

    def set(self, doing: int) -> None:
        """Say what it is doing from now on."""
        resource, holder = self.resource, self.holder
        self.doing = doing
        if (self.pending is not None or resource.sheds) and self.is_between_jobs():
            self._end_job()
        state = self.away or doing
        whom = holder.entity.id if holder is not None and holder.arrived else 0
        if state != self.state or whom != self.whom:
            now = resource.clock.now
            if self.state == IDLE and self.since >= resource.since:
                self.times[IDLE] += now - self.since
                self.since = now
            elif now > self.since:
                self.count_time(now)
            self.state = state
            self.whom = whom

        is_free: bool = holder is None and not self.away
        if is_free is not self.is_free:
            self.is_free = is_free
            if is_free:
                resource.available += 1
                self.before = before = resource.last_free
                resource.last_free = self
                if before is None:
                    resource.first_free = self
                else:
                    before.after = self
                if resource.wanted_by or resource.watchers:
                    resource.wake()
            else:
                resource.available -= 1
                before, after = self.before, self.after
                self.before = self.after = None
                if before is None:
                    resource.first_free = after
                else:
                    before.after = after
                if after is None:
                    resource.last_free = before
                else:
                    after.before = before
                if resource.preempt is not None and (resource.is_shared or self.away):
                    resource.wake()  # Who now lacks this too may pre-empt, and so get the rest.
            if resource.by_setup is not None:
                resource.file_by_setup(self)
        has_place: bool = is_free or (holder is not None and holder.in_place)
        if has_place is not self._has_place:
            self._has_place = has_place
            resource.resize(1 if has_place else -1)
        if resource.wears_by_use:
            self._wear()
        if resource.is_watched:
            resource.report(self)

    def _wear(self) -> None:
        for wear in self.wears or ():
            wear.follow()

    def _end_job(self) -> None:
        resource, pending = self.resource, self.pending
        self.pending = None
        if self.on_duty and resource.sheds and (resource.excess > 0 or self.holder is None):
            resource.schedule.send_home(self)
        for action in pending or ():
            action()

    def count_time(self, now: float) -> None:
        resource, state = self.resource, self.state
        time = now - (self.since if self.since > resource.since else resource.since)
        if time > 0.0:
            self.times[state] += time
        if state != IDLE and now > self.since:
            if state == DOWN and time > 0:
                self.repair.tally[1] += time
            if resource.spans is not None:
                code: int = resource.span_code | (SERVING if state == HANDLING else state)
                resource.spans.add(self.whom, code, 0, self.since, now, now, 0.0, self.number)
        self.since = now

    def change(self, on_duty: bool, on_break: bool, repair: Any) -> None:
        """Say whether it is there from now on."""
        if repair is not self.repair and self.resource.clock.now > self.since:
            self.count_time(self.resource.clock.now)
        self.on_duty, self.on_break, self.repair = on_duty, on_break, repair
        self.away = BREAK if on_break else OFF_DUTY if not on_duty else DOWN if repair else 0
        self.set(self.doing)
        self._wear()


class Resource(Source):
    """A pool, a way, or the servers of a Process. Its units come and go by its ``schedule``."""

    run: Any
    clock: Clock
    actor: Actor
    since: float
    units: list[Unit]
    #: The SimPy resource whose capacity follows it, and the Port if its units are places there.
    holder: Any
    port: Port | None
    places: float
    #: The units that are taken, and the ends of the chain of free ones, longest idle first.
    users: dict[Unit, None]
    first_free: Unit | None
    last_free: Unit | None
    #: The free ones by what they are set up for, and how to tell what a request needs.
    by_setup: dict[Hashable, dict[Unit, None]] | None
    kind_of: Callable[[Entity], Hashable] | None
    staffing: Any
    schedule: Any
    downtime: Any
    #: The servers that cannot work without it, and that age by time on duty.
    machines: list[Resource]
    #: Whether any mode of failure depends on what a unit is doing.
    wears_by_use: bool
    #: How many are to leave as they finish, and whether any do: unlimited units all do.
    excess: int
    sheds: bool
    unlimited: bool
    #: Whether a unit whose entity cannot leave has finished its job.
    rests_if_blocked: bool
    #: The code of the rows that record its grants, or -1 if none do.
    code: int
    stays: RowBuffer
    spans: RowBuffer | None
    span_code: int
    busy: Count
    #: Time spent running jobs that were scrapped, and the loads started with their items.
    wasted: float
    loads: int
    items: int
    #: Whether somebody asks for the same unit again.
    remembers: bool
    #: Whether it is ever needed together with something else.
    is_shared: bool
    #: Called after any change, for a gate that has read it.
    on_change: Callable[[], None] | None
    is_watched: bool
    #: If it may be pre-empted: for each unit that is taken, its holder's priority and turn, and
    #: its number. They are sorted, so the first to go is the last.
    running: list[tuple[float, int, int]]
    _noted: dict[Unit, Any]
    __slots__ = declared()

    def __init__(self, run: Any, number: int, label: str, staffing: Any, port: Port | None) -> None:
        Source.__init__(self, run.allocator, number, label)
        self.run, self.clock, self.since, self.staffing = run, run.clock, run.since, staffing
        self.actor = Actor(run.clock, label)
        self.holder = SimPyResource(run.clock.env, 0) if port is None else port.holder
        self.users = self.holder.places if port is None else {}
        self.port, self.places, self.units = port, 0, []
        self.first_free = self.last_free = None
        self.by_setup = self.kind_of = self.schedule = self.downtime = self.on_change = None
        self.is_shared = self.wears_by_use = self.sheds = self.unlimited = self.remembers = False
        self.rests_if_blocked, self.is_watched = True, run.tracer is not None
        self.code, self.stays, self.busy = -1, run.log.stays, Count(run.since)
        self.spans, self.span_code = run.log.spans if run.log.keep else None, number << FLAG_BITS
        self.wasted, self.excess, self.loads, self.items = 0, 0, 0, 0
        self.running, self.machines, self._noted = [], [], {}

    def new_unit(self) -> Unit:
        return Unit(self, len(self.units) + 1)

    def add_unit(self) -> Unit:
        """One more, who is off duty."""
        unit = self.new_unit()
        self.units.append(unit)
        if self.downtime is not None:
            self.downtime.equip(unit)
        return unit

    def resize(self, change: int) -> None:
        self.places += change
        capacity = math.inf if self.unlimited else self.places
        self.holder.resize(capacity)
        if self.port is not None:
            self.port.capacity = capacity
            if change >= 0 and not self.schedule.is_starting:
                self.clock.actor.jump(self.clock.now, self.fill, PULL)

    def fill(self) -> None:
        self.run.flow.fill(self.port)

    def file_by_setup(self, unit: Unit) -> None:
        by_setup: Any = self.by_setup
        if unit.is_free:
            by_setup.setdefault(unit.set_up_for, OrderedDict())[unit] = None
        else:
            del by_setup[unit.set_up_for][unit]
            if not by_setup[unit.set_up_for]:
                del by_setup[unit.set_up_for]

    # Giving

    def pick(self, request: Request) -> Unit:
        """The free unit that suits a request best."""
        if self.by_setup is not None and self.kind_of is not None and request.entity.id:
            suitable = self.by_setup.get(self.kind_of(request.entity))
            if suitable:
                return next(iter(suitable))
        if self.first_free is None:  # Its units are unlimited.
            self.schedule.call_in()
        return self.first_free  # type: ignore[return-value]

    def best(self, request: Request, share: Share) -> Unit:
        """The same, for one that may name a unit or need it to stay."""
        if share.unit is not None and share.unit.is_free:
            return share.unit  # type: ignore[no-any-return]
        lasting = sorted(self._lasting(share), key=attrgetter("ends")) if share.length else None
        if not lasting:
            return self.pick(request)
        return min(lasting, key=share.setup) if share.setup else lasting[0]

    def free(self) -> list[Unit]:
        units, unit = [], self.first_free
        while unit is not None:
            units.append(unit)
            unit = unit.after
        return units

    def give(self, request: Request, share: Share) -> None:
        unit: Unit
        units: list[Unit] = request.units  # type: ignore[assignment]
        position: int = -1
        while position + 1 < share.count:
            position += 1
            unit = self.best(request, share) if share.picky else self.pick(request)
            units.append(unit)
            unit.assign(request, SERVING)
            if self.remembers and position == 0 and request.is_remembered():
                request.entity.remember(self, unit)
            if self.preempt is not None:
                unit.entry = request.priority, request.turn, unit.number
                insort(self.running, unit.entry)

    def _lasting(self, share: Share) -> list[Unit]:
        return [unit for unit in self.free() if self._lasts(unit, share)]

    def _lasts(self, unit: Unit, share: Share) -> bool:
        length = share.length if share.setup is None else share.length + share.setup(unit)
        return (self.clock.now + length) * (1 - ROUNDING) <= unit.ends

    def suits(self, share: Share) -> bool:
        unit: Unit | None = share.unit
        if unit is not None and unit.on_duty:  # noqa: SIM102
            if not (unit.is_free and self._lasts(unit, share)):
                return False
        if self.unlimited:
            return not self._ends_too_soon(share)
        return not share.length or len(self._lasting(share)) >= share.count

    def _ends_too_soon(self, share: Share) -> bool:
        """Whether it is unlimited, but not for long enough."""
        end = self.clock.now + share.length
        return self.unlimited and end * (1 - ROUNDING) > self.schedule.unlimited_until

    def has_at_work(self, count: float) -> bool:
        unit: Unit
        count += self.excess
        for unit in self.users:
            count -= unit.holder is not None and unit.holder.is_in_use() and not unit.late
            if count <= 0:
                return True
        return False

    # Pre-emption

    def may_be_taken_for(self, priority: float) -> bool:
        if not self.running:
            return False
        last: tuple[float, int, int] = self.running[-1]
        least_urgent: float = last[0]
        return least_urgent > priority

    def victims(self, request: Request, share: Share, found: dict[Request, str]) -> bool:
        holder: Request
        entry: tuple[float, int, int]
        named: Unit | None = share.unit
        if self._ends_too_soon(share):
            return False
        if named is not None and named.on_duty:
            if not self._would_stay(named, share):
                return False
            if named.holder is not None and named.holder not in found:
                holder = named.holder
                if not (self.preempt and holder.priority > request.priority and holder.can_stop()):
                    return False
                found[holder] = self.preempt
        lack = self._lack(share, found)
        for entry in reversed(self.running):
            if lack <= 0 or entry[0] <= request.priority or self.preempt is None:
                break
            unit: Unit = self.units[entry[2] - 1]
            holder = unit.holder  # type: ignore[assignment]
            if holder not in found and holder.can_stop():
                gain = self._gain(holder, share)
                if gain:
                    found[holder] = self.preempt
                    lack -= gain
        return lack <= 0 and bool(found)

    def _lack(self, share: Share, found: dict[Request, str]) -> float:
        lack: float = share.count + self.excess
        is_picky = share.length and not self.unlimited
        lack -= len(self._lasting(share)) if is_picky else self.available
        for holder in found:
            lack -= self._gain(holder, share)
        return lack

    def _gain(self, holder: Request, share: Share) -> int:
        unit: Unit
        gain: int = 0
        for unit in holder.holdings():
            gain += unit.resource is self and self._would_stay(unit, share)
        return gain

    def _would_stay(self, unit: Unit, share: Share) -> bool:
        is_there = not unit.away and unit.pending is None
        return is_there and (not share.length or self._lasts(unit, share))

    # What is to come

    def to_be_had(self) -> float:
        most: float = self.schedule.most()
        return most - len([unit for unit in self.units if not unit.will_come_free()])

    def cycles_completed(self) -> int | None:
        cycles: int | None = self.schedule.cycles_completed()
        return cycles

    # Records

    def watch(self, on_change: Callable[[], None]) -> None:
        self.on_change, self.is_watched = on_change, True

    def report(self, unit: Unit) -> None:
        tracer, state = self.run.tracer, SERVING if unit.state == HANDLING else unit.state
        if tracer is not None:
            detail = unit.repair.name if state == DOWN else unit.detail * (unit.state == HANDLING)
            is_late = unit.late or unit.shown_late
            value = unit.number - 1, activities.ACTIVITIES[state], is_late, detail
            if self._noted.get(unit) != (unit.whom, value):
                self._noted[unit] = unit.whom, value
                tracer.note(self.number, "member", unit.whom, value)
        if self.on_change is not None:
            self.on_change()

    def times(self, now: float, spans: RowBuffer) -> activities.ServerTimes:
        """The totals so far. What each unit is still doing is added to ``spans``."""
        unit: Unit
        each, running, breaks = [], 0.0, 0.0
        tallies = {} if self.downtime is None else self.downtime.tallies()
        for unit in self.units:
            times, rest = list(unit.times), max(now - max(unit.since, self.since), 0.0)
            times[unit.state] += rest
            if unit.state == DOWN:
                tallies[unit.repair.name][1] += rest
            if now > unit.since and unit.state != IDLE and self.spans is not None:
                code = self.span_code | (SERVING if unit.state == HANDLING else unit.state)
                spans.add(unit.whom, code, 0, unit.since, now, now, 0.0, unit.number)
            running, breaks = running + times[SERVING], breaks + times[BREAK]
            times[SERVING] += times[HANDLING]
            each.append(times[:OFF_DUTY])
        return activities.ServerTimes(
            members=each,
            overtime=self.schedule.overtime_by(now),
            failures=sum([tally[0] for name, tally in tallies.items() if name != "maintenance"]),
            downtime={name: tuple(tally) for name, tally in tallies.items()},
            productive=running - self.wasted,
            breaks=breaks,
            loads=self.loads,
            items=self.items,
        )
