"""Queues whose long-run figures have formulas."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import flowmodel as fm
from benchmarks.validation import theory
from benchmarks.validation.rows import Estimate, Match, Rows
from flowmodel.study.replications import Replications

RUNS, CUSTOMERS, WARMUP_CUSTOMERS = 30, 6000, 300


def poisson(rate: float, **options: Any) -> fm.Arrivals:
    return fm.Arrivals("door", fm.Every(fm.Exponential(mean=1 / rate)), **options)


def one_queue(door: fm.Arrivals, time: Any, servers: int = 1, **queue: Any) -> fm.Model:
    desk = fm.Process("desk", time, servers=servers)
    return fm.Model(door >> fm.Queue("line", **queue) >> desk >> fm.Exit("out"))


def long_runs(model: fm.Model, rate: float, seed: int, **options: Any) -> Replications:
    """Replications that each see about ``CUSTOMERS`` after the warm-up."""
    warmup, until = WARMUP_CUSTOMERS / rate, (WARMUP_CUSTOMERS + CUSTOMERS) / rate
    return model.replicate(RUNS, until=until, warmup=warmup, seed=seed, **options)


def mm1(seed: int) -> Rows:
    """M/M/1: its formulas

    Arrival rate 0.7, service rate 1. Residence is exponential with rate 0.3.
    """
    load = 0.7
    runs, stay = long_runs(one_queue(poisson(load), fm.Exponential(1)), load, seed), 1 / (1 - load)
    return [
        Estimate.of("Mean residence", stay, runs.interval("system", "mean_residence")),
        Estimate.of("Mean queue length", load**2 * stay, runs.interval("line", "mean_count")),
        Estimate.of("Utilization", load, runs.interval("desk", "utilization")),
        Estimate.of("90th percentile of residence", stay * math.log(10), runs.percentile(90)),
        Estimate.of("Share within 5", 1 - math.exp(-5 / stay), runs.share_within(5)),
    ]


def mmc(seed: int) -> Rows:
    """M/M/c: Erlang C

    Three servers of rate 1, arrival rate 2.1. Expected values are from Erlang's C formula.
    """
    rate, servers = 2.1, 3
    runs = long_runs(one_queue(poisson(rate), fm.Exponential(1), servers), rate, seed)
    at_once = 1 - theory.erlang_c(servers, rate)
    return [
        Estimate.of("Share served at once", at_once, runs.share_within(0, of="wait")),
        Estimate.of(
            "Mean wait", theory.mmc_wait(rate, 1, servers), runs.interval("line", "mean_wait")
        ),
        Estimate.of("Utilization", rate / servers, runs.interval("desk", "utilization")),
    ]


def share_lost(result: fm.Result) -> float:
    return result.system.lost / result.system.entered


def mmck(seed: int) -> Rows:
    """M/M/c/K: Markov chain

    Two servers of rate 1, three waiting places, arrival rate 2.4. Those that find it full are
    lost. Expected values are from the birth-death chain.
    """
    rate, servers, places = 2.4, 2, 3
    model = one_queue(poisson(rate, when_full="lose"), fm.Exponential(1), servers, capacity=places)
    runs = long_runs(model, rate, seed, measures={"share lost": share_lost}, record=False)
    chances = theory.birth_death(rate, lambda count: min(count, servers), servers + places)
    count = chances @ np.arange(len(chances))
    stay = count / (rate * (1 - chances[-1]))
    return [
        Estimate.of("Share lost", chances[-1], runs.interval("share lost")),
        Estimate.of("Mean count", count, runs.interval("system", "mean_count")),
        Estimate.of("Mean residence", stay, runs.interval("system", "mean_residence")),
    ]


def mg1(seed: int) -> Rows:
    """M/G/1: Pollaczek-Khinchine

    Arrival rate 0.6, mean service 1, all on the same seeds. Expected values are from the
    Pollaczek-Khinchine formula.
    """
    rate, rows = 0.6, Rows()
    for name, time, variance in (
        ("constant", 1, 0),
        ("Triangular(0, 0.5, 2.5)", fm.Triangular(0, 0.5, 2.5), (0.5**2 + 2.5**2 - 0.5 * 2.5) / 18),
        ("log-normal, sd 1.2", fm.LogNormal(mean=1, sd=1.2), 1.2**2),
    ):
        runs = long_runs(one_queue(poisson(rate), time), rate, seed, record=False)
        wait = theory.pollaczek_khinchine(rate, 1, variance)
        rows.append(Estimate.of(f"Mean wait, {name}", wait, runs.interval("line", "mean_wait")))
    return rows


def jackson(seed: int) -> Rows:
    """A network with feedback: Jackson's theorem

    Arrivals of rate 1 come to A. A sends 60% to B and 40% to C; B sends 30% back to A and the rest
    to C; C sends 20% back to itself and the rest out. A and C have one server of rate 2, and B
    has two of rate 0.6. Each station should behave as M/M/c at its rate from the traffic equations.
    """
    stations = {"A": (2.0, 1), "B": (0.6, 2), "C": (2.0, 1)}
    routing = [[0, 0.6, 0.4], [0.3, 0, 0.7], [0, 0, 0.2]]
    lines, out = [fm.Queue(f"{name} line") for name in stations], fm.Exit("out")
    chains = [poisson(1) >> lines[0]]
    for (name, (rate, servers)), line, row in zip(stations.items(), lines, routing, strict=True):
        route = fm.Shares([*row, round(1 - sum(row), 9)])
        desk = fm.Process(name, fm.Exponential(1 / rate), servers=servers, route=route)
        chains.append(line >> desk >> [*lines, out])
    groups = {f"{name} in all": [f"{name} line", name] for name in stations}
    runs = long_runs(fm.Model(*chains, groups=groups), 1, seed)
    counts = {
        name: flow * (theory.mmc_wait(flow, *stations[name]) + 1 / stations[name][0])
        for name, flow in zip(stations, theory.traffic([1, 0, 0], routing), strict=True)
    }
    return [
        *(
            Estimate.of(f"Mean count at {name}", n, runs.interval(f"{name} in all", "mean_count"))
            for name, n in counts.items()
        ),
        Estimate.of(
            "Mean residence", sum(counts.values()), runs.interval("system", "mean_residence")
        ),
    ]


def littles_law(seed: int) -> Rows:
    """Blocking, a Path and rework: Little's law

    In a run that starts and ends empty, the mean count equals throughput times mean residence
    exactly. The model has blocking, a Path and rework. Here the count is read after every event and
    integrated apart from the run's records, for each of five components and the system, in 10 runs.
    """
    line = fm.Queue("line")
    model = fm.Model(
        fm.Arrivals("door", fm.Every(fm.Exponential(1), count=500))
        >> line
        >> fm.Process("cut", fm.Gamma(mean=1.2, sd=1), servers=2)
        >> fm.Path("walk", speed=2, length=1, spacing=0.2)
        >> fm.Queue("shelf", capacity=2)
        >> fm.Process("check", fm.Uniform(0.2, 1), route=fm.Shares([0.2, 0.8]))
        >> [line, fm.Exit("out")]
    )
    names, counted, by_law = ["line", "cut", "walk", "shelf", "check"], [], []
    for run_seed in model.replicate(10, seed=seed, record=False).seeds:
        sim = model.start(seed=run_seed)
        areas, counts, then = np.zeros(len(names)), np.zeros(len(names)), 0.0
        while sim.step():
            areas += counts * (sim.now - then)
            counts, then = np.array([sim[name].count for name in names]), sim.now
        result = sim.result()
        counted += [*(areas / result.end), areas.sum() / result.end]
        by_law += [result[n].throughput * result[n].mean_residence for n in [*names, "system"]]
    return [Match.of("Mean counts", by_law, counted)]
