"""A Process, with its servers, staff, breakdowns and setups."""

import math
from dataclasses import dataclass, field

from tests.oracle.staff import Roster
from tests.oracle.stations import Station, Stay


@dataclass(eq=False)
class Server:
    on_duty: bool
    idle_since: float = 0.0
    turn: int = 0  # orders those that became idle at one instant, or 0 if the rules do not
    job: "Job | None" = None
    down: bool = False
    set_for: str | None = None
    uptime: float = math.inf  # the service left in it before it fails


@dataclass(eq=False)
class Job(Stay):
    """It exists from when its entity claims a place. `came` is None while that walks up."""

    process: "Process" = None
    needs: dict = field(default_factory=dict)
    server: Server | None = None
    staffed: bool = False
    begun: bool = False
    service: float | None = None  # what is left of it
    setup: float | None = None
    setup_on: Server | None = None
    since: float = 0.0  # when its timer was set
    asked: float | None = None  # since when it has wanted staff

    def is_ending(self):
        ends = self.timer and self.timer.action == self.process.end_service
        return ends and self.timer.time == self.process.engine.now

    def fits(self):
        return all(pool.free() >= count for pool, count in self.needs.items())


class Process(Station):
    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        self.needs = {engine.pools[name]: n for name, n in spec.get("needs", {}).items()}
        self.roster = Roster(spec.get("servers", None if self.needs else 1))
        self.places = self.roster.most
        self.servers = [
            Server(n < self.roster.level, turn=n - self.places) for n in range(self.places or 0)
        ]
        self.failures = spec.get("failures", {})
        self.coming = []
        for pool in self.needs:
            pool.users.append(self)

    def start(self):
        for server in self.servers if self.failures else []:
            self.wind_up(server)

    # Places

    def free_servers(self):
        free = [s for s in self.servers if s.on_duty and not s.job and not s.down]
        return sorted(free, key=lambda server: (server.idle_since, server.turn))

    def has_room(self):
        return not self.limited or len(self.free_servers()) > len(self.coming + self.unseated())

    def is_gate(self, link):
        """Whether the staff are this link's places."""
        return link is self and self.needs and not self.limited

    def is_open(self, stay, link):
        if not self.is_gate(link):
            return self.has_room()
        job = self.job_for(stay.entity)
        if not self.engine.withheld:
            return job.fits()
        offered = any(each[2] is stay for each in self.candidates())
        return offered and job.fits() and not self.outranked(job, stay.stamp, stay)

    def job_for(self, entity):
        return Job(entity, process=self, needs=self.needs)

    def claim(self, stay, link):
        super().claim(stay, link)
        self.coming.append(job := self.job_for(stay.entity))
        if self.is_gate(link):
            job.asked = stay.stamp
            self.give_staff(job)

    def seat(self, job):
        free = self.free_servers()
        suited = [server for server in free if server.set_for == job.entity.kind]
        first, *others = suited or free
        tied = [s for s in others if s.idle_since == first.idle_since and not first.turn]
        self.choose(1, [first, *tied], "which of the servers that came on together is taken")
        job.server, first.job = first, job

    def choose(self, number, servers, question):
        """So many of these servers, between which the rules do not choose."""
        half_set = [job.setup_on for job in self.stays if job.setup]
        states = {(s.down, s.set_for, s.uptime, s in half_set) for s in servers}
        # Those that fail by the clock differ at least in the order of their timers.
        if 0 < number < len(servers) and (len(states) > 1 or self.failures.get("by") == "clock"):
            self.engine.leave_open(question)
        return servers[: max(number, 0)]

    def unseat(self, job):
        server, job.server = job.server, None
        server.job, server.idle_since, server.turn = None, self.engine.now, next(self.engine.ranks)

    def unseated(self):
        return [job for job in self.stays if not job.server and job.stamp is None]

    def seat_those_inside(self):
        for job in sorted(self.unseated(), key=lambda job: not job.begun):
            if self.limited and self.free_servers():
                self.seat(job)
                self.proceed(job)

    def admit(self, entity):
        job = next(job for job in self.coming if job.entity is entity)
        self.coming.remove(job)
        self.stays.append(job)
        job.came = self.engine.now
        job.asked = job.came if job.asked is None else job.asked
        job.service = self.value("time", entity)
        if self.limited:
            self.seat_those_inside()
        else:
            self.proceed(job)

    def remove(self, job):
        super().remove(job)
        if server := job.server:
            self.unseat(job)
            server.on_duty = self.surplus() <= 0

    def pull(self):
        self.seat_those_inside()
        super().pull()

    def most_free_to_go(self):
        return self.places

    # Staff

    def can_work(self, job):
        return not self.limited or (job.server and not job.server.down)

    def rank(self, entity, since):
        return self.value("priority", entity), since, entity.id

    def candidates(self):
        """The jobs that could have staff now, each with its rank and the way to start it."""
        for job in self.stays:
            if job.needs and not job.staffed and job.stamp is None and self.can_work(job):
                yield self.rank(job.entity, job.asked), job, job, None
        offers = [offer for offer in self.offers(busy_too=True) if self.is_gate(offer[2])]
        offers.sort(key=lambda offer: self.value("priority", offer[1].entity))
        for sender, stay, _ in offers[:1]:
            yield self.rank(stay.entity, stay.stamp), self.job_for(stay.entity), stay, sender

    def outranked(self, job, since, stay):
        return any(
            rank < self.rank(job.entity, since) and other.needs.keys() & job.needs.keys()
            for rank, other, waiting, _ in self.engine.could_start()
            if waiting is not stay
        )

    def start_waiting(self, stay, sender):
        if sender:
            sender.send(stay, self)
            sender.push()
        else:
            self.give_staff(stay)
            self.proceed(stay)

    def give_staff(self, job):
        job.staffed = True
        for pool in job.needs:
            pool.jobs.append(job)

    def release_staff(self, job):
        for pool in job.needs if job.staffed else []:
            pool.jobs.remove(job)
            self.engine.withheld.add(pool)
        job.staffed = False

    def take_staff_from(self, job):
        self.halt(job)
        self.release_staff(job)

    # Work

    def proceed(self, job):
        """Start or resume the setup or the service, if the job has all that it needs."""
        if job.timer or job.came is None or job.stamp is not None or not self.can_work(job):
            return
        if job.needs and not job.staffed:
            if not job.fits() or (self.engine.withheld and not self.goes_ahead(job)):
                return
            self.give_staff(job)
        job.begun, job.since = True, self.engine.now
        if job.setup_on is not job.server:
            if job.setup:
                self.engine.leave_open("whether half a setup counts on another server")
            job.setup, job.setup_on = None, job.server
        if job.setup is None and self.needs_setup(job):
            job.setup = self.value("time", job.entity, self.spec["setup"], "setup")
        if "setup" in self.spec:
            job.server.set_for = job.entity.kind
        job.setup = job.setup or None
        if job.setup:
            length, then = job.setup, self.end_setup
        elif job.server and job.server.uptime < job.service:
            length, then = job.server.uptime, self.wear_out
        else:
            length, then = job.service, self.end_service
        job.timer = self.engine.advance(length, then, job)

    def goes_ahead(self, job):
        """Whether a job need not wait for the staff to be given out, as nobody could lose by it."""
        freed = self.engine.withheld
        if self in freed or any(pool in freed and not pool.is_ample() for pool in job.needs):
            return False
        return not self.outranked(job, job.asked, job)

    def needs_setup(self, job):
        if "setup" not in self.spec or job.server.set_for == job.entity.kind:
            return False
        return job.server.set_for is not None or self.spec["setup"]["first"]

    def halt(self, job):
        if not job.timer:
            return
        job.timer, spent = self.engine.cancel(job.timer), self.engine.now - job.since
        if job.setup is not None:
            job.setup -= spent
        else:
            job.service -= spent
            if job.server:
                job.server.uptime -= spent

    def end_setup(self, job):
        self.halt(job)
        self.proceed(job)

    def end_service(self, job):
        self.halt(job)
        self.release_staff(job)
        if job.server and job.server.uptime <= 0:
            self.fail(job.server)
        self.finish(job)

    # Breakdowns

    def wind_up(self, server):
        uptime = self.value("uptime", None, self.failures)
        if self.failures["by"] == "busy":
            server.uptime = uptime
        else:
            self.engine.advance(uptime, self.fail, server)

    def wear_out(self, job):
        self.halt(job)
        self.fail(job.server)

    def fail(self, server):
        server.down = True
        if server.job and not server.job.is_ending():
            self.halt(server.job)
        self.engine.advance(self.value("repair", None, self.failures), self.mend, server)

    def mend(self, server):
        server.down = False
        self.wind_up(server)
        if server.job:
            self.proceed(server.job)
        else:
            server.idle_since, server.turn = self.engine.now, next(self.engine.ranks)
            self.pull()

    # Shifts

    def surplus(self):
        return sum(server.on_duty for server in self.servers) - self.roster.level

    def change_level(self):
        off = [server for server in self.servers if not server.on_duty]
        for server in self.choose(-self.surplus(), off, "which server comes on duty"):
            server.on_duty, server.idle_since, server.turn = True, self.engine.now, 0
        for down in (True, False):
            empty = [s for s in self.servers if s.on_duty and not s.job and s.down == down]
            for server in self.choose(self.surplus(), empty, "which idle server goes off duty"):
                server.on_duty = False
        jobs = [job for job in self.stays if job.server and job.stamp is None][::-1]
        staying = [job for job in jobs if not job.is_ending()]
        leaving = [job for job in jobs if not job.begun]
        if self.roster.pauses:
            leaving += [job for job in staying if job.begun]
            leaving = leaving[: max(len(staying) - self.roster.level, 0)]
        for job in leaving[: max(self.surplus(), 0)]:
            job.server.on_duty = False
            self.take_staff_from(job)
            self.unseat(job)
        self.seat_those_inside()
