"""Checks a run of a random network against the rules, from outside.

It sees what a user sees: the stores and resources after each step, the trace, and the notes that
the animation draws. It works out levels, belt positions and who may go where by itself.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.operations.jobs import events_and_jobs
from tests.operations.networks import kind_of, urgency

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


def drive(sim, network, horizon):
    """Step up to the horizon. Return who has claimed what at the end of each instant."""
    instants, before = {}, defaultdict(list)
    while sim.env.peek() < horizon:
        sim.env.step()
        claims = {name: _claims(sim, name, spec) for name, spec in network.specs.items()}
        for name, spec in network.specs.items():
            if spec.servers and set(claims[name]) - set(before[name]):
                assert len(claims[name]) <= spec.servers.at(sim.now), f"{name} took too many in"
        counts = {name: sim[name].count for name in [*network.specs, *network.pools]}
        instants[sim.now], before = (claims, counts), claims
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
            assert entity == self.head(name)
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
        for member in self.members(leader):
            visit = self.visits[member]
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
        assert value == urgency(entity)

    def _on_attribute(self, name, entity, value):
        assert value[0] != "kind" or value[1] == kind_of(entity)

    def _on_held_up(self, name, entity, cause):
        assert any(cause in self.specs[to].needs for to in self.specs[name].ways_out)

    def _on_wait(self, name, entity, cause):
        assert self.visits[entity].place == name
        assert cause in (None, name, *self.specs[name].needs) or self.specs[name].kind == "Conveyor"

    def _on_member(self, name, entity, value):
        number, *self.states[name][number] = value
        states = Counter(state for state, _ in self.states[name].values())
        self.levels[name] = tuple(states[state] for state in ON_DUTY)

    def _on_job(self, name, entity, state):
        visit, spec = self.visits[entity], self.specs[name]
        visit.spent[visit.job] += self.now - visit.job_changed
        self.seen[f"{visit.job} then {state}"] += 1
        visit.job, visit.job_changed = state, self.now
        if state not in WORKING or visit.began is not None:
            return
        visit.began = self.now
        if spec.servers:
            working = sum(self.has_work_left(*job) for job in self.units(name).items())
            assert working <= spec.servers.at(self.now), "a job started with nobody on duty"
        for pool in spec.needs:
            assert self.staff_in(pool, WORKING) <= self.network.pools[pool].at(self.now)

    def has_work_left(self, entity, visit):
        served = visit.spent["serving"] + self.now - visit.job_changed
        is_due = visit.job == "serving" and served == self.specs[visit.place].time_for(entity)
        return visit.job in WORKING and not is_due

    def staff_in(self, pool, states):
        jobs = (visit for visit in self.visits.values() if visit.job in states)
        return sum(self.specs[visit.place].needs.get(pool, 0) for visit in jobs)

    # Who may go where

    def allowed(self, entity, visit):
        spec = self.specs[visit.place]
        if visit.gave_up:
            return [spec.renege_to if visit.gave_up == "reneged" else spec.balk_to]
        return spec.allowed(entity, self.visit_counts[entity, visit.place])

    def in_line(self, name):
        return {e: v for e, v in self.units(name).items() if v.ready is not None and not v.gave_up}

    def head(self, name):
        line = self.in_line(name)
        keys = {
            "fifo": lambda entity: line[entity].turn,
            "lifo": lambda entity: -line[entity].turn,
            "urgency": lambda entity: (urgency(entity), line[entity].turn),
        }
        return min(line, key=keys[self.specs[name].order], default=None)

    def free_to_go(self, name):
        ready = {e: visit for e, visit in self.units(name).items() if visit.ready is not None}
        if self.specs[name].kind != "Queue":
            return ready
        return {e: visit for e, visit in ready.items() if visit.gave_up or e == self.head(name)}

    def awaited(self, name):
        links = (to for e, visit in self.free_to_go(name).items() for to in self.allowed(e, visit))
        return set(links)

    def has_staff_for(self, spec):
        pools = self.network.pools
        return all(pools[p].at(self.now) - self.counts[p] >= n for p, n in spec.needs.items())

    def is_open(self, link):
        spec = self.specs[self.network.target(link)]
        if spec.kind == "Process" and not spec.servers:
            return link != spec.name or self.has_staff_for(spec)
        if spec.name in self.levels:
            return self.levels[spec.name][IDLE] > 0
        if spec.kind == "Conveyor":
            belt = self.belts[spec.name]
            clear = min(belt.values(), default=math.inf) >= spec.spacing
            return clear and len(self.claims[spec.name]) == len(belt)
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
            for link in self.awaited(name):
                assert not self.is_open(link), f"{name} could send to {link} at {self.now}"
                self.seen["held at a gate"] += self.specs[link].kind == "Process" and (
                    not self.specs[link].servers
                )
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
        for entity, position in self.belts[name].items():
            assert (position == spec.length) == (self.visits[entity].ready is not None)

    def _check_process(self, name, spec):
        jobs = Counter(visit.job for visit in self.units(name).values())
        assert not (jobs["reserved"] and self.has_staff_for(spec)), f"{name} could start a job"
        assert not (jobs[None] and (spec.servers or spec.needs)), "a job neither works nor waits"
        self._check_turns(name, spec)
        if not spec.servers:
            return
        levels = self.levels[name]
        assert (levels[SERVING], levels[SETUP]) == (jobs["serving"], jobs["setup"])
        late = sum(late for _, late in self.states[name].values())
        assert late == sum(levels) - spec.servers.at(self.now)
        level, seated = spec.servers.at(self.now), jobs.total() - jobs["paused"]
        assert sum(levels) == max(level, seated - jobs["blocked"])
        self.seen["blocked after its shift"] += sum(levels) < seated
        assert not jobs["paused"] or seated + levels[DOWN] >= level, f"{name} could seat a job"
        assert not spec.servers.pauses or seated - jobs["blocked"] <= level
        self.seen["server overtime"] += seated > level
        self.seen["walked up to a closed desk"] += jobs["paused"] and not spec.servers.pauses
        if not spec.failures:
            assert levels[DOWN] == 0
        elif spec.failures[0] == "clock":
            _, uptime, repair = spec.failures
            assert levels[DOWN] == (sum(levels) if self.now % (uptime + repair) >= uptime else 0)

    def _check_turns(self, name, spec):
        """No job has just been given staff that one with a better claim could have had."""
        for entity, visit in self.units(name).items():
            if visit.job != "reserved" or visit.job_changed == self.now:
                continue
            for other, rival in self.visits.items():
                needs = self.specs[rival.place].needs
                if rival.began == self.now and all(
                    needs.get(pool, 0) >= number for pool, number in spec.needs.items()
                ):
                    assert self.rank(other, rival) < self.rank(entity, visit)
                    self.seen["staff went by rank"] += 1

    def rank(self, entity, visit):
        priorities = self.specs[visit.place].priorities
        return priorities[kind_of(entity)] if priorities else 0, visit.since, entity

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
