"""Smooth Paths by brute force: on every tick of a fine clock, every entity creeps forward.

The arithmetic is exact when each speed, length and spacing is a short binary fraction, and so
are the times, when each length and spacing takes a whole number of ticks.
"""

import math
from collections import deque

TICK = 1 / 32


def crawl(paths, offers, *, mind_first_gap=False):
    """When entities enter each of a row of Paths, and, last, when they leave the row.

    The row leads to an unlimited target. `offers` are the times at which entities come to its
    start; with `mind_first_gap` they come off another Path, and so wait for a gap there too.
    """
    offers = deque(offers)
    positions = [[] for _ in paths]  # leader first
    times = [[] for _ in range(len(paths) + 1)]
    now = 0.0

    def has_gap(i):
        return i == len(paths) or not positions[i] or positions[i][-1] >= paths[i]["spacing"]

    def enter(i):
        times[i].append(now)
        if i < len(paths):
            positions[i].append(0.0)

    while offers or any(positions):
        for i in reversed(range(len(paths))):
            while positions[i] and positions[i][0] == paths[i]["length"] and has_gap(i + 1):
                positions[i].pop(0)
                enter(i + 1)
        while offers and offers[0] <= now and (has_gap(0) or not mind_first_gap):
            offers.popleft()
            enter(0)
        for path, row in zip(paths, positions, strict=True):
            limit = math.inf
            for k, position in enumerate(row):
                row[k] = max(position, min(position + path["speed"] * TICK, path["length"], limit))
                limit = row[k] - path["spacing"]
        now += TICK
    return times
