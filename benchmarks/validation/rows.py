"""What a check finds, and the criterion by which it passes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scipy import stats

from flowmodel.analysis.interval import Interval

#: The confidence at which an estimate must hold its expected value. With up to 100 rows, a
#: correct engine then fails at most one choice of seeds in 100.
STRICT = 0.9999
#: How far two times that should be equal may differ through rounding.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A simulated mean, with its 95% interval, against the value that it should have."""

    label: str
    expected: float
    mean: float
    low: float
    high: float
    sd: float
    n: int

    @classmethod
    def of(cls, label: str, expected: float, found: Interval) -> Estimate:
        return cls(label, expected, found.mean, found.low, found.high, found.sd, found.n)

    @property
    def covered(self) -> bool:
        return self.low <= self.expected <= self.high

    @property
    def passed(self) -> bool:
        margin = stats.t.ppf((1 + STRICT) / 2, self.n - 1) * self.sd / math.sqrt(self.n)
        return bool(abs(self.mean - self.expected) <= margin)


@dataclass(frozen=True)
class Match:
    """Numbers that two independent methods should both give."""

    label: str
    count: int
    largest_difference: float

    @classmethod
    def of(cls, label: str, ours: Sequence[float], theirs: Sequence[float]) -> Match:
        differences = [abs(a - b) for a, b in zip(ours, theirs, strict=True)]
        largest = math.inf if any(map(math.isnan, differences)) else max(differences)
        return cls(label, len(differences), largest)

    @property
    def passed(self) -> bool:
        return self.largest_difference <= ROUNDING


@dataclass(frozen=True)
class Bar:
    """What a search or a fit must reach, and what it did, both in words."""

    label: str
    required: str
    measured: str
    passed: bool


Rows = list[Estimate | Match | Bar]
#: A function of a seed. Its docstring's first line is its heading, and the rest describes it.
Case = Callable[[int], Rows]
