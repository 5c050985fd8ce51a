"""Priorities, impatience and breakdowns."""

from __future__ import annotations

import numpy as np

import flowmodel as fm
from benchmarks.validation import theory
from benchmarks.validation.queues import RUNS, long_runs, one_queue, poisson, share_lost
from benchmarks.validation.rows import Estimate, Rows
from flowmodel.analysis.interval import Interval


def priorities(seed: int) -> Rows:
    """Priorities: Cobham's formula

    M/M/1 with three classes and no preemption. Arrival rates are 0.2, 0.3 and 0.2, and mean
    services 0.5, 1 and 1.5. Expected values are from Cobham's formula.
    """
    rates, means = {1: 0.2, 2: 0.3, 3: 0.2}, {1: 0.5, 2: 1, 3: 1.5}
    total = sum(rates.values())
    door = poisson(total, attributes={"class": fm.Pick({k: r / total for k, r in rates.items()})})
    time = fm.By("class", {kind: fm.Exponential(mean) for kind, mean in means.items()})
    model = one_queue(door, time, order=lambda entity: entity["class"])
    waits = long_runs(model, total, seed, by="class").interval("line", "mean_wait", by="class")
    exact = theory.cobham(list(rates.values()), list(means.values()))
    return [
        Estimate.of(f"Mean wait, class {kind}", wait, waits[kind])
        for kind, wait in zip(rates, exact, strict=True)
    ]


def abandonment(seed: int) -> Rows:
    """Abandonment: Erlang A

    Erlang A: three servers of rate 1, arrival rate 3.3, and exponential patience with mean 2.
    Expected values are from the birth-death chain.
    """
    rate, servers, patience = 3.3, 3, 2
    model = one_queue(poisson(rate), fm.Exponential(1), servers, patience=fm.Exponential(patience))
    runs = long_runs(model, rate, seed, measures={"share lost": share_lost}, record=False)
    chances = theory.birth_death(
        rate, lambda count: min(count, servers) + max(count - servers, 0) / patience, 200
    )
    waiting = chances @ np.maximum(np.arange(len(chances)) - servers, 0)
    busy = chances @ np.minimum(np.arange(len(chances)), servers)
    return [
        Estimate.of("Share that give up", waiting / patience / rate, runs.interval("share lost")),
        Estimate.of("Mean queue length", waiting, runs.interval("line", "mean_count")),
        Estimate.of("Utilization", busy / servers, runs.interval("desk", "utilization")),
    ]


def breakdowns(seed: int) -> Rows:
    """Breakdowns: availability

    A machine takes 1 per job, fails after Exp(mean 20), and is repaired in U(2, 8). By the clock
    it is down for 5 / (20 + 5) of the time whatever its load, and if never starved it makes one job
    per unit of the rest. By busy time it is down for 5 / 20 of the time that it serves.
    """
    uptime, repair, load = 20, 5, 0.5

    def measured(door: fm.Arrivals, by: str, figure: str) -> Interval:
        failures = fm.Failures(fm.Exponential(uptime), fm.Uniform(repair - 3, repair + 3), by=by)
        model = one_queue(door, 1).replace("desk", failures=failures)
        runs = model.replicate(RUNS, until=4200, warmup=200, seed=seed, record=False)
        return runs.interval("desk", figure)

    available, flood = uptime / (uptime + repair), fm.Arrivals("door", fm.Every(1))
    return [
        Estimate.of(
            "Share down, by the clock, load 0.5",
            1 - available,
            measured(poisson(load), "clock", "down"),
        ),
        Estimate.of("Throughput, never starved", available, measured(flood, "clock", "throughput")),
        Estimate.of(
            "Share down, by busy time, load 0.5",
            load * repair / uptime,
            measured(poisson(load), "busy", "down"),
        ),
    ]
