"""How a model's times relate to a wall clock."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from flowmodel.errors import ModelError, brief

if TYPE_CHECKING:
    import pandas as pd

_SPELLINGS = {
    0.001: "ms millisecond milliseconds",
    1.0: "s sec secs second seconds",
    60.0: "min mins minute minutes",
    3600.0: "h hr hrs hour hours",
    86400.0: "d day days",
    604800.0: "wk week weeks",
}


def seconds_in(unit: object, where: str) -> float:
    """The length of a named unit of time."""
    for seconds, spellings in _SPELLINGS.items():
        if isinstance(unit, str) and unit.strip().lower() in spellings.split():
            return seconds
    raise ModelError(f'{where} must be "ms", "s", "min", "h", "day" or "week"; got {brief(unit)}.')


def moment(value: object, where: str) -> datetime:
    """A date and time, from a ``datetime``, a ``date`` or text with the year first."""
    # pandas' NaT is a datetime that differs from itself.
    if isinstance(value, datetime) and value == value:
        # A zone from pytz, as pandas 2 makes them, holds one offset for the whole year.
        name = getattr(value.tzinfo, "zone", None)
        return value.astimezone(ZoneInfo(name)) if name else value
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time())
    try:
        return datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise ModelError(
            f'{where} must be a date and time such as "2026-03-02 06:00"; got {brief(value)}.'
        ) from None


@dataclass(frozen=True)
class Timescale:
    """The name of the unit of time and, if known, the moment at which time 0 falls."""

    unit: str | None = None
    start: datetime | None = None

    @classmethod
    def checked(cls, where: str, unit: object, start: object) -> Timescale:
        if unit is not None and not isinstance(unit, str):
            raise ModelError(f'{where}: time_unit must be text, such as "min"; got {brief(unit)}.')
        if start is None:
            return cls(unit)
        seconds_in(unit, f"{where}: with a start_time, time_unit")
        return cls(unit, moment(start, f"{where}: start_time"))

    @property
    def seconds(self) -> float:
        return seconds_in(self.unit, "time_unit")

    def between(self, first: datetime, second: datetime) -> float:
        """The model time from one moment to another, by the wall clock unless both have a zone."""
        if first.tzinfo and second.tzinfo:
            # Within one zone, Python would subtract as if the clocks never changed.
            elapsed = second.astimezone(UTC) - first.astimezone(UTC)
        else:
            elapsed = second.replace(tzinfo=None) - first.replace(tzinfo=None)
        return elapsed.total_seconds() / self.seconds

    def moments(self, times: Any) -> pd.DatetimeIndex:
        """Clock times for model times; NaN becomes NaT. Needs ``start``."""
        import numpy as np
        import pandas as pd

        assert self.start is not None
        microseconds = np.round(np.asarray(times, dtype=float) * self.seconds * 1e6)
        return pd.DatetimeIndex(self.start + pd.to_timedelta(microseconds, unit="us"))

    def text(self, when: float) -> str:
        """One time, as a clock would show it if ``start`` is known."""
        if self.start is None:
            return f"{when:,.7g}" if when < 1e7 else f"{when:,.0f}"
        elapsed, zone = timedelta(seconds=round(when * self.seconds)), self.start.tzinfo
        # Added in UTC, since a sum within a zone ignores a change of its clocks.
        shown = (
            (self.start.astimezone(UTC) + elapsed).astimezone(zone)
            if zone
            else self.start + elapsed
        )
        return shown.strftime("%Y-%m-%d %H:%M:%S").removesuffix(":00")
