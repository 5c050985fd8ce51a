"""Jobs, setups, breakdowns and repairs."""

import math
from dataclasses import dataclass

from tests.oracle.staff import Member, Request, Waiting
from tests.oracle.stations import Stay


@dataclass(eq=False)
class Job(Stay):
    """It exists from when its entity claims a place. `came` is None while that walks up."""

    process: object = None
    request: Request | None = None
    crew: Request | None = None  # for its setup
    seat: Member | None = None  # its server, where that is a place
    begun: bool = False
    served: bool = False
    wrapping: bool = False
    inside: int = 1  # how many of its entities have yet to leave
    length: float = 0.0
    service: float = 0.0  # what is left of it
    setup: float | None = None
    setup_on: Member | None = None
    since: float = 0.0  # when its timer was set

    @property
    def engine(self):
        return self.process.engine

    @property
    def server(self):
        members = self.request.members if self.request else []
        return self.seat or next((m for m in members if m.pool is self.process.servers), None)

    def ask(self, request):
        self.request, request.work = request, self

    def come_in(self):
        self.came = self.engine.now
        if not self.request:
            self.ask(self.process.request(self.entity, self.came))
            self.engine.review_stocks()
        self.length = self.service = self.process.value("time", self.entity)

    def leave(self):
        self.inside -= 1
        self.free_server()

    def unseat(self):
        server, self.seat = self.seat, None
        server.pool.give_back(server)

    def free_server(self):
        if self.inside or self.wrapping:
            return
        if self.seat:
            self.unseat()
        self.request.give_back()

    # Staff

    def has_server(self):
        if self.process.limited:
            return self.seat and not self.seat.down
        return not (self.server and self.server.down)

    def waiting(self):
        if self.served or not self.has_server():
            return
        if not self.request.granted:
            yield Waiting(self.request, self.start, self)
        elif self.crew and not self.crew.granted:
            yield Waiting(self.crew, self.start_setup, self)

    def start(self):
        self.take_staff()
        self.proceed()

    def start_setup(self):
        self.crew.grant()
        self.proceed()

    def take_staff(self):
        self.request.grant()
        for member in self.request.members[::-1]:
            for entity in self.entity.with_parts():
                entity.served_by[member.pool] = member
        if self.process.spec["kind"] == "Seize":
            self.request.work = None
            self.entity.held.append(self.request)
            self.ask(Request(self.engine, [], granted=True))

    def goes_ahead(self, request):
        """Whether it can start without waiting for the staff to be given out."""
        freed, pools = self.engine.withheld, request.pools()
        if not pools:
            return True
        if self.process in freed:
            return False
        if any(pool in freed and not pool.is_ample() for pool in self.process.shared):
            return False
        return request.plan() and not self.engine.outranked(Waiting(request, None, self))

    def release_staff(self):
        self.request.give_back([m for m in self.request.members if m is not self.server])

    def release_crew(self):
        if self.crew:
            self.crew.give_back()
        self.crew = None

    def is_ending(self, member=None):
        if self.served:
            return True
        ends = self.timer and self.timer.action == self.end_service
        return ends and self.timer.time == self.engine.now

    def can_pause(self):
        return not self.served and not self.is_ending() and self.came is not None

    def can_yield(self):
        return not (self.server and self.server.down)

    def stop(self, how):
        waited_outside = self.request.rank[1] < self.came
        if waited_outside and any("gate" in sender.spec for sender in self.process.inputs):
            self.engine.leave_open("since when a job that came through a gate has waited")
        self.halt()
        self.release_crew()
        self.request.give_back()
        if how == "resample" and self.service < self.length:
            self.length = self.process.value("time", self.entity)
        if how != "resume":
            self.service = self.length

    # Work

    def proceed(self):
        """Start or resume the setup or the service, if the job has all that it needs."""
        if self.timer or self.came is None or self.served or not self.has_server():
            return
        if not self.request.granted:
            if not self.goes_ahead(self.request):
                return
            self.take_staff()
        if "setup" in self.process.spec and not self.prepare_setup():
            return
        self.begun, self.since = True, self.engine.now
        if self.setup:
            self.timer = self.engine.advance(self.setup, self.end_setup)
        elif self.server and self.server.uptime < self.service:
            self.timer = self.engine.advance(self.server.uptime, self.wear_out)
        elif "time" in self.process.spec:
            self.timer = self.engine.advance(self.service, self.end_service)
        else:
            self.end_service()

    def prepare_setup(self):
        """Work out what setup is left. Return whether the job can go on."""
        setup, server, kind = self.process.spec["setup"], self.server, self.entity.kind
        if self.setup_on is not server:
            if self.setup:
                self.engine.leave_open("whether half a setup counts on another server")
            self.setup, self.setup_on = None, server
        if server.suits(kind) or not (server.set_for or server.changing or setup["first"]):
            self.setup = None
        elif not self.setup:
            match setup["time"]:
                case {"matrix": times}:
                    self.setup = times[server.set_for + kind] if server.set_for != kind else 0
                case _:
                    self.setup = self.process.value("time", self.entity, setup, "setup")
        server.changing = bool(self.setup)
        server.set_for = server.set_for if self.setup else kind
        if not self.setup or "needs" not in setup:
            return True
        if not self.crew:
            own = [member.pool for member in self.request.members]
            needs = self.process.needs_of(self.entity, setup)[0]
            lacking = [need._replace(count=need.count - own.count(need.pools[0])) for need in needs]
            needs = [need for need in lacking if need.count > 0]
            self.crew = Crew(self.engine, needs, self.request.rank, self, granted=not needs)
            changes_shift = self.process in self.engine.withheld and self.process.limited
            held = changes_shift or self.crew.pools() & self.engine.withheld
            if needs and not held and self.crew.plan():
                self.crew.grant()
        return self.crew.granted

    def halt(self):
        if not self.timer:
            return
        self.timer, spent = self.engine.cancel(self.timer), self.engine.now - self.since
        self.engine.note_busy(self.process, self.entity, spent)
        if self.setup:
            self.setup -= spent
            if not self.setup:
                self.setup_on.set_for, self.setup_on.changing = self.entity.kind, False
        else:
            self.service -= spent
            if self.server:
                self.server.uptime -= spent

    def end_setup(self):
        self.halt()
        self.release_crew()
        self.proceed()

    def wear_out(self):
        self.halt()
        self.process.breakdowns.fail(self.server)

    def end_service(self):
        self.halt()
        self.served, spec = True, self.process.spec
        if wrap_up := self.process.value("wrap_up", self.entity):
            self.wrapping = True
            self.engine.advance(wrap_up, self.end_wrap_up)
        else:
            self.release_staff()
        if self.server and self.server.uptime <= 0:
            self.process.breakdowns.fail(self.server)
        for name, amount in spec.get("makes", {}).items():
            self.engine.stocks[name].add(amount, self)
        self.engine.makers.append(self)
        self.finish_if_stored()

    def finish_if_stored(self):
        if any(stock.is_holding_up(self) for stock in self.engine.stocks.values()):
            return False
        self.engine.makers.remove(self)
        self.process.finish(self)
        return True

    def end_wrap_up(self):
        self.wrapping = False
        self.release_staff()
        self.free_server()
        self.process.pull()


