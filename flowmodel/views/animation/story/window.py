"""The stretch of a run that an animation shows, and how much of one it can hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING

from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.timescale import Timescale

if TYPE_CHECKING:
    from flowmodel.analysis.flows.simulated import SimulatedFlow

Time = float | str | date | timedelta | None

#: The most trace rows in one animation, with those that bring in the entities already inside.
MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class Window:
    """Events at ``start`` and at ``end`` are both inside."""

    start: float
    end: float

    @classmethod
    def checked(cls, results: Sequence[SimulatedFlow], start: Time, end: Time) -> Window:
        """What reaches beyond the longest run is cut off."""
        result = max(results, key=lambda result: result.end)
        origin, scale = result.snapshot.origin, result.timescale
        first = origin if start is None else max(_model_time("start", start, scale), origin)
        last = result.end if end is None else min(_model_time("end", end, scale), result.end)
        if first >= last and (start, end) != (None, None):
            raise ModelError(
                f"animate: start={brief(start)} and end={brief(end)} leave nothing to show. Put "
                f"start before end, within the run, which is from {scale.text(origin)} to "
                f"{scale.text(result.end)}."
            )
        return cls(first, last)

    def check_size(self, rows: float, about: str = "") -> None:
        if rows > MOST_ROWS:
            length = float(f"{(self.end - self.start) * MOST_ROWS / rows / 5:.1g}")
            raise ModelError(
                f"animate: from {self.start:,.10g} to {self.end:,.10g} there are {about}"
                f"{rows:,.0f} events, and the limit is {MOST_ROWS:,}. Choose a shorter window "
                f"with start= and end=, such as start={self.start:.10g}, "
                f"end={self.start + length:.10g}."
            )


def _model_time(argument: str, value: Time, scale: Timescale) -> float:
    where = f"animate: {argument}"
    return values.finite(
        where, scale.time_of(where, value, "after" if argument == "end" else "from")
    )
