"""Pre-emption, splitting, repair crews, cards and stock."""

from __future__ import annotations

import numpy as np

import flowmodel as fm
from benchmarks.validation import theory
from benchmarks.validation.queues import RUNS, long_runs, one_queue, poisson
from benchmarks.validation.rows import Estimate, Rows


def preemption(seed: int) -> Rows:
    """Pre-emptive priorities: M/G/1 formula

    The three classes of "Priorities" again, but a more urgent job interrupts a less urgent one,
    which later resumes. Expected values are from the formula for pre-emptive resume in M/G/1.
    """
    rates, means = {1: 0.2, 2: 0.3, 3: 0.2}, {1: 0.5, 2: 1, 3: 1.5}
    total = sum(rates.values())
    door = poisson(total, attributes={"class": fm.Pick({k: r / total for k, r in rates.items()})})
    time = fm.By("class", {kind: fm.Exponential(mean) for kind, mean in means.items()})
    model = one_queue(door, time).replace("desk", preempt="resume", priority=lambda e: e["class"])
    runs = long_runs(model, total, seed, by="class")
    stays, waits = (
        runs.interval("system", of, by="class") for of in ("mean_residence", "mean_wait")
    )
    exact = theory.preemptive_residences(list(rates.values()), list(means.values()))
    return [
        *(Estimate.of(f"Mean residence, class {k}", exact[k - 1], stays[k]) for k in rates),
        Estimate.of("Mean wait with interruptions, class 3", exact[2] - means[3], waits[3]),
    ]


def fork_join(seed: int) -> Rows:
    """Fork and join: its formula

    Orders of rate 0.6 split over two single servers of rate 1, each with its own queue, and join
    again. The exact mean residence is (12 - load) / 8 times that of M/M/1.
    """
    load = 0.6
    branches = [fm.Queue(f"{n} line") >> fm.Process(n, fm.Exponential(1)) for n in ("A", "B")]
    model = fm.Model(
        poisson(load) >> fm.Split("fork") >> branches >> fm.Join("join") >> fm.Exit("out")
    )
    runs, stay = long_runs(model, load, seed, record=False), theory.fork_join_residence(load, 1)
    alone = 1 / (1 - load)
    return [
        Estimate.of("Mean residence", stay, runs.interval("system", "mean_residence")),
        Estimate.of("Mean orders inside", load * stay, runs.interval("system", "mean_count")),
        Estimate.of(
            "Mean pieces waiting to join",
            2 * load * (stay - alone),
            runs.interval("join", "mean_count"),
        ),
    ]


def repairmen(seed: int) -> Rows:
    """Machines and repairmen: Markov chain

    Six machines that are never starved fail after Exp(mean 20). Each repair takes Exp(mean 8) and
    one of two mechanics, and a part takes 4. Expected values are from the birth-death chain.
    """
    machines, mechanics, uptime, repair, part = 6, 2, 20, 8, 4
    warmup, length = 200, 4000
    crew = fm.Pool("mechanics", mechanics)
    failures = fm.Failures(fm.Exponential(uptime), fm.Exponential(repair), needs={crew: 1})
    model = fm.Model(
        fm.Arrivals("parts", fm.OnDemand())
        >> fm.Process("machines", part, servers=machines, failures=failures)
        >> fm.Exit("out")
    )
    runs = model.replicate(RUNS, until=warmup + length, warmup=warmup, seed=seed, record=False)
    chances = theory.machines_down(machines, mechanics, uptime, repair)
    down = chances @ np.arange(machines + 1)
    busy = chances @ np.minimum(np.arange(machines + 1), mechanics)
    return [
        Estimate.of("Share down", down / machines, runs.interval("machines", "down")),
        Estimate.of(
            "Mechanics' utilization", busy / mechanics, runs.interval("mechanics", "utilization")
        ),
        Estimate.of("Failures", length * busy / repair, runs.interval("machines", "failures")),
        Estimate.of("Throughput", (machines - down) / part, runs.interval("system", "throughput")),
    ]


def conwip(seed: int) -> Rows:
    """A CONWIP line: mean value analysis

    A part is released whenever one of five cards is free, and holds it through three exponential
    stations with means 1, 1.4 and 0.8. Expected values are from mean value analysis of the closed
    network, which is exact.
    """
    cards, means = 5, [1, 1.4, 0.8]
    chain = fm.Arrivals("parts", fm.OnDemand()) >> fm.Seize("card", {fm.Pool("cards", cards): 1})
    for n, mean in enumerate(means):
        chain = chain >> fm.Queue(f"line {n}") >> fm.Process(f"station {n}", fm.Exponential(mean))
    model = fm.Model(chain >> fm.Exit("out"))
    runs = model.replicate(RUNS, until=4200, warmup=200, seed=seed, record=False)
    throughput, counts = theory.closed_line(means, cards)
    return [
        Estimate.of("Throughput", throughput, runs.interval("system", "throughput")),
        Estimate.of(
            "Mean residence", cards / throughput, runs.interval("system", "mean_residence")
        ),
        Estimate.of(
            "Mean queue at the slowest station",
            counts[1] - throughput * means[1],
            runs.interval("line 1", "mean_count"),
        ),
    ]


def reordering(seed: int) -> Rows:
    """Stock with a reorder point: its formulas

    Poisson demand of rate 2 takes one unit at a time, and waits if there is none. Six units are
    ordered whenever the position falls to 5, and come 3 later. The position is then uniform on 6
    to 11, and the net stock is that less the Poisson demand of one lead time.
    """
    rate, point, quantity, lead_time = 2, 5, 6, 3
    warmup, length = 100, 2000
    stock = fm.Stock("shelf", 11, reorder_at=point, quantity=quantity, lead_time=lead_time)
    model = one_queue(poisson(rate), 0).replace("desk", servers=None, needs={stock: 1})
    runs = model.replicate(RUNS, until=warmup + length, warmup=warmup, seed=seed, record=False)
    level, backlog, filled = theory.reorder_point(rate * lead_time, point, quantity)
    return [
        Estimate.of("Mean level", level, runs.interval("shelf", "mean_level")),
        Estimate.of("Mean backlog", backlog, runs.interval("shelf", "mean_backlog")),
        Estimate.of("Fill rate", filled, runs.interval("shelf", "fill_rate")),
        Estimate.of("Orders", rate * length / quantity, runs.interval("shelf", "orders")),
        Estimate.of("Mean wait", backlog / rate, runs.interval("system", "mean_wait")),
    ]
