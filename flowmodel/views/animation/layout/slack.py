"""The linear programme that both chooses layers and straightens links."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: A coefficient for each of some unknowns, by their numbers.
Sum = Mapping[int, float]


def least_slack(
    unknowns: int, costs: Sequence[tuple[Sum, float]], floors: Sequence[tuple[Sum, float]]
) -> NDArray[np.float64]:
    """Values from 0 up that keep each of ``floors`` at or above its number.

    They minimize the size of each of ``costs`` times its weight.
    """
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    rows = list(floors)
    for size, (terms, _) in enumerate(costs, unknowns):
        rows += [({size: 1} | {n: sign * c for n, c in terms.items()}, 0) for sign in (1, -1)]
    cells = [(-c, row, n) for row, (terms, _) in enumerate(rows) for n, c in terms.items()]
    entries, *where = zip(*cells, strict=True)
    matrix: Any = coo_array((entries, tuple(where)), shape=(len(rows), unknowns + len(costs)))
    weights = [0.0] * unknowns + [weight for _, weight in costs]
    # The simplex method ends on a corner, where layers are whole and most links are straight.
    found = linprog(weights, matrix, [-floor for _, floor in rows], method="highs-ds")
    return np.asarray(found.x, float)[:unknowns]
