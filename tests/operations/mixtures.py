"""Small random models that mix every feature, each written as a script that can be run alone.

To see one: ``print(random_plan(seed))``. Times are small whole numbers of ``unit``, so they tie.
"""

import random
from dataclasses import dataclass, field
from itertools import pairwise

import flowmodel as fm

KINDS = "abc"
NODES = {"north": (0, 2), "east": (2, 0), "west": (-2, 0)}
#: They have no common factor, so that every server meets its staff sooner or later.
POOL_CYCLES = {"nurses": 9, "rooms": 11, "carts": 13}
SERVER_CYCLE = 10


@dataclass
class Call:
    """A call of one of the package's classes. Its arguments are source text."""

    kind: str
    arguments: list
    options: dict

    def __str__(self):
        options = (f"{key}={value}" for key, value in self.options.items())
        return f"fm.{self.kind}({', '.join([*map(str, self.arguments), *options])})"

    __repr__ = __str__


def call(kind, *arguments, **options):
    return Call(kind, list(arguments), {k: v for k, v in options.items() if v is not None})


def mapping(pairs):
    return "{" + ", ".join(f"{key}: {value}" for key, value in pairs.items()) + "}"


@dataclass
class Plan:
    parts: dict = field(default_factory=dict)
    links: list = field(default_factory=list)
    options: dict = field(default_factory=dict)
    #: How many come or are there at the start, and whether some may rightly wait for ever.
    entities: int = 0
    may_strand: bool = False
    #: The queues in which parts for a kit may be left over.
    spare_parts: set = field(default_factory=set)

    def __str__(self):
        model = call("Model", *(f"{a} >> {b}" for a, b in self.links), **self.options)
        return "\n".join(
            f"{name} = {part}" for name, part in (self.parts | {"model": model}).items()
        )

    def build(self):
        names = {"fm": fm}
        exec(str(self), names)
        return names["model"]


def random_plan(seed, unit=1):
    return Writer(random.Random(seed), unit).write()


