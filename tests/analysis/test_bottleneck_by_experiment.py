"""The bottleneck is whatever it helps most to give a quarter more capacity, so try each and see."""

import random

import pytest

import flowmodel as fm
from flowmodel.analysis.bottleneck import Bottleneck
from flowmodel.analysis.sample import Sample
from tests.shorthand import through

POISSON = fm.Every(fm.Exponential(mean=1))


def line(rng, shorter):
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
    return through(fm.Queue("backlog"), *stops, at=POISSON)


def station(name, rng, shorter, capacity=None, **options):
    time = fm.Erlang(mean=rng.uniform(0.3, 1.15) * shorter[name], k=2)
    return fm.Queue(f"before {name}", capacity=capacity) >> fm.Process(name, time, **options)


def ward(rng, shorter):
    """A bed is held through two stations and a rest."""
    size = rng.choice([4, 4, 8, 8, 12])
    return through(
        fm.Queue("lobby"),
        fm.Seize("admit", {fm.Pool("beds", round(size / shorter["beds"])): 1}),
        station("a", rng, shorter),
        fm.Process("rest", size * rng.uniform(0.1, 0.8), servers=None),
        station("b", rng, shorter),
        at=POISSON,
    )


def plant(rng, shorter):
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


def run(kind, seed, relieved=None):
    shorter = {name: 0.8 if name == relieved else 1 for name in LIMITS[kind]}
    return kind(random.Random(seed), shorter).run(until=2000, seed=seed, record=False)


def trial(kind, models):
    """For each model in which something is named: the names, and the best thing to relieve."""
    for seed in range(models):
        if names := Bottleneck(Sample.of_run(run(kind, seed))).names:
            yield names, min(LIMITS[kind], key=lambda n: run(kind, seed, n).system.mean_count)


@pytest.mark.parametrize("kind", LIMITS)
def test_relieving_what_is_named_helps_most(kind):
    found = list(trial(kind, 15))
    assert len(found) >= 12
    # A guess would be right in a quarter or a third of them.
    assert sum(names[0] == best for names, best in found) >= 2 / 3 * len(found)


@pytest.mark.slow
def test_the_best_station_is_named_in_94_lines_of_100():
    assert sum(best in names for names, best in trial(line, 100)) >= 94


if __name__ == "__main__":
    print("Of 100 | Something is named | Ties | The best is among them | It is first")
    for kind in LIMITS:
        found = list(trial(kind, 100))
        rows = [(1, len(names) > 1, best in names, names[0] == best) for names, best in found]
        print(kind.__name__, *map(sum, zip(*rows, strict=True)), sep=" | ", flush=True)
