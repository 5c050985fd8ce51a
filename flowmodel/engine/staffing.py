"""Gives the staff of shared pools to jobs: all that a job needs, or nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, Protocol

from flowmodel.engine.handover import take_from_line
from flowmodel.engine.job import Job, Rank
from flowmodel.engine.lines import KeyedOrder
from flowmodel.engine.pool import LivePool
from flowmodel.engine.port import Link, Port
from flowmodel.entity import Entity
from flowmodel.inputs import values
from flowmodel.inputs.quantities import Sampler, checked_sampler
from flowmodel.inputs.streams import Stream

if TYPE_CHECKING:
    from flowmodel.components.process import Process
    from flowmodel.engine.run import Run


class Employer(Protocol):
    """A Process that needs staff."""

    port: Port
    most_jobs: float

    def stream(self, argument: str) -> Stream: ...

    def work(self, job: Job) -> None:
        """Go on with a job that has been given its staff."""

    def lose_staff(self, job: Job) -> None:
        """Stop a job whose staff go off duty."""


class Bid(NamedTuple):
    """The best job inside a Process, or the best entity that waits at its gate by ``link``."""

    rank: Rank
    client: Client
    entity: Entity
    link: Link | None


class Client:
    """What one Process needs, and who waits for it.

    With unlimited servers, staff are the only limit. The Process is then *gated*: entities on
    its direct links wait outside, and staff are promised to each one as it is let in.
    """

    def __init__(
        self, employer: Employer, needs: Mapping[LivePool, int], priority: Sampler
    ) -> None:
        self.employer, self.needs, self._priority = employer, needs, priority
        self.gated = not employer.port.limited
        self.gates: list[Link] = []
        self.admitted: set[Entity] = set()
        self.jobs_staffed = 0
        self._waiting: dict[Entity, Job] = {}
        self._order = KeyedOrder(lambda entity: self._waiting[entity].rank)
        self._turns = count()

    @property
    def can_start(self) -> bool:
        return all(pool.free >= number for pool, number in self.needs.items())

    @property
    def can_ever_start(self) -> bool:
        return all(
            max(pool.roster.level, pool.roster.highest_to_come) >= number
            for pool, number in self.needs.items()
        )

    def rank_outside(self, entity: Entity) -> Rank:
        return self._priority(entity), entity.ready, entity.id

    def rank_inside(self, entity: Entity, now: float) -> Rank:
        if entity in self.admitted:
            return self.rank_outside(entity)
        return self._priority(entity), now, entity.id

    def admit(self, entity: Entity) -> None:
        self.admitted.add(entity)
        for pool, number in self.needs.items():
            pool.promised += number

    def redeem(self, entity: Entity) -> None:
        self.admitted.remove(entity)
        for pool, number in self.needs.items():
            pool.promised -= number

    def enlist(self, job: Job) -> None:
        self._waiting[job.entity] = job
        self._order.add(job.entity, next(self._turns))

    def withdraw(self, entity: Entity) -> Job | None:
        self._order.turns.pop(entity, None)
        return self._waiting.pop(entity, None)

    def bids(self) -> Iterator[Bid]:
        if self._waiting:
            entity = self._order.head()
            yield Bid(self._waiting[entity].rank, self, entity, None)
        outside = [
            Bid(self.rank_outside(offer[0]), self, offer[0], link)
            for link in self.gates
            if (offer := link.sender.line.offer(link))
        ]
        if outside:
            # Among equal priorities, the inputs compete as in any pull (rule 6).
            compared = 2 if self.employer.port.pulls_oldest else 1
            yield min(outside, key=lambda bid: bid.rank[:compared])


class Staffing:
    """The pools of one run.

    Between events, no waiting job could start. When staff come free, their clients are put on
    hold until the event's hand-overs are done, so that every job that then waits is considered.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self.pools = {name: LivePool(pool, run) for name, pool in run.network.pools.items()}
        self._clients: list[Client] = []
        self._on_hold: dict[Client, None] = {}

    def enrol(self, employer: Employer, node: Process) -> Client:
        needs = {self.pools[pool.name]: int(n) for pool, n in (node.needs or {}).items()}
        priority = checked_sampler(node.priority, employer.stream("priority"), values.finite)
        client = Client(employer, needs, priority)
        self._clients.append(client)
        for pool in needs:
            pool.clients.append(client)
        return client

    def gate_links(self) -> None:
        gates: dict[Link, Client] = {}
        for client in self._clients:
            port = client.employer.port
            # Along a Path nobody is held back, since staff are not reserved for a walker.
            client.gates = [link for link in port.inputs if client.gated and link.next is port]
            for link in client.gates:
                link.gate, gates[link] = partial(self._is_open, client), client

        def admit(entity: Entity, link: Link) -> None:
            # The sender pulls before the entity is received, and nobody may take its staff then.
            if link in gates:
                gates[link].admit(entity)

        for sender in dict.fromkeys(link.sender for link in gates):
            sender.watch("on_leave", admit)

    def start(self) -> None:
        for pool in self.pools.values():
            pool.actor.start(pool.behaviour())

    def hold(self, clients: Iterable[Client]) -> None:
        """Start no job of these until ``give_out``."""
        self._on_hold.update(dict.fromkeys(clients))

    def ask(self, client: Client, job: Job) -> bool:
        """Start a job now and return True, or let it wait."""
        job.asked = self._run.clock.now
        if job.entity in client.admitted:
            client.redeem(job.entity)
            job.asked = job.entity.ready
        elif self._joins_hold(client) or not client.can_start:
            client.enlist(job)
            return False
        self._start(client, job)
        return True

    def release(self, client: Client, job: Job) -> None:
        """Take a job's staff back, or its request if it has none."""
        if not job.staffed:
            client.withdraw(job.entity)
            return
        job.staffed = False
        client.jobs_staffed -= 1
        for pool in client.needs:
            pool.give_back(job)
            # Where nobody can go short, a hold would only change the order of timers that tie.
            if not pool.is_ample:
                self.hold(pool.clients)

    def give_out(self) -> None:
        """Start waiting jobs, best first, until none of them can."""
        while self._on_hold and (bid := min(self._bids(), key=_rank, default=None)):
            if bid.link is not None:
                take_from_line(bid.link)
                self._run.hand_over(bid.link.sender, bid.entity, bid.link)
            elif job := bid.client.withdraw(bid.entity):
                self._start(bid.client, job)
        self._on_hold.clear()

    def _start(self, client: Client, job: Job) -> None:
        job.staffed = True
        client.jobs_staffed += 1
        for pool in client.needs:
            pool.take(job, client)
        client.employer.work(job)

    def _bids(self) -> Iterator[Bid]:
        return (bid for client in self._on_hold if client.can_start for bid in client.bids())

    def _joins_hold(self, client: Client) -> bool:
        """Whether a client must wait for ``give_out``, as it competes with one that does."""
        if any(_share_a_pool(client, other) for other in self._on_hold):
            self._on_hold[client] = None
        return client in self._on_hold

    def _is_open(self, client: Client, entity: Entity) -> bool:
        """Whether staff are free for an entity at a gate, with nobody else's turn first."""
        if not client.can_start or not self._joins_hold(client):
            return client.can_start
        rank = client.rank_outside(entity)
        return not any(
            bid.rank < rank or (bid.client is client and bid.link is not None)
            for bid in self._bids()
            if bid.entity is not entity and _share_a_pool(client, bid.client)
        )


def _rank(bid: Bid) -> Rank:
    return bid.rank


def _share_a_pool(one: Client, other: Client) -> bool:
    return not one.needs.keys().isdisjoint(other.needs)
