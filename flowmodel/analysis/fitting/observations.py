"""Observed durations, and how well a distribution accounts for them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.fitting.curves import Curve
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.streams import Floats
from flowmodel.timescale import Timescale, seconds_in

Rounded = Literal["nearest", "down", "up"]
#: How many steps the middle of what a value stands for lies above that value.
_MIDDLE = {"nearest": 0, "down": 0.5, "up": -0.5}

FEWEST = 10
#: The 5% point of Kolmogorov's distribution.
_CHANCE = 1.358


class Observations:
    """Durations in the order given. One that is ``censored`` was cut short before its end."""

    def __init__(
        self, observed: Floats, censored: NDArray[np.bool_], rounded: Rounded = "nearest"
    ) -> None:
        #: What the values were rounded to, or 0.
        self.step = _step(observed) or (
            0.0 if rounded == "nearest" else _stated_step(observed, rounded)
        )
        self.recorded, self.censored, self.rounded = observed, censored, rounded
        #: The middle of what each recorded value stands for.
        self.observed = observed = np.maximum(observed + _MIDDLE[rounded] * self.step, 0)
        if self.step:
            steps = (self.recorded / self.step).round() + _MIDDLE[rounded]
            observed = np.maximum(steps * self.step, 0)
        self._ordered = np.sort(observed)
        #: The different values that were seen to their end, and how often.
        self.distinct, self.counts = np.unique(observed[~censored], return_counts=True)
        self._cut, self._cut_counts = np.unique(observed[censored], return_counts=True)
        # A 0 stands for something too short to measure, which matters where a density is 0 or
        # infinite there.
        self._half = np.full(len(self.distinct), self.step / 2)
        if not self.step and self.distinct[0] == 0:
            self._half[0] = self.distinct[1] / 2

    @classmethod
    def checked(
        cls,
        observations: object,
        censored: object = None,
        rounded: Rounded = "nearest",
        unit: str | None = None,
    ) -> Observations:
        values.one_of("fit: rounded", rounded, *_MIDDLE)
        observed = _durations(observations, unit)
        cut = np.zeros(len(observed), bool) if censored is None else _flags(censored, len(observed))
        whole = observed[~cut]
        if len(whole) < FEWEST:
            which = " that are not censored" if cut.any() else ""
            raise ModelError(
                f"fit needs at least {FEWEST} observations{which}; got {len(whole)}. With so few, "
                "use Triangular(low, mode, high) from what you know of the work."
            )
        # SciPy's estimators break down on values that agree to so many digits.
        if whole.std() <= 1e-6 * whole.mean() or np.ptp(whole) <= 1e-9 * observed.max():
            raise ModelError(
                f"fit: every observation is {whole[0]:g}, so there is nothing to fit. "
                "Use that number as the duration."
            )
        return cls(observed, cut, rounded)

    @property
    def exact(self) -> bool:
        return not (self._half.any() or self.censored.any())

    @property
    def too_coarse(self) -> bool:
        """Whether there are so few different values that some curve is sure to pass for them."""
        return len(self.distinct) <= 5

    @property
    def tops(self) -> Floats:
        """The most that each distinct value can have been before it was rounded."""
        return np.asarray(self.distinct + self._half)

    @property
    def _bottoms(self) -> Floats:
        return np.asarray(np.maximum(self.distinct - self._half, 0))

    def unrounded(self) -> Floats:
        """The whole values in rising order, with equal ones spread over what they stand for."""
        each = np.repeat(np.arange(len(self.distinct)), self.counts)
        place = np.arange(len(each)) - (np.cumsum(self.counts) - self.counts)[each]
        width = (self.tops - self._bottoms)[each]
        return np.asarray(self._bottoms[each] + width * (place + 0.5) / self.counts[each])

    def log_likelihood(self, curve: Curve) -> float:
        wide = self._half > 0
        low, high = self._bottoms[wide], self.tops[wide]
        total = 0.0
        with np.errstate(all="ignore"):
            if wide.any():
                density = (curve.above(low) - curve.above(high)) / (high - low)
                total += self.counts[wide] @ np.log(density)
            if not wide.all():
                total += self.counts[~wide] @ curve.log_density(self.distinct[~wide])
            if len(self._cut):
                total += self._cut_counts @ np.log(curve.above(self._cut))
        return float(total) if math.isfinite(total) else -math.inf

    def shares_above(self) -> Floats:
        """Kaplan and Meier's estimate at each distinct value; with none censored, a plain share."""
        return np.cumprod(1 - self.counts / self._at_risk(), dtype=float)

    def _at_risk(self) -> Floats:
        return (len(self._ordered) - np.searchsorted(self._ordered, self.distinct)).astype(float)

    def distance(self, curve: Curve) -> float:
        """Kolmogorov and Smirnov's largest gap between the shares observed and the curve's.

        Hall and Wellner's weights discount a gap where censoring leaves little to go on. With
        none censored they are 1.
        """
        after, at_risk = self.shares_above(), self._at_risk()
        before = np.append(1, after[:-1])
        gaps = np.maximum(
            np.abs(after - curve.above(self.tops)), np.abs(before - curve.above(self._bottoms))
        )
        known = at_risk > self.counts
        spread = np.cumsum(self.counts[known] / (at_risk * (at_risk - self.counts))[known])
        scale = after[known] * (1 + len(self.observed) * spread)
        return float(np.max(gaps / np.pad(scale, (0, len(gaps) - len(scale)), "edge")))

    @property
    def distance_by_chance(self) -> float:
        """The distance that the true distribution exceeds in one sample of 20."""
        root = math.sqrt(len(self.observed))
        return _CHANCE / (root + 0.12 + 0.11 / root)


