"""Cutting time into periods."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowmodel import limits
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.timescale import seconds_in

Floats = NDArray[np.float64]

#: Unless the user names a period, a run is cut into at most so many.
MOST_KEPT = 500
#: And a table has at most so many.
SHOWN = 60
_CLOCK_SECONDS = (1, 5, 15, 30, 60, 300, 900, 1800, 3600, 10_800, 21_600, 43_200, 86_400)
_WEEK = 604_800


def as_fraction(period: float, argument: str = "period") -> Fraction:
    """The period that the user meant, so that 0.3 is three times 0.1."""
    exact = Fraction(values.positive(argument, period))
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
    hair = slack(end, length := float(period))
    first, after = -math.ceil((start - origin - hair) / length), max(end - start, 0)
    last = math.floor((after + hair) / length) + 1 if whole else math.ceil((after - hair) / length)
    steps = np.arange(min(first, 0), max(last, 1) + 1, dtype=float)
    found: Floats = start + steps * period.numerator / period.denominator
    found[0] = origin
    if not whole:
        found[-1] = max(end, start)
    return found


def slack(times: Any, period: float) -> Any:
    """How far rounding may have moved these times, even after a million additions."""
    return np.minimum(1e-10 * np.abs(times) + 1e-12 * period, 1e-4 * period)


def snapped(times: Floats, edges: Floats) -> Floats:
    """With each time that falls short of an edge only by rounding moved on to it."""
    following = edges[np.minimum(edges.searchsorted(times), len(edges) - 1)]
    near = np.abs(following - times) <= slack(following, np.diff(edges).max())
    return np.where(near, following, times)


def period_of(times: Floats, edges: Floats) -> NDArray[np.intp]:
    """The period of each time, or -1. An edge begins a period, and the last includes its end."""
    starts = edges[:-1] - slack(edges[:-1], np.diff(edges).max())
    found = starts.searchsorted(times, "right") - 1
    return np.where(times <= edges[-1], found, -1)


def totals(times: Floats, edges: Floats, weights: Floats | None = None) -> NDArray[Any]:
    """How many of the times fall in each period, or the sum of their weights."""
    return np.bincount(period_of(times, edges) + 1, weights, len(edges))[1:]


def time_in(starts: Floats, ends: Floats, edges: Floats) -> Floats:
    """The time that some stretches together spend in each period. An end of NaN is after all."""
    starts, ends = np.maximum(starts, edges[0]), np.fmin(ends, edges[-1])
    lasting, size = ends > starts, len(edges) - 1
    starts, ends = starts[lasting], ends[lasting]
    first, last = edges.searchsorted(starts, "right") - 1, edges.searchsorted(ends) - 1
    heads = np.bincount(first, np.minimum(ends, edges[first + 1]) - starts, size)
    longer = first < last
    first, last, ends = first[longer], last[longer], ends[longer]
    whole = (np.bincount(first + 1, minlength=size) - np.bincount(last, minlength=size)).cumsum()
    found: Floats = heads + whole * np.diff(edges) + np.bincount(last, ends - edges[last], size)
    return found


def check_count(length: float, period: Fraction) -> None:
    if length / period > limits.PERIODS:
        raise ModelError(
            f"A period of {float(period):g} gives {length / period:,.0f} periods, and the limit "
            f"is {limits.PERIODS:,}. Use a longer period."
        )
