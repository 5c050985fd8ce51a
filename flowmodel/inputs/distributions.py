"""Random durations.

Each turns one uniform number into one value through its quantile function. So ``draws=`` works
for all of them, and two scenarios that differ in a parameter still see matching values.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.quantities import Quantity, Sampler, ValueCheck
from flowmodel.inputs.streams import Floats, Stream

#: The largest uniform number. A supplied draw of 1 counts as this, to keep durations finite.
ALMOST_ONE = 1 - 2**-53


class Distribution(Quantity):
    always_a_duration = True

    @abstractmethod
    def check_parameters(self, where: str) -> None: ...

    @abstractmethod
    def quantile(self, u: Floats) -> Any: ...

    def check(self, where: str, each: ValueCheck) -> None:
        self.check_parameters(f"{where}: {type(self).__name__}'s")

    def numbers(self, stream: Stream) -> Iterator[float]:
        return stream.transformed(lambda u: self.quantile(np.minimum(u, ALMOST_ONE)))

    def sampler(self, stream: Stream) -> Sampler:
        return partial(next, self.numbers(stream))

    def _check_positive(self, where: str, *names: str) -> None:
        for name in names:
            values.positive(f"{where} {name}", getattr(self, name))

    def _check_rising(self, where: str, *names: str) -> None:
        given = [values.not_negative(f"{where} {name}", getattr(self, name)) for name in names]
        if given != sorted(given):
            raise ModelError(f"{where} arguments must obey {' <= '.join(names)}; got {self}.")


@dataclass(frozen=True, repr=False)
class Exponential(Distribution):
    """Memoryless, with this mean (not a rate)."""

    mean: float

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean")

    def quantile(self, u: Floats) -> Any:
        return -np.log1p(-u) * self.mean


@dataclass(frozen=True, repr=False)
class Uniform(Distribution):
    """Anything from ``low`` to ``high``, equally likely."""

    low: float
    high: float

    def check_parameters(self, where: str) -> None:
        self._check_rising(where, "low", "high")

    def quantile(self, u: Floats) -> Any:
        return self.low + u * (self.high - self.low)


@dataclass(frozen=True, repr=False)
class Triangular(Distribution):
    """From ``low`` to ``high``, and most likely near ``mode``."""

    low: float
    mode: float
    high: float

    def check_parameters(self, where: str) -> None:
        self._check_rising(where, "low", "mode", "high")

    def quantile(self, u: Floats) -> Any:
        width, rise = self.high - self.low, self.mode - self.low
        below = self.low + np.sqrt(u * width * rise)
        above = self.high - np.sqrt((1 - u) * width * (self.high - self.mode))
        return np.where(u * width <= rise, below, above)


@dataclass(frozen=True, repr=False)
class LogNormal(Distribution):
    """Skewed to the right. ``mean`` and ``sd`` are the duration's own, not its logarithm's."""

    mean: float
    sd: float

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean", "sd")

    def quantile(self, u: Floats) -> Any:
        from scipy.special import ndtri

        variance = math.log1p((self.sd / self.mean) ** 2)
        return self.mean * np.exp(math.sqrt(variance) * ndtri(u) - variance / 2)


@dataclass(frozen=True, repr=False)
class Normal(Distribution):
    """A normal distribution with this mean and sd, less the part below ``minimum``."""

    mean: float
    sd: float
    minimum: float = 0

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "sd")
        self._check_rising(where, "mean")
        self._check_rising(where, "minimum")

    def quantile(self, u: Floats) -> Any:
        from scipy.special import log_ndtr, ndtri_exp

        # Logarithms of the upper tail stay accurate however much is cut off.
        kept = log_ndtr((self.mean - self.minimum) / self.sd)
        return np.maximum(self.mean - self.sd * ndtri_exp(np.log1p(-u) + kept), self.minimum)


def _gamma_quantile(u: Floats, mean: float, shape: float) -> Any:
    from scipy.special import gammaincinv

    return gammaincinv(shape, u) * (mean / shape)


@dataclass(frozen=True, repr=False)
class Gamma(Distribution):
    """A gamma distribution with this mean and standard deviation."""

    mean: float
    sd: float

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean", "sd")

    def quantile(self, u: Floats) -> Any:
        return _gamma_quantile(u, self.mean, (self.mean / self.sd) ** 2)


@dataclass(frozen=True, repr=False)
class Erlang(Distribution):
    """The sum of ``k`` exponential phases. ``mean`` is that of the sum."""

    mean: float
    k: int

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean")
        values.whole(f"{where} k", self.k, 1)

    def quantile(self, u: Floats) -> Any:
        return _gamma_quantile(u, self.mean, self.k)


@dataclass(frozen=True, repr=False)
class Weibull(Distribution):
    """A Weibull distribution, often used for the time to a failure."""

    shape: float
    scale: float

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "shape", "scale")

    def quantile(self, u: Floats) -> Any:
        return self.scale * (-np.log1p(-u)) ** (1 / self.shape)


@dataclass(frozen=True, repr=False)
class Empirical(Distribution):
    """One of the observations, each equally likely."""

    observations: Sequence[float]

    def check_parameters(self, where: str) -> None:
        for value in values.sequence(f"{where} observations", self.observations):
            values.not_negative(f"{where} observations: each", value)
        object.__setattr__(self, "_sorted", np.sort(np.array(self.observations, dtype=float)))

    def quantile(self, u: Floats) -> Any:
        ordered = vars(self)["_sorted"]
        return ordered[(u * len(ordered)).astype(int)]
