"""A Process in a run.

A job gets a server, then its staff, and then goes through setup, loading, running, unloading and
wrapping up. Whatever stops it, ``Job.go_on`` takes it up again from where it was.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import Behaviour, SimPyResource
from flowmodel.engine.flow.port import Link
from flowmodel.engine.flow.watchers import warn_of_a_pile
from flowmodel.engine.resources.activity import Activity
from flowmodel.engine.resources.allocator import Allocator, Loss, Need, Request, Share
from flowmodel.engine.resources.downtime import add_downtime
from flowmodel.engine.resources.inlet import StaffInlet
from flowmodel.engine.resources.needs import NeedFinder
from flowmodel.engine.resources.resource import Resource, Unit
from flowmodel.engine.resources.setups import Setups
from flowmodel.engine.start import take_at_start
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs.quantities import duration_sampler
from flowmodel.records import servers as activities
from flowmodel.records.totals import LOST

SERVING: int = activities.SERVING
BLOCKED: int = activities.BLOCKED
RESERVED: int = activities.RESERVED
SETUP: int = activities.SETUP
HANDLING: int = len(activities.ACTIVITIES)

# How far a job has come.
_BOOKED: int = 0
_RUNNING: int = 1
_UNLOADING: int = 2
_WRAPPING_UP: int = 3
_DONE: int = 4
_MOST_RESTARTS: int = 10_000
#: A job that has been stopped so often in one wait has shown that this frees nobody.
_MOST_SETBACKS: int = 20


class PlainStation(Station):
    """Its servers are mere numbers. Each entity that comes in sets a timer for its service."""

    def __init__(self, node: Any, run: Any) -> None:
        servers = node.most_servers
        Station.__init__(self, node, run, SimPyResource(run.clock.env, servers or math.inf))
        self.port.duration = duration_sampler(node.time, self.stream("time"))
        self.port.numbered = servers is not None
        if servers is not None and servers > 1:
            self.port.idle_servers = deque(range(1, servers + 1))

    def wire(self) -> None:
        Station.wire(self)
        warn_of_a_pile(self)

    def start_with(self, entity: Entity, remaining: float | None) -> None:
        if remaining is None:
            remaining = self.remaining("time", entity, self.clock.now - entity.ready)
        self.actor.advance(remaining, entity)


class Task(Activity):
    """A job's setup, loading or unloading. It has its own crew, for that long only."""

    job: Job
    doing: int
    name: str
    crew: Any
    _is_waiting: bool
    __slots__ = declared()

    def __init__(self, job: Job, time: float, doing: int, name: str, crew: Any) -> None:
        self.init_activity(job.allocator, job.entity, job.station, job.since, job.actor)
        self.job, self.left, self.doing, self.name, self.crew = job, time, doing, name, crew
        self.need, self._is_waiting = None, False  # type: ignore[assignment]

    def begin(self) -> None:
        self.priority, self.since = self.job.priority, self.job.since
        if self.crew is None:
            self.start()
        elif self.rank is None and self.units is None:
            self.job.show(RESERVED)
            self.ask(self.need or self.crew.demand(self.entity, self, self.job.units or ()))

    def held_up(self) -> None:
        self._is_waiting = True
        self.job.process.waits.begin(self.entity, self.job.process.number, self.need.lacked)

    def start(self) -> None:
        job = self.job
        if self.coming:
            self.held_up()
            return
        job.process.waits.end(self.entity, self.need.lacked if self._is_waiting else -1)
        self._is_waiting, job.has_begun = False, True
        if job.server is not None:
            job.server.detail = self.name
        job.show(self.doing)
        self.run()

    def stop(self) -> None:
        self._is_waiting = False
        self.pause()
        self.release()

    def finish(self) -> None:
        Activity.finish(self)
        self.job.task_done(self)
        self.job.go_on()

    def interrupt(self, how: str, by: Request | None) -> None:
        self.stop()
        self.job.go_on()

    def is_remembered(self) -> bool:
        return False

    def may_lose(self) -> Loss:
        return self.job.may_lose()


