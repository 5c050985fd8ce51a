"""An independent engine for floors, written from docs/rules.md. It imports nothing of flowmodel.

Travellers feel their way in steps of at most STEP, speeding up or braking by what lies just ahead.
Routes come from trying every path, and all choices from scanning plain lists.

A case is plain data. Each stream of entities goes through its own stages: a Queue, a Move, and a
Process with limited servers, which may need a member of a pool who comes to it.
"""

import math
from dataclasses import dataclass, field
from itertools import count

STEP = 0.05


@dataclass(frozen=True)
class Aisle:
    a: str
    b: str
    length: float
    one_way: bool
    limit: float | None
    capacity: int | None


@dataclass(frozen=True)
class Crew:
    size: int
    speed: float
    acceleration: float | None
    home: str
    go_home: bool


@dataclass(frozen=True)
class Stage:
    """The entity is carried by ``carrier``, or else walks at its own speed, to a Process."""

    carrier: str | None
    priority: int
    acceleration: float | None
    load: float
    unload: float
    node: str
    servers: int
    time: float
    helper: str | None


@dataclass(frozen=True)
class Stream:
    node: str
    #: When each entity comes, and its speed on foot.
    arrivals: list[tuple[float, float]]
    stages: list[Stage]


@dataclass(frozen=True)
class Case:
    aisles: list[Aisle]
    crews: dict[str, Crew]
    streams: list[Stream]


@dataclass(eq=False)
class Traveller:
    """``node`` is where it stands, or the node ahead of it, which is ``to_go`` away."""

    node: str
    to_go: float = 0.0
    #: The step that it is making: when it began, when it ends, and its length.
    step: tuple[float, float, float] = (0.0, 1.0, 0.0)
    goal: str | None = None
    new_goal: str | None = None
    busy: bool = False
    distance: float = 0.0


@dataclass
class Outcome:
    left: dict[int, float] = field(default_factory=dict)
    distances: dict[str, list[float]] = field(default_factory=dict)
    aisle_waits: dict[Aisle, float] = field(default_factory=dict)
    passages: dict[Aisle, int] = field(default_factory=dict)
    #: How many members were called in mid-trip.
    turned: int = 0
    #: Whether two came to a narrow aisle too close together for small steps to tell who was first,
    #: or asked for one pool at once, and one only after a Move of no time. That takes a turn too.
    tied: bool = False


def paths(aisles, start, end, seen=()):
    if start == end:
        yield []
        return
    for aisle in aisles:
        for tail, head in [(aisle.a, aisle.b), (aisle.b, aisle.a)][: 1 if aisle.one_way else 2]:
            if tail == start and head not in seen:
                for rest in paths(aisles, head, end, (*seen, start)):
                    yield [(aisle, head), *rest]


def allowed(aisle, speed):
    return min(speed, aisle.limit or math.inf)


