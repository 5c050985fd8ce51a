"""Random durations.

Each turns one uniform number into one value through its quantile function. So ``draws=`` works
for all of them, and two scenarios that differ in a parameter still see matching values.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.quantities import AgedSampler, Quantity, Sampler, ValueCheck
from flowmodel.inputs.streams import Floats, Stream

#: The largest uniform number. A supplied draw of 1 counts as this, to keep durations finite.
ALMOST_ONE = 1 - 2**-53
#: The sd of a normal's far tail comes ever nearer to its mean, as an exponential's equals it.
_WIDEST_NORMAL = 0.9999


class Distribution(Quantity):
    """A random duration: the base of ``Exponential``, ``LogNormal`` and the rest.

    For one of your own, write a frozen dataclass with this base and the two methods
    ``check_parameters`` and ``quantile``.
    """

    #: The parameters that are lengths of time. Multiplying them all multiplies every draw.
    _lengths: ClassVar[tuple[str, ...]] = ()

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

    @property
    def has_timedeltas(self) -> bool:
        """Whether it cannot be drawn from until a Model has converted its parameters."""
        given = (getattr(self, field.name) for field in self._fields())
        flat = (x for value in given for x in (value if isinstance(value, tuple) else [value]))
        return any(isinstance(value, timedelta) for value in flat)

    def numbers(self, stream: Stream) -> Iterator[float]:
        return stream.transformed(lambda u: self.quantile(np.minimum(u, ALMOST_ONE)))

    def sampler(self, stream: Stream) -> Sampler:
        return partial(next, self.numbers(stream))

    def duration_sampler(self, stream: Stream, check: ValueCheck) -> Sampler:
        return self.sampler(stream)

    def average(self) -> float:
        if "mean" in self._lengths:
            return float(vars(self)["mean"])
        # The integral of the quantile, on points that crowd towards the tails.
        steps = np.linspace(-3.1, 3.1, 4001)
        shares = 1 / (1 + np.exp(-np.pi * np.sinh(steps)))
        weights = np.cosh(steps) * shares * (1 - shares)
        return float(np.average(self.quantile(shares), weights=weights))

    def aged_sampler(self, stream: Stream) -> AgedSampler:
        uniforms = stream.transformed()
        return lambda entity, age: float(self.quantile_beyond(age, min(next(uniforms), ALMOST_ONE)))

    def quantile_beyond(self, age: float, u: float) -> Any:
        """The quantile among the draws that exceed ``age``, or the longest draw if none does."""
        low, high = 0.0, ALMOST_ONE
        for _ in range(9):  # Each round narrows the share of shorter draws by 6 bits.
            shares = np.linspace(low, high, 65)
            index = int(np.searchsorted(self.quantile(shares), age, side="right"))
            low, high = shares[max(index - 1, 0)], shares[min(index, 64)]
        return self.quantile(np.array([min(high + u * (1 - high), ALMOST_ONE)]))[0]

    def scaled(self, factor: float) -> Quantity:
        if "_lengths" not in vars(type(self)):  # A user's subclass may have other parameters.
            return super().scaled(factor)
        return self.with_fields(**{name: getattr(self, name) * factor for name in self._lengths})

    def _check_positive(self, where: str, *names: str) -> None:
        for name in names:
            check = values.positive_duration if name in self._lengths else values.positive
            check(f"{where} {name}", getattr(self, name))

    def _check_rising(self, where: str, *names: str) -> None:
        given = [values.duration(f"{where} {name}", getattr(self, name)) for name in names]
        in_one_unit = len({isinstance(getattr(self, name), timedelta) for name in names}) == 1
        if in_one_unit and given != sorted(given):
            raise ModelError(f"{where} arguments must obey {' <= '.join(names)}; got {self}.")


@dataclass(frozen=True, repr=False)
class Exponential(Distribution):
    """Memoryless durations, such as the gaps between independent arrivals.

    Args:
        mean: The mean duration, above 0. It is not a rate.
    """

    mean: float
    _lengths = ("mean",)

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean")

    def quantile(self, u: Floats) -> Any:
        return -np.log1p(-u) * self.mean

    def quantile_beyond(self, age: float, u: float) -> Any:
        return age - math.log1p(-u) * self.mean


@dataclass(frozen=True, repr=False)
class Uniform(Distribution):
    """Any duration in a range, all equally likely.

    Args:
        low: The shortest, at least 0.
        high: The longest.
    """

    low: float
    high: float
    _lengths = ("low", "high")

    def check_parameters(self, where: str) -> None:
        self._check_rising(where, "low", "high")

    def quantile(self, u: Floats) -> Any:
        return self.low + u * (self.high - self.low)

    def average(self) -> float:
        return (self.low + self.high) / 2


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
    _lengths = ("low", "mode", "high")

    def check_parameters(self, where: str) -> None:
        self._check_rising(where, "low", "mode", "high")

    def quantile(self, u: Floats) -> Any:
        width, rise = self.high - self.low, self.mode - self.low
        below = self.low + np.sqrt(u * width * rise)
        above = self.high - np.sqrt((1 - u) * width * (self.high - self.mode))
        return np.where(u * width <= rise, below, above)

    def average(self) -> float:
        return (self.low + self.mode + self.high) / 3


@dataclass(frozen=True, repr=False)
class LogNormal(Distribution):
    """Durations that are skewed to the right, as those of human work often are.

    Args:
        mean: The mean of the duration itself, not of its logarithm. Above 0.
        sd: The standard deviation of the duration itself, above 0.
    """

    mean: float
    sd: float
    _lengths = ("mean", "sd")

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean", "sd")

    def quantile(self, u: Floats) -> Any:
        from scipy.special import ndtri

        variance = math.log1p((self.sd / self.mean) ** 2)
        return self.mean * np.exp(math.sqrt(variance) * ndtri(u) - variance / 2)

    def quantile_beyond(self, age: float, u: float) -> Any:
        variance = math.log1p((self.sd / self.mean) ** 2)
        centre = math.log(self.mean) - variance / 2
        return np.exp(_normal_above(math.log(age), u, centre, math.sqrt(variance)))


def _normal_above(cut: float, u: Any, centre: float, spread: float) -> Any:
    """The quantile of the part of a normal distribution that is above ``cut``."""
    from scipy.special import log_ndtr, ndtri_exp

    # Logarithms of the upper tail stay accurate however much is cut off.
    kept = log_ndtr((centre - cut) / spread)
    return np.maximum(centre - spread * ndtri_exp(np.log1p(-u) + kept), cut)


@dataclass(frozen=True, repr=False)
class Normal(Distribution):
    """A bell curve cut off at ``minimum``, and placed so that its draws have this mean and sd.

    The nearer ``sd`` comes to ``mean - minimum``, the more skewed that makes it.

    Args:
        mean: The mean of the draws, above ``minimum``.
        sd: Their standard deviation, above 0 and below ``mean - minimum``.
        minimum: The shortest duration, at least 0.
    """

    mean: float
    sd: float
    minimum: float = 0
    _lengths = ("mean", "sd", "minimum")

    @classmethod
    def cut_from(cls, centre: float, spread: float, minimum: float) -> Normal:
        """The part above ``minimum`` of the normal distribution with this mean and sd."""
        above, sd = _cut_moments((minimum - centre) / spread)
        return cls(minimum + above * spread, sd * spread, minimum)

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean", "sd")
        self._check_rising(where, "minimum", "mean")
        if not self.has_timedeltas and self.sd > _WIDEST_NORMAL * (self.mean - self.minimum):
            raise ModelError(
                f"{where} sd must be below mean - minimum, which is {self.mean - self.minimum:g}, "
                f"since no draw is below the minimum; got {self.sd:g}. For durations that vary so "
                "much, use LogNormal or Gamma."
            )

    @cached_property
    def _uncut(self) -> tuple[float, float]:
        """The mean and sd of the whole bell curve."""
        room = (self.mean - self.minimum) / self.sd
        if room > 8.5:  # Less is cut off than a float can show.
            return self.mean, self.sd
        low, high = -9.0, 200.0
        for _ in range(64):
            cut = (low + high) / 2
            above, sd = _cut_moments(cut)
            low, high = (cut, high) if above > room * sd else (low, cut)
        spread = (self.mean - self.minimum) / above
        return self.minimum - cut * spread, spread

    def quantile(self, u: Floats) -> Any:
        return _normal_above(self.minimum, u, *self._uncut)

    def quantile_beyond(self, age: float, u: float) -> Any:
        return _normal_above(max(age, self.minimum), u, *self._uncut)


def _cut_moments(cut: float) -> tuple[float, float]:
    """For the part of a standard normal above ``cut``: its mean less ``cut``, and its sd."""
    from scipy.special import erfcx

    mean = math.sqrt(2 / math.pi) / float(erfcx(cut / math.sqrt(2)))
    return mean - cut, math.sqrt(max(1 - mean * (mean - cut), 0))


def _gamma_quantile(u: Floats, mean: float, shape: float) -> Any:
    from scipy.special import gammaincinv

    return gammaincinv(shape, u) * (mean / shape)


def _gamma_beyond(age: float, u: float, mean: float, shape: float) -> Any:
    from scipy.special import gammaincc, gammainccinv

    scale = mean / shape
    if longer := float(gammaincc(shape, age / scale)) * (1 - u):
        return max(gammainccinv(shape, longer) * scale, age)
    return age - math.log1p(-u) * scale  # So far out, the tail is exponential.


@dataclass(frozen=True, repr=False)
class Gamma(Distribution):
    """A gamma distribution, whose shape is ``(mean / sd) ** 2``.

    Args:
        mean: The mean duration, above 0.
        sd: The standard deviation, above 0.
    """

    mean: float
    sd: float
    _lengths = ("mean", "sd")

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean", "sd")

    def quantile(self, u: Floats) -> Any:
        return _gamma_quantile(u, self.mean, (self.mean / self.sd) ** 2)

    def quantile_beyond(self, age: float, u: float) -> Any:
        return _gamma_beyond(age, u, self.mean, (self.mean / self.sd) ** 2)


@dataclass(frozen=True, repr=False)
class Erlang(Distribution):
    """The sum of several exponential phases of equal mean.

    Args:
        mean: The mean of the sum, above 0.
        k: The number of phases, at least 1.
    """

    mean: float
    k: int
    _lengths = ("mean",)

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "mean")
        values.whole(f"{where} k", self.k, 1)

    def quantile(self, u: Floats) -> Any:
        return _gamma_quantile(u, self.mean, self.k)

    def quantile_beyond(self, age: float, u: float) -> Any:
        return _gamma_beyond(age, u, self.mean, self.k)


@dataclass(frozen=True, repr=False)
class Weibull(Distribution):
    """A Weibull distribution, often used for the time to a failure.

    Args:
        shape: Above 0. Failures grow likelier with age if it is above 1, and rarer if below.
        scale: The duration below which 63.2% of draws fall, above 0.
    """

    shape: float
    scale: float
    _lengths = ("scale",)

    def check_parameters(self, where: str) -> None:
        self._check_positive(where, "shape", "scale")

    def quantile(self, u: Floats) -> Any:
        return self.scale * (-np.log1p(-u)) ** (1 / self.shape)

    def average(self) -> float:
        return self.scale * math.gamma(1 + 1 / self.shape)

    def quantile_beyond(self, age: float, u: float) -> Any:
        hazard = (age / self.scale) ** self.shape - math.log1p(-u)
        return max(self.scale * hazard ** (1 / self.shape), age)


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
            values.duration(of_each, value)

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(np.array(self.observations, dtype=float))

    def quantile(self, u: Floats) -> Any:
        return self._sorted[(u * len(self._sorted)).astype(int)]

    def average(self) -> float:
        return float(self._sorted.mean())

    def scaled(self, factor: float) -> Quantity:
        return Empirical([value * factor for value in self.observations])
