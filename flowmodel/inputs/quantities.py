"""Values that may differ from one entity to the next: durations, attributes, group sizes."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any, Protocol, TypeAlias

import numpy as np

from flowmodel.entity import Entity
from flowmodel.errors import ModelError
from flowmodel.inputs import values
from flowmodel.inputs.streams import Stream

Sampler = Callable[[Entity], Any]
ValueCheck = Callable[[str, Any], object]


class SciPyDistribution(Protocol):
    def cdf(self, x: Any, /) -> Any: ...


class Quantity(values.Described, ABC):
    """A description of how to get a value for each entity."""

    #: Whether every value is a proper duration, so that none needs checking in the run.
    always_a_duration = False

    @abstractmethod
    def check(self, where: str, each: ValueCheck) -> None:
        """Refuse bad arguments. ``each`` checks any value that is known in advance."""

    @abstractmethod
    def sampler(self, stream: Stream) -> Sampler:
        """A function of the entity that gives the values of one run."""


Duration: TypeAlias = float | Quantity | Callable[[Entity], float] | SciPyDistribution


def anything(where: str, value: Any) -> None:
    """The check for an attribute, which may have any value."""


def check_quantity(where: str, spec: Any, each: ValueCheck = values.not_negative) -> None:
    if isinstance(spec, type) and issubclass(spec, Quantity):
        raise ModelError(f"{where}: {spec.__name__} needs arguments, as in {spec.__name__}(...).")
    if isinstance(spec, Quantity):
        spec.check(where, each)
    elif quantile := _scipy_quantile(spec):
        if callable(spec) or np.ndim(quantile(0.5)) or math.isnan(quantile(0.5)):
            raise values.refusal(where, "a SciPy distribution with valid parameters", spec)
    elif not callable(spec):
        each(where, spec)


def _scipy_quantile(spec: Any) -> Any:
    return getattr(spec, "ppf", None) or getattr(spec, "icdf", None)


def sampler(spec: Any, stream: Stream) -> Sampler:
    """The values of any kind of quantity, unchecked."""
    if isinstance(spec, Quantity):
        return spec.sampler(stream)
    if quantile := _scipy_quantile(spec):
        return partial(next, stream.transformed(quantile))
    if callable(spec):
        return partial(stream.call, spec)
    return lambda entity: copy.copy(spec)


def checked_sampler(spec: Any, stream: Stream, check: ValueCheck) -> Sampler:
    sample = sampler(spec, stream)

    def checked(entity: Entity) -> Any:
        value = sample(entity)
        try:
            return check("", value)
        except ModelError as error:
            raise ModelError(f"{stream.context(entity)}{error}") from None

    return checked


def duration_sampler(spec: Duration, stream: Stream) -> Callable[[Entity], float]:
    # partial(next, endless) takes the entity as next's unused default, with no Python frame.
    if values.is_number(spec):
        return partial(next, repeat(float(spec)))  # type: ignore[arg-type]
    if isinstance(spec, Quantity) and spec.always_a_duration:
        return spec.sampler(stream)
    return checked_sampler(spec, stream, values.not_negative)


@dataclass(frozen=True, repr=False)
class Draw(Quantity):
    """A value from ``function(entity, generator)``, given the stream's NumPy generator."""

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
    """These values, one after another."""

    values: Sequence[Any]

    def check(self, where: str, each: ValueCheck) -> None:
        for value in values.sequence(f"{where}: InOrder's argument", self.values, True):
            each(f"{where}: each value of InOrder", value)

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


@dataclass(frozen=True, repr=False)
class Pick(Quantity):
    """One of the keys, by chance: ``Pick({"citizen": 0.75, "visitor": 0.25})``."""

    shares: Mapping[Any, float]

    def check(self, where: str, each: ValueCheck) -> None:
        values.mapping(f"{where}: Pick's argument", self.shares, '{"a": 0.75, "b": 0.25}')
        values.shares(f"{where}: Pick", self.shares.values())
        for value in self.shares:
            each(f"{where}: each key of Pick", value)

    def sampler(self, stream: Stream) -> Sampler:
        options = list(self.shares)
        cumulative = values.shares(stream.where, self.shares.values())
        uniforms = stream.transformed()
        return lambda entity: options[bisect_left(cumulative, next(uniforms))]
