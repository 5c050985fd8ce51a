"""When each unit fails or is due for maintenance, and its repair."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import BACKGROUND, CHANGE, Clock, Timer
from flowmodel.engine.flow.line import Key
from flowmodel.engine.resources.activity import Activity
from flowmodel.engine.resources.allocator import Need
from flowmodel.engine.resources.needs import NeedFinder
from flowmodel.engine.resources.resource import Resource, Unit
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.downtime import Failures, Maintenance
from flowmodel.inputs.quantities import duration_sampler
from flowmodel.inputs.staff import Staffing
from flowmodel.inputs.streams import Stream
from flowmodel.records import servers
from flowmodel.timescale import ROUNDING

SERVING: int = servers.SERVING
_WORKING = servers.SERVING, servers.SETUP, len(servers.ACTIVITIES)
# What a clock of failure or maintenance counts.
_BY = ("clock", "duty", "busy", "jobs")
_CLOCK: int = 0
_DUTY: int = 1
_BUSY: int = 2
_JOBS: int = 3


class Mode:
    """One way to fail, or the maintenance, for all the units of a resource."""

    name: str
    by: int
    is_planned: bool
    renews: bool
    #: Whether its uptime is a number, so that it may tie with other timers.
    is_fixed: bool
    #: What becomes of the job in hand.
    job: str
    uptime: Callable[[Entity], float]
    time: Callable[[Entity], float]
    crew: NeedFinder | None
    priority: Key
    #: How often it has begun, and the time down on duty.
    tally: list[Any]

    def __init__(
        self, name: str, spec: Failures | Maintenance, run: Any, stream: Callable[[str], Stream]
    ) -> None:
        self.name, self.by, self.tally = name, _BY.index(spec.by), [0, 0.0]
        uptime: Any
        self.is_planned = isinstance(spec, Maintenance)
        if isinstance(spec, Maintenance):
            uptime, time, self.job, self.renews = spec.every, spec.time, "", spec.renews
        else:
            uptime, time, self.job, self.renews = spec.uptime, spec.repair, spec.job, False
        self.is_fixed = values.is_number(uptime)
        prefix = "" if name == "failure" else f"{name}."
        self.uptime = duration_sampler(uptime, stream(f"{prefix}uptime"))
        self.time = duration_sampler(time, stream(f"{prefix}repair"))
        self.crew = None
        if spec.needs:
            self.crew = NeedFinder(run, spec.needs, stream(f"{prefix}repair.needs"))
            given = getattr(spec, "priority", 0)
            self.priority = Key(given, stream(f"{prefix}repair.priority"), True)


class Downtime:
    """The modes of one resource. ``owner`` is its station, if it has one."""

    resource: Resource
    owner: Any
    modes: list[Mode]
    nobody: Entity
    #: Called with a unit as it goes down, with what the repair needs, and as it comes up.
    on_down: Callable[[Unit, Need | None], None] | None
    on_up: Callable[[Unit], None] | None
    #: What the units need in order to work, if any of that is on shifts.
    staff: list[NeedFinder]

    def __init__(
        self, resource: Resource, specs: Any, stream: Callable[[str], Stream], owner: Any
    ) -> None:
        self.resource, self.owner, self.nobody = resource, owner, resource.run.nobody()
        self.modes = [Mode(name, spec, resource.run, stream) for name, spec in specs.items()]
        self.on_down, self.on_up, self.staff = None, None, []
        resource.wears_by_use = any(mode.by in (_BUSY, _JOBS) for mode in self.modes)

    def depend_on(self, staff: NeedFinder) -> None:
        """While nobody is there to work a machine, it is off duty as far as its ageing goes."""
        on_shifts = [p for p in self.owner.node.pools if isinstance(p.size, Staffing)]
        pools = [self.resource.run.pools[pool.name] for pool in on_shifts]
        if _DUTY in [mode.by for mode in self.modes] and set(pools) & set(staff.sources):
            self.staff.append(staff)
            self.resource.wears_by_use = True
            for pool in pools:
                pool.machines.append(self.resource)

    def equip(self, unit: Unit) -> None:
        unit.wears = [Wear(self, mode, unit) for mode in self.modes]
        for wear in unit.wears:
            wear.follow()

    def tallies(self) -> dict[str, list[Any]]:
        return {mode.name: mode.tally.copy() for mode in self.modes}


class Wear:
    """One unit's clock for one mode. Its timer is left alone when it stops, and checked later."""

    downtime: Downtime
    mode: Mode
    unit: Unit
    #: The uptime or jobs that are left. While it runs, it is ``_due`` at a time instead.
    left: float
    #: Whether it has fallen due, and the unit is not yet up again.
    is_spent: bool
    _is_running: bool
    _due: float
    _timer: Timer | None
    _clock: Clock
    __slots__ = declared()

    def __init__(self, downtime: Downtime, mode: Mode, unit: Unit) -> None:
        self.downtime, self.mode, self.unit = downtime, mode, unit
        self._clock, self._timer, self._due = unit.resource.clock, None, 0
        self.is_spent = False
        self.renew()

    def renew(self) -> None:
        self.left, self._is_running = self.mode.uptime(self.downtime.nobody), False
        if self.mode.by == _JOBS:
            self.left = max(1, round(self.left))
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def follow(self) -> None:
        """Start or stop, as the unit's state now asks."""
        unit, mode = self.unit, self.mode
        if mode.by == _JOBS or (self.is_spent and not mode.is_planned):
            runs = False
        elif mode.by == _BUSY:
            runs = unit.state == SERVING
        else:
            runs = mode.by == _CLOCK or (unit.on_duty and not unit.on_break)
            if runs and mode.by == _DUTY and unit.state not in _WORKING:
                for staff in self.downtime.staff:
                    runs = runs and not staff.absent()
            runs = runs and (mode.is_planned or unit.repair is None)
        if runs == self._is_running:
            return
        self._is_running = runs
        if not runs:
            self.left = self._due - self._clock.now
            return
        self._due = self._clock.now + self.left
        if self._timer is None:
            self._set_timer()

    def _set_timer(self) -> None:
        # It goes before ordinary timers, so no job starts on a unit that fails at that instant.
        due = max(self._due, self._clock.now)
        if self.mode.is_fixed:
            self._clock.expect_change(due)
        self._timer = self.unit.resource.actor.alarm(due, self, BACKGROUND, CHANGE)

    def __call__(self) -> None:
        self._timer = None
        slack = 4 * ROUNDING * abs(self._clock.now)
        if self._is_running and self._due > self._clock.now + slack:
            self._set_timer()
        elif self._is_running or (self.left <= slack and not self.is_spent):
            self._fall_due()

    def will_fail(self) -> bool:
        """Whether it does so even if the unit does no more work."""
        absent = [pool for staff in self.downtime.staff for pool in staff.absent()]
        is_back = self.mode.by == _DUTY and any([pool.schedule.highest_to_come for pool in absent])  # noqa: C419
        return (self._is_running or is_back) and not self.mode.is_planned

    def count_job(self) -> None:
        if self.mode.by == _JOBS:
            self.left -= 1
            if not self.left:
                self._fall_due()

    def _fall_due(self) -> None:
        unit, mode, was_spent = self.unit, self.mode, self.is_spent
        self.is_spent = True
        if mode.is_planned:  # It keeps to its multiples, however late it is done.
            self.renew()
        self.follow()
        holder = unit.holder
        if was_spent:
            return
        # A unit of a pool that cannot be taken from its holder fails once it is given back.
        is_kept = self.downtime.owner is None and holder is not None and not holder.can_stop()
        if mode.is_planned or mode.by == _JOBS or is_kept:
            unit.after_job(self.go_down)
        else:
            self.go_down()

    def go_down(self) -> None:
        unit, downtime = self.unit, self.downtime
        if unit.repair is not None:
            unit.repair.following.append(self)
            return
        holder, resource, mode = unit.holder, unit.resource, self.mode
        entity = downtime.nobody if holder is None else holder.entity
        repair = Repair(self, downtime.nobody if mode.crew is None else resource.run.nobody())
        repair.left = mode.time(entity)
        need = None
        if mode.crew is not None:
            repair.priority = mode.priority.of(entity)
            need = mode.crew.demand(entity, repair)
        mode.tally[0] += self._clock.now >= resource.since
        unit.change(unit.on_duty, unit.on_break, repair)
        if downtime.on_down is not None:
            downtime.on_down(unit, need)
        elif holder is not None and holder.can_stop():
            holder.interrupt(mode.job, None)
        if need is None:
            repair.run()
        else:
            repair.ask(need)


