"""The random operations whose traces are stored, as hashes, in `tests/reference/hashes.txt`.

Any change here changes the models, so write another generator instead. Only `Random.random` is
used, whose sequence Python keeps, and every time is a small whole number or half, so events tie
often and no result depends on the processor. `tests/cases.py` explains the format.
"""

import random

HORIZON = 90
KINDS = "abc"


class Dice:
    def __init__(self, seed):
        self.uniform = random.Random(seed).random

    def chance(self, probability):
        return self.uniform() < probability

    def between(self, low, high):
        return low + int(self.uniform() * (high - low + 1))

    def one_of(self, *options):
        return options[self.between(0, len(options) - 1)]

    def some_of(self, options, number):
        return sorted(options, key=lambda _: self.uniform())[:number]


def frozen_case(seed):
    dice = Dice(seed)
    pools = {f"pool{n}": levels(dice) for n in range(dice.one_of(0, 1, 1, 1, 2, 2, 3))}
    sources = [source(dice, f"in{n}") for n in range(dice.one_of(1, 1, 2, 3))]
    stops = []
    for _ in range(dice.between(1, 5)):
        for kind in dice.one_of(*STAGES):
            stops.append(kind(dice, f"s{len(stops)}", pools))
    names = [stop["name"] for stop in stops] + ["out"]
    components, links = [*sources, *stops, {"name": "out", "kind": "Exit"}], []

    def link(spec, ahead, behind):
        targets = fork(dice, spec, ahead, behind)
        for to in targets:
            if dice.chance(0.12):
                components.append(path(dice, f"{spec['name']} to {to}"))
                links.extend([[spec["name"], components[-1]["name"]], [components[-1]["name"], to]])
            else:
                links.append([spec["name"], to])
        elsewhere = [name for name in ahead if name not in targets]
        for cause, side in (("patience", "renege_to"), ("balk", "balk_to")):
            if cause in spec and elsewhere and dice.chance(0.5):
                spec[side] = dice.one_of(*elsewhere)

    for number, spec in enumerate(sources):
        link(spec, names[dice.between(0, len(stops) - 1) if number else 0 :], [])
    for number, spec in enumerate(stops):
        link(spec, names[number + 1 :], names[: number + 1])
    return {"components": components, "links": links, "pools": pools}


def fork(dice, spec, ahead, behind):
    """Give a component its route, and return the targets of its links."""
    if behind and dice.chance(0.08):
        spec["route"] = {"again": [dice.one_of(*behind), ahead[0]]}
        return spec["route"]["again"]
    if len(ahead) == 1 or dice.chance(0.7):
        return ahead[:1]
    targets = ahead[:1] + dice.some_of(ahead[1:], dice.between(1, 2))
    route = dice.one_of(
        None,
        {"first_open": True},
        {"shortest": {}},
        {"shares": [0.5, 0.5] if len(targets) == 2 else [0.5, 0.25, 0.25]},
        {"by_kind": dict(zip(KINDS, [*targets, targets[0]], strict=False))},
    )
    if route:
        spec["route"] = route
    return targets


def duration(dice, *options):
    style = dice.one_of("fixed", "fixed", "by_entity", "by_kind", "pick")
    times = [dice.one_of(*options) for _ in range(4)]
    return {
        "fixed": times[0],
        "by_entity": {"by_entity": times},
        "by_kind": {"by_kind": dict(zip(KINDS, times, strict=False))},
        "pick": {"pick": [times[0], times[0] + dice.between(1, 3)]},
    }[style]


def rank(dice):
    ranks = [dice.between(-1, 1) for _ in range(4)]
    by_kind = {"by_kind": dict(zip(KINDS, ranks, strict=False))}
    return dice.one_of(ranks[0], by_kind, {"by_entity": ranks})


def levels(dice):
    if dice.chance(0.5):
        return dice.one_of(1, 1, 2, 2, 3)
    cycle = dice.one_of(None, 6, 8, 9, 12)
    starts = [0, *sorted(dice.some_of(range(1, cycle or 25), 2))]
    shifts = [list(pair) for pair in zip(starts, dice.some_of(range(4), 3), strict=True)]
    return {"shifts": shifts, "cycle": cycle, "in_progress": dice.one_of("finish", "pause")}


def most(size):
    return size if isinstance(size, int) else max(level for _, level in size["shifts"])


def source(dice, name):
    times = sorted(dice.between(0, 20) for _ in range(dice.between(4, 10)))
    spec = {"name": name, "kind": "Arrivals", "at": times, "group": dice.one_of(1, 1, 1, 2)}
    spec["kinds"] = [dice.one_of(*KINDS) for _ in range(7)]
    return spec | {"when_full": "lose" if dice.chance(0.08) else "wait"}


def stop(dice, name, kind):
    return {"name": name, "kind": kind, "pull": dice.one_of("oldest", "oldest", "first")}


def queue(dice, name, _):
    spec = stop(dice, name, "Queue")
    spec["capacity"] = dice.one_of(None, None, None, 1, 2, 4)
    spec["transit"] = dice.one_of(0, 0, 0, 0, 1)
    spec["order"] = dice.one_of("fifo", "fifo", "lifo", {"by_entity": [1, 0, 2, 0, 1]})
    if dice.chance(0.35):
        spec["patience"] = duration(dice, 0, 1, 2, 3, 4, 6, 9)
    if dice.chance(0.2):
        spec["balk"] = dice.between(1, 4)
    return spec


def process(dice, name, pools):
    spec = stop(dice, name, "Process") | {"time": duration(dice, 0, 0.5, 1, 1, 2, 2, 3, 5)}
    needs = {
        pool: min(dice.one_of(1, 1, 1, 2), most(size))
        for pool, size in pools.items()
        if dice.chance(0.55)
    }
    if needs:
        spec |= {"needs": needs, "priority": rank(dice) if dice.chance(0.6) else 0}
    if dice.chance(0.55 if needs else 0.08):
        return spec | {"servers": None}
    spec["servers"] = levels(dice)
    if dice.chance(0.35):
        uptime = dice.one_of(2, 3, 5, 8, {"pick": [2, 7]})
        repair = dice.one_of(1, 2, 3, {"pick": [0, 3]})
        spec["failures"] = {"uptime": uptime, "repair": repair, "by": dice.one_of("clock", "busy")}
    if dice.chance(0.25):
        spec["setup"] = {"time": duration(dice, 0, 1, 1, 2), "first": dice.chance(0.3)}
    return spec


def conveyor(dice, name, _):
    belt = {"length": dice.between(1, 5), "spacing": dice.between(1, 3), "speed": dice.one_of(1, 2)}
    return stop(dice, name, "Conveyor") | belt | {"accumulating": dice.chance(0.6)}


def batch(dice, name, _):
    spec = stop(dice, name, "Batch") | {"size": dice.between(2, 3)}
    spec["capacity"] = dice.one_of(None, None, spec["size"], spec["size"] + 2)
    return spec | ({"timeout": duration(dice, 0, 1, 2, 3, 5)} if dice.chance(0.8) else {})


def unbatch(dice, name, _):
    return stop(dice, name, "Unbatch") | {"capacity": dice.one_of(None, None, 1, 2)}


def path(dice, name):
    spec = {"name": name, "kind": "Path", "length": dice.between(1, 3), "speed": dice.one_of(1, 2)}
    return spec | {"spacing": dice.one_of(0, 0, 1)}


STAGES = [
    *[[queue, process]] * 8,
    *[[process]] * 3,
    [queue],
    [conveyor],
    [conveyor, process],
    [batch],
    [batch, process, unbatch],
    [batch, queue, process, unbatch],
]
