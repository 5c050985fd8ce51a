"""Random networks that hold, interrupt, split, assemble and decide, with all the other features.

A network is built of nested stretches, each with one way in and one way out, so that what is
seized, batched or split may meet any other feature before it is released, unbatched or joined.
"""

import itertools

from tests.oracle import frozen
from tests.oracle.frozen import KINDS, Dice

HOW = ("resume", "resume", "restart", "resample")


def tied_case(seed):
    """Times are whole numbers or halves, so events often tie."""
    return Network(Dice(seed)).case


def untied_case(seed):
    """The same network, with every time moved a little so that timers hardly ever tie."""
    case, dice = tied_case(seed), Dice(-seed - 1)

    def moved(time):
        return time + dice.between(1, 2**18) / 2**20

    def spread(value):
        times = value.get("by_entity", [2]) if isinstance(value, dict) else [value]
        return {"by_entity": [moved(time) for time, _ in zip(itertools.cycle(times), range(61))]}

    for spec in case["components"]:
        for key in spec.keys() & {"time", "patience", "timeout", "after", "wrap_up"}:
            spec[key] = spread(spec[key])
        if "at" in spec:
            spec["at"] = sorted(map(moved, spec["at"]))
    return case


class Network:
    def __init__(self, dice):
        self.dice, self.components, self.links = dice, [], []
        self.pools = {f"pool{n}": frozen.levels(dice) for n in range(dice.between(1, 3))}
        options = {name: self.pool_options() for name in self.pools}
        self.pools["beds"] = dice.one_of(2, 3, frozen.levels(dice))
        self.stocks = {"stock": self.stock()} if dice.chance(0.3) else {}
        self.out = self.add({"kind": "Exit"}, "out")
        first, last = self.row(depth=2)
        for _ in range(dice.one_of(1, 1, 2)):
            self.link(self.source(first), first)
        self.link(last, self.out)
        self.case = {"components": self.components, "links": self.links, "pools": self.pools}
        self.case |= {"pool_options": options, "stocks": self.stocks}

    def add(self, spec, name=None):
        self.components.append(spec | {"name": name or f"s{len(self.components)}"})
        return self.components[-1]

    def link(self, *specs):
        self.links += [[a["name"], b["name"]] for a, b in itertools.pairwise(specs)]
        return specs[0], specs[-1]

    def around(self, before, stretch, after):
        self.link(before, stretch[0])
        self.link(stretch[1], after)
        return before, after

    def sometimes(self, chance, **arguments):
        return arguments if self.dice.chance(chance) else {}

    def pool_options(self):
        return self.sometimes(0.2, strict=True) | self.sometimes(
            0.35, preempt=self.dice.one_of(*HOW)
        )

    def stock(self):
        dice = self.dice
        policy = dice.one_of({"quantity": dice.between(1, 4)}, {"up_to": dice.between(3, 5)})
        policy |= {"reorder_at": dice.between(0, 2), "lead_time": dice.one_of(0, 2, 3, 5)}
        spec = {"initial": dice.between(0, 4)} | self.sometimes(0.3, capacity=dice.between(5, 6))
        return spec | (policy if dice.chance(0.85) else {})

    def source(self, fed):
        spec = frozen.source(self.dice, "")
        if fed["kind"] == "Seize" and self.dice.chance(0.4):
            spec = {
                "kind": "Arrivals",
                "on_demand": self.dice.between(3, 8),
                "kinds": spec["kinds"],
            }
        return self.add(spec)

    # Stretches: each returns its first and last component

    def row(self, depth):
        simple = [self.station] * 6 + [self.bare, self.oven, self.assembly, self.belt]
        nested = [self.holding, self.holding, self.splitting, self.splitting, self.batching]
        nested += [self.fork]
        kinds = simple + nested if depth else simple
        stretches = [
            self.dice.one_of(*kinds)(depth - 1) for _ in range(self.dice.between(1, 1 + depth))
        ]
        for (_, last), (first, _) in itertools.pairwise(stretches):
            self.link(last, first)
        return stretches[0][0], stretches[-1][1]

    def station(self, _):
        queue, process = self.queue(), self.process()
        if self.dice.chance(0.12):
            queue["gate"] = {"below": [process["name"], self.dice.between(1, 2)]}
        elif process["servers"] and "preempt" not in process:
            # Only a pull asks for the head afresh, so time alone must not open a link.
            queue |= self.sometimes(0.2, order={"turning": [2, 0, 1]}, reorder=True)
        if self.dice.chance(0.1):
            return self.link(queue, self.add(frozen.path(self.dice, "")), process)
        return self.link(queue, process)

    def bare(self, _):
        return (process := self.process()), process

    def belt(self, _):
        return (belt := self.add(frozen.conveyor(self.dice, "", None))), belt

    def oven(self, _):
        queue, oven = self.queue(), self.process()
        least = self.dice.one_of(1, 1, 1, 2) if queue["capacity"] != 1 else 1
        oven |= {"batch": [least, least + self.dice.between(0, 2)], "servers": self.servers()}
        oven |= self.sometimes(0.3, batch_by="kind")
        return self.link(queue, oven)

    def assembly(self, _):
        main, side, bench = self.queue(), self.queue(), self.process()
        side["capacity"] = side["capacity"] and side["capacity"] + 1
        parts = {main["name"]: 1, side["name"]: self.dice.one_of(1, 1, 2)}
        bench |= {"kind": "Assemble", "parts": parts, "servers": self.servers()}
        bench |= self.sometimes(0.25, match="kind")
        self.link(main, bench)
        self.link(self.source(side), side, bench)
        return main, bench

    def holding(self, depth):
        dice, pool = self.dice, self.dice.one_of("beds", "beds", "beds", "pool0")
        seize = {"kind": "Seize", "needs": {pool: 1}} | self.sometimes(
            0.3, priority=frozen.rank(dice)
        )
        first = last = self.add(seize)
        if dice.chance(0.6):
            first, _ = self.link(self.queue(), last)
        inner = self.row(depth)
        self.link(last, inner[0])
        if dice.chance(0.15):
            return first, inner[1]
        release = {"kind": "Release"} | self.sometimes(0.6, pool=pool)
        return first, self.link(inner[1], self.add(release | self.sometimes(0.4, after=2)))[1]

    def splitting(self, depth):
        pieces = self.dice.one_of(1, 1, 1, 2, {"by_entity": [1, 2]})
        split, join = self.add({"kind": "Split", "pieces": pieces}), self.add({"kind": "Join"})
        for _ in range(self.dice.one_of(1, 2, 2)):
            self.around(split, self.row(0 if self.dice.chance(0.7) else depth), join)
        return split, join

    def batching(self, depth):
        batch = frozen.batch(self.dice, "", None)
        if self.dice.chance(0.5):
            size = self.dice.one_of(2, {"by_entity": [2, 1, 3]}, None)
            batch = {"kind": "Batch", "timeout": 3} | ({"size": size} if size else {})
            batch |= self.sometimes(0.5, by="kind")
        batch, inner = self.add(batch), self.row(depth)
        return self.around(batch, inner, self.add(frozen.unbatch(self.dice, "", None)))

    def fork(self, depth):
        fork, merge = self.queue(), self.queue()
        branches = [self.bare(0), self.dice.one_of(self.bare, self.row)(0)]
        names = [first["name"] for first, _ in branches]
        for branch in branches:
            self.around(fork, branch, merge)
        if self.dice.chance(0.3):
            self.link(fork, scrap := self.add({"kind": "Exit", "lost": True}))
            names.append(scrap["name"])
        fork["route"] = {"by_kind": dict(zip(KINDS, itertools.cycle(names)))}
        return fork, merge

    # Components

    def queue(self):
        dice, spec = self.dice, frozen.queue(self.dice, "", None)
        if spec["order"] == "fifo":
            del spec["order"]
        spec |= self.sometimes(0.15, overtaking=True)
        spec |= self.sometimes(0.06, gate={"shifts": [[0, 1], [3, 0]], "cycle": dice.between(4, 7)})
        return self.add(spec)

    def servers(self):
        return frozen.levels(self.dice)

    def needs(self):
        dice, needs = self.dice, {}
        names = dice.some_of(
            [name for name in self.pools if name != "beds"], dice.one_of(0, 1, 1, 2)
        )
        if len(names) == 2 and dice.chance(0.5):
            return {f"any {names[0]} {names[1]}": 1}
        for name in names:
            most = min(2, frozen.most(self.pools[name]))
            count = dice.one_of(1, 1, 1, most, {"by_kind": {"a": 0, "b": 1, "c": most}})
            needs[f"same {name}" if dice.chance(0.25) else name] = count
        return needs

    def crew(self):
        return self.sometimes(0.5, needs={"pool0": 1})

    def process(self):
        dice, needs = self.dice, self.needs()
        spec = frozen.stop(dice, "", "Process") | {"time": frozen.duration(dice, 0, 1, 1, 2, 3, 5)}
        spec |= self.sometimes(0.15, wrap_up=dice.between(1, 2))
        if self.stocks and dice.chance(0.5):
            needs["stock"] = dice.one_of(1, 1, 2, {"by_kind": {"a": 0, "b": 1, "c": 2}})
        elif self.stocks:
            spec |= self.sometimes(0.4, makes={"stock": dice.between(1, 2)})
        if needs:
            spec |= {"needs": needs} | self.sometimes(0.7, priority=frozen.rank(dice))
        if needs and dice.chance(0.5):
            return self.add(spec | {"servers": None})
        spec["servers"] = self.servers()
        spec |= self.sometimes(0.25, preempt=dice.one_of(*HOW), priority=frozen.rank(dice))
        if dice.chance(0.2):
            failures = {"uptime": dice.one_of(3.25, 5, 8), "repair": dice.one_of(1, 2, 2.75)}
            spec["failures"] = failures | {"by": dice.one_of("clock", "busy")} | self.crew()
            if "needs" in spec["failures"]:
                spec["failures"]["priority"] = dice.between(-2, 1)
        if dice.chance(0.2):
            matrix = {a + b: dice.between(0, 2) for a, b in itertools.permutations(KINDS, 2)}
            setups = {"time": 1, "first": True}, {"time": {"matrix": matrix}, "first": False}
            spec["setup"] = dice.one_of(*setups) | self.crew()
        return self.add(spec)
