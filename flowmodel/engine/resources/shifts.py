"""Brings the units of a resource on duty and sends them home, by Shifts or by a Roster."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from heapq import heappop, heappush
from itertools import tee

from flowmodel.engine.adapter import END
from flowmodel.engine.resources.resource import Resource, Unit
from flowmodel.inputs.roster import Duty, Roster
from flowmodel.inputs.staff import Staffing


def start_schedule(resource: Resource) -> None:
    """Start the resource's SimPy process, whose timers each bring something to call."""
    kind = _People if isinstance(resource.staffing, Roster) else _HeadCount
    resource.schedule = schedule = kind(resource, resource.staffing)
    resource.actor.start(resource.actor.call_each())
    schedule.start()
    schedule.is_starting = False
    for unit in resource.units if resource.is_watched else ():
        resource.report(unit)


class Schedule:
    def __init__(self, resource: Resource, staffing: Staffing) -> None:
        self.resource, self.staffing, self.clock = resource, staffing, resource.clock
        self.origin, self.is_starting = self.clock.now, True
        self._was_anyone_there = False
        self.pauses = staffing.in_progress == "pause"
        #: How many the plan has on duty now, and how many are.
        self.level: float = 0
        self.on_duty = 0
        #: How often the plan has changed, and the highest level that it is still to reach.
        self.changes, self.highest_to_come = 0, staffing.highest_after(0)
        self._late, self._overtime, self._overtime_to = 0, 0.0, resource.since

    def start(self) -> None:
        raise NotImplementedError

    def bring_in(self, unit: Unit, ends: float = math.inf) -> None:
        self.on_duty += 1
        unit.ends = ends
        unit.change(True, unit.on_break, unit.repair)

    def send_home(self, unit: Unit) -> None:
        self.on_duty -= 1
        self.add_late(-unit.late)
        unit.late = False
        unit.change(False, unit.on_break, unit.repair)
        self.resource.wake()  # Who waited for that very unit will now take any.

    def end_duty(self, unit: Unit) -> None:
        """A unit's own time is up. It leaves as soon as its job allows."""
        unit.late = True
        self.add_late(1)
        unit.after_job(lambda: self.send_home(unit) if unit.late else None)
        if unit.late and unit.holder is not None and unit.holder.gives_way(unit, self.pauses):
            unit.holder.let_go(unit)

    def add_late(self, change: int) -> None:
        now = self.clock.now
        self._overtime, self._overtime_to = self.overtime_by(now), max(now, self._overtime_to)
        self._late += change

    def overtime_by(self, now: float) -> float:
        return self._overtime + self._late * max(now - self._overtime_to, 0.0)

    def anyone_there(self) -> bool:
        there = (u.on_duty and not (u.on_break or u.late) for u in self.resource.units)
        return self.level == math.inf or (self.level > 0 and any(there))

    def tell_others(self) -> None:
        """Routes and gates may change. As the first comes or the last goes, so does ageing."""
        self.resource.run.shifts_changed()
        if self.resource.on_change is not None:
            self.resource.on_change()
        if self.resource.machines and self._was_anyone_there != self.anyone_there():
            self._was_anyone_there = not self._was_anyone_there
            for servers in self.resource.machines:
                for unit in servers.units:
                    unit.set(unit.doing)

    def most(self) -> float:
        """The most that are on duty now or will be later, or hold an entity while off duty."""
        raise NotImplementedError

    def cycles_completed(self) -> int | None:
        return self.changes * bool(self.staffing.cycle) if self.highest_to_come else None


