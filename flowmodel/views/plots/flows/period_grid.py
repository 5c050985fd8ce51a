"""Cutting time into periods that read well."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes

from flowmodel.analysis.flows.stays import Floats
from flowmodel.analysis.periods import round_period
from flowmodel.errors import ModelError
from flowmodel.inputs.sheet_time import check_one_time_axis
from flowmodel.timescale import Timescale
from flowmodel.views.plots import Asked, style
from flowmodel.views.plots.flows.overlay import Curve, Goal, Overlay

#: Ten times as many as a screen can show.
MOST_PERIODS = 20_000

_SECONDS = {"day": 86400, "h": 3600, "min": 60, "s": 1}


def timed_overlay(
    subject: str, asked: Asked, period: float | None, ax: Axes | None, goal: Goal | None = None
) -> Overlay:
    """What the axes show with this flow added. A ``period`` then holds for all of it."""
    overlay = Overlay.on(ax, subject, asked.flow)
    check_one_time_axis(overlay.scale, asked.flow.timescale)
    if period is not None:
        period = float(asked.flow.period_of(period)) * overlay.factor(asked.flow)
    return overlay.plus(asked, period, goal and (goal[0] * overlay.factor(asked.flow), goal[1]))


@dataclass(frozen=True)
class Periods:
    """A grid of periods with an edge at ``anchor``."""

    length: float
    anchor: float
    scale: Timescale

    @classmethod
    def of(cls, overlay: Overlay, most: float | None = None) -> Periods:
        """The user's periods, or at most ``most`` round ones, or as many as the entities bear."""
        series = overlay.series
        span = max((each.end - each.start for each in series), default=0)
        if most is None:
            entities = sum(len(each.stays.finished(each.start)) for each in series)
            most = min(max(4 * math.sqrt(entities / max(len(series), 1)), 15), 30)
        length = overlay.choice or float(round_period(span, most, overlay.scale.unit))
        if span / length > MOST_PERIODS:
            raise ModelError(
                f"A period of {length:g} gives {span / length:,.0f} periods, and a plot shows at "
                f"most {MOST_PERIODS:,}. Use a longer period, or by_period() for a table."
            )
        anchor = overlay.calls[0].start if overlay.anchor is None else overlay.anchor
        return cls(length, anchor, overlay.scale)

    def edges(self, series: Curve) -> Floats:
        """The edges in a series' window. Less than half a period at an end joins its neighbour."""
        # A sliver holds too few entities for its rate or mean to say anything.
        first = math.ceil((series.start - self.anchor) / self.length + 0.5 - 1e-9)
        last = math.floor((series.end - self.anchor) / self.length - 0.5 + 1e-9)
        inner = self.anchor + self.length * np.arange(first, last + 1)
        return np.concatenate([[series.start], inner, [series.end]])

    def whole(self, series: Curve) -> Curve:
        """The series with its last period made whole, if we know that the rest of it is empty."""
        if not series.ran_out:
            return series
        # An entity that leaves on an edge, or within rounding of it, leaves in the next period.
        slack = -1e-6 if series.ends_unseen else 1e-6
        periods = math.floor((series.end - self.anchor) / self.length + slack) + 1
        end = max(self.anchor + periods * self.length, series.end)
        return replace(series, end=end if end > series.start else end + self.length)

    def __str__(self) -> str:
        """The length, as it follows "per"."""
        amount, unit = self.length, style.plain(self.scale.unit or "units of time")
        if self.scale.start is not None:
            for name, seconds in _SECONDS.items():
                count = self.length * self.scale.seconds / seconds
                if math.isclose(count, round(count)):
                    amount, unit = round(count), name
                    break
        if amount == 1:
            return {"h": "hour", "units of time": "unit of time"}.get(unit, unit)
        return f"{amount:,.10g} {'days' if unit == 'day' else unit}"


def middles(edges: Floats) -> Floats:
    return (edges[:-1] + edges[1:]) / 2
