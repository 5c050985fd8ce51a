"""Signs that one distribution is the wrong way to describe some durations."""

from __future__ import annotations

import math

import numpy as np
from scipy import stats

from flowmodel.analysis.fitting import curves
from flowmodel.analysis.fitting.curves import Curve
from flowmodel.analysis.fitting.families import Candidate
from flowmodel.analysis.fitting.observations import Observations
from flowmodel.analysis.text import number
from flowmodel.inputs.streams import Floats

_PARTS = 5
#: A drift is told if it is this unlikely by chance, and moves the mean by this share.
_DRIFT_CHANCE, _DRIFT_SIZE = 0.001, 0.05
#: Two kinds are told if they lower BIC by this much, and each has this share.
_STRONG_EVIDENCE, _LEAST_SHARE = 10, 0.03
#: The distance between two kinds' centres, in their own standard deviations.
_APART = 1.5


def drift(sample: Observations) -> str | None:
    """A remark if the values change along the order in which they were given."""
    x = sample.observed
    steps = np.diff(x)
    if sample.censored.any() or (steps >= 0).all() or (steps <= 0).all():
        return None
    parts = np.array_split(x, _PARTS)
    means = [float(part.mean()) for part in parts]
    # The first test finds a steady trend soonest, and the second finds a hump too.
    chance = min(stats.spearmanr(np.arange(len(x)), x).pvalue, stats.kruskal(*parts).pvalue)
    if chance > _DRIFT_CHANCE or np.ptp(means) < _DRIFT_SIZE * x.mean():
        return None
    return (
        "The values drift over time: in the order given, the means of each fifth are "
        f"{', '.join(map(number, means))}. Fit each stretch of time on its own."
    )


def two_kinds(sample: Observations, single: Candidate) -> str | None:
    """A remark if two lognormals far apart account for the values much better than one curve."""
    if sample.censored.any() or sample.too_coarse:
        return None
    if (
        (zeros := np.mean(sample.recorded == 0)) >= _LEAST_SHARE
        and not single.fits
        and _spike(sample)
    ):
        return (
            f"The values look like two kinds: {zeros:.0%} are 0. Fit the others on their own, "
            "and let that share skip the step."
        )
    logs = np.log(sample.unrounded())
    # Evenly spaced ranks stand for a long sample.
    thinned = logs[:: max(len(logs) // 2000, 1)]
    mixtures = [_mixture(thinned, first) for first in (0.1, 0.5, 0.9)]
    shares, centres, sds = max(mixtures, key=lambda m: sample.log_likelihood(_curve(*m)))
    gain = 2 * (sample.log_likelihood(_curve(shares, centres, sds)) - single.log_likelihood)
    if (
        gain - (5 - single.parameters) * math.log(len(logs)) < _STRONG_EVIDENCE
        or shares.min() < _LEAST_SHARE
        or np.ptp(centres) < _APART * math.sqrt((sds**2).mean())
    ):
        return None
    kinds = [f"{shares[i]:.0%} around {number(math.exp(centres[i]))}" for i in np.argsort(centres)]
    return (
        f"The values look like two kinds: {' and '.join(kinds)}. If something tells them apart, "
        "fit each kind on its own and join them with By."
    )


def _spike(sample: Observations) -> bool:
    """Whether the lowest value is far more common than the next, as rounding would not make it."""
    return bool(sample.counts[0] > 3 * sample.counts[1])


def _mixture(logs: Floats, first: float) -> tuple[Floats, Floats, Floats]:
    """Two normals by expectation-maximization, starting from a cut at the share ``first``."""
    lower = np.arange(len(logs)) < max(first * len(logs), 1)
    weights = np.array([lower, ~lower], dtype=float)
    for _ in range(60):
        sizes = weights.sum(axis=1) + 1e-12
        centres = weights @ logs / sizes
        squares = (logs - centres[:, None]) ** 2
        # The floor keeps a kind from shrinking on to a single value.
        sds = np.maximum(np.sqrt((weights * squares).sum(axis=1) / sizes), logs.std() / 50)
        scores = np.log(sizes / sds)[:, None] - squares / (2 * sds[:, None] ** 2)
        weights = np.exp(scores - np.logaddexp(*scores))
    return sizes / len(logs), centres, sds


def _curve(shares: Floats, centres: Floats, sds: Floats) -> Curve:
    kinds = curves.log_normal(sds, np.exp(centres))
    return Curve(
        lambda x: kinds.above(x[:, None]) @ shares,
        lambda x: np.log(np.exp(kinds.log_density(x[:, None])) @ shares),
    )
