"""Random durations.

Each turns one uniform number into one value through its quantile function. So ``draws=`` works
for all of them, and two scenarios that differ in a parameter still see matching values.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.quantities import Quantity, Sampler, ValueCheck
from flowmodel.inputs.streams import Floats, Stream

#: The largest uniform number. A supplied draw of 1 counts as this, to keep durations finite.
ALMOST_ONE = 1 - 2**-53


class Distribution(Quantity):
    """A random duration: the base of ``Exponential``, ``LogNormal`` and the rest.

    For one of your own, write a frozen dataclass with this base and the two methods
    ``check_parameters`` and ``quantile``.
    """

    always_a_duration = True

    @abstractmethod
    def check_parameters(self, where: str) -> None:
        """Raise a ModelError if a parameter is bad.

        Args:
            where: The words with which the message should begin, which name the component.
        """

    @abstractmethod
    def quantile(self, u: Floats) -> Any:
        """The durations below which these shares of all draws fall: finite, and at least 0.

        Args:
            u: A NumPy array of shares, from 0 up to but not including 1.
        """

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
    """Memoryless durations, such as the gaps between independent arrivals.

    Args:
        mean: The mean duration, above 0. It is not a rate.
    """

    mean: float

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean")

    def quantile(self, u: Floats) -> Any:
        return -np.log1p(-u) * self.mean


@dataclass(frozen=True, repr=False)
class Uniform(Distribution):
    """Any duration in a range, all equally likely.

    Args:
        low: The shortest, at least 0.
        high: The longest.
    """

    low: float
    high: float

    def check_parameters(self, where: str) -> None:
        self._check_rising(where, "low", "high")

    def quantile(self, u: Floats) -> Any:
        return self.low + u * (self.high - self.low)


@dataclass(frozen=True, repr=False)
class Triangular(Distribution):
    """Durations in a range, most often near one value. It suits an estimate with no data.

    Args:
        low: The shortest, at least 0.
        mode: The most likely, from ``low`` to ``high``.
        high: The longest.
    """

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
    """Durations that are skewed to the right, as those of human work often are.

    Args:
        mean: The mean of the duration itself, not of its logarithm. Above 0.
        sd: The standard deviation of the duration itself, above 0.
    """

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
    """A normal distribution, less the part below ``minimum``.

    Args:
        mean: The mean before that cut, which raises it.
        sd: The standard deviation before that cut, above 0.
        minimum: The shortest duration, at least 0.
    """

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
    """A gamma distribution, whose shape is ``(mean / sd) ** 2``.

    Args:
        mean: The mean duration, above 0.
        sd: The standard deviation, above 0.
    """

    mean: float
    sd: float

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean", "sd")

    def quantile(self, u: Floats) -> Any:
        return _gamma_quantile(u, self.mean, (self.mean / self.sd) ** 2)


@dataclass(frozen=True, repr=False)
class Erlang(Distribution):
    """The sum of several exponential phases of equal mean.

    Args:
        mean: The mean of the sum, above 0.
        k: The number of phases, at least 1.
    """

    mean: float
    k: int

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean")
        values.whole(f"{where} k", self.k, 1)

    def quantile(self, u: Floats) -> Any:
        return _gamma_quantile(u, self.mean, self.k)


@dataclass(frozen=True, repr=False)
class Weibull(Distribution):
    """A Weibull distribution, often used for the time to a failure.

    Args:
        shape: Above 0. Failures grow likelier with age if it is above 1, and rarer if below.
        scale: The duration below which 63.2% of draws fall, above 0.
    """

    shape: float
    scale: float

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "shape", "scale")

    def quantile(self, u: Floats) -> Any:
        return self.scale * (-np.log1p(-u)) ** (1 / self.shape)


@dataclass(frozen=True, repr=False)
class Empirical(Distribution):
    """One of the observed durations, each equally likely.

    Args:
        observations: Numbers of at least 0 in the model's unit, as a list, array or pandas column.
    """

    observations: Sequence[float]

    def check_parameters(self, where: str) -> None:
        of_each = f"{where} observations: each"
        for value in values.sequence(f"{where} observations", self.observations):
            values.not_negative(of_each, value)

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(np.array(self.observations, dtype=float))

    def quantile(self, u: Floats) -> Any:
        return self._sorted[(u * len(self._sorted)).astype(int)]