class Crew(Request):
    """For a setup. Its job keeps its own staff when the crew is taken away."""

    def is_ending(self, member=None):
        return bool(self.work.timer) and self.work.timer.time == self.engine.now

    def can_pause(self):
        return not self.is_ending()

    def stop(self, how):
        self.work.halt()
        self.work.release_crew()
        self.work.proceed()


class Breakdowns:
    def __init__(self, process):
        self.process, self.engine = process, process.engine
        self.spec = process.spec.get("failures")
        self.repairs = []

    def start(self):
        for server in self.process.servers.members if self.spec else []:
            self.wind_up(server)

    def wind_up(self, server):
        uptime = self.process.value("uptime", None, self.spec)
        if self.spec["by"] == "busy":
            server.uptime = uptime
        else:
            self.engine.advance(uptime, self.fail, server)

    def fail(self, server):
        server.down, job = True, job_on(server)
        self.repairs.append(repair := Repair(self, server))
        if job and job.can_pause():
            job.halt()
            job.release_crew()
            if any(member.pool in repair.request.pools() for member in job.request.members):
                job.release_staff()
        if not repair.request.pools() & self.engine.withheld and repair.request.plan():
            repair.start()

    def mend(self, repair):
        server = repair.server
        self.repairs.remove(repair)
        repair.request.give_back()
        server.down = False
        self.wind_up(server)
        if job := job_on(server):
            if self.process.together and not job.request.granted and not job.served:
                job.request.give_back()
            job.proceed()
        else:
            server.pool.to_the_back(server)
            self.process.pull()

    def waiting(self):
        return [Waiting(r.request, r.start, r) for r in self.repairs if not r.request.granted]


class Repair:
    def __init__(self, breakdowns, server):
        self.breakdowns, self.engine, self.server = breakdowns, breakdowns.engine, server
        process, spec = breakdowns.process, breakdowns.spec
        self.left, self.timer = process.value("repair", None, spec), None
        rank = spec.get("priority", 0), self.engine.now, math.inf
        self.request = Request(self.engine, process.needs_of(None, spec)[0], rank, self)

    def start(self):
        self.request.grant()
        self.timer = self.engine.advance(self.left, self.breakdowns.mend, self)

    def is_ending(self, member=None):
        return self.timer.time == self.engine.now

    def can_pause(self):
        return not self.is_ending()

    def can_yield(self):
        return True

    def stop(self, how):
        self.left = self.timer.time - self.engine.now
        self.timer = self.engine.cancel(self.timer)
        self.request.give_back()


def job_on(server):
    return getattr(server.holder, "work", server.holder)
