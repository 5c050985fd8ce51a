"""The survival function and log density of each family that is fitted.

A search works these out thousands of times, and ``scipy.stats`` takes many times as long to check
its arguments as to do the sums. Parameters that make no sense give NaN.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaincc, gammaln, log_ndtr, ndtr, xlogy

from flowmodel.inputs.streams import Floats

_LOG_ROOT_TAU = math.log(math.tau) / 2


@dataclass(frozen=True)
class Curve:
    """A distribution, as the share above each value and the logarithm of its density there."""

    _above: Callable[[Floats], Any]
    _log_density: Callable[[Floats], Any]

    def above(self, x: Floats) -> Any:
        with np.errstate(all="ignore"):
            return self._above(x)

    def log_density(self, x: Floats) -> Any:
        with np.errstate(all="ignore"):
            return self._log_density(x)


_IMPOSSIBLE = Curve(lambda x: x * np.nan, lambda x: x * np.nan)


def gamma(shape: float, scale: float) -> Curve:
    return Curve(
        lambda x: gammaincc(shape, x / scale),
        lambda x: xlogy(shape - 1, x / scale) - x / scale - gammaln(shape) - np.log(scale),
    )


def log_normal(sigma: Any, median: Any) -> Curve:
    return Curve(
        lambda x: ndtr(-np.log(x / median) / sigma),
        lambda x: -((np.log(x / median) / sigma) ** 2) / 2 - np.log(x * sigma) - _LOG_ROOT_TAU,
    )


def weibull(shape: float, scale: float) -> Curve:
    return Curve(
        lambda x: np.exp(-((x / scale) ** shape)),
        lambda x: np.log(shape / scale) + xlogy(shape - 1, x / scale) - (x / scale) ** shape,
    )


def cut_normal(centre: float, spread: float, minimum: float = 0) -> Curve:
    kept = log_ndtr((centre - minimum) / spread)

    def log_density(x: Floats) -> Any:
        whole = -(((x - centre) / spread) ** 2) / 2 - np.log(spread) - _LOG_ROOT_TAU
        return np.where(x < minimum, -np.inf, whole - kept)

    return Curve(
        lambda x: np.exp(np.minimum(log_ndtr((centre - x) / spread) - kept, 0)), log_density
    )


def uniform(low: float, high: float) -> Curve:
    if not low < high:
        return _IMPOSSIBLE
    return Curve(
        lambda x: np.clip((high - x) / (high - low), 0, 1),
        lambda x: np.where((low <= x) & (x <= high), -np.log(high - low), -np.inf),
    )


def triangular(low: float, mode: float, high: float) -> Curve:
    if not (low <= mode <= high and low < high):
        return _IMPOSSIBLE

    def height(x: Floats) -> Any:
        """As a share of the peak's."""
        slopes = np.where(x < mode, (x - low) / (mode - low), (high - x) / (high - mode))
        return np.where(x == mode, 1, np.maximum(slopes, 0))

    def above(x: Floats) -> Any:
        tail = height(x) / (high - low)
        return np.where(x < mode, 1 - tail * (x - low), tail * (high - x))

    return Curve(above, lambda x: np.log(2 * height(x) / (high - low)))