class Repair(Activity):
    """The unit is down from when it is asked for until it is done. If stopped, it resumes."""

    wear: Wear
    name: str
    tally: list[Any]
    #: The modes that have fallen due meanwhile.
    following: list[Wear]
    __slots__ = declared()

    def __init__(self, wear: Wear, nobody: Entity) -> None:
        resource = wear.unit.resource
        now, station = resource.clock.now, wear.downtime.owner
        self.init_activity(resource.allocator, nobody, station, now, resource.actor)
        self.wear, self.name, self.tally, self.following = wear, wear.mode.name, wear.mode.tally, []
        self.in_background = True

    def finish(self) -> None:
        other: Wear
        Activity.finish(self)
        wear = self.wear
        unit, downtime = wear.unit, wear.downtime
        wear.is_spent = False
        if not wear.mode.is_planned:
            wear.renew()
        for other in unit.wears or () if wear.mode.renews else ():
            if not other.mode.is_planned:
                other.is_spent = False
                other.renew()
        waiting = [other for other in self.following if other.is_spent]
        if waiting:  # It is not up in between, so no job can start.
            unit.count_time(self.allocator.clock.now)
            unit.repair = None
            for other in waiting:
                other.go_down()
            return
        unit.change(unit.on_duty, unit.on_break, None)
        if downtime.on_up is not None:
            downtime.on_up(unit)

    def will_end(self) -> bool:
        return self.rank is None or self.need.may_fit_later()

    def is_for_entity(self) -> bool:
        return False


def add_downtime(resource: Resource, specs: Any, name: str, owner: Any = None) -> None:
    """Give a resource its modes, by name, if it has any."""
    if specs:
        stream = partial(resource.run.stream, name, resource.label)
        resource.downtime = Downtime(resource, specs, stream, owner)
