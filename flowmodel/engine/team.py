"""The numbered members of a resource: who is on duty, who is free, and what each is doing."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel.engine.adapter import Actor, Behaviour, Resource
from flowmodel.engine.port import Port
from flowmodel.inputs.staff import Shifts
from flowmodel.records.servers import (
    ACTIVITIES,
    BLOCKED,
    DOWN,
    IDLE,
    OFF_DUTY,
    RESERVED,
    ServerTimes,
)

if TYPE_CHECKING:
    from flowmodel.engine.requests import Request
    from flowmodel.engine.run import Run

# At one instant, every level changes, then every new server pulls, then staff are given out.
# All three come before SimPy's ordinary timers (priority 1), so no job starts on an old level.
CHANGE, PULL, GIVE_OUT = 0.25, 0.5, 0.75

#: What a server is set up for before its first job.
UNUSED = object()


class Member:
    """A server, a nurse, a room or a vehicle."""

    __slots__ = (
        "doing",
        "down",
        "holder",
        "life",
        "noted",
        "number",
        "set_up_for",
        "since",
        "state",
        "team",
        "times",
    )

    def __init__(self, team: Team, number: int, since: float) -> None:
        self.team, self.number = team, number
        #: The request that holds it.
        self.holder: Any = None
        # One of ACTIVITIES each. Its state is what it is doing, unless it is down or its shift
        # is over.
        self.doing = self.state = OFF_DUTY
        self.down = False
        self.since, self.times = since, [0.0] * len(ACTIVITIES)
        self.set_up_for: Hashable = UNUSED
        #: The busy time left until it fails.
        self.life = math.inf
        self.noted: object = None


class Team:
    """The members of a pool, or the servers of a Process. It sets its ``holder``'s capacity."""

    member_kind: ClassVar[type[Member]] = Member
    #: What a member is doing who may go off duty although an entity still has it.
    finished_when: ClassVar[int | None] = BLOCKED

    def __init__(
        self, run: Run, number: int, label: str, shifts: Shifts, holder: Resource | Port
    ) -> None:
        self.number, self.label, self.shifts, self.holder = number, label, shifts, holder
        self.users: dict[Any, Any] = holder.places
        self._run, self.actor = run, Actor(run.clock, label)
        self._clock, self._tracer, self._since = run.clock, run.tracer, run.since
        most = max((level for level in shifts.levels.values() if level is not None), default=0)
        self.members = [self.member_kind(self, number, run.since) for number in range(int(most))]
        self.level: float = shifts.opening
        self.capacity: float = shifts.opening
        holder.resize(self.level)
        #: How many more are on duty than the level, because they have not finished.
        self.excess = 0
        #: How often the level has changed, and the highest that it is still to reach.
        self.changes, self.highest_to_come = 0, shifts.highest_after(0)
        self.on_shift_change: Callable[[], None] = lambda: None
        #: Called after any change, for a gate that has read how many are free.
        self.on_change: Callable[[], None] | None = None
        self.failures = 0
        #: The repairs that wait for a crew or have one.
        self.repairs: dict[Member, Request] = {}

        self._off_duty = self.members[::-1]
        # The members on duty that have no job: longest idle first, with those that are kept for
        # an entity on its way ahead of the rest.
        self.free: OrderedDict[Member, None] = OrderedDict()
        self._kept: OrderedDict[Member, None] = OrderedDict()
        self._free_but_down: dict[Member, None] = {}
        self._by_setup: dict[Hashable, OrderedDict[Member, None]] | None = None
        self._on_their_way = 0
        #: The members that are blocked, while there is an excess.
        self._finished: dict[Member, None] = {}
        self._working_late, self._overtime, self._overtime_to = 0, 0.0, run.since
        #: Whether a member's state is just what it is doing, and ``free`` is all there is to keep.
        self.ordinary = False

    def start(self) -> None:
        self.actor.start(self.behaviour())

    def behaviour(self) -> Behaviour:
        """Follow the shifts."""
        origin = self._clock.now
        self._set_level(self.level)
        self.match()
        for member in self._off_duty[::-1] if self._tracer else ():
            self._enter(member, OFF_DUTY)
        for time, level in self.shifts.changes():
            due = max(origin + time, self._clock.now)
            self.actor.alarm(due, None, background=True, priority=CHANGE)
            yield self.actor.timers
            self._run.changing_level = True
            self._set_level(level)
            self.highest_to_come = self.shifts.highest_after(time)
            self.changes += 1
            if self.excess > 0:
                self._finished = {m: None for m in self.members if m.doing == self.finished_when}
            self.on_shift_change()
            self.match()
            self._run.changing_level = False
        yield self.actor.timers

    def _set_level(self, level: float) -> None:
        """Unlimited members come on duty one by one as they are taken, so the idle ones leave."""
        self.level, self.ordinary = level, False
        on_duty = len(self.members) - len(self._off_duty)
        self.excess = on_duty - int(level) if level < math.inf else len(self.free) + len(self._kept)

    def watch(self, on_change: Callable[[], None]) -> None:
        self.on_change, self.ordinary = on_change, False

    @property
    def has_free(self) -> bool:
        return bool(self.free or self._kept) or self.level == math.inf

    @property
    def most(self) -> float:
        """The most that are on duty now or will be later."""
        return max(self.level + self.excess, self.highest_to_come)

    @property
    def most_in_order(self) -> float:
        """The same, less the idle ones whose repair will never have its crew."""
        return self.most - sum(not m.holder and not self.will_be_repaired(m) for m in self.repairs)

    def to_be_had(self) -> float:
        """The most that will ever be free, if no entity moves."""
        taken = (member.holder for member in self.members if member.holder is not None)
        return self.most_in_order - sum(not holder.ends_by_itself() for holder in taken)

    def will_be_repaired(self, member: Member) -> bool:
        repair = self.repairs.get(member)
        return repair is None or repair.members is not None or repair.need.may_fit_later()

    def take(self, holder: Any, doing: int, member: Member | None = None) -> Member:
        """Give ``holder`` a free member: that one, or else the longest idle."""
        if self.ordinary and member is None:
            member = self.free.popitem(False)[0]
            member.holder = holder
            now = self._clock.now  # ``set`` written out, here and in ``give_back``.
            if now > member.since:
                member.times[IDLE] += now - member.since
                member.since = now
            member.doing = member.state = doing
            return member
        if self.level == math.inf:
            if not self._off_duty:
                self._off_duty.append(self.member_kind(self, len(self.members), self._since))
                self.members.append(self._off_duty[-1])
            member = self._off_duty.pop()
        else:
            member = member or next(iter(self._kept or self.free))
            self._unlist(member)
        member.holder = holder
        self.set(member, doing)
        return member

    def give_back(self, member: Member) -> None:
        """Free a member. If there is an ``excess``, call ``match`` once all have been freed."""
        member.holder = None
        if self.ordinary and not member.down:
            self.free[member] = None
            now = self._clock.now
            if now > member.since:
                member.times[member.state] += now - member.since
                member.since = now
            member.doing = member.state = IDLE
        elif self.level == math.inf:
            self._off_duty.append(member)
            self.set(member, OFF_DUTY)
        else:
            self._list(member)
            self.set(member, IDLE)

    def set(self, member: Member, doing: int) -> None:
        member.doing = doing
        if self.ordinary and not member.down:
            now = self._clock.now
            if now > member.since:
                member.times[member.state] += now - member.since
                member.since = now
            member.state = doing
            return
        if self.excess > 0 and doing == self.finished_when:
            self._finished[member] = None
        else:
            self._finished.pop(member, None)
        if member not in self._finished:
            self._enter(member, self._state(member))
        self._review()

    def set_down(self, member: Member, down: bool) -> None:
        idle = member.holder is None and member.doing != OFF_DUTY
        if idle:
            self._unlist(member)
        member.down, self.ordinary = down, False
        self.failures += down and self._clock.now >= self._since
        if idle:
            self._list(member)
        self.set(member, member.doing)

    def match(self) -> None:
        """Call members in, or send them home, as far as those with a job allow."""
        self.ordinary = False
        while self.excess > 0 and (idle := self._free_but_down or self.free or self._kept):
            member = next(reversed(idle))
            self._unlist(member)
            self._off_duty.append(member)
            self.excess, member.doing = self.excess - 1, OFF_DUTY
            self._enter(member, OFF_DUTY)
        while self.excess < 0:
            member = self._off_duty.pop()
            self._list(member)
            self.excess, member.doing = self.excess + 1, IDLE
            self._enter(member, self._state(member))
        self._review()

    def expect(self, change: int) -> None:
        """Count entities that have claimed a member and are on their way to it."""
        self._on_their_way += change
        self.ordinary = False
        if change > 0:
            self._review()

    def index_by_setup(self) -> None:
        self._by_setup = {}

    def set_up_for(self, kind: Hashable) -> Member | None:
        """The longest idle of the free members that are set up for ``kind``."""
        found = (self._by_setup or {}).get(kind)
        return next(iter(found)) if found else None

    def _list(self, member: Member) -> None:
        (self._free_but_down if member.down else self.free)[member] = None
        if self._by_setup is not None and not member.down:
            self._by_setup.setdefault(member.set_up_for, OrderedDict())[member] = None

    def _unlist(self, member: Member) -> None:
        for listed in (self.free, self._kept, self._free_but_down):
            listed.pop(member, None)
        if self._by_setup is not None and not member.down:
            del self._by_setup[member.set_up_for][member]
            if not self._by_setup[member.set_up_for]:
                del self._by_setup[member.set_up_for]

    def _state(self, member: Member) -> int:
        if member.down and member.doing != OFF_DUTY:
            return DOWN
        return RESERVED if member in self._kept else member.doing

    def _review(self) -> None:
        """Work out what depends on all the members: who is kept, who has finished for the day."""
        free, kept, now = self.free, self._kept, self._clock.now
        while len(kept) > self._on_their_way:
            free[member := kept.popitem()[0]] = None
            free.move_to_end(member, last=False)
            self._enter(member, IDLE)
        while free and len(kept) < self._on_their_way:
            kept[member := free.popitem(False)[0]] = None
            self._enter(member, RESERVED)
        if self.excess or self._finished or self._working_late:
            for position, member in enumerate(self._finished):
                self._enter(member, OFF_DUTY if position < self.excess else self._state(member))
            self._overtime, self._overtime_to = self._overtime_by(now), max(now, self._since)
            self._working_late = max(self.excess - len(self._finished), 0)
            if self.excess <= 0:
                self._finished.clear()
            if self._tracer is not None:
                self._note_overtime()
        capacity = self.level - len(self._free_but_down)
        if capacity != self.capacity:
            self.capacity = capacity
            self.holder.resize(capacity)
        if self.on_change is not None:
            self.on_change()
        watched = self._tracer or self.on_change or self._by_setup is not None
        self.ordinary = not (self.excess or self._on_their_way or watched or capacity == math.inf)

    def _enter(self, member: Member, state: int) -> None:
        now = self._clock.now
        if now > member.since:
            member.times[member.state] += now - member.since
            member.since = now
        member.state = state
        if self._tracer is not None:
            self._note(member, False)

    def _note_overtime(self) -> None:
        """Whoever finishes first goes home, so the replay shows the highest numbers as late."""
        working = [
            m for m in self.members[::-1] if m.holder is not None and m.doing != self.finished_when
        ]
        late = set(islice(working, self._working_late))
        for member in working:
            self._note(member, member in late)

    def _note(self, member: Member, late: bool) -> None:
        assert self._tracer is not None
        whom = member.holder.entity.id if member.holder else 0
        value = member.number, ACTIVITIES[member.state], late
        if member.noted != (whom, value):
            member.noted = whom, value
            self._tracer.note(self.number, "member", whom, value)

    def _overtime_by(self, now: float) -> float:
        return self._overtime + self._working_late * max(now - self._overtime_to, 0.0)

    def times(self, now: float) -> ServerTimes:
        each = []
        for member in self.members:
            times = member.times.copy()
            times[member.state] += max(now - member.since, 0.0)
            each.append(times[:OFF_DUTY])
        return ServerTimes(each, self._overtime_by(now), self.failures)


def rounds(teams: list[Team]) -> list[int]:
    """For ``Station.rounds``. A change of shift costs about as much as ten plain timers."""
    changing = [team for team in teams if team.highest_to_come]
    if any(team.shifts.cycle is None for team in changing):
        return []
    return [10 * team.changes for team in changing]
