"""A mean over replications, with its Student's t confidence interval."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from flowmodel.analysis.figures import NAN
from flowmodel.analysis.flows.stays import Floats
from flowmodel.errors import ModelError

#: An interval's columns in a table.
COLUMNS = ("mean", "low", "high", "half_width", "sd", "n")


def estimate(samples: Floats, confidence: float) -> dict[str, Any]:
    """Each of ``COLUMNS`` over the first axis, leaving out NaN."""
    from scipy.special import stdtrit

    known = ~np.isnan(samples)
    n = known.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        # Measuring from one of the values gives equal values a spread of exactly 0.
        origin = np.fmax.reduce(samples, axis=0)
        mean = origin + np.where(known, samples - origin, 0).sum(axis=0) / n
        squares = (np.where(known, samples - mean, 0) ** 2).sum(axis=0)
        sd = np.where(n > 1, np.sqrt(squares / (n - 1)), NAN)
        half = stdtrit(np.maximum(n - 1, 1), (1 + confidence) / 2) * sd / np.sqrt(n)
    return dict(zip(COLUMNS, (mean, mean - half, mean + half, half, sd, n), strict=True))


def pooled_values(amounts: Floats, bases: Floats) -> Floats:
    """A value for each run along the first axis, whose mean is the ratio of the totals.

    They spread as the jackknife's do, so their interval is that of the ratio, and they pair.
    """
    whole = bases.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        pooled = amounts.sum(axis=0) / whole
        excess = np.where(
            np.isclose(amounts, pooled * bases, 1e-12, 0), 0, amounts - pooled * bases
        )
        pull = (len(bases) - 1) * excess / (whole - bases)
    # If all who count came in one run, that run's own value is all that is known.
    alone = np.where(bases > 0, pooled, NAN)
    found: Floats = np.where((bases > 0).sum(axis=0) > 1, pooled + pull - pull.mean(axis=0), alone)
    return found


class Interval:
    """The mean of a figure over replications, with its Student's t confidence interval.

    ``a - b`` is the interval of the differences, replication by replication, and ``x in a`` tests a
    value. With fewer than two values, ``low``, ``high``, ``half_width`` and ``sd`` are NaN.

    Attributes:
        mean: The mean of the values.
        low: The lower end of the interval.
        high: The upper end.
        half_width: The distance from the mean to either end.
        sd: The standard deviation of the values.
        n: How many values are not NaN.

    Args:
        values: The figure in each replication. Those that are NaN are left out.
        confidence: The level of the interval, such as 0.95.
    """

    def __init__(self, values: ArrayLike, confidence: float) -> None:
        self.values: Floats = np.array(values, dtype=float)
        self.values.flags.writeable = False
        self.confidence = confidence
        found = estimate(self.values, confidence)
        self.mean, self.sd, self.n = float(found["mean"]), float(found["sd"]), int(found["n"])
        self.low, self.high = float(found["low"]), float(found["high"])
        self.half_width = float(found["half_width"])

    def __contains__(self, value: float) -> bool:
        return bool(self.low <= value <= self.high)

    def __sub__(self, other: Interval) -> Interval:
        if not isinstance(other, Interval):
            return NotImplemented
        if len(self.values) != len(other.values):
            raise ModelError(
                f"A paired difference needs equally many replications; got {len(self.values)} and "
                f"{len(other.values)}. Run both with fm.compare."
            )
        return Interval(self.values - other.values, self.confidence)

    def __repr__(self) -> str:
        total = len(self.values)
        if not self.n:
            return "no value in any replication"
        count = f"n={self.n:,}" if self.n == total else f"n={self.n:,} of {total:,}"
        if self.n == 1:
            return f"{plus_minus(self)} (no interval, {count})"
        low, high = (_rounded(end, self) for end in (self.low, self.high))
        ends = f"{percent(self.confidence)}: {low} to {high}"
        return f"{plus_minus(self)} ({ends}, {count})"


def row(interval: Interval) -> dict[str, float]:
    return {column: getattr(interval, column) for column in COLUMNS}


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def plus_minus(interval: Interval, signed: bool = False) -> str:
    """Such as "12.3 ± 1.4", with no more digits than the interval supports."""
    if not interval.n:
        return "-"
    mean = _rounded(interval.mean, interval)
    mean = f"+{mean}" if signed and interval.mean > 0 else mean
    if interval.n == 1 or mean == _rounded(interval.half_width, interval) == "0":
        return mean
    return f"{mean} ± {_rounded(interval.half_width, interval)}"


def briefly(interval: Interval, signed: bool = False) -> str:
    """What never varies, such as a wage bill, needs no interval."""
    return plus_minus(interval, signed).removesuffix(" ± 0")


def _rounded(value: float, interval: Interval) -> str:
    # Two digits of the half-width, unless that is only rounding error or is not known.
    if interval.half_width > 1e-9 * max(abs(interval.mean), 1e-3):
        return f"{value:z,.{max(1 - math.floor(math.log10(interval.half_width)), 0)}f}"
    if abs(value) < 1e-9 * max(abs(interval.mean), 1e-3):
        return "0"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
