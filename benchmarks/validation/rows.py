"""What a check finds, and the criterion by which it passes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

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

    @classmethod
    def from_values(cls, label: str, expected: float, values: Sequence[float]) -> Estimate:
        mean, sd, n = fmean(values), stdev(values), len(values)
        half = stats.t.ppf(0.975, n - 1) * sd / math.sqrt(n)
        return cls(label, expected, mean, mean - half, mean + half, sd, n)

    @property
    def distance(self) -> float:
        """From the expected value, in standard errors."""
        return abs(self.mean - self.expected) * math.sqrt(self.n) / (self.sd or ROUNDING)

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
    def distance(self) -> float:
        """None counts for more than another within rounding, which differs between machines."""
        return max(self.largest_difference, ROUNDING)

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
#: The heading of an exact check is "the model: what it is held against".
Case = Callable[[int], Rows]
