"""A Process in a run, when its servers have shifts, staff, breakdowns or setups."""

from __future__ import annotations

import math
from collections import OrderedDict
from functools import partial
from typing import TYPE_CHECKING

from flowmodel.engine.adapter import Behaviour, Resource
from flowmodel.engine.handover import longest_ready
from flowmodel.engine.job import NOT_SET_UP, Job, JobState, Server
from flowmodel.engine.port import Link
from flowmodel.engine.roster import GIVE_OUT, PULL, Roster
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.quantities import checked_sampler, duration_sampler
from flowmodel.inputs.staff import as_shifts
from flowmodel.records.meter import STATES, Meter

if TYPE_CHECKING:
    from flowmodel.components.process import Process
    from flowmodel.engine.run import Run

_SERVING, _BLOCKED, _RESERVED, _DOWN, _SETUP, _IDLE = range(len(STATES))
_SERVER_STATE = {"serving": _SERVING, "blocked": _BLOCKED, "reserved": _RESERVED, "setup": _SETUP}


class ServersStation(Station["Process"]):
    """A job gets a server, then staff, then its setup and service; any of these may be cut short.

    The resource's capacity is the servers that hold a job plus those that could take one.
    """

    def __init__(self, node: Process, run: Run) -> None:
        unlimited = node.servers is None
        super().__init__(node, run, Resource(run.clock.env, math.inf if unlimited else 0))
        self._time = duration_sampler(node.time, self.stream("time"))
        self._priority = checked_sampler(node.priority, self.stream("priority"), values.finite)
        if node.setup:
            self._setup_stream = self.stream("setup")
            self._setup_time = duration_sampler(node.setup.time, self._setup_stream)
        if node.failures:
            self._uptime = duration_sampler(node.failures.uptime, self.stream("uptime"))
            self._repair_time = duration_sampler(node.failures.repair, self.stream("repair"))
        self._client = run.staffing.enrol(self, node.needs) if node.needs else None

        self._roster: Roster | None = None
        self._servers: list[Server] = []
        if node.servers is not None and node.servers is not ...:
            self._roster = Roster(as_shifts(node.servers), self.actor, self._change_shift)
            self._servers = [Server() for _ in range(as_shifts(node.servers).highest)]
        self._off_duty = self._servers[::-1]
        #: Servers on duty with no job, longest idle first: those that work, and those down.
        self._free: OrderedDict[Server, None] = OrderedDict()
        self._free_but_down: OrderedDict[Server, None] = OrderedDict()
        self._jobs: dict[Entity, Job] = {}
        self._without_server: list[Job] = []
        self._walkers: set[Entity] = set()
        self._in_state = [0] * len(STATES)
        self._meter = Meter(run.since)

    def wire(self) -> None:
        super().wire()
        self.port.receive = self._receive
        self.port.watch("on_leave", self._left)
        self.on_set_out = self._expect
        self._settle()

    def behaviour(self) -> Behaviour:
        for server in self._servers if self.node.failures else ():
            self._await_failure(server)
        while True:
            (yield)()

    def priority(self, entity: Entity) -> float:
        priority: float = self._priority(entity)
        return priority

    # Entities and servers

    def _expect(self, entity: Entity) -> None:
        self._walkers.add(entity)
        self._measure()

    def _receive(self, entity: Entity) -> None:
        now, client = self.clock.now, self._client
        # An entity straight from a gate has been waiting for staff since it was ready.
        admitted = bool(client and client.gated) and entity not in self._walkers
        self._walkers.discard(entity)
        since = entity.ready if admitted else now
        job = self._jobs[entity] = Job(entity, self._time(entity), (0, since, entity.id))
        if client:
            job.rank = (self.priority(entity), since, entity.id)
        if self.node.setup:
            attribute = self.node.setup.attribute
            job.kind = self._setup_stream.call(lambda entity: entity[attribute], entity)
        if self._roster is None:
            job.server = Server(job, on_duty=True)
            self._go_on(job, since, admitted)
        else:
            self._without_server.append(job)
        self._settle()
        if job.server is None:
            self._set(job, "paused")

    def _left(self, entity: Entity, link: Link) -> None:
        self._unseat(self._jobs.pop(entity))
        self._settle()

    def _seat(self, job: Job) -> None:
        setup = self.node.setup
        server = next(iter(self._free))
        if setup:
            server = next((free for free in self._free if _same(free.set_up_for, job.kind)), server)
            if server.set_up_for is NOT_SET_UP and not setup.first:
                server.set_up_for = job.kind
            if _same(server.set_up_for, job.kind):
                job.setup_left = 0.0
            else:
                job.setup_left = job.setup_left or self._setup_time(job.entity)
                server.set_up_for = job.kind
        job.server, server.job = server, job
        self._go_on(job, self.clock.now)

    def _unseat(self, job: Job) -> None:
        server, job.server = job.server, None
        assert server is not None
        server.job, server.on_duty = None, self._roster is not None
        if job.setup_left:
            server.set_up_for = object()  # Half set up is set up for nothing.
        self._file(server)

    def _file(self, server: Server) -> None:
        """Put a server where it belongs after any change to it or to its job."""
        if server.state is not None:
            self._in_state[server.state] -= 1
        self._free.pop(server, None)
        self._free_but_down.pop(server, None)
        if not server.on_duty:
            server.state = None
            return
        if server.job is None:
            (self._free_but_down if server.down else self._free)[server] = None
        state = _IDLE if server.job is None else _SERVER_STATE.get(server.job.state, _DOWN)
        server.state = _DOWN if server.down else state
        self._in_state[server.state] += 1

    def _set(self, job: Job, state: JobState) -> None:
        job.state = state
        self.note("job", job.entity, state)
        if job.server is not None:
            self._file(job.server)
        self._measure()

    def _settle(self) -> None:
        """Match the servers on duty to the level, seat waiting jobs, and set the capacity."""
        if self._roster is not None:
            while self._on_duty > self._roster.level and (self._free or self._free_but_down):
                server = next(reversed(self._free_but_down or self._free))
                server.on_duty = False
                self._off_duty.append(server)
                self._file(server)
            while self._on_duty < self._roster.level:
                server = self._off_duty.pop()
                server.on_duty = True
                self._file(server)
            while self._without_server and self._free:
                self._seat(self._without_server.pop(0))
            self.port.resize(self._on_duty - len(self._free_but_down))
        self._measure()

    @property
    def _on_duty(self) -> int:
        return len(self._servers) - len(self._off_duty)

    def _measure(self) -> None:
        levels = self._in_state.copy()
        walkers = min(len(self._walkers), levels[_IDLE])
        levels[_RESERVED] += walkers
        levels[_IDLE] -= walkers
        if tuple(levels) != self._meter.levels:
            self._meter.set(tuple(levels), self.clock.now)
            self.note("levels", None, self._meter.levels)

    # Work

    def _go_on(self, job: Job, asked: float, admitted: bool = False) -> None:
        """Work on a job that has a working server, once it has its staff."""
        if self._client is None or job.staffed:
            self.work(job)
            return
        job.asked = asked
        self.run.staffing.ask(self._client, job, admitted)
        if not job.staffed:
            self._set(job, "reserved")

    def work(self, job: Job) -> None:
        assert job.server is not None
        job.began = now = self.clock.now
        if job.server.down:
            self._set(job, "down")
            return
        job.ends = not job.setup_left and job.service_left <= job.server.life
        length = job.setup_left or min(job.service_left, job.server.life)
        job.alarm = self.actor.alarm(now + length, partial(self._end_stretch, job, length))
        self._set(job, "setup" if job.setup_left else "serving")

    def _halt(self, job: Job, worked: float | None = None) -> None:
        """End the present stretch of work, and take what was done off what is left."""
        if job.alarm is None or job.server is None:
            return
        job.alarm.cancel()
        job.alarm = None
        worked = self.clock.now - job.began if worked is None else worked
        if job.setup_left:
            job.setup_left = max(job.setup_left - worked, 0.0)
        else:
            job.service_left = max(job.service_left - worked, 0.0)
            job.server.life = max(job.server.life - worked, 0.0)

    def _end_stretch(self, job: Job, length: float) -> None:
        server, serving = job.server, job.state == "serving"
        assert server is not None
        self._halt(job, length)
        if job.ends:
            self._dismiss_staff(job)
            self._set(job, "blocked")
        if not serving:
            self.work(job)
        elif server.life <= 0:
            self._fail(server)
        if job.state == "blocked":
            self.run.hand_over(self.port, job.entity)
            self.run.staffing.give_out()

    def _dismiss_staff(self, job: Job) -> None:
        if self._client is not None:
            self.run.staffing.release(self._client, job)

    def lose_staff(self, job: Job) -> None:
        self._halt(job)
        self._dismiss_staff(job)
        if job.server is not None and not job.server.down:
            self._go_on(job, self.clock.now)

    # Shifts

    def _change_shift(self) -> None:
        assert self._roster is not None
        now, staffing = self.clock.now, self.run.staffing
        if self._client is not None:
            staffing.hold([self._client])
        if self._roster.pauses:
            working = [
                job
                for job in self._jobs.values()
                if job.server and job.state != "blocked" and not job.ends_by(now)
            ]
            paused = working[self._roster.level :]
            for job in paused:
                self._halt(job)
                self._dismiss_staff(job)
                self._unseat(job)
                self._set(job, "paused")
            self._without_server[:0] = paused
        self._settle()
        self.actor.alarm(now, partial(self.run.fill, self.port), priority=PULL)
        self.actor.alarm(now, staffing.give_out, priority=GIVE_OUT)

    # Breakdowns

    def _await_failure(self, server: Server) -> None:
        assert self.node.failures is not None
        uptime = self._uptime(Entity(0, self.clock))
        if self.node.failures.by == "busy":
            server.life = uptime
        else:
            self.actor.alarm(self.clock.now + uptime, partial(self._fail, server), background=True)

    def _fail(self, server: Server) -> None:
        now, job = self.clock.now, server.job
        server.down = True
        if job is not None and job.state != "blocked" and not job.ends_by(now):
            self._halt(job)
            if not job.staffed:
                self._dismiss_staff(job)
            self._set(job, "down")
        self._file(server)
        self._settle()
        repaired = now + self._repair_time(job.entity if job else Entity(0, self.clock))
        self.actor.alarm(repaired, partial(self._repair, server), background=True)

    def _repair(self, server: Server) -> None:
        server.down = False
        self._await_failure(server)
        if server.job is not None and server.job.state == "down":
            self._go_on(server.job, self.clock.now)
        self._file(server)
        self._settle()
        self.run.fill(self.port)

    # What the run asks

    def server_times(self, now: float) -> list[float] | None:
        return None if self._roster is None else self._meter.times(now)

    def may_free_itself(self) -> bool:
        finished = len(self.port.line)
        more_to_come = self._roster is not None and self._roster.highest_to_come > finished
        return super().may_free_itself() or bool(self._free_but_down) or more_to_come

    def awaits_background(self) -> bool:
        if self._client is not None and not self._client.can_ever_start:
            return any(job.staffed for job in self._jobs.values())
        unfinished = [job for job in self._jobs.values() if job.state != "blocked"]
        if any(job.server for job in unfinished):
            return True
        wanted = bool(unfinished) or longest_ready(self.port)[0] is not None
        if self._roster is None:
            return wanted
        return wanted and (
            bool(self._free_but_down) or self._roster.highest_to_come > len(self.port.line)
        )


def _same(set_up_for: object, kind: object) -> bool:
    return set_up_for is kind or bool(set_up_for == kind)
