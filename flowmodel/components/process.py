"""Process: serves entities, with no waiting room."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self

from flowmodel import limits
from flowmodel.engine.adapter import Behaviour, Resource, Timer
from flowmodel.engine.admission import Admission
from flowmodel.engine.breakdowns import Breakdowns
from flowmodel.engine.changeovers import Changeovers
from flowmodel.engine.handover import longest_ready
from flowmodel.engine.node import Puller
from flowmodel.engine.port import Link
from flowmodel.engine.requests import Request
from flowmodel.engine.station import Station
from flowmodel.engine.team import PULL, Member, Team, rounds
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.downtime import Failures, Setup
from flowmodel.inputs.looks import Look, check_icon
from flowmodel.inputs.quantities import Duration, check_quantity, duration_sampler
from flowmodel.inputs.staff import Pool, Shifts, as_shifts
from flowmodel.records.servers import BLOCKED, RESERVED, SERVING, SETUP, ServerTimes

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Process(Puller):
    """Serves each entity for ``time``. A finished entity keeps its server until it can leave.

    ``servers`` is a number, Shifts, or None for a pure delay. It defaults to 1, or to None if
    the process ``needs`` staff. Among jobs that wait for staff, the lowest ``priority`` is first.
    """

    time: Duration
    _: KW_ONLY
    servers: int | Shifts | EllipsisType | None = ...
    needs: Mapping[Pool, int] | None = None
    priority: float | By | Callable[[Entity], float] = 0
    failures: Failures | None = None
    setup: Setup | None = None
    cost: float | None = None
    icon: str | None = None

    def check(self) -> None:
        super().check()
        check_icon(self.label, self.icon)
        check_quantity(f"{self.label}: time", self.time)
        if self.servers is ...:
            object.__setattr__(self, "servers", None if self.needs else 1)
        if isinstance(self.servers, Shifts):
            self.servers.check(f"{self.label}: servers")
        elif isinstance(self.servers, Mapping | Pool):
            raise ModelError(
                f"{self.label}: servers cannot be {brief(self.servers)}. For levels that change, "
                "use Shifts({...}); for shared staff, needs={pool: 1}."
            )
        else:
            values.places(f"{self.label}: servers", self.servers, limits.SERVERS)
        if self.cost is not None:
            values.not_negative(f"{self.label}: cost", self.cost)
        self._check_needs()
        for argument, kind in (("failures", Failures), ("setup", Setup)):
            where, value = f"{self.label}: {argument}", getattr(self, argument)
            if value is None:
                continue
            if not isinstance(value, kind):
                raise values.refusal(where, f"{kind.__name__}(...)", value)
            if self.servers is None:
                raise ModelError(f"{where} is for each server, so give servers= a number.")
            getattr(self, argument).check(where)

    def _check_needs(self) -> None:
        check_quantity(f"{self.label}: priority", self.priority, values.finite)
        if _is_drawn(self.priority):
            raise ModelError(
                f"{self.label}: priority must be a number, a By or a function of the entity; got "
                f"{brief(self.priority)}. For a random one, draw an attribute and read that."
            )
        if self.needs is None or self.needs == {}:
            if self.priority != 0:
                raise ModelError(
                    f"{self.label}: priority decides who gets shared staff, but there is no "
                    "needs=. To serve some entities first, use order= on the Queue before it."
                )
            return
        for pool, number in values.mapping(f"{self.label}: needs", self.needs, "{pool: 1}").items():
            if not isinstance(pool, Pool):
                raise values.refusal(f"{self.label}: each key of needs", "a Pool", pool)
            where, most = f"{self.label}: the need for {pool.label}", as_shifts(pool.size).highest
            if values.whole(where, number, 1) > most:
                raise values.refusal(where, f"at most {most}, all that the pool ever has", number)

    @property
    def pools(self) -> Sequence[Pool]:
        return tuple(self.needs or ())

    @property
    def shifts(self) -> Shifts | None:
        return None if self.servers is None or self.servers is ... else as_shifts(self.servers)

    @property
    def look(self) -> Look:
        needs = [p.name if n == 1 else f"{n} {p.name}" for p, n in (self.needs or {}).items()]
        summary, size = "Process" if needs else "Delay", self.most_servers
        if size is not None:
            summary = f"{size:,} server{'s' * (size > 1)}"
            summary += ", in shifts" * isinstance(self.servers, Shifts)
        return Look("process", summary, f"needs {', '.join(needs)}" if needs else "", self.icon)

    @property
    def rate(self) -> float | None:
        return self.cost

    def with_pool(self, old: Pool, new: Pool) -> Self:
        if not self.needs or old not in self.needs:
            return self
        return self.changed(needs={new if p is old else p: n for p, n in self.needs.items()})

    def station(self, run: Run) -> Station[Any]:
        # Servers that are all alike and always there need no numbers, unless somebody may look.
        unseen = self.servers is None or (run.alone and run.tracer is None)
        return (PlainProcess if self.is_plain and unseen else ProcessStation)(self, run)

    @property
    def is_plain(self) -> bool:
        return not (isinstance(self.servers, Shifts) or self.needs or self.failures or self.setup)


def _is_drawn(priority: object) -> bool:
    """A priority is read each time staff come free, so it must not be a fresh draw each time."""
    if isinstance(priority, By):
        return any(map(_is_drawn, [*priority.cases.values(), priority.default or 0]))
    return not (values.is_number(priority) or callable(priority))


class PlainProcess(Station[Process]):
    """Each entity that comes in sets a timer for the end of its service."""

    def __init__(self, node: Process, run: Run) -> None:
        super().__init__(node, run, Resource(run.clock.env, node.most_servers or math.inf))
        self.port.duration = duration_sampler(node.time, self.stream("time"))

    def behaviour(self) -> Behaviour:
        port, hand_over, timers = self.port, self.run.hand_over, self.actor.timers
        while True:
            served = yield timers
            hand_over(port, served)


class Job(Request):
    """One entity's service, which is also its request for staff.

    It is done in *stretches* without a break: a setup, or service until the job ends or its
    server wears out.
    """

    __slots__ = ("began", "kind", "left", "length", "server", "setup_left", "station", "timer")
    station: ProcessStation
    server: Member | None
    #: The service that is left, and the setup if one has been drawn.
    left: float
    setup_left: float | None
    #: The value of the setup attribute.
    kind: Hashable
    # The stretch under way, if it has a timer. ``began`` is None until the first one.
    timer: Timer | None
    began: float | None
    length: float

    def is_done_by(self, now: float) -> bool:
        """A job that is due at this very instant is finished, not interrupted."""
        if self.timer is None or self.began is None:
            return self.server is not None and self.server.doing == BLOCKED
        return not self.setup_left and self.length == self.left and self.began + self.length <= now

    def halt(self, now: float) -> None:
        """End the stretch, and take what was done off what is left."""
        assert self.began is not None
        # Subtracting the times of a whole stretch could leave a sliver of it through rounding.
        whole = self.began + self.length <= now
        worked = self.length if whole else min(now - self.began, self.length)
        self.timer = None
        if not self.setup_left:
            self.left -= worked
            if self.server is not None:
                self.server.life -= worked
        elif whole and self.server is not None:
            self.setup_left, self.server.set_up_for = None, self.kind
        else:
            self.setup_left = self.length - worked

    def start(self) -> None:
        self.station.run.waits.end(self.entity, self.need.lacked)
        self.station.work(self, staffed_now=True)

    def stop(self) -> None:
        self.station.lose_staff(self)


class ProcessStation(Station[Process]):
    """A job gets a server, then staff, then its setup and service. Any may be cut short."""

    def __init__(self, node: Process, run: Run) -> None:
        shifts = node.shifts
        super().__init__(node, run, Resource(run.clock.env, shifts.opening if shifts else math.inf))
        self._time = duration_sampler(node.time, self.stream("time"))
        self._dispatcher, self._waits = run.dispatcher, run.waits
        if shifts is not None:
            self.servers = Team(run, self.number, node.label, shifts, self.port)
            self.servers.on_shift_change = self._change_shift
        if node.needs:
            most = node.most_servers or math.inf
            self.admission = Admission(self, dict(node.needs), node.priority, most, Job)
        self._admitted = self.admission.admitted if self.admission else {}
        self._changeovers = Changeovers(node.setup, self) if node.setup else None
        self._breakdowns: Breakdowns | None = None
        if node.failures:
            self._breakdowns = Breakdowns(node.failures, self, self._failed, self._repaired)
        #: The jobs that have a server or wait for one, in the order in which they came.
        self._jobs: dict[Entity, Job] = {}
        self._without_server: deque[Job] = deque()
        self._walking_up: set[Entity] = set()
        #: The servers that a user's own process holds, and whether it ever has.
        self._lent: dict[Request, Member] = {}
        self._has_lent = False

    def wire(self) -> None:
        super().wire()
        self.port.receive = self._receive
        if self.servers is not None:
            self.port.watch("on_leave", self._left)
            self.on_set_out = self._expect
            if self._changeovers:
                self.servers.index_by_setup()

    def behaviour(self) -> Behaviour:
        """A timer brings a job whose stretch is over, or a failure or repair to carry out."""
        port, clock, timers, servers = self.port, self.clock, self.actor.timers, self.servers
        hand_over, release = self.run.hand_over, self._dispatcher.release
        if servers and self._breakdowns:
            for member in servers.members:
                self._breakdowns.start_uptime(member)
        while True:
            job = yield timers
            if type(job) is not Job:
                job()
                continue
            if job.setup_left:
                job.halt(clock.now)
                self.work(job)
                continue
            server, finished = job.server, job.length == job.left
            job.left, job.timer = job.left - job.length, None
            if finished and job.members:
                release(job)
            if server is not None:
                if finished:
                    server.team.set(server, BLOCKED)
                server.life -= job.length
                if server.life <= 0 and self._breakdowns:
                    self._breakdowns.fail(server)
            if finished:
                hand_over(port, job.entity)

    # Getting a server

    def _expect(self, entity: Entity) -> None:
        if entity not in self._walking_up and self.servers is not None:
            self._walking_up.add(entity)
            self.servers.expect(1)

    def _receive(self, entity: Entity) -> None:
        left, servers, job = self._time(entity), self.servers, self._admitted.pop(entity, None)
        if job is None:
            admission, now = self.admission, self.clock.now
            job = admission.request(entity, now) if admission else Job(entity, None, None, 0, now)
        job.station, job.left = self, left
        job.server = job.timer = job.began = job.setup_left = job.kind = None
        if servers is None:
            self._go_on(job, staffed_now=True)
            return
        if self._changeovers:
            job.kind = self._changeovers.kind_of(entity)
        if entity in self._walking_up:
            self._walking_up.remove(entity)
            servers.expect(-1)
        self._jobs[entity] = job
        if servers.free or servers.has_free:
            self._seat(job, servers)
        else:
            self._without_server.append(job)
            self._waits.begin(entity, self.number, self.number)

    def _seat(self, job: Job, servers: Team) -> None:
        """Give a job a free server: one that is set up for it, or else the longest idle."""
        ready = servers.set_up_for(job.kind) if self._changeovers else None
        job.server = servers.take(job, RESERVED if job.need else SERVING, ready)
        self._go_on(job)

    def _left(self, entity: Entity, link: Link) -> None:
        self._free(self._jobs.pop(entity).server)

    def _free(self, server: Any) -> None:
        servers = server.team
        servers.give_back(server)
        if servers.excess:
            servers.match()
        if self._without_server:
            self._seat_waiting(servers)

    def _seat_waiting(self, servers: Team) -> None:
        while self._without_server and servers.has_free:
            self._seat(self._without_server.popleft(), servers)

    # Work

    def _go_on(self, job: Job, staffed_now: bool = False) -> None:
        """Work on a job whose server is up, as soon as it has its staff."""
        if job.members is None and job.need is not None:
            staffed_now = self._dispatcher.ask(job)
            if not staffed_now:
                self._waits.begin(job.entity, self.number, job.need.lacked)
                if job.server is not None:
                    job.server.team.set(job.server, RESERVED)
                return
        if self._waits.open:
            self._waits.end(job.entity)
        self.work(job, staffed_now)

    def work(self, job: Job, staffed_now: bool = False) -> None:
        """Begin a stretch."""
        server, length = job.server, job.left
        if staffed_now:
            job.turn = next(self._dispatcher.turns)
        if server is not None:
            if self._changeovers:
                job.setup_left = (
                    self._changeovers.begin(server, job.entity, job.kind, job.setup_left) or None
                )
            length = job.setup_left or (length if length < server.life else server.life)
            doing = SETUP if job.setup_left else SERVING
            if server.doing != doing:
                server.team.set(server, doing)
        job.began, job.length, job.timer = self.clock.now, length, self.actor.advance(length, job)

    # Interruptions

    def _pause(self, job: Job) -> None:
        if job.timer is not None:
            job.timer.cancel()
            job.halt(self.clock.now)
            self.work_done += 1

    def lose_staff(self, job: Job) -> None:
        self._pause(job)
        self._dispatcher.release(job)
        if job.server is None or not job.server.down:
            self._go_on(job)

    def _failed(self, server: Member) -> None:
        job = server.holder
        if isinstance(job, Job) and not job.is_done_by(self.clock.now):
            self._pause(job)
            if job.members is None:
                self._dispatcher.release(job)  # It must not get staff while it cannot use them.
            self._waits.begin(job.entity, self.number, self.number)

    def _repaired(self, server: Member) -> None:
        job = server.holder
        if isinstance(job, Job) and job.timer is None and server.doing != BLOCKED:
            self._go_on(job)
        self._seat_waiting(server.team)
        self.run.fill(self.port)

    def _change_shift(self) -> None:
        servers, now = self.servers, self.clock.now
        assert servers is not None
        if self.admission:
            self._dispatcher.hold_for_shift(servers, self.admission.need.mask)
        seated = sorted((job for job in self._jobs.values() if job.server), key=_not_begun)
        level = max(servers.level - len(self._lent), 0)
        if servers.shifts.in_progress == "pause":
            displaced = [job for job in seated if not job.is_done_by(now)][level:]
        else:
            displaced = [job for job in seated[level:] if job.began is None]
        for job in displaced:
            assert job.server is not None
            self._pause(job)
            self._dispatcher.release(job)
            servers.give_back(job.server)
            job.server = None
            self._waits.begin(job.entity, self.number, self.number)
        waiting = (job for job in self._jobs.values() if job.server is None)
        self._without_server = deque(sorted(waiting, key=_not_begun))
        servers.match()
        self._seat_waiting(servers)
        self.actor.jump(now, partial(self.run.fill, self.port), priority=PULL)

    # A user's own process

    def lend(self, request: Request) -> None:
        if self.servers is not None:
            self._lent[request], self._has_lent = self.servers.take(request, SERVING), True

    def take_back(self, request: Request) -> None:
        if self.servers is not None:
            self._free(self._lent.pop(request))
            self.run.fill(self.port)

    def server_times(self, now: float) -> ServerTimes | None:
        told_by_visits = self.node.is_plain and not self._has_lent
        return None if self.servers is None or told_by_visits else self.servers.times(now)

    # Whether anything more can happen

    def may_free_itself(self) -> bool:
        # Only a server that holds no finished entity can serve anyone else.
        return self.servers is None or self.servers.most > len(self.port.line)

    def awaits_background(self) -> bool:
        port, servers, need = self.port, self.servers, self.admission and self.admission.need
        has_room = servers is None or servers.most > len(port.places)
        may_take_in = has_room and longest_ready(port)[0] is not None
        if need and not need.may_fit_later():
            stopped = any(job.members for job in self._jobs.values())
            return stopped or (may_take_in and servers is not None)
        unfinished = len(port.places) - len(self._lent) > len(port.line)
        has_server = servers is None or servers.most > len(port.line) + len(self._lent)
        return may_take_in or (unfinished and has_server)

    def rounds(self) -> list[int]:
        staff = self.admission.need.teams if self.admission else []
        return rounds([*staff, *filter(None, [self.servers])])


def _not_begun(job: Job) -> bool:
    return job.began is None