class Engine:
    """A task is a generator. It yields a delay, or a condition to wait for."""

    def __init__(self, case):
        self.case, self.now, self.tickets = case, 0.0, count()
        self.sleeping, self.watching, self.requests = [], [], []
        self.members = {
            name: [Traveller(crew.home) for _ in range(crew.size)]
            for name, crew in case.crews.items()
        }
        self.on_aisle = {aisle: [] for aisle in case.aisles}
        self.at_aisle = {aisle: [] for aisle in case.aisles}
        self.last_asked, self.last_move_in_no_time = {}, None
        self.at_server = {}
        self.outcome = Outcome()
        comings = [(t, speed, n) for n, s in enumerate(case.streams) for t, speed in s.arrivals]
        for number, (time, speed, stream) in enumerate(sorted(comings), 1):
            self.resume(self.entity(number, time, speed, stream))
        for name, members in self.members.items():
            for member in members:
                self.resume(self.drive(member, case.crews[name]))

    def run(self):
        while self.sleeping:
            self.sleeping.remove(first := min(self.sleeping))
            self.now, self.event = first[0], first
            self.resume(first[2])
            while self.wake() or self.dispatch() or self.let_in() or self.send_home():
                pass
        self.outcome.distances = {n: [m.distance for m in ms] for n, ms in self.members.items()}
        return self.outcome

    def resume(self, task):
        for wish in task:
            if not callable(wish):
                return self.sleeping.append((self.now + wish, next(self.tickets), task))
            if not wish():
                return self.watching.append((wish, task))
        return None

    def wake(self):
        for entry in self.watching:
            if entry[0]():
                self.watching.remove(entry)
                self.resume(entry[1])
                return True
        return False

    # Members

    def dispatch(self):
        for request in sorted(self.requests, key=lambda request: request[:3]):
            *_, pool, node, granted = request
            if free := [member for member in self.members[pool] if not member.busy]:
                alike = [each for each in self.requests if each[:2] == (request[0], self.now)]
                if self.last_move_in_no_time == self.now:
                    self.outcome.tied |= sum(each[3] == pool for each in alike) > 1
                member = min(free, key=lambda member: self.distance(member, node))
                member.busy, member.new_goal = True, node
                self.outcome.turned += member.goal is not None
                self.requests.remove(request)
                granted.append(member)
                return True
        return False

    def distance(self, member, node):
        began, ends, length = member.step
        made = length * (self.now - began) / (ends - began) if member.to_go else 0
        routes = paths(self.case.aisles, member.node, node)
        return member.to_go - made + min(sum(a.length for a, _ in route) for route in routes)

    def send_home(self):
        for name, crew in self.case.crews.items():
            for member in self.members[name] if crew.go_home else ():
                if not member.busy and (member.new_goal or member.goal or member.node) != crew.home:
                    member.new_goal = crew.home
                    return True
        return False

    def drive(self, member, crew):
        while True:
            yield lambda: member.new_goal
            goal, member.new_goal = member.new_goal, None
            yield from self.travel(member, goal, crew.speed, crew.acceleration)

    def call(self, pool, node, priority, number):
        granted = []
        self.requests.append((priority, self.now, number, pool, node, granted))
        yield lambda: granted
        member = granted[0]
        yield lambda: not (member.goal or member.new_goal)
        return member

    # Motion

    def let_in(self):
        for aisle, line in self.at_aisle.items():
            if line and len(self.on_aisle[aisle]) < (aisle.capacity or math.inf):
                self.on_aisle[aisle].append(line.pop(0))
                return True
        return False

    def mind_ties(self, aisle):
        time, event = self.last_asked.get(aisle, (-math.inf, None))
        if aisle.capacity and event is not self.event and self.now - time < 1e-3:
            self.outcome.tied = True
        self.last_asked[aisle] = self.now, self.event

    def travel(self, who, goal, speed, acceleration):
        def quickness(route):
            return sum(aisle.length / allowed(aisle, speed) for aisle, _ in route)

        def is_called_off():
            if who.new_goal == goal:
                who.new_goal = None
            return who.new_goal is not None

        route = min(paths(self.case.aisles, who.node, goal), key=quickness)
        who.goal, pace, outcome = goal, 0.0, self.outcome
        while route and not is_called_off():
            aisle, ahead = route.pop(0)
            line, inside, asked = self.at_aisle[aisle], self.on_aisle[aisle], self.now
            self.mind_ties(aisle)
            line.append(who)
            yield lambda inside=inside: who in inside or is_called_off()
            if who not in inside:
                line.remove(who)
                break
            pace *= self.now == asked
            outcome.aisle_waits[aisle] = outcome.aisle_waits.get(aisle, 0) + self.now - asked
            outcome.passages[aisle] = outcome.passages.get(aisle, 0) + 1
            who.node, steps = ahead, math.ceil(aisle.length / STEP)
            for left in reversed(range(steps)):
                step = aisle.length / steps
                who.to_go = step * (left + 1)
                top = allowed(aisle, speed)
                time = step / top
                if acceleration:
                    safe = safe_speed(step * left, route, speed, acceleration)
                    pace, time = feel_the_way(step, pace, top, safe, acceleration)
                who.step = self.now, self.now + time, step
                yield time
                who.distance += step
            who.to_go = 0.0
            inside.remove(who)
        is_called_off()
        who.goal = None

    # Entities

    def entity(self, number, time, own_speed, stream_number):
        stream = self.case.streams[stream_number]
        yield time
        node = stream.node
        for position, stage in enumerate(stream.stages):
            who, speed, acceleration = Traveller(node), own_speed, stage.acceleration
            if stage.carrier:
                who = yield from self.call(stage.carrier, node, stage.priority, number)
                crew = self.case.crews[stage.carrier]
                speed, acceleration = crew.speed, crew.acceleration
            if stage.load:
                yield stage.load
            if node == stage.node and not (stage.load or stage.unload):
                self.last_move_in_no_time = self.now
            yield from self.travel(who, stage.node, speed, acceleration)
            node, line = stage.node, self.at_server.setdefault((stream_number, position), [])
            line.append(number)
            yield lambda line=line, stage=stage: number in line[: stage.servers]
            if stage.unload:
                yield stage.unload
            who.busy = False
            if stage.helper:
                who = yield from self.call(stage.helper, node, stage.priority, number)
            yield stage.time
            if stage.helper:
                who.busy = False
            line.remove(number)
        self.outcome.left[number] = self.now


def feel_the_way(step, pace, top, safe, acceleration, parts=8):
    """The speed after a step, and its time. One in which the acceleration changes is cut up."""
    gain = 2 * acceleration * step
    after = min(top, safe, math.sqrt(pace**2 + gain))
    if parts == 1 or after == pace or math.isclose(abs(after**2 - pace**2), gain):
        return after, 2 * step / (pace + after)
    total = 0.0
    for left in reversed(range(parts)):
        safe_there = math.sqrt(safe**2 + gain * left / parts)
        pace, time = feel_the_way(step / parts, pace, top, safe_there, acceleration, 1)
        total += time
    return pace, total


def safe_speed(to_next_node, route, speed, acceleration):
    """The highest from which one can brake for every limit ahead, and for the end."""
    ahead, squares = to_next_node, []
    for aisle, _ in route:
        squares.append(allowed(aisle, speed) ** 2 + 2 * acceleration * ahead)
        ahead += aisle.length
    return math.sqrt(min([*squares, 2 * acceleration * ahead]))
