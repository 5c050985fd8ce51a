"""Each of our distributions at its greatest likelihood, ranked by AIC."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, stats

from flowmodel.analysis.fitting import curves
from flowmodel.analysis.fitting.curves import Curve
from flowmodel.analysis.fitting.observations import Observations
from flowmodel.errors import ModelError
from flowmodel.inputs.distributions import (
    Distribution,
    Erlang,
    Exponential,
    Gamma,
    LogNormal,
    Normal,
    Triangular,
    Uniform,
    Weibull,
)
from flowmodel.inputs.streams import Floats

#: With more phases, the next Erlang is so like it that it is only a Gamma by another name.
_MOST_PHASES = 12


@dataclass(frozen=True)
class Candidate:
    distribution: Distribution
    curve: Curve
    parameters: int
    log_likelihood: float
    distance: float
    fits: bool

    @property
    def name(self) -> str:
        return type(self.distribution).__name__

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood


@dataclass(frozen=True)
class _Family:
    #: The distribution and its curve, each from the parameters.
    distribution: Callable[..., Distribution]
    curve: Callable[..., Curve]
    #: For exact values. It is the start of a search unless it is ``final`` and the values are so.
    estimate: Sequence[float]
    final: bool = True


def candidates(sample: Observations) -> list[Candidate]:
    """The best of each kind of distribution that can give these values, the lowest AIC first."""
    with warnings.catch_warnings():
        # Estimators stray through parameters that overflow on their way.
        warnings.simplefilter("ignore", RuntimeWarning)
        found = [_fitted(family, sample) for family in _families(sample)]
        gamma = next(c.distribution for c in found if isinstance(c.distribution, Gamma))
        found += [_fitted(family, sample) for family in _erlangs(gamma)]
    best: dict[str, Candidate] = {}
    for candidate in sorted(found, key=lambda each: each.aic):
        if math.isfinite(candidate.aic) and _is_usable(candidate.distribution):
            best.setdefault(candidate.name, candidate)
    return list(best.values())


def _is_usable(distribution: Distribution) -> bool:
    try:
        distribution.check_parameters("")
    except ModelError:
        return False
    return True


def _families(sample: Observations) -> Iterator[_Family]:
    x = sample.unrounded()
    mean, sd = x.mean(), x.std()
    low, high = x[0], max(x[-1], sample.observed.max() * (1 + sample.censored.any()))
    yield _Family(Exponential, lambda mean: curves.gamma(1, mean), [mean])
    shape, _, scale = stats.gamma.fit(x, floc=0)
    yield _Family(
        Gamma,
        lambda mean, sd: curves.gamma((mean / sd) ** 2, sd**2 / mean),
        (shape * scale, math.sqrt(shape) * scale),
    )
    yield _Family(_log_normal, curves.log_normal, (np.log(x).std(), np.exp(np.log(x).mean())))
    shape, _, scale = stats.weibull_min.fit(x / mean, floc=0)
    yield _Family(Weibull, curves.weibull, (shape, scale * mean))
    # The true ends lie about one gap further out. Without it, Uniform would win most small samples.
    gap = (high - low) / (len(x) - 1)
    yield _Family(Uniform, curves.uniform, (max(low - gap, 0), high + gap))
    yield _Family(_normal, curves.cut_normal, (mean, sd), final=False)
    yield _Family(_normal, curves.cut_normal, (mean, sd, low), final=False)
    room = (high - low) / math.sqrt(len(x))
    ends = max(low - room, low / 2), high + room
    yield _Family(
        Triangular,
        curves.triangular,
        (ends[0], float(np.clip(3 * mean - sum(ends), low, high)), ends[1]),
        final=False,
    )


def _erlangs(gamma: Gamma) -> Iterator[_Family]:
    def family(k: int) -> _Family:
        return _Family(
            lambda mean: Erlang(mean, k), lambda mean: curves.gamma(k, mean / k), [gamma.mean]
        )

    shape = (gamma.mean / gamma.sd) ** 2
    return (family(k) for k in range(2, _MOST_PHASES + 1) if abs(k - shape) < 1)


def _log_normal(sigma: float, median: float) -> LogNormal:
    mean = median * np.exp(sigma**2 / 2)
    return LogNormal(float(mean), float(mean * np.sqrt(np.expm1(sigma**2))))


def _normal(centre: float, spread: float, minimum: float = 0) -> Normal:
    return Normal.cut_from(centre, spread or math.nan, minimum)


def _fitted(family: _Family, sample: Observations) -> Candidate:
    parameters = start = np.array(family.estimate, dtype=float)
    if not (family.final and sample.exact):

        def misfit(multiples: Floats, /) -> float:
            return -sample.log_likelihood(family.curve(*multiples * start))

        # In multiples of the start, so that the search does not depend on the unit of time.
        found = optimize.minimize(
            misfit,
            np.ones(len(start)),
            method="Nelder-Mead",
            bounds=optimize.Bounds(0, np.inf),
            tol=1e-4,
        )
        parameters = found.x * start
    curve = family.curve(*parameters)
    likelihood = sample.log_likelihood(curve)
    distance = sample.distance(curve) if math.isfinite(likelihood) else math.nan
    return Candidate(
        _tidied(family.distribution(*parameters.tolist()), float(sample.observed.std())),
        curve,
        len(parameters),
        likelihood,
        distance,
        fits=distance <= sample.distance_by_chance and not sample.too_coarse,
    )


def _tidied(distribution: Distribution, spread: float) -> Distribution:
    """With digits enough for a thousandth of the spread, so that it can be copied to a script."""

    def rounded(value: float) -> float:
        digits = 4 + max(math.floor(math.log10(value / spread)), 0) if 0 < value < math.inf else 4
        return value if isinstance(value, int) else float(f"{value:.{digits}g}")

    settings = distribution.settings()
    return type(distribution)(**{name: rounded(value) for name, value in settings.items()})