class _HeadCount(Schedule):
    """Shifts say how many are on duty, and not who."""

    def start(self) -> None:
        resource, staffing = self.resource, self.staffing
        most = max(level or 0 for level in staffing.levels.values())
        self._off_duty = [resource.add_unit() for _ in range(int(most))][::-1]
        self._changes: Iterator[tuple[float, float]] = staffing.changes()
        self.unlimited_until = math.inf
        self._set_level(staffing.opening, 0)

    def _set_level(self, level: float, time: float) -> None:
        resource = self.resource
        earlier, self.level = self.level, level
        self.highest_to_come = self.staffing.highest_after(time)
        self.changes += 1
        if resource.unlimited != (level == math.inf):
            # Unlimited units come on duty as they are taken, and leave when they are given back.
            resource.unlimited = level == math.inf
            resource.available = math.inf if resource.unlimited else len(resource.free())
            resource.resize(0)
            resource.wake()
        if self.staffing.in_progress == "fit":
            self._keep_to_own_hours(level, min(level, earlier) if earlier < math.inf else 0)
        else:
            self._match(level)
        if resource.preempt is not None:
            resource.wake()  # One who was on overtime may now stay, and so be taken.
        self.tell_others()
        self._will_change = False
        for when, following in self._changes:
            change, self._will_change = partial(self._set_level, following, when), True
            resource.actor.change_at(self.origin + when, change)
            break

    def _match(self, level: float) -> None:
        resource = self.resource
        while self.on_duty < level < math.inf:
            self.call_in()
        self._set_excess(0 if resource.unlimited else self.on_duty - int(level))
        if not resource.sheds:
            return
        idle_but_down = [u for u in resource.units if u.repair and u.on_duty and not u.holder]
        finished = [unit for unit in resource.users if unit.on_duty and unit.is_between_jobs()]
        for unit in (*idle_but_down, *reversed(resource.free()), *finished):
            unit.set(unit.doing)
        # Then go those whose jobs have not begun, and then the latest, until the rest will do.
        working = [(u, u.holder) for u in resource.users if u.on_duty and u.holder is not None]
        ending = sum(holder.ends_now() for _, holder in working)
        working.sort(key=lambda pair: (not pair[1].gives_way(pair[0], False), -pair[1].turn))
        for unit, holder in working:
            if resource.excess > ending and unit.holder and holder.gives_way(unit, self.pauses):
                holder.let_go(unit)
        self._set_excess(resource.excess)

    def _set_excess(self, excess: int) -> None:
        resource = self.resource
        self.add_late(excess - resource.excess)
        resource.excess, resource.sheds = excess, excess > 0 or resource.unlimited
        if resource.run.tracer is not None:
            # Whoever finishes first goes home, so the replay shows the highest numbers as late.
            working = [u for u in resource.units[::-1] if u.on_duty and not u.is_between_jobs()]
            late = set(working[:excess])
            for unit in resource.units:
                unit.shown_late = unit in late
            for unit in working:
                resource.report(unit)

    def _keep_to_own_hours(self, level: float, staying: float) -> None:
        """So that a job can tell if it fits, unit n is on duty while the level is n or more.

        So many were there before, and know already until when they are ``staying``.
        """
        resource = self.resource
        resource.sheds = resource.unlimited
        self._changes, ahead = tee(self._changes)
        ends = [unit.ends if unit.number <= staying else math.inf for unit in resource.units]
        self.unlimited_until, lowest = math.inf, level
        for _, (when, later) in zip(self.staffing.levels, ahead, strict=False):
            if lowest <= staying:
                break
            if later < lowest == math.inf:
                self.unlimited_until = self.origin + when
            for position in range(int(min(later, len(ends))), int(min(lowest, len(ends)))):
                ends[position] = self.origin + when
            lowest = min(lowest, later)
        for unit, end in zip(resource.units.copy(), ends, strict=True):
            self.add_late(-unit.late)
            unit.late, unit.ends = False, end
            if unit.number > level and unit.on_duty:
                self.end_duty(unit)
            elif unit.number <= level < math.inf and not unit.on_duty:
                self._off_duty.remove(unit)
                self.bring_in(unit, end)
        resource.wake()

    def call_in(self) -> None:
        """The one that left last comes back first."""
        resource = self.resource
        sheds, resource.sheds = resource.sheds, False
        if resource.unlimited:
            unused = [unit for unit in self._off_duty[-1:] if unit.holder is None]
            self.bring_in(self._off_duty.pop() if unused else resource.add_unit())
        else:
            self.bring_in(self._off_duty.pop())
        resource.sheds = sheds

    def send_home(self, unit: Unit) -> None:
        self._off_duty.append(unit)
        excess, unit.on_duty = self.resource.excess, False
        if excess > 0:
            self._set_excess(excess - 1)
        super().send_home(unit)

    def may_send_home(self, unit: Unit) -> bool:
        return self._will_change

    def most(self) -> float:
        """One who went off duty with an entity may not be among those who come back."""
        highest = max(self.level, self.on_duty, self.highest_to_come)
        if self.staffing.in_progress == "fit":
            return highest + sum(unit.number > highest for unit in self.resource.users)
        away = self._off_duty[: int(max(len(self._off_duty) + self.on_duty - highest, 0))]
        return highest + sum(unit.holder is not None for unit in away)


