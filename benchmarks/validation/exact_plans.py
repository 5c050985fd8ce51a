"""Exact answers to questions of staffing and design. Nothing here uses flowmodel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import count, product

import numpy as np


def service_level(servers: int, load: float, within: float) -> float:
    """The share in M/M/c who wait at most ``within`` mean service times, by Erlang C."""
    if servers <= load:
        return 0.0
    lost = 1.0  # Erlang B by its recursion, since factorials overflow at these sizes.
    for size in range(1, servers + 1):
        lost = load * lost / (size + load * lost)
    waiting = lost / (1 - load / servers * (1 - lost))
    return 1 - waiting * math.exp(-(servers - load) * within)


def agents(load: float, within: float, share: float) -> int:
    return next(size for size in count(1) if service_level(size, load, within) >= share)


def throughput(rates: Sequence[float], buffers: tuple[int, int]) -> float:
    """Three exponential stations, the first never starved, each blocking after service."""
    # A state counts the parts that station 1 has finished and station 2 has not, and the same
    # for stations 2 and 3. A part that blocks station 2 takes the place of one before it.
    first_full, second_full = buffers[0] + 2, buffers[1] + 2
    states = [
        (a, b)
        for a, b in product(range(first_full + 1), range(second_full + 1))
        if a + (b == second_full) <= first_full
    ]
    number = {state: index for index, state in enumerate(states)}
    balance = np.zeros((len(states), len(states)))
    for (a, b), index in number.items():
        for working, after, rate in (
            (a + (b == second_full) < first_full, (a + 1, b), rates[0]),
            (a > 0 and b < second_full, (a - 1, b + 1), rates[1]),
            (b > 0, (a, b - 1), rates[2]),
        ):
            if working:
                balance[number[after], index] += rate
                balance[index, index] -= rate
    balance[0] = 1
    chances = np.linalg.solve(balance, np.eye(len(states))[0])
    return float(rates[2] * sum(chances[index] for (_, b), index in number.items() if b))
