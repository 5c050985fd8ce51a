"""Small random networks that combine every feature, as plain data and as models.

Times are small whole numbers of `unit`, so with a unit of 1 they tie often and add up exactly.
Each entity's times and choices follow from its id, so that a checker can work them out too.
"""

import random
from dataclasses import dataclass, field

import flowmodel as fm

KINDS = ("a", "b", "c")
LAST_ARRIVAL = 20
#: The latest change in shifts that do not repeat.
LAST_SHIFT = 24
#: From one failure by the clock to the next. Every cycle of shifts is shorter.
LONGEST_CYCLE = 13


@dataclass
class Levels:
    levels: dict
    cycle: int | None = None
    pauses: bool = False

    def at(self, time):
        time = time % self.cycle if self.cycle else time
        return self.levels[max(start for start in self.levels if start <= time)]

    def build(self, unit):
        if len(self.levels) == 1:
            return self.levels[0]
        return fm.Shifts(
            {start * unit: level for start, level in self.levels.items()},
            cycle=self.cycle and self.cycle * unit,
            in_progress="pause" if self.pauses else "finish",
        )


@dataclass
class Spec:
    name: str
    kind: str
    outputs: list = field(default_factory=list)
    route: object = "round robin"
    pull: str = "oldest"
    capacity: int | None = None
    #: Service, patience, timeout or delay, by entity id.
    times: list | None = None
    # Arrivals
    at: list | None = None
    group: int = 1
    loses: bool = False
    # Queue
    transit: int = 0
    order: str | None = None
    single_file: bool = False
    balk: int | None = None
    renege_to: str | None = None
    balk_to: str | None = None
    # Process
    servers: Levels | None = None
    needs: dict = field(default_factory=dict)
    priorities: dict | None = None
    failures: tuple | None = None
    setup: int | None = None
    # Conveyor, Path and Batch
    length: int = 0
    spacing: int = 0
    accumulating: bool = True
    size: int = 0
    #: Whether the network has a Batch, whose members may differ in kind.
    may_be_mixed: bool = False

    @property
    def ways_out(self):
        return [*self.outputs, *filter(None, [self.renege_to, self.balk_to])]

    def time_for(self, number):
        return self.times[number % len(self.times)]

    def allowed(self, number, visit):
        """The links that an entity may take on its first, second, ... visit."""
        if self.route == "by kind":
            others = self.outputs[-1:] if self.may_be_mixed else self.outputs[1:]
            return self.outputs[:1] if kind_of(number) == "a" else others
        if self.route == "loop":
            return self.outputs[-1:] if visit <= number % 3 else self.outputs[:1]
        return self.outputs


@dataclass
class Network:
    specs: dict
    pools: dict

    def target(self, name):
        return self.specs[name].outputs[0] if self.specs[name].kind == "Path" else name


