"""A Process: how entities get its servers and staff. `work.py` has what happens then."""

import math
from functools import partial

from tests.oracle.staff import Need, Pool, Request, Waiting
from tests.oracle.stations import Station
from tests.oracle.work import Breakdowns, Job


class Process(Station):
    def __init__(self, engine, spec):
        super().__init__(engine, spec)
        needed = [name for key in spec.get("needs", {}) for name in key.split()]
        self.shared = [engine.pools[name] for name in needed if name in engine.pools]
        self.stocks = [engine.stocks[name] for name in needed if name in engine.stocks]
        size = spec.get("servers", None if self.shared else 1)
        self.servers = size and Pool(engine, self.name, size, preempt=spec.get("preempt"))
        self.roster = size and self.servers.roster
        # Whether a server is one more thing that a job needs, and not a place.
        self.together = bool(size and spec.keys() & {"preempt", "batch", "parts"})
        self.places = self.roster.most if size and not self.together else None
        self.breakdowns = Breakdowns(self)
        self.coming, self.offered = [], set()
        for pool in self.shared:
            pool.users.append(self)

    def start(self):
        self.breakdowns.start()

    # Places

    def has_room(self):
        return not self.limited or len(self.servers.free()) > len(self.coming + self.unseated())

    def is_gate(self, link):
        """Whether what a job needs stands in for this link's places."""
        has_needs = self.shared or self.stocks or self.together
        return link.straight_to() is self and has_needs and not self.limited

    def is_open(self, stay, link):
        if not self.is_gate(link):
            return self.has_room()
        request = self.request_for(stay)
        if not request.plan():
            return False
        offers = [each for each in self.waiting_outside() if each.stay is stay]
        if not self.engine.withheld and not self.may_preempt():
            if offers:
                self.engine.outranked(offers[0])  # only by a load, which leaves it open
            return True
        return offers and not self.engine.outranked(offers[0])

    def claim(self, stay, link):
        super().claim(stay, link)
        self.coming.append(job := Job(stay.entity, process=self))
        if self.is_gate(link):
            job.ask(self.request_for(stay))
            job.take_staff()

    def admit(self, entity):
        job = next(job for job in self.coming if job.entity is entity)
        self.coming.remove(job)
        self.stays.append(job)
        job.come_in()
        if self.limited:
            self.seat_those_inside()
        else:
            job.proceed()

    def unseated(self):
        return [job for job in self.stays if not job.server and job.stamp is None]

    def seat_those_inside(self):
        for job in sorted(self.unseated(), key=lambda job: not job.begun):
            if self.limited and (free := self.servers.free()):
                suited = [server for server in free if server.suits(job.entity.kind)]
                if job.setup and len(suited) > 1:
                    self.engine.leave_open("whether half a setup counts on another server")
                job.seat = (suited or free)[0]
                job.seat.holder = job
                job.proceed()

    def remove(self, job):
        super().remove(job)
        job.leave()

    def pull(self):
        if self.limited:
            self.seat_those_inside()
            super().pull()

    def most_free_to_go(self):
        return self.places

    def change_level(self):
        if self.together:
            self.servers.change_level()
            return
        before = len(self.servers.on_duty)
        self.servers.change_idle()
        jobs = [job for job in self.stays[::-1] if job.server and not job.served]
        leaving = [job for job in jobs if not job.begun]
        if self.roster.pauses:
            staying = [job for job in jobs if not job.is_ending()]
            leaving += [job for job in staying if job.begun]
            leaving = leaving[: max(len(staying) - self.roster.level, 0)]
        for job in leaving[: max(self.servers.surplus(), 0)]:
            job.stop("resume")
            job.unseat()
            in_doubt = before - len(self.servers.on_duty) > 1 or "wrap_up" in self.spec
            if in_doubt and self.spec.keys() & {"setup", "failures"}:
                self.engine.leave_open("in which order servers that are taken from jobs leave")
        self.seat_those_inside()

    # Staff and stock

    def needs_of(self, entity, spec):
        """The needs and the stocks in the arguments of this Process, its setup or its repair."""
        needs, stocks = [], {}
        for key in spec.get("needs", {}):
            count, (first, *names) = self.value(key, entity, spec["needs"]), key.split()
            if count and key in self.engine.stocks:
                stocks[self.engine.stocks[key]] = count
            elif count:
                pools = tuple(self.engine.pools[name] for name in names or [first])
                member = entity.last_served_by(pools[0]) if first == "same" else None
                needs.append(Need(pools, count, member))
        return needs, stocks

    def request(self, entity, since):
        needs, stocks = self.needs_of(entity, self.spec)
        if self.together:
            needs.insert(0, Need((self.servers,), 1, kind=entity.kind))
        rank = self.value("priority", entity), since, entity.id
        return Request(self.engine, needs, rank, stocks=stocks)

    def request_for(self, stay):
        return self.request(stay.entity, stay.stamp)

    def most_taken(self, pool):
        needs = self.spec["needs"]
        plain = all(
            isinstance(count, int) and key in self.engine.pools for key, count in needs.items()
        )
        if not plain or self.together or self.may_preempt() or "wrap_up" in self.spec:
            return math.inf
        if any(each.strict for each in self.shared):
            return math.inf
        return (self.places or math.inf) * needs[pool.name]

    def may_preempt(self):
        return "preempt" in self.spec or any(pool.preempt for pool in self.shared)

    def waiting(self):
        """The requests of the jobs inside, of repairs, and of the entities on offer."""
        for job in self.stays:
            yield from job.waiting()
        yield from self.breakdowns.waiting()
        yield from self.waiting_outside()

    def waiting_outside(self):
        """Of each need, the first entity at each input, and of those the most urgent."""
        firsts = {}
        for each in self.candidates():
            request = each.request
            wants = tuple(need[:3] for need in request.needs), tuple(request.stocks.items())
            by_sender = firsts.setdefault((wants, self.may_preempt() and request.rank[0]), {})
            first = by_sender.setdefault(each.sender, each)
            if request.rank[0] < first.request.rank[0] and self.engine.has_special_needs:
                self.engine.leave_open("whether a more urgent entity is on offer behind another")
        return [min(each.values(), key=self.precedence) for each in firsts.values()]

    def precedence(self, waiting):
        return waiting.request.rank[0], self.by_age and waiting.request.rank[1]

    def candidates(self):
        for sender, stay, link in self.offers(busy_too=True, all_willing=True):
            if self.is_gate(link):
                start = partial(self.take_from, sender, stay, link)
                yield Waiting(self.request_for(stay), start, stay, sender)

    def take_from(self, sender, stay, link):
        sender.send(stay, link)
        sender.push()

    def demand_for(self, stock):
        if stock not in self.stocks:
            return 0
        inside = [job.request for job in self.coming + self.stays if job.request]
        return sum(request.stocks.get(stock, 0) for request in inside + self.requests_outside())

    def requests_outside(self):
        """Of those on offer, and of all who can go nowhere else."""
        stays = {each.stay for each in self.waiting_outside()}
        if any(stay.link is None for stay in stays):
            self.engine.leave_open("whether an entity with a choice of links demands stock")
        self.offered |= stays
        for sender in (each for each in self.inputs if isinstance(each, Station)):
            stays |= {stay for stay in sender.ready if stay in self.offered}
            if len(sender.outputs) > 1 and sender.ready:
                if all(getattr(link, "stocks", None) for link in sender.outputs):
                    self.engine.leave_open("which user's demand an entity with a choice counts as")
            elif all(link is self for link in sender.outputs):
                stays |= {stay for stay in sender.ready if not stay.quits}
        return [self.request_for(stay) for stay in stays]


class Seize(Process):
    def __init__(self, engine, spec):
        super().__init__(engine, spec | {"servers": None})