class Job(Activity):
    """One entity's or load's service, which is also its request for a server and for staff."""

    process: ProcessStation
    server: Unit | None
    #: What it needs besides a server that it has already, and whether it has that.
    staff: Need | None
    is_staffed: bool
    stage: int
    has_begun: bool
    #: The whole of its running time, or -1 until that is drawn, and how much has been recorded.
    whole: float
    ran: float
    restarts: int
    setbacks: int
    #: The setup times that have been drawn for it, by what the server is set up for.
    drawn: dict[Hashable, float] | None
    setup: Task | None
    loading: Task | None
    unloading: Task | None
    #: How many entities are still to come in, and then to leave.
    count: int
    _is_waiting: bool
    __slots__ = declared()

    def init_job(self, process: ProcessStation, entity: Entity, since: float) -> None:
        self.process = process
        self.init_activity(self.process.allocator, entity, process, since, self.process.actor)
        self.server = self.staff = self.drawn = self.setup = self.loading = self.unloading = None
        self.is_staffed = self.has_begun = self._is_waiting = False
        self.stage = _BOOKED
        self.whole = -1.0
        self.ran = 0.0
        self.restarts = self.setbacks = 0
        self.count = 1

    def length(self) -> float:
        """Its times are drawn when it comes in, or sooner if they must fit in a shift."""
        process = self.process
        if self.whole < 0.0:
            self.whole = self.left = process.time(self.entity)
            if process.is_tended:
                self.loading = process.task(self, process.load, "loading")
                self.unloading = process.task(self, process.unload, "unloading")
        if not process.is_tended:
            return self.left
        return self.left + sum([t.left for t in (self.loading, self.unloading) if t is not None])

    def show(self, doing: int) -> None:
        if self.server is not None and self.server.doing != doing:
            self.server.set(doing)

    def sit(self, server: Unit) -> None:
        part: Entity
        self.server, server.last, self.entity.unit = server, self.entity, server.number
        if self.process.takes_loads and self.entity.job is None:
            for part in self.entity.parts or ():
                part.unit = server.number

    def start(self) -> None:
        """It has been granted a server, its staff or both, or its staff have all come."""
        process, units = self.process, self.units
        if self.server is None and units and process.port.numbered:
            self.sit(units[0])
            del units[0]
        if self.need is not process.seat:
            self.staff, self.is_staffed = self.need, True
        if self.stage != _BOOKED:
            self.go_on()
        else:
            self.show(RESERVED)

    def held_up(self) -> None:
        if self.stage != _BOOKED:
            self._is_waiting = True
            self.process.waits.begin(self.entity, self.process.number, self.need.lacked)

    def go_on(self) -> None:
        """Ask for what it lacks, or else begin or resume its next step."""
        process, server = self.process, self.server
        if self.rank is not None:
            self.held_up()
        elif server is None and process.seat is not None:
            self.ask(process.seat)
        elif server is not None and server.repair is not None:
            self._is_waiting = False
            if server.repair.rank is not None and self.holds_any_of(server.repair.need.sources):
                self.drop_staff()  # It must not keep them from the repair.
            process.waits.begin(self.entity, process.number, process.number)
        elif not self.is_staffed and self.staff is not None:
            if server is not None and process.seat is None:
                self.leave_server()  # It asks for all that it needs at once.
            self._is_waiting = False
            self.show(RESERVED)
            self.ask(self.staff)
        elif self.coming:
            self.show(RESERVED)
            self.held_up()
        else:
            if process.waits.open:
                process.waits.end(self.entity, self.need.lacked if self._is_waiting else -1)
                self._is_waiting = False
            task = self._next_task() if process.is_tended or process.setups is not None else None
            if task is not None:
                task.begin()
            elif self.stage == _UNLOADING:
                process.end_work(self)
            else:
                self.has_begun = True
                self.show(SERVING)
                self.run()

    def _next_task(self) -> Task | None:
        setups = self.process.setups
        if self.stage == _UNLOADING:
            return self.unloading
        if setups is not None:
            time = setups.begin(self.server, self)
            if not time:
                self.setup = None
            elif self.setup is None:
                self.setup = Task(self, time, SETUP, "", setups.crew)
        return self.setup or self.loading

    def task_done(self, task: Task) -> None:
        if task is self.setup and self.server is not None:
            self.setup, self.server.set_up_for = None, self.process.setups.kind_of(self.entity)
        elif task is self.loading:
            self.loading = None
        elif task is self.unloading:
            self.unloading = None

    def finish(self) -> None:
        """Its running time, or its wrap-up, is over."""
        process = self.process
        self.timer = None
        if self.stage == _WRAPPING_UP:
            self.stage = _DONE
            self.release(True)
            if self.count:
                self.show(BLOCKED)
            else:
                self.leave_server()
            return
        if self.began >= process.since:
            self.ran += self.allocator.clock.now - self.began
        else:
            self._count_run()
        if self.unloading is None:
            process.end_work(self)
        else:
            self.stage = _UNLOADING
            self.go_on()

    def _count_run(self) -> None:
        since, now = self.process.since, self.allocator.clock.now
        if now > since:
            self.ran += now - (self.began if self.began > since else since)

    def leave_server(self) -> None:
        server, self.server = self.server, None
        if server is not None:
            server.release(False)

    # Interruptions

    def stop(self) -> None:
        """Stop whatever step is under way."""
        task: Task | None
        self.setbacks = 0 if self.is_at_work() else self.setbacks + 1
        if self.timer is not None:
            self.process.flow.stretches += self.allocator.clock.now > self.began
            self._count_run()
            self.pause()
        for task in (self.setup, self.loading, self.unloading):
            if task is not None:
                is_over = task.ends_now()
                task.stop()
                if is_over:
                    self.task_done(task)

    def spoil(self, how: str) -> bool:
        """Apply what an interruption does to its work, and say if that is the end of it."""
        process = self.process
        is_lost = how == "lose" or (how == "scrap" and self.has_begun)
        if is_lost or (how != "resume" and self.stage == _RUNNING and self.left < self.whole):
            process.waste(self)
            self.left = self.whole = process.time(self.entity) if how == "resample" else self.whole
            self.restarts += 1
            if self.restarts == _MOST_RESTARTS and process.run.guard.until == math.inf:
                raise ModelError(
                    f"{process.node.label}: entity {self.entity.id} has started again "
                    f"{_MOST_RESTARTS:,} times and never seems to finish. Let it resume, or pass "
                    "until=."
                )
        if is_lost:
            self.stage = _DONE
            self.release()
            for stock in process.run.stocks.values():  # A task may have been waiting for one.
                stock.forget(self.entity)
            process.send_on(self, process.lost_link())
        return is_lost

    def interrupt(self, how: str, by: Request | None) -> None:
        """It loses its staff, and any server that it took together with them."""
        self.stop()
        if by is not None:
            self.process.note("interrupted", self.entity, by.entity.id)
        if not self.spoil(how):
            self.drop_staff()
            if self.process.seat is None:
                self.leave_server()
            self.go_on()

    def drop_staff(self) -> None:
        task: Task | None
        if self.staff is not None and len(self.staff.options) > 1:
            # It may get others next time, and a crew is what it lacks beyond those.
            for task in (self.setup, self.loading, self.unloading):
                if task is not None and task.crew is not None and not task.crew.stocks:
                    task.need = None  # type: ignore[assignment]
        self.release()
        self.is_staffed = False

    def let_go(self, unit: Any) -> None:
        self.stop()
        self.drop_staff()
        if unit is self.server or self.process.seat is None:
            self.leave_server()
        if self.stage == _BOOKED:
            self.ask(self.process.seat)  # type: ignore[arg-type]
        else:
            self.go_on()

    def _is_unfinished(self) -> bool:
        return self.stage < _WRAPPING_UP and not self.ends_now()

    def gives_way(self, unit: Any, pausing: bool) -> bool:
        return self._is_unfinished() and (pausing or (unit is self.server and not self.has_begun))

    def can_stop(self) -> bool:
        is_down = self.server is not None and self.server.repair is not None
        return self.stage != _BOOKED and self._is_unfinished() and not is_down

    def ends_now(self) -> bool:
        if self.stage == _UNLOADING and self.unloading is not None:
            return self.unloading.ends_now()
        return Activity.ends_now(self)

    def is_at_work(self) -> bool:
        task: Task | None
        for task in (self.setup, self.loading, self.unloading):
            if task is not None and task.is_at_work():
                return True
        return Activity.is_at_work(self)

    def holdings(self) -> Sequence[Any]:
        if self.server is None or self.process.seat is not None:
            return self.units or ()
        return [self.server, *(self.units or ())]

    def may_lose(self) -> Loss:
        server, staff, most = self.server, self.units or [], Request.may_lose(self)
        is_in_doubt = self.setbacks < _MOST_SETBACKS and self.process.run.guard.expects_losses
        if not (is_in_doubt and self._is_unfinished()):
            return most
        for unit in staff if server is None else [server, *staff]:
            schedule = unit.resource.schedule
            if schedule.may_send_home(unit) and self.gives_way(unit, schedule.pauses):
                most = Loss.STAFF
            for mode in unit.failures_to_come():
                if mode.job == "scrap" and self.has_begun:
                    return Loss.ENTITY
                crew = mode.crew.sources if mode.crew else ()
                takes_staff = unit is not server or self.holds_any_of(crew)
                most = max(most, Loss.STAFF if takes_staff else Loss.TURN)
        return most

    def stuck_at(self, locate: Callable[[Entity], Any]) -> Any:
        if self.stage == _DONE and self.process.port.line.size:
            return self.process
        return Request.stuck_at(self, locate)