def kind_of(number):
    return KINDS[number * number // 3 % 3]


def urgency(number):
    return number * 7 % 3


def random_network(seed):
    rng = random.Random(seed)
    # Cycles with no common factor, so that every server meets its staff sooner or later.
    pools = {"nurses": _levels(rng, 7), "rooms": _levels(rng, 5)}
    kinds = ["Queue"] * 4 + ["Process"] * 6 + ["Conveyor"] * 2
    kinds += ["Batch", "Unbatch", "Light", "Inspector"]
    stops = [Spec(f"s{n}", rng.choice(kinds)) for n in range(rng.randint(2, 7))]
    sources = [_source(rng, f"in{n}") for n in range(rng.randint(1, 2))]
    names = [stop.name for stop in stops] + ["out"]
    specs = {spec.name: spec for spec in [*sources, *stops, Spec("out", "Exit")]}
    for spec in stops:
        spec.may_be_mixed = any(stop.kind == "Batch" for stop in stops)
    for number, source in enumerate(sources):
        _link(rng, source, names[rng.randrange(len(stops)) if number else 0 :], [])
    for number, stop in enumerate(stops):
        _link(rng, stop, names[number + 1 :], names[: number + 1])
        _equip(rng, stop, pools, [n for n in names[number + 1 :] if n not in stop.outputs])
    for spec in [*sources, *stops]:
        for index, to in enumerate(spec.outputs):
            if rng.random() < 0.15:
                path = Spec(f"{spec.name} to {to}", "Path", [to], length=rng.randint(0, 3))
                specs[path.name], spec.outputs[index] = path, path.name
    return Network(specs, {n: p for n, p in pools.items() if any(n in s.needs for s in stops)})


def _source(rng, name):
    times = sorted(rng.choices(range(LAST_ARRIVAL), k=rng.randint(3, 9)))
    return Spec(name, "Arrivals", at=times, group=rng.choice([1, 1, 2]), loses=rng.random() < 0.15)


def _link(rng, spec, ahead, behind):
    spec.outputs = ahead[:1]
    if behind and rng.random() < 0.2:
        spec.outputs.append(rng.choice(behind))
        spec.route = "loop"
    elif ahead[1:] and rng.random() < 0.4:
        spec.outputs += rng.sample(ahead[1:], rng.randint(1, min(2, len(ahead) - 1)))
        spec.route = rng.choice(["round robin", "first open", "shortest", "by kind"])


def _levels(rng, cycle):
    if rng.random() < 0.4:
        return Levels({0: rng.randint(1, 3)})
    repeats = rng.random() < 0.7
    starts = [0, *rng.sample(range(1, cycle if repeats else LAST_SHIFT + 1), 2)]
    levels = dict(zip(starts, rng.sample([0, 1, 2, 3], 3), strict=True))
    return Levels(levels, cycle if repeats else None, pauses=rng.random() < 0.5)


def _equip(rng, spec, pools, elsewhere):
    def sometimes(chance, value):
        return value if rng.random() < chance else None

    spec.pull = rng.choice(["oldest", "oldest", "first"])
    spec.capacity = rng.choice([None, 1, 2, 3])
    spec.times = rng.choices([0, 1, 1, 2, 3, 5], k=rng.randint(1, 4))
    if spec.kind == "Queue":
        spec.transit = rng.choice([0, 0, 0, 1])
        spec.order = rng.choice([None, None, "fifo", "lifo", "urgency"])
        spec.single_file = rng.random() < 0.3
        spec.times, spec.balk = sometimes(0.5, spec.times), sometimes(0.3, rng.randint(1, 3))
        if elsewhere:
            spec.renege_to = spec.times and sometimes(0.6, rng.choice(elsewhere))
            spec.balk_to = spec.balk and sometimes(0.6, rng.choice(elsewhere))
    elif spec.kind == "Process":
        for name, pool in pools.items():
            if rng.random() < 0.4:
                spec.needs[name] = min(rng.choice([1, 1, 2]), max(pool.levels.values()))
        if spec.needs:
            spec.priorities = sometimes(0.5, {kind: rng.randint(0, 1) for kind in KINDS})
        if rng.random() < (0.5 if spec.needs else 0.95):
            spec.servers = _levels(rng, rng.choice([4, 6, 8]))
            repair = rng.randint(1, 4)
            choices = [
                ("clock", LONGEST_CYCLE - repair, repair),
                ("busy", rng.randint(1, 4), repair),
            ]
            spec.failures = sometimes(0.5, rng.choice([*choices, ("random", None, None)]))
            spec.setup = sometimes(0 if spec.may_be_mixed else 0.4, rng.randint(1, 2))
    elif spec.kind == "Conveyor":
        spec.length, spec.spacing = rng.randint(1, 5), rng.randint(1, 3)
        spec.accumulating = rng.random() < 0.5
    elif spec.kind == "Batch":
        spec.size, spec.times = rng.randint(2, 3), sometimes(0.8, spec.times)
        spec.capacity = spec.capacity and spec.size + spec.capacity - 1


@dataclass(frozen=True)
class Light(fm.Component):
    """Lets everyone go at each multiple of 3."""

    unit: float

    def run(self, here):
        while True:
            yield here.advance(3 * self.unit)
            for entity in here.entities:
                here.release(entity)


@dataclass(frozen=True)
class Inspector(fm.Component):
    """Holds each entity for its time, and turns every seventh away."""

    time: object

    def run(self, here):
        while True:
            entity = yield here.take()
            let_go = here.release if entity.id % 7 else here.lose
            here.advance(self.time(entity), lambda let_go=let_go, entity=entity: let_go(entity))


def build(network, unit=1):
    pools = {name: fm.Pool(name, size.build(unit)) for name, size in network.pools.items()}
    nodes = {name: _node(spec, pools, unit) for name, spec in network.specs.items()}
    links = [
        nodes[name] >> nodes[to] for name, spec in network.specs.items() for to in spec.outputs
    ]
    return fm.Model(*links)


def _node(spec, pools, unit):
    name, time = spec.name, spec.times and (lambda entity: spec.time_for(entity.id) * unit)
    if spec.kind == "Exit":
        return fm.Exit(name)
    if spec.kind == "Path":
        return fm.Path(name, length=spec.length * unit, speed=1)
    if spec.kind == "Arrivals":
        return fm.Arrivals(
            name,
            fm.At([time * unit for time in spec.at]),
            group=spec.group,
            attributes={"kind": lambda entity: kind_of(entity.id)},
            when_full="lose" if spec.loses else "wait",
            **_routing(spec),
        )
    common = {"pull": spec.pull, **_routing(spec)}
    if spec.kind == "Process":
        return fm.Process(name, time, **_resources(spec, pools, unit), **common)
    if spec.kind == "Conveyor":
        belt = {"length": spec.length * unit, "spacing": spec.spacing * unit, "speed": 1}
        return fm.Conveyor(name, accumulating=spec.accumulating, **belt, **common)
    common["capacity"] = spec.capacity
    if spec.kind == "Queue":
        order = (lambda entity: urgency(entity.id)) if spec.order == "urgency" else spec.order
        sides = {"balk": spec.balk, "balk_to": spec.balk_to, "renege_to": spec.renege_to}
        common |= {
            "transit": spec.transit * unit,
            "overtaking": False if spec.single_file else None,
        }
        return fm.Queue(name, order=order, patience=time, **sides, **common)
    if spec.kind == "Batch":
        return fm.Batch(name, size=spec.size, timeout=time, **common)
    if spec.kind == "Unbatch":
        return fm.Unbatch(name, **common)
    return Light(name, unit, **common) if spec.kind == "Light" else Inspector(name, time, **common)


def _routing(spec):
    if spec.route == "by kind" and spec.may_be_mixed:
        return {"route": fm.Choose(lambda entity: spec.allowed(entity.id, 1)[0])}
    if spec.route == "by kind":
        return {"route": fm.By("kind", {"a": spec.outputs[0]}, default=spec.outputs[1:])}
    if spec.route == "loop":

        def count_visit(entity):
            entity[spec.name] = entity.get(spec.name, 0) + 1

        route = fm.Choose(lambda entity: spec.allowed(entity.id, entity.members[0][spec.name])[0])
        return {"route": route, "on_enter": count_visit}
    routes = {"round robin": fm.RoundRobin, "first open": fm.FirstOpen, "shortest": fm.Shortest}
    return {"route": routes[spec.route]()}


def _resources(spec, pools, unit):
    arguments = {"servers": spec.servers and spec.servers.build(unit)}
    arguments["needs"] = {pools[name]: number for name, number in spec.needs.items()}
    if spec.priorities and spec.may_be_mixed:
        arguments["priority"] = lambda entity: spec.priorities[kind_of(entity.id)]
    elif spec.priorities:
        arguments["priority"] = fm.By("kind", spec.priorities)
    if spec.setup:
        arguments["setup"] = fm.Setup("kind", spec.setup * unit)
    if spec.failures and spec.failures[0] == "random":
        uptime, repair = fm.Pick({2 * unit: 0.5, 7 * unit: 0.5}), fm.Pick({0: 0.2, 3 * unit: 0.8})
        arguments["failures"] = fm.Failures(uptime, repair)
    elif spec.failures:
        by, uptime, repair = spec.failures
        arguments["failures"] = fm.Failures(uptime * unit, repair * unit, by)
    return arguments
