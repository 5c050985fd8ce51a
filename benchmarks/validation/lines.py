"""Production lines with blocking."""

from __future__ import annotations

import flowmodel as fm
from benchmarks.validation import theory
from benchmarks.validation.queues import RUNS
from benchmarks.validation.rows import Estimate, Rows

STOOL_RUNS, STOOL_WARMUP, STOOL_END = 200, 600, 4200
#: The mean losses of a run, for each range of service times.
STOOL_LOSSES = {(3, 5): 7.3, (3.5, 4.5): 0.88}


def saturated_line(stations: int, buffer: int) -> fm.Model:
    # Parts come faster than any of these lines takes them, so the first is never starved.
    chain = fm.Arrivals("parts", fm.Every(1)) >> fm.Process("station 1", fm.Exponential(1))
    for number in range(2, stations + 1):
        if buffer:
            chain >>= fm.Queue(f"buffer {number}", capacity=buffer)
        chain >>= fm.Process(f"station {number}", fm.Exponential(1))
    return fm.Model(chain >> fm.Exit("out"))


def blocking_lines(seed: int) -> Rows:
    """Lines with blocking: Markov chains

    Stations with Exp(1) service, the first never starved, blocking after service, all on the same
    seeds. Expected values are from each line's Markov chain.
    """
    rows = Rows()
    for label, stations, buffer in (
        ("two stations, no buffer", 2, 0),
        ("three stations, no buffers", 3, 0),
        ("three stations, one place between each", 3, 1),
    ):
        model = saturated_line(stations, buffer)
        runs = model.replicate(RUNS, until=4200, warmup=200, seed=seed, record=False)
        exact = theory.line_throughput(stations, buffer)
        rows.append(
            Estimate.of(f"Throughput, {label}", exact, runs.interval("system", "throughput"))
        )
    return rows


def stool_factory(seed: int) -> Rows:
    """Ciw's stool factory: simulated values

    The model of Ciw's tutorial of that name: an arrival every 4 s, three single servers
    with 3 waiting places each, and arrivals to a full first queue lost. Losses are counted for
    3,600 s after 600 s of warm-up, in 200 runs. No formula gives them: the expected values are
    simulated ones, to two figures. `against_ciw` has the exact check.
    """
    rows = Rows()
    for (low, high), losses in STOOL_LOSSES.items():
        chain = fm.Arrivals("seats", fm.Every(4), when_full="lose")
        for leg in (1, 2, 3):
            chain >>= fm.Queue(f"wait {leg}", capacity=3)
            chain >>= fm.Process(f"leg {leg}", fm.Uniform(low, high))
        runs = fm.Model(chain >> fm.Exit("stools")).replicate(
            STOOL_RUNS, until=STOOL_END, warmup=STOOL_WARMUP, seed=seed, record=False
        )
        label = f"Losses, U({low}, {high}) service"
        rows.append(Estimate.of(label, losses, runs.interval("system", "lost")))
    return rows
