"""A job shop with three carriers, in flowmodel and in SimPy, and floors of two sizes."""

import math
import random
from collections.abc import Generator
from statistics import fmean
from typing import Any

import simpy

import flowmodel as fm
from benchmarks.speed.race import Race
from benchmarks.speed.timing import in_turn, ratio, seconds, typical

Steps = Generator[simpy.Event, Any, Any]

MINUTES, GAP, SPEED, HANDLING, CARRIERS = 30_000, 6, 60, 0.5, 3
#: The two halls are joined by one aisle, which holds one carrier.
WEST = {"dock": (0, 0), "saw": (0, 40), "west": (25, 20)}
EAST = {"east": (65, 20), "lathe": (90, 45), "mill": (100, 20), "drill": (90, -5)}
NODES = WEST | EAST
WORK = {"saw": 4, "lathe": 6, "mill": 7, "drill": 4}
JOBS = [("saw", "lathe", "drill"), ("mill", "drill"), ("saw", "mill")]
MIX = [0.4, 0.3, 0.3]


def job_shop(seed: int) -> tuple[float, ...]:
    ways = [fm.Way("west", "east", capacity=1, name="aisle")]
    ways += [fm.Way("west" if node in WEST else "east", node) for node in ("dock", *WORK)]
    carriers = fm.Pool("carriers", CARRIERS, speed=SPEED, home="dock")
    route = fm.Itinerary("stops", then="shipped")
    haul = fm.Move("haul", needs={carriers: 1}, load=HANDLING, unload=HANDLING, route=route)
    stops = {tuple(f"{m} queue" for m in job): share for job, share in zip(JOBS, MIX, strict=True)}
    gaps, attributes = fm.Every(fm.Exponential(GAP)), {"stops": fm.Pick(stops)}
    result = fm.Model(
        fm.Arrivals("jobs", gaps, attributes=attributes, at="dock")
        >> haul
        >> fm.Exit("shipped", at="dock"),
        *(
            haul
            >> fm.Queue(f"{machine} queue")
            >> fm.Process(machine, fm.Exponential(mean), at=machine)
            >> fm.Queue(f"{machine} rack")
            >> haul
            for machine, mean in WORK.items()
        ),
        floor=fm.Floor(NODES, ways),
    ).run(MINUTES, seed=seed)
    fleet, aisle = result["carriers"], result["aisle"]
    return result.system.mean_residence, fleet.utilization, fleet.distance, aisle.utilization


def job_shop_in_simpy(seed: int) -> tuple[float, ...]:
    """A Resource queues the calls, and whoever is served takes the nearest free carrier."""
    env, rng = simpy.Environment(), random.Random(seed)
    machines = {name: simpy.Resource(env) for name in WORK}
    calls, aisle = simpy.Resource(env, CARRIERS), simpy.Resource(env)
    where, free = ["dock"] * CARRIERS, set(range(CARRIERS))
    residences, totals = [], {"carrying": 0.0, "distance": 0.0, "aisle": 0.0}
    spoke = {n: math.dist(at, NODES["west" if n in WEST else "east"]) for n, at in NODES.items()}
    across = math.dist(NODES["west"], NODES["east"])
    crosses = {(a, b): (a in WEST) != (b in WEST) for a in NODES for b in NODES}
    far = {(a, b): (a != b) * (spoke[a] + spoke[b]) + across * x for (a, b), x in crosses.items()}

    def drive(start: str, end: str) -> Steps:
        if crosses[start, end]:
            yield env.timeout(spoke[start] / SPEED)
            with aisle.request() as turn:
                yield turn
                yield env.timeout(across / SPEED)
            totals["aisle"] += across / SPEED
            yield env.timeout(spoke[end] / SPEED)
        elif start != end:
            yield env.timeout(far[start, end] / SPEED)
        totals["distance"] += far[start, end]

    def carry(start: str, end: str) -> Steps:
        with calls.request() as turn:
            yield turn
            carrier = min(free, key=lambda number: far[where[number], start])
            free.remove(carrier)
            yield from drive(where[carrier], start)
            yield env.timeout(HANDLING)
            yield from drive(start, end)
            yield env.timeout(HANDLING)
            totals["carrying"] += 2 * HANDLING + far[start, end] / SPEED
            where[carrier] = end
            free.add(carrier)

    def job() -> Steps:
        arrived, here = env.now, "dock"
        for stop in rng.choices(JOBS, MIX)[0]:
            yield from carry(here, stop)
            with machines[stop].request() as turn:
                yield turn
                yield env.timeout(rng.expovariate(1 / WORK[stop]))
            here = stop
        yield from carry(here, "dock")
        residences.append(env.now - arrived)

    def source() -> Steps:
        while True:
            yield env.timeout(rng.expovariate(1 / GAP))
            env.process(job())

    env.process(source())
    env.run(MINUTES)
    carrying = totals["carrying"] / CARRIERS / MINUTES
    return fmean(residences), carrying, totals["distance"], totals["aisle"] / MINUTES


RACES = {"Job shop with three carriers and a narrow aisle": Race(job_shop, job_shop_in_simpy)}

LOADS = 20_000


def warehouse(columns: int, rows: int, vehicles: int) -> fm.Model:
    """A grid of ways. Loads go between stations picked at random, one for every ten nodes."""
    nodes = {f"{x},{y}": (10 * x, 10 * y) for x in range(columns) for y in range(rows)}
    ways = [fm.Way(f"{x},{y}", f"{x + 1},{y}") for x in range(columns - 1) for y in range(rows)]
    ways += [fm.Way(f"{x},{y}", f"{x},{y + 1}") for x in range(columns) for y in range(rows - 1)]
    stations = random.Random(1).sample(list(nodes), max(len(nodes) // 10, 10))
    starts, ends = stations[::2], stations[1::2]
    fleet = fm.Pool("fleet", vehicles, speed=10, home=stations[0])
    route = fm.Shares([1 / len(ends)] * len(ends))
    haul = fm.Move("haul", needs={fleet: 1}, load=1, unload=1, route=route)
    # A loaded trip covers about a third of the floor's width and depth, so half the fleet is busy.
    gap = 2 * (2 + 2 * (columns + rows) / 3) / vehicles * len(starts)
    pattern = fm.Every(fm.Exponential(gap), count=LOADS // len(starts))
    return fm.Model(
        [fm.Arrivals(f"from {node}", pattern, at=node) for node in starts]
        >> haul
        >> [fm.Exit(f"to {node}", at=node) for node in ends],
        floor=fm.Floor(nodes, ways),
    )


def cost_of_a_trip() -> list[str]:
    """Both floors carry as many loads. Each is new, so no course is left from an earlier run."""

    def timed(*size: int) -> float:
        model = warehouse(*size)
        return seconds(lambda: model.run(seed=1).system)

    timed(5, 4, 3)
    smaller, larger = in_turn([lambda _: timed(5, 4, 3), lambda _: timed(50, 40, 200)], 3)
    sizes = "20 and 3 to 2,000 and 200"
    return [sizes, "1×", typical(smaller), typical(larger), ratio(larger, smaller)]