class ProcessStation(Station):
    """Its servers are the places of its port, and a job that has one waits there for its staff.

    Where jobs pre-empt, come in loads or must fit in a shift, a server is one more thing that a job
    needs instead, and entities wait for all of it in the component before.
    """

    allocator: Allocator
    since: float
    #: The need for just a server, if its servers are places.
    seat: Need | None
    takes_loads: bool
    time: Callable[[Entity], float]
    setups: Any
    is_tended: bool
    load: Callable[[Entity], float] | None
    unload: Callable[[Entity], float] | None
    #: Whether a user's own process has ever had one of its servers.
    has_lent: bool
    _resource: Resource | None
    _staff_inlet: StaffInlet | None
    _operator: Any
    _wrap_up: Callable[[Entity], float] | None
    _makes: list[tuple[Any, Callable[[Entity], float]]]
    _lost: Link | None
    _scrap_links: list[Link]
    #: Whether a job has no step before it runs, and whether none is ever seen to be blocked.
    _runs_at_once: bool
    _leaves_at_once: bool
    __slots__ = declared()

    def __init__(self, node: Any, run: Any, takes_loads: bool = False) -> None:
        shifts, self.takes_loads = node.shifts, takes_loads
        has_seats = shifts is not None and shifts.in_progress != "fit"
        has_seats = has_seats and not (self.takes_loads or node.preempt)
        Station.__init__(
            self, node, run, SimPyResource(run.clock.env, 0 if has_seats else math.inf)
        )
        self.allocator, self.since, self.has_lent = run.allocator, run.since, False
        self.time = duration_sampler(node.time, self.stream("time"))
        self.load, self.unload = self._sampler("load"), self._sampler("unload")
        self.is_tended = self.load is not None or self.unload is not None
        self._operator = node.operator and NeedFinder(run, node.operator, self.stream("operator"))
        self._wrap_up = self._sampler("wrap_up")
        self.setups = node.setup and Setups(node.setup, self)
        self._makes = [
            (run.stocks[stock.name], duration_sampler(amount, self.stream(f"makes.{stock.name}")))
            for stock, amount in (node.makes or {}).items()
        ]
        self.seat = self._resource = self._staff_inlet = self._lost = None
        if shifts is not None:
            self._add_servers(shifts, has_seats)
        together = None if has_seats else self._resource
        if node.needs or node.operator or together is not None or self.takes_loads:
            needs = NeedFinder(run, node.needs, self.stream("needs"), together)
            if self.setups is not None:
                needs.setup_on = self.setup_on
            self.inlet = self._staff_inlet = self.make_inlet(needs)
            for staff in filter(None, [needs, self._operator]) if node.modes else ():
                self.servers.downtime.depend_on(staff)
        self.port.reserves, self.port.sees_leaving = has_seats, True

    def _sampler(self, argument: str) -> Any:
        spec = getattr(self.node, argument)
        return None if spec is None else duration_sampler(spec, self.stream(argument))

    def _add_servers(self, shifts: Any, has_seats: bool) -> None:
        node, port = self.node, self.port if has_seats else None
        self.servers = self._resource = servers = Resource(
            self.run, self.number, node.label, shifts, port
        )
        self.port.numbered, servers.preempt = True, node.preempt
        servers.leads_to = self.sources()
        if has_seats:
            self.seat = Need(self.allocator, [[Share(servers, 1)]])
        if self.setups is not None:
            servers.by_setup, servers.kind_of = {}, self.setups.kind_of
        add_downtime(servers, node.modes, node.name, self)
        if servers.downtime is not None:
            servers.downtime.on_down, servers.downtime.on_up = self.failed, self.repaired

    def make_inlet(self, needs: Any) -> StaffInlet:
        return StaffInlet(self, needs, self.node.priority)

    def new_request(self, entity: Entity, since: float) -> Any:
        job: Job = Job.__new__(Job)
        job.init_job(self, entity, since)
        return job

    def wire(self) -> None:
        Station.wire(self)
        warn_of_a_pile(self)
        only = self.port.only
        self._runs_at_once = self.setups is None and not self.is_tended
        self._leaves_at_once = not (
            only is None or only.target.limited or self._makes or self.takes_loads or self.tracer
        )
        exits = [(link, self.run.station_of(link.target).node) for link in self.routed]
        self._scrap_links = [link for link, node in exits if getattr(node, "lost", False)]

    def behaviour(self) -> Behaviour:
        """A timer brings a job, or a task of one, whose time is over."""
        timers = self.actor.timers
        while True:
            self._finish((yield timers))

    def _finish(self, activity: Activity) -> None:
        activity.finish()

    # Coming in

    def _new_job(self, entity: Entity) -> Job:
        job: Job
        if self._staff_inlet is None:
            job = Job.__new__(Job)
            job.init_job(self, entity, self.clock.now)
        else:
            job = self._staff_inlet.claim(entity)  # type: ignore[assignment]
            job.staff = job.need
        return job

    def reserve(self, entity: Entity, link: Link) -> None:
        """An entity has a server from when it claims its place."""
        servers: Resource = self._resource  # type: ignore[assignment]
        entity.booked = job = self._new_job(entity)
        job.arrived = link.claims and link.next is self.port
        self.allocator.turns += 1
        job.turn = self.allocator.turns
        server = servers.first_free
        if server is None or self.setups is not None:
            server = servers.pick(job)
        job.sit(server)
        server.assign(job, SERVING if job.arrived and job.staff is None else RESERVED)

    def receive(self, entity: Entity) -> bool:
        job: Job | None = entity.booked
        if job is None:
            job = self._new_job(entity)
        entity.job, entity.booked = job, None
        job.count -= 1
        if not job.count:
            self._begin(job)
        return False

    def _begin(self, job: Job) -> None:
        entity = job.entity
        # A load has no job of its own, and its parts leave singly. A batch leaves as one.
        job.count, job.stage = len(entity.parts or ()) if entity.job is None else 1, _RUNNING
        if job.whole < 0.0 and self.is_tended:
            job.length()
        elif job.whole < 0.0:
            job.whole = job.left = self.time(entity)
        if not job.arrived:
            job.arrived, job.since = True, self.clock.now
            if job.server is not None:
                job.server.set(job.server.doing)
        elif self._runs_at_once and not job.coming:
            # This is what ``start`` and ``go_on`` would come to.
            if job.server is None and job.units is not None and not self.port.numbered:
                job.staff, job.is_staffed = job.need, True
            if job.is_staffed or (job.server is not None and job.staff is None):
                job.has_begun, job.began = True, self.clock.now
                job.timer = self.actor.advance(job.left, job)
                return
        if job.units is not None and job.server is None:
            job.start()
        else:
            job.go_on()

    def setup_on(self, job: Job, unit: Unit) -> float:
        """The setup that a job would need with this server, or with this member of staff."""
        servers: Resource = self._resource  # type: ignore[assignment]
        server = unit if unit.resource is servers else job.server
        # Where a job asks for both at once, its server is the first thing asked for and given.
        if server is None and job.units:
            server = job.units[0]
        elif server is None and servers.first_free is not None:
            need: Need = job.need if self.seat is None else self.seat
            server = servers.best(job, need.options[0][0])
        elif server is None and unit.holder is not None and unit.holder.station is self:
            server = getattr(unit.holder, "server", None)  # It would come free with the member.
        return 0.0 if server is None else self.setups.due(server, job)

    def task(self, job: Job, time: Any, name: str) -> Task | None:
        length = 0 if time is None else time(job.entity)
        return Task(job, length, HANDLING, name, self._operator or None) if length else None

    def start_with(self, entity: Entity, remaining: float | None) -> None:
        """Its server is set up and loaded. If that or its staff are off duty, it waits for them."""
        entity.job = job = self.new_request(entity, entity.ready)
        self.resume_at_start(job, remaining)

    def resume_at_start(self, job: Job, remaining: float | None) -> None:
        entity, inlet = job.entity, self._staff_inlet
        first: Entity = (entity.parts or [entity])[0] if self.takes_loads else entity
        age = self.clock.now - first.ready
        job.left = self.remaining("time", entity, age) if remaining is None else remaining
        job.whole, job.has_begun = job.left + age, True
        job.unloading = self.task(job, self.unload, "unloading")
        if self.seat is not None and take_at_start(job, self.seat):
            job.start()
        if inlet is not None:
            job.priority, need = inlet.priority_of(first), inlet.needs.need(first)
            job.staff = need.rest or need
            if (self.seat is None or job.server is not None) and take_at_start(job, need):
                job.start()
        if self.setups is not None and job.server is not None:
            job.server.set_up_for = self.setups.kind_of(entity)
        job.stage = _RUNNING
        job.go_on()

    # Finishing

    def end_work(self, job: Job) -> None:
        server = job.server
        if server is not None and server.resource.wears_by_use:
            server.count_job()
        if server is not None or job.units:
            job.entity.gave_up = 0
        wrap_up: float = 0.0 if self._wrap_up is None else self._wrap_up(job.entity)
        if wrap_up:
            job.stage, job.left, job.in_background = _WRAPPING_UP, wrap_up, True
            if server is not None:
                server.detail = ""
            job.show(HANDLING)
            job.run()
        else:
            job.stage = _DONE
            if job.units is not None:
                job.release(True)
            leaves: bool = self._leaves_at_once and self.port.only.inlet is None  # type: ignore[union-attr]
            if server is not None and (server.pending is not None or not leaves):
                server.set(BLOCKED)
        if self._makes:
            self.make(job, 0)
        elif not self.takes_loads:
            self.flow.hand_over(self.port, job.entity, None)
        else:
            self.send_on(job, None)

    def make(self, job: Job, done: int) -> None:
        """Add to each stock in turn, as it has room, and then let the entity go."""
        if done == len(self._makes):
            self.waits.end(job.entity)
            self.send_on(job, None)
            return
        stock, amount = self._makes[done]
        if not stock.add(amount(job.entity), partial(self.make, job, done + 1)):
            self.waits.begin(job.entity, self.number, stock.number)

    def send_on(self, job: Job, link: Link | None) -> None:
        """Make a job's entities ready. With a link, they are lost by that."""
        part: Entity
        entity, now = job.entity, self.clock.now
        if link is None and not (self.takes_loads and entity.job is None):
            self.flow.hand_over(self.port, entity, None)
            return
        self.waits.end(entity)
        for part in [entity] if entity.job is not None else entity.parts or ():
            if link is None:
                part.gave_up = 0
                self.port.make_ready(part, now)
            else:
                part.ready = now
                self.flow.hand_over(self.port, part, link)
        self.flow.hand_over(self.port, None, None)

    def left(self, entity: Entity, link: Link) -> None:
        job: Job = entity.job
        entity.job = None
        if self._scrap_links and link in self._scrap_links and self._resource is not None:
            self._resource.wasted += job.ran / job.count
            job.ran -= job.ran / job.count
        job.count -= 1
        if job.count or job.server is None:
            return
        if job.stage == _WRAPPING_UP:
            job.in_place = self.seat is None
            job.server.set(job.server.doing)
        else:
            server, job.server = job.server, None
            server.release(False)

    def waste(self, job: Job) -> None:
        if self._resource is not None:
            self._resource.wasted += job.ran
        job.ran = 0.0

    def lost_link(self) -> Link:
        if self._lost is None:
            self._lost = self.way_out(LOST)
        return self._lost

    # Breakdowns

    def failed(self, server: Unit, repair: Need | None) -> None:
        job: Job
        if type(server.holder) is not Job:
            return
        job = server.holder
        if job.stage == _BOOKED:
            job.let_go(server)
        elif job.stage < _WRAPPING_UP and not job.ends_now():
            job.stop()
            if job.spoil(server.repair.wear.mode.job):
                return
            # It must not get staff while it cannot use them, nor keep them from the repair.
            if not job.is_staffed or (repair is not None and job.holds_any_of(repair.sources)):
                job.drop_staff()
            job.go_on()

    def repaired(self, server: Unit) -> None:
        job: Job
        if type(server.holder) is Job:
            job = server.holder
            if _BOOKED < job.stage < _WRAPPING_UP and job.timer is None:
                job.go_on()
            for unit in job.holdings():
                unit.resource.wake()  # It can be pre-empted again.

    # What others ask

    def absent(self) -> list[Any]:
        return Station.absent(self) or (self._operator.absent() if self._operator else [])

    def has_server_times(self) -> bool:
        told_by_visits = self.node.is_plain and not (self.has_lent or self._scrap_links)
        return self.servers is not None and (self.takes_loads or not told_by_visits)

    def may_free_itself(self) -> bool:
        return self.servers is None or self.servers.schedule.most() > self.port.line.size

    def awaits(self, for_event: bool) -> list[Any] | None:
        unit: Unit
        servers, port = self._resource, self.port
        if servers is None:
            return None
        crews = [mode.crew.sources for mode in getattr(servers.downtime, "modes", ()) if mode.crew]
        schedules = [servers, *[source for sources in crews for source in sources]]
        for unit in servers.users:
            if unit.repair is not None and unit.doing != BLOCKED and unit.repair.will_end():
                return schedules
        if self.seat is None or len(port.places) < port.capacity:
            return None
        offers = [
            link.sender.line.offer(link.index) for link in port.inputs if link.sender.line.size
        ]
        is_wanted = [each for each in offers if each is not None] or (
            port.ranked and port.ranked.size
        )
        return schedules if is_wanted and servers.to_be_had() > self.seat.size else None
