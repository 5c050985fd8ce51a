"""Checks a run of a random network against the rules, from outside.

It sees what a user sees: the stores and resources after each instant, the trace, and the notes that
the animation draws. It works out levels, belt positions and who may go where by itself.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tests.operations.jobs import events_and_jobs
from tests.operations.networks import Spec, kind_of, urgency

WORKING = ("setup", "serving")
ON_DUTY = ("serving", "blocked", "reserved", "down", "setup", "idle")
SERVING, BLOCKED, RESERVED, DOWN, SETUP, IDLE = range(6)


@dataclass
class Visit:
    place: str
    entered: float
    turn: int
    #: Since when it has waited for staff, which may be from before it came in.
    since: float
    ready: float | None = None
    gave_up: str | None = None
    job: str | None = None
    job_changed: float = 0
    began: float | None = None
    spent: Counter = field(default_factory=Counter)


class Request(NamedTuple):
    #: Priority, since when it has waited, and id.
    rank: tuple
    spec: Spec
    #: Where it waits, unless that is in the Process.
    sender: Spec | None

    def __repr__(self):
        return f"{self.rank} for {self.spec.name}"


def drive(sim, network, horizon):
    """Step up to the horizon. Return who has claimed what at the end of each instant."""
    instants = {}
    while sim.env.peek() < horizon:
        sim.env.step()
        if sim.env.peek() == sim.now:
            continue
        claims = {name: _claims(sim, name, spec) for name, spec in network.specs.items()}
        counts = {name: sim[name].count for name in [*network.specs, *network.pools]}
        instants[sim.now] = claims, counts
    return instants


def _claims(sim, name, spec):
    holder = sim[name].resource.users if spec.kind == "Process" else sim[name].store.items
    return list(holder)


class Audit:
    def __init__(self, network):
        self.network, self.specs = network, network.specs
        self.now = 0
        self.visits, self.in_transit, self.gone = {}, {}, set()
        self.visit_counts = Counter()
        #: Who leads each entity's batch, innermost first, and the parts gathered in each Batch.
        self.leaders = defaultdict(list)
        #: Each member's state and whether it works late, and how many are in each state on duty.
        self.states, self.levels = defaultdict(dict), {}
        #: How long each entity has waited in each component.
        self.waited, self.overtime = Counter(), Counter()
        self.server_time = defaultdict(lambda: [0] * 6)
        self.belts = defaultdict(dict)
        self.turn = 0
        #: For each job that is being given staff: its visit, and who waited, as that began.
        self.before_grant, self.whom = {}, {}
        #: What happened, so that a test can tell which features the networks exercise.
        self.seen = Counter()

    def check(self, result, instants):
        pending = list(events_and_jobs(result))[::-1]
        for time, (self.claims, counts) in instants.items():
            while pending and pending[-1][0] <= time:
                when, name, what, entity, value = pending.pop()
                self._advance(when)
                getattr(self, f"_on_{what.replace(' ', '_')}")(name, entity, value)
            self._advance(time)
            self._check_instant(counts)
        self._advance(result.end)
        # Standing on a belt is recorded after the ride, so the ride still to come is taken off.
        for name, belt in self.belts.items():
            for item, position in belt.items():
                stood = self.now - self.visits[item].entered - position
                for member in self.members(item):
                    self.waited[member, name] -= min(self.specs[name].length - position, stood)

    def _advance(self, time):
        elapsed, self.now = time - self.now, time
        assert elapsed >= 0
        for name, levels in self.levels.items() if elapsed else ():
            times = self.server_time[name]
            times[:] = [t + elapsed * n for t, n in zip(times, levels, strict=True)]
            self.overtime[name] += elapsed * sum(late for _, late in self.states[name].values())
        for entity, visit in self.visits.items() if elapsed else ():
            self.waited[entity, visit.place] += elapsed * self.is_waiting(entity, visit)
        for name, belt in self.belts.items() if elapsed else ():
            spec = self.specs[name]
            limit, run = spec.length, elapsed
            if belt and not spec.accumulating:
                run = min(run, spec.length - next(iter(belt.values())))
            for item in belt:
                moved = min(run, limit - belt[item])
                belt[item] += moved
                for member in self.members(item):
                    self.waited[member, name] += elapsed - moved
                limit = belt[item] - spec.spacing

    def is_waiting(self, entity, visit):
        """Whether it is neither worked on nor travelling. Belts are left to ``_advance``."""
        kind = self.specs[visit.place].kind
        if kind == "Process":
            job = self.visits[self.leaders[entity][-1]].job if self.leaders[entity] else visit.job
            return visit.ready is not None or job not in (None, *WORKING)
        return kind in ("Batch", "Light") or (kind != "Conveyor" and visit.ready is not None)

    def leads(self, entity):
        return not self.leaders[entity] or self.leaders[entity][-1] == entity

    def units(self, name):
        return {e: v for e, v in self.visits.items() if v.place == name and self.leads(e)}

    # Each event

    def _on_generate(self, name, entity, value):
        assert entity == len(self.visits) + len(self.gone) + 1
        self.turn += 1
        self.visits[entity] = Visit(name, self.now, self.turn, self.now, ready=self.now)

    def _on_receive(self, name, entity, value):
        if entity in self.visits:  # An Arrivals writes no row as the entity leaves.
            assert self.specs[self.visits[entity].place].kind == "Arrivals"
            self.in_transit[entity] = self.visits.pop(entity)
        last, spec = self.in_transit.pop(entity), self.specs[name]
        if self.leads(entity):
            assert name in self.allowed(entity, last)
        self.visit_counts[entity, name] += 1
        self.turn += 1
        if spec.kind == "Exit":
            self.gone.add(entity)
            return
        direct = self.specs[last.place].kind != "Path"
        since = last.ready if direct and spec.needs and not spec.servers else self.now
        self.visits[entity] = Visit(name, self.now, self.turn, since)
        if spec.kind == "Conveyor" and self.leads(entity):
            assert min(self.belts[name].values(), default=math.inf) >= spec.spacing
            self.belts[name][entity] = 0

    def _on_ready(self, name, entity, value):
        visit, spec = self.visits[entity], self.specs[name]
        assert visit.place == name and visit.ready is None
        self.turn += 1
        visit.ready, visit.turn, stay = self.now, self.turn, self.now - visit.entered
        if not self.leads(entity):
            return
        if spec.kind == "Process":
            served = stay if visit.job is None else visit.spent["serving"]
            assert served == spec.time_for(entity)
            # A setup that is cut short goes on, but a job that changes server may need another.
            if not (spec.servers and spec.servers.pauses):
                assert visit.spent["setup"] in (0, spec.setup)
            self.seen["setup"] += visit.spent["setup"] > 0
            self.seen["batch served"] += bool(self.leaders[entity])
        elif spec.kind in ("Queue", "Unbatch", "Inspector"):
            assert stay == (spec.time_for(entity) if spec.kind == "Inspector" else spec.transit)
        elif spec.kind == "Light":
            assert self.now % 3 == 0 and stay <= 3
            self.seen["own component"] += 1

    def _on_forward(self, name, entity, value):
        visit, spec = self.visits[entity], self.specs[name]
        assert visit.place == name
        assert visit.ready is not None or visit.gave_up or spec.kind == "Path"
        if spec.kind == "Queue" and self.leads(entity) and not visit.gave_up:
            assert entity in self.heads(name)
            self.seen["passed a head that wants another link"] += len(self.heads(name)) > 1
            self.seen["overtaken"] += any(v.turn < visit.turn for v in self.in_line(name).values())
        if spec.kind == "Conveyor" and self.leads(entity):
            assert self.belts[name].pop(entity) == spec.length
            self.seen[f"belt held, accumulating={spec.accumulating}"] += visit.ready < self.now
        if visit.gave_up:
            self.seen[f"{visit.gave_up} elsewhere"] += 1
        self.in_transit[entity] = self.visits.pop(entity)

    def _on_lost(self, name, entity, value):
        visit, spec = self.visits.pop(entity), self.specs[name]
        assert visit.place == name
        if self.leads(entity):
            assert spec.loses or spec.kind == "Inspector" or self.allowed(entity, visit) == [None]
        self.seen[f"lost in {spec.kind}"] += 1
        self.gone.add(entity)

    def _on_reneged(self, name, entity, value):
        visit = self.visits[entity]
        assert self.now == visit.ready + self.specs[name].time_for(entity)
        self._give_up(entity, "reneged")

    def _on_balked(self, name, entity, value):
        others = sum(v.place == name for v in self.visits.values()) - len(self.members(entity))
        assert others >= self.specs[name].balk
        self._give_up(entity, "balked")

    def _give_up(self, leader, why):
        self.turn += 1
        for member in self.members(leader):
            visit = self.visits[member]
            visit.turn = self.turn
            visit.gave_up, visit.ready = why, self.now if visit.ready is None else visit.ready

    def members(self, leader):
        return [e for e in self.visits if e == leader or self.leaders[e][-1:] == [leader]]

    def _on_batch(self, name, entity, members):
        spec, parts = self.specs[name], [member for member in members if self.leads(member)]
        assert parts == [e for e, visit in self.units(name).items() if visit.ready is None]
        if len(parts) != spec.size:
            assert self.now == self.visits[entity].entered + spec.time_for(entity)
            self.seen["batch timed out"] += 1
        self.seen["batch of batches"] += len(parts) < len(members)
        for member in members:
            self.leaders[member].append(entity)

    def _on_unbatch(self, name, entity, parts):
        members = self.members(entity)
        for member in members:
            self.leaders[member].pop()
        assert list(parts) == [member for member in members if self.leads(member)]
        self.seen["unbatched"] += 1

    def _on_rank(self, name, entity, value):
        assert value == urgency(entity) or self.specs[name].order is None

    def _on_attribute(self, name, entity, value):
        assert value[0] != "kind" or value[1] == kind_of(entity)

    def _on_wait(self, name, entity, cause):
        assert self.visits[entity].place == name
        assert cause in (None, name, *self.specs[name].needs) or self.specs[name].kind == "Conveyor"

    def _on_member(self, name, entity, value):
        number, state, late, _ = value
        self.states[name][number] = state, late
        is_new, self.whom[name, number] = self.whom.get((name, number)) != entity, entity
        if name in self.network.pools and entity and is_new and entity not in self.before_grant:
            self.before_grant[entity] = replace(self.visits[entity]), list(self.requests())
        states = Counter(state for state, _ in self.states[name].values())
        self.levels[name] = tuple(states[state] for state in ON_DUTY)

    def _on_job(self, name, entity, state):
        visit, spec = self.visits[entity], self.specs[name]
        visit.spent[visit.job] += self.now - visit.job_changed
        self.seen[f"{visit.job} then {state}"] += 1
        visit.job, visit.job_changed = state, self.now
        if entity in self.before_grant:
            self._check_turn(entity, spec)
        if state not in WORKING or visit.began is not None:
            return
        visit.began = self.now
        if spec.servers:
            working = sum(self.has_work_left(*job) for job in self.units(name).items())
            assert working <= spec.servers.at(self.now), "a job started with nobody on duty"
        for pool in spec.needs:
            assert len(self.with_units_of(pool)) <= self.network.pools[pool].at(self.now)

    def with_units_of(self, name):
        """These notes are up to date within an instant, and a job's state only at its end."""
        return [entity for (owner, _), entity in self.whom.items() if owner == name and entity]

    def has_work_left(self, entity, visit):
        served = visit.spent["serving"] + self.now - visit.job_changed
        is_due = visit.job == "serving" and served == self.specs[visit.place].time_for(entity)
        return visit.job in WORKING and not is_due

    def staff_in(self, pool, states):
        jobs = (visit for visit in self.visits.values() if visit.job in states)
        return sum(self.specs[visit.place].needs.get(pool, 0) for visit in jobs)

    # Who may go where

    def links(self, entity, visit):
        spec = self.specs[visit.place]
        if visit.gave_up:
            return [spec.renege_to if visit.gave_up == "reneged" else spec.balk_to]
        return spec.allowed(entity, self.visit_counts[entity, visit.place])

    def allowed(self, entity, visit):
        """Those of its links that it may take at this moment."""
        links = self.links(entity, visit)
        if visit.gave_up or self.specs[visit.place].route != "shortest":
            return links
        return [link for link in links if not self.is_unstaffed(link)] or links

    def is_unstaffed(self, link, passed=()):
        """Whether nobody is on duty wherever a link leads, past Queues and belts."""
        spec = self.specs[self.network.target(link)]
        if spec.kind in ("Queue", "Conveyor"):
            onward = spec.outputs if spec.name not in passed else ()
            return all(self.is_unstaffed(to, (*passed, spec.name)) for to in onward)
        sizes = spec.servers, *(self.network.pools[pool] for pool in spec.needs)
        return any(size and not size.at(self.now) for size in sizes)

    def in_line(self, name):
        return {e: v for e, v in self.units(name).items() if v.ready is not None and not v.gave_up}

    def lines(self, name):
        """Those who are ready, in order, in a line for each set of links that they may take."""
        spec, lines = self.specs[name], defaultdict(list)
        for entity, visit in self.in_line(name).items():
            links = spec.outputs if spec.single_file else self.links(entity, visit)
            lines[tuple(links)].append((self.key(entity, visit, links), entity))
        return [[entity for _, entity in sorted(line)] for line in lines.values()]

    def key(self, entity, visit, links):
        order = self.specs[visit.place].order
        if order is None:
            fed = (self.specs[self.network.target(link)] for link in links)
            ranking = next((spec for spec in fed if spec.priorities), None)
            return self.priority(entity, ranking) if ranking else 0, visit.turn
        keys = {"fifo": 0, "lifo": -visit.turn, "urgency": urgency(entity)}
        return keys[order], visit.turn

    def heads(self, name):
        return [line[0] for line in self.lines(name)]

    def on_offer(self, name):
        if self.specs[name].kind == "Path":
            return {}
        quitters = [(e, visit) for e, visit in self.units(name).items() if visit.gave_up]
        quitters.sort(key=lambda pair: pair[1].turn, reverse=True)
        firsts = {self.allowed(entity, visit)[0]: entity for entity, visit in quitters}
        return {entity: self.visits[entity] for entity in [*self.heads(name), *firsts.values()]}

    def awaited(self, name):
        return {to for e, visit in self.on_offer(name).items() for to in self.links(e, visit)}

    def is_open(self, link, entity):
        spec = self.specs[self.network.target(link)]
        if spec.kind == "Process" and not spec.servers:
            return link != spec.name or self.has_staff_for(entity, spec)
        if spec.name in self.levels:
            return self.levels[spec.name][IDLE] > 0
        if spec.kind == "Conveyor":
            belt = self.belts[spec.name]
            clear = min(belt.values(), default=math.inf) >= spec.spacing
            fits = len(belt) < max(spec.length // spec.spacing, 1)
            return clear and fits and len(self.claims[spec.name]) == len(belt)
        return self.places_taken(spec) < self.room(spec)

    def room(self, spec):
        return max(spec.servers.levels.values()) if spec.servers else spec.capacity or math.inf

    def places_taken(self, spec):
        def size(claim):
            visit = self.visits[claim.id]
            closed_here = spec.kind == "Batch" and visit.place == spec.name
            return len(claim.parts) if closed_here and visit.ready is not None else 1

        return sum(map(size, self.claims[spec.name]))

    # Each instant

    def _check_instant(self, counts):
        self.counts = counts
        assert not self.in_transit
        for name, spec in self.specs.items():
            self._check_claims(name, spec)
            for entity, visit in self.on_offer(name).items():
                for link in self.allowed(entity, visit):
                    assert not self.is_open(link, entity), f"{name} could send at {self.now}"
                    to = self.specs[link]
                    self.seen["held for staff"] += to.kind == "Process" and not to.servers
            if check := getattr(self, f"_check_{spec.kind.lower()}", None):
                check(name, spec)
        for name, size in self.network.pools.items():
            at_work = counts[name]
            assert (
                self.staff_in(name, WORKING) <= at_work <= self.staff_in(name, (*WORKING, "down"))
            )
            assert at_work <= size.at(self.now) or not size.pauses
            assert self.levels[name] == (at_work, 0, 0, 0, 0, max(size.at(self.now) - at_work, 0))
            self.seen["staff overtime"] += at_work > size.at(self.now)

    def _check_claims(self, name, spec):
        assert self.counts[name] == sum(visit.place == name for visit in self.visits.values())
        places = [p for p in self.specs if p == name or self.network.target(p) == name]
        expected = [entity for place in places for entity in self.units(place)]
        assert sorted(claim.id for claim in self.claims[name]) == sorted(expected)
        if spec.servers or spec.kind in ("Queue", "Batch", "Light", "Inspector"):
            assert self.places_taken(spec) <= self.room(spec)

    def _check_queue(self, name, spec):
        for entity, visit in self.in_line(name).items() if spec.times else ():
            assert self.now < visit.ready + spec.time_for(entity)
        assert spec.balk is None or len(self.in_line(name)) <= spec.balk

    def _check_batch(self, name, spec):
        gathered = [(e, visit) for e, visit in self.units(name).items() if visit.ready is None]
        assert len(gathered) < spec.size
        for entity, visit in gathered[:1] if spec.times else ():
            assert self.now < visit.entered + spec.time_for(entity)

    def _check_conveyor(self, name, spec):
        assert len(self.belts[name]) <= max(spec.length // spec.spacing, 1)
        for entity, position in self.belts[name].items():
            assert (position == spec.length) == (self.visits[entity].ready is not None)

    def _check_process(self, name, spec):
        jobs = Counter(visit.job for visit in self.units(name).values())
        for entity, visit in self.units(name).items():
            is_idle = visit.job == "reserved" and self.has_staff_for(entity, spec)
            assert not is_idle, f"{name} could start a job at {self.now}"
        assert not (jobs[None] and (spec.servers or spec.needs)), "a job neither works nor waits"
        if not spec.servers:
            return
        levels = self.levels[name]
        assert (levels[SERVING], levels[SETUP]) == (jobs["serving"], jobs["setup"])
        late = sum(late for _, late in self.states[name].values())
        assert late == sum(levels) - spec.servers.at(self.now)
        level, seated = spec.servers.at(self.now), jobs.total() - jobs["paused"]
        assert sum(levels) == max(level, seated - jobs["blocked"])
        self.seen["blocked after its shift"] += sum(levels) < seated
        assert not jobs["paused"] or not levels[IDLE], f"{name} could seat a job"
        assert not spec.servers.pauses or seated - jobs["blocked"] <= level
        self.seen["server overtime"] += seated > level
        self.seen["walked up to a closed desk"] += jobs["paused"] and not spec.servers.pauses
        if not spec.failures:
            assert levels[DOWN] == 0
        elif spec.failures[0] == "clock":
            _, uptime, repair = spec.failures
            assert levels[DOWN] == (sum(levels) if self.now % (uptime + repair) >= uptime else 0)

    # Who gets staff

    def requests(self):
        """The jobs that wait for staff, inside a Process or first in line before one."""
        for entity, visit in self.visits.items():
            is_seated = not self.specs[visit.place].servers or entity in self.with_units_of(
                visit.place
            )
            if visit.job == "reserved" and is_seated:
                yield self.request(entity, visit, self.specs[visit.place])
        for name in self.specs:
            for entity, visit in self.on_offer(name).items():
                for spec in (self.specs[link] for link in self.allowed(entity, visit) if link):
                    if spec.needs and not spec.servers:
                        yield self.request(entity, visit, spec)

    def request(self, entity, visit, spec):
        sender = None if visit.ready is None else self.specs[visit.place]
        since = visit.ready if sender else visit.since
        return Request((self.priority(entity, spec), since, entity), spec, sender)

    def priority(self, entity, spec):
        return spec.priorities[kind_of(entity)] if spec.priorities else 0

    def lacks(self, spec):
        pools = self.network.pools
        return [p for p, n in spec.needs.items() if pools[p].at(self.now) - self.counts[p] < n]

    def has_staff_for(self, entity, spec):
        """Whether there are enough, who are not kept for a more urgent job that needs more."""
        if self.lacks(spec):
            return False
        for other in self.requests():
            lacks = self.lacks(other.spec)
            is_owed = len(lacks) == 1 and lacks[0] in spec.needs
            if is_owed and other.rank[0] < self.priority(entity, spec):
                pool, level = lacks[0], self.network.pools[lacks[0]].at(self.now)
                held_up = sum(self.visits[e].job == "down" for e in self.with_units_of(pool))
                if level - held_up >= other.spec.needs[pool]:
                    self.seen["staff kept for an urgent job"] += 1
                    return False
        return True

    def _check_turn(self, entity, spec):
        """No job is given staff that one of a better rank could have had."""
        visit, waiting = self.before_grant.pop(entity)
        taker = self.request(entity, visit, spec)
        # There it is ``pull``, a Queue's order or a route that says who has the turn.
        if taker.sender and (spec.pull == "first" or len(taker.sender.ways_out) > 1):
            return
        for other in waiting:
            needs = other.spec.needs.items()
            if other.rank[2] != entity and all(spec.needs.get(p, 0) >= n for p, n in needs):
                assert taker.rank < other.rank, f"{taker} passed {other} at {self.now}"
                self.seen["staff went by rank"] += 1

    def blocked_for_good(self):
        """Once nothing moves any more: those whose entities are ready, and wait for each other."""
        stuck = {name for name in self.specs if self.awaited(name)}
        for name in list(stuck):
            spec = self.specs[name]
            # A server that waits for staff who never come is stranded, not part of a ring.
            unfinished = any(visit.ready is None for visit in self.units(name).values())
            if spec.needs and (unfinished or not spec.servers):
                stuck.remove(name)
        while hopeful := {
            name for name in stuck if {*map(self.network.target, self.awaited(name))} - stuck
        }:
            stuck -= hopeful
        return stuck