def _step(observed: Floats) -> float:
    # Differences of clock times carry rounding errors, which make equal values differ.
    gaps = np.diff(np.sort(observed))
    gaps = gaps[gaps > 1e-9 * observed.max()]
    if len(gaps) in (0, len(observed) - 1):
        return 0.0
    multiples = observed / gaps.min()
    on_steps = np.abs(multiples - multiples.round()).max() < 0.01
    return float(gaps.min()) if on_steps else 0.0


def _stated_step(observed: Floats, rounded: Rounded) -> float:
    """The step of values that are said to be rounded, but are too few or far apart to repeat."""
    for scale in (1, 10, 100, 1000, 60, 3600):
        multiples = observed * scale
        if multiples.max() < 1e12 and np.abs(multiples - multiples.round()).max() < 1e-6:
            return float(np.gcd.reduce(multiples.round().astype(np.int64)) / scale)
    raise ModelError(
        f'fit: rounded="{rounded}", but the observations are not multiples of any step, such as '
        "whole minutes. Leave rounded out."
    )


def _listed(where: str, given: Any, expected: str) -> list[Any]:
    flat = isinstance(given, Iterable) and getattr(given, "ndim", 1) == 1
    if not flat or isinstance(given, str | bytes | Mapping):
        raise ModelError(f"fit: {where} must be {expected}; got a {type(given).__name__}.")
    return list(values.items(f"fit: {where}", given))


def _durations(observations: Any, unit: str | None) -> Floats:
    given = _listed("observations", observations, "a list of numbers, or one column of a table")

    def refuse(test: Callable[[Any], bool], what: str, fix: str) -> None:
        if places := [place for place, value in enumerate(given) if test(value)]:
            labels = getattr(observations, "index", None)
            first = f"position {places[0]}"
            if labels is not None and not callable(labels):
                first = f"row {labels[places[0]]}"
            column = getattr(observations, "name", None)
            of = f' in "{column}"' if isinstance(column, str) else ""
            value = given[places[0]]
            raise ModelError(
                f"fit: {len(places):,} of the {len(given):,} observations{of} "
                f"{'is' if len(places) == 1 else 'are'} {what}; the first, at {first}, is "
                f"{brief(value) if isinstance(value, str | int) else value}. {fix}"
            )

    refuse(_is_missing, "missing", "Fill in or leave out what is missing, as with dropna().")
    if unit is not None and any(isinstance(value, timedelta | np.timedelta64) for value in given):
        seconds_in(unit, "fit: with time spans, time_unit")
        given = [Timescale(unit).duration("fit", value) for value in given]
    refuse(
        lambda value: isinstance(value, timedelta | np.timedelta64),
        "a time span, not a number",
        'Give the unit of the model, as in time_unit="min".',
    )
    refuse(lambda value: not values.is_number(value), "not a number", "Give durations as numbers.")
    refuse(lambda value: value < 0, "negative", "A duration is at least 0: check the clock times.")
    refuse(math.isinf, "infinite", "Give what is known of it, and mark it in censored=.")
    return np.array(given, dtype=float)


def _is_missing(value: Any) -> bool:
    if values.is_number(value):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _flags(censored: object, count: int) -> NDArray[np.bool_]:
    expected = f"True or False for each of the {count:,} observations"
    flags = _listed("censored", censored, expected)
    if len(flags) != count or not all(isinstance(flag, bool | np.bool_) for flag in flags):
        raise values.refusal("fit: censored", expected, flags)
    return np.array(flags, dtype=bool)
