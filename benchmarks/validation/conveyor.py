"""The Conveyor's exact motion against a belt that is moved a small step at a time."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

import flowmodel as fm
from benchmarks.validation.rows import Match, Rows

STEP, BELTS, ITEMS = 0.01, 50, 30


@dataclass(frozen=True)
class Belt:
    """A belt that feeds one machine. Times are in steps, and lengths in one step's travel."""

    length: int
    spacing: int
    speed: float
    arrivals: list[int]
    services: list[int]

    @classmethod
    def random(cls, rng: np.random.Generator) -> Belt:
        spacing = int(rng.integers(10, 80))
        # A length that is a multiple of the spacing makes many events tie.
        length = rng.choice([spacing * rng.integers(1, 7), rng.integers(5, 400)])
        gaps, services = (rng.exponential(rng.uniform(40, 120), ITEMS).astype(int) for _ in "ab")
        speed = float(rng.uniform(0.2, 3))
        return cls(int(length), spacing, speed, gaps.cumsum().tolist(), (services + 1).tolist())


def stepped(belt: Belt, accumulating: bool) -> list[float]:
    """When each item got on, and then when each got off."""
    waiting, services = deque(belt.arrivals), deque(belt.services)
    positions: list[int] = []
    on, off, now, machine_free = [], [], 0, 0
    while waiting or positions:
        if positions and positions[0] == belt.length and now >= machine_free:
            positions.pop(0)
            off.append(now * STEP)
            machine_free = now + services.popleft()
        # Each item takes up a whole spacing of the belt, but one always fits.
        fits = (len(positions) + 1) * belt.spacing <= belt.length
        room = not positions or (fits and positions[-1] >= belt.spacing)
        if waiting and waiting[0] <= now and room:
            waiting.popleft()
            on.append(now * STEP)
            positions.append(0)
        if accumulating or not positions or positions[0] < belt.length:
            limit = belt.length
            for index, position in enumerate(positions):
                positions[index] = min(position + 1, limit)
                limit = positions[index] - belt.spacing
        now += 1
    return on + off


def exact(belt: Belt, accumulating: bool) -> list[float]:
    stride = belt.speed * STEP
    model = fm.Model(
        fm.Arrivals("items", fm.At([time * STEP for time in belt.arrivals]))
        >> fm.Conveyor(
            "belt",
            length=belt.length * stride,
            speed=belt.speed,
            spacing=belt.spacing * stride,
            accumulating=accumulating,
        )
        >> fm.Process("machine", fm.InOrder([time * STEP for time in belt.services]))
        >> fm.Exit("out")
    )
    rides = model.run().visits().query("component == 'belt'")
    return [*rides["entered"], *rides["left"]]


def conveyors(seed: int) -> Rows:
    """Conveyors: a brute-force belt

    50 random belts each take 30 items to a machine that often blocks them. A brute-force belt moves
    every item in steps of 0.01. All times and lengths are whole numbers of steps, so it has no
    error of its own, and both should agree on when each item gets on and off.
    """
    rng = np.random.default_rng(seed)
    belts = [Belt.random(rng) for _ in range(BELTS)]
    return [
        Match.of(
            label,
            [time for belt in belts for time in exact(belt, accumulating)],
            [time for belt in belts for time in stepped(belt, accumulating)],
        )
        for label, accumulating in (
            ("Times, accumulating", True),
            ("Times, not accumulating", False),
        )
    ]
