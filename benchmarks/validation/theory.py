"""Exact values, from formulas and Markov chains. Nothing here uses flowmodel."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.linalg import expm
from scipy.stats import poisson


def erlang_c(servers: int, load: float) -> float:
    """The chance of having to wait in M/M/c."""
    busy = load**servers / math.factorial(servers) / (1 - load / servers)
    return busy / (busy + sum(load**k / math.factorial(k) for k in range(servers)))


def mmc_wait(arrival: float, service: float, servers: int) -> float:
    return erlang_c(servers, arrival / service) / (servers * service - arrival)


def pollaczek_khinchine(arrival: float, mean: float, variance: float) -> float:
    """The mean wait in M/G/1."""
    return arrival * (variance + mean**2) / (2 * (1 - arrival * mean))


def cobham(arrivals: Sequence[float], means: Sequence[float]) -> list[float]:
    """Each class's mean wait in M/M/1 with priorities and no preemption, the most urgent first."""
    loads = np.multiply(arrivals, means)
    residual, ahead = loads @ means, np.cumsum(loads)
    return list(residual / ((1 - ahead + loads) * (1 - ahead)))


def preemptive_residences(arrivals: Sequence[float], means: Sequence[float]) -> list[float]:
    """Each class's mean residence in M/M/1 with pre-emptive resume, the most urgent first."""
    loads = np.multiply(arrivals, means)
    residual, ahead = np.cumsum(loads * means), np.cumsum(loads)
    return list((means + residual / (1 - ahead)) / (1 - ahead + loads))


def fork_join_residence(arrival: float, service: float) -> float:
    """The mean over two M/M/1 branches that share their arrivals (Nelson and Tantawi, 1988)."""
    return (12 - arrival / service) / 8 / (service - arrival)


def machines_down(machines: int, mechanics: int, uptime: float, repair: float) -> np.ndarray:
    """The long-run chance of each number down. The chain needs only the ratio of its two rates."""
    return birth_death(
        1, lambda down: min(down, mechanics) / repair * uptime / (machines - down + 1), machines
    )


def renewals(cdf: Callable[[np.ndarray], np.ndarray], time: float, steps: int = 2000) -> float:
    """The renewal function M(t) = F(t) + ∫ M(t - x) dF(x), by the trapezoid rule."""
    below, found = cdf(np.linspace(0, time, steps + 1)), np.zeros(steps + 1)
    chances = np.diff(below)
    for i in range(1, steps + 1):
        midway = (found[i:0:-1] + found[i - 1 :: -1]) / 2
        found[i] = (below[i] + chances[:i] @ midway) / (1 - chances[0] / 2)
    return float(found[-1])


def closed_line(means: Sequence[float], parts: int) -> tuple[float, np.ndarray]:
    """Mean value analysis of single servers in a ring: throughput, and the count at each."""
    throughput, counts = 0.0, np.zeros(len(means))
    for inside in range(1, parts + 1):
        stays = np.multiply(means, 1 + counts)
        throughput = inside / stays.sum()
        counts = throughput * stays
    return throughput, counts


def reorder_point(lead_demand: float, point: int, quantity: int) -> tuple[float, float, float]:
    """Mean level, mean backlog and fill rate of an (r, Q) policy under Poisson demand."""
    demands = np.arange(20 * math.ceil(lead_demand) + 20)
    net = np.arange(point + 1, point + quantity + 1)[:, None] - demands
    chances = poisson.pmf(demands, lead_demand) / quantity
    level, backlog, filled = ((x * chances).sum() for x in (net.clip(0), (-net).clip(0), net > 0))
    return level, backlog, filled


def traffic(outside: Sequence[float], routing: Sequence[Sequence[float]]) -> np.ndarray:
    """Each station's total arrival rate in a Jackson network."""
    return np.linalg.solve(np.eye(len(outside)) - np.transpose(routing), outside)


def birth_death(arrival: float, departure: Callable[[int], float], most: int) -> np.ndarray:
    """The long-run chance of each count from 0 to ``most``."""
    weights = np.cumprod([1, *(arrival / departure(count) for count in range(1, most + 1))])
    return weights / weights.sum()


def mean_count_from_empty(arrival: float, service: float, most: int, until: float) -> float:
    """The expected time-average count in M/M/1/K, from an empty start up to ``until``."""
    size = most + 1
    rates = np.diag([arrival] * most, 1) + np.diag([service] * most, -1)
    # A last column of rewards makes the exponential integrate the count over time.
    extended = np.zeros((size + 1, size + 1))
    extended[:size, :size] = rates - np.diag(rates.sum(axis=1))
    extended[:size, size] = range(size)
    return float(expm(extended * until)[0, size] / until)


#: For each gap in a line, the parts that are done before it and not yet done after it.
Gaps = tuple[int, ...]


def line_throughput(stations: int, buffer: int) -> float:
    """Exp(1) stations in a row, the first never starved, each blocking after service."""
    # A gap holds its buffer, the part in the next station, and one that blocks its own station.
    full = buffer + 2

    def working(gaps: Gaps) -> Iterator[int]:
        for station in range(stations):
            starved = station > 0 and gaps[station - 1] == 0
            if not (starved or _blocked(gaps, station, full)):
                yield station

    def after(gaps: Gaps, station: int) -> Gaps:
        return tuple(n + (gap == station) - (gap == station - 1) for gap, n in enumerate(gaps))

    states, moves = [(0,) * (stations - 1)], []
    for state in states:
        for following in (after(state, station) for station in working(state)):
            if following not in states:
                states.append(following)
            moves.append((states.index(state), states.index(following)))
    chances = _stationary(len(states), moves)
    return float(sum(p for p, s in zip(chances, states, strict=True) if stations - 1 in working(s)))


def _blocked(gaps: Gaps, station: int, full: int) -> bool:
    """A blocked station's part counts in the gap after it, but takes a place of the one before."""
    return station < len(gaps) and gaps[station] == full - _blocked(gaps, station + 1, full)


def _stationary(size: int, moves: Sequence[tuple[int, int]]) -> np.ndarray:
    """Of a chain in which every move has rate 1."""
    balance = np.zeros((size, size))
    for before, after in moves:
        balance[after, before] += 1
        balance[before, before] -= 1
    balance[0] = 1
    return np.linalg.solve(balance, np.eye(size)[0])
