"""A pool of staff in a run: who holds them, and its figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flowmodel.engine.adapter import Actor, Behaviour, Resource
from flowmodel.engine.job import Job
from flowmodel.engine.port import Count
from flowmodel.engine.roster import GIVE_OUT, Roster
from flowmodel.inputs.staff import Pool, as_shifts
from flowmodel.records.log import pack_row
from flowmodel.records.meter import Meter
from flowmodel.records.totals import FLAG_BITS

if TYPE_CHECKING:
    from flowmodel.engine.run import Run
    from flowmodel.engine.staffing import Client


class LivePool:
    """Each member of staff at work is a user of its resource."""

    def __init__(self, pool: Pool, run: Run) -> None:
        self._run = run
        self.number = run.numbers[pool.name]
        self.actor = Actor(run.clock, pool.label)
        self.roster = Roster(as_shifts(pool.size), self.actor, self._change_shift)
        self.resource = Resource(run.clock.env, self.roster.level)
        self.clients: list[Client] = []
        #: The jobs that hold staff: for whom, since when, and after what wait.
        self.holders: dict[Job, tuple[Client, float, float]] = {}
        #: Staff kept for entities that are being handed over to a Process.
        self.promised = 0
        self.meter = Meter(run.since)
        self.busy = Count(run.since)

    @property
    def free(self) -> float:
        return self.resource.capacity - len(self.resource.places) - self.promised

    @property
    def is_ample(self) -> bool:
        """Whether there are enough for every job that those now in the system could start."""
        inside = self._run.system.count
        most = sum(min(c.employer.most_jobs, inside) * c.needs[self] for c in self.clients)
        return self.roster.level >= most

    def behaviour(self) -> Behaviour:
        self._measure()
        while True:
            (yield)()

    def take(self, job: Job, client: Client) -> None:
        now = self._run.clock.now
        self.holders[job] = client, now, now - job.asked
        for member in range(client.needs[self]):
            self.resource.places[job.entity, member] = None
        self._measure()

    def give_back(self, job: Job) -> None:
        client, taken, waited = self.holders.pop(job)
        row = pack_row(job.entity.id, self.number << FLAG_BITS, taken, waited, self._run.clock.now)
        for member in range(client.needs[self]):
            del self.resource.places[job.entity, member]
            self._run.log.stays.buffer.extend(row)
        self._measure()

    def _change_shift(self) -> None:
        staffing = self._run.staffing
        self.resource.resize(self.roster.level)
        staffing.hold(self.clients)
        if self.roster.pauses:
            self._call_back_staff()
        self._measure()
        self.actor.alarm(self._run.clock.now, staffing.give_out, priority=GIVE_OUT)

    def _call_back_staff(self) -> None:
        """Pause the jobs that got their staff last, until the others fit the level."""
        now = self._run.clock.now
        working = [(job, held[0]) for job, held in self.holders.items() if not job.is_done_by(now)]
        excess = sum(client.needs[self] for _, client in working) - self.roster.level
        while excess > 0:
            job, client = working.pop()
            excess -= client.needs[self]
            client.employer.lose_staff(job)

    def _measure(self) -> None:
        now, busy = self._run.clock.now, len(self.resource.places)
        self.busy.add(busy - self.busy.count, now)
        self.meter.set((busy, 0, 0, 0, 0, max(self.roster.level - busy, 0)), now)
        if self._run.tracer is not None:
            self._run.tracer.note(self.number, "levels", 0, self.meter.levels)
