"""The bottleneck is whatever it helps most to speed up, so try each in turn and see."""

import random

import flowmodel as fm
from flowmodel.analysis.bottleneck import Bottleneck
from flowmodel.analysis.sample import Sample
from tests.shorthand import through

STATIONS = "abcd"


def random_line(seed, faster=None):
    """Four stations with mixed loads, buffers, servers and breakdowns."""
    rng, stops = random.Random(seed), []
    for name in STATIONS:
        servers, load = rng.choice([1, 1, 2, 3]), rng.uniform(0.3, 1.15)
        failures = rng.choice([None, None, fm.Failures(fm.Exponential(mean=40), 10)])
        mean = load * servers * (0.8 if failures else 1) * (0.8 if name == faster else 1)
        stops += [
            fm.Queue(f"before {name}", capacity=rng.choice([1, 3, 10, 10])),
            fm.Process(name, fm.Erlang(mean=mean, k=2), servers=servers, failures=failures),
        ]
    return through(fm.Queue("backlog"), *stops, at=fm.Every(fm.Exponential(mean=1)))


def run(seed, faster=None):
    return random_line(seed, faster).run(until=2000, seed=seed, record=False)


def trial(lines):
    """For each line in which something is named: the names, and the best station to speed up."""
    for seed in range(lines):
        if names := Bottleneck(Sample.of_run(run(seed))).names:
            yield names, min(STATIONS, key=lambda name: run(seed, name).system.mean_count)


def test_speeding_up_what_is_named_helps_most():
    found = list(trial(15))
    assert len(found) >= 12
    # A guess would be right in a quarter of the lines.
    assert sum(names[0] == best for names, best in found) >= 2 / 3 * len(found)


if __name__ == "__main__":
    found = list(trial(100))
    print(f"Something is named in {len(found)} of 100 lines.")
    print(f"Ties: {sum(len(names) > 1 for names, _ in found)}.")
    print(f"The best station is among those named in {sum(best in n for n, best in found)}.")
    print(f"It is named first in {sum(names[0] == best for names, best in found)}.")
