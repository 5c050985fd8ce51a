"""Values that may differ from one entity to the next: durations, attributes, group sizes."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, lru_cache, partial
from itertools import accumulate, repeat
from typing import Any, Protocol, TypeAlias

import numpy as np

from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.scipy_support import has_valid_parameters, scipy_quantile
from flowmodel.inputs.streams import Floats, Stream
from flowmodel.timescale import ROUNDING

Sampler = Callable[[Entity], Any]
ValueCheck = Callable[[str, Any], object]
#: Gives the whole of an entity's duration, on condition that it has lasted so long already.
AgedSampler = Callable[[Entity, float], float]

_TRIES = 10_000


class SciPyDistribution(Protocol):
    def cdf(self, x: Any, /) -> Any: ...


class Quantity(values.Described, ABC):
    """A description of how to get a value for each entity."""

    @abstractmethod
    def check(self, where: str, each: ValueCheck) -> None:
        """Refuse bad arguments. ``each`` checks any value that is known in advance."""

    @abstractmethod
    def sampler(self, stream: Stream) -> Sampler:
        """A function of the entity that gives the values of one run."""

    def duration_sampler(self, stream: Stream, check: ValueCheck) -> Sampler:
        """The same as floats. A value that was not checked in advance passes ``check``."""
        return _checked_durations(self, stream, check)

    def average(self) -> float | None:
        """The mean, if it is known and the same for every entity and moment."""
        return None

    def mean_reader(self, stream: Stream) -> Sampler:
        """A function of the entity that gives the mean, where ``average`` gives none."""

        def refuse(entity: Entity) -> float:
            raise ModelError(
                f"{stream.context(entity)}: the mean of {self} is not known. Use a distribution, "
                "or draw an attribute and read that with a function."
            )

        return refuse

    def aged_sampler(self, stream: Stream) -> AgedSampler:
        """Draws durations given their age. Where none lasts that long, it gives a shorter one."""
        return until_long_enough(duration_sampler(self, stream))

    def scaled(self, factor: float) -> Quantity:
        from flowmodel.inputs.durations import Scaled

        return Scaled(self, factor)

    def __mul__(self, factor: float) -> Quantity:
        factor = values.positive(f"The factor that multiplies {self}", factor)
        self.check(f"{type(self).__name__} * {factor:g}", maybe_endless)
        return self.scaled(factor)

    __rmul__ = __mul__


Duration: TypeAlias = float | timedelta | Quantity | Callable[[Entity], float] | SciPyDistribution


def until_long_enough(sample: Sampler) -> AgedSampler:
    def first_long_enough(entity: Entity, age: float) -> float:
        for _ in range(_TRIES):
            whole: float = sample(entity)
            if whole >= age * (1 - ROUNDING):
                break
        return whole

    return first_long_enough


def anything(where: str, value: Any) -> None:
    """The check for an attribute, which may have any value."""


def check_quantity(where: str, spec: Any, each: ValueCheck = values.duration) -> None:
    if isinstance(spec, type) and issubclass(spec, Quantity):
        raise ModelError(f"{where}: {spec.__name__} needs arguments, as in {spec.__name__}(...).")
    if isinstance(spec, Quantity):
        spec.check(where, each)
    elif scipy_quantile(spec):
        if not has_valid_parameters(spec):
            raise values.refusal(where, "a SciPy distribution with valid parameters", spec)
    elif not callable(spec):
        each(where, spec)


def sampler(spec: Any, stream: Stream) -> Sampler:
    """The values of any kind of quantity, unchecked."""
    if isinstance(spec, Quantity):
        return spec.sampler(stream)
    if quantile := scipy_quantile(spec):
        return partial(next, stream.transformed(quantile))
    if callable(spec):
        return partial(stream.call, spec)
    if values.is_number(spec) or isinstance(spec, str):
        return partial(next, repeat(spec))
    return lambda entity: copy.copy(spec)


def checked_sampler(spec: Any, stream: Stream, check: ValueCheck) -> Sampler:
    if values.is_number(spec):
        return partial(next, repeat(check(stream.where, spec)))
    sample, check_whole = sampler(spec, stream), lru_cache(256)(check)

    def checked(entity: Entity) -> Any:
        value = sample(entity)
        try:
            return (check_whole if type(value) is int else check)("", value)
        except ModelError as error:
            raise ModelError(f"{stream.context(entity)}{error}") from None

    return checked


def kind_reader(attribute: str, stream: Stream) -> Callable[[Entity], Hashable]:
    """Reads an attribute that sorts entities into kinds."""

    def kind_of(entity: Entity) -> Hashable:
        kind = entity.get(attribute, ...)
        if kind is ...:
            raise ModelError(
                f'{stream.context(entity)}: the attribute "{attribute}" is not set. '
                "Give it in the attributes= of the Arrivals."
            )
        plain: Hashable = tuple(kind) if isinstance(kind, list) else kind
        try:
            hash(plain)
        except TypeError:
            where = f'{stream.context(entity)}: the attribute "{attribute}"'
            raise values.refusal(where, "a plain value, such as text or a number", plain) from None
        return plain

    return kind_of


def maybe_endless(where: str, value: Any) -> float:
    """The check for a patience or timeout, where infinity means none."""
    endless = isinstance(value, float) and value == math.inf
    return math.inf if endless else values.duration(where, value)


def duration_sampler(
    spec: Duration, stream: Stream, check: ValueCheck = values.not_negative
) -> Callable[[Entity], float]:
    # partial(next, endless) takes the entity as next's unused default, with no Python frame.
    if values.is_number(spec):
        return partial(next, repeat(float(spec)))  # type: ignore[arg-type]
    if isinstance(spec, Quantity):
        return spec.duration_sampler(stream, check)
    return _checked_durations(spec, stream, check)


def _checked_durations(spec: Any, stream: Stream, check: ValueCheck) -> Sampler:
    """A function may return a timedelta, which only the run can convert."""
    sample = sampler(spec, stream)

    def checked(entity: Entity) -> Any:
        value = sample(entity)
        if type(value) in (float, int) and 0 < value < 1e300:
            return float(value)
        where = stream.context(entity)
        return check(where, stream.timescale.duration(where, value))

    return checked


@dataclass(frozen=True, repr=False)
class Draw(Quantity):
    """A random value that your own function draws, and that still follows the run's seed.

    Args:
        function: Called as ``function(entity, generator)``, with the NumPy generator of this
            quantity's stream, as in ``Draw(lambda entity, generator: generator.pareto(3))``.
    """

    function: Callable[[Entity, np.random.Generator], Any]

    def check(self, where: str, each: ValueCheck) -> None:
        if not callable(self.function):
            expected = "a function of the entity and a generator"
            raise values.refusal(f"{where}: Draw's argument", expected, self.function)

    def sampler(self, stream: Stream) -> Sampler:
        generator = stream.generator
        return lambda entity: stream.call(self.function, entity, generator)


@dataclass(frozen=True, repr=False)
class InOrder(Quantity):
    """Given values, one after another, from the first in every run.

    Running out is an error, except as the gap of an ``Every``, where it ends the arrivals.

    Args:
        values: A list, array or other finite series.
    """

    values: Sequence[Any]

    def check(self, where: str, each: ValueCheck) -> None:
        of_each = f"{where}: each value of InOrder"
        for value in values.sequence(f"{where}: InOrder's argument", self.values, True):
            each(of_each, value)

    def sampler(self, stream: Stream) -> Sampler:
        remaining = iter(self.values)

        def sample(entity: Entity) -> Any:
            for value in remaining:
                return value
            raise ModelError(
                f"{stream.context(entity)}: InOrder ran out after {len(self.values)} values. "
                "Give it more, or end the run sooner."
            )

        return sample

    def average(self) -> float | None:
        return math.fsum(self.values) / len(self.values) if self.values else None

    def aged_sampler(self, stream: Stream) -> AgedSampler:
        sample = self.sampler(stream)
        return lambda entity, age: sample(entity)

    def scaled(self, factor: float) -> Quantity:
        return InOrder([value * factor for value in self.values])


@dataclass(frozen=True, repr=False)
class Pick(Quantity):
    """One of several values, by chance.

    Args:
        shares: Each value and its probability, as in ``{"citizen": 0.75, "visitor": 0.25}``.
            The probabilities must sum to 1.
    """

    shares: Mapping[Any, float]

    def check(self, where: str, each: ValueCheck) -> None:
        values.mapping(f"{where}: Pick's argument", self.shares, '{"a": 0.75, "b": 0.25}')
        values.shares(f"{where}: Pick", self.shares.values())
        for value in self.shares:
            each(f"{where}: each key of Pick", value)

    def sampler(self, stream: Stream) -> Sampler:
        return self._among(list(self.shares), stream)

    def duration_sampler(self, stream: Stream, check: ValueCheck) -> Sampler:
        return self._among(list(map(float, self.shares)), stream)

    def _among(self, options: list[Any], stream: Stream) -> Sampler:
        indices = stream.transformed(self._cumulative.searchsorted)
        return partial(next, map(options.__getitem__, indices))

    @cached_property
    def _cumulative(self) -> Floats:
        return np.array(values.shares("Pick", self.shares.values()))

    def average(self) -> float:
        return math.fsum(value * share for value, share in self.shares.items())

    def aged_sampler(self, stream: Stream) -> AgedSampler:
        possible = {value: share for value, share in self.shares.items() if share}
        uniforms = stream.transformed()

        def sample(entity: Entity, age: float) -> float:
            longer = [value for value in possible if value > age] or [max(possible)]
            cumulative = list(accumulate(possible[value] for value in longer))
            return float(longer[bisect_left(cumulative, next(uniforms) * cumulative[-1])])

        return sample

    def converted(self, change: Callable[[Any], Any]) -> Pick:
        """A Pick among the changed values, or itself if none changes."""
        pairs = [(change(value), value) for value in self.shares]
        if all(new is old for new, old in pairs):
            return self
        shares: dict[Any, float] = {}
        for new, old in pairs:
            shares[new] = shares.get(new, 0) + self.shares[old]
        return Pick(shares)

    def scaled(self, factor: float) -> Quantity:
        return self.converted(lambda value: value * factor)
