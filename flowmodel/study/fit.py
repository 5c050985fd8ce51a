"""The distribution that best describes some observed durations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from flowmodel.analysis.fitting.observations import Observations, Rounded
from flowmodel.analysis.fitting.ranking import FitRanking
from flowmodel.analysis.results import Printed, Printout
from flowmodel.inputs import values
from flowmodel.inputs.distributions import Distribution

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def fit(
    observations: Iterable[float] | Iterable[timedelta],
    *,
    censored: Iterable[bool] | None = None,
    rounded: Rounded = "nearest",
    time_unit: str | None = None,
) -> Fit:
    """Fit each of our distributions by maximum likelihood, and rank them by AIC.

    Args:
        observations: At least 10 durations, in the order in which they happened, so that a drift
            can be seen.
        censored: For each observation, whether it was cut short, so that the true duration is
            longer. A caller who was answered after 20 s had a patience of more than 20 s.
        rounded: If the values are multiples of a step, such as whole minutes, whether they were
            rounded to the "nearest", "down" (cut off) or "up". The difference of two clock times
            that were both cut off counts as "nearest".
        time_unit: The unit of the observations, which labels the plot and converts timedeltas.
    """
    if time_unit is not None:
        values.text("fit: time_unit", time_unit)
    return Fit(Observations.checked(observations, censored, rounded, time_unit), time_unit)


class Fit(Printed):
    """What ``fm.fit`` found. Print it for the ranking and for anything to beware of.

    Attributes:
        best: The distribution to use: of those that fit, the one with the lowest AIC. If none
            fits it is ``Empirical``, or with censored values the first in rank.
        fits: Whether any distribution fits.
        two_kinds: Whether the values look like a mix of two kinds.
        drifts: Whether the values change along the order given.
    """

    def __init__(self, sample: Observations, time_unit: str | None) -> None:
        self._ranking = ranking = FitRanking.of(sample)
        self._time_unit = time_unit
        self.best: Distribution = ranking.best
        self.fits = ranking.chosen is not None
        self.two_kinds, self.drifts = bool(ranking.two_kinds), bool(ranking.drift)

    def __reduce__(self) -> tuple[object, ...]:
        return Fit, (self._ranking.sample, self._time_unit)

    def table(self) -> pd.DataFrame:
        """A row for each kind of distribution, the lowest AIC first."""
        import pandas as pd

        ranked = self._ranking.ranked
        columns = {
            "distribution": [each.distribution for each in ranked],
            "aic": [each.aic for each in ranked],
            "delta_aic": [each.aic - ranked[0].aic for each in ranked],
            "distance": [each.distance for each in ranked],
            "fits": [each.fits for each in ranked],
        }
        return pd.DataFrame(columns, pd.Index([each.name for each in ranked], name="name"))

    def plot(self, *, axes: Sequence[Axes] | None = None) -> tuple[Axes, Axes]:
        """The histogram with the three leading curves, beside the Q-Q plot of the first.

        Args:
            axes: Two axes to draw on, or None for a new figure.
        """
        from flowmodel.views.plots.fitted import plot_fit

        return plot_fit(self._ranking, self._time_unit, axes)

    def printout(self) -> Printout:
        ranked = self._ranking.ranked
        rows = [
            [
                repr(each.distribution),
                f"{each.aic - ranked[0].aic:,.1f}",
                f"{each.distance:.3f}",
                "yes" if each.fits else "no",
            ]
            for each in ranked
        ]
        heading = ["", "AIC above\nthe lowest", "distance", "fits"]
        return Printout(self._ranking.headline, [heading, *rows], self._ranking.remarks)