class Writer:
    """Each kind of section adds its components and links, and gives its first and last."""

    def __init__(self, rng, unit):
        self.rng, self.unit, self.plan = rng, unit, Plan()
        #: How thickly the options are laid on, since a rare fault hides among too many.
        self.richness = rng.choice([0.5, 1, 1, 1.6])
        self.node = "north" if rng.random() < 0.25 else None
        self.held, self.depth, self.initial, self.sizes = [], 0, {}, {}

    def chance(self, chance):
        return self.rng.random() < chance * self.richness

    def maybe(self, chance, *choices):
        return self.one(*choices) if self.chance(chance) else None

    def one(self, *choices):
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def word(self, chance, *words):
        return self.maybe(chance, *map(repr, words))

    def strands(self, chance=0.06):
        """Rarely, allow what may leave entities waiting for good."""
        allowed = self.rng.random() < chance
        self.plan.may_strand |= allowed
        return allowed

    def add(self, kind, *arguments, **options):
        name = f"{kind.lower()}{len(self.plan.parts)}"
        if self.node and kind not in ("Move", "Path"):
            options["at"] = repr(self.node)
        self.plan.parts[name] = call(kind, repr(name), *arguments, **options)
        return name

    def chain(self, *sections):
        sections = [(each, each) if isinstance(each, str) else each for each in sections if each]
        self.plan.links += [(a[1], b[0]) for a, b in pairwise(sections)]
        return sections[0][0], sections[-1][1]

    # Values

    def time(self, *choices):
        return self.rng.choice(choices or (0, 1, 1, 2, 3, 4)) * self.unit

    def pick(self, *times):
        return call("Pick", {time * self.unit: 1 / len(times) for time in times})

    def by_kind(self, value):
        return call("By", "'kind'", mapping({repr(kind): value() for kind in KINDS}))

    def duration(self, reads=True):
        by_time = call("ByTime", {0: self.time(), self.time(3): self.time()}, cycle=self.time(5))
        choices = [self.time, self.time, self.pick(*self.rng.sample(range(5), 2)), by_time]
        return self.one(*choices, *[self.by_kind(self.time)] * reads)

    def priority(self, chance=0.5):
        return self.maybe(chance, -1, 1, *[self.by_kind(lambda: self.rng.randint(0, 2))] * 3)

    def staffing(self, cycle, most, policies=("finish", "pause", "fit"), may_be_endless=False):
        """Shifts and Rosters have all their people there for 8: any job, with its setup."""
        rng, unit, start = self.rng, self.unit, self.rng.randrange(cycle - 8)
        if not self.chance(0.45):
            return most
        options = {"cycle": cycle * unit, "in_progress": repr(rng.choice(policies))}
        if self.strands():
            del options["cycle"]
        if rng.random() < 0.5:
            levels = {
                0: rng.randrange(most),
                start * unit: self.maybe(0.9, most) if may_be_endless else most,
            }
            return call("Shifts", levels | {(start + 8) * unit: rng.randrange(most)}, **options)
        shifts = []
        for begin, length, n in [
            (start, 8, most),
            *[(rng.randrange(cycle), 3, 1)] * rng.randrange(2),
        ]:
            breaks = self.maybe(0.5, {(begin + 1) * unit: self.time(1, 2) if length > 3 else unit})
            shifts.append(call("Shift", begin * unit, (begin + length) * unit, n=n, breaks=breaks))
        return call("Roster", shifts, **options)

    def needs(self, pools=("nurses", "rooms"), stock=True):
        rng, parts = self.rng, {}
        pools = [pool for pool in pools if pool not in self.held]
        if len(pools) > 1 and self.chance(0.25):
            first, second = rng.sample(pools, 2)
            later = call("After", self.time(1, 3), second)
            parts[str(call("AnyOf", first, self.one(second, later)))] = 1
        else:
            for pool in rng.sample(pools, min(len(pools), rng.choice([1, 1, 1, 2]))):
                key = str(call("Same", pool)) if self.chance(0.15) else pool
                parts[key] = min(rng.choice([1, 1, 1, 2]), self.sizes[pool])
        if stock and self.chance(0.2):
            parts["gauze"] = rng.randint(1, 2)
        return mapping(parts) if parts else None

    def job_needs(self):
        if self.held or not self.chance(0.15):
            return self.needs()
        return self.by_kind(self.needs)

    def failures(self, ways=("duty", "clock", "busy", "jobs"), crew=0.25, jobs=True):
        def mode(name):
            by = self.rng.choice(ways)
            # Some uptimes are long, so that a job that starts again does end.
            uptime = self.one(1, 2, 3) if by == "jobs" else self.pick(self.rng.randint(1, 5), 17)
            options = {"by": repr(by), "name": name, "needs": self.maybe(crew, self.crew)}
            options["job"] = self.word(0.5 * (jobs and by != "jobs"), "restart", "scrap")
            options["priority"] = options["needs"] and self.maybe(0.4, -2, 1)
            return call("Failures", uptime, self.time(), **options)

        return self.one(
            lambda: mode(None), lambda: mode(None), lambda: [mode("'jam'"), mode("'tool'")]
        )

    def crew(self):
        return self.needs(stock=False)

    def maintenance(self):
        by = self.rng.choice(["clock", "duty", "busy", "jobs"])
        every = self.one(2, 3) if by == "jobs" else self.time(13, 17)
        options = {"needs": self.maybe(0.25, self.crew), "renews": self.maybe(0.4, True)}
        return call("Maintenance", every, self.time(0, 1, 2), by=repr(by), **options)

    def machine(self, reads=True):
        """The options of a Process, an Assemble or a station of a Shop."""
        options = {"needs": self.maybe(0.5, self.job_needs if reads else self.needs)}
        options["wrap_up"] = self.maybe(0.12, self.time)
        options["makes"] = self.maybe(0.08, "{gauze: 1}")
        if self.rng.random() < (0.5 if options["needs"] else 0.9):
            options["servers"] = self.staffing(SERVER_CYCLE, self.rng.randint(1, 3))
            options["preempt"] = self.word(0.15, "resume", "restart", "resample", "lose")
            options["failures"] = self.maybe(0.3, self.failures)
            options["maintenance"] = self.maybe(0.15, self.maintenance)
            if reads and self.chance(0.2):
                crew, first = self.maybe(0.4, self.crew), self.maybe(0.3, True)
                options["setup"] = call("Setup", "'kind'", self.time(1, 2), needs=crew, first=first)
            if self.chance(0.2):
                options |= {"load": self.time(0, 1, 1), "unload": self.time(1)}
                options["operator"] = self.maybe(0.7, self.crew)
        else:
            options["servers"] = "None"
        if options["needs"] or options.get("preempt"):
            options["priority"] = self.priority(0.7) if reads else self.maybe(0.5, -1, 1)
        return {key: value for key, value in options.items() if value is not None}

    # Components

    def queue(self, roomy=False, **options):
        rng, by_id = self.rng, "lambda e: e.id * 7 % 3"
        options["order"] = self.maybe(0.3, "'fifo'", "'lifo'", by_id, self.by_kind(self.time))
        if self.chance(0.05):
            options |= {"order": "lambda e: (e.id + e.now) % 3", "reorder": self.one(True, False)}
        options["overtaking"] = self.maybe(0.15, True, False)
        options["pull"] = self.word(0.1, "first")
        options["capacity"] = None if roomy else self.maybe(0.3, 1, 2, 3)
        options["transit"] = self.maybe(0.1, self.time)
        options["patience"] = self.maybe(0.2, self.time, self.pick(2, 9))
        options["balk"] = self.maybe(0.1, 3, 4, "lambda e, n: min(n / 4, 1)")
        if "gate" not in options and self.chance(0.15):
            slots = {time * self.unit: rng.randint(1, 3) for time in rng.sample(range(13), 2)}
            slots[self.time(13)] = 3
            cycle = None if self.strands() else self.time(19)
            hours = self.staffing(17, 1, ["finish"])
            options["gate"] = call("Slots", slots, cycle=cycle) if hours == 1 else hours
        return self.add("Queue", **options)

    def source(self):
        rng = self.rng
        times = sorted(self.time(*range(16)) for _ in range(rng.randint(2, 7)))
        group = rng.choice([1, 1, 1, 2])
        self.plan.entities += len(times) * group
        if group == 1 and self.chance(0.1):
            return self.add(
                "Arrivals",
                call("OnDemand", len(times)),
                attributes=self.kinds(),
                when_full="'wait'",
            )
        options = {"attributes": self.kinds(), "group": group if group > 1 else None}
        options["when_full"] = repr("lose" if self.chance(0.12) else "wait")
        return self.add("Arrivals", call("At", times), **options)

    def kinds(self):
        return mapping({"'kind'": call("Pick", {"a": 0.5, "b": 0.25, "c": 0.25})})

    def start_with(self, name, most, **options):
        if not (self.depth or self.held) and self.chance(0.15):
            since = [-self.time() for _ in range(self.rng.randint(1, most))]
            # Two jobs that are both under way at the start might need more staff than there are.
            parts = [self.plan.parts[each.strip("'")] for each in (name, *self.initial)]
            if "needs" in parts[0].options and any("needs" in p.options for p in parts[1:]):
                return
            self.plan.entities += len(since)
            self.initial[repr(name)] = call("Present", since, attributes=self.kinds(), **options)

    # Sections

    def waiting_room(self):
        name = self.maybe(0.7 / self.richness, self.queue)
        if name and "patience" not in self.plan.parts[name].options:
            self.start_with(name, self.plan.parts[name].options.get("capacity", 3))
        return name

    def station(self):
        before, options = self.waiting_room(), self.machine()
        process = self.add("Process", self.duration(), pull=self.word(0.1, "first"), **options)
        self.start_with(process, 1, remaining=self.time())
        return self.chain(before, process)

    def oven(self):
        return self.chain(self.queue(roomy=True), self.bare_oven())

    def bare_oven(self):
        by = self.word(0.5, "kind")
        size = (2, 3) if self.strands(0.2) else (1, self.rng.randint(2, 3))
        if by and self.chance(0.3):
            by, size = None, self.by_kind(lambda: (1, self.rng.randint(1, 3)))
        reads = by is not None or isinstance(size, Call)
        options = self.machine(reads)
        oven = self.add("Process", self.duration(reads), batch=size, batch_by=by, **options)
        self.start_with(oven, 1, remaining=self.time())
        return oven

    def desk(self):
        return self.add("Process", self.duration(), **self.machine())

    def shared_lines(self):
        """Lines that each lead straight to several ovens and the like, or turn aside to one."""
        lines, last = [self.queue(roomy=True) for _ in range(self.one(1, 1, 2))], self.add("Queue")
        ends = [self.one(self.bare_oven, self.bare_oven, self.desk, self.belt) for _ in range(3)]
        for line in lines:
            options, routed = self.plan.parts[line].options, ends
            for cause, side in (("patience", "renege_to"), ("balk", "balk_to")):
                if cause in options and routed is ends:
                    options[side], routed = repr(ends[2]), ends[:2]
            routes = [call(kind) for kind in ("RoundRobin", "FirstOpen", "Shortest")]
            routes += [call("Shares", [1 / len(routed)] * len(routed))]
            options["route"] = self.one(*routes, self.by_kind(lambda: repr(self.one(*ends[:2]))))
            self.plan.links += [(line, end) for end in routed]
        self.plan.links += [(end, last) for end in ends]
        first = self.add("Queue")
        self.plan.links += [(first, line) for line in lines]
        return first, last

    def kit(self):
        frames, wheels = self.queue(roomy=True), self.chain(self.source(), self.queue(roomy=True))
        parts, match = {frames: 1, wheels[1]: self.one(1, 1, 2)}, self.word(0.3, "kind")
        assemble = self.add("Assemble", self.duration(), parts=parts, match=match, **self.machine())
        self.plan.spare_parts |= set(parts)
        self.chain(wheels, assemble)
        return self.chain(frames, assemble)

    def holding(self):
        free = ["nurses", "rooms", *["carts"] * bool(self.node)]
        free = [pool for pool in free if pool not in self.held]
        if not free:
            return self.station()
        pool, before = self.rng.choice(free), self.waiting_room()
        seize = self.add("Seize", self.needs([pool]), priority=self.priority())
        self.held.append(pool)
        inside = self.sections(nested=self.depth > 0)
        self.held.pop()
        after = self.maybe(0.3, self.time)
        return self.chain(before, seize, inside, self.add("Release", pool, after=after))

    def branches(self, first, last):
        heads = []
        for _ in range(2):
            branch = self.sections(most=1)
            self.chain(first, branch, last)
            heads.append(branch[0])
        return heads

    def split(self):
        first, last = self.add("Split", pieces=self.maybe(0.3, 2)), self.add("Join")
        self.branches(first, last)
        return first, last

    def fork(self):
        first = (
            self.queue() if self.chance(0.7) else self.add("Process", self.duration(), servers=2)
        )
        last = self.add("Queue")
        heads = self.branches(first, last)
        routes = [call(kind) for kind in ("RoundRobin", "FirstOpen", "Shortest")]
        routes += [call("Shares", [0.5, 0.5]), self.by_kind(lambda: repr(self.rng.choice(heads)))]
        options = self.plan.parts[first].options
        options["route"] = self.one(*routes)
        for cause, side in (("patience", "renege_to"), ("balk", "balk_to")):
            if cause in options and self.chance(0.6):
                aside = self.add("Process", self.duration(), **self.machine())
                self.chain(aside, last)
                options[side] = repr(aside)
                break
        return first, last

    def limited(self):
        """A gate that lets the next in while a Process holds few."""
        process = self.add("Process", self.duration(), **self.machine())
        gate = f"lambda e: e.sim[{process!r}].count < 1 + e.id % 2"
        return self.chain(self.queue(gate=gate), self.maybe(0.3, self.passage), process)

    def passage(self):
        return self.add("Queue", capacity=0)

    def loop(self):
        first = self.queue()
        check = self.add("Process", self.time(1), route=call("Shares", [0.3, 0.7]))
        self.chain(first, self.sections(most=1), check, first)
        return first, self.chain(check, self.add("Queue"))[1]

    def batch(self):
        timeout = None if self.strands() else self.time()
        first = self.add("Batch", size=self.one(2, 3), timeout=timeout, by="'kind'")
        return self.chain(first, self.sections(), self.add("Unbatch", capacity=self.maybe(0.2, 3)))

    def belt(self):
        spacing = self.one(self.time(1, 2), self.time(1), self.by_kind(lambda: self.time(1, 2)))
        options = {"length": self.time(2, 3, 4), "speed": 1, "spacing": spacing}
        options["accumulating"] = self.maybe(0.4, False)
        options["failures"] = self.maybe(
            0.4, lambda: self.failures(["duty", "clock", "busy"], jobs=False)
        )
        belt = self.add("Conveyor", **options)
        self.start_with(belt, 1)
        return belt

    def walk(self):
        first, path = self.queue(), self.add("Path", length=self.time(), speed=1)
        options = self.machine()
        return self.chain(first, path, self.add("Process", self.duration(), **options))

    def shop(self):
        rng, name = self.rng, f"shop{len(self.plan.parts)}"
        stations = [f"{name} {tool}" for tool in ("saw", "mill", "drill")]
        steps = {
            kind: [(station, self.time()) for station in [first, *rng.choices(stations, k=2)]]
            for kind, first in zip(KINDS, stations, strict=True)
        }
        machines = {
            repr(station): mapping({repr(k): v for k, v in self.machine().items()})
            for station in rng.sample(stations, 2)
        }
        order = self.word(0.8, "spt", "lpt", "mwkr")
        first = self.add("Queue")
        routing = call("Routing", "'kind'", steps)
        self.plan.parts[name] = call("Shop", routing, order=order, stations=mapping(machines))
        return self.chain(first, name, self.add("Queue"))

    def move(self):
        first = self.queue() if self.chance(0.7) else self.add("Process", self.duration())
        options = {"load": self.maybe(0.4, self.time), "unload": self.maybe(0.4, self.time)}
        if self.chance(0.7):
            options |= {"needs": "{carts: 1}", "priority": self.priority(0.3)}
        else:
            options["speed"] = 1 / self.unit
        move = self.add("Move", route=self.maybe(0.3, call("Shortest")), **options)
        self.chain(first, move)
        ends = []
        for _ in range(self.one(1, 1, 2)):
            self.node = self.rng.choice(list(NODES))
            ends.append(self.chain(move, self.one(self.station, self.station, self.belt)))
        last = self.add("Queue") if ends[1:] else ends.pop()[1]
        for end in ends:
            self.chain(end, last)
        return first, last

    def sections(self, most=2, nested=True):
        kinds = [self.station] * 7 + [self.oven] * 2 + [self.belt, self.walk, self.limited]
        kinds += [self.move] * 5 * bool(self.node)
        if self.depth + len(self.held) < 2:
            kinds += [self.holding, self.holding, self.split, self.fork, self.fork]
            kinds += [self.loop, self.batch, self.shared_lines, self.shared_lines]
        if not self.depth and not self.held:
            kinds += [self.kit, self.shop]
        self.depth += nested
        found = [self.rng.choice(kinds)() for _ in range(self.rng.randint(1, most))]
        self.depth -= nested
        return self.chain(*found)

    def write_pools(self):
        parts = self.plan.parts
        for name, cycle in POOL_CYCLES.items():
            self.sizes[name] = self.rng.randint(1, 3)
            options = {"strict": self.maybe(0.15, True)}
            options["preempt"] = self.word(0.3, "resume", "restart", "resample", "lose")
            options["failures"] = self.maybe(0.15, lambda: self.failures(crew=0))
            if self.node and (name == "carts" or self.chance(0.4)):
                options |= {"speed": 2 / self.unit, "home": "'west'"}
                options["go_home"] = self.maybe(0.4 * (name == "carts"), True)
            parts[name] = call(
                "Pool",
                repr(name),
                self.staffing(
                    cycle,
                    self.sizes[name],
                    may_be_endless=not options["failures"] and "speed" not in options,
                ),
                **options,
            )
        orders = {"reorder_at": self.one(0, 1), "lead_time": self.time()}
        orders[self.one("quantity", "up_to")] = 3
        if self.strands():
            orders = {"capacity": 5}
        parts["gauze"] = call("Stock", "'gauze'", initial=self.one(0, 2, 5), **orders)

    def write_floor(self):
        if self.node:
            pairs = [("north", "east"), ("east", "west"), ("west", "north")]
            ways = [
                call("Way", repr(a), repr(b), length=self.one(2, 4), capacity=self.maybe(0.4, 1))
                for a, b in pairs
            ]
            self.plan.options["floor"] = call("Floor", NODES, ways)

    def write(self):
        plan = self.plan
        self.write_floor()
        self.write_pools()
        first = self.sections(nested=False)
        self.chain(self.source(), first)
        lines = [first]
        if self.rng.random() < 0.6:
            lines.append(self.chain(self.source(), self.sections(most=1, nested=False)))
        last = self.maybe(0.4, lambda: self.sections(most=1, nested=False))
        last = self.chain(last, self.add("Exit"))
        for line in lines:
            self.chain(line, last)
        if self.initial:
            plan.options["initial"] = mapping(self.initial)
        return plan
