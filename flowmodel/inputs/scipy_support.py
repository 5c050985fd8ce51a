"""SciPy's distributions as durations. Nothing here imports SciPy before the user has."""

from __future__ import annotations

import copyreg
import math
import sys
from typing import Any

import numpy as np


def scipy_quantile(spec: Any) -> Any:
    """The quantile function of a SciPy distribution, or None for anything else."""
    if hasattr(spec, "ppf") and hasattr(spec, "pmf"):
        # At exactly 0, SciPy gives one less than a discrete distribution's least value.
        return lambda u: spec.ppf(np.maximum(u, sys.float_info.min))
    return getattr(spec, "ppf", None) or getattr(spec, "icdf", None)


def has_valid_parameters(spec: Any) -> bool:
    # One of SciPy's own families has yet to be called with its parameters, unless data made it.
    from_data = type(spec).__name__ in ("rv_histogram", "rv_sample")
    if callable(spec) and type(spec).__module__.startswith("scipy.") and not from_data:
        return False
    try:
        median = np.asarray(scipy_quantile(spec)(0.5))
        return median.ndim == 0 and not math.isnan(median)
    except (TypeError, ValueError, OverflowError):
        return False


def keep_normals_in_pickles() -> None:
    """Tell pickle how to rebuild a ``scipy.stats.Normal``.

    Pickle calls ``Normal.__new__`` with no arguments, to which SciPy answers with the standard
    normal. One may sit inside another distribution or a user's function, where only pickle's own
    table reaches it. What we put there names nothing of ours, so a user's own pickle of a Normal
    loads without flowmodel.
    """
    normal = getattr(sys.modules.get("scipy.stats"), "Normal", None)
    if normal is not None:
        copyreg.pickle(normal, lambda each: (object.__new__, (normal,), vars(each)))
