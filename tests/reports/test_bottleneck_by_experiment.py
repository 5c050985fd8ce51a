"""The bottleneck is whatever it helps most to speed up, so try each in turn and see."""

import random

import flowmodel as fm
from flowmodel.reports.bottleneck import Bottleneck
from flowmodel.reports.sample import Sample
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


def gain_of_the_named(seed):
    """What speeding up the first one named gains, as a share of the best gain; None if none is."""
    result = run(seed)
    names = Bottleneck(Sample(result)).names
    before = result.system.mean_count
    gains = {name: before - run(seed, name).system.mean_count for name in STATIONS}
    return gains[names[0]] / max(gains.values()) if names else None


def test_speeding_up_what_is_named_helps_most():
    gains = [gain for seed in range(20) if (gain := gain_of_the_named(seed)) is not None]
    assert len(gains) >= 15
    # A guess would pick the best of four in a quarter of the lines.
    assert sum(gain == 1 for gain in gains) >= 0.8 * len(gains)
