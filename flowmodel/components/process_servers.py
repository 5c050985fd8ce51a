"""A Process in a run, when its servers have shifts, staff, breakdowns or setups."""

from __future__ import annotations

import math
from collections import deque
from functools import partial
from typing import TYPE_CHECKING

from flowmodel.engine.adapter import Behaviour, Resource
from flowmodel.engine.breakdowns import Breakdowns
from flowmodel.engine.changeovers import Changeovers
from flowmodel.engine.crew import Crew, EndlessCrew
from flowmodel.engine.handover import longest_ready
from flowmodel.engine.job import Job, JobState, Server, Stretch
from flowmodel.engine.port import Link
from flowmodel.engine.roster import GIVE_OUT, PULL, Roster
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.inputs.quantities import duration_sampler
from flowmodel.inputs.staff import as_shifts
from flowmodel.records.meter import Meter

if TYPE_CHECKING:
    from flowmodel.components.process import Process
    from flowmodel.engine.run import Run


class ServersStation(Station["Process"]):
    """A job gets a server, then staff, then its setup and service; any of these may be cut short.

    This class takes jobs through those steps. The Crew keeps track of the servers, and the
    Roster, the Breakdowns and the run's Staffing say when something changes.
    """

    def __init__(self, node: Process, run: Run) -> None:
        unlimited = node.servers is None
        super().__init__(node, run, Resource(run.clock.env, math.inf if unlimited else 0))
        self._time = duration_sampler(node.time, self.stream("time"))
        self._roster: Roster | None = None
        self._crew: Crew = EndlessCrew()
        if node.servers is not None and node.servers is not ...:
            shifts = as_shifts(node.servers)
            self._roster = Roster(shifts, self.actor, self._change_shift)
            self._crew = Crew(shifts.highest)
        self.most_jobs = math.inf if unlimited else len(self._crew.servers)
        self._client = run.staffing.enrol(self, node) if node.needs else None
        self._changeovers = node.setup and Changeovers(node.setup, self)
        self._breakdowns = node.failures and Breakdowns(
            node.failures, self, self._failed, self._repaired
        )
        #: Every job here, in the order in which they came.
        self._jobs: dict[Entity, Job] = {}
        self._without_server: deque[Job] = deque()
        self._walking_up: set[Entity] = set()
        self._meter = Meter(run.since)

    def wire(self) -> None:
        super().wire()
        self.port.receive = self._receive
        self.port.watch("on_leave", self._left)
        self.on_set_out = self._expect
        if self._roster and not self._roster.level:
            self.note("levels", None, self._meter.levels)
        self._settle()

    def behaviour(self) -> Behaviour:
        if self._breakdowns:
            for server in self._crew.servers:
                self._breakdowns.start_uptime(server)
        while True:
            (yield)()

    # Getting a server

    def _expect(self, entity: Entity) -> None:
        self._walking_up.add(entity)
        self._measure()

    def _receive(self, entity: Entity) -> None:
        self._walking_up.discard(entity)
        job = self._jobs[entity] = Job(entity, self._time(entity), (0, self.clock.now, entity.id))
        if self._client:
            job.rank = self._client.rank_inside(entity, self.clock.now)
        if self._changeovers:
            job.kind = self._changeovers.kind_of(entity)
        self._without_server.append(job)
        self._settle()
        if job.server is None:
            self._set(job, "paused")

    def _left(self, entity: Entity, link: Link) -> None:
        self._crew.unseat(self._jobs.pop(entity))
        self._settle()

    def _settle(self) -> None:
        """After any change: match the level, seat waiting jobs, and set the number of places."""
        if self._roster:
            self._crew.match(self._roster.level)
            self.port.resize(self._crew.places)
        while self._without_server and self._crew.has_free:
            job = self._without_server.popleft()
            self._crew.seat(job)
            self._go_on(job)
        self._measure()

    # Work

    def _go_on(self, job: Job) -> None:
        """Work on a job whose server is up, as soon as it has its staff."""
        if self._client is None or job.staffed:
            self.work(job)
        elif not self.run.staffing.ask(self._client, job):
            self._set(job, "reserved")

    def work(self, job: Job) -> None:
        server, now = job.server, self.clock.now
        assert server is not None
        setup = self._changeovers.begin(job, server) if self._changeovers else 0.0
        length = setup or min(job.service_left, server.life)
        ends_job = not setup and job.service_left <= server.life
        alarm = self.actor.alarm(now + length, partial(self._end_stretch, job))
        job.begun, job.stretch = True, Stretch(server, now, length, setup > 0, ends_job, alarm)
        self._set(job, "setup" if setup else "serving")

    def _end_stretch(self, job: Job) -> None:
        stretch = job.stretch
        assert stretch is not None
        job.halt(self.clock.now)
        if stretch.is_setup:
            self.work(job)
            return
        if stretch.ends_job:
            self._dismiss_staff(job)
            self._set(job, "blocked")
        if self._breakdowns and stretch.server.life <= 0:
            self._breakdowns.fail(stretch.server)
        if stretch.ends_job:
            self.run.hand_over(self.port, job.entity)
            self.run.staffing.give_out()

    def _dismiss_staff(self, job: Job) -> None:
        if self._client:
            self.run.staffing.release(self._client, job)

    # Interruptions

    def lose_staff(self, job: Job) -> None:
        job.halt(self.clock.now)
        self._dismiss_staff(job)
        if job.state != "down":
            self._go_on(job)

    def _failed(self, server: Server) -> None:
        job = server.job
        if job is not None and not job.is_done_by(self.clock.now):
            job.halt(self.clock.now)
            if not job.staffed:
                self._dismiss_staff(job)  # It must not be given staff while it cannot use them.
            self._set(job, "down")
        self._crew.update(server)
        self._settle()

    def _repaired(self, server: Server) -> None:
        if server.job is not None and server.job.state == "down":
            self._go_on(server.job)
        self._crew.update(server)
        self._settle()
        self.run.fill(self.port)

    def _change_shift(self) -> None:
        now, staffing = self.clock.now, self.run.staffing
        if self._client:
            staffing.hold([self._client])
        for job in self._displaced_jobs():
            job.halt(now)
            self._dismiss_staff(job)
            self._crew.unseat(job)
            self._set(job, "paused")
        waiting = (job for job in self._jobs.values() if job.server is None)
        self._without_server = deque(sorted(waiting, key=_not_begun))
        self._settle()
        self.actor.alarm(now, partial(self.run.fill, self.port), priority=PULL)
        self.actor.alarm(now, staffing.give_out, priority=GIVE_OUT)

    def _displaced_jobs(self) -> list[Job]:
        """The jobs for which the new level has no server, unless they finish as overtime."""
        assert self._roster is not None
        seated = sorted((job for job in self._jobs.values() if job.server), key=_not_begun)
        if self._roster.pauses:
            unfinished = [job for job in seated if not job.is_done_by(self.clock.now)]
            return unfinished[self._roster.level :]
        return [job for job in seated[self._roster.level :] if not job.begun]

    # Records

    def _set(self, job: Job, state: JobState) -> None:
        job.state = state
        self.note("job", job.entity, state)
        if job.server is not None:
            self._crew.update(job.server)
        self._measure()

    def _measure(self) -> None:
        levels = self._crew.levels(len(self._walking_up))
        if levels != self._meter.levels:
            self._meter.set(levels, self.clock.now)
            self.note("levels", None, levels)

    def server_times(self, now: float) -> list[float] | None:
        return self._meter.times(now) if self._roster else None

    # Whether anything more can happen

    @property
    def _most_servers(self) -> float:
        """The most that are on duty now or will be later."""
        if self._roster is None:
            return math.inf
        return max(self._crew.on_duty, self._roster.highest_to_come)

    def may_free_itself(self) -> bool:
        # Only a server that holds no finished entity can serve anyone else.
        return self._most_servers > len(self.port.line)

    def awaits_background(self) -> bool:
        client, port = self._client, self.port
        has_room = self._most_servers > len(port.places)
        may_take_in = has_room and longest_ready(port)[0] is not None
        if client and not client.can_ever_start:
            return client.jobs_staffed > 0 or (may_take_in and not client.gated)
        return may_take_in or (len(self._jobs) > len(port.line) and self.may_free_itself())


def _not_begun(job: Job) -> bool:
    return not job.begun
