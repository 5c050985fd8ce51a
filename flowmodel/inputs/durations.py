"""What can be asked of any duration: its mean, what is left of it, and a multiple of it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.distributions import ALMOST_ONE
from flowmodel.inputs.quantities import (
    AgedSampler,
    Duration,
    Quantity,
    Sampler,
    ValueCheck,
    check_quantity,
    duration_sampler,
    maybe_endless,
    until_long_enough,
)
from flowmodel.inputs.scipy_support import scipy_quantile
from flowmodel.inputs.streams import Stream


def mean_of(spec: Any) -> float | None:
    """A duration's mean, or None if it is unknown or depends on the entity or the moment."""
    if isinstance(spec, Quantity):
        return spec.average()
    if scipy_quantile(spec):
        mean = float(spec.mean())
        return math.inf if math.isnan(mean) else mean
    return float(spec) if values.is_number(spec) else None


def mean_reader(spec: Duration, stream: Stream) -> Callable[[Entity], float]:
    """Gives an entity's mean duration now, and draws nothing. A function is its own mean."""
    mean = mean_of(spec)
    if mean is None and isinstance(spec, Quantity):
        return spec.mean_reader(stream)
    sample = duration_sampler(spec if mean is None else mean, stream)

    def read(entity: Entity) -> float:
        outer, entity.context.drew = entity.context.drew, False
        value: float = sample(entity)
        if entity.context.drew:
            raise ModelError(
                f"{stream.context(entity)}: {brief(spec)} draws from entity.rng, so its mean is "
                "not known. Use a distribution, or draw an attribute and read that."
            )
        entity.context.drew = outer
        return value

    return read if mean is None else sample


def aged_sampler(spec: Any, stream: Stream) -> AgedSampler:
    if isinstance(spec, Quantity):
        return spec.aged_sampler(stream)
    if not scipy_quantile(spec):
        return until_long_enough(duration_sampler(spec, stream, maybe_endless))
    share_above, inverse = (spec.sf, spec.isf) if hasattr(spec, "sf") else (spec.ccdf, spec.iccdf)
    uniforms = stream.transformed()

    def beyond(entity: Entity, age: float) -> float:
        longer = share_above(age) * np.clip(1 - next(uniforms), 1 - ALMOST_ONE, ALMOST_ONE)
        longest = float(inverse(longer))
        return longest if longest < math.inf else -math.inf

    return beyond


def remaining_sampler(spec: Duration, stream: Stream) -> Callable[[Entity, float], float]:
    """Draws what is left of an entity's duration, given that it has lasted ``age`` until now."""
    aged, fresh = aged_sampler(spec, stream), duration_sampler(spec, stream, maybe_endless)

    def remaining(entity: Entity, age: float) -> float:
        whole = aged(entity, age) if age > 0 else fresh(entity)
        if whole < age and not math.isclose(whole, age):
            raise ModelError(
                f"{stream.context(entity)}: it has lasted {age:g} already, which is longer than "
                f"{brief(spec)} allows. Check its since, or say what is left with remaining=."
            )
        return max(whole - age, 0.0)

    return remaining


def scaled(spec: Any, factor: float) -> Any:
    """Any duration ``factor`` times as long, or pattern with that many times the arrivals."""
    if spec is None:
        return None
    if values.is_number(spec) or isinstance(spec, timedelta | values.Described):
        return spec * factor
    return Scaled(spec, factor)


@dataclass(frozen=True, repr=False)
class Scaled(Quantity):
    """A multiple of a duration that has no parameters for us to multiply."""

    duration: Duration
    factor: float

    def check(self, where: str, each: ValueCheck) -> None:
        check_quantity(where, self.duration, each)

    def sampler(self, stream: Stream) -> Sampler:
        sample = duration_sampler(self.duration, stream, maybe_endless)
        return lambda entity: sample(entity) * self.factor

    def average(self) -> float | None:
        mean = mean_of(self.duration)
        return mean and mean * self.factor

    def mean_reader(self, stream: Stream) -> Sampler:
        mean = mean_reader(self.duration, stream)
        return lambda entity: mean(entity) * self.factor

    def aged_sampler(self, stream: Stream) -> AgedSampler:
        sample = aged_sampler(self.duration, stream)
        return lambda entity, age: sample(entity, age / self.factor) * self.factor

    def __repr__(self) -> str:
        return f"{brief(self.duration)} * {self.factor:g}"
