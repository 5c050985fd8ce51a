"""Process: serves entities, with no waiting room.

Its rules are "The core", "Shifts", "Shared staff", "Holding, sharing and interrupting" and
"Breakdowns and setups" in docs/rules.md.
"""

from __future__ import annotations

import math
import sys
import warnings
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from types import EllipsisType
from typing import TYPE_CHECKING, Any, ClassVar

from flowmodel import limits
from flowmodel.engine.adapter import Behaviour, Resource, Timer
from flowmodel.engine.admission import Admission, admission_for
from flowmodel.engine.breakdowns import Breakdowns
from flowmodel.engine.changeovers import Changeovers
from flowmodel.engine.choices import Needs
from flowmodel.engine.gathering import Gathering, Share, check_inputs
from flowmodel.engine.handover import longest_ready
from flowmodel.engine.node import Puller
from flowmodel.engine.port import Link
from flowmodel.engine.requests import Need, Request
from flowmodel.engine.source import PoolTeam
from flowmodel.engine.station import Station
from flowmodel.engine.team import PULL, Member, Team, rounds
from flowmodel.entity import Entity, batch_of
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import needs as described
from flowmodel.inputs import values
from flowmodel.inputs.downtime import Failures, Setup
from flowmodel.inputs.looks import Look, check_icon
from flowmodel.inputs.quantities import Duration, check_quantity, duration_sampler, kind_reader
from flowmodel.inputs.staff import PREEMPT, Pool, Preempt, Shifts, as_shifts
from flowmodel.inputs.stock import Stock
from flowmodel.records.servers import BLOCKED, RESERVED, SERVING, SETUP, ServerTimes

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Process(Puller):
    """Serves each entity for ``time``. A finished entity keeps its server until it can leave.

    Args:
        name: Unique in the model.
        time: A number, a distribution, a By or a function of the entity.
        servers: A number, Shifts, or None for a pure delay. The default is 1, or None if the
            process needs a pool.
        needs: What each job takes, all or nothing, such as ``{nurses: 1, gauze: 2}``. A key is a
            Pool, AnyOf, Same or Stock. A count, or the whole, may be a By.
        priority: Among jobs that want the same, the lowest goes first. A number, a By or a
            function of the entity.
        preempt: If given, a job of lower ``priority`` takes the server of a running one, which
            will later "resume", "restart" or "resample".
        wrap_up: How long server and staff stay busy after the service, while the entity goes on.
        batch: How many entities a server takes at once: a number, or ``(least, most)``.
        batch_by: An attribute whose value all of a load must share.
        makes: What each job adds to stocks, such as ``{gears: 2}``.
        failures: How its servers break down.
        setup: When they change over.
        cost: For each server and unit of time on duty.
        icon: How the replay draws a server: a name such as "machine", or an emoji.
        route: Which link an entity takes, if there are several.
        pull: Which input a free server takes from: the "oldest" entity, or the "first" input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    time: Duration
    _: KW_ONLY
    servers: int | Shifts | EllipsisType | None = ...
    needs: described.Needs | None = None
    priority: described.Priority = 0
    preempt: Preempt = None
    wrap_up: Duration | None = None
    batch: int | tuple[int, int] | None = None
    batch_by: str | None = None
    makes: Mapping[Stock, described.Amount] | None = None
    failures: Failures | None = None
    setup: Setup | None = None
    cost: float | None = None
    icon: str | None = None

    def check(self) -> None:
        super().check()
        check_icon(self.label, self.icon)
        check_quantity(f"{self.label}: time", self.time)
        described.check_needs(f"{self.label}: needs", self.needs)
        self._check_servers()
        described.check_priority(f"{self.label}: priority", self.priority)
        if self.priority != 0 and not (self.needs or self.preempt):
            raise ModelError(
                f"{self.label}: priority decides who gets shared staff, but there is no "
                "needs=. To serve some entities first, use order= on the Queue before it."
            )
        if self.cost is not None:
            values.not_negative(f"{self.label}: cost", self.cost)
        if self.wrap_up is not None:
            check_quantity(f"{self.label}: wrap_up", self.wrap_up)
        if not values.is_empty(self.makes):
            where = f"{self.label}: makes"
            for stock, amount in values.mapping(where, self.makes, "{stock: 1}").items():
                if not isinstance(stock, Stock):
                    raise values.refusal(f"{self.label}: each key of makes", "a Stock", stock)
                check_quantity(f"{where} of {stock.label}", amount)
        self._check_batch()

    def _check_servers(self) -> None:
        if self.servers is ...:
            staffed = any(not isinstance(key, Stock) for key in described.keys(self.needs))
            object.__setattr__(self, "servers", None if staffed else 1)
        if isinstance(self.servers, Shifts):
            self.servers.check(f"{self.label}: servers")
        elif isinstance(self.servers, Mapping | Pool):
            raise ModelError(
                f"{self.label}: servers cannot be {brief(self.servers)}. For levels that change, "
                "use Shifts({...}); for shared staff, needs={pool: 1}."
            )
        else:
            values.places(f"{self.label}: servers", self.servers, limits.SERVERS)
        values.one_of(f"{self.label}: preempt", self.preempt, *PREEMPT)
        if self.preempt and self.servers is None:
            raise ModelError(
                f"{self.label}: preempt is for its own servers, so give servers= a number. To take "
                "staff from other jobs, give preempt= to their Pool."
            )
        for argument, kind in (("failures", Failures), ("setup", Setup)):
            where, value = f"{self.label}: {argument}", getattr(self, argument)
            if value is None:
                continue
            if not isinstance(value, kind):
                raise values.refusal(where, f"{kind.__name__}(...)", value)
            if self.most_servers is None:
                raise ModelError(f"{where} is for each server, so give servers= a number.")
            getattr(self, argument).check(where)

    def _check_batch(self) -> None:
        where, also = f"{self.label}: batch", ", or a pair (least, most)"
        if isinstance(self.batch, tuple) and len(self.batch) == 2:
            values.whole(f"{where}'s most", self.batch[1], values.whole(where, self.batch[0], 1))
        elif self.batch is not None:
            values.whole(where, self.batch, 1, also=also)
        if self.batch_by is not None:
            values.text(f"{self.label}: batch_by", self.batch_by)
            if self.batch is None:
                raise ModelError(f"{self.label}: batch_by has no effect without batch=.")

    def check_in(self, network: Network) -> None:
        if self.batch is not None:
            check_inputs(network, self, network.inputs[self.name], self.load_sizes[0])

    @property
    def load_sizes(self) -> tuple[int, int]:
        least, most = self.batch if isinstance(self.batch, tuple) else (self.batch or 1,) * 2
        return int(least), int(most)

    @property
    def all_needs(self) -> Sequence[Any]:
        crews = (each.needs for each in (self.failures, self.setup) if each)
        return self.needs, self.makes, *crews

    @property
    def shifts(self) -> Shifts | None:
        return None if self.servers is None or self.servers is ... else as_shifts(self.servers)

    @property
    def cost_rate(self) -> float | None:
        return self.cost

    @property
    def is_always_open(self) -> bool:
        return self.servers is None and not self.needs

    @property
    def most_ready(self) -> float:
        return super().most_ready * self.load_sizes[1]

    @property
    def look(self) -> Look:
        summary, size = "Process" if self.needs or self.shifts else "Delay", self.most_servers
        if size is not None:
            summary = f"{size:,} server{'s' * (size > 1)}"
        summary += ", in shifts" * isinstance(self.servers, Shifts)
        remarks = [f"needs {described.in_words(self.needs)}"] if self.needs else []
        if self.batch is not None:
            remarks.append("loads of " + " to ".join(map(str, dict.fromkeys(self.load_sizes))))
        return Look("process", summary, "; ".join(remarks), self.icon)

    @property
    def is_plain(self) -> bool:
        extras = self.needs, self.preempt, self.wrap_up, self.batch, self.makes, self.failures
        return not (isinstance(self.servers, Shifts) or self.setup or any(extras))

    def station(self, run: Run) -> Station[Any]:
        # Servers that are all alike and always there need no numbers, unless somebody may look.
        if self.is_plain and (self.servers is None or (run.alone and run.tracer is None)):
            return PlainProcess(self, run)
        return (ProcessStation if self.batch is None else LoadStation)(self, run)


class PlainProcess(Station[Process]):
    """Each entity that comes in sets a timer for the end of its service."""

    def __init__(self, node: Process, run: Run) -> None:
        super().__init__(node, run, Resource(run.clock.env, node.most_servers or math.inf))
        self.port.duration = duration_sampler(node.time, self.stream("time"))

    def wire(self) -> None:
        super().wire()
        _warn_of_a_pile(self)

    def behaviour(self) -> Behaviour:
        port, hand_over, timers = self.port, self.run.hand_over, self.actor.timers
        while True:
            served = yield timers
            hand_over(port, served)


class Job(Request):
    """One entity's service, which is also its request for what it needs.

    It is done in *stretches* without a break: a setup, or service until the job ends or its
    server wears out.
    """

    __slots__ = (
        "began",
        "kind",
        "left",
        "length",
        "server",
        "setup_left",
        "station",
        "timer",
        "whole",
    )
    station: ProcessStation
    server: Member | None
    #: The whole service, what is left of it (None once it is finished), and of a setup.
    whole: float
    left: Any
    setup_left: float | None
    #: The value of the setup attribute.
    kind: Hashable
    # The stretch under way, if it has a timer. ``began`` is None until the first one.
    timer: Timer | None
    began: Any
    length: float

    may_pause: ClassVar = True

    def is_done_by(self, now: float) -> bool:
        """A job that is due at this very instant is finished, not interrupted."""
        if self.timer is None:
            return self.left is None
        return not self.setup_left and self.length == self.left and self.began + self.length <= now

    def is_running(self, now: float) -> bool:
        if not hasattr(self, "timer"):  # Until its entity is received, it is only a request.
            return False
        if self.coming or self.setup_left:  # It may be waiting for members, or for its crew.
            return not (self.server and self.server.down)
        return self.timer is not None and not self.is_done_by(now)

    def halt(self, now: float) -> None:
        """End the stretch, and take what was done off what is left."""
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
        self.station.staffed(self)

    def gathered(self) -> None:
        if self.server is None or not self.server.down:
            self.station.run.waits.end(self.entity, self.need.lacked)
            self.station.work(self)

    def stop(self, how: str = "resume", by: Request | None = None) -> None:
        self.station.interrupt(self, how, by)

    def holdings(self) -> list[Member]:
        server = [self.server] if self.server and self.station.together else []
        return server + (self.members or [])

    def ends_by_itself(self) -> bool:
        return self in self.station.wrapping_up

    def stuck_at(self, locate: Callable[[Entity], Any]) -> Any:
        if self.left is None and self.station.port.line and not self.ends_by_itself():
            return self.station
        return super().stuck_at(locate)


class ProcessStation(Station[Process]):
    """A job gets a server, then what it needs, then its setup and service. Any may be cut short.

    If servers and staff are taken ``together``, the Dispatcher gives out both, and the port has
    no limit. Otherwise the servers are the port's places.
    """

    gathers = False

    def __init__(self, node: Process, run: Run) -> None:
        shifts = node.shifts
        self.together = shifts is not None and (self.gathers or node.preempt is not None)
        limit = math.inf if shifts is None or self.together else 0
        super().__init__(node, run, Resource(run.clock.env, limit))
        self._time = duration_sampler(node.time, self.stream("time"))
        self._dispatcher, self._waits = run.dispatcher, run.waits
        self._changeovers = self._breakdowns = None
        if node.setup:
            self._changeovers = Changeovers(node.setup, self, self.work, self._pause)
        if node.failures:
            self._breakdowns = Breakdowns(node.failures, self, self._failed, self._repaired)
        pool = None
        if shifts is not None and self.together:
            self.servers = pool = PoolTeam(run, self.number, node.label, shifts)
            pool.preempt, pool.choose = node.preempt, self._suitable if node.setup else None
        elif shifts is not None:
            self.servers = Team(run, self.number, node.label, shifts, self.port)
            self.servers.on_shift_change = self._change_shift
        if node.needs or pool or self.gathers:
            needs = Needs(run, node.needs, self.stream("needs"), pool)
            self.admission = self.make_admission(needs)
            self.admission.bound(node.most_servers or math.inf)
            if pool or node.wrap_up is not None:
                needs.never_ample()
        self._admitted = self.admission.admitted if self.admission else {}
        self._wrap_up = node.wrap_up and duration_sampler(node.wrap_up, self.stream("wrap_up"))
        self._makes = [
            (run.stocks[stock.name], duration_sampler(amount, self.stream(f"makes.{stock.name}")))
            for stock, amount in (node.makes or {}).items()
        ]
        #: The jobs that have a server or wait for one, in the order in which they came.
        self._jobs: dict[Entity, Job] = {}
        self._without_server: deque[Job] = deque()
        self._walking_up: set[Entity] = set()
        #: Each job that is wrapping up, with what keeps its place once its entity has left.
        self.wrapping_up: dict[Job, Entity | None] = {}
        #: The servers that a user's own process holds, and whether it ever has.
        self._lent: dict[Request, Member] = {}
        self._has_lent = False

    def make_admission(self, needs: Needs) -> Admission:
        return admission_for(self, needs, self.node.priority, Job)

    def wire(self) -> None:
        super().wire()
        self.port.receive = self._receive
        _warn_of_a_pile(self)
        direct = all(link.next is self.port for link in self.port.inputs)
        #: Whether a job needs no more than to find any server free.
        self._servers_suffice = direct and not (self.admission or self._changeovers)
        if self.servers is not None:
            self.port.watch("on_leave", self._left)
            self.on_set_out = None if self.together else self._expect
            if self._changeovers:
                self.servers.index_by_setup()

    def behaviour(self) -> Behaviour:
        """A timer brings a job whose stretch is over, or else something to call."""
        port, timers, servers = self.port, self.actor.timers, self.servers
        hand_over, release = self.run.hand_over, self._dispatcher.release
        breakdowns, goes_at_once = self._breakdowns, not (self._makes or self.gathers)
        wraps_up, wears_out = self._wrap_up, self.node.failures and self.node.failures.by == "busy"
        if servers and breakdowns:
            for member in servers.members:
                breakdowns.start_uptime(member)
        while True:
            job = yield timers
            if type(job) is not Job:
                job()  # A failure, a repair, or the end of a wrap-up.
                continue
            if job.setup_left:
                self._pause(job, timer_is_over=True)
                self.work(job)
                continue
            server = job.server
            job.timer = None
            if job.length != job.left:  # Its server has worn out.
                job.left -= job.length
                self._wear(job, server)
                continue
            job.left = None
            # Its server would be blocked for no time, and only a trace or a gate could tell.
            leaves_at_once = port.open_output and goes_at_once and servers and servers.ordinary
            if not (wraps_up and self._begin_wrap_up(job)):
                if job.members:
                    release(job)
                if server is not None and not leaves_at_once:
                    server.team.set(server, BLOCKED)
            if wears_out:
                self._wear(job, server)
            if goes_at_once:
                hand_over(port, job.entity)
            else:
                self._make(job, 0)

    def _wear(self, job: Job, server: Any) -> None:
        server.life -= job.length
        if server.life <= 0 and self._breakdowns:
            self._breakdowns.fail(server)

    # Getting a server

    def _expect(self, entity: Entity) -> None:
        if entity not in self._walking_up and self.servers is not None:
            self._walking_up.add(entity)
            self.servers.expect(1)

    def _receive(self, entity: Entity) -> None:
        time = self._time(entity)
        admission = self.admission
        job: Job
        if admission is None:
            job = Job(entity, None, None, 0, self.clock.now)
        else:
            job = admission.admitted.pop(entity, None) or admission.request(entity)
        job.station = self
        job.whole = job.left = time
        job.server = job.timer = job.began = job.setup_left = job.kind = None
        servers = self.servers
        if servers is not None:
            self._jobs[entity] = job
            if self._servers_suffice and servers.free:
                job.server = servers.take(job, SERVING)
                self.work(job)
                return
            if self._changeovers:
                job.kind = self._changeovers.kind_of(entity)
            if entity in self._walking_up:
                self._walking_up.remove(entity)
                servers.expect(-1)
        if job.members is not None:
            self.staffed(job)
        elif servers is None or self.together:
            self._go_on(job)
        elif servers.free or servers.has_free:
            self._seat(job, servers)
        else:
            self._without_server.append(job)
            self._waits.begin(entity, self.number, self.number)

    def _suitable(self, job: Request) -> Member | None:
        """A free server that is set up for a job, if there is one."""
        assert self.servers is not None and self._changeovers is not None
        return self.servers.set_up_for(self._changeovers.kind_of(job.entity))

    def _seat(self, job: Job, servers: Team) -> None:
        suitable = servers.set_up_for(job.kind) if self._changeovers else None
        job.server = servers.take(job, RESERVED if job.need else SERVING, suitable)
        self._go_on(job)

    def _left(self, entity: Entity, link: Link) -> None:
        job = self._jobs.pop(entity)
        server: Any = job.server
        if self._wrap_up and job in self.wrapping_up:
            self.wrapping_up[job] = stand_in = self.run.nobody()
            self.port.places[stand_in] = None
        elif self.together or self._without_server or server.team.excess:
            self._unseat(job)
        else:
            server.team.give_back(server)

    def _unseat(self, job: Job) -> None:
        server: Any = job.server
        job.server = None
        if self.together:
            job.members = [server]
            self._dispatcher.release(job)
        else:
            self._free(server)

    def _free(self, server: Member) -> None:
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

    def _go_on(self, job: Job) -> None:
        """Work on a job whose server is up, as soon as it has what it needs."""
        lacks = job.members is None and job.need is not None
        if lacks and not self._dispatcher.ask(job):
            self._waits.begin(job.entity, self.number, job.need.lacked)
            if job.server is not None:
                job.server.team.set(job.server, RESERVED)
            return
        if self._waits.open:
            self._waits.end(job.entity)
        if lacks:
            self.staffed(job)
        else:
            self.work(job)

    def staffed(self, job: Job) -> None:
        """A job has just been granted what it needs."""
        job.turn = next(self._dispatcher.turns)
        if self.together and job.members:
            job.server = job.members.pop(0)
        self.work(job)

    def work(self, job: Job) -> None:
        """Begin a stretch."""
        server = job.server
        length = job.left
        if job.coming:
            self._waits.begin(job.entity, self.number, job.need.lacked)
            if server is not None:
                server.team.set(server, RESERVED)
            return
        if server is None:
            pass
        elif self._changeovers and self._needs_setup(job, server, self._changeovers):
            if not self._changeovers.has_crew(job):
                server.team.set(server, RESERVED)
                return
            length = job.setup_left
            server.team.set(server, SETUP)
        else:
            if length > server.life:
                length = server.life
            if server.doing != SERVING:
                server.team.set(server, SERVING)
        job.began = self.clock.now
        job.length = length
        job.timer = self.actor.advance(length, job)

    def _needs_setup(self, job: Job, server: Member, setups: Changeovers) -> bool:
        job.setup_left = setups.begin(server, job.entity, job.kind, job.setup_left) or None
        return job.setup_left is not None

    # After the service

    def _begin_wrap_up(self, job: Job) -> bool:
        time = self._wrap_up(job.entity) if self._wrap_up else 0
        if time:
            self.wrapping_up[job] = None
            self.actor.alarm(self.clock.now + time, partial(self._wrapped, job), background=True)
        return time > 0

    def _wrapped(self, job: Job) -> None:
        stand_in = self.wrapping_up.pop(job)
        self._dispatcher.release(job)
        if stand_in is not None:
            del self.port.places[stand_in]
            self._unseat(job)
            if self.port.limited:
                self.run.fill(self.port)
        elif job.server is not None:
            job.server.team.set(job.server, BLOCKED)

    def _make(self, job: Job, done: int) -> None:
        """Add to each stock in turn, as it has room, and then let the entity go."""
        if done == len(self._makes):
            self._waits.end(job.entity)
            self.send_on(job.entity)
            return
        stock, amount = self._makes[done]
        if not stock.add(amount(job.entity), partial(self._make, job, done + 1)):
            self._waits.begin(job.entity, self.number, stock.number)

    def send_on(self, entity: Entity) -> None:
        self.run.hand_over(self.port, entity)

    # Interruptions

    def _pause(self, job: Job, timer_is_over: bool = False) -> None:
        if job.timer is not None:
            if not timer_is_over:
                job.timer.cancel()
            self.run.work_done += self.clock.now > job.began
            job.halt(self.clock.now)
        if self._changeovers:
            self._changeovers.dismiss_crew(job)

    def interrupt(self, job: Job, how: str, by: Request | None) -> None:
        """A job loses its staff, and any server that it took together with them."""
        self._pause(job)
        if by is not None:
            self.note("interrupted", job.entity, by.entity.id)
        if how != "resume" and job.left < job.whole:
            job.left = job.whole = self._time(job.entity) if how == "resample" else job.whole
        self._dispatcher.release(job)
        if self.together:
            self._unseat(job)
        if job.server is None or not job.server.down:
            self._go_on(job)

    def _failed(self, server: Member, repair: Need | None) -> None:
        job = server.holder
        if isinstance(job, Job) and not job.is_done_by(self.clock.now):
            self._pause(job)
            # It must not get staff while it cannot use them, nor keep them from the repair.
            if job.members is None or (
                repair and {m.team for m in job.members} & {*repair.sources}
            ):
                self._dispatcher.release(job)
            self._waits.begin(job.entity, self.number, self.number)
        if isinstance(server.team, PoolTeam):
            server.team.ran_lower()

    def _repaired(self, server: Member) -> None:
        job, servers = server.holder, server.team
        if isinstance(job, Job) and job.timer is None and job.left is not None:
            if self.together and job.members is None:
                self._unseat(job)
            self._go_on(job)
        if isinstance(servers, PoolTeam):
            self._dispatcher.came_free(servers)
        else:
            self._seat_waiting(servers)
            self.run.fill(self.port)
        for member in job.members or () if isinstance(job, Job) else ():
            if member.team.preempt:  # type: ignore[attr-defined]
                self._dispatcher.wake(member.team)  # type: ignore[arg-type]

    def _change_shift(self) -> None:
        servers, now = self.servers, self.clock.now
        assert servers is not None
        crew = self._changeovers.mask if self._changeovers else 0
        if self.admission or crew:
            self._dispatcher.hold_for_shift(crew | (self.admission.mask if self.admission else 0))
        seated = sorted((job for job in self._jobs.values() if job.server), key=_not_begun)
        level = int(min(max(servers.level - len(self._lent), 0), len(seated)))
        if servers.shifts.in_progress == "pause":
            displaced = [job for job in seated if not job.is_done_by(now)][level:]
        else:
            level = max(level - sum(map(bool, self.wrapping_up.values())) * (servers.excess > 0), 0)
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
        told_by_visits = self.node.is_plain and not (self._has_lent or self.gathers)
        return None if self.servers is None or told_by_visits else self.servers.times(now)

    # Whether anything more can happen. Requests that wait are their pools' and stocks' concern.

    def waiting_with(self) -> Iterable[tuple[Entity, Any]]:
        yield from super().waiting_with()
        for server, repair in self.servers.repairs.items() if self.servers else ():
            if server.holder and repair.members is None and not server.holder.is_done_by(0):
                yield server.holder.entity, repair

    def may_free_itself(self) -> bool:
        return self.servers is None or self.servers.most > len(self.port.line)

    def awaits_background(self) -> bool:
        servers, port = self.servers, self.port
        if servers is None:
            return False
        spare = servers.most_in_order - len(port.places) + sum(map(bool, self.wrapping_up.values()))
        if port.limited and spare > 0 and longest_ready(port)[0] is not None:
            return True
        for job in self._jobs.values():
            if job.server is None:
                may_be_seated = port.limited and spare + len(self._without_server) > 0
                if may_be_seated and (job.need is None or job.need.may_fit_later()):
                    return True
            elif job.server.down and job.left is not None and servers.will_be_repaired(job.server):
                if job.members is not None or job.need is None or self.together:
                    return True
                if job.need.may_fit_later():
                    return True
        return False

    def rounds(self) -> list[int]:
        sources = self.admission.needs.sources if self.admission else []
        return rounds([team for team in (*sources, self.servers) if isinstance(team, Team)])


class LoadStation(ProcessStation):
    """A job is for a load of entities, which come in together and leave singly."""

    gathers = True
    #: The argument that names the attribute which they share.
    gathers_by = "batch_by"

    def make_admission(self, needs: Needs) -> Admission:
        gathering = Gathering(self, needs, self.node.priority, Job)
        gathering.shares, gathering.on_load = self.shares, self._loaded
        attribute, stream = getattr(self.node, self.gathers_by), self.stream(self.gathers_by)
        gathering.kind_of = (
            (lambda entity: 0) if attribute is None else kind_reader(attribute, stream)
        )
        #: For each job: how many are still to come in, and then to leave.
        self._awaited: dict[Job, int] = {}
        self._job_of: dict[Entity, Job] = {}
        return gathering

    def shares(self) -> list[Share]:
        return [Share(self.port.inputs.copy(), *self.node.load_sizes, self.number)]

    def _loaded(self, job: Job, load: list[Entity]) -> None:
        self._awaited[job] = len(load)
        job.entity = self.combine(load)

    def combine(self, load: list[Entity]) -> Entity:
        """The entity that the job is for."""
        self.note("load", load[0], tuple(member.id for part in load for member in part.members))
        return batch_of(load)

    def _receive(self, entity: Entity) -> None:
        job = self._admitted.pop(entity)
        self._awaited[job] -= 1
        if not self._awaited[job]:
            del self._awaited[job]
            self._admitted[job.entity] = job
            super()._receive(job.entity)

    def send_on(self, entity: Entity) -> None:
        load = entity.parts or ()
        if self.servers is not None:
            job = self._jobs[entity]
            self._awaited[job] = len(load)
            self._job_of |= dict.fromkeys(load, job)
        for part in load:
            self.port.make_ready(part, self.clock.now)
        self.run.hand_over(self.port)

    def _left(self, entity: Entity, link: Link) -> None:
        job = self._job_of.pop(entity)
        self._awaited[job] -= 1
        if not self._awaited[job]:
            del self._awaited[job]
            super()._left(job.entity, link)


def _not_begun(job: Job) -> bool:
    return job.began is None


def _warn_of_a_pile(station: Station[Process]) -> None:
    """With no limit on servers, a Process is a waiting room that its user may not know of."""
    port = station.port
    if station.node.servers is not None or not any(
        o.target.limited or o.gate for o in port.outputs
    ):
        return
    most = [limits.PILE * station.node.load_sizes[1]]

    def check(entity: Entity) -> None:
        if len(port.line) >= most[0]:
            most[0] = sys.maxsize
            warnings.warn(
                f"{station.node.label} has unlimited servers, and finished entities pile up in it "
                "because what follows is full. If they wait there, put a Queue after it; if they "
                "should block it, give it servers=.",
                stacklevel=1,
            )

    port.watch("on_ready", check)