class _People(Schedule):
    """In a Roster each person has hours and breaks. They take the lowest unit that is off duty.

    Servers that fail or are set up are machines, which the next shift takes over even in mid-job.
    """

    staffing: Roster

    def start(self) -> None:
        self._duties = self.staffing.duties()
        self._off_duty: list[int] = []
        #: The duty of whoever has each unit now.
        self._duty_of: dict[Unit, object] = {}
        self._back_at: dict[Unit, float] = {}
        resource = self.resource
        has_state = resource.downtime is not None or resource.by_setup is not None
        self._are_machines = has_state and resource.code < 0
        #: The machines whose shift is over, and which are still at work or on a break.
        self._unmanned: dict[Unit, None] = {}
        self._begin_duties(next(self._duties, None))

    def _begin_duties(self, duty: Duty | None) -> None:
        actor, now = self.resource.actor, self.clock.now
        first = max(duty.start, 0) if duty else 0
        while duty is not None and duty.start <= (0 if self.is_starting else first):
            self._begin(duty, now)
            duty = next(self._duties, None)
        self.changes += 1
        self.highest_to_come = 0 if duty is None else self.staffing.highest_after(duty.start - 1e-9)
        if duty is not None:
            actor.change_at(self.origin + duty.start, partial(self._begin_duties, duty))

    def _begin(self, duty: Duty, now: float) -> None:
        resource, actor = self.resource, self.resource.actor
        if self._unmanned:
            unit = self._unmanned.popitem()[0]
            self.on_duty -= unit.on_duty
            self.add_late(-unit.late)
            unit.late = False
        elif self._off_duty:
            unit = resource.units[heappop(self._off_duty)]
        else:
            unit = resource.add_unit()
        self._duty_of[unit] = token = object()
        self.level += 1
        self.bring_in(unit, self.origin + duty.end)
        self.tell_others()
        actor.change_at(self.origin + duty.end, partial(self._end, unit), END)
        for start, length in duty.breaks:
            due = self.origin + start
            if due >= now:
                actor.change_at(due, partial(self._fall_due, unit, token, length))
            elif due + length > now:
                self._take_break(unit, token, due + length - now)

    def _end(self, unit: Unit) -> None:
        del self._duty_of[unit]
        self.level -= 1
        if self._are_machines:
            self._unmanned[unit] = None
        self.end_duty(unit)
        self.tell_others()

    def send_home(self, unit: Unit) -> None:
        if not unit.on_break:
            self._set_aside(unit)
        super().send_home(unit)

    def _set_aside(self, unit: Unit) -> None:
        self._unmanned.pop(unit, None)
        heappush(self._off_duty, unit.number - 1)

    def _fall_due(self, unit: Unit, token: object, length: float) -> None:
        unit.after_job(partial(self._take_break, unit, token, length))
        if not unit.on_break and unit.holder and unit.holder.gives_way(unit, False):
            unit.holder.let_go(unit)

    def _take_break(self, unit: Unit, token: object, length: float) -> None:
        """One whose shift ended before the job in hand did goes home instead."""
        if self._duty_of.get(unit) is not token:
            return
        if unit.on_break:  # The one before began late, and both last in full.
            self.resource.actor.change_at(
                self._back_at[unit], partial(self._fall_due, unit, token, length)
            )
            return
        self._back_at[unit] = back = self.clock.now + length
        self.resource.actor.change_at(back, partial(self._end_break, unit), END)
        unit.change(unit.on_duty, True, unit.repair)
        self.tell_others()

    def _end_break(self, unit: Unit) -> None:
        if not unit.on_duty:
            self._set_aside(unit)
        unit.change(unit.on_duty, False, unit.repair)
        self.tell_others()

    def may_send_home(self, unit: Unit) -> bool:
        return unit.on_duty and not unit.late

    def most(self) -> float:
        """The next shift's people do not wait for those who are kept on overtime."""
        working = [(u, u.holder) for u in self.resource.users if not u.is_between_jobs()]
        kept = sum(not (job and job.gives_way(unit, self.pauses)) for unit, job in working)
        kept *= not self._are_machines
        blocked = sum(not unit.on_duty for unit in self.resource.users)
        later = self.highest_to_come and self.highest_to_come + kept
        return max(self.level, self.on_duty + blocked, later)
