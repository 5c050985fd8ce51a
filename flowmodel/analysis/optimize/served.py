"""The service level that some staff give in each period, over the runs of a search."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from flowmodel.analysis.flows.stays import Floats

FEWEST_RUNS, MOST_RUNS = 10, 400
#: The standard error that most periods' service levels should have: 3 points at 95%.
_PRECISION = 0.03 / 1.96


@dataclass(frozen=True)
class Served:
    """For each run: a row of how many met the target in each period, and one of how many came."""

    runs: Floats

    @property
    def share(self) -> Floats:
        """Over all who came in any run; NaN where nobody did."""
        met, came = self.runs.sum(axis=0)
        with np.errstate(invalid="ignore"):
            return np.asarray(met / came)

    @property
    def error(self) -> Floats:
        """The standard error of ``share``, which is a ratio estimator."""
        met, came = self.runs[:, 0], self.runs[:, 1]
        with np.errstate(invalid="ignore"):
            errors = (met - self.share * came) / came.mean(axis=0)
        return np.asarray(errors.std(axis=0, ddof=1) / np.sqrt(len(self.runs)))

    @property
    def enough(self) -> int:
        """How many runs would give most periods the precision that we aim at."""
        errors = self.error[~np.isnan(self.error)]
        typical = np.quantile(errors, 0.75) if errors.size else 0
        return int(np.clip(len(self.runs) * (typical / _PRECISION) ** 2, FEWEST_RUNS, MOST_RUNS))


class Unreachable(Exception):
    """Even the most staff allowed gives only these ``shares``."""

    def __init__(self, shares: Floats) -> None:
        self.shares = shares


def failing(shares: Floats, wanted: float) -> NDArray[np.intp]:
    return np.flatnonzero(shares < wanted - 1e-12)


def probit(share: Floats | float) -> Floats:
    """A scale on which each further person adds about as much to a service level."""
    return np.asarray(ndtri(np.clip(share, ndtr(-2), ndtr(3))))
