"""Machines that are maintained or tended, and a start from a census."""

from __future__ import annotations

import numpy as np
from scipy import stats

import flowmodel as fm
from benchmarks.validation import from_logs, theory
from benchmarks.validation.queues import RUNS, poisson
from benchmarks.validation.rows import Estimate, Rows


def never_starved(machine: fm.Process) -> fm.Model:
    return fm.Model(fm.Arrivals("parts", fm.OnDemand()) >> machine >> fm.Exit("out"))


def renewal(seed: int, renews: bool = True) -> Rows:
    """Maintenance of a Weibull machine: the renewal formula

    The machine fails after Weibull(2.5, 100) of work, and a repair of 30 makes it as good as new.
    So does maintenance of 5 after every 80 of work. Each 80 of work then has M(80) failures on
    average, where M is the renewal function.
    """
    job, every, service, repair, length = 10, 80, 5, 30, 20_000
    machine = fm.Process(
        "machine",
        job,
        failures=fm.Failures(fm.Weibull(2.5, 100), repair, by="busy"),
        maintenance=fm.Maintenance(every, service, by="busy", renews=renews),
    )
    runs = never_starved(machine).replicate(RUNS, until=500 + length, warmup=500, seed=seed)
    failures = theory.renewals(stats.weibull_min(2.5, scale=100).cdf, every)
    cycle = every + service + repair * failures
    return [
        Estimate.of("Share down", 1 - every / cycle, runs.interval("machine", "down")),
        Estimate.of("Throughput", every / job / cycle, runs.interval("system", "throughput")),
    ]


def tended_machines(seed: int) -> Rows:
    """Tended machines: the machine-interference formula

    One operator loads five machines, each in Exp(mean 2), and each then runs alone for U(5, 15).
    The formula holds whatever the distribution of the runs.
    """
    machines, load, run, operator = 5, 2, 10, fm.Pool("operator", 1)
    tended = fm.Process(
        "machines",
        fm.Uniform(5, 15),
        servers=machines,
        load=fm.Exponential(load),
        operator={operator: 1},
    )
    runs = never_starved(tended).replicate(RUNS, until=3200, warmup=200, seed=seed, record=False)
    busy = 1 - theory.machines_down(machines, 1, run, load)[0]
    return [
        Estimate.of("Operator's utilization", busy, runs.interval("operator", "utilization")),
        Estimate.of("Throughput", busy / load, runs.interval("system", "throughput")),
    ]


def census_start(seed: int, from_census: bool = True) -> Rows:
    """No warm-up after a census: Erlang C and Little's law

    An M/M/2 desk admits to a ward with lognormal stays. One long run is read as a log, and each of
    100 censuses of it starts a short run. Its counts should be the long-run ones from the outset.
    """
    rate, admit, stay, apart, period = 0.1, 15, 100, 600, 40
    chain = (
        poisson(rate)
        >> fm.Queue("desk queue")
        >> fm.Process("desk", fm.Exponential(admit), servers=2)
        >> fm.Queue("ward queue")
        >> fm.Process("ward", fm.LogNormal(stay, 30), servers=None)
        >> fm.Exit("out")
    )
    log = from_logs.logged(fm.Model(chain, **from_logs.CLOCK), seed, until=102 * apart)
    counts = []
    for i in range(100):
        initial = log.census_at((i + 2) * apart) if from_census else {}
        run = fm.Model(chain, initial=initial, time_unit="min").run(
            3 * period, seed=1000 * seed + i
        )
        counts.append(
            [run.by_period(period, name)["mean_count"] for name in ("desk queue", "ward")]
        )
    expected = {"Queue": rate * theory.mmc_wait(rate, 1 / admit, 2), "Ward": rate * stay}
    return [
        Estimate.from_values(f"{name}, period {i + 1}", count, np.array(counts)[:, place, i])
        for place, (name, count) in enumerate(expected.items())
        for i in range(3)
    ]
