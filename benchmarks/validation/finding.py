"""How often a report's finding names the part that it helps most to enlarge."""

from __future__ import annotations

import inspect
import random
from collections.abc import Callable
from functools import reduce
from operator import rshift
from typing import Any

import flowmodel as fm
from benchmarks.validation.rows import Bar, Rows
from flowmodel.analysis.advice.bottleneck import Bottleneck

#: For each part of a model, what its time for each job is multiplied by.
Factors = dict[str, float]
Kind = Callable[[random.Random, Factors], fm.Model]

MODELS = 100
#: The finding's rules were chosen with the models before this one, and 1,000 to 1,399, in view.
FIRST_SEED = 100
POISSON = fm.Every(fm.Exponential(mean=1))


def _through(*stops: Any) -> fm.Model:
    return fm.Model(reduce(rshift, [fm.Arrivals("in", POISSON), *stops, fm.Exit("out")]))


def line(rng: random.Random, shorter: Factors) -> fm.Model:
    """Four stations with mixed loads, buffers, servers and breakdowns."""
    stops = []
    for name in "abcd":
        servers, load = rng.choice([1, 1, 2, 3]), rng.uniform(0.3, 1.15)
        failures = rng.choice([None, None, fm.Failures(fm.Exponential(mean=40), 10)])
        mean = load * servers * (0.8 if failures else 1) * shorter[name]
        stops += [
            fm.Queue(f"before {name}", capacity=rng.choice([1, 3, 10, 10])),
            fm.Process(name, fm.Erlang(mean=mean, k=2), servers=servers, failures=failures),
        ]
    return _through(fm.Queue("backlog"), *stops)


def station(
    name: str, rng: random.Random, shorter: Factors, capacity: int | None = None, **options: Any
) -> Any:
    time = fm.Erlang(mean=rng.uniform(0.3, 1.15) * shorter[name], k=2)
    return fm.Queue(f"before {name}", capacity=capacity) >> fm.Process(name, time, **options)


def ward(rng: random.Random, shorter: Factors) -> fm.Model:
    """A bed is held through two stations and a rest."""
    size = rng.choice([4, 4, 8, 8, 12])
    return _through(
        fm.Queue("lobby"),
        fm.Seize("admit", {fm.Pool("beds", round(size / shorter["beds"])): 1}),
        station("a", rng, shorter),
        fm.Process("rest", size * rng.uniform(0.1, 0.8), servers=None),
        station("b", rng, shorter),
    )


def plant(rng: random.Random, shorter: Factors) -> fm.Model:
    """Trucks take parts through an aisle for one to a machine, and come back empty."""
    size, lane = rng.choice([4, 8]), rng.uniform(0.15, 0.58)
    trip, lane = max(size * rng.uniform(0.2, 0.55), lane + 0.01), lane * shorter["aisle"]
    aisle = fm.Way("B", "C", length=lane, capacity=1, name="aisle")
    trucks = fm.Pool("trucks", round(size / shorter["trucks"]), speed=1, home="A")
    return fm.Model(
        fm.Arrivals("in", POISSON)
        >> fm.Queue("bay", at="A")
        >> fm.Move("haul", needs={trucks: 1})
        >> station("a", rng, shorter, rng.choice([2, 5, None]), at="C")
        >> fm.Exit("out"),
        floor=fm.Floor(
            {"A": (0, 0), "B": (1, 0), "C": (2, 0)}, [fm.Way("A", "B", length=trip - lane), aisle]
        ),
    )


LIMITS = {line: "abcd", ward: ["beds", "a", "b"], plant: ["trucks", "aisle", "a"]}
#: In how many of each kind's models the finding must be right.
REQUIRED = {line: 80, ward: 75, plant: 65}


def run(kind: Kind, seed: int, enlarged: str | None = None) -> fm.Result:
    shorter = {name: 0.8 if name == enlarged else 1 for name in LIMITS[kind]}
    return kind(random.Random(seed), shorter).run(until=2000, seed=seed, record=False)


def helps_most(kind: Kind, seed: int) -> str:
    return min(LIMITS[kind], key=lambda name: run(kind, seed, name).waits_by_cause()["time"].sum())


def times_right(kind: Kind, models: int, first: int = FIRST_SEED) -> int:
    seeds = range(first, first + models)
    return sum(Bottleneck(run(kind, s).scenarios[""]).name == helps_most(kind, s) for s in seeds)


def finding(_: int) -> Rows:
    """How often a report's finding names what helps most

    The finding reads one run, and names one part. Each part of a random model is then given a
    quarter more capacity in turn, on the same seed, to see which leaves the least waiting. A guess
    would be right for a quarter of the lines, and a third of the rest. The models have the seeds
    100 to 199, and the finding's rules were worked out on others.
    """
    rows: Rows = []
    for kind, least in REQUIRED.items():
        label, right = inspect.getdoc(kind).removesuffix("."), times_right(kind, MODELS)
        rows.append(Bar(label, f"{least} of {MODELS}", f"{right} of {MODELS}", right >= least))
    return rows


def more_lines(_: int) -> Rows:
    """The finding on more lines

    A hundred models measure a share only to ±7 points. These are further lines of four stations,
    with the seeds 2,000 to 2,299, on which no rule was worked out either.
    """
    right, least = times_right(line, 3 * MODELS, 2000), 3 * REQUIRED[line]
    return [Bar("Names what helps most", f"{least} of 300", f"{right} of 300", right >= least)]
