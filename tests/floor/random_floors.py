"""Random cases for the small-step engine, and the same cases as models."""

import random

import flowmodel as fm
from tests.floor.small_steps import Aisle, Case, Crew, Stage, Stream


def random_aisles(rng, nodes):
    """A ring, so that even one-way aisles join every node, and some short cuts."""
    pairs = list(zip(nodes, [*nodes[1:], nodes[0]], strict=True))
    pairs += [rng.sample(nodes, 2) for _ in range(rng.randint(0, 3))]
    return [
        Aisle(
            *pair,
            length=rng.uniform(1, 5),
            one_way=rng.random() < 0.25,
            limit=rng.choice([None, None, rng.uniform(0.5, 3)]),
            capacity=rng.choice([None, 1, 1, 2]),
        )
        for pair in pairs
    ]


def random_case(seed):
    rng = random.Random(seed)
    nodes = list("abcdef"[: rng.randint(3, 6)])

    def sometimes(low, high, otherwise=None):
        return rng.choice([otherwise, rng.uniform(low, high)])

    crews = {
        name: Crew(
            rng.randint(1, 3),
            rng.uniform(1, 4),
            sometimes(0.3, 3),
            rng.choice(nodes),
            rng.random() < 0.5,
        )
        for name in ("carts", "trucks", "fitters")
    }

    def stage():
        carrier = rng.choice([None, "carts", "carts", "trucks"])
        return Stage(
            carrier,
            priority=rng.randint(0, 1),
            acceleration=None if carrier else sometimes(0.3, 3),
            load=sometimes(0.1, 1, 0),
            unload=sometimes(0.1, 1, 0),
            node=rng.choice(nodes),
            servers=rng.randint(1, 2),
            time=rng.uniform(0.5, 6),
            helper=rng.choice([None, "fitters"]),
        )

    def stream():
        arrivals = sorted((rng.uniform(0, 40), rng.uniform(0.7, 4)) for _ in range(4))
        return Stream(rng.choice(nodes), arrivals, [stage() for _ in range(rng.randint(1, 2))])

    return Case(random_aisles(rng, nodes), crews, [stream() for _ in range(rng.randint(2, 3))])


def floor_of(aisles):
    nodes = sorted({end for aisle in aisles for end in (aisle.a, aisle.b)})
    ways = [
        fm.Way(
            aisle.a,
            aisle.b,
            length=aisle.length,
            one_way=aisle.one_way,
            speed=aisle.limit,
            capacity=aisle.capacity,
            name=f"way {number}",
        )
        for number, aisle in enumerate(aisles)
    ]
    return fm.Floor({name: (n, n * n) for n, name in enumerate(nodes)}, ways)


def model_of(case):
    pools = {name: fm.Pool(name, **vars(crew)) for name, crew in case.crews.items()}
    chains = []
    for s, stream in enumerate(case.streams):
        times, speeds = zip(*stream.arrivals, strict=True)
        own = {"speed": fm.InOrder(speeds)}
        chain = fm.Arrivals(f"in {s}", fm.At(times), attributes=own, at=stream.node)
        for n, stage in enumerate(stream.stages):
            how = {"speed": lambda entity: entity["speed"], "acceleration": stage.acceleration}
            if stage.carrier:
                how = {"needs": {pools[stage.carrier]: 1}, "priority": stage.priority}
            help = (
                {"needs": {pools[stage.helper]: 1}, "priority": stage.priority}
                if stage.helper
                else {}
            )
            chain = (
                chain
                >> fm.Queue(f"queue {s}.{n}")
                >> fm.Move(f"move {s}.{n}", load=stage.load, unload=stage.unload, **how)
                >> fm.Process(
                    f"work {s}.{n}", stage.time, servers=stage.servers, at=stage.node, **help
                )
            )
        chains.append(chain >> fm.Exit(f"out {s}"))
    return fm.Model(*chains, floor=floor_of(case.aisles))
