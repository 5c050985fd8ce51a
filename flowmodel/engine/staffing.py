"""Gives the staff of shared pools to jobs: all that a job needs, or nothing."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from flowmodel.engine.adapter import Actor, Behaviour, Resource
from flowmodel.engine.handover import longest_ready, take_from_line
from flowmodel.engine.job import Job
from flowmodel.engine.port import Count, Link, Port
from flowmodel.engine.roster import GIVE_OUT, Roster
from flowmodel.entity import Entity
from flowmodel.inputs.staff import Pool, as_shifts
from flowmodel.records.log import pack_row
from flowmodel.records.meter import Meter
from flowmodel.records.totals import FLAG_BITS

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


class Employer(Protocol):
    """A Process that needs staff."""

    port: Port

    def priority(self, entity: Entity) -> float: ...

    def work(self, job: Job) -> None:
        """Go on with a job that has been given its staff."""

    def lose_staff(self, job: Job) -> None:
        """Stop a job whose staff go off duty."""


@dataclass(eq=False)
class Client:
    """What one Process needs, and its jobs that wait for it, best first."""

    employer: Employer
    needs: Mapping[LivePool, int]
    waiting: list[Job] = field(default_factory=list)

    @property
    def gated(self) -> bool:
        """With unlimited servers, staff are the only limit, so entities wait for them outside."""
        return not self.employer.port.limited

    @property
    def can_start(self) -> bool:
        return all(pool.free >= number for pool, number in self.needs.items())

    @property
    def can_ever_start(self) -> bool:
        return all(
            max(pool.roster.level, pool.roster.highest_to_come) >= number
            for pool, number in self.needs.items()
        )


class Bid(NamedTuple):
    """A job inside a Process, or the next entity outside one, and how many wait with it."""

    rank: tuple[float, float, int]
    client: Client
    entity: Entity
    link: Link | None
    number: int


class LivePool:
    """A pool in a run. Each member of staff at work is a user of its resource."""

    def __init__(self, pool: Pool, staffing: Staffing) -> None:
        self._staffing, self._run = staffing, staffing.run
        self.number = self._run.numbers[pool.name]
        self.actor = Actor(self._run.clock, pool.label)
        self.roster = Roster(as_shifts(pool.size), self.actor, self._change_shift)
        self.resource = Resource(self._run.clock.env, self.roster.level)
        self.clients: list[Client] = []
        #: The jobs that hold staff: for whom, since when, and after what wait.
        self.holders: dict[Job, tuple[Client, float, float]] = {}
        self.meter = Meter(self._run.since)
        self.busy = Count(self._run.since)

    @property
    def free(self) -> float:
        return self.resource.capacity - len(self.resource.places)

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
        self._staffing.hold(self.clients)

    def _change_shift(self) -> None:
        now = self._run.clock.now
        self.resource.resize(self.roster.level)
        self._staffing.hold(self.clients)
        if self.roster.pauses:
            ending = [job for job in self.holders if job.ends_by(now)]
            leaving = sum(self.holders[job][0].needs[self] for job in ending)
            for job, (client, _, _) in reversed(list(self.holders.items())):
                if self.free + leaving < 0 and not job.ends_by(now):
                    client.employer.lose_staff(job)
        self._measure()
        self.actor.alarm(now, self._staffing.give_out, priority=GIVE_OUT)

    def _measure(self) -> None:
        now, busy = self._run.clock.now, len(self.resource.places)
        self.busy.add(busy - self.busy.count, now)
        self.meter.set((busy, 0, 0, 0, 0, max(self.roster.level - busy, 0)), now)
        if self._run.tracer is not None:
            self._run.tracer.note(self.number, "levels", 0, self.meter.levels)


class Staffing:
    """The pools of one run.

    Between events, no waiting job could start. When staff come free, their clients are put on
    hold until the event's hand-overs are done, so that every job that then waits is considered.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.pools = {name: LivePool(pool, self) for name, pool in run.network.pools.items()}
        self._clients: list[Client] = []
        self._on_hold: dict[Client, None] = {}

    def enrol(self, employer: Employer, needs: Mapping[Pool, int]) -> Client:
        client = Client(employer, {self.pools[pool.name]: int(n) for pool, n in needs.items()})
        self._clients.append(client)
        for pool in client.needs:
            pool.clients.append(client)
        return client

    def gate_links(self) -> None:
        for client in self._clients:
            port = client.employer.port
            for link in port.inputs:
                # Along a Path nobody is held back, since staff are not reserved for a walker.
                if client.gated and link.next is port:
                    link.gate = partial(self._admits, client)

    def start(self) -> None:
        for pool in self.pools.values():
            pool.actor.start(pool.behaviour())

    def hold(self, clients: list[Client]) -> None:
        self._on_hold.update(dict.fromkeys(clients))

    def ask(self, client: Client, job: Job, admitted: bool = False) -> None:
        """Start a job now, or let it wait. One that a gate ``admitted`` has had its turn."""
        if client.can_start and (admitted or client not in self._on_hold):
            self._start(client, job)
        else:
            insort(client.waiting, job, key=lambda waiting: waiting.rank)

    def release(self, client: Client, job: Job) -> None:
        """Take a job's staff back, or its request if it has none."""
        if job.staffed:
            job.staffed = False
            for pool in client.needs:
                pool.give_back(job)
        elif job in client.waiting:
            client.waiting.remove(job)

    def give_out(self) -> None:
        """Start waiting jobs, best first, until none of them can."""
        while bid := min(self._bids(), key=lambda bid: bid.rank, default=None):
            if bid.link is None:
                self._start(bid.client, bid.client.waiting.pop(0))
            else:
                take_from_line(bid.link)
                self.run.hand_over(bid.link.sender, bid.entity, bid.link)
        self._on_hold.clear()

    def _start(self, client: Client, job: Job) -> None:
        job.staffed = True
        for pool in client.needs:
            pool.take(job, client)
        client.employer.work(job)

    def _bids(self) -> Iterator[Bid]:
        for client in self._on_hold:
            if not client.can_start:
                continue
            if client.waiting:
                job = client.waiting[0]
                yield Bid(job.rank, client, job.entity, None, len(client.waiting))
            if client.gated:
                entity, link = longest_ready(client.employer.port)
                if entity is not None and link is not None:
                    rank = client.employer.priority(entity), entity.ready, entity.id
                    yield Bid(rank, client, entity, link, len(link.sender.line))

    def _admits(self, client: Client, entity: Entity) -> bool:
        """Whether staff are free for an entity once all who come before it have had theirs."""
        if client not in self._on_hold or not client.can_start:
            return client.can_start
        rank = client.employer.priority(entity), entity.ready, entity.id
        free = {pool: pool.free for pool in self.pools.values()}
        for bid in sorted(self._bids(), key=lambda bid: bid.rank):
            if bid.rank < rank and bid.entity is not entity:
                needs = bid.client.needs.items()
                starts = max(min(bid.number, *(free[pool] // n for pool, n in needs)), 0)
                for pool, number in needs:
                    free[pool] -= starts * number
        return all(free[pool] >= number for pool, number in client.needs.items())
