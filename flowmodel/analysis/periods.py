"""Cutting time into periods, and totals that add up into longer ones."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

import numpy as np

from flowmodel import limits
from flowmodel.analysis.stays import Floats, Stays
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.timescale import seconds_in

PERIOD_FIGURES = (
    "entered",
    "left",
    "lost",
    "throughput",
    "mean_residence",
    "mean_wait",
    "mean_count",
)

#: Unless the user names a period, a run is cut into at most so many.
MOST_KEPT = 500
_CLOCK_SECONDS = (1, 5, 15, 30, 60, 300, 900, 1800, 3600, 10_800, 21_600, 43_200, 86_400)
_WEEK = 604_800


def as_fraction(period: float) -> Fraction:
    """The period that the user meant, so that 0.3 is three times 0.1."""
    exact = Fraction(values.positive("period", period))
    simple = exact.limit_denominator(10**6)
    return simple if math.isclose(simple, exact, rel_tol=1e-12) else exact


def round_period(length: float, most: float, unit: str | None) -> Fraction:
    """The shortest round period that cuts ``length`` into at most ``most``.

    Each round period is a multiple of all shorter ones, so runs of any lengths line up.
    """
    ladder = _decimal_periods()
    with suppress(ModelError):
        ladder = _clock_periods(as_fraction(seconds_in(unit, "time_unit")))
    return next(period for period in ladder if float(period) * most >= (length or 1))


def _decimal_periods() -> Iterator[Fraction]:
    return (Fraction(digit * 10**power, 10**12) for power in count() for digit in (1, 5))


def _clock_periods(unit: Fraction) -> Iterator[Fraction]:
    for period in _decimal_periods():
        if period >= 1:
            break
        yield period / unit
    yield from (seconds / unit for seconds in _CLOCK_SECONDS)
    yield from (_WEEK * 2**power / unit for power in count())


def edges(
    period: Fraction, start: float, end: float, *, whole: bool, origin: float | None = None
) -> Floats:
    """Edges a period apart, from ``start`` or else from ``origin``, of which one is at ``start``.

    With ``whole``, nothing happens after ``end``, so the period that holds it is not cut short.
    """
    origin = start if origin is None else origin
    check_count(end - origin, period)
    # Rounding must not add a sliver of a period at either end.
    first, after = -math.ceil((start - origin) / period - 1e-9), max(end - start, 0) / period
    last = math.floor(after + 1e-9) + 1 if whole else max(math.ceil(after - 1e-9), 1)
    steps = np.arange(first, last + 1, dtype=float)
    found: Floats = start + steps * period.numerator / period.denominator
    found[0] = origin
    if not whole:
        found[-1] = max(end, start)
    return found


def check_count(length: float, period: Fraction) -> None:
    if length / period > limits.PERIODS:
        raise ModelError(
            f"A period of {float(period):g} gives {length / period:,.0f} periods, and the limit "
            f"is {limits.PERIODS:,}. Use a longer period."
        )


@dataclass(frozen=True, slots=True)
class PeriodTotals:
    """For each period: those that entered, left and were lost, and three sums of time."""

    edges: Floats
    #: Six rows in single precision, compressed, since most periods of a short run are empty.
    packed: bytes
    #: Those that are stranded stay for good, however long other replications go on.
    inside: int

    @classmethod
    def of(cls, stays: Stays, edges: Floats) -> PeriodTotals:
        each = stays.per_period(edges)
        sums = [each["mean_residence"] * each["left"], each["mean_wait"] * each["left"]]
        rows = [each["entered"], each["left"], each["lost"], *sums]
        totals = np.array([*rows, each["mean_count"] * np.diff(edges)], np.float32)
        totals[np.isnan(totals)] = 0
        return cls(edges, zlib.compress(totals.tobytes(), 1), int(np.isnan(stays.left).sum()))

    def figures(self, edges: Floats) -> Floats:
        """A row for each of ``PERIOD_FIGURES``, between edges that are among our own."""
        size, lengths = len(edges) - 1, np.diff(edges)
        period = edges.searchsorted((self.edges[:-1] + self.edges[1:]) / 2, "right")
        totals = np.frombuffer(zlib.decompress(self.packed), np.float32).reshape(6, -1)
        entered, left, lost, residence, wait, present = (
            np.bincount(period, row, size + 1)[1 : size + 1] for row in totals
        )
        present = present + self.inside * np.clip(edges[1:] - self.edges[-1], 0, lengths)
        with np.errstate(invalid="ignore", divide="ignore"):
            means = [left / lengths, residence / left, wait / left, present / lengths]
        return np.array([entered, left, lost, *means])
