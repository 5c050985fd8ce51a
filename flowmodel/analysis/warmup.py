"""Where to cut the start of a run: the marginal standard error rule, on batches of five."""

from __future__ import annotations

import numpy as np

from flowmodel.analysis.stays import Floats
from flowmodel.errors import ModelError

BATCH = 5
_FEWEST_BATCHES = 4


def mser5(series: Floats) -> int | None:
    """How many observations to drop, so that the mean of the rest has the least standard error.

    Only cuts in the first half are tried, since the last few batches agree by chance. If the best
    is the latest of them, the series has not settled, and the answer is None.
    """
    size = len(series) // BATCH
    if size < _FEWEST_BATCHES:
        raise ModelError(
            f"A warm-up is judged from at least {BATCH * _FEWEST_BATCHES} periods with a value; "
            f"got {len(series)}. Replicate with a later until= or a shorter period=."
        )
    batches = series[: size * BATCH].reshape(size, BATCH).mean(axis=1)
    # Totals are kept in single precision, and its noise must not pass for a trend.
    noise = (1e-6 * np.abs(batches).max()) ** 2
    errors = [max(batches[cut:].var(), noise) / (size - cut) for cut in range(size // 2 + 1)]
    best = int(np.argmin(errors))
    return None if best == size // 2 else best * BATCH
