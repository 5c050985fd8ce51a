"""Whether a log's figures could be those of one more run of a model."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.logs.steps import count_at, tidy
from flowmodel.analysis.text import number
from flowmodel.engine.network import SYSTEM

#: A place, and the name of a figure.
Key = tuple[str, str]

#: The words for each figure, and the power that makes its spread between runs about normal.
FIGURES = {
    "arrived": ("arrivals", 1 / 2),
    "visits": ("visits", 1 / 2),
    "gave_up": ("gave up", 1 / 2),
    "mean_wait": ("mean wait", 1 / 6),
    "mean_service": ("mean service", 1),
    "peak_busy": ("at work at peak", 1),
    "mean_residence": ("mean residence", 1 / 6),
    "p90_residence": ("90% leave within", 1 / 6),
}
COUNTS = ("arrived", "visits", "gave_up", "peak_busy")
#: A difference in time of less than this share of a visit never counts, as clocks are rounded.
_NEGLIGIBLE = 0.01


def measured(
    steps: pd.DataFrame, window: tuple[float, float], end: float, waits: bool
) -> dict[Key, float]:
    """The figures, as known at ``end``, of the entities that arrived in the window."""
    steps = steps[steps["ready"] <= end]
    steps = steps.assign(**{t: steps[t].where(steps[t] <= end) for t in ("started", "left")})
    arrived = steps["ready"].where(steps["first"]).ffill()
    counted = arrived.between(*window)
    last = counted & (steps["next"] == "") & ~steps["gave_up"]
    stays = (steps["left"] - arrived)[last].dropna()
    found = {
        (SYSTEM, "arrived"): float((counted & steps["first"]).sum()),
        (SYSTEM, "mean_residence"): float(stays.mean()),
        (SYSTEM, "p90_residence"): float(stays.quantile(0.9)),
    }
    for name, every in steps.assign(counted=counted).groupby("place", sort=False):
        here, place = every[every["counted"]], str(name)
        if place != SYSTEM:
            found[place, "visits"] = len(here)
        if not waits:
            found.setdefault((place, "mean_residence"), (here["left"] - here["ready"]).mean())
            continue
        found[place, "gave_up"] = (here["gave_up"] & here["left"].notna()).sum()
        found[place, "mean_wait"] = (here["started"] - here["ready"]).clip(lower=0).mean()
        found[place, "mean_service"] = (here["left"] - here["started"]).mean()
        served = every.dropna(subset="started")
        started, left = tidy(served["started"], end), tidy(served["left"], end)
        if len(busy := count_at(started[served["counted"]], started, left)):
            # Not the maximum, which one wrong time in a log would raise.
            found[place, "peak_busy"] = np.percentile(busy, 95, method="lower")
    return found


@dataclass(frozen=True)
class Check:
    """One figure: the log's, each run's, and the range that one more run would fall in."""

    place: str
    figure: str
    observed: float
    runs: Floats
    low: float
    high: float

    @property
    def mean(self) -> float:
        return float(self.runs.mean()) if len(self.runs) else math.nan

    @property
    def agrees(self) -> bool:
        return bool(self.low <= self.observed <= self.high)

    @property
    def words(self) -> str:
        return FIGURES[self.figure][0]

    def text(self, value: float) -> str:
        return number(int(value) if self.figure in COUNTS and math.isfinite(value) else value)


def checks(
    log: Mapping[Key, float], runs: Sequence[Mapping[Key, float]], confidence: float
) -> list[Check]:
    """With ranges so wide that a true model agrees on *all* with this confidence (Šidák)."""
    samples = {}
    for key in (key for key, value in log.items() if not math.isnan(value)):
        missing = 0.0 if key[1] in COUNTS else math.nan
        values = np.array([run.get(key, missing) for run in runs], float)
        if key[1] != "gave_up" or log[key] or values.any():
            samples[key] = values[~np.isnan(values)]
    # A figure that never varies cannot fail by chance, and so needs no allowance.
    tested = sum(len(set(values)) > 1 for values in samples.values())
    level = confidence ** (1 / max(tested, 1))
    found = []
    for (place, figure), values in samples.items():
        visit = log.get((place, "mean_service"), math.nan)
        slack = _NEGLIGIBLE * (visit if visit > 0 and figure == "mean_wait" else log[place, figure])
        low, high = _range(figure, values, level, slack)
        found.append(Check(place, figure, float(log[place, figure]), values, low, high))
    return found


def _range(figure: str, values: Floats, level: float, slack: float) -> tuple[float, float]:
    """Student's prediction interval, on the scale on which the figure is about normal."""
    if len(values) < 2:
        return math.nan, math.nan
    power, counts = FIGURES[figure][1], figure in COUNTS
    # The shift keeps the runs in which nobody waited from stretching the scale.
    shift = 3 / 8 if counts else slack or 1e-12
    scaled = (values + shift) ** power
    reach = stats.t.ppf((1 + level) / 2, len(values) - 1) * math.sqrt(1 + 1 / len(values))
    ends = np.maximum(scaled.mean() + np.array([-1, 1]) * reach * scaled.std(ddof=1), 0)
    low, high = ends ** (1 / power) - shift
    if counts:
        if figure != "peak_busy":  # What no run saw may still happen once.
            low, high = min(low, values.min() - 1), max(high, values.max() + 1)
        return max(float(np.floor(low + 1e-6)), 0), float(np.ceil(high - 1e-6))
    return max(min(low, values.mean() - slack), 0), max(high, values.mean() + slack)
