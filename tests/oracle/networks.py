"""Seeded random cases. Times come from a few round numbers, so that events often tie."""

import random

from tests.oracle.engine import EndlessLoopError, Engine

HORIZON = 60  # some loops never let go of an entity, so no case is followed beyond this


def random_case(seed):
    """A valid case, whose `draws` are exactly those that a run up to HORIZON uses."""
    rng = random.Random(seed)
    while True:
        case = draft(rng)
        case["draws"] = EndlessDraws(rng)
        try:
            engine = Engine(case).run(HORIZON)
        except EndlessLoopError:
            continue
        case["draws"] = {name: case["draws"][name][:n] for name, n in engine.drawn.items()}
        return case


class EndlessDraws(dict):
    """Eighths, which put arrivals on round times and route draws on the edges of shares."""

    def __init__(self, rng):
        self.rng = rng

    def __getitem__(self, stream):
        lowest = 0 if stream.endswith(".time") else 1
        self.setdefault(stream, []).append(self.rng.randint(lowest, 7) / 8)
        return super().__getitem__(stream)


def draft(rng):
    sources = [arrivals(rng, f"in{i}") for i in range(rng.choice([1, 1, 2, 3]))]
    tight = rng.random() < 0.6  # few places and many links, so that pulls run round loops
    stations = [station(rng, f"s{i}", tight) for i in range(rng.randint(1 + 2 * tight, 7))]
    exits = [{"name": f"out{i}", "kind": "Exit"} for i in range(rng.choice([1, 1, 2]))]
    components = sources + stations + exits
    links = []
    branches = {spec["name"]: [] for spec in components}  # (next component, target) of each link
    walking = rng.choice([0, 0, 0.1] if tight else [0, 0.3, 0.6])

    for a, b in connections(rng, sources, stations, exits, tight):
        direct = [a["name"], b["name"]]
        paths = []
        if direct in links or rng.random() < walking:
            paths = row_of_paths(rng, len(components), is_limited(b))
        components += paths
        names = [spec["name"] for spec in (a, *paths, b)]
        links += [names[i : i + 2] for i in range(len(names) - 1)]
        branches[a["name"]].append((names[1], b["name"]))

    rng.shuffle(links)
    for spec in sources + stations:
        if len(branches[spec["name"]]) > 1 and (fork := route(rng, spec, branches, stations)):
            spec["route"] = fork
    return {"components": components, "links": links}


def connections(rng, sources, stations, exits, tight):
    """Pairs that put every station on a way from a source to an exit, then a few more."""
    pairs = []

    def join(a, b):
        if (a, b) not in pairs:
            pairs.append((a, b))

    for i, spec in enumerate(stations):
        join(rng.choice((sources + stations[:i])[-3:]), spec)
        join(spec, rng.choice((stations[i + 1 :] + exits)[:2]))
    for spec in sources:
        join(spec, rng.choice(stations[:3]))
    for spec in exits:
        join(stations[-1], spec)
    for _ in range(rng.randint(2, 8) if tight else rng.randint(0, 3)):
        pairs.append((rng.choice(sources + stations * 3), rng.choice(stations * 3 + exits)))
    return pairs


def is_limited(spec):
    return (spec.get("servers") or spec.get("capacity")) is not None


def arrivals(rng, name):
    pattern = rng.choice(
        [
            {"counts": [rng.randint(0, 6) for _ in range(rng.randint(1, 3))], "block": 8},
            {"at": sorted(rng.randint(0, 12) for _ in range(rng.randint(1, 10)))},
            {"at": sorted(rng.randint(0, 30) / 10 for _ in range(rng.randint(1, 10)))},
            {
                "every": rng.choice([0.1, 0.5, 1, 1, 2]),
                "first": rng.choice([None, 0, 3]),
                "count": rng.randint(1, 12),
            },
        ]
    )
    when_full = rng.choice(["wait", "wait", "wait", "lose"])
    return {"name": name, "kind": "Arrivals", **pattern, "when_full": when_full}


def station(rng, name, tight):
    kind = rng.choice(["Queue", "Process"] * 3 + ([] if tight else ["Entry"]))
    places = rng.choice([1, 1, 2, 2, 3] + ([] if tight else [None] * 4))
    spec = {"name": name, "kind": kind}
    if kind == "Entry":
        return spec | {"when_full": rng.choice(["wait", "lose"])}
    spec["pull"] = rng.choice(["oldest", "oldest", "first"])
    if kind == "Queue":
        return spec | {"capacity": places, "transit": rng.choice([0, 0, 0, 1, 2])}
    by_entity = {"by_entity": [rng.choice([0, 0.3, 1, 2, 3, 5]) for _ in range(5)]}
    time = rng.choice([0, 1, 1, 2, 3, by_entity, by_entity])
    return spec | {"servers": places, "time": time}


def row_of_paths(rng, number, to_limited_target):
    paths = []
    for i in range(rng.choice([1, 1, 2, 3])):
        spec = {"name": f"p{number + i}", "kind": "Path", "speed": rng.choice([1, 2, 2, 4])}
        spec |= rng.choice([{"length": rng.randint(1, 4)}] * 4 + [{"start": [1, 1], "end": [3, 2]}])
        spec["spacing"] = rng.choice([0, 1, 1, 2, 3])
        if rng.random() < 0.4:
            spec["step"] = rng.choice([0.5, 1, 1])
        elif paths and not to_limited_target:
            spec["spacing"] = 0  # the opening of such a gap has no set order among ties
        paths.append(spec)
    return paths


def route(rng, spec, branches, stations):
    nexts, targets = zip(*branches[spec["name"]], strict=True)
    names = [
        rng.choice([onward, target]) if targets.count(target) == 1 else onward
        for onward, target in zip(nexts, targets, strict=True)
    ]
    clear_names = [name for name in names if targets.count(name) <= 1]

    def shares():
        quarters = [rng.randrange(len(names)) for _ in range(4)]
        return [quarters.count(i) / 4 for i in range(len(names))]

    match rng.choice(["default", "default", "shares", "shares", "first", "shortest", "choose"]):
        case "shares" if "counts" in spec and rng.random() < 0.5:
            return {"shares": [shares() for _ in spec["counts"]]}
        case "shares":
            return {"shares": shares()}
        case "first":
            return {"first_open": True}
        case "shortest":
            others = [other["name"] for other in stations if other["name"] not in targets]
            counted = [name for name in clear_names if others and rng.random() < 0.5]
            return {"shortest": {name: [rng.choice(others)] for name in counted}}
        case "choose":
            return {"choose": rng.choices(clear_names, k=5)}
    return None
