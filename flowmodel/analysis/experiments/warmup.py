"""Where to cut the start of a run: the marginal standard error rule, on batches of five."""

from __future__ import annotations

import numpy as np

from flowmodel.analysis.flows.stays import Floats

BATCH = 5
FEWEST_BATCHES = 4
#: The fewest stretches in a run, and in all runs together. Fewer could look unrelated by chance.
_STRETCHES, _STRETCHES_IN_ALL = 8, 64
#: The correlation of one stretch of a run with the next, above which the run has not settled.
_MOST_MEMORY = 0.5


def mser5(series: Floats) -> int | None:
    """How many observations to drop, so that the mean of the rest has the least standard error.

    Only cuts in the first half are tried, since the last few batches agree by chance. If the best
    is the latest of them, the series has not settled, and the answer is None.
    """
    size = len(series) // BATCH
    if size < FEWEST_BATCHES:
        return None
    batches = series[: size * BATCH].reshape(size, BATCH).mean(axis=1)
    # Totals are kept in single precision, and its noise must not pass for a trend.
    noise = (1e-6 * np.abs(batches).max()) ** 2
    errors = [max(batches[cut:].var(), noise) / (size - cut) for cut in range(size // 2 + 1)]
    best = int(np.argmin(errors))
    return None if best == size // 2 else best * BATCH


def has_settled(samples: Floats) -> bool:
    """Whether runs, of which each is a row, forget where they were from one stretch to the next.

    A trend does not, and nor does a line that moves slowly beside the length of the run.
    """
    stretches = np.array_split(samples, max(_STRETCHES, _STRETCHES_IN_ALL // len(samples)), axis=1)
    with np.errstate(invalid="ignore"):
        means = np.array([np.nansum(s, axis=1) / (~np.isnan(s)).sum(axis=1) for s in stretches])
    steps, known = np.diff(means, axis=0), means[~np.isnan(means)]
    steps = steps[~np.isnan(steps)]
    if not len(steps) or known.std() <= 0.01 * abs(known.mean()):
        return bool(len(steps))
    # Von Neumann's ratio: independent values differ from the next by twice their variance.
    memory = 1 - np.mean(steps**2) / (2 * known.var())
    return bool(memory <= _MOST_MEMORY)
